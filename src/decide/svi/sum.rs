//! Sums and differences of two sets whose values are chosen independently.
//!
//! The sum of two progressions is one progression when the finer stride divides the coarser, and
//! the finer progression is long enough to fill a step of the coarser. Otherwise it is a copy of
//! one operand for each value of the other, which is exact but only affordable for a few values.

use super::arithmetic::{quotient, residue};
use super::interval::Interval;
use super::orbit::Orbit;
use super::set::Set;
use super::union::Union;

/// A progression that may wrap around the word.
#[derive(Clone, Copy)]
struct Arc {
    start: u64,
    stride: u64,
    steps: u64,
}

impl From<Interval> for Arc {
    fn from(piece: Interval) -> Self {
        Self { start: piece.low, stride: piece.stride, steps: piece.steps() }
    }
}

impl Arc {
    /// The finer and the coarser of two, and how many steps of the one make a step of the other, if
    /// the finer fills that.
    fn filling(a: Self, b: Self) -> (Self, Self, Option<u64>) {
        let (fine, coarse) = if a.stride <= b.stride { (a, b) } else { (b, a) };
        let ratio = quotient(coarse.stride, fine.stride);
        let fills = residue(coarse.stride, fine.stride) == 0 && ratio - 1 <= fine.steps;
        (fine, coarse, fills.then_some(ratio))
    }
}

impl<const BITS: u32> Set<BITS> {
    /// About how many intervals a sum or difference has before any are joined.
    pub fn pieces_of_sum(&self, other: &Self) -> u64 {
        let pieces = |a, b| match Arc::filling(a, b) {
            (fine, coarse, None) if fine.steps > 0 => coarse.steps.saturating_add(1),
            _ => 1,
        };
        let pairs = self.arcs().flat_map(|a| other.arcs().map(move |b| pieces(a, b)));
        pairs.fold(0, u64::saturating_add)
    }

    /// Exactly the values of `x + y`, or `None` if those are too ragged.
    ///
    /// The operands must be independent: every pair of their members must be possible.
    pub fn sum(&self, other: &Self) -> Option<Self> {
        Self::gather(|into| {
            self.arcs().try_for_each(|a| other.arcs().try_for_each(|b| Self::add_arcs(a, b, into)))
        })
    }

    /// Exactly the values of `x - y`, on the same terms as [`Self::sum`].
    pub fn difference(&self, other: &Self) -> Option<Self> {
        self.sum(&other.reflected(0))
    }

    /// The intervals, with the last and the first joined if they are one that wraps. Together they
    /// may fill a step that neither fills alone.
    fn arcs(&self) -> impl Iterator<Item = Arc> {
        let (mut joined, mut rest) = (None, self.intervals());
        if let [first, middle @ .., last] = rest {
            let stride = first.low.wrapping_sub(last.high) & Self::MASK;
            if first.extends_by(stride) && last.extends_by(stride) {
                let steps = last.steps() + 1 + first.steps();
                (joined, rest) = (Some(Arc { start: last.low, stride, steps }), middle);
            }
        }
        joined.into_iter().chain(rest.iter().map(|&piece| piece.into()))
    }

    fn add_arcs(a: Arc, b: Arc, into: &mut Union) -> Option<()> {
        let mut add = |start: u64, step: u64, steps: u64| {
            let domain = Interval::new(0, steps, 1);
            Orbit { domain, start: start & Self::MASK, step, top: Self::MASK }.image(into)
        };
        let start = a.start.wrapping_add(b.start);
        if let (fine, coarse, Some(ratio)) = Arc::filling(a, b) {
            // Saturating is exact: after 2^64 - 1 steps an orbit has nothing new to visit.
            return add(
                start,
                fine.stride,
                coarse.steps.saturating_mul(ratio).saturating_add(fine.steps),
            );
        }
        let (short, long) = if a.steps <= b.steps { (a, b) } else { (b, a) };
        if short.steps >= Self::FEW {
            return None;
        }
        (0..=short.steps).try_for_each(|index| {
            add(start.wrapping_add(index.wrapping_mul(short.stride)), long.stride, long.steps)
        })
    }
}
