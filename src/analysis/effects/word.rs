//! Abstract words: constants, and names for values that are only bounded.
//!
//! Two places that hold one name hold one value. So a saved register is known when it comes back,
//! and what a branch says about a register holds for the stack slot that it was loaded from.

use super::arithmetic::{self, fits_signed, sign_extended};
use super::fresh;
use super::narrow::Narrowed;
use super::set::Set;
use crate::isa::{BinaryOp, Values, low_mask, sign_extend};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Name(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    Known(u64),
    Open(Name),
}

/// How a named value came about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Opaque,
    Binary(BinaryOp, Word, Word),
    SignExtended(Word, u32),
    /// It stands for what one place holds in any round of the loop with this number.
    Varying(u32),
}

/// The names of one analysis, each with the values that it had when it was made.
#[derive(Default)]
pub struct Words {
    entries: Vec<(Set, Origin)>,
    /// Abstract steps spent, of about an instruction's cost each.
    pub work: u64,
}

impl Words {
    pub fn name(&mut self, set: Set, origin: Origin) -> Name {
        self.work += set.pieces().len() as u64 / 2;
        self.entries.push((set, origin));
        Name(self.entries.len() as u32 - 1)
    }

    pub fn word(&mut self, set: Set, origin: Origin) -> Word {
        set.single().map_or_else(|| Word::Open(self.name(set, origin)), Word::Known)
    }

    /// Some value of `set`, of which nothing else is known.
    pub fn among(&mut self, set: Set) -> Word {
        self.word(set, Origin::Opaque)
    }

    pub fn values(&self, name: Name) -> &Set {
        &self.entries[name.0 as usize].0
    }

    /// Whether `word` has been widened, or was made by a few steps from one that has.
    pub fn is_from_loop(&self, word: Word) -> bool {
        let operand = |origin: &Origin| match *origin {
            Origin::Binary(_, a, Word::Known(_)) | Origin::SignExtended(a, _) => {
                Some(self.origin(a))
            }
            _ => None,
        };
        let mut origins = std::iter::successors(Some(self.origin(word)), operand).take(6);
        origins.any(|origin| matches!(origin, Origin::Varying(_)))
    }

    pub fn origin(&self, word: Word) -> Origin {
        match word {
            Word::Known(_) => Origin::Opaque,
            Word::Open(name) => self.entries[name.0 as usize].1,
        }
    }
}

/// The words as one state sees them.
pub struct View<'a> {
    pub words: &'a mut Words,
    pub narrowed: &'a mut Narrowed,
}

impl View<'_> {
    pub fn set(&self, word: Word) -> Set {
        self.narrowed.set(self.words, word)
    }

    /// `word` as a constant if it has been narrowed to one.
    fn settled(&self, word: Word) -> Word {
        self.narrowed.single(self.words, word).map_or(word, Word::Known)
    }
}

impl Values for View<'_> {
    type Value = Word;

    fn constant(&mut self, value: u64) -> Word {
        Word::Known(value)
    }

    fn binary(&mut self, op: BinaryOp, a: Word, b: Word) -> Word {
        use BinaryOp::*;
        match (op, a, b) {
            (_, Word::Known(a), Word::Known(b)) if fresh::slot(a).or(fresh::slot(b)).is_none() => {
                return Word::Known(op.apply(a, b));
            }
            (Add | Sub | Or | Xor | Shl | LShr | AShr, same, Word::Known(0))
            | (Add | Or | Xor, Word::Known(0), same) => return same,
            (Sub | Xor | ULess | SLess | Eq, Word::Open(_), _) if a == b => {
                return Word::Known((op == Eq).into());
            }
            _ => {}
        }
        let (left, right) = (self.set(a), self.set(b));
        if let (And, Word::Known(mask)) = (op, b)
            && mask & mask.wrapping_add(1) == 0
            && left.max() <= mask
            && fresh::slot(mask).is_none()
        {
            return a;
        }
        self.words.work += 1;
        self.words.word(arithmetic::binary(op, &left, &right), Origin::Binary(op, a, b))
    }

    fn extract(&mut self, value: Word, low: u32, bits: u32) -> Word {
        let shifted = self.binary(BinaryOp::LShr, value, Word::Known(low.into()));
        self.binary(BinaryOp::And, shifted, Word::Known(low_mask(bits)))
    }

    fn sign_extend(&mut self, value: Word, bits: u32) -> Word {
        match value {
            _ if bits == 64 => return value,
            Word::Known(value) if fresh::slot(value).is_none() => {
                return Word::Known(sign_extend(value, bits));
            }
            _ => {}
        }
        let set = self.set(value);
        if fits_signed(&set, bits) {
            return value;
        }
        self.words.word(sign_extended(&set, bits), Origin::SignExtended(value, bits))
    }

    fn select(&mut self, condition: Word, then: Word, otherwise: Word) -> Word {
        if let Word::Known(holds) = self.settled(condition) {
            return if holds != 0 { then } else { otherwise };
        }
        let mut side = |holds, word| {
            let mut view = View { words: self.words, narrowed: &mut self.narrowed.clone() };
            view.narrow(condition, Set::one(holds)).map(|()| view.set(word))
        };
        let either =
            side(1, then).unwrap_or_default().union(&side(0, otherwise).unwrap_or_default());
        self.words.among(if either.is_empty() { Set::any() } else { either })
    }
}
