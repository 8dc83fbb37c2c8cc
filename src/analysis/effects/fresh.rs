//! Provisional addresses, for the blocks that the piece allocates.
//!
//! Where such a block will lie depends on the path, so it gets a slot of its own, high in the
//! heap's area. An address there is good for offsets and for comparisons within its block. For any
//! other use it stands for every address of the heap with the same alignment.

use std::ops::Range;

use super::arithmetic::of_numbers;
use super::piece::{Piece, common_step};
use super::set::Set;
use crate::isa::BinaryOp;

/// All blocks lie here, and those that exist already lie below [`AREA`].
pub const HEAP: Range<u64> = 1 << 40..1 << 46;
pub const AREA: Range<u64> = 1 << 44..HEAP.end;
const SLOT: u64 = 1 << 38;
const ALIGNMENT: u64 = 16;
/// The slot that stands for any number of blocks, so that a loop that allocates can settle.
pub const SHARED: usize = 0;

/// A block starts in the middle of its slot, so that a pointer may pass either end of it.
pub fn start(slot: usize) -> u64 {
    AREA.start + slot as u64 * SLOT + SLOT / 2
}

pub fn slot(address: u64) -> Option<usize> {
    AREA.contains(&address).then(|| ((address - AREA.start) / SLOT) as usize)
}

pub fn addresses(slot: usize) -> Range<u64> {
    start(slot) - SLOT / 2..start(slot) + SLOT / 2
}

/// Whether the piece may stand for an address that is not among its words.
fn is_provisional(piece: Piece) -> bool {
    let has_whole_heap = || {
        piece.low <= HEAP.start && piece.high >= HEAP.end && ALIGNMENT.is_multiple_of(piece.step)
    };
    piece.high >= AREA.start && piece.low < AREA.end && !has_whole_heap()
}

pub fn is_in(set: &Set) -> bool {
    set.pieces().any(is_provisional)
}

fn slots(piece: Piece) -> [Option<usize>; 2] {
    [slot(piece.low), slot(piece.high)]
}

fn are_in_one_block(a: &Set, b: &Set) -> bool {
    let first = slot(a.min()).filter(|&slot| slot != SHARED);
    first.is_some() && [a.max(), b.min(), b.max()].into_iter().all(|end| slot(end) == first)
}

/// Whether the words of two sets compare as the addresses that they stand for.
pub fn are_comparable(op: BinaryOp, a: &Set, b: &Set) -> bool {
    let has = |set: &Set, area: Range<u64>| !set.within(area.start, area.end - 1).is_empty();
    !(is_in(a) || is_in(b))
        || !(has(a, HEAP) && has(b, HEAP))
        || are_in_one_block(a, b)
        || op == BinaryOp::Eq && !(has(a, addresses(SHARED)) && has(b, addresses(SHARED)))
}

/// An operation on sets of which at least one has provisional addresses.
pub fn binary(op: BinaryOp, a: &Set, b: &Set) -> Set {
    let (a, b) = if op == BinaryOp::Add && is_in(b) { (b, a) } else { (a, b) };
    if op == BinaryOp::Sub && are_in_one_block(a, b) {
        return of_numbers(op, a, b);
    }
    if !matches!(op, BinaryOp::Add | BinaryOp::Sub) || is_in(b) {
        return of_numbers(op, &blurred(a), &blurred(b));
    }
    let moved = |piece: Piece| {
        let moved = of_numbers(op, &piece.into(), b);
        let stays = !is_provisional(piece) || moved.pieces().all(|to| slots(to) == slots(piece));
        if stays { moved } else { of_numbers(op, &blurred(&piece.into()), b) }
    };
    a.pieces().map(moved).fold(Set::default(), |all, set| all.union(&set))
}

/// With every address that the provisional ones may turn out to be.
fn blurred(set: &Set) -> Set {
    let blur = |piece: Piece| {
        let step = common_step(piece.step, ALIGNMENT);
        piece.hull(Piece::new(
            HEAP.start - ALIGNMENT + piece.low % step,
            HEAP.end + ALIGNMENT,
            step,
        ))
    };
    set.pieces().map(|piece| if is_provisional(piece) { blur(piece) } else { piece }).collect()
}
