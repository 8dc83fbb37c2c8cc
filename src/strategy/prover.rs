//! The exhaustive strategy, and the only maker of the value that `safe` is built from.
//!
//! A prover sets its worker up itself, from the declared inputs and the exact techniques. Nothing
//! that leaves inputs out unrecorded, such as following a seed blindly, can be asked of it.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::{Progress, Strategy, Tally};
use crate::config::{Choosing, Job, Merge, Prune, Search, Switch};
use crate::decide::Conditions;
use crate::engine::{Account, Error, Keeps, Patience, Setup, Shared, Unfinished, Worker};
use crate::machine::Coverage;
use crate::os::{Feed, Guest, Input, Purpose, Skippable};
use crate::technique::chop::Selector;
use crate::technique::{Selection, prune};
use crate::tuning::TUNING;

/// Some inputs that are still to be explored.
#[derive(Clone, Serialize, Deserialize)]
pub struct Work {
    pub conditions: Conditions,
    /// False if merging has been seen to lose some of them.
    pub may_merge: bool,
    /// Whether they have been through once, with calls skipped.
    #[serde(default)]
    pub is_discharge: bool,
}

pub(super) static EVERYTHING: LazyLock<Work> = LazyLock::new(Work::everything);

impl Work {
    pub fn everything() -> Self {
        Self { conditions: Conditions::everything(), may_merge: true, is_discharge: false }
    }

    /// Some of its inputs, to be explored in the same way.
    pub fn part(&self, conditions: Conditions) -> Self {
        Self { conditions, ..*self }
    }

    /// The calls to skip.
    pub fn skipped<'a>(&self, job: &'a Job) -> &'a [Skippable] {
        if self.is_discharge { &[] } else { &job.skipped }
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

/// Shows that every input of the program, in whichever piece of work, is on a path that has ended.
pub struct Proof(());

impl Proof {
    pub fn settle(&self) -> Settled {
        Settled { unfinished: Unfinished::default() }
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
    /// Breadth first, closing loops. It takes all inputs, whatever its work: a condition on values
    /// that are yet to be drawn would set apart states that look the same.
    Inductive,
}

pub struct Prover<'a> {
    worker: Worker<'a>,
    method: Method,
    work: &'a Work,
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
        let (search, conditions) = match method {
            Method::Pruned => (Search::Dfs, &work.conditions),
            Method::Inductive => (Search::Bfs, &EVERYTHING.conditions),
            _ => (job.config.search, &work.conditions),
        };
        let merges = work.may_merge && matches!(method, Method::AsAsked | Method::Unskipped);
        let merge = if merges { asked.merge } else { Merge::Off };
        let skips = matches!(method, Method::AsAsked | Method::Unmerged);
        let selection = Selection {
            skipped: if skips { work.skipped(job) } else { &[] },
            chosen: &[],
            chooses: method == Method::AsAsked
                && asked.skip.choosing != Choosing::Never
                && work.conditions.is_everything(),
            merge,
            prune: match method {
                Method::Pruned => Some(prune::Settings::beside(job)),
                _ => prune::Settings::asked(job, search),
            },
            sifts: asked.prune != Prune::Off
                && merge == Merge::Off
                && matches!(search, Search::Auto | Search::Coverage | Search::Target),
            closes_loops: method == Method::Inductive,
        };
        let mut patience = Patience::default();
        if method == Method::Pruned {
            patience = Patience::at_most(TUNING.patience.first);
        } else if method == Method::Inductive {
            patience = Patience::at_most(TUNING.patience.induction);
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
            Method::Inductive => Keeps::Findings,
        };
        let feed = Feed::Unknown(job.unknowns.clone());
        let mut guest = Guest::new(&job.launch, feed, Purpose::Explore, job.config.solver.clone())?;
        let techniques = selection.build(job, &mut guest);
        let setup = Setup { guest, conditions, search, techniques, patience, keeps, seed };
        Ok(Self { worker: Worker::new(shared, setup), method, work })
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

    /// If it has been through all inputs, with nothing unfinished.
    pub fn proof(&self) -> Option<Proof> {
        let settled = self.settle().filter(|_| self.method == Method::Inductive)?;
        settled.unfinished.is_empty().then_some(Proof(()))
    }

    /// What its paths have covered, some of which may be where no input leads.
    pub fn coverage(&self) -> &Coverage {
        &self.worker.frontier().guest.machine.coverage
    }

    /// Some of its work, for a thread that has none.
    pub fn spare(&mut self) -> Option<Work> {
        assert!(self.method != Method::Inductive, "a widened path has no condition on inputs");
        Some(self.work.part(self.worker.spare()?))
    }

    /// The merged paths that it could not finish, to be explored again without merging.
    pub fn take_retries(&mut self) -> impl Iterator<Item = Work> + use<'a> {
        let (all, work) = (self.worker.take_too_compound().into_iter(), self.work);
        all.map(|conditions| Work { may_merge: false, ..work.part(conditions) })
    }

    /// All that it has yet to explore.
    pub fn remaining(&mut self) -> Vec<Work> {
        let all = self.worker.remaining().into_iter();
        all.map(|conditions| self.work.part(conditions)).collect()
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
