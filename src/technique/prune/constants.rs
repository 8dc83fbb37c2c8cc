//! The paper's single-valued locations.
//!
//! Most of what a path reads has never been written since the first fork, on any path. A set holds
//! one bit for such a word in place of its value. Should some path write the word after all, it is
//! *late*, and the records that have its bit ask for its first value.

use bitvec::vec::BitVec;
use hashbrown::HashMap;

use super::relevant::Cell;
use crate::expr::{Marks, Roots};
use crate::machine::Machine;

/// Some of the words, by their numbers.
#[derive(Clone, Default)]
pub struct ConstantSet(BitVec);

impl ConstantSet {
    fn has(&self, number: usize) -> bool {
        self.0.get(number).is_some_and(|bit| *bit)
    }

    pub fn set(&mut self, number: usize, is_member: bool) {
        self.0.resize(self.0.len().max(number + 1), false);
        self.0.set(number, is_member);
    }

    pub fn absorb(&mut self, other: &Self) {
        self.0.resize(self.0.len().max(other.0.len()), false);
        self.0 |= &other.0;
    }

    pub fn bytes(&self) -> usize {
        self.0.len() / 8
    }
}

pub struct Late {
    pub number: usize,
    pub word: u64,
    first: Cell,
}

#[derive(Default)]
pub struct Constants {
    /// The number of each word that has been met, and whether it has been written.
    numbers: HashMap<u64, (usize, bool)>,
    late: Vec<Late>,
}

impl Late {
    /// Its first contents. Which bytes start out written depends on the blocks that a path has.
    pub fn cell(&self, machine: &Machine) -> Cell {
        Cell { shadow: machine.normalised(self.word, self.first.shadow), ..self.first }
    }
}

impl Constants {
    pub fn update(&mut self, machine: &mut Machine) {
        for (word, bytes, shadow) in machine.newly_varied() {
            let first = Cell { mask: u8::MAX, bytes, shadow };
            let count = self.numbers.len();
            let (number, is_written) = self.numbers.entry(word).or_insert((count, true));
            if !std::mem::replace(is_written, true) {
                self.late.push(Late { number: *number, word, first });
            }
        }
    }

    /// None if the word has had more than one value.
    pub fn number(&mut self, word: u64) -> Option<usize> {
        let count = self.numbers.len();
        let (number, is_written) = *self.numbers.entry(word).or_insert((count, false));
        (!is_written).then_some(number)
    }

    pub fn is_among(&self, word: u64, set: &ConstantSet) -> bool {
        self.numbers.get(&word).is_some_and(|&(number, _)| set.has(number))
    }

    pub fn late_among(&self, set: &ConstantSet) -> impl Iterator<Item = &Late> {
        self.late.iter().filter(|late| set.has(late.number))
    }
}

impl Roots for Constants {
    fn mark(&self, marks: &mut Marks) {
        self.late.iter().for_each(|late| late.first.mark(marks));
    }
}
