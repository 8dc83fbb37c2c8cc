//! Calling the function of `--entry`, once the program is ready for it.
//!
//! Where there is a `main`, the call takes its place. A shared library is given to the loader as if
//! it were the program, and starts on a page of ours, where models run its constructors first.

use goblin::elf::program_header::{PT_INTERP, PT_PHDR};

use super::{Argument, Entry, Stub};
use crate::expr::Value;
use crate::isa::{self, Format, Reg, Size, Values};
use crate::machine::{Byte, Module, PAGE, Reason, Step};
use crate::os::models::{self, Effect};
use crate::os::{Guest, Slot, Source, StartError};
use crate::program::{Permissions, Type};

/// Places on our pages. Their code is all zeros, and never runs.
pub const LIBRARY_START: u64 = 0x3f_0001_0000;
const AFTER_CONSTRUCTOR: u64 = LIBRARY_START + 4;
const AFTER_CALL: u64 = LIBRARY_START + 8;
/// What the function has returned. A block that it points to is no leak.
const RESULT: u64 = LIBRARY_START + 16;
pub(super) const STUBS: u64 = LIBRARY_START + 64;
/// A place for each argument.
const CALLBACKS: u64 = LIBRARY_START + 3 * PAGE;
const LOADER_NAME: u64 = LIBRARY_START + 4 * PAGE;
const HEADERS: u64 = LOADER_NAME + 64;
const END: u64 = HEADERS + 4 * PAGE;

/// The registers and stack slots of a call, as the calling convention hands them out.
#[derive(Default)]
struct Places {
    count: u64,
    integers: u8,
    floats: u8,
    stack: Vec<Value>,
}

impl Guest {
    /// Whether `address` is on the pages that we have added to the program.
    pub fn is_own_page(address: u64) -> bool {
        (LIBRARY_START..END).contains(&address)
    }

    pub(super) fn map_own_pages(&mut self) {
        self.machine.map(LIBRARY_START..END.next_multiple_of(PAGE), Permissions::ALL);
    }

    /// A library's program headers, with those that the loader expects of a program. Returns their
    /// address and their number.
    pub(in crate::os) fn pose_as_program(&mut self) -> (u64, u64) {
        let Module { image, bias, .. } = self.machine.modules.program().clone();
        let (name, count) =
            (image.interpreter.clone().unwrap_or_default(), image.headers.count + 2);
        let header = |kind: u32, address: u64, size: u64| {
            [u64::from(kind) | 4 << 32, 0, address - bias, address - bias, size, size, 1]
        };
        let added = [
            header(PT_PHDR, HEADERS, 56 * count),
            header(PT_INTERP, LOADER_NAME, name.len() as u64 + 1),
        ];
        let added: Vec<u8> = added.into_iter().flatten().flat_map(u64::to_le_bytes).collect();
        self.map_own_pages();
        self.machine.poke_slice(LOADER_NAME, name.as_bytes());
        self.machine.poke_slice(HEADERS, &[&added, image.header_table()].concat());
        (HEADERS, count)
    }

    pub(in crate::os) fn prepare_entry(&mut self, program: &Module) -> Result<(), StartError> {
        let Some(text) = self.world.launch.entry.clone() else { return Ok(()) };
        let entry: Entry = text.parse().map_err(StartError::BadEntry)?;
        let address = models::function(program, &entry.function)?;
        for ((argument, _), place) in entry.layout().zip((CALLBACKS..).step_by(8)) {
            if let Argument::Callback(value) = argument {
                self.install_stub(
                    place,
                    Stub { function: argument.to_string(), value: Some(value) },
                );
            }
        }
        self.world.entry = Some((address, entry));
        self.map_own_pages();
        self.install(LIBRARY_START, begin);
        self.install(AFTER_CONSTRUCTOR, construct);
        self.install(AFTER_CALL, finish);
        match program.image.main().filter(|_| !self.world.launch.program.is_library) {
            Some(main) => self.install(main + program.bias, call),
            None if program.image.interpreter.is_some()
                && !self.world.launch.program.is_library =>
            {
                self.install(program.image.entry + program.bias, begin);
            }
            None if program.image.interpreter.is_some() => {}
            None if program.image.libc.is_some() => {
                return Err(models::no_function(program, "main"));
            }
            None => self.machine.resume_at(LIBRARY_START),
        }
        Ok(())
    }

    /// The input of a typed call. A fuzzer's may have any length.
    fn argument_bytes(&mut self, entry: &Entry) -> Step<Vec<Byte>> {
        let mut bytes = Vec::new();
        if let Some(at) = self.world.inputs.files.iter().position(|it| it.0 == Slot::Arguments) {
            self.await_input()?;
            self.world.inputs.note(Source::File(at));
            bytes.extend(self.world.inputs.files[at].1.bytes(0..usize::MAX));
        }
        bytes.resize(entry.unknown_bytes(), Byte::Known(0));
        Ok(bytes)
    }

    fn pass(&mut self, argument: Argument, bytes: &[Byte], places: &mut Places) -> Step {
        let (mut value, mut format) = (Value::ZERO, None);
        match argument {
            Argument::Number(number) => value = Value::Known(number),
            Argument::Callback(_) => value = Value::Known(CALLBACKS + 8 * places.count),
            Argument::Real(number) => {
                (value, format) = (Value::Known(number.to_bits()), Some(Format::Double))
            }
            Argument::Float { bits } => {
                (value, format) = (self.machine.assemble(bytes), Some(Format::of(bits)))
            }
            Argument::Bool => {
                let byte = self.machine.assemble(bytes);
                value = self.machine.solver.terms.extract(byte, 0, 1);
            }
            Argument::Integer { bits, is_signed } => {
                value = self.machine.assemble(bytes);
                // The convention extends the sign of any 32-bit value.
                if bits == 32 || (is_signed && bits < 32) {
                    value = self.machine.solver.terms.sign_extend(value, bits);
                }
            }
            Argument::Text(_) | Argument::Buffer(_) | Argument::Output(_) => {}
        }
        if let Some(size) = argument.block_size() {
            let terminator = matches!(argument, Argument::Text(_)).then_some(Byte::Known(0));
            let size = size as u64 + u64::from(terminator.is_some());
            let address = self.machine.provide(size).ok_or(Reason::MaxMemory)?;
            self.machine.poke_bytes(address, bytes.iter().copied().chain(terminator));
            value = Value::Known(address);
        }
        places.count += 1;
        let widest = self.world.launch.program.image.float_argument_bits();
        if let Some(format) = format.filter(|it| it.bits() <= widest && places.floats < 8) {
            let boxed = isa::boxed(&mut self.machine.solver.terms, format, value);
            self.machine.hart_mut().set(Reg::f(10 + places.floats), boxed);
            places.floats += 1;
        } else if places.integers < 8 {
            self.machine.give(Reg::x(10 + places.integers), value);
            places.integers += 1;
        } else {
            places.stack.push(value);
        }
        Ok(())
    }
}

/// Does what start-up code would, and the loader has not.
fn begin(guest: &mut Guest) -> Step<Effect> {
    let program = guest.machine.modules.program().clone();
    let (anchor, top) = (program.symbol("__global_pointer$"), guest.top_of_ram());
    let hart = guest.machine.hart_mut();
    hart.set(Reg::GP, anchor.map_or(hart.get(Reg::GP), Value::Known));
    hart.set(Reg::SP, top.map_or(hart.get(Reg::SP), Value::Known));
    let constructors = program.image.section_addresses(".init_array");
    hart.set(Reg::S1, Value::Known(constructors.start.wrapping_add(program.bias)));
    construct(guest)
}

/// `s1` points to the next constructor.
fn construct(guest: &mut Guest) -> Step<Effect> {
    let (program, slot) = (guest.machine.modules.program(), guest.machine.hart().get(Reg::S1));
    let table = program.image.section_addresses(".init_array");
    let Some(slot) = slot.known().filter(|it| table.contains(&it.wrapping_sub(program.bias)))
    else {
        return call(guest);
    };
    let constructor = guest.machine.peek(slot, Size::Double);
    let constructor = guest.machine.concretize(constructor, "jump target")?;
    guest.machine.hart_mut().set(Reg::S1, Value::Known(slot + 8));
    guest.machine.call_returning_to(AFTER_CONSTRUCTOR).map(|()| Effect::TailCall(constructor))
}

fn call(guest: &mut Guest) -> Step<Effect> {
    let (function, entry) = guest.world.entry.clone().expect("it was prepared");
    // The function may be `main` itself, or call it.
    if guest.machine.backtrace().any(|pc| pc == AFTER_CALL) {
        return Ok(Effect::Decline);
    }
    let sp = guest.machine.concretize(guest.machine.hart().get(Reg::SP), "stack pointer")?;
    let bytes = if entry.arguments.is_some() {
        guest.argument_bytes(&entry)?
    } else {
        guest.whole_stdin()?
    };
    let mut places = Places::default();
    for (argument, place) in entry.on_bytes(bytes.len()).layout() {
        guest.pass(argument, &bytes[place], &mut places)?;
    }
    let sp = sp.wrapping_sub(8 * places.stack.len() as u64) & !15;
    for (value, at) in places.stack.into_iter().zip((sp..).step_by(8)) {
        guest.machine.poke(at, Size::Double, value);
    }
    guest.machine.hart_mut().set(Reg::SP, Value::Known(sp));
    guest.machine.call_returning_to(AFTER_CALL).map(|()| Effect::TailCall(function))
}

/// The result is the exit status, unless it is known to be no integer.
fn finish(guest: &mut Guest) -> Step<Effect> {
    let result = guest.machine.hart().argument(0);
    let function = guest.world.entry.as_ref().expect("it was prepared").0;
    let is_status =
        matches!(guest.result_type(function), None | Some(Type::Integer { .. } | Type::Bool));
    let status = if is_status { result } else { Value::ZERO };
    guest.machine.poke(RESULT, Size::Double, result);
    let Some(exit) = guest.machine.modules.symbol("exit").filter(|_| !guest.is_bare_metal()) else {
        return Err(guest.exit(status));
    };
    guest.machine.hart_mut().set(Reg::A0, status);
    guest.machine.call_returning_to(AFTER_CALL).map(|()| Effect::TailCall(exit))
}
