//! Which addresses are mapped, and with what permissions.

use std::ops::Range;

use smallvec::SmallVec;

use super::Machine;
use super::trace::Change;
use crate::program::Permissions;

#[derive(Clone, Copy, Hash)]
struct Region {
    start: u64,
    end: u64,
    permissions: Permissions,
}

/// Disjoint regions in ascending order. Neighbours with equal permissions are joined.
#[derive(Default, Hash)]
pub struct Layout(Vec<Region>);

/// A journal entry: `regions` take the place of `count` regions from `index` on.
pub struct Splice {
    index: usize,
    count: usize,
    regions: SmallVec<[Region; 2]>,
    /// The addresses whose permissions differ between the two.
    pub changed: Range<u64>,
}

impl Layout {
    /// The region or gap around `address`, with the permissions of a region.
    pub fn around(&self, address: u64) -> (Range<u64>, Option<Permissions>) {
        let index = self.0.partition_point(|region| region.end <= address);
        match self.0.get(index) {
            Some(region) if region.start <= address => {
                (region.start..region.end, Some(region.permissions))
            }
            next => {
                let start = index.checked_sub(1).map_or(0, |previous| self.0[previous].end);
                (start..next.map_or(u64::MAX, |next| next.start), None)
            }
        }
    }

    fn plan(&self, range: Range<u64>, permissions: Option<Permissions>) -> Splice {
        let index = self.0.partition_point(|region| region.end < range.start);
        let touching = &self.0[index..self.0.partition_point(|region| region.start <= range.end)];
        let before = touching.first().map(|&first| Region { end: range.start, ..first });
        let new = permissions.map(|permissions| Region {
            start: range.start,
            end: range.end,
            permissions,
        });
        let after = touching.last().map(|&last| Region { start: range.end, ..last });
        let mut regions = SmallVec::<[Region; 2]>::new();
        for region in [before, new, after].into_iter().flatten().filter(|r| r.start < r.end) {
            match regions.last_mut() {
                Some(last)
                    if (last.end, last.permissions) == (region.start, region.permissions) =>
                {
                    last.end = region.end;
                }
                _ => regions.push(region),
            }
        }
        Splice { index, count: touching.len(), regions, changed: range }
    }

    pub fn swap(&mut self, splice: &mut Splice) {
        let incoming = std::mem::take(&mut splice.regions);
        let replaced = splice.index..splice.index + splice.count;
        splice.count = incoming.len();
        splice.regions = self.0.splice(replaced, incoming).collect();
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

    pub fn is_unmapped(&self, range: &Range<u64>) -> bool {
        matches!(self.layout.around(range.start), (gap, None) if range.end <= gap.end)
    }

    pub fn regions(&self) -> usize {
        self.layout.0.len()
    }
}
