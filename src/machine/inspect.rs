//! What an analysis may ask of the machine, with no effect on it.

use super::Machine;
use super::access::{Access, Status};
use crate::analysis::{Allows, Extent};
use crate::isa::{Reg, Size};

impl Machine {
    /// The stretch around `address` that allows the same accesses for some input.
    pub fn allowance(&self, address: u64) -> Extent {
        let extent = self.extent(address, Access::Write);
        let faults = |status| matches!(status, Status::Faults(_));
        let allows = match extent.status {
            status if !faults(status) => Allows::Writing,
            _ if !faults(self.extent(address, Access::Read).status) => Allows::Reading,
            _ => Allows::Nothing,
        };
        let is_block =
            self.is_heap(address) && matches!(extent.status, Status::Allowed | Status::Sized(_));
        Extent { range: extent.range, allows, is_block }
    }

    /// Whether an access succeeds whatever the inputs are.
    pub fn surely_allows(&self, address: u64, size: Size, access: Access) -> bool {
        let extent = self.extent(address, access);
        let fits =
            address.is_multiple_of(size.bytes()) && extent.range.end - address >= size.bytes();
        fits && matches!(extent.status, Status::Allowed)
    }

    /// Whether an access through `base` is surely inside the object of that register.
    pub fn surely_reaches(&self, base: Reg, address: u64, size: Size) -> bool {
        self.core.admits(self.hart().tag(base), address, size).is_some()
    }

    /// Whether the instruction at `pc` indexes a variable, and may leave that.
    pub fn is_indexed(&self, pc: u64) -> bool {
        self.core.is_indexed(pc)
    }

    /// Whether the bytes of an aligned word that `mask` has bits for are written for every input.
    pub fn is_written(&self, word: u64, mask: u8) -> bool {
        self.shadow(word).written & mask == mask
    }

    /// The starts of the live heap blocks from `low` to `high`.
    pub fn live_blocks(&self, low: u64, high: u64) -> impl Iterator<Item = u64> {
        let blocks = &self.heap.blocks[..self.heap.after(high)];
        let blocks = &blocks[blocks.partition_point(|block| block.start < low)..];
        blocks.iter().filter(|block| !block.freed).map(|block| block.start)
    }
}
