//! What a path has assumed since some earlier point, taken out of the trace: to be assumed again
//! on top of that point, or joined with another path's.

use std::rc::Rc;

use super::facts::{Change, Tie};
use super::{Assignment, Assumption, Cut, Literal, Segment, Set, Solver, Split, derive};
use crate::expr::{InputId, Kind, TermId, Value};
use crate::isa::{BinaryOp, Values};

/// The most conditions that a truth table is made over. Its rows are the bits of a word.
const MOST_ATOMS: usize = 6;

pub struct Guard {
    pub(super) literals: Vec<Literal>,
    /// What the witness must become to satisfy them.
    pub(super) witness: Assignment,
    /// The terms whose sets they have cut, in order and each once.
    sets: Vec<Cut>,
    /// The one of those whose set says all that the literals do.
    root: Option<TermId>,
}

impl Guard {
    pub(super) fn new(literals: Vec<Literal>, witness: Assignment) -> Self {
        Self { literals, witness, sets: Vec::new(), root: None }
    }

    pub fn witness(&self) -> &Assignment {
        &self.witness
    }

    fn set(&self, term: TermId) -> Option<&Set> {
        self.sets.iter().find(|cut| cut.term == term).map(|cut| &*cut.set)
    }
}

impl Solver {
    /// `segments` are in effect, and lead from the earlier point to now.
    pub fn guard<'a>(&self, segments: impl Iterator<Item = &'a Segment>) -> Guard {
        let (mut literals, mut constraints) = (0, 0);
        let (mut inputs, mut cut) = (Vec::new(), Vec::new());
        for change in segments.flat_map(|(facts, _)| facts) {
            match *change {
                Change::Path(_) => literals += 1,
                Change::Constraint(_) => constraints += 1,
                Change::Witness(input, _) => inputs.push(input),
                Change::Set(term, _) if !cut.contains(&term) => cut.push(term),
                _ => {}
            }
        }
        inputs.sort_unstable();
        inputs.dedup();
        let values = self.facts.witness.values();
        let set = |term| Some(Cut { term, set: Rc::new(self.facts.set(term)?.clone()) });
        Guard {
            literals: self.facts.path[self.facts.path.len() - literals..].to_vec(),
            witness: inputs.into_iter().map(|input| (input, values[input.index()])).collect(),
            root: self.root_of(&cut, constraints),
            sets: cut.into_iter().filter_map(set).collect(),
        }
    }

    /// The free input or exact word that accounts for the cut terms and the latest constraints.
    fn root_of(&self, cut: &[TermId], constraints: usize) -> Option<TermId> {
        let mut ties = self.facts.latest_constraints(constraints).map(|constraint| constraint.tie);
        match (ties.next(), cut) {
            (None, &[only]) => self.terms.as_input(only).map(|_| only),
            (Some(tie @ Tie::Word(word)), _) if ties.all(|other| other == tie) => {
                let bytes = derive::bytes_of(&self.terms, word)?;
                let is_byte = |term| self.terms.as_input(term).is_some_and(|i| bytes.contains(&i));
                cut.iter().all(|&term| term == word || is_byte(term)).then_some(word)
            }
            _ => None,
        }
    }

    /// Assumes a guard again, at the point where it began.
    pub fn adopt(&mut self, guard: &Guard) {
        self.move_witness(&guard.witness);
        guard.literals.iter().for_each(|&literal| self.assume_witnessed(literal, None));
    }

    /// Whoever breaks the path condition by it must move it back before the next question.
    pub fn move_witness(&mut self, to: &Assignment) {
        to.iter().for_each(|&(input, value)| self.facts.record(Change::Witness(input, value)));
    }

    fn assume_witnessed(&mut self, literal: Literal, cut: Option<Cut>) {
        self.assume(Assumption { literal, repair: Assignment::new(), cut, boxes: None });
    }

    /// At the point where both began, assumes that one of two guards holds. They exclude each
    /// other, and the result is a boolean that is true under the first and false under the second.
    pub fn join(&mut self, guards: [&Guard; 2]) -> Value {
        let [first, second] = guards;
        let (shared, own): (Vec<Literal>, Vec<Literal>) =
            first.literals.iter().partition(|literal| second.literals.contains(literal));
        let other: Vec<Literal> =
            second.literals.iter().copied().filter(|literal| !shared.contains(literal)).collect();
        let [holds, fails] = [&own, &other].map(|literals| self.conjunction(literals));
        let either = self.terms.binary(BinaryOp::Or, holds, fails);
        let open = either.term().filter(|&either| !self.is_tautology(either));
        if open.is_some() || !shared.is_empty() {
            self.move_witness(&first.witness);
        }
        shared.into_iter().for_each(|literal| self.assume_witnessed(literal, None));
        if let Some(either) = open {
            self.assume_either(Literal::new(&self.terms, either), guards);
        }
        match own.iter().find(|literal| other.contains(&literal.on(false))) {
            Some(&parting) => self.conjunction(&[parting]),
            None if own.len() <= other.len() => holds,
            None => self.terms.not(fails),
        }
    }

    /// Each input's set becomes the union of its two. That is exact if both guards are about one
    /// input or word alone, and otherwise an upper bound beside the disjunction.
    fn assume_either(&mut self, either: Literal, [first, second]: [&Guard; 2]) {
        let union = |term: TermId| {
            Some(Cut { term, set: Rc::new(first.set(term)?.union(second.set(term)?)?) })
        };
        let exact = first.root.filter(|_| first.root == second.root).and_then(union);
        if exact.is_none() {
            let inputs = first.sets.iter().filter(|cut| self.terms.as_input(cut.term).is_some());
            let bounds: Vec<Cut> = inputs.filter_map(|cut| union(cut.term)).collect();
            for Cut { term, set } in bounds {
                self.narrow(term, set);
            }
        }
        self.assume_witnessed(either, exact);
    }

    fn conjunction(&mut self, literals: &[Literal]) -> Value {
        literals.iter().rev().fold(Value::ONE, |all, &Literal { term, holds }| {
            let term = Value::Term(term);
            let value = if holds { term } else { self.terms.not(term) };
            if all == Value::ONE { value } else { self.terms.binary(BinaryOp::And, value, all) }
        })
    }

    /// Whether a boolean holds by its `And`s, `Or`s and negations alone.
    fn is_tautology(&self, boolean: TermId) -> bool {
        self.terms.size(boolean) < usize::from(u16::MAX)
            && self.truth_table(Value::Term(boolean), &mut Vec::new(), &mut 256) == Some(u64::MAX)
    }

    fn truth_table(&self, value: Value, atoms: &mut Vec<TermId>, fuel: &mut u32) -> Option<u64> {
        let Value::Term(term) = value else { return Some(value.known()?.wrapping_neg()) };
        *fuel = fuel.checked_sub(1)?;
        let node = self.terms.node(term);
        let [a, b, _] = node.operands;
        if let Kind::Binary(op @ (BinaryOp::And | BinaryOp::Or | BinaryOp::Xor)) = node.kind
            && [a, b].iter().all(|&operand| self.terms.range(operand).is_boolean())
        {
            let left = self.truth_table(a, atoms, fuel)?;
            return Some(op.apply(left, self.truth_table(b, atoms, fuel)?));
        }
        if !atoms.contains(&term) {
            atoms.push(term);
        }
        let index = atoms.iter().position(|&atom| atom == term).filter(|&at| at < MOST_ATOMS)?;
        Some((0..64).fold(0, |column, row: u64| column | (row >> index & 1) << row))
    }

    /// The current values of `inputs`.
    pub fn witness_of(&self, inputs: impl Iterator<Item = InputId>) -> Assignment {
        inputs.map(|input| (input, self.facts.witness.values()[input.index()])).collect()
    }

    /// Like [`Solver::split`], given an assignment for each side that once satisfied the path. If
    /// it still does, as it must unless a connected constraint has been added, no layer is asked.
    pub fn split_with(&mut self, condition: TermId, witnesses: &[Assignment; 2]) -> Split {
        let side = self.example(Value::Term(condition)) != 0;
        let literal = Literal::new(&self.terms, condition).on(side);
        let assumption = |literal, repair| Assumption { literal, repair, cut: None, boxes: None };
        match self.try_model(literal.on(false), &witnesses[usize::from(!side)]) {
            super::Answer::Feasible(repair) => {
                let taken = assumption(literal, Assignment::new());
                let other = assumption(literal.on(false), repair);
                Split::Both(if side { [other, taken] } else { [taken, other] })
            }
            _ => self.split(condition),
        }
    }

    /// Notes a side that [`Solver::split`] found implied, for [`Solver::specialise`] to see.
    pub fn note_implied(&mut self, condition: TermId, side: bool) {
        let Literal { term, holds } = Literal::new(&self.terms, condition).on(side);
        self.facts.record(Change::Truth(term, Some(holds)));
    }

    /// `value` with each condition that the path has settled replaced by its truth. It recurses on
    /// the term as a tree, which must therefore be small.
    pub fn specialise(&mut self, value: Value) -> Value {
        let Value::Term(term) = value else { return value };
        if let Some(truth) = self.facts.truth(term) {
            return Value::Known(truth.into());
        }
        self.terms.note_visits(4);
        let node = *self.terms.node(term);
        let operands = node.operands.map(|operand| self.specialise(operand));
        if operands == node.operands { value } else { self.terms.rebuild(node.kind, operands) }
    }
}
