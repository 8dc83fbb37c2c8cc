//! One thread's share of the exploration.
//!
//! Each piece of work has a main worker. Others may explore the same inputs in another way, each
//! on a machine of its own, and all take turns by the work that they have spent. So a technique
//! that turns out badly costs a factor, and never the run.

use std::sync::atomic::Ordering;

use super::ledger::Tally;
use super::share::Work;
use super::worker::{Extra, Role, Worker, is_long};
use super::{Error, Merge, Search, Shared, Switch};
use crate::machine::Reason;

/// In instructions on the fast path: what the main worker spends before others join it, and what
/// a discharge may spend beyond twice what the chopped paths did.
const HEAD_START: u64 = 4_000_000;
const DISCHARGE: u64 = 10_000_000;
/// What a seed gets while others wait.
const SEED: u64 = 100_000_000;
/// How much of the unmerged paths' time merging may add to it.
const HEDGED: f64 = 1.0 / 3.0;
/// How many slices pass between two reports of what was skipped and where paths forked.
const SLICES_PER_REPORT: u64 = 256;

struct Thread<'a> {
    shared: &'a Shared,
    index: usize,
    work: &'a Work,
    /// Of the workers that are done.
    tally: Tally,
    /// The main one first, each with how much that had spent when it started.
    workers: Vec<(Worker<'a>, u64)>,
    /// How many of the job's seeds have had a worker.
    seeds: usize,
}

pub fn run(shared: &Shared, index: usize) -> Result<(), Error> {
    let mut tally = Tally::default();
    while let Some(work) = shared.queue.take(|work| {
        shared.ledger.publish(index, Tally { open: work.conditions.len() as u64, ..tally });
    }) {
        let mut thread =
            Thread { shared, index, work: &work, tally, workers: Vec::new(), seeds: 0 };
        thread.explore()?;
        tally = thread.tally;
    }
    Ok(())
}

impl<'a> Thread<'a> {
    fn main(&mut self) -> &mut Worker<'a> {
        &mut self.workers[0].0
    }

    fn start(&mut self, role: Role, extra: Extra) -> Result<(), Error> {
        let spent = self.workers.first().map_or(0, |(main, _)| main.spent());
        self.workers.push((Worker::new(self.shared, role, self.work, extra)?, spent));
        Ok(())
    }

    fn next_seed(&mut self) -> Option<Extra<'a>> {
        let seed = self
            .shared
            .job
            .seeds
            .get(self.seeds)
            .filter(|_| self.work.conditions.is_everything())?;
        self.seeds += 1;
        Some(Extra::Seed(seed))
    }

    fn explore(&mut self) -> Result<(), Error> {
        let shared = self.shared;
        let is_short = shared.job.seeds.first().is_some_and(|seed| !is_long(seed));
        let first = is_short.then(|| self.next_seed()).flatten();
        self.start(Role::Main, first.unwrap_or(Extra::Nothing))?;
        let (mut slices, mut has_handed_in) = (0, false);
        while self.main().is_busy() {
            self.advance()?;
            self.start_others()?;
            self.publish();
            slices += 1;
            if slices % SLICES_PER_REPORT == 0 || shared.queue.is_pausing() {
                self.workers.iter_mut().for_each(|(worker, _)| worker.report());
            }
            if shared.job.split_at.is_some_and(|enough| self.main().tally.open >= enough) {
                shared.stop(Reason::Split);
            }
            if shared.queue.is_pausing() && self.main().is_busy() {
                has_handed_in = !shared.queue.pause(self.main().remaining());
            }
        }
        if self.main().tally.open > 0 && shared.job.checkpoint_every.is_some() && !has_handed_in {
            shared.is_exporting.store(true, Ordering::Relaxed);
            shared.queue.pause(self.main().remaining());
        }
        if self.main().unfinished.contains_key(&Reason::Skipped) {
            self.discharge()?;
        }
        self.retire(|_| true)
    }

    fn has(&self, role: Role) -> bool {
        self.workers.iter().any(|(worker, _)| worker.role == role)
    }

    fn may_discharge(&self) -> bool {
        self.shared.job.techniques.skip.discharging == Switch::On && !self.has(Role::Discharge)
    }

    /// Starts the workers that the main one's progress calls for.
    fn start_others(&mut self) -> Result<(), Error> {
        let main = &self.workers[0].0;
        if main.spent() > HEAD_START {
            let has_merged = main.merger.mode == Merge::Dynamic && main.tally.merging.merges > 0;
            if has_merged && !self.has(Role::Hedge) {
                self.start(Role::Hedge, Extra::Nothing)?;
            } else if !main.frontier.path.skips.is_untouched() && self.may_discharge() {
                self.start(Role::Discharge, Extra::Nothing)?;
            }
        }
        let is_fresh =
            |(it, _): &(Worker, u64)| it.role == Role::Seeded && it.is_busy() && it.spent() < SEED;
        if self.seeds < self.shared.job.seeds.len() && !self.workers.iter().any(is_fresh) {
            self.retire(|role| role == Role::Seeded)?;
            self.next_seed().map_or(Ok(()), |seed| self.start(Role::Seeded, seed))?;
        }
        if let Some(chosen) = self.main().selector.as_mut().and_then(|it| it.news()) {
            self.retire(|role| role == Role::Scout)?;
            self.start(Role::Scout, Extra::Skips(&chosen))?;
        }
        Ok(())
    }

    /// Runs a slice of the worker whose turn it is.
    fn advance(&mut self) -> Result<(), Error> {
        let others = self.workers.iter().enumerate().skip(1).filter(|(_, (it, _))| it.is_busy());
        let next = others.map(|(index, (other, start))| (start + other.entitles(), index)).min();
        match next.filter(|&(entitled, _)| entitled <= self.workers[0].0.spent()) {
            Some((_, index)) => self.advance_other(index),
            None => self.main().advance(),
        }
    }

    fn advance_other(&mut self, index: usize) -> Result<(), Error> {
        let [(main, _), (other, _)] =
            self.workers.get_disjoint_mut([0, index]).expect("they differ");
        other.advance()?;
        if let Some(selector) = &mut main.selector {
            other.chopper.given_up().for_each(|entry| selector.note_needed(entry));
        }
        // Its paths alone account for every input, so nothing that the main worker has left counts.
        if other.tally.open == 0 && other.unfinished.is_empty() && other.role != Role::Seeded {
            if main.tally.open > 0 {
                main.save_open_paths()?;
            }
            main.tally.open = 0;
            self.shared.ledger.book().retract(&std::mem::take(&mut main.unfinished));
        }
        Ok(())
    }

    /// Goes on for a while with nothing skipped, in the hope of a verdict.
    fn discharge(&mut self) -> Result<(), Error> {
        if self.may_discharge() && !self.shared.ledger.is_stopped() {
            self.start(Role::Discharge, Extra::Nothing)?;
        }
        let budget = 2 * self.main().spent() + DISCHARGE;
        let may_go_on = |(worker, _): &(Worker, u64)| {
            worker.role == Role::Discharge && worker.is_busy() && worker.spent() < budget
        };
        while let Some(index) = self.workers.iter().position(may_go_on) {
            self.advance_other(index)?;
        }
        Ok(())
    }

    fn publish(&self) {
        let mut tally = self.tally;
        self.workers.iter().for_each(|(worker, _)| tally += worker.counted());
        self.shared.ledger.publish(self.index, tally);
    }

    fn retire(&mut self, is_done: impl Fn(Role) -> bool) -> Result<(), Error> {
        for (mut worker, _) in self.workers.extract_if(.., |(worker, _)| is_done(worker.role)) {
            if worker.is_busy() {
                worker.save_open_paths()?;
            }
            self.tally += worker.counted();
            worker.report();
            self.shared.ledger.book().add_notes(worker.frontier.guest.notes());
            if self.shared.ledger.is_stopped() {
                // Freeing a million states one by one would only delay the summary.
                std::mem::forget(worker);
            }
        }
        self.publish();
        Ok(())
    }
}

impl Worker<'_> {
    /// What its work so far entitles the main worker to.
    ///
    /// Merging may take a part of the time that the hedge will take in all. That is estimated from
    /// how much of its tree the hedge has finished, which says little where it goes depth first.
    fn entitles(&self) -> u64 {
        let (job, share) = (&self.shared.job, HEDGED / self.explored);
        let ratio = match (self.role, job.search) {
            (Role::Hedge, Search::Dfs) => HEDGED,
            (Role::Hedge, _) if job.techniques.is_merge_chosen => share.min(4.0),
            (Role::Hedge, _) => share.min(1.0),
            (Role::Discharge, _) => 8.0,
            _ => 1.0,
        };
        (self.spent() as f64 * ratio) as u64
    }

    fn counted(&self) -> Tally {
        Tally { open: if self.role == Role::Main { self.tally.open } else { 0 }, ..self.tally }
    }

    pub(super) fn report(&mut self) {
        let mut book = self.shared.ledger.book();
        self.fork_sites
            .drain()
            .for_each(|(site, count)| *book.forks.entry(site).or_default() += count);
        if self.shared.job.techniques.skip.is_on() {
            let totals = &mut book.results.skipping;
            self.chopper.report(&mut self.frontier.guest, totals);
        }
    }
}
