//! Chopped symbolic execution (after Trabish, Mattavelli, Rinetzky and Cadar).
//!
//! A skipped call takes a snapshot and returns at once, leaving lazy values in all that it may
//! write. When a decision depends on one, the path goes back to the snapshot under all that it has
//! assumed since (the guiding constraints), runs the call, and comes forward to the same decision.
//! So a fork in the [recovery] is a fork of the dependent path, and the blocks that it allocates,
//! frees or reads into are simply there.
//!
//! A recovery runs a *slice* of the function: each branch that would fork is skipped in turn, up to
//! its post-dominator, until a decision depends on that piece too.

mod auto;
mod record;
mod recovery;

pub use auto::Selector;

use std::collections::BTreeMap;
use std::ops::AddAssign;

use hashbrown::HashMap;
use serde::Serialize;

use crate::analysis::{Effects, Flows, Until};
use crate::config::Switch;
use crate::engine::{Advice, Frontier, Technique};
use crate::isa::Reg;
use crate::machine::{Cause, Ending, Kind, Step, Stop};
use crate::os::{Guest, Skippable};
use crate::text;
use crate::tuning::TUNING;
use record::{Part, Piece, Record, Released};

#[derive(Clone, Copy, Default, Serialize)]
pub struct Counts {
    pub skips: u64,
    pub recoveries: u64,
    /// Calls that ran after all, since what they may write could not be bounded.
    pub unbounded: u64,
    /// The function's own instructions, and how many of them its recoveries have run.
    pub size: usize,
    pub slice: usize,
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.skips += other.skips;
        self.recoveries += other.recoveries;
        self.unbounded += other.unbounded;
        (self.size, self.slice) = (self.size.max(other.size), self.slice.max(other.slice));
    }
}

struct Function {
    call: Skippable,
    /// Whether it is skipped only for as long as that pays.
    is_optional: bool,
    counts: Counts,
}

impl Function {
    fn is_given_up(&self) -> bool {
        let Counts { skips, recoveries, unbounded, .. } = self.counts;
        let calls = skips + unbounded;
        self.is_optional && calls >= TUNING.skip.trials && 4 * (recoveries + unbounded) >= 3 * calls
    }
}

/// How the may-write analysis has fared on one part of the code.
#[derive(Default)]
struct Analyses {
    requests: u64,
    successes: u64,
    failures: u64,
}

impl Analyses {
    /// Losing track takes long, so where that is the rule, the analysis is tried ever more rarely.
    fn attempt(&mut self, analyse: impl FnOnce() -> Option<Effects>) -> Option<Effects> {
        self.requests += 1;
        let is_worthwhile =
            self.failures < 4 + self.successes / 8 || self.requests.is_power_of_two();
        let effects = is_worthwhile.then(analyse)?;
        *if effects.is_some() { &mut self.successes } else { &mut self.failures } += 1;
        effects
    }
}

/// One worker's skipping. What each path has skipped is in its [`Record`].
pub struct Chopper {
    functions: Vec<Function>,
    slicing: Switch,
    flows: Flows,
    /// Lazy values name their piece by its index here.
    pieces: Vec<Piece>,
    numbers: HashMap<Piece, u64>,
    analyses: HashMap<Part, Analyses>,
    released: Released,
    /// Abstract steps spent on may-write sets.
    work: u64,
}

impl Chopper {
    /// Skips the `named` calls, and `chosen` ones for as long as that pays. None if there are none.
    pub fn new(
        guest: &mut Guest,
        named: &[Skippable],
        chosen: &[Skippable],
        slicing: Switch,
    ) -> Option<Self> {
        let function = |(index, call): (usize, &Skippable)| {
            guest.intercept(call.entry);
            let is_optional = index >= named.len();
            Function { call: call.clone(), is_optional, counts: Counts::default() }
        };
        let functions: Vec<_> = named.iter().chain(chosen).enumerate().map(function).collect();
        let (flows, pieces, numbers, analyses, released, work) = Default::default();
        let chopper = Self { functions, slicing, flows, pieces, numbers, analyses, released, work };
        (!chopper.functions.is_empty()).then_some(chopper)
    }

    pub fn has_skipped(&self) -> bool {
        self.functions.iter().any(|it| it.counts.skips + it.counts.unbounded > 0)
    }

    /// The entries of the chosen functions that have turned out to be needed all the same.
    pub fn given_up(&self) -> impl Iterator<Item = u64> {
        self.functions.iter().filter(|it| it.is_given_up()).map(|function| function.call.entry)
    }

    /// Whether it skips the call that the path has come to. A path also stops here where a recovery
    /// may have returned.
    fn call(&mut self, frontier: &mut Frontier) -> Step<bool> {
        let machine = &frontier.guest.machine;
        Record::of(&mut frontier.path).look_for_return(machine);
        let (entry, caller) = (machine.hart().pc, machine.caller());
        let is_named = |function: &Function| {
            caller.is_some_and(|(return_to, _)| function.call.covers(entry, return_to))
        };
        let Some(index) = self.functions.iter().position(is_named) else { return Ok(false) };
        let is_wanted = !self.functions[index].is_given_up();
        let piece = match Record::of(&mut frontier.path).recovery() {
            Some(call) => Some(Piece { call, part: Part::Function(entry) }),
            None => self.begin_call(frontier, index, is_wanted),
        };
        if let Some(piece) = piece.filter(|&piece| Record::of(&mut frontier.path).may_skip(piece)) {
            let was_skipped = self.skip(frontier, piece, Until::Return)?;
            let counts = &mut self.functions[index].counts;
            *if was_skipped { &mut counts.skips } else { &mut counts.unbounded } += 1;
            let name = &self.functions[index].call.name;
            if was_skipped {
                tracing::debug!(target: "skip", "skipped a call of {}", text::line(name));
                return Ok(true);
            }
            tracing::debug!(target: "skip", "ran {}: it could write anywhere", text::line(name));
        }
        if let (Some(piece), Some((return_to, _))) = (piece, caller) {
            frontier.guest.intercept(return_to);
            Record::of(&mut frontier.path).enter(piece.call, &frontier.guest.machine);
        }
        Ok(false)
    }

    /// Numbers a call from outside any recovery, and takes its snapshot if it is to be skipped.
    fn begin_call(
        &mut self,
        frontier: &mut Frontier,
        function: usize,
        is_wanted: bool,
    ) -> Option<Piece> {
        let call = Record::of(&mut frontier.path).calls();
        let is_wanted = is_wanted && call < TUNING.skip.snapshots;
        let snapshot =
            is_wanted.then(|| self.released.snapshot(frontier.snapshot(), call, function));
        Record::of(&mut frontier.path).begin_call(snapshot);
        is_wanted.then_some(Piece { call, part: Part::Function(frontier.guest.machine.hart().pc) })
    }

    /// Skips the branch that would fork, if the path is in a slice that does not need it.
    fn slices_away(&mut self, frontier: &mut Frontier) -> Step<bool> {
        let machine = &mut frontier.guest.machine;
        let (pc, skips) = (machine.hart().pc, Record::of(&mut frontier.path));
        let piece = skips.recovery().map(|call| Piece { call, part: Part::Branch(pc) });
        let Some(piece) = piece.filter(|&it| self.slicing == Switch::On && skips.may_skip(it))
        else {
            return Ok(false);
        };
        let entry = machine.entry();
        let end = self.flows.of(machine, entry, pc).post_dominator(pc);
        self.skip(frontier, piece, end.map_or(Until::Return, Until::Reaches))
    }

    /// False if there is no bound on what the piece may write. It then runs, now and from now on.
    fn skip(&mut self, frontier: &mut Frontier, piece: Piece, until: Until) -> Step<bool> {
        let (guest, skips) = (&mut frontier.guest, Record::of(&mut frontier.path));
        // A block that skipped code may have freed may also still be there.
        skips.doubtful_blocks().for_each(|block| guest.machine.revive(block));
        let history = self.analyses.entry(piece.part).or_default();
        let effects = history.attempt(|| {
            let effects = guest.effects(&mut self.flows, until);
            self.work +=
                effects.as_ref().map_or(TUNING.skip.failed_analysis, |effects| effects.work);
            effects
        });
        skips.doubtful_blocks().for_each(|block| guest.machine.release(block));
        let Some(effects) = effects.filter(|it| !it.registers.contains(&(Reg::SP, None))) else {
            skips.demand([piece]);
            return Ok(false);
        };
        let number = *self.numbers.entry(piece).or_insert_with(|| {
            self.pieces.push(piece);
            self.pieces.len() as u64 - 1
        });
        for &block in &effects.frees {
            if !skips.doubtful_blocks().any(|old| old == block) {
                guest.machine.release(block);
            }
            skips.doubt_block(block, piece);
        }
        if effects.uses_system {
            guest.unsettle(number);
        }
        skips.note_skip();
        guest.machine.skip(number, &effects, until).map(|()| true)
    }

    /// By the functions' names.
    pub fn counts(&mut self, guest: &mut Guest) -> BTreeMap<String, Counts> {
        let mut totals = BTreeMap::<String, Counts>::new();
        for Function { call, counts, .. } in &self.functions {
            let flow = self.flows.of(&mut guest.machine, call.entry, call.entry);
            let slice = flow.instructions().filter(|&pc| guest.machine.coverage.has(pc, None));
            *totals.entry(call.name.clone()).or_default() +=
                Counts { size: flow.instructions().count(), slice: slice.count(), ..*counts };
        }
        totals
    }
}

impl Technique for Chopper {
    fn inspects(&mut self, frontier: &mut Frontier) -> Advice {
        frontier.guest.machine.has_gaps = frontier.path.notes.has_gaps();
        Advice::Run
    }

    fn handles(&mut self, frontier: &mut Frontier, stop: &Stop) -> Step<bool> {
        match *stop {
            Stop::Call => self.call(frontier),
            Stop::Fork(ref fork) if fork.cause == Cause::Branch => self.slices_away(frontier),
            Stop::Needs(_, Cause::Branch) if self.slices_away(frontier)? => Ok(true),
            Stop::Needs(term, _) => {
                self.recover(frontier, term);
                Ok(true)
            }
            _ => Ok(false),
        }
    }

    /// The skipped code may be what lets the path go on, or keeps a block alive.
    fn retries(&mut self, frontier: &mut Frontier, ending: &Ending) -> bool {
        match ending {
            Ending::Incomplete(_) if frontier.path.notes.has_gaps() => {
                self.recover_all(frontier);
                true
            }
            Ending::Fault(fault) => {
                Kind::HEAP.contains(&fault.kind) && self.recover_frees(frontier)
            }
            _ => false,
        }
    }

    /// Removes the snapshots that no path needs any more.
    fn tidies(&mut self, frontier: &mut Frontier) {
        while let Some(leaf) = self.released.pop() {
            frontier.release(leaf);
        }
    }

    fn spent(&self) -> u64 {
        self.work * TUNING.cost.abstract_step
    }
}
