//! Loops that go round for as long as the input says, over three variables with few enough states.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::Task;

const MOST_STATES: usize = 6000;

type Wrap = fn(i64) -> i64;

const TYPES: [(&str, Wrap); 5] = [
    ("int", |it| (it as i32).into()),
    ("int", |it| (it as i32).into()),
    ("long", |it| it),
    ("unsigned char", |it| (it as u8).into()),
    ("signed char", |it| (it as i8).into()),
];

type State = [i64; 3];
type States = BTreeSet<State>;

/// A coefficient for each variable, and a constant.
#[derive(Clone, Copy)]
struct Sum(State, i64);

impl Sum {
    fn of(self, state: State) -> i64 {
        (0..3).fold(self.1, |sum, at| sum.wrapping_add(self.0[at].wrapping_mul(state[at])))
    }

    fn text(self) -> String {
        let terms =
            (0..3).filter(|&at| self.0[at] != 0).map(|at| format!("{}L * v{at} + ", self.0[at]));
        format!("({}{}L)", terms.collect::<String>(), self.1)
    }
}

#[derive(Clone, Copy)]
enum Condition {
    Any,
    Negative(Sum),
    Nonzero(Sum),
    Odd(Sum),
}

impl Condition {
    fn allows(self, state: State, side: bool) -> bool {
        match self {
            Self::Any => true,
            Self::Negative(sum) => (sum.of(state) < 0) == side,
            Self::Nonzero(sum) => (sum.of(state) != 0) == side,
            Self::Odd(sum) => (sum.of(state) & 1 == 1) == side,
        }
    }

    fn text(self) -> String {
        match self {
            Self::Any => "__VERIFIER_nondet_bool()".into(),
            Self::Negative(sum) => format!("{} < 0", sum.text()),
            Self::Nonzero(sum) => format!("{} != 0", sum.text()),
            Self::Odd(sum) => format!("{} & 1", sum.text()),
        }
    }
}

enum Statement {
    Assign(usize, Sum),
    /// Any value below this power of two.
    Draw(usize, i64),
    If(Condition, [Vec<Self>; 2]),
    While([Condition; 2], Vec<Self>),
    /// Of two variables that are reached through pointers, which are exchanged.
    Swap(usize, usize),
    Assert,
}

fn sum(rng: &mut Rng) -> Sum {
    let mut factors = [0; 3];
    factors[rng.usize(..3)] = [0, 0, -1, 1, -2][rng.usize(..5)];
    factors[rng.usize(..3)] = 1;
    Sum(factors, -rng.i64(0..40))
}

fn condition(rng: &mut Rng) -> Condition {
    let sum = sum(rng);
    [Condition::Any, Condition::Negative(sum), Condition::Nonzero(sum), Condition::Odd(sum)]
        [rng.usize(..4)]
}

fn looping(rng: &mut Rng, depth: u32) -> Statement {
    let (counter, mut body) = (rng.usize(..3), block(rng, depth));
    let own = std::array::from_fn(|at| i64::from(at == counter));
    body.push(Statement::Assign(counter, Sum(own, rng.i64(1..3))));
    let bound = Condition::Negative(Sum(own, -rng.i64(2..200)));
    Statement::While(
        [[Condition::Any, bound], [bound; 2], [Condition::Any; 2]][rng.usize(..3)],
        body,
    )
}

fn block(rng: &mut Rng, depth: u32) -> Vec<Statement> {
    let count = rng.u8(1..3);
    let statement = |_| {
        let target = rng.usize(..3);
        let own = std::array::from_fn(|at| i64::from(at == target));
        match rng.u8(..if depth == 0 { 7 } else { 11 }) {
            0..4 => Statement::Assign(target, Sum(own, rng.i64(-2..4))),
            4 => Statement::Assign(target, Sum([0; 3], rng.i64(0..3))),
            5 => Statement::Assign(target, sum(rng)),
            6 => Statement::Draw(target, 1 << rng.u32(1..4)),
            7..10 => Statement::If(condition(rng), [(); 2].map(|()| block(rng, depth - 1))),
            _ => looping(rng, depth - 1),
        }
    };
    (0..count).map(statement).collect()
}

struct Machine {
    wraps: [Wrap; 3],
    /// The states at the assertion.
    asserted: States,
    fuel: usize,
}

impl Machine {
    /// None if there are too many states.
    fn run(&mut self, block: &[Statement], states: States) -> Option<States> {
        block.iter().try_fold(states, |states, statement| self.step(statement, states))
    }

    fn step(&mut self, statement: &Statement, mut states: States) -> Option<States> {
        self.fuel = self.fuel.checked_sub(1 + states.len())?;
        let wraps = self.wraps;
        let with = |mut state: State, at: usize, value| {
            state[at] = wraps[at](value);
            state
        };
        let such = |states: &States, holds: &dyn Fn(State) -> bool| -> States {
            states.iter().copied().filter(|&it| holds(it)).collect()
        };
        Some(match *statement {
            Statement::Assign(at, sum) => {
                states.iter().map(|&it| with(it, at, sum.of(it))).collect()
            }
            Statement::Draw(at, end) => states
                .iter()
                .flat_map(|&it| (0..end).map(move |value| with(it, at, value)))
                .collect(),
            Statement::If(condition, [ref then, ref otherwise]) => {
                let [yes, no] =
                    [true, false].map(|side| such(&states, &|it| condition.allows(it, side)));
                &self.run(then, yes)? | &self.run(otherwise, no)?
            }
            Statement::While(both, ref body) => {
                let mut new = states.clone();
                while !new.is_empty() {
                    new =
                        self.run(body, such(&new, &|it| both.iter().all(|c| c.allows(it, true))))?;
                    new.retain(|&state| states.insert(state));
                    (states.len() < MOST_STATES).then_some(())?;
                }
                such(&states, &|it| both.iter().any(|c| c.allows(it, false)))
            }
            Statement::Swap(a, b) => {
                states.iter().map(|&it| with(with(it, a, it[b]), b, it[a])).collect()
            }
            Statement::Assert => {
                self.asserted.extend(&states);
                states
            }
        })
    }
}

fn text(block: &[Statement], failure: &str) -> String {
    let statement = |statement: &Statement| match statement {
        Statement::Assign(at, sum) => format!("v{at} = {};\n", sum.text()),
        Statement::Draw(at, end) => format!("v{at} = __VERIFIER_nondet_uchar() % {end};\n"),
        Statement::If(condition, arms) => {
            let [then, otherwise] = arms.each_ref().map(|arm| text(arm, failure));
            format!("if ({}) {{\n{then}}} else {{\n{otherwise}}}\n", condition.text())
        }
        Statement::While([a, b], body) => {
            format!("while (({}) && ({})) {{\n{}}}\n", a.text(), b.text(), text(body, failure))
        }
        Statement::Swap(a, b) => format!("{{ void *p = p{a}; p{a} = p{b}; p{b} = p; }}\n"),
        Statement::Assert => format!("if ({failure}) reach_error();\n"),
    };
    block.iter().map(statement).collect()
}

pub fn task(rng: &mut Rng) -> Option<Task> {
    generate(rng, false)
}

/// The same, with the variables in an array and behind pointers that the loops exchange.
pub fn task_with_pointers(rng: &mut Rng) -> Option<Task> {
    generate(rng, true)
}

fn generate(rng: &mut Rng, has_pointers: bool) -> Option<Task> {
    let mut types = [(); 3].map(|()| TYPES[rng.usize(..TYPES.len())]);
    let mut program = block(rng, 0);
    program.extend((0..rng.u8(1..3)).map(|_| looping(rng, 2)));
    if has_pointers {
        types = [types[0]; 3];
        for statement in &mut program {
            if let Statement::While(_, body) = statement {
                let swap = Statement::Swap(rng.usize(..3), rng.usize(..3));
                body.insert(0, Statement::If(condition(rng), [vec![swap], Vec::new()]));
            }
        }
    }
    match program.last_mut() {
        Some(Statement::While(_, body)) if rng.bool() => body.push(Statement::Assert),
        _ => program.push(Statement::Assert),
    }
    let mut machine =
        Machine { wraps: types.map(|it| it.1), asserted: States::new(), fuel: 20 * MOST_STATES };
    machine.run(&program, States::from([[0; 3]]))?;

    let sum = sum(rng);
    let values: BTreeSet<i64> = machine.asserted.iter().map(|&state| sum.of(state)).collect();
    let (least, most, past) = (*values.first()?, *values.last()?, rng.i64(0..2));
    let some = rng.i64(least..=most);
    let (failure, is_safe) = match rng.u8(..3) {
        0 => (format!(">= {}L", most.checked_add(past)?), past == 1),
        1 => (format!("<= {}L", least.checked_sub(past)?), past == 1),
        _ => (format!("== {some}L"), !values.contains(&some)),
    };
    let declare = |at: usize| {
        let (storage, name) = (["", "", "static "][rng.usize(..3)], types[at].0);
        let array =
            if at == 0 { format!("{storage}{name} cells[3] = {{0}};\n") } else { "".into() };
        match has_pointers {
            true => format!("{array}{name} *p{at} = cells + {at};\n#define v{at} (*p{at})\n"),
            false => format!("{storage}{name} v{at} = 0;\n"),
        }
    };
    let body = text(&program, &format!("{} {failure}", sum.text()));
    let source = format!("void run(void) {{\n{}{body}}}\n", [0, 1, 2].map(declare).concat());
    (machine.asserted.len() > 8).then_some(Task { source, is_safe })
}
