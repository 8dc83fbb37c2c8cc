//! The control-flow graph of a function, read off its instructions when it is first needed.
//!
//! A tail call is a jump, so its callee is part of the graph. An indirect jump leads to the places
//! that paths have been seen at and that nothing else leads to. So a graph is a good guess, fit to
//! say where paths will meet. Nothing's soundness may rest on it.

use std::cell::OnceCell;
use std::rc::Rc;

use hashbrown::HashMap;
use petgraph::Direction::{Incoming, Outgoing};
use petgraph::algo::dominators::{self, Dominators};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::Reversed;

use super::Code;
use super::order::{Order, Rank};
use crate::isa::{Insn, Op};
use crate::tuning::TUNING;

const MOST_INSTRUCTIONS: usize = 1 << 15;

/// Where an instruction sends control.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Transfer {
    Next,
    Branch(u64),
    /// The target is None if it is in a register.
    Jump(Option<u64>),
    Call(Option<u64>),
    Return,
    Trap,
}

impl Transfer {
    pub fn of(code: &mut impl Code, pc: u64, insn: &Insn) -> Self {
        let target = match insn.op {
            Op::Branch(_) => return Self::Branch(pc.wrapping_add_signed(insn.imm)),
            Op::Ebreak | Op::Unimp => return Self::Trap,
            Op::Jal => Some(pc.wrapping_add_signed(insn.imm)),
            Op::Jalr => (code.instruction(pc.wrapping_sub(4)))
                .filter(|upper| upper.op == Op::Auipc && upper.rd == insn.rs1)
                .map(|upper| pc.wrapping_add_signed(upper.imm + insn.imm - 4)),
            _ => return Self::Next,
        };
        match target {
            _ if insn.is_call() => Self::Call(target),
            None if insn.is_return() => Self::Return,
            _ => Self::Jump(target),
        }
    }
}

pub struct Flow {
    /// Of instructions, in the order in which they were found.
    graph: DiGraph<u64, ()>,
    nodes: HashMap<u64, NodeIndex>,
    /// The instructions that leave the function, or may.
    exits: Vec<NodeIndex>,
    has_indirect_jump: bool,
    order: Order,
    post_dominators: OnceCell<Dominators<NodeIndex>>,
}

impl Flow {
    pub fn instructions(&self) -> impl Iterator<Item = u64> {
        self.graph.node_weights().copied()
    }

    /// Every cycle has one.
    pub fn loop_heads(&self) -> impl Iterator<Item = u64> {
        self.graph.node_indices().filter(|&node| self.order.is_head(node)).map(|it| self.graph[it])
    }

    pub fn rank(&self, pc: u64) -> Option<Rank> {
        Some(self.order.rank(*self.nodes.get(&pc)?))
    }

    /// Where a path waits that has come to `pc` from an instruction of rank `from`. After a back
    /// edge that is the end of the loop, behind all that are still in its body.
    pub fn position(&self, from: Rank, pc: u64) -> Option<Rank> {
        Some(self.order.position(from, *self.nodes.get(&pc)?))
    }

    /// Whether paths can come to `pc` from more than one instruction.
    pub fn is_join(&self, pc: u64) -> bool {
        self.nodes.get(&pc).is_some_and(|&node| {
            let is_entry = node.index() == 0;
            self.graph.neighbors_directed(node, Incoming).nth(usize::from(!is_entry)).is_some()
        })
    }

    /// The first instruction that every path from `pc` to a return goes through. Paths that end in
    /// `abort` or `exit` do not count, unless the function has no other.
    pub fn post_dominator(&self, pc: u64) -> Option<u64> {
        let dominators = self.post_dominators.get_or_init(|| {
            let mut graph = self.graph.clone();
            let dead_ends: Vec<NodeIndex> = graph.externals(Outgoing).collect();
            let sink = graph.add_node(0);
            for &exit in if self.exits.is_empty() { &dead_ends } else { &self.exits } {
                graph.add_edge(exit, sink, ());
            }
            dominators::simple_fast(Reversed(&graph), sink)
        });
        self.graph.node_weight(dominators.immediate_dominator(*self.nodes.get(&pc)?)?).copied()
    }
}

#[derive(Default)]
pub struct Flows {
    /// By entry, each with the known targets of its indirect jumps.
    functions: HashMap<u64, (Rc<Flow>, Vec<u64>)>,
    /// By entry, where the graphs start that have been made for places outside its own.
    parts: HashMap<u64, Vec<u64>>,
    returning: HashMap<u64, bool>,
}

impl Flows {
    /// The graph of the function at `entry`, in which a path stands at `pc`. If the function cannot
    /// lead there or is too long, the graph starts at `pc` or at such a place before it.
    pub fn of(&mut self, code: &mut impl Code, entry: u64, pc: u64) -> Rc<Flow> {
        if !self.functions.contains_key(&entry) {
            self.build(code, entry, Vec::new());
        }
        let (flow, targets) = &self.functions[&entry];
        if flow.rank(pc).is_some() || entry == pc {
            return flow.clone();
        }
        if flow.has_indirect_jump && targets.len() < TUNING.flow.targets && !targets.contains(&pc) {
            self.build(code, entry, [&targets[..], &[pc]].concat());
            return self.of(code, entry, pc);
        }
        let parts = self.parts.entry(entry).or_default();
        let known = parts.iter().rev().find(|start| self.functions[*start].0.rank(pc).is_some());
        let start = known.copied().unwrap_or_else(|| *parts.push_mut(pc));
        self.of(code, start, start)
    }

    fn build(&mut self, code: &mut impl Code, entry: u64, targets: Vec<u64>) {
        let mut graph = DiGraph::new();
        let mut nodes = HashMap::from([(entry, graph.add_node(entry))]);
        let (mut exits, mut has_indirect_jump, mut next) = (Vec::new(), false, 0);
        while let Some(&pc) = graph.node_weight(NodeIndex::new(next)) {
            let from = NodeIndex::new(next);
            next += 1;
            let Some((transfer, successors)) = self.successors(code, pc, 0) else { continue };
            let is_indirect = transfer == Transfer::Jump(None);
            has_indirect_jump |= is_indirect;
            if transfer == Transfer::Return || is_indirect || nodes.len() >= MOST_INSTRUCTIONS {
                exits.push(from);
            }
            let seen = targets.iter().copied().filter(|_| is_indirect);
            for to in successors.into_iter().flatten().chain(seen) {
                if nodes.len() < MOST_INSTRUCTIONS || nodes.contains_key(&to) {
                    let to = *nodes.entry(to).or_insert_with(|| graph.add_node(to));
                    graph.update_edge(from, to, ());
                }
            }
        }
        let (order, post_dominators) = (Order::new(&graph), OnceCell::new());
        let flow = Flow { graph, nodes, exits, has_indirect_jump, order, post_dominators };
        self.functions.insert(entry, (Rc::new(flow), targets));
    }

    /// The instructions of the same function that can follow the one at `pc`.
    fn successors(
        &mut self,
        code: &mut impl Code,
        pc: u64,
        depth: u32,
    ) -> Option<(Transfer, [Option<u64>; 2])> {
        let insn = code.instruction(pc)?;
        let (transfer, next) = (Transfer::of(code, pc, &insn), pc + u64::from(insn.len));
        let successors = match transfer {
            Transfer::Next => [Some(next), None],
            Transfer::Branch(target) => [Some(next), Some(target)],
            Transfer::Jump(target) => [target, None],
            Transfer::Call(callee) => {
                let returns = !code.starts_function(next)
                    && callee.is_none_or(|callee| self.may_return(code, callee, depth));
                [returns.then_some(next), None]
            }
            Transfer::Return | Transfer::Trap => [None, None],
        };
        Some((transfer, successors))
    }

    fn may_return(&mut self, code: &mut impl Code, entry: u64, depth: u32) -> bool {
        if let Some(&returns) = self.returning.get(&entry) {
            return returns;
        }
        if depth == TUNING.flow.return_depth {
            return true;
        }
        let (mut seen, mut next, mut returns) = (vec![entry], 0, false);
        while let (Some(&pc), false) = (seen.get(next), returns) {
            next += 1;
            let Some((transfer, successors)) = self.successors(code, pc, depth + 1) else {
                continue;
            };
            returns = matches!(transfer, Transfer::Return | Transfer::Jump(None))
                || seen.len() > TUNING.flow.return_search;
            for successor in successors.into_iter().flatten() {
                if !seen.iter().rev().any(|&old| old == successor) {
                    seen.push(successor);
                }
            }
        }
        self.returning.insert(entry, returns);
        returns
    }
}
