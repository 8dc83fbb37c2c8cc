//! The C extension, with Zcb and Zcmop. Each 16-bit encoding is shorthand for one full instruction, and decodes to it.
//! Hints expand to instructions without effect, as the specification intends.

use super::decode::Bits;
use super::{Alu, Cond, Extension, Insn, Op, Reg, Size};

const ZERO: Reg = Reg::ZERO;
const SP: Reg = Reg::SP;

pub(super) fn decode(b: Bits) -> Option<Insn> {
    let expansion = match b.at(1, 0) {
        0 => quadrant_0(b),
        1 => quadrant_1(b),
        _ => quadrant_2(b),
    };
    Some(Insn { len: 2, ..expansion? })
}

/// Loads and stores through the eight popular registers.
fn quadrant_0(b: Bits) -> Option<Insn> {
    let (base, data) = (Reg::x(popular(b, 7)), popular(b, 2));
    let word = b.unsigned(&[(5, 5), (12, 10), (6, 6)], 2);
    let double = b.unsigned(&[(6, 5), (12, 10)], 3);
    Some(match b.at(15, 13) {
        0 if b.at(15, 0) == 0 => Insn::bare(Op::Unimp),
        0 => {
            let offset = nonzero(b.unsigned(&[(10, 7), (12, 11), (5, 5), (6, 6)], 2))?;
            immediate(Alu::Add, Reg::x(data), SP, offset)
        }
        1 => load(Size::Double, Reg::f(data), base, double),
        2 => load(Size::Word, Reg::x(data), base, word),
        3 => load(Size::Double, Reg::x(data), base, double),
        4 => narrow(b, Reg::x(data), base)?,
        5 => store(Size::Double, Reg::f(data), base, double),
        6 => store(Size::Word, Reg::x(data), base, word),
        7 => store(Size::Double, Reg::x(data), base, double),
        _ => return None,
    })
}

/// Loads and stores of bytes and halfwords.
fn narrow(b: Bits, data: Reg, base: Reg) -> Option<Insn> {
    let (byte, half) = (b.unsigned(&[(5, 5), (6, 6)], 0), b.unsigned(&[(5, 5)], 1));
    Some(match (b.at(12, 10), b.at(6, 6)) {
        (0, _) => load(Size::Byte, data, base, byte),
        (1, 0) => load(Size::Half, data, base, half),
        (1, 1) => Insn::new(Op::Load(Size::Half, Extension::Sign), data, base, ZERO, half),
        (2, _) => store(Size::Byte, data, base, byte),
        (3, 0) => store(Size::Half, data, base, half),
        _ => return None,
    })
}

/// Constants, arithmetic, jumps and branches.
fn quadrant_1(b: Bits) -> Option<Insn> {
    let rd = b.x(7);
    let imm = b.signed(&[(12, 12), (6, 2)], 0);
    let branch = |cond| {
        let offset = b.signed(&[(12, 12), (6, 5), (2, 2), (11, 10), (4, 3)], 1);
        Insn::new(Op::Branch(cond), ZERO, Reg::x(popular(b, 7)), ZERO, offset)
    };
    Some(match b.at(15, 13) {
        0 => immediate(Alu::Add, rd, rd, imm),
        1 if rd != ZERO => immediate(Alu::AddW, rd, rd, imm),
        2 => immediate(Alu::Add, rd, ZERO, imm),
        3 if rd == SP => {
            let offset = nonzero(b.signed(&[(12, 12), (4, 3), (5, 5), (2, 2), (6, 6)], 4))?;
            immediate(Alu::Add, SP, SP, offset)
        }
        3 if imm == 0 && rd.index() % 2 == 1 && rd.index() < 16 => {
            Insn::new(Op::MayBe(0), ZERO, ZERO, ZERO, rd.index() as i64)
        }
        3 => Insn::new(Op::Lui, rd, ZERO, ZERO, nonzero(imm)? << 12),
        4 => arithmetic(b, imm)?,
        5 => {
            let fields = [(12, 12), (8, 8), (10, 9), (6, 6), (7, 7), (2, 2), (11, 11), (5, 3)];
            Insn::new(Op::Jal, ZERO, ZERO, ZERO, b.signed(&fields, 1))
        }
        6 => branch(Cond::Eq),
        7 => branch(Cond::Ne),
        _ => return None,
    })
}

fn arithmetic(b: Bits, imm: i64) -> Option<Insn> {
    use Alu::*;
    let rd = Reg::x(popular(b, 7));
    Some(match b.at(11, 10) {
        0 => immediate(Srl, rd, rd, imm & 63),
        1 => immediate(Sra, rd, rd, imm & 63),
        2 => immediate(And, rd, rd, imm),
        _ => match (b.unsigned(&[(12, 12), (6, 5)], 0) as usize, b.at(4, 2) as usize) {
            (n @ ..7, _) => {
                let op = [Sub, Xor, Or, And, SubW, AddW, Mul][n];
                Insn::new(Op::Alu(op), rd, rd, Reg::x(popular(b, 2)), 0)
            }
            (_, 0) => immediate(And, rd, rd, 0xff),
            (_, n @ 1..=3) => immediate([SextB, ZextH, SextH][n - 1], rd, rd, 0),
            (_, 4) => Insn::new(Op::Alu(AddUw), rd, rd, ZERO, 0),
            (_, 5) => immediate(Xor, rd, rd, -1),
            _ => return None,
        },
    })
}

/// The stack, moves and indirect jumps.
fn quadrant_2(b: Bits) -> Option<Insn> {
    let (rd, rs2) = (b.x(7), b.x(2));
    let load_word = b.unsigned(&[(3, 2), (12, 12), (6, 4)], 2);
    let load_double = b.unsigned(&[(4, 2), (12, 12), (6, 5)], 3);
    let store_word = b.unsigned(&[(8, 7), (12, 9)], 2);
    let store_double = b.unsigned(&[(9, 7), (12, 10)], 3);
    Some(match b.at(15, 13) {
        0 => immediate(Alu::Sll, rd, rd, b.unsigned(&[(12, 12), (6, 2)], 0)),
        1 => load(Size::Double, b.f(7), SP, load_double),
        2 if rd != ZERO => load(Size::Word, rd, SP, load_word),
        3 if rd != ZERO => load(Size::Double, rd, SP, load_double),
        4 => match (b.at(12, 12), rd, rs2) {
            (0, ZERO, ZERO) => return None,
            (0, target, ZERO) => Insn::new(Op::Jalr, ZERO, target, ZERO, 0),
            (0, ..) => Insn::new(Op::Alu(Alu::Add), rd, ZERO, rs2, 0),
            (_, ZERO, ZERO) => Insn::bare(Op::Ebreak),
            (_, target, ZERO) => Insn::new(Op::Jalr, Reg::RA, target, ZERO, 0),
            _ => Insn::new(Op::Alu(Alu::Add), rd, rd, rs2, 0),
        },
        5 => store(Size::Double, b.f(2), SP, store_double),
        6 => store(Size::Word, rs2, SP, store_word),
        7 => store(Size::Double, rs2, SP, store_double),
        _ => return None,
    })
}

/// The number of the register in a three-bit field, which reaches registers 8 to 15.
fn popular(b: Bits, low: u32) -> u8 {
    8 + b.at(low + 2, low) as u8
}

/// Several encodings are reserved when their immediate is zero.
fn nonzero(imm: i64) -> Option<i64> {
    (imm != 0).then_some(imm)
}

fn immediate(op: Alu, rd: Reg, rs1: Reg, imm: i64) -> Insn {
    Insn::new(Op::AluImm(op), rd, rs1, ZERO, imm)
}

fn load(size: Size, rd: Reg, base: Reg, offset: i64) -> Insn {
    let extension = if size == Size::Word { Extension::Sign } else { Extension::Zero };
    Insn::new(Op::Load(size, extension), rd, base, ZERO, offset)
}

fn store(size: Size, source: Reg, base: Reg, offset: i64) -> Insn {
    Insn::new(Op::Store(size), ZERO, base, source, offset)
}
