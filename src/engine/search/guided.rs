//! The default search: new coverage first, then the least tried places, and random paths between.
//!
//! A path that waits at a branch direction that nothing has taken is sure to cover something, so it
//! goes first. Otherwise paths are classed by where the *program* stands, so that the thousands of
//! forks inside one call of `sscanf` weigh as much as one branch of the program's own. They are
//! also classed by where they have been, which gives turns to the few that have got past a header
//! or into a rare state.
//!
//! Bugs sit where a loop has gone the same way again and again, which coin tosses never do. So half
//! of the paths have a habit: a side for each branch, which they take every time. And paths are
//! classed by the length of the streak that they continue or break.
//!
//! One call of the SMT solver can take as long as a thousand paths without it. So paths that need
//! it run up a debt, and are passed over until cheap paths have paid it off.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;

use super::classes::Classes;
use super::{IsNear, RandomPath, Searcher, Site};
use crate::analysis::Distances;
use crate::machine::Machine;
use crate::trail::{NodeId, Tree};
use crate::tuning::TUNING;

/// An instruction, and the way that the path is about to go there.
type Edge = (u64, bool);
/// A set of places in the user's code, hashed to one bit each.
type History = u128;

/// What a path hands down to those forked from it.
#[derive(Clone, Copy, Default)]
struct Lineage {
    history: History,
    is_costly: bool,
    /// A seed that gives the path a side for each branch.
    habit: Option<u64>,
    streaks: Streaks,
}

/// For a few recent branches: part of the address, the side last taken, and how often in a row.
#[derive(Clone, Copy, Default)]
struct Streaks([(u16, bool, u8); 8]);

impl Streaks {
    /// Returns the length of the streak that the side continues, or else minus that of the one it
    /// ends.
    fn take(&mut self, pc: u64, side: bool) -> i16 {
        let slot = self.0.iter().position(|it| it.0 == pc as u16);
        self.0[..=slot.unwrap_or(7)].rotate_right(1);
        let (_, last, length) = if slot.is_some() { self.0[0] } else { (0, side, 0) };
        self.0[0] = (pc as u16, side, if last == side { length.saturating_add(1) } else { 1 });
        if last == side { length.into() } else { -i16::from(length) }
    }
}

fn habitual_side(habit: u64, pc: u64) -> bool {
    FixedState::with_seed(habit).hash_one(pc) >> 32 & 1 == 1
}

pub struct Guided {
    random: RandomPath,
    /// By the innermost frame in the user's code.
    by_program: Classes<Edge>,
    /// By that frame and the instruction itself.
    by_context: Classes<(u64, Edge)>,
    /// By the places where the path has forked, and the one where it waits.
    by_history: Classes<(History, u64)>,
    by_streak: Classes<(Edge, i16)>,
    /// The leaves that a technique has promoted, and the share of the turns that they leave to all.
    by_distinction: Classes<u64>,
    split_ratio: f64,
    /// By leaf, and of the running path.
    lineages: Vec<Lineage>,
    lineage: Lineage,
    /// The solver's effort when the running path was taken.
    effort: u64,
    debt: u64,
    /// Leaves that waited at an uncovered edge, in the program and in libraries.
    novel: [Vec<(NodeId, Edge)>; 2],
    target: Option<(Distances, Classes<u32>)>,
    turn: u64,
}

impl Guided {
    pub fn new(random: RandomPath, distances: Option<Distances>, split_ratio: f64) -> Self {
        let (by_program, by_context, by_history, lineages, lineage, novel) = Default::default();
        let target = distances.map(|distances| (distances, Classes::default()));
        Self {
            random,
            by_program,
            by_context,
            by_history,
            by_streak: Classes::default(),
            by_distinction: Classes::default(),
            split_ratio,
            lineages,
            lineage,
            effort: 0,
            debt: 0,
            novel,
            target,
            turn: 0,
        }
    }

    fn next_novel(&mut self, list: usize, machine: &Machine, is_near: IsNear) -> Option<NodeId> {
        let still_waits = |&(leaf, edge): &(NodeId, Edge)| {
            self.by_context.key_of(leaf).is_some_and(|key| key.1 == edge)
                && !machine.coverage.has(edge.0, Some(edge.1))
        };
        let is_due =
            |(leaf, edge): &mut (NodeId, Edge)| is_near(*leaf) || !still_waits(&(*leaf, *edge));
        std::iter::from_fn(|| self.novel[list].pop_if(is_due))
            .find(still_waits)
            .map(|(leaf, _)| leaf)
    }

    fn nearest_to_target(&mut self) -> Option<NodeId> {
        let (_, classes) = self.target.as_ref()?;
        classes.cheapest(&mut self.random.rng, |distance, turns| u64::from(distance) + turns / 4)
    }

    fn choose(&mut self, tree: &Tree<Machine>, machine: &Machine, is_near: IsNear) -> NodeId {
        if self.random.is_crowded() {
            return self.random.draw(tree);
        }
        self.turn += 1;
        let is_near =
            if self.turn.is_multiple_of(TUNING.search.stay) { &|_| true } else { is_near };
        let urgent = match self.turn % 4 {
            0 => None,
            2 => self.next_novel(0, machine, is_near),
            _ => self.nearest_to_target().or_else(|| self.next_novel(0, machine, is_near)),
        };
        urgent.unwrap_or_else(|| {
            let mut leaf = self.draw(tree, machine, is_near);
            for draws in 0..TUNING.search.near_draws {
                let is_costly = self.debt > 0 && self.lineages[leaf.index()].is_costly;
                if is_near(leaf) && !(is_costly && draws < TUNING.search.redraws) {
                    break;
                }
                leaf = self.draw(tree, machine, is_near);
            }
            leaf
        })
    }

    fn draw(&mut self, tree: &Tree<Machine>, machine: &Machine, is_near: IsNear) -> NodeId {
        let rng = &mut self.random.rng;
        if let Some(leaf) =
            self.by_distinction.neglected(rng).filter(|_| rng.f64() >= self.split_ratio)
        {
            return leaf;
        }
        let drawn = match rng.u8(0..16) {
            0..4 => None,
            4..7 => self
                .next_novel(1, machine, is_near)
                .or_else(|| self.by_context.neglected(&mut self.random.rng)),
            7..9 => self.by_program.neglected(&mut self.random.rng),
            9..12 => self.by_streak.neglected(&mut self.random.rng),
            _ => self.by_history.neglected(&mut self.random.rng),
        };
        drawn.unwrap_or_else(|| self.random.draw(tree))
    }

    /// Half of the time, a habit that agrees with the side that a path is about to take.
    fn new_habit(&mut self, pc: u64, side: bool) -> Option<u64> {
        let rng = &mut self.random.rng;
        let has_habit = rng.bool();
        let mut seeds = std::iter::repeat_with(|| rng.u64(..)).take(if has_habit { 16 } else { 0 });
        seeds.find(|&habit| habitual_side(habit, pc) == side)
    }

    fn aim(&mut self, leaf: NodeId, machine: &Machine, side: bool) {
        if let Some((distances, classes)) = &mut self.target {
            classes.insert(leaf, distance(distances, machine, side));
        }
    }

    fn forget(&mut self, leaf: NodeId) -> NodeId {
        self.by_program.remove(leaf);
        self.by_context.remove(leaf);
        self.by_history.remove(leaf);
        self.by_streak.remove(leaf);
        self.by_distinction.remove(leaf);
        self.target.iter_mut().for_each(|(_, classes)| classes.remove(leaf));
        leaf
    }
}

impl Searcher for Guided {
    fn add(&mut self, leaf: NodeId, site: Site, machine: &Machine) {
        self.lineages.resize(self.lineages.len().max(leaf.index() + 1), Lineage::default());
        let has_spent = machine.solver.effort() > self.effort;
        let Site::Fork { cause, side } = site else {
            self.lineages[leaf.index()] = Lineage { is_costly: has_spent, ..self.lineage };
            self.by_program.insert(leaf, (0, false));
            self.by_context.insert(leaf, (0, (0, false)));
            self.by_history.insert(leaf, (0, 0));
            self.by_streak.insert(leaf, ((0, false), 0));
            return self.aim(leaf, machine, false);
        };
        let pc = machine.hart().pc;
        let mut own = machine
            .backtrace()
            .take(TUNING.search.frames)
            .filter(|&pc| machine.modules.is_user_code(pc));
        let caller = own.next().unwrap_or(pc);
        let context = FixedState::default().hash_one((caller, own.next()));
        let mark = |side: bool| 1 << ((context + u64::from(side && caller == pc)) % 128);
        let history = self.lineage.history | mark(side);
        let habit = self.new_habit(pc, side);
        let mut streaks = self.lineage.streaks;
        self.by_streak.insert(leaf, ((pc, side), streaks.take(pc, side)));
        self.lineage.streaks.take(pc, !side);
        self.lineages[leaf.index()] =
            Lineage { history, is_costly: has_spent || self.lineage.is_costly, habit, streaks };
        self.by_history.insert(leaf, (history, context));
        self.lineage.history |= mark(!side);
        self.by_program.insert(leaf, (caller, side && caller == pc));
        self.by_context.insert(leaf, (caller, (pc, side)));
        if machine.leads_to_news(cause, side) {
            self.novel[usize::from(caller != pc)].push((leaf, (pc, side)));
        }
        self.aim(leaf, machine, side);
    }

    fn promote(&mut self, leaf: NodeId, class: u64) {
        self.by_distinction.insert(leaf, class);
    }

    fn has_promoted(&self) -> bool {
        !self.by_distinction.is_empty()
    }

    fn take(&mut self, tree: &Tree<Machine>, machine: &Machine, is_near: IsNear) -> NodeId {
        let spent =
            machine.solver.effort() - std::mem::replace(&mut self.effort, machine.solver.effort());
        self.debt = (self.debt + spent).saturating_sub(1).min(TUNING.search.most_debt);
        let leaf = self.choose(tree, machine, is_near);
        self.lineage = self.lineages[leaf.index()];
        self.forget(leaf)
    }

    fn ends_slice(&self, forks: u32, machine: &Machine) -> bool {
        forks >= TUNING.search.forks_per_slice
            || machine.solver.effort() - self.effort >= TUNING.search.effort_per_slice
    }

    fn spare(&mut self, tree: &Tree<Machine>, _: &Machine) -> NodeId {
        let leaf = self.random.draw(tree);
        self.forget(leaf)
    }

    fn prefers_taken(&mut self, machine: &Machine) -> bool {
        let covered = [false, true].map(|side| machine.coverage.has(machine.hart().pc, Some(side)));
        let distances = self
            .target
            .as_ref()
            .map(|(distances, _)| [false, true].map(|side| distance(distances, machine, side)));
        match (distances, covered) {
            (Some([no, yes]), _) if no != yes => yes < no,
            (_, [no, yes]) if no != yes => no,
            _ => match self.lineage.habit {
                Some(habit) => habitual_side(habit, machine.hart().pc),
                None => self.random.rng.bool(),
            },
        }
    }
}

/// To the target, from one side of the fork at the current instruction.
fn distance(distances: &Distances, machine: &Machine, side: bool) -> u32 {
    distances.from([machine.successor(side)].into_iter().chain(machine.backtrace().skip(1)))
}
