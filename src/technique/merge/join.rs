//! Merging the paths that stand at one instruction, two at a time.
//!
//! Those that parted last are merged first. Their guards are then a condition and its negation, so
//! the merged state assumes nothing new, and its terms nest as the program's branches do.

use std::cmp::Reverse;

use super::experience::Weight;
use super::{Merger, Refusal};
use crate::config::Merge;
use crate::engine::Frontier;
use crate::machine::{Excerpt, Merging, Obstacle};
use crate::trail::NodeId;
use crate::tuning::TUNING;

impl From<Obstacle> for Refusal {
    fn from(obstacle: Obstacle) -> Self {
        match obstacle {
            Obstacle::Stack => Self::Stack,
            Obstacle::Heap => Self::Heap,
            Obstacle::System => Self::System,
        }
    }
}

impl Merger {
    /// Takes held leaves, and returns those that are left of them.
    pub(super) fn join_all(
        &mut self,
        frontier: &mut Frontier,
        mut leaves: Vec<NodeId>,
    ) -> Vec<NodeId> {
        let pc = frontier.guest.machine.hart().pc;
        if self.mode == Merge::Dynamic && self.experience.is_costly(pc) {
            self.refuse(pc, Refusal::Costly, leaves.len() as u64 - 1);
            self.group.note_refusal();
            return leaves;
        }
        let mut apart = Vec::new();
        loop {
            leaves.sort_by_key(|&leaf| frontier.tree.split_at(frontier.tree.parent(leaf)));
            let Some(first) = leaves.pop() else { return apart };
            if leaves.is_empty() {
                apart.push(first);
                continue;
            }
            frontier.tree.switch(&mut frontier.guest.machine, first);
            let tree = &frontier.tree;
            leaves.sort_by_cached_key(|&leaf| Reverse(tree.split_at(tree.common_ancestor(leaf))));
            let merged = (0..leaves.len().min(TUNING.merge.partners)).find_map(|at| {
                let joined = self.join(frontier, [first, leaves[at]]);
                let refuse = |reason| {
                    self.refuse(pc, reason, 1);
                    self.group.note_refusal();
                };
                Some((at, joined.map_err(refuse).ok()?))
            });
            match merged {
                Some((at, leaf)) => leaves[at] = leaf,
                None => apart.push(first),
            }
        }
    }

    /// Replaces two held leaves by one.
    fn join(&mut self, frontier: &mut Frontier, leaves: [NodeId; 2]) -> Result<NodeId, Refusal> {
        let [first, second] = leaves.map(|leaf| frontier.waiting(leaf));
        first.hart.obstacle(&second.hart).map_or(Ok(()), Err)?;
        let process = first.process.joined(&second.process).ok_or(Refusal::System)?;
        if !first.path.notes.may_join(&second.path.notes) {
            return Err(Refusal::Skips);
        }
        let weights = [&first.path, &second.path].map(Weight::of);

        frontier.tree.switch(&mut frontier.guest.machine, leaves[0]);
        let ancestor = frontier.tree.common_ancestor(leaves[1]);
        let [first, second] = leaves.map(|leaf| excerpt(frontier, leaf, ancestor));
        first.obstacle(&second).map_or(Ok(()), Err)?;
        let machine = &mut frontier.guest.machine;
        let differences = machine.differences([&first, &second]);
        let (pc, mut merging) = (machine.hart().pc, Merging::Final);
        if self.mode == Merge::Dynamic {
            let exclusive = self.liveness.exclusive_values(machine, &differences);
            // Only a value that is concrete in every member would be forked on again.
            let concrete = exclusive.iter().filter(|it| it.is_concrete).map(|it| it.location);
            if super::foresight::is_about_to_decide(machine, &concrete.collect::<Vec<_>>()) {
                return Err(Refusal::Deciding);
            }
            if !exclusive.is_empty() {
                merging = Merging::Reversible;
            }
        }

        self.experience.note_merge(pc, frontier.tree.split_at(ancestor));
        let weight = self.experience.weight_of(weights, pc);
        self.counts.merges += 1;
        self.group.note_merge();
        let (values, paths) = (differences.len(), weight.paths());
        tracing::debug!(target: "merge", "merged at {pc:#x}: {values} values differ, for {paths} paths");
        Ok(frontier.join(leaves, ancestor, |guest, path| {
            guest.machine.merge([&first, &second], &differences, merging);
            (guest.process, *path.notes.edit()) = (process, weight);
        }))
    }
}

/// Leaves the machine at the leaf, which is still held.
fn excerpt(frontier: &mut Frontier, leaf: NodeId, ancestor: NodeId) -> Excerpt {
    frontier.resume(leaf);
    frontier.suspend();
    frontier.hold(leaf);
    let machine = &mut frontier.guest.machine;
    let segments = frontier.tree.since(machine, ancestor);
    machine.excerpt(&segments)
}
