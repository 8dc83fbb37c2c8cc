//! What all workers of a run have in common: the job, what has been found, and when to stop.

use std::collections::BTreeMap;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use hashbrown::HashSet;

use super::account::Unfinished;
use super::finding::{Case, Finding};
use crate::config::{Job, Switch};
use crate::machine::{Coverage, Covered, Reason};
use crate::os::{Guest, Input, Reads, StartError};
use crate::tuning::TUNING;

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

/// Where paths have forked: the innermost instruction of the user's, and the one in the function
/// that it called, or else the same.
pub type ForkSite = (u64, u64);

/// Where inputs go as they are found.
pub trait Sink: Send {
    /// Stores a test, and returns its name if it has one.
    fn save(&mut self, _: &Case) -> io::Result<Option<String>> {
        Ok(None)
    }

    /// Stores an input on which the program did not end.
    fn save_hang(&mut self, _: &Case) -> io::Result<()> {
        Ok(())
    }

    fn announce(&mut self, _: &Finding) {}
}

/// Keeps no tests.
pub struct Discard;

impl Sink for Discard {}

/// What has been found. It holds whichever strategy has found it, and proves nothing.
pub struct Book {
    pub findings: Vec<Finding>,
    pub coverage: Coverage,
    /// Seconds, instructions and branches, each time that coverage grew.
    pub progress: Vec<(f64, u64, u64)>,
    /// Paths that were given up by an earlier sitting, or outside any exploration.
    pub unfinished: Unfinished,
    /// The identities of the finished paths that may have a twin.
    pub routes: HashSet<u64>,
    pub forks: BTreeMap<ForkSite, u64>,
    pub reads: Reads,
    pub notes: Vec<String>,
    /// The inputs for the fuzzer to start from, and those that it has kept, for all its threads.
    pub corpus: Vec<Input>,
    /// The bytes of those that paths have added, and the most steps of such a path.
    pub leads: (u64, u64),
    /// What the fuzzer may put into them: keys of tables, and operands of comparisons.
    pub words: Vec<Vec<u8>>,
    /// The seeds that have yet to be run, the next one last.
    pub seeds: Vec<Vec<u8>>,
    /// The functions in which a stored input hangs.
    pub hangs: Vec<u64>,
    pub tests: u64,
    /// When this sitting started, and how long earlier ones took.
    pub clock: (Instant, Duration),
    pub sink: Box<dyn Sink>,
    pub stop: Option<Reason>,
}

impl Book {
    pub fn new(sink: Box<dyn Sink>) -> Self {
        let (findings, coverage, progress, unfinished, routes, forks) = Default::default();
        let (reads, notes, corpus, leads, seeds, hangs, tests, stop) = Default::default();
        let clock = (Instant::now(), Duration::ZERO);
        Self {
            findings,
            coverage,
            progress,
            unfinished,
            routes,
            forks,
            reads,
            notes,
            corpus,
            leads,
            words: Vec::new(),
            seeds,
            hangs,
            tests,
            clock,
            sink,
            stop,
        }
    }

    pub fn elapsed(&self) -> Duration {
        self.clock.1 + self.clock.0.elapsed()
    }

    /// Whether any of the items is new.
    pub fn cover(&mut self, items: impl Iterator<Item = Covered>) -> bool {
        let is_new = items.filter(|&item| self.coverage.add(item)).count() > 0;
        let Coverage { instructions, branches, .. } = self.coverage;
        let point = is_new.then(|| (self.elapsed().as_secs_f64(), instructions, branches));
        self.progress.extend(point);
        is_new
    }

    pub fn add_words(&mut self, words: impl Iterator<Item = Vec<u8>>) {
        for word in words {
            if self.words.len() < 4 * TUNING.fuzz.words && !self.words.contains(&word) {
                self.words.push(word);
            }
        }
    }

    pub fn add_notes(&mut self, notes: &[String]) {
        for note in notes {
            if !self.notes.contains(note) {
                self.notes.push(note.clone());
            }
        }
    }

    pub fn save(&mut self, case: &Case) -> io::Result<Option<String>> {
        let name = self.sink.save(case)?;
        self.tests += u64::from(name.is_some());
        Ok(name)
    }

    pub fn add(&mut self, finding: Finding) {
        self.sink.announce(&finding);
        self.findings.push(finding);
    }
}

/// A worker's panic ends the run with an error, so what it left behind is never reported.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Shared {
    pub job: Job,
    book: Mutex<Book>,
    is_stopped: AtomicBool,
    /// Whether some thread has no work.
    pub is_work_wanted: Arc<AtomicBool>,
    /// Whether most of the memory is in use.
    pub is_crowded: Arc<AtomicBool>,
}

impl Shared {
    pub fn new(job: Job, book: Book) -> Self {
        let (is_stopped, is_work_wanted, is_crowded) = Default::default();
        Self { job, book: Mutex::new(book), is_stopped, is_work_wanted, is_crowded }
    }

    pub fn book(&self) -> MutexGuard<'_, Book> {
        lock(&self.book)
    }

    /// The first reason stands.
    pub fn stop(&self, reason: Reason) {
        self.book().stop.get_or_insert(reason);
        self.is_stopped.store(true, Ordering::Relaxed);
    }

    pub fn is_stopped(&self) -> bool {
        self.is_stopped.load(Ordering::Relaxed)
    }

    /// Whether a worker should end its slice, for the run to stop or for work to change hands.
    pub fn wants_attention(&self) -> bool {
        self.is_stopped() || self.is_work_wanted.load(Ordering::Relaxed)
    }

    pub fn note_reads(&self, guest: &mut Guest) {
        let sources = guest.take_reads();
        if !sources.is_empty() {
            self.book().reads.extend(sources);
        }
    }

    /// Gives the fuzzer, if there is one, the input of a path that has taken so many steps.
    pub fn add_lead(&self, steps: u64, input: impl FnOnce() -> Input) {
        let job = &self.job;
        if job.is_fuzz() {
            let input = input();
            self.book().corpus.push(input);
        } else if job.config.techniques.fuzzing == Switch::On
            && self.book().leads.0 < job.launch.memory_limit / TUNING.fuzz.memory_parts
        {
            let (input, mut book) = (input(), self.book());
            let files = input.files.iter().map(|file| &file.1);
            let streams = [&input.stdin, &input.values].into_iter().chain(&input.args).chain(files);
            let bytes = size_of::<Input>() + streams.map(Vec::len).sum::<usize>();
            book.leads = (book.leads.0 + bytes as u64, book.leads.1.max(steps));
            book.corpus.push(input);
        }
    }
}
