//! One thread's share of the exploration.
//!
//! Each piece of work has a main worker. Others may explore the same inputs in another way, each
//! on a machine of its own, and all take turns by the work that they have spent. So a technique
//! that turns out badly costs a factor, and never the run.

use super::ledger::Tally;
use super::share::Work;
use super::worker::{Role, Worker};
use super::{Error, Shared, Switch};
use crate::machine::Reason;
use crate::os::Skippable;

/// In instructions on the fast path: what the main worker spends before it is hedged, and what a
/// discharge may spend beyond twice what the chopped paths did.
const HEAD_START: u64 = 10_000_000;
const DISCHARGE: u64 = 10_000_000;
/// How many slices pass between two reports of what was skipped.
const SLICES_PER_REPORT: u64 = 256;

struct Thread<'a> {
    shared: &'a Shared,
    index: usize,
    /// Of the workers that are done.
    tally: Tally,
    /// The main one first, each with how much that had spent when it started.
    workers: Vec<(Worker<'a>, u64)>,
}

pub fn run(shared: &Shared, index: usize) -> Result<(), Error> {
    let mut thread = Thread { shared, index, tally: Tally::default(), workers: Vec::new() };
    while let Some(work) =
        shared.queue.take(|| shared.ledger.publish(index, Tally { open: 1, ..thread.tally }))
    {
        thread.explore(&work)?;
    }
    Ok(())
}

impl<'a> Thread<'a> {
    fn main(&mut self) -> &mut Worker<'a> {
        &mut self.workers[0].0
    }

    fn start(&mut self, role: Role, work: &Work, chosen: &[Skippable]) -> Result<(), Error> {
        let spent = self.workers.first().map_or(0, |(main, _)| main.spent());
        self.workers.push((Worker::new(self.shared, role, work, chosen)?, spent));
        Ok(())
    }

    fn explore(&mut self, work: &Work) -> Result<(), Error> {
        self.start(Role::Main, work, &[])?;
        let (mut may_hedge, mut slices) = (self.shared.job.techniques.hedges, 0);
        while self.main().is_busy() {
            self.advance()?;
            if may_hedge && self.main().tally.merging.merges > 0 && self.main().spent() > HEAD_START
            {
                may_hedge = false;
                self.start(Role::Hedge, work, &[])?;
            }
            if let Some(chosen) = self.main().selector.as_mut().and_then(|it| it.news()) {
                self.retire(|role| role == Role::Scout);
                self.start(Role::Scout, work, &chosen)?;
            }
            self.publish();
            slices += 1;
            if slices % SLICES_PER_REPORT == 0 {
                self.workers.iter_mut().for_each(|(worker, _)| worker.report_skips());
            }
        }
        let (undischarged, spent) = (self.main().undischarged, self.main().spent());
        self.retire(|_| true);
        let is_wanted = self.shared.job.techniques.skip.discharging == Switch::On;
        if is_wanted && undischarged > 0 && self.discharges(work, 2 * spent + DISCHARGE)? {
            self.shared.ledger.book().retract(&Reason::Skipped, undischarged);
        }
        Ok(())
    }

    /// Runs a slice of the worker that has spent least.
    fn advance(&mut self) -> Result<(), Error> {
        let ([(main, _)], others) = self.workers.split_first_chunk_mut().expect("there is one");
        let others = others.iter_mut().filter(|(other, _)| other.is_busy());
        let cheapest =
            others.map(|(other, start)| (*start + other.spent(), other)).min_by_key(|it| it.0);
        let Some((_, other)) = cheapest.filter(|&(spent, _)| spent <= main.spent()) else {
            return main.advance();
        };
        other.advance()?;
        if let Some(selector) = &mut main.selector {
            other.chopper.given_up().for_each(|entry| selector.note_needed(entry));
        }
        if other.has_explored_all() {
            main.tally.open = 0;
        }
        Ok(())
    }

    /// Whether the same inputs can be explored with nothing skipped, within the budget.
    fn discharges(&mut self, work: &Work, budget: u64) -> Result<bool, Error> {
        self.start(Role::Discharge, work, &[])?;
        let worker = self.main();
        while worker.is_busy() && worker.unfinished == 0 && worker.spent() < budget {
            worker.advance()?;
        }
        let is_done = worker.has_explored_all();
        self.retire(|_| true);
        Ok(is_done)
    }

    fn publish(&self) {
        let mut tally = self.tally;
        self.workers.iter().for_each(|(worker, _)| tally += worker.counted());
        self.shared.ledger.publish(self.index, tally);
    }

    fn retire(&mut self, is_done: impl Fn(Role) -> bool) {
        for (mut worker, _) in self.workers.extract_if(.., |(worker, _)| is_done(worker.role)) {
            self.tally += worker.counted();
            worker.report_skips();
            self.shared.ledger.book().add_notes(worker.frontier.guest.notes());
            if self.shared.ledger.is_stopped() {
                // Freeing a million states one by one would only delay the summary.
                std::mem::forget(worker);
            }
        }
        self.publish();
    }
}

impl Worker<'_> {
    /// Whether its paths alone account for every input of its work.
    fn has_explored_all(&self) -> bool {
        (self.tally.open, self.unfinished, self.undischarged) == (0, 0, 0)
    }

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
