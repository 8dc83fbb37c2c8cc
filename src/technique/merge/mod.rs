//! State merging, and the analysis that says where not to (after Zhang and others' merge-fork).
//!
//! A fork opens a [group](group): its sides are held back from the searcher, and run in step until
//! they stand at the same instruction. There they are [merged](join), two at a time, unless
//! [foresight] or [experience] advises against it. The if-then-else state itself, and the active
//! forks that undo it, are the machine's.

mod experience;
mod foresight;
mod group;
mod join;

use std::ops::AddAssign;

use serde::Serialize;
use strum::{IntoStaticStr, VariantArray};

use super::liveness::Liveness;
use crate::config::Merge;
use crate::engine::{Advice, Frontier, Path, Site, Technique, Watch};
use crate::machine::{Cause, Machine};
use crate::trail::NodeId;
use crate::tuning::TUNING;
use experience::{Experience, Weight};
use group::Group;

/// Why two paths that met were left apart, or why one stopped waiting for others.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
pub enum Refusal {
    /// Their calls or stack pointers differ.
    Stack,
    /// They have allocated or freed different blocks.
    Heap,
    /// Their files, mappings or drawn values differ.
    System,
    /// They have skipped different code.
    Skips,
    /// A value that differs is about to decide a branch or an address.
    Deciding,
    /// Merges at this place have cost more than they saved.
    Costly,
    /// No other path came in time.
    Late,
}

#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub merges: u64,
    pub active_forks: u64,
    refusals: [u64; Refusal::Late as usize + 1],
}

impl Counts {
    fn refuse(&mut self, reason: Refusal, count: u64) {
        self.refusals[reason as usize] += count;
    }

    pub fn refusals(&self) -> impl Iterator<Item = (Refusal, u64)> {
        Refusal::VARIANTS.iter().copied().zip(self.refusals)
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.merges += other.merges;
        self.active_forks += other.active_forks;
        other.refusals().for_each(|(reason, count)| self.refuse(reason, count));
    }
}

pub struct Merger {
    mode: Merge,
    group: Group,
    experience: Experience,
    liveness: Liveness,
    pub counts: Counts,
}

impl Merger {
    pub fn new(mode: Merge) -> Option<Self> {
        let (group, experience, liveness, counts) = Default::default();
        (mode != Merge::Off).then_some(Self { mode, group, experience, liveness, counts })
    }

    fn refuse(&mut self, pc: u64, reason: Refusal, count: u64) {
        tracing::debug!(target: "merge", "left paths apart at {pc:#x}: {}", <&str>::from(reason));
        self.counts.refuse(reason, count);
    }
}

impl Technique for Merger {
    /// A path that has come level with a held one, or overtaken it, waits in turn.
    fn inspects(&mut self, _: &mut Frontier) -> Advice {
        if self.group.has_caught_up() { Advice::Hold } else { Advice::Run }
    }

    fn watches(&mut self, _: &mut Machine, _: &Path) -> Option<Watch<'_>> {
        let (most_steps, step_cost) = (TUNING.merge.slice, TUNING.cost.observed_step);
        self.is_holding().then_some(Watch { observer: &mut self.group, most_steps, step_cost })
    }

    fn ran(&mut self, Frontier { guest, path, .. }: &mut Frontier, steps: u64) -> bool {
        let effort = self.experience.note_work(&guest.machine, Weight::of(path), steps);
        self.group.spend(steps, effort);
        self.group.has_caught_up()
    }

    fn will_hold(&mut self, Frontier { guest, path, .. }: &mut Frontier, cause: Cause) -> bool {
        // Paths that part before the first instruction have different stacks.
        if path.follows_seed || guest.machine.hart().steps == 0 {
            return false;
        }
        self.counts.active_forks += u64::from(cause == Cause::Members);
        if path.notes.get::<Weight>().is_some() {
            self.experience.note_fork(cause, path.notes.edit());
        }
        self.mode == Merge::Static
            || self.is_holding()
            || self.experience.opens_group(&guest.machine)
    }

    fn holds(&mut self, Frontier { guest, tree, .. }: &mut Frontier, leaf: NodeId, site: Site) {
        if let Site::Fork { .. } = site {
            self.experience.note_held(&guest.machine, tree.split_at(tree.parent(leaf)));
            self.group.add_sibling(&mut guest.machine, leaf);
        } else {
            self.group.add_arrival(guest.machine.hart(), leaf);
        }
    }

    fn is_holding(&self) -> bool {
        !self.group.is_empty()
    }

    fn successor(&mut self) -> Option<NodeId> {
        Some(self.group.take_earliest())
    }

    /// Merges the path with those that wait at the same instruction.
    fn resumed(&mut self, frontier: &mut Frontier) {
        let mut leaves = self.group.take_level();
        if !leaves.is_empty() {
            let own = frontier.suspend();
            leaves.push(frontier.hold(own));
            leaves = self.join_all(frontier, leaves);
            frontier.resume(leaves.pop().expect("a merge leaves a path"));
        }
        self.group.go_on(&mut frontier.guest.machine, leaves);
    }

    /// Gives the held paths to the searcher, if they have waited too long.
    fn tidies(&mut self, frontier: &mut Frontier) {
        if self.is_holding() && self.group.is_spent() {
            let own = frontier.suspend();
            for leaf in self.group.dissolve() {
                frontier.resume(leaf);
                self.refuse(frontier.guest.machine.hart().pc, Refusal::Late, 1);
                frontier.suspend();
                frontier.offer(leaf, Site::Fork { cause: Cause::Test, side: false });
            }
            frontier.resume(own);
        }
        if !self.is_holding() {
            self.experience.close_group();
        }
    }

    fn spent(&self) -> u64 {
        (self.counts.merges + self.counts.refusals.iter().sum::<u64>()) * TUNING.cost.meeting
    }
}
