//! What becomes of a path that has ended: a finding, a test, a count, or a reason for doubt.

use super::account::Fate;
use super::finding::Case;
use super::path::Notes;
use super::search::Site;
use super::shared::Error;
use super::triage::{self, Triaged};
use super::worker::{Keeps, Worker};
use crate::config::Tests;
use crate::machine::{Ending, Fault, Reason};
use crate::trail::NodeId;
use crate::tuning::TUNING;

impl Worker<'_> {
    /// Some inputs of the running path are left. Gives the reason to count them under.
    pub(super) fn give_up(&mut self, reason: Reason) -> Reason {
        // A query is cut short when the time for the whole run is up.
        if reason == Reason::SolverTimeout && self.shared.job.is_late() {
            return Reason::MaxTime;
        }
        let earlier = self.account().unfinished().get(&reason).copied().unwrap_or(0);
        if !self.shared.job.is_fuzz() && (earlier < TUNING.fuzz.leads || earlier.is_power_of_two())
        {
            self.add_lead();
        }
        let pc = self.frontier.guest.machine.hart().pc;
        tracing::debug!(target: "paths", "gave up at {pc:#x}: {}", reason.name());
        reason
    }

    fn add_lead(&mut self) {
        let guest = &mut self.frontier.guest;
        self.shared.add_lead(guest.machine.hart().steps, || guest.witness().0);
    }

    /// Whether a technique has taken the path back, rather than let it end so.
    fn is_retried(&mut self, ending: &Ending) -> bool {
        let retrier =
            self.techniques.iter_mut().position(|it| it.retries(&mut self.frontier, ending));
        retrier.inspect(|&index| self.lose_track(Some(index))).is_some()
    }

    pub(super) fn finish(&mut self, ending: Ending) -> Result<(), Error> {
        if self.is_retried(&ending) {
            return Ok(());
        }
        if let (Ending::Incomplete(Reason::Layout), Some(origin)) = (&ending, self.origin) {
            self.lay_end_to_end(origin, &ending);
            return Ok(());
        }
        let mut is_reported = false;
        if let Ending::Fault(fault) = &ending
            && self.frontier.guest.machine.checks.has(fault.kind)
        {
            let Some(triaged) = self.judge(fault, &ending)? else { return Ok(()) };
            is_reported = triaged != Triaged::Known;
        }
        self.techniques.iter_mut().for_each(|it| it.ends(&mut self.frontier, &ending));
        self.frontier.path.notes.doubt().into_iter().for_each(|it| self.frontier.account.doubt(it));
        let fate = match ending {
            // The value may be known on each of the paths that it stands for.
            Ending::Incomplete(Reason::Concretized(_))
                if self.keeps == Keeps::Everything && self.frontier.path.notes.is_compound() =>
            {
                let own = self.frontier.suspend();
                self.too_compound.push(self.frontier.export(&[own]));
                self.frontier.resume(own);
                Fate::HandedAway
            }
            Ending::Incomplete(reason) => Fate::Incomplete(self.give_up(reason)),
            Ending::Excluded => Fate::Ended,
            Ending::Exit(_) | Ending::Fault(_) => {
                if self.count_path() && !is_reported {
                    self.save_test(&ending)?;
                } else if self.frontier.path.covers_new {
                    self.add_lead();
                }
                Fate::Ended
            }
        };
        self.close(fate);
        Ok(())
    }

    /// Starts the running path over, with its strings as Linux has them. To the techniques it has
    /// ended, and the one that takes its place is new.
    fn lay_end_to_end(&mut self, origin: NodeId, ending: &Ending) {
        let pc = self.frontier.guest.machine.hart().pc;
        tracing::debug!(target: "paths", "starts over: {pc:#x} can tell where the arguments lie");
        self.lose_track(None);
        self.techniques.iter_mut().for_each(|it| it.ends(&mut self.frontier, ending));
        self.frontier.go_back(origin);
        self.frontier.path.notes = Notes::default();
        self.frontier.guest.machine.give_up_cells();
        if self.techniques.iter().any(|it| it.is_holding()) {
            let leaf = self.frontier.suspend();
            self.frontier.offer(leaf, Site::Paused);
            self.switch();
        }
        self.techniques.iter_mut().for_each(|it| it.resumed(&mut self.frontier));
    }

    /// None if the replay does not confirm the fault, and a technique takes the path back.
    fn judge(&mut self, fault: &Fault, ending: &Ending) -> Result<Option<Triaged>, Error> {
        let place = triage::place(&self.frontier.guest.machine, fault);
        let triaged = self.triage.judge(self.shared, &mut self.frontier, place, ending)?;
        if triaged == Triaged::Unconfirmed {
            let pc = place.1.unwrap_or(self.frontier.guest.machine.hart().pc);
            let reason = Reason::Unconfirmed(format!("{} at {pc:#x}", fault.kind));
            if self.is_retried(&Ending::Incomplete(reason.clone())) {
                return Ok(None);
            }
            self.triage.note_failure(place, self.frontier.spent);
            self.lose_track(None);
            let reason = self.give_up(reason);
            self.frontier.account.doubt(reason);
        }
        Ok(Some(triaged))
    }

    /// Whether the path is to have a test.
    fn count_path(&mut self) -> bool {
        let identity = self.frontier.guest.machine.hart().identity();
        let is_new = identity.is_none_or(|route| match self.keeps {
            Keeps::Everything => self.shared.book().routes.insert(route),
            _ => self.routes.insert(route),
        });
        self.tally.paths += u64::from(is_new);
        self.tally.longest = self.tally.longest.max(self.frontier.guest.machine.hart().steps);
        match self.shared.job.config.tests {
            Tests::All => (is_new && self.keeps >= Keeps::Paths) || self.frontier.path.covers_new,
            Tests::Coverage => self.frontier.path.covers_new,
            Tests::Findings | Tests::None => false,
        }
    }

    fn save_test(&mut self, ending: &Ending) -> Result<(), Error> {
        if self.frontier.path.notes.has_gaps() || self.keeps == Keeps::Findings {
            self.frontier.leave_untested();
            return Ok(());
        }
        if self.frontier.path.covers_new {
            self.add_lead();
        }
        let case = Case::new(&mut self.frontier.guest, ending);
        Ok(self.shared.book().save(&case).map(drop)?)
    }

    /// Makes tests of the inputs whose own paths were not followed to their end.
    pub(super) fn save_untested(&mut self) -> Result<(), Error> {
        for (input, values, steps) in self.frontier.untested.drain(..) {
            self.shared.add_lead(steps, || input.clone());
            if matches!(self.shared.job.config.tests, Tests::Coverage | Tests::All) {
                triage::save_by_replay(self.shared, input, values, steps)?;
            }
        }
        Ok(())
    }

    /// Before the worker is given up: makes tests of the paths that were the first to cover
    /// something.
    pub(super) fn save_open_paths(&mut self) -> Result<(), Error> {
        self.frontier.suspend();
        for leaf in self.frontier.leaves(|state| state.path.covers_new) {
            self.frontier.resume(leaf);
            self.frontier.leave_untested();
        }
        self.save_untested()
    }

    /// Forgets a path that others cover, but not what it was the first to cover.
    pub(super) fn drop_covered(&mut self) {
        if self.frontier.path.covers_new {
            self.frontier.leave_untested();
        }
        self.frontier.path.notes.doubt().into_iter().for_each(|it| self.frontier.account.doubt(it));
        self.close(Fate::Covered);
    }

    /// Forgets the running path, and goes on with another.
    fn close(&mut self, fate: Fate) {
        self.frontier.account.close(fate, self.frontier.path.share);
        if self.account().open() > 0 {
            let finished = self.frontier.tree.current();
            self.switch();
            self.frontier.remove(finished);
            self.techniques.iter_mut().for_each(|it| it.resumed(&mut self.frontier));
        }
    }
}
