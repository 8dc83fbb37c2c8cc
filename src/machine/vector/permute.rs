//! Instructions that move elements from one place to another.

use super::{Group, Unit};
use crate::expr::Value;
use crate::isa::vector::{Action, Masking, Source};
use crate::isa::{self, Alu, BinaryOp, Format, Size, Values};
use crate::machine::Step;
use crate::machine::shadow::Tagged;

impl Unit<'_> {
    /// `vd` and `vs2`.
    fn plain_groups(&self) -> Step<[Group; 2]> {
        let group = |first| self.group(first, self.vtype.size);
        Ok([group(self.vector.vd())?, group(self.vector.vs2())?])
    }

    fn capacity(&self) -> u64 {
        self.vtype.capacity(self.register_bytes())
    }

    /// Zero past the end of the group.
    fn pick(&mut self, group: Group, index: Tagged) -> Tagged {
        let (zero, capacity) = (self.v.constant(0), self.capacity());
        match index.certain() {
            Some(index) if index < capacity => self.get(group, index),
            Some(_) => zero,
            None => (0..capacity).fold(zero, |otherwise, candidate| {
                let is_it = self.v.binary(BinaryOp::Eq, index, Value::Known(candidate).into());
                let element = self.get(group, candidate);
                self.v.select(is_it, element, otherwise)
            }),
        }
    }

    pub(super) fn gather(&mut self, action: Action, source: Source) -> Step {
        let [vd, vs2] = self.plain_groups()?;
        let size = if action == Action::GatherShort { Size::Half } else { self.vtype.size };
        let (indices, mut results) = (self.operand(source, Some(size))?, Vec::new());
        for (index, guard) in self.active(Masking::Guards) {
            let from = self.operand_at(indices, index);
            results.push((index, guard, self.pick(vs2, from)));
        }
        self.commit(vd, results);
        Ok(())
    }

    pub(super) fn slide(&mut self, action: Action, source: Source) -> Step {
        let ([vd, vs2], operand) = (self.plain_groups()?, self.operand(source, None)?);
        let scalar = self.operand_at(operand, 0);
        let distance = if matches!(action, Action::PushFront | Action::PushBack) {
            1
        } else {
            let most = Value::Known(self.capacity()).into();
            let distance = isa::alu(&mut self.v, Alu::Minu, scalar, most);
            let distance = self.v.0.written(distance, "decides a length")?;
            self.v.0.concretize(distance, "distance of a slide")?
        };
        let mut results = Vec::new();
        for (index, guard) in self.active(Masking::Guards) {
            let element = match action {
                Action::SlideUp if index < distance => continue,
                Action::PushFront if index == 0 => scalar,
                Action::PushBack if index + 1 == self.length => scalar,
                Action::SlideUp | Action::PushFront => self.get(vs2, index - distance),
                _ => self.pick(vs2, Value::Known(index + distance).into()),
            };
            results.push((index, guard, element));
        }
        self.commit(vd, results);
        Ok(())
    }

    pub(super) fn compress(&mut self, source: Source) -> Step {
        let ([vd, vs2], mask) = (self.plain_groups()?, self.operand(source, None)?);
        let (mut count, one) = (self.v.constant(0), self.v.constant(1));
        let mut results: Vec<_> = (0..self.length).map(|at| (at, one, self.get(vd, at))).collect();
        for index in 0..self.length {
            let (is_kept, element) = (self.operand_at(mask, index), self.get(vs2, index));
            let places = count.certain().map_or(0..=index, |place| place..=place);
            for place in places {
                let is_next = self.v.binary(BinaryOp::Eq, count, Value::Known(place).into());
                let is_here = self.v.binary(BinaryOp::And, is_kept, is_next);
                let result = &mut results[place as usize].2;
                *result = self.v.select(is_here, element, *result);
            }
            count = self.v.binary(BinaryOp::Add, count, is_kept);
        }
        self.commit(vd, results);
        Ok(())
    }

    pub(super) fn copy(&mut self, source: Source) -> Step {
        let registers = if let Source::Immediate(more) = source { more + 1 } else { 1 };
        let [to, from] = [self.vector.vd(), self.vector.vs2()].map(|it| self.register(it, None));
        let length = registers * self.register_bytes();
        self.v.0.copy(to.address, from.address, length);
        Ok(())
    }

    pub(super) fn move_first(&mut self, action: Action) -> Step {
        let (size, rd) = (self.vtype.size, self.insn.rd);
        if action == Action::ToScalar {
            let vs2 = self.register(self.vector.vs2(), Some(size));
            let mut first = self.get_extended(vs2, 0, !rd.is_float());
            if rd.is_float() {
                first = isa::boxed(&mut self.v, Format::of(size.bits()), first);
            }
            self.v.0.set_tagged(rd, first);
        } else if self.length > 0 {
            let first = (0, self.v.constant(1), self.scalar());
            self.commit(self.register(self.vector.vd(), Some(size)), vec![first]);
        }
        Ok(())
    }
}
