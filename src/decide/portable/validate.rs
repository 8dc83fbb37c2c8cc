//! Conditions that come from a file are checked for all that the solver takes for granted.

use hashbrown::HashMap;

use super::{Conditions, End, Step};
use crate::decide::{Settings, Solver};
use crate::expr::{Domain, Evaluator, Kind, Value};

/// How many links and nodes the check of the witnesses may visit: about a second's worth. Paths
/// share their links, so all of it could take the square of the file's size. [`Solver::import`] is
/// sound with any witness.
const FUEL: u64 = 50_000_000;

fn require(holds: bool, otherwise: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(otherwise) }
}

impl Step {
    fn is_well_formed(&self) -> bool {
        match *self {
            Self::Input(domain, _) => domain == Domain::new(domain.low, domain.high, domain.step),
            Self::Lookup(..) => true,
            Self::Operation(kind, _) => match kind {
                Kind::Binary(_) | Kind::Select | Kind::Float(_) | Kind::FloatFlags(_) => true,
                Kind::Extract { low, bits } => bits > 0 && low.saturating_add(bits) <= 64,
                Kind::SignExtend(bits) | Kind::Concat(bits) => (1..64).contains(&bits),
                Kind::Input(_) | Kind::Lookup(_) | Kind::Lazy => false,
            },
        }
    }
}

impl Conditions {
    /// Checks the steps, the links and the witnesses. The error says what is wrong.
    pub fn validate(&self) -> Result<(), &'static str> {
        let mut solver = Solver::new(Settings::default());
        let values = self.validate_steps(&mut solver)?;
        let has_links = self.literals.holds(self.ends.iter().map(|end| end.0))
            && self.witnesses.holds(self.ends.iter().map(|end| end.1));
        require(has_links, "a link is missing, or follows no earlier one")?;
        for (step, _) in self.literals.items() {
            let value = *values.get(step as usize).ok_or("a link names no step")?;
            require(solver.terms.range(value).is_boolean(), "a condition is not a boolean")?;
        }
        self.validate_ends(&solver, &values)
    }

    /// Returns each step's value.
    fn validate_steps(&self, solver: &mut Solver) -> Result<Vec<Value>, &'static str> {
        let mut built = HashMap::new();
        let mut validate = |(at, step): (usize, &Step)| {
            require(step.is_well_formed(), "a step has an impossible kind, width or domain")?;
            require(step.children().all(|child| child < at), "an operand is no earlier step")?;
            if let Step::Operation(Kind::Select, [condition, ..]) = *step {
                let condition = condition.term().map_or(condition, |it| built[&it.index()]);
                require(solver.terms.range(condition).is_boolean(), "a choice is on no boolean")?;
            }
            Ok(solver.build(&self.steps, at, &mut built))
        };
        self.steps.iter().enumerate().map(&mut validate).collect()
    }

    fn validate_ends(&self, solver: &Solver, values: &[Value]) -> Result<(), &'static str> {
        let (terms, guesses) = (&solver.terms, solver.facts.witness.values());
        let (mut model, mut evaluator, mut visits) = (guesses.to_vec(), Evaluator::default(), 0);
        let input = |step: u32| terms.as_input(values.get(step as usize)?.term()?);
        for (step, value) in self.witnesses.items() {
            let input = input(step).ok_or("a witness names no input")?;
            require(terms.domain(input).contains(value), "a witness is outside its domain")?;
        }
        for &End(last, witness, _) in &self.ends {
            if visits + terms.visits() > FUEL {
                break;
            }
            let entry = |(step, value)| Some((input(step)?.index(), value));
            let assigned: Vec<_> = self.witnesses.list(witness).filter_map(entry).collect();
            assigned.iter().for_each(|&(input, value)| model[input] = value);
            visits += assigned.len() as u64;
            evaluator.forget();
            for (step, holds) in self.literals.list(last) {
                if visits + terms.visits() > FUEL {
                    break;
                }
                let value = values[step as usize];
                visits += 1 + value.term().map_or(0, |term| terms.size(term).min(48)) as u64;
                let is_true = evaluator.value(terms, &model, value) != 0;
                require(is_true == holds, "a witness does not satisfy its condition")?;
            }
            assigned.into_iter().for_each(|(input, _)| model[input] = guesses[input]);
        }
        Ok(())
    }
}
