//! The registers and memory of a call in progress, for showing its variables.

use super::Machine;
use crate::isa::{Reg, Size};
use crate::program::{Binding, Cell, Moment};

struct Call<'a> {
    machine: &'a mut Machine,
    /// How many calls out it is.
    level: usize,
    /// The stack pointer when it was called, and now.
    frame: u64,
    sp: u64,
    bias: u64,
}

/// A byte counts as unwritten only if all of it is: a bit-field may share its byte.
fn cells(value: Option<u64>, unwritten: u64) -> [Cell; 8] {
    let Some(value) = value else { return [Cell::Absent; 8] };
    let [bytes, masks] = [value, unwritten].map(u64::to_le_bytes);
    std::array::from_fn(
        |at| if masks[at] == 0xff { Cell::Unwritten } else { Cell::Byte(bytes[at]) },
    )
}

impl Moment for Call<'_> {
    fn frame(&self) -> u64 {
        self.frame
    }

    fn bias(&self) -> u64 {
        self.bias
    }

    fn register(&mut self, register: Reg) -> [Cell; 8] {
        // A callee with no frame has had nowhere to put its caller's registers.
        let is_kept = self.level == 1 && self.machine.proper_return().is_some();
        match register {
            Reg::SP => cells(Some(self.sp), 0),
            _ if self.level == 0 || (is_kept && register.is_preserved()) => cells(
                self.machine.hart().get(register).known(),
                self.machine.unwritten_in(register),
            ),
            _ => [Cell::Absent; 8],
        }
    }

    fn memory(&mut self, address: u64) -> Cell {
        let is_dead = (self.machine.hart().stack.start..self.sp).contains(&address);
        if is_dead || !self.machine.is_readable(address) {
            return Cell::Absent;
        }
        let value = self.machine.contents(address, Size::Byte).known();
        cells(value, self.machine.unwritten_at(address))[0]
    }
}

impl Machine {
    /// The variables of the innermost call that is at `pc`. `place` counts the functions that are
    /// inlined there, from the innermost.
    pub fn bindings(&mut self, pc: u64, place: usize, line: Option<u32>) -> Option<Vec<Binding>> {
        let level = self.backtrace().position(|at| at == pc)?;
        let own = self.hart().get(Reg::SP).known();
        let sp = level.checked_sub(1).map_or(own, |inner| self.stack_at_call(inner))?;
        let frame = self.stack_at_call(level)?;
        let module = self.modules.containing(pc)?.clone();
        let call = &mut Call { machine: self, level, frame, sp, bias: module.bias };
        module.image.bindings((pc - module.bias, place, line), call)
    }
}
