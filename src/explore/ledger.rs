//! What the workers have found so far.

use std::collections::BTreeMap;
use std::io;
use std::ops::AddAssign;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use hashbrown::HashSet;

use super::finding::{Case, Finding};
use super::{chop, merge, prune};
use crate::decide::Queries;
use crate::machine::{Coverage, Covered, Reason};

/// How many different causes of incompleteness are told apart by their details.
const MOST_REASONS: usize = 32;

/// Where inputs go as they are found.
pub trait Sink: Send {
    /// Stores a test, and returns its name if it has one.
    fn save(&mut self, case: &Case) -> io::Result<Option<String>>;

    fn announce(&mut self, _: &Finding) {}
}

/// One worker's counters, or their sum.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub paths: u64,
    pub instructions: u64,
    pub queries: Queries,
    /// Paths that have been started or forked off, and have not ended.
    pub open: u64,
    pub was_stdin_read: bool,
    pub merging: merge::Counts,
    pub pruning: prune::Counts,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.paths += other.paths;
        self.instructions += other.instructions;
        self.queries += other.queries;
        self.open += other.open;
        self.was_stdin_read |= other.was_stdin_read;
        self.merging += other.merging;
        self.pruning += other.pruning;
    }
}

#[derive(Clone, Default)]
pub struct Results {
    pub tally: Tally,
    pub elapsed: Duration,
    pub findings: Vec<Finding>,
    /// How many paths were left unfinished for each reason.
    pub incomplete: BTreeMap<Reason, u64>,
    pub covered_instructions: u64,
    pub covered_branches: u64,
    /// Each time that coverage grew: when, and the two counts above. Empty until the run has ended.
    pub progress: Vec<(Duration, u64, u64)>,
    pub tests: u64,
    /// By what `--skip` named, or by the function that it chose.
    pub skipping: BTreeMap<String, chop::Counts>,
    pub notes: Vec<String>,
}

pub struct Book {
    pub results: Results,
    coverage: Coverage,
    /// The identities of the finished paths that may have a twin.
    pub routes: HashSet<u64>,
    progress: Vec<(Instant, u64, u64)>,
    /// None once the results have been handed over.
    sink: Option<Box<dyn Sink>>,
    stop: Option<Reason>,
}

impl Book {
    /// Returns the reason that the path is counted under.
    pub fn leave_unfinished(&mut self, reason: Reason) -> Reason {
        let incomplete = &mut self.results.incomplete;
        let is_full = incomplete.len() >= MOST_REASONS && !incomplete.contains_key(&reason);
        let alike = incomplete.keys().find(|other| is_full && other.name() == reason.name());
        let reason = alike.cloned().unwrap_or(reason);
        *incomplete.entry(reason.clone()).or_default() += 1;
        reason
    }

    /// Takes back paths whose inputs have been accounted for in another way.
    pub fn retract(&mut self, paths: &BTreeMap<Reason, u64>) {
        self.results.incomplete.retain(|reason, left| {
            *left -= paths.get(reason).unwrap_or(&0);
            *left > 0
        });
    }

    /// Whether any of the items is new.
    pub fn cover(&mut self, items: impl Iterator<Item = Covered>) -> bool {
        let is_new = items.filter(|&item| self.coverage.add(item)).count() > 0;
        let Coverage { instructions, branches, .. } = self.coverage;
        self.progress.extend(is_new.then(|| (Instant::now(), instructions, branches)));
        is_new
    }

    pub fn add_notes(&mut self, notes: &[String]) {
        for note in notes {
            if !self.results.notes.contains(note) {
                self.results.notes.push(note.clone());
            }
        }
    }

    pub fn save(&mut self, case: &Case) -> io::Result<Option<String>> {
        let name = self.sink.as_mut().map_or(Ok(None), |sink| sink.save(case))?;
        self.results.tests += u64::from(name.is_some());
        Ok(name)
    }

    pub fn add(&mut self, finding: Finding) {
        self.sink.iter_mut().for_each(|sink| sink.announce(&finding));
        self.results.findings.push(finding);
    }
}

/// On a cache line of its own, since a worker writes it after every path.
#[derive(Default)]
#[repr(align(128))]
struct Published(Mutex<Tally>);

pub struct Ledger {
    book: Mutex<Book>,
    tallies: Vec<Published>,
    is_stopped: AtomicBool,
}

/// A worker's panic ends the run with an error, so what it left behind is never reported.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Ledger {
    pub fn new(sink: Box<dyn Sink>, workers: usize) -> Self {
        let (results, coverage, routes, progress) = Default::default();
        Self {
            book: Mutex::new(Book {
                results,
                coverage,
                routes,
                progress,
                sink: Some(sink),
                stop: None,
            }),
            tallies: (0..workers).map(|_| Published::default()).collect(),
            is_stopped: AtomicBool::new(false),
        }
    }

    pub fn book(&self) -> MutexGuard<'_, Book> {
        lock(&self.book)
    }

    pub fn publish(&self, worker: usize, tally: Tally) {
        *lock(&self.tallies[worker].0) = tally;
    }

    /// The first reason stands.
    pub fn stop(&self, reason: Reason) {
        self.book().stop.get_or_insert(reason);
        self.is_stopped.store(true, Ordering::Relaxed);
    }

    pub fn is_stopped(&self) -> bool {
        self.is_stopped.load(Ordering::Relaxed)
    }

    pub fn snapshot(&self, started: Instant) -> Results {
        self.results(&self.book(), started)
    }

    fn results(&self, book: &Book, started: Instant) -> Results {
        let mut tally = Tally::default();
        self.tallies.iter().for_each(|published| tally += *lock(&published.0));
        let (covered_instructions, covered_branches) =
            (book.coverage.instructions, book.coverage.branches);
        Results {
            tally,
            elapsed: started.elapsed(),
            covered_instructions,
            covered_branches,
            ..book.results.clone()
        }
    }

    /// The final results. `queued` paths were on their way from one worker to another.
    pub fn close(&self, started: Instant, queued: usize) -> Results {
        let mut book = self.book();
        book.sink = None;
        let mut results = self.results(&book, started);
        results.progress = book.progress.iter().map(|&(at, a, b)| (at - started, a, b)).collect();
        let open = results.tally.open + queued as u64;
        if open > 0 {
            *results
                .incomplete
                .entry(book.stop.clone().unwrap_or(Reason::Interrupted))
                .or_default() += open;
        }
        results
    }
}
