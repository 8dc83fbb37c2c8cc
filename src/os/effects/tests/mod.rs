//! The analysis against concrete runs: whatever a run changes must have been foreseen.

mod generated;
mod programs;
mod written;

use std::ops::Range;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use fastrand::Rng;

use crate::analysis::{Allows, Effects, Flows, Until};
use crate::expr::Value;
use crate::isa::Reg;
use crate::machine::{Byte, Cause, Event, Step, Stop};
use crate::os::{Feed, Guest, Input, Launch, Purpose, Stdin, Unknowns};
use crate::program::Program;

const GCC: &str = "riscv64-linux-gnu-gcc";
const CLANG: &str = "clang --target=riscv64-linux-gnu -isystem /usr/riscv64-linux-gnu/include";
/// Declares the data that the subjects work on, and calls the one that `argv[1]` picks.
const HARNESS: &str = include_str!("harness.c");
const INPUT_LENGTH: usize = 64;
const MOST_STEPS: u64 = 2_000_000;

/// A program with each of `bodies` as a function of its own.
fn build(compiler: &str, bodies: &[String]) -> Launch {
    let function = |(index, body)| format!("SUBJECT(f{index}) {{\n{body}\nreturn x; }}\n");
    let functions: String = bodies.iter().enumerate().map(function).collect();
    let names: String = (0..bodies.len()).map(|index| format!("f{index},")).collect();
    let source = format!("{HARNESS}{functions}subject *const subjects[] = {{{names}}};\n");
    compile(compiler, &source)
}

fn compile(compiler: &str, source: &str) -> Launch {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("subjects.c"), source).unwrap();
    let is_for_linker = |word: &&str| ["-static", "-s"].contains(word);
    let (linking, compiling): (Vec<_>, Vec<_>) = compiler.split(' ').partition(is_for_linker);
    for words in [
        [&compiling[..], &["-w", "-fwrapv", "-c", "subjects.c"]].concat(),
        [&[GCC, "subjects.o", "-o", "out"], &linking[..]].concat(),
    ] {
        let output =
            Command::new(words[0]).current_dir(&folder).args(&words[1..]).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
    load(&folder.path().join("out"))
}

fn load(path: &Path) -> Launch {
    let program = Arc::new(Program::load(path).unwrap());
    Launch {
        checks: Launch::default_checks(&program),
        memory_limit: u64::MAX,
        ..Launch::unchecked(program, b"out")
    }
}

fn picking(launch: &Launch, subject: usize) -> Launch {
    Launch { args: vec![b"out".into(), vec![b'0' + subject as u8]], ..launch.clone() }
}

impl Guest {
    /// Runs at least one instruction, and stops at `pc`.
    fn run_to(&mut self, pc: u64) -> Step {
        let first = self.machine.hart().steps;
        self.machine.watch(pc);
        loop {
            let event = self.machine.run(MOST_STEPS, None)?;
            let (here, steps) = (self.machine.hart().pc, self.machine.hart().steps);
            let is_watch_of_test = self.world.models.summary(here).is_none();
            match event {
                Event::Watched if here == pc && steps > first => return Ok(()),
                Event::Watched if is_watch_of_test => self.machine.pass_watch(),
                Event::Watched => self.run_model()?,
                Event::SystemCall => self.system_call()?,
                _ => return Err(crate::machine::Reason::MaxSteps.into()),
            }
        }
    }

    /// The writable memory, apart from the depths of the stack.
    fn writable(&self) -> Vec<Range<u64>> {
        let (mut ranges, mut at) = (Vec::new(), 0);
        let sp = self.machine.hart().get(Reg::SP).known().unwrap();
        while at < u64::MAX {
            let extent = self.machine.allowance(at);
            let start = if extent.range.contains(&sp) { sp } else { at };
            at = extent.range.end;
            ranges.extend((extent.allows == Allows::Writing).then_some(start..at));
        }
        ranges
    }
}

/// A place on the path that all inputs share, and a piece that starts there.
struct Trial {
    launch: Launch,
    /// With unknown input.
    guest: Guest,
    until: Until,
    /// How many runs have come to the end of the piece.
    compared: u64,
}

impl Trial {
    fn new(launch: Launch) -> Self {
        let stdin = Stdin::Unknown(INPUT_LENGTH..=INPUT_LENGTH);
        let feed = Feed::Unknown(Unknowns { stdin, ..Unknowns::default() });
        let guest = Guest::new(&launch, feed, Purpose::Explore, Default::default()).unwrap();
        Self { launch, guest, until: Until::Return, compared: 0 }
    }

    /// The first call of `function`.
    fn of_call(launch: Launch, function: &str) -> Self {
        let mut trial = Self::new(launch);
        let entry = trial.guest.machine.modules.symbol(function).unwrap();
        assert!(trial.guest.run_to(entry).is_ok());
        trial
    }

    /// The rest of the call in which the program first forks.
    fn of_fork(launch: Launch) -> Option<Self> {
        let mut trial = Self::new(launch);
        matches!(trial.guest.run(MOST_STEPS, None), Err(Stop::Fork(_))).then_some(trial)
    }

    fn of_subject(launch: &Launch, index: usize) -> Self {
        Self::of_call(picking(launch, index), &format!("f{index}"))
    }

    /// From the call's first fork, if that is a branch, to where the sides meet.
    fn into_region(mut self, flows: &mut Flows) -> Option<Self> {
        let end = self.guest.machine.caller()?.0;
        let Err(Stop::Fork(fork)) = self.guest.run_to(end) else { return None };
        let machine = &mut self.guest.machine;
        let (entry, pc) = (machine.entry(), machine.hart().pc);
        self.until = Until::Reaches(flows.of(machine, entry, pc).post_dominator(pc)?);
        (fork.cause == Cause::Branch).then_some(self)
    }

    /// The effects, once they have been checked against so many runs.
    fn effects(&mut self, flows: &mut Flows, runs: u64, context: &str) -> Option<Effects> {
        let effects = self.guest.effects(flows, self.until)?;
        for seed in 0..runs {
            let mut rng = Rng::with_seed(seed);
            let most = [255, 3, 255, 15][seed as usize % 4];
            let stdin = (0..INPUT_LENGTH).map(|_| rng.u8(..=most)).collect();
            if let Err(miss) = self.compare(&effects, stdin) {
                panic!("{miss} with input {seed}, {:x?}: {effects:x?}\n{context}", self.until);
            }
        }
        Some(effects)
    }

    fn compare(&mut self, effects: &Effects, stdin: Vec<u8>) -> Result<(), String> {
        let feed = Feed::Given(Input { stdin, ..Input::default() });
        let mut run = Guest::new(&self.launch, feed, Purpose::Explore, Default::default()).unwrap();
        let start = self.guest.machine.hart();
        while run.machine.hart().steps < start.steps {
            assert!(run.run_to(start.pc).is_ok());
        }
        let (hart, depth) = (run.machine.hart().clone(), run.machine.backtrace().count());
        let blocks: Vec<u64> = run.machine.live_blocks(0, u64::MAX).collect();
        let contents = |range: Range<u64>| (range.clone(), run.machine.peek_bytes(range).collect());
        let memory: Vec<(_, Vec<Byte>)> = run.writable().into_iter().map(contents).collect();
        let (end, depth) = match self.until {
            Until::Return => (run.machine.caller().unwrap().0, depth - 1),
            Until::Reaches(pc) => (pc, depth),
        };
        loop {
            match run.run_to(end) {
                Ok(()) if run.machine.backtrace().count() == depth => break,
                Ok(()) => {}
                Err(_) => return Ok(()),
            }
        }

        self.compared += 1;
        for register in (0..32).flat_map(|n| [Reg::x(n), Reg::f(n)]) {
            let expected = match effects.registers.iter().find(|(it, _)| *it == register) {
                Some((_, constant)) => constant.map(Value::Known),
                None => Some(hart.get(register)),
            };
            if expected.is_some_and(|expected| expected != run.machine.hart().get(register)) {
                return Err(format!("{register} is {:x?}", run.machine.hart().get(register)));
            }
        }
        let dead = run.machine.hart().stack.start..run.machine.hart().get(Reg::SP).known().unwrap();
        for (range, mut expected) in memory {
            let actual: Vec<Byte> = run.machine.peek_bytes(range.clone()).collect();
            let unknown = [(dead.clone(), None)];
            for (part, bytes) in effects.memory.iter().chain(&unknown) {
                for at in part.start.max(range.start)..part.end.min(range.end) {
                    let index = (at - range.start) as usize;
                    let constant = bytes.as_ref().map(|bytes| bytes[(at - part.start) as usize]);
                    expected[index] = constant.map_or(actual[index], Byte::Known);
                }
            }
            if let Some(index) = (0..actual.len()).find(|&at| actual[at] != expected[at]) {
                return Err(format!(
                    "{:#x} holds {:x?}",
                    range.start + index as u64,
                    actual[index]
                ));
            }
        }
        let is_missed = |block: &u64| {
            run.machine.live_blocks(*block, *block).next().is_none()
                && !effects.frees.contains(block)
        };
        blocks
            .into_iter()
            .find(is_missed)
            .map_or(Ok(()), |block| Err(format!("{block:#x} is freed")))
    }
}

fn bytes_written(effects: &Effects) -> u64 {
    effects.memory.iter().map(|(range, _)| range.end - range.start).sum()
}
