//! What merging has saved and cost so far, place by place, so that it stops where it does not pay.
//!
//! A state that stands for many paths saves each of its instructions that many times over. It costs
//! the merge itself, the SMT calls that its terms need, and the forks that take it apart again.
//! Everything is counted in instructions on the fast path, never in seconds.

use hashbrown::HashMap;

use crate::engine::{Note, Path};
use crate::machine::{Cause, Machine};
use crate::tuning::TUNING;

/// How many paths a state stands for, and where they were merged.
#[derive(Clone, Copy)]
pub struct Weight {
    paths: f64,
    /// One bit for each of the places, by their numbers modulo 64.
    places: u64,
}

impl Weight {
    pub fn paths(self) -> f64 {
        self.paths
    }

    pub fn of(path: &Path) -> Self {
        path.notes.get().copied().unwrap_or_default()
    }
}

impl Note for Weight {
    fn is_compound(&self) -> bool {
        self.places != 0
    }
}

impl Default for Weight {
    fn default() -> Self {
        Self { paths: 1.0, places: 0 }
    }
}

/// An instruction at which paths fork.
#[derive(Default)]
struct Branch {
    forks: u64,
    held: u64,
    merged: u64,
}

pub struct Experience {
    branches: HashMap<u64, Branch>,
    /// The forks of the open group, by when the tree was split.
    open: HashMap<u64, u64>,
    /// The numbers of the places at which paths were merged.
    places: HashMap<u64, usize>,
    /// What each place has saved, less what it has cost.
    balances: [f64; 64],
    effort: u64,
}

impl Default for Experience {
    fn default() -> Self {
        let (branches, open, places) = Default::default();
        Self { branches, open, places, balances: [0.0; 64], effort: 0 }
    }
}

impl Experience {
    fn place(&mut self, pc: u64) -> usize {
        let next = self.places.len() % 64;
        *self.places.entry(pc).or_insert(next)
    }

    /// Shares a gain, or a loss, among the places that made a state.
    fn credit(&mut self, mut places: u64, amount: f64) {
        let share = amount / f64::from(places.count_ones().max(1));
        while places != 0 {
            self.balances[places.trailing_zeros() as usize] += share;
            places &= places - 1;
        }
    }

    /// Whether the sides of the fork at the machine's instruction tend to be merged again. A fork
    /// whose sides do not is tried ever more rarely.
    pub fn opens_group(&mut self, machine: &Machine) -> bool {
        let branch = self.branches.entry(machine.hart().pc).or_default();
        branch.forks += 1;
        branch.held < TUNING.merge.trials + TUNING.merge.trials_per_merge * branch.merged
            || (branch.forks >= TUNING.merge.first_retrial && branch.forks.is_power_of_two())
    }

    pub fn note_held(&mut self, machine: &Machine, split_at: u64) {
        self.branches.entry(machine.hart().pc).or_default().held += 1;
        self.open.insert(split_at, machine.hart().pc);
    }

    pub fn close_group(&mut self) {
        self.open.clear();
    }

    pub fn is_costly(&self, pc: u64) -> bool {
        self.places.get(&pc).is_some_and(|&place| self.balances[place] < -TUNING.merge.credit)
    }

    /// Two paths that parted when the tree was split at `split_at` are merged at `pc`.
    pub fn note_merge(&mut self, pc: u64, split_at: u64) {
        if let Some(branch) = self.open.get(&split_at) {
            self.branches.entry(*branch).or_default().merged += 1;
        }
        let place = self.place(pc);
        self.balances[place] -= TUNING.merge.merge_loss;
    }

    pub fn weight_of(&mut self, [a, b]: [Weight; 2], pc: u64) -> Weight {
        let paths = (a.paths + b.paths).min(1e12);
        Weight { paths, places: a.places | b.places | 1 << self.place(pc) }
    }

    /// Call it before the state is copied: a fork by a value shares its paths between the sides.
    pub fn note_fork(&mut self, cause: Cause, weight: &mut Weight) {
        match cause {
            Cause::Branch | Cause::Test => {
                self.credit(weight.places, (weight.paths - 1.0) * TUNING.merge.fork_gain)
            }
            Cause::Members | Cause::Pick | Cause::NewTarget => {
                weight.paths = (weight.paths / 2.0).max(1.0);
                self.credit(weight.places, -TUNING.merge.fork_gain);
            }
        }
    }

    /// Returns the solver's effort since the last call.
    pub fn note_work(&mut self, machine: &Machine, weight: Weight, steps: u64) -> u64 {
        let effort = machine.solver.effort() - self.effort;
        self.effort = machine.solver.effort();
        if weight.is_compound() {
            let saved = (weight.paths - 1.0) * steps as f64;
            let cost = if self.effort > TUNING.merge.grace {
                effort as f64 * TUNING.merge.effort_loss
            } else {
                0.0
            };
            self.credit(weight.places, saved - cost);
        }
        effort
    }
}
