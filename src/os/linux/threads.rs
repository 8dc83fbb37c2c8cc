//! Threads: making and ending them, and futexes.

use std::collections::VecDeque;
use std::rc::Rc;

use super::scheduler::{Awaited, Due, Wait};
use super::signals::ThreadSignals;
use super::time::Clock;
use super::{Calls, PID};
use crate::expr::{Marks, Roots, Value};
use crate::isa::{BinaryOp, Size};
use crate::machine::{Access, Context, PAGE};
use crate::os::{Call, Errno, Failure, Guest, Source, attempt, refuse_if, unsupported};

const MOST_THREADS: usize = 4096;

/// Memory, the working folder, descriptors, handlers and the process's number.
const SHARES_ALL: u64 = 0x1_0f00;
const SHARES_SEMAPHORES: u64 = 0x4_0000;
const SET_TLS: u64 = 0x8_0000;
const PARENT_SET_TID: u64 = 0x10_0000;
pub(super) const CHILD_CLEAR_TID: u64 = 0x20_0000;
const DETACHED: u64 = 0x40_0000;
pub(super) const CHILD_SET_TID: u64 = 0x100_0000;

pub const CALLS: Calls = &[
    ("clone", clone),
    // The C library then uses `clone`.
    ("clone3", |_| Err(Errno::NOSYS.into())),
    ("exit", exit),
    ("futex", futex),
    ("gettid", |guest| Ok(guest.process.threads.running().id)),
    ("set_tid_address", |guest| {
        guest.thread().cleared_at_exit = guest.argument(0)?;
        Ok(guest.thread().id)
    }),
    ("set_robust_list", |guest| {
        guest.thread().robust_list = guest.argument(0)?;
        Ok(0)
    }),
    ("sched_yield", |guest| {
        guest.process.due = Due::Switch;
        Ok(0)
    }),
    // With one processor, every barrier has been passed already.
    ("membarrier", |guest| Ok(if guest.int(0)? == 0 { 0x7f } else { 0 })),
];

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Thread {
    pub id: u64,
    /// None while it runs.
    pub context: Option<Rc<Context>>,
    /// Its `pc` is then at a system call, which it makes again when it may be over.
    pub waiting: Option<Wait>,
    pub has_exited: bool,
    pub signals: ThreadSignals,
    pub cleared_at_exit: u64,
    robust_list: u64,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Threads {
    /// The running one, and then the others in the order of their turns.
    pub(super) all: VecDeque<Thread>,
    /// The number of the process, and the latest that has been given out.
    pub process: u64,
    pub(super) latest: u64,
}

impl Default for Threads {
    fn default() -> Self {
        Self { all: [Thread { id: PID, ..Thread::default() }].into(), process: PID, latest: PID }
    }
}

impl Threads {
    pub fn running(&self) -> &Thread {
        &self.all[0]
    }

    /// Of those that are not running.
    pub fn contexts(&self) -> impl Iterator<Item = &Context> {
        self.all.iter().filter_map(|thread| thread.context.as_deref())
    }
}

impl Roots for Threads {
    fn mark(&self, marks: &mut Marks) {
        self.contexts().for_each(|context| context.mark(marks));
        self.all.iter().for_each(|thread| thread.signals.mark(marks));
    }
}

impl Guest {
    pub fn running_thread(&self) -> u64 {
        self.process.threads.running().id
    }

    /// Of every thread, with its number.
    pub fn contexts(&self) -> Vec<(u64, Rc<Context>)> {
        let own = || Rc::new(self.machine.save_context());
        let threads = self.process.threads.all.iter();
        threads.map(|thread| (thread.id, thread.context.clone().unwrap_or_else(own))).collect()
    }

    pub(super) fn threads(&mut self) -> &mut Threads {
        Rc::make_mut(&mut self.process.threads)
    }

    /// The running one.
    pub(super) fn thread(&mut self) -> &mut Thread {
        &mut self.threads().all[0]
    }

    pub(super) fn pid(&self) -> u64 {
        self.process.threads.process
    }

    /// Changes the first `most` waits on a futex whose bits meet `bits`.
    fn on_waiters(
        &mut self,
        address: u64,
        bits: u64,
        most: u64,
        new: impl Fn(u64) -> Awaited,
    ) -> u64 {
        let is_waiter = |wait: &Wait| match wait.awaited {
            Awaited::Futex { address: at, bits: own } if at == address && own & bits != 0 => {
                Some(own)
            }
            _ => None,
        };
        if !self
            .process
            .threads
            .all
            .iter()
            .any(|it| it.waiting.as_ref().and_then(is_waiter).is_some())
        {
            return 0;
        }
        let waits = self.threads().all.iter_mut().filter_map(|thread| thread.waiting.as_mut());
        let waiters = waits.filter_map(|wait| Some((is_waiter(wait)?, wait))).take(most as usize);
        waiters.map(|(own, wait)| wait.awaited = new(own)).count() as u64
    }

    fn wake(&mut self, address: u64, bits: u64, most: u64) -> u64 {
        self.on_waiters(address, bits, most, |_| Awaited::Nothing)
    }
}

fn clone(guest: &mut Guest) -> Call {
    const OPTIONAL: u64 =
        SHARES_SEMAPHORES | SET_TLS | PARENT_SET_TID | CHILD_CLEAR_TID | DETACHED | CHILD_SET_TID;
    let (flags, top) = (guest.argument(0)?, guest.argument(1)?);
    if flags & !OPTIONAL != SHARES_ALL || top == 0 {
        return guest.fork(flags, top);
    }
    if guest.process.threads.all.len() == MOST_THREADS {
        return unsupported(format!("more than {MOST_THREADS} threads"));
    }
    let mut given =
        |flag: u64, argument| (flags & flag != 0).then(|| guest.argument(argument)).transpose();
    let (pointer, cleared) = (given(SET_TLS, 3)?, given(CHILD_CLEAR_TID, 4)?);
    let (told, id) =
        ([given(PARENT_SET_TID, 2)?, given(CHILD_SET_TID, 4)?], guest.process.threads.latest + 1);
    for address in told.into_iter().flatten() {
        attempt(guest.put_fields(address, Size::Word, &[id]))?.ok();
    }
    // The stack reaches down to its guard. If it has none, it may lie among other data.
    let (region, _) = guest.machine.mapping(top - 1);
    let below = guest.machine.mapping(region.start.saturating_sub(PAGE)).1;
    let is_guarded = below.is_some_and(|it| !it.read) && !guest.machine.is_heap(top - 1);
    let context = guest
        .machine
        .save_context()
        .cloned(if is_guarded { region.start } else { top }..top, pointer);
    let thread = Thread {
        id,
        context: Some(Rc::new(context)),
        signals: guest.process.threads.running().signals.inherited(),
        cleared_at_exit: cleared.unwrap_or(0),
        ..Thread::default()
    };
    guest.world.inputs.note(Source::Schedule);
    guest.threads().all.push_back(thread);
    guest.threads().latest = id;
    Ok(id)
}

fn exit(guest: &mut Guest) -> Call {
    if guest.process.threads.all.len() == 1 {
        return super::exit(guest);
    }
    let &Thread { cleared_at_exit, robust_list, .. } = guest.process.threads.running();
    // An empty list points to itself.
    if attempt(guest.get_field(robust_list, Size::Double))?.is_ok_and(|first| first != robust_list)
    {
        return unsupported("a thread that exits with a robust mutex");
    }
    if attempt(guest.put_fields(cleared_at_exit, Size::Word, &[0]))?.is_ok() {
        guest.wake(cleared_at_exit, u64::MAX, 1);
    }
    (guest.thread().has_exited, guest.process.due) = (true, Due::Switch);
    Err(Failure::Pending)
}

/// Fails unless the futex holds the value in an argument.
fn expect(guest: &mut Guest, address: u64, argument: u8) -> Call<()> {
    use crate::isa::Values;
    guest.check_buffer(address, Value::Known(4), Access::Read)?;
    let expected =
        guest.machine.solver.terms.extract(guest.machine.hart().argument(argument), 0, 32);
    let held = guest.machine.peek(address, Size::Word);
    refuse_if(!guest.machine.compare(BinaryOp::Eq, held, expected)?, Errno::AGAIN)
}

fn futex(guest: &mut Guest) -> Call {
    const WAIT: u64 = 0;
    const WAKE: u64 = 1;
    const REQUEUE: u64 = 3;
    const COMPARE_AND_REQUEUE: u64 = 4;
    const WAIT_BITS: u64 = 9;
    const WAKE_BITS: u64 = 10;
    const BY_DATE: u64 = 0x100;
    let (address, flags) = (guest.argument(0)?, guest.int(1)?);
    let operation = flags & 0x7f;
    let bits = if matches!(operation, WAIT_BITS | WAKE_BITS) { guest.int(5)? } else { u64::MAX };
    refuse_if(!address.is_multiple_of(4) || bits == 0, Errno::INVAL)?;
    match operation {
        WAIT | WAIT_BITS => {
            let clock = if flags & BY_DATE == 0 { Clock::Elapsed } else { Clock::Date };
            let since = if operation == WAIT { 0 } else { guest.now(clock) };
            let timeout = guest.duration(3)?.map(|given| given.saturating_sub(since));
            let awaited = match guest.process.threads.running().waiting {
                Some(Wait { awaited: Awaited::Nothing, .. }) => return Ok(0),
                Some(wait) => wait.awaited,
                None => expect(guest, address, 2).map(|()| Awaited::Futex { address, bits })?,
            };
            guest.wait_at_most(timeout, awaited).and(Err(Errno::TIMEDOUT.into()))
        }
        WAKE | WAKE_BITS => {
            let most = (guest.int(2)? as i32).max(1);
            Ok(guest.wake(address, bits, most as u64))
        }
        REQUEUE | COMPARE_AND_REQUEUE => {
            let (to_wake, to_move, other) = (guest.int(2)?, guest.int(3)?, guest.argument(4)?);
            if operation == COMPARE_AND_REQUEUE {
                expect(guest, address, 5)?;
            }
            let moved = |bits| Awaited::Futex { address: other, bits };
            Ok(guest.wake(address, bits, to_wake) + guest.on_waiters(address, bits, to_move, moved))
        }
        _ => unsupported(format!("futex {operation}")),
    }
}
