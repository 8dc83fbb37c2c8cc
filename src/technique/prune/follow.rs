//! Following the running path: logging each step, and looking out for a record that it matches.

use std::rc::Rc;

use hashbrown::HashMap;

use super::Pruner;
use super::log::{Class, Passage, Reach};
use crate::analysis::{Flows, Hammock};
use crate::isa::{Insn, Op, Reg};
use crate::machine::{Access, Event, Machine, Observer, Touch, words};
use crate::tuning::TUNING;

/// By branch.
#[derive(Default)]
pub struct Hammocks {
    known: HashMap<u64, Option<Rc<Hammock>>>,
    flows: Flows,
}

impl Hammocks {
    fn at(&mut self, machine: &mut Machine) -> Option<Rc<Hammock>> {
        let pc = machine.hart().pc;
        let find = || {
            let entry = machine.entry();
            let end = self.flows.of(machine, entry, pc).post_dominator(pc)?;
            let hammock = Hammock::new(machine, pc, end)?;
            let is_watched = hammock.instructions.iter().any(|&(pc, _)| machine.is_watched(pc));
            let is_indexed = hammock.instructions.iter().any(|&(pc, _)| machine.is_indexed(pc));
            (!is_watched && !is_indexed).then(|| Rc::new(hammock))
        };
        self.known.entry(pc).or_insert_with(find).clone()
    }

    /// A run through the hammock of the branch at `pc`, if none of its accesses can fail.
    fn passage(&mut self, machine: &mut Machine, first: usize) -> Option<Passage> {
        let hammock = self.at(machine).filter(|it| it.reads & machine.hart().blurred() == 0)?;
        let accesses = hammock.accesses.iter().map(|access| {
            let address = machine.hart().get(access.base).known()?.wrapping_add(access.offset);
            let kind = if access.is_store { Access::Write } else { Access::Read };
            // A store to code would change what the other ways do.
            let is_code = access.is_store && machine.is_decoded(address);
            let is_safe = machine.surely_allows(address, access.size, kind)
                && machine.surely_reaches(access.base, address, access.size);
            let range = (is_safe && !is_code).then(|| address..address + access.size.bytes())?;
            let is_written =
                words(range.clone()).all(|(word, mask)| machine.is_written(word, mask));
            (is_written || access.is_store).then_some(Reach {
                range,
                is_store: access.is_store,
                is_written,
            })
        });
        Some(Passage { accesses: accesses.collect::<Option<_>>()?, hammock, first })
    }
}

impl Observer for Pruner {
    fn depth(&self) -> usize {
        usize::MAX
    }

    fn executes(&mut self, machine: &mut Machine, insn: &Insn) {
        self.log.settle(machine);
        if matches!(insn.op, Op::Branch(_)) && self.passage.is_none() {
            self.passage = self.hammocks.passage(machine, self.log.steps.len());
        }
        self.has_jumped = matches!(insn.op, Op::Jal | Op::Jalr);
        if insn.op != Op::Ecall {
            self.log.add_instruction(machine, insn);
        }
    }

    fn handles(&mut self, machine: &mut Machine, event: &Event) {
        self.log.settle(machine);
        match event {
            Event::Paused | Event::Stopped => {}
            Event::SystemCall => self.log.add_event(Some(Reg::A7)),
            Event::Watched | Event::Breakpoint => self.log.add_event(None),
            Event::Privileged(_) => {
                self.log.add_event(None);
                self.log.touches.push(Touch::Unknown);
            }
        }
    }

    fn arrives(&mut self, machine: &mut Machine) -> bool {
        let pc = machine.hart().pc;
        if let Some(passage) = self.passage.take_if(|passage| passage.hammock.end == pc) {
            self.log.settle(machine);
            self.log.push(Class::Closes(self.log.passages.len() as u32), Reg::ZERO, 0, 0);
            self.log.passages.push(passage);
        }
        self.wants_point = self.has_jumped
            && self.passage.is_none()
            && self.log.steps.len() >= TUNING.prune.steps_per_point;
        self.has_paused =
            self.passage.is_none() && (self.wants_point || self.records.has_place(pc));
        self.has_paused
    }
}
