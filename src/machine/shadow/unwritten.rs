//! Values that were never written: where they come from, and the places where they must not decide.

use super::objects::{Home, Span};
use super::{Shade, Shadow};
use crate::expr::Value;
use crate::isa::Reg;
use crate::machine::{Fault, Kind, Machine, Object, Step};
use crate::text::bytes;

/// Where unwritten bytes were first read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Source {
    Block {
        address: u64,
    },
    /// By an instruction of the function, and the offset from the stack pointer at its call.
    Frame {
        pc: u64,
        offset: i64,
    },
}

impl Source {
    /// The source of a word, moved to its `first`th byte unless the word is itself a copy.
    pub(super) fn within(self, first: u32, shadow: Shadow) -> Self {
        match self {
            _ if shadow.tag.is_blur() => self,
            Self::Block { address } => Self::Block { address: address + u64::from(first) },
            Self::Frame { pc, offset } => Self::Frame { pc, offset: offset + i64::from(first) },
        }
    }
}

impl Machine {
    /// None for the frames of a library, which are not made unwritten when they are reused.
    pub(super) fn source(&self, address: u64) -> Option<Source> {
        if self.is_heap(address) {
            return Some(Source::Block { address });
        }
        let sp = self.hart().get(Reg::SP).known().filter(|sp| self.hart().stack.contains(sp))?;
        let (frame, pc) = self.frames().rev().zip(self.backtrace()).find(|it| it.0.sp > address)?;
        let offset = address.wrapping_sub(frame.sp) as i64;
        (address >= sp && self.modules.is_user_code(pc)).then_some(Source::Frame { pc, offset })
    }

    /// Faults if any bit of `mask` can be set. It is then part of `shade`, and `does` something.
    pub(super) fn check_mask(&mut self, mask: Value, shade: Shade, does: &str) -> Step {
        if self.can_be_set(mask)? { Err(self.unwritten(shade, does).into()) } else { Ok(()) }
    }

    /// Whether this is the path on which `mask` has a bit.
    pub(super) fn can_be_set(&mut self, mask: Value) -> Step<bool> {
        let is_set = self.solver.terms.is_nonzero(mask);
        let is_set = self.unmerge(is_set)?;
        self.decide(is_set)
    }

    pub(super) fn unwritten(&mut self, shade: Shade, does: &str) -> Fault {
        let fault = |from: &str| {
            Fault::new(Kind::Uninitialized, None, format!("a never-written value{from} {does}"))
        };
        match shade.source {
            Some(Source::Block { address }) if self.heap.after(address) > 0 => {
                let index = self.heap.after(address) - 1;
                let block = self.heap.blocks[index];
                let (offset, size) = (address - block.start, self.solver.example(block.size));
                let from = format!(" from offset {offset} of a heap block of {}", bytes(size));
                self.at_block(fault(&from), index, address)
            }
            Some(Source::Frame { pc, offset }) => {
                let (object, function) = self.local_at(pc, offset);
                let name = object.as_ref().and_then(|object| object.name.as_ref());
                let name = name.map_or("the frame".into(), |name| format!("`{name}`"));
                let function = function.map_or(String::new(), |it| format!(" of {it}"));
                Fault { object, ..fault(&format!(" from {name}{function}")) }
            }
            _ => fault(""),
        }
    }

    /// The variable at `offset` in the frame of the function that holds `pc`, and that function.
    fn local_at(&self, pc: u64, offset: i64) -> (Option<Object>, Option<String>) {
        let frame =
            self.modules.function(pc).and_then(|it| self.core.shadows.sites.frames.get(&it));
        let object = frame.map(|frame| {
            let home = Home::Frame(frame.clone(), pc);
            let Span { start, size } = home.variable_at(offset).unwrap_or(frame.whole);
            Object { name: home.name(Span { start, size }), size, offset: offset - start }
        });
        (object, self.modules.locate(pc).pop().and_then(|place| place.function))
    }

    /// Faults if a bit of `register` is unwritten. If none is, it is known to be written from now.
    #[inline]
    pub(super) fn check_register(&mut self, register: Reg, does: &str) -> Step {
        if self.hart().blurred & register.bit() != 0 {
            let shade = self.shade(register);
            self.check_mask(shade.unwritten, shade, does)?;
            self.core.hart.set_tag(register, shade.origin);
        }
        Ok(())
    }
}
