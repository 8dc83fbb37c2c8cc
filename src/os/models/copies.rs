//! The string functions that write: `memcpy`, `strcpy`, `memset` and their kin.

use std::ops::Range;

use super::strings::{NO_LIMIT, known};
use super::{Effect, Model};
use crate::expr::Value;
use crate::machine::{Access, Fault, Kind, Step};
use crate::os::Guest;

/// Where `memcpy` is another name of `memmove`, the later entry holds.
pub const MODELS: &[(&str, Model)] = &[
    ("memcpy", |guest| copy(guest, "memcpy", Returns::Start)),
    ("mempcpy", |guest| copy(guest, "mempcpy", Returns::End)),
    ("memmove", |guest| copy(guest, "memmove", Returns::Start)),
    ("strcpy", |guest| copy_string(guest, "strcpy", Returns::Start)),
    ("stpcpy", |guest| copy_string(guest, "stpcpy", Returns::End)),
    ("strncpy", |guest| pad_string(guest, "strncpy", Returns::Start)),
    ("stpncpy", |guest| pad_string(guest, "stpncpy", Returns::End)),
    FILL,
];

/// It has no way to differ from the real code, so even a replay with no checks takes the short cut.
pub const FILL: (&str, Model) = ("memset", fill);

/// How many values of an unknown length are followed.
const MOST_LENGTHS: u32 = 1 << 13;

/// Which end of what was copied, not counting a terminator.
#[derive(Clone, Copy)]
enum Returns {
    Start,
    End,
}

impl Returns {
    fn of(self, to: u64, length: u64) -> Step<Effect> {
        known(match self {
            Self::Start => to,
            Self::End => to + length,
        })
    }
}

fn overlap(a: &Range<u64>, b: &Range<u64>) -> bool {
    a.start.max(b.start) < a.end.min(b.end)
}

impl Guest {
    /// The length in the third argument, once every value of it fits the given buffers.
    fn checked_length(&mut self, buffers: &[(u64, Access)]) -> Step<u64> {
        let length = self.machine.hart().argument(2);
        for &(address, access) in buffers {
            self.machine.check_argument(address, length, access)?;
        }
        let length = self.machine.sample(&[length], MOST_LENGTHS, "length of a copy")?[0];
        self.machine.check_room(length).map(|()| length)
    }

    /// Counts the work of writing `length` bytes, and makes that length a turn of the path.
    fn account(&mut self, length: u64) {
        self.machine.hart_mut().turn(length);
        self.machine.hart_mut().steps += length / 8;
    }

    /// With the check off, only the real code knows what such a copy comes to.
    fn overlapping(&self, function: &str, to: u64, from: Range<u64>) -> Step<Effect> {
        if !self.machine.checks.has(Kind::OverlappingCopy) {
            return Ok(Effect::Decline);
        }
        let (length, distance) = (from.end - from.start, to.wrapping_sub(from.start) as i64);
        let detail = format!("{function} of {length} bytes to offset {distance} of their source");
        Err(Fault::new(Kind::OverlappingCopy, None, detail).into())
    }
}

fn copy(guest: &mut Guest, function: &str, returns: Returns) -> Step<Effect> {
    let (to, from) = (guest.argument(0)?, guest.argument(1)?);
    let length = guest.checked_length(&[(from, Access::Read), (to, Access::Write)])?;
    // Compilers call `memcpy` to assign a structure, which may be assigned to itself.
    if function != "memmove" && to != from && to.abs_diff(from) < length {
        return guest.overlapping(function, to, from..from + length);
    }
    guest.account(length);
    guest.machine.copy(to, from, length);
    returns.of(to, length)
}

fn copy_string(guest: &mut Guest, function: &str, returns: Returns) -> Step<Effect> {
    let (to, from) = (guest.argument(0)?, guest.argument(1)?);
    let (length, _) = guest.position(from, Value::ZERO, NO_LIMIT)?;
    guest.machine.check_argument(to, Value::Known(length + 1), Access::Write)?;
    if to.abs_diff(from) <= length {
        return guest.overlapping(function, to, from..from + length + 1);
    }
    guest.machine.copy(to, from, length + 1);
    returns.of(to, length)
}

fn pad_string(guest: &mut Guest, function: &str, returns: Returns) -> Step<Effect> {
    let (to, from) = (guest.argument(0)?, guest.argument(1)?);
    let size = guest.checked_length(&[(to, Access::Write)])?;
    let (length, is_ended) = guest.position(from, Value::ZERO, Value::Known(size))?;
    let source = from..from + length + u64::from(is_ended);
    if overlap(&source, &(to..to + size)) {
        return guest.overlapping(function, to, source);
    }
    guest.account(size);
    guest.machine.copy(to, from, length);
    guest.machine.fill(to + length..to + size, Value::ZERO);
    returns.of(to, length)
}

fn fill(guest: &mut Guest) -> Step<Effect> {
    let (to, byte) = (guest.argument(0)?, guest.character());
    let length = guest.checked_length(&[(to, Access::Write)])?;
    guest.account(length);
    guest.machine.fill(to..to + length, byte);
    known(to)
}
