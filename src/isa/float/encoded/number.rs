//! Taking an encoding apart, and rounding an exact result into one.

use super::word::{Long, Word};
use crate::isa::Values;
use crate::isa::float::{Format, Rounding, flag};

/// A finite value. The exponent is the weight of the significand's top bit, set or not.
pub struct Exact<'a, V: Values> {
    pub sign: Word<'a, V>,
    pub exponent: Word<'a, V>,
    pub significand: Long<'a, V>,
}

/// An operand. The predicates are 0 or 1.
pub struct Number<'a, V: Values> {
    pub exact: Exact<'a, V>,
    pub is_zero: Word<'a, V>,
    pub is_infinite: Word<'a, V>,
    pub is_nan: Word<'a, V>,
    pub is_signalling: Word<'a, V>,
}

impl Format {
    pub(super) fn precision(self) -> i64 {
        i64::from(self.fraction_bits()) + 1
    }

    fn exponent_bits(self) -> i64 {
        i64::from(self.bits()) - self.precision()
    }

    fn bias(self) -> i64 {
        (1 << (self.exponent_bits() - 1)) - 1
    }
}

impl<'a, V: Values> Number<'a, V> {
    pub fn new(format: Format, bits: Word<'a, V>) -> Self {
        let (top, size) = (format.precision() - 1, format.exponent_bits());
        let (fraction, field) = (bits.bits(0, top), bits.bits(top, size));
        let (is_small, is_special) = (field.is(0), field.is((1 << size) - 1));
        let is_nan = is_special & !fraction.is(0);
        Self {
            exact: Exact {
                sign: bits.bits(top + size, 1),
                exponent: is_small.pick(1, field) - format.bias(),
                significand: Long::new(&[!is_small << top | fraction], top + 1),
            },
            is_zero: is_small & fraction.is(0),
            is_infinite: is_special & fraction.is(0),
            is_nan,
            is_signalling: is_nan & !fraction.bits(top - 1, 1),
        }
    }
}

/// Whether a magnitude goes up, given its last kept bit, the next, and one for all the rest.
pub fn rounds_up<'a, V: Values>(
    rounding: Rounding,
    sign: Word<'a, V>,
    magnitude: &Long<'a, V>,
) -> Word<'a, V> {
    let [rest, half, last] = [0, 1, 2].map(|at| magnitude.bits(at, 1));
    match rounding {
        Rounding::NearestEven => half & (rest | last),
        Rounding::NearestAway => half,
        Rounding::TowardZero => sign.constant(0),
        Rounding::Down => sign & (half | rest),
        Rounding::Up => !sign & (half | rest),
    }
}

impl<'a, V: Values> Exact<'a, V> {
    /// With its top bit set, unless it is zero. That takes at most `most` places.
    pub fn normalised_within(self, most: i64) -> Self {
        let (significand, moved) = self.significand.normalised(most);
        Self { sign: self.sign, exponent: self.exponent - moved, significand }
    }

    pub fn normalised(self) -> Self {
        let most = self.significand.width - 1;
        self.normalised_within(most)
    }

    /// The magnitude and the flags of the nearest number. It must be normalised.
    pub fn rounded(self, format: Format, rounding: Rounding) -> [Word<'a, V>; 2] {
        let Self { sign, exponent, significand } = self;
        let (precision, infinity) = (format.precision(), format.infinity() as i64);
        let (is_zero, biased) = (significand.is_zero(), exponent + format.bias());
        let unbounded = significand.jammed(precision + 2 - significand.width, precision + 2);
        // A result is not tiny if it would round up to the least normal number.
        let carries = (unbounded.bits(2, precision) + rounds_up(rounding, sign, &unbounded))
            .bits(precision, 1);
        let (is_subnormal, is_tiny) = (biased.below(1), (biased + carries).below(1));
        let kept = unbounded.aligned(is_subnormal.pick(sign.constant(1) - biased, 0));
        let is_inexact = !kept.bits(0, 2).is(0);

        // The leading bit of the significand adds the last 1 to the exponent's field.
        let field = is_subnormal.pick(0, (biased - 1).bits(0, format.exponent_bits()));
        let overflows = !(biased + carries).below(2 * format.bias() + 1);
        let magnitude =
            (field << (precision - 1)) + kept.bits(2, precision) + rounds_up(rounding, sign, &kept);
        let beyond = Long::new(&[sign.constant(7)], 3);
        let limit = rounds_up(rounding, sign, &beyond).pick(infinity, infinity - 1);
        let flags = (is_inexact | overflows).pick(flag::INEXACT as i64, 0)
            | (is_inexact & is_tiny).pick(flag::UNDERFLOW as i64, 0)
            | overflows.pick(flag::OVERFLOW as i64, 0);
        let magnitude = overflows.pick(limit, magnitude.bits(0, i64::from(format.bits()) - 1));
        [magnitude, flags].map(|word| is_zero.pick(0, word))
    }
}
