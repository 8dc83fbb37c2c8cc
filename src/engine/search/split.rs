//! The chopping paper's split searcher. Recoveries have a list of their own, which is taken depth
//! first and at a fixed ratio, so that they neither starve the other paths nor are starved. Paths
//! that are likely to be pruned wait there too.

use super::{Searcher, Site};
use crate::machine::Machine;
use crate::trail::{NodeId, Tree};

pub struct Split {
    normal: Box<dyn Searcher>,
    /// How many paths that searcher has.
    waiting: u64,
    aside: Vec<NodeId>,
    ratio: f64,
    rng: fastrand::Rng,
}

impl Split {
    pub fn new(normal: Box<dyn Searcher>, ratio: f64, seed: u64) -> Self {
        Self { normal, waiting: 0, aside: Vec::new(), ratio, rng: fastrand::Rng::with_seed(seed) }
    }
}

impl Searcher for Split {
    fn add(&mut self, leaf: NodeId, site: Site, machine: &Machine) {
        if let Site::Aside = site {
            return self.aside.push(leaf);
        }
        self.waiting += 1;
        self.normal.add(leaf, site, machine);
    }

    fn take(&mut self, tree: &Tree<Machine>, machine: &Machine) -> NodeId {
        let is_turn = self.waiting == 0 || self.rng.f64() < self.ratio;
        self.aside.pop_if(|_| is_turn).unwrap_or_else(|| {
            self.waiting -= 1;
            self.normal.take(tree, machine)
        })
    }

    fn spare(&mut self, tree: &Tree<Machine>, machine: &Machine) -> NodeId {
        if self.waiting == 0 {
            return self.aside.remove(0);
        }
        self.waiting -= 1;
        self.normal.spare(tree, machine)
    }

    fn prefers_taken(&mut self, machine: &Machine) -> bool {
        self.normal.prefers_taken(machine)
    }

    fn ends_slice(&self, forks: u32, machine: &Machine) -> bool {
        self.normal.ends_slice(forks, machine)
    }

    fn takes_turns(&self) -> bool {
        self.normal.takes_turns()
    }
}
