//! The basic blocks of one function.

use std::collections::{BTreeMap, BTreeSet};

use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::DfsPostOrder;

use super::Function;
use crate::analysis::Transfer;
use crate::isa::{Alu, Cond, Insn, Op, Reg};

const MOST_INSTRUCTIONS: usize = 1 << 16;

pub struct Block {
    pub instructions: Vec<(u64, Insn)>,
    pub transfer: Transfer,
    /// Each with whether the operands of its last branch are equal on the way here.
    pub predecessors: Vec<(usize, bool)>,
}

impl Block {
    pub fn last(&self) -> (u64, Insn) {
        self.instructions[self.instructions.len() - 1]
    }
}

#[derive(Default)]
pub struct Outline {
    instructions: BTreeMap<u64, (Insn, Transfer)>,
    leaders: BTreeSet<u64>,
    /// Besides those that the instructions name: by jump tables, and by exceptions.
    edges: BTreeMap<u64, BTreeSet<u64>>,
}

impl Outline {
    /// Adds what can be reached from `start`. None if that makes too much.
    pub fn grow(&mut self, function: &mut impl Function, start: u64) -> Option<()> {
        let mut work = vec![start];
        self.leaders.insert(start);
        while let Some(pc) = work.pop() {
            if self.instructions.contains_key(&pc) || !function.holds(pc) {
                continue;
            }
            let Some(insn) = function.instruction(pc) else { continue };
            let transfer = match Transfer::of(function, pc, &insn) {
                Transfer::Call(_) if starts_frame(function, pc + u64::from(insn.len)) => {
                    Transfer::Trap
                }
                transfer => transfer,
            };
            self.instructions.insert(pc, (insn, transfer));
            work.extend(self.successors(pc));
            if transfer != Transfer::Next {
                self.leaders.extend(self.successors(pc));
            }
        }
        (self.instructions.len() <= MOST_INSTRUCTIONS).then_some(())
    }

    /// Whether the edge is new.
    pub fn connect(&mut self, from: u64, to: u64) -> bool {
        self.edges.entry(from).or_default().insert(to)
    }

    /// The first address after `entry` at which there is code that has not been reached.
    pub fn first_gap(&self, function: &mut impl Function, entry: u64) -> Option<u64> {
        let ends = self.instructions.range(entry..).map(|(pc, it)| pc + u64::from(it.0.len));
        ends.filter(|end| !self.instructions.contains_key(end))
            .find(|&end| function.holds(end) && function.instruction(end).is_some())
    }

    pub fn leaders(&self) -> impl Iterator<Item = u64> {
        self.leaders.iter().copied()
    }

    fn successors(&self, pc: u64) -> Vec<u64> {
        let (insn, transfer) = self.instructions[&pc];
        let next = pc + u64::from(insn.len);
        let mut successors = match transfer {
            Transfer::Next | Transfer::Call(_) => vec![next],
            Transfer::Branch(target) => vec![next, target],
            Transfer::Jump(target) => target.into_iter().collect(),
            Transfer::Return | Transfer::Trap => Vec::new(),
        };
        successors.extend(self.edges.get(&pc).into_iter().flatten());
        successors
    }

    /// In reverse postorder, so that only a loop's back edge leads to a block that is not later.
    pub fn blocks(&self, entry: u64) -> Vec<Block> {
        let (mut graph, mut nodes) = (DiGraph::<Vec<(u64, Insn)>, bool>::new(), BTreeMap::new());
        for leader in self.leaders().filter(|pc| self.instructions.contains_key(pc)) {
            let next = |&(pc, insn): &(u64, Insn)| {
                let next = pc + u64::from(insn.len);
                let goes_on = self.instructions[&pc].1 == Transfer::Next;
                let following = self.instructions.get(&next).filter(|_| goes_on)?;
                (!self.leaders.contains(&next)).then_some((next, following.0))
            };
            let first = (leader, self.instructions[&leader].0);
            nodes
                .insert(leader, graph.add_node(std::iter::successors(Some(first), next).collect()));
        }
        for &from in nodes.values() {
            let (pc, insn) = graph[from][graph[from].len() - 1];
            for (side, to) in self.successors(pc).into_iter().enumerate() {
                let is_equal = insn.op == Op::Branch([Cond::Ne, Cond::Eq][side.min(1)]);
                nodes.get(&to).map(|&to| graph.add_edge(from, to, is_equal));
            }
        }
        let Some(&start) = nodes.get(&entry) else { return Vec::new() };
        let mut walk = DfsPostOrder::new(&graph, start);
        let mut order: Vec<NodeIndex> = std::iter::from_fn(|| walk.next(&graph)).collect();
        order.reverse();
        let mut ranks = vec![None; graph.node_count()];
        order.iter().enumerate().for_each(|(rank, node)| ranks[node.index()] = Some(rank));
        let block = |&node: &NodeIndex| {
            let instructions = std::mem::take(&mut graph[node]);
            let transfer = self.instructions[&instructions[instructions.len() - 1].0].1;
            Block { instructions, transfer, predecessors: Vec::new() }
        };
        let mut blocks: Vec<Block> = order.iter().map(block).collect();
        for edge in graph.raw_edges() {
            if let (Some(from), Some(to)) =
                (ranks[edge.source().index()], ranks[edge.target().index()])
            {
                blocks[to].predecessors.push((from, edge.weight));
            }
        }
        blocks
    }
}

/// With no symbols, this is how a call is seen to be the last of its function.
fn starts_frame(function: &mut impl Function, pc: u64) -> bool {
    let is_prologue = |insn: Insn| {
        (insn.op, insn.rd, insn.rs1) == (Op::AluImm(Alu::Add), Reg::SP, Reg::SP) && insn.imm < 0
    };
    !function.is_bounded() && function.instruction(pc).is_some_and(is_prologue)
}
