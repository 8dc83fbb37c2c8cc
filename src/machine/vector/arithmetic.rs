//! Instructions that work on each element by itself, and reductions.

use super::control::Control;
use super::{Group, Operand, Unit};
use crate::expr::Value;
use crate::isa::vector::{
    self, Action, Element, Float, Integer, Masking, Order, Row, Shape, Source,
};
use crate::isa::{BinaryOp, Values};
use crate::machine::Step;
use crate::machine::shadow::Tagged;

impl Unit<'_> {
    /// `vd` and `vs2`.
    fn groups(&self, shape: Shape) -> Step<[Group; 2]> {
        let (result, source) = match shape {
            Shape::Same => (Some(0), Some(0)),
            Shape::Widen => (Some(1), Some(0)),
            Shape::Wide => (Some(1), Some(1)),
            Shape::Narrow => (Some(0), Some(1)),
            Shape::Extend(by) => (Some(0), Some(-i32::from(by))),
            Shape::Compare => (None, Some(0)),
            Shape::Masks => (None, None),
        };
        let group = |first, widening| match widening {
            Some(widening) => self.group(first, self.size(widening)?),
            None => Ok(self.register(first, None)),
        };
        Ok([group(self.vector.vd(), result)?, group(self.vector.vs2(), source)?])
    }

    fn extended(&mut self, value: Tagged, bits: u32, is_signed: bool) -> Tagged {
        if is_signed { self.v.sign_extend(value, bits) } else { self.v.extract(value, 0, bits) }
    }

    fn element(
        &mut self,
        action: Action,
        widths: [u32; 3],
        is_signed: bool,
    ) -> Step<Element<Tagged>> {
        let rounding = match action {
            Action::Real(op) if !op.allows(widths[0], widths[2]) => return Err(self.reserved()),
            Action::Int(op) if op.rounds() => self.v.0.control(Control::Rounding)?,
            _ => 0,
        };
        let zero = self.v.constant(0);
        Ok(Element { a: zero, b: zero, d: zero, carry: zero, widths, is_signed, rounding })
    }

    /// The result of one element. Its flags are added to `flags` if `guard` holds.
    fn apply(
        &mut self,
        action: Action,
        e: &Element<Tagged>,
        guard: Tagged,
        flags: &mut Value,
    ) -> Step<Tagged> {
        let [result, raised] = match action {
            Action::Real(op) => vector::float(&mut self.v, op, e)?,
            Action::Int(op) => {
                if let Integer::Alu(op) = op
                    && op.divisor_bits().is_some()
                {
                    let divisor = self.v.select(guard, e.b, Value::ONE.into());
                    let divisor = self.v.0.written(divisor, "is a divisor")?;
                    self.v.0.check_divisor(op, divisor)?;
                }
                vector::integer(&mut self.v, op, e)
            }
            _ => unreachable!("it is not about one element"),
        };
        let terms = &mut self.v.0.solver.terms;
        let raised = terms.select(guard.value, raised.value, Value::ZERO);
        *flags = terms.binary(BinaryOp::Or, *flags, raised);
        Ok(result)
    }

    fn raise(&mut self, flags: Value) {
        if self.vector.is_float() {
            self.v.0.raise_float_flags(flags)
        } else {
            self.v.0.note_saturation(flags)
        }
    }

    pub(super) fn elementwise(&mut self, row: &Row, source: Source) -> Step {
        let [vd, vs2] = self.groups(row.shape)?;
        let size = (row.shape != Shape::Masks).then_some(self.vtype.size);
        let (other, bits) = (self.operand(source, size)?, size.map_or(1, |size| size.bits()));
        let mut element = self.element(row.action, [vs2.bits(), bits, vd.bits()], row.signs[0])?;
        // With no mask, a merge always takes the other operand and a sum has no carry.
        let has_carry = match row.masking() {
            Masking::Carries => self.vector.is_masked(),
            masking => masking == Masking::Chooses,
        };
        let (mut results, mut flags) = (Vec::new(), Value::ZERO);
        for (index, guard) in self.active(row.masking()) {
            if self.vector.reads_vs2(row) {
                element.a = self.get_extended(vs2, index, row.signs[0]);
            }
            let b = self.operand_at(other, index);
            element.b = self.extended(b, bits, row.signs[1]);
            if row.action.reads_destination() {
                element.d = self.get(vd, index);
            }
            if has_carry {
                element.carry = self.mask_bit(index);
            }
            results.push((index, guard, self.apply(row.action, &element, guard, &mut flags)?));
        }
        self.commit(vd, results);
        self.raise(flags);
        Ok(())
    }

    /// The sum so far takes the place of `a`, since only that may be the wider operand.
    pub(super) fn fold(&mut self, row: &Row, source: Source) -> Step {
        let (size, is_signed) = (self.size((row.shape == Shape::Widen).into())?, row.signs[0]);
        let vs2 = self.group(self.vector.vs2(), self.vtype.size)?;
        let (Operand::Each(start), 1..) = (self.operand(source, None)?, self.length) else {
            return Ok(());
        };
        let action = match row.action {
            Action::IntFold(op) => Action::Int(Integer::Alu(op)),
            Action::RealFold(op) => Action::Real(Float::Op(op, Order::Plain)),
            action => action,
        };
        let mut element =
            self.element(action, [size.bits(), vs2.bits(), size.bits()], is_signed)?;
        element.a = self.get_extended(Group { size: Some(size), ..start }, 0, is_signed);
        let mut flags = Value::ZERO;
        for (index, guard) in self.active(Masking::Guards) {
            element.b = self.get_extended(vs2, index, is_signed);
            let next = self.apply(action, &element, guard, &mut flags)?;
            element.a = self.v.select(guard, next, element.a);
        }
        let vd = self.register(self.vector.vd(), Some(size));
        self.commit(vd, vec![(0, Value::ONE.into(), element.a)]);
        self.raise(flags);
        Ok(())
    }
}
