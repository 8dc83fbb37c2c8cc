//! Ending a path whose state repeats. It has nothing left to show, and will never end by itself.
//!
//! Each time that a path has run twice as far since its last fork, the hart is noted, and for a short
//! while compared with the one at the end of each block. After that the same is done from one system
//! call to the next, which costs nothing and catches the long cycles of a program that prints. Only
//! when a hart comes back is memory looked at.
//!
//! This is a part of running, not a technique of exploration: a replay, a run and the fuzzer must end
//! in the same way, and it needs no observer, so merging and pruning keep theirs.

use std::cell::Cell;
use std::rc::Rc;

use super::{Guest, Process, Purpose};
use crate::expr::{Marks, Roots};
use crate::machine::{Event, Fault, Hart, Kind, Picture, Step};
use crate::tuning::TUNING;

/// A moment to compare later ones with.
struct Moment {
    hart: Hart,
    glance: u64,
    /// Taken when the hart has come back once.
    rest: Option<(Picture, Process)>,
    pictures: Cell<u32>,
}

/// Orders the places of a loop: the user's code first, then the outermost call, then by address.
type Rank = (bool, usize, u64);

#[derive(Clone, Default)]
enum Stage {
    #[default]
    Waiting,
    /// Compares at each block, until so many steps.
    Stepping(Rc<Moment>, u64),
    /// Compares at each system call.
    Listening(Option<Rc<Moment>>),
    /// The state has repeated. One more lap, until so many steps, finds the first place of the loop,
    /// so that the finding does not depend on when the loop was noticed.
    Surveying(Rank, u64),
    Approaching(Rank),
}

#[derive(Clone, Default)]
pub struct Watchdog {
    /// The steps at the last fork, once they are known.
    start: Option<u64>,
    /// The steps at which the next look begins.
    next: u64,
    stage: Stage,
}

/// It is no part of what the program can observe.
impl PartialEq for Watchdog {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Watchdog {}

impl Roots for Watchdog {
    fn mark(&self, marks: &mut Marks) {
        if let Stage::Stepping(moment, _) | Stage::Listening(Some(moment)) = &self.stage {
            moment.hart.mark(marks);
            if let Some((picture, process)) = &moment.rest {
                picture.mark(marks);
                process.mark(marks);
            }
        }
    }
}

impl Watchdog {
    /// The steps at which the path must pause for it.
    #[inline]
    pub fn due(&self) -> u64 {
        if matches!(self.stage, Stage::Waiting | Stage::Listening(_)) { self.next } else { 0 }
    }
}

impl Guest {
    fn moment(&self, rest: Option<(Picture, Process)>) -> Rc<Moment> {
        let (hart, glance) = (self.machine.hart().clone(), self.machine.glance());
        Rc::new(Moment { hart, glance, rest, pictures: Cell::new(0) })
    }

    fn rank(&self) -> Rank {
        let hart = self.machine.hart();
        (!self.machine.modules.is_user_code(hart.pc), hart.depth(), hart.pc)
    }

    /// The path has got as far as was due.
    pub(super) fn look_for_repeat(&mut self) -> Step {
        let steps = self.machine.hart().steps;
        let is_checked = self.machine.checks.has(Kind::EndlessLoop);
        let Some(start) = self.process.watchdog.start else {
            // A run goes on for as long as the program does.
            let is_on = is_checked || self.world.purpose != Purpose::Run;
            let next = if is_on { steps + TUNING.watchdog.first_look } else { u64::MAX };
            self.process.watchdog = Watchdog { start: Some(steps), next, stage: Stage::Waiting };
            return Ok(());
        };
        self.process.watchdog.stage = match std::mem::take(&mut self.process.watchdog.stage) {
            Stage::Waiting | Stage::Listening(_) => {
                let run = steps - start;
                self.process.watchdog.next = steps + run;
                if run < TUNING.watchdog.patience
                    && self.machine.solver.queries.total() < TUNING.watchdog.many_questions
                {
                    return Ok(());
                }
                let share = if is_checked {
                    TUNING.watchdog.share_if_checked
                } else {
                    TUNING.watchdog.share
                };
                Stage::Stepping(
                    self.moment(None),
                    steps + TUNING.watchdog.shortest_look.max(run / share),
                )
            }
            Stage::Stepping(_, end) if steps > end => Stage::Listening(None),
            Stage::Stepping(moment, end) => self.compare(moment, |it| Stage::Stepping(it, end)),
            Stage::Surveying(first, end) if steps > end => Stage::Approaching(first),
            Stage::Surveying(first, end) => Stage::Surveying(first.min(self.rank()), end),
            Stage::Approaching(first) if self.rank() <= first => {
                return Err(Fault::new(
                    Kind::EndlessLoop,
                    None,
                    "the state repeats, and no input is left to change it",
                )
                .into());
            }
            approaching @ Stage::Approaching(_) => approaching,
        };
        Ok(())
    }

    /// The operating system is about to handle `event`.
    pub(super) fn tell_watchdog(&mut self, event: &Event) {
        match (event, &self.process.watchdog.stage) {
            (Event::Paused | Event::Stopped | Event::Watched, _) => {}
            // The host may answer differently each time.
            _ if self.world.purpose == Purpose::Run => self.process.watchdog = Watchdog::default(),
            (_, Stage::Listening(None)) => {
                self.process.watchdog.stage = Stage::Listening(Some(self.moment(None)))
            }
            (_, Stage::Listening(Some(moment))) => {
                self.process.watchdog.stage =
                    self.compare(moment.clone(), |it| Stage::Listening(Some(it)));
            }
            _ => {}
        }
    }

    /// `going_on` makes the next stage, unless the state has repeated or is too costly to compare.
    fn compare(&mut self, moment: Rc<Moment>, going_on: impl FnOnce(Rc<Moment>) -> Stage) -> Stage {
        let steps = self.machine.hart().steps;
        if steps == moment.hart.steps
            || !self.machine.resembles(&moment.hart)
            || self.machine.glance() != moment.glance
        {
            return going_on(moment);
        }
        let run = steps - self.process.watchdog.start.unwrap_or(steps);
        let is_costly = self.machine.picture_size()
            > TUNING.watchdog.small_memory + run * TUNING.watchdog.bytes_per_step;
        if is_costly || moment.pictures.get() == TUNING.watchdog.most_pictures {
            return Stage::Waiting;
        }
        let Some((picture, process)) = &moment.rest else {
            let process = Process { watchdog: Watchdog::default(), ..self.process.clone() };
            return going_on(self.moment(Some((self.machine.picture(), process))));
        };
        if !self.machine.still_differs(picture) && *process == self.process {
            if self.machine.has_come_back(&moment.hart, picture) {
                return Stage::Surveying(
                    (true, usize::MAX, u64::MAX),
                    2 * steps - moment.hart.steps,
                );
            }
            moment.pictures.update(|count| count + 1);
        }
        going_on(moment)
    }
}
