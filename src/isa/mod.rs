//! The instruction set: the RVA23U64 profile, plus `mret` and `wfi`.
//!
//! [`decode()`] turns bits into an [`Insn`] and [`disassemble()`] prints one. What an instruction
//! computes is written once, over the [`Values`] trait, so the concrete and the symbolic
//! interpreter cannot disagree. Nothing here knows about memory or control flow.

mod compressed;
mod decode;
mod disassemble;
mod float;
mod insn;
mod mnemonic;
mod register;
mod semantics;
mod values;
pub mod vector;

#[cfg(test)]
mod tests;

pub use decode::{decode, length, sweep};
pub use disassemble::disassemble;
#[cfg(test)]
pub use float::tests as float_tests;
pub use float::{FloatOp, Format, Integer, Operation, Rounder, Rounding};
pub use float::{boxed, composed, float, float_bits, float_on_host, unboxed};
pub use insn::{Alu, Amo, CACHE_BLOCK, CacheOp, Cond, CsrOp, CsrSource, Extension, Insn, Op, Size};
pub use register::Reg;
pub use semantics::{alu, amo, condition, extend};
pub use values::{BinaryOp, Concrete, Values, low_mask, sign_extend};
pub use vector::Vector;
