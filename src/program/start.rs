//! Reading start-up code, which tells what the symbols of a stripped program no longer can.
//!
//! Such code is almost straight, and computes its addresses from constants. So one walk that tracks
//! constants, follows the jumps that it can and takes no branch sees enough.

use goblin::elf::reloc::R_RISCV_RELATIVE;

use super::{Image, Libc, elf};
use crate::isa::{Alu, Concrete, Insn, Op, Reg, Size, alu};

/// One instruction on a walk, with what is known just before it runs.
pub(super) struct Step {
    pub pc: u64,
    pub insn: Insn,
    /// The address that the instruction jumps to or computes, if that is a constant.
    pub target: Option<u64>,
    a0: Option<u64>,
}

impl Step {
    fn is_jump(&self) -> bool {
        matches!(self.insn.op, Op::Jal | Op::Jalr)
    }
}

/// Whether a walk goes where jumps lead, or on to the next address.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Jumps {
    Follow,
    Ignore,
}

/// What the `_start` of glibc or musl reveals.
pub(super) struct LibcStart {
    pub libc: Libc,
    pub main: Option<u64>,
    /// `__libc_start_main`, or in a dynamic program its PLT entry.
    pub start_main: u64,
}

impl Image {
    /// The address of `main`, from the symbols or else from the start-up code.
    pub fn main(&self) -> Option<u64> {
        let named = self.symbols.get("main").map(|main| main.address);
        named.or_else(|| self.libc_start()?.main).filter(|&main| self.is_executable(main))
    }

    pub(super) fn libc_start(&self) -> Option<LibcStart> {
        self.glibc_start().or_else(|| self.musl_start())
    }

    /// musl's `_start` passes `sp` to a function that finds `argv` in it, and passes that on in `a2`
    /// with `main` in `a0`.
    fn musl_start(&self) -> Option<LibcStart> {
        let copies = |step: &Step, to: Reg, from: Reg| {
            step.insn.rd == to && [step.insn.rs1, step.insn.rs2].contains(&from)
        };
        let mut steps = self.walk(self.entry, Jumps::Follow).take(32);
        steps.find(|step| copies(step, Reg::A0, Reg::SP))?;
        steps.find(Step::is_jump)?;
        steps.find(|step| copies(step, Reg::x(12), Reg::A0) && step.insn.imm == 8)?;
        let call = steps.find(Step::is_jump)?;
        Some(LibcStart { libc: Libc::Musl, main: Some(call.a0?), start_main: call.target? })
    }

    /// glibc's `_start` ends by passing `main` in `a0`, and the end of the stack in `a6`.
    fn glibc_start(&self) -> Option<LibcStart> {
        let passes_stack_end = |insn: &Insn| {
            matches!(insn.op, Op::Alu(Alu::Add) | Op::AluImm(Alu::Add))
                && (insn.rd, insn.imm) == (Reg::x(16), 0)
                && [insn.rs1, insn.rs2].contains(&Reg::SP)
        };
        let steps = self.walk(self.entry, Jumps::Follow).take(24);
        let call = steps.skip_while(|step| !passes_stack_end(&step.insn)).find(Step::is_jump)?;
        Some(LibcStart { libc: Libc::Glibc, main: call.a0, start_main: call.target? })
    }

    /// The instructions from `pc` on. The walk may loop, so bound it.
    pub(super) fn walk(&self, pc: u64, jumps: Jumps) -> impl Iterator<Item = Step> {
        let mut known = [None; 64];
        let mut next = Some(pc);
        std::iter::from_fn(move || {
            let pc = next?;
            let insn = self.insn_at(pc)?;
            known[Reg::ZERO.index()] = Some(0);
            let (base, imm) = (known[insn.rs1.index()], insn.imm as u64);
            let sum = base.map(|base: u64| base.wrapping_add(imm));
            let target = match insn.op {
                Op::Lui => Some(imm),
                Op::Auipc | Op::Jal => Some(pc.wrapping_add(imm)),
                Op::AluImm(op) => base.map(|base| alu(&mut Concrete, op, base, imm)),
                // A survey of the text is after the addresses that the text itself holds.
                Op::Load(..) if jumps == Jumps::Ignore => None,
                Op::Load(Size::Double, _) => sum.and_then(|slot| self.pointer_at(slot)),
                Op::Jalr => sum,
                _ => None,
            };
            let step = Step { pc, insn, target, a0: known[Reg::A0.index()] };
            let after = Some(pc + u64::from(insn.len));
            known[insn.rd.index()] = if step.is_jump() { after } else { target };
            next = if step.is_jump() && jumps == Jumps::Follow { target } else { after };
            Some(step)
        })
    }

    /// The pointer at `slot`, as the dynamic loader would leave it with a bias of zero.
    pub fn pointer_at(&self, slot: u64) -> Option<u64> {
        let mut relocations = self.section(".rela.dyn").chunks_exact(24);
        let relocated = relocations.find_map(|relocation| {
            let mut fields = elf::words(relocation);
            let applies = fields.next()? == slot && fields.next()? == u64::from(R_RISCV_RELATIVE);
            fields.next().filter(|_| applies)
        });
        relocated.or_else(|| elf::words(self.bytes_at(slot)).next()).filter(|&pointer| pointer != 0)
    }

    /// Where a small function without loops ends: after the first jump that no branch leads past.
    pub(super) fn end_of_function(&self, start: u64) -> Option<u64> {
        let mut furthest = start;
        self.walk(start, Jumps::Ignore).take(64).find_map(|step| {
            if let Op::Branch(_) = step.insn.op {
                furthest = furthest.max(step.pc.wrapping_add_signed(step.insn.imm));
            }
            let is_last = step.is_jump() && step.insn.rd == Reg::ZERO && step.pc >= furthest;
            is_last.then(|| step.pc + u64::from(step.insn.len))
        })
    }
}
