//! Exploration: workers walk the paths, while the calling thread keeps the budgets.
//!
//! Results go into a shared [`ledger`] as they come. So when a budget is spent, the run can end on
//! time even if a worker is deep inside the SMT solver: its paths are counted as incomplete, and it
//! is left behind.

mod checkpoint;
mod chop;
pub mod concrete;
mod coordinate;
mod finding;
mod finish;
mod fork;
mod frontier;
mod fuzz;
mod ledger;
mod merge;
mod pace;
mod prune;
mod role;
mod search;
mod share;
mod team;
mod thread;
mod triage;
mod worker;

pub use checkpoint::{Checkpoint, ForkSite};
pub use chop::{Counts as SkipCounts, Plan};
pub use coordinate::explore;
pub use finding::{Case, Finding, Frame, Outcome};
pub use fuzz::Fuzz;
pub use ledger::{Discard, Results, Sink};
pub use merge::{Merge, Refusal};
pub use role::{Prune, Techniques};
pub use search::Search;

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

use clap::ValueEnum;

use crate::decide;
use crate::machine::Reason;
use crate::os::{Input, Launch, StartError, Unknowns};
use ledger::Ledger;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Tests {
    /// One input for each finding
    Findings,
    /// Also one for each path that covers something new
    Coverage,
    /// One for every path
    All,
    /// No inputs
    None,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Switch {
    On,
    #[default]
    Off,
}

#[derive(Clone)]
pub struct Job {
    pub launch: Launch,
    pub unknowns: Unknowns,
    pub solver: decide::Settings,
    pub search: Search,
    pub techniques: Techniques,
    pub seed: u64,
    pub tests: Tests,
    pub jobs: usize,
    pub max_time: Option<Duration>,
    pub max_steps: u64,
    pub exit_on_error: bool,
    /// Inputs whose paths are followed first.
    pub seeds: Vec<Input>,
    pub fuzz: Option<Fuzz>,
    /// The least time between checkpoints, if the sink is to be given any.
    pub checkpoint_every: Option<Duration>,
    /// Stops at this many open paths, which are to be dealt out.
    pub split_at: Option<u64>,
    /// Collects terms after every fork, to flush out a holder that does not list its roots.
    pub stress_collector: bool,
    /// Starts every helper at once, so that a small program tests them too.
    pub stress_team: bool,
    /// Whether the process ends after it, so that its memory need not be freed.
    pub ends_process: bool,
}

impl Job {
    /// With no technique and no budget.
    pub fn new(launch: Launch, unknowns: Unknowns) -> Self {
        Self {
            launch,
            unknowns,
            solver: decide::Settings::default(),
            search: Search::Coverage,
            techniques: Techniques::default(),
            seed: 0,
            tests: Tests::None,
            jobs: 1,
            max_time: None,
            max_steps: u64::MAX,
            exit_on_error: false,
            seeds: Vec::new(),
            fuzz: None,
            checkpoint_every: None,
            split_at: None,
            stress_collector: false,
            stress_team: false,
            ends_process: false,
        }
    }

    fn is_late(&self) -> bool {
        self.solver.is_late()
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Start(#[from] StartError),
    #[error("cannot write the results: {0}")]
    Output(#[from] io::Error),
    #[error(
        "a finding of the run no longer replays; resume with the libraries, the files of --dir \
         and the memory that it had"
    )]
    NoLongerReplays,
    #[error("rvase has hit a bug of its own; please report it with the message above")]
    Panicked,
}

struct Shared {
    job: Job,
    ledger: Ledger,
    queue: share::Queue,
    /// Whether a thread that was stopped is writing out its paths.
    is_exporting: AtomicBool,
    /// How often the coordinator has looked at the threads' counts.
    ticks: AtomicU64,
    /// Whether most of the memory is in use.
    is_crowded: Arc<AtomicBool>,
}

impl Shared {
    fn stop(&self, reason: Reason) {
        self.ledger.stop(reason);
        self.queue.close();
    }
}
