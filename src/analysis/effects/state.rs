//! An abstract state: all the paths that have come to one place, as one.

use smallvec::SmallVec;

use super::Analysis;
use super::narrow::Narrowed;
use super::overlay::Overlay;
use super::set::Set;
use super::word::{View, Word};
use crate::expr::Value;
use crate::isa::Reg;

#[derive(Clone, PartialEq)]
pub struct State {
    pub registers: [Word; 64],
    pub memory: Overlay,
    pub narrowed: Narrowed,
    /// The address that `lr` has reserved on every path.
    pub reservation: Option<u64>,
    /// The existing blocks that may have been freed, in ascending order.
    pub frees: SmallVec<[u64; 2]>,
    pub uses_system: bool,
    pub changes_float_flags: bool,
}

pub fn registers() -> impl Iterator<Item = Reg> {
    (0..32).map(Reg::x).chain((0..32).map(Reg::f))
}

impl State {
    pub fn get(&self, register: Reg) -> Word {
        self.registers[register.index()]
    }

    pub fn put(&mut self, register: Reg, word: Word) {
        if register != Reg::ZERO {
            self.registers[register.index()] = word;
        }
    }

    /// The `index`th argument register, from `a0`.
    pub fn argument(&self, index: u8) -> Word {
        self.get(Reg::x(10 + index))
    }

    pub fn may_free(&mut self, block: u64) {
        if let Err(at) = self.frees.binary_search(&block) {
            self.frees.insert(at, block);
        }
    }
}

impl Analysis<'_> {
    pub fn first_state(&mut self) -> Box<State> {
        let mut state = Box::new(State {
            registers: [Word::Known(0); 64],
            memory: Overlay::default(),
            narrowed: Narrowed::default(),
            reservation: None,
            frees: SmallVec::new(),
            uses_system: false,
            changes_float_flags: false,
        });
        for register in registers() {
            state.put(register, self.word_of(self.subject.register(register)));
        }
        state
    }

    /// A term keeps one name, wherever it is found.
    pub fn word_of(&mut self, value: Value) -> Word {
        match value {
            Value::Known(value) => Word::Known(value),
            Value::Term(term) => *self.terms.entry(term).or_insert_with(|| {
                let (whole, arms) =
                    (Set::from(self.subject.range(value)), self.subject.arms(value));
                self.words.work += 4 * (1 + arms.len() as u64);
                let arms = arms.into_iter().fold(Set::default(), |all, arm| all.union(&arm.into()));
                let both = arms.meet(&whole);
                self.words.among(if both.is_empty() { whole } else { both })
            }),
        }
    }

    pub fn view<'a>(&'a mut self, state: &'a mut State) -> View<'a> {
        View { words: &mut self.words, narrowed: &mut state.narrowed }
    }

    pub fn set(&self, state: &State, word: Word) -> Set {
        state.narrowed.set(&self.words, word)
    }

    pub fn single(&self, state: &State, word: Word) -> Option<u64> {
        state.narrowed.single(&self.words, word)
    }
}
