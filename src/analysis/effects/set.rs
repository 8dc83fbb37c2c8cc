//! An upper bound on a word's values, in a few pieces, so that null, a global and a heap pointer
//! do not smear together, and neither do -1 and 1.

use smallvec::SmallVec;

use super::piece::Piece;
use crate::expr::{Domain, Range};

pub const SIGN: u64 = 1 << 63;
/// Two words further apart than this stay two pieces, since they may point to different objects.
const NEAR: u64 = 8;

/// Its pieces are disjoint and ascending.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Set(SmallVec<[Piece; 2]>);

impl Clone for Set {
    /// The derived one would push the pieces one by one.
    fn clone(&self) -> Self {
        Self(SmallVec::from_slice(&self.0))
    }
}

impl From<Piece> for Set {
    fn from(piece: Piece) -> Self {
        Self(SmallVec::from_buf_and_len([piece; 2], 1))
    }
}

impl From<Range> for Set {
    fn from(range: Range) -> Self {
        let Domain { low, high, step } = range.domain();
        let set: Self = wrapping(low, high.wrapping_sub(low), step).collect();
        set.within(range.low, range.high)
    }
}

/// The words from `low` to `length` further on, past 2^64 if need be.
pub fn wrapping(low: u64, length: u64, step: u64) -> impl Iterator<Item = Piece> {
    let (high, wraps) = low.overflowing_add(length);
    let upper = Piece::new(low, if wraps { u64::MAX } else { high }, step);
    wraps.then(|| Piece::new(upper.high.wrapping_add(step), high, step)).into_iter().chain([upper])
}

/// Whether `next`, which starts no lower, overlaps `last` or carries on where it stops.
fn continues(last: Piece, next: Piece) -> bool {
    let gap = next.low.saturating_sub(last.high);
    match (last.step, next.step) {
        _ if gap == 0 => true,
        (0, 0) => gap <= NEAR,
        (a, b) => (a == 0 || a == gap) && (b == 0 || b == gap),
    }
}

impl FromIterator<Piece> for Set {
    fn from_iter<I: IntoIterator<Item = Piece>>(pieces: I) -> Self {
        let mut set = Self::default();
        set.extend(pieces);
        set
    }
}

impl Extend<Piece> for Set {
    fn extend<I: IntoIterator<Item = Piece>>(&mut self, pieces: I) {
        pieces.into_iter().for_each(|piece| self.0.push(piece));
        if self.0.len() > 1 {
            self.0.sort_unstable_by_key(|piece| piece.low);
            self.0.dedup_by(|next, last| {
                continues(*last, *next).then(|| *last = last.hull(*next)).is_some()
            });
        }
    }
}

impl Set {
    pub fn any() -> Self {
        Piece::ANY.into()
    }

    pub fn one(value: u64) -> Self {
        Piece::one(value).into()
    }

    /// From `low` up to `high`, past 2^64 if need be.
    pub fn between(low: u64, high: u64) -> Self {
        wrapping(low, high.wrapping_sub(low), 1).collect()
    }

    pub fn pieces(&self) -> impl DoubleEndedIterator<Item = Piece> + ExactSizeIterator + Clone {
        self.0.iter().copied()
    }

    pub fn values(&self) -> impl Iterator<Item = u64> {
        self.pieces().flat_map(Piece::values)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn single(&self) -> Option<u64> {
        if let [only] = self.0[..] { only.single() } else { None }
    }

    pub fn count(&self) -> u64 {
        self.pieces().map(Piece::count).fold(0, u64::saturating_add)
    }

    pub fn min(&self) -> u64 {
        self.0.first().map_or(u64::MAX, |first| first.low)
    }

    pub fn max(&self) -> u64 {
        self.0.last().map_or(0, |last| last.high)
    }

    /// The first and the last word in the order that starts at `origin`: 0, or [`SIGN`].
    pub fn ends(&self, origin: u64) -> (u64, u64) {
        let first = self.pieces().find_map(|piece| piece.within(origin, u64::MAX));
        let last = self.pieces().rev().find_map(|piece| piece.within(0, origin.wrapping_sub(1)));
        (first.map_or(self.min(), |first| first.low), last.map_or(self.max(), |last| last.high))
    }

    pub fn contains(&self, value: u64) -> bool {
        self.has_piece(Piece::one(value))
    }

    fn has_piece(&self, piece: Piece) -> bool {
        self.pieces().any(|own| own.covers(piece))
    }

    /// It may answer no for a subset that is cut differently.
    pub fn covers(&self, other: &Self) -> bool {
        other.pieces().all(|piece| self.has_piece(piece))
    }

    /// The part from `low` up to `high`, past 2^64 if need be.
    pub fn within(&self, low: u64, high: u64) -> Self {
        let part = |low, high| self.pieces().filter_map(move |piece| piece.within(low, high));
        if low <= high {
            Self(part(low, high).collect())
        } else {
            part(0, high).chain(part(low, u64::MAX)).collect()
        }
    }

    /// A subset of this set that holds all that the two share.
    pub fn meet(&self, other: &Self) -> Self {
        let shared = |own: Piece, other: Piece| {
            let own = own.within(other.low, other.high)?;
            let other = other.within(own.low, own.high)?;
            if own.covers(other) { Some(other) } else { other.single().is_none().then_some(own) }
        };
        let parts = |own| other.pieces().filter_map(move |other| shared(own, other));
        Self(self.pieces().flat_map(parts).collect())
    }

    /// Takes `value` away where it ends a piece. Holes would multiply pieces and seldom matter.
    pub fn without(&self, value: u64) -> Self {
        let trimmed = |piece: Piece| match value {
            _ if piece.single() == Some(value) => None,
            _ if piece.low == value => piece.within(value + 1, u64::MAX),
            _ if piece.high == value => piece.within(0, value - 1),
            _ => Some(piece),
        };
        Self(self.pieces().filter_map(trimmed).collect())
    }

    pub fn union(&self, other: &Self) -> Self {
        let mut both = self.clone();
        both.extend(other.pieces());
        both
    }

    /// Closes the smallest gaps until there are at most `most` pieces.
    pub fn coarsened(mut self, most: usize) -> Self {
        if self.0.len() > most {
            let gap = |pair: &[Piece]| pair[1].low - pair[0].high;
            let mut gaps: SmallVec<[u64; 16]> = self.0.windows(2).map(gap).collect();
            let widest = *gaps.select_nth_unstable(self.0.len() - most - 1).1;
            self.0.dedup_by(|next, last| {
                (next.low - last.high <= widest).then(|| *last = last.hull(*next)).is_some()
            });
        }
        self
    }
}
