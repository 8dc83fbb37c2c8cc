//! Exploration: workers walk the paths, while the calling thread keeps the budgets.
//!
//! Results go into a shared [`ledger`] as they come. So when a budget is spent, the run can end on
//! time even if a worker is deep inside the SMT solver: its paths are counted as incomplete, and it
//! is left behind.

pub mod checkpoint;
mod coordinate;
pub mod ledger;
mod seeds;
pub mod share;
mod team;
mod thread;

pub use checkpoint::{Checkpoint, ForkSite};
pub use coordinate::explore;
pub use ledger::{Discard, Results, Sink};

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64};

use crate::config::Job;
use crate::machine::Reason;
use crate::os::StartError;
use ledger::Ledger;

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

pub struct Shared {
    pub job: Job,
    pub ledger: Ledger,
    pub queue: share::Queue,
    /// Whether a thread that was stopped is writing out its paths.
    is_exporting: AtomicBool,
    /// How often the coordinator has looked at the threads' counts.
    ticks: AtomicU64,
    /// Whether most of the memory is in use.
    pub is_crowded: Arc<AtomicBool>,
}

impl Shared {
    pub fn stop(&self, reason: Reason) {
        self.ledger.stop(reason);
        self.queue.close();
    }
}
