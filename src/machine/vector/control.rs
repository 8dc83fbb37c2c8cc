//! Where the vector registers are, and the control registers beside them.

use crate::expr::Value;
use crate::isa::vector::Type;
use crate::isa::{self, Alu, BinaryOp, CsrOp, CsrSource, Insn, Reg, Size, Values};
use crate::machine::{Machine, Step};

/// The bits that a register may have, the default first.
pub const LENGTHS: [u64; 4] = [128, 256, 512, 1024];

const AREA: u64 = 1 << 62;
/// The bytes from one set of registers to the next, and of the control registers at its start.
const STRIDE: u64 = 1 << 13;
const HEADER: u64 = 64;

/// The number of the set of registers for a thread or a handler whose stack starts at `top`.
pub fn registers_beside(top: u64) -> u64 {
    top >> 10
}

/// Each is a word. Zeros are what a new process has.
#[derive(Clone, Copy)]
pub(super) enum Control {
    Length,
    /// With its highest bit inverted.
    Type,
    Rounding,
    Saturated,
}

impl Machine {
    fn place_of(&self, control: Control) -> u64 {
        AREA + (self.hart().vectors & isa::low_mask(40)) * STRIDE + 8 * control as u64
    }

    pub(super) fn vector_file(&self) -> u64 {
        self.place_of(Control::Length) + HEADER
    }

    fn get_control(&mut self, control: Control) -> Value {
        self.peek(self.place_of(control), Size::Double)
    }

    fn set_control(&mut self, control: Control, value: Value) {
        self.poke(self.place_of(control), Size::Double, value);
    }

    /// A merge may have made it unknown.
    pub(super) fn control(&mut self, control: Control) -> Step<u64> {
        let value = self.get_control(control);
        self.concretize(value, "vector control register")
    }

    pub(super) fn vector_type(&mut self) -> Step<Option<Type>> {
        Ok(Type::new(self.control(Control::Type)? ^ Type::ILLEGAL))
    }

    pub(super) fn note_saturation(&mut self, has_saturated: Value) {
        if has_saturated != Value::ZERO {
            let old = self.get_control(Control::Saturated);
            let new = self.solver.terms.binary(BinaryOp::Or, old, has_saturated);
            self.set_control(Control::Saturated, new);
        }
    }

    pub(super) fn set_vector_length(&mut self, length: u64) {
        self.set_control(Control::Length, Value::Known(length));
    }

    /// An unknown length forks, as the count of a scalar loop does.
    pub(super) fn configure(
        &mut self,
        insn: &Insn,
        length: Option<u64>,
        vtype: Option<u64>,
    ) -> Step {
        let vtype =
            vtype.map_or_else(|| self.concretize(self.hart().get(insn.rs2), "vector type"), Ok)?;
        let wanted = match (length, insn.rs1, insn.rd) {
            (Some(length), ..) => Value::Known(length),
            (_, Reg::ZERO, Reg::ZERO) => self.get_control(Control::Length),
            (_, Reg::ZERO, _) => Value::Known(u64::MAX),
            (_, given, _) => self.written(self.tagged(given), "decides a length")?,
        };
        let most = Type::new(vtype).map(|it| it.capacity(self.vector_bytes));
        let length =
            isa::alu(&mut self.solver.terms, Alu::Minu, wanted, Value::Known(most.unwrap_or(0)));
        let length = self.concretize(length, "vector length")?;
        self.set_control(Control::Type, Value::Known(most.map_or(0, |_| vtype ^ Type::ILLEGAL)));
        self.set_vector_length(length);
        self.core.hart.set(insn.rd, Value::Known(length));
        Ok(())
    }

    /// The old value, or None if that is no vector register to use so. No instruction here stops
    /// halfway, so `vstart` is always zero.
    pub(in crate::machine) fn vector_csr(
        &mut self,
        insn: &Insn,
        op: CsrOp,
        source: CsrSource,
    ) -> Option<Value> {
        const START: i64 = 0x8;
        const SATURATED: i64 = 0x9;
        const ROUNDING: i64 = 0xa;
        const BOTH: i64 = 0xf;
        let old = match insn.imm {
            START => Value::ZERO,
            SATURATED => self.get_control(Control::Saturated),
            ROUNDING => self.get_control(Control::Rounding),
            BOTH => {
                let [high, low] =
                    [Control::Rounding, Control::Saturated].map(|it| self.get_control(it));
                self.solver.terms.concat(high, low, 1)
            }
            _ if !insn.only_reads_csr() => return None,
            0xc20 => return Some(self.get_control(Control::Length)),
            0xc21 => {
                let stored = self.get_control(Control::Type);
                return Some(self.solver.terms.binary(
                    BinaryOp::Xor,
                    stored,
                    Value::Known(Type::ILLEGAL),
                ));
            }
            0xc22 => return Some(Value::Known(self.vector_bytes)),
            _ => return None,
        };
        let new = self.updated_csr(insn, op, source, old);
        let fields: &[_] = match insn.imm {
            START => return (new == Value::ZERO).then_some(old),
            SATURATED => &[(Control::Saturated, 0, 1)],
            ROUNDING => &[(Control::Rounding, 0, 2)],
            _ => &[(Control::Saturated, 0, 1), (Control::Rounding, 1, 2)],
        };
        for &(control, low, bits) in fields {
            let field = self.solver.terms.extract(new, low, bits);
            self.set_control(control, field);
        }
        Some(old)
    }
}
