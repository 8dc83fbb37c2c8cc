//! Bourdoncle's weak topological order: an instruction comes after all that lead to it, back edges
//! aside, and a loop's whole body comes before its exits.
//!
//! If the path that is furthest behind in this order always runs first, paths meet wherever they
//! can. That includes every post-dominator, and also the head of a loop whose arms each have a back
//! edge of their own, as they do at -O2.

use hashbrown::HashMap;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

/// Loops nested deeper than this are laid out as straight code.
const DEEPEST_LOOP: u32 = 24;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Rank(u32);

pub struct Order {
    /// By node: its rank, and for the head of a loop the rank that ends the loop.
    ranks: Vec<(Rank, Option<Rank>)>,
    next: u32,
}

impl Order {
    /// The nodes must be numbered as a search from the entry finds them.
    pub fn new(graph: &DiGraph<u64, ()>) -> Self {
        let mut order = Self { ranks: vec![Default::default(); graph.node_count()], next: 0 };
        order.lay_out(graph, &graph.node_indices().collect::<Vec<_>>(), 0);
        order
    }

    fn fresh(&mut self) -> Rank {
        self.next += 1;
        Rank(self.next)
    }

    fn lay_out(&mut self, graph: &DiGraph<u64, ()>, nodes: &[NodeIndex], depth: u32) {
        let mut part = DiGraph::<NodeIndex, ()>::new();
        let copies: HashMap<_, _> = nodes.iter().map(|&node| (node, part.add_node(node))).collect();
        for node in nodes {
            for to in graph.neighbors(*node).filter_map(|to| copies.get(&to)) {
                part.add_edge(copies[node], *to, ());
            }
        }
        for component in kosaraju_scc(&part).into_iter().rev() {
            let mut members: Vec<NodeIndex> = component.iter().map(|&copy| part[copy]).collect();
            members.sort_unstable();
            let (head, body) = (members[0], &members[1..]);
            self.ranks[head.index()].0 = self.fresh();
            if body.is_empty() && !graph.contains_edge(head, head) {
                continue;
            }
            if depth < DEEPEST_LOOP {
                self.lay_out(graph, body, depth + 1);
            } else {
                body.iter().for_each(|node| self.ranks[node.index()].0 = self.fresh());
            }
            self.ranks[head.index()].1 = Some(self.fresh());
        }
    }

    pub fn rank(&self, node: NodeIndex) -> Rank {
        self.ranks[node.index()].0
    }

    pub fn is_head(&self, node: NodeIndex) -> bool {
        self.ranks[node.index()].1.is_some()
    }

    pub fn position(&self, from: Rank, node: NodeIndex) -> Rank {
        match self.ranks[node.index()] {
            (rank, Some(end)) if rank <= from => end,
            (rank, _) => rank,
        }
    }
}
