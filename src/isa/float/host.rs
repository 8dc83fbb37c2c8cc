//! Arithmetic on the host's unit, where no flag is needed from it.
//!
//! Rust's operations round to nearest as IEEE 754 says, but hide their flags. A result that is
//! finite and above the least normal number can have raised only the flag for an inexact one.

use super::{FloatOp, Format, boxed, unboxed};
use crate::isa::Concrete;

/// The operation in one of the host's types.
macro_rules! in_type {
    ($type:ident, $op:expr, $operands:expr) => {{
        let [a, b, c] = $operands.map(|bits| $type::from_bits(bits as _));
        let result = match $op {
            FloatOp::Add => a + b,
            FloatOp::Sub => a - b,
            FloatOp::Mul => a * b,
            FloatOp::Div => a / b,
            FloatOp::Sqrt => a.sqrt(),
            FloatOp::MulAdd => a.mul_add(b, c),
            FloatOp::MulSub => a.mul_add(b, -c),
            FloatOp::NegMulSub => (-a).mul_add(b, c),
            FloatOp::NegMulAdd => (-a).mul_add(b, -c),
            _ => return None,
        };
        (result.is_finite() && result.abs() > $type::MIN_POSITIVE).then_some(result.to_bits())?
    }};
}

/// The result of [`float`](super::float) when rounding to nearest, if that surely raises no flag
/// that `flags` lacks.
pub fn float_on_host(op: FloatOp, format: Format, operands: [u64; 3], flags: u64) -> Option<u64> {
    let operands = operands.map(|register| unboxed(&mut Concrete, format, register));
    let bits = match format {
        _ if flags & super::flag::INEXACT == 0 => return None,
        Format::Single => in_type!(f32, op, operands).into(),
        Format::Double => in_type!(f64, op, operands),
        Format::Half => return None,
    };
    Some(boxed(&mut Concrete, format, bits))
}
