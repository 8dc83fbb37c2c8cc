//! All that a run needs to go on, or to be joined with another. It is stored, so it is a format.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::share::Work;
use crate::engine::finding::Case;
use crate::machine::Reason;

/// Where paths have forked: the innermost instruction of the user's, and the one in the function
/// that it called, or else the same.
pub type ForkSite = (u64, u64);

/// No run comes near these, and sums that start from them cannot overflow.
const MOST_COUNTED: u128 = 1 << 62;
const MOST_SECONDS: f64 = 1e12;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Checkpoint {
    /// The paths that are still open.
    pub work: Vec<Work>,
    pub paths: u64,
    pub instructions: u64,
    pub queries: BTreeMap<String, u64>,
    pub seconds: f64,
    pub was_stdin_read: bool,
    /// Paths that were given up for good.
    pub incomplete: Vec<(Reason, u64)>,
    /// Each with its test.
    pub findings: Vec<(Case, Option<String>)>,
    /// See [`Covered::pack`](crate::machine::Covered::pack).
    pub coverage: Vec<u64>,
    /// Seconds, instructions and branches, each time that coverage grew.
    pub progress: Vec<(f64, u64, u64)>,
    /// The hashes of the finished paths that may have a twin: a state that was split off only by a
    /// value, takes the same branches, and must not be counted again.
    pub routes: Vec<u64>,
    pub forks: Vec<(ForkSite, u64)>,
    /// The inputs that a fuzzer has kept.
    pub corpus: Vec<Vec<u8>>,
}

impl Checkpoint {
    /// The start of a run, with every input still to be explored.
    pub fn fresh() -> Self {
        Self { work: vec![Work::everything()], ..Self::default() }
    }

    /// How many paths are still to be explored.
    pub fn open(&self) -> usize {
        self.work.iter().map(|work| work.conditions.len()).sum()
    }

    /// For a run that a thread has not come back from. Paths and their counts must be of one
    /// moment, so they stay as they are, but what has been found and covered by `now` is kept.
    pub(super) fn with_discoveries(self, now: Self) -> Self {
        let Self { seconds, findings, coverage, progress, corpus, .. } = now;
        Self { seconds, findings, coverage, progress, corpus, ..self }
    }

    /// Whether no sum of the counts of these checkpoints can overflow.
    pub fn can_add_up<'a>(all: impl IntoIterator<Item = &'a Self>) -> bool {
        let counts = all.into_iter().flat_map(|it| {
            let paths = it.incomplete.iter().map(|entry| entry.1);
            let forks = it.forks.iter().map(|entry| entry.1);
            it.queries
                .values()
                .copied()
                .chain([it.paths, it.instructions])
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
        let (mut units, mut dealt) = (vec![Self::default(); count], 0);
        for Work { conditions, may_merge } in self.work.drain(..) {
            for first in 0..conditions.len().min(count) {
                let conditions = conditions.select((first..conditions.len()).step_by(count));
                units[(dealt + first) % count].work.push(Work { conditions, may_merge });
            }
            dealt += conditions.len();
        }
        units
    }
}
