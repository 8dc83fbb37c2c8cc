//! The extensions F, D, Zfa and Zfhmin, exact to the bit and to the flag.
//!
//! Operations that only inspect or move bits are written over [`Values`](super::Values), in
//! `bits`, so they serve words and terms alike. Those that round are in `rounded` for words, and in
//! `encoded` for a solver.

mod bits;
mod composed;
mod encoded;
mod estimates;
mod host;
mod operation;
mod rounded;

#[cfg(test)]
pub mod tests;

pub use bits::{boxed, float_bits, unboxed};
pub use composed::{Rounder, composed};
pub use host::float_on_host;
pub use operation::Operation;

use serde::{Deserialize, Serialize};

use super::{Concrete, low_mask};

/// The bits of `fflags`.
pub(super) mod flag {
    pub const INEXACT: u64 = 1;
    pub const UNDERFLOW: u64 = 2;
    pub const OVERFLOW: u64 = 4;
    pub const DIVIDE_BY_ZERO: u64 = 8;
    pub const INVALID: u64 = 16;
}

/// What `fli` loads. The second stands for the format's least normal number.
#[rustfmt::skip]
pub(super) const CONSTANTS: [f32; 32] = [
    -1.0, f32::MIN_POSITIVE, 1.0 / 65536.0, 1.0 / 32768.0, 1.0 / 256.0, 1.0 / 128.0, 0.0625, 0.125,
    0.25, 0.3125, 0.375, 0.4375, 0.5, 0.625, 0.75, 0.875, 1.0, 1.25, 1.5, 1.75, 2.0, 2.5, 3.0, 4.0,
    8.0, 16.0, 128.0, 256.0, 32768.0, 65536.0, f32::INFINITY, f32::NAN,
];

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
    /// To the instruction's format from this one.
    Convert(Format),
    ToInteger(Integer),
    /// To the low 32 bits of the integer, however large that is.
    ToIntegerModular,
    FromInteger(Integer),
    /// To a whole number in the same format.
    Round,
    /// The same, with the flag for an inexact result.
    RoundNoting,
    /// `1 / a` to seven bits, as the vector extension defines it.
    Reciprocal,
    /// The same for `1 / sqrt(a)`.
    ReciprocalRoot,
    /// By its index.
    Constant(u8),
    /// `a` with the sign of `b`.
    SignCopy,
    /// `a` with the opposite of the sign of `b`.
    SignNegate,
    /// `a` with the product of both signs.
    SignXor,
    Min,
    Max,
    /// With these two, a NaN wins.
    MinNan,
    MaxNan,
    Eq,
    Less,
    LessEq,
    /// With these two, a quiet NaN raises no flag.
    LessQuiet,
    LessEqQuiet,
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
            Sqrt | Convert(_) | ToInteger(_) | FromInteger(_) => 1,
            ToIntegerModular | Round | RoundNoting | Reciprocal | ReciprocalRoot => 1,
            Classify | MoveToInteger | MoveFromInteger => 1,
            _ => 2,
        }
    }

    /// Whether the instruction has a rounding mode. [`float_bits`] handles those that do not.
    pub const fn rounds(self) -> bool {
        use FloatOp::*;
        matches!(self, Add | Sub | Mul | Div | Sqrt | MulAdd | MulSub | NegMulSub | NegMulAdd)
            || matches!(self, Convert(_) | ToInteger(_) | ToIntegerModular | FromInteger(_))
            || matches!(self, Round | RoundNoting | Reciprocal | ReciprocalRoot)
    }

    pub(super) const fn extension(self, format: Format) -> &'static str {
        use FloatOp::*;
        match (self, format) {
            (ToIntegerModular | Round | RoundNoting | Constant(_), _) => "zfa",
            (MinNan | MaxNan | LessQuiet | LessEqQuiet, _) => "zfa",
            (Convert(Format::Half), _) | (_, Format::Half) => "zfhmin",
            (Convert(_), _) | (_, Format::Double) => "d",
            _ => "f",
        }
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

/// IEEE 754's binary32, binary64 or binary16. The last is only moved and converted.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
pub enum Format {
    Single,
    Double,
    Half,
}

impl Format {
    /// The one of so many bits, or else the nearest.
    pub const fn of(bits: u32) -> Self {
        match bits {
            ..32 => Format::Half,
            32 => Format::Single,
            _ => Format::Double,
        }
    }

    pub const fn bits(self) -> u32 {
        match self {
            Format::Single => 32,
            Format::Double => 64,
            Format::Half => 16,
        }
    }

    const fn fraction_bits(self) -> u32 {
        match self {
            Format::Single => 23,
            Format::Double => 52,
            Format::Half => 10,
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
