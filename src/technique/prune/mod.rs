//! Pruning of redundant states (after Bugrara and Engler).
//!
//! Each path is [followed](follow), and what each step reads and writes goes into a [log]. When all
//! the paths from some point have ended, their logs are sliced backwards to what was
//! [relevant] there, and that becomes a [record]. A later state in the same place and calling
//! context, with the same relevant values and at least the same constraints on them, can do nothing
//! that has not been done, and is dropped.
//!
//! Whatever is not followed (a merge, a skipped call, a subtree that went to another thread, a log
//! past the memory bound) may depend on anything, so no record is made above it.

mod constants;
mod follow;
mod graph;
mod index;
mod log;
mod record;
mod relevant;

use std::ops::AddAssign;
use std::time::{Duration, Instant};

use crate::expr::{Marks, Roots};
use crate::machine::{Ending, Kind, Machine, Observer, Reason};
use crate::os::Guest;
use constants::Constants;
use graph::{Graph, StretchId};
use index::Index;
use log::{Log, Passage};
use record::Point;
use relevant::Relevant;

/// A path that passes this many points with no fork is left to the fast path.
const LONGEST_WITHOUT_FORK: u32 = 512;
/// So is one that takes this many steps with no point.
const LONGEST_STRETCH: usize = 1 << 18;
/// The context is a hash of the whole stack.
const DEEPEST_CALL: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Soundness {
    Sound,
    /// Some paths from the point have not ended. Such a record only steers the search.
    Provisional,
}

/// What the records say of a state.
#[derive(PartialEq, Eq)]
pub enum Verdict {
    Redundant,
    /// It will be, unless the paths that have yet to end show more to be relevant.
    Likely,
    New,
}

#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub pruned: u64,
    pub deferred: u64,
    pub records: u64,
    /// The paths that have ended, and those that the pruned ones stand for.
    pub accounted: f64,
    /// Spent on slicing and matching.
    pub time: Duration,
    pub peak_bytes: usize,
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.pruned += other.pruned;
        self.deferred += other.deferred;
        self.records += other.records;
        self.accounted += other.accounted;
        self.time += other.time;
        self.peak_bytes = self.peak_bytes.max(other.peak_bytes);
    }
}

/// A path's place in the graph.
#[derive(Clone, Copy, Default)]
pub struct Cursor {
    /// None while it is not followed.
    stretch: Option<StretchId>,
    /// How many points it has passed since it last forked.
    points: u32,
    was_deferred: bool,
}

impl Cursor {
    pub fn is_followed(self) -> bool {
        self.stretch.is_some()
    }
}

#[derive(Default)]
pub struct Pruner {
    graph: Graph,
    /// By soundness.
    records: [Index; 2],
    constants: Constants,
    hammocks: follow::Hammocks,
    code_epoch: u64,
    most_bytes: usize,
    /// Whether provisional records are made.
    defers: bool,
    is_bare_metal: bool,
    /// The running path's log, while it runs, and what is known of its latest steps.
    log: Log,
    passage: Option<Passage>,
    has_jumped: bool,
    wants_point: bool,
    has_paused: bool,
    pub counts: Counts,
}

impl Pruner {
    pub fn new(guest: &mut Guest, most_bytes: usize, defers: bool) -> Self {
        let mut pruner =
            Self { most_bytes, defers, is_bare_metal: guest.is_bare_metal(), ..Self::default() };
        pruner.refresh(&mut guest.machine);
        pruner
    }

    fn has_place(&self, pc: u64) -> bool {
        self.records.iter().any(|index| index.has_place(pc))
    }

    fn bytes(&self) -> usize {
        self.graph.bytes + self.records.iter().map(|index| index.bytes).sum::<usize>()
    }

    /// Forgets the records if the code has changed, or if they have taken their share of memory.
    fn refresh(&mut self, machine: &mut Machine) {
        self.constants.update(machine);
        self.counts.peak_bytes = self.counts.peak_bytes.max(self.bytes());
        if std::mem::replace(&mut self.code_epoch, machine.code_epoch()) != machine.code_epoch() {
            (self.records, self.hammocks) = Default::default();
        }
        for index in self.records.iter_mut().filter(|index| index.bytes > self.most_bytes / 4) {
            *index = Index::default();
        }
    }

    /// Runs the guest by `run`, following it if the path is being followed. Also says whether the
    /// path was paused for [`Pruner::inspect`].
    pub fn follow<T>(
        &mut self,
        guest: &mut Guest,
        cursor: Cursor,
        run: impl FnOnce(&mut Guest, Option<&mut dyn Observer>) -> T,
    ) -> (T, bool) {
        let Some(stretch) = cursor.stretch else { return (run(guest, None), false) };
        self.graph.edit(stretch, |log| std::mem::swap(log, &mut self.log));
        guest.machine.hart().take_consulted();
        (self.passage, self.has_paused, guest.machine.footprint.is_on) = (None, false, true);
        let result = run(guest, Some(self));
        self.log.settle(&mut guest.machine);
        guest.machine.footprint.is_on = false;
        self.graph.edit(stretch, |log| std::mem::swap(log, &mut self.log));
        (result, self.has_paused)
    }

    /// Looks a state up before it executes the instruction at `pc`. A redundant one is done with.
    pub fn inspect(&mut self, guest: &mut Guest, cursor: &mut Cursor) -> Verdict {
        let Guest { machine, process, .. } = guest;
        // A path that has just been forked off would match the provisional record of its own fork.
        let (mut verdict, is_arrival) = (Verdict::New, std::mem::take(&mut self.has_paused));
        if self.has_place(machine.hart().pc) && machine.hart().depth() <= DEEPEST_CALL {
            let started = Instant::now();
            self.refresh(machine);
            let [sound, provisional] = &self.records;
            let matches = |record: &record::Record, machine: &mut Machine| {
                record.matches(machine, process, &self.constants)
            };
            if let Some(record) = sound.find(machine, matches) {
                let future = (record.relevant(&self.constants), record.paths);
                if let Some(stretch) = cursor.stretch.take() {
                    self.complete(stretch, future, machine);
                }
                self.counts.pruned += 1;
                verdict = Verdict::Redundant;
            } else if is_arrival
                && !cursor.was_deferred
                && provisional.find(machine, matches).is_some()
            {
                cursor.was_deferred = true;
                self.counts.deferred += 1;
                verdict = Verdict::Likely;
            }
            self.counts.time += started.elapsed();
        }
        if std::mem::take(&mut self.wants_point) && is_arrival && cursor.stretch.is_some() {
            cursor.points += 1;
            let point = self.point(guest, cursor);
            cursor.stretch = point.map(|point| self.graph.add(Some(point)));
        }
        verdict
    }

    /// Ends the path's stretch in a point, unless that would take too much memory.
    fn point(&mut self, guest: &mut Guest, cursor: &mut Cursor) -> Option<StretchId> {
        let is_affordable = self.graph.bytes < self.most_bytes / 2
            && guest.machine.hart().depth() <= DEEPEST_CALL
            && cursor.points < LONGEST_WITHOUT_FORK;
        if !is_affordable {
            self.abandon(&mut guest.machine, cursor);
            return None;
        }
        let stretch = cursor.stretch.take().unwrap_or_else(|| self.graph.add(None));
        self.graph.close(stretch, Point::new(&guest.machine, &guest.process));
        Some(stretch)
    }

    /// The cursors of the two sides of a fork, on each of which the instruction is executed again.
    pub fn fork(&mut self, guest: &mut Guest, cursor: Cursor) -> [Cursor; 2] {
        cursor.stretch.into_iter().for_each(|stretch| self.graph.edit(stretch, Log::retract));
        let point = self.point(guest, &mut Cursor { points: 0, ..cursor });
        [(); 2].map(|()| Cursor {
            stretch: point.map(|point| self.graph.add(Some(point))),
            ..Cursor::default()
        })
    }

    /// Stops following a path. It need not be the running one.
    pub fn abandon(&mut self, machine: &mut Machine, cursor: &mut Cursor) {
        if let Some(stretch) = cursor.stretch.take() {
            self.complete(stretch, (Relevant::unknown(), 0.0), machine);
        }
    }

    /// Stops following a path whose log has outgrown the bound between two points.
    pub fn bound(&mut self, machine: &mut Machine, cursor: &mut Cursor) {
        let is_long = |it| self.graph[it].log.steps.len() > LONGEST_STRETCH;
        if self.graph.bytes > self.most_bytes / 2 || cursor.stretch.is_some_and(is_long) {
            self.abandon(machine, cursor);
        }
    }

    /// The running path has ended.
    pub fn finish(&mut self, machine: &mut Machine, cursor: &mut Cursor, ending: &Ending) {
        let Some(stretch) = cursor.stretch.take() else { return };
        let (started, mut relevant) = (Instant::now(), Relevant::default());
        let checks_exit = machine.checks.has(Kind::NonzeroExit) || machine.checks.has(Kind::Leak);
        match ending {
            // That it repeats rests on the whole state.
            Ending::Fault(fault) if fault.kind == Kind::EndlessLoop => {
                relevant = Relevant::unknown()
            }
            Ending::Exit(_) if !checks_exit && !self.is_bare_metal => {
                self.graph.edit(stretch, Log::end_quietly);
            }
            Ending::Incomplete(
                Reason::UnsupportedInstruction(_) | Reason::UnsupportedSyscall(_),
            )
            | Ending::Exit(_)
            | Ending::Fault(_)
            | Ending::Excluded => self.graph.edit(stretch, Log::end),
            // Another path might have got further.
            Ending::Incomplete(_) => relevant = Relevant::unknown(),
        }
        self.complete(stretch, (relevant, 1.0), machine);
        self.counts.time += started.elapsed();
    }
}

impl Roots for Pruner {
    fn mark(&self, marks: &mut Marks) {
        self.graph.mark(marks);
        self.records.mark(marks);
        self.constants.mark(marks);
    }
}
