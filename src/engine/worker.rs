//! The loop of one worker: run a path for a slice, fork it or end it, and choose the next.

use std::collections::BTreeMap;
use std::mem;

use hashbrown::{HashMap, HashSet};

use super::frontier::Frontier;
use super::pace::{FOLLOWED_STEP, OBSERVED_STEP, Patience, RUN};
use super::search::{Search, Site, Split};
use super::triage::Triage;
use crate::campaign::checkpoint::ForkSite;
use crate::campaign::ledger::Tally;
use crate::campaign::share::Work;
use crate::campaign::{Error, Shared};
use crate::expr::Roots;
use crate::machine::{Cause, Ending, Following, Reason, Step, Stop};
use crate::os::{Feed, Guest, Purpose};
use crate::strategy::role::{Extra, Role};
use crate::technique::chop::{Chopper, Selector};
use crate::technique::merge::{Merge, Merger};
use crate::technique::prune::{Pruner, Verdict};
use crate::trail::NodeId;

/// How many instructions a path runs before the searcher is asked again.
const SLICE: u64 = 100_000;
/// How many it runs while others wait for it, before they are asked whether they still do.
const HURRIED_SLICE: u64 = 10_000;
const SLICES_PER_START: u64 = 8;

/// Why the running path's slice is over.
pub enum Turn {
    Over,
    Ended(Ending),
    /// Pruning has a record that it matches.
    Matched(Verdict),
}

pub struct Worker<'a> {
    pub shared: &'a Shared,
    pub role: Role,
    pub work: &'a Work,
    /// The conditions of the work that it has yet to start on, and a snapshot to start them from.
    pub backlog: Vec<usize>,
    pub origin: Option<NodeId>,
    pub slices: u64,
    pub forks: u64,
    /// How many of its slices have covered something new.
    pub discoveries: u64,
    /// In a helper: the finished paths that may have a twin.
    pub routes: HashSet<u64>,
    /// The forks that have not been reported yet.
    pub fork_sites: HashMap<ForkSite, u64>,
    pub frontier: Frontier,
    pub merger: Merger,
    pub chopper: Chopper,
    pub pruner: Option<Box<Pruner>>,
    pub selector: Option<Selector>,
    pub triage: Triage,
    pub tally: Tally,
    /// The paths that it has given up, or that have ended with skipped code behind them.
    pub unfinished: BTreeMap<Reason, u64>,
    /// The share of the tree of forks whose paths have ended, if each fork halves it.
    pub explored: f64,
    /// The part of [`Worker::spent`] that no counter gives.
    pub run_cost: u64,
    pub patience: Patience,
}

impl<'a> Worker<'a> {
    pub fn new(
        shared: &'a Shared,
        role: Role,
        work: &'a Work,
        extra: Extra,
    ) -> Result<Self, Error> {
        let (job, plan) = (&shared.job, &shared.job.techniques.skip);
        let unknowns = match extra {
            Extra::Seed(seed) if job.fuzz.is_some() => seed.shape(),
            _ => job.unknowns.clone(),
        };
        let feed = Feed::Unknown(unknowns);
        let mut guest = Guest::new(&job.launch, feed, Purpose::Explore, job.solver.clone())?;
        let draw = || job.seed ^ shared.ledger.snapshot().tally.instructions;
        guest.machine.following = extra.is_long_seed().then(|| Following::curiously(draw()));
        let merge =
            if work.may_merge && !extra.is_long_seed() { role.merge(job) } else { Merge::Off };
        let chosen = if let Extra::Skips(chosen) = extra { chosen } else { &[] };
        let chopper =
            if role.skips() { Chopper::new(&mut guest, plan, chosen) } else { Chopper::default() };
        let selects = plan.is_automatic && role == Role::Main && work.conditions.is_everything();
        let (search, prunes) = (role.search(job), role.prunes(job));
        let mut searcher = search.searcher(&guest, shared);
        let defers = prunes && search != Search::Dfs;
        let most_bytes = (job.launch.memory_limit / job.jobs as u64) as usize
            / if role == Role::Pruner { 8 } else { 2 };
        if chopper.is_on() || defers {
            searcher = Box::new(Split::new(searcher, plan.split_ratio, job.seed));
        }
        let mut worker = Self {
            shared,
            role,
            work,
            backlog: (0..work.conditions.len()).rev().collect(),
            origin: None,
            slices: 0,
            forks: 0,
            discoveries: 0,
            routes: HashSet::new(),
            fork_sites: HashMap::new(),
            merger: Merger::new(merge),
            chopper,
            pruner: prunes.then(|| Box::new(Pruner::new(&mut guest, most_bytes, defers))),
            selector: selects.then(|| Selector::new(&guest, job.stress_team)),
            frontier: Frontier::new(guest, searcher),
            triage: Triage::default(),
            tally: Tally { open: work.conditions.len() as u64, ..Tally::default() },
            unfinished: BTreeMap::new(),
            explored: 0.0,
            run_cost: 0,
            patience: Patience::new(job, role, merge),
        };
        worker.origin = (worker.backlog.len() > 1).then(|| worker.frontier.snapshot());
        worker.assume_next();
        if let Extra::Seed(seed) = extra {
            worker.frontier.guest.suggest(seed);
            worker.frontier.path.follows_seed = true;
        }
        Ok(worker)
    }

    pub fn is_busy(&self) -> bool {
        self.tally.open > 0 && !self.shared.ledger.is_stopped()
    }

    /// Runs one slice, and chooses the path for the next.
    pub fn advance(&mut self) -> Result<(), Error> {
        let turn = self.run_slice();
        let was_productive = self.record_coverage();
        match turn {
            Turn::Ended(ending) => self.finish(ending)?,
            Turn::Matched(Verdict::Redundant) => self.drop_redundant()?,
            Turn::Matched(_) => self.set_aside(Site::Aside),
            Turn::Over if self.merger.has_caught_up() => {
                let next = self.merger.wait(&mut self.frontier);
                self.frontier.resume(next);
                self.gather()?;
            }
            Turn::Over if was_productive || self.frontier.path.follows_seed => {}
            Turn::Over => self.set_aside(self.frontier.site_or(Site::Paused)),
        }
        self.slices += 1;
        if self.slices.is_multiple_of(SLICES_PER_START) && self.may_start_next() {
            let leaf = self.frontier.suspend();
            self.frontier.offer(leaf, self.frontier.site_or(Site::Paused));
            self.start_next();
        }
        self.merger.release_if_late(&mut self.frontier);
        self.chopper.tidy(&mut self.frontier);
        self.shared.ledger.note_reads(&mut self.frontier.guest);
        self.tally.merging = self.merger.counts;
        self.pruner.iter().for_each(|pruner| self.tally.pruning = pruner.counts);
        if self.shared.job.stress_collector
            || self.frontier.guest.machine.solver.terms.wants_collection()
        {
            self.frontier.collect(|marks| self.pruner.iter().for_each(|pruner| pruner.mark(marks)));
        }
        Ok(())
    }

    /// Whether to start on more of its work while other paths are open, lest those be endless.
    fn may_start_next(&self) -> bool {
        let has_room = self.frontier.offered() < 1 << 14 && !self.merger.is_open();
        !self.backlog.is_empty() && self.frontier.searcher.takes_turns() && has_room
    }

    /// Runs the current path until it ends or its turn is over.
    fn run_slice(&mut self) -> Turn {
        let job = &self.shared.job;
        let (mut left, mut stops) = (SLICE, 0);
        loop {
            if let Some(verdict) = self.inspect() {
                return Turn::Matched(verdict);
            }
            let (result, is_paused) = self.run(&mut left);
            let machine = &self.frontier.guest.machine;
            let handled = match result {
                Ok(()) if machine.hart().steps >= job.max_steps && !self.merger.has_caught_up() => {
                    Err(Reason::MaxSteps.into())
                }
                Ok(()) if is_paused && left > 0 => continue,
                Ok(()) => return Turn::Over,
                // A question that the end of the run has cut short is asked again when it is
                // resumed.
                Err(Stop::Fork(fork)) if fork.is_undecided() && job.is_late() => return Turn::Over,
                Err(Stop::Fork(fork)) if fork.is_undecided() && self.waits_longer() => {
                    return Turn::Over;
                }
                Err(stop) => self.handle(stop),
            };
            if let Err(Stop::End(ending)) = handled {
                return Turn::Ended(*ending);
            }
            if self.shared.queue.is_wanted() && self.role == Role::Main {
                self.hand_over();
            }
            stops += 1;
            if self.frontier.searcher.ends_slice(stops, &self.frontier.guest.machine)
                || job.stress_collector
                || job.split_at.is_some()
                || self.shared.ledger.is_stopped()
            {
                return Turn::Over;
            }
        }
    }

    /// What pruning has against the running path, if anything.
    fn inspect(&mut self) -> Option<Verdict> {
        let (pruner, Frontier { guest, path, .. }) = (self.pruner.as_mut()?, &mut self.frontier);
        pruner.bound(&mut guest.machine, &mut path.cursor);
        let verdict = path.skips.is_untouched().then(|| pruner.inspect(guest, &mut path.cursor))?;
        (verdict != Verdict::New).then_some(verdict)
    }

    /// The running path goes where pruning cannot follow it.
    pub fn lose_track(&mut self) {
        let Frontier { guest, path, .. } = &mut self.frontier;
        self.pruner
            .iter_mut()
            .for_each(|pruner| pruner.abandon(&mut guest.machine, &mut path.cursor));
    }

    /// Runs the guest for about as many instructions as are `left`, and accounts for those that it
    /// did run. Also says whether pruning has paused it.
    fn run(&mut self, left: &mut u64) -> (Step, bool) {
        self.limit_solver();
        let Frontier { guest, path, .. } = &mut self.frontier;
        let (most, cost) = if self.merger.is_open() {
            (HURRIED_SLICE.min(*left), OBSERVED_STEP)
        } else {
            (*left, if path.cursor.is_followed() { FOLLOWED_STEP } else { 1 })
        };
        let start = guest.machine.hart().steps;
        let until = start.saturating_add(most).min(self.shared.job.max_steps);
        let result = match (self.merger.observer(), &mut self.pruner) {
            (None, Some(pruner)) => {
                pruner.follow(guest, path.cursor, |guest, it| guest.run(until, it))
            }
            (observer, _) => (guest.run(until, observer), false),
        };
        let machine = &mut guest.machine;
        let (ran, queries) = (machine.hart().steps - start, mem::take(&mut machine.solver.queries));
        self.tally.instructions += ran;
        self.tally.queries += queries;
        self.tally.smt_time += mem::take(&mut machine.solver.smt_time);
        (self.run_cost, *left) = (self.run_cost + ran * cost + RUN, left.saturating_sub(ran));
        self.merger.note_work(machine, path.weight, ran);
        result
    }

    /// Deals with what has stopped the path. The only error is its end.
    fn handle(&mut self, stop: Stop) -> Step {
        if let Stop::Call = stop {
            self.lose_track();
        }
        let (chopper, frontier) = (&mut self.chopper, &mut self.frontier);
        match stop {
            Stop::End(_) => return Err(stop),
            Stop::Call => chopper.call(frontier)?,
            Stop::Fork(fork) if fork.cause == Cause::Branch && chopper.slices_away(frontier)? => {}
            Stop::Needs(_, Cause::Branch) if chopper.slices_away(frontier)? => {}
            Stop::Needs(term, _) => chopper.recover(frontier, term),
            Stop::Fork(fork) => self.fork(*fork),
        }
        Ok(())
    }

    /// Merges the path that has just been resumed with any that it has met.
    pub fn gather(&mut self) -> Result<(), Error> {
        self.tally.open -= self.merger.gather(&mut self.frontier);
        mem::take(&mut self.merger.untested)
            .into_iter()
            .try_for_each(|input| self.save_untested(input))
    }

    /// Gives another path a turn.
    fn set_aside(&mut self, site: Site) {
        let frontier = &self.frontier;
        if frontier.offered() > 0 && frontier.searcher.takes_turns() && !self.merger.is_open() {
            let leaf = self.frontier.suspend();
            self.frontier.offer(leaf, site);
            let next = self.frontier.take();
            self.frontier.resume(next);
        }
    }

    /// Adds where its paths have forked, and what they have skipped, to the results.
    pub fn report(&mut self) {
        let mut book = self.shared.ledger.book();
        for (site, count) in self.fork_sites.drain() {
            *book.forks.entry(site).or_default() += count;
        }
        self.chopper.report(&mut self.frontier.guest, &mut book.results.skipping);
    }

    pub fn retire(mut self) -> Result<(), Error> {
        if self.is_busy() {
            self.save_open_paths()?;
        }
        self.report();
        self.shared.ledger.book().add_notes(self.frontier.guest.notes());
        if self.shared.ledger.is_stopped() && self.shared.job.ends_process {
            // Freeing a million states one by one would only delay the summary.
            mem::forget(self);
        }
        Ok(())
    }

    /// Whether the slice covered anything new.
    fn record_coverage(&mut self) -> bool {
        let fresh = &mut self.frontier.guest.machine.coverage.fresh;
        if fresh.is_empty() {
            return false;
        }
        let mut book = self.shared.ledger.book();
        // A scout may be where no input leads, so only the replay of its test covers anything.
        let is_new = match self.role {
            Role::Scout => {
                fresh.drain(..).filter(|it| !book.coverage.has(it.pc, it.taken)).count() > 0
            }
            _ => book.cover(fresh.drain(..)),
        };
        self.discoveries += u64::from(is_new);
        self.frontier.path.covers_new |= is_new;
        self.selector.iter_mut().filter(|_| is_new).for_each(Selector::note_coverage);
        is_new
    }
}
