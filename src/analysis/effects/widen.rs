//! Guesses at where a value that grows with each round of a loop will stop.
//!
//! A guess is never trusted: the loop is run again until its head sees nothing new.

use super::piece::Piece;
use super::set::{SIGN, Set};
use super::{Allows, Analysis};
use crate::tuning::TUNING;

const LAST_ROUND: u32 = 16;
const MOST_PIECES: usize = 4;
/// The greatest values of C's types, and the words just below their least.
const TYPE_ENDS: [u64; 6] = [0xff, 0x7fff_ffff, 0xffff_ffff, SIGN - 1, !0x8000_0000, u64::MAX];

pub struct Widening {
    /// Tells this run of a loop from all others.
    pub number: u32,
    pub round: u32,
}

/// The outer ends of the last few comparisons.
#[derive(Default)]
pub struct Bounds {
    ends: [(u64, u64); 8],
    next: usize,
}

impl Bounds {
    pub fn note(&mut self, a: &Set, b: &Set) {
        self.ends[self.next] = (a.min().min(b.min()), a.max().max(b.max()));
        self.next = (self.next + 1) % self.ends.len();
    }
}

impl Analysis<'_> {
    pub fn widened(&self, old: &Set, new: &Set, widening: &Widening) -> Set {
        if old.covers(new) {
            return old.clone();
        }
        if widening.round >= LAST_ROUND {
            return Set::any();
        }
        let is_hopeful = widening.round < TUNING.effects.hopeful_rounds;
        let bounds = if is_hopeful { &self.bounds.ends[..] } else { &[] };
        let widen = |piece: Piece| {
            let before = old.within(piece.low, piece.high);
            if before.is_empty() || piece.single().is_some() {
                return piece;
            }
            let (mut low, mut high) = (piece.low, piece.high);
            if low < before.min() {
                let compared = bounds.iter().flat_map(|ends| [ends.0, ends.0.wrapping_add(1)]);
                let stop = self.stops(low).chain(compared).filter(|&stop| stop <= low).max();
                low -= (low - stop.unwrap_or(0)) / piece.step * piece.step;
            }
            if high > before.max() {
                let compared = bounds.iter().flat_map(|ends| [ends.1, ends.1.wrapping_sub(1)]);
                let ends = self.stops(high).map(|stop| stop.wrapping_sub(1)).chain(compared);
                high = ends.filter(|&end| end >= high).fold(u64::MAX, u64::min);
            }
            Piece::new(low, high, piece.step)
        };
        let most = if is_hopeful { 3 * MOST_PIECES } else { MOST_PIECES };
        self.bridged(&old.union(new)).coarsened(most).pieces().map(widen).collect()
    }

    /// Joins the pieces that lie in one extent, so that a stride of any size shows at once.
    fn bridged(&self, set: &Set) -> Set {
        let mut pieces: Vec<Piece> = set.pieces().collect();
        pieces.dedup_by(|next, last| {
            let extent = self.extent(last.high);
            let is_near = extent.range.contains(&next.low) && next.low - last.high < 1 << 12;
            is_near.then(|| *last = last.hull(*next)).is_some()
        });
        pieces.into_iter().collect()
    }

    /// Words at which a run of values near `value` may start, or just before which it may end.
    fn stops(&self, value: u64) -> impl Iterator<Item = u64> {
        let object = [
            value,
            value.saturating_sub(TUNING.effects.overshoot),
            value.saturating_add(TUNING.effects.overshoot),
        ]
        .into_iter()
        .map(|at| self.extent(at))
        .find(|extent| extent.allows > Allows::Nothing);
        let edges = object.into_iter().flat_map(|extent| {
            let (start, end) = (extent.range.start, extent.range.end);
            [
                start.saturating_sub(TUNING.effects.overshoot),
                start,
                end.saturating_add(1),
                end.saturating_add(TUNING.effects.overshoot),
            ]
        });
        edges.chain(TYPE_ENDS.map(|end| end.wrapping_add(1)))
    }
}
