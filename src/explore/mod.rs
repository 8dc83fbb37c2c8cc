//! Exploration: workers walk the paths, while the calling thread keeps the budgets.
//!
//! Results go into a shared [`ledger`] as they come. So when a budget is spent, the run can end on
//! time even if a worker is deep inside the SMT solver: its paths are counted as incomplete, and it
//! is left behind.

mod chop;
pub mod concrete;
mod finding;
mod finish;
mod fork;
mod frontier;
mod ledger;
mod merge;
mod prune;
mod search;
mod share;
mod thread;
mod triage;
mod worker;

pub use chop::{Counts as SkipCounts, Plan};
pub use finding::{Case, Finding, Frame, Outcome};
pub use ledger::{Results, Sink};
pub use merge::{Merge, Refusal};
pub use search::Search;

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use clap::ValueEnum;

use crate::decide;
use crate::machine::Reason;
use crate::os::{Launch, StartError, Unknowns};
use ledger::Ledger;

/// How often budgets are looked at and progress is shown.
const TICK: Duration = Duration::from_millis(20);
/// How long workers have to stop by themselves.
const GRACE: Duration = Duration::from_millis(500);
/// Boolector recurses on the depth of a term.
const WORKER_STACK: usize = 256 << 20;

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

/// The ways to cover many paths without walking each.
#[derive(Clone, Default)]
pub struct Techniques {
    pub merge: Merge,
    /// Whether the user has asked for that, so that it may have most of the time.
    pub is_merge_chosen: bool,
    pub skip: Plan,
    pub prune: Switch,
}

impl Techniques {
    fn are_off(&self) -> bool {
        self.merge == Merge::Off && !self.skip.is_on() && self.prune == Switch::Off
    }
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
    /// Collects terms after every fork, to flush out a holder that does not list its roots.
    pub stress_collector: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Start(#[from] StartError),
    #[error("cannot write the results: {0}")]
    Output(#[from] io::Error),
    #[error("rvase has hit a bug of its own; please report it with the message above")]
    Panicked,
}

struct Shared {
    job: Job,
    ledger: Ledger,
    queue: share::Queue,
}

/// Explores until every path has ended, a budget is spent, or `interrupt` is set.
pub fn explore(
    mut job: Job,
    sink: Box<dyn Sink>,
    interrupt: &AtomicBool,
    mut progress: impl FnMut(&Results),
) -> Result<Results, Error> {
    let started = Instant::now();
    job.solver.deadline = job.max_time.and_then(|budget| started.checked_add(budget));
    let (jobs, deadline, most_memory) = (job.jobs, job.solver.deadline, job.launch.memory_limit);
    let shared =
        Arc::new(Shared { ledger: Ledger::new(sink, jobs), queue: share::Queue::new(jobs), job });
    let (done, reports) = mpsc::channel();
    for index in 0..jobs {
        let (shared, done) = (shared.clone(), done.clone());
        std::thread::Builder::new().stack_size(WORKER_STACK).spawn(move || {
            let work = std::panic::AssertUnwindSafe(|| thread::run(&shared, index));
            done.send(std::panic::catch_unwind(work).unwrap_or(Err(Error::Panicked))).ok();
        })?;
    }

    let (mut running, mut stopped) = (jobs, None);
    while running > 0 && stopped.is_none_or(|at: Instant| at.elapsed() < GRACE) {
        match reports.recv_timeout(TICK) {
            Ok(Ok(())) => running -= 1,
            Ok(Err(error)) => {
                shared.stop(Reason::Interrupted);
                return Err(error);
            }
            Err(_) => {
                if interrupt.load(Ordering::Relaxed) {
                    shared.stop(Reason::Interrupted);
                } else if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                    shared.stop(Reason::MaxTime);
                } else if is_near(most_memory) {
                    shared.stop(Reason::MaxMemory);
                }
                stopped = stopped.or(shared.ledger.is_stopped().then(Instant::now));
                progress(&shared.ledger.snapshot(started));
            }
        }
    }
    Ok(shared.ledger.close(started, shared.queue.len()))
}

/// Memory is sampled, so a little is kept in hand for what is allocated between two samples.
fn is_near(limit: u64) -> bool {
    memory_stats::memory_stats().is_some_and(|used| used.physical_mem as u64 > limit - limit / 16)
}

impl Shared {
    fn stop(&self, reason: Reason) {
        self.ledger.stop(reason);
        self.queue.close();
    }
}
