//! What helps to understand a finding: the variables at its place, and the bytes that lead there.

use std::collections::BTreeMap;

use serde::Serialize;

use super::concrete;
use crate::isa::{Reg, sign_extend};
use crate::machine::{Byte, Machine, words};
use crate::os::{Input, Launch, StartError};
use crate::program::{Activation, InScope, Target, Type, Whereabouts};
use crate::text;

const MOST_VARIABLES: usize = 24;
const SHOWN_BYTES: u64 = 32;
/// A longer run is not followed again, with its input unknown.
const MOST_STEPS: u64 = 1 << 22;
const MOST_BYTES: usize = 1 << 14;

#[derive(Clone, Serialize)]
pub struct Variable {
    pub name: String,
    pub value: String,
}

/// For each input, by its name in a test folder: the first and last offset of each stretch of bytes
/// that the path depends on.
pub type Relevant = BTreeMap<String, Vec<[usize; 2]>>;

/// The frame that is so many calls out from the running one.
struct Outer<'a> {
    machine: &'a Machine,
    level: usize,
}

impl Activation for Outer<'_> {
    fn register(&self, number: u16) -> Option<u64> {
        let (register, machine) = (Reg::all().nth(number.into())?, self.machine);
        // A model faults at its function's first instruction, so nothing has been saved yet.
        let is_untouched = self.level == 1 && machine.is_watched(machine.hart().pc);
        match register {
            _ if self.level == 0 || (is_untouched && register.is_preserved()) => {
                machine.hart().get(register).known()
            }
            Reg::SP => machine.stack_at_call(self.level - 1),
            _ => None,
        }
    }

    fn memory(&self, address: u64, size: u8) -> Option<u64> {
        let bytes = self.bytes(address, size.into());
        let word = bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
        (bytes.len() == usize::from(size)).then_some(word)
    }

    fn caller_stack(&self) -> Option<u64> {
        self.machine.stack_at_call(self.level)
    }
}

impl Outer<'_> {
    /// As many as can be read.
    fn bytes(&self, address: u64, most: u64) -> Vec<u8> {
        let addresses =
            (address..address.saturating_add(most)).take_while(|&at| self.machine.is_readable(at));
        self.machine
            .peek_bytes(address..address + addresses.count() as u64)
            .map_while(Byte::known)
            .collect()
    }

    fn quoted(&self, address: u64, size: Option<u64>) -> String {
        let mut bytes = self.bytes(address, size.unwrap_or(u64::MAX).min(SHOWN_BYTES + 1));
        bytes
            .truncate(bytes.iter().position(|&it| it == 0 && size.is_none()).unwrap_or(usize::MAX));
        let more = if bytes.len() as u64 > SHOWN_BYTES { "…" } else { "" };
        bytes.truncate(SHOWN_BYTES as usize);
        text::quoted(&bytes) + more
    }

    fn show(&self, InScope { own, bytes, whereabouts, .. }: &InScope) -> Option<String> {
        let size = match (own, whereabouts) {
            (Type::Void | Type::Other, Whereabouts::At(address)) => {
                return Some(self.quoted(*address, Some((*bytes)?)));
            }
            (Type::Void | Type::Other, _) => return None,
            (Type::Bool, _) => 1,
            (Type::Integer { bits, .. } | Type::Float { bits }, _) => bits / 8,
            (Type::Pointer { .. }, _) => 8,
        };
        let word = match *whereabouts {
            Whereabouts::Is(word) => word & crate::isa::low_mask(8 * size),
            Whereabouts::At(address) => {
                let word = self.memory(address, size as u8)?;
                if !words(address..address + u64::from(size))
                    .all(|(at, mask)| self.machine.is_written(at, mask))
                {
                    return Some("never written".into());
                }
                word
            }
        };
        Some(match *own {
            Type::Integer { bits, is_signed: true } => (sign_extend(word, bits) as i64).to_string(),
            Type::Float { bits: 32 } => format!("{:?}", f32::from_bits(word as u32)),
            Type::Float { .. } => format!("{:?}", f64::from_bits(word)),
            Type::Pointer { to: Target::Text, .. } if self.machine.is_readable(word) => {
                format!("{word:#x} {}", self.quoted(word, None))
            }
            Type::Pointer { .. } => format!("{word:#x}"),
            _ => word.to_string(),
        })
    }
}

/// Of the function that is `inlined` calls out from the innermost at `pc`, which is in the backtrace.
pub fn variables(machine: &Machine, pc: u64, inlined: usize) -> Option<Vec<Variable>> {
    let frame = Outer { machine, level: machine.backtrace().position(|it| it == pc)? };
    let module = machine.modules.containing(pc)?;
    let all = module.image.in_scope(pc - module.bias, inlined, &frame)?;
    let shown = |it: InScope| Some(Variable { value: frame.show(&it)?, name: it.name });
    Some(all.into_iter().filter_map(shown).take(MOST_VARIABLES).collect())
}

/// Whatever the other bytes are, the program takes the same path. None if that is not worked out.
pub fn relevant(
    launch: &Launch,
    input: &Input,
    steps: u64,
) -> Result<Option<Relevant>, StartError> {
    let streams = input.args.iter().chain(input.files.iter().map(|it| &it.1));
    let bytes = input.stdin.len() + streams.map(Vec::len).sum::<usize>();
    if steps > MOST_STEPS || !(2..=MOST_BYTES).contains(&bytes) {
        return Ok(None);
    }
    let (guest, has_faulted) = concrete::follow(launch, input, 2 * steps + MOST_BYTES as u64)?;
    let stretches = |offsets: Vec<usize>| {
        offsets.chunk_by(|a, b| a + 1 == *b).map(|it| [it[0], it[it.len() - 1]]).collect()
    };
    let inputs = guest.constrained_bytes().into_iter().filter(|(_, offsets)| !offsets.is_empty());
    Ok(has_faulted.then(|| inputs.map(|(name, offsets)| (name, stretches(offsets))).collect()))
}
