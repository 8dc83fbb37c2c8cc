//! Memory's contents as values, with no checks.

use std::ops::Range;
use std::sync::Arc;

use super::{Byte, Machine, PAGE, Touch};
use crate::expr::Value;
use crate::isa::{Size, Values};
use crate::program::Image;

impl Machine {
    /// A load with no check.
    #[inline]
    pub fn peek(&mut self, address: u64, size: Size) -> Value {
        self.note_read(address, size.bytes());
        self.contents(address, size)
    }

    /// The same, with no footprint.
    #[inline]
    pub(super) fn contents(&mut self, address: u64, size: Size) -> Value {
        let memory = &mut self.core.memory;
        if let Some(word) = memory.load_known(address, size) {
            return Value::Known(word);
        }
        if let Some(term) = memory.term_at(address, size) {
            return self.solver.terms.extract(Value::Term(term), 0, size.bits());
        }
        let mut bytes = [Byte::Known(0); 8];
        let bytes = &mut bytes[..size.bytes() as usize];
        bytes
            .iter_mut()
            .zip(0..)
            .for_each(|(byte, at)| *byte = memory.byte(address.wrapping_add(at)));
        self.assemble(bytes)
    }

    /// Up to eight bytes, lowest first, as one value. Neighbours from one term stay together.
    pub fn assemble(&mut self, bytes: &[Byte]) -> Value {
        let terms = &mut self.solver.terms;
        let continues = |a: &Byte, b: &Byte| match (*a, *b) {
            (Byte::Of(a, i), Byte::Of(b, j)) => a == b && i + 1 == j,
            (a, b) => matches!((a, b), (Byte::Known(_), Byte::Known(_))),
        };
        let (mut whole, mut width) = (Value::ZERO, 0);
        for run in bytes.chunk_by(continues) {
            let bits = 8 * run.len() as u32;
            let part = match run[0] {
                Byte::Of(term, first) => {
                    terms.extract(Value::Term(term), 8 * u32::from(first), bits)
                }
                Byte::Known(_) => Value::Known(run.iter().rev().fold(0, |word, byte| match byte {
                    Byte::Known(byte) => word << 8 | u64::from(*byte),
                    Byte::Of(..) => word,
                })),
            };
            whole = if width == 0 { part } else { terms.concat(part, whole, width) };
            width += bits;
        }
        whole
    }

    /// A store with no check.
    #[inline]
    pub fn poke(&mut self, address: u64, size: Size, value: Value) {
        self.note_write(address, size.bytes());
        let (memory, aligned) = (&mut self.core.memory, address.is_multiple_of(size.bytes()));
        match value {
            Value::Known(word) if aligned => memory.put_known(address, size, word),
            Value::Known(word) => {
                memory.put_slice(address, &word.to_le_bytes()[..size.bytes() as usize])
            }
            Value::Term(term) if aligned => memory.put_term(address, size, term, 0),
            Value::Term(term) => {
                (0..size.bytes()).for_each(|at| memory.put(address + at, Byte::Of(term, at as u8)))
            }
        }
    }

    pub fn peek_bytes(&self, range: Range<u64>) -> impl Iterator<Item = Byte> {
        range.inspect(|&at| self.note_read(at, 1)).map(|at| self.core.memory.byte(at))
    }

    pub fn poke_bytes(&mut self, address: u64, bytes: impl IntoIterator<Item = Byte>) {
        let put = |(byte, at)| self.core.memory.put(at, byte);
        let length = bytes.into_iter().zip(address..).map(put).count();
        self.note_write(address, length as u64);
    }

    pub fn poke_slice(&mut self, address: u64, bytes: &[u8]) {
        self.note_write(address, bytes.len() as u64);
        self.core.memory.put_slice(address, bytes);
    }

    pub fn poke_image(&mut self, address: u64, image: &Arc<Image>, file: Range<usize>) {
        self.note_write(address, file.len() as u64);
        self.core.memory.put_image(address, image, file);
    }

    pub fn clear(&mut self, range: Range<u64>) {
        self.footprint.note(|| Touch::Wrote(range.clone()));
        self.core.memory.clear(range);
    }

    /// Clears memory that the program has given up, so that its pages can be given back.
    pub fn discard(&mut self, range: Range<u64>) {
        self.footprint.note(|| Touch::Wrote(range.clone()));
        self.core.memory.discard(range);
    }

    /// Sets every byte of `range` to the low byte of `value`, with no check.
    pub fn fill(&mut self, range: Range<u64>, value: Value) {
        match value {
            Value::ZERO if !self.starts_unwritten(range.start) => self.clear(range),
            Value::Known(byte) => {
                let bytes = vec![byte as u8; PAGE.min(range.end - range.start) as usize];
                for start in range.clone().step_by(PAGE as usize) {
                    self.poke_slice(start, &bytes[..PAGE.min(range.end - start) as usize]);
                }
            }
            Value::Term(term) => self.poke_bytes(range.start, range.map(|_| Byte::Of(term, 0))),
        }
    }

    /// Copies as `memmove` does, with no check.
    pub fn copy(&mut self, to: u64, from: u64, length: u64) {
        self.note_read(from, length);
        self.note_write(to, length);
        self.copy_with_shadows(to, from..from + length);
    }
}
