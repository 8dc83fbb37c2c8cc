//! A proof about all inputs ends the work of every thread. But the prover that has made it leaves
//! few tests, so the others first get a while to cover what it did.

use std::sync::OnceLock;

use crate::engine::Shared;
use crate::machine::Covered;
use crate::strategy::{Proof, Prover};
use crate::tuning::TUNING;

/// One team's view.
pub struct Proofs<'a> {
    /// What all threads go by.
    public: &'a OnceLock<Proof>,
    /// What this one does. It changes only between turns, so a checkpoint is of one moment.
    known: Option<&'a Proof>,
    /// The team's own, what has no test yet, and the team's work at which it is made public anyway.
    pending: Option<(Proof, Vec<Covered>, u64)>,
    /// That one, once the team has ended while other threads may yet make those tests.
    private: Option<Proof>,
}

impl<'a> Proofs<'a> {
    pub fn new(public: &'a OnceLock<Proof>) -> Self {
        Self { public, known: None, pending: None, private: None }
    }

    pub fn get(&self) -> Option<&Proof> {
        self.known.or(self.private.as_ref())
    }

    /// The team has `spent` so much.
    pub fn take_from(&mut self, prover: &Prover, spent: u64) {
        if let Some(proof) = prover.proof() {
            tracing::debug!(target: "turns", "the closer has accounted for every input");
            let until = spent + TUNING.schedule.after_proof;
            self.pending = Some((proof, prover.coverage().items().collect(), until));
        }
    }

    pub fn update(&mut self, shared: &Shared, spent: u64) {
        self.known = self.public.get();
        let Some((_, untested, until)) = &mut self.pending else { return };
        let book = shared.book();
        untested.retain(|item| !book.coverage.has(item.pc, item.taken));
        if untested.is_empty() || spent >= *until {
            self.publish();
        }
    }

    /// The team has taken its last turn.
    pub fn conclude(&mut self, shared: &Shared) {
        if !shared.is_stopped() {
            self.private = self.pending.take().map(|(proof, ..)| proof);
        }
        self.publish();
    }

    fn publish(&mut self) {
        self.pending.take().into_iter().for_each(|(proof, ..)| _ = self.public.set(proof));
        self.known = self.public.get();
    }
}
