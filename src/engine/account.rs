//! What has become of a worker's paths. A verdict rests on nothing else.

use std::collections::BTreeMap;
use std::ops::{AddAssign, Deref};

use crate::machine::Reason;

/// How many different causes of incompleteness are told apart by their details.
const MOST_REASONS: usize = 32;

/// Why a path is no longer open. There is no other way to be rid of one.
pub(super) enum Fate {
    /// It has exited, faulted, or been ruled out by the program.
    Ended,
    /// Another open path now stands for its inputs too.
    Joined,
    /// It can do nothing that other paths have not done.
    Covered,
    /// Its condition has gone to whoever deals out work.
    HandedAway,
    Incomplete(Reason),
}

/// How many paths were left unfinished for each reason.
#[derive(Clone, Default)]
pub struct Unfinished(BTreeMap<Reason, u64>);

impl Unfinished {
    pub fn add(&mut self, reason: Reason, paths: u64) {
        let is_full = self.0.len() >= MOST_REASONS && !self.0.contains_key(&reason);
        let alike = self.0.keys().find(|other| is_full && other.name() == reason.name());
        *self.0.entry(alike.cloned().unwrap_or(reason)).or_default() += paths;
    }
}

impl AddAssign<&Self> for Unfinished {
    fn add_assign(&mut self, other: &Self) {
        other.iter().for_each(|(reason, &paths)| self.add(reason.clone(), paths));
    }
}

impl Deref for Unfinished {
    type Target = BTreeMap<Reason, u64>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

pub struct Account {
    open: u64,
    unfinished: Unfinished,
    explored: f64,
}

impl Account {
    pub(super) fn new(open: u64) -> Self {
        Self { open, unfinished: Unfinished::default(), explored: 0.0 }
    }

    /// The paths that have been forked off or are yet to be started, and have no fate.
    pub fn open(&self) -> u64 {
        self.open
    }

    pub fn unfinished(&self) -> &Unfinished {
        &self.unfinished
    }

    /// The [shares](super::Path::share) of the paths that are no longer open.
    pub fn explored(&self) -> f64 {
        self.explored
    }

    pub(super) fn fork(&mut self) {
        self.open += 1;
    }

    /// Some inputs are not accounted for, though their path may go on.
    pub(super) fn doubt(&mut self, reason: Reason) {
        self.unfinished.add(reason, 1);
    }

    pub(super) fn close(&mut self, fate: Fate, share: f64) {
        self.open -= 1;
        match fate {
            Fate::Joined => return,
            Fate::Incomplete(reason) => self.doubt(reason),
            Fate::Ended | Fate::Covered | Fate::HandedAway => {}
        }
        self.explored += share;
    }
}
