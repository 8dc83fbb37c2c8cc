//! Evenly spaced words, in unsigned order.

use num_integer::gcd;

use crate::expr::{Domain, Range};

/// `low`, `low + step`, … up to `high`. The step is 0 just when there is one word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Piece {
    pub low: u64,
    pub high: u64,
    pub step: u64,
}

/// The greatest step that divides both. Nearly always they are equal, or one is 0 or 1.
pub fn common_step(a: u64, b: u64) -> u64 {
    match (a.min(b), a.max(b)) {
        (0, other) => other,
        (least, most) if least == 1 || least == most => least,
        _ => gcd(a, b),
    }
}

/// `value % step`, without a division for the usual steps.
fn excess(value: u64, step: u64) -> u64 {
    if step.is_power_of_two() { value & (step - 1) } else { value % step }
}

impl Piece {
    pub const ANY: Self = Self { low: 0, high: u64::MAX, step: 1 };

    pub fn one(value: u64) -> Self {
        Self { low: value, high: value, step: 0 }
    }

    /// Rounds `high`, which is at least `low`, down onto the step.
    pub fn new(low: u64, high: u64, step: u64) -> Self {
        let high = high - excess(high - low, step.max(1));
        Self { low, high, step: if low == high { 0 } else { step.max(1) } }
    }

    /// The words up to `high` that wrapping steps of `step` can lead to from `member`.
    pub fn aligned(member: u64, step: u64, high: u64) -> Self {
        let mask = (step & step.wrapping_neg()).wrapping_sub(1) & high;
        Self::new(member & mask, high, mask.saturating_add(1))
    }

    pub fn single(self) -> Option<u64> {
        (self.step == 0).then_some(self.low)
    }

    pub fn length(self) -> u64 {
        self.high - self.low
    }

    pub fn count(self) -> u64 {
        self.length().checked_div(self.step).map_or(1, |steps| steps.saturating_add(1))
    }

    pub fn values(self) -> impl Iterator<Item = u64> {
        (0..self.count()).map(move |index| self.low + index * self.step)
    }

    pub fn covers(self, other: Self) -> bool {
        let is_on_step = |distance| distance == 0 || excess(distance, self.step) == 0;
        self.low <= other.low
            && other.high <= self.high
            && is_on_step(other.low - self.low)
            && is_on_step(other.step)
    }

    /// The part from `low` to `high`.
    pub fn within(self, low: u64, high: u64) -> Option<Self> {
        if low <= self.low && self.high <= high {
            return Some(self);
        }
        if self.high < low || high < self.low {
            return None;
        }
        let first = self.high - (self.high - low.max(self.low)) / self.step * self.step;
        (first <= high).then(|| Self::new(first, high.min(self.high), self.step))
    }

    pub fn hull(self, other: Self) -> Self {
        let step = common_step(common_step(self.step, other.step), self.low.abs_diff(other.low));
        Self { low: self.low.min(other.low), high: self.high.max(other.high), step }
    }

    pub fn range(self) -> Range {
        match self.single() {
            Some(value) => Range::exactly(value),
            None => Range::of_domain(Domain { low: self.low, high: self.high, step: self.step }),
        }
    }
}
