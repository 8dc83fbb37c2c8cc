//! What it takes to compare two states: proofs of claims, and a hash of values that does not depend
//! on when their inputs were drawn.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::quality::{FixedState, FoldHasher};
use hashbrown::HashMap;

use super::{Literal, Solver, Split};
use crate::expr::{Inputs, Kind, Roots, TermId, Value};

/// A hash of 128 bits, so that no run has states enough for two to collide.
pub struct Fingerprint([FoldHasher<'static>; 2]);

impl Default for Fingerprint {
    fn default() -> Self {
        static SEEDS: [FixedState; 2] = [
            FixedState::with_seed(0x243f_6a88_85a3_08d3),
            FixedState::with_seed(0x1319_8a2e_0370_7344),
        ];
        Self(SEEDS.each_ref().map(BuildHasher::build_hasher))
    }
}

impl Hasher for Fingerprint {
    fn write(&mut self, bytes: &[u8]) {
        self.0.iter_mut().for_each(|half| half.write(bytes));
    }

    fn finish(&self) -> u64 {
        self.0[0].finish()
    }
}

impl Solver {
    /// Whether the path implies a boolean, or None if that took too long. If it does not, the witness
    /// now shows so.
    pub fn proves(&mut self, claim: Value) -> Option<bool> {
        let (Value::Term(term), 1..) = (claim, self.example(claim)) else {
            return Some(self.example(claim) != 0);
        };
        match self.split(term) {
            Split::Implied(side) => Some(side),
            Split::Both([refutation, _]) => {
                self.lean_to(&refutation);
                Some(false)
            }
            Split::Undecided(..) => None,
        }
    }

    /// The booleans that the path has assumed after its first `count`.
    pub fn assumed_since(&mut self, count: usize) -> Vec<Value> {
        let terms = &mut self.terms;
        let boolean = |&Literal { term, holds }: &Literal| match holds {
            true => Value::Term(term),
            false => terms.not(Value::Term(term)),
        };
        self.facts.path[count..].iter().map(boolean).collect()
    }

    /// Whether all the terms that it holds are about inputs that every path has from the start.
    pub fn is_timeless(&self, holder: &impl Roots) -> bool {
        let is_declared = |input| self.terms.is_declared(input);
        let is_timeless = |term| {
            !self.terms.is_lazy(term) && self.terms.inputs_of(term).into_iter().all(is_declared)
        };
        self.terms.held_by(holder).into_iter().all(is_timeless)
    }

    /// Adds the terms, with all that the path has assumed of them and of the declared inputs. Two
    /// paths give the same if they agree in that but for the names of other inputs.
    pub fn fingerprint(&self, terms: &[TermId], mut print: Fingerprint) -> u128 {
        let store = &self.terms;
        let declared = store.declared().map(|input| store.input(input));
        let mut roots: Vec<TermId> = terms.iter().copied().chain(declared).collect();
        let below = store.postorder(roots.iter().copied(), |_| false);
        let inputs: Inputs = below.into_iter().filter_map(|term| store.as_input(term)).collect();
        for at in self.slice_of(inputs.to_vec()).constraints {
            let Literal { term, holds } = self.facts.constraint(at).literal;
            holds.hash(&mut print);
            roots.push(term);
        }
        let mut numbers: HashMap<TermId, usize> = HashMap::new();
        for term in store.postorder(roots.iter().copied(), |_| false) {
            let node = store.node(term);
            node.operands
                .map(|it| it.term().map(|child| numbers[&child]).ok_or(it.known()))
                .hash(&mut print);
            std::mem::discriminant(&node.kind).hash(&mut print);
            match node.kind {
                Kind::Input(input) => {
                    let intervals = self.facts.set_of_input(store, input).intervals();
                    (store.is_declared(input).then_some(input), intervals.len()).hash(&mut print);
                    intervals.iter().for_each(|it| (it.low, it.high, it.stride).hash(&mut print));
                }
                Kind::Lookup(table) => store.table(table).hash(&mut print),
                kind => kind.hash(&mut print),
            }
            numbers.insert(term, numbers.len());
        }
        (roots.iter().map(|root| numbers[root]).collect::<Vec<_>>(), terms.len()).hash(&mut print);
        u128::from(print.0[0].finish()) << 64 | u128::from(print.0[1].finish())
    }
}
