//! `rvase run` and `rvase replay`: one concrete path.

use std::io::{self, Read};
use std::path::PathBuf;

use clap::Args;

use super::options::{Jit, Start};
use super::{Exit, Failure, load, print, tell, values};
use crate::debugger::{self, Door};
use crate::disk;
use crate::engine::{Outcome, concrete, finding};
use crate::machine::{Checks, Ending, Fault, Kind, Observer, Signal};
use crate::os::{Console, Feed, Guest, Launch, MOST_UNKNOWN_BYTES, Purpose, Slot};
use crate::report::{Backtraces, Test, Trace, describe};

/// Of stdin, for a string or a buffer that a bare `--entry` is found to take.
const LONGEST_STRING: usize = 4096;

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    start: Start,
    /// Let a peer send this file's bytes, and print what it is sent
    #[arg(long, value_name = "FILE", help_heading = "Environment")]
    socket: Vec<PathBuf>,
}

impl Run {
    /// The bytes of each peer, and of the unknown arguments of `--entry`, which stdin gives.
    fn inputs(&mut self) -> Result<Vec<(Slot, Vec<u8>)>, Failure> {
        let most = self.start.max_memory / 16;
        let mut inputs = Vec::new();
        if let Some(entry) = self.start.entry.take() {
            let wanted = if entry.arguments.is_none() {
                MOST_UNKNOWN_BYTES + 1
            } else {
                entry.unknown_bytes()
            };
            let mut bytes = Vec::new();
            let read = io::stdin().take(wanted as u64).read_to_end(&mut bytes);
            read.map_err(|error| Failure::Usage(format!("cannot read stdin: {error}")))?;
            self.start.entry = Some(entry.on_bytes(bytes.len()));
            inputs.push((Slot::Arguments, bytes));
        }
        for (path, number) in self.socket.iter().zip(1..) {
            let refuse = |error| Failure::Usage(format!("--socket {}: {error}", path.display()));
            inputs.push((Slot::Socket(number), disk::read_stream(path, most).map_err(refuse)?));
        }
        Ok(inputs)
    }

    pub fn run(mut self) -> Exit {
        let program = self.start.load(LONGEST_STRING)?;
        let feed = Feed::Live(self.inputs()?);
        let (mut launch, note) = self.start.launch(program, Checks::default(), false)?;
        // `run` exits as the program does, so `nonzero-exit` would only hide the status.
        launch.checks = launch.checks.iter().filter(|&kind| kind != Kind::NonzeroExit).collect();
        note.iter().for_each(|note| tell("note", note));
        let mut run = concrete::Run::new(&launch, feed, Purpose::Run, self.start.max_steps())?;
        run.guest.notes().iter().for_each(|note| tell("note", note));
        match (run.outcome(), run.ending) {
            (Outcome::Exit { status }, _) => Ok(status as u8),
            (outcome, Ending::Fault(Fault { signal, detail, allocated, freed, .. })) => {
                if signal != Some(Signal::PIPE) {
                    tell("rvase", format!("{}: {detail}", describe(&outcome)));
                }
                if signal.is_none() {
                    let machine = &run.guest.machine;
                    let calls = [machine.backtrace().collect(), allocated, freed];
                    let [stack, allocated, freed] = calls.map(|it| finding::backtrace(machine, it));
                    eprint!("{}", Backtraces::new([&stack, &allocated, &freed]));
                }
                // A check that hardware lacks stops the program as a sanitizer would.
                Ok(128 + signal.unwrap_or(Signal::ABRT).0)
            }
            (_, Ending::Incomplete(reason)) => {
                Err(Failure::Other(format!("the program was stopped: {reason}")))
            }
            _ => Ok(0),
        }
    }
}

#[derive(Args)]
pub struct Replay {
    /// A test folder, such as rvase-out-1/tests/000001
    test_dir: PathBuf,
    /// Run this program instead of the one that the test names
    #[arg(long, value_name = "FILE")]
    program: Option<PathBuf>,
    /// Show the latest calls and branches in the program's own code
    #[arg(long)]
    trace: bool,
    /// Let gdb drive it: on stdin and stdout with `-`, or on this port of the loopback address
    #[arg(long, value_name = "PORT", conflicts_with = "trace", allow_hyphen_values = true)]
    gdb: Option<Door>,
    /// Stop at this much memory
    #[arg(long, value_name = "MiB", default_value = "4096", value_parser = values::memory)]
    max_memory: u64,
    #[command(flatten)]
    jit: Jit,
}

impl Replay {
    pub fn run(self) -> Exit {
        let (test, input) = Test::read(&self.test_dir)?;
        let program = load(self.program.as_ref().unwrap_or(&test.program), test.opening())?;
        if !test.is_of(&program) {
            tell("note", "the program has changed since this test was written");
        }
        let launch =
            Launch { compiling: self.jit.compiling(), ..test.launch(program, self.max_memory) };
        if let Some(door) = self.gdb {
            let purpose = Purpose::Replay(Console::Discard);
            let guest = Guest::new(&launch, Feed::Given(input), purpose, Default::default())?;
            let file = self.program.as_ref().unwrap_or(&test.program);
            let served = debugger::serve(guest, file, door, &|message| tell("rvase", message));
            return served.map(|()| 0).map_err(|error| Failure::Other(format!("--gdb: {error}")));
        }
        let purpose = Purpose::Replay(Console::Host);
        let guest = Guest::new(&launch, Feed::Given(input), purpose, Default::default())?;
        let mut trace = self.trace.then(Trace::default);
        let observer = trace.as_mut().map(|trace| trace as &mut dyn Observer);
        // A hang is run as far as it was when it was found.
        let is_hang = matches!(test.ending, Outcome::Incomplete { .. });
        let steps = if is_hang { test.steps } else { concrete::patience(test.steps) };
        let mut run = concrete::Run::of(guest, steps, observer);
        if let Some(trace) = &mut trace {
            trace.modules = run.guest.machine.modules.clone();
            print(|out| write!(out, "{trace}"))?;
        }
        let outcome = run.outcome();
        let detail = if let Ending::Fault(fault) = run.ending {
            format!(": {}", fault.detail)
        } else {
            String::new()
        };
        if outcome == test.ending || outcome.is_same_bug(&test.ending) {
            tell("as recorded", describe(&outcome) + &detail);
            return Ok(0);
        }
        tell("recorded", describe(&test.ending));
        tell("but now", describe(&outcome) + &detail);
        Ok(1)
    }
}
