//! The part of a path's state that is copied at a fork. All the rest is in the trace.

use std::cell::Cell;
use std::ops::Range;

use super::members::Members;
use super::shadow::{Lessons, Tag};
use super::tripwires::Wires;
use crate::expr::{Marks, Roots, TermId, Value};
use crate::isa::Reg;

pub(super) const ROUTE_ROTATION: u32 = 29;
pub(super) const ROUTE_MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

#[derive(Clone)]
pub struct Hart {
    /// A concrete word, or the index of a term.
    pub(super) registers: [u64; 64],
    /// One bit for each register that holds a term.
    pub(super) symbolic: u64,
    pub(super) tags: [Tag; 64],
    /// One bit for each register whose tag is a blur.
    pub(super) blurred: u64,
    pub(super) lessons: Lessons,
    /// Whether a return has gone into no caller, as in a switch between coroutines.
    pub(super) has_unwound: bool,
    pub pc: u64,
    /// Where the running thread's stack is, to tell its overflow from other faults.
    pub stack: Range<u64>,
    /// The steps after which the thread is to be interrupted.
    pub slice_end: u64,
    pub(super) float_flags: Value,
    pub(super) rounding: u64,
    /// Which set of vector registers is in use.
    pub(super) vectors: u64,
    pub(super) reservation: Option<u64>,
    /// The height of the shadow stack.
    pub(super) depth: usize,
    /// Instructions executed since the program started.
    pub steps: u64,
    /// A hash of the branch outcomes and indirect targets so far: the path's identity.
    pub(super) route: u64,
    /// Whether another state may share `route`, having been split from this one by a value alone.
    pub has_twin: bool,
    /// How often the instruction at `pc` has turned a value down, to bound its forks.
    pub(super) refusals: u32,
    /// The key of the latest scan by a model, and how far it has come.
    pub(super) scanned: (u64, u64),
    /// The outcome of the branch at `pc`, when the path was forked there.
    pub(super) outcome: Option<bool>,
    /// Whether the watch on `pc` has had its turn.
    pub(super) watch_passed: bool,
    /// The steps at which a function that may be skipped was last let run.
    pub(super) admitted_at: Option<u64>,
    /// The argument registers that a system call or a model has asked for.
    pub(super) consulted: Cell<u64>,
    pub(super) ticks: u64,
    /// How often the time has been read. Until it is, sleeping changes nothing.
    pub(super) clock_readings: u32,
    pub(super) members: Members,
    pub(super) wires: Option<Wires>,
}

impl Default for Hart {
    fn default() -> Self {
        Self {
            registers: [0; 64],
            symbolic: 0,
            tags: [Tag::NONE; 64],
            blurred: 0,
            lessons: Lessons::default(),
            has_unwound: false,
            pc: 0,
            stack: 0..0,
            slice_end: u64::MAX,
            float_flags: Value::ZERO,
            rounding: 0,
            vectors: 0,
            reservation: None,
            depth: 0,
            steps: 0,
            route: 0,
            has_twin: false,
            refusals: 0,
            scanned: (0, 0),
            outcome: None,
            watch_passed: false,
            admitted_at: None,
            consulted: Cell::new(0),
            ticks: 0,
            clock_readings: 0,
            members: Members::default(),
            wires: None,
        }
    }
}

impl Hart {
    #[inline]
    pub fn get(&self, register: Reg) -> Value {
        let word = self.registers[register.index()];
        match self.symbolic >> register.index() & 1 {
            0 => Value::Known(word),
            _ => Value::Term(TermId::from_index(word as usize)),
        }
    }

    #[inline]
    pub fn set(&mut self, register: Reg, value: Value) {
        if register != Reg::ZERO {
            let (word, tag) = match value {
                Value::Known(word) => (word, 0),
                Value::Term(term) => (term.index() as u64, 1),
            };
            let at = register.index();
            self.registers[at] = word;
            self.symbolic = self.symbolic & !(1 << at) | tag << at;
            self.set_tag(register, Tag::NONE);
        }
    }

    #[inline]
    pub fn tag(&self, register: Reg) -> Tag {
        self.tags[register.index()]
    }

    #[inline]
    pub(super) fn set_tag(&mut self, register: Reg, tag: Tag) {
        if register != Reg::ZERO {
            let at = register.index();
            self.tags[at] = tag;
            self.blurred = self.blurred & !(1 << at) | u64::from(tag.is_blur()) << at;
        }
    }

    /// One bit for each register that may have unwritten bits.
    pub fn blurred(&self) -> u64 {
        self.blurred
    }

    /// A hash of what the path has learnt about the objects of its pointers.
    pub fn lessons(&self) -> u64 {
        self.lessons.digest()
    }

    /// How many calls are in progress.
    pub fn depth(&self) -> usize {
        self.depth
    }

    /// Whether the instruction at `pc` is part of the way through a bounded number of values.
    pub fn is_picking(&self) -> bool {
        self.refusals > 0
    }

    /// The `index`th argument register, from `a0`.
    #[inline]
    pub fn argument(&self, index: u8) -> Value {
        let register = Reg::x(10 + index);
        self.consulted.update(|consulted| consulted | register.bit());
        self.get(register)
    }

    /// Records a turn that the path has taken.
    #[inline(always)]
    pub fn turn(&mut self, towards: u64) {
        self.route =
            (self.route.rotate_left(ROUTE_ROTATION) ^ towards).wrapping_mul(ROUTE_MULTIPLIER);
    }

    /// Records a branch that was not taken. Counting them is enough, since the code is fixed.
    #[inline(always)]
    pub fn go_straight(&mut self) {
        self.route = self.route.wrapping_add(1);
    }

    /// What tells this path from others that ended, if any of them could be the same path.
    pub fn identity(&self) -> Option<u64> {
        self.has_twin.then_some(self.route.rotate_left(29) ^ self.pc)
    }

    /// The time in nanoseconds. It moves only when it is read, so that every run sees the same.
    pub fn tick(&mut self) -> u64 {
        self.ticks += 1_000_000;
        self.clock_readings = self.clock_readings.wrapping_add(1);
        self.ticks
    }

    pub fn sleep(&mut self, nanoseconds: u64) {
        self.ticks += nanoseconds.min(1 << 50);
        self.ticks = self.ticks.min(1 << 62);
    }
}

impl Roots for Hart {
    fn mark(&self, marks: &mut Marks) {
        Reg::all().for_each(|register| self.get(register).mark(marks));
        self.members.mark(marks);
        self.float_flags.mark(marks);
    }
}
