//! Bare metal: semihosting, and as much of machine mode as start-up code and ISA tests use.
//!
//! There is no protection and no interrupt. Control registers only hold their values, except that
//! `ecall` goes to `mtvec` and `mret` to `mepc`. Any other trap ends the path, as on Linux.
//! Firmware that parks itself has ended, unless an interrupt's handler could still run.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use super::files::{Buffer, Channel, flags};
use super::{Call, Guest, Os, StartError, call, load};
use crate::expr::Value;
use crate::isa::{BinaryOp, Insn, Op, Reg, Size, Values};
use crate::machine::{Access, Byte, Fault, Kind, Reason, Signal, Step, Stop};
use crate::program::Permissions;

/// How far RAM goes when no symbol says where the stack starts.
const RAM_SIZE: u64 = 128 << 20;

const MSTATUS: i64 = 0x300;
const MISA: i64 = 0x301;
const MIE: i64 = 0x304;
const MTVEC: i64 = 0x305;
const MEPC: i64 = 0x341;
const MCAUSE: i64 = 0x342;
/// The bits of `mstatus` that hold the privilege before a trap.
const MPP: u64 = 3 << 11;
/// RV64 with A, C, D, F, I, M and U.
const RV64GC: u64 = 2 << 62 | 0x10_112d;

/// `slli x0, x0, 31` and `srai x0, x0, 7`, which surround a semihosting `ebreak`.
const MARKERS: [u64; 2] = [0x01f0_1013, 0x4070_5013];
const APPLICATION_EXIT: u64 = 0x20026;
/// Declares that an exit can carry a status, and that stdout and stderr are apart.
const FEATURES: (&str, &str) = (":semihosting-features", "SHFB\x03");

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Registers {
    control: BTreeMap<i64, u64>,
    /// How far below machine mode the hart is: 3 for user mode.
    demotion: u64,
}

impl Registers {
    fn takes_interrupts(&self) -> bool {
        const ENABLED: u64 = 8;
        self.get(MIE) != 0 && self.get(MSTATUS) & ENABLED != 0
    }

    fn get(&self, number: i64) -> u64 {
        self.control.get(&number).copied().unwrap_or(if number == MISA { RV64GC } else { 0 })
    }
}

pub struct BareMetal;

impl Os for BareMetal {
    fn start(&self, guest: &mut Guest) -> Result<(), StartError> {
        guest.load_program(0, load::pages);
        let module = guest.machine.modules.program().clone();
        for segment in &module.image.segments {
            guest.machine.map(load::pages(segment.addresses()), Permissions::ALL);
            // Initialised data is stored in flash, from where the start-up code copies it.
            let stored = &module.image.bytes[segment.file.clone()];
            if let Some(end) = segment
                .physical
                .checked_add(stored.len() as u64)
                .filter(|&end| end < 1 << 38 && segment.physical != 0)
            {
                guest.machine.map(load::pages(segment.physical..end), Permissions::ALL);
                guest.machine.poke_slice(segment.physical, stored);
            }
        }
        guest.machine.map(guest.ram(), Permissions::ALL);
        if let Some(tohost) = module.symbol("tohost").filter(|&at| at < 1 << 38) {
            guest.machine.map(tohost..tohost + 4, Permissions { write: false, ..Permissions::ALL });
        }
        Ok(())
    }

    fn system_call(&self, guest: &mut Guest) -> Step {
        let registers = Rc::make_mut(&mut guest.process.machine_mode);
        let handler = registers.get(MTVEC) & !3;
        if handler == 0 {
            return Err(Reason::UnsupportedSyscall("ecall with no trap handler".into()).into());
        }
        let privilege = 3 - std::mem::take(&mut registers.demotion);
        let status = registers.get(MSTATUS) & !MPP | privilege << 11;
        registers.control.extend([
            (MEPC, guest.machine.hart().pc),
            (MCAUSE, 8 + privilege),
            (MSTATUS, status),
        ]);
        guest.machine.retire(4);
        guest.machine.resume_at(handler);
        Ok(())
    }

    fn breakpoint(&self, guest: &mut Guest) -> Step {
        let pc = guest.machine.hart().pc;
        let around = [pc.wrapping_sub(4), pc + 4].map(|at| guest.machine.peek(at, Size::Word));
        if around != MARKERS.map(Value::Known) {
            return Err(super::breakpoint().into());
        }
        let result = guest.undoably(|guest| {
            let result = call::at_once(guest.semihost())?;
            guest.die_if_due().map(|()| result)
        })?;
        guest.finish_call(result.unwrap_or(Value::Known(u64::MAX)))
    }

    fn privileged(&self, guest: &mut Guest, insn: &Insn) -> Step {
        let mut next = guest.machine.hart().pc + 4;
        match insn.op {
            Op::Mret => {
                let registers = Rc::make_mut(&mut guest.process.machine_mode);
                let status = registers.get(MSTATUS);
                registers.demotion = 3 - (status >> 11 & 3);
                registers.control.insert(MSTATUS, status & !MPP);
                next = registers.get(MEPC) & !1;
            }
            // With its interrupts masked, it wakes up and goes on.
            Op::Wfi
                if guest.process.machine_mode.get(MIE) != 0
                    && !guest.process.machine_mode.takes_interrupts() => {}
            Op::Wfi => return Err(guest.park()),
            // Registers of user mode that we lack belong to extensions that we lack.
            Op::Csr(op, source) if insn.imm >> 8 & 3 != 0 => {
                let old = Value::Known(guest.process.machine_mode.get(insn.imm));
                let new = guest.machine.updated_csr(insn, op, source, old);
                let new = guest.machine.concretize(new, "control register")?;
                Rc::make_mut(&mut guest.process.machine_mode).control.insert(insn.imm, new);
                guest.machine.hart_mut().set(insn.rd, old);
            }
            _ => return Err(super::unsupported_instruction(guest, insn)),
        }
        guest.machine.retire(4);
        guest.machine.resume_at(next);
        Ok(())
    }

    /// `tohost` is read-only, so that the store by which a test reports its result ends up here.
    fn deliver(&self, guest: &mut Guest, fault: Fault) -> Step {
        if fault.kind == Kind::EndlessLoop && guest.is_parked() {
            return Err(guest.park());
        }
        let (tohost, hart) = (guest.machine.modules.symbol("tohost"), guest.machine.hart().clone());
        let Ok(Insn { op: Op::Store(_), rs1, rs2, imm, .. }) = guest.machine.fetch(hart.pc) else {
            return Err(fault.into());
        };
        if tohost.is_none()
            || hart.get(rs1).known().map(|base| base.wrapping_add_signed(imm)) != tohost
        {
            return Err(fault.into());
        }
        Err(match guest.machine.concretize(hart.get(rs2), "result of a test") {
            // A failed case must not look like a pass when only its low byte is kept.
            Ok(result) if result % 2 == 1 => guest.exit(Value::Known((result >> 1).min(255))),
            Ok(_) => Reason::UnsupportedSyscall("a command through tohost".into()).into(),
            Err(stop) => stop,
        })
    }
}

impl Guest {
    fn ram(&self) -> Range<u64> {
        let module = self.machine.modules.program();
        let writable =
            module.image.segments.iter().filter(|it| it.permissions.write && it.size > 0);
        let start = writable.map(|it| it.address).min().unwrap_or(module.image.entry.min(1 << 38));
        let end = module.symbol("__stack").filter(|&end| (start..1 << 38).contains(&end));
        load::pages(start..end.unwrap_or(start + RAM_SIZE))
    }

    pub(super) fn top_of_ram(&self) -> Option<u64> {
        self.is_bare_metal().then(|| self.ram().end)
    }

    /// Whether the loop that the program will never leave is meant to be its end, or is waiting for
    /// an interrupt.
    fn is_parked(&mut self) -> bool {
        let pc = self.machine.hart().pc;
        let is_idle =
            |insn: Insn| insn.op == Op::Wfi || (insn.op == Op::Jal && (-4..=0).contains(&insn.imm));
        let mut around =
            [pc, pc + 2, pc + 4].into_iter().filter_map(|at| self.machine.fetch(at).ok());
        around.any(is_idle) || self.process.machine_mode.takes_interrupts()
    }

    fn park(&mut self) -> Stop {
        if !self.process.machine_mode.takes_interrupts() {
            return self.exit(Value::ZERO);
        }
        let what = "a wait for an interrupt; explore its handler with --entry";
        Reason::UnsupportedInstruction(what.into()).into()
    }

    /// The `index`th word of a semihosting call's parameter block.
    fn parameter(&mut self, index: u64) -> Step<Value> {
        let address = self.argument(1)?.wrapping_add(8 * index);
        self.machine.load(Value::Known(address), Size::Double)
    }

    fn known_parameter(&mut self, index: u64) -> Step<u64> {
        let value = self.parameter(index)?;
        self.machine.concretize(value, "parameter of a semihosting call")
    }

    fn semihost(&mut self) -> Call<Value> {
        Ok(Value::Known(match self.argument(0)? {
            0x01 => self.semihost_open()?,
            0x02 => {
                let descriptor = self.known_parameter(0)?;
                if descriptor > 2 { self.close(descriptor)? } else { 0 }
            }
            0x03 => {
                let address = self.argument(1)?;
                return self.write(1, &[Buffer { address, size: Value::ONE }], None);
            }
            0x04 => {
                let address = self.argument(1)?;
                let length = self.string_length(address, u64::MAX)?;
                return self.write(1, &[Buffer { address, size: length }], None);
            }
            operation @ (0x05 | 0x06) => {
                let (descriptor, address, count) =
                    (self.known_parameter(0)?, self.known_parameter(1)?, self.parameter(2)?);
                let done = match operation {
                    0x05 => self.write(descriptor, &[Buffer { address, size: count }], None)?,
                    _ => Value::Known(self.read(
                        descriptor,
                        &[Buffer { address, size: count }],
                        None,
                    )?),
                };
                return Ok(self.machine.solver.terms.subtract(count, done));
            }
            0x07 => {
                // The character passes through the dead space below the stack pointer.
                let sp =
                    self.machine.concretize(self.machine.hart().get(Reg::SP), "stack pointer")?;
                let buffer = Buffer { address: sp.wrapping_sub(8), size: Value::ONE };
                return Ok(match self.read(0, &[buffer], None)? {
                    0 => Value::Known(u64::MAX),
                    _ => self.machine.peek(buffer.address, Size::Byte),
                });
            }
            0x09 => (self.known_parameter(0)? <= 2).into(),
            0x0a => {
                let (descriptor, offset) = (self.known_parameter(0)?, self.known_parameter(1)?);
                self.seek(descriptor, offset as i64, 0).map(|_| 0)?
            }
            0x0c => {
                let descriptor = self.known_parameter(0)?;
                let open = self.description(descriptor)?;
                if open.channel == Channel::File { self.length_of(&open.node)? } else { 0 }
            }
            0x10 => self.machine.hart_mut().tick() / 10_000_000,
            0x11 => super::linux::EPOCH + self.machine.hart_mut().tick() / 1_000_000_000,
            0x13 => 0,
            0x15 => self.command_line()?,
            0x18 | 0x20 => return Err(self.semihost_exit()?.into()),
            other => {
                return Err(Stop::from(Reason::UnsupportedSyscall(format!(
                    "semihosting operation {other:#x}"
                )))
                .into());
            }
        }))
    }

    fn semihost_open(&mut self) -> Call {
        let (address, mode) = (self.known_parameter(0)?, self.known_parameter(1)?);
        let path = self.path_at(address)?;
        // The modes are `fopen`'s in fours: read, write, append, each with "b" and "+".
        let (kind, both) = (mode / 4, mode & 2 != 0);
        if self.is_same(&path.text, &":tt".into())? {
            return Ok(kind.min(2));
        }
        if self.is_same(&path.text, &FEATURES.0.into())? {
            let number = self.open_memory(&path.text, 0)?;
            self.write_file(&self.description(number)?.node, 0, &FEATURES.1.into())?;
            return Ok(number);
        }
        let access = if both { flags::READ_WRITE } else { kind.min(flags::WRITE_ONLY) };
        let effect = [0, flags::CREATE | flags::TRUNCATE, flags::CREATE | flags::APPEND];
        self.open(&path, access | effect[kind.min(2) as usize], 0o644)
    }

    fn command_line(&mut self) -> Call {
        let (block, address, room) =
            (self.argument(1)?, self.known_parameter(0)?, self.known_parameter(1)?);
        self.await_input()?;
        let args = self.measured_arguments()?;
        let words: Vec<&[Byte]> = args[1..].iter().map(|it| &it[..it.len() - 1]).collect();
        let line = words.join(&Byte::Known(b' '));
        let length = line.len() as u64;
        if length >= room {
            return Ok(u64::MAX);
        }
        self.check_buffer(address, Value::Known(length + 1), Access::Write)?;
        self.machine.store(Value::Known(block + 8), Size::Double, Value::Known(length))?;
        self.machine.poke_bytes(address, line);
        self.machine.poke(address + length, Size::Byte, Value::ZERO);
        Ok(0)
    }

    /// picolibc turns a fatal signal into the status 128 plus its number.
    fn semihost_exit(&mut self) -> Step<Stop> {
        let code = match self.known_parameter(0)? {
            APPLICATION_EXIT => self.parameter(1)?,
            _ => Value::ONE,
        };
        let status = self.machine.solver.terms.extract(code, 0, 32);
        let is_stripped = self.machine.modules.program().image.symbols.is_empty();
        if is_stripped && self.machine.compare(BinaryOp::Eq, status, Value::Known(134))? {
            return Ok(Fault::new(Kind::Abort, Some(Signal::ABRT), "abort").into());
        }
        Ok(self.exit(code))
    }
}
