//! The abstract words against plain arithmetic, on sets that are small enough to enumerate.

use fastrand::Rng;

use super::narrow::Narrowed;
use super::set::{SIGN, Set, wrapping};
use super::word::{View, Word, Words};
use crate::isa::{self, Alu, BinaryOp, Concrete};

const EDGES: [u64; 8] = [0, 0, 255, 1 << 31, 1 << 32, !0x7fff_ffff, SIGN, 0x12_3456_789a];

fn random_set(rng: &mut Rng) -> Set {
    let pieces = |_| {
        let low = EDGES[rng.usize(..EDGES.len())].wrapping_add_signed(rng.i64(-20..40));
        let step = [1, 1, 2, 3, 8, 24, 1 << 30, 1 << 59][rng.usize(..8)];
        wrapping(low, step * [0, 0, 1, 5, 20][rng.usize(..5)], step)
    };
    (0..2).flat_map(pieces).collect()
}

/// A word, and one of its values.
fn random_word(rng: &mut Rng, words: &mut Words) -> (Word, u64) {
    let set = match rng.u8(..4) {
        0 => Set::one([1, 2, 12, 32, 0xff, 0xffff_ffff, u64::MAX][rng.usize(..7)]),
        1 => Set::between(0, rng.u64(..300)),
        _ => random_set(rng),
    };
    let piece = set.pieces().nth(rng.usize(..set.pieces().len())).unwrap();
    (words.among(set), piece.low + rng.u64(..piece.count()) * piece.step)
}

#[test]
fn results_and_what_comparisons_teach_hold_for_the_real_values() {
    const COMMON: [Alu; 8] =
        [Alu::Add, Alu::AddW, Alu::Sub, Alu::And, Alu::Sll, Alu::Srl, Alu::Mul, Alu::Sltu];
    for seed in 0..4000 {
        let (mut rng, mut words) = (Rng::with_seed(seed), Words::default());
        let mut all: Vec<_> = (0..4).map(|_| random_word(&mut rng, &mut words)).collect();
        let mut view = View { words: &mut words, narrowed: &mut Narrowed::default() };
        for _ in 0..6 {
            let ops: &[Alu] = if rng.bool() { &COMMON } else { &Alu::ALL };
            let (op, (a, x), (b, y)) =
                (ops[rng.usize(..ops.len())], all[rng.usize(..all.len())], all[rng.usize(..4)]);
            let (result, z) = (isa::alu(&mut view, op, a, b), isa::alu(&mut Concrete, op, x, y));
            all.push((result, z));
            if rng.u8(..3) == 0 {
                let op = [BinaryOp::Eq, BinaryOp::ULess, BinaryOp::SLess][rng.usize(..3)];
                let (c, w) = all[rng.usize(..all.len())];
                assert!(view.assume(op, result, c, op.apply(z, w) == 1).is_some(), "seed {seed}");
            }
            for &(word, value) in &all {
                assert!(view.refresh(word).is_some(), "seed {seed}");
                assert!(view.set(word).contains(value), "seed {seed}: {op:?} {x:#x} {y:#x}");
            }
        }
    }
}
