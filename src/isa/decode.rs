//! The decoder for 32-bit encodings, after the opcode map of the unprivileged specification.
//! Every reserved encoding is refused, so that running into data is noticed early.

use super::{
    Alu, Amo, CacheOp, Cond, CsrOp, CsrSource, Extension, FloatOp, Format, Insn, Integer, Op, Reg,
    Rounding, Size, compressed, sign_extend, vector,
};

/// The length in bytes of the instruction that starts with these 16 bits.
pub const fn length(first_half: u16) -> u8 {
    if first_half & 0b11 == 0b11 { 4 } else { 2 }
}

/// The instruction that starts in the low bits of `bits`, unless it is reserved or unsupported.
pub fn decode(bits: u32) -> Option<Insn> {
    match length(bits as u16) {
        2 => compressed::decode(Bits(bits & 0xffff)),
        _ => full_length(Bits(bits)),
    }
}

/// An encoding, read in the specification's notation.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(super) struct Bits(u32);

impl Bits {
    /// Bits `high` down to `low`, both included.
    pub const fn at(self, high: u32, low: u32) -> u32 {
        (self.0 >> low) & (u32::MAX >> (31 - (high - low)))
    }

    /// A scattered immediate: the `(high, low)` fields joined from the most significant down,
    /// then `zeros` implied zero bits.
    pub fn unsigned(self, fields: &[(u32, u32)], zeros: u32) -> i64 {
        let join = |value, &(high, low)| value << (high - low + 1) | i64::from(self.at(high, low));
        fields.iter().fold(0, join) << zeros
    }

    /// As [`Bits::unsigned`], but the first bit is a sign.
    pub fn signed(self, fields: &[(u32, u32)], zeros: u32) -> i64 {
        let width: u32 = fields.iter().map(|(high, low)| high - low + 1).sum();
        sign_extend(self.unsigned(fields, zeros) as u64, width + zeros) as i64
    }

    /// The integer register whose number starts at bit `low`.
    pub const fn x(self, low: u32) -> Reg {
        Reg::x((self.0 >> low) as u8)
    }

    /// The floating-point register whose number starts at bit `low`.
    pub const fn f(self, low: u32) -> Reg {
        Reg::f((self.0 >> low) as u8)
    }

    pub const fn funct3(self) -> u32 {
        self.at(14, 12)
    }
}

// Where the register fields start.
const RD: u32 = 7;
const RS1: u32 = 15;
const RS2: u32 = 20;
const RS3: u32 = 27;

const NONE: Reg = Reg::ZERO;
const FORMATS: [Format; 3] = [Format::Single, Format::Double, Format::Half];

fn full_length(b: Bits) -> Option<Insn> {
    let (rd, rs1, rs2) = (b.x(RD), b.x(RS1), b.x(RS2));
    let imm = b.signed(&[(31, 20)], 0);
    let upper = |op| Insn::new(op, rd, NONE, NONE, b.signed(&[(31, 12)], 12));
    let load = |size, extension, rd| Insn::new(Op::Load(size, extension), rd, rs1, NONE, imm);
    let store =
        |size, rs2| Insn::new(Op::Store(size), NONE, rs1, rs2, b.signed(&[(31, 25), (11, 7)], 0));
    let size = Size::ALL[b.at(13, 12) as usize];

    Some(match (b.at(6, 0), b.funct3()) {
        (0x03, 0..=2) => load(size, Extension::Sign, rd),
        (0x03, 3..=6) => load(size, Extension::Zero, rd),
        (0x07, 1 | 2) => load(size, Extension::NanBox, b.f(RD)),
        (0x07, 3) => load(size, Extension::Zero, b.f(RD)),
        (0x0f, 0) => Insn::bare(Op::Fence),
        (0x0f, 1) => Insn::bare(Op::FenceI),
        (0x0f, 2) if rd == NONE => {
            let ops = [CacheOp::Inval, CacheOp::Clean, CacheOp::Flush];
            let op = if imm == 4 { CacheOp::Zero } else { *ops.get(imm as usize)? };
            Insn::new(Op::Cache(op), NONE, rs1, NONE, 0)
        }
        (0x13, _) => immediate(b)?,
        (0x17, _) => upper(Op::Auipc),
        (0x1b, _) => immediate_word(b)?,
        (0x23, 0..=3) => store(size, rs2),
        (0x27, 1..=3) => store(size, b.f(RS2)),
        (0x2f, 2 | 3) => Insn::new(atomic(b, size)?, rd, rs1, rs2, 0),
        (0x33, _) => Insn::new(Op::Alu(register(b)?), rd, rs1, rs2, 0),
        (0x37, _) => upper(Op::Lui),
        (0x3b, 4) if imm == 0x080 => Insn::new(Op::AluImm(Alu::ZextH), rd, rs1, NONE, 0),
        (0x3b, _) => Insn::new(Op::Alu(register_word(b)?), rd, rs1, rs2, 0),
        (0x43, _) => fused(b, FloatOp::MulAdd)?,
        (0x47, _) => fused(b, FloatOp::MulSub)?,
        (0x4b, _) => fused(b, FloatOp::NegMulSub)?,
        (0x4f, _) => fused(b, FloatOp::NegMulAdd)?,
        (0x53, _) => floating(b)?,
        (0x07 | 0x27, 0 | 5..) | (0x57, _) => vector::decode(b)?,
        (0x63, _) => branch(b)?,
        (0x67, 0) => Insn::new(Op::Jalr, rd, rs1, NONE, imm),
        (0x6f, _) => {
            let offset = b.signed(&[(31, 31), (19, 12), (20, 20), (30, 21)], 1);
            Insn::new(Op::Jal, rd, NONE, NONE, offset)
        }
        (0x73, 4) => may_be(b)?,
        (0x73, _) => system(b)?,
        _ => return None,
    })
}

fn immediate(b: Bits) -> Option<Insn> {
    use Alu::*;
    let (imm, shift) = (b.signed(&[(31, 20)], 0), b.unsigned(&[(25, 20)], 0));
    let (op, imm) = match (b.funct3(), b.at(31, 26), shift) {
        (0, ..) => (Add, imm),
        (2, ..) => (Slt, imm),
        (3, ..) => (Sltu, imm),
        (4, ..) => (Xor, imm),
        (6, ..) => (Or, imm),
        (7, ..) => (And, imm),
        (1, 0x00, _) => (Sll, shift),
        (1, 0x0a, _) => (Bset, shift),
        (1, 0x12, _) => (Bclr, shift),
        (1, 0x1a, _) => (Binv, shift),
        (1, 0x18, 0) => (Clz, 0),
        (1, 0x18, 1) => (Ctz, 0),
        (1, 0x18, 2) => (Cpop, 0),
        (1, 0x18, 4) => (SextB, 0),
        (1, 0x18, 5) => (SextH, 0),
        (5, 0x00, _) => (Srl, shift),
        (5, 0x10, _) => (Sra, shift),
        (5, 0x12, _) => (Bext, shift),
        (5, 0x18, _) => (Ror, shift),
        (5, 0x0a, 0x07) => (OrcB, 0),
        (5, 0x1a, 0x38) => (Rev8, 0),
        _ => return None,
    };
    Some(Insn::new(Op::AluImm(op), b.x(RD), b.x(RS1), NONE, imm))
}

fn immediate_word(b: Bits) -> Option<Insn> {
    use Alu::*;
    let shift = b.unsigned(&[(25, 20)], 0);
    let (op, imm) = match (b.funct3(), b.at(31, 26), shift) {
        (0, ..) => (AddW, b.signed(&[(31, 20)], 0)),
        (1, 0x00, ..32) => (SllW, shift),
        (1, 0x02, _) => (SllUw, shift),
        (1, 0x18, 0) => (ClzW, 0),
        (1, 0x18, 1) => (CtzW, 0),
        (1, 0x18, 2) => (CpopW, 0),
        (5, 0x00, ..32) => (SrlW, shift),
        (5, 0x10, ..32) => (SraW, shift),
        (5, 0x18, ..32) => (RorW, shift),
        _ => return None,
    };
    Some(Insn::new(Op::AluImm(op), b.x(RD), b.x(RS1), NONE, imm))
}

fn register(b: Bits) -> Option<Alu> {
    use Alu::*;
    Some(match (b.at(31, 25), b.funct3() as usize) {
        (0x00, n) => [Add, Sll, Slt, Sltu, Xor, Srl, Or, And][n],
        (0x01, n) => [Mul, Mulh, Mulhsu, Mulhu, Div, Divu, Rem, Remu][n],
        (0x05, n @ 4..) => [Min, Minu, Max, Maxu][n - 4],
        (0x07, 5) => CzeroEqz,
        (0x07, 7) => CzeroNez,
        (0x10, 2) => Sh1Add,
        (0x10, 4) => Sh2Add,
        (0x10, 6) => Sh3Add,
        (0x14, 1) => Bset,
        (0x20, 0) => Sub,
        (0x20, n @ 4..) => [Xnor, Sra, Orn, Andn][n - 4],
        (0x24, 1) => Bclr,
        (0x24, 5) => Bext,
        (0x30, 1) => Rol,
        (0x30, 5) => Ror,
        (0x34, 1) => Binv,
        _ => return None,
    })
}

fn register_word(b: Bits) -> Option<Alu> {
    use Alu::*;
    Some(match (b.at(31, 25), b.funct3() as usize) {
        (0x00, 0) => AddW,
        (0x00, 1) => SllW,
        (0x00, 5) => SrlW,
        (0x01, 0) => MulW,
        (0x01, n @ 4..) => [DivW, DivuW, RemW, RemuW][n - 4],
        (0x04, 0) => AddUw,
        (0x10, 2) => Sh1AddUw,
        (0x10, 4) => Sh2AddUw,
        (0x10, 6) => Sh3AddUw,
        (0x20, 0) => SubW,
        (0x20, 5) => SraW,
        (0x30, 1) => RolW,
        (0x30, 5) => RorW,
        _ => return None,
    })
}

fn branch(b: Bits) -> Option<Insn> {
    let cond = match b.funct3() as usize {
        0 => Cond::Eq,
        1 => Cond::Ne,
        n @ 4.. => [Cond::Lt, Cond::Ge, Cond::Ltu, Cond::Geu][n - 4],
        _ => return None,
    };
    let offset = b.signed(&[(31, 31), (7, 7), (30, 25), (11, 8)], 1);
    Some(Insn::new(Op::Branch(cond), NONE, b.x(RS1), b.x(RS2), offset))
}

fn atomic(b: Bits, size: Size) -> Option<Op> {
    use Amo::*;
    match b.at(31, 27) as usize {
        1 => Some(Op::Amo(Swap, size)),
        2 if b.x(RS2) == Reg::ZERO => Some(Op::LoadReserved(size)),
        3 => Some(Op::StoreConditional(size)),
        n if n % 4 == 0 => Some(Op::Amo([Add, Xor, Or, And, Min, Max, Minu, Maxu][n / 4], size)),
        _ => None,
    }
}

fn system(b: Bits) -> Option<Insn> {
    let op = match (b.0, b.at(13, 12)) {
        (0x0000_0073, _) => return Some(Insn::bare(Op::Ecall)),
        (0x0010_0073, _) => return Some(Insn::bare(Op::Ebreak)),
        (0x00d0_0073 | 0x01d0_0073, _) => {
            return Some(Insn { imm: b.at(24, 24).into(), ..Insn::bare(Op::WaitForStore) });
        }
        (0x1050_0073, _) => return Some(Insn::bare(Op::Wfi)),
        (0x3020_0073, _) => return Some(Insn::bare(Op::Mret)),
        (0xc000_1073, _) => return Some(Insn::bare(Op::Unimp)),
        (_, 1) => CsrOp::Write,
        (_, 2) => CsrOp::Set,
        (_, 3) => CsrOp::Clear,
        _ => return None,
    };
    let (source, rs1) = match b.at(14, 14) {
        0 => (CsrSource::Register, b.x(RS1)),
        _ => (CsrSource::Immediate(b.at(19, 15) as u8), NONE),
    };
    Some(Insn::new(Op::Csr(op, source), b.x(RD), rs1, NONE, b.unsigned(&[(31, 20)], 0)))
}

fn may_be(b: Bits) -> Option<Insn> {
    let number = b.unsigned(&[(30, 30), (27, 26)], 0);
    let (sources, rs2, number) = match (b.at(31, 31), b.at(29, 28), b.at(25, 22)) {
        (1, 0, 0b0111) => (1, NONE, number << 2 | i64::from(b.at(21, 20))),
        (1, 0, 0b1000..) => (2, b.x(RS2), number),
        _ => return None,
    };
    Some(Insn::new(Op::MayBe(sources), b.x(RD), b.x(RS1), rs2, number))
}

fn fused(b: Bits, op: FloatOp) -> Option<Insn> {
    Some(Insn { rs3: b.f(RS3), ..Insn::new(float_op(b, op)?, b.f(RD), b.f(RS1), b.f(RS2), 0) })
}

fn floating(b: Bits) -> Option<Insn> {
    use FloatOp::*;
    const INTEGERS: [Integer; 4] = [Integer::I32, Integer::U32, Integer::I64, Integer::U64];
    let (fd, fs1, fs2) = (b.f(RD), b.f(RS1), b.f(RS2));
    let format = b.at(26, 25) as usize;
    let (op, rd, rs1, rs2) = match (b.at(31, 27), b.at(24, 20) as usize, b.funct3() as usize) {
        (n @ 0..=3, ..) => ([Add, Sub, Mul, Div][n as usize], fd, fs1, fs2),
        (0x04, _, n @ 0..=2) => ([SignCopy, SignNegate, SignXor][n], fd, fs1, fs2),
        (0x05, _, n @ 0..=3) => ([Min, Max, MinNan, MaxNan][n], fd, fs1, fs2),
        (0x08, from @ 0..=2, _) if from != format => (Convert(FORMATS[from]), fd, fs1, NONE),
        (0x08, n @ 4..=5, _) => ([Round, RoundNoting][n - 4], fd, fs1, NONE),
        (0x0b, 0, _) => (Sqrt, fd, fs1, NONE),
        (0x14, _, n @ 0..=2) => ([LessEq, Less, Eq][n], b.x(RD), fs1, fs2),
        (0x14, _, n @ 4..=5) => ([LessEqQuiet, LessQuiet][n - 4], b.x(RD), fs1, fs2),
        (0x18, 8, 1) if format == 1 => (ToIntegerModular, b.x(RD), fs1, NONE),
        (0x18, n @ 0..=3, _) => (ToInteger(INTEGERS[n]), b.x(RD), fs1, NONE),
        (0x1a, n @ 0..=3, _) => (FromInteger(INTEGERS[n]), fd, b.x(RS1), NONE),
        (0x1c, 0, n @ 0..=1) => ([MoveToInteger, Classify][n], b.x(RD), fs1, NONE),
        (0x1e, 0, 0) => (MoveFromInteger, fd, b.x(RS1), NONE),
        (0x1e, 1, 0) => (Constant(b.at(19, 15) as u8), fd, NONE, NONE),
        _ => return None,
    };
    Some(Insn::new(float_op(b, op)?, rd, rs1, rs2, 0))
}

/// Completes `op` with the format and rounding fields.
fn float_op(b: Bits, op: FloatOp) -> Option<Op> {
    use FloatOp::{Convert, MoveFromInteger, MoveToInteger};
    let format = *FORMATS.get(b.at(26, 25) as usize)?;
    if format == Format::Half && !matches!(op, Convert(_) | MoveFromInteger | MoveToInteger) {
        return None;
    }
    let rounding = match b.funct3() {
        _ if !op.rounds() => Some(Rounding::NearestEven),
        7 => None,
        mode => Some(Rounding::from_bits(mode.into())?),
    };
    Some(Op::Float(op, format, rounding))
}

/// Decodes `code`, which lies at `start`, from end to end: each instruction's address and bytes,
/// and its meaning if it has one.
pub fn sweep(start: u64, mut code: &[u8]) -> impl Iterator<Item = (u64, &[u8], Option<Insn>)> {
    let mut pc = start;
    std::iter::from_fn(move || {
        let length = length(u16::from_le_bytes(*code.first_chunk()?));
        let bytes = code.split_off(..usize::from(length))?;
        let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u32::from(byte));
        pc += u64::from(length);
        Some((pc - u64::from(length), bytes, decode(bits)))
    })
}
