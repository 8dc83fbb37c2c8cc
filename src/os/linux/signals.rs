//! Signals that end the process. One that would run a handler ends the path as incomplete.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::{Call, Errno, identity, unsupported};
use crate::machine::{Fault, Kind, Signal, Stop};
use crate::os::Guest;

const DEFAULT: u64 = 0;
const IGNORE: u64 = 1;
const KILL: u8 = 9;
const STOP: u8 = 19;

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Signals {
    /// Handler, flags and mask.
    actions: BTreeMap<u8, [u64; 3]>,
    blocked: u64,
    pending: u64,
}

impl Signals {
    fn handler(&self, number: u8) -> u64 {
        self.actions.get(&number).map_or(DEFAULT, |action| action[0])
    }

    pub fn is_handled(&self, signal: Signal) -> bool {
        self.handler(signal.0) > IGNORE
    }

    /// Whether `number` is `SIGABRT`, and to raise it would end the path.
    pub fn aborts(&self, number: u64) -> bool {
        let Signal(abort) = Signal::ABRT;
        number == u64::from(abort)
            && self.handler(abort) != IGNORE
            && self.blocked & bit(abort) == 0
    }
}

fn bit(number: u8) -> u64 {
    1 << (number - 1)
}

impl Guest {
    fn signal_in(&mut self, argument: u8) -> Call<u8> {
        Ok(u8::try_from(self.argument(argument)? as u32)
            .ok()
            .filter(|&number| number <= 64)
            .ok_or(Errno::INVAL)?)
    }

    /// Takes the indices of the arguments.
    pub(super) fn kill(&mut self, receiver: u8, signal: u8) -> Call {
        let (receiver, number) = (self.argument(receiver)?, self.signal_in(signal)?);
        if receiver != identity::PID && receiver != 0 {
            return Err(Errno::SRCH.into());
        }
        if number != 0 {
            Rc::make_mut(&mut self.process.signals).pending |= bit(number);
        }
        self.deliver_pending()
    }

    fn deliver_pending(&mut self) -> Call {
        let signals = Rc::make_mut(&mut self.process.signals);
        let due = signals.pending & (!signals.blocked | bit(KILL) | bit(STOP));
        signals.pending &= !due;
        for signal in (1..=64).filter(|&number| due & bit(number) != 0).map(Signal) {
            let kind = match (signal, signals.handler(signal.0)) {
                // SIGCHLD, SIGCONT, SIGURG and SIGWINCH are ignored by default.
                (_, IGNORE) | (Signal(17 | 18 | 23 | 28), DEFAULT) => continue,
                (Signal(STOP..=22), DEFAULT) => return unsupported(format!("kill with {signal}")),
                (Signal::SEGV | Signal::BUS, _) => Kind::InvalidAccess,
                (Signal::ILL | Signal::TRAP | Signal::FPE, _) => Kind::Trap,
                _ => Kind::Abort,
            };
            return Err(Stop::from(Fault::new(
                kind,
                Some(signal),
                format!("the program raised {signal}"),
            ))
            .into());
        }
        Ok(0)
    }

    pub(super) fn sigaction(&mut self) -> Call {
        let (number, new, old) = (self.signal_in(0)?, self.argument(1)?, self.argument(2)?);
        let action = if new == 0 { None } else { Some(self.get_words(new)?) };
        if number == 0 || (action.is_some() && matches!(number, KILL | STOP)) {
            return Err(Errno::INVAL.into());
        }
        self.put_words(
            old,
            &self.process.signals.actions.get(&number).copied().unwrap_or_default(),
        )?;
        Rc::make_mut(&mut self.process.signals)
            .actions
            .extend(action.map(|action| (number, action)));
        Ok(0)
    }

    pub(super) fn sigprocmask(&mut self) -> Call {
        let (how, new, old) = (self.argument(0)?, self.argument(1)?, self.argument(2)?);
        let before = self.process.signals.blocked;
        let blocked = match (how, if new == 0 { None } else { Some(self.get_words(new)?) }) {
            (_, None) => before,
            (0, Some([mask])) => before | mask,
            (1, Some([mask])) => before & !mask,
            (2, Some([mask])) => mask,
            _ => return Err(Errno::INVAL.into()),
        };
        self.put_words(old, &[before])?;
        Rc::make_mut(&mut self.process.signals).blocked = blocked;
        self.deliver_pending()
    }
}
