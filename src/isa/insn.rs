//! Decoded instructions. A compressed instruction is held as its expansion, so only the decoder
//! knows about encodings.

use super::{FloatOp, Format, Reg, Rounding, Vector};

/// In bytes.
pub const CACHE_BLOCK: u64 = 64;

/// One instruction. Registers that it does not use are [`Reg::ZERO`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Insn {
    pub op: Op,
    pub rd: Reg,
    pub rs1: Reg,
    pub rs2: Reg,
    pub rs3: Reg,
    /// Sign-extended and scaled, ready to use. Zero when there is no immediate.
    pub imm: i64,
    /// The length of the encoding in bytes: 2 or 4.
    pub len: u8,
}

impl Insn {
    /// A full-length instruction with up to two sources.
    pub(super) const fn new(op: Op, rd: Reg, rs1: Reg, rs2: Reg, imm: i64) -> Insn {
        Insn { op, rd, rs1, rs2, rs3: Reg::ZERO, imm, len: 4 }
    }

    /// An instruction without operands.
    pub(super) const fn bare(op: Op) -> Insn {
        Insn::new(op, Reg::ZERO, Reg::ZERO, Reg::ZERO, 0)
    }

    /// By the convention that `ra` and `t0` are the link registers.
    pub fn is_call(&self) -> bool {
        matches!(self.op, Op::Jal | Op::Jalr) && matches!(self.rd, Reg::RA | Reg::T0)
    }

    pub fn is_return(&self) -> bool {
        self.op == Op::Jalr && self.rd == Reg::ZERO && matches!(self.rs1, Reg::RA | Reg::T0)
    }

    pub fn only_reads_csr(&self) -> bool {
        use {CsrOp::*, CsrSource::*};
        self.rs1 == Reg::ZERO && matches!(self.op, Op::Csr(Set | Clear, Register | Immediate(0)))
    }

    /// The extension that defines the instruction's full-length form, as `-march` spells it.
    pub fn extension(&self) -> &'static str {
        let moves_float = self.rd.is_float() || self.rs2.is_float();
        match self.op {
            Op::Alu(op) | Op::AluImm(op) => op.extension(),
            Op::Load(size, _) | Op::Store(size) if moves_float => {
                ["", "zfhmin", "f", "d"][size as usize]
            }
            Op::Float(op, format, _) => op.extension(format),
            Op::Vector(vector) => vector.extension(),
            Op::Cache(CacheOp::Zero) => "zicboz",
            Op::Cache(_) => "zicbom",
            Op::MayBe(0) => "zcmop",
            Op::MayBe(_) => "zimop",
            Op::WaitForStore => "zawrs",
            Op::LoadReserved(_) | Op::StoreConditional(_) | Op::Amo(..) => "a",
            Op::Csr(..) => "zicsr",
            Op::FenceI => "zifencei",
            _ => "i",
        }
    }
}

/// What an instruction does.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Op {
    /// `rd = rs1 op rs2`
    Alu(Alu),
    /// `rd = rs1 op imm`. Unary operations are here too, and ignore `imm`.
    AluImm(Alu),
    /// `rd = imm`
    Lui,
    /// `rd = pc + imm`
    Auipc,
    /// `rd = memory[rs1 + imm]`, where `rd` may be a floating-point register.
    Load(Size, Extension),
    /// `memory[rs1 + imm] = rs2`, where `rs2` may be a floating-point register.
    Store(Size),
    Branch(Cond),
    Jal,
    Jalr,
    /// Like the other atomic instructions, it drops its ordering bits: there is one hart.
    LoadReserved(Size),
    StoreConditional(Size),
    Amo(Amo, Size),
    /// `None` stands for the dynamic rounding mode, the one in `frm`.
    Float(FloatOp, Format, Option<Rounding>),
    /// `imm` is the number of the CSR.
    Csr(CsrOp, CsrSource),
    /// The instruction's registers are the scalar ones that it uses.
    Vector(Vector),
    /// On the cache block that holds `rs1`.
    Cache(CacheOp),
    /// `rd = 0`, until some extension gives it a meaning. It has so many sources, and `imm` is its
    /// number.
    MayBe(u8),
    /// It may end at any time, and so does at once. `imm` is 1 if it has a short timeout.
    WaitForStore,
    Fence,
    FenceI,
    Ecall,
    Ebreak,
    Mret,
    Wfi,
    /// The two encodings that are illegal for ever, which compilers emit as a trap.
    Unimp,
}

/// The width of a memory access.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Size {
    Byte,
    Half,
    Word,
    Double,
}

impl Size {
    pub const ALL: [Size; 4] = [Size::Byte, Size::Half, Size::Word, Size::Double];

    #[inline]
    pub const fn bytes(self) -> u64 {
        1 << self as u32
    }

    #[inline]
    pub const fn bits(self) -> u32 {
        8 << self as u32
    }
}

/// How a load fills the rest of its register. Loads of a whole register say `Zero`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Extension {
    Zero,
    Sign,
    /// With ones, which makes a single look like a NaN to double-precision instructions.
    NanBox,
}

/// The comparison of a conditional branch.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Cond {
    Eq,
    Ne,
    Lt,
    Ge,
    Ltu,
    Geu,
}

/// How an atomic memory operation combines the old value with its operand.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Amo {
    Swap,
    Add,
    Xor,
    And,
    Or,
    Min,
    Max,
    Minu,
    Maxu,
}

/// In the order of their encodings, but for the last.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum CacheOp {
    Inval,
    Clean,
    Flush,
    Zero,
}

/// What a CSR instruction does with the bits of its source.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum CsrOp {
    Write,
    Set,
    Clear,
}

/// Where a CSR instruction takes its bits from: `rs1`, or five bits of the encoding.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum CsrSource {
    Register,
    Immediate(u8),
}

/// Declares [`Alu`] and its tables from one list, so that they cannot drift apart.
macro_rules! alu_operations {
    ($($extension:literal: $($name:ident)*;)*) => {
        /// An integer operation, named after its instruction. A `W` form works on the low 32 bits
        /// and sign-extends its result; a `Uw` form zero-extends its first operand from 32 bits.
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        pub enum Alu {
            $($($name,)*)*
        }

        impl Alu {
            /// Every operation, each at the index `op as usize`.
            pub const ALL: [Alu; [$($(Alu::$name,)*)*].len()] = [$($(Alu::$name,)*)*];

            const fn extension(self) -> &'static str {
                match self {
                    $($(Alu::$name)|* => $extension,)*
                }
            }
        }
    };
}

alu_operations! {
    "i": Add Sub Sll Slt Sltu Xor Srl Sra Or And AddW SubW SllW SrlW SraW;
    "m": Mul Mulh Mulhsu Mulhu MulW Div Divu Rem Remu DivW DivuW RemW RemuW;
    "zba": Sh1Add Sh2Add Sh3Add AddUw Sh1AddUw Sh2AddUw Sh3AddUw SllUw;
    "zbb": Andn Orn Xnor Clz ClzW Ctz CtzW Cpop CpopW Max Maxu Min Minu
           SextB SextH ZextH Rol RolW Ror RorW OrcB Rev8;
    "zbs": Bclr Bext Binv Bset;
    "zicond": CzeroEqz CzeroNez;
}

impl Alu {
    /// For a division or remainder, how many low bits of the second operand are the divisor.
    #[inline]
    pub const fn divisor_bits(self) -> Option<u32> {
        match self {
            Alu::Div | Alu::Divu | Alu::Rem | Alu::Remu => Some(64),
            Alu::DivW | Alu::DivuW | Alu::RemW | Alu::RemuW => Some(32),
            _ => None,
        }
    }

    /// Whether the second operand is ignored.
    pub const fn is_unary(self) -> bool {
        use Alu::*;
        matches!(self, Clz | ClzW | Ctz | CtzW | Cpop | CpopW | SextB | SextH | ZextH | OrcB | Rev8)
    }
}
