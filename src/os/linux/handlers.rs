//! Running a signal's handler, and coming back from it.
//!
//! A fault that the program catches is remembered while its handler runs. If the process ends in
//! there, the finding is the fault. If the handler returns or jumps out, there is none.

use std::rc::Rc;

use super::signals::{DEFAULT, Info, STOP, UNBLOCKABLE, bit};
use crate::expr::Value;
use crate::isa::{Insn, Op, Reg, Size};
use crate::machine::{Access, Context, Fault, Kind, PAGE, Reason, Signal, Step, Stop};
use crate::os::{Call, Failure, Guest, attempt, call};
use crate::program::Permissions;

pub const RESTARTS: u64 = 0x1000_0000;
const ON_OTHER_STACK: u64 = 0x0800_0000;
const STAYS_UNBLOCKED: u64 = 0x4000_0000;
const ONE_SHOT: u64 = 0x8000_0000;

/// The frame is a `siginfo_t` and then a `ucontext_t`. These are offsets in it.
const CONTEXT: u64 = 128;
const MASK: u64 = CONTEXT + 40;
const REGISTERS: u64 = CONTEXT + 176;
const FRAME: u64 = REGISTERS + 784;

/// Where a handler returns to, as into Linux's vDSO: `li a7, 139` and `ecall`, which is how
/// unwinders know a signal frame.
const RESTORER: u64 = 0x3f_0000_0000;
const RESTORER_CODE: u64 = 0x73 << 32 | 0x08b0_0893;

/// A fault that is not the path's end yet, and the thread as it was then.
pub struct Caught {
    pub fault: Fault,
    pub context: Context,
}

impl PartialEq for Caught {
    fn eq(&self, other: &Self) -> bool {
        self.fault.kind == other.fault.kind && self.context == other.context
    }
}

impl Eq for Caught {}

/// What a signal that the program sent itself amounts to, if it ends the process.
fn raised(signal: Signal) -> Fault {
    let kind = match signal {
        Signal::SEGV | Signal::BUS => Kind::InvalidAccess,
        Signal::ILL | Signal::TRAP | Signal::FPE => Kind::Trap,
        _ => Kind::Abort,
    };
    Fault::new(kind, Some(signal), format!("the program raised {signal}"))
}

impl Guest {
    /// Ends the path if the next signal has no handler.
    pub(in crate::os) fn die_if_due(&mut self) -> Step {
        self.drop_ignored();
        match self.next_signal().filter(|&signal| !self.process.signals.is_handled(signal)) {
            Some(signal @ Signal(STOP..=22)) => {
                Err(Reason::UnsupportedSyscall(format!("kill with {signal}")).into())
            }
            Some(signal) => Err(raised(signal).into()),
            None => Ok(()),
        }
    }

    /// Enters the handler of the next signal, if there is one.
    pub(super) fn take_signal(&mut self) -> Step {
        self.die_if_due()?;
        if let Some(info) = self.dequeue(!self.process.threads.running().signals.blocked) {
            let is_crash = matches!(info.signal.0, 4..=8 | 11);
            if !self.enter_handler(info, None, is_crash.then(|| raised(info.signal)))? {
                let detail = format!("no room on the stack for the handler of {}", info.signal);
                return Err(Fault::new(Kind::StackOverflow, Some(Signal::SEGV), detail).into());
            }
        }
        Ok(())
    }

    /// Whether a handler has taken over from the instruction that faults.
    pub(super) fn catch(&mut self, fault: &Fault) -> Step<bool> {
        const NOT_MAPPED: i32 = 1;
        const NOT_ALLOWED: i32 = 2;
        let blocked = self.process.threads.running().signals.blocked;
        let is_caught =
            |it: &Signal| self.process.signals.is_handled(*it) && blocked & bit(it.0) == 0;
        let Some(signal) = fault.signal.filter(is_caught) else { return Ok(false) };
        let is_mapped = fault.address.is_some_and(|at| self.machine.mapping(at).1.is_some());
        let code = if is_mapped { NOT_ALLOWED } else { NOT_MAPPED };
        let address = self.faulting_address(fault);
        self.enter_handler(
            Info { signal, code, sender: 0, value: 0 },
            Some(address),
            Some(fault.clone()),
        )
    }

    /// It is unknown if the instruction's own is.
    fn faulting_address(&mut self, fault: &Fault) -> Value {
        let pc = self.machine.hart().pc;
        let insn = self.machine.fetch(pc).ok().filter(|_| !self.machine.is_watched(pc));
        let computed = insn.and_then(|Insn { op, rs1, imm, .. }| {
            let base = self.machine.hart().get(rs1);
            let has_address = matches!(op, Op::Load(..) | Op::Store(_) | Op::Amo(..) | Op::Jalr);
            has_address.then(|| self.machine.solver.terms.offset(base, imm as u64))
        });
        let known = fault.address.map(Value::Known);
        computed.filter(|it| it.term().is_some()).or(known).or(computed).unwrap_or(Value::Known(pc))
    }

    /// False if there is no room for the frame.
    fn enter_handler(
        &mut self,
        info: Info,
        address: Option<Value>,
        fault: Option<Fault>,
    ) -> Step<bool> {
        let sp = self.machine.concretize(self.machine.hart().get(Reg::SP), "stack pointer")?;
        let (action, own) = (
            self.process.signals.action(info.signal),
            self.process.threads.running().signals.clone(),
        );
        let (top, floor) = match &own.stack {
            Some(other) if other.contains(&sp) => (sp, other.start),
            Some(other) if action.flags & ON_OTHER_STACK != 0 => (other.end, other.start),
            _ => (sp, 0),
        };
        let frame = top.wrapping_sub(FRAME) & !15;
        if frame < floor || self.mapped_part(frame, FRAME, Access::Write)? < FRAME {
            return Ok(false);
        }
        if self.machine.is_unmapped(&(RESTORER..RESTORER + PAGE)) {
            self.machine
                .map(RESTORER..RESTORER + PAGE, Permissions { write: false, ..Permissions::ALL });
            self.machine.poke(RESTORER, Size::Double, Value::Known(RESTORER_CODE));
        }
        let mask = own.usual_mask.unwrap_or(own.blocked);
        let mut words = [&info.words()[..], &[0, 0], &own.stack_words(sp), &[mask]].concat();
        words.resize(FRAME as usize / 8, 0);
        self.machine
            .poke_slice(frame, &words.into_iter().flat_map(u64::to_le_bytes).collect::<Vec<u8>>());
        address
            .into_iter()
            .for_each(|address| self.machine.poke(frame + 16, Size::Double, address));
        if let Some(fault) = fault.filter(|_| self.caught().is_none()) {
            let caught = Caught { fault, context: self.machine.save_context() };
            self.thread().signals.caught = Some(Rc::new(caught));
        }
        self.machine.interrupt(frame + REGISTERS, action.handler, frame, RESTORER)?;
        for (index, value) in (10..).zip([info.signal.0.into(), frame, frame + CONTEXT]) {
            self.machine.hart_mut().set(Reg::x(index), Value::Known(value));
        }
        let itself = if action.flags & STAYS_UNBLOCKED == 0 { bit(info.signal.0) } else { 0 };
        let own = &mut self.thread().signals;
        (own.blocked, own.usual_mask) = (own.blocked | action.mask | itself, None);
        if action.flags & ONE_SHOT != 0 {
            self.signals().actions.entry(info.signal.0).and_modify(|it| it.handler = DEFAULT);
        }
        Ok(true)
    }

    pub(super) fn return_from_handler(&mut self) -> Call {
        let frame = self.machine.concretize(self.machine.hart().get(Reg::SP), "stack pointer")?;
        if attempt(self.check_buffer(frame, Value::Known(FRAME), Access::Read))?.is_err() {
            return Err(Stop::from(raised(Signal::SEGV)).into());
        }
        let [mask] = self.get_words(frame + MASK)?;
        self.thread().signals.blocked = mask & !UNBLOCKABLE;
        // A handler that has raised its signal again dies of it here.
        self.die_if_due()?;
        self.machine.resume_from(frame + REGISTERS)?;
        self.thread().signals.caught = self.caught();
        self.process.due = super::scheduler::Due::Signal;
        Err(Failure::Pending)
    }

    /// The fault whose handler is running.
    fn caught(&self) -> Option<Rc<Caught>> {
        let caught = self.process.threads.running().signals.caught.clone();
        caught.filter(|caught| self.machine.is_handling(&caught.context))
    }

    /// The process is about to end. If that is a handler's answer to a fault, this is the fault, and
    /// the machine is put back to it.
    pub(in crate::os) fn blame_caught(&mut self) -> Step {
        let caught = self.caught().filter(|caught| self.machine.checks.has(caught.fault.kind));
        let Some(caught) = caught else { return Ok(()) };
        call::certain(self.flush_for_good())?;
        self.machine.load_context(&caught.context);
        Err(Fault { signal: None, ..caught.fault.clone() }.into())
    }
}
