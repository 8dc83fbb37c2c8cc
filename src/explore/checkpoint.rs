//! All that a run needs to go on, or to be joined with another. It is stored, so it is a format.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::finding::Case;
use super::share::Work;
use crate::machine::Reason;

/// Where paths have forked: the innermost instruction of the user's, and the one in the function
/// that it called, or else the same.
pub type ForkSite = (u64, u64);

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Checkpoint {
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
    /// The finished paths that may have a twin.
    pub routes: Vec<u64>,
    pub forks: Vec<(ForkSite, u64)>,
    /// The inputs that a fuzzer has kept.
    pub corpus: Vec<Vec<u8>>,
}

impl Checkpoint {
    pub fn fresh() -> Self {
        Self { work: vec![Work::everything()], ..Self::default() }
    }

    /// How many paths are still to be explored.
    pub fn open(&self) -> usize {
        self.work.iter().map(|work| work.conditions.len()).sum()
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
