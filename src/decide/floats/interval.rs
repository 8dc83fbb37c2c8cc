//! An upper bound on the values of a floating-point term.
//!
//! Rounding never changes the order of two results, so an operation that is monotonic in each
//! operand has its extremes at the corners, and the machine's own arithmetic gives them exactly.

use crate::expr::Range;
use crate::isa::{FloatOp, Format, Integer, Operation};

/// The two zeros count as one number. There is no number if `low` is above `high`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
    pub has_nan: bool,
}

pub fn number(format: Format, bits: u64) -> f64 {
    match format {
        Format::Single => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

pub fn encoding(format: Format, number: f64) -> u64 {
    match format {
        Format::Single => (number as f32).to_bits().into(),
        _ => number.to_bits(),
    }
}

impl Interval {
    pub const ANY: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY, has_nan: true };
    const NONE: Self = Self { low: f64::INFINITY, high: f64::NEG_INFINITY, has_nan: false };

    /// The numbers whose encodings are in the range.
    pub fn of_bits(format: Format, Range { low, high, .. }: Range) -> Self {
        let (sign, infinity) = (format.sign_bit(), format.infinity());
        if low ^ high >= sign || high > (sign | (sign - 1)) {
            return Self::ANY;
        }
        let [least, most] = [low, high].map(|bits| bits & !sign);
        let [near, far] = [least, most.min(infinity)].map(|bits| number(format, bits));
        let numbers = if least > infinity { Self::NONE } else { Self::between(near, far) };
        let positive = Self { has_nan: most > infinity, ..numbers };
        if low < sign { positive } else { positive.negated() }
    }

    fn between(low: f64, high: f64) -> Self {
        Self { low, high, has_nan: false }
    }

    pub fn has_numbers(self) -> bool {
        self.low <= self.high
    }

    pub fn is_empty(self) -> bool {
        !self.has_numbers() && !self.has_nan
    }

    pub fn meet(self, other: Self) -> Self {
        let has_nan = self.has_nan && other.has_nan;
        Self { low: self.low.max(other.low), high: self.high.min(other.high), has_nan }
    }

    pub fn join(self, other: Self) -> Self {
        let has_nan = self.has_nan || other.has_nan;
        Self { low: self.low.min(other.low), high: self.high.max(other.high), has_nan }
    }

    pub fn negated(self) -> Self {
        Self { low: -self.high, high: -self.low, ..self }
    }

    fn magnitudes(self) -> Self {
        Self { low: self.low.max(-self.high).max(0.0), high: self.high.max(-self.low), ..self }
    }

    /// The numbers that are below one of these, or else equal to one.
    pub fn below(self, format: Format, is_strict: bool) -> Self {
        let high = match format {
            _ if !is_strict => self.high,
            Format::Single => (self.high as f32).next_down().into(),
            _ => self.high.next_down(),
        };
        Self::between(f64::NEG_INFINITY, high)
    }

    /// The result of an operation on numbers. `is_twice` if its first two operands are one term.
    pub fn of(operation: Operation, [mut a, mut b, c]: [Self; 3], is_twice: bool) -> Self {
        use FloatOp::*;
        let has_nan = [a, b, c][..operation.op.arity()].iter().any(|it| it.has_nan);
        let is_finite = |it: &Self| it.low.is_finite() && it.high.is_finite();
        match operation.op {
            SignNegate if is_twice => return a.negated(),
            SignXor if is_twice => return a.magnitudes(),
            SignCopy | SignNegate | SignXor => return a.join(a.negated()),
            Min | Max if has_nan => return a.join(b),
            Sqrt if a.low < 0.0 => a = Self { low: 0.0, has_nan: true, ..a },
            Add | Sub | Min | Max | Sqrt | Convert(_) => {}
            Div if b.low > 0.0 || b.high < 0.0 => {}
            // Zero times infinity need not be at a corner.
            Mul | MulAdd | MulSub | NegMulSub | NegMulAdd if is_finite(&a) && is_finite(&b) => {
                if is_twice {
                    (a, b) = (a.magnitudes(), a.magnitudes());
                }
            }
            _ => return Self::ANY,
        }
        let used = &[a, b, c][..operation.op.arity()];
        let from = operation.operand_format().unwrap_or(operation.format);
        let corner = |index: usize| {
            let end = |at: usize, it: &Self| if index >> at & 1 == 0 { it.low } else { it.high };
            let bits = |at| used.get(at).map_or(0, |it| encoding(from, end(at, it)));
            Self::of_result(operation, [0, 1, 2].map(bits))
        };
        let corners = if used.iter().all(|it| it.has_numbers()) { 1 << used.len() } else { 0 };
        (0..corners)
            .map(corner)
            .fold(Self { has_nan: has_nan || a.has_nan, ..Self::NONE }, Self::join)
    }

    fn of_result(operation: Operation, operands: [u64; 3]) -> Self {
        let result = number(operation.format, operation.result(operands));
        if result.is_nan() { Self::ANY } else { Self::between(result, result) }
    }

    pub fn of_integers(operation: Operation, from: Integer, range: Range) -> Self {
        let (least, greatest) = from.range();
        let (low, high) = if least < 0 { range.signed() } else { range.unsigned() };
        let ends = if least <= low && high <= greatest { [low, high] } else { [least, greatest] };
        let [low, high] = ends.map(|end| Self::of_result(operation, [end as u64, 0, 0]));
        low.join(high)
    }

    /// The result of a conversion to an integer, which takes a NaN for infinity.
    pub fn to_integers(self, operation: Operation, to: Integer) -> Range {
        let ends = [self.low, if self.has_nan { f64::INFINITY } else { self.high }];
        let [low, high] = ends.map(|end| operation.result([encoding(operation.format, end), 0, 0]));
        // The sign of an unsigned word is extended, which makes a gap.
        let is_ordered = to != Integer::U32 || (low ^ high) >> 31 == 0;
        if self.has_numbers() && is_ordered { Range::wrapped(low, high) } else { Range::ANY }
    }

    /// The result of a comparison with `other`.
    pub fn compared(self, op: FloatOp, other: Self) -> Range {
        let (sometimes, always) = match op {
            FloatOp::Less => (self.low < other.high, self.high < other.low),
            FloatOp::LessEq => (self.low <= other.high, self.high <= other.low),
            _ => (self.meet(other).has_numbers(), self.high <= other.low && other.high <= self.low),
        };
        let sometimes = sometimes && self.has_numbers() && other.has_numbers();
        let always = always && sometimes && !self.has_nan && !other.has_nan;
        Range::wrapped(always.into(), sometimes.into())
    }
}
