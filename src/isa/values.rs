//! The few operations on 64-bit words from which every instruction is built. A domain that
//! implements [`Values`] gets the meaning of the whole instruction set.

use serde::{Deserialize, Serialize};

/// An operation on two words. All are total, with RISC-V's results at the edges.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug, Serialize, Deserialize)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    /// The upper half of the signed product.
    MulHigh,
    MulHighUnsigned,
    /// Division by zero gives all ones.
    UDiv,
    /// The remainder by zero is the dividend.
    URem,
    /// Division by zero gives -1 whatever the dividend's sign, and overflow wraps.
    SDiv,
    /// The remainder has the dividend's sign. By zero, it is the dividend.
    SRem,
    And,
    Or,
    Xor,
    /// Like the other shifts, it uses the low six bits of the amount.
    Shl,
    LShr,
    AShr,
    /// Like the other comparisons, it gives 0 or 1.
    Eq,
    ULess,
    SLess,
}

impl BinaryOp {
    #[inline(always)]
    pub fn apply(self, a: u64, b: u64) -> u64 {
        let (signed_a, signed_b) = (a as i64, b as i64);
        match self {
            BinaryOp::Add => a.wrapping_add(b),
            BinaryOp::Sub => a.wrapping_sub(b),
            BinaryOp::Mul => a.wrapping_mul(b),
            BinaryOp::MulHigh => ((i128::from(signed_a) * i128::from(signed_b)) >> 64) as u64,
            BinaryOp::MulHighUnsigned => ((u128::from(a) * u128::from(b)) >> 64) as u64,
            BinaryOp::UDiv | BinaryOp::SDiv if b == 0 => u64::MAX,
            BinaryOp::URem | BinaryOp::SRem if b == 0 => a,
            BinaryOp::UDiv => a / b,
            BinaryOp::URem => a % b,
            BinaryOp::SDiv => signed_a.wrapping_div(signed_b) as u64,
            BinaryOp::SRem => signed_a.wrapping_rem(signed_b) as u64,
            BinaryOp::And => a & b,
            BinaryOp::Or => a | b,
            BinaryOp::Xor => a ^ b,
            BinaryOp::Shl => a << (b & 63),
            BinaryOp::LShr => a >> (b & 63),
            BinaryOp::AShr => (signed_a >> (b & 63)) as u64,
            BinaryOp::Eq => u64::from(a == b),
            BinaryOp::ULess => u64::from(a < b),
            BinaryOp::SLess => u64::from(signed_a < signed_b),
        }
    }
}

/// A word whose low `bits` bits are set, for `bits` from 0 to 64.
#[inline(always)]
pub const fn low_mask(bits: u32) -> u64 {
    if bits >= 64 { u64::MAX } else { (1 << bits) - 1 }
}

/// The low `bits` bits of `value` as a signed number, for `bits` from 1 to 64.
#[inline(always)]
pub const fn sign_extend(value: u64, bits: u32) -> u64 {
    let unused = 64u32.wrapping_sub(bits);
    (value as i64).wrapping_shl(unused).wrapping_shr(unused) as u64
}

/// A domain in which instructions can be evaluated. Every value stands for a 64-bit word.
pub trait Values {
    type Value: Copy;

    fn constant(&mut self, value: u64) -> Self::Value;

    fn binary(&mut self, op: BinaryOp, a: Self::Value, b: Self::Value) -> Self::Value;

    /// The `bits` bits from bit `low` upwards, zero-extended.
    fn extract(&mut self, value: Self::Value, low: u32, bits: u32) -> Self::Value;

    /// The low `bits` bits, sign-extended.
    fn sign_extend(&mut self, value: Self::Value, bits: u32) -> Self::Value;

    /// `then` if `condition` is 1, and `otherwise` if it is 0.
    fn select(
        &mut self,
        condition: Self::Value,
        then: Self::Value,
        otherwise: Self::Value,
    ) -> Self::Value;
}

/// Shorthand that keeps the semantics close to their formulas.
pub(super) trait Shorthand: Values {
    /// `a op constant`
    #[inline(always)]
    fn with(&mut self, op: BinaryOp, a: Self::Value, constant: u64) -> Self::Value {
        let b = self.constant(constant);
        self.binary(op, a, b)
    }

    /// The negation of a value that is 0 or 1.
    #[inline(always)]
    fn not(&mut self, condition: Self::Value) -> Self::Value {
        self.with(BinaryOp::Xor, condition, 1)
    }

    /// `constant` if `condition` is 1, and `otherwise` if it is 0.
    #[inline(always)]
    fn constant_if(
        &mut self,
        condition: Self::Value,
        constant: u64,
        otherwise: Self::Value,
    ) -> Self::Value {
        let then = self.constant(constant);
        self.select(condition, then, otherwise)
    }
}

impl<V: Values> Shorthand for V {}

/// Plain machine words.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Concrete;

impl Values for Concrete {
    type Value = u64;

    #[inline(always)]
    fn constant(&mut self, value: u64) -> u64 {
        value
    }

    #[inline(always)]
    fn binary(&mut self, op: BinaryOp, a: u64, b: u64) -> u64 {
        op.apply(a, b)
    }

    #[inline(always)]
    fn extract(&mut self, value: u64, low: u32, bits: u32) -> u64 {
        value.unbounded_shr(low) & low_mask(bits)
    }

    #[inline(always)]
    fn sign_extend(&mut self, value: u64, bits: u32) -> u64 {
        sign_extend(value, bits)
    }

    #[inline(always)]
    fn select(&mut self, condition: u64, then: u64, otherwise: u64) -> u64 {
        if condition != 0 { then } else { otherwise }
    }
}
