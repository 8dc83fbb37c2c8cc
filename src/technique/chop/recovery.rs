//! Going back to a snapshot, because a decision depends on what was skipped after it.

use super::Chopper;
use super::record::{Piece, Record, Snapshot};
use crate::engine::Frontier;
use crate::expr::TermId;
use crate::text;

impl Chopper {
    /// Recovers the pieces whose lazy values `term` mentions.
    pub(super) fn recover(&mut self, frontier: &mut Frontier, term: TermId) {
        let numbers = frontier.guest.machine.solver.terms.lazy_pieces(term);
        let pieces: Vec<Piece> = numbers.into_iter().map(|it| self.pieces[it as usize]).collect();
        self.recover_pieces(frontier, &pieces);
    }

    /// Recovers the pieces that may have freed a block. False if there are none.
    pub(super) fn recover_frees(&mut self, frontier: &mut Frontier) -> bool {
        let pieces: Vec<Piece> =
            Record::of(&mut frontier.path).doubts().iter().map(|it| it.1).collect();
        if !pieces.is_empty() {
            self.recover_pieces(frontier, &pieces);
        }
        !pieces.is_empty()
    }

    /// Recovers all that the path has skipped, in full.
    pub(super) fn recover_all(&mut self, frontier: &mut Frontier) {
        Record::of(&mut frontier.path).demand_all();
        self.go_back(frontier, 0);
    }

    fn recover_pieces(&mut self, frontier: &mut Frontier, pieces: &[Piece]) {
        Record::of(&mut frontier.path).demand(pieces.iter().copied());
        self.go_back(frontier, pieces.iter().map(|piece| piece.call).min().unwrap_or(0));
    }

    /// Takes the path back to its first snapshot at or after the `call`th call.
    fn go_back(&mut self, frontier: &mut Frontier, call: u32) {
        let record = |leaf| frontier.waiting(leaf).path.notes.get::<Record>();
        let own = frontier.path.notes.get::<Record>().expect("the path has skipped something");
        let earlier = |it: &&Snapshot| record(it.leaf)?.latest();
        let snapshots = std::iter::successors(own.latest(), earlier);
        let snapshot = snapshots.take_while(|snapshot| snapshot.call >= call).last();
        let (leaf, function) =
            snapshot.map(|it| (it.leaf, it.function)).expect("a skip has a snapshot");
        self.functions[function].counts.recoveries += 1;
        let skips = record(leaf).cloned().unwrap_or_default().informed_by(own);
        let (name, pc) = (&self.functions[function].call.name, frontier.guest.machine.hart().pc);
        tracing::debug!(target: "skip", "went back to {}: {pc:#x} depends on it", text::line(name));
        frontier.go_back(leaf);
        *Record::of(&mut frontier.path) = skips;
    }
}
