//! Loads and stores. Each active element is checked as a scalar access would be.
//!
//! A store that forks halfway has written what it will write again, so it is simply repeated.

use super::{Group, Unit};
use crate::expr::Value;
use crate::isa::vector::{Masking, Pattern, Transfer};
use crate::isa::{BinaryOp, Size, Values};
use crate::machine::shadow::{DutyId, Tagged};
use crate::machine::{Access, Ending, Reason, Step, Stop};

/// The elements of one instruction in registers and in memory.
struct Plan {
    /// One for each field.
    groups: Vec<Group>,
    size: Size,
    indices: Option<Group>,
    stride: Tagged,
    duties: Option<DutyId>,
}

impl Unit<'_> {
    fn plan(
        &mut self,
        Transfer { pattern, size, fields, .. }: Transfer,
        duties: Option<DutyId>,
    ) -> Step<Plan> {
        let (first, is_indexed) = (self.vector.vd(), matches!(pattern, Pattern::Indexed { .. }));
        let indices = is_indexed.then(|| self.group(self.vector.vs2(), size)).transpose()?;
        let size = if is_indexed { self.vtype.size } else { size };
        let groups = if let Pattern::Whole | Pattern::Mask = pattern {
            let whole = u64::from(fields) * self.register_bytes() / size.bytes();
            self.length = if pattern == Pattern::Whole { whole } else { self.length.div_ceil(8) };
            vec![self.register(first, Some(size))]
        } else {
            let registers = self.registers_for(size)?;
            (0..fields).map(|at| self.group(first + at * registers, size)).collect::<Step<_>>()?
        };
        let stride = match pattern {
            Pattern::Strided => self.v.0.tagged(self.insn.rs2),
            _ => self.v.constant(groups.len() as u64 * size.bytes()),
        };
        Ok(Plan { groups, size, indices, stride, duties })
    }

    /// Of each field of an element.
    fn addresses(&mut self, plan: &Plan, index: u64) -> Vec<Tagged> {
        let offset = match plan.indices {
            Some(indices) => self.get(indices, index),
            None => self.v.binary(BinaryOp::Mul, plan.stride, Value::Known(index).into()),
        };
        let base = self.v.0.tagged(self.insn.rs1);
        let start = self.v.binary(BinaryOp::Add, base, offset);
        let offsets = (0..plan.groups.len() as u64).map(|at| Value::Known(at * plan.size.bytes()));
        offsets.map(|offset| self.v.binary(BinaryOp::Add, start, offset.into())).collect()
    }

    /// An element that cannot fault stays guarded by an unknown mask. Any other forks on it.
    fn settle_guard(
        &mut self,
        plan: &Plan,
        guard: Tagged,
        addresses: &[Tagged],
        access: Access,
    ) -> Step<Tagged> {
        let is_harmless =
            |&address: &Tagged| self.v.0.is_harmless(address, plan.size, access, plan.duties);
        if guard.certain().is_some() || addresses.iter().all(is_harmless) {
            return Ok(guard);
        }
        let guard = self.v.0.written(guard, "decides an address")?;
        Ok(Value::Known(self.v.0.decide(guard)?.into()).into())
    }

    pub(super) fn transfer(&mut self, transfer: Transfer, duties: Option<DutyId>) -> Step {
        let plan = self.plan(transfer, duties)?;
        let access = if transfer.is_store { Access::Write } else { Access::Read };
        let mut loaded = vec![Vec::new(); plan.groups.len()];
        for (index, guard) in self.active(Masking::Guards) {
            let addresses = self.addresses(&plan, index);
            let guard = self.settle_guard(&plan, guard, &addresses, access)?;
            if guard.certain() == Some(0) {
                continue;
            } else if transfer.is_store {
                self.store(&plan, index, guard, addresses)?;
                continue;
            }
            let load = |address| self.v.0.load_tagged(address, plan.size, duties);
            match addresses.into_iter().map(load).collect::<Step<Vec<_>>>() {
                // It stops where a check fails, too. If the program reads on, that is its first
                // element then.
                Err(Stop::End(ending))
                    if transfer.pattern == Pattern::FaultOnlyFirst
                        && index > 0
                        && matches!(
                            *ending,
                            Ending::Fault(_) | Ending::Incomplete(Reason::Layout)
                        ) =>
                {
                    self.v.0.set_vector_length(index);
                    break;
                }
                fields => loaded
                    .iter_mut()
                    .zip(fields?)
                    .for_each(|(all, it)| all.push((index, guard, it))),
            }
        }
        plan.groups
            .into_iter()
            .zip(loaded)
            .for_each(|(group, results)| self.commit(group, results));
        Ok(())
    }

    fn store(&mut self, plan: &Plan, index: u64, guard: Tagged, addresses: Vec<Tagged>) -> Step {
        for (&group, address) in plan.groups.iter().zip(addresses) {
            let mut value = self.get(group, index);
            if let (None, Some(at)) = (guard.certain(), address.certain()) {
                let old = self.v.0.peek_tagged(at, plan.size);
                value = self.v.select(guard, value, old);
            }
            self.v.0.store_tagged(address, plan.size, value, plan.duties)?;
        }
        Ok(())
    }
}
