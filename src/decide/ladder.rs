//! The order in which the layers are asked, cheapest first.

use std::time::Instant;

use super::derive::{self, Deriver, Outcome, Precision, Source};
use super::facts::{Change, Tie};
use super::repair::nearest;
use super::slice::Slice;
use super::{
    Answer, Assignment, Assumption, Cut, Layer, Literal, Mode, Settings, Solver, Split, smt,
};
use crate::expr::{TermId, Value};
use crate::tuning::TUNING;

/// The cuts for false and for true, if the value sets could express them.
type Cuts = [Option<Cut>; 2];

/// Returns from the function if `layer` is on and `answer` settles the question.
macro_rules! rung {
    ($solver:ident, $layer:expr, $answer:expr) => {
        if $solver.layers.has($layer) {
            match $answer {
                Answer::Unknown => {}
                answer => return ($layer, answer),
            }
        }
    };
}

impl Solver {
    /// The side of `condition` that was assumed or proven earlier on this path.
    pub fn recall(&self, condition: TermId) -> Option<bool> {
        let literal = Literal::new(&self.terms, condition);
        self.facts.truth(literal.term).map(|truth| truth == literal.holds)
    }

    /// A short cut to [`Split::Implied`], for what a loop over few inputs mostly asks. It answers and
    /// counts as [`Solver::split`] would.
    #[inline]
    pub fn implied_plainly(&mut self, condition: TermId) -> Option<bool> {
        let Settings { mode, validate, .. } = self.settings;
        if mode != Mode::Auto || validate || !self.settings.without.is_empty() {
            return None;
        }
        let Literal { term, holds } = Literal::new(&self.terms, condition);
        let sets = Deriver::new(&self.terms, &self.facts, Source::Sets, mode);
        let (layer, side) = match self.facts.truth(term) {
            Some(side) => (Layer::Known, side),
            None => match sets.decide_plainly(term)? {
                Outcome::Always(side, _) => (Layer::Svi, side),
                _ => (Layer::Order, self.relation(term).and_then(|it| self.order.implies(&it))?),
            },
        };
        self.queries.count(layer);
        Some(side == holds)
    }

    /// Which sides of the boolean `condition` are feasible.
    pub fn split(&mut self, condition: TermId) -> Split {
        let literal = Literal::new(&self.terms, condition);
        let mut split = self.climb(literal.term);
        if self.settings.validate {
            self.validate(literal.term, &split);
        }
        if !literal.holds {
            match &mut split {
                Split::Implied(side) | Split::Undecided(side, _) => *side = !*side,
                Split::Both(sides) => sides.swap(0, 1),
            }
        }
        split
    }

    /// `side` of `condition`, which the witness is known to take.
    pub fn witnessed(&self, condition: TermId, side: bool) -> Assumption {
        let literal = Literal::new(&self.terms, condition).on(side);
        Assumption { literal, repair: Assignment::new(), cut: None, boxes: None }
    }

    fn implied(&mut self, layer: Layer, side: bool) -> Split {
        self.queries.count(layer);
        Split::Implied(side)
    }

    fn climb(&mut self, term: TermId) -> Split {
        if self.layers.has(Layer::Known)
            && let Some(side) = self.facts.truth(term)
        {
            return self.implied(Layer::Known, side);
        }
        let (layer, cuts) = match self.ask_sets(term) {
            // The paper's engine drops a set when it stops being exact.
            (_, Outcome::Always(_, Precision::Loose)) if self.settings.mode != Mode::Auto => {
                (None, [None, None])
            }
            (layer, Outcome::Always(side, _)) => return self.implied(layer, side),
            (layer, Outcome::Cuts(cuts, precision)) => {
                ((precision == Precision::Exact).then_some(layer), cuts.map(Some))
            }
            (_, Outcome::Unknown) => (None, [None, None]),
        };
        match (layer, cuts) {
            (Some(layer), [Some(no), Some(yes)]) => {
                let sides = [(false, no), (true, yes)].map(|(holds, cut)| {
                    self.queries.count(layer);
                    self.exactly(Literal { term, holds }, cut)
                });
                Split::Both(sides)
            }
            (_, cuts) if self.layers.has(Layer::Witness) => self.split_from_witness(term, cuts),
            (_, cuts) => self.split_side_by_side(term, cuts),
        }
    }

    /// The value sets' answer: by the SVI rules if they reach an input, else by enumeration.
    pub(super) fn ask_sets(&mut self, term: TermId) -> (Layer, Outcome) {
        let outcome = match self.layers.has(Layer::Svi) {
            true => Deriver::new(&self.terms, &self.facts, Source::Sets, self.settings.mode)
                .decide(term),
            false => Outcome::Unknown,
        };
        let is_final = match &outcome {
            Outcome::Always(..) | Outcome::Cuts(_, Precision::Exact) => true,
            Outcome::Cuts(cuts, _) => {
                cuts.iter().all(|cut| self.terms.as_input(cut.term).is_some())
            }
            Outcome::Unknown => false,
        };
        if !is_final
            && self.layers.has(Layer::Small)
            && let Some(cuts) = self.enumerate_one(term)
        {
            let is_free = self.terms.as_input(cuts[0].term).map(|input| self.facts.tie(input))
                == Some(Tie::Free);
            let precision = if is_free { Precision::Exact } else { Precision::Loose };
            return match cuts.iter().position(|cut| cut.set.is_empty()) {
                Some(empty) => (Layer::Small, Outcome::Always(empty == 0, precision)),
                None => (Layer::Small, Outcome::Cuts(cuts, precision)),
            };
        }
        (Layer::Svi, outcome)
    }

    /// A side that an exact cut shows to be feasible: any member of the cut is a witness.
    fn exactly(&mut self, literal: Literal, cut: Cut) -> Assumption {
        let now = self.example(Value::Term(cut.term));
        let member = nearest(&cut.set, now);
        let repair = match self.terms.as_input(cut.term) {
            _ if member == now => Assignment::new(),
            Some(input) => Assignment::from_slice(&[(input, member)]),
            None => {
                let bytes =
                    derive::bytes_of(&self.terms, cut.term).expect("an exact root is a word");
                bytes.into_iter().zip(member.to_le_bytes().map(u64::from)).collect()
            }
        };
        Assumption { literal, repair, cut: Some(cut), boxes: None }
    }

    /// The witness takes one side, so only the other is in question.
    fn split_from_witness(&mut self, term: TermId, [no, yes]: Cuts) -> Split {
        if self.layers.has(Layer::Order)
            && let Some(side) =
                self.relation(term).and_then(|relation| self.order.implies(&relation))
        {
            return self.implied(Layer::Order, side);
        }
        let side = self.example(Value::Term(term)) != 0;
        let (cut, other_cut) = if side { (yes, no) } else { (no, yes) };
        let literal = Literal { term, holds: side };
        let taken = Assumption { literal, repair: Assignment::new(), cut, boxes: None };
        let other = self.ask(literal.on(false), other_cut);
        if !matches!(other, Err(Answer::Infeasible)) {
            self.queries.count(Layer::Witness);
        }
        self.combine(side, taken, other)
    }

    /// As in the paper, each side is a question of its own, the false one first.
    fn split_side_by_side(&mut self, term: TermId, [no, yes]: Cuts) -> Split {
        let literal = Literal { term, holds: true };
        let first = self.ask(literal.on(false), no);
        if let Err(Answer::Infeasible) = first {
            return Split::Implied(true);
        }
        match (first, self.ask(literal, yes)) {
            (_, Err(Answer::Infeasible)) => Split::Implied(false),
            (Ok(no), yes) => self.combine(false, no, yes),
            (no, Ok(yes)) => self.combine(true, yes, no),
            _ => {
                let side = self.example(Value::Term(term)) != 0;
                Split::Undecided(side, self.witnessed(term, side))
            }
        }
    }

    fn combine(
        &mut self,
        side: bool,
        taken: Assumption,
        other: Result<Assumption, Answer>,
    ) -> Split {
        match other {
            Ok(other) => Split::Both(if side { [other, taken] } else { [taken, other] }),
            Err(Answer::Infeasible) => {
                self.facts.record(Change::Truth(taken.literal.term, Some(side)));
                Split::Implied(side)
            }
            Err(_) => Split::Undecided(side, taken),
        }
    }

    fn ask(&mut self, literal: Literal, cut: Option<Cut>) -> Result<Assumption, Answer> {
        if self.layers.has(Layer::Boxes)
            && let boxes @ Some(_) = self.box_within(literal)
        {
            self.queries.count(Layer::Boxes);
            return Ok(Assumption { literal, repair: Assignment::new(), cut, boxes });
        }
        self.has_put_off = false;
        let (layer, answer) = self.search(literal, cut.as_ref());
        if !self.has_put_off {
            self.queries.count(layer);
        }
        match answer {
            Answer::Feasible(repair) => Ok(Assumption { literal, repair, cut, boxes: None }),
            other => Err(other),
        }
    }

    /// Looks for a witness of `question`, or a refutation.
    fn search(&mut self, question: Literal, cut: Option<&Cut>) -> (Layer, Answer) {
        self.effort += self.terms.size(question.term).min(TUNING.ladder.large) as u64 / 256;
        let relation = self.relation(question.term);
        // An input that nothing else constrains can usually just be moved.
        let has_free_input = relation.iter().flat_map(|relation| &relation.sum).any(|(atom, _)| {
            self.terms.as_input(atom.term).is_some_and(|input| self.facts.tie(input) == Tie::Free)
        });
        if has_free_input {
            rung!(self, Layer::Repair, {
                self.steer(question.term, question.holds.into());
                self.conclude_trial(question)
            });
        }
        if let Some(relation) = &relation {
            rung!(self, Layer::Order, self.ask_order(question, relation));
        }
        rung!(self, Layer::Bounds, self.ask_bounds(question));
        if self.terms.size(question.term) > TUNING.ladder.deep {
            rung!(self, Layer::Small, self.ask_joint(question, &self.slice(question)));
        }
        rung!(self, Layer::Repair, {
            if let Some(Cut { term, set }) = cut {
                let now = self.example(Value::Term(*term));
                self.steer(*term, nearest(set, now));
            }
            self.repair(question)
        });
        let slice = self.slice(question);
        rung!(self, Layer::Small, self.ask_joint(question, &slice));
        if let Some(relation) = &relation {
            rung!(self, Layer::Linear, self.ask_linear(question, relation, &slice));
        }
        let known = match self.settings.mode {
            Mode::Auto => self.literals(&slice),
            _ => self.facts.path.clone(),
        };
        rung!(self, Layer::Cache, self.ask_cache(question, &known));
        rung!(self, Layer::Linear, self.ask_residues(question));
        rung!(self, Layer::Linear, self.ask_ring(question, &slice));
        rung!(self, Layer::Bounds, self.ask_all_bounds(question));
        rung!(self, Layer::Small, self.enumerate_all(question, &slice));
        rung!(self, Layer::Sweep, self.sweep(question, &slice));
        rung!(self, Layer::Floats, self.ask_floats(question, &slice));
        self.has_put_off = self.allowance == Some(0);
        (
            Layer::Smt,
            if self.has_put_off { Answer::Unknown } else { self.ask_smt(question, known, &slice) },
        )
    }

    fn ask_smt(&mut self, question: Literal, mut literals: Vec<Literal>, slice: &Slice) -> Answer {
        literals.push(question);
        let caches = self.layers.has(Layer::Cache);
        match self.check(&literals, slice) {
            smt::Outcome::Satisfiable(model) => {
                let answer = self.try_model(question, &model);
                debug_assert!(
                    matches!(answer, Answer::Feasible(_)),
                    "a model satisfies its formula"
                );
                if caches {
                    self.cache.add_model(question, model);
                }
                answer
            }
            smt::Outcome::Unsatisfiable(core) => {
                if caches {
                    self.cache.add_refutation(question, core);
                }
                Answer::Infeasible
            }
            smt::Outcome::Paused => {
                self.has_put_off = true;
                Answer::Unknown
            }
            smt::Outcome::TimedOut => Answer::Unknown,
        }
    }

    fn check(&mut self, literals: &[Literal], slice: &Slice) -> smt::Outcome {
        let deadline =
            self.settings.deadline.clone().unwrap_or_default().within(self.settings.timeout);
        let (before, started) = (self.smt.effort(), Instant::now());
        let outcome =
            self.smt.check(&mut self.terms, literals, &slice.inputs, deadline, self.allowance);
        self.smt_time += started.elapsed();
        let effort = self.smt.effort() - before;
        self.effort += effort;
        self.allowance = self.allowance.map(|left| left.saturating_sub(effort));
        outcome
    }

    /// Checks a refutation against the SMT solver, on the whole path condition as it was assumed.
    /// Feasible sides are checked when they are assumed.
    fn validate(&mut self, term: TermId, split: &Split) {
        if let Split::Implied(side) = *split {
            let literals = [&self.facts.path[..], &[Literal { term, holds: !side }]].concat();
            let allowance = self.allowance.take();
            let outcome = self.check(&literals, &Slice { inputs: vec![], constraints: vec![] });
            self.allowance = allowance;
            let is_feasible = matches!(outcome, smt::Outcome::Satisfiable(_));
            assert!(!is_feasible, "validation failed: a side called infeasible has a model");
        }
    }
}
