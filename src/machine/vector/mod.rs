//! The vector unit.
//!
//! Its registers lie in memory, at addresses that no program can map. So they are journalled,
//! merged, compared and shadowed as any other word is, and cost nothing until they are used.
//!
//! An instruction works out all its elements before it writes any, since it may yet fork.

mod arithmetic;
mod control;
mod masks;
mod permute;
mod transfer;

pub use control::{LENGTHS, registers_beside};

use super::shadow::{DutyId, Tagged, Tagging};
use super::{Fault, Kind, Machine, Reason, Signal, Step, Stop};
use crate::expr::Value;
use crate::isa::vector::{Action, Masking, Operation, Row, Source, Type};
use crate::isa::{self, BinaryOp, Format, Insn, Size, Values, Vector};
use control::Control;

/// Some registers, as elements of one width.
#[derive(Clone, Copy)]
struct Group {
    address: u64,
    /// None for the bits of a mask.
    size: Option<Size>,
}

impl Group {
    fn bits(self) -> u32 {
        self.size.map_or(1, Size::bits)
    }
}

/// The operand that is not `vs2`.
#[derive(Clone, Copy)]
enum Operand {
    Each(Group),
    All(Tagged),
}

/// One instruction, under way.
struct Unit<'a> {
    v: Tagging<'a>,
    insn: &'a Insn,
    vector: Vector,
    vtype: Type,
    /// `vl`.
    length: u64,
}

impl Machine {
    #[inline(never)]
    pub(super) fn vector(&mut self, insn: &Insn, vector: Vector, duties: Option<DutyId>) -> Step {
        let operation = vector.operation();
        let (vtype, length) = match operation {
            Operation::Configure { length, vtype } => return self.configure(insn, length, vtype),
            _ if operation.is_of_whole_registers() => (Type { size: Size::Byte, grouping: 0 }, 0),
            _ => {
                let illegal = || Fault::new(Kind::Trap, Some(Signal::ILL), "no valid vector type");
                (self.vector_type()?.ok_or_else(illegal)?, self.control(Control::Length)?)
            }
        };
        let mut unit = Unit { v: Tagging(self), insn, vector, vtype, length };
        match operation {
            Operation::Compute(row, source) => unit.compute(row, source),
            Operation::Transfer(transfer) => unit.transfer(transfer, duties),
            Operation::Configure { .. } => Ok(()),
        }
    }
}

impl Unit<'_> {
    fn compute(&mut self, row: &Row, source: Source) -> Step {
        let is_converted = matches!(row.action, Action::Real(_));
        if self.vector.is_float() && !is_converted && self.vtype.size < Size::Word {
            return Err(self.reserved());
        }
        match row.action {
            Action::Int(_) | Action::Real(_) => self.elementwise(row, source),
            Action::IntFold(_) | Action::RealFold(_) => self.fold(row, source),
            Action::Count | Action::First => self.search_mask(row.action),
            Action::Prefix { .. } | Action::Counts | Action::Indices => self.scan_mask(row.action),
            Action::ToScalar | Action::FromScalar => self.move_first(row.action),
            Action::Copy => self.copy(source),
            Action::Compress => self.compress(source),
            Action::Gather | Action::GatherShort => self.gather(row.action, source),
            _ => self.slide(row.action, source),
        }
    }

    /// For an instruction that has no meaning under the present `vtype`.
    fn reserved(&self) -> Stop {
        let (text, bits) = (isa::disassemble(self.insn, 0), self.vtype.size.bits());
        Reason::UnsupportedInstruction(format!("{text} on {bits}-bit elements")).into()
    }

    fn register_bytes(&self) -> u64 {
        self.v.0.vector_bytes
    }

    fn register(&self, number: u8, size: Option<Size>) -> Group {
        let address = self.v.0.vector_file() + u64::from(number) * self.register_bytes();
        Group { address, size }
    }

    /// The size that is `1 << widening` times that of `vtype`.
    fn size(&self, widening: i32) -> Step<Size> {
        let size = Size::ALL.get((self.vtype.size as i32 + widening) as usize);
        size.copied().ok_or_else(|| self.reserved())
    }

    /// How many registers hold all the elements, if they have this size.
    fn registers_for(&self, size: Size) -> Step<u8> {
        match self.vtype.grouping + size as i32 - self.vtype.size as i32 {
            grouping @ -3..=3 => Ok(1 << grouping.max(0)),
            _ => Err(self.reserved()),
        }
    }

    fn group(&self, first: u8, size: Size) -> Step<Group> {
        let is_valid = first < 32 && first.is_multiple_of(self.registers_for(size)?);
        if is_valid { Ok(self.register(first, Some(size))) } else { Err(self.reserved()) }
    }

    /// Zero-extended.
    fn get(&mut self, group: Group, index: u64) -> Tagged {
        let Some(size) = group.size else {
            let byte = self.v.0.peek_tagged(group.address + index / 8, Size::Byte);
            return self.v.extract(byte, index as u32 % 8, 1);
        };
        self.v.0.peek_tagged(group.address + index * size.bytes(), size)
    }

    fn get_extended(&mut self, group: Group, index: u64, is_signed: bool) -> Tagged {
        let element = self.get(group, index);
        if is_signed { self.v.sign_extend(element, group.bits()) } else { element }
    }

    /// A scalar is whole.
    fn operand(&mut self, source: Source, size: Option<Size>) -> Step<Operand> {
        Ok(match (source, size) {
            (Source::Vector(first), Some(size)) => Operand::Each(self.group(first, size)?),
            (Source::Vector(first), None) => Operand::Each(self.register(first, None)),
            (Source::Immediate(value), _) => Operand::All(self.v.constant(value)),
            (Source::None | Source::Scalar, _) => Operand::All(self.scalar()),
        })
    }

    fn scalar(&mut self) -> Tagged {
        let (value, format) = (self.v.0.tagged(self.insn.rs1), Format::of(self.vtype.size.bits()));
        if self.insn.rs1.is_float() { isa::unboxed(&mut self.v, format, value) } else { value }
    }

    fn operand_at(&mut self, operand: Operand, index: u64) -> Tagged {
        match operand {
            Operand::Each(group) => self.get(group, index),
            Operand::All(value) => value,
        }
    }

    /// The element's bit of `v0`, or 1 if the instruction does not use that.
    fn mask_bit(&mut self, index: u64) -> Tagged {
        match self.vector.is_masked() {
            true => self.get(self.register(0, None), index),
            false => self.v.constant(1),
        }
    }

    /// The elements that may be active, each with the condition for that.
    fn active(&mut self, masking: Masking) -> Vec<(u64, Tagged)> {
        let indices = 0..self.length;
        let guard = |index| match masking {
            Masking::Guards => (index, self.mask_bit(index)),
            _ => (index, self.v.constant(1)),
        };
        indices.map(guard).filter(|(_, guard)| guard.certain() != Some(0)).collect()
    }

    /// Writes the elements, which are in ascending order, where their conditions hold.
    fn commit(&mut self, group: Group, results: Vec<(u64, Tagged, Tagged)>) {
        let guarded = |(index, guard, new): (u64, Tagged, Tagged)| {
            let old = if guard.certain().is_some() { new } else { self.get(group, index) };
            let new = if group.size.is_some() { new } else { self.v.extract(new, 0, 1) };
            (index, if guard.certain().is_some() { new } else { self.v.select(guard, new, old) })
        };
        let results: Vec<(u64, Tagged)> = results.into_iter().map(guarded).collect();
        let Some(size) = group.size else {
            let bytes = results.chunk_by(|a, b| a.0 / 8 == b.0 / 8);
            return bytes.for_each(|bits| self.put_bits(group.address + bits[0].0 / 8, bits));
        };
        for (index, value) in results {
            self.v.0.poke_tagged(group.address + index * size.bytes(), size, value);
        }
    }

    fn put_bits(&mut self, address: u64, bits: &[(u64, Tagged)]) {
        let mut byte = self.v.constant(0);
        for place in 0..8 {
            let bit = match bits.iter().find(|(index, _)| index % 8 == place) {
                Some(&(_, bit)) => bit,
                None => self.get(Group { address, size: None }, place),
            };
            let placed = self.v.binary(BinaryOp::Shl, bit, Value::Known(place).into());
            byte = self.v.binary(BinaryOp::Or, byte, placed);
        }
        self.v.0.poke_tagged(address, Size::Byte, byte);
    }
}
