//! Functions that only return a value.

use super::Stub;
use super::entry::STUBS;
use crate::expr::{Domain, Value};
use crate::isa::{self, Format, Reg, Size, Values, low_mask};
use crate::machine::{Module, Step};
use crate::os::models::{self, Effect};
use crate::os::{Guest, StartError};
use crate::program::Type;

const MOST_STUBS: usize = 1000;

impl Guest {
    pub(in crate::os) fn prepare_stubs(&mut self, program: &Module) -> Result<(), StartError> {
        let (stubs, image) = (self.world.launch.harness.stubs.clone(), &program.image);
        if stubs.len() > MOST_STUBS {
            return Err(StartError::BadEntry(format!(
                "at most {MOST_STUBS} functions can be stubs"
            )));
        }
        for (stub, place) in stubs.into_iter().zip((STUBS..).step_by(8)) {
            let mut entries: Vec<u64> =
                image.entries_of(&stub.function).map(|it| it + program.bias).collect();
            if image.copies_of(&stub.function).len() > entries.len() {
                return Err(StartError::InlinedStub(stub.function));
            } else if let Some(symbol) = image.import(&stub.function) {
                self.define(symbol.wrapping_add(program.bias), place);
                entries.push(place);
            } else if entries.is_empty() {
                entries.push(models::function(program, &stub.function)?);
            }
            entries.into_iter().for_each(|entry| self.install_stub(entry, stub.clone()));
        }
        Ok(())
    }

    pub(super) fn install_stub(&mut self, address: u64, stub: Stub) {
        self.world.stubs.insert(address, stub);
        self.install(address, answer);
    }

    /// Makes an entry of `.dynsym` a hidden, absolute symbol, which the loader does not look up.
    fn define(&mut self, symbol: u64, address: u64) {
        const HIDDEN_ABSOLUTE_FUNCTION: u64 = 0xfff1_0202;
        self.map_own_pages();
        self.machine.poke(
            symbol.wrapping_add(4),
            Size::Word,
            Value::Known(HIDDEN_ABSOLUTE_FUNCTION),
        );
        self.machine.poke(symbol.wrapping_add(8), Size::Double, Value::Known(address));
    }

    /// Of a function of the program's, if its debug information says.
    pub(super) fn result_type(&mut self, function: u64) -> Option<Type> {
        let program = self.machine.modules.program();
        let read = || Some(program.image.signature(function.wrapping_sub(program.bias))?.result);
        *self.world.result_types.entry(function).or_insert_with(read)
    }
}

fn answer(guest: &mut Guest) -> Step<Effect> {
    let function = guest.machine.hart().pc;
    let (stub, own) = (guest.world.stubs[&function].clone(), guest.result_type(function));
    let (bits, is_signed) = match own {
        Some(Type::Void) => return Ok(Effect::Return(Value::ZERO)),
        Some(Type::Bool) => (1, false),
        Some(Type::Integer { bits, is_signed }) => (bits, is_signed),
        Some(Type::Float { bits }) => (bits, false),
        _ => (64, true),
    };
    let greatest = low_mask(bits - u32::from(is_signed));
    let domain = Domain::new(if is_signed { !greatest } else { 0 }, greatest, 1);
    let value = match (stub.value, own) {
        (None, _) => guest.draw_word(Some(stub.function.into()), domain)?,
        (Some(value), Some(Type::Float { bits: 32 })) => {
            Value::Known((value as f32).to_bits().into())
        }
        (Some(value), Some(Type::Float { .. })) => Value::Known((value as f64).to_bits()),
        (Some(value), _) => Value::Known(value as u64),
    };
    let terms = &mut guest.machine.solver.terms;
    if let Some(Type::Float { bits }) = own {
        let boxed = isa::boxed(terms, Format::of(bits), value);
        guest.machine.hart_mut().set(Reg::FA0, boxed);
        return Ok(Effect::Return(value));
    }
    Ok(Effect::Return(if bits == 32 { terms.sign_extend(value, 32) } else { value }))
}
