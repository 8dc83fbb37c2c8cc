//! The tree against full copies of the state.

use super::*;

#[derive(Default)]
struct Cells {
    values: [u32; 8],
    journal: Vec<(usize, u32)>,
}

impl Trailed for Cells {
    type Segment = Vec<(usize, u32)>;

    fn seal(&mut self, segment: &mut Self::Segment) {
        segment.append(&mut self.journal);
    }

    fn undo(&mut self, segment: &mut Self::Segment) {
        segment.iter_mut().rev().for_each(|(at, old)| mem::swap(&mut self.values[*at], old));
    }

    fn redo(&mut self, segment: &mut Self::Segment) {
        segment.iter_mut().for_each(|(at, new)| mem::swap(&mut self.values[*at], new));
    }
}

#[test]
fn every_leaf_sees_what_a_full_copy_would_and_the_tree_follows_the_frontier() {
    let mut rng = fastrand::Rng::with_seed(7);
    let (mut tree, mut cells) = (Tree::<Cells>::default(), Cells::default());
    let mut copies: Vec<(NodeId, [u32; 8])> = Vec::new();
    for _ in 0..20_000 {
        let at = rng.usize(0..8);
        cells.journal.push((at, mem::replace(&mut cells.values[at], rng.u32(..))));
        if copies.is_empty() || (copies.len() < 20 && rng.bool()) {
            copies.push((tree.fork(&mut cells), cells.values));
            continue;
        }
        let left = (tree.current(), cells.values);
        let (leaf, expected) = copies.swap_remove(rng.usize(0..copies.len()));
        tree.switch(&mut cells, leaf);
        assert_eq!(cells.values, expected);
        if rng.bool() { copies.push(left) } else { tree.remove(left.0) }
    }
    assert!(tree.nodes.len() <= 41, "{} nodes for 21 leaves", tree.nodes.len());
}

#[test]
fn a_graft_starts_from_the_common_ancestor_and_hidden_leaves_are_never_drawn() {
    let mut rng = fastrand::Rng::with_seed(11);
    let (mut tree, mut cells) = (Tree::<Cells>::default(), Cells::default());
    // Each leaf with whether it is hidden, and the values at every fork above it.
    let mut leaves: Vec<(NodeId, bool, Vec<_>)> = Vec::new();
    let mut forks = Vec::new();
    for serial in 0..5_000 {
        let at = rng.usize(0..8);
        cells.journal.push((at, mem::replace(&mut cells.values[at], rng.u32(..))));
        if leaves.len() < 2 || (leaves.len() < 12 && rng.bool()) {
            forks.push((serial, cells.values));
            let (leaf, is_hidden) = (tree.fork(&mut cells), rng.bool());
            tree.hide(leaf, is_hidden);
            leaves.push((leaf, is_hidden, forks.clone()));
        } else {
            let (other, _, theirs) = leaves.swap_remove(rng.usize(0..leaves.len()));
            forks.truncate(forks.iter().zip(&theirs).take_while(|(a, b)| a == b).count());
            let left = tree.current();
            tree.graft(&mut cells, tree.common_ancestor(other));
            assert_eq!(cells.values, forks.last().unwrap().1);
            [left, other].into_iter().for_each(|leaf| tree.remove(leaf));
        }
        let is_visible = |drawn| leaves.iter().any(|leaf| (leaf.0, leaf.1) == (drawn, false));
        let drawn = tree.descend(tree.root(), || rng.bool());
        assert!(drawn == tree.current() || is_visible(drawn));
        if leaves.iter().any(|leaf| !leaf.1) {
            assert!(is_visible(tree.descend(tree.nearby(), || rng.bool())));
        }
    }
}
