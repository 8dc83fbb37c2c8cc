//! One followed path, sliced backwards from the user's branches that have an uncovered side.
//!
//! The slice follows data and control dependences. As in the paper's unsound sets, what the other
//! side of a branch might have written is left out.

use std::collections::BTreeMap;
use std::mem;

use hashbrown::HashSet;
use smallvec::SmallVec;

use super::super::log::{Class, Log};
use super::site::{Location, SiteId, Sites};
use crate::analysis::Flows;
use crate::isa::{Insn, Op, Reg, Size};
use crate::machine::{Access, Event, HEAP_AREA, Machine, Observer, Touch, words};
use crate::tuning::TUNING;

/// They say where a function's variables are, and the site says that too.
const FIXED: u64 = Reg::ZERO.bit() | Reg::RA.bit() | Reg::SP.bit();

/// A branch or indirect jump of the user's, whose sides have not met again.
struct Region {
    step: usize,
    end: u64,
    depth: usize,
}

#[derive(Clone, Copy, Default)]
struct Control {
    /// The step's address, if it is such a branch.
    branch: Option<u64>,
    /// The step that has opened the innermost region around it, in the same call.
    guard: Option<usize>,
}

/// Its terms are never looked at, so they may be collected.
#[derive(Default)]
pub struct Sample {
    log: Log,
    /// By step.
    controls: Vec<Control>,
    regions: Vec<Region>,
    /// Where the path has started and forked, each with the number of steps before that.
    sites: Vec<(usize, SiteId)>,
    flows: Flows,
}

/// What the uncovered branches further on depend on.
#[derive(Default)]
struct Slice {
    registers: u64,
    /// By word, the bytes of each load. They are in order, so that every run keeps the same ones.
    loads: BTreeMap<u64, SmallVec<[u8; 8]>>,
    guards: HashSet<usize>,
}

impl Slice {
    fn add(&mut self, touch: &Touch, machine: &Machine) {
        let Touch::Read { word, mask, .. } = *touch else { return };
        let is_own = machine.modules.containing(word).is_none_or(|module| !module.is_system);
        if HEAP_AREA.contains(&word)
            || (is_own && machine.surely_allows(word, Size::Byte, Access::Write))
        {
            let masks = self.loads.entry(word).or_default();
            masks.extend(Some(mask).filter(|mask| !masks.contains(mask)));
        }
    }

    /// Whether anything that `touch` writes was relevant.
    fn remove(&mut self, touch: &Touch) -> bool {
        let Touch::Wrote(range) = touch else { return false };
        let mut was_relevant = false;
        for (word, written) in words(range.clone()).take(TUNING.sift.locations) {
            if let Some(masks) = self.loads.get_mut(&word) {
                was_relevant |= masks.iter().any(|mask| mask & written != 0);
                masks.retain(|mask| *mask & !written != 0);
                if masks.is_empty() {
                    self.loads.remove(&word);
                }
            }
        }
        was_relevant
    }

    fn locations(&self) -> impl Iterator<Item = Location> {
        let registers = Reg::all().filter(|register| self.registers & register.bit() != 0);
        let bytes = (self.loads.iter()).flat_map(|(&word, masks)| {
            masks.iter().map(move |&mask| Location::Bytes { word, mask })
        });
        registers.map(Location::Register).chain(bytes).take(TUNING.sift.locations)
    }
}

impl Sample {
    pub fn is_running(&self) -> bool {
        !self.sites.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.log.bytes() >= TUNING.sift.sample
    }

    pub fn settle(&mut self, machine: &mut Machine) {
        self.log.settle(machine);
    }

    /// The path starts or forks at `site`.
    pub fn pass(&mut self, site: SiteId) {
        self.sites.push((self.controls.len(), site));
    }

    /// Adds what is relevant at each of its sites to that, and is then ready for another path.
    pub fn end(&mut self, machine: &Machine, sites: &mut Sites) {
        let is_open = |pc| [false, true].iter().any(|&side| !machine.coverage.has(pc, Some(side)));
        let Self { log, controls, sites: mut marks, .. } = self.restart();
        let (mut slice, mut end, mut passed) =
            (Slice::default(), log.touches.len(), HashSet::new());
        for (at, (step, control)) in log.steps.iter().zip(controls).enumerate().rev() {
            let first = step.touches as usize;
            let touches = &log.touches[first..mem::replace(&mut end, first)];
            let result = if step.class == Class::Event { Reg::A0 } else { step.writes };
            let mut matters = slice.registers & result.bit() != 0;
            touches.iter().for_each(|touch| matters |= slice.remove(touch));
            matters |= control.branch.is_some_and(|pc| slice.guards.remove(&at) || is_open(pc));
            slice.registers &= !result.bit();
            if matters {
                slice.registers |= (step.sources | step.checked) & !FIXED;
                slice.guards.extend(control.guard);
                touches.iter().for_each(|touch| slice.add(touch, machine));
            }
            while let Some((_, site)) = marks.pop_if(|&mut (steps, _)| steps >= at) {
                sites[site].samples += u32::from(passed.insert(site));
                slice.locations().for_each(|location| sites[site].add(location));
            }
        }
    }

    fn restart(&mut self) -> Self {
        let flows = mem::take(&mut self.flows);
        mem::replace(self, Self { flows, ..Self::default() })
    }

    /// Notes what controls the step that is about to be logged.
    fn control(&mut self, machine: &mut Machine, decides: bool) {
        let (pc, depth, step) = (machine.hart().pc, machine.hart().depth(), self.controls.len());
        let is_over = |it: &mut Region| it.depth > depth || (it.depth == depth && it.end == pc);
        while self.regions.pop_if(is_over).is_some() {}
        let guard = self.regions.last().filter(|it| it.depth == depth).map(|it| it.step);
        let branch = Some(pc).filter(|&pc| decides && machine.modules.is_user_code(pc));
        self.controls.push(Control { branch, guard });
        if branch.is_some() {
            let entry = machine.entry();
            let end = self.flows.of(machine, entry, pc).post_dominator(pc).unwrap_or(0);
            self.regions.push(Region { step, end, depth });
        }
    }
}

impl Observer for Sample {
    fn depth(&self) -> usize {
        usize::MAX
    }

    fn executes(&mut self, machine: &mut Machine, insn: &Insn) {
        self.log.settle(machine);
        if insn.op != Op::Ecall {
            let is_indirect = insn.op == Op::Jalr && !insn.is_call() && !insn.is_return();
            self.control(machine, matches!(insn.op, Op::Branch(_)) || is_indirect);
            self.log.add_instruction(machine, insn);
        }
    }

    fn handles(&mut self, machine: &mut Machine, event: &Event) {
        self.log.settle(machine);
        if !matches!(event, Event::Paused | Event::Stopped) {
            self.control(machine, false);
            self.log.add_event(None);
        }
    }

    fn arrives(&mut self, _: &mut Machine) -> bool {
        self.is_full()
    }
}
