//! Which addresses are mapped, and with what permissions.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Range;

use foldhash::fast::FixedState;
use smallvec::SmallVec;

use super::Machine;
use super::trace::Change;
use crate::program::Permissions;

/// Where a mapping goes if its address is left open: between the program's break and its libraries,
/// or else above the checked heap.
pub const WINDOWS: [Range<u64>; 2] = [0x33 << 32..0x3a << 32, 1 << 46..1 << 47];

#[derive(Clone, Copy, Hash)]
struct Region {
    start: u64,
    end: u64,
    permissions: Permissions,
}

/// The index of a window, and the size and end of a gap in it.
type Gap = (usize, u64, Reverse<u64>);

/// Disjoint regions. Neighbours with equal permissions are joined.
pub struct Layout {
    by_start: BTreeMap<u64, Region>,
    gaps: BTreeSet<Gap>,
    /// The hashes of the regions, combined so that adding one again takes it out.
    digest: u64,
}

impl Default for Layout {
    fn default() -> Self {
        Self { by_start: BTreeMap::new(), gaps: gaps_in(0..u64::MAX).collect(), digest: 0 }
    }
}

impl Hash for Layout {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.digest.hash(state);
    }
}

/// A journal entry: the regions to take out, and those to put in their place.
pub struct Splice {
    old: SmallVec<[Region; 1]>,
    new: SmallVec<[Region; 1]>,
    /// The addresses whose permissions differ between the two.
    pub changed: Range<u64>,
}

fn gaps_in(unmapped: Range<u64>) -> impl Iterator<Item = Gap> {
    WINDOWS.into_iter().enumerate().filter_map(move |(index, window)| {
        let (start, end) = (unmapped.start.max(window.start), unmapped.end.min(window.end));
        (start < end).then(|| (index, end - start, Reverse(end)))
    })
}

impl Layout {
    /// The region or gap around `address`, with the permissions of a region.
    pub fn around(&self, address: u64) -> (Range<u64>, Option<Permissions>) {
        match self.by_start.range(..=address).next_back().map(|(_, region)| region) {
            Some(region) if address < region.end => {
                (region.start..region.end, Some(region.permissions))
            }
            previous => {
                let next = self.by_start.range(address..).next().map_or(u64::MAX, |(&at, _)| at);
                (previous.map_or(0, |previous| previous.end)..next, None)
            }
        }
    }

    fn plan(&self, range: Range<u64>, permissions: Option<Permissions>) -> Splice {
        let before = self.by_start.range(..=range.end).rev().map(|(_, &region)| region);
        let old: SmallVec<_> = before.take_while(|region| region.end >= range.start).collect();
        let before = old.last().map(|&first: &Region| Region { end: range.start, ..first });
        let middle = permissions.map(|permissions| Region {
            start: range.start,
            end: range.end,
            permissions,
        });
        let after = old.first().map(|&last| Region { start: range.end, ..last });
        let mut new = SmallVec::<[Region; 1]>::new();
        for region in [before, middle, after].into_iter().flatten().filter(|r| r.start < r.end) {
            match new.last_mut() {
                Some(last)
                    if (last.end, last.permissions) == (region.start, region.permissions) =>
                {
                    last.end = region.end;
                }
                _ => new.push(region),
            }
        }
        Splice { old, new, changed: range }
    }

    /// Puts the region in, or takes it out. Either way the gap around it and the two beside it trade
    /// places.
    fn toggle(&mut self, region: Region) {
        let was_in = self.by_start.remove(&region.start).is_some();
        let (gap, _) = self.around(region.start);
        let sides = [gap.start..region.start, region.end..gap.end];
        let (gone, come) = if was_in { (&sides[..], &[gap][..]) } else { (&[gap][..], &sides[..]) };
        gone.iter().cloned().flat_map(gaps_in).for_each(|gap| _ = self.gaps.remove(&gap));
        self.gaps.extend(come.iter().cloned().flat_map(gaps_in));
        self.digest ^= FixedState::default().hash_one(region);
        if !was_in {
            self.by_start.insert(region.start, region);
        }
    }

    pub fn swap(&mut self, splice: &mut Splice) {
        splice.old.iter().chain(&splice.new).for_each(|&region| self.toggle(region));
        std::mem::swap(&mut splice.old, &mut splice.new);
    }
}

impl Machine {
    /// Maps `range` or changes its permissions. Its contents stay as they are.
    pub fn map(&mut self, range: Range<u64>, permissions: Permissions) {
        if !range.is_empty() {
            self.record(Change::Layout(self.layout.plan(range, Some(permissions))));
        }
    }

    /// Unmapped memory is kept zero, ready to be mapped again.
    pub fn unmap(&mut self, range: Range<u64>) {
        if !range.is_empty() {
            self.discard(range.clone());
            self.record(Change::Layout(self.layout.plan(range, None)));
        }
    }

    /// The region or gap around `address`, with the permissions of a region.
    pub fn mapping(&self, address: u64) -> (Range<u64>, Option<Permissions>) {
        self.layout.around(address)
    }

    pub fn all_mappings(&self) -> impl Iterator<Item = (Range<u64>, Permissions)> {
        let own = self.layout.by_start.values().filter(|it| !self.is_area_of_cells(it.start));
        own.map(|region| (region.start..region.end, region.permissions))
    }

    pub fn is_unmapped(&self, range: &Range<u64>) -> bool {
        matches!(self.layout.around(range.start), (gap, None) if range.end <= gap.end)
    }

    /// The top of the smallest gap that has room, in the first of the [`WINDOWS`] that has one.
    pub fn free_range(&self, length: u64) -> Option<Range<u64>> {
        let fitting = |window| (window, length, Reverse(u64::MAX))..(window + 1, 0, Reverse(0));
        let mut gaps = (0..WINDOWS.len()).flat_map(|it| self.layout.gaps.range(fitting(it)));
        gaps.next().map(|&(.., Reverse(end))| end - length..end)
    }

    pub fn regions(&self) -> usize {
        self.layout.by_start.len()
    }

    /// The parts of `range` that any path has used, a page at most each. All the rest is zero.
    pub fn touched(&self, range: Range<u64>) -> Vec<Range<u64>> {
        self.note_read(range.start, range.end - range.start);
        self.core.memory.touched(range)
    }
}
