//! The checks as system calls and library models need them.
//!
//! Those name memory by address. The origin is that of the argument register which holds it.

use super::bounds::Reach;
use super::{Meaning, Tag};
use crate::expr::Value;
use crate::isa::{BinaryOp, Reg, Size, Values};
use crate::machine::{Access, Kind, Machine, Step};

/// How far past its first argument the result of a search is taken to point into the same object.
const LONGEST_SEARCH: u64 = 1 << 24;

impl Machine {
    #[inline]
    fn origin_of_argument(&mut self, pointer: u64) -> Tag {
        let hart = &self.core.hart;
        let (steps, loaded) = &self.core.shadows.loaded_arguments;
        let mut consulted = (10..18).map(Reg::x).filter(|it| hart.consulted.get() & it.bit() != 0);
        let holder = consulted.find(|&register| match hart.get(register) {
            Value::Known(word) => word == pointer,
            term => self.solver.example(term) == pointer,
        });
        let in_memory = || loaded.get(&pointer).copied().filter(|_| *steps == hart.steps);
        holder.map(|it| hart.tag(it)).or_else(in_memory).unwrap_or_default()
    }

    /// An argument that is passed in memory.
    pub fn load_argument(&mut self, address: u64) -> Step<Value> {
        let value = self.load(Value::Known(address), Size::Double)?;
        if self.core.shadows.is_on {
            let origin = self.shade_at(address, 8).origin;
            let (steps, loaded) = &mut self.core.shadows.loaded_arguments;
            if std::mem::replace(steps, self.core.hart.steps) != *steps {
                loaded.clear();
            }
            loaded.insert(self.solver.example(value), origin);
        }
        Ok(value)
    }

    /// Faults if `length` bytes at `offset` from the argument `pointer` leave its object.
    pub fn check_bounds(
        &mut self,
        pointer: u64,
        offset: u64,
        length: Value,
        access: Access,
    ) -> Step {
        let origin = self.origin_of_argument(pointer);
        let address = Value::Known(pointer.wrapping_add(offset));
        self.check_origin(origin, Reach { address, length, access, has_slack: false }).map(drop)
    }

    /// Faults unless the argument `pointer` allows the access to `length` bytes.
    pub fn check_argument(&mut self, pointer: u64, length: Value, access: Access) -> Step {
        self.check_bounds(pointer, 0, length, access)?;
        self.check(pointer, length, access)
    }

    /// The byte at `offset` from the argument `pointer`. It decides something for the inputs under
    /// which the boolean `counts` holds.
    pub fn read_byte(&mut self, pointer: u64, offset: u64, counts: Value) -> Step<Value> {
        let address = pointer.wrapping_add(offset);
        if self.core.shadows.is_on && !self.is_plain_byte(pointer, address) {
            self.check_bounds(pointer, offset, counts, Access::Read)?;
            let byte = self.load(Value::Known(address), Size::Byte)?;
            return self
                .check_written(address, 1, "decides a branch", |_, _| counts)
                .map(|()| byte);
        }
        self.load(Value::Known(address), Size::Byte)
    }

    /// For each argument in `pointers`, some of the bytes from `offset` on that are known, and that
    /// [`Machine::read_byte`] would have nothing to say about.
    #[inline]
    pub fn plain_bytes<const N: usize>(&mut self, pointers: [u64; N], offset: u64) -> [&[u8]; N] {
        /// Most strings are short, and each word costs a look at its flags.
        const STRETCH: usize = 32;
        if self.footprint.is_on {
            return [&[]; N];
        }
        let has_shadows = self.core.shadows.is_on;
        let origins = pointers.map(|it| has_shadows.then(|| self.origin_of_argument(it)));
        std::array::from_fn(|index| {
            let (core, address) = (&self.core, pointers[index].wrapping_add(offset));
            let bytes = core.memory.plain_bytes(address, STRETCH);
            let Some(origin) = origins[index] else { return bytes };
            // What an origin admits has no holes.
            let admits =
                |at: &usize| core.admits(origin, address + *at as u64, Size::Byte).is_some();
            let last = if admits(&0) { (0..bytes.len()).rfind(admits) } else { None };
            &bytes[..last.map_or(0, |last| last + 1)]
        })
    }

    #[inline]
    fn is_plain_byte(&mut self, pointer: u64, address: u64) -> bool {
        let origin = self.origin_of_argument(pointer);
        !self.footprint.is_on
            && self.core.memory.loaded_tag(address, Size::Byte).is_some()
            && self.core.admits(origin, address, Size::Byte).is_some()
    }

    /// Faults if any of `length` bytes from `address` on, all of which can be read, is unwritten.
    pub fn check_buffer_written(&mut self, address: u64, length: Value, does: &str) -> Step {
        let room = self.extent(address, Access::Read).range.end - address;
        let most = room.min(self.solver.range(length).high);
        self.check_written(address, most, does, |machine, offset| {
            machine.solver.terms.binary(BinaryOp::ULess, Value::Known(offset), length)
        })
    }

    /// `counts` says whether the byte at an offset does, and then all before it do too.
    fn check_written(
        &mut self,
        address: u64,
        most: u64,
        does: &str,
        counts: impl Fn(&mut Self, u64) -> Value,
    ) -> Step {
        if !self.checks.has(Kind::Uninitialized) {
            return Ok(());
        }
        self.note_shadows(address..address + most);
        let (mut next, end) = (address, address + most);
        while let Some(word) = self.core.memory.next_shadowed(next..end) {
            let part = word.max(address)..end.min(word + 8);
            next = part.end;
            for at in part {
                let (shade, counts) = (self.shade_at(at, 1), counts(self, at - address));
                let mask = self.solver.terms.select(counts, shade.unwritten, Value::ZERO);
                self.check_mask(mask, shade, does)?;
                if shade.unwritten.known().is_some_and(|mask| mask != 0) {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// Faults if the call has asked for an argument that is unwritten.
    #[inline]
    pub fn check_consulted(&mut self, does: &str) -> Step {
        let blurred = self.hart().consulted.get() & self.hart().blurred;
        let mut registers = Reg::all().filter(|register| blurred & register.bit() != 0);
        if blurred == 0 {
            Ok(())
        } else {
            registers.try_for_each(|it| self.check_register(it, does))
        }
    }

    /// Sets a register. The start of the newest block is a pointer to that.
    pub fn give(&mut self, register: Reg, value: Value) {
        self.core.hart.set(register, value);
        let is_block = self.heap.blocks.last().is_some_and(|it| value == Value::Known(it.start));
        if is_block && self.core.shadows.is_on {
            self.core.hart.set_tag(register, Tag::new(Meaning::Block(self.heap.blocks.len() - 1)));
        }
    }

    /// The origin of what a library function returns, when that has been carried out here.
    pub(in crate::machine) fn origin_of_result(&mut self, result: Value) -> Tag {
        let (address, first) = (self.solver.example(result), self.hart().tag(Reg::A0));
        let pointer = self.solver.example(self.hart().get(Reg::A0));
        match self.heap.blocks.last() {
            Some(newest) if result == Value::Known(newest.start) => {
                Tag::new(Meaning::Block(self.heap.blocks.len() - 1))
            }
            _ if address.wrapping_sub(pointer) < LONGEST_SEARCH && !first.is_blur() => first,
            _ => Tag::NONE,
        }
    }
}
