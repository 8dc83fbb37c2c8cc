//! Signals. One that would run a handler ends the path as incomplete.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::{Calls, PID};
use crate::machine::{Fault, Kind, Reason, Signal, Step};
use crate::os::{Call, Errno, Guest, refuse_if};

const DEFAULT: u64 = 0;
const IGNORE: u64 = 1;
const KILL: u8 = 9;
const STOP: u8 = 19;
const UNBLOCKABLE: u64 = bit(KILL) | bit(STOP);
const STACK_DISABLED: u64 = 2;

pub const CALLS: Calls = &[
    ("kill", |guest| {
        let receiver = i64::from(guest.int(0)? as i32);
        let is_reached =
            [0, PID as i64, -(guest.group() as i64)].contains(&receiver) && receiver != -1;
        send(guest, is_reached, 1)
    }),
    ("tkill", |guest| {
        guest.int(0).map(|it| it == PID).map_err(Into::into).and_then(|it| send(guest, it, 1))
    }),
    ("tgkill", |guest| {
        let is_reached = [guest.int(0)?, guest.int(1)?] == [PID; 2];
        send(guest, is_reached, 2)
    }),
    ("rt_sigaction", action),
    ("rt_sigprocmask", mask),
    ("rt_sigpending", |guest| guest.answer(0, &[guest.process.signals.pending])),
    ("sigaltstack", |guest| {
        let (old, new) = (guest.process.signals.stack, guest.given::<3>(0)?);
        if let Some([start, flags, size]) = new {
            let is_disabled = flags as u32 as u64 == STACK_DISABLED;
            refuse_if(!is_disabled && size < 2048, Errno::NOMEM)?;
            signals(guest).stack = (!is_disabled).then_some([start, 0, size]);
        }
        guest.answer_if_asked(1, &old.unwrap_or([0, STACK_DISABLED, 0]))
    }),
];

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Signals {
    /// Handler, flags and mask.
    actions: BTreeMap<u8, [u64; 3]>,
    blocked: u64,
    pending: u64,
    stack: Option<[u64; 3]>,
}

const fn bit(number: u8) -> u64 {
    1 << (number - 1)
}

impl Signals {
    fn handler(&self, number: u8) -> u64 {
        self.actions.get(&number).map_or(DEFAULT, |action| action[0])
    }

    /// SIGCHLD, SIGCONT, SIGURG and SIGWINCH are ignored by default.
    fn ignores(&self, number: u8) -> bool {
        matches!((number, self.handler(number)), (_, IGNORE) | (17 | 18 | 23 | 28, DEFAULT))
    }

    pub fn is_handled(&self, signal: Signal) -> bool {
        self.handler(signal.0) > IGNORE
    }

    /// Whether `number` is `SIGABRT`, and to raise it would end the path.
    pub fn aborts(&self, number: u64) -> bool {
        let Signal(abort) = Signal::ABRT;
        number == u64::from(abort) && !self.ignores(abort) && self.blocked & bit(abort) == 0
    }
}

fn signals(guest: &mut Guest) -> &mut Signals {
    Rc::make_mut(&mut guest.process.signals)
}

fn signal_in(guest: &mut Guest, argument: u8) -> Call<u8> {
    Ok(u8::try_from(guest.int(argument)?)
        .ok()
        .filter(|&number| number <= 64)
        .ok_or(Errno::INVAL)?)
}

fn send(guest: &mut Guest, is_reached: bool, argument: u8) -> Call {
    refuse_if(!is_reached, Errno::SRCH)?;
    match signal_in(guest, argument)? {
        0 => {}
        number => guest.raise(Signal(number)),
    }
    Ok(0)
}

fn action(guest: &mut Guest) -> Call {
    let (number, new) = (signal_in(guest, 0)?, guest.given::<3>(1)?);
    refuse_if(number == 0 || (new.is_some() && matches!(number, KILL | STOP)), Errno::INVAL)?;
    let old = guest.process.signals.actions.get(&number).copied().unwrap_or_default();
    if let Some([handler, flags, mask]) = new {
        let signals = signals(guest);
        signals.actions.insert(number, [handler, flags, mask & !UNBLOCKABLE]);
        if signals.ignores(number) {
            signals.pending &= !bit(number);
        }
    }
    guest.answer_if_asked(2, &old)
}

fn mask(guest: &mut Guest) -> Call {
    let before = guest.process.signals.blocked;
    if let Some([mask]) = guest.given(1)? {
        let blocked = match guest.int(0)? {
            0 => before | mask,
            1 => before & !mask,
            2 => mask,
            _ => return Err(Errno::INVAL.into()),
        };
        signals(guest).blocked = blocked & !UNBLOCKABLE;
    }
    guest.answer_if_asked(2, &[before])
}

impl Guest {
    pub(in crate::os) fn raise(&mut self, Signal(number): Signal) {
        signals(self).pending |= bit(number);
    }

    pub(in crate::os) fn deliver_pending(&mut self) -> Step {
        let due = self.process.signals.pending & !self.process.signals.blocked;
        for signal in (1..=64).filter(|&number| due != 0 && due & bit(number) != 0).map(Signal) {
            let signals = signals(self);
            signals.pending &= !bit(signal.0);
            let kind = match signal {
                _ if signals.ignores(signal.0) => continue,
                Signal(STOP..=22) if !signals.is_handled(signal) => {
                    return Err(Reason::UnsupportedSyscall(format!("kill with {signal}")).into());
                }
                Signal::SEGV | Signal::BUS => Kind::InvalidAccess,
                Signal::ILL | Signal::TRAP | Signal::FPE => Kind::Trap,
                _ => Kind::Abort,
            };
            return Err(
                Fault::new(kind, Some(signal), format!("the program raised {signal}")).into()
            );
        }
        Ok(())
    }
}
