//! What an integer instruction makes of one element.
//!
//! The operands come extended to 64 bits, and the caller keeps the low bits of the result. So most
//! operations are the scalar ones.

use crate::isa::values::Shorthand;
use crate::isa::{Alu, BinaryOp as B, Cond, Values, alu, condition, low_mask};

/// `a` comes from `vs2`, `b` is the other operand, and `d` is what `vd` holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Integer {
    Keep,
    Alu(Alu),
    Negated(Alu),
    /// `b - a`
    SubtractFrom,
    HighProduct(Alu),
    /// `d ± a * b`
    Accumulate(Alu),
    /// `a ± b * d`
    Overwrite(Alu),
    Test(Cond),
    TestReversed(Cond),
    WithCarry(Alu),
    CarryOut(Alu),
    Merge,
    ShiftLeft,
    ShiftRight,
    Rotate(Alu),
    /// The bits in each byte, the bytes, or both.
    Reverse {
        bits: bool,
        bytes: bool,
    },
    LeadingZeros,
    TrailingZeros,
    Saturating(Alu),
    /// These four round as `vxrm` says.
    Halved(Alu),
    FractionalProduct,
    Scale,
    Clip,
}

impl Integer {
    pub fn rounds(self) -> bool {
        matches!(self, Self::Halved(_) | Self::FractionalProduct | Self::Scale | Self::Clip)
    }
}

pub struct Element<T> {
    pub a: T,
    pub b: T,
    pub d: T,
    /// The bit of `v0`, where that is a carry or a choice.
    pub carry: T,
    /// Of `a`, `b` and `d`.
    pub widths: [u32; 3],
    pub is_signed: bool,
    /// `vxrm`.
    pub rounding: u64,
}

/// The result, and whether it has saturated.
pub fn integer<V: Values>(v: &mut V, op: Integer, e: &Element<V::Value>) -> [V::Value; 2] {
    let &Element { a, b, d, carry, widths: [bits, _, result_bits], .. } = e;
    let result = match op {
        Integer::Keep => a,
        Integer::Alu(op) => alu(v, op, a, b),
        Integer::Negated(op) => {
            let result = alu(v, op, a, b);
            v.not(result)
        }
        Integer::SubtractFrom => v.binary(B::Sub, b, a),
        Integer::HighProduct(op) if bits == 64 => alu(v, op, a, b),
        Integer::HighProduct(_) => {
            let product = v.binary(B::Mul, a, b);
            v.extract(product, bits, bits)
        }
        Integer::Accumulate(sign) | Integer::Overwrite(sign) => {
            let (addend, factor) = if op == Integer::Accumulate(sign) { (d, a) } else { (a, d) };
            let product = v.binary(B::Mul, factor, b);
            alu(v, sign, addend, product)
        }
        Integer::Test(cond) => condition(v, cond, a, b),
        Integer::TestReversed(cond) => condition(v, cond, b, a),
        Integer::WithCarry(op) => {
            let partial = alu(v, op, a, b);
            alu(v, op, partial, carry)
        }
        Integer::CarryOut(op) => {
            // A sum carries if `b` is more than the room above `a`, and a difference if it is more
            // than `a`.
            let room = if op == Alu::Add { v.with(B::Xor, a, low_mask(bits)) } else { a };
            let [more, as_much] = [Cond::Ltu, Cond::Eq].map(|cond| condition(v, cond, room, b));
            let is_tipped = v.binary(B::And, as_much, carry);
            v.binary(B::Or, more, is_tipped)
        }
        Integer::Merge => v.select(carry, b, a),
        Integer::ShiftLeft => {
            let amount = v.extract(b, 0, result_bits.ilog2());
            v.binary(B::Shl, a, amount)
        }
        Integer::ShiftRight => {
            let amount = v.extract(b, 0, bits.ilog2());
            v.binary(e.shift_right(), a, amount)
        }
        Integer::Rotate(op) => {
            let negated = v.with(B::Mul, b, u64::MAX);
            let amounts = if op == Alu::Rol { [b, negated] } else { [negated, b] };
            let [left, right] = amounts.map(|amount| v.extract(amount, 0, bits.ilog2()));
            let (high, low) = (v.binary(B::Shl, a, left), v.binary(B::LShr, a, right));
            v.binary(B::Or, high, low)
        }
        Integer::Reverse { bits: in_bytes, bytes } => {
            let first = if in_bytes { 0 } else { 3 };
            let last = if bytes { bits.ilog2() } else { 3 };
            (first..last).fold(a, |word, step| swap_fields(v, word, 1 << step, bits))
        }
        Integer::LeadingZeros => {
            let zeros = alu(v, Alu::Clz, a, a);
            v.with(B::Sub, zeros, (64 - bits).into())
        }
        Integer::TrailingZeros => {
            let bounded = v.with(B::Or, a, !low_mask(bits));
            alu(v, Alu::Ctz, bounded, bounded)
        }
        Integer::Saturating(op) => return saturating(v, op, e),
        Integer::Halved(op) => halved(v, op, e),
        Integer::FractionalProduct => return fractional_product(v, e),
        Integer::Scale => scaled(v, e),
        Integer::Clip => {
            let wide = scaled(v, e);
            return clamp(v, wide, result_bits, e.is_signed);
        }
    };
    [result, v.constant(0)]
}

impl<T> Element<T> {
    fn shift_right(&self) -> B {
        if self.is_signed { B::AShr } else { B::LShr }
    }
}

/// Swaps each field of `width` bits with its neighbour.
fn swap_fields<V: Values>(v: &mut V, word: V::Value, width: u64, bits: u32) -> V::Value {
    let fields = (u64::MAX / ((1 << width) + 1)) & low_mask(bits);
    let (even, shifted) = (v.with(B::And, word, fields), v.with(B::LShr, word, width));
    let (raised, lowered) = (v.with(B::Shl, even, width), v.with(B::And, shifted, fields));
    v.binary(B::Or, raised, lowered)
}

/// The nearest number of so many bits, and whether that is another one.
pub(super) fn clamp<V: Values>(
    v: &mut V,
    wide: V::Value,
    bits: u32,
    is_signed: bool,
) -> [V::Value; 2] {
    let greatest = low_mask(bits - u32::from(is_signed));
    let [most, least] = [greatest, !greatest].map(|bound| v.constant(bound));
    let floored = if is_signed { alu(v, Alu::Max, wide, least) } else { wide };
    let result = alu(v, if is_signed { Alu::Min } else { Alu::Minu }, floored, most);
    [result, condition(v, Cond::Ne, result, wide)]
}

fn saturating<V: Values>(v: &mut V, op: Alu, e: &Element<V::Value>) -> [V::Value; 2] {
    let (a, b, bits) = (e.a, e.b, e.widths[0]);
    let exact = alu(v, op, a, b);
    if !e.is_signed {
        let room = if op == Alu::Add { v.with(B::Xor, a, low_mask(bits)) } else { a };
        let overflows = v.binary(B::ULess, room, b);
        return [
            v.constant_if(overflows, if op == Alu::Add { low_mask(bits) } else { 0 }, exact),
            overflows,
        ];
    }
    // It has overflowed if it has moved away from `a` in the wrong direction.
    let (wrapped, is_b_negative) = (v.sign_extend(exact, bits), v.with(B::SLess, b, 0));
    let is_wrong_way = if op == Alu::Add { [wrapped, a] } else { [a, wrapped] };
    let has_fallen = v.binary(B::SLess, is_wrong_way[0], is_wrong_way[1]);
    let overflows = v.binary(B::Xor, has_fallen, is_b_negative);
    let sign = v.with(B::AShr, a, 63);
    let bound = v.with(B::Xor, sign, low_mask(bits - 1));
    [v.select(overflows, bound, exact), overflows]
}

/// `truncated` is `exact >> amount`. Of `exact`, only the bits up to that place are needed.
fn round<V: Values>(v: &mut V, [truncated, exact, amount]: [V::Value; 3], mode: u64) -> V::Value {
    let one = v.constant(1);
    let unit = v.binary(B::Shl, one, amount);
    let (half, below) = (v.with(B::LShr, unit, 1), v.with(B::Sub, unit, 1));
    let (lost, is_odd) = (v.binary(B::And, exact, below), v.extract(truncated, 0, 1));
    let is_exact = v.with(B::Eq, lost, 0);
    let is_inexact = v.not(is_exact);
    let rises = match mode {
        // To the nearest, with a tie going up or to the even neighbour.
        0 | 1 => {
            let leaning = v.binary(B::Add, lost, if mode == 0 { one } else { is_odd });
            v.binary(B::ULess, half, leaning)
        }
        2 => return truncated,
        _ => v.not(is_odd),
    };
    let increment = v.binary(B::And, rises, is_inexact);
    v.binary(B::Add, truncated, increment)
}

/// The sum or difference has one bit more than a word, so it is halved before it is made.
fn halved<V: Values>(v: &mut V, op: Alu, e: &Element<V::Value>) -> V::Value {
    let differing = v.binary(B::Xor, e.a, e.b);
    let half = v.with(e.shift_right(), differing, 1);
    let carries = alu(v, if op == Alu::Add { Alu::And } else { Alu::Andn }, e.b, e.a);
    let parts = [alu(v, op, half, carries), differing, v.constant(1)];
    round(v, parts, e.rounding)
}

fn fractional_product<V: Values>(v: &mut V, e: &Element<V::Value>) -> [V::Value; 2] {
    let (bits, low) = (e.widths[0], v.binary(B::Mul, e.a, e.b));
    let amount = v.constant((bits - 1).into());
    let truncated = if bits < 64 {
        v.binary(B::AShr, low, amount)
    } else {
        let (high, last) = (v.binary(B::MulHigh, e.a, e.b), v.extract(low, 63, 1));
        alu(v, Alu::Sh1Add, high, last)
    };
    let rounded = round(v, [truncated, low, amount], e.rounding);
    // Only -1 times -1 is out of range.
    let [first, second] = [e.a, e.b].map(|factor| v.with(B::Eq, factor, !low_mask(bits - 1)));
    let overflows = v.binary(B::And, first, second);
    [v.constant_if(overflows, low_mask(bits - 1), rounded), overflows]
}

fn scaled<V: Values>(v: &mut V, e: &Element<V::Value>) -> V::Value {
    let amount = v.extract(e.b, 0, e.widths[0].ilog2());
    let truncated = v.binary(e.shift_right(), e.a, amount);
    round(v, [truncated, e.a, amount], e.rounding)
}
