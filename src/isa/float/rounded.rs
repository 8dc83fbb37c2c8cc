//! Floating-point operations that round, on `rustc_apfloat`.
//!
//! That crate gives correctly rounded results, but has no square root, and follows other
//! conventions than RISC-V for NaNs, for conversions out of range, and for the overflow and
//! underflow flags. This file bridges the difference.

use rustc_apfloat::ieee::{Double, Half, IeeeFloat, Semantics, Single};
use rustc_apfloat::{Float, FloatConvert, Round, Status, StatusAnd};

use super::bits::unboxed;
use super::{FloatOp, Format, Integer, Rounding, estimates, flag};
use crate::isa::{Concrete, sign_extend};

/// The raw result and the raised flags of an operation for which [`FloatOp::rounds`] holds.
pub(super) fn compute(op: FloatOp, format: Format, mode: Rounding, raw: [u64; 3]) -> (u64, u64) {
    let round = match mode {
        Rounding::NearestEven => Round::NearestTiesToEven,
        Rounding::TowardZero => Round::TowardZero,
        Rounding::Down => Round::TowardNegative,
        Rounding::Up => Round::TowardPositive,
        Rounding::NearestAway => Round::NearestTiesToAway,
    };
    match (op, format) {
        (FloatOp::ToInteger(to), _) => {
            to_integer(Double::read(format, raw[0], round).value, to, round)
        }
        (FloatOp::ToIntegerModular, _) => to_modular(Double::read(format, raw[0], round).value),
        (FloatOp::Reciprocal | FloatOp::ReciprocalRoot, _) => {
            let a = unboxed(&mut Concrete, format, raw[0]);
            let (bits, flags) = estimates::estimate(op, format, mode, a);
            (bits | format.nan_box(), flags)
        }
        (_, Format::Half) => to_float::<Half, Unbounded<11>>(op, format, round, raw),
        (_, Format::Single) => to_float::<Single, Unbounded<24>>(op, format, round, raw),
        (_, Format::Double) => to_float::<Double, Unbounded<53>>(op, format, round, raw),
    }
}

/// A format with `PRECISION` significant bits, and exponents that no operation can exhaust.
type Unbounded<const PRECISION: usize> = IeeeFloat<WideExponent<PRECISION>>;

struct WideExponent<const PRECISION: usize>;

impl<const PRECISION: usize> Semantics for WideExponent<PRECISION> {
    const EXP_BITS: usize = 15;
    const BITS: usize = PRECISION + Self::EXP_BITS;
}

/// A format into which each of the machine's formats convert.
trait Target: Float {
    fn read(format: Format, register: u64, round: Round) -> StatusAnd<Self>;
}

impl<S: Semantics> Target for IeeeFloat<S> {
    fn read(format: Format, register: u64, round: Round) -> StatusAnd<Self> {
        let bits = unboxed(&mut Concrete, format, register).into();
        match format {
            Format::Half => Half::from_bits(bits).convert_r(round, &mut false),
            Format::Single => Single::from_bits(bits).convert_r(round, &mut false),
            Format::Double => Double::from_bits(bits).convert_r(round, &mut false),
        }
    }
}

fn to_float<F: Target, U: Target>(
    op: FloatOp,
    format: Format,
    round: Round,
    raw: [u64; 3],
) -> (u64, u64) {
    let StatusAnd { status, value } = evaluate::<F>(op, format, round, raw);
    let raised = |condition, flag| if status.contains(condition) { flag } else { 0 };
    let mut flags = raised(Status::INVALID_OP, flag::INVALID)
        | raised(Status::DIV_BY_ZERO, flag::DIVIDE_BY_ZERO)
        | raised(Status::OVERFLOW, flag::OVERFLOW)
        | raised(Status::UNDERFLOW, flag::UNDERFLOW)
        | raised(Status::INEXACT, flag::INEXACT);

    // Overflow and underflow are defined by what rounding would give with an unbounded exponent.
    // The crate looks at the bounded result, which misleads at the two ends of the normal range.
    if status == Status::INEXACT && (value.is_largest() || value.is_smallest_normalized()) {
        let exponent = evaluate::<U>(op, format, round, raw).value.ilogb();
        if exponent > F::MAX_EXP {
            flags |= flag::OVERFLOW;
        } else if exponent < F::MIN_EXP {
            flags |= flag::UNDERFLOW;
        }
    }

    let bits = if value.is_nan() { format.canonical_nan() } else { value.to_bits() as u64 };
    (bits | format.nan_box(), flags)
}

/// Runs `op` on operands of `format`, and rounds to `F`.
fn evaluate<F: Target>(op: FloatOp, format: Format, round: Round, raw: [u64; 3]) -> StatusAnd<F> {
    let operands = raw.map(|register| F::read(format, register, round));
    let [a, b, c] = operands.map(|operand| operand.value);
    let result = match op {
        FloatOp::FromInteger(from) => return F::from_i128_r(from.read(raw[0]), round),
        FloatOp::Convert(from) => return F::read(from, raw[0], round),
        FloatOp::Round => Status::OK.and(a.round_to_integral(round).value),
        FloatOp::RoundNoting => a.round_to_integral(round),
        FloatOp::Add => a.add_r(b, round),
        FloatOp::Sub => a.sub_r(b, round),
        FloatOp::Mul => a.mul_r(b, round),
        FloatOp::Div => a.div_r(b, round),
        FloatOp::MulAdd => a.mul_add_r(b, c, round),
        FloatOp::MulSub => a.mul_add_r(b, -c, round),
        FloatOp::NegMulSub => (-a).mul_add_r(b, c, round),
        FloatOp::NegMulAdd => (-a).mul_add_r(b, -c, round),
        _ => square_root(a, round),
    };
    // Reading an operand quiets a signalling NaN, and raises the flag for it.
    operands[..op.arity()]
        .iter()
        .fold(result.status, |all, operand| all | operand.status)
        .and(result.value)
}

fn square_root<F: Float>(a: F, round: Round) -> StatusAnd<F> {
    if a.is_nan() || a.is_zero() || a.is_pos_infinity() {
        return Status::OK.and(a);
    }
    if a.is_negative() {
        return Status::INVALID_OP.and(F::NAN);
    }
    // Write `a` as `radicand * 4^half`, with a radicand so long that its integer root has more
    // bits than any format keeps. The lowest can then stand for all that were cut off.
    let half = (a.ilogb() - 120).div_euclid(2);
    let radicand = a.scalbn(-2 * half).to_u128(128).value;
    let root = radicand.isqrt();
    let sticky = u128::from(root * root != radicand);
    F::from_u128_r(root | sticky, round).map(|root| root.scalbn(half))
}

/// Out of range, the result is the nearest end of the range, and only `INVALID` is raised.
fn to_integer(a: Double, to: Integer, round: Round) -> (u64, u64) {
    let (least, greatest) = to.range();
    let StatusAnd { status, value } = a.to_i128_r(128, round, &mut false);
    let (value, flags) = match value {
        _ if a.is_nan() => (greatest, flag::INVALID),
        _ if value < least || value > greatest => (value.clamp(least, greatest), flag::INVALID),
        _ if status == Status::INEXACT => (value, flag::INEXACT),
        _ => (value, 0),
    };
    // A 32-bit result is sign-extended even when it is unsigned.
    (sign_extend(value as u64, to.bits()), flags)
}

fn to_modular(a: Double) -> (u64, u64) {
    let whole = a.to_i128(128);
    // A number that does not fit has no ones among its low bits.
    let bits = if whole.status.contains(Status::INVALID_OP) { 0 } else { whole.value as u64 };
    (sign_extend(bits, 32), to_integer(a, Integer::I32, Round::TowardZero).1)
}

impl Integer {
    fn read(self, register: u64) -> i128 {
        match self {
            Integer::I32 => (register as i32).into(),
            Integer::U32 => (register as u32).into(),
            Integer::I64 => (register as i64).into(),
            Integer::U64 => register.into(),
        }
    }

    pub const fn bits(self) -> u32 {
        if matches!(self, Integer::I32 | Integer::U32) { 32 } else { 64 }
    }

    /// The least value and the greatest.
    pub fn range(self) -> (i128, i128) {
        match self {
            Integer::I32 => (i32::MIN.into(), i32::MAX.into()),
            Integer::U32 => (0, u32::MAX.into()),
            Integer::I64 => (i64::MIN.into(), i64::MAX.into()),
            Integer::U64 => (0, u64::MAX.into()),
        }
    }
}
