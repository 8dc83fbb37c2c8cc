//! The operations of Zfa in terms of those of F and D, so that a solver need know only the latter.

use super::bits::{boxed, unboxed};
use super::{FloatOp, Format, Integer, Operation, Rounding, flag};
use crate::isa::values::Shorthand;
use crate::isa::{BinaryOp as B, Values, low_mask};

/// A domain that has the scalar operations that round, too.
pub trait Rounder: Values {
    type Stop;

    /// The result and the flags, as [`super::float`] gives them. With no mode, that of `frm`
    /// applies.
    fn float(
        &mut self,
        op: FloatOp,
        format: Format,
        mode: Option<Rounding>,
        operands: [Self::Value; 3],
    ) -> Result<[Self::Value; 2], Self::Stop>;
}

/// The result and the flags of a quiet comparison, of rounding to a whole number, or of the modular
/// conversion, from the raw contents of their registers.
pub fn composed<V: Rounder>(
    v: &mut V,
    Operation { op, format, rounding }: Operation,
    operands: [V::Value; 3],
) -> Result<[V::Value; 2], V::Stop> {
    let mut run = |op, operands| v.float(op, format, Some(rounding), operands);
    let [a, _, zero] = operands;
    match op {
        FloatOp::LessQuiet | FloatOp::LessEqQuiet => {
            let loud = if op == FloatOp::LessQuiet { FloatOp::Less } else { FloatOp::LessEq };
            Ok([run(loud, operands)?[0], run(FloatOp::Eq, operands)?[1]])
        }
        FloatOp::ToIntegerModular => {
            let [_, flags] = run(FloatOp::ToInteger(Integer::I32), operands)?;
            Ok([low_bits(v, a), flags])
        }
        _ => {
            let [integer, flags] = run(FloatOp::ToInteger(Integer::I64), operands)?;
            let [whole, _] = run(FloatOp::FromInteger(Integer::I64), [integer, zero, zero])?;
            let [signed, _] = run(FloatOp::SignCopy, [whole, a, zero])?;
            // This is `a` but for a NaN, which it makes canonical.
            let [itself, invalid] = run(FloatOp::Min, [a, a, zero])?;
            let (bits, width) = (unboxed(v, format, a), format.fraction_bits());
            let field = v.extract(bits, width, format.bits() - 1 - width);
            let has_fraction =
                v.with(B::ULess, field, (format.infinity() >> (width + 1)) + u64::from(width));
            let noted = v.with(B::And, flags, if op == FloatOp::Round { 0 } else { flag::INEXACT });
            let result = v.select(has_fraction, signed, itself);
            Ok([boxed(v, format, result), v.select(has_fraction, noted, invalid)])
        }
    }
}

/// Of the whole part of a double.
fn low_bits<V: Values>(v: &mut V, a: V::Value) -> V::Value {
    const UNIT: u64 = 1023 + 52;
    let (field, fraction) = (v.extract(a, 52, 11), v.with(B::And, a, low_mask(52)));
    let (significand, left) = (v.with(B::Or, fraction, 1 << 52), v.with(B::Sub, field, UNIT));
    let right = v.with(B::Mul, left, u64::MAX);
    let mut magnitude = v.constant(0);
    for (shift, amount) in [(B::Shl, left), (B::LShr, right)] {
        let (is_near, shifted) =
            (v.with(B::ULess, amount, 64), v.binary(shift, significand, amount));
        magnitude = v.select(is_near, shifted, magnitude);
    }
    let (is_negative, negated) = (v.extract(a, 63, 1), v.with(B::Mul, magnitude, u64::MAX));
    let signed = v.select(is_negative, negated, magnitude);
    v.sign_extend(signed, 32)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::isa::{Concrete, float};

    impl Rounder for Concrete {
        type Stop = ();

        fn float(
            &mut self,
            op: FloatOp,
            format: Format,
            mode: Option<Rounding>,
            raw: [u64; 3],
        ) -> Result<[u64; 2], ()> {
            Ok(float(op, format, mode.ok_or(())?, raw).into())
        }
    }

    /// Its exponent is mostly such that some of its digits are whole, and some not.
    fn number(rng: &mut fastrand::Rng, format: Format) -> u64 {
        let (width, top) = (format.fraction_bits(), format.infinity() >> format.fraction_bits());
        let field =
            [0, top, rng.u64(..top), (top / 2 + rng.u64(..120)).saturating_sub(30).min(top)]
                [rng.usize(..8).min(3)];
        let fraction = rng.u64(..) << rng.u32(..64) & low_mask(width);
        format.nan_box() | rng.u64(..2) << (format.bits() - 1) | field << width | fraction
    }

    #[test]
    fn they_agree_with_the_soft_float_and_so_do_the_circuits_for_halves() {
        use FloatOp::*;
        let mut rng = fastrand::Rng::with_seed(19);
        for _ in 0..20_000 {
            let (format, rounding) = (
                [Format::Single, Format::Double][rng.usize(..2)],
                Rounding::from_bits(rng.u64(..5)).unwrap(),
            );
            let raw = [number(&mut rng, format), number(&mut rng, format), 0];
            let modular =
                (format == Format::Double).then_some((ToIntegerModular, Rounding::TowardZero));
            for (op, rounding) in [LessQuiet, LessEqQuiet, Round, RoundNoting]
                .map(|op| (op, rounding))
                .into_iter()
                .chain(modular)
            {
                let operation = Operation { op, format, rounding };
                let expected = float(op, format, rounding, raw).into();
                assert_eq!(
                    composed(&mut Concrete, operation, raw),
                    Ok(expected),
                    "{operation:?} {raw:x?}"
                );
            }
            for (from, to) in [(format, Format::Half), (Format::Half, format)] {
                let operation = Operation { op: Convert(from), format: to, rounding };
                let operands = operation.operands(&mut Concrete, [number(&mut rng, from), 0, 0]);
                assert_eq!(
                    operation.encode(&mut Concrete, operands),
                    operation.compute(operands),
                    "{operation:?} {operands:x?}"
                );
            }
        }
    }
}
