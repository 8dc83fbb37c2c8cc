//! What a worker does at a fork, and how a path that waits goes to another thread.

use super::frontier::Frontier;
use super::search::Site;
use super::worker::Worker;
use crate::campaign::checkpoint::ForkSite;
use crate::campaign::share::Work;
use crate::decide::Assumption;
use crate::machine::{Cause, Fork, Machine, Reason};

/// After so many forks, only one in `SAMPLE` is put down to its place.
const COUNTED_FORKS: u64 = 1024;
const SAMPLE: u64 = 61;

/// The innermost instruction of the user's, and the one in the function that it has called.
fn fork_site(machine: &Machine) -> ForkSite {
    let mut inner = machine.hart().pc;
    for pc in machine.backtrace().take(32) {
        if machine.modules.is_user_code(pc) {
            return (pc, inner);
        }
        inner = pc;
    }
    (machine.hart().pc, machine.hart().pc)
}

impl Worker<'_> {
    pub fn fork(&mut self, Fork { sides, cause }: Fork) {
        let (side, assumption) = match sides {
            [Some(no), Some(yes)] => {
                let Frontier { searcher, guest, path, .. } = &mut self.frontier;
                let side = match path.follows_seed {
                    true => yes.keeps_witness(),
                    false => cause != Cause::Branch || searcher.prefers_taken(&guest.machine),
                };
                let (taken, left) = if side { (yes, no) } else { (no, yes) };
                self.fork_off(cause, (!side, left));
                (side, taken)
            }
            [no, yes] => {
                self.leave_unfinished(Reason::SolverTimeout);
                self.lose_track();
                (yes.is_some(), yes.or(no).expect("the witness takes one side"))
            }
        };
        let machine = &mut self.frontier.guest.machine;
        machine.hart_mut().take_side(cause, side);
        machine.solver.assume(assumption);
    }

    fn count_fork(&mut self) {
        self.forks += 1;
        if self.role.is_speculative(&self.shared.job) && self.shared.job.fuzz.is_none() {
            return;
        }
        let weight = if self.forks <= COUNTED_FORKS { 1 } else { SAMPLE };
        if self.forks.is_multiple_of(weight) {
            *self.fork_sites.entry(fork_site(&self.frontier.guest.machine)).or_default() += weight;
        }
    }

    /// Leaves one side of a fork to wait.
    fn fork_off(&mut self, cause: Cause, side: (bool, Assumption)) {
        self.count_fork();
        self.frontier.path.forks = self.frontier.path.forks.saturating_add(1);
        let machine = &mut self.frontier.guest.machine;
        self.selector.iter_mut().for_each(|selector| selector.note_fork(machine));
        let is_held = !self.frontier.path.follows_seed
            && self.merger.wants_fork(machine, cause, &mut self.frontier.path.weight);
        if is_held {
            self.lose_track();
        }
        let (frontier, site) = (&mut self.frontier, Site::Fork { cause, side: side.0 });
        let mut own = frontier.path.cursor;
        if let Some(pruner) = &mut self.pruner
            && !is_held
            && frontier.path.skips.is_untouched()
        {
            [own, frontier.path.cursor] = pruner.fork(&mut frontier.guest, own);
        }
        let leaf = frontier.fork_off(cause, side);
        frontier.path.cursor = own;
        self.tally.open += 1;
        if is_held {
            self.merger.hold(frontier, leaf);
        } else {
            frontier.offer(leaf, frontier.site_or(site));
        }
    }

    /// Gives some of its work to a thread that has none.
    pub fn hand_over(&mut self) {
        let conditions = if !self.backlog.is_empty() {
            self.work.conditions.select(self.backlog.split_off(self.backlog.len() / 2))
        } else if self.frontier.offered() > 0 {
            let leaf = self.frontier.spare();
            let state = self.frontier.waiting(leaf);
            // From the start it would pick as many values again, and what it has covered is not
            // new.
            if state.hart.is_picking() || state.path.covers_new {
                return self.frontier.offer(leaf, Site::Paused);
            }
            let (mut cursor, conditions) = (state.path.cursor, self.frontier.export(&[leaf]));
            let machine = &mut self.frontier.guest.machine;
            self.pruner.iter_mut().for_each(|pruner| pruner.abandon(machine, &mut cursor));
            self.frontier.discard(leaf);
            conditions
        } else {
            return;
        };
        self.tally.open -= conditions.len() as u64;
        self.shared.queue.give(Work { conditions, may_merge: self.work.may_merge });
    }

    /// All that it has yet to explore.
    pub fn remaining(&mut self) -> Vec<Work> {
        let mut all = vec![self.frontier.export_all()];
        if !self.backlog.is_empty() {
            all.push(self.work.conditions.select(self.backlog.iter().copied()));
        }
        all.into_iter()
            .map(|conditions| Work { conditions, may_merge: self.work.may_merge })
            .collect()
    }

    /// Starts the next condition of its work, from the program's start. The running path has been
    /// suspended, or is to be discarded.
    pub fn start_next(&mut self) {
        self.origin.into_iter().for_each(|origin| self.frontier.restart(origin));
        self.assume_next();
    }

    pub fn assume_next(&mut self) {
        let Some(index) = self.backlog.pop() else { return };
        let machine = &mut self.frontier.guest.machine;
        machine.solver.import(&self.work.conditions, index);
        machine.hart_mut().has_twin = self.work.conditions.has_twin(index);
    }
}
