//! The tree of undoable changes.
//!
//! There is one working state. Every change to it is journalled, and applying a journal entry
//! swaps its value with the state's, so the same entry serves undo and redo. A node of the tree
//! holds the entries made between two forks, and a waiting path is a leaf. To switch paths is to
//! undo up to the common ancestor and redo down from it.
//!
//! A node that is left with one child is fused with it, so every inner node has two children and
//! memory follows the frontier, not the number of paths finished.

#[cfg(test)]
mod tests;

use std::mem;

/// A state whose changes can be undone and redone.
pub trait Trailed {
    /// Journal entries, oldest first.
    type Segment: Segment;

    /// Moves the changes since the last seal to the end of `segment`.
    fn seal(&mut self, segment: &mut Self::Segment);
    fn undo(&mut self, segment: &mut Self::Segment);
    fn redo(&mut self, segment: &mut Self::Segment);
}

pub trait Segment: Default {
    /// Takes over the entries of `later`. Both are in effect, or both undone.
    fn append(&mut self, later: &mut Self);
    fn clear(&mut self);
}

impl<T> Segment for Vec<T> {
    fn append(&mut self, later: &mut Self) {
        if self.is_empty() { mem::swap(self, later) } else { Vec::append(self, later) }
    }

    fn clear(&mut self) {
        Vec::clear(self);
        // Nodes are recycled, and one long segment should not pin its memory for good.
        self.shrink_to(256);
    }
}

impl<A: Segment, B: Segment> Segment for (A, B) {
    fn append(&mut self, later: &mut Self) {
        self.0.append(&mut later.0);
        self.1.append(&mut later.1);
    }

    fn clear(&mut self) {
        self.0.clear();
        self.1.clear();
    }
}

/// Builds an entry where it is to lie. Copying one that has just been put together field by field
/// stalls the processor.
#[inline(always)]
pub fn push<T>(journal: &mut Vec<T>, entry: impl FnOnce() -> T) {
    journal.extend(std::iter::once_with(entry));
}

/// The journal entry for a push: it holds the item while the push is undone.
pub fn swap_top<T>(stack: &mut Vec<T>, entry: &mut Option<T>) {
    match entry.take() {
        Some(item) => stack.push(item),
        None => *entry = stack.pop(),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NodeId(u32);

impl NodeId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Default)]
struct Node<S> {
    parent: Option<NodeId>,
    children: Option<[NodeId; 2]>,
    /// Whether the node lies between the root and the current leaf.
    in_effect: bool,
    /// Whether a walk down the tree must avoid the leaf, or all leaves below the node.
    is_hidden: bool,
    /// When the node was split. No node was split before its parent.
    split_at: u64,
    segment: S,
}

pub struct Tree<T: Trailed> {
    nodes: Vec<Node<T::Segment>>,
    free: Vec<NodeId>,
    root: NodeId,
    current: NodeId,
    route: Vec<NodeId>,
    splits: u64,
    moves: u64,
}

impl<T: Trailed> Default for Tree<T> {
    fn default() -> Self {
        let root = Node { in_effect: true, ..Node::default() };
        let (free, route, first) = (Vec::new(), Vec::new(), NodeId(0));
        Self { nodes: vec![root], free, root: first, current: first, route, splits: 0, moves: 0 }
    }
}

impl<T: Trailed> Tree<T> {
    /// The leaf that the working state stands at.
    pub fn current(&self) -> NodeId {
        self.current
    }

    /// How many nodes have been undone or redone.
    pub fn moves(&self) -> u64 {
        self.moves
    }

    /// Neighbours in the tree are neighbours in the list.
    pub fn leaves(&self) -> Vec<NodeId> {
        let (mut work, mut leaves) = (vec![self.root], Vec::new());
        while let Some(node) = work.pop() {
            match self.nodes[node.index()].children {
                Some(children) => work.extend(children),
                None => leaves.push(node),
            }
        }
        leaves
    }

    pub fn segments(&self) -> impl Iterator<Item = &T::Segment> {
        self.nodes.iter().map(|node| &node.segment)
    }

    /// Splits the current leaf. The working state goes on in one child; the other is returned.
    pub fn fork(&mut self, state: &mut T) -> NodeId {
        self.seal(state);
        let parent = self.current;
        let children = [true, false].map(|in_effect| self.add(parent, in_effect));
        self.splits += 1;
        let node = &mut self.nodes[parent.index()];
        (node.children, node.split_at) = (Some(children), self.splits);
        self.current = children[0];
        children[1]
    }

    fn add(&mut self, parent: NodeId, in_effect: bool) -> NodeId {
        let id = self.free.pop().unwrap_or_else(|| {
            self.nodes.push(Node::default());
            NodeId(self.nodes.len() as u32 - 1)
        });
        let node = &mut self.nodes[id.index()];
        (node.parent, node.children) = (Some(parent), None);
        (node.in_effect, node.is_hidden) = (in_effect, false);
        id
    }

    /// Moves the working state back to `ancestor`, and on to a new leaf below it. The leaf that it
    /// leaves stays in the tree.
    pub fn graft(&mut self, state: &mut T, ancestor: NodeId) {
        self.switch(state, ancestor);
        let (leaf, others) = (self.add(ancestor, true), self.add(ancestor, false));
        let Node { children, is_hidden, split_at, .. } = self.nodes[ancestor.index()];
        let node = &mut self.nodes[others.index()];
        (node.children, node.is_hidden, node.split_at) = (children, is_hidden, split_at);
        for child in children.into_iter().flatten() {
            self.nodes[child.index()].parent = Some(others);
        }
        self.nodes[ancestor.index()].children = Some([leaf, others]);
        self.current = leaf;
        self.update_above(leaf);
    }

    /// Moves the working state to `leaf`. The leaf that it leaves stays in the tree.
    pub fn switch(&mut self, state: &mut T, leaf: NodeId) {
        self.seal(state);
        let mut ancestor = leaf;
        while !self.nodes[ancestor.index()].in_effect {
            self.route.push(ancestor);
            ancestor = self.parent(ancestor);
        }
        self.moves += self.route.len() as u64;
        while self.current != ancestor {
            self.moves += 1;
            let node = &mut self.nodes[self.current.index()];
            state.undo(&mut node.segment);
            node.in_effect = false;
            self.current = self.parent(self.current);
        }
        while let Some(next) = self.route.pop() {
            let node = &mut self.nodes[next.index()];
            state.redo(&mut node.segment);
            node.in_effect = true;
        }
        self.current = leaf;
    }

    /// Where the current leaf and another have parted.
    pub fn common_ancestor(&self, leaf: NodeId) -> NodeId {
        let found = self.lineage(leaf).find(|node| self.nodes[node.index()].in_effect);
        found.expect("the root is always in effect")
    }

    /// The changes between `ancestor` and the working state, oldest first.
    pub fn since(&mut self, state: &mut T, ancestor: NodeId) -> Vec<&T::Segment> {
        self.seal(state);
        let below = self.lineage(self.current).take_while(|&node| node != ancestor);
        let mut segments: Vec<_> = below.map(|node| &self.nodes[node.index()].segment).collect();
        segments.reverse();
        segments
    }

    /// Orders inner nodes: of two on one path, the lower has no less.
    pub fn split_at(&self, node: NodeId) -> u64 {
        self.nodes[node.index()].split_at
    }

    fn lineage(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(node), |node| self.nodes[node.index()].parent)
    }

    /// Keeps a leaf from [`Tree::descend`] and [`Tree::nearby`], or gives it back to them.
    pub fn hide(&mut self, leaf: NodeId, is_hidden: bool) {
        if mem::replace(&mut self.nodes[leaf.index()].is_hidden, is_hidden) != is_hidden {
            self.update_above(leaf);
        }
    }

    fn update_above(&mut self, mut node: NodeId) {
        while let Some(parent) = self.nodes[node.index()].parent {
            let is_hidden =
                [node, self.sibling(node)].iter().all(|child| self.nodes[child.index()].is_hidden);
            if mem::replace(&mut self.nodes[parent.index()].is_hidden, is_hidden) == is_hidden {
                break;
            }
            node = parent;
        }
    }

    /// Removes a leaf other than the current one. Every other leaf keeps its id.
    pub fn remove(&mut self, leaf: NodeId) {
        let (parent, heir) = (self.parent(leaf), self.sibling(leaf));
        let Node { parent: grandparent, in_effect, .. } = self.nodes[parent.index()];

        // The current leaf is not `leaf`, so `parent` and `heir` are both in effect or both undone.
        debug_assert_eq!(in_effect, self.nodes[heir.index()].in_effect);
        let [older, newer] = (self.nodes.get_disjoint_mut([parent.index(), heir.index()]))
            .expect("a node is not its own child");
        older.segment.append(&mut newer.segment);
        mem::swap(&mut older.segment, &mut newer.segment);
        newer.parent = grandparent;
        match grandparent.and_then(|id| self.nodes[id.index()].children.as_mut()) {
            Some(children) => children[usize::from(children[1] == parent)] = heir,
            None => {
                self.root = heir;
                self.nodes[heir.index()].segment.clear();
            }
        }
        for id in [leaf, parent] {
            self.nodes[id.index()].segment.clear();
            self.free.push(id);
        }
        if self.nodes[heir.index()].is_hidden {
            self.update_above(heir);
        }
    }

    pub fn root(&self) -> NodeId {
        self.root
    }

    fn sibling(&self, node: NodeId) -> NodeId {
        let children = self.nodes[self.parent(node).index()].children;
        let [left, right] = children.expect("a parent has children");
        if left == node { right } else { left }
    }

    /// The closest subtree beside the current leaf that is not hidden, or else that leaf.
    pub fn nearby(&self) -> NodeId {
        let below_root = self.lineage(self.current).filter(|&node| node != self.root);
        let mut beside = below_root.map(|node| self.sibling(node));
        beside.find(|node| !self.nodes[node.index()].is_hidden).unwrap_or(self.current)
    }

    /// Walks down to a leaf that is not hidden, taking the second child whenever `turn` says so.
    pub fn descend(&self, mut at: NodeId, mut turn: impl FnMut() -> bool) -> NodeId {
        while let Some(children) = self.nodes[at.index()].children {
            at = match children.map(|child| self.nodes[child.index()].is_hidden) {
                [false, false] => children[usize::from(turn())],
                [avoids_first, _] => children[usize::from(avoids_first)],
            };
        }
        at
    }

    pub fn parent(&self, node: NodeId) -> NodeId {
        self.nodes[node.index()].parent.expect("the node is not the root")
    }

    fn seal(&mut self, state: &mut T) {
        let segment = &mut self.nodes[self.current.index()].segment;
        state.seal(segment);
        // Nothing is ever undone past the root.
        if self.current == self.root {
            segment.clear();
        }
    }
}
