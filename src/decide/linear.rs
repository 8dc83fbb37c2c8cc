//! Comparisons of sums, such as the lengths of two routes through a graph.
//!
//! The linear constraints of the slice go to the [simplex](super::simplex). Leaving the others out
//! only widens the system, so a refutation stands; a solution is checked like any other witness.

use smallvec::SmallVec;

use super::relation::{Atom, Relation};
use super::simplex::Outcome;
use super::slice::Slice;
use super::{Answer, Literal, Solver, bounds};
use crate::expr::{Kind, Node, Value};
use crate::tuning::TUNING;

type Limits = (Option<i128>, Option<i128>);

/// The intervals that the sum may lie in: two for a disequality, else one.
fn limits(relation: &Relation, holds: bool) -> SmallVec<[Limits; 2]> {
    let bound = relation.bound;
    match (relation.is_equation, holds) {
        (false, true) => [(None, Some(bound))][..].into(),
        (false, false) => [(Some(bound + 1), None)][..].into(),
        (true, true) => [(Some(bound), Some(bound))][..].into(),
        (true, false) => [(None, Some(bound - 1)), (Some(bound + 1), None)].into(),
    }
}

impl Solver {
    pub(super) fn ask_linear(
        &mut self,
        question: Literal,
        relation: &Relation,
        slice: &Slice,
    ) -> Answer {
        let mut refuted = true;
        for limits in limits(relation, question.holds) {
            let Some((atoms, outcome)) = self.solve_linear(relation, limits, slice) else {
                return Answer::Unknown;
            };
            refuted &= outcome == Outcome::Infeasible;
            if outcome == Outcome::Feasible {
                for (variable, atom) in atoms.iter().enumerate() {
                    self.steer(atom.term, self.simplex.value(variable) as u64);
                }
                if let answer @ Answer::Feasible(_) = self.repair(question) {
                    return answer;
                }
            }
        }
        if refuted { Answer::Infeasible } else { Answer::Unknown }
    }

    fn solve_linear(
        &mut self,
        question: &Relation,
        question_limits: Limits,
        slice: &Slice,
    ) -> Option<(Vec<Atom>, Outcome)> {
        let Self { terms, facts, order, simplex, .. } = self;
        let known = slice.constraints.iter().rev().filter_map(|&index| {
            let constraint = facts.constraint(index);
            let relation = constraint.relation.clone()?;
            let [only] = limits(&relation, constraint.literal.holds)[..] else { return None };
            Some((relation, only))
        });
        let known: Vec<_> = known.take(TUNING.ladder.linear_rows).collect();
        let rows = || {
            let known = known.iter().map(|(relation, limits)| (&**relation, *limits));
            [(question, question_limits)].into_iter().chain(known)
        };

        simplex.clear();
        let mut atoms: Vec<Atom> = Vec::new();
        for &(atom, _) in rows().flat_map(|(relation, _)| &relation.sum) {
            if !atoms.contains(&atom) {
                if atoms.len() == TUNING.ladder.linear_atoms {
                    return None;
                }
                let value = Value::Term(atom.term);
                let (low, high) = atom.view.bounds(&bounds::range(terms, facts, order, value));
                simplex.variable(low, high, atom.view.read(facts.witness.value(terms, value)));
                atoms.push(atom);
            }
        }
        for (relation, (low, high)) in rows() {
            let variable =
                |&(atom, by): &(Atom, i64)| Some((atoms.iter().position(|&a| a == atom)?, by));
            let row: SmallVec<[(usize, i64); 8]> =
                relation.sum.iter().filter_map(variable).collect();
            simplex.row(&row, low, high);
        }
        // A program compares an `int` both as signed and as unsigned, which makes two atoms of it.
        for (extended, atom) in atoms.iter().enumerate() {
            if let Node { kind: Kind::SignExtend(bits), operands: [word, ..] } =
                *terms.node(atom.term)
                && let Some(plain) = atoms.iter().position(|other| Value::Term(other.term) == word)
                && bounds::range(terms, facts, order, word).unsigned_bits() < bits
            {
                simplex.row(&[(extended, 1), (plain, -1)], Some(0), Some(0));
            }
        }
        Some((atoms, simplex.solve()))
    }
}
