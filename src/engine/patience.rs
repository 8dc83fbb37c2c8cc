//! How long the SMT solver may keep the other strategies waiting.

use std::time::Duration;

use crate::tuning::TUNING;

/// By default there is no limit but the user's.
#[derive(Default)]
pub struct Patience {
    /// After so long a question is given up for good.
    pub(super) most: Option<Duration>,
    /// After so long a question on a compound path is broken off, to be asked again with more time.
    pub(super) compound: Option<Duration>,
    /// The effort on compound paths in one go.
    pub(super) allowance: u64,
    pub(super) mood: Mood,
}

#[derive(Default, PartialEq, Eq)]
pub(super) enum Mood {
    /// It will break off its first hard question on a single path.
    Wary,
    /// It has.
    Stuck,
    #[default]
    Patient,
}

impl Patience {
    pub fn at_most(time: Duration) -> Self {
        Self { most: Some(time), ..Self::default() }
    }

    /// Makes way before and during the hard questions of compound paths.
    pub fn yielding(self) -> Self {
        Self { compound: Some(TUNING.patience.first), ..self }
    }

    /// Breaks off its first hard question once, to say that it [is stuck](super::Worker::is_stuck).
    pub fn wary(self) -> Self {
        Self { mood: Mood::Wary, ..self }
    }
}
