//! The part of the path condition that a question depends on.
//!
//! Constraints that share no input with the question, even through others, stay satisfied by the
//! witness whatever the answer is. An input pinned to one value connects nothing.

use hashbrown::HashSet;

use super::svi::Interval;
use super::{Literal, Set, Solver};
use crate::expr::{Domain, InputId, Value};
use crate::isa::{BinaryOp, Values};

pub struct Slice {
    pub inputs: Vec<InputId>,
    /// Indices of constraints, oldest first.
    pub constraints: Vec<u32>,
}

impl Solver {
    pub(super) fn slice(&self, question: Literal) -> Slice {
        self.slice_of(self.terms.inputs_of(question.term).to_vec())
    }

    /// No input is given twice.
    pub(super) fn slice_of(&self, mut inputs: Vec<InputId>) -> Slice {
        let mut seen: HashSet<InputId> = inputs.iter().copied().collect();
        let mut constraints = Vec::new();
        let mut next = 0;
        while let Some(&input) = inputs.get(next) {
            next += 1;
            if self.pinned(input) {
                continue;
            }
            for &index in self.facts.uses(input) {
                let others = &self.facts.constraint(index).inputs;
                // Each constraint is taken when its first open input is visited.
                let first = others.iter().copied().find(|&other| !self.pinned(other));
                if first == Some(input) {
                    constraints.push(index);
                    inputs.extend(others.iter().filter(|&&other| seen.insert(other)));
                } else {
                    inputs.extend(first.filter(|&first| seen.insert(first)));
                }
            }
        }
        constraints.sort_unstable();
        Slice { inputs, constraints }
    }

    /// The slice as literals: its inputs' sets, then its constraints.
    pub(super) fn literals(&mut self, slice: &Slice) -> Vec<Literal> {
        let mut literals: Vec<Literal> =
            slice.inputs.iter().filter_map(|&input| self.membership(input)).collect();
        literals.extend(slice.constraints.iter().map(|&at| self.facts.constraint(at).literal));
        literals
    }

    /// That `input` is in its set, unless its domain says as much.
    fn membership(&mut self, input: InputId) -> Option<Literal> {
        let set = self.facts.set_of_input(&self.terms, input);
        let Domain { low, high, step } = self.terms.domain(input);
        if set.intervals() == Set::<64>::strided(low, high, step).intervals() {
            return None;
        }
        let terms = &mut self.terms;
        let value = Value::Term(terms.input(input));
        let mut anywhere = Value::ZERO;
        for &Interval { low, high, stride } in set.intervals() {
            let mut inside = terms.is_within(value, low, high);
            if stride > 1 && low != high {
                let residue = terms.binary(BinaryOp::URem, value, Value::Known(stride));
                let on_stride = terms.equals(residue, low % stride);
                inside = terms.binary(BinaryOp::And, inside, on_stride);
            }
            anywhere = terms.binary(BinaryOp::Or, anywhere, inside);
        }
        Some(Literal::new(terms, anywhere.term()?))
    }
}
