//! All that a run needs to go on, or to be joined with another. It is stored, so it is a format.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::config::Job;
use crate::engine::{Book, Case, Error, Finding, ForkSite, Sink};
use crate::machine::{Covered, Reason};
use crate::os::Reads;
use crate::strategy::Work;

/// No run comes near these, and sums that start from them cannot overflow.
const MOST_COUNTED: u128 = 1 << 62;
const MOST_SECONDS: f64 = 1e12;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Checkpoint {
    /// The paths that are still open.
    pub work: Vec<Work>,
    /// The paths that have ended, and lie outside that work.
    pub paths: u64,
    /// Those that have ended and lie inside it, so that a resumed run counts them anew.
    #[serde(default)]
    pub ahead: u64,
    pub instructions: u64,
    pub queries: BTreeMap<String, u64>,
    pub seconds: f64,
    #[serde(alias = "was_stdin_read")]
    pub reads: Reads,
    /// Paths that were given up for good.
    pub incomplete: Vec<(Reason, u64)>,
    /// Each with its test.
    pub findings: Vec<(Case, Option<String>)>,
    /// See [`Covered::pack`].
    pub coverage: Vec<u64>,
    /// Seconds, instructions and branches, each time that coverage grew.
    pub progress: Vec<(f64, u64, u64)>,
    /// The hashes of the finished paths that may have a twin: a state that was split off only by a
    /// value, takes the same branches, and must not be counted again.
    pub routes: Vec<u64>,
    pub forks: Vec<(ForkSite, u64)>,
    /// The inputs that a fuzzer has kept.
    pub corpus: Vec<Vec<u8>>,
    /// The functions in which a stored input hangs.
    #[serde(default)]
    pub hangs: Vec<u64>,
    /// The seeds that an exploration has yet to run, the next one last.
    #[serde(default)]
    pub seeds: Vec<Vec<u8>>,
    /// The highest number that a test has had. Whoever stores the tests sets it.
    #[serde(default)]
    pub last_test: u32,
}

impl Checkpoint {
    /// The start of a run, with every input still to be explored.
    pub fn fresh() -> Self {
        Self { work: vec![Work::everything()], ..Self::default() }
    }

    /// The same, with the job's seeds waiting to be run.
    pub fn start_of(job: &Job) -> Self {
        let seeds = job.seeds.iter().map(|seed| seed.main().to_vec());
        match job.is_fuzz() {
            true => Self { corpus: seeds.collect(), ..Self::fresh() },
            false => Self { seeds: seeds.rev().collect(), ..Self::fresh() },
        }
    }

    /// If all paths of a whole run have ended, and some with skipped code behind them, every input is
    /// to be explored again with nothing skipped. The findings and the coverage stay.
    pub fn reopen_for_discharge(&mut self) {
        if self.open() == 0 && self.incomplete.iter().any(|(it, _)| *it == Reason::Skipped) {
            self.work = vec![Work { is_discharge: true, ..Work::everything() }];
            (self.paths, self.ahead, self.incomplete, self.routes) = Default::default();
        }
    }

    /// What it has found, with each finding confirmed again.
    pub(super) fn into_book(self, job: &Job, sink: Box<dyn Sink>) -> Result<Book, Error> {
        let mut book = Book::new(sink);
        for (case, test) in self.findings {
            let found = Finding::confirm(&job.launch, case)?.ok_or(Error::NoLongerReplays)?;
            book.findings.push(Finding { test, ..found });
        }
        self.coverage.into_iter().for_each(|item| _ = book.coverage.add(Covered::unpack(item)));
        self.incomplete.into_iter().for_each(|(reason, paths)| book.unfinished.add(reason, paths));
        Ok(Book {
            progress: self.progress,
            routes: self.routes.into_iter().collect(),
            forks: self.forks.into_iter().collect(),
            reads: self.reads,
            corpus: self.corpus.into_iter().map(|bytes| job.unknowns.seeded(bytes)).collect(),
            seeds: self.seeds,
            hangs: self.hangs,
            clock: (book.clock.0, Duration::try_from_secs_f64(self.seconds).unwrap_or_default()),
            ..book
        })
    }

    /// How many paths are still to be explored.
    pub fn open(&self) -> usize {
        self.work.iter().map(|work| work.conditions.len()).sum()
    }

    /// For a run that a thread has not come back from. The open paths and the ended ones must be of
    /// one moment, so they stay as they are, but what has been done and found by `now` is kept.
    pub(super) fn with_discoveries(self, now: Self) -> Self {
        let ahead = (now.paths + now.ahead).saturating_sub(self.paths);
        let Self { work, paths, incomplete, routes, seeds, .. } = self;
        Self { work, paths, ahead, incomplete, routes, seeds, ..now }
    }

    /// Whether no sum of the counts of these checkpoints can overflow.
    pub fn can_add_up<'a>(all: impl IntoIterator<Item = &'a Self>) -> bool {
        let counts = all.into_iter().flat_map(|it| {
            let paths = it.incomplete.iter().map(|entry| entry.1);
            let forks = it.forks.iter().map(|entry| entry.1);
            it.queries
                .values()
                .copied()
                .chain([it.paths, it.ahead, it.instructions])
                .chain(paths)
                .chain(forks)
        });
        counts.map(u128::from).sum::<u128>() <= MOST_COUNTED
    }

    /// Checks one that comes from a file. The error says what is wrong.
    pub fn validate(&self) -> Result<(), &'static str> {
        let mut times = self.progress.iter().map(|point| point.0).chain([self.seconds]);
        if !times.all(|seconds| (0.0..=MOST_SECONDS).contains(&seconds)) {
            return Err("a time is impossible");
        }
        if !Self::can_add_up([self]) {
            return Err("a count is impossibly large");
        }
        self.work.iter().try_for_each(|work| work.conditions.validate())
    }

    /// Takes out the work, and deals it to `count` new checkpoints. Paths that are neighbours in
    /// the tree tend to be alike in size, so each goes to another.
    pub fn split(&mut self, count: usize) -> Vec<Self> {
        let empty = Self { reads: self.reads.clone(), ..Self::default() };
        let (mut units, mut dealt) = (vec![empty; count], 0);
        units[0].seeds = std::mem::take(&mut self.seeds);
        for work in self.work.drain(..) {
            let conditions = &work.conditions;
            for first in 0..conditions.len().min(count) {
                let conditions = conditions.select((first..conditions.len()).step_by(count));
                units[(dealt + first) % count].work.push(work.part(conditions));
            }
            dealt += conditions.len();
        }
        units
    }
}
