//! The ways in which workers explore the same inputs, and the techniques that each has on.

use strum::{EnumMessage, IntoStaticStr, VariantArray};

use crate::config::Job;
use crate::engine::Search;
use crate::os::{Input, Skippable};
use crate::technique::{Merge, Plan};

/// Past so many bytes, a seed is [followed](crate::machine::Following) with few questions.
const LONG_SEED: usize = 128;

#[derive(Clone, Copy, Default, PartialEq, Eq, EnumMessage, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Prune {
    /// In an exploration of its own, which gets more of the time the more it saves
    Auto,
    On,
    #[default]
    Off,
}

/// The ways to cover many paths without walking each.
#[derive(Clone, Default)]
pub struct Techniques {
    pub merge: Merge,
    /// Whether `--merge` was named, so that merging may have most of the time.
    pub is_merge_chosen: bool,
    pub skip: Plan,
    /// Whether `--skip auto` was named, so that the scout keeps its full share.
    pub is_skip_chosen: bool,
    pub prune: Prune,
}

impl Techniques {
    /// The default of `explore`: all three, each as far as it pays.
    pub fn automatic() -> Self {
        let skip = Plan::automatic();
        Self { merge: Merge::Dynamic, skip, prune: Prune::Auto, ..Self::default() }
    }
}

/// What a worker's paths count for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The verdict rests on them, unless another worker accounts for every input first.
    Main,
    /// They start from a seed. Only what they find and cover counts.
    Seeded,
    /// They skip what has been chosen automatically. Only what they find counts.
    Scout,
    /// They are never merged, in case merging is what holds the main paths up.
    Hedge,
    /// They are pruned, depth first, since a record needs all the paths below it.
    Pruner,
    /// They give up a hard question at once, to see what lies behind it. Only what they find and
    /// cover counts.
    Probe,
    /// They run in full what the main paths have skipped.
    Discharge,
}

/// What sets a worker apart from others in its role.
#[derive(Clone, Copy)]
pub enum Extra<'a> {
    Nothing,
    /// It skips these functions too.
    Skips(&'a [Skippable]),
    /// Its first path is this input's.
    Seed(&'a Input),
}

impl Extra<'_> {
    /// Whether it is a seed that is too long for a question at every branch.
    pub fn is_long_seed(self) -> bool {
        matches!(self, Self::Seed(seed) if seed.main().len() > LONG_SEED)
    }
}

impl Role {
    pub fn merge(self, job: &Job) -> Merge {
        if matches!(self, Self::Hedge | Self::Pruner) { Merge::Off } else { job.techniques.merge }
    }

    /// Whether it skips the functions that `--skip` names.
    pub fn skips(self) -> bool {
        !matches!(self, Self::Discharge | Self::Pruner)
    }

    pub fn prunes(self, job: &Job) -> bool {
        self == Self::Pruner
            || (!matches!(self, Self::Seeded | Self::Probe) && job.techniques.prune == Prune::On)
    }

    pub fn search(self, job: &Job) -> Search {
        if self == Self::Pruner { Search::Dfs } else { job.search }
    }

    /// Whether it is a gamble, which may not keep the others waiting for a hard question.
    pub fn is_speculative(self, job: &Job) -> bool {
        matches!(self, Self::Seeded | Self::Pruner | Self::Probe)
            || (self == Self::Scout && !job.techniques.is_skip_chosen)
    }
}
