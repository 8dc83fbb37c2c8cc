//! Virtual states, and the active forks that make them real again (Zhang and others' merge-fork).
//!
//! Each merge leaves a selector: the condition that tells its two members apart. A virtual state
//! is a truth value for each selector, and its exclusive concrete values are what the merged terms
//! fold to under it. So 64 merges in a row leave 64 selectors, of which the latest are kept, and
//! the combinations are only ever counted, for the one value that a branch or an address needs.

use std::rc::Rc;

use super::choice::Cause;
use super::{Byte, Machine, Step, Touch};
use crate::decide::{Assignment, Solver, Split};
use crate::expr::{Kind, Marks, Roots, TermId, Terms, Value};
use crate::isa::{BinaryOp, Reg};

const MOST_SELECTORS: usize = 24;
/// A value that differs between more virtual states than this stays a term.
const MOST_STATES: u32 = 16;
/// The largest term, as a tree, that is looked into.
const LARGEST_TERM: usize = 256;
/// How much of the current frame is searched for copies of merged values.
const FRAME_BYTES: u64 = 512;

fn is_small(terms: &Terms, value: Value) -> bool {
    value.term().is_none_or(|term| terms.size(term) <= LARGEST_TERM)
}

/// The two members of one merge.
pub struct Member {
    selector: TermId,
    /// For false and for true: how the witness was, to fork back with no query.
    witnesses: [Assignment; 2],
    /// The words of memory that hold if-then-else terms over the selector.
    words: Vec<u64>,
}

impl Member {
    pub fn new(
        solver: &Solver,
        selector: TermId,
        mut witnesses: [Assignment; 2],
        words: Vec<u64>,
    ) -> Self {
        // Terms hold the condition itself, never its negation.
        let Some((Value::Term(selector), 1)) =
            solver.terms.with_constant(Value::Term(selector), BinaryOp::Xor)
        else {
            return Self { selector, witnesses, words };
        };
        witnesses.reverse();
        Self { selector, witnesses, words }
    }
}

/// Oldest first. None on a path that has never had one.
#[derive(Clone, Default)]
pub struct Members(Option<Rc<Vec<Rc<Member>>>>);

impl Members {
    fn all(&self) -> &[Rc<Member>] {
        self.0.as_ref().map_or(&[], |members| members)
    }

    fn find(&self, selector: TermId) -> Option<&Rc<Member>> {
        self.all().iter().find(|member| member.selector == selector)
    }

    pub fn add(&mut self, member: impl Into<Rc<Member>>) {
        let member = member.into();
        let members = Rc::make_mut(self.0.get_or_insert_default());
        members.retain(|old| old.selector != member.selector);
        members.drain(..members.len().saturating_sub(MOST_SELECTORS - 1));
        members.push(member);
    }

    pub fn absorb(&mut self, other: &Self) {
        for member in other.all() {
            if self.find(member.selector).is_none() {
                self.add(member.clone());
            }
        }
    }

    /// Whether `value` is concrete in each of a few virtual states.
    pub fn make_concrete(&self, terms: &Terms, value: Value) -> bool {
        is_small(terms, value) && self.states(terms, value, &mut None).is_some()
    }

    /// The selector to fork on first, to make `value` concrete.
    fn deciding(&self, terms: &Terms, value: Value) -> Option<Rc<Member>> {
        let mut first = None;
        is_small(terms, value).then(|| self.states(terms, value, &mut first))?.and(first)
    }

    /// How many virtual states `value` tells apart, if it is concrete in each and they are few.
    /// `first` is set to the outermost selector.
    fn states(&self, terms: &Terms, value: Value, first: &mut Option<Rc<Member>>) -> Option<u32> {
        let Value::Term(term) = value else { return Some(1) };
        if let Some(member) = self.find(term) {
            first.get_or_insert_with(|| member.clone());
            return Some(2);
        }
        let node = terms.node(term);
        let mut states = |at: usize| self.states(terms, node.operands[at], first);
        let count = match node.kind {
            Kind::Input(_) | Kind::Lazy => return None,
            Kind::Select => states(0)? / 2 * (states(1)? + states(2)?),
            _ => states(0)? * states(1)? * states(2)?,
        };
        (count <= MOST_STATES).then_some(count)
    }
}

impl Roots for Members {
    fn mark(&self, marks: &mut Marks) {
        self.all().iter().for_each(|member| marks.term(member.selector));
    }
}

impl Machine {
    /// A value that is about to decide a branch or an address. If it is concrete in each virtual
    /// state, the path forks until it is concrete here.
    #[inline]
    pub(super) fn unmerge(&mut self, value: Value) -> Step<Value> {
        match value {
            Value::Term(_) if self.hart().members.0.is_some() => self.fork_actively(value),
            _ => Ok(value),
        }
    }

    #[inline(never)]
    fn fork_actively(&mut self, mut value: Value) -> Step<Value> {
        loop {
            let specialised = self.specialise(value);
            if std::mem::replace(&mut value, specialised) != specialised {
                self.restore();
            }
            let Some(member) = self.hart().members.deciding(&self.solver.terms, value) else {
                return Ok(value);
            };
            match self.solver.split_with(member.selector, &member.witnesses) {
                Split::Implied(side) => self.solver.note_implied(member.selector, side),
                split => return Err(Self::fork(split, Cause::Members)),
            }
        }
    }

    fn specialise(&mut self, value: Value) -> Value {
        if is_small(&self.solver.terms, value) { self.solver.specialise(value) } else { value }
    }

    /// Puts back the values of the members that the path has come down to, so that what follows
    /// runs on the fast path. A copy that is missed is still right, and is resolved when it is
    /// used.
    fn restore(&mut self) {
        self.footprint.note(|| Touch::Unknown);
        for register in Reg::all() {
            let (value, tag) =
                (self.specialise(self.hart().get(register)), self.hart().tag(register));
            self.core.hart.set(register, value);
            self.core.hart.set_tag(register, tag);
        }
        let members = self.hart().members.all().iter().cloned();
        let (settled, open): (Vec<_>, Vec<_>) =
            members.partition(|member| self.solver.recall(member.selector).is_some());
        self.core.hart.members.0 = Some(Rc::new(open));
        let frame = match (self.hart().get(Reg::SP), self.caller()) {
            (Value::Known(sp), Some((_, top))) => sp & !7..top.min(sp.saturating_add(FRAME_BYTES)),
            _ => 0..0,
        };
        let merged = settled.iter().flat_map(|member| member.words.iter().copied());
        for address in merged.chain(frame.step_by(8)) {
            let old = self.core.memory.word(address);
            let new = old.map(|byte| match byte {
                Byte::Of(term, index) => match self.specialise(Value::Term(term)) {
                    Value::Known(word) => Byte::Known((word >> (8 * index)) as u8),
                    Value::Term(term) => Byte::Of(term, index),
                },
                known => known,
            });
            if new != old {
                let shadow = self.core.memory.shadow(address);
                self.put_word(address, &new);
                self.core.memory.set_shadow(address, shadow);
            }
        }
    }
}
