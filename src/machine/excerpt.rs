//! How a path differs from one of its ancestors, read off the trace. Memory is never scanned.

use std::collections::BTreeMap;

use super::calls::Frame;
use super::heap::Block;
use super::trace::{Change, Segment};
use super::{Byte, Hart, Machine, Shadow};
use crate::decide::Guard;

/// One aligned word of memory.
pub type Word = [Byte; 8];

/// It holds terms but is no root, so it must not outlive the slice.
pub struct Excerpt {
    pub(super) hart: Hart,
    /// Each word that was written, as it was in the ancestor and as it is now.
    pub(super) words: BTreeMap<u64, (Word, Word)>,
    /// The same for their shadows, if there are any.
    pub(super) shadows: BTreeMap<u64, (Shadow, Shadow)>,
    /// The frames on top of those that the ancestor has too.
    pub(super) frames: Vec<Frame>,
    pub(super) allocated: Vec<Block>,
    /// The indices of older blocks, in ascending order.
    pub(super) freed: Vec<usize>,
    pub(super) has_mapped: bool,
    pub(super) guard: Guard,
}

impl Machine {
    /// `segments` are in effect, and lead from the ancestor to now.
    pub fn excerpt(&self, segments: &[&Segment]) -> Excerpt {
        let memory = &self.core.memory;
        let (mut words, mut shadows) = (BTreeMap::new(), BTreeMap::new());
        for entry in segments.iter().flat_map(|segment| &segment.words) {
            let (address, before, shadow) = memory.decode(entry);
            if self.core.shadows.is_on {
                shadows.entry(address).or_insert_with(|| (shadow, memory.shadow(address)));
            }
            words.entry(address).or_insert_with(|| (before, memory.word(address)));
        }
        let (mut kept_frames, mut older_blocks) = (self.hart().depth, self.heap.blocks.len());
        let (mut freed, mut has_mapped) = (Vec::new(), false);
        for change in segments.iter().flat_map(|segment| &segment.changes) {
            match *change {
                Change::Frame(depth, _) => kept_frames = kept_frames.min(depth),
                Change::Layout(_) => has_mapped = true,
                Change::Grown(ref growth) => older_blocks -= growth.blocks,
                Change::Freed(index) => freed.push(index),
                Change::Block(_) | Change::Quarantined(_) => {}
            }
        }
        freed.retain(|&index| index < older_blocks);
        freed.sort_unstable();
        Excerpt {
            hart: self.hart().clone(),
            words,
            shadows,
            frames: self.frames().skip(kept_frames).copied().collect(),
            allocated: self.heap.blocks[older_blocks..].to_vec(),
            freed,
            has_mapped,
            guard: self.guard(segments),
        }
    }

    /// Only what the path has assumed.
    pub fn guard(&self, segments: &[&Segment]) -> Guard {
        self.solver.guard(segments.iter().map(|segment| &segment.facts))
    }
}
