//! The shades of registers and of memory.

use std::ops::Range;

use super::{Shade, Shadow, Tag, written_bytes};
use crate::expr::Value;
use crate::isa::{BinaryOp, Reg, Size, Values, low_mask};
use crate::machine::{Kind, Machine, PAGE, words};

/// All eight bits of each byte that `bytes` has a bit for.
fn widen(bytes: u8) -> u64 {
    u64::from_le_bytes(std::array::from_fn(|at| if bytes >> at & 1 == 1 { 0xff } else { 0 }))
}

impl Machine {
    pub(super) fn shade(&self, register: Reg) -> Shade {
        self.core.shadows.unpack(self.hart().tags[register.index()])
    }

    pub(super) fn set_shade(&mut self, register: Reg, shade: Shade) {
        let tag = self.core.shadows.pack(shade);
        self.core.hart.set_tag(register, tag);
    }

    /// The bits of a register that are surely unwritten.
    pub(in crate::machine) fn unwritten_in(&self, register: Reg) -> u64 {
        self.shade(register).unwritten.known().unwrap_or(0)
    }

    /// The same for a byte of memory.
    pub(in crate::machine) fn unwritten_at(&mut self, address: u64) -> u64 {
        self.shade_at(address, 1).unwritten.known().unwrap_or(0)
    }

    /// A thread is about to run on `stack`, of which its parent may have opened a part as plain.
    pub(in crate::machine) fn add_stack(&mut self, stack: Range<u64>) {
        if self.core.shadows.is_on && !self.core.shadows.stacks.contains(&stack) {
            self.core.memory.close(stack.clone());
            self.core.shadows.stacks.push(stack);
        }
    }

    /// How many threads' stacks `address` is in. One may be carved out of another.
    pub fn stacks_at(&self, address: u64) -> usize {
        let own = &self.hart().stack;
        let others = self.core.shadows.stacks.iter().filter(|&stack| stack != own);
        others.chain([own]).filter(|stack| stack.contains(&address)).count()
    }

    /// Whether memory at `address` starts out unwritten. It may also hold of what once was a stack,
    /// since bytes outside the heap count as unwritten only in a frame.
    pub(in crate::machine) fn starts_unwritten(&self, address: u64) -> bool {
        let is_fresh_block = || {
            let newest = self.heap.blocks.last().filter(|block| block.start <= address);
            let block = newest.or_else(|| self.heap.blocks[..self.heap.after(address)].last());
            block.is_some_and(|block| {
                !block.is_zeroed && address < block.span().end.next_multiple_of(8)
            })
        };
        self.checks.has(Kind::Uninitialized)
            && if self.is_heap(address) { is_fresh_block() } else { self.stacks_at(address) > 0 }
    }

    /// The shadow of the aligned word at `address`, such that equal ones mean the same.
    #[inline]
    pub fn shadow(&self, address: u64) -> Shadow {
        match self.core.shadows.is_on {
            true => self.normalised(address, self.core.memory.shadow(address)),
            false => Shadow::PLAIN,
        }
    }

    pub fn normalised(&self, address: u64, shadow: Shadow) -> Shadow {
        let is_plain =
            shadow.written == u8::MAX || shadow.tag.is_blur() || self.starts_unwritten(address);
        if is_plain { shadow } else { Shadow { written: u8::MAX, ..shadow } }
    }

    /// Of the aligned word at `address`, if it has this shadow.
    pub(super) fn word_shade(&mut self, address: u64, shadow: Shadow) -> Shade {
        let unwritten = Value::Known(widen(!shadow.written));
        let shade = self.core.shadows.unpack(shadow.tag);
        if shadow.tag.is_blur() {
            let unwritten = self.solver.terms.binary(BinaryOp::And, shade.unwritten, unwritten);
            return Shade { unwritten, ..shade };
        }
        let source = (unwritten != Value::ZERO).then(|| self.source(address)).flatten();
        source.map_or(shade, |_| Shade { unwritten, source, ..shade })
    }

    pub(super) fn set_word_shade(&mut self, address: u64, shade: Shade) {
        let written = written_bytes(!self.solver.terms.range(shade.unwritten).zeros);
        let tag = if written == u8::MAX { shade.origin } else { self.core.shadows.pack(shade) };
        let shadow = Shadow { written, tag };
        self.core.memory.set_shadow(address, shadow);
    }

    /// Of up to eight bytes, zero-extended.
    pub(super) fn shade_at(&mut self, address: u64, length: u64) -> Shade {
        let mut whole = Shade::PLAIN;
        for (word, bytes) in words(address..address.saturating_add(length)) {
            let shadow = self.shadow(word);
            if shadow.written & bytes == bytes && (bytes != u8::MAX || shadow.tag == Tag::NONE) {
                continue;
            }
            let shade = self.word_shade(word, shadow);
            if bytes == u8::MAX {
                return shade;
            }
            let (first, terms) = (bytes.trailing_zeros(), &mut self.solver.terms);
            let part = terms.extract(shade.unwritten, 8 * first, 8 * bytes.count_ones());
            let shift = 8 * (word + u64::from(first) - address);
            let part = terms.binary(BinaryOp::Shl, part, Value::Known(shift));
            whole.unwritten = terms.binary(BinaryOp::Or, whole.unwritten, part);
            whole.source = whole.source.or(shade.source.map(|it| it.within(first, shadow)));
        }
        whole
    }

    /// Up to eight bytes have just been stored, which has made them plain.
    pub(super) fn set_shade_at(&mut self, address: u64, length: u64, shade: Shade) {
        if shade == Shade::PLAIN {
            return;
        }
        let mask = Value::Known(low_mask(8 * length as u32));
        let unwritten = self.solver.terms.binary(BinaryOp::And, shade.unwritten, mask);
        for (word, bytes) in words(address..address.saturating_add(length)) {
            if bytes == u8::MAX {
                self.set_word_shade(word, shade);
            } else if unwritten != Value::ZERO {
                let (old, first) =
                    (self.word_shade(word, self.shadow(word)), bytes.trailing_zeros());
                let skipped = 8 * (word + u64::from(first) - address) as u32;
                let terms = &mut self.solver.terms;
                let part = terms.extract(unwritten, skipped, 8 * bytes.count_ones());
                let part = terms.binary(BinaryOp::Shl, part, Value::Known((8 * first).into()));
                let unwritten = terms.binary(BinaryOp::Or, old.unwritten, part);
                self.set_word_shade(word, Shade { origin: Tag::NONE, unwritten, ..shade });
            }
        }
    }

    /// The shades that a copy must carry over, by their offsets and lengths. Unwritten bytes that
    /// nothing has touched are left out where they stay so.
    pub(in crate::machine) fn shades_in(
        &mut self,
        from: Range<u64>,
        is_sparse: bool,
    ) -> Vec<(u64, u64, Shade)> {
        let parts =
            if is_sparse { self.core.memory.touched(from.clone()) } else { vec![from.clone()] };
        let mut shades = Vec::new();
        for part in parts {
            let mut at = part.start;
            while let Some(word) = self.core.memory.next_shadowed(at..part.end) {
                let (start, end) = (word.max(part.start), part.end.min(word + 8));
                at = end;
                if self.shadow(word) != Shadow::PLAIN {
                    shades.push((
                        start - from.start,
                        end - start,
                        self.shade_at(start, end - start),
                    ));
                }
            }
        }
        shades
    }

    /// Copies as `memmove` does, with no check.
    pub(in crate::machine) fn copy_with_shadows(&mut self, to: u64, from: Range<u64>) {
        // A large block of unknown size is mostly pages that nothing has touched.
        let length = from.end - from.start;
        let is_large = length > 16 * PAGE && to.abs_diff(from.start) >= length;
        let is_sparse =
            is_large && (self.starts_unwritten(from.start) || !self.starts_unwritten(to));
        let shades = match self.core.shadows.is_on {
            true => self.shades_in(from.clone(), is_sparse),
            false => Vec::new(),
        };
        let memory = &mut self.core.memory;
        if is_sparse {
            memory.reset(to..to + length);
            for part in memory.touched(from.clone()) {
                memory.copy(to + (part.start - from.start), part);
            }
        } else {
            memory.copy(to, from);
        }
        for (offset, length, shade) in shades {
            self.set_shade_at(to + offset, length, shade);
        }
    }

    /// What a load of `size` leaves in its register, before it is extended.
    pub(super) fn loaded_shade(&mut self, address: u64, size: Size) -> Shade {
        if let Some(origin) = self.core.memory.loaded_tag(address, size) {
            return Shade { origin, ..Shade::PLAIN };
        }
        let shade = self.shade_at(address, size.bytes());
        // A library's string code reads the whole word that a string ends in, and finds the end by
        // tricks that no rule for single operations sees through.
        let is_string_word = size == Size::Double
            && shade.unwritten != Value::ZERO
            && shade.unwritten != Value::Known(u64::MAX)
            && !self.modules.is_user_code(self.hart().pc);
        if !is_string_word {
            return shade;
        }
        let terms = &mut self.solver.terms;
        let is_blank = terms.equals(shade.unwritten, u64::MAX);
        Shade { unwritten: terms.select(is_blank, Value::Known(u64::MAX), Value::ZERO), ..shade }
    }
}
