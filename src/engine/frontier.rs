//! The paths of one worker: the one that runs, and those that wait at leaves of the trace tree.
//!
//! A waiting path is either *offered* to the searcher, or *held* by a technique that will say
//! itself when it goes on.

use super::search::{Searcher, Site};
use crate::decide::{Assumption, Conditions, Exporter};
use crate::expr::{Marks, Roots};
use crate::machine::{Cause, Hart, Machine};
use crate::os::{Guest, Process};
use crate::technique::merge::Weight;
use crate::technique::{chop, prune};
use crate::trail::{NodeId, Tree};

/// What exploration knows about a path, beside the guest's own state.
#[derive(Clone, Default)]
pub struct Path {
    /// Whether it has covered something that no test does.
    pub covers_new: bool,
    /// Whether it takes the sides that its witness does, which is then a seed.
    pub follows_seed: bool,
    /// How often it has forked.
    pub forks: i32,
    pub weight: Weight,
    pub skips: chop::Record,
    pub cursor: prune::Cursor,
}

pub struct State {
    pub hart: Hart,
    pub process: Process,
    pub path: Path,
    /// The side of the fork that it has yet to take.
    pub pending: Option<Assumption>,
    /// It is only a place to go back to.
    pub is_snapshot: bool,
}

impl Roots for State {
    fn mark(&self, marks: &mut Marks) {
        self.hart.mark(marks);
        self.process.mark(marks);
        self.pending.mark(marks);
    }
}

pub struct Frontier {
    pub guest: Guest,
    pub path: Path,
    pub tree: Tree<Machine>,
    pub searcher: Box<dyn Searcher>,
    /// By leaf.
    waiting: Vec<Option<Box<State>>>,
    /// How many of them the searcher has.
    offered: u64,
}

impl Frontier {
    pub fn new(guest: Guest, searcher: Box<dyn Searcher>) -> Self {
        let (path, tree, waiting) = Default::default();
        Self { guest, path, tree, searcher, waiting, offered: 0 }
    }

    pub fn offered(&self) -> u64 {
        self.offered
    }

    pub fn waiting(&self, leaf: NodeId) -> &State {
        self.waiting[leaf.index()].as_ref().expect("a path waits at the leaf")
    }

    /// Those at which such a path waits.
    pub fn leaves(&self, is_such: impl Fn(&State) -> bool) -> Vec<NodeId> {
        let waits = |leaf: &NodeId| {
            self.waiting.get(leaf.index()).is_some_and(|it| it.as_deref().is_some_and(&is_such))
        };
        self.tree.leaves().into_iter().filter(waits).collect()
    }

    fn state(&self) -> Box<State> {
        let Guest { machine, process, .. } = &self.guest;
        Box::new(State {
            hart: machine.hart().clone(),
            process: process.clone(),
            path: self.path.clone(),
            pending: None,
            is_snapshot: false,
        })
    }

    fn store(&mut self, leaf: NodeId, state: Box<State>) -> NodeId {
        if self.waiting.len() <= leaf.index() {
            self.waiting.resize_with(leaf.index() + 1, || None);
        }
        self.waiting[leaf.index()] = Some(state);
        leaf
    }

    /// Leaves one side of a fork waiting at a new leaf, to be offered or held.
    pub fn fork_off(&mut self, cause: Cause, side: (bool, Assumption)) -> NodeId {
        let mut state = self.state();
        state.pending = Some(side.1);
        state.hart.take_side(cause, side.0);
        (state.path.covers_new, state.path.follows_seed) = (false, false);
        let leaf = self.tree.fork(&mut self.guest.machine);
        self.store(leaf, state)
    }

    /// Leaves the running path waiting at its leaf, to be offered or held.
    pub fn suspend(&mut self) -> NodeId {
        self.store(self.tree.current(), self.state())
    }

    /// Holds a copy of the running path at a new leaf.
    pub fn snapshot(&mut self) -> NodeId {
        let (mut state, leaf) = (self.state(), self.tree.fork(&mut self.guest.machine));
        (state.is_snapshot, state.path.covers_new) = (true, false);
        self.store(leaf, state);
        self.hold(leaf)
    }

    /// Takes the running path back to a snapshot of it, with all that it has assumed since.
    pub fn go_back(&mut self, snapshot: NodeId) {
        let (left, ancestor) = (self.tree.current(), self.tree.common_ancestor(snapshot));
        let State { hart, process, .. } = self.waiting(snapshot);
        let (hart, process) = (hart.clone(), process.clone());
        let machine = &mut self.guest.machine;
        let segments = self.tree.since(machine, ancestor);
        let guard = machine.guard(&segments);
        self.tree.graft(machine, ancestor);
        self.tree.remove(left);
        machine.solver.adopt(&guard);
        (*machine.hart_mut(), self.guest.process) = (hart, process);
    }

    /// Starts a new path from a snapshot. The one before it has been suspended, or is to be
    /// discarded.
    pub fn restart(&mut self, snapshot: NodeId) {
        let State { hart, process, path, .. } = self.waiting(snapshot);
        let (hart, process, path) = (hart.clone(), process.clone(), path.clone());
        self.tree.graft(&mut self.guest.machine, self.tree.parent(snapshot));
        (*self.guest.machine.hart_mut(), self.guest.process, self.path) = (hart, process, path);
    }

    /// The inputs of the paths that wait at these leaves.
    pub fn export(&mut self, leaves: &[NodeId]) -> Conditions {
        let (own, mut exporter) = (self.tree.current(), Exporter::default());
        for &leaf in leaves {
            self.tree.switch(&mut self.guest.machine, leaf);
            let State { hart, pending, .. } = self.waiting(leaf);
            exporter.add(&self.guest.machine.solver, pending.as_ref(), hart.has_twin);
        }
        self.tree.switch(&mut self.guest.machine, own);
        exporter.finish()
    }

    /// The inputs of every path, the running one among them.
    pub fn export_all(&mut self) -> Conditions {
        let own = self.suspend();
        let conditions = self.export(&self.leaves(|state| !state.is_snapshot));
        self.resume(own);
        conditions
    }

    /// Where a path like the running one waits: among the recoveries if it is in one.
    pub fn site_or(&self, site: Site) -> Site {
        self.path.skips.recovery().map_or(site, |_| Site::Aside)
    }

    pub fn offer(&mut self, leaf: NodeId, site: Site) {
        self.offered += 1;
        // Only the split searcher's own list may lead to such a path.
        self.tree.hide(leaf, matches!(site, Site::Aside));
        self.searcher.add(leaf, site, &self.guest.machine);
    }

    pub fn hold(&mut self, leaf: NodeId) -> NodeId {
        self.tree.hide(leaf, true);
        leaf
    }

    /// The searcher's choice, of which there must be one other than the current leaf.
    pub fn take(&mut self) -> NodeId {
        self.offered -= 1;
        self.searcher.take(&self.tree, &self.guest.machine)
    }

    /// The searcher's choice for another worker.
    pub fn spare(&mut self) -> NodeId {
        self.offered -= 1;
        self.searcher.spare(&self.tree, &self.guest.machine)
    }

    /// Makes a path that is not on offer the running one. The one before it has been suspended, or
    /// is to be discarded.
    pub fn resume(&mut self, leaf: NodeId) {
        let state = self.waiting[leaf.index()].take().expect("a path waits at the leaf");
        let machine = &mut self.guest.machine;
        self.tree.hide(leaf, false);
        self.tree.switch(machine, leaf);
        *machine.hart_mut() = state.hart;
        (self.guest.process, self.path) = (state.process, state.path);
        state.pending.into_iter().for_each(|assumption| machine.solver.assume(assumption));
    }

    /// Forgets a leaf that is neither current nor on offer.
    pub fn discard(&mut self, leaf: NodeId) {
        self.waiting.get_mut(leaf.index()).map(Option::take);
        self.tree.remove(leaf);
    }

    /// Frees the terms that neither a path nor `holders` keeps.
    pub fn collect(&mut self, holders: impl FnOnce(&mut Marks)) {
        self.guest.machine.collect(|marks| {
            holders(marks);
            self.guest.process.mark(marks);
            self.waiting.iter().flatten().for_each(|state| state.mark(marks));
            self.tree.segments().for_each(|segment| segment.mark(marks));
        });
    }
}
