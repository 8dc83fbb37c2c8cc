//! What a path's states rest on, and how that is taken back.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use hashbrown::HashSet;

use super::invariants::Hints;
use super::sketch::Sketch;
use super::widen::Widening;
use crate::engine::{Frontier, Note};
use crate::expr::{Marks, Roots};
use crate::trail::NodeId;
use crate::tuning::TUNING;

/// A state that guesses are made from, one after another.
pub struct Anchor {
    pub snapshot: NodeId,
    pub head: u64,
    /// How often the path had come round, and whether the last turn drew a value.
    pub turns: u64,
    pub has_drawn: bool,
    pub hints: Hints,
    guesses: Cell<u32>,
}

impl Anchor {
    pub fn new(frontier: &mut Frontier, turns: u64, has_drawn: bool) -> Self {
        let (head, hints) = (frontier.guest.machine.hart().pc, Hints::new(&frontier.guest));
        Self { snapshot: frontier.snapshot(), head, turns, has_drawn, hints, guesses: Cell::new(0) }
    }

    /// Counts as one more.
    pub fn may_guess(&self) -> bool {
        self.guesses.update(|guesses| guesses + 1);
        self.guesses.get() <= TUNING.loops.guesses
    }
}

/// All the paths from one guess, or from the first fork.
pub struct Scope {
    parent: Option<Rc<Scope>>,
    pub anchor: Rc<Anchor>,
    /// None for the outermost.
    pub widening: Option<Widening>,
    pub depth: u64,
    is_superseded: Cell<bool>,
    /// The states that its own paths have had. Those of another scope would not do: they may be
    /// dropped for a guess whose paths are then covered by these.
    states: RefCell<HashSet<u128>>,
}

impl Scope {
    pub fn new(
        parent: Option<Rc<Self>>,
        anchor: Rc<Anchor>,
        widening: Option<Widening>,
    ) -> Rc<Self> {
        let depth = parent.as_ref().map_or(0, |parent| parent.depth + 1);
        let (is_superseded, states) = Default::default();
        Rc::new(Self { parent, anchor, widening, depth, is_superseded, states })
    }

    /// Itself, and then those around it.
    pub fn chain(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |scope| scope.parent.as_deref())
    }

    pub fn widened(&self) -> impl Iterator<Item = &Self> {
        self.chain().filter(|scope| scope.widening.is_some())
    }

    pub fn is_superseded(&self) -> bool {
        self.chain().any(|scope| scope.is_superseded.get())
    }

    /// Takes the running path back to the snapshot. It then stands for all the scope's others.
    pub fn supersede(&self, frontier: &mut Frontier) {
        self.is_superseded.set(true);
        self.states.take();
        frontier.start_over(self.anchor.snapshot);
    }

    pub fn is_new(&self, state: u128) -> bool {
        self.states.borrow_mut().insert(state)
    }
}

/// A loop that a path is in, as it last stood at the head.
#[derive(Clone)]
pub struct Visit {
    head: u64,
    pub turns: u64,
    pub sketch: Rc<Sketch>,
    pub drawn: u64,
    /// If it has been widened here.
    pub scope: Option<Rc<Scope>>,
}

#[derive(Clone, Default)]
pub struct Trace {
    /// The innermost. It outlasts its loop, since what follows rests on it too.
    pub scope: Option<Rc<Scope>>,
    /// The outermost loop first.
    visits: Vec<Visit>,
    pub is_covered: bool,
}

impl Trace {
    pub fn of(frontier: &mut Frontier) -> &mut Self {
        frontier.path.notes.edit()
    }

    /// Notes an arrival at a head, and gives the one before. The loops since then are over.
    pub fn visit(&mut self, head: u64, sketch: Rc<Sketch>, drawn: u64) -> Option<Visit> {
        let is_same = |it: &Visit| it.head == head && it.sketch.is_in_same_call(&sketch);
        let before =
            self.visits.iter().position(is_same).and_then(|at| self.visits.drain(at..).next());
        if self.visits.len() as u64 == TUNING.loops.depth {
            self.visits.remove(0);
        }
        let turns = before.as_ref().map_or(0, |it| it.turns + 1);
        self.visits.push(Visit { head, turns, sketch, drawn, scope: None });
        before
    }

    /// The path has been widened at its latest visit.
    pub fn enter(&mut self, scope: Rc<Scope>) {
        self.visits.last_mut().expect("it stands at a head").scope = Some(scope.clone());
        self.scope = Some(scope);
    }
}

impl Note for Trace {
    fn mark(&self, marks: &mut Marks) {
        self.visits.iter().for_each(|visit| visit.sketch.mark(marks));
        let scopes = self.scope.iter().flat_map(|scope| scope.chain());
        scopes.for_each(|scope| scope.widening.mark(marks));
    }
}
