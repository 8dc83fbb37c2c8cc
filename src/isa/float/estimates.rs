//! The seven-bit estimates of `1 / a` and `1 / sqrt(a)`.
//!
//! The specification gives them as tables over the leading bits of `a`. Each entry is the exact
//! result for the middle of its interval, rounded to the nearest.

use super::{FloatOp, Format, Rounding, flag};
use crate::isa::low_mask;

/// The bits of the result, and its flags.
pub(super) fn estimate(op: FloatOp, format: Format, mode: Rounding, a: u64) -> (u64, u64) {
    let (sign, magnitude) = (a & format.sign_bit(), a & !format.sign_bit());
    let (width, nan) = (format.fraction_bits(), format.canonical_nan());
    if magnitude > format.infinity() {
        return (nan, if magnitude < nan { flag::INVALID } else { 0 });
    } else if magnitude == 0 {
        return (sign | format.infinity(), flag::DIVIDE_BY_ZERO);
    } else if op == FloatOp::ReciprocalRoot && sign != 0 {
        return (nan, flag::INVALID);
    } else if magnitude == format.infinity() {
        return (sign, 0);
    }
    // A subnormal number gets its leading one, and an exponent of zero or less.
    let shift = width.saturating_sub(magnitude.ilog2());
    let exponent = if shift > 0 { 1 - i64::from(shift) } else { (magnitude >> width) as i64 };
    let fraction = magnitude << shift & low_mask(width);
    let middle =
        |bits: u32| 1.0 + ((fraction >> (width - bits)) as f64 + 0.5) / f64::from(1 << bits);
    let significand = |divisor: f64| ((256.0 / divisor).round() as u64) << (width - 7);
    let bias = (format.infinity() >> (width + 1)) as i64;
    let joined = |exponent: i64, significand: u64| {
        (exponent as u64) << width | significand & low_mask(width)
    };

    if op == FloatOp::ReciprocalRoot {
        let scale = if exponent & 1 == 0 { 2.0 } else { 1.0 };
        return (joined((3 * bias - 1 - exponent) / 2, significand((scale * middle(6)).sqrt())), 0);
    }
    match 2 * bias - 1 - exponent {
        exponent @ ..=0 => (sign | significand(middle(7)) >> (1 - exponent), 0),
        exponent if exponent <= 2 * bias => (sign | joined(exponent, significand(middle(7))), 0),
        _ => {
            let inwards = if sign == 0 { Rounding::Down } else { Rounding::Up };
            let is_finite = mode == inwards || mode == Rounding::TowardZero;
            (sign | (format.infinity() - u64::from(is_finite)), flag::OVERFLOW | flag::INEXACT)
        }
    }
}
