//! One instruction, on any values. This is the slow and general twin of
//! [`threaded`](super::threaded).

use super::calls::overwritten_return;
use super::choice::Cause;
use super::{Access, Fault, Kind, Machine, Signal, Step};
use crate::expr::Value;
use crate::isa::{
    self, Alu, BinaryOp, CACHE_BLOCK, CacheOp, Cond, Extension, Insn, Op, Reg, Size, Values,
};

/// Where an instruction leaves the program.
pub enum Flow {
    Next,
    NotTaken,
    Taken(u64),
    Jump(u64),
    /// These are not the machine's to execute.
    SystemCall,
    Breakpoint,
    Privileged,
}

impl Machine {
    #[inline(always)]
    pub(super) fn execute(&mut self, insn: &Insn) -> Step<Flow> {
        let hart = &self.core.hart;
        let (pc, a, b, imm) = (hart.pc, hart.get(insn.rs1), hart.get(insn.rs2), insn.imm as u64);
        if self.core.cells.exist() {
            self.check_operands(insn, a, b)?;
        }
        let terms = &mut self.solver.terms;
        let result = match insn.op {
            Op::Alu(op) => {
                self.check_divisor(op, b)?;
                self.solver.terms.alu(op, a, b)
            }
            Op::AluImm(op) => terms.alu(op, a, Value::Known(imm)),
            Op::Lui => Value::Known(imm),
            Op::Auipc => Value::Known(pc.wrapping_add(imm)),
            Op::Load(size, extension) => {
                let address = terms.offset(a, imm);
                let raw = self.load(address, size)?;
                isa::extend(&mut self.solver.terms, raw, size, extension)
            }
            Op::Store(size) => {
                let address = terms.offset(a, imm);
                return self.store(address, size, b).map(|()| Flow::Next);
            }
            Op::Branch(cond) => {
                if !self.branch(cond, a, b)? {
                    self.core.hart.go_straight();
                    return Ok(Flow::NotTaken);
                }
                self.core.hart.turn(pc);
                return Ok(Flow::Taken(pc.wrapping_add(imm)));
            }
            Op::Jal => return self.jump(insn, pc.wrapping_add(imm)),
            Op::Jalr => {
                let sum = terms.offset(a, imm);
                let target = terms.binary(BinaryOp::And, sum, Value::Known(!1));
                let target = if insn.is_return() {
                    self.return_target(target)?
                } else {
                    self.jump_target(target)?
                };
                self.core.hart.turn(target);
                return self.jump(insn, target);
            }
            Op::LoadReserved(size) | Op::StoreConditional(size) | Op::Amo(_, size) => {
                self.atomic(insn.op, size, a, b)?
            }
            Op::Float(op, format, rounding) => self.float(insn, op, format, rounding)?,
            Op::Csr(op, source) => match self.user_csr(insn, op, source)? {
                Some(old) => old,
                None => return Ok(Flow::Privileged),
            },
            Op::Vector(vector) => return self.vector(insn, vector, None).map(|()| Flow::Next),
            Op::Cache(CacheOp::Inval) => return Ok(Flow::Privileged),
            Op::Cache(op) => return self.cache_block(op, a).map(|()| Flow::Next),
            Op::MayBe(_) => Value::ZERO,
            Op::Fence | Op::FenceI | Op::WaitForStore => return Ok(Flow::Next),
            Op::Ecall => return Ok(Flow::SystemCall),
            Op::Ebreak => return Ok(Flow::Breakpoint),
            Op::Mret | Op::Wfi => return Ok(Flow::Privileged),
            Op::Unimp => {
                return Err(Fault::new(Kind::Trap, Some(Signal::ILL), "illegal instruction").into());
            }
        };
        self.core.hart.set(insn.rd, result);
        Ok(Flow::Next)
    }

    #[inline(always)]
    fn branch(&mut self, cond: Cond, a: Value, b: Value) -> Step<bool> {
        if let Some(taken) = self.core.hart.outcome.take() {
            return Ok(taken);
        }
        let condition = self.solver.terms.condition(cond, a, b);
        match self.unmerge(condition)? {
            Value::Known(holds) => Ok(holds != 0),
            Value::Term(condition) => {
                self.keys.note_operand(if let Value::Known(_) = a { a } else { b });
                self.split(condition, Cause::Branch)
            }
        }
    }

    #[inline(always)]
    pub(super) fn check_divisor(&mut self, op: Alu, divisor: Value) -> Step {
        if let Some(bits) = op.divisor_bits().filter(|_| self.checks.has(Kind::DivisionByZero))
            && divisor.known().is_none_or(|known| known & isa::low_mask(bits) == 0)
        {
            let divisor = self.solver.terms.extract(divisor, 0, bits);
            if self.compare(BinaryOp::Eq, divisor, Value::ZERO)? {
                return Err(Fault::new(Kind::DivisionByZero, None, "division by zero").into());
            }
        }
        Ok(())
    }

    /// A return address that depends on the input has been overwritten, unless it is the right one.
    fn return_target(&mut self, target: Value) -> Step<u64> {
        let target = self.unmerge(target)?;
        if let (Value::Term(_), Some(proper)) = (target, self.proper_return())
            && self.checks.has(Kind::BadJump)
        {
            let is_proper = self.solver.terms.equals(target, proper);
            let is_overwritten = self.solver.terms.not(is_proper);
            if !self.decide(is_overwritten)? {
                return Ok(proper);
            }
            let is_wild = self.solver.terms.binary(BinaryOp::ULess, Value::Known(1 << 48), target);
            self.prefer(is_wild);
            return Err(overwritten_return(self.solver.example(target)).into());
        }
        self.jump_target(target)
    }

    fn jump(&mut self, insn: &Insn, target: u64) -> Step<Flow> {
        let return_to = self.hart().pc + u64::from(insn.len);
        if self.code.find(target).is_none() {
            // Checked here, so that the fault is the jump's.
            self.check(target, Value::Known(2), Access::Execute)?;
        }
        if insn.is_call() {
            self.enter(return_to, insn.len)?;
        } else if insn.is_return() {
            self.leave(target)?;
        }
        self.core.hart.set(insn.rd, Value::Known(return_to));
        Ok(Flow::Jump(target))
    }

    /// Leaves the function that has just been entered, as if it had returned `result`.
    pub fn return_from_call(&mut self, result: Value) -> Step {
        let target = self.concretize(self.hart().get(Reg::RA), "return address")? & !1;
        self.leave(target)?;
        let origin = self.core.shadows.is_on.then(|| self.origin_of_result(result));
        self.core.hart.set(Reg::A0, result);
        self.core.hart.set_tag(Reg::A0, origin.unwrap_or_default());
        self.resume_at(target);
        Ok(())
    }

    /// Prepares for a call that no instruction makes.
    pub fn call_returning_to(&mut self, address: u64) -> Step {
        self.core.hart.set(Reg::RA, Value::Known(address));
        self.core.hart.steps += 1;
        self.enter(address, 0)
    }

    /// There is no cache. To clean a block only needs it to be there.
    #[inline(never)]
    fn cache_block(&mut self, op: CacheOp, address: Value) -> Step {
        let block =
            self.solver.terms.binary(BinaryOp::And, address, Value::Known(!(CACHE_BLOCK - 1)));
        let start = self.concretize(block, "address")?;
        if op == CacheOp::Zero {
            self.check(start, Value::Known(CACHE_BLOCK), Access::Write)?;
            self.fill(start..start + CACHE_BLOCK, Value::ZERO);
        } else if !self.is_heap(start) {
            self.check(start, Value::ONE, Access::Read)?;
        }
        Ok(())
    }

    /// There is one hart, so only a missing reservation makes a store-conditional fail.
    #[inline(never)]
    fn atomic(&mut self, op: Op, size: Size, address: Value, operand: Value) -> Step<Value> {
        let at = self.concretize(address, "address of an atomic access")?;
        let address = Value::Known(at);
        if !at.is_multiple_of(size.bytes()) {
            let detail = format!("misaligned atomic access at {at:#x}");
            return Err(Fault::new(Kind::InvalidAccess, Some(Signal::BUS), detail).into());
        }
        if let Op::StoreConditional(_) = op {
            let reserved = self.hart().reservation == Some(at);
            if reserved {
                self.store(address, size, operand)?;
            }
            self.core.hart.reservation = None;
            return Ok(Value::Known((!reserved).into()));
        }
        let raw = self.load(address, size)?;
        let old = isa::extend(&mut self.solver.terms, raw, size, Extension::Sign);
        match op {
            Op::Amo(op, _) => {
                let new = isa::amo(&mut self.solver.terms, op, size, old, operand);
                self.store(address, size, new)?;
            }
            _ => self.core.hart.reservation = Some(at),
        }
        Ok(old)
    }
}
