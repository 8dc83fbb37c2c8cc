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

pub use experience::Weight;

use std::ops::AddAssign;

use serde::Serialize;
use strum::{EnumMessage, IntoStaticStr, VariantArray};

use crate::engine::frontier::Frontier;
use crate::engine::search::Site;
use crate::machine::{Cause, Machine, Observer};
use crate::os::{Input, NamedValue};
use crate::trail::NodeId;
use experience::Experience;
use group::Group;

#[derive(
    Clone, Copy, Default, PartialEq, Eq, Serialize, EnumMessage, IntoStaticStr, VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "lowercase")]
pub enum Merge {
    /// Keep every path apart
    #[default]
    Off,
    /// Merge wherever paths meet, and never fork them again
    Static,
    /// Merge where it pays, and fork again where a merged value decides a branch or an address
    Dynamic,
}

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

#[derive(Default)]
pub struct Merger {
    pub mode: Merge,
    group: Group,
    experience: Experience,
    liveness: foresight::Liveness,
    pub counts: Counts,
    /// Inputs of paths that covered something new and were then merged, so that no test would.
    pub untested: Vec<(Input, Vec<NamedValue>)>,
}

impl Merger {
    pub fn new(mode: Merge) -> Self {
        Self { mode, ..Self::default() }
    }

    /// Whether paths are being held.
    pub fn is_open(&self) -> bool {
        !self.group.is_empty()
    }

    pub fn observer(&mut self) -> Option<&mut dyn Observer> {
        if self.is_open() { Some(&mut self.group) } else { None }
    }

    /// Whether the running path has come level with a held one, or overtaken it.
    pub fn has_caught_up(&self) -> bool {
        self.group.has_caught_up()
    }

    /// Whether the side that is about to be forked off should be held, to meet the other again.
    pub fn wants_fork(&mut self, machine: &Machine, cause: Cause, weight: &mut Weight) -> bool {
        self.counts.active_forks += u64::from(cause == Cause::Members);
        self.experience.note_fork(cause, weight);
        match self.mode {
            Merge::Off => false,
            Merge::Static => true,
            Merge::Dynamic => self.is_open() || self.experience.opens_group(machine),
        }
    }

    /// Takes charge of the path that has just been forked off.
    pub fn hold(&mut self, frontier: &mut Frontier, leaf: NodeId) {
        let machine = &mut frontier.guest.machine;
        self.experience.note_held(machine, frontier.tree.split_at(frontier.tree.parent(leaf)));
        self.group.add_sibling(machine, leaf);
        frontier.hold(leaf);
    }

    /// Accounts for what the running path has just done.
    pub fn note_work(&mut self, machine: &Machine, weight: Weight, steps: u64) {
        if self.mode != Merge::Off {
            let effort = self.experience.note_work(machine, weight, steps);
            self.group.spend(steps, effort);
        }
    }

    /// Holds the running path where it has come to, and gives the path to go on with.
    pub fn wait(&mut self, frontier: &mut Frontier) -> NodeId {
        let leaf = frontier.suspend();
        frontier.hold(leaf);
        self.group.add_arrival(frontier.guest.machine.hart(), leaf);
        self.group.take_earliest()
    }

    /// The path to go on with when the running one has ended.
    pub fn successor(&mut self) -> Option<NodeId> {
        self.is_open().then(|| self.group.take_earliest())
    }

    /// Merges the path that has just been resumed with those that wait at the same instruction.
    /// Returns by how many the paths have become fewer.
    pub fn gather(&mut self, frontier: &mut Frontier) -> u64 {
        let mut leaves = self.group.take_level();
        let before = self.counts.merges;
        if !leaves.is_empty() {
            let own = frontier.suspend();
            leaves.push(frontier.hold(own));
            leaves = self.join_all(frontier, leaves);
            frontier.resume(leaves.pop().expect("a merge leaves a path"));
        }
        self.group.go_on(&mut frontier.guest.machine, leaves);
        self.counts.merges - before
    }

    /// Gives the held paths to the searcher, if they have waited too long.
    pub fn release_if_late(&mut self, frontier: &mut Frontier) {
        if self.is_open() && self.group.is_spent() {
            let own = frontier.suspend();
            for leaf in self.group.dissolve() {
                self.counts.refuse(Refusal::Late, 1);
                // A searcher classes a path by where the machine stands.
                frontier.resume(leaf);
                frontier.suspend();
                frontier.offer(leaf, Site::Fork { cause: Cause::Test, side: false });
            }
            frontier.resume(own);
        }
        if !self.is_open() {
            self.experience.close_group();
        }
    }
}
