//! Linux for one process. Time, randomness and identity are the same in every run.
//!
//! Each file lists the calls that it answers. A call that none lists ends the path as incomplete,
//! by name.

mod arguments;
mod attributes;
mod descriptors;
mod identity;
mod io;
mod limits;
mod mapped_files;
mod mappings;
mod names;
mod paths;
mod poll;
mod signals;
mod start;
mod terminal;
mod time;

pub use identity::{Identity, MEMORY, PID, RELEASE};
pub use limits::Limits;
pub use mapped_files::Mappings;
pub use mappings::LARGEST_MAPPING;
pub use names::name;
pub use signals::Signals;
pub use time::EPOCH;

use std::sync::LazyLock;

use super::files::Channel;
use super::{Call, Errno, Failure, Guest, Os, Purpose, StartError, call, unsupported};
use crate::expr::Value;
use crate::isa::Reg;
use crate::machine::{Fault, Reason, Signal, Step, Stop};

/// System calls by name, and what answers them.
type Calls<T = u64> = &'static [(&'static str, fn(&mut Guest) -> Call<T>)];

#[derive(Clone, Copy)]
enum Handler {
    Known(fn(&mut Guest) -> Call),
    /// Its result may be unknown.
    Any(fn(&mut Guest) -> Call<Value>),
}

const CALLS: Calls = &[
    ("exit", exit),
    ("exit_group", exit),
    // With one thread there is nobody to wake.
    ("futex", |guest| if guest.int(1)? & 0x7f == 1 { Ok(0) } else { unsupported("futex") }),
    ("set_robust_list", |_| Ok(0)),
    ("sched_yield", |_| Ok(0)),
    ("riscv_flush_icache", |_| Ok(0)),
    // Kernels are built without these, and the C library does not need them.
    ("rseq", |_| Err(Errno::NOSYS.into())),
    ("riscv_hwprobe", |_| Err(Errno::NOSYS.into())),
    ("wait4", |_| Err(Errno::CHILD.into())),
    ("waitid", |_| Err(Errno::CHILD.into())),
];

const LISTS: [Calls; 11] = [
    CALLS,
    attributes::CALLS,
    descriptors::CALLS,
    identity::CALLS,
    io::CALLS,
    limits::CALLS,
    mappings::CALLS,
    paths::CALLS,
    poll::CALLS,
    signals::CALLS,
    time::CALLS,
];

/// By number.
static HANDLERS: LazyLock<Vec<Option<Handler>>> = LazyLock::new(|| {
    let known = LISTS.into_iter().flatten().map(|&(name, call)| (name, Handler::Known(call)));
    let any = io::WRITES.iter().map(|&(name, call)| (name, Handler::Any(call)));
    let by_name: hashbrown::HashMap<_, _> = known.chain(any).collect();
    (0..names::COUNT).map(|number| by_name.get(name(number)?).copied()).collect()
});

fn exit(guest: &mut Guest) -> Call {
    if guest.is_in_loader() && !guest.world.host.is_live() {
        let message = String::from_utf8_lossy(&guest.world.loader_message).trim().to_owned();
        return Err(Stop::from(Reason::Loader(message)).into());
    }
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
        let value = guest.undoably(|guest| {
            let value = call::result(guest.linux_call(number))?;
            guest.deliver_pending().map(|()| value)
        })?;
        let stdout = guest.process.descriptors.any(1).map(|open| &open.channel);
        if guest.process.has_skipped_output && matches!(stdout, Ok(Channel::File | Channel::Pipe)) {
            let what = "redirection of stdout with output pending";
            return Err(Reason::UnsupportedSyscall(what.into()).into());
        }
        guest.finish_call(value)
    }

    fn deliver(&self, guest: &mut Guest, mut fault: Fault) -> Stop {
        if fault.address.is_some_and(|at| guest.is_past_end_of_file(at)) {
            fault.signal = Some(Signal::BUS);
        }
        if let Err(Failure::Stop(stop)) = guest.flush_for_good() {
            return stop;
        }
        match fault.signal.filter(|&signal| guest.process.signals.is_handled(signal)) {
            Some(signal) => Reason::SignalHandler(signal.to_string()).into(),
            None => fault.into(),
        }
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

    /// A call cannot go on until someone else acts, and there is nobody else.
    pub(super) fn wait(&mut self, what: &str) -> Failure {
        Failure::unsupported(format!("waiting for {what}"))
    }

    /// The same, except that it returns after `nanoseconds`.
    fn wait_at_most(&mut self, nanoseconds: Option<u64>, what: &str) -> Call<()> {
        let nanoseconds = nanoseconds.ok_or_else(|| self.wait(what))?;
        self.machine.hart_mut().sleep(nanoseconds);
        Ok(())
    }
}

#[cfg(test)]
#[test]
fn every_handler_has_a_number_of_its_own() {
    let listed = LISTS.into_iter();
    assert_eq!(HANDLERS.iter().flatten().count(), listed.flatten().count() + io::WRITES.len());
}
