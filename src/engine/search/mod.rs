//! Which waiting path runs next. Searchers count work, never seconds, so a seed fixes the order.

mod classes;
mod dive;
mod guided;

pub use dive::{Diver, Gauge};

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::shared::Shared;
use crate::config::Search;
use crate::machine::{Cause, Machine};
use crate::trail::{NodeId, Tree};
use crate::tuning::TUNING;

/// Why a path waits.
#[derive(Clone, Copy)]
pub enum Site {
    /// It was forked off at the machine's current instruction.
    Fork { cause: Cause, side: bool },
    /// It is the current path, and has had its slice.
    Paused,
}

/// Whether the way to a leaf leaves the program's start-up in place.
pub type IsNear<'a> = &'a dyn Fn(NodeId) -> bool;

pub trait Searcher {
    fn add(&mut self, leaf: NodeId, site: Site, machine: &Machine);

    /// The leaf that has just been added has a [distinction](super::Note::distinction).
    fn promote(&mut self, _: NodeId, _class: u64) {}

    fn has_promoted(&self) -> bool {
        false
    }

    /// Removes and returns a waiting leaf. There is one other than the current leaf.
    fn take(&mut self, tree: &Tree<Machine>, machine: &Machine, is_near: IsNear) -> NodeId;

    /// Like `take`, for another worker: a leaf with much work below it.
    fn spare(&mut self, tree: &Tree<Machine>, machine: &Machine) -> NodeId {
        self.take(tree, machine, &|_| true)
    }

    /// Which way the running path goes at the branch that it has just forked on.
    fn prefers_taken(&mut self, _: &Machine) -> bool {
        true
    }

    /// Whether the running path's slice ends, now that it has forked so many times.
    fn ends_slice(&self, forks: u32, _: &Machine) -> bool {
        forks >= TUNING.search.forks_per_slice
    }

    /// Whether a path that has had its slice makes way for another.
    fn takes_turns(&self) -> bool {
        true
    }
}

pub fn searcher(search: Search, shared: &Shared) -> Box<dyn Searcher> {
    let rng = fastrand::Rng::with_seed(shared.job.config.seed);
    let random = RandomPath { rng, is_crowded: shared.is_crowded.clone() };
    let guided = |random, distances| {
        Box::new(guided::Guided::new(random, distances, shared.job.config.techniques.split_ratio))
    };
    match search {
        Search::Dfs => Box::new(DepthFirst(VecDeque::new())),
        Search::Bfs => Box::new(BreadthFirst(VecDeque::new())),
        Search::RandomPath => Box::new(random),
        Search::Auto | Search::Coverage => guided(random, None),
        Search::Target => guided(random, Some(shared.job.distances())),
    }
}

const NOT_EMPTY: &str = "a path is waiting";

struct DepthFirst(VecDeque<NodeId>);

impl Searcher for DepthFirst {
    fn add(&mut self, leaf: NodeId, _: Site, _: &Machine) {
        self.0.push_back(leaf);
    }

    fn take(&mut self, _: &Tree<Machine>, _: &Machine, _: IsNear) -> NodeId {
        self.0.pop_back().expect(NOT_EMPTY)
    }

    fn spare(&mut self, _: &Tree<Machine>, _: &Machine) -> NodeId {
        self.0.pop_front().expect(NOT_EMPTY)
    }

    fn takes_turns(&self) -> bool {
        false
    }
}

struct BreadthFirst(VecDeque<NodeId>);

impl Searcher for BreadthFirst {
    fn add(&mut self, leaf: NodeId, _: Site, _: &Machine) {
        self.0.push_back(leaf);
    }

    fn take(&mut self, _: &Tree<Machine>, _: &Machine, _: IsNear) -> NodeId {
        self.0.pop_front().expect(NOT_EMPTY)
    }

    fn ends_slice(&self, _: u32, _: &Machine) -> bool {
        true
    }
}

/// KLEE's random path selection. A subtree's chance does not grow with the forks inside it, so no
/// part of the program can starve another.
struct RandomPath {
    rng: fastrand::Rng,
    is_crowded: Arc<AtomicBool>,
}

impl RandomPath {
    /// Rather than run out of memory, the search then goes depth first, which adds few paths.
    fn is_crowded(&self) -> bool {
        self.is_crowded.load(Ordering::Relaxed)
    }

    fn draw(&mut self, tree: &Tree<Machine>) -> NodeId {
        let nearby = tree.nearby();
        let from = if self.is_crowded() { nearby } else { tree.root() };
        match tree.descend(from, || self.rng.bool()) {
            leaf if leaf == tree.current() => tree.descend(nearby, || self.rng.bool()),
            leaf => leaf,
        }
    }
}

impl Searcher for RandomPath {
    fn add(&mut self, _: NodeId, _: Site, _: &Machine) {}

    fn take(&mut self, tree: &Tree<Machine>, _: &Machine, _: IsNear) -> NodeId {
        self.draw(tree)
    }

    fn prefers_taken(&mut self, _: &Machine) -> bool {
        self.rng.bool()
    }
}
