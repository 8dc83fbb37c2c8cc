//! Instructions that go along a mask. Unknown bits make terms, and never a fork.

use super::Unit;
use crate::expr::Value;
use crate::isa::vector::{Action, Masking};
use crate::isa::{BinaryOp, Values};
use crate::machine::Step;
use crate::machine::shadow::Tagged;

impl Unit<'_> {
    /// Each element that may be active, the condition for that, and whether it is both that and set
    /// in `vs2`.
    fn set_bits(&mut self) -> Vec<(u64, Tagged, Tagged)> {
        let (mask, active) = (self.register(self.vector.vs2(), None), self.active(Masking::Guards));
        let with_bit = |(index, guard)| {
            let bit = self.get(mask, index);
            (index, guard, self.v.binary(BinaryOp::And, guard, bit))
        };
        active.into_iter().map(with_bit).collect()
    }

    pub(super) fn search_mask(&mut self, action: Action) -> Step {
        let mut result = self.v.constant(if action == Action::First { u64::MAX } else { 0 });
        for (index, _, is_set) in self.set_bits().into_iter().rev() {
            result = match action {
                Action::First => self.v.select(is_set, Value::Known(index).into(), result),
                _ => self.v.binary(BinaryOp::Add, result, is_set),
            };
        }
        self.v.0.set_tagged(self.insn.rd, result);
        Ok(())
    }

    pub(super) fn scan_mask(&mut self, action: Action) -> Step {
        let vd = match action {
            Action::Prefix { .. } => self.register(self.vector.vd(), None),
            _ => self.group(self.vector.vd(), self.vtype.size)?,
        };
        let mut results = self.set_bits();
        // How many bits were set so far, or whether any was.
        let (mut seen, one) = (self.v.constant(0), self.v.constant(1));
        for (index, _, result) in &mut results {
            let (earlier, is_set) = (seen, *result);
            let sum = if action == Action::Counts { BinaryOp::Add } else { BinaryOp::Or };
            seen = self.v.binary(sum, earlier, is_set);
            *result = match action {
                Action::Prefix { before: false, .. } => self.v.binary(BinaryOp::Xor, seen, earlier),
                Action::Prefix { at, .. } => {
                    self.v.binary(BinaryOp::Xor, if at { earlier } else { seen }, one)
                }
                Action::Counts => earlier,
                _ => self.v.constant(*index),
            };
        }
        self.commit(vd, results);
        Ok(())
    }
}
