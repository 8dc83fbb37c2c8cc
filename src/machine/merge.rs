//! Two paths as one state, in which each value that differs is an if-then-else term.
//!
//! The result is exact: even a dead register or stack slot keeps both its values, since a program
//! that reads what it never wrote must still be seen to crash.

use std::collections::BTreeMap;
use std::ops::Range;

use super::excerpt::Word;
use super::members::Member;
use super::trace::Change;
use super::{Byte, Excerpt, Hart, Machine};
use crate::expr::Value;
use crate::isa::{Reg, Size, Values};

/// Why two paths at the same instruction cannot be one state.
#[derive(Clone, Copy)]
pub enum Obstacle {
    Stack,
    Heap,
    /// Mappings, the clock, the rounding mode or a reservation.
    System,
}

#[derive(Clone, Copy)]
pub enum Merging {
    Final,
    /// The state remembers its members, so that an active fork can separate them again.
    Reversible,
}

#[derive(Clone, Copy)]
pub enum Location {
    Register(Reg),
    Memory(u64, Size),
}

pub struct Difference {
    pub location: Location,
    /// On the first path and on the second.
    pub values: [Value; 2],
    /// Whether it is concrete on one of the paths, or in each of that path's virtual states.
    pub is_exclusive: bool,
    /// The same, on both paths.
    pub is_concrete: bool,
}

impl Hart {
    pub fn obstacle(&self, other: &Self) -> Option<Obstacle> {
        let system = |hart: &Self| (hart.ticks, hart.rounding, hart.vectors, hart.reservation);
        if (self.depth, self.get(Reg::SP)) != (other.depth, other.get(Reg::SP)) {
            return Some(Obstacle::Stack);
        }
        (system(self) != system(other)).then_some(Obstacle::System)
    }
}

impl Excerpt {
    /// Both are from the same ancestor.
    pub fn obstacle(&self, other: &Self) -> Option<Obstacle> {
        if self.frames != other.frames {
            Some(Obstacle::Stack)
        } else if (&self.allocated, &self.freed) != (&other.allocated, &other.freed) {
            Some(Obstacle::Heap)
        } else if self.has_mapped || other.has_mapped {
            Some(Obstacle::System)
        } else {
            self.hart.obstacle(&other.hart)
        }
    }
}

/// Each word that either of two paths has written, as each of them has it.
fn beside<T: Copy>(
    [first, second]: [&BTreeMap<u64, (T, T)>; 2],
) -> impl Iterator<Item = (u64, [T; 2])> {
    let own = first.iter().map(|(&address, &(before, now))| {
        (address, [now, second.get(&address).map_or(before, |theirs| theirs.1)])
    });
    let rest = second.iter().filter(|(address, _)| !first.contains_key(address));
    own.chain(rest.map(|(&address, &(before, now))| (address, [before, now])))
}

/// Whether the bytes were stored together, as the low bytes of one term.
fn is_one_term(bytes: &[Byte]) -> bool {
    let Byte::Of(term, _) = bytes[0] else { return false };
    bytes.iter().zip(0..).all(|(&byte, index)| byte == Byte::Of(term, index))
}

/// The parts of a word that differ, as near as can be told to the variables that it holds.
pub fn differing_parts(words: &[Word; 2]) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    parts(words, 0..8, &mut |span| spans.push(span));
    spans
}

fn parts(words: &[Word; 2], span: Range<usize>, found: &mut impl FnMut(Range<usize>)) {
    let differs = |span: &Range<usize>| words[0][span.clone()] != words[1][span.clone()];
    let middle = span.start.midpoint(span.end);
    let halves = [span.start..middle, middle..span.end];
    let sides = words.each_ref().map(|word| &word[span.clone()]);
    let is_known = || sides.into_iter().flatten().all(|byte| byte.known().is_some());
    if !differs(&span) {
    } else if span.len() == 1
        || sides.into_iter().any(is_one_term)
        || (span.len() <= 4 && is_known() && halves.iter().all(differs))
    {
        found(span);
    } else {
        halves.into_iter().for_each(|half| parts(words, half, found));
    }
}

impl Machine {
    pub fn differences(&mut self, [first, second]: [&Excerpt; 2]) -> Vec<Difference> {
        let of_register = |register| {
            (Location::Register(register), [first.hart.get(register), second.hart.get(register)])
        };
        let mut places: Vec<(Location, [Value; 2])> = Reg::all().map(of_register).collect();
        for (address, words) in beside([&first.words, &second.words]) {
            parts(&words, 0..8, &mut |span| {
                let sizes = [Size::Byte, Size::Half, Size::Word, Size::Double];
                places.push((
                    Location::Memory(
                        address + span.start as u64,
                        sizes[span.len().ilog2() as usize],
                    ),
                    words.each_ref().map(|word| self.assemble(&word[span.clone()])),
                ));
            });
        }
        let difference = |(location, [a, b]): (Location, [Value; 2])| {
            let [here, there] = [(first, a), (second, b)]
                .map(|(path, value)| path.hart.members.make_concrete(&self.solver.terms, value));
            let (is_exclusive, is_concrete) = (here || there, here && there);
            Difference { location, values: [a, b], is_exclusive, is_concrete }
        };
        places.into_iter().filter(|(_, [a, b])| a != b).map(difference).collect()
    }

    /// Turns the machine, which stands at the ancestor of two paths, into both at once.
    pub fn merge(&mut self, paths: [&Excerpt; 2], differences: &[Difference], merging: Merging) {
        let [first, second] = paths;
        let changed = || paths.into_iter().flat_map(|path| path.guard.witness()).map(|it| it.0);
        let before = self.solver.witness_of(changed());
        let is_first = self.solver.join([&first.guard, &second.guard]);

        for (&address, (_, now)) in first.words.iter().filter(|(_, (was, now))| was != now) {
            self.put_word(address, now);
        }
        let kept_frames = first.hart.depth - first.frames.len();
        for (&frame, depth) in first.frames.iter().zip(kept_frames..) {
            self.core.calls.put(depth, frame);
        }
        first.freed.iter().for_each(|&index| self.record(Change::Freed(index)));
        first.allocated.iter().for_each(|&block| self.record(Change::Block(Some(block))));

        let (hart, other, terms) = (&mut self.core.hart, &second.hart, &mut self.solver.terms);
        *hart = first.hart.clone();
        hart.float_flags = terms.select(is_first, hart.float_flags, other.float_flags);
        hart.steps = hart.steps.max(other.steps);
        hart.turn(other.route);
        hart.members.absorb(&other.members);
        let mut words = Vec::new();
        for &Difference { location, values: [a, b], .. } in differences {
            let value = self.solver.terms.select(is_first, a, b);
            match location {
                Location::Register(register) => self.core.hart.set(register, value),
                Location::Memory(address, size) => {
                    self.poke(address, size, value);
                    words.push(address & !7);
                }
            }
        }
        if self.core.shadows.is_on {
            let shadows = beside(paths.map(|path| &path.shadows));
            self.merge_shadows(is_first, paths.map(|path| &path.hart), shadows);
        }
        if let (Merging::Reversible, Value::Term(selector)) = (merging, is_first) {
            let witnesses = [second, first]
                .map(|path| before.iter().chain(path.guard.witness()).copied().collect());
            words.dedup();
            let member = Member::new(&self.solver, selector, witnesses, words);
            self.core.hart.members.add(member);
        }
    }

    pub(super) fn put_word(&mut self, address: u64, word: &Word) {
        match word[0] {
            Byte::Of(term, _) if is_one_term(word) => {
                self.poke(address, Size::Double, Value::Term(term));
            }
            _ => self.poke_bytes(address, word.iter().copied()),
        }
    }
}
