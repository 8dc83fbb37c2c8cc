//! Work stealing. A subtree changes hands as its path condition, and nothing else is shared.
//!
//! For a checkpoint every thread hands in the conditions of all its paths and waits, so that no
//! path is then counted twice or not at all.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use crate::engine::lock;
use crate::strategy::Work;

#[derive(Default)]
struct Inner {
    pieces: Vec<Work>,
    /// How many there have been.
    issued: u64,
    idle: usize,
    is_closed: bool,
    /// What the threads have handed in, and how many of them wait.
    held: Vec<Work>,
    paused: usize,
    checkpoints: u64,
}

#[derive(Default)]
pub struct Queue {
    inner: Mutex<Inner>,
    changed: Condvar,
    workers: usize,
    /// Whether more workers are idle than there is work for.
    is_wanted: Arc<AtomicBool>,
    is_pausing: AtomicBool,
}

impl Queue {
    pub fn new(workers: usize, mut pieces: Vec<Work>, is_wanted: Arc<AtomicBool>) -> Self {
        pieces.retain(|work| work.conditions.len() > 0);
        let inner = Inner { issued: pieces.len() as u64, pieces, ..Inner::default() };
        Self { inner: Mutex::new(inner), workers, is_wanted, ..Self::default() }
    }

    /// How many pieces it has ever had, and how many paths it holds now.
    pub fn counts(&self) -> (u64, usize) {
        let inner = lock(&self.inner);
        (inner.issued, inner.pieces.iter().map(|work| work.conditions.len()).sum())
    }

    fn update(&self, inner: &Inner) {
        self.is_wanted.store(inner.idle > inner.pieces.len(), Ordering::Relaxed);
    }

    fn wait<'a>(&self, inner: MutexGuard<'a, Inner>) -> MutexGuard<'a, Inner> {
        self.changed.wait(inner).unwrap_or_else(PoisonError::into_inner)
    }

    pub fn give(&self, work: Work) {
        let mut inner = lock(&self.inner);
        inner.pieces.push(work);
        inner.issued += 1;
        self.update(&inner);
        self.changed.notify_all();
    }

    /// Waits for work, and gives None once all workers do. `claim` runs before the work leaves
    /// the queue, so that at no time is it counted nowhere.
    pub fn take(&self, claim: impl FnOnce(&Work)) -> Option<Work> {
        let mut inner = lock(&self.inner);
        inner.idle += 1;
        while inner.pieces.is_empty() && !inner.is_closed && inner.idle < self.workers {
            self.update(&inner);
            inner = self.wait(inner);
        }
        if inner.is_closed || inner.pieces.is_empty() {
            self.is_wanted.store(false, Ordering::Relaxed);
            self.changed.notify_all();
            return None;
        }
        let work = inner.pieces.pop().inspect(claim);
        inner.idle -= 1;
        self.update(&inner);
        work
    }

    /// The calling thread will never take any.
    pub fn decline(&self) {
        lock(&self.inner).idle += 1;
    }

    pub fn close(&self) {
        lock(&self.inner).is_closed = true;
        self.changed.notify_all();
    }

    pub fn ask_to_pause(&self) {
        self.is_pausing.store(true, Ordering::Relaxed);
    }

    pub fn is_pausing(&self) -> bool {
        self.is_pausing.load(Ordering::Relaxed)
    }

    /// Hands in a thread's work, and waits until the checkpoint is taken. If the run is stopped
    /// first, the work stays for the last checkpoint, and the result is false.
    pub fn pause(&self, work: Vec<Work>) -> bool {
        let mut inner = lock(&self.inner);
        inner.held.extend(work);
        inner.paused += 1;
        let before = inner.checkpoints;
        while inner.checkpoints == before && !inner.is_closed {
            inner = self.wait(inner);
        }
        inner.checkpoints != before
    }

    /// If no thread is working, gives `take` all the work that is left, and then lets them go on.
    pub fn while_paused<T>(&self, take: impl FnOnce(Vec<Work>) -> T) -> Option<T> {
        let mut inner = lock(&self.inner);
        if inner.is_closed || inner.paused + inner.idle < self.workers {
            return None;
        }
        let held = std::mem::take(&mut inner.held);
        let result = take(held.into_iter().chain(inner.pieces.iter().cloned()).collect());
        (inner.paused, inner.checkpoints) = (0, inner.checkpoints + 1);
        self.is_pausing.store(false, Ordering::Relaxed);
        self.changed.notify_all();
        Some(result)
    }

    /// All the work that is left, once every thread has ended.
    pub fn drain(&self) -> Vec<Work> {
        let Inner { held, pieces, .. } = &mut *lock(&self.inner);
        held.drain(..).chain(pieces.iter().cloned()).collect()
    }
}
