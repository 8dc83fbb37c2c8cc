//! Questions with floating point in them: intervals refute, and a search finds witnesses. What is
//! left goes to the SMT solver as a circuit, which can take it seconds.

mod interval;
mod propagate;
mod search;
#[cfg(test)]
mod tests;

use super::slice::Slice;
use super::{Answer, Literal, Solver};
use crate::expr::Kind;

impl Solver {
    pub(super) fn ask_floats(&mut self, question: Literal, slice: &Slice) -> Answer {
        if !self.terms.has_floats() {
            return Answer::Unknown;
        }
        let constraints = slice.constraints.iter().map(|&at| self.facts.constraint(at).literal);
        let literals: Vec<Literal> = constraints.chain([question]).collect();
        let order = self.terms.postorder(literals.iter().map(|it| it.term), |_| false);
        if !order.iter().any(|&term| matches!(self.terms.node(term).kind, Kind::Float(_))) {
            Answer::Unknown
        } else if propagate::refutes(self, &literals, &order) {
            Answer::Infeasible
        } else {
            let model = search::witness(self, &literals, &order);
            model.map_or(Answer::Unknown, |model| self.try_model(question, &model))
        }
    }
}
