//! Binaries of selfie's C* compiler, and of the older one that the ASE artifact ships.
//!
//! Both have a 4 GiB address space and a handful of Linux's calls.

use super::{Guest, Os, StartError, call, linux, load};
use crate::expr::Value;
use crate::isa::{BinaryOp, Reg};
use crate::machine::{Fault, Kind, PAGE, Step};

const STACK_TOP: u64 = 1 << 32;
const BRK: u64 = 214;

pub struct Selfie;

/// selfie's own emulator knows where each segment ends to the word, and wants accesses aligned.
fn is_strict(guest: &Guest) -> bool {
    guest.machine.checks.has(Kind::InvalidAccess)
}

impl Os for Selfie {
    fn start(&self, guest: &mut Guest) -> Result<(), StartError> {
        guest.machine.needs_alignment = is_strict(guest);
        guest.load_program(0, if is_strict(guest) { |exact| exact } else { load::pages });
        guest.build_stack(STACK_TOP, &[])
    }

    fn system_call(&self, guest: &mut Guest) -> Step {
        if guest.machine.hart().get(Reg::A7) != Value::Known(BRK) || !is_strict(guest) {
            return linux::Linux.system_call(guest);
        }
        let wanted = guest.argument(0)?;
        guest.move_break(wanted, 8);
        guest.finish_call(Value::Known(guest.process.program_break))
    }
}

pub struct Ase;

pub const INTERVAL: u64 = 42;
pub const PRINT: u64 = 43;
const ASSERTIONS_BEGIN: u64 = 44;
const ASSERT: u64 = 45;
pub const ASSERTIONS_END: u64 = 46;
const OPEN: u64 = 1024;

impl Os for Ase {
    fn start(&self, guest: &mut Guest) -> Result<(), StartError> {
        guest.load_program(0, load::pages);
        guest.build_stack(STACK_TOP, &[])
    }

    fn system_call(&self, guest: &mut Guest) -> Step {
        let first = guest.machine.hart().argument(0);
        let result = match guest.machine.hart().get(Reg::A7).known() {
            Some(INTERVAL) => guest.interval(None).map(|()| first)?,
            Some(ASSERT) if guest.machine.compare(BinaryOp::Eq, first, Value::ZERO)? => {
                return Err(Fault::new(Kind::Abort, None, "assertion failed").into());
            }
            Some(PRINT | ASSERTIONS_BEGIN | ASSERT | ASSERTIONS_END) => first,
            Some(OPEN) => guest.undoably(|guest| {
                let opened = guest.path(0).and_then(|path| guest.open_with(&path, 1));
                Ok(call::at_once(opened)?.map_or_else(Value::from, Value::Known))
            })?,
            // Unlike Linux's, this `brk` returns the break from before the call.
            Some(BRK) => {
                let (wanted, previous) = (guest.argument(0)?, guest.process.program_break);
                if wanted >= previous {
                    guest.move_break(wanted, PAGE);
                }
                Value::Known(previous)
            }
            _ => return linux::Linux.system_call(guest),
        };
        guest.finish_call(result)
    }
}
