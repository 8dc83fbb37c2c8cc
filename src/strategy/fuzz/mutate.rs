//! Random changes to an input, a few at a time, of the kinds that AFL's havoc stage makes.

use fastrand::Rng;

/// Where sizes and counts tend to go wrong.
const EDGES: [u64; 14] =
    [0, 1, 16, 32, 64, 100, 0x7f, 0x80, 0xff, 0x100, 0x7fff, 0x8000, 0x7fff_ffff, 0x8000_0000];

/// A stretch of a text of `length` bytes. Most are short.
fn stretch(rng: &mut Rng, length: usize) -> std::ops::Range<usize> {
    let (start, most) = (rng.usize(..length), 1 << rng.u32(1..8));
    start..length.min(start + rng.usize(1..=most))
}

/// Changes `bytes`, perhaps with pieces of `other`, and keeps it to `longest`.
pub fn mutate(rng: &mut Rng, bytes: &mut Vec<u8>, other: &[u8], longest: usize) {
    for _ in 0..1 << rng.u32(..4) {
        if bytes.is_empty() {
            bytes.push(rng.u8(..));
        }
        let (at, part) = (rng.usize(..bytes.len()), stretch(rng, bytes.len()));
        match rng.u32(..14) {
            0 | 1 => bytes[at] ^= 1 << rng.u32(..8),
            2 | 3 => bytes[at] = rng.u8(..),
            4 => bytes[at] = rng.u8(b' '..=b'~'),
            5 | 6 => change_number(rng, &mut bytes[at..]),
            7 => drop(bytes.drain(part)),
            8 => drop(bytes.splice(at..at, bytes[part].to_vec())),
            9 => {
                let copy = bytes[part].to_vec();
                bytes[at..].iter_mut().zip(copy).for_each(|(old, new)| *old = new);
            }
            10 => {
                let (filler, most) =
                    (if rng.bool() { bytes[at] } else { rng.u8(..) }, 1 << rng.u32(..10));
                let at = if rng.bool() { at } else { bytes.len() };
                drop(bytes.splice(at..at, std::iter::repeat_n(filler, rng.usize(1..=most))));
            }
            11 => bytes[part].fill(rng.u8(..)),
            _ if other.is_empty() => bytes.truncate(at),
            12 => drop(bytes.splice(at..at, other[stretch(rng, other.len())].iter().copied())),
            _ => drop(bytes.splice(at.., other[at.min(other.len())..].iter().copied())),
        }
        bytes.truncate(longest);
    }
}

/// Inserts `word`, or writes it over what is there. Places near the start are the likeliest.
pub fn place(rng: &mut Rng, bytes: &mut Vec<u8>, word: &[u8], longest: usize) {
    let at = rng.usize(..=bytes.len()) >> (4 * rng.u32(..3));
    let end = if rng.bool() { at } else { bytes.len().min(at + word.len()) };
    drop(bytes.splice(at..end, word.iter().copied()));
    bytes.truncate(longest);
}

/// Changes whole words, as drawn numbers are. A change of bytes mostly takes one out of its range, or
/// moves all later ones out of step.
pub fn change_draws(rng: &mut Rng, bytes: &mut Vec<u8>, other: &[u8], longest: usize) {
    for _ in 0..1 << rng.u32(..4) {
        let word = match rng.choice(other.as_chunks().0) {
            Some(&word) if rng.bool() => word,
            _ => rng.u64(..8).to_le_bytes(),
        };
        let count = bytes.len() / 8;
        let at = 8 * if rng.bool() { count.saturating_sub(1) } else { rng.usize(..=count) };
        let next = bytes.len().min(at + 8);
        match rng.u32(..5) {
            0 => drop(bytes.drain(at..next)),
            1 | 2 => drop(bytes.splice(at..at, word)),
            _ => drop(bytes.splice(at..next, word)),
        }
    }
    bytes.truncate(longest);
}

/// Moves the number at the start of `bytes` a little, or to an edge.
fn change_number(rng: &mut Rng, bytes: &mut [u8]) {
    let (width, is_big_endian) = (bytes.len().min(1 << rng.u32(..4)), rng.bool());
    let field = &mut bytes[..width];
    if is_big_endian {
        field.reverse();
    }
    let old = field.iter().rev().fold(0, |number: u64, &byte| number << 8 | u64::from(byte));
    let new = match rng.bool() {
        true => old.wrapping_add_signed(rng.i64(-16..=16)),
        false => EDGES[rng.usize(..EDGES.len())].wrapping_add_signed(rng.i64(-1..=1)),
    };
    field.copy_from_slice(&new.to_le_bytes()[..width]);
    if is_big_endian {
        field.reverse();
    }
}
