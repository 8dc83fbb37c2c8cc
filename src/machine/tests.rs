//! Memory, mappings and their trace against a plain map of bytes that is copied at each fork.

use std::ops::Range;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::decide::Settings;
use crate::expr::{Domain, Value};
use crate::isa::Size;
use crate::program::Permissions;
use crate::trail::Tree;

/// A few words on each side of a page boundary.
const BASE: u64 = 0x10_000 - 24;
const SPAN: u64 = 48;
/// What the two unknown words are in the witness.
const UNKNOWNS: [u64; 2] = [0x0807_0605_0403_0201, 0xf8f7_f6f5_f4f3_f2f1];

#[derive(Clone, Debug)]
enum Action {
    Store { at: u64, size: Size, value: Result<u64, usize> },
    Load { at: u64, size: Size },
    Copy { to: u64, from: u64, length: u64 },
    Map { range: Range<u64>, write: bool },
    Unmap(Range<u64>),
    Fork,
    Switch(prop::sample::Index),
}

fn action() -> impl Strategy<Value = Action> {
    let place = || {
        (
            0..SPAN - 8,
            prop::sample::select(&[Size::Byte, Size::Half, Size::Word, Size::Double]),
            any::<bool>(),
        )
    };
    let place = move || {
        place().prop_map(|(at, size, aligned)| {
            (if aligned { at & !(size.bytes() - 1) } else { at }, size)
        })
    };
    let range = || (0..SPAN, 0..SPAN).prop_map(|(a, b)| a.min(b)..a.max(b));
    let value = prop_oneof![any::<u64>().prop_map(Ok), (0..2usize).prop_map(Err)];
    prop_oneof![
        8 => (place(), value).prop_map(|((at, size), value)| Action::Store { at, size, value }),
        8 => place().prop_map(|(at, size)| Action::Load { at, size }),
        2 => (0..SPAN / 2, 0..SPAN / 2, 0..SPAN / 2).prop_map(|(to, from, length)| Action::Copy { to, from, length }),
        3 => (range(), prop::bool::weighted(0.8)).prop_map(|(range, write)| Action::Map { range, write }),
        1 => range().prop_map(Action::Unmap),
        // This leaves both pages blank, so they are given back.
        1 => Just(Action::Unmap(0..SPAN)),
        1 => Just(Action::Map { range: 0..SPAN, write: true }),
        2 => Just(Action::Fork),
        2 => any::<prop::sample::Index>().prop_map(Action::Switch),
    ]
}

/// Each byte, and whether it is mapped and writable.
type Plain = [(u8, Option<bool>); SPAN as usize];

fn part(plain: &mut Plain, start: u64, length: u64) -> &mut [(u8, Option<bool>)] {
    &mut plain[start as usize..][..length as usize]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_path_sees_its_own_bytes_and_permissions(actions in prop::collection::vec(action(), 1..200)) {
        let mut machine = Machine::new(Solver::new(Settings::default()), Checks::default());
        let unknowns = UNKNOWNS.map(|word| machine.solver.declare(Domain::new(word, word.wrapping_add(1 << 57), 1)));
        let (mut tree, mut waiting) = (Tree::default(), Vec::new());
        let mut plain: Plain = [(0, None); SPAN as usize];
        for action in actions {
            match action {
                Action::Store { at, size, value } => {
                    let stored = value.map_or_else(|index| unknowns[index], Value::Known);
                    let cells = part(&mut plain, at, size.bytes());
                    let is_allowed = cells.iter().all(|cell| cell.1 == Some(true));
                    prop_assert_eq!(machine.store(Value::Known(BASE + at), size, stored).is_ok(), is_allowed);
                    let bytes = value.unwrap_or_else(|index| UNKNOWNS[index]).to_le_bytes();
                    cells.iter_mut().zip(bytes).filter(|_| is_allowed).for_each(|(cell, byte)| cell.0 = byte);
                }
                Action::Load { at, size } => {
                    let loaded = machine.load(Value::Known(BASE + at), size).ok();
                    let mut cells = part(&mut plain, at, size.bytes()).iter().rev();
                    let expected = cells.try_fold(0, |word, cell| cell.1.map(|_| word << 8 | u64::from(cell.0)));
                    prop_assert_eq!(loaded.map(|value| machine.solver.example(value)), expected);
                }
                Action::Copy { to, from, length } => {
                    machine.copy(BASE + to, BASE + from, length);
                    let source = part(&mut plain, from, length).to_vec();
                    part(&mut plain, to, length).iter_mut().zip(source).for_each(|(cell, old)| cell.0 = old.0);
                }
                Action::Map { range, write } => {
                    machine.map(BASE + range.start..BASE + range.end, Permissions { write, ..Permissions::READ_WRITE });
                    range.for_each(|at| plain[at as usize].1 = Some(write));
                }
                Action::Unmap(range) => {
                    machine.unmap(BASE + range.start..BASE + range.end);
                    range.for_each(|at| plain[at as usize] = (0, None));
                }
                Action::Fork => waiting.push((tree.fork(&mut machine), plain)),
                Action::Switch(index) => {
                    waiting.push((tree.current(), plain));
                    let leaf;
                    (leaf, plain) = waiting.swap_remove(index.index(waiting.len()));
                    tree.switch(&mut machine, leaf);
                }
            }
        }
    }
}

#[test]
fn every_path_sees_its_own_blocks() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut machine =
        Machine::new(Solver::new(Settings::default()), Kind::HEAP.into_iter().collect());
    let (mut tree, mut waiting) = (Tree::default(), Vec::new());
    // The address of each block, and its first word unless it is freed.
    let mut plain: Vec<(u64, Option<u64>)> = Vec::new();
    for _ in 0..3000 {
        match rng.u8(..10) {
            0..4 => {
                // The large ones push others out of the quarantine.
                let (size, word) = (if rng.bool() { 24 } else { 300_000 }, rng.u64(..));
                let address = machine.allocate(Value::Known(size), size, 1).unwrap();
                machine.poke(address, Size::Double, Value::Known(word));
                plain.push((address, Some(word)));
            }
            4..8 => {
                let live: Vec<_> = plain.iter_mut().filter(|block| block.1.is_some()).collect();
                if let Some((address, word)) = rng.choice(live) {
                    machine.free(*address);
                    *word = None;
                }
            }
            8 => waiting.push((tree.fork(&mut machine), plain.clone(), machine.heap_digest())),
            _ => {
                waiting.push((tree.current(), plain, machine.heap_digest()));
                let (leaf, digest);
                (leaf, plain, digest) = waiting.swap_remove(rng.usize(..waiting.len()));
                tree.switch(&mut machine, leaf);
                assert_eq!(machine.heap_digest(), digest);
            }
        }
        assert_eq!(machine.heap.blocks.len(), plain.len());
        for &(address, word) in &plain {
            let loaded = machine.load(Value::Known(address), Size::Double).ok();
            assert_eq!(loaded.and_then(Value::known), word);
        }
    }
}
