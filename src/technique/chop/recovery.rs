//! Going back to a snapshot, because a decision depends on what was skipped after it.

use super::Chopper;
use super::record::{Piece, Snapshot};
use crate::engine::frontier::Frontier;
use crate::expr::TermId;

impl Chopper {
    /// Recovers the pieces whose lazy values `term` mentions.
    pub fn recover(&mut self, frontier: &mut Frontier, term: TermId) {
        let numbers = frontier.guest.machine.solver.terms.lazy_pieces(term);
        let pieces: Vec<Piece> = numbers.into_iter().map(|it| self.pieces[it as usize]).collect();
        self.recover_pieces(frontier, &pieces);
    }

    /// Recovers the pieces that may have freed a block. False if there are none.
    pub fn recover_frees(&mut self, frontier: &mut Frontier) -> bool {
        let pieces: Vec<Piece> = frontier.path.skips.doubts().iter().map(|it| it.1).collect();
        if !pieces.is_empty() {
            self.recover_pieces(frontier, &pieces);
        }
        !pieces.is_empty()
    }

    /// Recovers all that the path has skipped, in full.
    pub fn recover_all(&mut self, frontier: &mut Frontier) {
        frontier.path.skips.demand_all();
        self.go_back(frontier, 0);
    }

    fn recover_pieces(&mut self, frontier: &mut Frontier, pieces: &[Piece]) {
        frontier.path.skips.demand(pieces.iter().copied());
        self.go_back(frontier, pieces.iter().map(|piece| piece.call).min().unwrap_or(0));
    }

    /// Takes the path back to its first snapshot at or after the `call`th call.
    fn go_back(&mut self, frontier: &mut Frontier, call: u32) {
        let earlier = |it: &&Snapshot| frontier.waiting(it.leaf).path.skips.latest();
        let snapshots = std::iter::successors(frontier.path.skips.latest(), earlier);
        let snapshot = snapshots.take_while(|snapshot| snapshot.call >= call).last();
        let (leaf, function) =
            snapshot.map(|it| (it.leaf, it.function)).expect("a skip has a snapshot");
        self.functions[function].counts.recoveries += 1;
        let skips = frontier.waiting(leaf).path.skips.clone().informed_by(&frontier.path.skips);
        frontier.go_back(leaf);
        frontier.path.skips = skips;
    }

    /// Removes the snapshots that no path needs any more.
    pub fn tidy(&self, frontier: &mut Frontier) {
        while let Some(leaf) = self.released.pop() {
            frontier.discard(leaf);
        }
    }
}
