//! Guessing what may hold at every turn of a loop. Each guess is checked, and dropped if it fails
//! (after Flanagan and Leino's Houdini).

use std::cell::RefCell;

use crate::decide::Solver;
use crate::expr::{InputId, Kind, Marks, Node, Roots, TermId, Terms, Value};
use crate::isa::BinaryOp::{self, *};
use crate::isa::Values;
use crate::os::Guest;
use crate::tuning::TUNING;

/// A variable of a loop: the input that stands for it, and its value before it was widened.
pub type Variable = (Value, Value);

/// What the paths from one state have asked about its variables.
pub struct Hints {
    /// How many values the state had drawn.
    pub drawn: u64,
    /// The conditions, each once, and claims that rule out a way to a fault.
    conditions: RefCell<Vec<TermId>>,
    claims: RefCell<Vec<TermId>>,
}

fn note(list: &RefCell<Vec<TermId>>, value: Value) {
    let list = &mut *list.borrow_mut();
    let is_new = |term: &TermId| !list.contains(term) && list.len() < TUNING.loops.hints;
    list.extend(value.term().filter(is_new));
}

impl Hints {
    pub fn new(guest: &Guest) -> Self {
        let (conditions, claims) = Default::default();
        Self { drawn: guest.process.drawn(), conditions, claims }
    }

    pub fn len(&self) -> usize {
        self.conditions.borrow().len() + self.claims.borrow().len()
    }

    /// `way` is what a path has assumed, in order.
    pub fn add(&self, terms: &mut Terms, way: &[Value], is_to_fault: bool) {
        for &literal in way.iter().rev() {
            let positive = terms.with_constant(literal, Xor).map_or(literal, |it| it.0);
            note(&self.conditions, positive);
        }
        let Some((&last, earlier)) = way.split_last().filter(|_| is_to_fault) else { return };
        let all = earlier.iter().fold(last, |all, &literal| terms.binary(And, all, literal));
        note(&self.claims, terms.not(all));
        for &literal in earlier.iter().rev().take(TUNING.loops.pairs) {
            let both = terms.binary(And, literal, last);
            note(&self.claims, terms.not(both));
        }
    }
}

impl Roots for Hints {
    fn mark(&self, marks: &mut Marks) {
        for list in [&self.conditions, &self.claims] {
            list.borrow().iter().for_each(|&term| marks.term(term));
        }
    }
}

/// What a literal, or its negation, compares.
pub fn comparison(terms: &Terms, literal: Value) -> Option<(BinaryOp, [Value; 2])> {
    let positive = terms.with_constant(literal, Xor).map_or(literal, |it| it.0);
    let Node { kind, operands: [a, b, _] } = *terms.node(positive.term()?);
    let Kind::Binary(op @ (Eq | ULess | SLess)) = kind else { return None };
    Some((op, [a, b]))
}

struct Guesser<'a> {
    terms: &'a mut Terms,
    guesses: Vec<TermId>,
}

/// Booleans over the variables and the inputs of the hints.
pub fn guesses(terms: &mut Terms, variables: &[Variable], hints: &Hints) -> Vec<TermId> {
    let mut guesser = Guesser { terms, guesses: Vec::new() };
    variables.iter().for_each(|&variable| guesser.about(variable));
    let few = if variables.len() <= TUNING.loops.pairs { variables } else { &[] };
    for (at, &(a, _)) in few.iter().enumerate() {
        few[..at].iter().for_each(|&(b, _)| guesser.orders(SLess, a, b));
    }
    hints.conditions.borrow().iter().for_each(|&condition| guesser.around(condition, variables));
    hints.claims.borrow().iter().for_each(|&claim| guesser.add(Value::Term(claim)));
    guesser.guesses
}

impl Guesser<'_> {
    fn add(&mut self, guess: Value) {
        self.guesses.extend(guess.term().filter(|it| !self.guesses.contains(it)));
    }

    fn either_way(&mut self, guess: Value) {
        let negated = self.terms.not(guess);
        [guess, negated].into_iter().for_each(|it| self.add(it));
    }

    /// Below, at most, at least and above.
    fn orders(&mut self, less: BinaryOp, a: Value, b: Value) {
        for (a, b) in [(a, b), (b, a)] {
            let is_less = self.terms.binary(less, a, b);
            self.either_way(is_less);
        }
    }

    fn about(&mut self, (now, first): Variable) {
        self.orders(SLess, now, first);
        self.orders(ULess, now, first);
        self.orders(SLess, now, Value::ZERO);
        self.orders(ULess, now, Value::ONE);
        for bits in 1..=3 {
            let [a, b] = [now, first].map(|value| self.terms.extract(value, 0, bits));
            let is_same = self.terms.binary(Eq, a, b);
            self.add(is_same);
        }
    }

    /// A loop mostly ends at a bound, or a step past it.
    fn around(&mut self, condition: TermId, variables: &[Variable]) {
        self.either_way(Value::Term(condition));
        let Some((op, [a, b])) = comparison(self.terms, Value::Term(condition)) else { return };
        let less = if op == Eq { SLess } else { op };
        self.orders(less, a, b);
        for (side, bound) in [(a, b), (b, a)] {
            let beyond = self.terms.offset(bound, 1);
            let is_past = self.terms.binary(less, beyond, side);
            let is_near = self.terms.not(is_past);
            self.add(is_near);
            let inputs = side.term().map(|it| self.terms.inputs_of(it)).unwrap_or_default();
            let is_variable = |it: &Value| variables.iter().any(|variable| variable.0 == *it);
            let own = inputs.iter().map(|&input: &InputId| Value::Term(self.terms.input(input)));
            for variable in own.filter(is_variable).collect::<Vec<_>>() {
                self.orders(less, variable, bound);
            }
        }
    }
}

/// Keeps the guesses that the path implies, with these values for the variables.
pub fn sift(solver: &mut Solver, guesses: &mut Vec<TermId>, values: &[(Value, Value)]) {
    let mut instances = solver.terms.substitute(guesses, values).into_iter();
    let mut undecided = 0;
    guesses.retain(|_| {
        let instance = instances.next().expect("each has one");
        let answer =
            (undecided < TUNING.loops.undecided).then(|| solver.proves(instance)).flatten();
        undecided += u32::from(answer.is_none());
        answer == Some(true)
    });
}
