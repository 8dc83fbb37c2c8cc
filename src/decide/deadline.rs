//! A moment after which no question is worth its answer.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// By default it never comes, unless it is brought forward.
#[derive(Clone, Debug, Default)]
pub struct Deadline {
    at: Option<Instant>,
    is_now: Arc<AtomicBool>,
}

impl Deadline {
    /// This deadline or `time` from now, whichever comes first.
    pub fn within(&self, time: Duration) -> Self {
        let at = self.at.into_iter().chain(Instant::now().checked_add(time)).min();
        Self { at, is_now: self.is_now.clone() }
    }

    /// Makes it pass at once, and with it all that were cloned or derived from it.
    pub fn bring_forward(&self) {
        self.is_now.store(true, Ordering::Relaxed);
    }

    pub fn has_passed(&self) -> bool {
        self.passes_within(Duration::ZERO)
    }

    pub fn passes_within(&self, time: Duration) -> bool {
        self.is_now.load(Ordering::Relaxed) || self.at.is_some_and(|at| Instant::now() + time >= at)
    }
}
