//! Loads and stores. A store to one address replaces what is there, and a store to one of several
//! adds to what each may hold.

use std::ops::Range;

use super::address::one_place;
use super::join::either;
use super::narrow::Narrowed;
use super::overlay::Contents;
use super::piece::Piece;
use super::set::Set;
use super::state::State;
use super::word::{View, Word};
use super::{Allows, Analysis, Halt, Outcome, fresh};
use crate::expr::Value;
use crate::isa::{self, BinaryOp, Extension, Size, Values};
use crate::tuning::TUNING;

/// Enough for the targets of a jump table to stay apart.
const TABLE_PIECES: usize = 64;

pub type Load = (Size, Extension);

impl Analysis<'_> {
    pub fn load(&mut self, state: &mut State, address: (Word, u64), load: Load) -> Outcome<Word> {
        let targets = match self.targets(state, address, Allows::Reading) {
            Err(Halt::Lost) => return Ok(self.any(state, load)),
            targets => targets?,
        };
        if let Some(at) = one_place(&targets) {
            return Ok(self.load_at(state, at, load));
        }
        if targets.count() > TUNING.effects.loads {
            return Ok(self.any(state, load));
        }
        let mut loaded = Set::default();
        for piece in targets.pieces() {
            loaded.extend(self.load_each(state, piece, load).pieces());
        }
        Ok(self.words.among(loaded.coarsened(TABLE_PIECES)))
    }

    fn load_each(&mut self, state: &mut State, piece: Piece, load: Load) -> Set {
        let is_table = state.memory.overlapping(piece.low..piece.high + load.0.bytes()).is_empty();
        if let Some(known) = self.tables.get(&(piece, load)).filter(|_| is_table) {
            return known.clone();
        }
        let mut pieces = Vec::new();
        for at in piece.values() {
            let word = self.load_at(state, at, load);
            // A table serves every state, so it leaves out what this one has learnt.
            let blank = Narrowed::default();
            let narrowed = if is_table { &blank } else { &state.narrowed };
            pieces.extend(narrowed.set(&self.words, word).pieces());
        }
        self.words.work += piece.count();
        let loaded = Set::from_iter(pieces).coarsened(TABLE_PIECES);
        self.tables.extend(is_table.then(|| ((piece, load), loaded.clone())));
        loaded
    }

    pub fn load_at(&mut self, state: &mut State, at: u64, (size, extension): Load) -> Word {
        let range = at..at + size.bytes();
        let is_whole = match state.memory.overlapping(range.clone()) {
            [] => return self.initial(at, (size, extension)),
            [cell] => {
                (cell.start..cell.end) == range && matches!(cell.contents, Contents::Part(..))
            }
            _ => false,
        };
        let raw = self.read(state, range.clone());
        let mut view = self.view(state);
        let word = match extension {
            Extension::Sign => view.sign_extend(raw, size.bits()),
            _ => {
                let low = view.extract(raw, 0, size.bits());
                isa::extend(&mut view, low, size, extension)
            }
        };
        // The next load must find this name, or what is learnt about it would be lost.
        if is_whole && word != raw && matches!(word, Word::Open(_)) {
            state.memory.put(range, Contents::Part(word, 0));
        }
        word
    }

    /// What a load finds in the real memory.
    pub fn initial(&mut self, at: u64, (size, extension): Load) -> Word {
        let raw = if fresh::slot(at).is_some() { Value::ZERO } else { self.subject.peek(at, size) };
        let key = (raw, (size, extension));
        if let Some(&word) = raw.term().and_then(|_| self.loaded.get(&key)) {
            return word;
        }
        let (low, narrowed) = (self.word_of(raw), &mut Narrowed::default());
        let mut view = View { words: &mut self.words, narrowed };
        let word = isa::extend(&mut view, low, size, extension);
        self.loaded.extend(raw.term().map(|_| (key, word)));
        word
    }

    /// A word whose low bytes are those of `range`, which has at most eight.
    pub fn read(&mut self, state: &mut State, range: Range<u64>) -> Word {
        let (mut whole, mut at) = (Word::Known(0), range.start);
        while at < range.end {
            let (mut part, end) = self.first_part(state, at..range.end);
            if (at..end) == range {
                return part;
            }
            let mut view = self.view(state);
            part = view.extract(part, 0, 8 * (end - at) as u32);
            part = view.binary(BinaryOp::Shl, part, Word::Known(8 * (at - range.start)));
            (whole, at) = (view.binary(BinaryOp::Add, whole, part), end);
        }
        whole
    }

    /// A word that holds the first bytes of `range`, and where those end.
    pub fn first_part(&mut self, state: &mut State, range: Range<u64>) -> (Word, u64) {
        let next =
            state.memory.overlapping(range.clone()).first().map(|it| it.clipped(range.clone()));
        let Some(cell) = next.filter(|cell| cell.start == range.start) else {
            let length = next.map_or(range.end, |cell| cell.start) - range.start;
            let size = [Size::Byte, Size::Half, Size::Word, Size::Double][length.ilog2() as usize];
            return (
                self.initial(range.start, (size, Extension::Zero)),
                range.start + size.bytes(),
            );
        };
        let word = match cell.contents {
            Contents::Part(word, first) => {
                self.view(state).binary(BinaryOp::LShr, word, Word::Known(8 * u64::from(first)))
            }
            Contents::Repeated(byte) => Word::Known(u64::from_le_bytes([byte; 8])),
            Contents::Unknown => self.words.among(Set::any()),
        };
        (word, cell.end)
    }

    fn any(&mut self, state: &mut State, (size, extension): Load) -> Word {
        let raw = self.words.among(Set::between(0, isa::low_mask(size.bits())));
        isa::extend(&mut self.view(state), raw, size, extension)
    }

    pub fn store(&mut self, state: &mut State, to: (Word, u64), size: Size, word: Word) -> Outcome {
        let targets = self.targets(state, to, Allows::Writing)?;
        match one_place(&targets) {
            Some(at) => state.memory.put(at..at + size.bytes(), Contents::Part(word, 0)),
            None => self.may_store(state, &targets, size, word),
        }
        Ok(())
    }

    /// Each of `targets` keeps what it has, or gets `word`.
    pub fn may_store(&mut self, state: &mut State, targets: &Set, size: Size, word: Word) {
        if targets.count() > TUNING.effects.stores {
            for piece in targets.pieces() {
                state.memory.put(piece.low..piece.high + size.bytes(), Contents::Unknown);
            }
            return;
        }
        let new = self.set(state, word);
        for range in targets.values().map(|at| at..at + size.bytes()) {
            if state.memory.is_unknown(range.clone()) {
                continue;
            }
            let old = self.read(state, range.clone());
            let either = either(&self.set(state, old), &new);
            state.memory.put(range, Contents::Part(self.words.among(either), 0));
            self.words.work += 2;
        }
    }
}
