//! Clocks. Time is virtual: it moves when it is read, and jumps ahead when the program sleeps.

use std::time::SystemTime;

use super::{Awaited, Calls};
use crate::os::attributes::{SECOND, Time};
use crate::os::{Call, Errno, Failure, Guest, refuse_if};

/// The clock starts on 1 January 2024.
pub const EPOCH: u64 = 1_704_067_200;
const ABSOLUTE: u64 = 1;

pub const CALLS: Calls = &[
    ("clock_gettime", |guest| {
        let clock = Clock::named(guest.int(0)?)?;
        let now = tick(guest, clock, 1)?;
        guest.answer(1, &now.words())
    }),
    ("gettimeofday", |guest| {
        guest.answer_if_asked(1, &[0])?;
        let [seconds, nanoseconds] = tick(guest, Clock::Date, 0)?.words();
        guest.answer_if_asked(0, &[seconds, nanoseconds / 1000])
    }),
    ("clock_getres", |guest| {
        Clock::named(guest.int(0)?).and_then(|_| guest.answer_if_asked(1, &[0, 1]))
    }),
    ("nanosleep", |guest| {
        let duration = guest.duration(0)?.ok_or(Errno::FAULT)?;
        sleep(guest, duration, Some(1))
    }),
    ("clock_nanosleep", |guest| {
        let (clock, flags) = (Clock::named(guest.int(0)?)?, guest.int(1)?);
        let given = guest.duration(2)?.ok_or(Errno::FAULT)?;
        let since = if flags & ABSOLUTE == 0 { 0 } else { guest.now(clock) };
        sleep(guest, given.saturating_sub(since), (flags & ABSOLUTE == 0).then_some(3))
    }),
    ("times", |guest| {
        guest.answer_if_asked(0, &[0; 4])?;
        Ok(guest.machine.hart_mut().tick() / (SECOND / 100))
    }),
    ("getrusage", |guest| {
        refuse_if(!(-1..=1).contains(&(guest.int(0)? as i32)), Errno::INVAL)?;
        guest.answer(1, &[0; 18])
    }),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Clock {
    Date,
    /// It starts at zero.
    Elapsed,
}

impl Clock {
    /// A negative number names the processor time of a process or a thread.
    pub fn named(number: u64) -> Call<Self> {
        match number as i32 {
            0 | 5 | 8 | 11 => Ok(Self::Date),
            ..=9 => Ok(Self::Elapsed),
            _ => Err(Errno::INVAL.into()),
        }
    }
}

/// If a handler cuts it short, what is left goes where an argument points.
fn sleep(guest: &mut Guest, duration: u64, rest: Option<u8>) -> Call {
    let slept = guest.wait_at_most(Some(duration), Awaited::Time);
    if let (Err(Failure::Errno(_)), Some(argument), Some(left)) = (&slept, rest, guest.time_left())
    {
        guest.answer_if_asked(argument, &Time::after(left).words())?;
    }
    slept.map(|()| 0)
}

/// Reading moves the clock, so the argument that takes the result is settled first.
fn tick(guest: &mut Guest, clock: Clock, argument: u8) -> Call<Time> {
    guest.argument(argument)?;
    guest.machine.hart_mut().tick();
    Ok(Time::after(guest.now(clock)))
}

impl Guest {
    /// In nanoseconds.
    pub(super) fn now(&self, clock: Clock) -> u64 {
        let start = match clock {
            Clock::Elapsed => 0,
            Clock::Date if self.world.host.is_shared() => {
                SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64
            }
            Clock::Date => EPOCH * SECOND,
        };
        start + self.machine.hart().clock()
    }

    pub(in crate::os) fn date(&self) -> Time {
        Time::after(self.now(Clock::Date))
    }

    /// The nanoseconds of the `struct timespec` that an argument points to, unless that is null.
    pub(super) fn duration(&mut self, argument: u8) -> Call<Option<u64>> {
        self.given(argument)?.map(nanoseconds).transpose()
    }
}

pub fn nanoseconds([seconds, nanoseconds]: [u64; 2]) -> Call {
    refuse_if((seconds as i64) < 0 || nanoseconds >= SECOND, Errno::INVAL)?;
    Ok(seconds.saturating_mul(SECOND).saturating_add(nanoseconds))
}
