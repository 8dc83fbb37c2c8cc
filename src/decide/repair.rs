//! Local search on the witness.
//!
//! The witness satisfies everything but the question, so a solution is often one step away. A
//! wanted value is pushed down through a term, undoing one operation at a time, until it reaches an
//! input; whatever that breaks is mended in the same way (after Niemetz, Preiner and Biere's
//! propagation-based local search). All of it is guesswork: only the final check counts.

use super::facts::Tie;
use super::ring::inverse;
use super::{Answer, Literal, Set, Solver};
use crate::expr::{Kind, TermId, Value};
use crate::isa::{BinaryOp, low_mask};
use crate::tuning::TUNING;

/// The member of `set` closest to `value`.
pub fn nearest(set: &Set, value: u64) -> u64 {
    let above = set.at_least(value).unwrap_or(set.min());
    let below = set.at_most(value).unwrap_or(set.max());
    if above.wrapping_sub(value) <= value.wrapping_sub(below) { above } else { below }
}

impl Solver {
    /// Ends the trial. It is a proof if it satisfies the question and every constraint it touches.
    pub(super) fn conclude_trial(&mut self, question: Literal) -> Answer {
        let proven = self.broken(question).is_none();
        let tried = self.facts.witness.end_trial();
        if proven { Answer::Feasible(tried) } else { Answer::Unknown }
    }

    fn broken(&mut self, question: Literal) -> Option<Literal> {
        match self.facts.witness.satisfies(&self.terms, question) {
            true => self.facts.broken_by_trial(&self.terms),
            false => Some(question),
        }
    }

    /// Goes on from the trial so far, and ends it.
    pub(super) fn repair(&mut self, question: Literal) -> Answer {
        for round in 0..TUNING.ladder.repair_rounds {
            let Some(Literal { term, holds }) = self.broken(question) else {
                return Answer::Feasible(self.facts.witness.end_trial());
            };
            Push { solver: self, fuel: TUNING.ladder.repair_nodes, round }
                .towards(Value::Term(term), holds.into());
        }
        self.conclude_trial(question)
    }

    /// Changes inputs on trial, to bring `term` to `wanted` or near it.
    #[inline]
    pub(super) fn steer(&mut self, term: TermId, wanted: u64) {
        Push { solver: self, fuel: TUNING.ladder.repair_nodes, round: 0 }
            .towards(Value::Term(term), wanted);
    }
}

struct Push<'a> {
    solver: &'a mut Solver,
    fuel: u32,
    /// Later rounds choose differently, so as not to undo the earlier ones.
    round: u32,
}

impl Push<'_> {
    fn now(&mut self, value: Value) -> u64 {
        self.solver.example(value)
    }

    /// Whether `value` is `wanted` afterwards.
    fn towards(&mut self, value: Value, wanted: u64) -> bool {
        let now = self.now(value);
        let (Value::Term(term), true) = (value, now != wanted && self.fuel > 0) else {
            return now == wanted;
        };
        self.fuel -= 1;
        let node = *self.solver.terms.node(term);
        let [a, b, c] = node.operands;
        match node.kind {
            Kind::Input(input) => {
                let Solver { terms, facts, .. } = self.solver;
                let member = nearest(facts.set_of_input(terms, input), wanted);
                facts.witness.try_value(input, member);
                member == wanted
            }
            Kind::Extract { low, bits } => self.field(a, low_mask(bits) << low, wanted << low),
            Kind::SignExtend(bits) => self.field(a, low_mask(bits), wanted),
            Kind::Concat(bits) => {
                self.towards(a, wanted >> bits) & self.towards(b, wanted & low_mask(bits))
            }
            Kind::Select => {
                let holds = self.now(a) != 0;
                let (taken, other) = if holds { (b, c) } else { (c, b) };
                // The side that is taken may hold what an earlier round has just set.
                let can_switch = self.round > 0 && self.now(other) == wanted;
                (can_switch && self.towards(a, (!holds).into()) && self.now(value) == wanted)
                    || self.towards(taken, wanted)
                    || (self.towards(a, (!holds).into()) && self.towards(other, wanted))
            }
            Kind::Lazy | Kind::Float(_) | Kind::FloatFlags(_) => false,
            Kind::Lookup(table) => {
                let range = self.solver.range(a);
                let entries = self.solver.terms.table(table).iter().zip(0..);
                let fitting = entries.filter(|&(_, index)| range.contains(index));
                let best = fitting.min_by_key(|(entry, _)| entry.abs_diff(wanted));
                best.map(|(&entry, index)| (entry, index))
                    .is_some_and(|(entry, index)| self.towards(a, index) && entry == wanted)
            }
            Kind::Binary(op) => {
                let order =
                    if self.is_easier(b, a) != (self.round % 2 == 1) { [1, 0] } else { [0, 1] };
                order.into_iter().any(|side| {
                    if node.operands[side].term().is_some() {
                        self.operand(op, [a, b], side, wanted);
                    }
                    self.now(value) == wanted
                })
            }
        }
    }

    /// Sets the bits of `mask` and keeps the others.
    fn field(&mut self, value: Value, mask: u64, bits: u64) -> bool {
        let range = self.solver.terms.range(value);
        let kept = self.now(value) & !mask | bits & mask;
        let above = !low_mask(64 - mask.leading_zeros());
        let choices = [kept, kept & !above, kept | above];
        self.towards(value, choices.into_iter().find(|&c| range.contains(c)).unwrap_or(kept))
    }

    /// Whether changing `a` is likely to break less than changing `b`.
    fn is_easier(&self, a: Value, b: Value) -> bool {
        let Solver { terms, facts, .. } = &*self.solver;
        let burden = |value: Value| match value.term().map(|term| (term, terms.as_input(term))) {
            None => usize::MAX,
            Some((_, Some(input))) if facts.tie(input) == Tie::Free => 0,
            Some((_, Some(input))) => facts.uses(input).len(),
            Some((term, None)) => terms.size(term),
        };
        burden(a) < burden(b)
    }

    /// Changes one operand so that `op` gives `wanted`, as far as that operand alone can.
    fn operand(&mut self, op: BinaryOp, operands: [Value; 2], side: usize, wanted: u64) {
        let (value, is_left) = (operands[side], side == 0);
        let (now, other) = (self.now(value), self.now(operands[1 - side]));
        let target = match op {
            BinaryOp::Add => wanted.wrapping_sub(other),
            BinaryOp::Sub if is_left => wanted.wrapping_add(other),
            BinaryOp::Sub => other.wrapping_sub(wanted),
            BinaryOp::Xor => wanted ^ other,
            BinaryOp::And => now & !other | wanted,
            BinaryOp::Or => now & other & wanted | wanted & !other,
            BinaryOp::Mul => self.factor(value, other, wanted),
            BinaryOp::UDiv | BinaryOp::SDiv if is_left => wanted.wrapping_mul(other),
            BinaryOp::URem | BinaryOp::SRem if is_left => {
                now.wrapping_sub(op.apply(now, other)).wrapping_add(wanted)
            }
            BinaryOp::Shl if is_left => BinaryOp::LShr.apply(wanted, other),
            BinaryOp::LShr | BinaryOp::AShr if is_left => BinaryOp::Shl.apply(wanted, other),
            BinaryOp::Eq if wanted != 0 => other,
            BinaryOp::Eq => return self.away(value, now),
            BinaryOp::ULess | BinaryOp::SLess if wanted == 0 => other,
            BinaryOp::ULess | BinaryOp::SLess if is_left => other.wrapping_sub(1),
            BinaryOp::ULess | BinaryOp::SLess => other.wrapping_add(1),
            _ => return,
        };
        let missed = !self.towards(value, target);
        if missed && matches!(op, BinaryOp::ULess | BinaryOp::SLess) {
            // The boundary itself is out of reach, but the far end of the range may not be.
            let range = self.solver.range(value);
            let ends = match op {
                BinaryOp::ULess => [range.high, range.low],
                _ => [range.signed_high as u64, range.signed_low as u64],
            };
            self.towards(value, ends[usize::from(is_left == (wanted != 0))]);
        }
    }

    /// Gives `value` any value but `now`.
    fn away(&mut self, value: Value, now: u64) {
        let range = self.solver.range(value);
        let step = range.domain().step.wrapping_mul(u64::from(self.round) + 1);
        for target in [now.wrapping_add(step), now.wrapping_sub(step), range.high, range.low] {
            if range.contains(target) && self.now(value) == now {
                self.towards(value, target);
            }
        }
    }

    /// A value of `value` whose product with `by` is `wanted`, or else just below it.
    fn factor(&self, value: Value, by: u64, wanted: u64) -> u64 {
        if by == 0 {
            return 1;
        }
        let quotient = (wanted as i64).wrapping_div_euclid(by as i64) as u64;
        let zeros = by.trailing_zeros();
        if quotient.wrapping_mul(by) == wanted || wanted.trailing_zeros() < zeros {
            return quotient;
        }
        let wrapped = (wanted >> zeros).wrapping_mul(inverse(by >> zeros));
        if self.solver.terms.range(value).contains(wrapped) { wrapped } else { quotient }
    }
}
