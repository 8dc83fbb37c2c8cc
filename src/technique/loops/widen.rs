//! A state that stands for any number of turns, and whether a later one is among those.
//!
//! It is sound by induction. The state that was widened is among them, since the invariants were
//! checked on it. A later state on the same path is among them if it differs only in the variables,
//! and the path implies the invariants for their new values. All other inputs stay as they are, so
//! an invariant may mention those that the path had before, and none that it draws later.

use std::fmt;
use std::ops::Range;

use hashbrown::HashMap;

use super::affine::Equations;
use super::invariants::{self, Hints};
use super::sketch::{Entry, Sketch};
use crate::expr::{Domain, Marks, Roots, TermId, Terms, Value};
use crate::isa::{BinaryOp, Values, low_mask, sign_extend};
use crate::machine::{Machine, Spot, differing_parts};
use crate::tuning::TUNING;

/// Some bytes of a word, or a register whose value fits in so many, as a signed number.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Part {
    spot: Spot,
    bytes: Range<usize>,
}

impl Part {
    fn bits(&self) -> u32 {
        8 * self.bytes.len() as u32
    }

    fn contains(&self, other: &Self) -> bool {
        self.spot == other.spot
            && self.bytes.start <= other.bytes.start
            && other.bytes.end <= self.bytes.end
    }

    fn read(&self, machine: &mut Machine) -> Value {
        let value = machine.assemble(&machine.cell(self.spot).bytes[self.bytes.clone()]);
        machine.solver.terms.sign_extend(value, self.bits())
    }
}

/// The ordinals of the inputs that stand for variables. A path has one for each part and depth.
#[derive(Default)]
pub struct Names(HashMap<Part, u64>);

/// Above the ordinal of any drawn value, and below that of any declared one.
fn first_ordinal(depth: u64) -> u64 {
    (depth + 1) << 32
}

impl Names {
    fn input(&mut self, machine: &mut Machine, part: &Part, depth: u64) -> Value {
        let (count, greatest) = (self.0.len() as u64, low_mask(part.bits() - 1));
        let ordinal = first_ordinal(depth) + *self.0.entry(part.clone()).or_insert(count);
        machine.solver.declare_nth(Domain::new(!greatest, greatest, 1), ordinal)
    }
}

/// What is to become unknown, and what is to be assumed of it.
#[derive(Clone)]
pub struct Guess {
    parts: Vec<Part>,
    equations: Equations,
    /// None until they have been guessed.
    invariants: Option<Vec<TermId>>,
}

impl Guess {
    fn afresh(parts: Vec<Part>) -> Option<Self> {
        let equations = Equations::strongest(parts.len());
        (parts.len() <= TUNING.loops.variables).then_some(Self {
            parts,
            equations,
            invariants: None,
        })
    }

    /// A forgotten value among the bytes of its parts, if there is one.
    pub fn needs(&self, machine: &Machine) -> Option<TermId> {
        let bytes =
            self.parts.iter().flat_map(|it| machine.cell(it.spot).bytes[it.bytes.clone()].to_vec());
        bytes.filter_map(|byte| byte.term()).find(|&term| machine.solver.terms.is_lazy(term))
    }

    /// From what one turn has changed.
    pub fn between(machine: &mut Machine, earlier: &Sketch, later: &Sketch) -> Option<Self> {
        let mut parts = Vec::new();
        for (spot, entries) in earlier.changes(later)? {
            add_changes(machine, &mut parts, spot, entries);
        }
        Self::afresh(parts)
    }
}

/// Adds the parts in which the entries differ, where they are not forgotten.
fn add_changes(machine: &mut Machine, parts: &mut Vec<Part>, spot: Spot, entries: [Entry; 2]) {
    let (forgotten, [old, mut new]) =
        (entries[0].forgotten | entries[1].forgotten, entries.map(|it| it.cell.bytes));
    let is_forgotten = |at: usize| forgotten >> at & 1 == 1;
    (0..8).filter(|&at| is_forgotten(at)).for_each(|at| new[at] = old[at]);
    let mut spans = differing_parts(&[old, new]);
    spans.retain(|span| {
        machine.assemble(&old[span.clone()]) != machine.assemble(&new[span.clone()])
    });
    for span in spans {
        // A small number is most likely an `int`.
        let int = span.start & !3..span.end.next_multiple_of(4);
        let is_padding = |at| !is_forgotten(at) && old[at] == new[at] && old[at].known() == Some(0);
        let bytes = match spot {
            Spot::Word(_) if int.clone().all(|at| span.contains(&at) || is_padding(at)) => int,
            Spot::Word(_) => span,
            _ => {
                let values = [old, new].map(|word| machine.assemble(&word));
                let fits =
                    values.iter().all(|&it| machine.solver.terms.range(it).signed_bits() <= 32);
                0..if fits { 4 } else { 8 }
            }
        };
        let part = Part { spot, bytes };
        if !parts.iter().any(|it| it.contains(&part)) {
            parts.retain(|it| !part.contains(it));
            parts.push(part);
        }
    }
}

pub enum Outcome {
    Covered,
    Weaken(Guess),
    /// A forgotten value has come to where the widened state has none.
    Needs(TermId),
    Hopeless,
}

pub struct Widening {
    /// The state before it was widened.
    sketch: Sketch,
    guess: Guess,
    /// For each part.
    variables: Vec<invariants::Variable>,
    depth: u64,
    /// How many literals the path had once it was widened, and how many hints the guess has seen.
    assumed: usize,
    hints: usize,
}

/// Whether the row's sum is the same for the first of each pair as for the second.
fn is_balanced(terms: &mut Terms, parts: &[Part], row: &[i64], pairs: &[(Value, Value)]) -> Value {
    let (mut sum, mut bits) = (Value::ZERO, 64);
    for ((part, &factor), &(a, b)) in parts.iter().zip(row).zip(pairs).filter(|it| *it.0.1 != 0) {
        let difference = terms.subtract(a, b);
        let scaled = terms.scale(difference, factor as u64);
        (sum, bits) = (terms.add(sum, scaled), bits.min(part.bits()));
    }
    let wrapped = terms.extract(sum, 0, bits);
    terms.equals(wrapped, 0)
}

impl Widening {
    /// Widens the machine, of which `sketch` is, inside so many other widenings.
    pub fn new(
        machine: &mut Machine,
        names: &mut Names,
        hints: &Hints,
        depth: u64,
        sketch: Sketch,
        mut guess: Guess,
    ) -> Self {
        let variable = |part| (names.input(machine, part, depth), part.read(machine));
        let variables: Vec<_> = guess.parts.iter().map(variable).collect();
        let mut new =
            Self { sketch, guess: guess.clone(), variables, depth, assumed: 0, hints: hints.len() };
        let solver = &mut machine.solver;
        let invariants = guess.invariants.take().unwrap_or_else(|| {
            let mut guesses = invariants::guesses(&mut solver.terms, &new.variables, hints);
            guesses.retain(|&it| new.may_state(&solver.terms, hints, it));
            invariants::sift(solver, &mut guesses, &new.variables);
            guesses
        });
        for &(input, first) in &new.variables {
            let value = solver.example(first);
            solver.suggest(input, value);
        }
        let equation =
            |row: &Vec<i64>| is_balanced(&mut solver.terms, &guess.parts, row, &new.variables);
        let equations: Vec<Value> = guess.equations.0.iter().map(equation).collect();
        for term in invariants.iter().copied().chain(equations.into_iter().filter_map(Value::term))
        {
            assert!(solver.example(Value::Term(term)) != 0, "an invariant holds at first");
            solver.assume(solver.witnessed(term, true));
        }
        (new.assumed, new.guess.invariants) = (solver.assumed(), Some(invariants));
        for (part, &(input, _)) in guess.parts.iter().zip(&new.variables) {
            machine.replace(part.spot, part.bytes.clone(), input);
        }
        new
    }

    /// The same variables, with everything guessed anew.
    pub fn afresh(&self) -> Guess {
        Guess::afresh(self.guess.parts.clone()).expect("they were few enough before")
    }

    /// Whether `term` is about the variables, and else only about inputs that are older.
    fn may_state(&self, terms: &Terms, hints: &Hints, term: TermId) -> bool {
        let is_variable =
            |&it: &_| self.variables.iter().any(|own| own.0 == Value::Term(terms.input(it)));
        let is_older = |&input: &_| {
            let ordinal = terms.ordinal(input);
            ordinal <= hints.drawn
                || (first_ordinal(0)..first_ordinal(self.depth)).contains(&ordinal)
                || terms.is_declared(input)
        };
        let inputs = terms.inputs_of(term);
        inputs.iter().any(is_variable) && inputs.iter().all(|it| is_variable(it) || is_older(it))
    }

    /// Takes hints from the path. True if there are some that the guess has not seen.
    pub fn learn(&self, machine: &mut Machine, hints: &Hints, is_at_fault: bool) -> bool {
        let mut way = machine.solver.assumed_since(self.assumed);
        let terms = &mut machine.solver.terms;
        way.retain(|it| it.term().is_some_and(|term| self.may_state(terms, hints, term)));
        hints.add(terms, &way, is_at_fault);
        hints.len() > self.hints
    }

    /// The machine is back at the same head, and `now` is its sketch.
    pub fn compare(&self, machine: &mut Machine, now: &Sketch) -> Outcome {
        let Some(changes) = self.sketch.changes(now) else { return Outcome::Hopeless };
        if let Some(term) = self.guess.needs(machine) {
            return Outcome::Needs(term);
        }
        let mut parts = self.guess.parts.clone();
        for (spot, entries @ [old, new]) in changes {
            let newly_forgotten = new.forgotten & !old.forgotten;
            if newly_forgotten != 0 && self.sketch.firsts.len() < now.firsts.len() {
                return Outcome::Weaken(self.guess.clone());
            } else if newly_forgotten != 0 {
                let byte = machine.cell(spot).bytes[newly_forgotten.trailing_zeros() as usize];
                return byte.term().map_or(Outcome::Hopeless, Outcome::Needs);
            } else if !old.cell.is_no_safer_than(&new.cell) {
                return Outcome::Hopeless;
            }
            add_changes(machine, &mut parts, spot, entries);
        }
        if parts != self.guess.parts {
            return Guess::afresh(parts).map_or(Outcome::Hopeless, Outcome::Weaken);
        }
        let with_value = |(part, own): (&Part, &(Value, _))| (own.0, part.read(machine));
        let values: Vec<_> = parts.iter().zip(&self.variables).map(with_value).collect();
        let size = |it: &Guess| it.equations.0.len() + it.invariants.as_ref().map_or(0, Vec::len);
        let mut guess = self.guess.clone();
        while weaken_equations(machine, &mut guess, &values) {}
        guess
            .invariants
            .iter_mut()
            .for_each(|it| invariants::sift(&mut machine.solver, it, &values));
        if size(&guess) == size(&self.guess) { Outcome::Covered } else { Outcome::Weaken(guess) }
    }

    /// Whether some variable has moved from its first value, by at most so much.
    fn is_near(&self, terms: &mut Terms, most: u64) -> Value {
        self.variables.iter().fold(Value::ZERO, |any, &(now, first)| {
            let distance = terms.subtract(now, first);
            let has_moved = terms.is_nonzero(distance);
            let is_within = terms.is_within(distance, most.wrapping_neg(), most);
            let is_near = terms.binary(BinaryOp::And, has_moved, is_within);
            terms.binary(BinaryOp::Or, any, is_near)
        })
    }

    /// Moves the witness to where some variable is near its first value, as it is after few turns.
    pub fn shorten(&self, machine: &mut Machine) -> bool {
        (1..=TUNING.loops.replayed_bits / 8).any(|bytes| {
            let is_near = self.is_near(&mut machine.solver.terms, 1 << (8 * bytes));
            machine.prefer(is_near)
        })
    }

    /// Moves it to where the nearest has come as far as it does in about so many turns, and has
    /// only just passed the bound that ends the loop.
    pub fn lengthen(&self, machine: &mut Machine, turns: u64) -> bool {
        let exit = machine.solver.assumed_since(self.assumed).first().copied();
        let terms = &mut machine.solver.terms;
        let Some((_, [a, b])) = exit.and_then(|it| invariants::comparison(terms, it)) else {
            return false;
        };
        let [is_in_reach, is_too_near] = [2 * turns, turns].map(|most| self.is_near(terms, most));
        let is_far = terms.binary(BinaryOp::ULess, is_too_near, is_in_reach);
        let (gap, most) = (terms.subtract(a, b), TUNING.loops.last_step);
        let has_just_ended = terms.is_within(gap, most.wrapping_neg(), most);
        let both = terms.binary(BinaryOp::And, is_far, has_just_ended);
        machine.prefer(both)
    }
}

/// Takes away an equation that does not hold for the new `values`, if there is one.
fn weaken_equations(machine: &mut Machine, guess: &mut Guess, values: &[(Value, Value)]) -> bool {
    let (solver, count) = (&mut machine.solver, guess.equations.0.len());
    let is_broken = |row: &Vec<i64>| {
        let balanced = is_balanced(&mut solver.terms, &guess.parts, row, values);
        solver.proves(balanced) != Some(true)
    };
    let Some(broken) = guess.equations.0.iter().position(is_broken) else { return false };
    let step = |(part, &(old, new)): (&Part, &(Value, Value))| {
        sign_extend(solver.example(new).wrapping_sub(solver.example(old)), part.bits()) as i64
    };
    guess.equations.admit(&guess.parts.iter().zip(values).map(step).collect::<Vec<_>>());
    if guess.equations.0.len() == count {
        guess.equations.0.remove(broken);
    }
    true
}

impl fmt::Display for Widening {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Guess { parts, equations, invariants } = &self.guess;
        let (equations, others) = (equations.0.len(), invariants.as_ref().map_or(0, Vec::len));
        write!(f, "{} variables, {equations} equations and {others} other invariants", parts.len())
    }
}

impl Roots for Widening {
    fn mark(&self, marks: &mut Marks) {
        self.sketch.mark(marks);
        self.variables.iter().for_each(|(_, first)| first.mark(marks));
        self.guess.invariants.iter().flatten().for_each(|&term| marks.term(term));
    }
}
