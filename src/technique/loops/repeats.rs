//! A key that two states share only if they have the same futures.
//!
//! It does not matter when a value was drawn, nor what was assumed about those that are gone. So
//! `while (nondet())` comes back to the same key, though every turn has a new input.

use std::collections::VecDeque;
use std::hash::Hash;

use super::sketch::Sketch;
use crate::decide::Fingerprint;
use crate::expr::{Marks, Roots};
use crate::machine::Byte;
use crate::os::{Guest, Process};
use crate::tuning::TUNING;

#[derive(Default)]
pub struct Keys {
    /// The latest that differ, each with its number. One that holds a drawn value has none.
    processes: VecDeque<(Process, Option<u64>)>,
    count: u64,
}

impl Keys {
    fn number(&mut self, guest: &Guest, process: &Process) -> Option<u64> {
        if let Some((_, number)) = self.processes.iter().find(|it| it.0 == *process) {
            return *number;
        }
        self.count += 1;
        let number = guest.machine.solver.is_timeless(process).then_some(self.count);
        self.processes.truncate(TUNING.loops.processes - 1);
        self.processes.push_front((process.clone(), number));
        number
    }

    /// None if a drawn value is held where the key cannot see it.
    pub fn of(&mut self, guest: &Guest, sketch: &Sketch) -> Option<u128> {
        let (machine, mut print, mut terms) = (&guest.machine, Fingerprint::default(), Vec::new());
        machine.has_known_sizes().then_some(())?;
        let process = self.number(guest, &sketch.process)?;
        (machine.hart().pc, sketch.surroundings, process).hash(&mut print);
        for (spot, entry) in &sketch.entries {
            let shadow = entry.cell.shadow;
            machine.is_unconditional(shadow.tag).then_some(())?;
            let bytes = entry.cell.bytes.map(|byte| match byte {
                Byte::Known(byte) => u16::from(byte),
                Byte::Of(_, index) => 256 + u16::from(index),
            });
            (spot, bytes, entry.forgotten, shadow.written, shadow.tag).hash(&mut print);
            terms.extend(entry.cell.bytes.iter().filter_map(|byte| byte.term()));
        }
        Some(machine.solver.fingerprint(&terms, print))
    }
}

impl Roots for Keys {
    fn mark(&self, marks: &mut Marks) {
        self.processes.iter().for_each(|(process, _)| process.mark(marks));
    }
}
