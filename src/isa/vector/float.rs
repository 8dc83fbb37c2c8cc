//! What a floating-point instruction makes of one element, in terms of the scalar operations.

use super::Element;
use super::integer::clamp;
use crate::isa::float::{boxed, flag};
use crate::isa::values::Shorthand;
use crate::isa::{BinaryOp as B, FloatOp, Format, Integer, Rounder, Rounding};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Float {
    Op(FloatOp, Order),
    NotEqual,
    ToInteger,
    Truncate,
    FromInteger,
    Convert,
    ConvertToOdd,
}

/// Of the scalar operation's operands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    /// `a`, `b`
    Plain,
    Reversed,
    /// `a`, `b`, `d`
    Accumulating,
    /// `b`, `d`, `a`
    Overwriting,
}

impl Float {
    /// Whether it exists for these widths of `a` and of the result.
    pub fn allows(self, from: u32, to: u32) -> bool {
        match self {
            Self::ToInteger | Self::Truncate | Self::Op(..) | Self::NotEqual => from >= 32,
            Self::FromInteger | Self::ConvertToOdd => to >= 32,
            Self::Convert => from.min(to) >= 16,
        }
    }

    pub fn reads_destination(self) -> bool {
        matches!(self, Self::Op(_, Order::Accumulating | Order::Overwriting))
    }
}

/// The result and its flags.
pub fn float<V: Rounder>(
    v: &mut V,
    op: Float,
    e: &Element<V::Value>,
) -> Result<[V::Value; 2], V::Stop> {
    let ([from, _, to], zero) = (e.widths, v.constant(0));
    let (source, target) = (Format::of(from), Format::of(to));
    let unary = [boxed(v, source, e.a), zero, zero];
    let integer = if e.is_signed { Integer::I64 } else { Integer::U64 };
    match op {
        Float::Op(op, order) => arithmetic(v, op, order, e),
        Float::NotEqual => {
            let [is_equal, flags] = arithmetic(v, FloatOp::Eq, Order::Plain, e)?;
            Ok([v.not(is_equal), flags])
        }
        Float::ToInteger | Float::Truncate => {
            let mode = (op == Float::Truncate).then_some(Rounding::TowardZero);
            let [wide, flags] = v.float(FloatOp::ToInteger(integer), source, mode, unary)?;
            let [result, is_outside] = clamp(v, wide, to, e.is_signed);
            Ok([result, v.constant_if(is_outside, flag::INVALID, flags)])
        }
        Float::FromInteger => {
            v.float(FloatOp::FromInteger(integer), target, None, [e.a, zero, zero])
        }
        Float::Convert => v.float(FloatOp::Convert(source), target, None, unary),
        Float::ConvertToOdd => {
            let mode = Some(Rounding::TowardZero);
            let [result, flags] = v.float(FloatOp::Convert(source), target, mode, unary)?;
            let is_inexact = v.with(B::And, flags, flag::INEXACT);
            Ok([v.binary(B::Or, result, is_inexact), flags])
        }
    }
}

/// Narrower operands are widened first, which is exact.
fn arithmetic<V: Rounder>(
    v: &mut V,
    op: FloatOp,
    order: Order,
    e: &Element<V::Value>,
) -> Result<[V::Value; 2], V::Stop> {
    let (format, zero) = (Format::of(e.widths[0].max(e.widths[2])), v.constant(0));
    let (mut operands, mut flags) = ([e.a, e.b, e.d], zero);
    for (operand, bits) in operands.iter_mut().zip(e.widths).filter(|&(_, bits)| bits > 1) {
        *operand = boxed(v, Format::of(bits), *operand);
        if bits < format.bits() {
            let widening = FloatOp::Convert(Format::of(bits));
            let [wide, raised] = v.float(widening, format, None, [*operand, zero, zero])?;
            (*operand, flags) = (wide, v.binary(B::Or, flags, raised));
        }
    }
    let [a, b, d] = operands;
    let operands = match order {
        Order::Plain => [a, b, zero],
        Order::Reversed => [b, a, zero],
        Order::Accumulating => [a, b, d],
        Order::Overwriting => [b, d, a],
    };
    let [result, raised] = v.float(op, format, None, operands)?;
    Ok([result, v.binary(B::Or, flags, raised)])
}
