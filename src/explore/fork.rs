//! What a worker does at a fork, and how a path that waits goes to another thread.

use super::frontier::Frontier;
use super::search::Site;
use super::share::Work;
use super::worker::Worker;
use crate::decide::Assumption;
use crate::machine::{Cause, Decision, Fork, Reason, Step};
use crate::trail::NodeId;

impl Worker<'_> {
    fn take_side(&mut self, cause: Cause, decision: Decision, side: bool, assumption: Assumption) {
        let machine = &mut self.frontier.guest.machine;
        machine.hart_mut().take_side(cause, side);
        machine.decisions.push(decision);
        machine.solver.assume(assumption);
    }

    /// Takes the side that the prefix names. Only a solver timeout can make that fail, by leading
    /// to another fork than the first time.
    pub(super) fn retrace(&mut self, Fork { mut sides, cause, fingerprint }: Fork) -> Step {
        match self.frontier.guest.machine.decisions.replay() {
            Some(decision @ Decision::Side { side, fingerprint: expected })
                if expected == fingerprint =>
            {
                let assumption = sides[usize::from(side)].take().ok_or(Reason::SolverTimeout)?;
                self.take_side(cause, decision, side, assumption);
                Ok(())
            }
            _ => Err(Reason::SolverTimeout.into()),
        }
    }

    pub(super) fn fork(&mut self, Fork { sides, cause, fingerprint }: Fork) {
        let decision = |side| Decision::Side { side, fingerprint };
        let (side, assumption) = match sides {
            [Some(no), Some(yes)] => {
                let Frontier { searcher, guest, .. } = &mut self.frontier;
                let side = cause != Cause::Branch || searcher.prefers_taken(&guest.machine);
                let (taken, left) = if side { (yes, no) } else { (no, yes) };
                self.fork_off(cause, decision(!side), (!side, left));
                (side, taken)
            }
            [no, yes] => {
                self.leave_unfinished(Reason::SolverTimeout);
                self.lose_track();
                (yes.is_some(), yes.or(no).expect("the witness takes one side"))
            }
        };
        self.take_side(cause, decision(side), side, assumption);
    }

    /// Leaves one side of a fork to wait.
    fn fork_off(&mut self, cause: Cause, decision: Decision, side: (bool, Assumption)) {
        self.frontier.path.forks = self.frontier.path.forks.saturating_add(1);
        let machine = &mut self.frontier.guest.machine;
        self.selector.iter_mut().for_each(|selector| selector.note_fork(machine));
        let is_held = self.merger.wants_fork(machine, cause, &mut self.frontier.path.weight);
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
        let leaf = frontier.fork_off(cause, decision, side);
        frontier.path.cursor = own;
        self.tally.open += 1;
        if is_held {
            self.merger.hold(frontier, leaf);
        } else {
            frontier.offer(leaf, frontier.site_or(site));
        }
    }

    pub(super) fn hand_over(&mut self) {
        if self.frontier.offered() == 0 {
            return;
        }
        let leaf = self.frontier.spare();
        let state = self.frontier.waiting(leaf);
        let mut cursor = state.path.cursor;
        // From the start it would pick as many values again, and what it has covered is not new.
        let is_tied = state.hart.is_picking() && !self.shared.job.techniques.are_off();
        let work = if is_tied || state.path.covers_new {
            return self.frontier.offer(leaf, Site::Paused);
        } else if self.shared.job.techniques.are_off() {
            Work::Prefix(state.decisions.to_vec())
        } else {
            self.condition_of(leaf)
        };
        let machine = &mut self.frontier.guest.machine;
        self.pruner.iter_mut().for_each(|pruner| pruner.abandon(machine, &mut cursor));
        self.frontier.discard(leaf);
        self.shared.queue.give(work);
        self.tally.open -= 1;
    }

    fn condition_of(&mut self, leaf: NodeId) -> Work {
        let own = self.frontier.suspend();
        self.frontier.resume(leaf);
        let condition = self.frontier.guest.machine.solver.export();
        self.frontier.resume(own);
        Work::Condition(condition, self.merger.mode)
    }
}
