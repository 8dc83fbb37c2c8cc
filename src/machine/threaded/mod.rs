//! The fast path: threaded code for instructions that see only concrete words.
//!
//! Each entry names a handler that does its work and tail-calls the next entry's. Common pairs of
//! instructions share one handler. Whatever is out of the ordinary (a symbolic operand, a word
//! whose flags are set, an exit that is not linked yet) makes the handler stop before it has any
//! effect, and the general interpreter executes that one instruction.

pub mod assists;
mod cursor;
mod duties;
mod handlers;
mod translate;

pub use cursor::Threaded;

use std::cell::Cell;

use super::calls::Calls;
use super::compiled::Context;
use super::hart::Hart;
use super::memory::Memory;
use super::shadow::Shadows;
use super::strings;
use crate::isa::{Alu, Cond, Extension, Reg, Size};

/// Everything that the handlers touch.
#[derive(Default)]
pub struct Core {
    pub hart: Hart,
    pub memory: Memory,
    pub calls: Calls,
    pub shadows: Shadows,
    pub cells: strings::Cells,
    /// A return from this depth or less is left to the general interpreter.
    pub floor: usize,
    /// Instructions left in this burst, counted at the end of each block.
    pub fuel: u64,
    /// Instructions beyond the burst, which only compiled code may run.
    pub reserve: u64,
    /// What has been run here, since the hot blocks were last looked at.
    pub slow_work: u64,
    pub context: Context,
}

struct Entry {
    handler: handlers::Handler,
    /// The registers that the instruction reads.
    reads: u64,
    /// The immediate; for a jump or branch, its own address.
    word: u64,
    /// The distances in bytes to the blocks after it, not taken and taken. Odd until linked.
    links: [i32; 2],
    /// The immediate of an indirect jump.
    offset: i16,
    /// For the last of a block, how often that has been left other than by compiled code.
    heat: Cell<u16>,
    /// Whether it has moved a term, or compiled code has wrongly counted on its flags.
    is_awkward: Cell<bool>,
    /// For the last of a block, how many instructions that has.
    count: u8,
    length: u8,
    rd: Reg,
    rs1: Reg,
    rs2: Reg,
    /// An index into `KINDS`.
    kind: u8,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Linkage {
    None,
    Call,
    Return,
}

/// What a handler is specialised for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Alu(Alu),
    AluImm(Alu),
    Constant,
    Load(Size, Extension),
    Store(Size),
    Branch(Cond),
    Direct(Linkage),
    Indirect(Linkage),
    Nothing,
    Defer,
}

impl Kind {
    /// Where it first is in `KINDS`.
    fn index(self) -> u8 {
        let index = COMMON.iter().position(|&common| common == self).or(match self {
            Self::Alu(op) => Some(COMMON.len() + 2 * op as usize),
            Self::AluImm(op) => Some(COMMON.len() + 2 * op as usize + 1),
            _ => None,
        });
        index.expect("every kind is listed") as u8
    }

    /// Whether it is left to the general interpreter when its first or its second operand is an
    /// address in a [cell](strings).
    pub const fn may_relate(self) -> [bool; 2] {
        match self {
            Self::AluImm(Alu::Xor) => [true, false],
            Self::Alu(op) => [false, strings::relates(op)],
            Self::Branch(_) => [false, true],
            _ => [false; 2],
        }
    }

    /// Whether its handler may go on to the entry after it.
    const fn falls_through(self) -> bool {
        !matches!(self, Self::Branch(_) | Self::Direct(_) | Self::Indirect(_) | Self::Defer)
    }
}

/// The first `FUSED` kinds are fused in pairs, of which the first `STRAIGHT` do not end a block.
const STRAIGHT: usize = 16;
const FUSED: usize = 24;

#[rustfmt::skip]
const COMMON: [Kind; 36] = {
    use {Extension::*, Kind::*, Size::*, crate::isa::Alu::*};
    [
        Load(Double, Zero), Store(Double), AluImm(Add), Alu(Add),
        Constant, AluImm(Sll), Load(Word, Sign), Store(Word),
        Alu(Sub), Alu(Mul), Alu(Sltu), AluImm(AddW),
        Load(Byte, Zero), AluImm(Srl), AluImm(And), Alu(Xor),

        Branch(Cond::Eq), Branch(Cond::Ne), Branch(Cond::Lt), Branch(Cond::Ge),
        Branch(Cond::Ltu), Branch(Cond::Geu), Direct(Linkage::None), Indirect(Linkage::Return),

        Load(Byte, Sign), Load(Half, Zero), Load(Half, Sign), Load(Word, Zero),
        Load(Word, NanBox), Store(Byte), Store(Half), Direct(Linkage::Call),
        Indirect(Linkage::None), Indirect(Linkage::Call), Nothing, Defer,
    ]
};

const KINDS: [Kind; 168] = {
    let mut kinds = [Kind::Defer; 168];
    kinds.split_at_mut(COMMON.len()).0.copy_from_slice(&COMMON);
    let mut at = 0;
    while at < Alu::ALL.len() {
        kinds[COMMON.len() + 2 * at] = Kind::Alu(Alu::ALL[at]);
        kinds[COMMON.len() + 2 * at + 1] = Kind::AluImm(Alu::ALL[at]);
        at += 1;
    }
    kinds
};

impl Entry {
    #[inline(always)]
    fn warm(&self) {
        self.heat.update(|heat| heat.saturating_add(1));
    }

    #[inline]
    fn kind(&self) -> Kind {
        KINDS.as_slice()[usize::from(self.kind)]
    }
}
