//! What one worker consists of. Its loop is in [`advance`](super::advance).

use std::any::Any;
use std::ops::AddAssign;
use std::time::Duration;

use hashbrown::{HashMap, HashSet};

use super::account::Account;
use super::frontier::Frontier;
use super::patience::Patience;
use super::search::{self, Diver};
use super::shared::{ForkSite, Shared};
use super::technique::Technique;
use super::triage::Triage;
use crate::config::Search;
use crate::decide::{Conditions, Queries};
use crate::os::{Guest, Input};
use crate::trail::NodeId;

/// What the run keeps of a worker's paths. Each includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Keeps {
    /// Its findings, and what the replays of its tests cover. It may be where no input leads.
    Findings,
    /// What it covers.
    Coverage,
    /// Where it forks, and a test of each path if the user wants that.
    Paths,
    /// Which paths have been counted, for other threads and later sittings.
    Everything,
}

/// What sets one worker apart from another.
pub struct Setup<'a> {
    pub guest: Guest,
    /// The inputs that it is to explore.
    pub conditions: &'a Conditions,
    pub search: Search,
    pub techniques: Vec<Box<dyn Technique>>,
    pub patience: Patience,
    pub keeps: Keeps,
    /// Its first path is this input's.
    pub seed: Option<Input>,
}

/// One worker's counters, or their sum.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub paths: u64,
    pub instructions: u64,
    pub queries: Queries,
    pub smt_time: Duration,
    pub forks: u64,
    /// How many slices have covered something new.
    pub discoveries: u64,
    /// The most steps of a path that has ended.
    pub longest: u64,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.paths += other.paths;
        self.instructions += other.instructions;
        self.queries += other.queries;
        self.smt_time += other.smt_time;
        self.forks += other.forks;
        self.discoveries += other.discoveries;
        self.longest = self.longest.max(other.longest);
    }
}

pub struct Worker<'a> {
    pub(super) shared: &'a Shared,
    pub(super) keeps: Keeps,
    pub(super) conditions: &'a Conditions,
    /// The conditions that it has yet to start on, and a snapshot of the program's start.
    pub(super) backlog: Vec<usize>,
    pub(super) origin: Option<NodeId>,
    pub(super) frontier: Frontier,
    pub(super) techniques: Vec<Box<dyn Technique>>,
    pub(super) diver: Option<Diver>,
    pub(super) triage: Triage,
    pub(super) patience: Patience,
    pub(super) tally: Tally,
    /// The part of [`Worker::spent`] that no counter gives.
    pub(super) run_cost: u64,
    /// The finished paths that may have a twin, unless the run keeps them.
    pub(super) routes: HashSet<u64>,
    /// The forks that have not been reported yet.
    pub(super) fork_sites: HashMap<ForkSite, u64>,
    /// Compound paths that could not be finished, and have been handed away to be walked singly.
    pub(super) too_compound: Vec<Conditions>,
    pub(super) slices: u64,
}

impl<'a> Worker<'a> {
    pub fn new(shared: &'a Shared, setup: Setup<'a>) -> Self {
        let Setup { guest, conditions, search, techniques, patience, keeps, seed } = setup;
        let searcher = search::searcher(search, shared);
        let mut frontier = Frontier::new(guest, searcher, &shared.job.config, conditions.len());
        let may_start_over = keeps > Keeps::Findings && frontier.guest.machine.are_strings_apart();
        let mut worker = Self {
            shared,
            keeps,
            conditions,
            backlog: (0..conditions.len()).rev().collect(),
            origin: (conditions.len() > 1 || may_start_over).then(|| frontier.snapshot()),
            frontier,
            techniques,
            // A finder is not there to finish.
            diver: (search == Search::Auto && keeps >= Keeps::Paths)
                .then(|| Diver::new(shared.job.sitting.stress_team)),
            triage: Triage::default(),
            patience,
            tally: Tally::default(),
            run_cost: 0,
            routes: HashSet::new(),
            fork_sites: HashMap::new(),
            too_compound: Vec::new(),
            slices: 0,
        };
        worker.assume_next();
        if let Some(seed) = seed {
            worker.frontier.guest.suggest(&seed);
            worker.frontier.path.follows_seed = true;
        }
        worker
    }

    pub fn account(&self) -> &Account {
        &self.frontier.account
    }

    pub fn tally(&self) -> &Tally {
        &self.tally
    }

    pub fn frontier(&self) -> &Frontier {
        &self.frontier
    }

    /// Its technique of this type, if it has one.
    pub fn technique<T: Technique>(&self) -> Option<&T> {
        self.techniques.iter().find_map(|it| (it.as_ref() as &dyn Any).downcast_ref())
    }

    /// The same, with the guest that the technique works on.
    pub fn technique_mut<T: Technique>(&mut self) -> Option<(&mut T, &mut Guest)> {
        let mut all = self.techniques.iter_mut();
        let found = all.find_map(|it| (it.as_mut() as &mut dyn Any).downcast_mut())?;
        Some((found, &mut self.frontier.guest))
    }

    pub fn is_busy(&self) -> bool {
        self.account().open() > 0 && !self.shared.is_stopped()
    }

    /// Whether every path has a fate, and what it has handed away has been taken.
    pub fn is_done(&self) -> bool {
        self.account().open() == 0 && self.too_compound.is_empty()
    }

    /// Goes on with another path. The running one has been suspended, or is closed.
    pub(super) fn switch(&mut self) {
        let mut holders = self.techniques.iter_mut().filter(|it| it.is_holding());
        let held = holders.find_map(|it| it.successor());
        match held.or_else(|| (self.frontier.offered() > 0).then(|| self.frontier.take())) {
            Some(next) => self.frontier.resume(next),
            None => self.start_next(),
        }
    }

    /// Starts the next condition of its work, from the program's start.
    pub(super) fn start_next(&mut self) {
        assert!(!self.backlog.is_empty(), "a technique has kept a path that it holds");
        self.origin.into_iter().for_each(|origin| self.frontier.restart(origin));
        self.assume_next();
    }

    fn assume_next(&mut self) {
        let Some(index) = self.backlog.pop() else { return };
        let machine = &mut self.frontier.guest.machine;
        machine.solver.import(self.conditions, index);
        machine.hart_mut().has_twin = self.conditions.has_twin(index);
    }

    /// Adds where its paths have forked to the results.
    pub fn report(&mut self) {
        let mut book = self.shared.book();
        for (site, count) in self.fork_sites.drain() {
            *book.forks.entry(site).or_default() += count;
        }
    }
}
