//! Stretches of memory that hold unknown bytes, and tell whether any path has read them.
//!
//! The fast path never loads an unknown byte, so only the general accesses need to look here.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use super::Machine;

/// Where each wire lies, at ascending addresses. They are numbered from 0.
pub type Wires = Rc<[Range<u64>]>;

#[derive(Default)]
pub struct Tripwires {
    is_tripped: Vec<Cell<bool>>,
    /// The numbers of those that have been tripped and not yet taken.
    tripped: RefCell<Vec<usize>>,
}

impl Tripwires {
    pub fn take_tripped(&mut self) -> Vec<usize> {
        self.tripped.take()
    }
}

impl Machine {
    /// Lays the wires for the running path, or moves them.
    pub fn lay_wires(&mut self, wires: Wires) {
        self.tripwires.is_tripped.resize_with(wires.len(), Cell::default);
        self.core.hart.wires = Some(wires).filter(|it| !it.is_empty());
    }

    #[inline]
    pub(super) fn trip(&self, address: u64, length: u64) {
        let end = address.saturating_add(length);
        if let Some(wires) = self.hart().wires.as_ref().filter(|it| it[0].start < end) {
            self.trip_within(wires, address..end);
        }
    }

    /// String code loads whole aligned words, and so the start of whatever follows its string. A
    /// word that only reaches into a wire therefore counts only if a register points to that part.
    #[inline(never)]
    fn trip_within(&self, wires: &Wires, read: Range<u64>) {
        let Tripwires { is_tripped, tripped } = &self.tripwires;
        let first = wires.partition_point(|wire| wire.end <= read.start);
        let near = wires[first..].iter().take_while(|wire| wire.start < read.end);
        for ((wire, is_tripped), number) in near.zip(&is_tripped[first..]).zip(first..) {
            let overlap = wire.start.max(read.start)..wire.end.min(read.end);
            let is_aligned_word = read.start.is_multiple_of(8) && read.end - read.start == 8;
            let is_meant = || {
                !is_aligned_word
                    || wire.contains(&read.start)
                    || self.hart().registers.iter().any(|word| overlap.contains(word))
            };
            if !is_tripped.get() && !overlap.is_empty() && is_meant() {
                is_tripped.set(true);
                tripped.borrow_mut().push(number);
            }
        }
    }
}
