//! What the SMT solver has said about each question, on any path.
//!
//! A refutation is kept as the few constraints that it needed, so it serves every path that has
//! them. A model is tried again as a witness, and checked like any other.

use hashbrown::{HashMap, HashSet};

use super::{Answer, Assignment, Literal, Solver};
use crate::expr::InputId;
use crate::tuning::TUNING;

#[derive(Default)]
struct Entry {
    refutations: Vec<Vec<Literal>>,
    models: Vec<Assignment>,
}

#[derive(Default)]
pub struct Cache(HashMap<Literal, Entry>);

fn keep<T>(list: &mut Vec<T>, item: T) {
    list.truncate(TUNING.ladder.cached_answers - 1);
    list.insert(0, item);
}

impl Cache {
    fn entry(&mut self, question: Literal) -> &mut Entry {
        if self.0.len() >= TUNING.ladder.cached_questions {
            self.0.clear();
        }
        self.0.entry(question).or_default()
    }

    pub fn add_refutation(&mut self, question: Literal, mut core: Vec<Literal>) {
        core.retain(|&literal| literal != question);
        keep(&mut self.entry(question).refutations, core);
    }

    pub fn add_model(&mut self, question: Literal, model: Assignment) {
        keep(&mut self.entry(question).models, model);
    }
}

impl Solver {
    /// `known` are the literals of the question's slice.
    pub(super) fn ask_cache(&mut self, question: Literal, known: &[Literal]) -> Answer {
        let Some(entry) = self.cache.0.get(&question) else { return Answer::Unknown };
        let known: HashSet<Literal> = known.iter().copied().collect();
        if entry.refutations.iter().any(|core| core.iter().all(|literal| known.contains(literal))) {
            return Answer::Infeasible;
        }
        for model in entry.models.clone() {
            if let answer @ Answer::Feasible(_) = self.try_model(question, &model) {
                return answer;
            }
        }
        Answer::Unknown
    }

    pub(super) fn try_model(&mut self, question: Literal, model: &[(InputId, u64)]) -> Answer {
        for &(input, value) in model {
            if self.facts.set_of_input(&self.terms, input).contains(value) {
                self.facts.witness.try_value(input, value);
            }
        }
        self.conclude_trial(question)
    }
}
