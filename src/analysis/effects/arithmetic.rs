//! The operations on [`Set`]s. Those that addresses and counters are made with keep any stride;
//! the rest go through [`Range::of`].

use smallvec::SmallVec;

use super::fresh;
use super::piece::{Piece, common_step};
use super::set::{SIGN, Set, wrapping};
use crate::expr::{Kind, Range};
use crate::isa::{BinaryOp, low_mask};

/// A result has this many pieces at most, unless an operand has more.
const MOST_PIECES: usize = 4;
/// Up to this many pairs of values are simply tried.
const FEW: u64 = 4;

type Pieces = SmallVec<[Piece; MOST_PIECES]>;

pub fn binary(op: BinaryOp, a: &Set, b: &Set) -> Set {
    match op {
        BinaryOp::Eq | BinaryOp::ULess | BinaryOp::SLess => {
            let possible = |holds: &bool| compared(op, a, b, *holds).is_some();
            [false, true]
                .into_iter()
                .filter(possible)
                .map(|holds| Piece::one(holds.into()))
                .collect()
        }
        _ if fresh::is_in(a) || fresh::is_in(b) => fresh::binary(op, a, b),
        _ => of_numbers(op, a, b),
    }
}

/// As [`binary`], but it takes provisional addresses at their word.
pub fn of_numbers(op: BinaryOp, a: &Set, b: &Set) -> Set {
    let most = MOST_PIECES.max(a.pieces().len()).max(b.pieces().len());
    if a.pieces().len().min(b.pieces().len()) > MOST_PIECES {
        let [a, b] = [a, b].map(|set| set.clone().coarsened(MOST_PIECES));
        return of_numbers(op, &a, &b);
    }
    let mut result = Pieces::new();
    for a in a.pieces() {
        b.pieces().for_each(|b| add_results(&mut result, op, a, b));
    }
    Set::from_iter(result).coarsened(most)
}

fn add_results(result: &mut Pieces, op: BinaryOp, a: Piece, b: Piece) {
    use BinaryOp::*;
    let commutes = matches!(op, Mul | And | Or | Xor);
    let (a, b) = if commutes && a.single().is_some() { (b, a) } else { (a, b) };
    let summed = |low: u64| {
        progression(low, a.length().checked_add(b.length()), common_step(a.step, b.step))
    };
    match (op, b.single()) {
        (Add, _) => result.extend(summed(a.low.wrapping_add(b.low))),
        (Sub, _) => result.extend(summed(a.low.wrapping_sub(b.high))),
        (Mul, Some(factor)) => result.extend(scaled(a, factor)),
        (Shl, Some(by)) => result.extend(scaled(a, 1 << (by & 63))),
        (LShr | AShr, Some(by)) => {
            let halves = [a.within(0, SIGN - 1), a.within(SIGN, u64::MAX)];
            result.extend(halves.into_iter().flatten().map(|half| shifted(op, half, by & 63)));
        }
        (And, Some(mask)) if mask & mask.wrapping_add(1) == 0 => result.extend(masked(a, mask)),
        (Or | Xor, Some(0)) => result.extend([a]),
        (Xor, Some(u64::MAX)) => result.extend([Piece { low: !a.high, high: !a.low, ..a }]),
        _ if a.count().saturating_mul(b.count()) <= FEW => {
            let with = |a| b.values().map(move |b| Piece::one(op.apply(a, b)));
            result.extend(a.values().flat_map(with));
        }
        _ => {
            let range = Range::of(Kind::Binary(op), [a.range(), b.range(), Range::ANY]);
            result.extend(Set::from(range).pieces());
        }
    }
}

/// `length` is None if it is 2^64 or more.
fn progression(low: u64, length: Option<u64>, step: u64) -> impl Iterator<Item = Piece> {
    let Some(length) = length else {
        let all = Piece::aligned(low, step, u64::MAX);
        return wrapping(all.low, all.length(), all.step);
    };
    wrapping(low, length, step)
}

fn scaled(a: Piece, factor: u64) -> impl Iterator<Item = Piece> {
    let (first, size) =
        if factor < SIGN { (a.low, factor) } else { (a.high, factor.wrapping_neg()) };
    progression(first.wrapping_mul(factor), a.length().checked_mul(size), a.step.wrapping_mul(size))
}

/// All of `a` has one sign.
fn shifted(op: BinaryOp, a: Piece, by: u64) -> Piece {
    let step = if u64::from(a.step.trailing_zeros()) >= by { a.step >> by } else { 1 };
    Piece::new(op.apply(a.low, by), op.apply(a.high, by), step)
}

/// `mask` is a run of low bits.
fn masked(a: Piece, mask: u64) -> impl Iterator<Item = Piece> {
    let parts = if a.length() > mask {
        [Some(Piece::aligned(a.low, a.step, mask)), None]
    } else {
        let next = (a.low | mask).checked_add(1);
        [a.within(0, a.low | mask), next.and_then(|next| a.within(next, u64::MAX))]
    };
    parts.into_iter().flatten().map(move |a| Piece { low: a.low & mask, high: a.high & mask, ..a })
}

/// Whether every value is its low `bits` bits, sign-extended.
pub fn fits_signed(a: &Set, bits: u32) -> bool {
    let most = low_mask(bits - 1);
    a.pieces().all(|piece| piece.high <= most || piece.low >= !most)
}

pub fn sign_extended(a: &Set, bits: u32) -> Set {
    let (mask, most) = (low_mask(bits), low_mask(bits - 1));
    let halves = |a: Piece| {
        let extended = |a: Piece| Piece { low: a.low | !mask, high: a.high | !mask, ..a };
        [a.within(0, most), a.within(most + 1, mask).map(extended)]
    };
    let low = binary(BinaryOp::And, a, &Set::one(mask));
    low.pieces().flat_map(halves).flatten().collect()
}

/// What is left of the operands of a comparison that `holds` or not. None if that cannot be.
pub fn compared(op: BinaryOp, a: &Set, b: &Set, holds: bool) -> Option<[Set; 2]> {
    let without = |own: &Set, other: &Set| other.single().map_or(own.clone(), |it| own.without(it));
    let origin = if op == BinaryOp::SLess { SIGN } else { 0 };
    let parts = match (op, holds) {
        _ if !fresh::are_comparable(op, a, b) => [a.clone(), b.clone()],
        (BinaryOp::Eq, true) => [a.meet(b), b.meet(a)],
        (BinaryOp::Eq, false) => [without(a, b), without(b, a)],
        (_, true) => ordered(a, b, origin, 1)?,
        (_, false) => {
            let [b, a] = ordered(b, a, origin, 0)?;
            [a, b]
        }
    };
    parts.iter().all(|part| !part.is_empty()).then_some(parts)
}

/// The parts for which `a + margin <= b`, in the order that starts at `origin`.
fn ordered(a: &Set, b: &Set, origin: u64, margin: u64) -> Option<[Set; 2]> {
    let least = (a.ends(origin).0 ^ origin).checked_add(margin)? ^ origin;
    let most = (b.ends(origin).1 ^ origin).checked_sub(margin)? ^ origin;
    Some([a.within(origin, most), b.within(least, origin.wrapping_sub(1))])
}
