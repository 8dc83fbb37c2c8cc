//! The loop of one worker: run a path for a slice, fork it or end it, and choose the next.

use std::mem;

use super::search::{Gauge, Site};
use super::shared::Error;
use super::slice::Turn;
use super::worker::{Keeps, Worker};
use crate::tuning::TUNING;

impl Worker<'_> {
    /// Runs one slice, and chooses the path for the next. It must be busy.
    pub fn advance(&mut self) -> Result<(), Error> {
        let turn = self.run_slice();
        let was_productive = self.record_coverage();
        self.share_keys();
        match turn {
            Turn::Ended(ending) => self.finish(ending)?,
            Turn::Covered => self.drop_covered(),
            Turn::Deferred => self.make_way(),
            Turn::Held(holder) => self.hold_running(holder),
            Turn::Over if was_productive || self.frontier.path.follows_seed => {}
            Turn::Over => self.make_way(),
        }
        self.slices += 1;
        if self.slices.is_multiple_of(TUNING.worker.slices_per_start) && self.may_start_next() {
            let leaf = self.frontier.suspend();
            self.frontier.offer(leaf, Site::Paused);
            self.start_next();
        }
        self.techniques.iter_mut().for_each(|it| it.tidies(&mut self.frontier));
        self.frontier.spent = self.spent();
        self.consider_diving();
        self.save_untested()?;
        self.shared.note_reads(&mut self.frontier.guest);
        if self.shared.job.sitting.stress_collector
            || self.frontier.guest.machine.solver.terms.wants_collection()
        {
            self.frontier.collect(|marks| self.techniques.iter().for_each(|it| it.mark(marks)));
        }
        Ok(())
    }

    fn consider_diving(&mut self) {
        let Some(mut diver) = self.diver.take() else { return };
        let (spent, explored) = (self.frontier.spent, self.account().explored());
        let (discoveries, subtrees) = (self.tally.discoveries, self.frontier.subtrees);
        let has_promoted = self.frontier.searcher.has_promoted();
        let is_diving =
            diver.update(Gauge { spent, discoveries, subtrees, explored, has_promoted });
        if is_diving == self.frontier.takes_turns() {
            let what = if is_diving { "dive: nothing new is covered" } else { "end of a dive" };
            tracing::debug!(target: "paths", "{what}, with {} paths open", self.account().open());
        }
        self.frontier.set_diving(is_diving);
        self.diver = Some(diver);
    }

    /// Whether the searcher may be asked for another path than the running one.
    fn may_switch(&self) -> bool {
        self.frontier.takes_turns() && !self.techniques.iter().any(|it| it.is_holding())
    }

    /// Whether to start on more of its work while other paths are open, lest those be endless.
    fn may_start_next(&self) -> bool {
        let has_room = self.frontier.offered() < TUNING.worker.crowded_frontier;
        !self.backlog.is_empty() && has_room && self.may_switch()
    }

    /// Gives another path a turn.
    fn make_way(&mut self) {
        if self.frontier.offered() > 0 && self.may_switch() {
            let leaf = self.frontier.suspend();
            self.frontier.offer(leaf, Site::Paused);
            let next = self.frontier.take();
            self.frontier.resume(next);
        }
    }

    fn hold_running(&mut self, holder: usize) {
        let leaf = self.frontier.suspend();
        self.frontier.hold(leaf);
        self.techniques[holder].holds(&mut self.frontier, leaf, Site::Paused);
        self.switch();
        self.techniques.iter_mut().for_each(|it| it.resumed(&mut self.frontier));
    }

    /// Gives the fuzzer what the slice has guessed.
    fn share_keys(&mut self) {
        let guest = &mut self.frontier.guest;
        if guest.machine.keys.words.is_empty() {
            return;
        }
        self.shared.book().add_words(guest.machine.keys.words.drain(..));
        for guess in mem::take(&mut guest.machine.keys.guesses) {
            let witness = guest.machine.solver.witness_of(guess.iter().map(|it| it.0));
            guest.machine.solver.move_witness(&guess);
            self.shared.add_lead(guest.machine.hart().steps, || guest.witness().0);
            guest.machine.solver.move_witness(&witness);
        }
    }

    /// Whether the slice covered anything new.
    fn record_coverage(&mut self) -> bool {
        let fresh = &mut self.frontier.guest.machine.coverage.fresh;
        if fresh.is_empty() {
            return false;
        }
        let mut book = self.shared.book();
        let is_new = match self.keeps {
            Keeps::Findings => {
                fresh.drain(..).filter(|it| !book.coverage.has(it.pc, it.taken)).count() > 0
            }
            _ => book.cover(fresh.drain(..)),
        };
        self.tally.discoveries += u64::from(is_new);
        self.frontier.path.covers_new |= is_new;
        self.techniques.iter_mut().filter(|_| is_new).for_each(|it| it.covered_new());
        is_new
    }

    /// Makes tests of the open paths that were the first to cover something, and ends the worker.
    pub fn retire(mut self) -> Result<(), Error> {
        if self.is_busy() {
            self.save_open_paths()?;
        }
        self.report();
        let shared = self.shared;
        shared.book().add_notes(self.frontier.guest.notes());
        if shared.is_stopped() && shared.job.sitting.ends_process {
            // Freeing a million states one by one would only delay the summary.
            mem::forget(self);
        }
        Ok(())
    }
}
