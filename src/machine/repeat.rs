//! Whether the machine is again as it once was.
//!
//! Two terms count as the same if they are equal for every input of the path: a cursor that moves by
//! an unknown zero is a new term each time round.

use std::cell::Cell;
use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::fast::FixedState;

use super::{Hart, Machine, Word};
use crate::expr::{Marks, Roots, Value};
use crate::isa::{BinaryOp, Reg, Values};
use crate::tuning::TUNING;

/// All of the machine but its hart.
pub struct Picture {
    /// The hashes of the calls and mappings, and of the heap's blocks.
    context: [u64; 2],
    /// The address and digest of each page that is not blank.
    pages: Vec<(u64, u64)>,
    symbolic: Vec<(u64, Word)>,
    /// The page that differed last time, and so is likely to differ again.
    suspect: Cell<usize>,
}

impl Roots for Picture {
    fn mark(&self, marks: &mut Marks) {
        self.symbolic.iter().for_each(|(_, word)| word.mark(marks));
    }
}

impl Machine {
    pub fn picture(&self) -> Picture {
        let (memory, mut symbolic) = (&self.core.memory, Vec::new());
        let digest = |address| Some((address, memory.digest(address, &mut symbolic)?));
        Picture {
            context: [self.context(), self.heap_digest()],
            pages: memory.made_pages().filter_map(digest).collect(),
            symbolic: symbolic.into_iter().map(|address| (address, memory.word(address))).collect(),
            suspect: Cell::new(0),
        }
    }

    /// A hash of the concrete words on top of the stack, where unoptimised code has its counters.
    /// Equal pictures have equal ones.
    pub fn glance(&self) -> u64 {
        let sp = self.hart().get(Reg::SP).known().unwrap_or(0) & !7;
        let mut hasher = FixedState::default().build_hasher();
        for index in 0..TUNING.watchdog.glance {
            self.core.memory.known_word(sp.wrapping_add(8 * index)).hash(&mut hasher);
        }
        hasher.finish()
    }

    /// The bytes that taking a picture reads.
    pub fn picture_size(&self) -> u64 {
        self.core.memory.footprint()
    }

    fn registers_beside(&self, then: &Hart) -> impl Iterator<Item = [Value; 2]> {
        let registers = Reg::all().map(|register| [then.get(register), self.hart().get(register)]);
        registers.chain([[then.float_flags, self.hart().float_flags]]).filter(|[a, b]| a != b)
    }

    fn agree_for_witness(&mut self, pairs: &[[Value; 2]]) -> bool {
        let is_lazy = |value: &Value| value.term().is_some_and(|it| self.solver.terms.is_lazy(it));
        !pairs.iter().flatten().any(is_lazy)
            && pairs.iter().all(|&[a, b]| self.solver.example(a) == self.solver.example(b))
    }

    /// A quick test: whether the hart is as it was `then`, for the path's witness at least.
    pub fn resembles(&mut self, then: &Hart) -> bool {
        let place = |hart: &Hart| (hart.pc, hart.depth, hart.watch_passed, hart.clock_readings);
        let is_known = |pair: [Value; 2]| pair.iter().all(|value| value.known().is_some());
        place(self.hart()) == place(then)
            && !self.registers_beside(then).any(is_known)
            && (self.hart().tags, &self.hart().lessons) == (then.tags, &then.lessons)
            && self.agree_for_witness(&Vec::from_iter(self.registers_beside(then)))
    }

    /// Whether the page that last differed from the picture does so still.
    pub fn still_differs(&self, picture: &Picture) -> bool {
        let now = |address| self.core.memory.digest(address, &mut Vec::new());
        picture
            .pages
            .get(picture.suspect.get())
            .is_some_and(|&(address, was)| now(address) != Some(was))
    }

    /// Whether the machine, which resembles `then`, is as it was for every input of the path.
    pub fn has_come_back(&mut self, then: &Hart, picture: &Picture) -> bool {
        let now = self.picture();
        if let Some(index) = picture.pages.iter().zip(&now.pages).position(|(a, b)| a != b) {
            picture.suspect.set(index);
            return false;
        }
        if (picture.context, picture.pages.len()) != (now.context, now.pages.len()) {
            return false;
        }
        let mut pairs = Vec::from_iter(self.registers_beside(then));
        let words = picture.symbolic.iter().zip(&now.symbolic).filter(|(a, b)| a != b);
        pairs.extend(words.map(|((_, a), (_, b))| [self.assemble(a), self.assemble(b)]));
        self.agree_for_witness(&pairs)
            && pairs.into_iter().all(|[a, b]| {
                let is_same = self.solver.terms.binary(BinaryOp::Eq, a, b);
                let differs = self.solver.terms.not(is_same);
                !self.is_possible(differs)
            })
    }
}
