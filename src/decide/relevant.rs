//! The part of a path condition that bears on some inputs, and whether another path implies it.

use bitvec::vec::BitVec;

use super::derive::Outcome;
use super::{Literal, Solver};
use crate::expr::{InputId, Inputs, Marks, Roots};

/// A set of inputs.
#[derive(Clone, Default)]
pub struct InputSet(BitVec);

impl InputSet {
    fn has(&self, input: InputId) -> bool {
        self.0.get(input.index()).is_some_and(|bit| *bit)
    }

    pub fn add(&mut self, inputs: &[InputId]) {
        for input in inputs {
            self.0.resize(self.0.len().max(input.index() + 1), false);
            self.0.set(input.index(), true);
        }
    }

    pub fn absorb(&mut self, other: &Self) {
        self.0.resize(self.0.len().max(other.0.len()), false);
        self.0 |= &other.0;
    }
}

impl Roots for Literal {
    fn mark(&self, marks: &mut Marks) {
        marks.term(self.term);
    }
}

impl Solver {
    /// How many literals the path has assumed.
    pub fn assumed(&self) -> usize {
        self.facts.path.len()
    }

    /// Those of the first `count` literals that share an input with `inputs`, or with one that
    /// does. Their inputs are added to the set.
    pub fn literals_about(&self, inputs: &mut InputSet, count: usize) -> Vec<Literal> {
        let with_inputs = |&literal: &Literal| (literal, self.terms.inputs_of(literal.term));
        let mut rest: Vec<(Literal, Inputs)> =
            self.facts.path[..count].iter().map(with_inputs).collect();
        let mut found = Vec::new();
        loop {
            let before = found.len();
            rest.retain(|(literal, own)| {
                let is_connected = own.iter().any(|&input| inputs.has(input));
                if is_connected {
                    inputs.add(own);
                    found.push(*literal);
                }
                !is_connected
            });
            if found.len() == before {
                return found;
            }
        }
    }

    /// Whether the path plainly implies `literal`. No search is made.
    pub fn implies(&mut self, Literal { term, holds }: Literal) -> bool {
        let by_sets = |solver: &mut Self| match solver.ask_sets(term).1 {
            Outcome::Always(side, _) => Some(side),
            _ => None,
        };
        self.facts.truth(term).or_else(|| by_sets(self)) == Some(holds)
    }
}
