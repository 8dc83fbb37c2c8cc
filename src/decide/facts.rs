//! What is known on the current path. Every change is journalled for the trace tree.
//!
//! A constraint on one input alone is absorbed by that input's value set. Any other is kept, and
//! *ties* its inputs: from then on their sets are only upper bounds.

use std::mem;
use std::rc::Rc;

use super::boxes::Boxed;
use super::relation::Relation;
use super::witness::Witness;
use super::{Literal, Set};
use crate::expr::{InputId, Inputs, Marks, Roots, TermId, Terms};
use crate::trail::{self, swap_top};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tie {
    /// The input's set is exact.
    Free,
    /// The input is a byte of this word, whose set is exact.
    Word(TermId),
    Entangled,
}

pub struct Constraint {
    pub literal: Literal,
    pub inputs: Inputs,
    pub relation: Option<Rc<Relation>>,
    /// What the constraint makes of its inputs.
    pub tie: Tie,
}

#[derive(Default)]
struct Input {
    /// Indices of the constraints that mention the input.
    uses: Vec<u32>,
    boxed: Option<Rc<Boxed>>,
}

#[derive(Clone, Default)]
struct Note {
    truth: Option<bool>,
    set: Option<Rc<Set>>,
}

pub enum Change {
    Path(Option<Literal>),
    Constraint(Option<Box<Constraint>>),
    Truth(TermId, Option<bool>),
    Set(TermId, Option<Rc<Set>>),
    Witness(InputId, u64),
    Boxed(InputId, Option<Rc<Boxed>>),
}

#[derive(Default)]
pub struct Facts {
    /// The path condition as it was assumed.
    pub path: Vec<Literal>,
    pub witness: Witness,
    pub journal: Vec<Change>,
    #[expect(clippy::vec_box, reason = "the boxes move to and from the journal")]
    constraints: Vec<Box<Constraint>>,
    inputs: Vec<Input>,
    /// By term.
    notes: Vec<Note>,
}

impl Facts {
    pub fn declare(&mut self, term: TermId, set: Set, start: u64) {
        self.witness.declare(start);
        self.inputs.push(Input::default());
        self.note(term).set = Some(Rc::new(set));
    }

    #[inline]
    fn note(&mut self, term: TermId) -> &mut Note {
        if term.index() >= self.notes.len() {
            self.notes.resize(term.index() + 1, Note::default());
        }
        &mut self.notes[term.index()]
    }

    #[inline]
    pub fn truth(&self, term: TermId) -> Option<bool> {
        self.notes.get(term.index())?.truth
    }

    /// The set that constraints have cut `term` down to. Every input has one.
    #[inline]
    pub fn set(&self, term: TermId) -> Option<&Set> {
        self.notes.get(term.index())?.set.as_deref()
    }

    #[inline]
    pub fn set_of_input(&self, terms: &Terms, input: InputId) -> &Set {
        self.set(terms.input(input)).expect("an input is declared with a set")
    }

    pub fn boxed(&self, input: InputId) -> Option<&Boxed> {
        self.inputs[input.index()].boxed.as_deref()
    }

    #[inline]
    pub fn uses(&self, input: InputId) -> &[u32] {
        &self.inputs[input.index()].uses
    }

    #[inline]
    pub fn constraint(&self, index: u32) -> &Constraint {
        &self.constraints[index as usize]
    }

    pub fn latest_constraints(&self, count: usize) -> impl Iterator<Item = &Constraint> {
        self.constraints.iter().rev().take(count).map(|constraint| &**constraint)
    }

    #[inline]
    pub fn tie(&self, input: InputId) -> Tie {
        self.uses(input).last().map_or(Tie::Free, |&last| self.constraint(last).tie)
    }

    /// A constraint that the witness's trial values break.
    pub fn broken_by_trial(&mut self, terms: &Terms) -> Option<Literal> {
        let mut index = 0;
        while let Some(input) = self.witness.tried(index) {
            let uses = self.inputs[input.index()].uses.iter().rev();
            let mut literals = uses.map(|&at| self.constraints[at as usize].literal);
            if let Some(broken) = literals.find(|&literal| !self.witness.satisfies(terms, literal))
            {
                return Some(broken);
            }
            index += 1;
        }
        None
    }

    #[inline(always)]
    pub fn record(&mut self, mut change: Change) {
        self.swap(&mut change);
        trail::push(&mut self.journal, || change);
    }

    #[inline(always)]
    pub fn swap(&mut self, change: &mut Change) {
        match change {
            Change::Path(literal) => swap_top(&mut self.path, literal),
            Change::Constraint(entry) => {
                let index = self.constraints.len() as u32;
                for input in entry.iter().flat_map(|constraint| &constraint.inputs) {
                    self.inputs[input.index()].uses.push(index);
                }
                swap_top(&mut self.constraints, entry);
                for input in entry.iter().flat_map(|constraint| &constraint.inputs) {
                    self.inputs[input.index()].uses.pop();
                }
            }
            Change::Truth(term, truth) => mem::swap(&mut self.note(*term).truth, truth),
            Change::Set(term, set) => mem::swap(&mut self.note(*term).set, set),
            Change::Witness(input, value) => *value = self.witness.replace(*input, *value),
            Change::Boxed(input, boxed) => mem::swap(&mut self.inputs[input.index()].boxed, boxed),
        }
    }
}

impl Roots for Constraint {
    fn mark(&self, marks: &mut Marks) {
        // A relation's atoms lie inside the literal, and a word has a set.
        marks.term(self.literal.term);
    }
}

impl Roots for Change {
    fn mark(&self, marks: &mut Marks) {
        match self {
            Self::Path(Some(Literal { term, .. })) | Self::Truth(term, _) | Self::Set(term, _) => {
                marks.term(*term);
            }
            Self::Constraint(Some(constraint)) => constraint.mark(marks),
            _ => {}
        }
    }
}

impl Roots for Facts {
    fn mark(&self, marks: &mut Marks) {
        self.journal.mark(marks);
        self.path.iter().for_each(|literal| marks.term(literal.term));
        self.constraints.iter().for_each(|constraint| constraint.mark(marks));
        for (index, note) in self.notes.iter().enumerate() {
            if note.truth.is_some() || note.set.is_some() {
                marks.term(TermId::from_index(index));
            }
        }
    }
}
