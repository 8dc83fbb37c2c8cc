//! The names of instructions, rounding modes and CSRs, as the GNU assembler spells them.

use super::{Alu, CsrOp, CsrSource, Extension, FloatOp, Format, Insn, Integer, Op, Rounding, Size};

/// The instruction's own name, never that of a pseudo-instruction.
pub(super) fn mnemonic(insn: &Insn) -> String {
    match insn.op {
        Op::Alu(op) => alu(op),
        Op::AluImm(op) if op.is_unary() => alu(op),
        Op::AluImm(op) => alu_immediate(op),
        Op::Load(size, _) if insn.rd.is_float() => format!("fl{}", letter(size)),
        Op::Load(size, Extension::Zero) if size != Size::Double => format!("l{}u", letter(size)),
        Op::Load(size, _) => format!("l{}", letter(size)),
        Op::Store(size) if insn.rs2.is_float() => format!("fs{}", letter(size)),
        Op::Store(size) => format!("s{}", letter(size)),
        Op::Branch(cond) => format!("b{}", lower_case(cond)),
        Op::LoadReserved(size) => format!("lr.{}", letter(size)),
        Op::StoreConditional(size) => format!("sc.{}", letter(size)),
        Op::Amo(op, size) => format!("amo{}.{}", lower_case(op), letter(size)),
        Op::Float(op, format, _) => float(op, format),
        Op::Csr(op, source) => format!("csrr{}", csr_suffix(op, source)),
        Op::Vector(vector) => vector.mnemonic(),
        Op::Cache(op) => format!("cbo.{}", lower_case(op)),
        Op::MayBe(0) => format!("c.mop.{}", insn.imm),
        Op::MayBe(sources) => format!("mop.{}.{}", "r".repeat(sources.into()), insn.imm),
        Op::WaitForStore => ["wrs.nto", "wrs.sto"][insn.imm as usize].into(),
        Op::FenceI => "fence.i".into(),
        op => lower_case(op),
    }
}

/// Most variants are named after their mnemonic.
fn lower_case(variant: impl std::fmt::Debug) -> String {
    format!("{variant:?}").to_lowercase()
}

fn alu(op: Alu) -> String {
    match op {
        Alu::SextB => "sext.b".into(),
        Alu::SextH => "sext.h".into(),
        Alu::ZextH => "zext.h".into(),
        Alu::CzeroEqz => "czero.eqz".into(),
        Alu::CzeroNez => "czero.nez".into(),
        Alu::OrcB => "orc.b".into(),
        _ => format!("{op:?}").replace("Uw", ".uw").to_lowercase(),
    }
}

/// The `i` goes before any suffix for width or signedness.
fn alu_immediate(op: Alu) -> String {
    let name = alu(op);
    let suffix = [".uw", "w", "u"].into_iter().find(|s| name.ends_with(s)).unwrap_or("");
    format!("{}i{suffix}", &name[..name.len() - suffix.len()])
}

fn letter(size: Size) -> char {
    ['b', 'h', 'w', 'd'][size as usize]
}

pub(super) fn format_letter(format: Format) -> char {
    ['s', 'd', 'h'][format as usize]
}

fn float(op: FloatOp, format: Format) -> String {
    let own = format_letter(format);
    let raw = ['w', 'd', 'h'][format as usize];
    let integer = |integer: Integer| ["w", "wu", "l", "lu"][integer as usize];
    let stem = match op {
        FloatOp::Convert(from) => return format!("fcvt.{own}.{}", format_letter(from)),
        FloatOp::ToIntegerModular => "cvtmod.w",
        FloatOp::ToInteger(to) => return format!("fcvt.{}.{own}", integer(to)),
        FloatOp::FromInteger(from) => return format!("fcvt.{own}.{}", integer(from)),
        FloatOp::MoveToInteger => return format!("fmv.x.{raw}"),
        FloatOp::MoveFromInteger => return format!("fmv.{raw}.x"),
        FloatOp::MulAdd => "madd",
        FloatOp::MulSub => "msub",
        FloatOp::NegMulSub => "nmsub",
        FloatOp::NegMulAdd => "nmadd",
        FloatOp::SignCopy => "sgnj",
        FloatOp::SignNegate => "sgnjn",
        FloatOp::SignXor => "sgnjx",
        FloatOp::Less => "lt",
        FloatOp::LessEq => "le",
        FloatOp::LessQuiet => "ltq",
        FloatOp::LessEqQuiet => "leq",
        FloatOp::MinNan => "minm",
        FloatOp::MaxNan => "maxm",
        FloatOp::RoundNoting => "roundnx",
        FloatOp::Constant(_) => "li",
        FloatOp::Classify => "class",
        _ => &lower_case(op),
    };
    format!("f{stem}.{own}")
}

pub(super) fn rounding(mode: Rounding) -> &'static str {
    ["rne", "rtz", "rdn", "rup", "rmm"][mode as usize]
}

/// What follows `csrr` in an instruction's name, or `csr` when it discards the old value.
pub(super) fn csr_suffix(op: CsrOp, source: CsrSource) -> String {
    let immediate = if source == CsrSource::Register { "" } else { "i" };
    format!("{}{immediate}", ['w', 's', 'c'][op as usize])
}

/// The name of a CSR that programs or their start-up code are likely to use, or else its number.
pub(super) fn csr(number: i64) -> String {
    let name = match number {
        0x001 => "fflags",
        0x002 => "frm",
        0x003 => "fcsr",
        0x008 => "vstart",
        0x009 => "vxsat",
        0x00a => "vxrm",
        0x00f => "vcsr",
        0x105 => "stvec",
        0x180 => "satp",
        0x300 => "mstatus",
        0x301 => "misa",
        0x302 => "medeleg",
        0x303 => "mideleg",
        0x304 => "mie",
        0x305 => "mtvec",
        0x340 => "mscratch",
        0x341 => "mepc",
        0x342 => "mcause",
        0x343 => "mtval",
        0x344 => "mip",
        0x3a0 => "pmpcfg0",
        0x3b0 => "pmpaddr0",
        0xb00 => "mcycle",
        0xb02 => "minstret",
        0xc00 => "cycle",
        0xc01 => "time",
        0xc02 => "instret",
        0xc20 => "vl",
        0xc21 => "vtype",
        0xc22 => "vlenb",
        0xf14 => "mhartid",
        _ => return format!("{number:#x}"),
    };
    name.into()
}
