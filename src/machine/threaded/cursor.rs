//! The array of threaded code, and a pointer into it that moves with no bounds check.
//!
//! With indices, the handlers spill registers and spend half their time on addressing. The
//! invariant that makes a [`Cursor`] safe is kept by this file alone:
//!
//! - the last entry does not fall through;
//! - every even link, and every cached jump, leads to an entry of the same array;
//! - the array does not change while a cursor exists.

use std::cell::Cell;
use std::marker::PhantomData;

use super::handlers::Handler;
use super::{Core, Entry, Kind, translate};
use crate::machine::code::Source;
use crate::machine::compiled::Door;
use crate::machine::shadow::DutyId;

/// The most instructions that threaded code runs in one go. It bounds the host's stack in builds
/// that do not turn the handlers' tail calls into jumps.
const BURST: u64 = 2048;
const JUMP_ENTRIES: usize = 1024;
pub(super) const UNLINKED: i32 = 1;

/// The blocks at recent targets of jumps. No instruction is at an odd address.
pub(super) struct Jumps([(u64, usize); JUMP_ENTRIES]);

impl Jumps {
    #[inline(always)]
    fn find(&self, pc: u64) -> Option<usize> {
        let (cached, at) = self.0[(pc / 2) as usize % JUMP_ENTRIES];
        (cached == pc | 1).then_some(at)
    }
}

pub struct Threaded {
    entries: Vec<Entry>,
    /// For each entry, where shadows are kept.
    duties: Vec<Option<DutyId>>,
    jumps: Box<Jumps>,
    /// By entry, as far as the last that has one: the way into compiled code, and its own handler.
    doors: Vec<Option<Box<(Door, Handler)>>>,
    /// How many exits are linked, and entries awkward.
    pub lessons: Cell<usize>,
}

impl Default for Threaded {
    fn default() -> Self {
        Self {
            entries: Vec::new(),
            duties: Vec::new(),
            jumps: Box::new(Jumps([(0, 0); JUMP_ENTRIES])),
            doors: Vec::new(),
            lessons: Cell::new(0),
        }
    }
}

impl Threaded {
    /// Adds one block.
    pub fn extend(&mut self, block: &[Source], has_shadows: bool) {
        let entries = translate::block(block, has_shadows);
        self.duties.extend(block.iter().map(|source| source.duties).filter(|_| has_shadows));
        assert!(entries.last().is_some_and(|last| !last.kind().falls_through()));
        assert!(entries.iter().all(|entry| entry.links == [UNLINKED; 2]));
        self.entries.extend(entries);
    }

    #[inline]
    pub fn cached(&self, pc: u64) -> Option<usize> {
        self.jumps.find(pc)
    }

    pub fn cache(&mut self, pc: u64, block: usize) {
        assert!(block < self.entries.len());
        self.jumps.0[(pc / 2) as usize % JUMP_ENTRIES] = (pc | 1, block);
    }

    /// The block that this way out of entry `from` always leads to, once it has been taken.
    #[inline]
    pub fn link(&self, from: usize, exit: usize) -> Option<usize> {
        let entry = &self.entries[from];
        let is_direct = matches!(entry.kind(), Kind::Branch(_) | Kind::Direct(_));
        let distance = entry.links[exit] as isize / size_of::<Entry>() as isize;
        (is_direct && entry.links[exit] != UNLINKED).then(|| from.wrapping_add_signed(distance))
    }

    pub fn set_link(&mut self, from: usize, exit: usize, block: usize) {
        assert!(block < self.entries.len());
        let distance = (block as isize - from as isize) * size_of::<Entry>() as isize;
        *self.lessons.get_mut() += usize::from(self.entries[from].links[exit] == UNLINKED);
        self.entries[from].links[exit] = distance.try_into().unwrap_or(UNLINKED);
    }

    /// Runs from entry `at`, for at most `fuel` instructions. Returns the entry that it stopped at.
    #[inline]
    pub fn run(&self, core: &mut Core, at: usize, fuel: u64) -> usize {
        assert!(at < self.entries.len());
        let (start, special) = (self.cursor(at), core.hart.symbolic | core.hart.blurred);
        let burst = fuel.min(BURST);
        (core.fuel, core.reserve) = (burst, fuel - burst);
        let end = (start.entry().handler)(core, start, special, self);
        core.hart.steps += fuel - core.fuel - core.reserve;
        core.slow_work += burst - core.fuel;
        self.index(end)
    }

    /// Whether the entry is a branch on any of these registers.
    #[inline(always)]
    pub fn branches_on(&self, at: usize, registers: u64) -> bool {
        let entry = &self.entries[at];
        entry.reads & registers != 0 && matches!(entry.kind(), Kind::Branch(_))
    }

    #[inline(always)]
    fn index(&self, at: Cursor) -> usize {
        (at.0.addr() - self.entries.as_ptr().addr()) / size_of::<Entry>()
    }

    #[inline(always)]
    pub(super) fn duties(&self, at: Cursor) -> Option<DutyId> {
        self.duties_of(self.index(at))
    }

    #[inline(always)]
    pub(super) fn duties_of(&self, at: usize) -> Option<DutyId> {
        *self.duties.get(at)?
    }

    #[inline(always)]
    pub(super) fn entry(&self, at: usize) -> &Entry {
        &self.entries[at]
    }

    #[inline(always)]
    fn cursor(&self, at: usize) -> Cursor<'_> {
        Cursor(self.entries.as_ptr().wrapping_add(at), PhantomData)
    }

    #[inline(always)]
    pub(super) fn jump(&self, pc: u64) -> Option<Cursor<'_>> {
        self.jumps.find(pc).map(|at| self.cursor(at))
    }
}

/// What the compiler reads, and how its code is put in the way of the handlers.
impl Threaded {
    pub fn kind(&self, at: usize) -> Kind {
        self.entries[at].kind()
    }

    /// How many instructions the block has that ends with entry `last`.
    pub fn count(&self, last: usize) -> u8 {
        self.entries[last].count
    }

    /// How many of its exits have been taken.
    pub fn links(&self, last: usize) -> usize {
        self.entries[last].links.iter().filter(|&&link| link != UNLINKED).count()
    }

    pub fn is_awkward(&self, at: usize) -> bool {
        self.entries[at].is_awkward.get()
    }

    #[inline]
    pub(super) fn note_awkward(&self, entry: &Entry) {
        self.lessons.update(|count| count + usize::from(!entry.is_awkward.replace(true)));
    }

    /// The general interpreter has ended it.
    #[inline]
    pub fn warm(&self, last: usize) {
        self.entries[last].warm();
    }

    /// How often it has run to its end, other than as compiled code.
    pub fn heat(&self, last: usize) -> u16 {
        self.entries[last].heat.get()
    }

    /// The last entries of the blocks that have so much heat.
    pub fn hot(&self, least: u16) -> impl Iterator<Item = usize> {
        self.entries.iter().enumerate().filter(move |(_, it)| it.heat.get() >= least).map(|it| it.0)
    }

    pub fn add_door(&mut self, at: usize, door: Door) {
        self.doors.resize_with(self.entries.len(), || None);
        assert!(self.doors[at].is_none());
        let own = std::mem::replace(&mut self.entries[at].handler, through_door);
        self.doors[at] = Some(Box::new((door, own)));
    }

    pub fn remove_doors(&mut self) {
        for (entry, door) in self.entries.iter_mut().zip(self.doors.drain(..)) {
            entry.handler = door.map_or(entry.handler, |door| door.1);
        }
    }

    #[inline(always)]
    fn door(&self, at: usize) -> Option<&(Door, Handler)> {
        self.doors.get(at)?.as_deref()
    }
}

/// The entry at which compiled code leaves is run by its own handler, so there is progress.
fn through_door<'a>(
    core: &mut Core,
    at: Cursor<'a>,
    special: u64,
    code: &'a Threaded,
) -> Cursor<'a> {
    let at = code.index(at);
    core.settle(special);
    let end = code.door(at).and_then(|(door, _)| door.enter(core, code)).unwrap_or(at);
    let handler = code.door(end).map_or(code.entries[end].handler, |&(_, own)| own);
    handler(core, code.cursor(end), core.hart.symbolic | core.hart.blurred, code)
}

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a>(*const Entry, PhantomData<&'a Entry>);

impl<'a> Cursor<'a> {
    #[inline(always)]
    pub fn entry(self) -> &'a Entry {
        // SAFETY: a cursor is made only by `Threaded` and the two moves below; see the invariant.
        unsafe { &*self.0 }
    }

    /// # Safety
    /// The entry's kind must fall through.
    #[inline(always)]
    pub unsafe fn next(self) -> Self {
        Self(self.0.wrapping_add(1), PhantomData)
    }

    #[inline(always)]
    pub fn follow(self, exit: usize) -> Option<Self> {
        let distance = self.entry().links[exit];
        (distance != UNLINKED)
            .then(|| Self(self.0.wrapping_byte_offset(distance as isize), PhantomData))
    }
}
