//! One generated program, and what an exploration of it must report.

use std::collections::BTreeSet;
use std::fs;
use std::ops::Range;
use std::path::Path;

use serde_json::Value;

use super::interpreter::{Behaviour, Ending, Interpreter};
use crate::support::{RVASE, Workspace};

/// A program with more paths is passed over, to keep the test quick.
const MOST_PATHS: usize = 150;
const FLAGS: &str =
    "-march=rv64im -mabi=lp64 -static -nostdlib -ffreestanding -fno-pic -mno-relax -fwrapv -w";

pub enum Promise {
    /// Each path, once.
    Paths,
    /// The findings, the verdict and the coverage, by however few paths.
    Results,
    /// No false finding.
    Nothing,
    /// The findings and the verdict.
    Verdict,
    /// The findings outside these functions, and no false one.
    FindingsOutside(Vec<&'static str>),
}

fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

fn fault(json: &Value) -> (&str, u64) {
    let pc = json["pc"].as_str().unwrap().trim_start_matches("0x");
    (json["kind"].as_str().unwrap(), u64::from_str_radix(pc, 16).unwrap())
}

fn ensure(holds: bool, difference: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(difference()) }
}

/// Only a command line with `--max-time` can be.
pub fn was_cut_short(summary: &Value) -> bool {
    ["max-time", "unexplored"]
        .iter()
        .any(|reason| summary["incomplete"].to_string().contains(reason))
}

pub struct Subject {
    workspace: Workspace,
    program: String,
    interpreter: Interpreter,
    behaviour: Behaviour,
}

impl Subject {
    pub fn build(source: &str, compiler: &str) -> Option<Self> {
        let workspace = Workspace::new();
        let program = workspace.compile_text(&format!("{compiler} {FLAGS}"), "random.c", source);
        let mut interpreter = Interpreter::load(&fs::read(&program).unwrap());
        let behaviour = interpreter.enumerate(MOST_PATHS)?;
        Some(Self { workspace, program, interpreter, behaviour })
    }

    /// Copies the program and its source to where they outlast the test, and gives that path.
    pub fn keep(&self, name: &str) -> String {
        let kept = format!("{}/{name}", env!("CARGO_TARGET_TMPDIR"));
        fs::copy(&self.program, &kept).unwrap();
        fs::copy(self.workspace.path("random.c"), format!("{kept}.c")).unwrap();
        kept
    }

    fn rvase(&self, command: &str) -> Result<Value, String> {
        let words =
            command.split_whitespace().map(|word| if word == "rvase" { RVASE } else { word });
        let outcome =
            self.workspace.execute("env", &words.chain(["--json"]).collect::<Vec<_>>(), b"");
        ensure(outcome.code == 0, || format!("exit code {}: {}", outcome.code, outcome.stderr))?;
        Ok(serde_json::from_slice(&outcome.stdout).unwrap())
    }

    /// The summary of a command line, once what it has stopped at or split off has been run too.
    fn finish(&self, command: &str, out: &Path) -> Result<Value, String> {
        let (settings, folder) = (command.split("rvase").next().unwrap(), out.display());
        let mut summary =
            self.rvase(&format!("{command} --tests all --out {folder} {}", self.program))?;
        if command.contains("--exit-on-error") {
            summary =
                self.rvase(&format!("{settings} rvase explore --max-time 5 --resume {folder}"))?;
        }
        if command.contains("--split ") {
            for unit in fs::read_dir(out.join("units")).unwrap().map(|it| it.unwrap().path()) {
                self.rvase(&format!(
                    "{settings} rvase explore --max-time 5 --resume {}",
                    unit.display()
                ))?;
            }
            summary = self.rvase(&format!("rvase report {folder}"))?;
        }
        Ok(summary)
    }

    /// Runs a command line. Gives its summary, or says how its results differ from brute force.
    pub fn check(&mut self, command: &str, promise: &Promise) -> Result<Value, String> {
        let out = tempfile::tempdir().unwrap();
        let summary = self.finish(command, out.path())?;
        let promise = if was_cut_short(&summary) { &Promise::Nothing } else { promise };
        self.check_findings(&summary, promise)?;
        let paths = self.replay_tests(&out.path().join("tests"))?;
        let (tested, all) = (self.interpreter.take_coverage(), self.behaviour.coverage);
        let is_complete = summary["complete"] == true
            || matches!(promise, Promise::FindingsOutside(_) | Promise::Nothing);
        ensure(is_complete, || format!("left {}", summary["incomplete"]))?;
        if matches!(promise, Promise::Paths | Promise::Results) {
            let said = ["instructions", "branches"].map(|key| summary["coverage"][key].as_u64());
            ensure(said == all.map(Some), || format!("covered {said:?}, not {all:?}"))?;
            ensure(tested == all, || format!("the inputs cover {tested:?}, not {all:?}"))?;
        }
        if let Promise::Paths = promise {
            let (counted, all) = (&summary["paths"], self.behaviour.paths);
            ensure(*counted == all, || format!("{counted} paths, not {all}"))?;
            ensure(paths == all, || format!("the inputs take {paths} of {all} paths"))?;
        }
        Ok(summary)
    }

    fn function(&self, name: &str) -> Range<u64> {
        let bytes = fs::read(&self.program).unwrap();
        let elf = goblin::elf::Elf::parse(&bytes).unwrap();
        let symbol = elf.syms.iter().find(|it| elf.strtab.get_at(it.st_name) == Some(name));
        symbol.map(|symbol| symbol.st_value..symbol.st_value + symbol.st_size).unwrap()
    }

    fn check_findings(&self, summary: &Value, promise: &Promise) -> Result<(), String> {
        let all = &self.behaviour.faults;
        let mut due = if let Promise::Nothing = promise { BTreeSet::new() } else { all.clone() };
        if let Promise::FindingsOutside(functions) = promise
            && summary["complete"] == false
        {
            for function in functions.iter().map(|name| self.function(name)) {
                due.retain(|(_, pc)| !function.contains(pc));
            }
        }
        let listed: Vec<_> = summary["findings"].as_array().unwrap().iter().map(fault).collect();
        let found = BTreeSet::from_iter(listed.iter().copied());
        let is_right = found.len() == listed.len() && due.is_subset(&found) && found.is_subset(all);
        ensure(is_right, || format!("found {listed:x?}, not {due:x?} of {all:x?}"))?;
        let verdict = match (found.is_empty(), summary["complete"] == true) {
            (false, _) => "bugs",
            (true, true) => "safe",
            (true, false) => "unknown",
        };
        ensure(summary["verdict"] == verdict, || format!("{}, not {verdict}", summary["verdict"]))
    }

    /// Each input must end as recorded. Gives the number of paths that they take between them.
    fn replay_tests(&mut self, folder: &Path) -> Result<usize, String> {
        let mut paths = BTreeSet::new();
        for test in fs::read_dir(folder).into_iter().flatten().map(|it| it.unwrap().path()) {
            let input = fs::read(test.join("stdin")).unwrap().try_into().expect("two bytes");
            let recorded = &read_json(&test.join("test.json"))["ending"];
            let ending = self.interpreter.run(input);
            let agrees = match ending {
                Ending::Exit(status) => recorded["type"] == "exit" && recorded["status"] == status,
                Ending::Fault(kind, pc) => {
                    recorded["type"] == "fault" && fault(recorded) == (kind, pc)
                }
            };
            ensure(agrees, || {
                format!("input {input:02x?} ends in {ending:x?}, not in {recorded}")
            })?;
            paths.insert(self.interpreter.path.clone());
        }
        Ok(paths.len())
    }
}
