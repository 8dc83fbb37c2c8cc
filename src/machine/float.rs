//! Floating point on unknown operands, and the control registers of user mode.
//!
//! Arithmetic whose operands have few values becomes a table, which is easier on the SMT solver
//! than a circuit. Any other operation is a term of its own.

use super::shadow::Tagging;
use super::{Fault, Kind, Machine, Signal, Step};
use crate::expr::Value;
use crate::isa::{
    self, BinaryOp, CsrOp, CsrSource, FloatOp, Format, Insn, Operation, Rounding, Values,
};

pub const FFLAGS: i64 = 1;
const FRM: i64 = 2;
const FCSR: i64 = 3;
/// `cycle`, `time` and `instret`.
const COUNTERS: std::ops::RangeInclusive<i64> = 0xc00..=0xc02;

impl Machine {
    #[inline(never)]
    pub(super) fn float(
        &mut self,
        insn: &Insn,
        op: FloatOp,
        format: Format,
        rounding: Option<Rounding>,
    ) -> Step<Value> {
        let operands = [insn.rs1, insn.rs2, insn.rs3].map(|register| self.hart().get(register));
        let [result, flags] = self.float_result(op, format, rounding, operands)?;
        self.raise_float_flags(flags);
        Ok(result)
    }

    pub(super) fn raise_float_flags(&mut self, flags: Value) {
        let hart = &mut self.core.hart;
        hart.float_flags = self.solver.terms.binary(BinaryOp::Or, hart.float_flags, flags);
    }

    /// With its flags.
    pub(super) fn float_result(
        &mut self,
        op: FloatOp,
        format: Format,
        rounding: Option<Rounding>,
        operands: [Value; 3],
    ) -> Step<[Value; 2]> {
        use FloatOp::*;
        let Some(rounding) = rounding.or(Rounding::from_bits(self.hart().rounding)) else {
            return Err(Fault::new(Kind::Trap, Some(Signal::ILL), "invalid rounding mode").into());
        };
        let compute = |operands| <[u64; 2]>::from(isa::float(op, format, rounding, operands));
        if let [Some(a), Some(b), Some(c)] = operands.map(Value::known) {
            let raised =
                self.hart().float_flags.known().filter(|_| rounding == Rounding::NearestEven);
            let quick = raised.and_then(|flags| isa::float_on_host(op, format, [a, b, c], flags));
            return Ok(quick.map_or_else(|| compute([a, b, c]), |it| [it, 0]).map(Value::Known));
        }
        let is_bits = matches!(op, MoveToInteger | MoveFromInteger | Classify | MinNan | MaxNan);
        let simple = match is_bits {
            true => isa::float_bits(&mut self.solver.terms, op, format, operands).map(Into::into),
            false => op.rounds().then(|| self.solver.tabulate(operands, compute)).flatten(),
        };
        if let Some(simple) = simple {
            return Ok(simple);
        }
        let rounding = if op.rounds() { rounding } else { Rounding::NearestEven };
        let (operation, terms) = (Operation { op, format, rounding }, &mut self.solver.terms);
        match (op, format) {
            (Reciprocal | ReciprocalRoot, _) => {
                let operand = self.concretize(operands[0], "operand of an estimate")?;
                Ok(compute([operand, 0, 0]).map(Value::Known))
            }
            // No layer reasons about halves as numbers.
            (Convert(Format::Half), _) | (_, Format::Half) => {
                let operands = operation.operands(terms, operands);
                let (result, flags) = operation.encode(terms, operands);
                Ok([operation.register(terms, result), flags])
            }
            (LessQuiet | LessEqQuiet | Round | RoundNoting | ToIntegerModular, _) => {
                let both = isa::composed(&mut Tagging(self), operation, operands.map(Into::into))?;
                Ok(both.map(|it| it.value))
            }
            _ => Ok(terms.float(operation, operands)),
        }
    }

    /// The new value of a control register that held `old`.
    pub fn updated_csr(&mut self, insn: &Insn, op: CsrOp, source: CsrSource, old: Value) -> Value {
        let bits = match source {
            CsrSource::Register => self.hart().get(insn.rs1),
            CsrSource::Immediate(bits) => Value::Known(bits.into()),
        };
        let terms = &mut self.solver.terms;
        match op {
            CsrOp::Write => bits,
            CsrOp::Set => terms.binary(BinaryOp::Or, old, bits),
            CsrOp::Clear => isa::alu(terms, isa::Alu::Andn, old, bits),
        }
    }

    /// Returns the register's old value, or None if user mode has no such register to use.
    #[inline(never)]
    pub(super) fn user_csr(
        &mut self,
        insn: &Insn,
        op: CsrOp,
        source: CsrSource,
    ) -> Step<Option<Value>> {
        let (flags, rounding) = (self.hart().float_flags, Value::Known(self.hart().rounding));
        let old = match insn.imm {
            FFLAGS => flags,
            FRM => rounding,
            FCSR => self.solver.terms.concat(rounding, flags, 5),
            number if COUNTERS.contains(&number) && insn.only_reads_csr() => {
                return Ok(Some(Value::Known(self.core.hart.tick())));
            }
            _ => return Ok(self.vector_csr(insn, op, source)),
        };
        let new = self.updated_csr(insn, op, source, old);
        let terms = &mut self.solver.terms;
        let (flags, rounding) = match insn.imm {
            FFLAGS => (terms.extract(new, 0, 5), rounding),
            FRM => (flags, terms.extract(new, 0, 3)),
            _ => (terms.extract(new, 0, 5), terms.extract(new, 5, 3)),
        };
        self.core.hart.rounding = self.concretize(rounding, "rounding mode")?;
        self.core.hart.float_flags = flags;
        Ok(Some(old))
    }
}
