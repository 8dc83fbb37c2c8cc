//! The paths of one worker: the one that runs, and those that wait at leaves of the trace tree.
//!
//! A waiting path is either *offered* to the searcher, or *held* by a technique that will say
//! itself when it goes on. Offered paths that are set *aside* have a list of their own, which is
//! taken depth first and at a fixed ratio, so that they neither starve the others nor are starved.

use std::mem;

use super::account::{Account, Fate};
use super::path::Path;
use super::search::{Searcher, Site};
use crate::config::Config;
use crate::decide::{Assumption, Conditions, Exporter};
use crate::expr::{Marks, Roots};
use crate::machine::{Cause, Hart, Machine};
use crate::os::{Guest, Input, NamedValue, Process};
use crate::trail::{NodeId, Tree};
use crate::tuning::TUNING;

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
        self.path.notes.mark(marks);
    }
}

pub struct Frontier {
    pub guest: Guest,
    pub path: Path,
    pub tree: Tree<Machine>,
    /// The worker's [work](crate::tuning) up to its latest slice.
    pub spent: u64,
    pub(super) searcher: Box<dyn Searcher>,
    pub(super) account: Account,
    /// Inputs that are to have a test though their paths will not end, each with its steps so far.
    pub(super) untested: Vec<(Input, Vec<NamedValue>, u64)>,
    /// By leaf.
    waiting: Vec<Option<Box<State>>>,
    /// The boxes of states that have been resumed. They are too large for the allocator's quick way.
    #[expect(clippy::vec_box, reason = "the boxes move to and from `waiting`")]
    spare_states: Vec<Box<State>>,
    /// How many paths the searcher has.
    searched: u64,
    aside: Vec<NodeId>,
    split_ratio: f64,
    /// In a [dive](super::search::Diver): the waiting paths of its subtree, the next one last.
    dive: Option<Vec<NodeId>>,
    /// How many subtrees dives have finished.
    pub(super) subtrees: u64,
    rng: fastrand::Rng,
}

impl Frontier {
    /// For a worker that will start so many paths from the program's start.
    pub(super) fn new(
        guest: Guest,
        searcher: Box<dyn Searcher>,
        config: &Config,
        starts: usize,
    ) -> Self {
        Self {
            guest,
            path: Path { share: 1.0 / starts as f64, ..Path::default() },
            tree: Tree::default(),
            spent: 0,
            searcher,
            account: Account::new(starts as u64),
            untested: Vec::new(),
            waiting: Vec::new(),
            spare_states: Vec::new(),
            searched: 0,
            aside: Vec::new(),
            split_ratio: config.techniques.split_ratio,
            dive: None,
            subtrees: 0,
            rng: fastrand::Rng::with_seed(config.seed),
        }
    }

    pub(super) fn offered(&self) -> u64 {
        self.searched + (self.aside.len() + self.dive.as_ref().map_or(0, Vec::len)) as u64
    }

    /// Whether a path that has had its slice makes way for another.
    pub fn takes_turns(&self) -> bool {
        self.dive.is_none() && self.searcher.takes_turns()
    }

    /// Which way the running path goes at the branch that it has just forked on.
    pub(super) fn prefers_taken(&mut self) -> bool {
        if self.dive.is_some() {
            self.rng.bool()
        } else {
            self.searcher.prefers_taken(&self.guest.machine)
        }
    }

    /// At the end of a dive, the searcher gets what that has left.
    pub(super) fn set_diving(&mut self, is_diving: bool) {
        if is_diving {
            self.dive.get_or_insert_default();
        } else {
            self.dive.take().into_iter().flatten().for_each(|leaf| self.offer(leaf, Site::Paused));
        }
    }

    pub fn waiting(&self, leaf: NodeId) -> &State {
        self.waiting[leaf.index()].as_ref().expect("a path waits at the leaf")
    }

    /// Those at which such a path waits.
    pub(super) fn leaves(&self, is_such: impl Fn(&State) -> bool) -> Vec<NodeId> {
        let waits = |leaf: &NodeId| {
            self.waiting.get(leaf.index()).is_some_and(|it| it.as_deref().is_some_and(&is_such))
        };
        self.tree.leaves().into_iter().filter(waits).collect()
    }

    fn state(&mut self, path: Path) -> Box<State> {
        let (hart, process) = (self.guest.machine.hart(), self.guest.process.clone());
        let Some(mut state) = self.spare_states.pop() else {
            let hart = hart.clone();
            return Box::new(State { hart, process, path, pending: None, is_snapshot: false });
        };
        state.hart.clone_from(hart);
        (state.process, state.path, state.is_snapshot) = (process, path, false);
        state
    }

    fn store(&mut self, leaf: NodeId, state: Box<State>) -> NodeId {
        if self.waiting.len() <= leaf.index() {
            self.waiting.resize_with(leaf.index() + 1, || None);
        }
        self.waiting[leaf.index()] = Some(state);
        leaf
    }

    /// Leaves one side of a fork waiting at a new leaf, to be offered or held.
    pub(super) fn fork_off(
        &mut self,
        path: Path,
        cause: Cause,
        side: (bool, Assumption),
    ) -> NodeId {
        self.account.fork();
        let mut state = self.state(path);
        state.pending = Some(side.1);
        state.hart.take_side(cause, side.0);
        (state.path.covers_new, state.path.follows_seed) = (false, false);
        let leaf = self.tree.fork(&mut self.guest.machine);
        self.store(leaf, state)
    }

    /// Leaves the running path waiting at its leaf, to be offered or held.
    pub fn suspend(&mut self) -> NodeId {
        let state = self.state(self.path.clone());
        self.store(self.tree.current(), state)
    }

    /// Holds a copy of the running path at a new leaf.
    pub fn snapshot(&mut self) -> NodeId {
        let mut state = self.state(self.path.clone());
        let leaf = self.tree.fork(&mut self.guest.machine);
        (state.is_snapshot, state.path.covers_new) = (true, false);
        self.store(leaf, state);
        self.hold(leaf)
    }

    /// Forgets a snapshot, which stands for no input.
    pub fn release(&mut self, snapshot: NodeId) {
        assert!(self.waiting(snapshot).is_snapshot, "a path needs a fate");
        self.remove(snapshot);
    }

    /// Replaces two held paths by one, which is held too. `build` gets the guest as it was at their
    /// common `ancestor`, and must make it stand for the inputs of both.
    pub fn join(
        &mut self,
        leaves: [NodeId; 2],
        ancestor: NodeId,
        build: impl FnOnce(&mut Guest, &mut Path),
    ) -> NodeId {
        let share = leaves.iter().map(|&leaf| self.waiting(leaf).path.share).sum();
        for leaf in leaves {
            if self.waiting(leaf).path.covers_new {
                self.resume(leaf);
                self.leave_untested();
                self.suspend();
            }
        }
        self.tree.graft(&mut self.guest.machine, ancestor);
        (self.path.covers_new, self.path.share) = (false, share);
        build(&mut self.guest, &mut self.path);
        leaves.into_iter().for_each(|leaf| self.remove(leaf));
        self.account.close(Fate::Joined, share);
        let leaf = self.suspend();
        self.hold(leaf)
    }

    /// The running path's input is to get a test by a concrete run.
    pub(super) fn leave_untested(&mut self) {
        let (input, values) = self.guest.witness();
        self.untested.push((input, values, self.guest.machine.hart().steps));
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

    /// Takes the running path back to a snapshot of it, as it was then. It stands again for all
    /// that have been forked off since.
    pub fn start_over(&mut self, snapshot: NodeId) {
        if self.path.covers_new {
            self.leave_untested();
        }
        let (left, ancestor) = (self.tree.current(), self.tree.common_ancestor(snapshot));
        let State { hart, process, path, .. } = self.waiting(snapshot);
        let (hart, process, notes) = (hart.clone(), process.clone(), path.notes.clone());
        self.tree.graft(&mut self.guest.machine, ancestor);
        self.tree.remove(left);
        (*self.guest.machine.hart_mut(), self.guest.process) = (hart, process);
        (self.path.notes, self.path.covers_new) = (notes, false);
    }

    /// Starts a new path from a snapshot. The one before it has been suspended, or is to be
    /// discarded.
    pub(super) fn restart(&mut self, snapshot: NodeId) {
        let State { hart, process, path, .. } = self.waiting(snapshot);
        let (hart, process, path) = (hart.clone(), process.clone(), path.clone());
        self.tree.graft(&mut self.guest.machine, self.tree.parent(snapshot));
        (*self.guest.machine.hart_mut(), self.guest.process, self.path) = (hart, process, path);
    }

    /// The inputs of the paths that wait at these leaves.
    pub(super) fn export(&mut self, leaves: &[NodeId]) -> Conditions {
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
    pub(super) fn export_all(&mut self) -> Conditions {
        let own = self.suspend();
        let conditions = self.export(&self.leaves(|state| !state.is_snapshot));
        self.resume(own);
        conditions
    }

    /// The machine must stand where the path does: a searcher classes it by that.
    pub fn offer(&mut self, leaf: NodeId, site: Site) {
        let (notes, machine) = (&self.waiting(leaf).path.notes, &self.guest.machine);
        let (is_aside, distinction) = (notes.waits_aside(), notes.distinction());
        let is_novel = || match site {
            Site::Fork { cause, side } => machine.leads_to_news(cause, side),
            Site::Paused => false,
        };
        let dive = self.dive.as_mut().filter(|_| !is_novel());
        self.tree.hide(leaf, is_aside || dive.is_some());
        if let Some(dive) = dive {
            dive.push(leaf);
        } else if is_aside {
            self.aside.push(leaf);
        } else {
            self.searched += 1;
            self.searcher.add(leaf, site, &self.guest.machine);
            distinction.into_iter().for_each(|class| self.searcher.promote(leaf, class));
        }
    }

    pub fn hold(&mut self, leaf: NodeId) -> NodeId {
        self.tree.hide(leaf, true);
        leaf
    }

    /// An offered path, of which there must be one other than the current leaf.
    pub(super) fn take(&mut self) -> NodeId {
        if let Some(leaf) = self.dive.as_mut().and_then(Vec::pop) {
            return leaf;
        }
        self.subtrees += u64::from(self.dive.is_some());
        let is_turn = |_: &mut NodeId| self.searched == 0 || self.rng.f64() < self.split_ratio;
        self.aside.pop_if(is_turn).unwrap_or_else(|| {
            self.searched -= 1;
            let process = |leaf: NodeId| self.waiting[leaf.index()].as_ref().map(|it| &it.process);
            let is_near =
                |leaf| process(leaf).is_some_and(|it| it.has_started_like(&self.guest.process));
            self.searcher.take(&self.tree, &self.guest.machine, &is_near)
        })
    }

    /// An offered path for another worker.
    pub(super) fn spare(&mut self) -> NodeId {
        if self.searched == 0 {
            let dive = self.dive.as_mut().filter(|dive| !dive.is_empty());
            return dive.unwrap_or(&mut self.aside).remove(0);
        }
        self.searched -= 1;
        self.searcher.spare(&self.tree, &self.guest.machine)
    }

    /// Makes a path that is not on offer the running one. The one before it has been suspended, or
    /// is to be discarded.
    pub fn resume(&mut self, leaf: NodeId) {
        let mut state = self.waiting[leaf.index()].take().expect("a path waits at the leaf");
        let machine = &mut self.guest.machine;
        self.tree.hide(leaf, false);
        self.tree.switch(machine, leaf);
        mem::swap(machine.hart_mut(), &mut state.hart);
        mem::swap(&mut self.guest.process, &mut state.process);
        self.path = mem::take(&mut state.path);
        state.pending.take().into_iter().for_each(|assumption| machine.solver.assume(assumption));
        if self.spare_states.len() < TUNING.worker.spare_states {
            self.spare_states.push(state);
        }
    }

    /// Forgets a leaf that is neither current nor on offer. Its path has been accounted for.
    pub(super) fn remove(&mut self, leaf: NodeId) {
        self.waiting.get_mut(leaf.index()).map(Option::take);
        self.tree.remove(leaf);
    }

    /// Frees the terms that neither a path nor `holders` keeps.
    pub(super) fn collect(&mut self, holders: impl FnOnce(&mut Marks)) {
        self.guest.machine.collect(|marks| {
            holders(marks);
            self.guest.process.mark(marks);
            self.path.notes.mark(marks);
            self.waiting.iter().flatten().for_each(|state| state.mark(marks));
            self.tree.segments().for_each(|segment| segment.mark(marks));
        });
    }
}
