//! Equations of sums that may wrap, by Gaussian elimination modulo a power of two.
//!
//! That `a + b = 3i` and `i = n` give `a + b = 3n` is hard for a SAT solver, and the simplex method
//! needs to know that nothing overflows. This only refutes, from the equations that the path has.

use std::collections::BTreeMap;

use super::slice::Slice;
use super::{Answer, Literal, Set, Solver};
use crate::expr::{Kind, TermId, Value};
use crate::isa::{BinaryOp, low_mask};
use crate::tuning::TUNING;

/// A sum modulo `2^bits`. The constant is the coefficient of no term, and none is zero.
struct Sum {
    bits: u32,
    coefficients: BTreeMap<Option<TermId>, u64>,
}

impl Sum {
    fn add(&mut self, term: Option<TermId>, more: u64) {
        let old = self.coefficients.remove(&term).unwrap_or(0);
        let new = old.wrapping_add(more) & low_mask(self.bits);
        self.coefficients.extend((new != 0).then_some((term, new)));
    }

    /// The term whose coefficient has the fewest factors of two.
    fn pivot(&self) -> Option<(TermId, u64)> {
        let terms = self.coefficients.iter().filter_map(|(&term, &it)| Some((term?, it)));
        terms.min_by_key(|(_, coefficient)| coefficient.trailing_zeros())
    }

    /// Takes away the multiple of `zero` that leaves no pivot of it, if there is one.
    fn reduce(&mut self, zero: &Self) {
        let Some((term, pivot)) = zero.pivot() else { return };
        let (own, twos) = (self.coefficients.get(&Some(term)), pivot.trailing_zeros());
        if let Some(&own) = own.filter(|own| own.trailing_zeros() >= twos) {
            let factor = (own >> twos).wrapping_mul(inverse(pivot >> twos)).wrapping_neg();
            zero.coefficients.iter().for_each(|(&it, &by)| self.add(it, by.wrapping_mul(factor)));
        }
    }
}

/// Modulo 2^64. Newton's iteration doubles the correct bits each time.
pub fn inverse(odd: u64) -> u64 {
    (0..5).fold(odd, |x, _| x.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(x))))
}

impl Solver {
    fn difference(&self, (a, b): (Value, Value), bits: u32) -> Sum {
        let (mut sum, mut fuel) =
            (Sum { bits, coefficients: BTreeMap::new() }, TUNING.ladder.relation_nodes);
        let mut work = vec![(a, 1u64), (b, u64::MAX)];
        while let Some((value, factor)) = work.pop() {
            let pinned =
                value.term().and_then(|term| self.facts.set(term)).and_then(Set::as_single);
            let (None, Value::Term(term)) = (pinned, value) else {
                sum.add(None, factor.wrapping_mul(pinned.or(value.known()).unwrap_or(0)));
                continue;
            };
            let node = self.terms.node(term);
            fuel = fuel.saturating_sub(1);
            match (node.kind, node.operands) {
                _ if fuel == 0 => sum.add(Some(term), factor),
                (Kind::Binary(BinaryOp::Add), [a, b, _]) => work.extend([(a, factor), (b, factor)]),
                (Kind::Binary(BinaryOp::Sub), [a, b, _]) => {
                    work.extend([(a, factor), (b, factor.wrapping_neg())])
                }
                (Kind::Binary(BinaryOp::Mul), [a, Value::Known(by), _]) => {
                    work.push((a, factor.wrapping_mul(by)))
                }
                (Kind::SignExtend(kept) | Kind::Extract { low: 0, bits: kept }, [a, ..])
                    if kept + factor.trailing_zeros() >= bits =>
                {
                    work.push((a, factor));
                }
                _ => sum.add(Some(term), factor),
            }
        }
        sum
    }

    /// The operands that a literal makes equal: by itself, or as the second half of `a ≤ b ≤ a`.
    fn equated(&self, Literal { term, holds }: Literal, all: &[Literal]) -> Option<(Value, Value)> {
        let operands = |term, op| self.terms.operands(Value::Term(term), op);
        let squeezed = |op| {
            let is_reverse =
                |it: &Literal, a, b| !it.holds && operands(it.term, op) == Some((b, a));
            operands(term, op).filter(|&(a, b)| all.iter().any(|it| is_reverse(it, a, b)))
        };
        match holds {
            true => operands(term, BinaryOp::Eq),
            false => squeezed(BinaryOp::SLess).or_else(|| squeezed(BinaryOp::ULess)),
        }
    }

    pub(super) fn ask_ring(&self, question: Literal, slice: &Slice) -> Answer {
        let Some((a, b)) = self.terms.operands(Value::Term(question.term), BinaryOp::Eq) else {
            return Answer::Unknown;
        };
        // Numbers that fit in so many bits are equal if they agree in those.
        let both = self.terms.range(a).join(self.terms.range(b));
        let bits = both.unsigned_bits().min(both.signed_bits());
        let latest = slice.constraints.iter().rev().take(TUNING.ladder.linear_rows);
        let literals: Vec<Literal> = latest.map(|&at| self.facts.constraint(at).literal).collect();
        let (mut rest, mut zeros) = (self.difference((a, b), bits), Vec::new());
        for pair in literals.iter().filter_map(|&literal| self.equated(literal, &literals)) {
            let mut zero = self.difference(pair, bits);
            zeros.iter().for_each(|earlier| zero.reduce(earlier));
            rest.reduce(&zero);
            zeros.push(zero);
        }
        match rest.pivot() {
            None if rest.coefficients.is_empty() != question.holds => Answer::Infeasible,
            _ => Answer::Unknown,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::expr::Domain;
    use crate::expr::tests::interesting;
    use crate::isa::Values;

    /// Equations that hold for the witness, and a combination of them that may be off by a little.
    #[test]
    fn it_refutes_what_follows_from_equations_and_nothing_that_a_model_satisfies() {
        let mut refuted = 0;
        for seed in 0..3000 {
            let (mut rng, mut solver) =
                (fastrand::Rng::with_seed(seed), Solver::new(Default::default()));
            let inputs = [(); 3].map(|()| solver.declare(Domain::new(0, u64::MAX, 1)));
            inputs.iter().for_each(|&input| solver.suggest(input, interesting(&mut rng)));
            let equation = |solver: &mut Solver, row: [i64; 3], off: u64, bits: u32| {
                let terms = &mut solver.terms;
                let sum = inputs.iter().zip(row).fold(Value::ZERO, |sum, (&input, factor)| {
                    let scaled = terms.scale(input, factor as u64);
                    let sum = terms.add(sum, scaled);
                    terms.sign_extend(sum, bits)
                });
                let value = solver.example(sum).wrapping_add(off);
                let term = solver.terms.equals(sum, value).term()?;
                Some(Literal::new(&solver.terms, term))
            };
            let rows = [(); 2].map(|()| [(); 3].map(|()| rng.i64(-4..=4)));
            let width = |rng: &mut fastrand::Rng| [8, 32, 32, 32, 32, 64][rng.usize(..6)];
            for row in rows {
                let literal = equation(&mut solver, row, 0, width(&mut rng));
                literal
                    .into_iter()
                    .for_each(|it| solver.assume(solver.witnessed(it.term, it.holds)));
            }
            let (off, stray) = (rng.u64(..2) << rng.u32(..34), rng.i64(0..2));
            let row = [0, 1, 2].map(|at| rows[0][at] - 2 * rows[1][at] + stray);
            let Some(literal) = equation(&mut solver, row, off, width(&mut rng)) else { continue };
            let truth = solver.facts.witness.satisfies(&solver.terms, literal);
            let refutes = |side| {
                let question = literal.on(side);
                matches!(solver.ask_ring(question, &solver.slice(question)), Answer::Infeasible)
            };
            assert!(!refutes(truth), "seed {seed}");
            if refutes(!truth) {
                refuted += 1;
                // No other input within reach of the equations may tell otherwise.
                for (at, bit) in (0..3).flat_map(|at| (0..64).map(move |bit| (at, bit))) {
                    let input = solver.terms.as_input(inputs[at].term().unwrap()).unwrap();
                    let moved = solver.facts.witness.values()[at].wrapping_add(1 << bit);
                    let answer = solver.try_model(literal.on(!truth), &[(input, moved)]);
                    assert!(!matches!(answer, Answer::Feasible(_)), "seed {seed}");
                }
            }
        }
        assert!(refuted > 300, "{refuted}");
    }
}
