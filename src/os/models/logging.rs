//! Summaries of printing to stdout and stderr, so that logging an unknown value does not multiply
//! paths. Nothing is formatted, but pointer arguments are checked and the result is kept.

use super::format::Arguments;
use super::{Effect, Model};
use crate::expr::Value;
use crate::isa::{BinaryOp, Size, Values};
use crate::machine::{Access, Reason, Step};
use crate::os::Guest;
use crate::program::Libc;

/// Each function by where its stream, its format and its other arguments are.
pub const MODELS: &[(&str, Model)] = &[
    ("printf", |guest| print(guest, None, 0, Arguments::Registers(1))),
    ("__printf_chk", |guest| print(guest, None, 1, Arguments::Registers(2))),
    ("fprintf", |guest| print(guest, Some(0), 1, Arguments::Registers(2))),
    ("__fprintf_chk", |guest| print(guest, Some(0), 2, Arguments::Registers(3))),
    ("vprintf", |guest| print(guest, None, 0, Arguments::List(1))),
    ("__vprintf_chk", |guest| print(guest, None, 1, Arguments::List(2))),
    ("vfprintf", |guest| print(guest, Some(0), 1, Arguments::List(2))),
    ("__vfprintf_internal", |guest| print(guest, Some(0), 1, Arguments::List(2))),
    ("__vfprintf_chk", |guest| print(guest, Some(0), 2, Arguments::List(3))),
    ("puts", |guest| put_string(guest, None)),
    ("fputs", |guest| put_string(guest, Some(1))),
    ("putchar", |guest| put_character(guest, None)),
    ("putc", |guest| put_character(guest, Some(1))),
    ("fputc", |guest| put_character(guest, Some(1))),
    ("fwrite", put_bytes),
    ("fflush", |guest| flushes(guest, 0)),
    ("fclose", |guest| flushes(guest, 0)),
    ("freopen", |guest| flushes(guest, 2)),
    ("register_printf_specifier", extends_printf),
    ("register_printf_function", extends_printf),
    ("register_printf_modifier", extends_printf),
];

/// The functions whose effect on an output stream depends on its orientation.
pub const WIDE: [&str; 17] = [
    "fwide",
    "wprintf",
    "fwprintf",
    "vwprintf",
    "vfwprintf",
    "__wprintf_chk",
    "__fwprintf_chk",
    "__vwprintf_chk",
    "__vfwprintf_chk",
    "putwc",
    "putwchar",
    "fputws",
    "fputwc",
    "putwc_unlocked",
    "putwchar_unlocked",
    "fputws_unlocked",
    "fputwc_unlocked",
];

/// In glibc's `FILE`: the flags, the ends of the buffer, the descriptor and the orientation.
const FIELDS: [(u64, Size); 5] = [
    (0, Size::Word),
    (56, Size::Double),
    (64, Size::Double),
    (DESCRIPTOR, Size::Word),
    (192, Size::Word),
];
const DESCRIPTOR: u64 = 112;
/// The flag for a buffer that the program owns.
const USER_BUFFER: u64 = 1;
/// The top half of the flags of a live `FILE`.
const MAGIC: u64 = 0xfbad;

impl Guest {
    fn known_word(&mut self, address: u64, size: Size) -> Option<u64> {
        self.machine.is_readable(address).then(|| self.machine.peek(address, size).known())?
    }

    /// Whether the stream in `argument`, or else `stdout`, only leads to output that is discarded.
    fn is_console(&mut self, argument: Option<u8>) -> bool {
        let stream = match argument.map(|index| self.machine.hart().argument(index)) {
            Some(Value::Term(_)) => return false,
            stream => stream.and_then(Value::known),
        };
        let Some(stream) = self.standard_stream(stream) else { return false };
        if self.world.models.libc != Some(Libc::Glibc) {
            return true;
        }
        let descriptor = self.known_word(stream.wrapping_add(DESCRIPTOR), Size::Word);
        self.process.has_skipped_output |=
            descriptor == Some(1) && self.process.descriptors.is_console(1);
        self.is_glibc_console(stream) == Some(true)
    }

    /// If `stream`, or else `stdout`, is the console: the places in memory that say so.
    pub(in crate::os) fn console_evidence(
        &mut self,
        stream: Option<u64>,
    ) -> Option<Vec<(u64, Size)>> {
        let stream = self.standard_stream(stream)?;
        let mut places = self.world.models.streams.map(|at| (at, Size::Double)).to_vec();
        if self.world.models.libc == Some(Libc::Glibc) {
            self.is_glibc_console(stream).filter(|&is_console| is_console)?;
            places.extend(FIELDS.map(|(offset, size)| (stream.wrapping_add(offset), size)));
        }
        Some(places)
    }

    /// `stream` if it is `stdout` or `stderr`; for None, `stdout`.
    fn standard_stream(&mut self, stream: Option<u64>) -> Option<u64> {
        let standard = self.world.models.streams.map(|at| self.known_word(at, Size::Double));
        stream.or(standard[0]).filter(|&stream| stream != 0 && standard.contains(&Some(stream)))
    }

    /// The program can redirect a stream, make it wide, watch its buffer, or add conversions. The
    /// first output sets the orientation, so the real code does that one if anyone may look.
    fn is_glibc_console(&mut self, stream: u64) -> Option<bool> {
        let [flags, start, end, descriptor, orientation] =
            FIELDS.map(|(offset, size)| self.known_word(stream.wrapping_add(offset), size));
        let (flags, buffer) = (flags?, end?.wrapping_sub(start?));
        Some(
            self.process.descriptors.is_console(descriptor?)
                && (orientation? as i32) < i32::from(!self.world.models.sees_orientation)
                && !self.process.has_extended_printf
                && flags >> 16 == MAGIC
                && (flags & USER_BUFFER == 0 || buffer <= 1),
        )
    }

    /// The length of a string, up to `limit`, as a term. It forks only if the string can run into
    /// memory that is not its own.
    pub(in crate::os) fn string_length(&mut self, address: u64, limit: u64) -> Step<Value> {
        let (mut ends, mut goes_on, mut length) = (Vec::new(), Value::ONE, 0);
        while length < limit {
            let at = address.wrapping_add(length);
            let byte = if length > 0 && self.machine.is_unknown_character(at - 1) {
                self.machine.peek(at, Size::Byte)
            } else if self.machine.is_readable(at) || self.machine.decide(goes_on)? {
                self.machine.read_byte(address, length, goes_on)?
            } else {
                break;
            };
            let terms = &mut self.machine.solver.terms;
            match terms.equals(byte, 0) {
                Value::ONE => break,
                Value::ZERO => {}
                is_end => {
                    let is_not = terms.not(is_end);
                    goes_on = terms.binary(BinaryOp::And, goes_on, is_not);
                    ends.push((is_end, length));
                }
            }
            length += 1;
        }
        let terms = &mut self.machine.solver.terms;
        let earlier = |later, (is_end, length)| terms.select(is_end, Value::Known(length), later);
        Ok(ends.into_iter().rev().fold(Value::Known(length), earlier))
    }
}

fn print(guest: &mut Guest, stream: Option<u8>, format: u8, arguments: Arguments) -> Step<Effect> {
    if !guest.is_console(stream) {
        return Ok(Effect::Decline);
    }
    let format = guest.argument(format)?;
    Ok(guest.formatted_length(format, arguments)?.map_or(Effect::Decline, Effect::Return))
}

/// The real code runs, and leaves nothing in the buffer of the stream in `argument`.
fn flushes(guest: &mut Guest, argument: u8) -> Step<Effect> {
    let stdout = guest.known_word(guest.world.models.streams[0], Size::Double);
    let stream = guest.machine.hart().argument(argument).known();
    if stream == stdout || stream == Some(0) {
        if guest.process.has_skipped_output && guest.process.descriptors.any(1).is_err() {
            return Err(
                Reason::UnsupportedSyscall("close of stdout with output pending".into()).into()
            );
        }
        guest.process.has_skipped_output = false;
    }
    Ok(Effect::Decline)
}

fn extends_printf(guest: &mut Guest) -> Step<Effect> {
    guest.process.has_extended_printf = true;
    Ok(Effect::Decline)
}

fn put_string(guest: &mut Guest, stream: Option<u8>) -> Step<Effect> {
    if !guest.is_console(stream) {
        return Ok(Effect::Decline);
    }
    let address = guest.argument(0)?;
    let length = guest.string_length(address, u64::MAX)?;
    Ok(Effect::Return(match (guest.world.models.libc, stream) {
        (Some(Libc::Glibc), None) => guest.machine.solver.terms.offset(length, 1),
        (Some(Libc::Glibc), Some(_)) => Value::ONE,
        _ => Value::ZERO,
    }))
}

fn put_character(guest: &mut Guest, stream: Option<u8>) -> Step<Effect> {
    if !guest.is_console(stream) {
        return Ok(Effect::Decline);
    }
    let character = guest.machine.hart().argument(0);
    Ok(Effect::Return(guest.machine.solver.terms.extract(character, 0, 8)))
}

fn put_bytes(guest: &mut Guest) -> Step<Effect> {
    if !guest.is_console(Some(3)) {
        return Ok(Effect::Decline);
    }
    let (address, each, count) =
        (guest.argument(0)?, guest.machine.hart().argument(1), guest.machine.hart().argument(2));
    let length = guest.machine.solver.terms.binary(BinaryOp::Mul, each, count);
    guest.machine.check_argument(address, length, Access::Read)?;
    guest.machine.check_buffer_written(address, length, "is printed")?;
    let terms = &mut guest.machine.solver.terms;
    let is_empty = terms.equals(each, 0);
    Ok(Effect::Return(terms.select(is_empty, Value::ZERO, count)))
}
