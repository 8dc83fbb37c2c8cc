//! What the integer instructions compute, in any domain of [`Values`].
//!
//! Everything is inlined, so that with a constant operation and [`Concrete`](super::Concrete)
//! words a call folds to a few machine instructions.

use super::values::Shorthand;
use super::{Alu, Amo, BinaryOp as B, Cond, Extension, Size, Values, low_mask};

/// The result of an integer operation on two registers, or on a register and an immediate.
#[inline(always)]
pub fn alu<V: Values>(v: &mut V, op: Alu, a: V::Value, b: V::Value) -> V::Value {
    use Extension::{Sign, Zero};
    match op {
        Alu::Add => v.binary(B::Add, a, b),
        Alu::Sub => v.binary(B::Sub, a, b),
        Alu::Sll => v.binary(B::Shl, a, b),
        Alu::Slt => v.binary(B::SLess, a, b),
        Alu::Sltu => v.binary(B::ULess, a, b),
        Alu::Xor => v.binary(B::Xor, a, b),
        Alu::Srl => v.binary(B::LShr, a, b),
        Alu::Sra => v.binary(B::AShr, a, b),
        Alu::Or => v.binary(B::Or, a, b),
        Alu::And => v.binary(B::And, a, b),
        Alu::AddW => word(v, B::Add, a, b),
        Alu::SubW => word(v, B::Sub, a, b),
        Alu::SllW => shift_word(v, B::Shl, a, b),
        Alu::SrlW => {
            let a = low_word(v, a, Zero);
            shift_word(v, B::LShr, a, b)
        }
        Alu::SraW => {
            let a = low_word(v, a, Sign);
            shift_word(v, B::AShr, a, b)
        }

        Alu::Mul => v.binary(B::Mul, a, b),
        Alu::Mulh => v.binary(B::MulHigh, a, b),
        Alu::Mulhu => v.binary(B::MulHighUnsigned, a, b),
        Alu::Mulhsu => {
            // Read as unsigned, a negative `a` is 2^64 too large, which adds `b` to the upper half.
            let unsigned = v.binary(B::MulHighUnsigned, a, b);
            let negative = v.with(B::AShr, a, 63);
            let excess = v.binary(B::And, negative, b);
            v.binary(B::Sub, unsigned, excess)
        }
        Alu::MulW => word(v, B::Mul, a, b),
        Alu::Div => v.binary(B::SDiv, a, b),
        Alu::Divu => v.binary(B::UDiv, a, b),
        Alu::Rem => v.binary(B::SRem, a, b),
        Alu::Remu => v.binary(B::URem, a, b),
        Alu::DivW => divide_word(v, B::SDiv, a, b, Sign),
        Alu::DivuW => divide_word(v, B::UDiv, a, b, Zero),
        Alu::RemW => divide_word(v, B::SRem, a, b, Sign),
        Alu::RemuW => divide_word(v, B::URem, a, b, Zero),

        Alu::Sh1Add => shift_add(v, a, 1, b),
        Alu::Sh2Add => shift_add(v, a, 2, b),
        Alu::Sh3Add => shift_add(v, a, 3, b),
        Alu::AddUw | Alu::Sh1AddUw | Alu::Sh2AddUw | Alu::Sh3AddUw | Alu::SllUw => {
            let a = low_word(v, a, Zero);
            match op {
                Alu::Sh1AddUw => shift_add(v, a, 1, b),
                Alu::Sh2AddUw => shift_add(v, a, 2, b),
                Alu::Sh3AddUw => shift_add(v, a, 3, b),
                Alu::SllUw => v.binary(B::Shl, a, b),
                _ => v.binary(B::Add, a, b),
            }
        }

        Alu::Andn => inverted(v, B::And, a, b),
        Alu::Orn => inverted(v, B::Or, a, b),
        Alu::Xnor => inverted(v, B::Xor, a, b),
        Alu::Clz => leading_zeros(v, a, 64),
        Alu::ClzW => leading_zeros(v, a, 32),
        Alu::Ctz => trailing_zeros(v, a, 64),
        Alu::CtzW => trailing_zeros(v, a, 32),
        Alu::Cpop => ones(v, a, 64),
        Alu::CpopW => ones(v, a, 32),
        Alu::Max => larger(v, B::SLess, a, b),
        Alu::Maxu => larger(v, B::ULess, a, b),
        Alu::Min => smaller(v, B::SLess, a, b),
        Alu::Minu => smaller(v, B::ULess, a, b),
        Alu::SextB => v.sign_extend(a, 8),
        Alu::SextH => v.sign_extend(a, 16),
        Alu::ZextH => v.extract(a, 0, 16),
        Alu::Rol => rotate(v, [B::Shl, B::LShr], a, b),
        Alu::Ror => rotate(v, [B::LShr, B::Shl], a, b),
        Alu::RolW => rotate_word(v, [B::Shl, B::LShr], a, b),
        Alu::RorW => rotate_word(v, [B::LShr, B::Shl], a, b),
        Alu::OrcB => fill_nonzero_bytes(v, a),
        Alu::Rev8 => reverse_bytes(v, a),

        Alu::Bclr | Alu::Binv | Alu::Bset => {
            let one = v.constant(1);
            let bit = v.binary(B::Shl, one, b);
            match op {
                Alu::Bclr => inverted(v, B::And, a, bit),
                Alu::Binv => v.binary(B::Xor, a, bit),
                _ => v.binary(B::Or, a, bit),
            }
        }
        Alu::Bext => {
            let shifted = v.binary(B::LShr, a, b);
            v.extract(shifted, 0, 1)
        }

        Alu::CzeroEqz | Alu::CzeroNez => {
            let zero = v.constant(0);
            let clears =
                condition(v, if op == Alu::CzeroEqz { Cond::Eq } else { Cond::Ne }, b, zero);
            v.select(clears, zero, a)
        }
    }
}

/// 1 if a branch on `cond` is taken, and 0 if not.
#[inline(always)]
pub fn condition<V: Values>(v: &mut V, cond: Cond, a: V::Value, b: V::Value) -> V::Value {
    let holds = match cond {
        Cond::Eq | Cond::Ne => v.binary(B::Eq, a, b),
        Cond::Lt | Cond::Ge => v.binary(B::SLess, a, b),
        Cond::Ltu | Cond::Geu => v.binary(B::ULess, a, b),
    };
    match cond {
        Cond::Eq | Cond::Lt | Cond::Ltu => holds,
        Cond::Ne | Cond::Ge | Cond::Geu => v.not(holds),
    }
}

/// What a load leaves in its register, given the loaded bytes zero-extended.
#[inline(always)]
pub fn extend<V: Values>(v: &mut V, raw: V::Value, size: Size, extension: Extension) -> V::Value {
    match (size, extension) {
        (Size::Double, _) | (_, Extension::Zero) => raw,
        (_, Extension::Sign) => v.sign_extend(raw, size.bits()),
        (_, Extension::NanBox) => v.with(B::Or, raw, !low_mask(size.bits())),
    }
}

/// The value whose low `size` bytes an atomic operation stores, given the old one sign-extended.
#[inline(always)]
pub fn amo<V: Values>(
    v: &mut V,
    op: Amo,
    size: Size,
    old: V::Value,
    operand: V::Value,
) -> V::Value {
    // Sign extension keeps the unsigned order as well as the signed one.
    let operand = extend(v, operand, size, Extension::Sign);
    match op {
        Amo::Swap => operand,
        Amo::Add => v.binary(B::Add, old, operand),
        Amo::Xor => v.binary(B::Xor, old, operand),
        Amo::And => v.binary(B::And, old, operand),
        Amo::Or => v.binary(B::Or, old, operand),
        Amo::Min => smaller(v, B::SLess, old, operand),
        Amo::Max => larger(v, B::SLess, old, operand),
        Amo::Minu => smaller(v, B::ULess, old, operand),
        Amo::Maxu => larger(v, B::ULess, old, operand),
    }
}

#[inline(always)]
fn low_word<V: Values>(v: &mut V, a: V::Value, extension: Extension) -> V::Value {
    if extension == Extension::Sign { v.sign_extend(a, 32) } else { v.extract(a, 0, 32) }
}

#[inline(always)]
fn word<V: Values>(v: &mut V, op: B, a: V::Value, b: V::Value) -> V::Value {
    let result = v.binary(op, a, b);
    v.sign_extend(result, 32)
}

#[inline(always)]
fn shift_word<V: Values>(v: &mut V, op: B, a: V::Value, amount: V::Value) -> V::Value {
    let amount = v.extract(amount, 0, 5);
    word(v, op, a, amount)
}

/// The 64-bit results for a zero divisor and for overflow truncate to the 32-bit ones.
#[inline(always)]
fn divide_word<V: Values>(v: &mut V, op: B, a: V::Value, b: V::Value, e: Extension) -> V::Value {
    let (a, b) = (low_word(v, a, e), low_word(v, b, e));
    word(v, op, a, b)
}

#[inline(always)]
fn shift_add<V: Values>(v: &mut V, index: V::Value, shift: u64, base: V::Value) -> V::Value {
    let offset = v.with(B::Shl, index, shift);
    v.binary(B::Add, offset, base)
}

/// `a op !b`
#[inline(always)]
fn inverted<V: Values>(v: &mut V, op: B, a: V::Value, b: V::Value) -> V::Value {
    let b = v.with(B::Xor, b, u64::MAX);
    v.binary(op, a, b)
}

#[inline(always)]
fn smaller<V: Values>(v: &mut V, less: B, a: V::Value, b: V::Value) -> V::Value {
    let is_less = v.binary(less, a, b);
    v.select(is_less, a, b)
}

#[inline(always)]
fn larger<V: Values>(v: &mut V, less: B, a: V::Value, b: V::Value) -> V::Value {
    let is_less = v.binary(less, a, b);
    v.select(is_less, b, a)
}

/// Shifts count modulo 64, so the bits that leave come back by a shift of `-amount`.
#[inline(always)]
fn rotate<V: Values>(v: &mut V, [forth, back]: [B; 2], a: V::Value, amount: V::Value) -> V::Value {
    let zero = v.constant(0);
    let rest = v.binary(B::Sub, zero, amount);
    let (kept, wrapped) = (v.binary(forth, a, amount), v.binary(back, a, rest));
    v.binary(B::Or, kept, wrapped)
}

/// Rotating two copies of a word rotates each of them.
#[inline(always)]
fn rotate_word<V: Values>(v: &mut V, shifts: [B; 2], a: V::Value, amount: V::Value) -> V::Value {
    let (low, high) = (v.extract(a, 0, 32), v.with(B::Shl, a, 32));
    let both = v.binary(B::Or, high, low);
    let rotated = rotate(v, shifts, both, amount);
    v.sign_extend(rotated, 32)
}

/// The number of ones among the low `bits` bits, by adding neighbouring fields of doubling width.
#[inline(always)]
fn ones<V: Values>(v: &mut V, a: V::Value, bits: u32) -> V::Value {
    let mut sums = a;
    for width in (0..bits.ilog2()).map(|step| 1 << step) {
        let fields = even_fields(width) & low_mask(bits);
        let shifted = v.with(B::LShr, sums, width);
        let (even, odd) = (v.with(B::And, sums, fields), v.with(B::And, shifted, fields));
        sums = v.binary(B::Add, even, odd);
    }
    sums
}

#[inline(always)]
fn leading_zeros<V: Values>(v: &mut V, a: V::Value, bits: u32) -> V::Value {
    // Smear the highest one downwards; the zeros that remain are the leading ones.
    let mut smeared = v.with(B::And, a, low_mask(bits));
    for step in 0..bits.ilog2() {
        let shifted = v.with(B::LShr, smeared, 1 << step);
        smeared = v.binary(B::Or, smeared, shifted);
    }
    let leading = v.with(B::Xor, smeared, u64::MAX);
    ones(v, leading, bits)
}

#[inline(always)]
fn trailing_zeros<V: Values>(v: &mut V, a: V::Value, bits: u32) -> V::Value {
    let borrowed = v.with(B::Sub, a, 1);
    let trailing = inverted(v, B::And, borrowed, a);
    ones(v, trailing, bits)
}

#[inline(always)]
fn fill_nonzero_bytes<V: Values>(v: &mut V, a: V::Value) -> V::Value {
    const LOW_SEVEN: u64 = 0x7f7f_7f7f_7f7f_7f7f;
    // Adding 0x7f carries into the top bit of a byte just when one of its other bits is set.
    let low = v.with(B::And, a, LOW_SEVEN);
    let carried = v.with(B::Add, low, LOW_SEVEN);
    let any = v.binary(B::Or, carried, a);
    let tops = v.with(B::And, any, !LOW_SEVEN);
    let bottoms = v.with(B::LShr, tops, 7);
    v.with(B::Mul, bottoms, 0xff)
}

#[inline(always)]
fn reverse_bytes<V: Values>(v: &mut V, a: V::Value) -> V::Value {
    let mut reversed = v.extract(a, 56, 8);
    for position in 1..8 {
        let byte = v.extract(a, 56 - 8 * position, 8);
        let placed = v.with(B::Shl, byte, u64::from(8 * position));
        reversed = v.binary(B::Or, reversed, placed);
    }
    reversed
}

/// A mask of every other field of `width` bits: 0x5555…, 0x3333…, 0x0f0f… and so on.
const fn even_fields(width: u64) -> u64 {
    u64::MAX / ((1 << width) + 1)
}
