//! Descriptors, and the open descriptions that they share.

use std::rc::Rc;

use super::Node;
use crate::expr::{Marks, Roots};
use crate::os::attributes::Listed;
use crate::os::host::Stream;
use crate::os::{Bytes, Call, Errno, Guest, refuse_if};

/// Those of `open`.
pub mod flags {
    pub const READ_ONLY: u64 = 0;
    pub const WRITE_ONLY: u64 = 1;
    pub const READ_WRITE: u64 = 2;
    pub const ACCESS: u64 = 3;
    pub const CREATE: u64 = 0o100;
    pub const EXCLUSIVE: u64 = 0o200;
    pub const TRUNCATE: u64 = 0o1000;
    pub const APPEND: u64 = 0o2000;
    pub const NONBLOCK: u64 = 0o4000;
    pub const SYNC: u64 = 0o401_0000;
    pub const ASYNC: u64 = 0o2_0000;
    pub const DIRECT: u64 = 0o4_0000;
    pub const LARGE_FILE: u64 = 0o10_0000;
    pub const FOLDER: u64 = 0o20_0000;
    pub const NO_FOLLOW: u64 = 0o40_0000;
    pub const NO_ATIME: u64 = 0o100_0000;
    pub const CLOSE_ON_EXEC: u64 = 0o200_0000;
    pub const PATH: u64 = 0o1000_0000;
    pub const TEMPORARY: u64 = 0o2000_0000;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Device {
    Null,
    Zero,
    Full,
    Random,
}

/// What reading and writing a description does.
#[derive(Clone, PartialEq, Eq)]
pub enum Channel {
    File,
    /// With its entries as they were when reading began.
    Folder(Option<Rc<[Listed]>>),
    Pipe,
    Socket,
    /// A counter, a timer, signals or an `epoll` instance, as its body says.
    Object,
    Device(Device),
    /// The program's output, outside a run. It is shown or dropped.
    Console(Stream),
    /// A stream or a pipe of the host's, which keeps its own offset.
    Host,
    /// A file of `/proc`, as it was when it was opened.
    Text(Bytes),
    /// It only names a file.
    Path,
}

/// Of `flock`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lock {
    Shared,
    Exclusive,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Description {
    pub node: Node,
    pub channel: Channel,
    pub flags: u64,
    pub offset: u64,
    pub lock: Option<Lock>,
}

impl Description {
    pub fn new(node: Node, channel: Channel, flags: u64) -> Self {
        Self { node, channel, flags: flags & !flags::CLOSE_ON_EXEC, offset: 0, lock: None }
    }

    pub fn has(&self, flag: u64) -> bool {
        self.flags & flag != 0
    }

    pub fn is_readable(&self) -> bool {
        !self.has(flags::WRITE_ONLY | flags::PATH)
    }

    pub fn is_writable(&self) -> bool {
        matches!(self.flags & flags::ACCESS, flags::WRITE_ONLY | flags::READ_WRITE)
    }

    pub fn is_host_input(&self) -> bool {
        self.channel == Channel::Host && self.is_readable()
    }

    /// Whether this is `node` as `O_TMPFILE` made it, so that it may be given a first name.
    pub(super) fn is_linkable(&self, node: &Node) -> bool {
        self.node.id == node.id && self.has(flags::TEMPORARY) && !self.has(flags::EXCLUSIVE)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Descriptor {
    slot: usize,
    closes_on_exec: bool,
}

/// Neither list ends in a gap, so that equal tables compare equal.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Descriptors {
    descriptors: Vec<Option<Descriptor>>,
    slots: Vec<Option<Description>>,
}

fn put<T>(list: &mut Vec<Option<T>>, at: usize, item: Option<T>) {
    list.resize_with(list.len().max(at + 1), || None);
    list[at] = item;
    while list.pop_if(|last| last.is_none()).is_some() {}
}

fn first_gap<T>(list: &[Option<T>], least: usize) -> usize {
    least + list.iter().skip(least).take_while(|item| item.is_some()).count()
}

impl Descriptors {
    /// A descriptor is a C `int`, so its upper half does not count.
    fn descriptor(&self, number: u64) -> Call<Descriptor> {
        Ok(self.descriptors.get(number as u32 as usize).copied().flatten().ok_or(Errno::BADF)?)
    }

    /// What is the same for a descriptor and its duplicates.
    pub fn slot(&self, number: u64) -> Call<usize> {
        Ok(self.descriptor(number)?.slot)
    }

    /// Also one that only names a file.
    pub fn any(&self, number: u64) -> Call<&Description> {
        self.in_slot(self.slot(number)?)
    }

    pub fn in_slot(&self, slot: usize) -> Call<&Description> {
        Ok(self.slots.get(slot).and_then(Option::as_ref).ok_or(Errno::BADF)?)
    }

    pub fn get(&self, number: u64) -> Call<&Description> {
        let description = self.any(number)?;
        refuse_if(description.has(flags::PATH), Errno::BADF)?;
        Ok(description)
    }

    pub fn get_mut(&mut self, number: u64) -> Call<&mut Description> {
        let slot = self.slot(number)?;
        Ok(self.slots[slot].as_mut().ok_or(Errno::BADF)?)
    }

    pub fn is_console(&self, number: u64) -> bool {
        self.any(number)
            .is_ok_and(|it| matches!(it.channel, Channel::Console(_)) && it.is_writable())
    }

    pub fn numbers(&self) -> impl Iterator<Item = u64> {
        self.descriptors.iter().zip(0..).filter_map(|(it, number)| it.map(|_| number))
    }

    pub fn descriptions(&self) -> impl Iterator<Item = &Description> {
        self.slots.iter().flatten()
    }

    pub fn descriptions_mut(&mut self) -> impl Iterator<Item = &mut Description> {
        self.slots.iter_mut().flatten()
    }

    pub fn closes_on_exec(&self, number: u64) -> Call<bool> {
        Ok(self.descriptor(number)?.closes_on_exec)
    }

    /// Makes `new` a duplicate of `old`. They may be the same; if not, `new` must be free.
    pub fn duplicate(&mut self, old: u64, new: u64, closes_on_exec: bool) -> Call {
        let descriptor = Descriptor { slot: self.slot(old)?, closes_on_exec };
        put(&mut self.descriptors, new as u32 as usize, Some(descriptor));
        Ok(new)
    }
}

impl Roots for Descriptors {
    fn mark(&self, marks: &mut Marks) {
        for Description { node, channel, .. } in self.descriptions() {
            node.mark(marks);
            match channel {
                Channel::Folder(Some(lines)) => lines.iter().for_each(|it| it.name.mark(marks)),
                Channel::Text(text) => text.mark(marks),
                _ => {}
            }
        }
    }
}

impl Guest {
    pub(in crate::os) fn descriptors(&mut self) -> &mut Descriptors {
        Rc::make_mut(&mut self.process.descriptors)
    }

    pub(in crate::os) fn description(&self, number: u64) -> Call<Description> {
        self.process.descriptors.get(number).cloned()
    }

    /// The first free descriptor from `least` on.
    pub(in crate::os) fn free_descriptor(&self, least: u64) -> Call {
        let number = first_gap(&self.process.descriptors.descriptors, least as usize) as u64;
        refuse_if(number >= self.process.limits.descriptors(), Errno::MFILE)?;
        Ok(number)
    }

    /// Opens `node` on the first free descriptor.
    pub(in crate::os) fn attach(&mut self, node: Node, channel: Channel, flags: u64) -> Call {
        let (number, table) = (self.free_descriptor(0)?, self.descriptors());
        let slot = first_gap(&table.slots, 0);
        put(&mut table.slots, slot, Some(Description::new(node, channel, flags)));
        let descriptor = Descriptor { slot, closes_on_exec: flags & flags::CLOSE_ON_EXEC != 0 };
        put(&mut table.descriptors, number as usize, Some(descriptor));
        Ok(number)
    }

    pub(in crate::os) fn close(&mut self, number: u64) -> Call {
        let (slot, table) = (self.process.descriptors.slot(number)?, self.descriptors());
        put(&mut table.descriptors, number as u32 as usize, None);
        if table.descriptors.iter().flatten().all(|other| other.slot != slot) {
            let closed = table.in_slot(slot)?.clone();
            put(&mut table.slots, slot, None);
            self.retire(slot, &closed);
            self.release();
        }
        Ok(0)
    }
}
