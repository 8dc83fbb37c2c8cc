//! A value together with its tag, as one more domain of [`Values`].
//!
//! The vector unit computes in it, so that origins and unwritten bits travel through every
//! instruction with no rule for any.

use super::bounds::Reach;
use super::undefined::{Bits, Undefined};
use super::{DutyId, Shade, Tag};
use crate::expr::Value;
use crate::isa::{self, Alu, BinaryOp, FloatOp, Format, Reg, Rounder, Rounding, Size, Values};
use crate::machine::{Access, Machine, Step, Stop};

#[derive(Clone, Copy)]
pub struct Tagged {
    pub value: Value,
    pub(super) tag: Tag,
}

impl From<Value> for Tagged {
    fn from(value: Value) -> Self {
        Self { value, tag: Tag::NONE }
    }
}

impl Tagged {
    /// Its value, if that is known and written.
    pub fn certain(self) -> Option<u64> {
        self.value.known().filter(|_| !self.tag.is_blur())
    }
}

pub struct Tagging<'a>(pub &'a mut Machine);

impl Tagging<'_> {
    /// The result of `op`, which has the origin that `origin` makes of the operands'.
    #[inline(never)]
    fn shaded<const N: usize>(
        &mut self,
        operands: [Tagged; N],
        origin: impl FnOnce(&mut Machine, [Shade; N]) -> Tag,
        op: impl FnOnce(&mut Undefined, [Bits; N]) -> Bits,
    ) -> Tagged {
        let shades = operands.map(|it| self.0.core.shadows.unpack(it.tag));
        let bits = std::array::from_fn(|at| Bits {
            value: operands[at].value,
            unwritten: shades[at].unwritten,
        });
        let Bits { value, unwritten } = op(&mut Undefined(&mut self.0.solver.terms), bits);
        let blur =
            shades.into_iter().find(|it| it.unwritten != Value::ZERO).unwrap_or(Shade::PLAIN);
        let shade = Shade { origin: origin(self.0, shades), unwritten, ..blur };
        Tagged { value, tag: self.0.core.shadows.pack(shade) }
    }
}

impl Values for Tagging<'_> {
    type Value = Tagged;

    fn constant(&mut self, value: u64) -> Tagged {
        Value::Known(value).into()
    }

    fn binary(&mut self, op: BinaryOp, a: Tagged, b: Tagged) -> Tagged {
        if [a.tag, b.tag] == [Tag::NONE; 2] {
            return self.0.solver.terms.binary(op, a.value, b.value).into();
        }
        let like = match op {
            BinaryOp::Add => Alu::Add,
            BinaryOp::Eq | BinaryOp::ULess | BinaryOp::SLess => Alu::Slt,
            _ => Alu::Xor,
        };
        let origin = |machine: &mut Machine, shades: [Shade; 2]| {
            machine.core.shadows.derive(like, shades.map(|shade| shade.origin), [0; 2])
        };
        self.shaded([a, b], origin, |v, [a, b]| v.binary(op, a, b))
    }

    fn extract(&mut self, it: Tagged, low: u32, bits: u32) -> Tagged {
        match it.tag {
            _ if bits == 64 => it,
            Tag::NONE => self.0.solver.terms.extract(it.value, low, bits).into(),
            _ => self.shaded([it], |_, _| Tag::NONE, |v, [it]| v.extract(it, low, bits)),
        }
    }

    fn sign_extend(&mut self, it: Tagged, bits: u32) -> Tagged {
        match it.tag {
            _ if bits == 64 => it,
            Tag::NONE => self.0.solver.terms.sign_extend(it.value, bits).into(),
            _ => self.shaded([it], |_, _| Tag::NONE, |v, [it]| v.sign_extend(it, bits)),
        }
    }

    fn select(&mut self, condition: Tagged, then: Tagged, otherwise: Tagged) -> Tagged {
        if let Some(holds) = condition.certain() {
            return if holds != 0 { then } else { otherwise };
        }
        let origin = |machine: &mut Machine, [_, then, otherwise]: [Shade; 3]| {
            machine.select_shade(condition.value, then, otherwise).origin
        };
        self.shaded([condition, then, otherwise], origin, |v, [a, b, c]| v.select(a, b, c))
    }
}

impl Rounder for Tagging<'_> {
    type Stop = Stop;

    fn float(
        &mut self,
        op: FloatOp,
        format: Format,
        mode: Option<Rounding>,
        operands: [Tagged; 3],
    ) -> Step<[Tagged; 2]> {
        if operands.iter().any(|operand| operand.tag.is_blur())
            && let Some(exact) = isa::float_bits(self, op, format, operands)
        {
            return Ok(exact.into());
        }
        operands.iter().for_each(|operand| self.0.footprint.note_value(operand.value));
        let [value, flags] = self.0.float_result(op, format, mode, operands.map(|it| it.value))?;
        let spoil = |v: &mut Undefined, operands: [Bits; 3]| {
            let any = operands.iter().fold(Value::ZERO, |any, it| v.or(any, it.unwritten));
            Bits { value, unwritten: v.all_if_any(any) }
        };
        Ok([self.shaded(operands, |_, _| Tag::NONE, spoil), flags.into()])
    }
}

impl Machine {
    pub(in crate::machine) fn tagged(&self, register: Reg) -> Tagged {
        Tagged { value: self.hart().get(register), tag: self.hart().tag(register) }
    }

    pub(in crate::machine) fn set_tagged(&mut self, register: Reg, it: Tagged) {
        self.core.hart.set(register, it.value);
        self.core.hart.set_tag(register, it.tag);
    }

    /// With no check.
    pub(in crate::machine) fn peek_tagged(&mut self, address: u64, size: Size) -> Tagged {
        let value = self.peek(address, size);
        if !self.core.shadows.is_on {
            return value.into();
        }
        let shade = self.shade_at(address, size.bytes());
        Tagged { value, tag: self.core.shadows.pack(shade) }
    }

    pub(in crate::machine) fn poke_tagged(&mut self, address: u64, size: Size, it: Tagged) {
        self.poke(address, size, it.value);
        self.set_shade_at(address, size.bytes(), self.core.shadows.unpack(it.tag));
    }

    /// Its value. It `does` something, and so faults if it is unwritten.
    pub(in crate::machine) fn written(&mut self, it: Tagged, does: &str) -> Step<Value> {
        if it.tag.is_blur() {
            let shade = self.core.shadows.unpack(it.tag);
            self.check_mask(shade.unwritten, shade, does)?;
        }
        Ok(it.value)
    }

    /// The address, once it has been checked against its origin.
    fn checked_address(
        &mut self,
        it: Tagged,
        size: Size,
        access: Access,
        duties: Option<DutyId>,
    ) -> Step<Value> {
        let (address, length) =
            (self.written(it, "decides an address")?, Value::Known(size.bytes()));
        let reach = Reach { address, length, access, has_slack: false };
        match duties.and_then(|duties| self.core.indexed_site(duties)) {
            Some((site, base)) if it.tag == Tag::NONE => self.check_site(site, base, reach)?,
            _ => self.check_origin(it.tag, reach).map(drop)?,
        }
        self.unmerge(address)
    }

    pub(in crate::machine) fn load_tagged(
        &mut self,
        address: Tagged,
        size: Size,
        duties: Option<DutyId>,
    ) -> Step<Tagged> {
        if !self.core.shadows.is_on {
            return self.load(address.value, size).map(Tagged::from);
        }
        let address = self.checked_address(address, size, Access::Read, duties)?;
        let (value, shade) = self.load_with_shade(address, size)?;
        Ok(Tagged { value, tag: self.core.shadows.pack(shade) })
    }

    pub(in crate::machine) fn store_tagged(
        &mut self,
        address: Tagged,
        size: Size,
        it: Tagged,
        duties: Option<DutyId>,
    ) -> Step {
        if !self.core.shadows.is_on {
            return self.store(address.value, size, it.value);
        }
        let address = self.checked_address(address, size, Access::Write, duties)?;
        self.store_with_shade(address, size, it.value, self.core.shadows.unpack(it.tag))
    }

    /// Whether an access is in order, whatever the input is.
    pub(in crate::machine) fn is_harmless(
        &mut self,
        address: Tagged,
        size: Size,
        access: Access,
        duties: Option<DutyId>,
    ) -> bool {
        address.certain().is_some_and(|at| {
            self.surely_allows(at, size, access)
                && self.core.admits(address.tag, at, size).is_some()
                && duties.is_none_or(|duties| self.core.admits_index(duties, at, size.bytes()))
        })
    }
}
