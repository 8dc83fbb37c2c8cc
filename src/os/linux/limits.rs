//! Resource limits. One that the program sets is either enforced or ends the path as incomplete.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::Calls;
use crate::machine::Signal;
use crate::os::{Call, Errno, Guest, load, refuse_if, unsupported};

const PROCESSOR_TIME: u64 = 0;
const FILE_SIZE: u64 = 1;
const DATA: u64 = 2;
const STACK: u64 = 3;
const CORE: u64 = 4;
const DESCRIPTORS: u64 = 7;
const LOCKED: u64 = 8;
const ADDRESS_SPACE: u64 = 9;
const NICE: u64 = 13;
const REAL_TIME: u64 = 14;
const UNLIMITED: u64 = u64::MAX;

pub const CALLS: Calls = &[
    ("getrlimit", |guest| exchange(guest, 0, None, Some(1))),
    ("setrlimit", |guest| exchange(guest, 0, Some(1), None)),
    ("prlimit64", |guest| guest.own_process(0).and_then(|_| exchange(guest, 1, Some(2), Some(3)))),
];

/// The soft and the hard limit of each resource that the program has set.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Limits(BTreeMap<u64, [u64; 2]>);

impl Limits {
    fn get(&self, resource: u64) -> [u64; 2] {
        self.0.get(&resource).copied().unwrap_or(match resource {
            STACK => [load::STACK_SIZE, UNLIMITED],
            CORE => [0, UNLIMITED],
            DESCRIPTORS => [1024, 1 << 19],
            LOCKED => [8 << 20; 2],
            NICE | REAL_TIME => [0; 2],
            _ => [UNLIMITED; 2],
        })
    }

    pub fn descriptors(&self) -> u64 {
        self.get(DESCRIPTORS)[0]
    }

    pub fn file_size(&self) -> u64 {
        self.get(FILE_SIZE)[0]
    }

    pub(super) fn locked(&self) -> u64 {
        self.get(LOCKED)[0]
    }
}

/// Takes the indices of the arguments.
fn exchange(guest: &mut Guest, resource: u8, new: Option<u8>, old: Option<u8>) -> Call {
    let new = new.map(|argument| guest.given(argument)).transpose()?.flatten();
    let resource = guest.int(resource)?;
    refuse_if(resource > 15, Errno::INVAL)?;
    let before = guest.process.limits.get(resource);
    if let Some([soft, hard]) = new {
        refuse_if(soft > hard, Errno::INVAL)?;
        refuse_if(hard > before[1], Errno::PERM)?;
        if resource == STACK && soft >= before[0] {
            guest.grow_stack(soft);
        } else if matches!(resource, PROCESSOR_TIME | DATA | STACK | ADDRESS_SPACE)
            && soft != before[0]
        {
            return unsupported("a limit on time or memory");
        }
        Rc::make_mut(&mut guest.process.limits).0.insert(resource, [soft, hard]);
    }
    old.map_or(Ok(0), |argument| guest.answer_if_asked(argument, &before))
}

impl Guest {
    /// A file would grow past the program's own limit.
    pub(in crate::os) fn refuse_size(&mut self) -> Call {
        self.raise(Signal::XFSZ);
        Err(Errno::FBIG.into())
    }
}
