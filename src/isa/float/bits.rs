//! Floating-point operations that never round, as integer operations on the encoding.
//!
//! They rest on IEEE 754's layout: without its sign, an encoding orders as its number does, with
//! infinity above every finite number, then the signalling NaNs, then the quiet ones.

use super::{CONSTANTS, FloatOp, Format, flag};
use crate::isa::values::Shorthand;
use crate::isa::{BinaryOp as B, Values};

/// The result and the raised flags of a move, sign injection, comparison, minimum, maximum or
/// classification, from the raw contents of `rs1`, `rs2` and `rs3`. `None` for the operations
/// that round.
pub fn float_bits<V: Values>(
    v: &mut V,
    op: FloatOp,
    format: Format,
    operands: [V::Value; 3],
) -> Option<(V::Value, V::Value)> {
    let [a, b, _] = operands;
    let result = match op {
        FloatOp::MoveToInteger if format == Format::Double => a,
        FloatOp::MoveToInteger => v.sign_extend(a, format.bits()),
        FloatOp::Constant(index) => v.constant(constant(format, index) | format.nan_box()),
        FloatOp::MoveFromInteger => boxed(v, format, a),
        FloatOp::SignCopy | FloatOp::SignNegate | FloatOp::SignXor => inject(v, op, format, a, b),
        FloatOp::Classify => classify(v, format, a),
        FloatOp::Min | FloatOp::Max | FloatOp::MinNan | FloatOp::MaxNan => {
            return Some(extremum(v, op, format, a, b));
        }
        FloatOp::LessQuiet | FloatOp::LessEqQuiet => return Some(compare(v, op, format, a, b)),
        FloatOp::Eq | FloatOp::Less | FloatOp::LessEq => return Some(compare(v, op, format, a, b)),
        _ => return None,
    };
    Some((result, v.constant(0)))
}

fn constant(format: Format, index: u8) -> u64 {
    match (CONSTANTS[usize::from(index)], format) {
        (f32::MIN_POSITIVE, _) => format.smallest_normal(),
        (number, _) if number.is_nan() => format.canonical_nan(),
        (number, Format::Single) => number.to_bits().into(),
        (number, _) => f64::from(number).to_bits(),
    }
}

/// The number in a register. One that is not properly boxed reads as the canonical NaN.
pub fn unboxed<V: Values>(v: &mut V, format: Format, register: V::Value) -> V::Value {
    if format == Format::Double {
        return register;
    }
    let bits = format.bits();
    let (low, high) = (v.extract(register, 0, bits), v.extract(register, bits, 64 - bits));
    let is_boxed = v.with(B::Eq, high, u64::MAX >> bits);
    let nan = v.constant(format.canonical_nan());
    v.select(is_boxed, low, nan)
}

pub fn boxed<V: Values>(v: &mut V, format: Format, bits: V::Value) -> V::Value {
    if format == Format::Double { bits } else { v.with(B::Or, bits, format.nan_box()) }
}

/// An operand taken apart. The sign and the predicates are 0 or 1.
struct Number<V: Values> {
    bits: V::Value,
    sign: V::Value,
    magnitude: V::Value,
    is_nan: V::Value,
    is_signalling: V::Value,
}

impl<V: Values> Number<V> {
    fn read(v: &mut V, format: Format, register: V::Value) -> Self {
        let bits = unboxed(v, format, register);
        let sign = v.extract(bits, format.bits() - 1, 1);
        let magnitude = v.extract(bits, 0, format.bits() - 1);
        let infinity = v.constant(format.infinity());
        let is_nan = v.binary(B::ULess, infinity, magnitude);
        let below_quiet = v.with(B::ULess, magnitude, format.canonical_nan());
        let is_signalling = v.binary(B::And, is_nan, below_quiet);
        Number { bits, sign, magnitude, is_nan, is_signalling }
    }

    /// A signed integer that orders as the number does. Both zeros have rank 0.
    fn rank(&self, v: &mut V) -> V::Value {
        let zero = v.constant(0);
        let negated = v.binary(B::Sub, zero, self.magnitude);
        v.select(self.sign, negated, self.magnitude)
    }
}

fn inject<V: Values>(v: &mut V, op: FloatOp, format: Format, a: V::Value, b: V::Value) -> V::Value {
    let (a, b) = (unboxed(v, format, a), unboxed(v, format, b));
    let source = match op {
        FloatOp::SignNegate => v.with(B::Xor, b, format.sign_bit()),
        FloatOp::SignXor => v.binary(B::Xor, a, b),
        _ => b,
    };
    // Flipping the bit that differs lets `fmv`, which injects a number's own sign, fold to `a`.
    let difference = v.binary(B::Xor, a, source);
    let flip = v.with(B::And, difference, format.sign_bit());
    let result = v.binary(B::Xor, a, flip);
    boxed(v, format, result)
}

fn compare<V: Values>(
    v: &mut V,
    op: FloatOp,
    format: Format,
    a: V::Value,
    b: V::Value,
) -> (V::Value, V::Value) {
    let (a, b) = (Number::read(v, format, a), Number::read(v, format, b));
    let (left, right) = (a.rank(v), b.rank(v));
    let unordered = v.binary(B::Or, a.is_nan, b.is_nan);
    let holds = match op {
        FloatOp::Eq => v.binary(B::Eq, left, right),
        FloatOp::Less | FloatOp::LessQuiet => v.binary(B::SLess, left, right),
        _ => {
            let greater = v.binary(B::SLess, right, left);
            v.not(greater)
        }
    };
    let invalid = match op {
        FloatOp::Less | FloatOp::LessEq => unordered,
        _ => v.binary(B::Or, a.is_signalling, b.is_signalling),
    };
    let ordered = v.not(unordered);
    (v.binary(B::And, ordered, holds), v.with(B::Mul, invalid, flag::INVALID))
}

/// Unless it wins, a NaN loses against any number. -0 counts as less than +0.
fn extremum<V: Values>(
    v: &mut V,
    op: FloatOp,
    format: Format,
    a: V::Value,
    b: V::Value,
) -> (V::Value, V::Value) {
    let (a, b) = (Number::read(v, format, a), Number::read(v, format, b));
    // Moving the negative numbers down by one parts the two zeros.
    let [left, right] = [&a, &b].map(|number| {
        let rank = number.rank(v);
        v.binary(B::Sub, rank, number.sign)
    });
    let a_wins = match op {
        FloatOp::Min | FloatOp::MinNan => v.binary(B::SLess, left, right),
        _ => v.binary(B::SLess, right, left),
    };
    let winner = v.select(a_wins, a.bits, b.bits);
    let result = if matches!(op, FloatOp::MinNan | FloatOp::MaxNan) {
        let unordered = v.binary(B::Or, a.is_nan, b.is_nan);
        v.constant_if(unordered, format.canonical_nan(), winner)
    } else {
        let if_a_is_number = v.select(b.is_nan, a.bits, winner);
        let if_a_is_nan = v.constant_if(b.is_nan, format.canonical_nan(), b.bits);
        v.select(a.is_nan, if_a_is_nan, if_a_is_number)
    };
    let invalid = v.binary(B::Or, a.is_signalling, b.is_signalling);
    (boxed(v, format, result), v.with(B::Mul, invalid, flag::INVALID))
}

/// One bit of ten: from -∞ (bit 0) through the zeros to +∞ (bit 7), then the two kinds of NaN.
fn classify<V: Values>(v: &mut V, format: Format, a: V::Value) -> V::Value {
    let a = Number::read(v, format, a);
    // Each class as (the magnitude at which it ends, its bit if negative, its bit if positive).
    let classes = [
        (format.canonical_nan(), 8, 8),
        (format.infinity() + 1, 0, 7),
        (format.infinity(), 1, 6),
        (format.smallest_normal(), 2, 5),
        (1, 3, 4),
    ];
    let mut class = v.constant(1 << 9);
    for (end, negative, positive) in classes {
        let positive = v.constant(1 << positive);
        let bit = v.constant_if(a.sign, 1 << negative, positive);
        let is_below = v.with(B::ULess, a.magnitude, end);
        class = v.select(is_below, bit, class);
    }
    class
}
