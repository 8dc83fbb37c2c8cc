//! The accounts of a run: how far each thread has come, and which work has been settled.

use std::collections::BTreeMap;
use std::ops::AddAssign;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use super::checkpoint::Checkpoint;
use super::share::Queue;
use crate::decide::Queries;
use crate::engine::{Book, Finding, ForkSite, Shared, Unfinished, lock};
use crate::machine::{Coverage, Covered, Reason};
use crate::os::Reads;
use crate::strategy::{Settled, Tally, Work};

/// Shows that every declared input is accounted for. Only [`Ledger::close`] makes one, and only if a
/// prover has [settled](Settled) each piece of work with nothing unfinished.
#[derive(Clone, Copy)]
pub struct Complete(());

/// How far one thread has come, or all of them.
#[derive(Clone, Default)]
pub struct Standing {
    pub tally: Tally,
    /// Those of its paths that one prover is ahead by, and that a checkpoint would keep as open.
    pub ahead: u64,
    /// Paths that have been started or forked off, and have not ended.
    pub open: u64,
    /// Of the work that is not settled yet.
    pub unfinished: Unfinished,
}

impl AddAssign<&Self> for Standing {
    fn add_assign(&mut self, other: &Self) {
        self.tally += &other.tally;
        self.ahead += other.ahead;
        self.open += other.open;
        self.unfinished += &other.unfinished;
    }
}

#[derive(Clone, Default)]
pub struct Results {
    pub tally: Tally,
    pub open: u64,
    pub elapsed: Duration,
    /// The part of that since the run was last resumed.
    pub sitting: Duration,
    pub findings: Vec<Finding>,
    /// None until the run has ended. It is then None exactly if something is `incomplete`.
    pub complete: Option<Complete>,
    pub incomplete: Unfinished,
    pub reads: Reads,
    /// Empty until the run has ended.
    pub coverage: Coverage,
    pub covered_instructions: u64,
    pub covered_branches: u64,
    /// Each time that coverage grew: when, and the two counts above. Empty until the run has ended.
    pub progress: Vec<(f64, u64, u64)>,
    /// Empty until then too.
    pub forks: BTreeMap<ForkSite, u64>,
    pub corpus: u64,
    pub hangs: u64,
    pub tests: u64,
    pub notes: Vec<String>,
}

/// On a cache line of its own, since each thread writes its own.
#[derive(Default)]
#[repr(align(128))]
struct Published(Mutex<Standing>);

pub struct Ledger {
    /// By thread, and last that of the earlier sittings.
    standings: Vec<Published>,
    /// How many pieces of work have been settled.
    settled: AtomicU64,
}

impl Ledger {
    /// Goes on from the counts of a checkpoint.
    pub fn new(threads: usize, from: &Checkpoint) -> Self {
        let mut earlier = Standing::default();
        let work = &mut earlier.tally.work;
        (work.paths, work.instructions) = (from.paths, from.instructions);
        work.queries = Queries::from_named(&from.queries);
        let standings = (0..threads).map(|_| Standing::default()).chain([earlier]);
        let standings = standings.map(|standing| Published(Mutex::new(standing))).collect();
        Self { standings, settled: AtomicU64::new(0) }
    }

    pub fn publish(&self, thread: usize, standing: Standing) {
        *lock(&self.standings[thread].0) = standing;
    }

    pub fn settle(&self, shared: &Shared, settled: Settled) {
        shared.book().unfinished += settled.unfinished();
        self.settled.fetch_add(1, Ordering::Release);
    }

    fn standing(&self, book: &Book) -> Standing {
        let mut sum = Standing { unfinished: book.unfinished.clone(), ..Standing::default() };
        self.standings.iter().for_each(|published| sum += &lock(&published.0));
        sum
    }

    /// No thread may be working, and `work` is all that they have left.
    pub fn checkpoint(&self, shared: &Shared, work: Vec<Work>) -> Checkpoint {
        let book = shared.book();
        let Standing { tally, ahead, unfinished, .. } = self.standing(&book);
        // What the paths of an exploration have given the fuzzer is soon found again.
        let corpus = book.corpus.iter().filter(|_| shared.job.is_fuzz());
        Checkpoint {
            work,
            paths: tally.work.paths - ahead,
            ahead,
            instructions: tally.work.instructions,
            queries: tally.work.queries.named(),
            seconds: book.elapsed().as_secs_f64(),
            reads: book.reads.clone(),
            incomplete: unfinished.iter().map(|(reason, &paths)| (reason.clone(), paths)).collect(),
            findings: book.findings.iter().map(|it| (it.case.clone(), it.test.clone())).collect(),
            coverage: book.coverage.items().map(Covered::pack).collect(),
            progress: book.progress.clone(),
            routes: book.routes.iter().copied().collect(),
            forks: book.forks.clone().into_iter().collect(),
            corpus: corpus.map(|input| input.main().to_vec()).collect(),
            hangs: book.hangs.clone(),
            seeds: book.seeds.clone(),
            last_test: 0,
        }
    }

    pub fn results(&self, book: &Book) -> Results {
        let Standing { tally, open, unfinished, .. } = self.standing(book);
        Results {
            tally,
            open,
            elapsed: book.elapsed(),
            sitting: book.clock.0.elapsed(),
            findings: book.findings.clone(),
            incomplete: unfinished,
            reads: book.reads.clone(),
            covered_instructions: book.coverage.instructions,
            covered_branches: book.coverage.branches,
            corpus: book.corpus.len() as u64,
            hangs: book.hangs.len() as u64,
            tests: book.tests,
            notes: book.notes.clone(),
            ..Results::default()
        }
    }

    /// The final results.
    pub fn close(&self, shared: &Shared, queue: &Queue) -> Results {
        // A piece is given before the one that it came from is settled, so this order misses none.
        let settled = self.settled.load(Ordering::Acquire);
        let ((pieces, queued), book) = (queue.counts(), shared.book());
        let mut results = self.results(&book);
        (results.progress, results.forks) = (book.progress.clone(), book.forks.clone());
        results.coverage = book.coverage.clone();
        let open = results.open + queued as u64;
        if open > 0 || (settled < pieces && results.incomplete.is_empty()) {
            results.incomplete.add(book.stop.clone().unwrap_or(Reason::Interrupted), open.max(1));
        }
        let is_complete = settled == pieces && results.incomplete.is_empty();
        Results { complete: is_complete.then_some(Complete(())), ..results }
    }
}
