//! Paths that run in step, so that they meet wherever they can.
//!
//! The path that is furthest behind always runs: the one in the deepest call, and there the one
//! with the least [`Rank`]. It stops at the first join or return at which it is no longer behind.

use std::cmp::Reverse;
use std::rc::Rc;

use hashbrown::HashMap;

use crate::analysis::{Flow, Flows, Rank};
use crate::machine::{Hart, Machine, Observer};
use crate::trail::NodeId;
use crate::tuning::TUNING;

type Position = (Reverse<usize>, Rank);

#[derive(Clone, Copy)]
struct Waiter {
    leaf: NodeId,
    pc: u64,
    position: Position,
    /// False until it has run to a join: it was just forked off, or just left unmerged.
    has_arrived: bool,
}

#[derive(Default)]
pub struct Group {
    /// The earliest last.
    waiters: Vec<Waiter>,
    /// The running path as it was when last looked at.
    running: Position,
    /// What it was before it was taken from the waiters.
    resumed: Option<Waiter>,
    has_caught_up: bool,
    flows: Flows,
    /// The graph that ranks the paths at each depth.
    levels: HashMap<usize, Rc<Flow>>,
    spent_lately: u64,
    spent: u64,
}

impl Group {
    pub fn is_empty(&self) -> bool {
        self.waiters.is_empty()
    }

    pub fn has_caught_up(&self) -> bool {
        self.has_caught_up
    }

    pub fn spend(&mut self, steps: u64, effort: u64) {
        self.spent_lately += steps + effort * TUNING.merge.group_effort;
    }

    pub fn note_refusal(&mut self) {
        self.spent_lately += TUNING.merge.group_refusal;
    }

    pub fn note_merge(&mut self) {
        self.spent += std::mem::take(&mut self.spent_lately) + TUNING.merge.group_fork;
    }

    pub fn is_spent(&self) -> bool {
        self.spent_lately > TUNING.merge.patience || self.spent > TUNING.merge.life
    }

    /// The graph of the function that the machine is in.
    fn flow(&mut self, machine: &mut Machine) -> Rc<Flow> {
        let (depth, pc) = (machine.hart().depth(), machine.hart().pc);
        if let Some(flow) = self.levels.get(&depth).filter(|flow| flow.rank(pc).is_some()) {
            return flow.clone();
        }
        let entry = machine.entry();
        let flow = self.flows.of(machine, entry, pc);
        for waiter in self.waiters.iter_mut().filter(|it| it.position.0 == Reverse(depth)) {
            waiter.position.1 = flow.rank(waiter.pc).unwrap_or_default();
        }
        self.waiters.sort_by_key(|waiter| Reverse(waiter.position));
        self.running.1 = Rank::default();
        self.levels.insert(depth, flow.clone());
        flow
    }

    /// The machine's position, for a path that is about to run from there.
    fn start(&mut self, machine: &mut Machine) -> Position {
        let rank = self.flow(machine).rank(machine.hart().pc);
        (Reverse(machine.hart().depth()), rank.unwrap_or_default())
    }

    fn add(&mut self, leaf: NodeId, pc: u64, has_arrived: bool) {
        let position = self.running;
        let at = self.waiters.partition_point(|waiter| waiter.position >= position);
        self.waiters.insert(at, Waiter { leaf, pc, position, has_arrived });
    }

    /// Adds the other side of the fork that the machine stands at.
    pub fn add_sibling(&mut self, machine: &mut Machine, leaf: NodeId) {
        if self.is_empty() {
            (self.spent, self.spent_lately) = (0, 0);
        }
        self.spent_lately += TUNING.merge.group_fork;
        self.running = self.start(machine);
        self.add(leaf, machine.hart().pc, false);
    }

    pub fn add_arrival(&mut self, hart: &Hart, leaf: NodeId) {
        self.has_caught_up = false;
        self.add(leaf, hart.pc, true);
    }

    /// Of paths at one position, those that have yet to run go first.
    pub fn take_earliest(&mut self) -> NodeId {
        let last = self.waiters.len() - 1;
        let is_behind =
            |waiter: &Waiter| waiter.position == self.waiters[last].position && !waiter.has_arrived;
        let waiter = self.waiters.remove(self.waiters.iter().rposition(is_behind).unwrap_or(last));
        self.resumed = Some(waiter);
        waiter.leaf
    }

    /// Removes the paths that have arrived where the one taken last has.
    pub fn take_level(&mut self) -> Vec<NodeId> {
        let Some(first) = self.resumed.take().filter(|first| first.has_arrived) else {
            return Vec::new();
        };
        let is_level = |it: &mut Waiter| (it.position, it.pc) == (first.position, first.pc);
        self.waiters.extract_if(.., is_level).map(|waiter| waiter.leaf).collect()
    }

    /// The machine's path is to run, and after it `others`, which stand at the same instruction.
    pub fn go_on(&mut self, machine: &mut Machine, others: Vec<NodeId>) {
        if !(self.is_empty() && others.is_empty()) {
            self.running = self.start(machine);
            others.into_iter().for_each(|leaf| self.add(leaf, machine.hart().pc, false));
        }
    }

    pub fn dissolve(&mut self) -> Vec<NodeId> {
        self.waiters.drain(..).map(|waiter| waiter.leaf).collect()
    }
}

impl Observer for Group {
    fn depth(&self) -> usize {
        self.waiters.last().map_or(0, |waiter| waiter.position.0.0)
    }

    fn arrives(&mut self, machine: &mut Machine) -> bool {
        let (depth, pc) = (machine.hart().depth(), machine.hart().pc);
        let has_returned = Reverse(depth) > self.running.0;
        self.running.0 = Reverse(depth);
        if depth > self.depth() {
            return false;
        }
        let flow = self.flow(machine);
        if has_returned {
            let call = [4, 2].into_iter().find_map(|length| flow.rank(pc.wrapping_sub(length)));
            self.running.1 = call.unwrap_or_default();
        } else if !flow.is_join(pc) {
            return false;
        }
        let position = (Reverse(depth), flow.position(self.running.1, pc).unwrap_or_default());
        self.has_caught_up = self.waiters.last().is_some_and(|first| first.position <= position);
        self.running.1 =
            if self.has_caught_up { position.1 } else { flow.rank(pc).unwrap_or_default() };
        self.has_caught_up
    }
}
