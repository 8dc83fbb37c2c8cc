//! What a worker does at a fork, and how its open paths change hands.

use super::account::Fate;
use super::search::Site;
use super::shared::ForkSite;
use super::technique::Forking;
use super::worker::{Keeps, Worker};
use crate::decide::{Assumption, Conditions};
use crate::machine::{Cause, Fork, Machine, Reason};
use crate::os::Input;
use crate::tuning::TUNING;

/// The innermost instruction of the user's, and the one in the function that it has called.
fn fork_site(machine: &Machine) -> ForkSite {
    let mut inner = machine.hart().pc;
    for pc in machine.backtrace().take(TUNING.search.frames) {
        if machine.modules.is_user_code(pc) {
            return (pc, inner);
        }
        inner = pc;
    }
    (machine.hart().pc, machine.hart().pc)
}

impl Worker<'_> {
    pub(super) fn fork(&mut self, Fork { sides, cause }: Fork) {
        let (side, assumption) = match sides {
            [Some(no), Some(yes)] => {
                let side = match self.frontier.path.follows_seed {
                    true => yes.keeps_witness(),
                    false => cause != Cause::Branch || self.frontier.prefers_taken(),
                };
                let (taken, left) = if side { (yes, no) } else { (no, yes) };
                self.fork_off(cause, (!side, left));
                (side, taken)
            }
            [no, yes] => {
                let reason = self.give_up(Reason::SolverTimeout);
                self.frontier.account.doubt(reason);
                self.lose_track(None);
                (yes.is_some(), yes.or(no).expect("the witness takes one side"))
            }
        };
        let machine = &mut self.frontier.guest.machine;
        machine.hart_mut().take_side(cause, side);
        machine.solver.assume(assumption);
    }

    fn count_fork(&mut self) {
        self.tally.forks += 1;
        self.run_cost += if self.frontier.takes_turns() { TUNING.cost.switch } else { 0 };
        if self.keeps < Keeps::Paths && !self.shared.job.is_fuzz() {
            return;
        }
        let is_sampled = self.tally.forks > TUNING.worker.counted_forks;
        let weight = if is_sampled { TUNING.worker.fork_sample } else { 1 };
        if self.tally.forks.is_multiple_of(weight) {
            *self.fork_sites.entry(fork_site(&self.frontier.guest.machine)).or_default() += weight;
        }
    }

    /// Leaves one side of a fork to wait.
    fn fork_off(&mut self, cause: Cause, side: (bool, Assumption)) {
        self.count_fork();
        if self.frontier.takes_turns() {
            self.frontier.guest.machine.note_texts();
        }
        let frontier = &mut self.frontier;
        let holder = self.techniques.iter_mut().position(|it| it.will_hold(frontier, cause));
        if holder.is_some() {
            self.lose_track(holder);
        }
        let (frontier, site) = (&mut self.frontier, Site::Fork { cause, side: side.0 });
        frontier.path.share /= 2.0;
        let mut other = frontier.path.clone();
        let (is_held, condition) = (holder.is_some(), side.1.condition());
        for technique in &mut self.techniques {
            let forking = Forking { other: &mut other, is_held, condition, side: side.0 };
            technique.forks(frontier, forking);
        }
        let leaf = frontier.fork_off(other, cause, side);
        match holder {
            Some(holder) => {
                frontier.hold(leaf);
                self.techniques[holder].holds(frontier, leaf, site);
            }
            None => frontier.offer(leaf, site),
        }
    }

    /// Hands away some of its work, if it can. The caller must see that it is explored.
    #[must_use]
    pub fn spare(&mut self) -> Option<Conditions> {
        if !self.backlog.is_empty() {
            let spared = self.backlog.split_off(self.backlog.len() / 2);
            let share = 1.0 / self.conditions.len() as f64;
            spared.iter().for_each(|_| self.frontier.account.close(Fate::HandedAway, share));
            return Some(self.conditions.select(spared));
        }
        let leaf = (self.frontier.offered() > 0).then(|| self.frontier.spare())?;
        let state = self.frontier.waiting(leaf);
        // From the start it would pick as many values again, and what it has covered is not new.
        if state.hart.is_picking() || state.path.covers_new {
            self.frontier.offer(leaf, Site::Paused);
            return None;
        }
        let (mut path, conditions) = (state.path.clone(), self.frontier.export(&[leaf]));
        let machine = &mut self.frontier.guest.machine;
        self.techniques.iter_mut().for_each(|it| it.loses(machine, &mut path));
        self.frontier.account.close(Fate::HandedAway, path.share);
        self.frontier.remove(leaf);
        Some(conditions)
    }

    /// The compound paths that it has handed away. The caller must see that they are explored with
    /// no technique that compounds paths.
    #[must_use]
    pub fn take_too_compound(&mut self) -> Vec<Conditions> {
        std::mem::take(&mut self.too_compound)
    }

    /// All that it has yet to explore.
    pub fn remaining(&mut self) -> Vec<Conditions> {
        let open = (self.account().open() > 0).then(|| self.frontier.export_all());
        let waiting = self.backlog.iter().copied();
        let backlog = (!self.backlog.is_empty()).then(|| self.conditions.select(waiting));
        open.into_iter().chain(backlog).collect()
    }

    /// Ends the worker. Gives the inputs of the open paths that were the first to cover something,
    /// and of about so many others.
    pub fn into_open_inputs(mut self, most: usize) -> Vec<Input> {
        self.report();
        if !self.is_busy() {
            return Vec::new();
        }
        let frontier = &mut self.frontier;
        frontier.suspend();
        let covering = frontier.leaves(|state| state.path.covers_new);
        let others = frontier.leaves(|state| !state.is_snapshot && !state.path.covers_new);
        let step = others.len().div_ceil(most).max(1);
        let input = |leaf| {
            frontier.resume(leaf);
            frontier.guest.witness().0
        };
        covering.into_iter().chain(others.into_iter().step_by(step)).map(input).collect()
    }
}
