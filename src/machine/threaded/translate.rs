//! From decoded instructions to entries of threaded code.

use super::cursor::UNLINKED;
use super::{Entry, Kind, Linkage, duties, handlers};
use crate::isa::{Alu, Cond, Extension, Insn, Op, Reg, Size};
use crate::machine::code::{Item, Source};

pub(super) fn block(sources: &[Source], has_shadows: bool) -> Vec<Entry> {
    let mut entries: Vec<Entry> = sources.iter().map(|it| entry(it, has_shadows)).collect();
    let is_plain = |&at: &usize| sources[at - 1].duties.is_none() && sources[at].duties.is_none();
    for at in (1..entries.len()).filter(is_plain) {
        let (produced, second) = (entries[at - 1].rd, &mut entries[at]);
        let is_chained = produced != Reg::ZERO && chain(second, produced);
        let kinds = [entries[at - 1].kind, entries[at].kind];
        if let Some(fused) = handlers::fused(kinds, is_chained, has_shadows) {
            entries[at - 1].handler = fused;
        }
    }
    entries
}

/// Whether `register` is the operand that a chained handler is handed: the value of a store, or
/// else the first. Operands that commute are put in that order.
fn chain(entry: &mut Entry, register: Reg) -> bool {
    let commutes = matches!(
        entry.kind(),
        Kind::Alu(Alu::Add | Alu::Mul | Alu::Xor) | Kind::Branch(Cond::Eq | Cond::Ne)
    );
    if commutes && entry.rs2 == register {
        std::mem::swap(&mut entry.rs1, &mut entry.rs2);
    }
    register == if let Kind::Store(_) = entry.kind() { entry.rs2 } else { entry.rs1 }
}

fn entry(&Source { item, pc, ordinal, duties, .. }: &Source, has_shadows: bool) -> Entry {
    let ((kind, word), insn) = match item {
        Item::Instruction(insn) => (classify(&insn, pc), Some(insn)),
        Item::Watch => ((Kind::Defer, 0), None),
        Item::FallThrough => ((Kind::Direct(Linkage::None), pc), None),
    };
    let kind = kind.index();
    let [rd, rs1, rs2] = insn.map_or([Reg::ZERO; 3], |insn| [insn.rd, insn.rs1, insn.rs2]);
    Entry {
        handler: if duties.is_some() {
            duties::perform
        } else {
            handlers::plain(kind, has_shadows)
        },
        reads: 1 << rs1.index() | 1 << rs2.index(),
        word,
        links: [UNLINKED; 2],
        offset: insn.map_or(0, |insn| insn.imm as i16),
        heat: 0.into(),
        is_awkward: false.into(),
        count: ordinal + u8::from(insn.is_some()),
        length: insn.map_or(0, |insn| insn.len),
        rd,
        rs1,
        rs2,
        kind,
    }
}

/// No handler writes to `x0`.
fn classify(insn: &Insn, pc: u64) -> (Kind, u64) {
    let (imm, discards) = (insn.imm as u64, insn.rd == Reg::ZERO);
    let linkage = match (insn.is_call(), insn.is_return()) {
        (true, _) => Some(Linkage::Call),
        (_, true) => Some(Linkage::Return),
        _ => discards.then_some(Linkage::None),
    };
    match insn.op {
        Op::Store(size) => (Kind::Store(size), imm),
        Op::Branch(cond) => (Kind::Branch(cond), pc),
        Op::Jal => (linkage.map_or(Kind::Defer, Kind::Direct), pc),
        Op::Jalr => (linkage.map_or(Kind::Defer, Kind::Indirect), pc),
        Op::Fence | Op::FenceI => (Kind::Nothing, 0),
        Op::AluImm(_) if discards => (Kind::Nothing, 0),
        _ if discards => (Kind::Defer, 0),
        Op::Lui => (Kind::Constant, imm),
        Op::Auipc => (Kind::Constant, pc.wrapping_add(imm)),
        Op::AluImm(Alu::Add) if insn.rs1 == Reg::ZERO => (Kind::Constant, imm),
        Op::AluImm(op) => (Kind::AluImm(op), imm),
        Op::Alu(op) => (Kind::Alu(op), 0),
        Op::Load(Size::Half, Extension::NanBox) => (Kind::Defer, 0),
        Op::Load(size, extension) => (Kind::Load(size, extension), imm),
        _ => (Kind::Defer, 0),
    }
}
