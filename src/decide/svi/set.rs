//! The set type, with the operations that are always exact: queries, cuts, intersection, and the
//! rotations and reflections of the circle of words.

use super::arithmetic::residue;
use super::interval::Interval;
use super::union::{Sorted, Union, append};

/// An exact set of `BITS`-bit words, for `BITS` from 1 to 64.
///
/// Constructors take their bounds modulo 2^`BITS`. Equal sets may be cut into different intervals.
#[derive(Clone, Debug)]
pub struct Set<const BITS: u32 = 64> {
    intervals: Sorted,
}

impl<const BITS: u32> Set<BITS> {
    pub(super) const MASK: u64 = u64::MAX >> (64 - BITS);
    pub(super) const SIGN: u64 = 1 << (BITS - 1);

    /// The set with no members.
    pub fn empty() -> Self {
        Self { intervals: Sorted::new() }
    }

    /// The set whose only member is `value`.
    pub fn single(value: u64) -> Self {
        Self::of(Interval::single(value & Self::MASK))
    }

    /// Every value from `low` to `high`, wrapping when `low > high`.
    pub fn range(low: u64, high: u64) -> Self {
        Self::strided(low, high, 1)
    }

    /// `low`, `low + stride`, … as far as `high`, wrapping when `low > high`. Stride 0 counts as 1.
    #[inline]
    pub fn strided(low: u64, high: u64, stride: u64) -> Self {
        let (low, stride) = (low & Self::MASK, stride.max(1));
        let span = high.wrapping_sub(low) & Self::MASK;
        let high = low.wrapping_add(span - residue(span, stride)) & Self::MASK;
        if low <= high {
            return Self::of(Interval::new(low, high, stride));
        }
        let after_wrap = Interval::new(residue(high, stride), high, stride);
        Self::ascending([after_wrap, Interval::up_to(low, Self::MASK, stride)])
    }

    /// The set of `values`, which must be strictly ascending and below 2^`BITS`.
    pub fn from_sorted(values: impl IntoIterator<Item = u64>) -> Self {
        Self::ascending(values.into_iter().map(Interval::single))
    }

    #[inline]
    pub(super) fn of(interval: Interval) -> Self {
        Self { intervals: Sorted::from_buf_and_len([interval; 2], 1) }
    }

    #[inline]
    fn ascending(intervals: impl IntoIterator<Item = Interval>) -> Self {
        let mut set = Self::empty();
        intervals.into_iter().for_each(|interval| append(&mut set.intervals, interval));
        set
    }

    /// The union of whatever `build` adds, unless it declines or the result is too ragged.
    #[inline]
    pub(super) fn gather(build: impl FnOnce(&mut Union) -> Option<()>) -> Option<Self> {
        let mut union = Union::default();
        build(&mut union)?;
        Some(Self { intervals: union.finish()? })
    }

    /// The union of whatever `build` adds for each interval.
    #[inline]
    pub(super) fn piecewise(
        &self,
        mut build: impl FnMut(Interval, &mut Union) -> Option<()>,
    ) -> Option<Self> {
        Self::gather(|union| self.pieces().try_for_each(|piece| build(piece, union)))
    }

    /// The intervals in ascending order. None wraps, and each ends before the next begins.
    pub fn intervals(&self) -> &[Interval] {
        &self.intervals
    }

    pub(super) fn pieces(&self) -> impl DoubleEndedIterator<Item = Interval> {
        self.intervals.iter().copied()
    }

    /// The members in ascending order.
    pub fn values(&self) -> impl Iterator<Item = u64> {
        self.pieces().flat_map(Interval::values)
    }

    /// Whether there are no members.
    pub fn is_empty(&self) -> bool {
        self.intervals.is_empty()
    }

    /// The only member, if there is exactly one.
    #[inline]
    pub fn as_single(&self) -> Option<u64> {
        match self.intervals[..] {
            [only] if only.is_single() => Some(only.low),
            _ => None,
        }
    }

    /// The least member as an unsigned number; the greatest word if the set is empty.
    #[inline]
    pub fn min(&self) -> u64 {
        self.intervals.first().map_or(Self::MASK, |first| first.low)
    }

    /// The greatest member as an unsigned number; 0 if the set is empty.
    #[inline]
    pub fn max(&self) -> u64 {
        self.intervals.last().map_or(0, |last| last.high)
    }

    /// The number of members, with 2^64 counted as `u64::MAX`.
    pub fn count(&self) -> u64 {
        self.pieces().fold(0, |count, piece| count.saturating_add(piece.steps()).saturating_add(1))
    }

    /// Whether `value` is a member.
    pub fn contains(&self, value: u64) -> bool {
        self.reaching(value).is_some_and(|piece| piece.contains(value))
    }

    /// The least member that is at least `value`.
    pub fn at_least(&self, value: u64) -> Option<u64> {
        self.reaching(value)?.at_least(value)
    }

    /// The greatest member that is at most `value`.
    pub fn at_most(&self, value: u64) -> Option<u64> {
        let started = self.intervals.partition_point(|piece| piece.low <= value);
        self.intervals[..started].last()?.at_most(value)
    }

    /// The first interval that ends at or after `value`.
    fn reaching(&self, value: u64) -> Option<&Interval> {
        self.intervals.get(self.intervals.partition_point(|piece| piece.high < value))
    }

    /// The members from `low` to `high`, wrapping when `low > high`.
    pub fn within(&self, low: u64, high: u64) -> Self {
        let cut = |low, high| self.pieces().filter_map(move |piece| piece.within(low, high));
        if low <= high {
            Self::ascending(cut(low, high))
        } else {
            Self::ascending(cut(0, high).chain(cut(low, Self::MASK)))
        }
    }

    /// Every member but `value`.
    pub fn without(&self, value: u64) -> Self {
        if self.contains(value) {
            self.within(value.wrapping_add(1), value.wrapping_sub(1))
        } else {
            self.clone()
        }
    }

    /// The members of both sets.
    pub fn intersect(&self, other: &Self) -> Self {
        Self::ascending(self.shared(other))
    }

    /// Whether the sets have a member in common.
    /// None if it would take too many intervals.
    pub fn union(&self, other: &Self) -> Option<Self> {
        Self::gather(|union| union.add_all(self.pieces().chain(other.pieces())))
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.shared(other).next().is_some()
    }

    fn shared<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = Interval> {
        let (mut left, mut right) = (self.intervals(), other.intervals());
        std::iter::from_fn(move || {
            loop {
                let (a, b) = (*left.first()?, *right.first()?);
                let ends_first = if a.high <= b.high { &mut left } else { &mut right };
                *ends_first = &ends_first[1..];
                if let Some(both) = a.intersect(b) {
                    return Some(both);
                }
            }
        })
    }

    /// `x + offset` for each member.
    pub(super) fn rotated(&self, offset: u64) -> Self {
        let moved = |value: u64| value.wrapping_add(offset) & Self::MASK;
        let image =
            |piece: Interval| Interval::new(moved(piece.low), moved(piece.high), piece.stride);
        if let [only] = self.intervals[..]
            && moved(only.low) <= moved(only.high)
        {
            return Self::of(image(only));
        }
        let last_to_fit = !offset & Self::MASK;
        let wrapping = self.pieces().filter_map(|piece| piece.above(last_to_fit));
        let fitting = self.pieces().filter_map(|piece| piece.within(0, last_to_fit));
        Self::ascending(wrapping.chain(fitting).map(image))
    }

    /// `minuend - x` for each member.
    pub(super) fn reflected(&self, minuend: u64) -> Self {
        // The complement reverses the order without wrapping, and -x is !x + 1.
        let complement = self.pieces().rev().map(|piece| {
            Interval::new(Self::MASK - piece.high, Self::MASK - piece.low, piece.stride)
        });
        Self::ascending(complement).rotated(minuend.wrapping_add(1))
    }
}
