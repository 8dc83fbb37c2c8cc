//! Random changes to a command line.
//!
//! Nearly any change of a byte makes an option unknown, and the program stops at once. So whole
//! arguments are made up in the forms that parsers of options take, or moved from one line to
//! another, which is how options that each get through come to be tried together.

use fastrand::Rng;

use super::mutate::mutate;
use super::words::Words;
use crate::os::Unknowns;

/// Where counts and sizes tend to go wrong.
const EDGES: [u128; 7] = [1 << 8, 1 << 10, 1 << 16, 1 << 31, 1 << 32, 1 << 63, 1 << 64];
const SIGNS: &[u8] = b"+-.,:=%/\\ ";

struct Typist<'a> {
    rng: &'a mut Rng,
    words: &'a Words,
}

impl Typist<'_> {
    fn one_of(&mut self, texts: &[Vec<u8>]) -> Vec<u8> {
        self.rng.choice(texts).cloned().unwrap_or_else(|| vec![self.character()])
    }

    fn character(&mut self) -> u8 {
        match self.rng.u8(..8) {
            0..3 => self.rng.lowercase() as u8,
            3 => self.rng.uppercase() as u8,
            4 => self.rng.digit(10) as u8,
            5 | 6 => SIGNS[self.rng.usize(..SIGNS.len())],
            _ => self.rng.u8(b' '..=b'~'),
        }
    }

    fn number(&mut self) -> Vec<u8> {
        let number = match self.rng.u8(..8) {
            0..5 => self.rng.u128(..10),
            5 | 6 => self.rng.u128(..200),
            _ => EDGES[self.rng.usize(..EDGES.len())] - self.rng.u128(..2),
        };
        number.to_string().into_bytes()
    }

    /// Something that an operand, or the value of an option, may consist of.
    fn piece(&mut self) -> Vec<u8> {
        let words = self.words;
        match self.rng.u8(..12) {
            0..3 => self.number(),
            3..6 => self.one_of(&words.texts),
            6 => self.one_of(&words.files),
            7 => self.one_of(&words.places),
            _ => vec![self.character()],
        }
    }

    fn value(&mut self) -> Vec<u8> {
        let count = if self.rng.bool() { 1 } else { self.rng.usize(..5) };
        (0..count).flat_map(|_| self.piece()).collect()
    }

    /// A long option is abbreviated to leave room for its value.
    fn argument(&mut self, longest: usize) -> Vec<u8> {
        let (letter, word) = (self.rng.alphanumeric() as u8, self.one_of(&self.words.texts));
        match self.rng.u8(..12) {
            0..2 => vec![b'-', letter],
            2..4 => [vec![b'-', letter], self.value()].concat(),
            4 => [b"--", &word[..]].concat(),
            5 | 6 => {
                let value = self.value();
                let room = longest.saturating_sub(3 + value.len()).max(1);
                [b"--", &word[..room.min(word.len())], b"=", &value].concat()
            }
            7 => [b"-".to_vec(), self.value()].concat(),
            8 => self.one_of(&self.words.files),
            _ => self.value(),
        }
    }

    /// Changes part of an argument, mostly its end.
    fn edit(&mut self, arg: &mut Vec<u8>, other: &[u8], longest: usize) {
        let at = self.rng.usize(..=arg.len()).max(self.rng.usize(..=arg.len()));
        let next = arg.len().min(at + 1);
        match self.rng.u8(..8) {
            0 => drop(arg.drain(at..next)),
            1 => arg.extend(self.piece()),
            2 => drop(arg.splice(at..at, self.piece())),
            3 | 4 => drop(arg.splice(at..next, [self.character()])),
            5 => {
                let equals = arg.iter().position(|&byte| byte == b'=');
                drop(arg.splice(equals.map_or(at, |equals| equals + 1).., self.value()));
            }
            // Letters of options can share a dash.
            6 => drop(arg.splice(at..at, other.iter().skip(1).copied())),
            _ => mutate(self.rng, arg, other, longest),
        }
    }
}

/// Changes `args`, perhaps with those of `other`, and keeps them among the declared ones.
pub fn vary(
    rng: &mut Rng,
    args: &mut Vec<Vec<u8>>,
    other: &[Vec<u8>],
    (unknowns, words): (&Unknowns, &Words),
) {
    let (mut typist, sizes) = (Typist { rng, words }, &unknowns.args);
    for _ in 0..1 << typist.rng.u32(..3).saturating_sub(typist.rng.u32(..2)) {
        let at = typist.rng.usize(..sizes.len().min(args.len() + 1));
        let borrowed = typist.rng.choice(other).cloned().unwrap_or_default();
        match (typist.rng.u8(..10), args.get_mut(at)) {
            (0..3, Some(arg)) => typist.edit(arg, &borrowed, sizes[at]),
            (3, Some(_)) => drop(args.remove(at)),
            (4, Some(arg)) => *arg = typist.argument(sizes[at]),
            (5, Some(arg)) => *arg = borrowed,
            (6 | 7, _) => args.insert(at, borrowed),
            _ => args.insert(at, typist.argument(sizes[at])),
        }
        if args.len() > sizes.len() {
            args.remove(typist.rng.usize(..args.len()));
        }
    }
    args.resize(args.len().max(*unknowns.arg_counts().start()), Vec::new());
    for (arg, &size) in args.iter_mut().zip(sizes) {
        arg.truncate(arg.iter().take(size).take_while(|&&byte| byte != 0).count());
    }
}
