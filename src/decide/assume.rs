//! Taking one side of a condition: each layer learns from it what it can.

use std::rc::Rc;

use super::derive::{self, Outcome, Precision};
use super::facts::{Change, Constraint, Tie};
use super::{Assumption, Cut, Layer, Literal, Mode, Set, Solver};
use crate::expr::{Kind, TermId, Value};
use crate::isa::BinaryOp;

impl Solver {
    /// Adds a side that [`Solver::split`] found feasible to the path that it was found on.
    pub fn assume(&mut self, Assumption { literal, repair, cut, boxes }: Assumption) {
        let is_exact = cut.as_ref().is_some_and(|cut| self.tie_after(cut.term) != Tie::Entangled);
        match boxes {
            Some(update) => self.update_box(update),
            None if self.layers.has(Layer::Boxes) && !is_exact => self.give_up_box(literal),
            None => {}
        }
        for (input, value) in repair {
            self.facts.record(Change::Witness(input, value));
        }
        self.facts.record(Change::Path(Some(literal)));

        let mut conjuncts = smallvec::SmallVec::<[_; 2]>::from_elem((literal, cut), 1);
        while let Some((literal, cut)) = conjuncts.pop() {
            match cut.ok_or_else(|| self.ask_sets(literal.term).1) {
                Ok(cut) => self.constrain(literal, Some(cut)),
                Err(Outcome::Always(..)) => {}
                Err(Outcome::Cuts([no, yes], _)) => {
                    self.constrain(literal, Some(if literal.holds { yes } else { no }));
                }
                Err(Outcome::Unknown) => match self.conjuncts(literal) {
                    Some(parts) => conjuncts.extend(parts.map(|part| (part, None))),
                    None => self.constrain(literal, None),
                },
            }
            self.facts.record(Change::Truth(literal.term, Some(literal.holds)));
        }
        if self.settings.validate {
            let (terms, facts) = (&self.terms, &mut self.facts);
            let holds = facts.path.iter().all(|&literal| facts.witness.satisfies(terms, literal));
            assert!(holds, "validation failed: the witness breaks the path condition");
        }
    }

    /// Notes that the path implies `value == word`. A parser's cursor is the sum of all the lengths
    /// before it, which would soon be too large to derive again.
    pub fn remember(&mut self, value: Value, word: u64) {
        let (sum, offset) = self.terms.split_offset(value);
        let is_large =
            |&term: &TermId| self.terms.size(term) > 24 && self.settings.mode == Mode::Auto;
        let is_new = |&term: &TermId| self.facts.set(term).and_then(Set::as_single).is_none();
        if let Some(term) = sum.term().filter(is_large).filter(is_new) {
            self.narrow(term, Rc::new(Set::single(word.wrapping_sub(offset))));
        }
    }

    /// Moves the witness to a feasible side, and assumes nothing.
    pub fn lean_to(&mut self, side: &Assumption) {
        self.move_witness(&side.repair);
    }

    /// The halves of a true `And` or a false `Or` of booleans, unless the path has one already.
    fn conjuncts(&self, literal: Literal) -> Option<[Literal; 2]> {
        let op = if literal.holds { BinaryOp::And } else { BinaryOp::Or };
        let (a, b) = self.terms.operands(Value::Term(literal.term), op)?;
        let half = |half: Value| {
            let term = half.term().filter(|_| self.terms.range(half).is_boolean())?;
            Some(Literal::new(&self.terms, term).on(literal.holds))
        };
        self.facts.truth(literal.term).is_none().then_some([half(a)?, half(b)?])
    }

    /// What a cut of `term` leaves its inputs as.
    fn tie_after(&self, term: TermId) -> Tie {
        match self.terms.node(term).kind {
            Kind::Input(input) if self.facts.tie(input) == Tie::Free => Tie::Free,
            Kind::Concat(_) if self.is_exact_word(term) => Tie::Word(term),
            _ => Tie::Entangled,
        }
    }

    fn is_exact_word(&self, term: TermId) -> bool {
        let mode = self.settings.mode;
        let mut deriver =
            derive::Deriver::new(&self.terms, &self.facts, derive::Source::Sets, mode);
        let tuple = deriver.tuple(Value::Term(term));
        tuple.precision == Precision::Exact && tuple.root_term() == Some(term)
    }

    fn constrain(&mut self, literal: Literal, cut: Option<Cut>) {
        let mut tie = Tie::Entangled;
        if let Some(Cut { term, set }) = cut {
            // The set of a word does not see a cut of one of its bytes.
            let input = self.terms.as_input(term);
            let is_absorbed =
                input.is_some_and(|input| !matches!(self.facts.tie(input), Tie::Word(_)));
            tie = self.tie_after(term);
            if input.is_none() {
                self.pin_leading_bytes(term, &set);
            }
            self.narrow(term, set);
            if is_absorbed {
                return;
            }
        }
        let relation = self.relation(literal.term);
        if let Some(relation) = relation.as_ref().filter(|_| self.layers.has(Layer::Order)) {
            self.assume_in_order(relation, literal.holds);
        }
        let mut inputs = self.terms.inputs_of(literal.term);
        if let Tie::Word(word) = tie {
            // The literal may mention only some bytes of the word, or other inputs that cancel out.
            let bytes = self.terms.inputs_of(word);
            inputs.retain(|input| !bytes.contains(input));
            if !inputs.is_empty() {
                tie = Tie::Entangled;
            }
            inputs.extend(bytes);
        }
        let constraint = Constraint { literal, inputs, relation, tie };
        self.facts.record(Change::Constraint(Some(Box::new(constraint))));
    }

    pub(super) fn narrow(&mut self, term: TermId, set: Rc<Set>) {
        self.order.narrow(term, &set);
        self.facts.record(Change::Set(term, Some(set)));
    }

    /// The high bytes that all values of a word share are constants from now on.
    fn pin_leading_bytes(&mut self, word: TermId, set: &Set) {
        let bytes = derive::bytes_of(&self.terms, word).unwrap_or_default();
        for (at, input) in bytes.into_iter().enumerate() {
            let (low, high) = (set.min() >> (8 * at), set.max() >> (8 * at));
            if low == high && !self.pinned(input) {
                self.narrow(self.terms.input(input), Rc::new(Set::single(low & 0xff)));
            }
        }
    }
}
