//! One thread's share of the exploration: a main worker for each piece of work, with a scout beside
//! it under `--skip auto`, and after it a worker that tries to discharge what it has skipped.

use super::ledger::Tally;
use super::share::Work;
use super::worker::{Role, Worker};
use super::{Error, Shared, Switch};
use crate::machine::Reason;

/// What a discharge may spend beyond twice what the chopped paths did, in instructions.
const DISCHARGE: u64 = 5_000_000;
/// How many slices pass between two reports of what was skipped.
const SLICES_PER_REPORT: u64 = 256;

struct Thread<'a> {
    shared: &'a Shared,
    index: usize,
    /// Of the workers that are done.
    tally: Tally,
}

pub fn run(shared: &Shared, index: usize) -> Result<(), Error> {
    let mut thread = Thread { shared, index, tally: Tally::default() };
    while let Some(work) =
        shared.queue.take(|| shared.ledger.publish(index, Tally { open: 1, ..thread.tally }))
    {
        thread.explore(&work)?;
    }
    Ok(())
}

impl Thread<'_> {
    fn explore(&mut self, work: &Work) -> Result<(), Error> {
        let mut main = Worker::new(self.shared, Role::Main, work, &[])?;
        // With how much the main worker had spent when it started. They take turns by what they spend.
        let mut scout: Option<(Worker, u64)> = None;
        let mut slices = 0;
        while main.is_busy() {
            match &mut scout {
                Some((scout, start))
                    if scout.is_busy() && *start + scout.spent() <= main.spent() =>
                {
                    scout.advance()?;
                    for entry in scout.chopper.given_up() {
                        main.selector.iter_mut().for_each(|selector| selector.note_needed(entry));
                    }
                }
                _ => main.advance()?,
            }
            if let Some(chosen) = main.selector.as_mut().and_then(|selector| selector.news()) {
                let new = Worker::new(self.shared, Role::Scout, work, chosen)?;
                if let Some((old, _)) = scout.replace((new, main.spent())) {
                    self.retire(old, Some(&main));
                }
            }
            let scout = scout.as_mut().map(|(scout, _)| scout);
            self.publish([Some(&main), scout.as_deref()]);
            slices += 1;
            if slices % SLICES_PER_REPORT == 0 {
                [Some(&mut main), scout].into_iter().flatten().for_each(Worker::report_skips);
            }
        }
        let (undischarged, spent) = (main.undischarged, main.spent());
        self.retire(main, None);
        scout.into_iter().for_each(|(scout, _)| self.retire(scout, None));
        let is_wanted = self.shared.job.techniques.skip.discharging == Switch::On;
        if is_wanted && undischarged > 0 && self.discharges(work, 2 * spent + DISCHARGE)? {
            self.shared.ledger.book().retract(&Reason::Skipped, undischarged);
        }
        Ok(())
    }

    /// Whether the same inputs can be explored with nothing skipped, within the budget.
    fn discharges(&mut self, work: &Work, budget: u64) -> Result<bool, Error> {
        let mut worker = Worker::new(self.shared, Role::Discharge, work, &[])?;
        while worker.is_busy() && worker.unfinished == 0 && worker.spent() < budget {
            worker.advance()?;
        }
        let is_done = worker.tally.open == 0 && worker.unfinished == 0;
        self.retire(worker, None);
        Ok(is_done)
    }

    /// The paths of `running` workers must never be missing, or a stop could pass for the end.
    fn publish(&self, running: [Option<&Worker>; 2]) {
        let mut tally = self.tally;
        running.into_iter().flatten().for_each(|worker| tally += worker.counted());
        self.shared.ledger.publish(self.index, tally);
    }

    fn retire(&mut self, mut worker: Worker, running: Option<&Worker>) {
        self.tally += worker.counted();
        self.publish([running, None]);
        worker.report_skips();
        self.shared.ledger.book().add_notes(worker.frontier.guest.notes());
        if self.shared.ledger.is_stopped() {
            // Freeing a million states one by one would only delay the summary.
            std::mem::forget(worker);
        }
    }
}

impl Worker<'_> {
    fn counted(&self) -> Tally {
        Tally { open: if self.role == Role::Main { self.tally.open } else { 0 }, ..self.tally }
    }

    fn report_skips(&mut self) {
        if self.shared.job.techniques.skip.is_on() {
            let totals = &mut self.shared.ledger.book().results.skipping;
            self.chopper.report(&mut self.frontier.guest, totals);
        }
    }
}
