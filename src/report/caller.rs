//! A finding of `--entry` as the call that leads to it: in a line, and as a C file.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter, Write};

use crate::engine::Case;
use crate::os::{Argument, Entry, Slot, Stub};
use crate::text;

const SHOWN_BYTES: usize = 64;

const PRELUDE: &str = "\
// The call that leads to the finding.
//   With a library:  riscv64-linux-gnu-gcc call.c ./LIBRARY.so -o call
//   With a source:   riscv64-linux-gnu-gcc -Dmain=unused -include SOURCE.c call.c -o call
// Run it with: qemu-riscv64 -L /usr/riscv64-linux-gnu call
// A block ends where its page does, so that an overflow faults.
#undef main
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

__attribute__((unused)) static void *rvase_block(size_t size, const char *bytes, size_t written) {
    size_t room = (size + 4095) / 4096 * 4096;
    char *pages = (char *)mmap(0, room + 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages, room, PROT_READ | PROT_WRITE);
    return memcpy(pages + room - size, bytes, written);
}
";

pub struct Caller<'a> {
    entry: Entry,
    bytes: Vec<u8>,
    case: &'a Case,
}

fn word(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

/// Octal escapes end by themselves, and no trigraph or comment can come of them.
fn c_string(bytes: &[u8]) -> String {
    let escaped = bytes.iter().map(|&byte| match byte {
        b' '..=b'~' if !b"\"\\?".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    });
    format!("\"{}\"", String::from_iter(escaped))
}

/// The C type and the value of an argument that is no block.
fn scalar(argument: Argument, bytes: &[u8]) -> Option<(String, String)> {
    let value = word(bytes);
    Some(match argument {
        Argument::Number(number) => ("int64_t".into(), (number as i64).to_string()),
        Argument::Real(number) => ("double".into(), format!("{number:?}")),
        Argument::Bool => ("uint8_t".into(), (value & 1).to_string()),
        Argument::Integer { bits, is_signed: true } => {
            (format!("int{bits}_t"), (crate::isa::sign_extend(value, bits) as i64).to_string())
        }
        Argument::Integer { bits, .. } => (format!("uint{bits}_t"), value.to_string()),
        Argument::Float { bits: 32 } => {
            ("float".into(), format!("{:?}", f32::from_bits(value as u32)))
        }
        Argument::Float { .. } => ("double".into(), format!("{:?}", f64::from_bits(value))),
        Argument::Text(_) | Argument::Buffer(_) | Argument::Output(_) | Argument::Callback(_) => {
            return None;
        }
    })
}

impl<'a> Caller<'a> {
    pub fn new(entry: Option<&str>, case: &'a Case) -> Option<Self> {
        let entry: Entry = entry?.parse().ok()?;
        let given = case.input.files.iter().find(|(slot, _)| *slot == Slot::Arguments);
        let mut bytes = given.map_or(&case.input.stdin, |(_, bytes)| bytes).clone();
        let entry = entry.on_bytes(bytes.len());
        bytes.resize(entry.unknown_bytes(), 0);
        Some(Self { entry, bytes, case })
    }

    fn c_argument(argument: Argument, bytes: &[u8]) -> (String, String) {
        match (argument, scalar(argument, bytes)) {
            (Argument::Float { bits }, Some((name, _))) => {
                let union = format!("union {{ uint{bits}_t bits; {name} number; }}");
                (name, format!("({union}){{{:#x}}}.number", word(bytes)))
            }
            (Argument::Callback(value), _) => {
                ("void *".into(), format!("rvase_return_{:x}", value))
            }
            (_, Some(scalar)) => scalar,
            _ => {
                let terminator = usize::from(matches!(argument, Argument::Text(_)));
                let size = argument.block_size().unwrap_or_default() + terminator;
                let (text, written) = (c_string(bytes), bytes.len() + terminator);
                ("void *".into(), format!("rvase_block({size}, {text}, {written})"))
            }
        }
    }

    /// Functions are named by their symbols, so no declaration of the user's can clash with these.
    pub fn source(&self, stubs: &[Stub]) -> String {
        let mut source = PRELUDE.to_owned();
        for (stub, number) in stubs.iter().zip(1..) {
            let drawn = self.case.values.iter().filter(|value| value.name == stub.function);
            let values =
                drawn.map(|it| it.value.clone()).chain([stub.value.unwrap_or(0).to_string()]);
            let (values, symbol) = (Vec::from_iter(values), c_string(stub.function.as_bytes()));
            let (list, last) = (values.join(", "), values.len() - 1);
            writeln!(
                source,
                "\nlong rvase_stub{number}(void) __asm__({symbol});\n\
                 long rvase_stub{number}(void) {{\n    static long values[] = {{{list}}}, next;\n    \
                 return values[next < {last} ? next++ : next];\n}}"
            )
            .ok();
        }
        let value = |(argument, _)| {
            if let Argument::Callback(value) = argument { Some(value) } else { None }
        };
        for value in BTreeSet::from_iter(self.entry.layout().filter_map(value)) {
            writeln!(source, "\nstatic long rvase_return_{value:x}(void) {{ return {value}; }}")
                .ok();
        }
        let arguments =
            self.entry.layout().map(|(it, place)| Self::c_argument(it, &self.bytes[place]));
        let (types, values): (Vec<_>, Vec<_>) = arguments.unzip();
        let (types, values) = (types.join(", "), values.join(", "));
        let symbol = c_string(self.entry.function.as_bytes());
        format!(
            "{source}\nvoid rvase_entry({types}) __asm__({symbol});\n\n\
             int main(void) {{\n    rvase_entry({values});\n}}\n"
        )
    }
}

impl Display for Caller<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let shown = |(argument, place): (Argument, std::ops::Range<usize>)| {
            let bytes = &self.bytes[place];
            let length = match argument {
                Argument::Output(_) | Argument::Callback(_) => return argument.to_string(),
                Argument::Text(size) => bytes.iter().position(|&byte| byte == 0).unwrap_or(size),
                _ => bytes.len(),
            };
            let more = if length > SHOWN_BYTES { "…" } else { "" };
            let block = || text::quoted(&bytes[..length.min(SHOWN_BYTES)]) + more;
            scalar(argument, bytes).map_or_else(block, |(_, value)| value)
        };
        let arguments = Vec::from_iter(self.entry.layout().map(shown));
        write!(f, "{}({})", text::line(&self.entry.function), arguments.join(", "))
    }
}
