//! Strings of bytes that may be unknown: what files hold, and what they are called.

use std::ops::Range;
use std::rc::Rc;

use super::Guest;
use crate::expr::{Marks, Roots, Value};
use crate::isa::{BinaryOp, Values};
use crate::machine::{Byte, Step};

/// Known strings sort before all others.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Bytes {
    Known(Rc<Vec<u8>>),
    Unknown(Rc<Vec<Byte>>),
}

impl Default for Bytes {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl From<Vec<u8>> for Bytes {
    fn from(bytes: Vec<u8>) -> Self {
        Self::Known(Rc::new(bytes))
    }
}

impl From<&str> for Bytes {
    fn from(text: &str) -> Self {
        text.as_bytes().to_vec().into()
    }
}

impl FromIterator<Byte> for Bytes {
    fn from_iter<I: IntoIterator<Item = Byte>>(bytes: I) -> Self {
        let mut bytes = bytes.into_iter();
        let mut known = Vec::with_capacity(bytes.size_hint().0);
        while let Some(byte) = bytes.next() {
            let Byte::Known(byte) = byte else {
                let all = known.into_iter().map(Byte::Known).chain([byte]).chain(bytes);
                return Self::Unknown(Rc::new(all.collect()));
            };
            known.push(byte);
        }
        known.into()
    }
}

impl Bytes {
    pub fn zeros(length: u64) -> Self {
        vec![0; length as usize].into()
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Known(bytes) => bytes.len(),
            Self::Unknown(bytes) => bytes.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How much of the host's memory they take.
    pub fn footprint(&self) -> u64 {
        (self.len() * if self.known().is_some() { 1 } else { size_of::<Byte>() }) as u64
    }

    pub fn known(&self) -> Option<&[u8]> {
        match self {
            Self::Known(bytes) => Some(bytes),
            Self::Unknown(_) => None,
        }
    }

    pub fn at(&self, index: usize) -> Byte {
        match self {
            Self::Known(bytes) => Byte::Known(bytes[index]),
            Self::Unknown(bytes) => bytes[index],
        }
    }

    /// The part of `range` that exists.
    pub fn bytes(&self, range: Range<usize>) -> impl Iterator<Item = Byte> {
        (range.start..range.end.min(self.len())).map(|index| self.at(index))
    }

    /// The part of `range` that exists.
    pub fn slice(&self, range: Range<usize>) -> Self {
        let end = range.end.min(self.len());
        match self {
            Self::Known(_) if range.start == 0 && end == self.len() => self.clone(),
            Self::Known(bytes) => bytes[range.start.min(end)..end].to_vec().into(),
            Self::Unknown(_) => self.bytes(range).collect(),
        }
    }

    /// Any gap before `offset` is filled with zeros.
    pub fn write(&mut self, offset: usize, new: &Self) {
        let (end, length) = (offset + new.len(), self.len().max(offset + new.len()));
        match (&mut *self, new) {
            (Self::Known(bytes), Self::Known(new)) => {
                let bytes = Rc::make_mut(bytes);
                bytes.resize(length, 0);
                bytes[offset..end].copy_from_slice(new);
            }
            (Self::Unknown(bytes), _) => {
                let bytes = Rc::make_mut(bytes);
                bytes.resize(length, Byte::Known(0));
                bytes.splice(offset..end, new.bytes(0..usize::MAX));
            }
            (Self::Known(_), Self::Unknown(_)) => {
                *self = Self::Unknown(Rc::new(self.bytes(0..usize::MAX).collect()));
                self.write(offset, new);
            }
        }
    }

    pub fn append(&mut self, more: &Self) {
        self.write(self.len(), more);
    }
}

impl Roots for Bytes {
    fn mark(&self, marks: &mut Marks) {
        if let Self::Unknown(bytes) = self {
            bytes.mark(marks);
        }
    }
}

impl Guest {
    /// A copy into memory with no check.
    pub(super) fn place(&mut self, address: u64, bytes: &Bytes) {
        match bytes {
            Bytes::Known(bytes) => self.machine.poke_slice(address, bytes),
            Bytes::Unknown(bytes) => self.machine.poke_bytes(address, bytes.iter().copied()),
        }
    }

    pub(super) fn is_byte(&mut self, byte: Byte, wanted: u8) -> Step<bool> {
        if let Byte::Known(byte) = byte {
            return Ok(byte == wanted);
        }
        let value = self.machine.assemble(&[byte]);
        self.machine.compare(BinaryOp::Eq, value, Value::Known(wanted.into()))
    }

    /// It forks at most once, however many bytes are unknown.
    pub(super) fn is_same(&mut self, a: &Bytes, b: &Bytes) -> Step<bool> {
        if a.len() != b.len() || (a.known().is_some() && b.known().is_some()) {
            return Ok(a == b);
        }
        let mut all = Value::ONE;
        for index in 0..a.len() {
            let [a, b] = [a, b].map(|bytes| self.machine.assemble(&[bytes.at(index)]));
            let terms = &mut self.machine.solver.terms;
            let same = terms.binary(BinaryOp::Eq, a, b);
            all = terms.binary(BinaryOp::And, all, same);
        }
        self.machine.decide(all)
    }
}
