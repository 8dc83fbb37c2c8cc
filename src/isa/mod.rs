//! The instruction set: RV64GC with Zba, Zbb and Zbs, plus `mret` and `wfi`.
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

#[cfg(test)]
mod tests;

pub use decode::{decode, length, sweep};
pub use disassemble::disassemble;
#[cfg(test)]
pub use float::tests as float_tests;
pub use float::{FloatOp, Format, Integer, Operation, Rounding, float, float_bits};
pub use insn::{Alu, Amo, Cond, CsrOp, CsrSource, Extension, Insn, Op, Size};
pub use register::Reg;
pub use semantics::{alu, amo, condition, extend};
pub use values::{BinaryOp, Concrete, Values, low_mask, sign_extend};
