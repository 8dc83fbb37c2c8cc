//! One concrete run that can go backwards too.
//!
//! A moment is the number of instructions that have been carried out. Every so often the machine's
//! trace is sealed. To go back is to undo the trace as far as the mark before, and to run from there.

use std::ops::Range;

use hashbrown::HashSet;

use crate::machine::{Access, Ending, Hart, Machine, Observer, Stop, Touch, words};
use crate::os::{Guest, Process};
use crate::trail::Trailed;

const MOMENTS_PER_MARK: u64 = 1 << 16;

struct Mark {
    time: u64,
    hart: Hart,
    process: Process,
    /// What has changed since the mark before.
    changes: <Machine as Trailed>::Segment,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Watch {
    pub addresses: Range<u64>,
    /// None for both reads and writes.
    pub access: Option<Access>,
}

#[derive(Default)]
pub struct Traps {
    pub breakpoints: HashSet<u64>,
    pub watches: Vec<Watch>,
}

#[derive(Clone)]
pub enum Halt {
    /// It has gone as far as it was asked to.
    Done,
    Breakpoint,
    /// The next step in this direction is the access.
    Watch(Watch),
    Start,
    End(Box<Ending>),
}

pub struct Timeline {
    pub guest: Guest,
    pub traps: Traps,
    time: u64,
    marks: Vec<Mark>,
    ending: Option<Box<Ending>>,
}

/// Counts moments, and notes the latest at which a trap has sprung.
struct Lookout<'a> {
    traps: Option<&'a Traps>,
    stops_at_trap: bool,
    time: u64,
    until: u64,
    sprung: Option<(u64, Halt)>,
    touches: Vec<Touch>,
}

impl Watch {
    fn sees(&self, touch: &Touch) -> bool {
        match touch {
            Touch::Wrote(range) if self.access != Some(Access::Read) => {
                range.start < self.addresses.end && self.addresses.start < range.end
            }
            Touch::Read { word, mask, .. } if self.access != Some(Access::Write) => {
                let part = self.addresses.start.max(*word)..self.addresses.end.min(word + 8);
                !part.is_empty() && words(part).any(|(_, bytes)| bytes & mask != 0)
            }
            _ => false,
        }
    }
}

impl Observer for Lookout<'_> {
    fn depth(&self) -> usize {
        usize::MAX
    }

    fn arrives(&mut self, machine: &mut Machine) -> bool {
        self.time += 1;
        machine.footprint.take(&mut self.touches);
        if let Some(Traps { breakpoints, watches }) = self.traps {
            let watch = watches.iter().find(|it| self.touches.iter().any(|touch| it.sees(touch)));
            // Going backwards, the last moment is the one that is being left.
            let may_break = self.stops_at_trap || self.time < self.until;
            let breakpoint = may_break && breakpoints.contains(&machine.hart().pc);
            let halt = watch.cloned().map(Halt::Watch).or(breakpoint.then_some(Halt::Breakpoint));
            self.sprung = halt.map(|halt| (self.time, halt)).or(self.sprung.take());
        }
        self.touches.clear();
        self.time == self.until || (self.stops_at_trap && self.sprung.is_some())
    }
}

/// What a run does about the traps.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Heed {
    None,
    First,
    Last,
}

impl Timeline {
    pub fn new(guest: Guest) -> Self {
        let mut new =
            Self { guest, traps: Traps::default(), time: 0, marks: Vec::new(), ending: None };
        new.mark();
        new
    }

    fn mark(&mut self) {
        let (Guest { machine, process, .. }, mut changes) = (&mut self.guest, Default::default());
        machine.seal(&mut changes);
        let (time, hart, process) = (self.time, machine.hart().clone(), process.clone());
        self.marks.push(Mark { time, hart, process, changes });
    }

    /// Runs to `until`, which is not past the next mark.
    fn run(&mut self, until: u64, heed: Heed) -> Option<(u64, Halt)> {
        let (traps, stops_at_trap) =
            ((heed != Heed::None).then_some(&self.traps), heed == Heed::First);
        let mut lookout = Lookout {
            traps,
            stops_at_trap,
            time: self.time,
            until,
            sprung: None,
            touches: Vec::new(),
        };
        let footprint = &mut self.guest.machine.footprint;
        footprint.take(&mut Vec::new());
        footprint.is_on = traps.is_some_and(|traps| !traps.watches.is_empty());
        if self.time < until
            && let Err(Stop::End(mut ending)) = self.guest.run(u64::MAX, Some(&mut lookout))
        {
            self.guest.explain(&mut ending);
            self.ending = Some(ending);
        }
        let Lookout { time, sprung, .. } = lookout;
        self.time = time;
        if time == self.last_mark() + MOMENTS_PER_MARK && self.ending.is_none() {
            self.mark();
        }
        sprung
    }

    fn last_mark(&self) -> u64 {
        self.marks.last().map_or(0, |mark| mark.time)
    }

    /// Goes to the latest mark that is not after `time`.
    fn rewind(&mut self, time: u64) {
        self.mark();
        let mut later = self.marks.pop();
        while let Some(mut mark) = later {
            self.guest.machine.undo(&mut mark.changes);
            later = self.marks.pop_if(|mark| mark.time > time);
        }
        let mark = self.marks.last().expect("the first is at the start");
        *self.guest.machine.hart_mut() = mark.hart.clone();
        (self.guest.process, self.time, self.ending) = (mark.process.clone(), mark.time, None);
    }

    fn go_back_to(&mut self, time: u64) {
        self.rewind(time);
        self.run(time, Heed::None);
    }

    pub fn step(&mut self) -> Halt {
        if self.ending.is_none() {
            self.run(self.time + 1, Heed::None);
        }
        self.ending.clone().map_or(Halt::Done, Halt::End)
    }

    pub fn step_back(&mut self) -> Halt {
        let Some(time) = self.time.checked_sub(1) else { return Halt::Start };
        self.go_back_to(time);
        Halt::Done
    }

    /// Goes on for a while. None if nothing has halted it yet.
    pub fn advance(&mut self) -> Option<Halt> {
        if self.ending.is_none()
            && let Some((time, halt)) = self.run(self.last_mark() + MOMENTS_PER_MARK, Heed::First)
        {
            if let Halt::Watch(_) = halt {
                self.go_back_to(time - 1);
            }
            return Some(halt);
        }
        self.ending.clone().map(Halt::End)
    }

    /// The same, backwards. `is_leaving` if the run has been halted at this moment.
    pub fn retreat(&mut self, is_leaving: bool) -> Option<Halt> {
        if !is_leaving && self.traps.breakpoints.contains(&self.guest.machine.hart().pc) {
            return Some(Halt::Breakpoint);
        }
        let (now, Some(before)) = (self.time, self.time.checked_sub(1)) else {
            return Some(Halt::Start);
        };
        self.rewind(before);
        let (start, sprung) = (self.time, self.run(now, Heed::Last));
        self.go_back_to(sprung.as_ref().map_or(start, |(time, _)| *time));
        sprung.map(|(_, halt)| halt)
    }
}
