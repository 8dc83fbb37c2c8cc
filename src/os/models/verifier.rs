//! The conventions of SV-COMP and Test-Comp. The program links any definitions of these functions;
//! their bodies never run.

use super::{Effect, Model};
use crate::expr::{Domain, Value};
use crate::isa::{self, Extension, Reg, Size, Values, low_mask};
use crate::machine::{Fault, Kind, Reason, Step};
use crate::os::Guest;

pub fn model(name: &str) -> Option<Model> {
    let Some(name) = name.strip_prefix("__VERIFIER_") else {
        return (name == "reach_error").then_some(error as Model);
    };
    Some(match name {
        "error" => error,
        "assume" => |guest| {
            let condition =
                guest.machine.solver.terms.extract(guest.machine.hart().argument(0), 0, 32);
            guest.assume(condition).map(|()| Effect::Return(Value::ZERO))
        },
        _ => match name.strip_prefix("nondet_")? {
            "bool" | "_Bool" => |guest| unsigned(guest, 1),
            // It is unsigned on RISC-V, unless `verifier.c` has been told otherwise.
            "char" => |guest| match guest.machine.modules.symbol("rvase_char_is_signed") {
                Some(_) => signed(guest, 8),
                None => unsigned(guest, 8),
            },
            "uchar" | "u8" => |guest| unsigned(guest, 8),
            "schar" => |guest| signed(guest, 8),
            "short" => |guest| signed(guest, 16),
            "ushort" | "u16" => |guest| unsigned(guest, 16),
            "int" => |guest| signed(guest, 32),
            "uint" | "unsigned" | "u32" => |guest| unsigned(guest, 32),
            "long" | "longlong" | "loff_t" => |guest| signed(guest, 64),
            "ulong" | "ulonglong" | "size_t" | "pointer" | "u64" | "sector_t" => {
                |guest| unsigned(guest, 64)
            }
            "float" => |guest| float(guest, Size::Word),
            "double" => |guest| float(guest, Size::Double),
            _ => |_| Err(Reason::Concretized("__VERIFIER_nondet of an unknown type".into()).into()),
        },
    })
}

fn error(guest: &mut Guest) -> Step<Effect> {
    match guest.machine.checks.has(Kind::Reached) {
        true => Err(Fault::new(Kind::Reached, None, "call of reach_error").into()),
        false => Ok(Effect::Decline),
    }
}

fn signed(guest: &mut Guest, bits: u32) -> Step<Effect> {
    guest
        .draw_word(None, Domain::new(!low_mask(bits - 1), low_mask(bits - 1), 1))
        .map(Effect::Return)
}

/// The ABI sign-extends 32-bit values, even unsigned ones.
fn unsigned(guest: &mut Guest, bits: u32) -> Step<Effect> {
    let value = guest.draw_word(None, Domain::new(0, low_mask(bits), 1))?;
    Ok(Effect::Return(if bits == 32 {
        guest.machine.solver.terms.sign_extend(value, 32)
    } else {
        value
    }))
}

/// The bits go to both result registers, for the hard-float and the soft-float ABI.
fn float(guest: &mut Guest, size: Size) -> Step<Effect> {
    let bits = guest.draw_float(size)?;
    let extension = if size == Size::Word { Extension::NanBox } else { Extension::Zero };
    let boxed = isa::extend(&mut guest.machine.solver.terms, bits, size, extension);
    guest.machine.hart_mut().set(Reg::FA0, boxed);
    Ok(Effect::Return(bits))
}
