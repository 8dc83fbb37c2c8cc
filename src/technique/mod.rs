//! The ways to cover many paths without walking each. Each is a folder that implements
//! [`Technique`], and a line in [`Selection::build`].

pub mod chop;
mod liveness;
pub mod loops;
pub mod merge;
pub mod prune;

use std::collections::BTreeMap;
use std::ops::AddAssign;

use crate::config::{Job, Merge};
use crate::engine::{Technique, Worker};
use crate::os::{Guest, Skippable};
use chop::{Chopper, Selector};
use loops::Closer;
use merge::Merger;
use prune::{Pruner, Sifter};

/// The techniques of one worker.
pub struct Selection<'a> {
    /// The calls that it skips, and those that it skips while that pays.
    pub skipped: &'a [Skippable],
    pub chosen: &'a [Skippable],
    /// Whether it looks out for calls that are worth skipping.
    pub chooses: bool,
    pub merge: Merge,
    pub prune: Option<prune::Settings>,
    /// Whether it steers its searcher away from states that seem redundant.
    pub sifts: bool,
    /// It goes with no other, since it needs the lazy values and the varied words to itself.
    pub closes_loops: bool,
}

impl Selection<'_> {
    pub const NONE: Self = Self {
        skipped: &[],
        chosen: &[],
        chooses: false,
        merge: Merge::Off,
        prune: None,
        sifts: false,
        closes_loops: false,
    };

    /// In the order in which they are asked.
    pub fn build(self, job: &Job, guest: &mut Guest) -> Vec<Box<dyn Technique>> {
        fn boxed(technique: impl Technique) -> Box<dyn Technique> {
            Box::new(technique)
        }
        let Self { skipped, chosen, chooses, merge, prune, sifts, closes_loops } = self;
        let slicing = job.config.techniques.skip.slicing;
        let all = [
            Chopper::new(guest, skipped, chosen, slicing).map(boxed),
            chooses.then(|| Selector::new(guest, job.sitting.stress_team)).map(boxed),
            Merger::new(merge).map(boxed),
            prune.map(|settings| Pruner::new(guest, settings)).map(boxed),
            sifts.then(|| Sifter::new(job)).map(boxed),
            closes_loops.then(|| Closer::new(guest)).map(boxed),
        ];
        all.into_iter().flatten().collect()
    }
}

/// The techniques' counters, of one worker or in sum.
#[derive(Clone, Default)]
pub struct Counts {
    pub merging: merge::Counts,
    /// By what `--skip` named, or by the function that it chose.
    pub skipping: BTreeMap<String, chop::Counts>,
    pub pruning: prune::Counts,
    pub loops: loops::Counts,
}

impl Counts {
    pub fn of(worker: &mut Worker) -> Self {
        let skipping = worker.technique_mut::<Chopper>().map(|(it, guest)| it.counts(guest));
        let pruned = worker.technique::<Pruner>().map(|it| it.counts);
        let sifted = worker.technique::<Sifter>().map(|it| it.counts);
        Self {
            merging: worker.technique::<Merger>().map(|it| it.counts).unwrap_or_default(),
            skipping: skipping.unwrap_or_default(),
            loops: worker.technique::<Closer>().map(|it| it.counts).unwrap_or_default(),
            pruning: pruned.or(sifted).unwrap_or_default(),
        }
    }
}

impl AddAssign<&Self> for Counts {
    fn add_assign(&mut self, other: &Self) {
        self.merging += other.merging;
        self.pruning += other.pruning;
        self.loops += other.loops;
        for (function, &counts) in &other.skipping {
            *self.skipping.entry(function.clone()).or_default() += counts;
        }
    }
}
