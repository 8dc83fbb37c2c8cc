//! The F and D extensions, exact to the bit and to the flag.
//!
//! Operations that only inspect or move bits are written over [`Values`](super::Values), in
//! `bits`, so they serve words and terms alike. Those that round are in `rounded` for words, and in
//! `encoded` for a solver.

mod bits;
mod encoded;
mod operation;
mod rounded;

#[cfg(test)]
pub mod tests;

pub use bits::float_bits;
pub use operation::Operation;

use serde::{Deserialize, Serialize};

use super::{Concrete, low_mask};

/// The bits of `fflags`.
mod flag {
    pub const INEXACT: u64 = 1;
    pub const UNDERFLOW: u64 = 2;
    pub const OVERFLOW: u64 = 4;
    pub const DIVIDE_BY_ZERO: u64 = 8;
    pub const INVALID: u64 = 16;
}

/// Runs an operation on the raw contents of `rs1`, `rs2` and `rs3`. Returns the raw contents of
/// `rd`, and the bits that it raises in `fflags`.
pub fn float(op: FloatOp, format: Format, rounding: Rounding, operands: [u64; 3]) -> (u64, u64) {
    float_bits(&mut Concrete, op, format, operands)
        .unwrap_or_else(|| rounded::compute(op, format, rounding, operands))
}

/// A floating-point operation on `a`, `b` and `c`, which come from `rs1`, `rs2` and `rs3`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
    Sqrt,
    /// `a * b + c`, rounded once.
    MulAdd,
    /// `a * b - c`
    MulSub,
    /// `-(a * b) + c`
    NegMulSub,
    /// `-(a * b) - c`
    NegMulAdd,
    /// To the instruction's format from the other one.
    Convert,
    ToInteger(Integer),
    FromInteger(Integer),
    /// `a` with the sign of `b`.
    SignCopy,
    /// `a` with the opposite of the sign of `b`.
    SignNegate,
    /// `a` with the product of both signs.
    SignXor,
    Min,
    Max,
    Eq,
    Less,
    LessEq,
    Classify,
    /// The bits, unchanged, to an integer register.
    MoveToInteger,
    MoveFromInteger,
}

impl FloatOp {
    /// How many operands it has.
    pub const fn arity(self) -> usize {
        use FloatOp::*;
        match self {
            MulAdd | MulSub | NegMulSub | NegMulAdd => 3,
            Sqrt | Convert | ToInteger(_) | FromInteger(_) => 1,
            Classify | MoveToInteger | MoveFromInteger => 1,
            _ => 2,
        }
    }

    /// Whether the instruction has a rounding mode. [`float_bits`] handles those that do not.
    pub const fn rounds(self) -> bool {
        use FloatOp::*;
        matches!(self, Add | Sub | Mul | Div | Sqrt | MulAdd | MulSub | NegMulSub | NegMulAdd)
            || matches!(self, Convert | ToInteger(_) | FromInteger(_))
    }
}

/// The integer side of a conversion.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
pub enum Integer {
    I32,
    U32,
    I64,
    U64,
}

/// IEEE 754's binary32 or binary64.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
pub enum Format {
    Single,
    Double,
}

impl Format {
    pub const fn bits(self) -> u32 {
        match self {
            Format::Single => 32,
            Format::Double => 64,
        }
    }

    const fn fraction_bits(self) -> u32 {
        match self {
            Format::Single => 23,
            Format::Double => 52,
        }
    }

    pub const fn sign_bit(self) -> u64 {
        1 << (self.bits() - 1)
    }

    const fn smallest_normal(self) -> u64 {
        1 << self.fraction_bits()
    }

    pub const fn infinity(self) -> u64 {
        self.sign_bit() - self.smallest_normal()
    }

    /// The only NaN that arithmetic yields, and the quiet NaN of least magnitude.
    const fn canonical_nan(self) -> u64 {
        self.infinity() | self.smallest_normal() >> 1
    }

    /// The ones that fill a register above a number of this format.
    const fn nan_box(self) -> u64 {
        !low_mask(self.bits())
    }
}

/// A rounding mode, in the order of its encoding.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
pub enum Rounding {
    NearestEven,
    TowardZero,
    Down,
    Up,
    /// To the nearest, with ties away from zero.
    NearestAway,
}

impl Rounding {
    /// The mode that a value of `frm` selects. With `None`, rounding dynamically is illegal.
    pub const fn from_bits(frm: u64) -> Option<Rounding> {
        match frm {
            0 => Some(Rounding::NearestEven),
            1 => Some(Rounding::TowardZero),
            2 => Some(Rounding::Down),
            3 => Some(Rounding::Up),
            4 => Some(Rounding::NearestAway),
            _ => None,
        }
    }
}
