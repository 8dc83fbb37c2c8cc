//! Which memory an access at a set of addresses can touch.
//!
//! A path whose access faults is dead. So an access is clipped to the memory that allows it, and
//! the state learns that its address lay there. That is what bounds a pointer in a widened loop.

use super::arithmetic::binary;
use super::piece::Piece;
use super::set::Set;
use super::state::State;
use super::word::{Origin, Word};
use super::{Allows, Analysis, Extent, Halt, Outcome, fresh};
use crate::isa::BinaryOp;

const MOST_EXTENTS: usize = 1024;
/// Up to this many addresses are all taken seriously, whichever blocks they lie in.
const FEW: u64 = 256;
/// An index with more values than this has no bound that the analysis could find.
const UNBOUNDED: u64 = 1 << 20;
/// So many addresses, over a greater stretch than this, could be anything.
const WILD: u64 = 1 << 42;

/// The address, if the set stands for just one.
pub fn one_place(targets: &Set) -> Option<u64> {
    targets.single().filter(|&at| fresh::slot(at) != Some(fresh::SHARED))
}

impl Analysis<'_> {
    pub fn extent(&self, address: u64) -> Extent {
        let Some(slot) = fresh::slot(address) else {
            let mut extent = self.subject.extent(address);
            if address < fresh::AREA.start {
                extent.range.end = extent.range.end.min(fresh::AREA.start);
            }
            return extent;
        };
        let (around, start) = (fresh::addresses(slot), fresh::start(slot));
        let end = start + self.blocks.get(slot).unwrap_or(&0);
        let (range, allows) = match address {
            _ if address < start => (around.start..start, Allows::Nothing),
            _ if address < end => (start..end, Allows::Writing),
            _ => (end..around.end, Allows::Nothing),
        };
        Extent { range, allows, is_block: allows == Allows::Writing }
    }

    /// The addresses of `piece` that allow an access, by extent.
    pub fn allowed(&mut self, piece: Piece, access: Allows) -> Outcome<Vec<Piece>> {
        let (mut parts, mut rest) = (Vec::new(), piece.within(0, u64::MAX - 1));
        for _ in 0..MOST_EXTENTS {
            let Some(piece) = rest else { return Ok(parts) };
            let Extent { range, allows, .. } = self.extent(piece.low);
            parts.extend(piece.within(0, range.end - 1).filter(|_| allows >= access));
            rest = piece.within(range.end, u64::MAX - 1).filter(|_| range.end < u64::MAX);
            self.words.work += 1;
        }
        Err(Halt::Lost)
    }

    /// Where a run of accesses from `address` upwards must stop, or else `limit`.
    pub fn reach(&mut self, mut address: u64, limit: u64, access: Allows) -> u64 {
        while address < limit {
            let extent = self.extent(address);
            if extent.allows < access {
                return address;
            }
            address = extent.range.end;
            self.words.work += 1;
        }
        limit
    }

    /// The heap blocks that `address` starts in, if it is a pointer plus an index whose bound is
    /// unknown or guessed. To leave them would be an overflow.
    fn home(&self, state: &State, address: Word) -> Option<Set> {
        let Origin::Binary(BinaryOp::Add, a, b) = self.words.origin(address) else { return None };
        let is_counted = self.words.is_from_loop(a) || self.words.is_from_loop(b);
        let (a, b) = (self.set(state, a), self.set(state, b));
        let (pointers, index) = if a.min() > b.min() { (a, b) } else { (b, a) };
        if !(is_counted || index.count() >= UNBOUNDED) || index.max() > WILD {
            return None;
        }
        let block = |pointer: Piece| {
            let Extent { range, is_block, .. } = self.extent(pointer.low);
            let starts_inside = range.contains(&pointer.high.checked_add(index.min())?);
            (is_block && starts_inside).then(|| Piece::new(range.start, range.end - 1, 1))
        };
        pointers.pieces().map(block).collect()
    }

    /// The values of `base + offset` at which an access does not fault.
    pub fn targets(
        &mut self,
        state: &mut State,
        (base, offset): (Word, u64),
        access: Allows,
    ) -> Outcome<Set> {
        if let Some(base) = self.single(state, base) {
            let address = base.wrapping_add(offset);
            let is_allowed = self.extent(address).allows >= access;
            return is_allowed.then(|| Set::one(address)).ok_or(Halt::Dead);
        }
        // An index may have been scaled before the branch that checks it.
        self.view(state).refresh(base).ok_or(Halt::Dead)?;
        let offset = Set::one(offset);
        let mut addresses = binary(BinaryOp::Add, &self.set(state, base), &offset);
        if addresses.count() > FEW
            && let Some(home) = self.home(state, base)
        {
            addresses = addresses.meet(&home);
        }
        let mut targets = Set::default();
        for piece in addresses.pieces() {
            if piece.length() > WILD && piece.count() >= UNBOUNDED {
                return Err(Halt::Lost);
            }
            targets.extend(self.allowed(piece, access)?);
        }
        let bases = binary(BinaryOp::Sub, &targets.clone().coarsened(16), &offset);
        self.view(state).narrow(base, bases).ok_or(Halt::Dead)?;
        Ok(targets)
    }
}
