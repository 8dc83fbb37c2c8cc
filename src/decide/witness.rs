//! One assignment of all inputs that satisfies the path condition.
//!
//! It answers one side of every branch for free, and it is the test input when the path ends.
//! Layers search for the other side by changing it on trial.

use smallvec::SmallVec;

use super::Literal;
use crate::expr::{Evaluator, InputId, Terms, Value};

/// New values for some inputs.
pub type Assignment = SmallVec<[(InputId, u64); 4]>;

#[derive(Default)]
pub struct Witness {
    values: Vec<u64>,
    evaluator: Evaluator,
    /// The inputs changed on trial, with their values from before it.
    tried: Assignment,
}

impl Witness {
    pub fn declare(&mut self, value: u64) {
        self.values.push(value);
    }

    pub fn values(&self) -> &[u64] {
        &self.values
    }

    #[inline]
    pub fn forget(&mut self) {
        self.evaluator.forget();
    }

    #[inline]
    pub fn value(&mut self, terms: &Terms, value: Value) -> u64 {
        self.evaluator.value(terms, &self.values, value)
    }

    pub fn satisfies(&mut self, terms: &Terms, literal: Literal) -> bool {
        (self.value(terms, Value::Term(literal.term)) != 0) == literal.holds
    }

    #[inline]
    pub fn replace(&mut self, input: InputId, value: u64) -> u64 {
        self.forget();
        std::mem::replace(&mut self.values[input.index()], value)
    }

    pub fn try_value(&mut self, input: InputId, value: u64) {
        if self.values[input.index()] != value {
            let old = self.replace(input, value);
            if self.tried.iter().all(|&(tried, _)| tried != input) {
                self.tried.push((input, old));
            }
        }
    }

    /// The `index`th input changed on trial.
    pub fn tried(&self, index: usize) -> Option<InputId> {
        self.tried.get(index).map(|&(input, _)| input)
    }

    /// Restores the witness, and returns what was tried.
    pub fn end_trial(&mut self) -> Assignment {
        let mut tried = std::mem::take(&mut self.tried);
        for (input, value) in &mut tried {
            *value = self.replace(*input, *value);
        }
        tried
    }
}
