//! Turning unknown values into known ones, by asking the solver and forking where it must.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;

use super::{Hart, Machine, Reason, Step, Stop};
use crate::decide::{Assumption, Split};
use crate::expr::{TermId, Value};
use crate::isa::{BinaryOp, Values};

/// How many values of an unknown size, address or jump target are followed.
const MOST_VALUES: u32 = 1024;

/// The instruction at `pc` cannot go on until one side of a condition is assumed.
pub struct Fork {
    /// For false and for true. One is missing if the solver timed out on it.
    pub sides: [Option<Assumption>; 2],
    pub cause: Cause,
}

impl Fork {
    pub fn is_undecided(&self) -> bool {
        self.sides.iter().any(Option::is_none)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// A conditional branch of the program.
    Branch,
    /// A check, or a branch inside a library model.
    Test,
    /// True takes a picked value, and false asks for another.
    Pick,
    /// True jumps to a target that nothing has covered. False may have more of those.
    NewTarget,
    /// An active fork, between the members of a merge.
    Members,
}

impl Hart {
    /// Prepares to execute the instruction again on one side of a fork.
    pub fn take_side(&mut self, cause: Cause, side: bool) {
        match cause {
            Cause::Branch => self.outcome = Some(side),
            Cause::Test | Cause::NewTarget => self.has_twin = true,
            Cause::Members => self.turn(side.into()),
            Cause::Pick => {
                (self.has_twin, self.refusals) = (true, self.refusals + u32::from(!side))
            }
        }
    }
}

impl Machine {
    /// Whether one side of a fork at `pc` is likely to cover something.
    pub fn leads_to_news(&self, cause: Cause, side: bool) -> bool {
        match cause {
            Cause::Branch => !self.coverage.has(self.hart().pc, Some(side)),
            _ => cause == Cause::NewTarget,
        }
    }

    #[inline]
    pub(super) fn split(&mut self, condition: TermId, cause: Cause) -> Step<bool> {
        let is_plain = self.following.is_none() && !self.solver.terms.is_lazy(condition);
        let implied = if is_plain { self.solver.implied_plainly(condition) } else { None };
        implied.map_or_else(|| self.ask(condition, cause), Ok)
    }

    fn ask(&mut self, condition: TermId, cause: Cause) -> Step<bool> {
        if self.solver.terms.is_lazy(condition) {
            return Err(Stop::Needs(condition, cause));
        }
        if let Some(side) = self.go_with_witness(condition, cause) {
            return Ok(side);
        }
        if self.solver.terms.is_too_deep(condition) {
            return Err(Reason::TermDepth.into());
        }
        match self.solver.split(condition) {
            Split::Implied(side) => Ok(side),
            split => Err(Self::fork(split, cause)),
        }
    }

    pub(super) fn fork(split: Split, cause: Cause) -> Stop {
        let sides = match split {
            Split::Implied(_) => unreachable!("one side is no fork"),
            Split::Both(sides) => sides.map(Some),
            Split::Undecided(false, taken) => [Some(taken), None],
            Split::Undecided(true, taken) => [None, Some(taken)],
        };
        Stop::Fork(Box::new(Fork { sides, cause }))
    }

    pub(super) fn settle(&mut self, condition: Value, cause: Cause) -> Step<bool> {
        self.footprint.note_value(condition);
        match condition {
            Value::Known(value) => Ok(value != 0),
            Value::Term(term) => {
                self.solver.recall(term).map_or_else(|| self.split(term, cause), Ok)
            }
        }
    }

    /// The value of a boolean. The path that forks goes on with true first, so a check asks
    /// whether it fails.
    #[inline]
    pub fn decide(&mut self, condition: Value) -> Step<bool> {
        self.settle(condition, Cause::Test)
    }

    #[inline]
    pub fn compare(&mut self, op: BinaryOp, a: Value, b: Value) -> Step<bool> {
        if let (Value::Known(a), Value::Known(b)) = (a, b) {
            return Ok(op.apply(a, b) != 0);
        }
        let condition = self.solver.terms.binary(op, a, b);
        self.decide(condition)
    }

    /// Whether `condition` can be true, as far as the solver can tell. This never forks.
    pub(super) fn is_possible(&mut self, condition: Value) -> bool {
        !matches!(self.decide_now(condition), Ok(false))
    }

    /// Whether `condition` is known to be true for some input. This never forks.
    pub(super) fn is_surely_possible(&mut self, condition: Value) -> bool {
        match self.decide_now(condition) {
            Err(Stop::Fork(fork)) => fork.sides[1].is_some(),
            settled => matches!(settled, Ok(true)),
        }
    }

    /// For a question that would not be asked again if it were put off.
    fn decide_now(&mut self, condition: Value) -> Step<bool> {
        let allowance = self.solver.allowance.take();
        let answer = self.decide(condition);
        self.solver.allowance = allowance;
        answer
    }

    /// Goes on where `condition`, which holds for a picked value, is true. The other side will pick
    /// again, until `most` picks have been turned down; it is then incomplete for want of `what`.
    pub(super) fn insist(&mut self, condition: Value, most: u32, what: &'static str) -> Step {
        match self.settle(condition, Cause::Pick) {
            Ok(true) => Ok(()),
            Err(stop) if self.hart().refusals < most || !matches!(stop, Stop::Fork(_)) => Err(stop),
            _ => Err(Reason::Concretized(what.into()).into()),
        }
    }

    /// The values of `values`, on a path of their own for each of up to `most` combinations.
    pub fn sample(&mut self, values: &[Value], most: u32, what: &'static str) -> Step<Vec<u64>> {
        // Bugs sit at boundaries, and the witness is mostly at the lower one.
        if let [value @ Value::Term(_)] = *values {
            let greatest = self.solver.range(value).high;
            let is_greatest = self.solver.terms.equals(value, greatest);
            if self.hart().refusals == 0 && self.settle(is_greatest, Cause::Pick)? {
                return Ok(vec![greatest]);
            }
        }
        let (mut picked, mut all) = (Vec::with_capacity(values.len()), Value::ONE);
        for &value in values {
            let word = self.solver.example(value);
            let same = self.solver.terms.equals(value, word);
            all = self.solver.terms.binary(BinaryOp::And, all, same);
            picked.push(word);
        }
        self.insist(all, most, what).map(|()| picked)
    }

    #[inline]
    pub fn concretize(&mut self, value: Value, what: &'static str) -> Step<u64> {
        let value = self.unmerge(value)?;
        value.known().map_or_else(|| Ok(self.sample(&[value], MOST_VALUES, what)?[0]), Ok)
    }

    /// What tells a model's scan from others, and is the same when it is executed again.
    pub fn scan_key(&self, strings: &[u64], limit: Value) -> u64 {
        let limit = self.solver.terms.structural_hash(limit);
        FixedState::default().hash_one((self.hart().pc, self.hart().steps, strings, limit))
    }

    /// The offset from which it goes on. To start over after each fork would be quadratic, but an
    /// observer of reads must see them all.
    pub fn scan_start(&self, key: u64) -> u64 {
        let (latest, offset) = self.hart().scanned;
        if latest == key && !self.footprint.is_on { offset } else { 0 }
    }

    /// The scan has found nothing before `offset`.
    pub fn note_scanned(&mut self, key: u64, offset: u64) {
        self.core.hart.scanned = (key, offset);
    }

    /// Makes `condition` hold for the path's witness, if it can. No input is left out.
    pub fn prefer(&mut self, condition: Value) -> bool {
        match self.decide_now(condition) {
            Err(Stop::Fork(fork)) => {
                fork.sides[1].as_ref().map(|it| self.solver.lean_to(it)).is_some()
            }
            settled => matches!(settled, Ok(true)),
        }
    }

    /// Narrows the path to where `condition` holds, and forgets the rest. False if nothing is left.
    pub fn restrict(&mut self, condition: Value) -> Step<bool> {
        let fork = match self.decide(condition) {
            Err(Stop::Fork(fork)) if fork.sides[1].is_some() => fork,
            settled => return settled,
        };
        let [_, holds] = fork.sides;
        holds.into_iter().for_each(|holds| self.solver.assume(holds));
        Ok(true)
    }
}
