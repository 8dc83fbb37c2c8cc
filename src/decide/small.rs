//! Small domains: where there are few values, try them all.
//!
//! Enumeration does not care what the operations are, so it settles table lookups, hashes of a
//! byte and floating point alike. On one input it yields an exact value set for each side.

use std::rc::Rc;

use bitvec::vec::BitVec;
use hashbrown::HashMap;

use super::derive::{Deriver, Source};
use super::{Cut, Mode, Set, Solver};
use crate::expr::{Circuit, Domain, InputId, Inputs, LANES, TermId, Terms, Value};
use crate::isa::{BinaryOp, Values};
use crate::tuning::TUNING;

/// For conditions over one small input: where in its whole domain each is false, and true.
#[derive(Default)]
pub struct TruthTables(HashMap<TermId, [Set; 2]>);

/// Every combination of some terms' values, the first term's changing fastest.
pub(super) struct Grid {
    pub terms: Vec<TermId>,
    values: Vec<Vec<u64>>,
}

impl Grid {
    fn new<'a>(axes: impl IntoIterator<Item = (TermId, &'a Set)>, most: u64) -> Option<Self> {
        let axes: Vec<_> = axes.into_iter().collect();
        let points =
            axes.iter().fold(1, |points: u64, (_, set)| points.saturating_mul(set.count()));
        (points <= most).then(|| {
            let (terms, values) =
                axes.iter().map(|(term, set)| (*term, set.values().collect::<Vec<_>>())).unzip();
            Self { terms, values }
        })
    }

    pub fn points(&self) -> usize {
        self.values.iter().map(Vec::len).product()
    }

    /// What the term of one axis is at each of these points.
    pub fn values_at<'a>(&'a self, axis: usize, points: &'a [u32]) -> impl Iterator<Item = u64> {
        let period = self.values[..axis].iter().map(Vec::len).product::<usize>() as u32;
        let values = &self.values[axis];
        points.iter().map(move |point| values[(point / period % values.len() as u32) as usize])
    }

    /// Runs `circuit` on batches of points, and shows it to `visit` with the count of lanes in use.
    fn run(&self, terms: &Terms, circuit: &mut Circuit, mut visit: impl FnMut(&Circuit, usize)) {
        let points = self.points();
        for start in (0..points).step_by(LANES) {
            let mut period = 1;
            for (axis, values) in self.values.iter().enumerate() {
                let (mut at, mut phase) = (start / period % values.len(), start % period);
                for lane in circuit.variable(axis) {
                    *lane = values[at];
                    phase += 1;
                    if phase == period {
                        (at, phase) = (if at + 1 == values.len() { 0 } else { at + 1 }, 0);
                    }
                }
                period *= values.len();
            }
            circuit.run(terms);
            visit(circuit, LANES.min(points - start));
        }
    }
}

impl Solver {
    fn open_inputs(&self, term: TermId) -> Inputs {
        let mut inputs = self.terms.inputs_of(term);
        inputs.retain(|input| !self.pinned(*input));
        inputs
    }

    pub(super) fn grid_of_inputs(&self, inputs: &[InputId], most: u64) -> Option<Grid> {
        let axis = |&input| (self.terms.input(input), self.facts.set_of_input(&self.terms, input));
        Grid::new(inputs.iter().map(axis), most)
    }

    /// What it may cost to enumerate a circuit, if the `least` is allowed for any.
    pub(super) fn allowance(circuit: &Circuit, least: u64) -> u64 {
        let tuning = &TUNING.small;
        least * (1 + tuning.hard_step * (circuit.hard_steps() as u64).min(tuning.hard_steps))
    }

    pub(super) fn note_enumeration(&self, work: u64) {
        self.terms.note_visits((work / TUNING.small.work_per_visit) as usize);
    }

    /// The values of `outputs` at every point, one column for each.
    fn columns(&self, outputs: &[Value], grid: &Grid) -> Option<Vec<Vec<u64>>> {
        let mut circuit =
            Circuit::new(&self.terms, outputs, &grid.terms, self.facts.witness.values());
        let work = (circuit.steps() * grid.points()) as u64;
        if work > Self::allowance(&circuit, TUNING.small.table_work) {
            return None;
        }
        self.note_enumeration(work);
        let mut columns = vec![Vec::with_capacity(grid.points()); outputs.len()];
        grid.run(&self.terms, &mut circuit, |circuit, lanes| {
            for (index, column) in columns.iter_mut().enumerate() {
                column.extend_from_slice(&circuit.output(index)[..lanes]);
            }
        });
        Some(columns)
    }

    /// For a condition with one open input of few values: its cuts for false and for true, either
    /// of which may be empty.
    pub(super) fn enumerate_one(&mut self, condition: TermId) -> Option<[Cut; 2]> {
        let inputs = self.terms.inputs_of(condition);
        let mut open = inputs.iter().filter(|&&input| !self.pinned(input));
        let input = *open.next().unwrap_or(&inputs[0]);
        if open.next().is_some() {
            return None;
        }
        let term = self.terms.input(input);
        let set = self.facts.set_of_input(&self.terms, input);
        let sides = if inputs.len() == 1 && self.terms.domain(input) == Domain::BYTE {
            if !self.truth_tables.0.contains_key(&condition) {
                let table = self.partition(condition, term, &Set::range(0, 255))?;
                self.truth_tables.0.insert(condition, table);
            }
            self.truth_tables.0[&condition].each_ref().map(|side| side.intersect(set))
        } else {
            self.partition(condition, term, set)?
        };
        Some(sides.map(|set| Cut { term, set: Rc::new(set) }))
    }

    fn partition(&self, condition: TermId, input: TermId, set: &Set) -> Option<[Set; 2]> {
        let grid = Grid::new([(input, set)], TUNING.small.values)?;
        let truths = self.columns(&[Value::Term(condition)], &grid)?.remove(0);
        let holds: BitVec = truths.into_iter().map(|truth| truth != 0).collect();
        let value = |index: usize| grid.values[0][index];
        Some([
            Set::from_sorted(holds.iter_zeros().map(value)),
            Set::from_sorted(holds.iter_ones().map(value)),
        ])
    }

    /// An upper bound on the set of `term`.
    fn superset(&self, term: TermId) -> Set {
        let mut deriver = Deriver::new(&self.terms, &self.facts, Source::Sets, Mode::Auto);
        let Domain { low, high, step } = self.range(Value::Term(term)).domain();
        let set = deriver.tuple(Value::Term(term)).set;
        if set.count() <= TUNING.small.entries {
            set.intersect(&Set::strided(low, high, step))
        } else {
            Set::strided(low, high, step)
        }
    }

    /// Terms with at most `most` joint values that determine `values`, with a superset for each:
    /// the inputs if they will do, or else the highest terms that have few values.
    fn keys(&self, values: &[Value], most: u64) -> Option<Vec<(TermId, Set)>> {
        let fits = |keys: &[(TermId, Set)]| {
            keys.iter().fold(1, |points: u64, (_, set)| points.saturating_mul(set.count())) <= most
        };
        let roots = || values.iter().filter_map(|value| value.term());
        if roots().any(|term| self.terms.is_lazy(term)) {
            return None;
        }
        let mut inputs: Inputs = roots().flat_map(|term| self.open_inputs(term)).collect();
        inputs.sort_unstable_by_key(|&input| {
            self.terms.structural_hash(Value::Term(self.terms.input(input)))
        });
        inputs.dedup();
        let key =
            |input| (self.terms.input(input), self.facts.set_of_input(&self.terms, input).clone());
        let mut keys: Vec<_> = inputs.into_iter().take(17).map(key).collect();
        if fits(&keys) {
            return Some(keys);
        }
        keys.clear();
        let mut work: Vec<TermId> = roots().collect();
        for _ in 0..64 {
            let Some(term) = work.pop() else { return fits(&keys).then_some(keys) };
            let set = self.superset(term);
            if set.count() > most {
                if self.terms.as_input(term).is_some() {
                    break;
                }
                work.extend(self.terms.node(term).children());
            } else if keys.iter().all(|&(key, _)| key != term) {
                keys.push((term, set));
            }
        }
        None
    }

    /// At most `most` values in ascending order, among which are all that `value` can take.
    pub fn candidates(&self, value: Value, most: u64) -> Option<Vec<u64>> {
        let Value::Term(term) = value else { return Some(vec![value.known()?]) };
        let set = self.superset(term);
        let direct = || (set.count() <= most).then(|| set.values().collect());
        let evaluated = || {
            let keys = self.keys(&[value], most)?;
            let grid = Grid::new(keys.iter().map(|(term, set)| (*term, set)), most)?;
            let mut values = self.columns(&[value], &grid)?.remove(0);
            values.retain(|&value| set.contains(value));
            values.sort_unstable();
            values.dedup();
            Some(values)
        };
        evaluated().or_else(direct)
    }

    /// `function` of `operands` as lookups in tables, if they have few enough joint values. The
    /// results are right on this path only.
    pub fn tabulate<const IN: usize, const OUT: usize>(
        &mut self,
        operands: [Value; IN],
        mut function: impl FnMut([u64; IN]) -> [u64; OUT],
    ) -> Option<[Value; OUT]> {
        let keys = self.keys(&operands, TUNING.small.entries)?;
        let domains: Vec<Domain> = keys.iter().map(|(_, set)| progression(set)).collect();
        let sets: Vec<Set> = domains.iter().map(|d| Set::strided(d.low, d.high, d.step)).collect();
        let mut grid =
            Grid::new(keys.iter().map(|&(term, _)| term).zip(&sets), TUNING.small.entries)?;
        let (mut index, mut period) = (Value::ZERO, 1);
        for ((values, &term), domain) in grid.values.iter_mut().zip(&grid.terms).zip(domains) {
            values.sort_unstable_by_key(|value| value.wrapping_sub(domain.low));
            let distance = self.terms.offset(Value::Term(term), domain.low.wrapping_neg());
            let position = self.terms.binary(BinaryOp::UDiv, distance, Value::Known(domain.step));
            let scaled = self.terms.scale(position, period);
            index = self.terms.add(index, scaled);
            period *= values.len() as u64;
        }
        let columns = self.columns(&operands, &grid)?;
        let at = |point: usize| function(std::array::from_fn(|operand| columns[operand][point]));
        let rows: Vec<[u64; OUT]> = (0..grid.points()).map(at).collect();
        Some(std::array::from_fn(|result| {
            let entries: Vec<u64> = rows.iter().map(|row| row[result]).collect();
            match entries.iter().all(|&entry| entry == entries[0]) {
                true => Value::Known(entries[0]),
                false => self.terms.lookup(index, &entries),
            }
        }))
    }
}

/// One progression that covers `set`.
fn progression(set: &Set) -> Domain {
    match set.intervals() {
        [only] => Domain::new(only.low, only.high, only.stride),
        _ => super::bounds::hull(set).domain(),
    }
}
