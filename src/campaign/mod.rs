//! A whole run: threads take pieces of work and [schedule] strategies on them, while the calling
//! thread keeps the budgets.
//!
//! Results go into the book and the [`ledger`] as they come. So when a budget is spent, the run can
//! end on time even if a worker is deep inside the SMT solver: its paths are counted as incomplete,
//! and it is left behind.

mod checkpoint;
mod coordinate;
mod ledger;
mod proof;
mod schedule;
mod seeds;
mod share;
mod team;
mod thread;

pub use checkpoint::Checkpoint;
pub use coordinate::{Overseer, explore};
pub use ledger::{Complete, Results};

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64};

use crate::engine::Shared;
use crate::machine::Reason;
use crate::strategy::Proof;

/// What the threads have in common.
struct Campaign {
    shared: Shared,
    ledger: ledger::Ledger,
    queue: share::Queue,
    proof: OnceLock<Proof>,
    /// Whether a thread that was stopped is writing out its paths.
    is_exporting: AtomicBool,
    /// How often the coordinator has looked at the threads' counts.
    ticks: AtomicU64,
}

impl Campaign {
    fn stop(&self, reason: Reason) {
        self.shared.stop(reason);
        self.queue.close();
    }
}
