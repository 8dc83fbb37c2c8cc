//! The ways to spend a slice of work: a worker with some techniques, or the fuzzer.
//!
//! Each has an authority. Any strategy may find a bug, since a replay confirms it. Only a [`Prover`]
//! is exhaustive: it alone can make a [`Settled`], and `safe` is built from nothing else.

mod finder;
pub mod fuzz;
mod prover;
#[cfg(test)]
mod tests;

pub use finder::Finder;
pub use prover::{Method, Proof, Prover, Settled, Work};

use std::ops::AddAssign;

use crate::engine::{self, Error, Worker};
use crate::technique;
use crate::technique::chop::Chopper;
use crate::technique::loops::Closer;
use crate::technique::merge::Merger;
use crate::technique::prune::Pruner;

pub trait Strategy {
    /// Works for one slice. It must be busy.
    fn advance(&mut self) -> Result<(), Error>;

    /// Whether it has anything left to do.
    fn is_busy(&self) -> bool;

    /// All its [work](crate::tuning) so far.
    fn spent(&self) -> u64;

    fn progress(&self) -> Progress;

    /// Its counters. It also adds what it has gathered to the book.
    fn report(&mut self) -> Tally;

    /// Saves what would be lost with it.
    fn retire(self: Box<Self>) -> Result<(), Error>;

    /// The entries of the functions that it was to skip, and has needed all the same.
    fn needed_calls(&self) -> Vec<u64> {
        Vec::new()
    }
}

/// All that a scheduler knows of a strategy. It is in [units of work](crate::tuning).
#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    pub spent: u64,
    pub is_busy: bool,
    /// How often it has covered something new.
    pub discoveries: u64,
    pub forks: u64,
    /// Whether its running path has drawn a value.
    pub has_drawn: bool,
    /// The share of its tree whose paths have ended, if each fork halves it.
    pub explored: f64,
    pub merges: u64,
    /// The steps of its running path, and of the longest that has ended.
    pub depth: u64,
    pub longest: u64,
    /// Whether it has skipped a call.
    pub has_skipped: bool,
    /// With pruning: the paths that have ended, and those that the pruned ones stand for.
    pub accounted: f64,
    /// Not 0 once the closer has a loop to work on.
    pub loops: u64,
    /// Whether it has left some path unfinished.
    pub has_given_up: bool,
    /// Whether it has broken off a hard question.
    pub is_stuck: bool,
    /// Of the mutator: the work since it last covered something new, and all the work that has come
    /// long after such a time.
    pub barren: u64,
    pub stalled: u64,
}

impl Progress {
    pub fn has_met_input(&self) -> bool {
        self.forks > 0 || self.has_drawn
    }

    fn of(worker: &Worker) -> Self {
        Self {
            spent: worker.spent(),
            is_busy: worker.is_busy(),
            discoveries: worker.tally().discoveries,
            forks: worker.tally().forks,
            has_drawn: worker.frontier().guest.process.drawn() > 0,
            explored: worker.account().explored(),
            merges: worker.technique::<Merger>().map_or(0, |it| it.counts.merges),
            has_skipped: worker.technique::<Chopper>().is_some_and(Chopper::has_skipped),
            accounted: worker.technique::<Pruner>().map_or(0.0, |it| it.counts.accounted),
            loops: worker.technique::<Closer>().map_or(0, Closer::loops),
            has_given_up: !worker.account().unfinished().is_empty(),
            depth: worker.frontier().guest.machine.hart().steps,
            longest: worker.tally().longest,
            is_stuck: worker.is_stuck(),
            ..Self::default()
        }
    }
}

/// One strategy's counters, or their sum.
#[derive(Clone, Default)]
pub struct Tally {
    pub work: engine::Tally,
    pub techniques: technique::Counts,
    /// Concrete runs of the fuzzer.
    pub executions: u64,
}

impl Tally {
    fn of(worker: &mut Worker) -> Self {
        worker.report();
        Self { work: *worker.tally(), techniques: technique::Counts::of(worker), executions: 0 }
    }

    /// For a strategy whose paths are counted by another.
    fn without_paths(mut self) -> Self {
        self.work.paths = 0;
        self
    }
}

impl AddAssign<&Self> for Tally {
    fn add_assign(&mut self, other: &Self) {
        self.work += other.work;
        self.techniques += &other.techniques;
        self.executions += other.executions;
    }
}
