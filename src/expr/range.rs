//! An upper bound on a term's values: an unsigned interval, a signed one, and known bits.
//!
//! The same transfer functions serve twice: over the declared domains, to give each term a range
//! that holds on every path, and over one path's value sets.

use super::{Domain, Kind};
use crate::isa::{BinaryOp, low_mask, sign_extend};

const SIGN: u64 = 1 << 63;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub low: u64,
    pub high: u64,
    pub signed_low: i64,
    pub signed_high: i64,
    /// Bits that are 0 in every value.
    pub zeros: u64,
    /// Bits that are 1 in every value.
    pub ones: u64,
}

impl Range {
    pub const ANY: Self = Self {
        low: 0,
        high: u64::MAX,
        signed_low: i64::MIN,
        signed_high: i64::MAX,
        zeros: 0,
        ones: 0,
    };

    pub fn exactly(value: u64) -> Self {
        let signed = value as i64;
        Self {
            low: value,
            high: value,
            signed_low: signed,
            signed_high: signed,
            zeros: !value,
            ones: value,
        }
    }

    pub fn of_domain(Domain { low, high, step }: Domain) -> Self {
        let fixed = low_mask(step.trailing_zeros());
        Self::wrapped(low, high).with_bits(!low & fixed, low & fixed).tightened()
    }

    /// From `low` up to `high`, past 2^64 if need be.
    pub fn wrapped(low: u64, high: u64) -> Self {
        let mut range = Self::ANY;
        if low <= high {
            (range.low, range.high) = (low, high);
        }
        if low as i64 <= high as i64 {
            (range.signed_low, range.signed_high) = (low as i64, high as i64);
        }
        range
    }

    /// The integers from `low` to `high`, modulo 2^64.
    fn modulo(low: i128, high: i128) -> Self {
        match high.checked_sub(low) {
            Some(length) if length < 1 << 64 => Self::wrapped(low as u64, high as u64),
            _ => Self::ANY,
        }
    }

    pub fn single(&self) -> Option<u64> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn is_boolean(&self) -> bool {
        self.high <= 1
    }

    pub fn contains(&self, value: u64) -> bool {
        (self.low..=self.high).contains(&value)
            && (self.signed_low..=self.signed_high).contains(&(value as i64))
            && value & self.zeros == 0
            && !value & self.ones == 0
    }

    pub fn unsigned(&self) -> (i128, i128) {
        (self.low.into(), self.high.into())
    }

    pub fn signed(&self) -> (i128, i128) {
        (self.signed_low.into(), self.signed_high.into())
    }

    /// How many bits hold every value, when zero-extended.
    pub fn unsigned_bits(&self) -> u32 {
        64 - self.high.leading_zeros()
    }

    /// How many bits hold every value, when sign-extended.
    pub fn signed_bits(&self) -> u32 {
        let magnitude = |value: i64| value ^ (value >> 63);
        65 - (magnitude(self.signed_low) | magnitude(self.signed_high)).leading_zeros()
    }

    /// How many of the lowest bits are the same in every value.
    pub fn fixed_low_bits(&self) -> u32 {
        (self.zeros | self.ones).trailing_ones()
    }

    /// The shorter of the two intervals, with the stride that the known bits give.
    pub fn domain(&self) -> Domain {
        let signed_length = self.signed_high.wrapping_sub(self.signed_low) as u64;
        let (low, high) = if self.high - self.low <= signed_length {
            (self.low, self.high)
        } else {
            (self.signed_low as u64, self.signed_high as u64)
        };
        let step = 1 << self.fixed_low_bits().min(63);
        Domain::new(low.wrapping_add(self.ones.wrapping_sub(low) & (step - 1)), high, step)
    }

    pub fn meet(self, other: Self) -> Self {
        Self {
            low: self.low.max(other.low),
            high: self.high.min(other.high),
            signed_low: self.signed_low.max(other.signed_low),
            signed_high: self.signed_high.min(other.signed_high),
            zeros: self.zeros | other.zeros,
            ones: self.ones | other.ones,
        }
    }

    /// The tightened meet, or `self` where that would hold no value.
    pub fn narrowed(self, other: Self) -> Self {
        let both = self.meet(other).tightened();
        let is_empty = both.low > both.high
            || both.signed_low > both.signed_high
            || both.zeros & both.ones != 0;
        if is_empty { self } else { both }
    }

    pub fn join(self, other: Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
            signed_low: self.signed_low.min(other.signed_low),
            signed_high: self.signed_high.max(other.signed_high),
            zeros: self.zeros & other.zeros,
            ones: self.ones & other.ones,
        }
    }

    fn with_bits(self, zeros: u64, ones: u64) -> Self {
        Self { zeros: self.zeros | zeros, ones: self.ones | ones, ..self }
    }

    /// Lets each of the three views learn from the others.
    pub fn tightened(mut self) -> Self {
        self.low = self.low.max(self.ones);
        self.high = self.high.min(!self.zeros);
        let open_sign = SIGN & !(self.zeros | self.ones);
        self.signed_low = self.signed_low.max((self.ones | open_sign) as i64);
        self.signed_high = self.signed_high.min((!self.zeros & !open_sign) as i64);
        if (self.signed_low < 0) == (self.signed_high < 0) {
            self.low = self.low.max(self.signed_low as u64);
            self.high = self.high.min(self.signed_high as u64);
        }
        if (self.low ^ self.high) & SIGN == 0 {
            self.signed_low = self.signed_low.max(self.low as i64);
            self.signed_high = self.signed_high.min(self.high as i64);
            (self.low, self.high) = (self.signed_low as u64, self.signed_high as u64);
        }
        let prefix = !low_mask(64 - (self.low ^ self.high).leading_zeros());
        self.with_bits(!self.low & prefix, self.low & prefix)
    }

    /// The range of an operation, from its operands'. Inputs and tables have ranges of their own.
    pub fn of(kind: Kind, [a, b, c]: [Self; 3]) -> Self {
        let range = match kind {
            Kind::Input(_) | Kind::Lookup(_) | Kind::Lazy => Self::ANY,
            Kind::Float(operation) => Self::of_float(operation),
            Kind::FloatFlags(_) => Self::wrapped(0, 31),
            Kind::Binary(op) => match (a.single(), b.single()) {
                (Some(a), Some(b)) => Self::exactly(op.apply(a, b)),
                _ => Self::binary(op, a, b),
            },
            Kind::Extract { low, bits } => a.shifted_right(low).truncated(bits),
            Kind::SignExtend(bits) => a.sign_extended(bits),
            Kind::Concat(bits) => {
                let high = a.times(Self::exactly(1 << bits));
                let zeros = a.zeros << bits | b.zeros & low_mask(bits);
                high.plus(b).with_bits(zeros, a.ones << bits | b.ones)
            }
            Kind::Select => match a.single() {
                Some(0) => c,
                Some(_) => b,
                None => b.join(c),
            },
        };
        range.tightened()
    }

    fn binary(op: BinaryOp, a: Self, b: Self) -> Self {
        let truth = |always: bool, never: bool| Self::wrapped(always.into(), (!never).into());
        let signed_width = |bits: u32| Self::wrapped(!low_mask(bits - 1), low_mask(bits - 1));
        let bitwise = || signed_width(a.signed_bits().max(b.signed_bits()));
        match op {
            BinaryOp::Add => a.plus(b),
            BinaryOp::Sub => a.plus(b.negated()),
            BinaryOp::Mul => a.times(b),
            BinaryOp::MulHigh => {
                let (low, high) = a.signed_products(b);
                Self::modulo(low >> 64, high >> 64)
            }
            BinaryOp::MulHighUnsigned => {
                Self::wrapped(op.apply(a.low, b.low), op.apply(a.high, b.high))
            }
            BinaryOp::UDiv if b.low > 0 => Self::wrapped(a.low / b.high, a.high / b.low),
            BinaryOp::UDiv if a.high < u64::MAX => Self::wrapped(u64::MAX, a.high),
            BinaryOp::URem if b.low > 0 => Self::wrapped(0, a.high.min(b.high - 1)),
            BinaryOp::URem => Self::wrapped(0, a.high),
            BinaryOp::SDiv if b.signed_low > 0 => {
                let ((low, high), (least, most)) = (a.signed(), b.signed());
                Self::modulo((low / least).min(low / most), (high / least).max(high / most))
            }
            BinaryOp::SDiv => {
                let most = a.magnitude().max(1);
                Self::modulo(-most, most)
            }
            BinaryOp::SRem => {
                let (low, high) = a.signed();
                let most = if b.contains(0) { a.magnitude() } else { b.magnitude() - 1 };
                Self::modulo(low.clamp(-most, 0), high.clamp(0, most))
            }
            BinaryOp::And => bitwise()
                .meet(Self::wrapped(0, a.high.min(b.high)))
                .with_bits(a.zeros | b.zeros, a.ones & b.ones),
            BinaryOp::Or => bitwise()
                .meet(Self::wrapped(a.low.max(b.low), u64::MAX))
                .with_bits(a.zeros & b.zeros, a.ones | b.ones),
            BinaryOp::Xor => bitwise().with_bits(
                a.zeros & b.zeros | a.ones & b.ones,
                a.zeros & b.ones | a.ones & b.zeros,
            ),
            BinaryOp::Shl if b.high < 64 => a.times(Self::wrapped(1 << b.low, 1 << b.high)),
            BinaryOp::LShr => Self::wrapped(0, a.high),
            BinaryOp::AShr => Self::modulo(a.signed().0.min(0), a.signed().1.max(-1)),
            BinaryOp::Eq => {
                let both = a.meet(b);
                let apart = both.low > both.high || both.signed_low > both.signed_high;
                truth(false, apart || both.zeros & both.ones != 0)
            }
            BinaryOp::ULess => truth(a.high < b.low, a.low >= b.high),
            BinaryOp::SLess => truth(a.signed_high < b.signed_low, a.signed_low >= b.signed_high),
            BinaryOp::UDiv | BinaryOp::Shl => Self::ANY,
        }
    }

    fn magnitude(self) -> i128 {
        let (low, high) = self.signed();
        low.abs().max(high.abs())
    }

    /// Records that the lowest `bits` bits are those of `value`.
    fn ending_in(self, value: u64, bits: u32) -> Self {
        let mask = low_mask(bits.min(64));
        self.with_bits(!value & mask, value & mask)
    }

    fn negated(self) -> Self {
        let negate = |(low, high): (i128, i128)| Self::modulo(-high, -low);
        let range = negate(self.unsigned()).meet(negate(self.signed()));
        range.ending_in(self.ones.wrapping_neg(), self.fixed_low_bits())
    }

    fn plus(self, other: Self) -> Self {
        let (a, b) = (self.domain(), other.domain());
        let length = a.high.wrapping_sub(a.low).checked_add(b.high.wrapping_sub(b.low));
        let range = match length {
            Some(_) => Self::wrapped(a.low.wrapping_add(b.low), a.high.wrapping_add(b.high)),
            None => Self::ANY,
        };
        let fixed = self.fixed_low_bits().min(other.fixed_low_bits());
        range.ending_in(self.ones.wrapping_add(other.ones), fixed)
    }

    fn signed_products(self, other: Self) -> (i128, i128) {
        let ((a, b), (c, d)) = (self.signed(), other.signed());
        let corners = [a * c, a * d, b * c, b * d];
        corners.into_iter().fold((a * c, a * c), |(low, high), p| (low.min(p), high.max(p)))
    }

    fn times(self, other: Self) -> Self {
        let (low, high) = self.signed_products(other);
        let mut range = Self::modulo(low, high);
        if let Some(high) = self.high.checked_mul(other.high) {
            range = range.meet(Self::wrapped(self.low * other.low, high));
        }
        range.ending_in(0, self.zeros.trailing_ones() + other.zeros.trailing_ones())
    }

    fn shifted_right(self, by: u32) -> Self {
        if by == 0 {
            return self;
        }
        Self::wrapped(self.low >> by, self.high >> by).with_bits(self.zeros >> by, self.ones >> by)
    }

    /// The ends of the interval modulo 2^`bits`, unless it goes all the way round.
    fn ends_within(self, bits: u32) -> Option<(u64, u64)> {
        let Domain { low, high, .. } = self.domain();
        (high.wrapping_sub(low) <= low_mask(bits)).then_some((low, high))
    }

    fn truncated(self, bits: u32) -> Self {
        let mask = low_mask(bits);
        let (low, high) = match self.ends_within(bits) {
            Some((low, high)) if low & mask <= high & mask => (low & mask, high & mask),
            _ => (0, mask),
        };
        Self::wrapped(low, high).with_bits(self.zeros | !mask, self.ones & mask)
    }

    fn sign_extended(self, bits: u32) -> Self {
        let extend = |value| sign_extend(value, bits);
        let (low, high) = match self.ends_within(bits) {
            Some((low, high)) if extend(low) as i64 <= extend(high) as i64 => (low, high),
            _ => (1 << (bits - 1), low_mask(bits - 1)),
        };
        Self::wrapped(extend(low), extend(high)).with_bits(extend(self.zeros), extend(self.ones))
    }
}
