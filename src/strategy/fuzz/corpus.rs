//! One mutator's inputs, and which of them is changed next.
//!
//! Each has a claim on time, not on runs, so that a slow one holds up no other. A new one has had
//! none yet, and so goes first.

use fastrand::Rng;

use crate::os::Input;
use crate::tuning::TUNING;

struct Entry {
    input: Input,
    /// Its share of the time.
    weight: u64,
    /// The work of its mutants.
    spent: u64,
}

#[derive(Default)]
pub struct Corpus {
    entries: Vec<Entry>,
}

impl Corpus {
    pub fn contains(&self, input: &Input) -> bool {
        self.entries.iter().any(|entry| entry.input == *input)
    }

    pub fn add(&mut self, input: Input, weight: u64) {
        self.entries.push(Entry { input, weight, spent: 0 });
    }

    /// The index of an input that is owed time. There must be one.
    pub fn choose(&self, rng: &mut Rng) -> usize {
        let drawn = (0..TUNING.fuzz.draws).map(|_| rng.usize(..self.entries.len()));
        let had = |&at: &usize| self.entries[at].spent / self.entries[at].weight;
        drawn.min_by_key(had).expect("there are draws")
    }

    pub fn input(&self, at: usize) -> &Input {
        &self.entries[at].input
    }

    pub fn charge(&mut self, at: usize, work: u64) {
        self.entries[at].spent += work;
    }
}
