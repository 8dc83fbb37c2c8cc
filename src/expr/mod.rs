//! Hash-consed bit-vector terms.
//!
//! Every term is a 64-bit word, like the registers that it stands for. A narrow value is a word
//! whose [`Range`] is small, so `x + 1` is the same term whether it came from `addi` or `addiw`,
//! and the bits that a term needs are read off its range when it goes to the SMT solver.
//!
//! Terms are shared between paths and say nothing about any one of them. Ids are reused after a
//! collection, so they never decide an order: operands are sorted by a structural hash.

mod arithmetic;
mod bits;
mod circuit;
mod collect;
mod compare;
mod division;
mod evaluate;
mod float;
mod lazy;
mod range;
mod select;
mod store;
#[cfg(test)]
pub mod tests;

pub use circuit::{Circuit, LANES};
pub use collect::{Marks, Roots};
pub use evaluate::Evaluator;
pub use range::Range;
pub use store::{Inputs, Terms};

use serde::{Deserialize, Serialize};

use crate::isa::{BinaryOp, Operation, low_mask, sign_extend};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TermId(u32);

impl TermId {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// The inverse of [`TermId::index`], for holders that pack an id into a word.
    #[inline]
    pub fn from_index(index: usize) -> Self {
        Self(index as u32)
    }
}

/// Inputs are numbered in the order of their declaration, and never collected.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct InputId(u32);

impl InputId {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TableId(u32);

/// The values that an input may take: `low`, `low + step`, … up to `high`, wrapping past 2^64.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Domain {
    pub low: u64,
    pub high: u64,
    pub step: u64,
}

impl Domain {
    pub const BYTE: Self = Self { low: 0, high: 255, step: 1 };

    /// Rounds `high` down onto the step. A step of 0 counts as 1.
    pub fn new(low: u64, high: u64, step: u64) -> Self {
        let step = step.max(1);
        let length = high.wrapping_sub(low);
        Self { low, high: low.wrapping_add(length - length % step), step }
    }

    /// What an input starts as in a witness.
    pub fn first_guess(self) -> u64 {
        if self.contains(0) { 0 } else { self.low }
    }

    pub fn contains(self, value: u64) -> bool {
        let distance = value.wrapping_sub(self.low);
        distance <= self.high.wrapping_sub(self.low) && distance.is_multiple_of(self.step)
    }
}

/// What a register or a memory cell holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Value {
    Known(u64),
    Term(TermId),
}

impl Value {
    pub const ZERO: Self = Self::Known(0);
    pub const ONE: Self = Self::Known(1);

    #[inline]
    pub fn known(self) -> Option<u64> {
        match self {
            Self::Known(value) => Some(value),
            Self::Term(_) => None,
        }
    }

    #[inline]
    pub fn term(self) -> Option<TermId> {
        match self {
            Self::Known(_) => None,
            Self::Term(term) => Some(term),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Kind {
    Input(InputId),
    Binary(BinaryOp),
    /// `bits` bits from bit `low` up, zero-extended.
    Extract {
        low: u32,
        bits: u32,
    },
    /// Copies the top one of this many low bits upwards.
    SignExtend(u32),
    /// `high << bits | low`, where `low` is known to fit in these bits.
    Concat(u32),
    /// `if condition { then } else { otherwise }`, where the condition is 0 or 1.
    Select,
    /// The table's entry at the operand, or 0 past its end.
    Lookup(TableId),
    /// Stands for what a piece of skipped code would have produced. The operands are the number of
    /// the piece and a serial number. No solver is ever asked about it.
    Lazy,
    /// The result of a floating-point operation, and the flags that it raises.
    Float(Operation),
    FloatFlags(Operation),
}

/// An operation and its operands. Unused operands are zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub kind: Kind,
    pub operands: [Value; 3],
}

impl Node {
    #[inline]
    fn unary(kind: Kind, a: Value) -> Self {
        Self { kind, operands: [a, Value::ZERO, Value::ZERO] }
    }

    #[inline]
    fn binary(op: BinaryOp, a: Value, b: Value) -> Self {
        Self { kind: Kind::Binary(op), operands: [a, b, Value::ZERO] }
    }

    pub fn children(&self) -> impl Iterator<Item = TermId> + use<> {
        self.operands.into_iter().filter_map(Value::term)
    }
}

impl Terms {
    /// The meaning of every operation. An input's value is passed as its first operand.
    #[inline(always)]
    pub fn apply(&self, kind: Kind, [a, b, c]: [u64; 3]) -> u64 {
        match kind {
            Kind::Input(_) | Kind::Lazy => a,
            Kind::Binary(op) => op.apply(a, b),
            Kind::Extract { low, bits } => a >> low & low_mask(bits),
            Kind::SignExtend(bits) => sign_extend(a, bits),
            Kind::Concat(bits) => a << bits | b,
            Kind::Select if a != 0 => b,
            Kind::Select => c,
            Kind::Float(operation) => operation.result([a, b, c]),
            Kind::FloatFlags(operation) => operation.compute([a, b, c]).1,
            Kind::Lookup(table) => self.table(table).get(a as usize).copied().unwrap_or(0),
        }
    }
}
