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
pub use record::Record;

use std::collections::BTreeMap;

use hashbrown::HashMap;
use serde::Serialize;

use crate::analysis::{Effects, Flows, Until};
use crate::config::Switch;
use crate::engine::frontier::Frontier;
use crate::isa::Reg;
use crate::machine::Step;
use crate::os::{Guest, Skippable};
use record::{Part, Piece, Released};

/// The most snapshots on one path. Later calls run as they are.
const MOST_SNAPSHOTS: u32 = 1 << 12;
/// After how many calls an automatically chosen function is given up, if most are recovered.
const TRIALS: u64 = 32;
/// About how many abstract steps an analysis takes before it loses track.
const FAILED_ANALYSIS: u64 = 20_000;

/// What the user has asked for.
#[derive(Clone, Default)]
pub struct Plan {
    pub functions: Vec<Skippable>,
    pub is_automatic: bool,
    pub slicing: Switch,
    pub discharging: Switch,
    /// The share of turns for recoveries, and for paths that are likely to be pruned.
    pub split_ratio: f64,
}

impl Plan {
    pub fn automatic() -> Self {
        let (slicing, discharging) = (Switch::On, Switch::On);
        Self { functions: Vec::new(), is_automatic: true, slicing, discharging, split_ratio: 0.2 }
    }
}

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

struct Function {
    call: Skippable,
    /// Whether it is skipped only for as long as that pays.
    is_optional: bool,
    counts: Counts,
    /// How much of the counts has been reported.
    reported: Counts,
}

impl Function {
    fn is_given_up(&self) -> bool {
        let Counts { skips, recoveries, unbounded, .. } = self.counts;
        let calls = skips + unbounded;
        self.is_optional && calls >= TRIALS && 4 * (recoveries + unbounded) >= 3 * calls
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
#[derive(Default)]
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
    pub work: u64,
}

impl Chopper {
    /// Skips the functions of the plan, and `chosen` ones for as long as that pays.
    pub fn new(guest: &mut Guest, plan: &Plan, chosen: &[Skippable]) -> Self {
        let all = plan.functions.iter().chain(chosen).enumerate();
        let functions = all.map(|(index, call)| {
            guest.intercept(call.entry);
            let (counts, reported) = Default::default();
            let is_optional = index >= plan.functions.len();
            Function { call: call.clone(), is_optional, counts, reported }
        });
        Self { functions: functions.collect(), slicing: plan.slicing, ..Self::default() }
    }

    pub fn is_on(&self) -> bool {
        !self.functions.is_empty()
    }

    /// The entries of the chosen functions that have turned out to be needed all the same.
    pub fn given_up(&self) -> impl Iterator<Item = u64> {
        self.functions.iter().filter(|it| it.is_given_up()).map(|function| function.call.entry)
    }

    /// Skips the call that the path has come to, or lets it run. A path also stops here where a
    /// recovery may have returned.
    pub fn call(&mut self, frontier: &mut Frontier) -> Step {
        let machine = &frontier.guest.machine;
        frontier.path.skips.look_for_return(machine);
        let (entry, caller) = (machine.hart().pc, machine.caller());
        let is_named = |function: &Function| {
            caller.is_some_and(|(return_to, _)| function.call.covers(entry, return_to))
        };
        let Some(index) = self.functions.iter().position(is_named) else {
            frontier.guest.machine.admit();
            return Ok(());
        };
        let is_wanted = !self.functions[index].is_given_up();
        let piece = match frontier.path.skips.recovery() {
            Some(call) => Some(Piece { call, part: Part::Function(entry) }),
            None => self.begin_call(frontier, index, is_wanted),
        };
        if let Some(piece) = piece.filter(|&piece| frontier.path.skips.may_skip(piece)) {
            let was_skipped = self.skip(frontier, piece, Until::Return)?;
            let counts = &mut self.functions[index].counts;
            *if was_skipped { &mut counts.skips } else { &mut counts.unbounded } += 1;
            if was_skipped {
                return Ok(());
            }
        }
        if let (Some(piece), Some((return_to, _))) = (piece, caller) {
            frontier.guest.intercept(return_to);
            frontier.path.skips.enter(piece.call, &frontier.guest.machine);
        }
        frontier.guest.machine.admit();
        Ok(())
    }

    /// Numbers a call from outside any recovery, and takes its snapshot if it is to be skipped.
    fn begin_call(
        &mut self,
        frontier: &mut Frontier,
        function: usize,
        is_wanted: bool,
    ) -> Option<Piece> {
        let call = frontier.path.skips.calls();
        let is_wanted = is_wanted && call < MOST_SNAPSHOTS;
        let snapshot =
            is_wanted.then(|| self.released.snapshot(frontier.snapshot(), call, function));
        frontier.path.skips.begin_call(snapshot);
        is_wanted.then_some(Piece { call, part: Part::Function(frontier.guest.machine.hart().pc) })
    }

    /// Skips the branch that would fork, if the path is in a slice that does not need it.
    pub fn slices_away(&mut self, frontier: &mut Frontier) -> Step<bool> {
        let machine = &mut frontier.guest.machine;
        let (pc, skips) = (machine.hart().pc, &frontier.path.skips);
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
        let Frontier { guest, path, .. } = frontier;
        // A block that skipped code may have freed may also still be there.
        path.skips.doubtful_blocks().for_each(|block| guest.machine.revive(block));
        let history = self.analyses.entry(piece.part).or_default();
        let effects = history.attempt(|| {
            let effects = guest.effects(&mut self.flows, until);
            self.work += effects.as_ref().map_or(FAILED_ANALYSIS, |effects| effects.work);
            effects
        });
        path.skips.doubtful_blocks().for_each(|block| guest.machine.release(block));
        let Some(effects) = effects.filter(|it| !it.registers.contains(&(Reg::SP, None))) else {
            path.skips.demand([piece]);
            return Ok(false);
        };
        let number = *self.numbers.entry(piece).or_insert_with(|| {
            self.pieces.push(piece);
            self.pieces.len() as u64 - 1
        });
        for &block in &effects.frees {
            if !path.skips.doubtful_blocks().any(|old| old == block) {
                guest.machine.release(block);
            }
            path.skips.doubt(block, piece);
        }
        if effects.uses_system {
            guest.unsettle(number);
        }
        path.skips.note_skip();
        guest.machine.skip(number, &effects, until).map(|()| true)
    }

    /// Adds what has happened since the last report to `totals`, by the functions' names.
    pub fn report(&mut self, guest: &mut Guest, totals: &mut BTreeMap<String, Counts>) {
        for Function { call, counts, reported, .. } in &mut self.functions {
            let flow = self.flows.of(&mut guest.machine, call.entry, call.entry);
            let total = totals.entry(call.name.clone()).or_default();
            total.skips += counts.skips - reported.skips;
            total.recoveries += counts.recoveries - reported.recoveries;
            total.unbounded += counts.unbounded - reported.unbounded;
            total.size = total.size.max(flow.instructions().count());
            let slice = flow.instructions().filter(|&pc| guest.machine.coverage.has(pc, None));
            total.slice = total.slice.max(slice.count());
            *reported = *counts;
        }
    }
}
