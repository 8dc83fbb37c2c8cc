//! What an instruction, a system call or a library model has touched, for an observer to take.
//!
//! It is recorded where memory is read and written and where the solver is asked, not where the
//! operations are defined, so a new model or system call is covered without knowing of it.

use std::cell::RefCell;
use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::FixedState;

use super::excerpt::Word;
use super::{Byte, Hart, Machine, Shadow};
use crate::expr::{Marks, Roots, TermId, Value};

#[derive(Clone)]
pub enum Touch {
    /// The bytes of one aligned word that `mask` has a bit for.
    Read {
        word: u64,
        mask: u8,
        contents: Contents,
        shadow: Shadow,
    },
    Wrote(Range<u64>),
    /// What the path knows of this term has been consulted.
    Term(TermId),
    /// What the path has learnt about the objects of its pointers has been consulted.
    Lessons,
    /// Something that cannot be put in these terms.
    Unknown,
}

/// A word in little space, since there is one for each load.
#[derive(Clone)]
pub enum Contents {
    Known([u8; 8]),
    Mixed(Box<Word>),
}

impl Contents {
    fn new(word: Word) -> Self {
        match word.iter().all(|byte| byte.known().is_some()) {
            true => Self::Known(word.map(|byte| byte.known().unwrap_or(0))),
            false => Self::Mixed(Box::new(word)),
        }
    }

    pub fn bytes(&self) -> Word {
        match self {
            Self::Known(bytes) => bytes.map(Byte::Known),
            Self::Mixed(word) => **word,
        }
    }
}

impl Roots for Touch {
    fn mark(&self, marks: &mut Marks) {
        match self {
            Self::Read { contents, .. } => contents.bytes().mark(marks),
            Self::Term(term) => marks.term(*term),
            Self::Wrote(_) | Self::Lessons | Self::Unknown => {}
        }
    }
}

/// Each aligned word that `range` overlaps, with a bit for each byte of the overlap.
pub fn words(range: Range<u64>) -> impl Iterator<Item = (u64, u8)> {
    (range.start & !7..range.end).step_by(8).map(move |word| {
        let (first, end) = (range.start.saturating_sub(word), (range.end - word).min(8));
        (word, ((1u16 << end) - (1 << first)) as u8)
    })
}

#[derive(Default)]
pub struct Footprint {
    pub is_on: bool,
    touches: RefCell<Vec<Touch>>,
}

impl Footprint {
    #[inline]
    pub fn note(&self, touch: impl FnOnce() -> Touch) {
        if self.is_on {
            self.touches.borrow_mut().push(touch());
        }
    }

    #[inline]
    pub fn note_value(&self, value: Value) {
        value.term().into_iter().for_each(|term| self.note(|| Touch::Term(term)));
    }

    /// Moves what has been touched to the end of `list`.
    pub fn take(&mut self, list: &mut Vec<Touch>) {
        list.append(self.touches.get_mut());
    }
}

impl Hart {
    /// One bit for each argument register that has been asked for since the last call.
    pub fn take_consulted(&self) -> u64 {
        self.consulted.take()
    }

    pub fn clock(&self) -> u64 {
        self.ticks
    }
}

impl Machine {
    #[inline]
    pub(super) fn note_read(&self, address: u64, length: u64) {
        self.trip(address, length);
        if self.footprint.is_on {
            self.note_words(address..address.saturating_add(length));
        }
    }

    /// The shadows of `range` have been read, though perhaps not its contents.
    pub(super) fn note_shadows(&self, range: Range<u64>) {
        if self.footprint.is_on {
            self.note_words(range);
        }
    }

    #[inline(never)]
    fn note_words(&self, range: Range<u64>) {
        /// A larger copy would take more memory to note than it is worth.
        const LONGEST: u64 = 1 << 16;
        if range.end - range.start > LONGEST {
            return self.footprint.note(|| Touch::Unknown);
        }
        for (word, mask) in words(range) {
            self.footprint.note(|| Touch::Read {
                word,
                mask,
                contents: Contents::new(self.core.memory.consult(word)),
                shadow: self.shadow(word),
            });
        }
    }

    #[inline]
    pub(super) fn note_write(&self, address: u64, length: u64) {
        self.footprint.note(|| Touch::Wrote(address..address.saturating_add(length)));
    }

    pub fn word(&self, address: u64) -> Word {
        self.core.memory.word(address)
    }

    /// A hash of what any instruction may depend on: the calls in progress, the mappings, the
    /// rounding mode, the reservation, and whether the path may be interrupted.
    pub fn context(&self) -> u64 {
        let state = FixedState::default();
        let hart = self.hart();
        let start = state.hash_one((
            &self.layout,
            hart.rounding,
            hart.vectors,
            hart.reservation,
            hart.is_preemptible(),
            hart.has_unwound,
        ));
        self.frames().fold(start, |hash, frame| state.hash_one((hash, frame.return_to, frame.sp)))
    }

    /// A hash of the heap's blocks.
    pub fn heap_digest(&self) -> u64 {
        self.heap.digest
    }

    /// Changes whenever an instruction that has run may be another one now.
    pub fn code_epoch(&self) -> u64 {
        self.code.epoch + u64::from(self.core.memory.code_changed)
    }

    /// Each word that has been written, on any path, since the first fork, as it was then. A word
    /// is listed once, in the call after its first write.
    pub fn newly_varied(&mut self) -> Vec<(u64, Word, Shadow)> {
        self.core.memory.newly_varied()
    }
}
