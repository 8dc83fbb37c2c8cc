//! `rvase retest`: whether another build still has the bugs that were found.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use serde::Serialize;
use serde_json::json;

use super::{Exit, Failure, load, print, tell, values};
use crate::engine::Outcome;
use crate::engine::concrete::{Run, patience};
use crate::os::Launch;
use crate::program::Program;
use crate::report::{self, Recorded, describe, has_recurred};
use crate::text;

#[derive(Args)]
pub struct Retest {
    /// Output folders, test folders, or folders of test folders
    #[arg(value_name = "OUT_DIR", required = true)]
    folders: Vec<PathBuf>,
    /// The build to try. Default: whatever is now at the path of the one that was explored
    #[arg(long, value_name = "FILE")]
    program: Option<PathBuf>,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
    /// Stop each run at this much memory
    #[arg(long, value_name = "MiB", default_value = "4096", value_parser = values::memory)]
    max_memory: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
enum Status {
    Fixed,
    Same,
    /// Another fault, or no end.
    Different,
}

#[derive(Serialize)]
struct Row {
    test: Option<String>,
    result: Status,
    before: Outcome,
    now: Outcome,
}

/// Refuses a build in which the bug could not be seen even if it were still there.
fn check_visible(ending: &Outcome, launch: &Launch) -> Result<(), Failure> {
    let Outcome::Fault { kind, place } = ending else { return Ok(()) };
    if !launch.can_work(*kind) {
        let advice = "`rvase info` says why it cannot be checked for";
        return Err(Failure::Usage(format!("cannot retest a {kind} in this build; {advice}")));
    }
    if place.line.is_some() && !launch.program.image.has_lines() {
        let bug = describe(ending);
        tell("note", format!("{bug} was found with debug information, which this build lacks"));
    }
    Ok(())
}

impl Retest {
    fn retest(&self, recorded: Recorded, program: Arc<Program>) -> Result<Row, Failure> {
        let Recorded { place, test, input } = recorded;
        let launch = test.launch(program, self.max_memory);
        check_visible(&test.ending, &launch)?;
        let now = Run::replay(&launch, input, patience(test.steps))?.outcome();
        let result = match &now {
            Outcome::Exit { .. } | Outcome::Excluded => Status::Fixed,
            _ if has_recurred(&test.ending, &now) => Status::Same,
            _ => Status::Different,
        };
        let place = place.map(|place| place.to_string_lossy().into_owned());
        Ok(Row { test: place, result, before: test.ending, now })
    }

    pub fn run(self) -> Exit {
        let (mut programs, mut rows) = (BTreeMap::new(), Vec::new());
        for folder in &self.folders {
            for recorded in report::recorded(folder)? {
                let path = self.program.as_ref().unwrap_or(&recorded.test.program).clone();
                if !programs.contains_key(&path) {
                    programs.insert(path.clone(), Arc::new(load(&path, recorded.test.opening())?));
                }
                rows.push(self.retest(recorded, programs[&path].clone())?);
            }
        }
        print(|out| {
            if self.json {
                return writeln!(out, "{:#}", json!({"format": 1, "tests": rows}));
            }
            for Row { test, result, before, now } in &rows {
                let test = test.as_ref().map(|test| format!(" ({})", text::line(test)));
                writeln!(out, "{result:<9}  {}{}", describe(before), test.unwrap_or_default())?;
                if *result != Status::Fixed && describe(now) != describe(before) {
                    writeln!(out, "{:>9}  {}", "now", describe(now))?;
                }
            }
            let counts = [Status::Fixed, Status::Same, Status::Different]
                .map(|it| format!("{} {it}", rows.iter().filter(|row| row.result == it).count()));
            writeln!(out, "{}: {}", text::counted(rows.len() as u64, "finding"), counts.join(", "))
        })?;
        Ok(if rows.iter().all(|row| row.result == Status::Fixed) { 0 } else { 10 })
    }
}
