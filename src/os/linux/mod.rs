//! Linux for one process and its threads. Time, randomness and identity are the same in every run.
//!
//! Each file lists the calls that it answers. A call that none lists ends the path as incomplete,
//! by name.

mod arguments;
mod attributes;
mod descriptors;
mod epoll;
mod fork;
mod handlers;
mod identity;
mod io;
mod limits;
mod mapped_files;
mod mappings;
mod names;
mod paths;
mod poll;
mod processor;
mod scheduler;
mod signals;
mod sockets;
mod start;
mod terminal;
mod threads;
mod time;
mod timers;

pub use fork::Family;
pub use handlers::Caught;
pub use identity::{Identity, MEMORY, PID, RELEASE};
pub use limits::Limits;
pub use mapped_files::Mappings;
pub use mappings::LARGEST_MAPPING;
pub use names::name;
pub use processor::{has_extension, isa};
pub use scheduler::{Awaited, Due, SCHEDULE};
pub use signals::Signals;
pub use sockets::Network;
pub use threads::Threads;
pub use time::EPOCH;
pub use timers::Timers;

use std::sync::LazyLock;

use super::files::Channel;
use super::{Call, Errno, Failure, Guest, Os, Purpose, StartError, call, unsupported};
use crate::expr::Value;
use crate::isa::Reg;
use crate::machine::{Fault, Reason, Signal, Step, Stop, Touch};

/// System calls by name, and what answers them.
type Calls<T = u64> = &'static [(&'static str, fn(&mut Guest) -> Call<T>)];

#[derive(Clone, Copy)]
enum Handler {
    Known(fn(&mut Guest) -> Call),
    /// Its result may be unknown.
    Any(fn(&mut Guest) -> Call<Value>),
}

const CALLS: Calls = &[
    ("exit_group", exit),
    // Kernels are built without it, and the C library does not need it.
    ("rseq", |_| Err(Errno::NOSYS.into())),
];

const LISTS: [Calls; 17] = [
    CALLS,
    attributes::CALLS,
    descriptors::CALLS,
    identity::CALLS,
    io::CALLS,
    limits::CALLS,
    mappings::CALLS,
    paths::CALLS,
    poll::CALLS,
    processor::CALLS,
    signals::CALLS,
    time::CALLS,
    epoll::CALLS,
    fork::CALLS,
    sockets::CALLS,
    threads::CALLS,
    timers::CALLS,
];

/// By number.
static HANDLERS: LazyLock<Vec<Option<Handler>>> = LazyLock::new(|| {
    let known = LISTS.into_iter().flatten().map(|&(name, call)| (name, Handler::Known(call)));
    let any =
        io::WRITES.iter().chain(sockets::WRITES).map(|&(name, call)| (name, Handler::Any(call)));
    let by_name: hashbrown::HashMap<_, _> = known.chain(any).collect();
    (0..names::COUNT).map(|number| by_name.get(name(number)?).copied()).collect()
});

/// The names of the system calls that are not modelled, by their numbers.
pub fn missing_calls() -> impl Iterator<Item = (u64, &'static str)> {
    // `execve` is modelled only as far as it fails.
    let is_missing =
        |&number: &u64| HANDLERS[number as usize].is_none() || name(number) == Some("execve");
    let missing = (0..names::COUNT).filter(is_missing);
    missing.filter_map(|number| Some((number, name(number)?)))
}

fn exit(guest: &mut Guest) -> Call {
    if guest.is_in_loader() && !guest.world.host.is_live() {
        let message = String::from_utf8_lossy(&guest.world.loader_message).trim().to_owned();
        return Err(Stop::from(Reason::Loader(message)).into());
    }
    guest.blame_caught()?;
    guest.blame_panic(guest.machine.hart().argument(0))?;
    guest.check_exit()?;
    guest.flush_for_good()?;
    Err(guest.exit(guest.machine.hart().argument(0)).into())
}

pub struct Linux;

impl Os for Linux {
    fn start(&self, guest: &mut Guest) -> Result<(), StartError> {
        guest.start_linux()
    }

    fn system_call(&self, guest: &mut Guest) -> Step {
        let number =
            guest.machine.concretize(guest.machine.hart().get(Reg::A7), "system call number")?;
        let value = loop {
            match guest.undoably(|guest| guest.try_call(number))? {
                Some(value) => break value,
                None if guest.process.threads.running().waiting.is_none() => return Ok(()),
                None if guest.process.threads.all.len() == 1 => guest.switch()?,
                None => {
                    guest.process.due = Due::Switch;
                    return Ok(());
                }
            }
        };
        guest.renew_slice();
        let stdout = guest.process.descriptors.any(1).map(|open| &open.channel);
        if guest.process.has_skipped_output && matches!(stdout, Ok(Channel::File | Channel::Pipe)) {
            let what = "redirection of stdout with output pending";
            return Err(Reason::UnsupportedSyscall(what.into()).into());
        }
        guest.finish_call(value)
    }

    fn deliver(&self, guest: &mut Guest, mut fault: Fault) -> Step {
        if fault.address.is_some_and(|at| guest.is_past_end_of_file(at)) {
            fault.signal = Some(Signal::BUS);
        }
        if guest.undoably(|guest| guest.catch(&fault))? {
            guest.machine.footprint.note(|| Touch::Unknown);
            guest.process.due = Due::Nothing;
            return Ok(());
        }
        if fault.signal.is_some() {
            guest.blame_caught()?;
        }
        call::certain(guest.flush_for_good())?;
        Err(fault.into())
    }
}

impl Guest {
    /// If the path forks, `call` starts again from the process as it was. It must not have changed
    /// the machine by then, except to give memory bytes that it would give again.
    pub(super) fn undoably<T>(&mut self, call: impl FnOnce(&mut Self) -> Step<T>) -> Step<T> {
        let before = (self.world.purpose == Purpose::Explore).then(|| self.process.clone());
        let result = call(self);
        if let Some(before) = before.filter(|_| result.is_err()) {
            self.process = before;
        }
        result
    }

    fn linux_call(&mut self, number: u64) -> Call<Value> {
        match HANDLERS.get(number as usize).copied().flatten() {
            Some(Handler::Known(call)) => call(self).map(Value::Known),
            Some(Handler::Any(call)) => call(self),
            None => unsupported(name(number).map_or(format!("number {number}"), str::to_owned)),
        }
    }

    /// What the program finds in `a0`, unless the call does not return yet.
    fn try_call(&mut self, number: u64) -> Step<Option<Value>> {
        let result = match self.linux_call(number) {
            Ok(value) => Ok(value),
            Err(Failure::Errno(errno)) => Err(errno),
            Err(Failure::Stop(stop)) => return Err(stop),
            Err(Failure::Pending) => return Ok(None),
        };
        let is_interrupted = result == Err(Errno::INTR);
        let restarts = is_interrupted && self.restarts(number);
        let running = self.process.threads.running();
        if running.waiting.is_some() || running.signals.usual_mask.is_some() {
            let thread = self.thread();
            // An interrupting handler runs under the call's mask.
            let usual = thread.signals.usual_mask.take_if(|_| !is_interrupted);
            (thread.waiting, thread.signals.blocked) =
                (None, usual.unwrap_or(thread.signals.blocked));
        }
        self.stir_waiters();
        self.expire_timers();
        self.die_if_due()?;
        if self.next_signal().is_some() {
            self.process.due = Due::Signal;
        }
        Ok((!restarts).then(|| result.unwrap_or_else(Value::from)))
    }

    /// Whether an interrupted call is made again after the handler. signal(7) lists those that never
    /// are.
    fn restarts(&self, number: u64) -> bool {
        const NEVER: [&str; 6] = [
            "ppoll",
            "pselect6",
            "epoll_pwait",
            "epoll_pwait2",
            "rt_sigsuspend",
            "rt_sigtimedwait",
        ];
        let action = self.next_signal().map(|signal| self.process.signals.action(signal));
        action.is_some_and(|action| action.flags & handlers::RESTARTS != 0)
            && self.time_left().is_none()
            && !name(number).is_some_and(|name| NEVER.contains(&name))
    }
}

#[cfg(test)]
#[test]
fn every_handler_has_a_number_of_its_own() {
    let listed = LISTS.into_iter();
    assert_eq!(
        HANDLERS.iter().flatten().count(),
        listed.flatten().count() + io::WRITES.len() + sockets::WRITES.len()
    );
}
