//! Timers, on virtual time. Each sends a signal or counts in a descriptor.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::Calls;
use super::signals::Info;
use super::time::{Clock, nanoseconds};
use crate::isa::Size;
use crate::machine::Signal;
use crate::os::attributes::Time;
use crate::os::files::{Body, Node, flags};
use crate::os::{Call, Errno, Guest, refuse_if, unsupported};

const ALARM: Signal = Signal(14);
const BY_TIMER: i32 = -2;
const BY_KERNEL: i32 = 0x80;

pub const CALLS: Calls = &[
    ("setitimer", |guest| {
        let (key, new) = (alarm(guest)?, guest.given::<4>(1)?.unwrap_or_default());
        let new = [0, 2].map(|at| nanoseconds([new[at], new[at + 1].saturating_mul(1000)]));
        let ([interval, first], old) = (new, guest.setting(key));
        guest.arm(key, first?, interval?, false);
        guest.answer_if_asked(2, &in_microseconds(old))
    }),
    ("getitimer", |guest| {
        alarm(guest).and_then(|key| guest.answer(1, &in_microseconds(guest.setting(key))))
    }),
    ("timer_create", create),
    ("timer_settime", |guest| numbered(guest).and_then(|key| set(guest, key))),
    ("timer_gettime", |guest| numbered(guest).and_then(|key| guest.answer(1, &guest.setting(key)))),
    ("timer_getoverrun", |guest| numbered(guest).map(|key| guest.process.timers.0[&key].overrun)),
    ("timer_delete", |guest| numbered(guest).map(|key| guest.delete_timer(key)).map(|()| 0)),
    ("timerfd_create", |guest| {
        let (clock, flags) =
            (clock(guest)?, guest.flags(1, flags::NONBLOCK | flags::CLOSE_ON_EXEC)?);
        let number = guest.open_object(Body::Expirations(0), flags)?;
        let node = guest.description(number)?.node;
        timers(guest).insert(Key::File(node.id.inode), Timer::new(clock, Effect::Count(node)));
        Ok(number)
    }),
    ("timerfd_settime", |guest| {
        let (key, node) = (of_file(guest)?, guest.open_file()?);
        guest.set_body(&node, Body::Expirations(0));
        set(guest, key)
    }),
    ("timerfd_gettime", |guest| {
        of_file(guest).and_then(|key| guest.answer(1, &guest.setting(key)))
    }),
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Key {
    Alarm,
    Numbered(u64),
    /// By its inode.
    File(u64),
}

#[derive(Clone, PartialEq, Eq)]
enum Effect {
    Nothing,
    /// To this thread, or else to the process.
    Send(Info, Option<u64>),
    Count(Node),
}

#[derive(Clone, PartialEq, Eq)]
struct Timer {
    clock: Clock,
    effect: Effect,
    /// By the clock that starts at zero.
    due: Option<u64>,
    interval: u64,
    overrun: u64,
}

impl Timer {
    fn new(clock: Clock, effect: Effect) -> Self {
        Self { clock, effect, due: None, interval: 0, overrun: 0 }
    }
}

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Timers(BTreeMap<Key, Timer>);

impl Timers {
    /// A child has only those that are files.
    pub(super) fn inherited(&self) -> Self {
        let files = self.0.range(Key::File(0)..);
        Self(files.map(|(key, timer)| (*key, timer.clone())).collect())
    }
}

fn timers(guest: &mut Guest) -> &mut BTreeMap<Key, Timer> {
    &mut Rc::make_mut(&mut guest.process.timers).0
}

fn alarm(guest: &mut Guest) -> Call<Key> {
    match guest.int(0)? {
        0 => {}
        1 | 2 => return unsupported("a timer on processor time"),
        _ => return Err(Errno::INVAL.into()),
    }
    let info = Info { signal: ALARM, code: BY_KERNEL, sender: 0, value: 0 };
    timers(guest).entry(Key::Alarm).or_insert(Timer::new(Clock::Elapsed, Effect::Send(info, None)));
    Ok(Key::Alarm)
}

fn existing(guest: &Guest, key: Key) -> Call<Key> {
    refuse_if(!guest.process.timers.0.contains_key(&key), Errno::INVAL).map(|()| key)
}

fn numbered(guest: &mut Guest) -> Call<Key> {
    let number = guest.int(0)?;
    existing(guest, Key::Numbered(number))
}

fn of_file(guest: &mut Guest) -> Call<Key> {
    let node = guest.open_file()?;
    refuse_if(
        !matches!(guest.process.tree.body(node.id), Some(Body::Expirations(_))),
        Errno::INVAL,
    )?;
    existing(guest, Key::File(node.id.inode))
}

fn clock(guest: &mut Guest) -> Call<Clock> {
    match guest.int(0)? as i32 {
        ..0 | 2 | 3 => unsupported("a timer on processor time"),
        number => Clock::named(number as u64),
    }
}

fn create(guest: &mut Guest) -> Call {
    const NO_SIGNAL: u64 = 1;
    const TO_THREAD: u64 = 4;
    let (clock, event, result) = (clock(guest)?, guest.argument(1)?, guest.argument(2)?);
    let is_free = |number: &u64| !guest.process.timers.0.contains_key(&Key::Numbered(*number));
    let number = (0..).find(is_free).unwrap_or_default();
    let mut info = Info { signal: ALARM, code: BY_TIMER, sender: number, value: number };
    let effect = match if event == 0 {
        None
    } else {
        Some(guest.get_field(event.wrapping_add(12), Size::Word)?)
    } {
        None => Effect::Send(info, None),
        Some(NO_SIGNAL) => Effect::Nothing,
        Some(how) => {
            let signal = guest.get_field(event + 8, Size::Word)?;
            refuse_if(
                !(1..=64).contains(&signal) || ![0, 2, TO_THREAD].contains(&how),
                Errno::INVAL,
            )?;
            // A program that has no use for the value leaves it unwritten.
            let value = guest.machine.peek(event, Size::Double);
            (info.signal, info.value) =
                (Signal(signal as u8), guest.machine.concretize(value, "argument of a call")?);
            Effect::Send(
                info,
                (how == TO_THREAD).then(|| guest.get_field(event + 16, Size::Word)).transpose()?,
            )
        }
    };
    guest.put_fields(result, Size::Word, &[number])?;
    timers(guest).insert(Key::Numbered(number), Timer::new(clock, effect));
    Ok(0)
}

fn set(guest: &mut Guest, key: Key) -> Call {
    let (is_absolute, [a, b, c, d]) =
        (guest.int(1)? & 1 != 0, guest.given(2)?.ok_or(Errno::FAULT)?);
    let (interval, first, old) = (nanoseconds([a, b])?, nanoseconds([c, d])?, guest.setting(key));
    guest.arm(key, first, interval, is_absolute);
    guest.answer_if_asked(3, &old)
}

fn in_microseconds([a, b, c, d]: [u64; 4]) -> [u64; 4] {
    [a, b / 1000, c, d / 1000]
}

impl Guest {
    /// The `struct itimerspec` of a timer.
    fn setting(&self, key: Key) -> [u64; 4] {
        let timer = &self.process.timers.0[&key];
        let left =
            timer.due.map_or(0, |due| due.saturating_sub(self.now(Clock::Elapsed)).max(1000));
        let [[a, b], [c, d]] = [timer.interval, left].map(|it| Time::after(it).words());
        [a, b, c, d]
    }

    /// A `first` of zero stops it.
    fn arm(&mut self, key: Key, first: u64, interval: u64, is_absolute: bool) {
        let since = if is_absolute { self.now(self.process.timers.0[&key].clock) } else { 0 };
        let due = self.now(Clock::Elapsed).saturating_add(first.saturating_sub(since));
        timers(self)
            .entry(key)
            .and_modify(|it| (it.due, it.interval) = ((first != 0).then_some(due), interval));
    }

    fn delete_timer(&mut self, key: Key) {
        timers(self).remove(&key);
    }

    pub(in crate::os) fn delete_timer_of(&mut self, file: &Node) {
        self.delete_timer(Key::File(file.id.inode));
    }

    /// When the next one runs out that will make a difference.
    pub(super) fn next_timer(&self) -> Option<u64> {
        let matters = |timer: &&Timer| match &timer.effect {
            Effect::Nothing => false,
            Effect::Send(info, _) => timer.due.is_some() && self.would_notice(info.signal),
            Effect::Count(file) => self.process.tree.body(file.id) == Some(&Body::Expirations(0)),
        };
        self.process.timers.0.values().filter(matters).filter_map(|timer| timer.due).min()
    }

    pub(super) fn expire_timers(&mut self) {
        let (now, all) = (self.now(Clock::Elapsed), self.process.timers.clone());
        for (&key, timer) in &all.0 {
            let Some(late) = timer.due.and_then(|due| now.checked_sub(due)) else { continue };
            let overrun = late.checked_div(timer.interval);
            let due = overrun.map(|_| (now - late % timer.interval).saturating_add(timer.interval));
            let overrun = overrun.unwrap_or(0);
            timers(self).insert(key, Timer { due, overrun, ..timer.clone() });
            match &timer.effect {
                Effect::Send(info, thread) if self.would_notice(info.signal) => {
                    self.post(*info, *thread)
                }
                Effect::Count(file) => {
                    if let Some(&Body::Expirations(count)) = self.process.tree.body(file.id) {
                        self.set_body(file, Body::Expirations(count + 1 + overrun));
                        self.stir(file.id);
                        self.stir_waiters();
                    }
                }
                _ => {}
            }
        }
    }
}
