//! Instructions as text, in the syntax of GNU objdump and with its common pseudo-instructions.

use super::float::CONSTANTS;
use super::mnemonic::{self, mnemonic};
use super::{Alu, Cond, CsrOp, CsrSource, FloatOp, Format, Insn, Integer, Op, Reg, Rounding};

const ZERO: Reg = Reg::ZERO;
const RA: Reg = Reg::RA;

/// The assembly text of `insn` when it lies at `pc`. Jump targets are absolute.
pub fn disassemble(insn: &Insn, pc: u64) -> String {
    let target = pc.wrapping_add_signed(insn.imm);
    pseudo(insn, target).unwrap_or_else(|| match operands(insn, target) {
        Some(operands) => format!("{} {operands}", mnemonic(insn)),
        None => mnemonic(insn),
    })
}

fn pseudo(insn: &Insn, target: u64) -> Option<String> {
    let Insn { op, rd, rs1, rs2, imm, .. } = *insn;
    let float_csr = || mnemonic::csr(imm).split_off("f".len());
    Some(match (op, rd, rs1, rs2, imm) {
        (Op::AluImm(Alu::Add), ZERO, ZERO, _, 0) => "nop".into(),
        (Op::AluImm(Alu::Add), _, ZERO, ..) => format!("li {rd},{imm}"),
        (Op::AluImm(Alu::Add), .., 0) => format!("mv {rd},{rs1}"),
        (Op::AluImm(Alu::AddW), .., 0) => format!("sext.w {rd},{rs1}"),
        (Op::AluImm(Alu::And), .., 255) => format!("zext.b {rd},{rs1}"),
        (Op::AluImm(Alu::Xor), .., -1) => format!("not {rd},{rs1}"),
        (Op::AluImm(Alu::Sltu), .., 1) => format!("seqz {rd},{rs1}"),
        (Op::Alu(Alu::Add), _, ZERO, ..) if insn.len == 2 => format!("mv {rd},{rs2}"),
        (Op::Alu(Alu::Sub), _, ZERO, ..) => format!("neg {rd},{rs2}"),
        (Op::Alu(Alu::SubW), _, ZERO, ..) => format!("negw {rd},{rs2}"),
        (Op::Alu(Alu::Sltu), _, ZERO, ..) => format!("snez {rd},{rs2}"),
        (Op::Alu(Alu::Slt), .., ZERO, _) => format!("sltz {rd},{rs1}"),
        (Op::Alu(Alu::Slt), _, ZERO, ..) => format!("sgtz {rd},{rs2}"),
        (Op::Alu(Alu::AddUw), .., ZERO, _) => format!("zext.w {rd},{rs1}"),

        (Op::AluImm(Alu::Or), ZERO, ..) if matches!(imm & 31, 0 | 1 | 3) => {
            format!("prefetch.{} {}({rs1})", ['i', 'r', '?', 'w'][imm as usize & 3], imm & !31)
        }

        (Op::Branch(Cond::Ge), _, ZERO, ..) => format!("blez {rs2},{target:#x}"),
        (Op::Branch(Cond::Eq | Cond::Ne | Cond::Lt | Cond::Ge), .., ZERO, _) => {
            format!("{}z {rs1},{target:#x}", mnemonic(insn))
        }
        (Op::Branch(Cond::Lt), _, ZERO, ..) => format!("bgtz {rs2},{target:#x}"),
        (Op::Jal, ZERO, ..) => format!("j {target:#x}"),
        (Op::Jal, RA, ..) => format!("jal {target:#x}"),
        (Op::Jalr, ZERO, RA, _, 0) => "ret".into(),
        (Op::Jalr, ZERO, .., 0) => format!("jr {rs1}"),
        (Op::Jalr, ZERO, ..) => format!("jr {imm}({rs1})"),
        (Op::Jalr, RA, .., 0) => format!("jalr {rs1}"),
        (Op::Jalr, RA, ..) => format!("jalr {imm}({rs1})"),
        (Op::Jalr, .., 0) => format!("jalr {rd},{rs1}"),

        (Op::Float(op, format, _), ..) if rs1 == rs2 => {
            let name = match op {
                FloatOp::SignCopy => "fmv",
                FloatOp::SignNegate => "fneg",
                FloatOp::SignXor => "fabs",
                _ => return None,
            };
            format!("{name}.{} {rd},{rs1}", mnemonic::format_letter(format))
        }
        (Op::Csr(CsrOp::Set, CsrSource::Register), _, ZERO, _, 1..=3) => {
            format!("fr{} {rd}", float_csr())
        }
        (Op::Csr(CsrOp::Write, CsrSource::Register), .., 1..=3) => match rd {
            ZERO => format!("fs{} {rs1}", float_csr()),
            _ => format!("fs{} {rd},{rs1}", float_csr()),
        },
        (Op::Csr(CsrOp::Set, CsrSource::Register), _, ZERO, ..) => {
            format!("csrr {rd},{}", mnemonic::csr(imm))
        }
        (Op::Csr(op, source), ZERO, ..) => {
            format!("csr{} {}", mnemonic::csr_suffix(op, source), csr_operands(insn, source))
        }
        _ => return None,
    })
}

fn operands(insn: &Insn, target: u64) -> Option<String> {
    let Insn { op, rd, rs1, rs2, rs3, imm, .. } = *insn;
    Some(match op {
        Op::Alu(_) => format!("{rd},{rs1},{rs2}"),
        Op::AluImm(op) if op.is_unary() => format!("{rd},{rs1}"),
        Op::AluImm(Alu::Add | Alu::AddW | Alu::Slt | Alu::Sltu | Alu::Xor | Alu::Or | Alu::And) => {
            format!("{rd},{rs1},{imm}")
        }
        Op::AluImm(_) => format!("{rd},{rs1},{imm:#x}"),
        Op::Lui | Op::Auipc => format!("{rd},{:#x}", imm as u32 >> 12),
        Op::Load(..) | Op::Jalr => format!("{rd},{imm}({rs1})"),
        Op::Store(_) => format!("{rs2},{imm}({rs1})"),
        Op::Branch(_) => format!("{rs1},{rs2},{target:#x}"),
        Op::Jal => format!("{rd},{target:#x}"),
        Op::LoadReserved(_) => format!("{rd},({rs1})"),
        Op::StoreConditional(_) | Op::Amo(..) => format!("{rd},{rs2},({rs1})"),
        Op::Float(FloatOp::Constant(1), ..) => format!("{rd},min"),
        Op::Float(FloatOp::Constant(index), ..) => {
            format!("{rd},{:?}", f64::from(CONSTANTS[usize::from(index)])).to_lowercase()
        }
        Op::Float(op, format, rounding) => {
            let mut parts = vec![rd.to_string(), rs1.to_string()];
            parts.extend([rs2, rs3].iter().filter(|r| r.is_float()).map(Reg::to_string));
            let mode = rounding.filter(|&mode| Some(mode) != implied_rounding(op, format));
            parts.extend(mode.map(|mode| mnemonic::rounding(mode).into()));
            parts.join(",")
        }
        Op::Csr(_, source) => format!("{rd},{}", csr_operands(insn, source)),
        Op::Vector(vector) => vector.operands(insn),
        Op::Cache(_) => format!("({rs1})"),
        Op::MayBe(1) => format!("{rd},{rs1}"),
        Op::MayBe(2) => format!("{rd},{rs1},{rs2}"),
        _ => return None,
    })
}

/// The mode that goes without saying: the dynamic one, unless the result is always exact.
fn implied_rounding(op: FloatOp, format: Format) -> Option<Rounding> {
    let widens = match op {
        FloatOp::Convert(from) => from.bits() < format.bits(),
        FloatOp::FromInteger(Integer::I32 | Integer::U32) => format == Format::Double,
        _ => false,
    };
    (widens || !op.rounds()).then_some(Rounding::NearestEven)
}

fn csr_operands(insn: &Insn, source: CsrSource) -> String {
    let csr = mnemonic::csr(insn.imm);
    match source {
        CsrSource::Register => format!("{csr},{}", insn.rs1),
        CsrSource::Immediate(bits) => format!("{csr},{bits}"),
    }
}
