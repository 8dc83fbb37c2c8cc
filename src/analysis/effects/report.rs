//! How the state at the end of the piece differs from the one at its start.

use std::ops::Range;

use super::overlay::{Cell, Contents};
use super::piece::Piece;
use super::state::{State, registers};
use super::word::Word;
use super::{Allows, Analysis, Effects, fresh};
use crate::isa::{Extension, Reg, Size};
use crate::tuning::TUNING;

type Write = (Range<u64>, Option<Vec<u8>>);

impl Analysis<'_> {
    pub fn report(&mut self, first: &State, last: &mut State) -> Option<Effects> {
        let change = |register: Reg| {
            let (before, after) = (first.get(register), last.get(register));
            let constant = self.constant(last, after);
            (before != after && constant.map(Word::Known) != Some(before))
                .then_some((register, constant))
        };
        Some(Effects {
            registers: registers().filter_map(change).collect(),
            memory: self.writes(last)?,
            frees: last.frees.to_vec(),
            uses_system: last.uses_system,
            changes_float_flags: last.changes_float_flags,
            work: self.words.work,
        })
    }

    fn constant(&self, state: &State, word: Word) -> Option<u64> {
        self.single(state, word).filter(|&value| fresh::slot(value).is_none())
    }

    /// The part of the stack that is below `sp` on every path.
    pub fn dead_stack(&self, state: &State) -> Range<u64> {
        let (sp, stack) = (self.set(state, state.get(Reg::SP)), &self.start.stack);
        if stack.contains(&sp.min()) { stack.start..sp.min() } else { 0..0 }
    }

    fn writes(&mut self, state: &mut State) -> Option<Vec<Write>> {
        let (mut writes, mut total) = (Vec::<Write>::new(), 0);
        let (memory, dead) = (state.memory.clone(), self.dead_stack(state));
        for live in [0..dead.start, dead.end..u64::MAX] {
            for cell in memory.overlapping(live.clone()).iter().map(|it| it.clipped(live.clone())) {
                let bytes = Piece::new(cell.start, cell.end - 1, 1);
                for part in self.allowed(bytes, Allows::Writing).ok()? {
                    let cell = cell.clipped(part.low..part.high + 1);
                    if fresh::slot(cell.start).is_some() || self.is_restored(state, cell) {
                        continue;
                    }
                    total += cell.end - cell.start;
                    if total > TUNING.effects.bytes {
                        return None;
                    }
                    append(&mut writes, (cell.start..cell.end, self.bytes(state, cell)));
                }
            }
        }
        Some(writes)
    }

    /// Whether the cell holds just what the real memory does.
    fn is_restored(&mut self, state: &mut State, cell: Cell) -> bool {
        let sizes = [Size::Byte, Size::Half, Size::Word, Size::Double];
        let size = sizes.into_iter().find(|size| size.bytes() == cell.end - cell.start);
        let (Some(size), Contents::Part(word, 0)) = (size, cell.contents) else { return false };
        let word = [Some(word), self.constant(state, word).map(Word::Known)];
        let is_initial =
            |extension| word.contains(&Some(self.initial(cell.start, (size, extension))));
        [Extension::Zero, Extension::Sign].into_iter().any(is_initial)
    }

    fn bytes(&self, state: &State, cell: Cell) -> Option<Vec<u8>> {
        let length = (cell.end - cell.start) as usize;
        match cell.contents {
            Contents::Part(word, first) => {
                Some(self.constant(state, word)?.to_le_bytes()[first.into()..][..length].to_vec())
            }
            Contents::Repeated(byte) => Some(vec![byte; length]),
            Contents::Unknown => None,
        }
    }
}

/// Neighbours of a kind become one.
fn append(writes: &mut Vec<Write>, (range, bytes): Write) {
    match writes.last_mut() {
        Some((last, known)) if last.end == range.start && known.is_some() == bytes.is_some() => {
            last.end = range.end;
            known.iter_mut().zip(bytes).for_each(|(known, bytes)| known.extend(bytes));
        }
        _ => writes.push((range, bytes)),
    }
}
