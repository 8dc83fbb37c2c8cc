//! Which registers and stack slots seem to be live where a machine stands. It is advice.

use hashbrown::HashMap;

use crate::analysis::{self, Place};
use crate::isa::Reg;
use crate::machine::{Difference, Location, Machine};

#[derive(Default)]
pub struct Liveness(HashMap<(u64, Option<u64>, Place), bool>);

impl Liveness {
    /// The differences at live places that hold a concrete value on some side.
    pub fn exclusive_values<'a>(
        &mut self,
        machine: &mut Machine,
        differences: &'a [Difference],
    ) -> Vec<&'a Difference> {
        let exclusive = differences.iter().filter(|it| it.is_exclusive);
        exclusive.filter(|it| self.is_live(machine, it.location)).collect()
    }

    pub fn is_live(&mut self, machine: &mut Machine, location: Location) -> bool {
        let [sp, s0] = [Reg::SP, Reg::S0].map(|register| machine.hart().get(register).known());
        let (pc, caller) = (machine.hart().pc, machine.caller());
        let place = match (location, sp, caller) {
            (Location::Register(register), ..) => Place::Register(register),
            (Location::Memory(address, _), Some(sp), _)
                if (machine.hart().stack.start..sp).contains(&address) =>
            {
                return false;
            }
            (Location::Memory(address, _), Some(sp), Some((_, top)))
                if (sp..top).contains(&address) =>
            {
                let s0 = s0.filter(|s0| (sp..=top).contains(s0));
                let offset = |base: u64| address.wrapping_sub(base) as i64;
                Place::Slot(offset(sp), s0.map(offset))
            }
            _ => return true,
        };
        let return_to = caller.map(|(return_to, _)| return_to);
        *(self.0.entry((pc, return_to, place)))
            .or_insert_with(|| analysis::is_live(machine, pc, return_to, place))
    }
}
