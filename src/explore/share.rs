//! Work stealing. A subtree changes hands as its name, and nothing else is shared.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};

use super::Merge;
use super::ledger::lock;
use crate::decide::Condition;
use crate::machine::Decision;

pub enum Work {
    Everything,
    /// The decisions that lead to the subtree.
    Prefix(Vec<Decision>),
    /// Its inputs. A state that is merged or has skipped code has no one sequence of decisions.
    Condition(Condition, Merge),
}

struct Inner {
    pieces: Vec<Work>,
    idle: usize,
    is_closed: bool,
}

pub struct Queue {
    inner: Mutex<Inner>,
    changed: Condvar,
    workers: usize,
    /// Whether more workers are idle than there is work for.
    is_wanted: AtomicBool,
}

impl Queue {
    /// Starts with the whole program as one piece of work.
    pub fn new(workers: usize) -> Self {
        let inner = Mutex::new(Inner { pieces: vec![Work::Everything], idle: 0, is_closed: false });
        Self { inner, changed: Condvar::new(), workers, is_wanted: AtomicBool::new(false) }
    }

    pub fn len(&self) -> usize {
        lock(&self.inner).pieces.len()
    }

    pub fn is_wanted(&self) -> bool {
        self.is_wanted.load(Ordering::Relaxed)
    }

    fn update(&self, inner: &Inner) {
        self.is_wanted.store(inner.idle > inner.pieces.len(), Ordering::Relaxed);
    }

    pub fn give(&self, work: Work) {
        let mut inner = lock(&self.inner);
        inner.pieces.push(work);
        self.update(&inner);
        self.changed.notify_one();
    }

    /// Waits for work, and gives None once all workers do. `claim` runs before the work leaves
    /// the queue, so that at no time is it counted nowhere.
    pub fn take(&self, claim: impl FnOnce()) -> Option<Work> {
        let mut inner = lock(&self.inner);
        inner.idle += 1;
        while inner.pieces.is_empty() && !inner.is_closed && inner.idle < self.workers {
            self.update(&inner);
            inner = self.changed.wait(inner).unwrap_or_else(PoisonError::into_inner);
        }
        if inner.is_closed || inner.pieces.is_empty() {
            self.changed.notify_all();
            return None;
        }
        claim();
        inner.idle -= 1;
        let work = inner.pieces.pop();
        self.update(&inner);
        work
    }

    pub fn close(&self) {
        lock(&self.inner).is_closed = true;
        self.changed.notify_all();
    }
}
