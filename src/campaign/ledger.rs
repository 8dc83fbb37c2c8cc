//! What the workers have found so far.

use std::collections::BTreeMap;
use std::io;
use std::ops::AddAssign;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use hashbrown::HashSet;

use super::checkpoint::{Checkpoint, ForkSite};
use super::share::Work;
use crate::decide::Queries;
use crate::engine::finding::{Case, Finding};
use crate::machine::{Coverage, Covered, Reason};
use crate::os::{Guest, Reads};
use crate::technique::{chop, merge, prune};

/// How many different causes of incompleteness are told apart by their details.
const MOST_REASONS: usize = 32;

/// Where inputs go as they are found.
pub trait Sink: Send {
    /// Stores a test, and returns its name if it has one.
    fn save(&mut self, case: &Case) -> io::Result<Option<String>>;

    fn announce(&mut self, _: &Finding) {}

    /// Stores how far the run has come, in place of any earlier checkpoint.
    fn checkpoint(&mut self, _: Checkpoint) -> io::Result<()> {
        Ok(())
    }
}

/// Keeps no tests.
pub struct Discard;

impl Sink for Discard {
    fn save(&mut self, _: &Case) -> io::Result<Option<String>> {
        Ok(None)
    }
}

/// One worker's counters, or their sum.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub paths: u64,
    /// Those of them that one worker is ahead by, and that a checkpoint would keep as open.
    pub ahead: u64,
    pub instructions: u64,
    pub queries: Queries,
    pub smt_time: Duration,
    /// Paths that have been started or forked off, and have not ended.
    pub open: u64,
    /// Concrete runs of a fuzzer.
    pub executions: u64,
    pub merging: merge::Counts,
    pub pruning: prune::Counts,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.paths += other.paths;
        self.ahead += other.ahead;
        self.instructions += other.instructions;
        self.queries += other.queries;
        self.smt_time += other.smt_time;
        self.open += other.open;
        self.executions += other.executions;
        self.merging += other.merging;
        self.pruning += other.pruning;
    }
}

#[derive(Clone, Default)]
pub struct Results {
    pub tally: Tally,
    pub elapsed: Duration,
    /// The part of that since the run was last resumed.
    pub sitting: Duration,
    pub findings: Vec<Finding>,
    /// How many paths were left unfinished for each reason.
    pub incomplete: BTreeMap<Reason, u64>,
    pub reads: Reads,
    pub covered_instructions: u64,
    pub covered_branches: u64,
    /// Each time that coverage grew: when, and the two counts above. Empty until the run has ended.
    pub progress: Vec<(f64, u64, u64)>,
    /// Empty until then too.
    pub forks: BTreeMap<ForkSite, u64>,
    pub corpus: u64,
    pub tests: u64,
    /// By what `--skip` named, or by the function that it chose.
    pub skipping: BTreeMap<String, chop::Counts>,
    pub notes: Vec<String>,
}

pub struct Book {
    pub results: Results,
    pub coverage: Coverage,
    /// The identities of the finished paths that may have a twin.
    pub routes: HashSet<u64>,
    pub forks: BTreeMap<ForkSite, u64>,
    /// The inputs that a fuzzer has been given or has kept, for all its threads.
    pub corpus: Vec<Vec<u8>>,
    /// The seeds that have yet to be run, the next one last.
    pub seeds: Vec<Vec<u8>>,
    progress: Vec<(f64, u64, u64)>,
    /// When this run started, and how long earlier ones took.
    clock: (Instant, Duration),
    /// None once the results have been handed over.
    sink: Option<Box<dyn Sink>>,
    stop: Option<Reason>,
}

impl Book {
    fn elapsed(&self) -> Duration {
        self.clock.1 + self.clock.0.elapsed()
    }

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
        let point = is_new.then(|| (self.elapsed().as_secs_f64(), instructions, branches));
        self.progress.extend(point);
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

/// On a cache line of its own, since each thread writes its own.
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
    /// Goes on from a checkpoint, whose findings have been confirmed again.
    pub fn new(
        sink: Box<dyn Sink>,
        workers: usize,
        from: Checkpoint,
        findings: Vec<Finding>,
    ) -> Self {
        let mut coverage = Coverage::default();
        from.coverage.iter().for_each(|&item| _ = coverage.add(Covered::unpack(item)));
        let book = Book {
            results: Results {
                findings,
                incomplete: from.incomplete.into_iter().collect(),
                reads: from.reads,
                ..Results::default()
            },
            coverage,
            routes: from.routes.into_iter().collect(),
            forks: from.forks.into_iter().collect(),
            corpus: from.corpus,
            seeds: from.seeds,
            progress: from.progress,
            clock: (Instant::now(), Duration::try_from_secs_f64(from.seconds).unwrap_or_default()),
            sink: Some(sink),
            stop: None,
        };
        let Checkpoint { paths, instructions, .. } = from;
        let queries = Queries::from_named(&from.queries);
        let earlier = Tally { paths, instructions, queries, ..Tally::default() };
        let tallies = (0..workers).map(|_| Tally::default()).chain([earlier]);
        let tallies = tallies.map(|tally| Published(Mutex::new(tally))).collect();
        Self { book: Mutex::new(book), tallies, is_stopped: AtomicBool::new(false) }
    }

    /// No thread may be working, and `work` is all that they have left.
    pub fn checkpoint(&self, work: Vec<Work>) -> Checkpoint {
        let book = self.book();
        let Results { tally, elapsed, findings, incomplete, reads, .. } = self.results(&book);
        Checkpoint {
            work,
            paths: tally.paths - tally.ahead,
            ahead: tally.ahead,
            instructions: tally.instructions,
            queries: tally.queries.named(),
            seconds: elapsed.as_secs_f64(),
            reads,
            incomplete: incomplete.into_iter().collect(),
            findings: findings.into_iter().map(|found| (found.case, found.test)).collect(),
            coverage: book.coverage.items().map(Covered::pack).collect(),
            progress: book.progress.clone(),
            routes: book.routes.iter().copied().collect(),
            forks: book.forks.clone().into_iter().collect(),
            corpus: book.corpus.clone(),
            seeds: book.seeds.clone(),
            last_test: 0,
        }
    }

    pub fn store(&self, checkpoint: Checkpoint) -> io::Result<()> {
        self.book().sink.as_mut().map_or(Ok(()), |sink| sink.checkpoint(checkpoint))
    }

    pub fn book(&self) -> MutexGuard<'_, Book> {
        lock(&self.book)
    }

    pub fn note_reads(&self, guest: &mut Guest) {
        let sources = guest.take_reads();
        if !sources.is_empty() {
            self.book().results.reads.extend(sources);
        }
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

    pub fn snapshot(&self) -> Results {
        self.results(&self.book())
    }

    fn results(&self, book: &Book) -> Results {
        let mut tally = Tally::default();
        self.tallies.iter().for_each(|published| tally += *lock(&published.0));
        let (covered_instructions, covered_branches) =
            (book.coverage.instructions, book.coverage.branches);
        Results {
            tally,
            elapsed: book.elapsed(),
            sitting: book.clock.0.elapsed(),
            corpus: book.corpus.len() as u64,
            covered_instructions,
            covered_branches,
            ..book.results.clone()
        }
    }

    /// The final results. `queued` paths were on their way from one worker to another.
    pub fn close(&self, queued: usize) -> Results {
        let mut book = self.book();
        book.sink = None;
        let mut results = self.results(&book);
        (results.progress, results.forks) = (book.progress.clone(), book.forks.clone());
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
