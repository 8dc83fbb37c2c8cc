//! From a path that faults to a finding: where the bug is, and proof by concrete replay.

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use super::concrete::{Run, patience};
use super::scene::{self, Relevant};
use crate::machine::{Checks, Ending, Fault, Kind, Machine, Object, Signal};
use crate::os::{Guest, Input, Launch, NamedValue, StartError};
use crate::program::{Binding, Place};

/// Of a runaway recursion, this many calls are kept at each end.
const CALLS_AT_EACH_END: usize = 256;

/// A program may define these itself, but the bug is where they are called.
const MESSENGERS: [&str; 10] = [
    "abort",
    "exit",
    "_exit",
    "_Exit",
    "raise",
    "__assert_fail",
    "__stack_chk_fail",
    "reach_error",
    "__VERIFIER_error",
    "__VERIFIER_assert",
];

/// A place in the code. An inlined function has a frame of its own.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame {
    /// The address as the ELF file has it, wherever that was loaded.
    pub pc: String,
    pub function: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub column: Option<u32>,
    /// The shared library that `pc` is in, unless it is in the program.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub library: Option<String>,
}

/// How a path ended, in the form that is stored with its test.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Outcome {
    Exit {
        status: u64,
    },
    Fault {
        kind: Kind,
        #[serde(flatten)]
        place: Frame,
    },
    Excluded,
    Incomplete {
        reason: String,
    },
}

/// An input and what it leads to.
#[derive(Clone, Serialize, Deserialize)]
pub struct Case {
    pub input: Input,
    pub values: Vec<NamedValue>,
    pub was_stdin_read: bool,
    pub outcome: Outcome,
    pub steps: u64,
}

#[derive(Clone)]
pub struct Finding {
    pub kind: Kind,
    pub place: Frame,
    /// What the program dies of with no checks on, if it does.
    pub signal: Option<Signal>,
    pub detail: String,
    pub backtrace: Vec<Frame>,
    pub object: Option<Object>,
    /// For a heap block, else empty.
    pub allocated: Vec<Frame>,
    pub freed: Vec<Frame>,
    pub variables: Vec<Binding>,
    pub relevant: Option<Relevant>,
    pub case: Case,
    pub test: Option<String>,
}

impl Frame {
    pub fn new(address: u64, Place { function, file, line, column }: Place) -> Self {
        Self { pc: format!("{address:#x}"), function, file, line, column, library: None }
    }
}

fn frames(machine: &Machine, pc: u64) -> impl Iterator<Item = Frame> {
    let address = pc - machine.modules.containing(pc).map_or(0, |module| module.bias);
    let library = machine.modules.library(pc);
    let frame = move |place| Frame { library: library.clone(), ..Frame::new(address, place) };
    machine.modules.locate(pc).into_iter().map(frame)
}

pub fn backtrace(machine: &Machine, calls: impl IntoIterator<Item = u64>) -> Vec<Frame> {
    let mut calls = Vec::from_iter(calls);
    calls.retain(|&pc| !Guest::is_own_page(pc));
    if calls.len() > 2 * CALLS_AT_EACH_END {
        calls.drain(CALLS_AT_EACH_END..calls.len() - CALLS_AT_EACH_END);
    }
    // A recursion has few distinct addresses, and each takes a search of the debug information.
    let mut known = HashMap::new();
    let locate =
        |pc| known.entry(pc).or_insert_with(|| Vec::from_iter(frames(machine, pc))).clone();
    calls.into_iter().flat_map(locate).collect()
}

/// The address that a fault is blamed on: the innermost one in the user's own code.
pub fn culprit(machine: &Machine, fault: &Fault) -> Option<u64> {
    let kind = fault.kind;
    let function = |pc: u64| {
        let module = machine.modules.containing(pc)?;
        module.image.symbols.containing(pc - module.bias)
    };
    let is_passed_over = |pc: u64| match function(pc) {
        Some(function) => is_messenger(&function.name),
        None => kind == Kind::NonzeroExit && pc == machine.hart().pc,
    };
    let is_to_blame = |&pc: &u64| !is_passed_over(pc) && machine.modules.is_users_source(pc);
    // The allocator, where these two start, may be the program's own.
    match kind {
        Kind::Leak => fault.allocated.iter().copied().skip(1).find(is_to_blame),
        Kind::InvalidFree => machine.backtrace().skip(1).find(is_to_blame),
        _ => machine.backtrace().find(is_to_blame),
    }
}

/// C++'s `new` and `delete` count too.
fn is_messenger(symbol: &str) -> bool {
    let operators = ["_Znw", "_Zna", "_Zdl", "_Zda"];
    MESSENGERS.contains(&symbol) || operators.iter().any(|name| symbol.starts_with(name))
}

fn place(machine: &Machine, fault: &Fault) -> Frame {
    let mut inlined: Vec<Frame> =
        frames(machine, culprit(machine, fault).unwrap_or(machine.hart().pc)).collect();
    let language = machine.modules.program().image.language();
    let is_own = |frame: &Frame| {
        let (function, file) = (frame.function.clone(), frame.file.clone());
        !frame.file.as_ref().is_some_and(|file| file.starts_with("/usr/"))
            && !language.owns(&Place { function, file, ..Place::default() })
            && !frame.function.as_ref().is_some_and(|name| MESSENGERS.contains(&name.as_str()))
    };
    inlined.swap_remove(inlined.iter().position(is_own).unwrap_or(0))
}

impl Outcome {
    pub fn new(machine: &mut Machine, ending: &Ending) -> Self {
        match ending {
            Ending::Exit(status) => Self::Exit { status: machine.solver.example(*status) },
            Ending::Fault(fault) => Self::Fault { kind: fault.kind, place: place(machine, fault) },
            Ending::Excluded => Self::Excluded,
            Ending::Incomplete(reason) => Self::Incomplete { reason: reason.to_string() },
        }
    }

    /// Whether both are the same bug: the same kind at the same place in the source. A stack
    /// overflows wherever in the recursion it happens to.
    pub fn is_same_bug(&self, other: &Self) -> bool {
        let (Self::Fault { kind, place: a }, Self::Fault { kind: other, place: b }) = (self, other)
        else {
            return false;
        };
        let same_function = a.function.is_some() && a.function == b.function;
        let same_line = a.line.is_some() && (&a.file, a.line) == (&b.file, b.line);
        kind == other
            && (a.pc == b.pc || same_line || (*kind == Kind::StackOverflow && same_function))
    }
}

impl Run {
    pub fn outcome(&mut self) -> Outcome {
        Outcome::new(&mut self.guest.machine, &self.ending)
    }
}

impl Case {
    /// The witness of the path that has just ended.
    pub fn new(guest: &mut Guest, ending: &Ending) -> Self {
        let (mut input, values) = guest.witness();
        input.proof = ending.proof();
        let (steps, outcome) =
            (guest.machine.hart().steps, Outcome::new(&mut guest.machine, ending));
        Self { input, values, was_stdin_read: guest.was_stdin_read(), outcome, steps }
    }
}

impl Finding {
    /// Runs the case's input from the start, with nothing unknown. If it ends in a bug, that is a
    /// finding, whichever bug was expected.
    pub fn confirm(launch: &Launch, mut case: Case) -> Result<Option<Self>, StartError> {
        let steps = patience(case.steps);
        let replay = |launch: &Launch| Run::replay(launch, case.input.clone(), steps);
        let Run { mut guest, ending: Ending::Fault(fault) } = replay(launch)? else {
            return Ok(None);
        };
        let place = place(&guest.machine, &fault);
        let at = culprit(&guest.machine, &fault).filter(|_| fault.kind != Kind::Leak);
        let variables = at.and_then(|pc| {
            let inlined = frames(&guest.machine, pc).position(|frame| frame == place)?;
            guest.machine.bindings(pc, inlined, place.line)
        });
        let (machine, Fault { kind, detail, object, allocated, freed, .. }) =
            (&guest.machine, fault);
        if !launch.checks.has(kind) {
            return Ok(None);
        }
        let calls =
            if kind == Kind::Leak { allocated.clone() } else { machine.backtrace().collect() };
        let [backtrace, allocated, freed] =
            [calls, allocated, freed].map(|it| backtrace(machine, it));
        (case.outcome, case.was_stdin_read) =
            (Outcome::Fault { kind, place: place.clone() }, guest.was_stdin_read());
        // The second replay can then reuse the memory of the first.
        drop(guest);
        let signal = match kind {
            Kind::DivisionByZero
            | Kind::NonzeroExit
            | Kind::Leak
            | Kind::EndlessLoop
            | Kind::Reached => None,
            _ => match replay(&Launch { checks: Checks::default(), ..launch.clone() })?.ending {
                Ending::Fault(fault) => fault.signal,
                _ => None,
            },
        };
        Ok(Some(Self {
            kind,
            place,
            signal,
            detail,
            backtrace,
            object,
            allocated,
            freed,
            variables: variables.unwrap_or_default(),
            relevant: scene::relevant(launch, &case.input, case.steps)?,
            case,
            test: None,
        }))
    }
}
