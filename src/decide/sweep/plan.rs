//! The order in which a sweep takes the inputs, and what it must remember after each.
//!
//! The order decides the cost, never the answer. A good one follows the loop that built the terms,
//! whichever way that ran. It is found as in Cuthill and McKee's ordering of a sparse matrix: start
//! at the bottom of the longest chain, and always take an input that the oldest value is waiting
//! for.

use std::cmp::Reverse;

use hashbrown::HashMap;
use smallvec::SmallVec;

use crate::decide::Literal;
use crate::expr::{InputId, TermId, Terms};

/// The literals that can be judged at some point, and the terms that are still needed after it.
#[derive(Default)]
pub struct Step {
    pub checks: Vec<Literal>,
    pub keeps: Vec<TermId>,
}

pub struct Stage {
    pub input: InputId,
    /// What depends on this input alone.
    pub alone: Step,
    /// What depends on it and on those before it.
    pub together: Step,
}

/// A term that depends on an open input. Edges are indices into the graph.
struct Vertex {
    term: TermId,
    operands: SmallVec<[usize; 3]>,
    /// Those furthest from a literal first, which is the order that a loop computes them in.
    users: SmallVec<[usize; 2]>,
    /// Its only open input, if it has just one.
    sole: Option<InputId>,
    /// The longest chain of terms below it that have several open inputs.
    height: u32,
    /// The stage that evaluates it.
    stage: Option<usize>,
}

pub struct Plan {
    /// Operands first.
    graph: Vec<Vertex>,
    /// The vertices in the order of their evaluation, and so by stage.
    order: Vec<usize>,
    literals: HashMap<TermId, SmallVec<[Literal; 1]>>,
}

impl Plan {
    /// Literals that depend on no open input are left out.
    pub fn new(terms: &Terms, literals: &[Literal], is_open: impl Fn(InputId) -> bool) -> Self {
        let graph = graph(terms, literals, is_open);
        let mut plan = Self { graph, order: Vec::new(), literals: HashMap::new() };
        for &literal in literals {
            plan.literals.entry(literal.term).or_default().push(literal);
        }
        plan.schedule();
        plan
    }

    fn is_waiting(&self, vertex: usize) -> bool {
        self.graph[vertex].stage.is_none()
    }

    fn tallest_waiting(&self, among: impl IntoIterator<Item = usize>) -> Option<usize> {
        let waiting = among.into_iter().filter(|&vertex| self.is_waiting(vertex));
        waiting.max_by_key(|&vertex| self.graph[vertex].height)
    }

    fn schedule(&mut self) {
        let mut oldest = 0;
        for stage in 0.. {
            let mut wanted = None;
            while let (None, Some(&vertex)) = (wanted, self.order.get(oldest)) {
                wanted = self.graph[vertex].users.iter().copied().find(|&u| self.is_waiting(u));
                oldest += usize::from(wanted.is_none());
            }
            let Some(mut vertex) = wanted.or_else(|| self.tallest_waiting(0..self.graph.len()))
            else {
                return;
            };
            while let Some(operand) = self.tallest_waiting(self.graph[vertex].operands.clone()) {
                vertex = operand;
            }
            self.evaluate_from(vertex, stage);
        }
    }

    /// Gives `stage` to `input`, and to all that waited for nothing else.
    fn evaluate_from(&mut self, input: usize, stage: usize) {
        let mut work = vec![input];
        while let Some(vertex) = work.pop() {
            let is_ready = !self.graph[vertex].operands.iter().any(|&at| self.is_waiting(at));
            if is_ready && self.is_waiting(vertex) {
                self.graph[vertex].stage = Some(stage);
                self.order.push(vertex);
                work.extend_from_slice(&self.graph[vertex].users);
            }
        }
    }

    pub fn stages(&self) -> impl Iterator<Item = Stage> {
        let graph = &self.graph;
        let mut live: Vec<&Vertex> = Vec::new();
        self.order.chunk_by(|&a, &b| graph[a].stage == graph[b].stage).map(move |fresh| {
            let first = &graph[fresh[0]];
            let (mut alone, mut together) = (Step::default(), Step::default());
            for vertex in fresh.iter().map(|&at| &graph[at]) {
                let step = if vertex.sole.is_some() { &mut alone } else { &mut together };
                step.checks.extend(self.literals.get(&vertex.term).into_iter().flatten());
                if vertex.sole.is_some() && vertex.users.iter().any(|&u| graph[u].sole.is_none()) {
                    alone.keeps.push(vertex.term);
                }
                live.push(vertex);
            }
            live.retain(|vertex| vertex.users.iter().any(|&user| graph[user].stage > first.stage));
            together.keeps = live.iter().map(|vertex| vertex.term).collect();
            Stage { input: first.sole.expect("a stage starts with its input"), alone, together }
        })
    }
}

fn graph(terms: &Terms, literals: &[Literal], is_open: impl Fn(InputId) -> bool) -> Vec<Vertex> {
    let (mut graph, mut places) = (Vec::<Vertex>::new(), HashMap::new());
    for term in terms.postorder(literals.iter().map(|literal| literal.term), |_| false) {
        let operands: SmallVec<[usize; 3]> =
            terms.node(term).children().filter_map(|child| places.get(&child).copied()).collect();
        let below = || operands.iter().map(|&at| &graph[at]);
        let sole = match (terms.as_input(term), below().next()) {
            (Some(input), _) if is_open(input) => Some(input),
            (_, Some(first)) => first.sole.filter(|_| below().all(|it| it.sole == first.sole)),
            (_, None) => continue,
        };
        let height = below().map(|it| it.height).max().unwrap_or(0) + u32::from(sole.is_none());
        places.insert(term, graph.len());
        graph.push(Vertex { term, operands, users: SmallVec::new(), sole, height, stage: None });
    }
    let mut depths = vec![0; graph.len()];
    for user in (0..graph.len()).rev() {
        graph[user].users.sort_by_key(|&at| Reverse(depths[at]));
        for operand in graph[user].operands.clone() {
            depths[operand] = depths[operand].max(depths[user] + 1);
            graph[operand].users.push(user);
        }
    }
    graph
}
