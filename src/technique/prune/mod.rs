//! Pruning of redundant states (after Bugrara and Engler).
//!
//! Each path is [followed](follow), and what each step reads and writes goes into a [log]. When all
//! the paths from some point have ended, their logs are sliced backwards to what was
//! [relevant] there, and that becomes a [record]. A later state in the same place and calling
//! context, with the same relevant values and at least the same constraints on them, can do nothing
//! that has not been done, and is dropped.
//!
//! Whatever is not followed (a merge, a skipped call, a subtree that went to another thread, a log
//! past the memory bound) may depend on anything, so no record is made above it. And a record is
//! made only once all below it has ended, so this goes with depth-first search. Other searchers are
//! [steered](sift) by a guess at what is relevant.

mod constants;
mod follow;
mod graph;
mod index;
mod log;
mod record;
mod relevant;
mod sift;

pub use sift::Sifter;

use std::cell::Cell;
use std::ops::AddAssign;
use std::time::{Duration, Instant};

use crate::config::{Job, Prune, Search};
use crate::engine::{Advice, Forking, Frontier, Note, Path, Technique, Watch};
use crate::expr::{Marks, Roots};
use crate::machine::{Ending, Kind, Machine, Reason};
use crate::os::Guest;
use crate::tuning::TUNING;
use constants::Constants;
use graph::{Graph, StretchId};
use index::Index;
use log::{Log, Passage};
use record::Point;
use relevant::Relevant;

#[derive(Clone, Copy)]
pub struct Settings {
    /// For logs and records together.
    most_bytes: usize,
}

impl Settings {
    /// For the worker that has `search`, if the user has asked for it to be pruned and it can be.
    pub fn asked(job: &Job, search: Search) -> Option<Self> {
        let is_asked = job.config.techniques.prune == Prune::On && search == Search::Dfs;
        is_asked.then(|| Self::whole(job))
    }

    /// For a depth-first exploration beside the others.
    pub fn beside(job: &Job) -> Self {
        let is_named = job.config.techniques.prune == Prune::On;
        let parts = if is_named { 1 } else { TUNING.prune.trial_memory_parts };
        Self { most_bytes: Self::whole(job).most_bytes / parts }
    }

    fn whole(job: &Job) -> Self {
        Self { most_bytes: (job.launch.memory_limit / 2) as usize / job.sitting.jobs }
    }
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
struct Cursor {
    /// None while it is not followed.
    stretch: Option<StretchId>,
    /// How many points it has passed since it last forked.
    points: u32,
}

impl Note for Cursor {}

#[derive(Default)]
pub struct Pruner {
    graph: Graph,
    records: Index,
    constants: Constants,
    hammocks: follow::Hammocks,
    code_epoch: u64,
    most_bytes: usize,
    is_bare_metal: bool,
    /// The running path's log, while it runs, and what is known of its latest steps.
    log: Log,
    followed: Option<StretchId>,
    passage: Option<Passage>,
    has_jumped: bool,
    wants_point: bool,
    has_paused: bool,
    /// The words of all the records that states have been compared with.
    compared: Cell<u64>,
    pub counts: Counts,
}

impl Pruner {
    pub fn new(guest: &mut Guest, Settings { most_bytes }: Settings) -> Self {
        let mut pruner =
            Self { most_bytes, is_bare_metal: guest.is_bare_metal(), ..Self::default() };
        pruner.refresh(&mut guest.machine);
        pruner
    }

    fn bytes(&self) -> usize {
        self.graph.bytes + self.records.bytes
    }

    /// Forgets the records if the code has changed, or if they have taken their share of memory.
    fn refresh(&mut self, machine: &mut Machine) {
        self.constants.update(machine);
        self.counts.peak_bytes = self.counts.peak_bytes.max(self.bytes());
        if std::mem::replace(&mut self.code_epoch, machine.code_epoch()) != machine.code_epoch() {
            (self.records, self.hammocks) = Default::default();
        }
        if self.records.bytes > self.most_bytes / 2 {
            self.records = Index::default();
        }
    }

    /// Looks a state up before it executes the instruction at `pc`. A redundant one is done with.
    fn inspect(&mut self, guest: &mut Guest, cursor: &mut Cursor) -> Advice {
        let Guest { machine, process, .. } = guest;
        let (mut advice, is_arrival) = (Advice::Run, std::mem::take(&mut self.has_paused));
        if self.records.has_place(machine.hart().pc) && machine.hart().depth() <= TUNING.prune.depth
        {
            let started = Instant::now();
            self.refresh(machine);
            let matches = |record: &record::Record, machine: &mut Machine| {
                self.compared.update(|words| words + 1 + record.memory.len() as u64);
                record.matches(machine, process, &self.constants)
            };
            if let Some(record) = self.records.find(machine, matches) {
                let (pc, paths) = (machine.hart().pc, record.paths);
                tracing::debug!(target: "prune", "pruned at {pc:#x}: a record has its {paths} paths");
                let future = (record.relevant(machine, &self.constants), record.paths);
                if let Some(stretch) = cursor.stretch.take() {
                    self.complete(stretch, future, machine);
                }
                self.counts.pruned += 1;
                advice = Advice::Covered;
            }
            self.counts.time += started.elapsed();
        }
        if std::mem::take(&mut self.wants_point) && is_arrival && cursor.stretch.is_some() {
            cursor.points += 1;
            let point = self.point(guest, cursor);
            cursor.stretch = point.map(|point| self.graph.add(Some(point)));
        }
        advice
    }

    /// Ends the path's stretch in a point, unless that would take too much memory.
    fn point(&mut self, guest: &mut Guest, cursor: &mut Cursor) -> Option<StretchId> {
        let is_affordable = self.graph.bytes < self.most_bytes / 2
            && guest.machine.hart().depth() <= TUNING.prune.depth
            && cursor.points < TUNING.prune.points_without_fork;
        if !is_affordable {
            self.abandon(&mut guest.machine, cursor);
            return None;
        }
        let stretch = cursor.stretch.take().unwrap_or_else(|| self.graph.add(None));
        self.graph.close(stretch, Point::new(&guest.machine, &guest.process));
        Some(stretch)
    }

    /// The cursors of the two sides of a fork, on each of which the instruction is executed again.
    fn fork(&mut self, guest: &mut Guest, cursor: Cursor) -> [Cursor; 2] {
        cursor.stretch.into_iter().for_each(|stretch| self.graph.edit(stretch, Log::retract));
        let point = self.point(guest, &mut Cursor { points: 0, ..cursor });
        [(); 2]
            .map(|()| Cursor { stretch: point.map(|point| self.graph.add(Some(point))), points: 0 })
    }

    /// Stops following a path. It need not be the running one.
    fn abandon(&mut self, machine: &mut Machine, cursor: &mut Cursor) {
        if let Some(stretch) = cursor.stretch.take() {
            self.complete(stretch, (Relevant::unknown(), 0.0), machine);
        }
    }

    /// Stops following a path whose log has outgrown the bound between two points.
    fn bound(&mut self, machine: &mut Machine, cursor: &mut Cursor) {
        let is_long = |it| self.graph[it].log.steps.len() > TUNING.prune.stretch;
        if self.graph.bytes > self.most_bytes / 2 || cursor.stretch.is_some_and(is_long) {
            self.abandon(machine, cursor);
        }
    }

    /// The running path has ended.
    fn finish(&mut self, machine: &mut Machine, cursor: &mut Cursor, ending: &Ending) {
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

impl Technique for Pruner {
    fn inspects(&mut self, Frontier { guest, path, .. }: &mut Frontier) -> Advice {
        let is_whole = path.notes.doubt().is_none();
        let cursor = path.notes.edit();
        self.bound(&mut guest.machine, cursor);
        if is_whole { self.inspect(guest, cursor) } else { Advice::Run }
    }

    fn watches(&mut self, machine: &mut Machine, path: &Path) -> Option<Watch<'_>> {
        let stretch = *self.followed.insert(path.notes.get::<Cursor>()?.stretch?);
        self.graph.edit(stretch, |log| std::mem::swap(log, &mut self.log));
        machine.hart().take_consulted();
        (self.passage, self.has_paused, machine.footprint.is_on) = (None, false, true);
        Some(Watch { observer: self, most_steps: u64::MAX, step_cost: TUNING.cost.followed_step })
    }

    fn ran(&mut self, Frontier { guest, .. }: &mut Frontier, _: u64) -> bool {
        let Some(stretch) = self.followed.take() else { return false };
        self.log.settle(&mut guest.machine);
        guest.machine.footprint.is_on = false;
        self.graph.edit(stretch, |log| std::mem::swap(log, &mut self.log));
        self.has_paused
    }

    fn forks(&mut self, Frontier { guest, path, .. }: &mut Frontier, forking: Forking) {
        if !forking.is_held && path.notes.doubt().is_none() {
            let own = path.notes.edit();
            [*own, *forking.other.notes.edit()] = self.fork(guest, *own);
        }
    }

    fn loses(&mut self, machine: &mut Machine, path: &mut Path) {
        self.abandon(machine, path.notes.edit());
    }

    fn ends(&mut self, Frontier { guest, path, .. }: &mut Frontier, ending: &Ending) {
        self.finish(&mut guest.machine, path.notes.edit(), ending);
    }

    fn spent(&self) -> u64 {
        self.compared.get() * TUNING.cost.compared_word + self.counts.records * TUNING.cost.record
    }

    fn mark(&self, marks: &mut Marks) {
        self.graph.mark(marks);
        self.records.mark(marks);
        self.constants.mark(marks);
    }
}
