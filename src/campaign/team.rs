//! The workers on one piece of work, and whose turn it is.
//!
//! Each piece has a main worker. Others may explore the same inputs in another way, each on a
//! machine of its own, and all take turns by the work that they have spent. So a technique that
//! turns out badly costs a factor, and never the run.

use std::sync::atomic::Ordering;

use super::ledger::Tally;
use super::share::Work;
use super::{Error, Shared};
use crate::config::Switch;
use crate::engine::Search;
use crate::engine::worker::Worker;
use crate::machine::Reason;
use crate::strategy::role::{Extra, Prune, Role};
use crate::technique::Merge;

/// In instructions on the fast path: what the main worker spends before others join it, and what
/// a discharge may spend beyond twice what the chopped paths did.
const HEAD_START: u64 = 3_000_000;
const DISCHARGE: u64 = 10_000_000;
/// What a seed gets while others wait.
const SEED: u64 = 100_000_000;
/// What a probe gets before the hard question is asked again.
const PROBE: u64 = 400_000_000;
/// For how long a scout has its full share, from the start and after each time that it covers
/// something.
const TRIAL: u64 = 4_000_000;
/// Below so many forks, there is nothing for pruning to save.
const FEW_FORKS: u64 = 64;
/// How much of the unmerged paths' time merging may add to it.
const HEDGED: f64 = 1.0 / 3.0;
/// How much of its tree a hedge must have finished, for a checkpoint to give up the merged paths.
const WORTH_KEEPING: f64 = 1.0 / 1024.0;
/// The share of the time that a technique has while it does not pay.
const IDLE: f64 = 1.0 / 16.0;

struct Helper<'a> {
    worker: Worker<'a>,
    /// The time by [`Team::clock`] of its next turn, unless it is a hedge.
    due: u64,
    /// What it will have spent when its trial ends.
    trial: u64,
}

pub struct Team<'a> {
    shared: &'a Shared,
    pub main: Worker<'a>,
    helpers: Vec<Helper<'a>>,
    /// Of the workers that are done.
    retired: Tally,
    /// The paths of the helper that has accounted for every input.
    winner: Option<u64>,
    /// How many of the job's seeds have had a worker.
    seeds: usize,
    may_prune: bool,
}

impl<'a> Team<'a> {
    pub fn new(shared: &'a Shared, work: &'a Work) -> Result<Self, Error> {
        let seeds = if work.conditions.is_everything() { &shared.job.seeds[..] } else { &[] };
        let first = seeds.first().map(Extra::Seed).filter(|seed| !seed.is_long_seed());
        Ok(Self {
            shared,
            main: Worker::new(shared, Role::Main, work, first.unwrap_or(Extra::Nothing))?,
            helpers: Vec::new(),
            retired: Tally::default(),
            winner: None,
            seeds: shared.job.seeds.len() - seeds.len() + usize::from(first.is_some()),
            may_prune: shared.job.techniques.prune == Prune::Auto,
        })
    }

    fn head_start(&self) -> u64 {
        if self.shared.job.stress_team { 0 } else { HEAD_START }
    }

    fn helper(&self, role: Role) -> Option<&Helper<'a>> {
        self.helpers.iter().find(|helper| helper.worker.role == role)
    }

    /// The work of the main worker and its hedge, of which the others get a share.
    fn clock(&self) -> u64 {
        self.main.spent() + self.helper(Role::Hedge).map_or(0, |hedge| hedge.worker.spent())
    }

    fn start(&mut self, role: Role, extra: Extra) -> Result<&mut Helper<'a>, Error> {
        let (worker, due) = (Worker::new(self.shared, role, self.main.work, extra)?, self.clock());
        Ok(self.helpers.push_mut(Helper { worker, due, trial: TRIAL }))
    }

    fn may_discharge(&self) -> bool {
        let is_wanted = self.shared.job.techniques.skip.discharging == Switch::On;
        is_wanted && self.helper(Role::Discharge).is_none()
    }

    fn is_stuck(&self) -> bool {
        let mut workers = self.helpers.iter().map(|helper| &helper.worker).chain([&self.main]);
        workers.any(|worker| worker.patience.is_stuck())
    }

    /// Starts the helpers that the main worker's progress calls for.
    pub fn recruit(&mut self) -> Result<(), Error> {
        let (main, job) = (&self.main, &self.shared.job);
        if self.shared.is_crowded.load(Ordering::Relaxed) {
            (self.may_prune, self.main.selector) = (false, None);
            return self.retire(|role| role.is_speculative(job));
        }
        let is_long = main.spent() > self.head_start();
        let has_forked = main.forks > FEW_FORKS || job.stress_team;
        let has_merged = main.merger.mode == Merge::Dynamic && main.tally.merging.merges > 0;
        if is_long && has_merged && self.helper(Role::Hedge).is_none() {
            self.start(Role::Hedge, Extra::Nothing)?;
        } else if is_long && !main.frontier.path.skips.is_untouched() && self.may_discharge() {
            self.start(Role::Discharge, Extra::Nothing)?;
        } else if is_long && has_forked && std::mem::take(&mut self.may_prune) {
            self.start(Role::Pruner, Extra::Nothing)?;
        }
        if self.is_stuck() && self.helper(Role::Probe).is_none() {
            self.start(Role::Probe, Extra::Nothing)?.trial = PROBE;
        }
        let is_fresh = |it: &Helper| it.worker.is_busy() && it.worker.spent() < SEED;
        if let Some(seed) = job.seeds.get(self.seeds)
            && !self.helper(Role::Seeded).is_some_and(is_fresh)
        {
            self.seeds += 1;
            self.retire(|role| role == Role::Seeded)?;
            self.start(Role::Seeded, Extra::Seed(seed))?;
        }
        let selector =
            self.main.selector.as_mut().filter(|_| is_long || job.techniques.is_skip_chosen);
        if let Some(chosen) = selector.and_then(|selector| selector.news()) {
            let rest = |old: &Helper| (old.due, old.trial.saturating_sub(old.worker.spent()));
            let old = self.helper(Role::Scout).map(rest);
            self.retire(|role| role == Role::Scout)?;
            let scout = self.start(Role::Scout, Extra::Skips(&chosen))?;
            if let Some((due, trial)) = old {
                (scout.due, scout.trial) = (scout.due.max(due), trial);
            }
        }
        Ok(())
    }

    /// Merging may take a part of the time that the hedge will take in all. That is estimated from
    /// how much of its tree the hedge has finished, which says little where it goes depth first.
    fn is_hedges_turn(&self, worker: &Worker) -> bool {
        let (job, share) = (&self.shared.job, HEDGED / worker.explored);
        let ratio = match job.search {
            Search::Dfs => HEDGED,
            _ => share.min(if job.techniques.is_merge_chosen { 4.0 } else { 1.0 }),
        };
        self.head_start() + (worker.spent() as f64 * ratio) as u64 <= self.main.spent()
    }

    /// How many times as many paths the pruner accounts for as walking them would, for the same
    /// work.
    fn gain(&self, pruner: &Worker) -> f64 {
        let plain = self.helper(Role::Hedge).map_or(&self.main, |hedge| &hedge.worker);
        let rate = |paths: f64, worker: &Worker| paths / (1 + worker.spent()) as f64;
        rate(pruner.tally.pruning.accounted, pruner) / rate((plain.forks + 1) as f64, plain)
    }

    /// A helper's work for each unit of the clock.
    fn share(&self, Helper { worker, trial, .. }: &Helper) -> f64 {
        let is_on_trial = worker.spent() < *trial;
        match worker.role {
            _ if self.shared.job.stress_team => 4.0,
            Role::Discharge => 1.0 / 8.0,
            Role::Probe if is_on_trial => f64::INFINITY,
            Role::Probe => 1.0 / 4.0,
            Role::Scout if !is_on_trial && !self.shared.job.techniques.is_skip_chosen => IDLE,
            Role::Pruner if is_on_trial => (self.gain(worker) / 8.0).clamp(4.0 * IDLE, 2.0),
            Role::Pruner => (self.gain(worker) / 8.0).clamp(IDLE, 2.0),
            _ => 1.0,
        }
    }

    /// Runs a slice of the worker whose turn it is.
    pub fn advance(&mut self) -> Result<(), Error> {
        let is_due = |helper: &Helper| match helper.worker.role {
            Role::Hedge => self.is_hedges_turn(&helper.worker),
            _ => helper.due <= self.clock(),
        };
        let is_next = |helper: &Helper| helper.worker.is_busy() && is_due(helper);
        // A probe goes first, since any other may be about to wait for its question.
        let probe = self.helpers.iter().position(|it| it.worker.role == Role::Probe && is_next(it));
        match probe.or_else(|| self.helpers.iter().position(is_next)) {
            Some(index) => self.advance_helper(index),
            None => self.main.advance(),
        }
    }

    fn advance_helper(&mut self, index: usize) -> Result<(), Error> {
        let share = self.share(&self.helpers[index]);
        let (main, Helper { worker, due, trial }) = (&mut self.main, &mut self.helpers[index]);
        let (spent, discoveries) = (worker.spent(), worker.discoveries);
        worker.advance()?;
        if worker.role != Role::Hedge {
            *due += ((worker.spent() - spent) as f64 / share) as u64;
        }
        if worker.discoveries > discoveries {
            *trial = (worker.spent() + TRIAL).max(*trial);
        }
        if let Some(selector) = &mut main.selector {
            worker.chopper.given_up().for_each(|entry| selector.note_needed(entry));
        }
        // Its paths alone account for every input, so nothing that the main worker has left counts.
        let is_exhaustive = !matches!(worker.role, Role::Seeded | Role::Scout | Role::Probe);
        if is_exhaustive && worker.tally.open == 0 && worker.unfinished.is_empty() {
            if main.tally.open > 0 {
                main.save_open_paths()?;
            }
            (main.tally.open, self.winner) = (0, Some(worker.tally.paths));
            self.shared.ledger.book().retract(&std::mem::take(&mut main.unfinished));
        }
        Ok(())
    }

    /// Goes on for a while with nothing skipped, in the hope of a verdict.
    fn discharge(&mut self) -> Result<(), Error> {
        if self.may_discharge() && !self.shared.ledger.is_stopped() {
            self.start(Role::Discharge, Extra::Nothing)?;
        }
        let budget = 2 * self.main.spent() + DISCHARGE;
        let may_go_on = |Helper { worker, .. }: &Helper| {
            worker.role == Role::Discharge && worker.is_busy() && worker.spent() < budget
        };
        while let Some(index) = self.helpers.iter().position(may_go_on) {
            self.advance_helper(index)?;
        }
        Ok(())
    }

    /// Helpers walk the same paths again, so the count of paths is that of one worker.
    pub fn tally(&self) -> Tally {
        let (mut tally, own) = (self.retired, self.main.tally);
        self.helpers.iter().for_each(|helper| tally += helper.worker.tally);
        tally += own;
        let hedge = self.helper(Role::Hedge).filter(|_| own.open > 0);
        let paths = own.paths.max(hedge.map_or(0, |hedge| hedge.worker.tally.paths));
        let ahead = paths
            - self.leading_hedge().map_or(own.paths, |at| self.helpers[at].worker.tally.paths);
        Tally { paths: self.winner.unwrap_or(paths), ahead, open: own.open, ..tally }
    }

    /// The hedge, if a later run is better off with its open paths than with the main worker's.
    fn leading_hedge(&self) -> Option<usize> {
        self.helpers.iter().position(|Helper { worker, .. }| {
            worker.role == Role::Hedge
                && self.main.tally.open > 0
                && worker.unfinished.is_empty()
                && worker.explored > self.main.explored.max(WORTH_KEEPING)
        })
    }

    /// All that is yet to be explored.
    pub fn remaining(&mut self) -> Vec<Work> {
        self.leading_hedge().map_or(&mut self.main, |at| &mut self.helpers[at].worker).remaining()
    }

    pub fn report(&mut self) {
        self.main.report();
        self.helpers.iter_mut().for_each(|helper| helper.worker.report());
    }

    fn retire(&mut self, is_done: impl Fn(Role) -> bool) -> Result<(), Error> {
        for Helper { worker, .. } in self.helpers.extract_if(.., |it| is_done(it.worker.role)) {
            self.retired += worker.tally;
            worker.retire()?;
        }
        Ok(())
    }

    /// Once the main worker has no path left, or the run is stopped.
    pub fn disband(mut self) -> Result<Tally, Error> {
        if self.main.unfinished.contains_key(&Reason::Skipped) {
            self.discharge()?;
        }
        let tally = self.tally();
        self.retire(|_| true)?;
        self.main.retire().map(|()| tally)
    }
}
