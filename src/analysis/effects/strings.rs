//! `memcpy`, `strlen` and their kin, on sets of addresses and lengths.

use super::address::one_place;
use super::overlay::Contents;
use super::set::Set;
use super::state::State;
use super::word::Word;
use super::{Allows, Analysis, Halt, Outcome};
use crate::isa::{BinaryOp, Extension, Size, Values};
use crate::tuning::TUNING;

impl Analysis<'_> {
    /// Up to `most` bytes from `start` on get unknown values. There may be none, so a bad address
    /// does not end the path.
    pub fn may_overwrite(&mut self, state: &mut State, start: Word, most: u64) -> Outcome {
        let starts = match self.targets(&mut state.clone(), (start, 0), Allows::Writing) {
            Err(Halt::Dead) => return Ok(()),
            starts => starts?,
        };
        for piece in starts.pieces().filter(|_| most > 0) {
            let end = self.reach(piece.high, piece.high.saturating_add(most), Allows::Writing);
            state.memory.put(piece.low..end, Contents::Unknown);
        }
        Ok(())
    }

    /// The start and the length, if both are certain.
    fn exact(
        &mut self,
        state: &State,
        start: Word,
        length: Word,
        access: Allows,
    ) -> Outcome<Option<(u64, u64)>> {
        let exact = one_place(&self.set(state, start)).zip(self.single(state, length));
        let Some((start, length)) = exact else { return Ok(None) };
        let end = start.checked_add(length).ok_or(Halt::Dead)?;
        if self.reach(start, end, access) == end { Ok(exact) } else { Err(Halt::Dead) }
    }

    pub fn copy(&mut self, state: &mut State, to: Word, from: Word, length: Word) -> Outcome {
        let target = self.exact(state, to, length, Allows::Writing)?;
        let source = self.exact(state, from, length, Allows::Reading)?;
        let short = target.filter(|&(_, length)| length <= TUNING.effects.string);
        let (Some((to, length)), Some((from, _))) = (short, source) else {
            return self.may_overwrite(state, to, self.set(state, length).max());
        };
        let (mut parts, mut at) = (Vec::new(), from);
        while at < from + length {
            let (word, end) =
                self.first_part(state, at..(from + length).min((at | 7).saturating_add(1)));
            parts.push((to + (at - from)..to + (end - from), word));
            at = end;
        }
        self.words.work += 2 * parts.len() as u64;
        parts
            .into_iter()
            .for_each(|(range, word)| state.memory.put(range, Contents::Part(word, 0)));
        Ok(())
    }

    pub fn fill(&mut self, state: &mut State, to: Word, byte: Word, length: Word) -> Outcome {
        let byte = self.view(state).extract(byte, 0, 8);
        match (self.exact(state, to, length, Allows::Writing)?, self.single(state, byte)) {
            (Some((to, length)), Some(byte)) => {
                state.memory.put(to..to + length, Contents::Repeated(byte as u8));
                Ok(())
            }
            _ => self.may_overwrite(state, to, self.set(state, length).max()),
        }
    }

    /// Bounds on the offset from `a0` of the first byte that is `wanted`, or else of `limit`.
    fn position(&mut self, state: &mut State, wanted: &Set, limit: Option<u8>) -> Outcome<Set> {
        let limits =
            limit.map_or(Set::one(u64::MAX), |index| self.set(state, state.argument(index)));
        let starts = match self.targets(&mut state.clone(), (state.argument(0), 0), Allows::Reading)
        {
            Err(Halt::Lost) => return Ok(Set::between(0, limits.max().min(1 << 40))),
            Err(Halt::Dead) if limits.contains(0) => return Ok(Set::one(0)),
            starts => starts?,
        };
        let (mut least, mut most) = (limits.min(), 0);
        for piece in starts.pieces() {
            let end =
                self.reach(piece.high, piece.high.saturating_add(limits.max()), Allows::Reading);
            let (mut first, mut last) = (None, end);
            // What stops a search from the last start stops those from the earlier ones too.
            for at in piece.high..end.min(piece.high.saturating_add(TUNING.effects.string)) {
                let byte = self.load_at(state, at, (Size::Byte, Extension::Zero));
                let bytes = self.set(state, byte);
                self.words.work += 1;
                first = first.or((!bytes.meet(wanted).is_empty()).then_some(at));
                if bytes.single().is_some() && bytes == *wanted {
                    last = at;
                    break;
                }
            }
            let clear = first.unwrap_or(last.min(piece.high.saturating_add(TUNING.effects.string)))
                - piece.high;
            least = least.min(if piece.single().is_some() { clear } else { 0 });
            most = most.max(last - piece.low);
        }
        Ok(Set::between(least.min(most), most))
    }

    pub fn measure(&mut self, state: &mut State, limit: Option<u8>) -> Outcome<Word> {
        let lengths = self.position(state, &Set::one(0), limit)?;
        Ok(self.words.among(lengths))
    }

    pub fn find(&mut self, state: &mut State, limit: Option<u8>) -> Outcome<Word> {
        let wanted = state.argument(1);
        let wanted = self.view(state).extract(wanted, 0, 8);
        let offsets = self.position(state, &self.set(state, wanted), limit)?;
        Ok(self.null_or_inside(state, offsets))
    }

    pub fn find_in_string(&mut self, state: &mut State) -> Outcome<Word> {
        let lengths = self.position(state, &Set::one(0), None)?;
        Ok(self.null_or_inside(state, Set::between(0, lengths.max())))
    }

    fn null_or_inside(&mut self, state: &mut State, offsets: Set) -> Word {
        let (start, offset) = (state.argument(0), self.words.among(offsets));
        let inside = self.view(state).binary(BinaryOp::Add, start, offset);
        self.words.among(self.set(state, inside).union(&Set::one(0)))
    }
}
