//! `malloc` and its family, on the machine's checked heap.

use super::{Effect, Model};
use crate::expr::Value;
use crate::isa::{BinaryOp, Reg, Size, Values};
use crate::machine::{Access, PAGE, Reason, Step};
use crate::os::Guest;
use crate::os::linux::LARGEST_MAPPING;
use crate::program::Libc;

pub const MODELS: &[(&str, Model)] = &[
    ("malloc", |guest| guest.allocate(guest.machine.hart().argument(0), 1)),
    ("calloc", calloc),
    ("realloc", realloc),
    ("free", free),
    // Where they are one function, as before glibc 2.38, the later entry holds.
    ("aligned_alloc", aligned_alloc),
    ("memalign", memalign),
    ("posix_memalign", posix_memalign),
    ("valloc", |guest| guest.allocate(guest.machine.hart().argument(0), PAGE)),
    ("pvalloc", pvalloc),
    ("malloc_usable_size", usable_size),
];

const EINVAL: u64 = 22;
const ENOMEM: u64 = 12;

/// The model of one of [`MODELS`].
pub fn model(name: &str) -> Model {
    MODELS.iter().find(|entry| entry.0 == name).expect("it is of the family").1
}

impl Guest {
    fn is_too_large(&mut self, size: Value) -> Step<bool> {
        // Asked this way round, the path that forks goes on with the sizes that succeed.
        if self.machine.compare(BinaryOp::ULess, size, Value::Known(LARGEST_MAPPING))? {
            return Ok(false);
        }
        // Of those that fail, the ones that fail on every machine go first, to become the finding.
        self.machine.compare(BinaryOp::ULess, Value::Known(1 << 56), size).map(|_| true)
    }

    /// Whether this call has a number among those that may fail. Start-up code is not the user's to
    /// mend. A stream does without its buffer, which a replay allocates and exploration does not.
    fn is_numbered(&self) -> bool {
        if self.world.inputs.failing_allocation.is_none() {
            return false;
        }
        let (modules, mut callers) =
            (&self.machine.modules, self.machine.backtrace().skip(1).peekable());
        let caller = callers.peek().and_then(|&pc| modules.function(pc));
        let is_buffer = caller.is_some() && caller == modules.symbol("_IO_file_doallocate");
        !is_buffer && callers.any(|pc| modules.is_user_code(pc))
    }

    /// Whether the allocation fails. Nothing may fork after it has.
    fn fails(&mut self, size: Value) -> Step<bool> {
        if self.is_too_large(size)? {
            return Ok(true);
        }
        let Some(failing) = self.world.inputs.failing_allocation.filter(|_| self.is_numbered())
        else {
            return Ok(false);
        };
        let number = Value::Known(self.process.allocations + 1);
        let fails = self.machine.compare(BinaryOp::Eq, failing, number)?;
        self.process.allocations += u64::from(fails);
        Ok(fails)
    }

    /// The real code refuses the largest size, and sets `errno`. glibc's `calloc` does so before it
    /// sets up an arena, which its `malloc` does not.
    fn out_of_memory(&mut self) -> Effect {
        if self.world.models.own_allocator.contains(&self.machine.hart().pc) {
            return Effect::Return(Value::ZERO);
        }
        for register in [Reg::A0, Reg::A1] {
            self.machine.hart_mut().set(register, Value::Known(u64::MAX));
        }
        Effect::TailCall(self.world.models.refuser)
    }

    fn new_block(&mut self, size: Value, alignment: u64) -> Step<u64> {
        self.machine.check_room(0)?;
        self.process.allocations += u64::from(self.is_numbered());
        Ok(self.machine.allocate(size, LARGEST_MAPPING, alignment).ok_or(Reason::MaxMemory)?)
    }

    fn allocate(&mut self, size: Value, alignment: u64) -> Step<Effect> {
        if alignment >= LARGEST_MAPPING || self.fails(size)? {
            return Ok(self.out_of_memory());
        }
        Ok(Effect::Return(Value::Known(self.new_block(size, alignment)?)))
    }

    /// Whether `address` may be a block that the real code has made, and must take back.
    fn is_foreign(&self, address: u64) -> bool {
        let machine = &self.machine;
        self.world.models.has_foreign_blocks
            && !machine.is_heap(address)
            && !machine.hart().stack.contains(&address)
            && machine.is_readable(address)
    }
}

fn calloc(guest: &mut Guest) -> Step<Effect> {
    let [count, each] = [0, 1].map(|index| guest.machine.hart().argument(index));
    let excess = guest.machine.solver.terms.binary(BinaryOp::MulHighUnsigned, count, each);
    if !guest.machine.compare(BinaryOp::Eq, excess, Value::ZERO)? {
        return Ok(guest.out_of_memory());
    }
    let size = guest.machine.solver.terms.binary(BinaryOp::Mul, count, each);
    let effect = guest.allocate(size, 1)?;
    if matches!(effect, Effect::Return(block) if block != Value::ZERO) {
        guest.machine.zero_newest();
    }
    Ok(effect)
}

/// The block always moves, so that a stale pointer is caught.
fn realloc(guest: &mut Guest) -> Step<Effect> {
    let (old, size) = (guest.argument(0)?, guest.machine.hart().argument(1));
    if old == 0 {
        return guest.allocate(size, 1);
    }
    if guest.is_foreign(old) {
        return Ok(Effect::Decline);
    }
    let Some((old_size, most)) = guest.machine.live_block(old, "realloc")? else {
        return guest.allocate(size, 1);
    };
    let mut new = 0;
    let keeps_empty = guest.world.models.libc == Some(Libc::Musl);
    if keeps_empty || guest.machine.compare(BinaryOp::ULess, Value::ZERO, size)? {
        if guest.fails(size)? {
            return Ok(guest.out_of_memory());
        }
        // How much is kept must be known, and it is unless the block may shrink.
        let shrinks = guest.machine.compare(BinaryOp::ULess, size, old_size)?;
        let kept =
            if shrinks { guest.machine.concretize(size, "size of a shrunk block")? } else { most };
        new = guest.new_block(size, 1)?;
        guest.machine.move_block(new, old, kept.min(guest.machine.solver.range(size).high));
    }
    guest.machine.free(old);
    Ok(Effect::Return(Value::Known(new)))
}

fn free(guest: &mut Guest) -> Step<Effect> {
    let address = guest.argument(0)?;
    if guest.is_foreign(address) {
        return Ok(Effect::Decline);
    }
    if address != 0 && guest.machine.live_block(address, "free")?.is_some() {
        guest.machine.free(address);
    }
    Ok(Effect::Return(Value::ZERO))
}

/// The real code refuses an alignment that is no power of two. Only glibc refuses zero.
fn aligned_alloc(guest: &mut Guest) -> Step<Effect> {
    let (alignment, is_glibc) = (guest.argument(0)?, guest.world.models.libc == Some(Libc::Glibc));
    if !alignment.is_power_of_two() && (alignment != 0 || is_glibc) {
        return Ok(Effect::Decline);
    }
    guest.allocate(guest.machine.hart().argument(1), alignment)
}

/// Only glibc's rounds the alignment up.
fn memalign(guest: &mut Guest) -> Step<Effect> {
    if guest.world.models.libc != Some(Libc::Glibc) {
        return aligned_alloc(guest);
    }
    match guest.argument(0)?.checked_next_power_of_two() {
        Some(alignment) => guest.allocate(guest.machine.hart().argument(1), alignment),
        None => Ok(Effect::Decline),
    }
}

fn posix_memalign(guest: &mut Guest) -> Step<Effect> {
    let (result, alignment, size) =
        (guest.argument(0)?, guest.argument(1)?, guest.machine.hart().argument(2));
    if !alignment.is_power_of_two() || alignment < 8 {
        return Ok(Effect::Return(Value::Known(EINVAL)));
    }
    if alignment >= LARGEST_MAPPING || guest.fails(size)? {
        return Ok(Effect::Return(Value::Known(ENOMEM)));
    }
    guest.machine.check(result, Value::Known(8), Access::Write)?;
    let block = guest.new_block(size, alignment)?;
    guest.machine.poke(result, Size::Double, Value::Known(block));
    Ok(Effect::Return(Value::ZERO))
}

fn pvalloc(guest: &mut Guest) -> Step<Effect> {
    let size = guest.argument(0)?.checked_next_multiple_of(PAGE).unwrap_or(u64::MAX);
    guest.allocate(Value::Known(size), PAGE)
}

fn usable_size(guest: &mut Guest) -> Step<Effect> {
    let address = guest.argument(0)?;
    if guest.is_foreign(address) {
        return Ok(Effect::Decline);
    }
    let block = if address == 0 {
        None
    } else {
        guest.machine.live_block(address, "malloc_usable_size")?
    };
    Ok(Effect::Return(block.map_or(Value::ZERO, |(size, _)| size)))
}
