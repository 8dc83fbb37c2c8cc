//! The exhaustive strategy, and the only maker of the value that `safe` is built from.
//!
//! A prover sets its worker up itself, from the declared inputs and the exact techniques. Nothing
//! that leaves inputs out unrecorded, such as following a seed blindly, can be asked of it.

use serde::{Deserialize, Serialize};

use super::{Progress, Strategy, Tally};
use crate::config::{Choosing, Merge, Prune, Search, Switch};
use crate::decide::Conditions;
use crate::engine::{Account, Error, Keeps, Patience, Setup, Shared, Unfinished, Worker};
use crate::os::{Feed, Guest, Input, Purpose};
use crate::technique::chop::Selector;
use crate::technique::{Selection, prune};
use crate::tuning::TUNING;

/// Some inputs that are still to be explored.
#[derive(Clone, Serialize, Deserialize)]
pub struct Work {
    pub conditions: Conditions,
    /// False if merging has been seen to lose some of them.
    pub may_merge: bool,
}

impl Work {
    pub fn everything() -> Self {
        Self { conditions: Conditions::everything(), may_merge: true }
    }
}

/// Shows that every input of one piece of work is on a path that has ended, has been handed away as
/// more work, or is counted as unfinished.
#[must_use]
pub struct Settled {
    unfinished: Unfinished,
}

impl Settled {
    pub fn unfinished(&self) -> &Unfinished {
        &self.unfinished
    }
}

/// How a prover goes through its inputs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Method {
    /// With the techniques that the user has asked for.
    AsAsked,
    /// The same with no merging.
    Unmerged,
    /// Depth first and with pruning alone, since a record needs all the paths below it.
    Pruned,
    /// With nothing skipped.
    Unskipped,
}

pub struct Prover<'a> {
    worker: Worker<'a>,
    may_merge: bool,
}

impl<'a> Prover<'a> {
    /// Its first path is the seed's, if there is one.
    pub fn new(
        shared: &'a Shared,
        work: &'a Work,
        method: Method,
        seed: Option<Input>,
    ) -> Result<Self, Error> {
        let (job, asked) = (&shared.job, &shared.job.config.techniques);
        let search = if method == Method::Pruned { Search::Dfs } else { job.config.search };
        let merges = work.may_merge && matches!(method, Method::AsAsked | Method::Unskipped);
        let skips = matches!(method, Method::AsAsked | Method::Unmerged);
        let selection = Selection {
            skipped: if skips { &job.skipped } else { &[] },
            chosen: &[],
            chooses: method == Method::AsAsked
                && asked.skip.choosing != Choosing::Never
                && work.conditions.is_everything(),
            merge: if merges { asked.merge } else { Merge::Off },
            prune: match method {
                Method::Pruned => Some(prune::Settings::on_trial(job)),
                _ => (asked.prune == Prune::On).then(|| prune::Settings::asked(job)),
            },
        };
        let mut patience = Patience::default();
        if method == Method::Pruned {
            patience = Patience::at_most(TUNING.patience.first);
        } else if asked.fuzzing == Switch::On {
            patience = patience.wary();
        }
        if method == Method::AsAsked && selection.merge == Merge::Dynamic {
            patience = patience.yielding();
        }
        let keeps = match method {
            Method::AsAsked => Keeps::Everything,
            Method::Unmerged => Keeps::Paths,
            Method::Pruned | Method::Unskipped => Keeps::Coverage,
        };
        let feed = Feed::Unknown(job.unknowns.clone());
        let mut guest = Guest::new(&job.launch, feed, Purpose::Explore, job.config.solver.clone())?;
        let (techniques, conditions) = (selection.build(job, &mut guest), &work.conditions);
        let setup = Setup { guest, conditions, search, techniques, patience, keeps, seed };
        Ok(Self { worker: Worker::new(shared, setup), may_merge: work.may_merge })
    }

    pub fn account(&self) -> &Account {
        self.worker.account()
    }

    pub fn paths(&self) -> u64 {
        self.worker.tally().paths
    }

    /// None while it has an open path, or has handed one away that nobody has taken.
    pub fn settle(&self) -> Option<Settled> {
        self.worker.is_done().then(|| Settled { unfinished: self.account().unfinished().clone() })
    }

    /// Some of its work, for a thread that has none.
    pub fn spare(&mut self) -> Option<Work> {
        Some(Work { conditions: self.worker.spare()?, may_merge: self.may_merge })
    }

    /// The merged paths that it could not finish, to be explored again without merging.
    pub fn take_retries(&mut self) -> impl Iterator<Item = Work> + use<> {
        let all = self.worker.take_too_compound().into_iter();
        all.map(|conditions| Work { conditions, may_merge: false })
    }

    /// All that it has yet to explore.
    pub fn remaining(&mut self) -> Vec<Work> {
        let all = self.worker.remaining().into_iter();
        all.map(|conditions| Work { conditions, may_merge: self.may_merge }).collect()
    }

    /// What looks out for calls to skip, if anything does.
    pub fn selector(&mut self) -> Option<&mut Selector> {
        Some(self.worker.technique_mut()?.0)
    }
}

impl Strategy for Prover<'_> {
    fn advance(&mut self) -> Result<(), Error> {
        self.worker.advance()
    }

    fn is_busy(&self) -> bool {
        self.worker.is_busy()
    }

    fn spent(&self) -> u64 {
        self.worker.spent()
    }

    fn progress(&self) -> Progress {
        Progress::of(&self.worker)
    }

    fn report(&mut self) -> Tally {
        Tally::of(&mut self.worker).without_paths()
    }

    fn retire(self: Box<Self>) -> Result<(), Error> {
        self.worker.retire()
    }
}
