//! Registers and words of memory in one form, for whoever compares or rewrites whole states.

use std::ops::Range;

use super::{Byte, Machine, Shadow, Tag, Word};
use crate::expr::Value;
use crate::isa::{Reg, Size};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Spot {
    Register(Reg),
    FloatFlags,
    /// By its aligned address.
    Word(u64),
}

impl Spot {
    /// No two have the same.
    pub fn number(self) -> u64 {
        match self {
            Self::Register(register) => 8 * register.index() as u64 + 1,
            Self::FloatFlags => 2,
            Self::Word(address) => address,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Cell {
    pub bytes: Word,
    pub shadow: Shadow,
}

impl Cell {
    /// Whether a check that fails on the other's shadow fails on this one's too.
    pub fn is_no_safer_than(&self, other: &Self) -> bool {
        self.shadow.tag == other.shadow.tag && self.shadow.written & !other.shadow.written == 0
    }
}

fn bytes_of(value: Value) -> Word {
    match value {
        Value::Known(word) => word.to_le_bytes().map(Byte::Known),
        Value::Term(term) => std::array::from_fn(|at| Byte::Of(term, at as u8)),
    }
}

impl Machine {
    pub fn cell(&self, spot: Spot) -> Cell {
        let hart = self.hart();
        let (bytes, shadow) = match spot {
            Spot::Register(it) => {
                (bytes_of(hart.get(it)), Shadow { tag: hart.tag(it), ..Shadow::PLAIN })
            }
            Spot::FloatFlags => (bytes_of(hart.float_flags), Shadow::PLAIN),
            Spot::Word(address) => (self.word(address), self.shadow(address)),
        };
        Cell { bytes, shadow }
    }

    /// Gives an aligned part of a word, or a whole register, another value and the same shadow.
    pub fn replace(&mut self, spot: Spot, bytes: Range<usize>, value: Value) {
        let shadow = self.cell(spot).shadow;
        match spot {
            Spot::Register(register) => self.core.hart.set(register, value),
            Spot::FloatFlags => self.core.hart.float_flags = value,
            Spot::Word(address) => {
                let sizes = [Size::Byte, Size::Half, Size::Word, Size::Double];
                self.poke(address + bytes.start as u64, sizes[bytes.len().ilog2() as usize], value);
            }
        }
        self.put_shadow(spot, shadow);
    }

    fn put_shadow(&mut self, spot: Spot, shadow: Shadow) {
        match spot {
            Spot::Register(register) => self.core.hart.set_tag(register, shadow.tag),
            Spot::Word(address) if self.core.shadows.is_on => {
                self.core.memory.set_shadow(address, shadow)
            }
            _ => {}
        }
    }

    /// Gives the bytes that `mask` has a bit for a new lazy value of `piece`. What was unwritten
    /// stays so, except beneath the stack, where that is decided anew by each call.
    pub fn forget(&mut self, spot: Spot, mask: u8, piece: u64) -> Cell {
        let (mut shadow, lazy) = (self.cell(spot).shadow, self.solver.terms.lazy(piece));
        if mask == u8::MAX {
            self.replace(spot, 0..8, lazy);
            let (stack, sp) = (&self.hart().stack, self.hart().get(Reg::SP).known().unwrap_or(0));
            if matches!(spot, Spot::Word(address) if address < sp && stack.contains(&address)) {
                shadow = Shadow::PLAIN;
            } else if !shadow.tag.is_blur() {
                shadow.tag = Tag::NONE;
            }
        } else if let Spot::Word(address) = spot {
            for at in (0..8).filter(|at| mask >> at & 1 == 1) {
                self.poke_bytes(address + at as u64, [bytes_of(lazy)[at]]);
            }
        }
        self.put_shadow(spot, shadow);
        self.cell(spot)
    }

    /// Whether the size of every heap block is known.
    pub fn has_known_sizes(&self) -> bool {
        self.heap.blocks.iter().all(|block| block.size.known().is_some())
    }
}
