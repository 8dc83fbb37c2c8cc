//! Signals: what the program does with each, and which are pending and blocked.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use super::Calls;
use super::handlers::Caught;
use super::scheduler::Awaited;
use super::threads::Thread;
use crate::expr::{Marks, Roots, Value};
use crate::isa::Reg;
use crate::machine::Signal;
use crate::os::{Bytes, Call, Errno, Guest, refuse_if};

pub const DEFAULT: u64 = 0;
const IGNORE: u64 = 1;
const KILL: u8 = 9;
pub const STOP: u8 = 19;
const FIRST_QUEUED: u8 = 32;
const MOST_QUEUED: usize = 4096;
pub const UNBLOCKABLE: u64 = bit(KILL) | bit(STOP);

/// Values of `si_code`.
const BY_KILL: i32 = 0;
const BY_TKILL: i32 = -6;

pub const CALLS: Calls = &[
    ("kill", |guest| send(guest, Receiver::Process, 1, None)),
    ("tkill", |guest| send(guest, Receiver::Thread(0), 1, None)),
    ("tgkill", |guest| {
        guest.own_process(0).and_then(|_| send(guest, Receiver::Thread(1), 2, None))
    }),
    ("rt_sigqueueinfo", |guest| send(guest, Receiver::Process, 1, Some(2))),
    ("rt_tgsigqueueinfo", |guest| send(guest, Receiver::Thread(1), 2, Some(3))),
    ("rt_sigaction", action),
    ("rt_sigprocmask", mask),
    ("rt_sigpending", |guest| {
        guest.answer(0, &[guest.pending_for(guest.process.threads.running())])
    }),
    ("rt_sigsuspend", |guest| {
        guest.wait_with_mask(0).and_then(|()| Err(guest.wait(Awaited::Time)))
    }),
    ("rt_sigtimedwait", |guest| {
        let ([set], timeout) = (guest.given(0)?.ok_or(Errno::FAULT)?, guest.duration(2)?);
        let Some(info) = guest.dequeue(set & !UNBLOCKABLE) else {
            return guest
                .wait_at_most(timeout, Awaited::Signals(set))
                .and(Err(Errno::AGAIN.into()));
        };
        guest.answer_if_asked(1, &info.words()).map(|_| info.signal.0.into())
    }),
    ("sigaltstack", other_stack),
    ("rt_sigreturn", Guest::return_from_handler),
];

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Action {
    pub handler: u64,
    pub flags: u64,
    pub mask: u64,
}

/// A `siginfo_t`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Info {
    pub signal: Signal,
    pub code: i32,
    /// The sender's process and user, or a timer and its overrun.
    pub sender: u64,
    pub value: u64,
}

impl Info {
    pub fn words(&self) -> [u64; 16] {
        let mut words = [0; 16];
        words[..4].copy_from_slice(&[
            self.signal.0.into(),
            self.code as u32 as u64,
            self.sender,
            self.value,
        ]);
        words
    }

    /// As a `struct signalfd_siginfo`.
    fn record(&self) -> Bytes {
        let first =
            [self.signal.0.into(), self.code as u32 as u64 | self.sender << 32, self.sender >> 32];
        let words = [&first[..], &[0, 0, self.value << 32, self.value], &[0; 9]].concat();
        words.into_iter().flat_map(u64::to_le_bytes).collect::<Vec<u8>>().into()
    }
}

/// What the threads share.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Signals {
    pub(super) actions: BTreeMap<u8, Action>,
    /// Those that every thread blocked when they came.
    pending: Vec<Info>,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub struct ThreadSignals {
    pub blocked: u64,
    /// The mask to go back to, while a call waits under another.
    pub usual_mask: Option<u64>,
    pending: Vec<Info>,
    pub stack: Option<Range<u64>>,
    pub caught: Option<Rc<Caught>>,
}

impl ThreadSignals {
    /// By a new thread.
    pub fn inherited(&self) -> Self {
        Self { blocked: self.blocked, ..Self::default() }
    }

    /// The `stack_t` that describes the other stack, to code whose own is at `sp`.
    pub fn stack_words(&self, sp: u64) -> [u64; 3] {
        let words =
            |stack: &Range<u64>| [stack.start, stack.contains(&sp).into(), stack.end - stack.start];
        self.stack.as_ref().map_or([0, 2, 0], words)
    }
}

impl Roots for ThreadSignals {
    fn mark(&self, marks: &mut Marks) {
        self.caught.iter().for_each(|caught| caught.context.mark(marks));
    }
}

pub const fn bit(number: u8) -> u64 {
    1 << (number - 1)
}

fn set_of(pending: &[Info]) -> u64 {
    pending.iter().fold(0, |set, info| set | bit(info.signal.0))
}

impl Signals {
    pub(super) fn action(&self, Signal(number): Signal) -> Action {
        self.actions.get(&number).copied().unwrap_or_default()
    }

    /// SIGCHLD, SIGCONT, SIGURG and SIGWINCH are ignored by default.
    pub(super) fn ignores(&self, signal: Signal) -> bool {
        matches!(
            (signal.0, self.action(signal).handler),
            (_, IGNORE) | (17 | 18 | 23 | 28, DEFAULT)
        )
    }

    pub fn is_handled(&self, signal: Signal) -> bool {
        self.action(signal).handler > IGNORE
    }
}

impl Guest {
    pub(super) fn signals(&mut self) -> &mut Signals {
        Rc::make_mut(&mut self.process.signals)
    }

    /// Whether `number` is `SIGABRT`, and to send it to `receiver` would end the path.
    pub(in crate::os) fn aborts(&self, receiver: u64, number: u64) -> bool {
        let thread = self.process.threads.running();
        (receiver, number) == (thread.id, Signal::ABRT.0.into())
            && self.process.signals.action(Signal::ABRT).handler == DEFAULT
            && thread.signals.blocked & bit(Signal::ABRT.0) == 0
    }

    /// Whether a fault may not be the path's end.
    pub(in crate::os) fn catches_faults(&self) -> bool {
        let faults = [Signal::SEGV, Signal::BUS, Signal::ILL, Signal::TRAP];
        faults.into_iter().any(|signal| self.process.signals.is_handled(signal))
    }

    pub(super) fn pending_for(&self, thread: &Thread) -> u64 {
        set_of(&thread.signals.pending) | set_of(&self.process.signals.pending)
    }

    /// Whether to send this signal now could make any difference.
    pub(super) fn would_notice(&self, signal: Signal) -> bool {
        let (mut threads, bit) = (self.process.threads.all.iter(), bit(signal.0));
        !threads.clone().any(|thread| self.pending_for(thread) & bit != 0)
            && (!self.process.signals.ignores(signal)
                || threads.any(|it| it.signals.blocked & bit != 0))
    }

    /// Makes a signal pending for the thread with this number, or else for the process. The first
    /// thread that does not block it gets that one.
    pub(super) fn post(&mut self, info: Info, receiver: Option<u64>) {
        let (bit, is_ignored) = (bit(info.signal.0), self.process.signals.ignores(info.signal));
        let takes =
            |it: &&mut Thread| receiver.map_or(it.signals.blocked & bit == 0, |id| it.id == id);
        let threads = Rc::make_mut(&mut self.process.threads).all.iter_mut();
        let pending = match threads.filter(|it| !it.has_exited).filter(takes).min_by_key(|it| it.id)
        {
            Some(thread) if is_ignored && thread.signals.blocked & bit == 0 => return,
            Some(thread) => &mut thread.signals.pending,
            None => &mut Rc::make_mut(&mut self.process.signals).pending,
        };
        if info.signal.0 >= FIRST_QUEUED || set_of(pending) & bit == 0 {
            pending.push(info);
        }
        self.stir_waiters();
    }

    /// To the running thread, for what its call has done.
    pub(in crate::os) fn raise(&mut self, signal: Signal) {
        let info = Info { signal, code: BY_KILL, sender: self.sender(), value: 0 };
        self.post(info, Some(self.process.threads.running().id));
    }

    fn sender(&self) -> u64 {
        self.pid() | u64::from(self.world.host.user.id) << 32
    }

    /// The running thread's next among `set`: its own before the process's, and the lowest first.
    fn next_among(&self, set: u64) -> Option<Signal> {
        let lists =
            [&self.process.threads.running().signals.pending, &self.process.signals.pending];
        let due = lists.into_iter().map(|list| set_of(list) & set).find(|&due| due != 0)?;
        Some(Signal(due.trailing_zeros() as u8 + 1))
    }

    /// The next that the running thread must act on.
    pub(super) fn next_signal(&self) -> Option<Signal> {
        self.next_among(!self.process.threads.running().signals.blocked)
    }

    pub(super) fn dequeue(&mut self, set: u64) -> Option<Info> {
        let signal = self.next_among(set)?;
        let take = |list: &mut Vec<Info>| {
            Some(list.remove(list.iter().position(|it| it.signal == signal)?))
        };
        take(&mut self.thread().signals.pending).or_else(|| take(&mut self.signals().pending))
    }

    /// For a `signalfd`.
    pub(in crate::os) fn has_signal(&self, set: u64) -> bool {
        self.next_among(set).is_some()
    }

    pub(in crate::os) fn signal_record(&mut self, set: u64) -> Option<Bytes> {
        self.dequeue(set).map(|info| info.record())
    }

    /// Until the running call returns, the mask is the one that an argument points to, if any.
    pub(super) fn wait_with_mask(&mut self, argument: u8) -> Call<()> {
        let address = self.argument(argument)?;
        self.wait_with_mask_at(address)
    }

    pub(super) fn wait_with_mask_at(&mut self, address: u64) -> Call<()> {
        if address != 0 {
            let ([mask], own) = (self.get_words(address)?, &mut self.thread().signals);
            own.usual_mask.get_or_insert(own.blocked);
            own.blocked = mask & !UNBLOCKABLE;
            self.drop_ignored();
        }
        Ok(())
    }

    /// Those that were pending only because they were blocked.
    pub(super) fn drop_ignored(&mut self) {
        let thread = self.process.threads.running();
        let due = self.pending_for(thread) & !thread.signals.blocked;
        for signal in (1..=64).take_while(|_| due != 0).filter(|&it| due & bit(it) != 0).map(Signal)
        {
            while self.process.signals.ignores(signal) && self.dequeue(bit(signal.0)).is_some() {}
        }
    }
}

fn signal_in(guest: &mut Guest, argument: u8) -> Call<u8> {
    Ok(u8::try_from(guest.int(argument)?)
        .ok()
        .filter(|&number| number <= 64)
        .ok_or(Errno::INVAL)?)
}

enum Receiver {
    /// The first argument names it.
    Process,
    /// This argument names it.
    Thread(u8),
}

/// Takes the indices of the arguments.
fn send(guest: &mut Guest, receiver: Receiver, signal: u8, given: Option<u8>) -> Call {
    let (thread, code) = match receiver {
        Receiver::Process => {
            let named = i64::from(guest.int(0)? as i32);
            if named != guest.pid() as i64 {
                guest.check_no_relative("a signal to another process")?;
                refuse_if(
                    named == -1 || ![0, -(guest.group() as i64)].contains(&named),
                    Errno::SRCH,
                )?;
            }
            (None, BY_KILL)
        }
        Receiver::Thread(argument) => {
            let id = guest.int(argument)?;
            refuse_if(guest.process.threads.all.iter().all(|it| it.id != id), Errno::SRCH)?;
            (Some(id), BY_TKILL)
        }
    };
    let mut info =
        Info { signal: Signal(signal_in(guest, signal)?), code, sender: guest.sender(), value: 0 };
    if let Some(argument) = given {
        let address = guest.argument(argument)?;
        info.code = guest.get_field(address.wrapping_add(8), crate::isa::Size::Word)? as i32;
        [info.sender, info.value] = guest.get_words(address.wrapping_add(16))?;
    }
    let own = guest.process.threads.all.iter().map(|thread| thread.signals.pending.len());
    if own.sum::<usize>() + guest.process.signals.pending.len() == MOST_QUEUED {
        return crate::os::unsupported(format!("more than {MOST_QUEUED} pending signals"));
    }
    if info.signal.0 != 0 {
        guest.post(info, thread);
    }
    Ok(0)
}

fn action(guest: &mut Guest) -> Call {
    let (number, new) = (signal_in(guest, 0)?, guest.given::<3>(1)?);
    refuse_if(number == 0 || (new.is_some() && matches!(number, KILL | STOP)), Errno::INVAL)?;
    let (signal, old) = (Signal(number), guest.process.signals.action(Signal(number)));
    if let Some([handler, flags, mask]) = new {
        let action = Action { handler, flags: flags as u32 as u64, mask: mask & !UNBLOCKABLE };
        guest.signals().actions.insert(number, action);
        if guest.process.signals.ignores(signal) {
            let keep = |info: &Info| info.signal != signal;
            guest.signals().pending.retain(keep);
            guest.threads().all.iter_mut().for_each(|thread| thread.signals.pending.retain(keep));
        }
    }
    guest.answer_if_asked(2, &[old.handler, old.flags, old.mask])
}

fn mask(guest: &mut Guest) -> Call {
    let before = guest.process.threads.running().signals.blocked;
    if let Some([mask]) = guest.given(1)? {
        let blocked = match guest.int(0)? {
            0 => before | mask,
            1 => before & !mask,
            2 => mask,
            _ => return Err(Errno::INVAL.into()),
        };
        guest.thread().signals.blocked = blocked & !UNBLOCKABLE;
    }
    guest.answer_if_asked(2, &[before])
}

fn other_stack(guest: &mut Guest) -> Call {
    const DISABLE: u64 = 2;
    let Value::Known(sp) = guest.machine.hart().get(Reg::SP) else {
        return crate::os::unsupported("sigaltstack on a stack of unknown depth");
    };
    let (old, address) =
        (guest.process.threads.running().signals.stack_words(sp), guest.argument(0)?);
    if address != 0 {
        let flags = guest.get_field(address.wrapping_add(8), crate::isa::Size::Word)? & !(1 << 31);
        refuse_if(old[1] == 1, Errno::PERM)?;
        refuse_if(flags > DISABLE, Errno::INVAL)?;
        guest.thread().signals.stack = None;
        if flags != DISABLE {
            let ([start], [size]) =
                (guest.get_words(address)?, guest.get_words(address.wrapping_add(16))?);
            refuse_if(size < 2048, Errno::NOMEM)?;
            guest.thread().signals.stack = Some(start..start.saturating_add(size));
        }
    }
    guest.answer_if_asked(1, &old)
}
