//! The one schedule: threads take turns in a ring, and each runs until it waits, yields or has had
//! its slice. When all of them wait, time jumps to the next deadline.
//!
//! A call that must wait has no effect, and is made again when it may be over.

use std::rc::Rc;

use super::threads::Thread;
use crate::expr::Value;
use crate::machine::{Ending, Fault, Kind, Reason, Step, Touch};
use crate::os::host::HostFile;
use crate::os::{Call, Errno, Failure, Guest, call};

/// In instructions. While threads or timers are about, each takes a nanosecond.
const SLICE: u64 = 100_000;
/// As `scope` names it.
pub const SCHEDULE: &str =
    "round-robin: a thread runs until it waits or yields, or for 100000 instructions";
/// How often time may jump while a server waits for a peer that will not come. Its timers may still
/// act on what the earlier ones sent.
const MOST_IDLE_JUMPS: u32 = 32;
/// The clock goes no further than this.
const NEVER: u64 = 1 << 62;

/// What must happen before the next instruction.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Due {
    #[default]
    Nothing,
    Switch,
    Signal,
}

/// Besides a deadline and a signal.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Awaited {
    /// It has come.
    Nothing,
    Time,
    Futex {
        address: u64,
        bits: u64,
    },
    /// One of these signals.
    Signals(u64),
    /// Whatever another thread may do to a pipe, a socket or a lock.
    Files,
    /// The same, or a new peer.
    Peer,
    /// The same, or the host's stdin.
    Host,
    /// The same, or what only another program could do.
    Outsider(&'static str),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Wait {
    pub awaited: Awaited,
    pub deadline: Option<u64>,
    /// Whether any call has got somewhere since this one was last made.
    is_stale: bool,
    /// The bytes that the call has moved so far.
    pub done: u64,
}

impl Wait {
    fn is_on_files(&self) -> bool {
        matches!(
            self.awaited,
            Awaited::Files | Awaited::Peer | Awaited::Host | Awaited::Outsider(_)
        )
    }
}

impl Guest {
    /// Returns once `timeout` has passed since the call was first made. Until then it fails with
    /// [`Failure::Pending`], or with `EINTR` if a handler is to run.
    pub(in crate::os) fn wait_at_most(
        &mut self,
        timeout: Option<u64>,
        awaited: Awaited,
    ) -> Call<()> {
        let (now, earlier) = (self.machine.hart().clock(), self.process.threads.running().waiting);
        let deadline = earlier.map_or(timeout.map(|it| now.saturating_add(it)), |it| it.deadline);
        if deadline.is_some_and(|deadline| deadline <= now) {
            return Ok(());
        }
        let done = self.done_so_far();
        self.thread().waiting = Some(Wait { awaited, deadline, is_stale: false, done });
        Err(if self.next_signal().is_some() { Errno::INTR.into() } else { Failure::Pending })
    }

    pub(in crate::os) fn wait(&mut self, awaited: Awaited) -> Failure {
        self.wait_at_most(None, awaited).err().unwrap_or(Failure::Pending)
    }

    /// What is left of the running call's timeout, once it has waited.
    pub(super) fn time_left(&self) -> Option<u64> {
        let deadline = self.process.threads.running().waiting?.deadline?;
        Some(deadline.saturating_sub(self.machine.hart().clock()))
    }

    /// The bytes that the running call has moved before it had to wait.
    pub(in crate::os) fn done_so_far(&self) -> u64 {
        self.process.threads.running().waiting.map_or(0, |wait| wait.done)
    }

    /// The running call has moved `done` bytes in all. Unless that ends it, it waits to move more.
    pub(in crate::os) fn wait_for_more(&mut self, done: u64, timeout: Option<u64>) -> Call {
        if done > self.done_so_far() {
            self.stir_waiters();
        }
        match self.wait_at_most(timeout, Awaited::Files) {
            Err(Failure::Pending) => {
                self.thread().waiting.iter_mut().for_each(|wait| wait.done = done);
                Err(Failure::Pending)
            }
            _ if done > 0 => Ok(done),
            over => over.and(Err(Errno::AGAIN.into())),
        }
    }

    pub(super) fn stir_waiters(&mut self) {
        let is_fresh =
            |thread: &Thread| thread.waiting.is_some_and(|it| it.is_on_files() && !it.is_stale);
        if self.process.threads.all.iter().any(is_fresh) {
            let waits = self.threads().all.iter_mut().filter_map(|thread| thread.waiting.as_mut());
            waits.for_each(|wait| wait.is_stale = wait.is_on_files());
        }
    }

    fn can_run(&self, thread: &Thread) -> bool {
        let Some(wait) = thread.waiting else { return !thread.has_exited };
        let wanted = if let Awaited::Signals(set) = wait.awaited { set } else { 0 };
        wait.is_stale
            || wait.awaited == Awaited::Nothing
            || wait.deadline.is_some_and(|deadline| deadline <= self.machine.hart().clock())
            || self.pending_for(thread) & (wanted | !thread.signals.blocked) != 0
    }

    /// Starts a slice, if there is anything to share the processor with.
    pub(super) fn renew_slice(&mut self) {
        let is_shared = self.process.threads.all.len() > 1 || self.next_timer().is_some();
        let hart = self.machine.hart_mut();
        hart.slice_end = if is_shared { hart.slice_end.min(hart.steps + SLICE) } else { u64::MAX };
    }

    /// The running thread has come to the end of a block.
    pub(in crate::os) fn preempt_if_due(&mut self) {
        if self.machine.hart().steps >= self.machine.hart().slice_end {
            self.machine.hart_mut().sleep(SLICE);
            self.process.due = Due::Switch;
        }
    }

    /// The running thread is in a loop that it will never leave by itself. False if nothing else can
    /// happen either.
    pub(in crate::os) fn leave_spinning(&mut self) -> Step<bool> {
        let others = self.process.threads.all.iter().skip(1);
        let goes_on = others.into_iter().any(|thread| self.can_run(thread)) || self.pass_time()?;
        self.process.due = if goes_on { Due::Switch } else { Due::Nothing };
        Ok(goes_on)
    }

    /// Carries out what is due. Only the part that enters a handler can fork.
    pub(in crate::os) fn attend(&mut self) -> Step {
        // Which instruction comes next now depends on more than the running thread's state.
        self.machine.footprint.note(|| Touch::Unknown);
        if self.process.due == Due::Switch {
            self.switch()?;
            self.process.due = Due::Signal;
        }
        if self.process.threads.running().waiting.is_none() {
            self.undoably(Self::take_signal)?;
        }
        self.process.due = Due::Nothing;
        Ok(())
    }

    pub(super) fn switch(&mut self) -> Step {
        let next = loop {
            self.expire_timers();
            let all = &self.process.threads.all;
            if let Some(next) = (1..=all.len()).find(|turn| self.can_run(&all[turn % all.len()])) {
                break next % all.len();
            }
            if !self.pass_time()? {
                return Err(self.stuck());
            }
        };
        if next != 0 {
            self.thread().context = Some(Rc::new(self.machine.save_context()));
            self.threads().all.rotate_left(next);
            self.threads().all.retain(|thread| !thread.has_exited);
            self.thread().context.take().inspect(|context| self.machine.load_context(context));
            self.process.watchdog = Default::default();
        }
        self.machine.hart_mut().slice_end = u64::MAX;
        self.renew_slice();
        Ok(())
    }

    fn waits(&self) -> impl Iterator<Item = Wait> {
        self.process.threads.all.iter().filter_map(|thread| thread.waiting)
    }

    /// Nothing can run. False if nothing ever will.
    pub(super) fn pass_time(&mut self) -> Step<bool> {
        let now = self.machine.hart().clock();
        let deadlines = self.waits().filter_map(|wait| wait.deadline).chain(self.next_timer());
        let next = deadlines.min().filter(|&deadline| deadline < NEVER);
        let has_stirred = self.hang_up_peers()
            || (self.waits().any(|wait| wait.awaited == Awaited::Host)
                && call::certain(self.await_host(next.map(|next| next.saturating_sub(now))))?);
        if has_stirred {
            self.stir_waiters();
            return Ok(true);
        }
        let is_serving = self.waits().any(|wait| wait.awaited == Awaited::Peer);
        if is_serving && (next.is_none() || self.count_idle_jump() > MOST_IDLE_JUMPS) {
            self.note_no_peers();
            return Err(Ending::Exit(Value::ZERO).into());
        }
        let Some(next) = next else { return Ok(false) };
        call::certain(self.check_no_relative("sleeping"))?;
        while self.machine.hart().clock() < next {
            let left = next - self.machine.hart().clock();
            self.machine.hart_mut().sleep(left);
        }
        Ok(true)
    }

    /// Whether one of the host's streams can be read before `timeout`.
    fn await_host(&mut self, timeout: Option<u64>) -> Call<bool> {
        let streams = self.process.descriptors.descriptions().filter(|it| it.is_host_input());
        let watched = streams.map(|it| Ok((it.host_file()?.clone(), crate::os::files::events::IN)));
        let watched: Vec<_> = watched.collect::<Call<_>>()?;
        Ok(!watched.is_empty() && HostFile::poll(&watched, timeout)?.iter().any(|&it| it != 0))
    }

    fn stuck(&mut self) -> crate::machine::Stop {
        let outsider = self.waits().find_map(|wait| match wait.awaited {
            Awaited::Outsider(what) => Some(what),
            _ => None,
        });
        if let Some(what) =
            outsider.or(self.process.family.has_forked().then_some("another process"))
        {
            return Reason::UnsupportedSyscall(format!("waiting for {what}")).into();
        }
        // The finding belongs to the first thread that waits, whichever was the last to.
        let waiting = self.process.threads.all.iter().filter(|thread| !thread.has_exited);
        let first =
            waiting.min_by_key(|thread| thread.id).and_then(|thread| thread.context.clone());
        first.inspect(|context| self.machine.load_context(context));
        Fault::new(Kind::EndlessLoop, None, "every thread waits, and nothing will wake one").into()
    }
}
