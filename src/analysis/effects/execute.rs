//! One instruction that does not transfer control, on abstract words.

use super::address::one_place;
use super::set::Set;
use super::state::State;
use super::word::Word;
use super::{Allows, Analysis, Halt, Outcome};
use crate::isa::{self, Extension, FloatOp, Format, Insn, Integer, Op, Reg, Size};

const FFLAGS: i64 = 1;
const FRM: i64 = 2;
const FCSR: i64 = 3;

impl Analysis<'_> {
    pub fn execute(&mut self, pc: u64, insn: &Insn, state: &mut State) -> Outcome {
        let (a, b, imm) = (state.get(insn.rs1), state.get(insn.rs2), insn.imm as u64);
        let result = match insn.op {
            Op::Alu(op) => isa::alu(&mut self.view(state), op, a, b),
            Op::AluImm(op) => isa::alu(&mut self.view(state), op, a, Word::Known(imm)),
            Op::Lui => Word::Known(imm),
            Op::Auipc => Word::Known(pc.wrapping_add(imm)),
            Op::Load(size, extension) => self.load(state, (a, imm), (size, extension))?,
            Op::Store(size) => return self.store(state, (a, imm), size, b),
            Op::LoadReserved(size) => {
                state.reservation = one_place(&self.set(state, a));
                self.load(state, (a, 0), (size, Extension::Sign))?
            }
            Op::StoreConditional(size) => self.store_conditional(state, a, size, b)?,
            Op::Amo(op, size) => {
                let old = self.load(state, (a, 0), (size, Extension::Sign))?;
                let new = isa::amo(&mut self.view(state), op, size, old, b);
                self.store(state, (a, 0), size, new)?;
                old
            }
            Op::Float(op, format, _) => self.float(insn, op, format, state),
            Op::Csr(..) => self.csr(insn, state)?,
            Op::MayBe(_) => Word::Known(0),
            Op::Fence | Op::FenceI | Op::WaitForStore => return Ok(()),
            Op::Vector(_) | Op::Cache(_) => return Err(Halt::Lost),
            Op::Ecall => {
                let number = self.single(state, state.get(Reg::A7)).ok_or(Halt::Lost)?;
                let arguments = [0, 1, 2].map(|index| self.single(state, state.argument(index)));
                let summary = self.subject.system_call(number, arguments);
                return self.summarise(summary, pc, state).map(drop);
            }
            Op::Ebreak => return self.summarise(self.subject.breakpoint(), pc, state).map(drop),
            Op::Unimp => return Err(Halt::Dead),
            Op::Mret | Op::Wfi | Op::Branch(_) | Op::Jal | Op::Jalr => return Err(Halt::Lost),
        };
        state.put(insn.rd, result);
        Ok(())
    }

    fn store_conditional(
        &mut self,
        state: &mut State,
        to: Word,
        size: Size,
        word: Word,
    ) -> Outcome<Word> {
        if state.reservation.take().is_some_and(|at| self.single(state, to) == Some(at)) {
            return self.store(state, (to, 0), size, word).map(|()| Word::Known(0));
        }
        // One that fails does not fault, and so says nothing about its address.
        match self.targets(&mut state.clone(), (to, 0), Allows::Writing) {
            Ok(targets) => self.may_store(state, &targets, size, word),
            Err(Halt::Dead) => {}
            Err(Halt::Lost) => return Err(Halt::Lost),
        }
        Ok(self.words.among(Set::between(0, 1)))
    }

    fn float(&mut self, insn: &Insn, op: FloatOp, format: Format, state: &mut State) -> Word {
        let operands = [insn.rs1, insn.rs2, insn.rs3].map(|register| state.get(register));
        if let Some((result, flags)) = isa::float_bits(&mut self.view(state), op, format, operands)
        {
            state.changes_float_flags |= flags != Word::Known(0);
            return result;
        }
        state.changes_float_flags = true;
        self.words.among(match op {
            FloatOp::ToInteger(Integer::I32 | Integer::U32) => {
                Set::between(i32::MIN as u64, i32::MAX as u64)
            }
            _ => Set::any(),
        })
    }

    /// Only the flags may be written, since [`Effects`](super::Effects) has no place for the rest.
    fn csr(&mut self, insn: &Insn, state: &mut State) -> Outcome<Word> {
        let only_reads = insn.only_reads_csr();
        match insn.imm {
            FFLAGS => state.changes_float_flags |= !only_reads,
            FRM | FCSR if only_reads => {}
            _ => return Err(Halt::Lost),
        }
        Ok(self.words.among(Set::between(0, 0xff)))
    }
}
