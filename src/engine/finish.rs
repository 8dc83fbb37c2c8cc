//! What becomes of a path that has ended: a finding, a test, a count, or a reason for doubt.

use super::finding::Case;
use super::frontier::Frontier;
use super::triage::{self, Triaged};
use super::worker::Worker;
use crate::campaign::Error;
use crate::campaign::share::Work;
use crate::config::Tests;
use crate::machine::{Ending, Fault, Kind, Reason};
use crate::os::{Input, NamedValue};
use crate::strategy::role::Role;

impl Worker<'_> {
    pub fn leave_unfinished(&mut self, reason: Reason) {
        // A query is cut short when the time for the whole run is up.
        let reason = if reason == Reason::SolverTimeout && self.shared.job.is_late() {
            Reason::MaxTime
        } else {
            reason
        };
        let reason = match self.role {
            Role::Main => self.shared.ledger.book().leave_unfinished(reason),
            _ => reason,
        };
        *self.unfinished.entry(reason).or_default() += 1;
    }

    pub fn finish(&mut self, ending: Ending) -> Result<(), Error> {
        if matches!(ending, Ending::Incomplete(_)) && self.frontier.path.skips.has_gaps() {
            self.chopper.recover_all(&mut self.frontier);
            return Ok(());
        }
        let mut is_reported = false;
        if let Ending::Fault(fault) = &ending {
            let is_checked = self.frontier.guest.machine.checks.has(fault.kind);
            if Kind::HEAP.contains(&fault.kind) && self.chopper.recover_frees(&mut self.frontier) {
                return Ok(());
            }
            if is_checked {
                let Some(triaged) = self.judge(fault, &ending)? else { return Ok(()) };
                is_reported = triaged != Triaged::Known;
            }
        }
        let Frontier { guest, path, .. } = &mut self.frontier;
        self.pruner
            .iter_mut()
            .for_each(|it| it.finish(&mut guest.machine, &mut path.cursor, &ending));
        if !self.frontier.path.skips.is_untouched() {
            self.leave_unfinished(Reason::Skipped);
        }
        match ending {
            // Merging may be what made the value unknown, so its inputs are explored again without.
            Ending::Incomplete(Reason::Concretized(_))
                if self.role == Role::Main && self.frontier.path.weight.is_merged() =>
            {
                let own = self.frontier.suspend();
                let conditions = self.frontier.export(&[own]);
                self.frontier.resume(own);
                self.shared.queue.give(Work { conditions, may_merge: false });
            }
            Ending::Incomplete(reason) => self.leave_unfinished(reason),
            Ending::Excluded => {}
            Ending::Exit(_) | Ending::Fault(_) => {
                let is_wanted = self.count_path();
                if is_wanted && !is_reported {
                    self.save_test(&ending)?;
                }
            }
        }
        self.drop_path()
    }

    /// None if skipped code turns the input away. The path has then gone back to run that code.
    fn judge(&mut self, fault: &Fault, ending: &Ending) -> Result<Option<Triaged>, Error> {
        let (has_gaps, guest) = (self.frontier.path.skips.has_gaps(), &mut self.frontier.guest);
        let place = triage::place(&guest.machine, fault);
        let triaged = self.triage.judge(self.shared, guest, place, ending)?;
        if triaged == Triaged::Unconfirmed && has_gaps {
            self.chopper.recover_all(&mut self.frontier);
            return Ok(None);
        }
        if triaged == Triaged::Unconfirmed {
            let pc = place.1.unwrap_or(guest.machine.hart().pc);
            self.triage.note_failure(place);
            self.lose_track();
            self.leave_unfinished(Reason::Unconfirmed(format!("{} at {pc:#x}", fault.kind)));
        }
        Ok(Some(triaged))
    }

    /// Whether the path is to have a test.
    fn count_path(&mut self) -> bool {
        if self.shared.job.fuzz.is_some() && self.frontier.path.covers_new {
            let input = self.frontier.guest.witness().0;
            self.shared.ledger.book().corpus.push(input.main().to_vec());
        }
        let identity = self.frontier.guest.machine.hart().identity();
        let is_new = identity.is_none_or(|route| match self.role {
            Role::Main => self.shared.ledger.book().routes.insert(route),
            _ => self.routes.insert(route),
        });
        self.tally.paths += u64::from(is_new);
        let is_new = is_new && matches!(self.role, Role::Main | Role::Hedge);
        match self.shared.job.tests {
            Tests::All => is_new || self.frontier.path.covers_new,
            Tests::Coverage => self.frontier.path.covers_new,
            Tests::Findings | Tests::None => false,
        }
    }

    fn save_test(&mut self, ending: &Ending) -> Result<(), Error> {
        if self.frontier.path.skips.has_gaps() || self.role == Role::Scout {
            let input = self.frontier.guest.witness();
            return self.save_untested(input);
        }
        let case = Case::new(&mut self.frontier.guest, ending);
        Ok(self.shared.ledger.book().save(&case).map(drop)?)
    }

    /// Makes a test of an input whose own path was not followed to its end.
    pub fn save_untested(&self, (input, values): (Input, Vec<NamedValue>)) -> Result<(), Error> {
        if self.shared.job.fuzz.is_some() {
            self.shared.ledger.book().corpus.push(input.main().to_vec());
        }
        if matches!(self.shared.job.tests, Tests::Findings | Tests::None) {
            return Ok(());
        }
        let steps = self.frontier.guest.machine.hart().steps;
        triage::save_by_replay(self.shared, input, values, steps)
    }

    /// Before the worker is given up: makes tests of the paths that were the first to cover
    /// something.
    pub fn save_open_paths(&mut self) -> Result<(), Error> {
        self.frontier.suspend();
        for leaf in self.frontier.leaves(|state| state.path.covers_new) {
            self.frontier.resume(leaf);
            let input = self.frontier.guest.witness();
            self.save_untested(input)?;
        }
        Ok(())
    }

    /// Forgets a path that pruning has matched, but not what it was the first to cover.
    pub fn drop_redundant(&mut self) -> Result<(), Error> {
        if self.frontier.path.covers_new {
            let input = self.frontier.guest.witness();
            self.save_untested(input)?;
        }
        self.drop_path()
    }

    /// Forgets the running path, and goes on with another.
    fn drop_path(&mut self) -> Result<(), Error> {
        self.tally.open -= 1;
        self.explored += 0.5f64.powi(self.frontier.path.forks);
        if self.tally.open == 0 {
            return Ok(());
        }
        let finished = self.frontier.tree.current();
        let has_offer = self.frontier.offered() > 0;
        match self.merger.successor().or_else(|| has_offer.then(|| self.frontier.take())) {
            Some(next) => self.frontier.resume(next),
            None => self.start_next(),
        }
        self.frontier.discard(finished);
        self.gather()
    }
}
