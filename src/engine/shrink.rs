//! Making an input as short and as plain as it can be, while a test of it still holds.
//!
//! This is delta debugging: ever smaller parts are cut out or zeroed. Then each byte that is left
//! is made plainer, and parts are cut together with a length that counts them. All of that is
//! repeated until nothing changes, so no single byte of the result can be cut or zeroed.

use std::hash::BuildHasher;
use std::ops::{ControlFlow, Range};

use foldhash::quality::FixedState;
use hashbrown::HashSet;

use crate::os::Input;

/// What a byte that cannot be zero becomes if it can, in this order.
const PLAIN: &[u8] = b"\0a0 ";
/// Up to this length, every short part is tried with every byte before it as its length.
const SHORT: usize = 128;
const LONGEST_PART: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    Bytes,
    /// It holds no zero.
    Argument,
    /// Drawn values: they are numbers, and each has its place.
    Values,
}

struct Shrinker<'a, B> {
    bytes: Vec<u8>,
    shape: Shape,
    holds: &'a mut dyn FnMut(&[u8]) -> ControlFlow<B, bool>,
    /// Hashes of what has been tried. Most cuts in a run of zeros give the same bytes.
    tried: HashSet<u64>,
}

impl<B> Shrinker<'_, B> {
    /// Whether the change is kept.
    fn tries(&mut self, change: impl FnOnce(&mut Vec<u8>)) -> ControlFlow<B, bool> {
        let mut bytes = self.bytes.clone();
        change(&mut bytes);
        let is_allowed =
            bytes != self.bytes && !(self.shape == Shape::Argument && bytes.contains(&0));
        let is_kept = is_allowed
            && self.tried.insert(FixedState::default().hash_one(&bytes))
            && (self.holds)(&bytes)?;
        if is_kept {
            self.bytes = bytes;
        }
        ControlFlow::Continue(is_kept)
    }

    fn cuts(&mut self, part: Range<usize>) -> ControlFlow<B, bool> {
        match self.shape {
            Shape::Values => ControlFlow::Continue(false),
            _ => self.tries(|bytes| drop(bytes.drain(part))),
        }
    }

    fn halve(&mut self) -> ControlFlow<B> {
        let blank = PLAIN[usize::from(self.shape == Shape::Argument)];
        let mut size = self.bytes.len().next_power_of_two();
        while size > 0 {
            let mut may_cut = true;
            for start in (0..self.bytes.len()).step_by(size).rev() {
                let part = start..self.bytes.len().min(start + size);
                let is_blank = self.bytes[part.clone()].iter().all(|&byte| byte == blank);
                let was_cut = (may_cut || !is_blank) && self.cuts(part.clone())?;
                if !was_cut && !is_blank {
                    self.tries(|bytes| bytes[part].fill(blank))?;
                }
                // To cut the blank part before this one would give the same bytes.
                may_cut = was_cut || !is_blank;
            }
            size /= 2;
        }
        ControlFlow::Continue(())
    }

    /// Text stays text, and any other byte is taken for a number and lowered.
    fn simplify(&mut self, at: usize) -> ControlFlow<B> {
        let (byte, is_number) = (self.bytes[at], self.shape == Shape::Values);
        for &plain in PLAIN[..if is_number { 1 } else { PLAIN.len() }].iter() {
            if plain == byte || self.tries(|bytes| bytes[at] = plain)? {
                break;
            }
        }
        let mut least = 1;
        while least < self.bytes[at] && (is_number || !(b' '..=b'~').contains(&self.bytes[at])) {
            let middle = least + (self.bytes[at] - least) / 2;
            if !self.tries(|bytes| bytes[at] = middle)? {
                least = middle + 1;
            }
        }
        ControlFlow::Continue(())
    }

    /// Cuts a part at any offset, as a pair of brackets needs, or else with a length before it.
    fn cut_record(&mut self, part: Range<usize>) -> ControlFlow<B> {
        if part.end > self.bytes.len() || self.cuts(part.clone())? {
            return ControlFlow::Continue(());
        }
        let size = part.len() as u8;
        for at in (0..part.start).rev() {
            let shorten = |bytes: &mut Vec<u8>| {
                bytes[at] -= size;
                bytes.drain(part.clone());
            };
            let may_be_length =
                (part.end - at - 1..=self.bytes.len()).contains(&self.bytes[at].into());
            if may_be_length && self.tries(shorten)? {
                break;
            }
        }
        ControlFlow::Continue(())
    }

    fn run(&mut self) -> ControlFlow<B> {
        self.halve()?;
        (0..self.bytes.len()).try_for_each(|at| self.simplify(at))?;
        if self.shape != Shape::Values && self.bytes.len() <= SHORT {
            for size in (1..=LONGEST_PART).rev() {
                (0..self.bytes.len()).rev().try_for_each(|at| self.cut_record(at..at + size))?;
            }
        }
        ControlFlow::Continue(())
    }
}

fn parts(input: &mut Input) -> impl Iterator<Item = (&mut Vec<u8>, Shape)> {
    let files = input.files.iter_mut().map(|(_, bytes)| bytes);
    let streams = [&mut input.stdin].into_iter().chain(files).map(|it| (it, Shape::Bytes));
    let args = input.args.iter_mut().map(|it| (it, Shape::Argument));
    streams.chain(args).chain([(&mut input.values, Shape::Values)])
}

/// `input` is always the best so far, also when `holds` breaks off the search.
pub fn shrink<B>(
    input: &mut Input,
    mut holds: impl FnMut(&Input) -> ControlFlow<B, bool>,
) -> ControlFlow<B> {
    let count = parts(input).count();
    let mut unchanged = 0;
    for index in (0..count).cycle() {
        if unchanged == count {
            break;
        }
        let mut candidate = input.clone();
        let (bytes, shape) = parts(input).nth(index).expect("the parts stay");
        let mut holds = |bytes: &[u8]| {
            bytes.clone_into(parts(&mut candidate).nth(index).expect("the parts stay").0);
            holds(&candidate)
        };
        let mut shrinker =
            Shrinker { bytes: bytes.clone(), shape, holds: &mut holds, tried: HashSet::new() };
        let flow = shrinker.run();
        unchanged = if shrinker.bytes == *bytes { unchanged + 1 } else { 0 };
        *bytes = shrinker.bytes;
        flow?;
    }
    ControlFlow::Continue(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shrunk(stdin: &[u8], holds: impl Fn(&[u8]) -> bool) -> (Vec<u8>, usize) {
        assert!(holds(stdin));
        let (mut input, mut runs) = (Input { stdin: stdin.into(), ..Input::default() }, 0);
        let ControlFlow::<std::convert::Infallible>::Continue(()) = shrink(&mut input, |it| {
            runs += 1;
            ControlFlow::Continue(holds(&it.stdin))
        });
        (input.stdin, runs)
    }

    fn noise(seed: u64, length: usize) -> Vec<u8> {
        let mut bytes = vec![0; length];
        fastrand::Rng::with_seed(seed).fill(&mut bytes);
        bytes
    }

    #[test]
    fn bytes_at_fixed_offsets_are_all_that_is_left() {
        let bytes = noise(1, 1 << 16);
        let holds = |it: &[u8]| [3, 40_000].iter().all(|&at| it.get(at) == bytes.get(at));
        let (result, runs) = shrunk(&bytes, holds);
        let mut expected = vec![0; 40_001];
        (expected[3], expected[40_000]) = (bytes[3], bytes[40_000]);
        assert!(result == expected && runs < 500, "{runs}");
    }

    #[test]
    fn a_part_is_cut_with_the_length_that_counts_it() {
        let holds = |it: &[u8]| match it {
            [length, rest @ ..] => {
                rest.get(usize::from(*length)..) == Some(b"!") && rest.contains(&b'k')
            }
            [] => false,
        };
        assert_eq!(shrunk(b"\x09abcdkefgh!", holds).0, b"\x01k!");
    }

    #[test]
    fn no_byte_of_the_result_can_be_cut_or_zeroed() {
        for seed in 0..200 {
            let bytes = noise(seed, 1 + seed as usize);
            let sum =
                |it: &[u8]| it.iter().zip(1..).map(|(&byte, at)| at * u64::from(byte)).sum::<u64>();
            let holds = |it: &[u8]| sum(it) % 37 == sum(&bytes) % 37 && it.len() as u64 >= seed % 5;
            let (result, _) = shrunk(&bytes, holds);
            assert!(holds(&result));
            for at in 0..result.len() {
                let (before, after) = (&result[..at], &result[at + 1..]);
                assert!(!holds(&[before, after].concat()), "{seed}");
                assert!(result[at] == 0 || !holds(&[before, &[0], after].concat()), "{seed}");
            }
        }
    }
}
