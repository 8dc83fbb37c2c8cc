//! Questions about `x % n`, as trial division asks them.
//!
//! A remainder by `n` fixes the remainder by each divisor of `n`, which a SAT solver takes seconds
//! to see. And where there is a solution, one is mostly among the first members of its class.

use super::{Answer, Literal, Solver};
use crate::expr::{Kind, Terms, Value};
use crate::isa::{BinaryOp, low_mask};
use crate::tuning::TUNING;

/// That the remainder of `value` by `modulus` is `residue`.
#[derive(Clone, Copy)]
struct Class {
    op: BinaryOp,
    value: Value,
    modulus: u64,
    residue: u64,
}

/// The innermost value that has the same low `bits`.
fn source_of_low(terms: &Terms, value: Value, bits: u32) -> Value {
    match value.term().map(|term| terms.node(term)).map(|node| (node.kind, node.operands)) {
        Some((Kind::SignExtend(kept) | Kind::Extract { low: 0, bits: kept }, [inner, ..]))
        | Some((Kind::Concat(kept), [_, inner, _]))
            if kept >= bits =>
        {
            source_of_low(terms, inner, bits)
        }
        _ => value,
    }
}

impl Class {
    fn of(terms: &Terms, condition: Value) -> Option<Self> {
        let (remainder, residue) = terms.with_constant(condition, BinaryOp::Eq)?;
        [BinaryOp::URem, BinaryOp::SRem].into_iter().find_map(|op| {
            let (value, modulus) = terms.with_constant(remainder, op)?;
            (modulus as i64 > 0).then_some(Self { op, value, modulus, residue })
        })
    }

    /// What `value` is throughout the class, if that shows within so many levels of it.
    fn fixes(self, terms: &Terms, value: Value, depth: u32) -> Option<u64> {
        let Value::Term(term) = value else { return value.known() };
        let node = terms.node(term);
        match (node.kind, node.operands) {
            (Kind::Binary(op), [a, Value::Known(by), _]) if (op, a) == (self.op, self.value) => {
                self.modulus.is_multiple_of(by).then(|| op.apply(self.residue, by))
            }
            (Kind::Extract { low: 0, bits }, [a, ..]) if bits <= self.modulus.trailing_zeros() => {
                let [own, other] = [self.value, a].map(|it| source_of_low(terms, it, bits));
                (own == other).then_some(self.residue & low_mask(bits))
            }
            (Kind::Binary(op), [a, b, _]) => {
                let operand = |it| self.fixes(terms, it, depth.checked_sub(1)?);
                Some(op.apply(operand(a)?, operand(b)?))
            }
            _ => None,
        }
    }
}

impl Solver {
    pub(super) fn ask_residues(&mut self, question: Literal) -> Answer {
        let Some(class) = Class::of(&self.terms, Value::Term(question.term)) else {
            return Answer::Unknown;
        };
        let is_ruled_out = |literal: &Literal| {
            class.fixes(&self.terms, Value::Term(literal.term), 2) == Some((!literal.holds).into())
        };
        if question.holds && self.facts.path.iter().any(is_ruled_out) {
            return Answer::Infeasible;
        }
        let Some(term) = class.value.term() else { return Answer::Unknown };
        let now = self.example(class.value);
        let nearby = now.wrapping_sub(class.op.apply(now, class.modulus));
        let (starts, step) = match question.holds {
            true => ([class.residue, nearby.wrapping_add(class.residue)], class.modulus),
            false => ([0, now], 1),
        };
        for (count, start) in (0..TUNING.ladder.members).flat_map(|it| starts.map(|at| (it, at))) {
            self.steer(term, start.wrapping_add(step.wrapping_mul(count)));
            if let answer @ Answer::Feasible(_) = self.conclude_trial(question) {
                return answer;
            }
        }
        Answer::Unknown
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::expr::Domain;
    use crate::isa::Values;

    /// Every modulus divides 360, so the numbers from -360 to 360 show all that a word can.
    #[test]
    fn it_agrees_with_trying_every_number() {
        let (mut refuted, mut found) = (0, 0);
        for seed in 0..1500 {
            let (mut rng, mut solver) =
                (fastrand::Rng::with_seed(seed), Solver::new(Default::default()));
            let input = solver.declare(Domain::new(0, u32::MAX.into(), 1));
            solver.suggest(input, rng.u32(..).into());
            let (op, value, mut left): (_, _, Vec<i64>) = match rng.bool() {
                true => (BinaryOp::URem, input, (0..360).collect()),
                false => {
                    (BinaryOp::SRem, solver.terms.sign_extend(input, 32), (-360..=360).collect())
                }
            };
            for _ in 0..8 {
                let modulus = [2, 3, 4, 5, 6, 9, 10, 12, 15, 18, 45][rng.usize(..11)];
                let residue = rng.i64(-1..3);
                let remainder = solver.terms.binary(op, value, Value::Known(modulus as u64));
                let condition = solver.terms.equals(remainder, residue as u64);
                let Some(term) = condition.term() else { continue };
                let taken = solver.example(condition) != 0;
                let other;
                (left, other) = left.iter().partition(|&it| (it % modulus == residue) == taken);
                match solver.ask_residues(Literal::new(&solver.terms, term).on(!taken)) {
                    Answer::Infeasible if other.is_empty() => refuted += 1,
                    Answer::Feasible(_) if !other.is_empty() => found += 1,
                    answer => assert!(matches!(answer, Answer::Unknown), "seed {seed}"),
                }
                solver.assume(solver.witnessed(term, taken));
            }
        }
        assert!(refuted > 300 && found > 1000, "{refuted} {found}");
    }
}
