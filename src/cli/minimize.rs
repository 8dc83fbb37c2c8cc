//! `rvase minimize`: the shortest, plainest input for a finding.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};
use std::{fs, io};

use clap::Args;

use super::{Exit, Failure, catch_interrupts, load, print, tell, values};
use crate::engine::concrete::patience;
use crate::engine::{Case, Minimised, Outcome, minimise};
use crate::report::{Shown, Test, describe, has_recurred};
use crate::text;

#[derive(Args)]
pub struct Minimize {
    /// The test folder of a finding, such as rvase-out-1/tests/000001
    test_dir: PathBuf,
    /// Where to write the new test folder
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Run this program instead of the one that the test names
    #[arg(long, value_name = "FILE")]
    program: Option<PathBuf>,
    /// Write the best input so far after this long
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = values::duration)]
    max_time: Duration,
    /// Stop each run at this much memory
    #[arg(long, value_name = "MiB", default_value = "4096", value_parser = values::memory)]
    max_memory: u64,
}

fn size(Case { input, was_stdin_read, .. }: &Case) -> u64 {
    let files = input.files.iter().map(|(_, bytes)| bytes);
    let all = files.chain(&input.args).chain([&input.values]);
    all.chain(was_stdin_read.then_some(&input.stdin)).map(|bytes| bytes.len() as u64).sum()
}

/// The folder appears whole or not at all.
fn write(template: &Test, case: &Case, out: &Path) -> io::Result<()> {
    let out = std::path::absolute(out)?;
    let draft = out.with_file_name(format!(".rvase-{:016x}", fastrand::u64(..)));
    out.parent().map_or(Ok(()), fs::create_dir_all)?;
    let written = template.write(case, &draft).and_then(|()| fs::rename(&draft, out));
    written.inspect_err(|_| _ = fs::remove_dir_all(&draft))
}

impl Minimize {
    pub fn run(self) -> Exit {
        let (test, input) = Test::read(&self.test_dir)?;
        let (from, out) = (self.test_dir.display(), self.out.display());
        if !matches!(test.ending, Outcome::Fault { .. }) {
            let ending = describe(&test.ending);
            return Err(Failure::Usage(format!(
                "{from} ends in {ending}; name the test of a finding"
            )));
        }
        if self.out.exists() && fs::read_dir(&self.out).map_or(true, |mut it| it.next().is_some()) {
            return Err(Failure::Usage(format!(
                "--out {out} is in use; name a new or empty folder"
            )));
        }
        let program = self.program.as_ref().unwrap_or(&test.program);
        let launch = test.launch(load(program, test.opening())?, self.max_memory);
        let first = Case::of(&launch, &input, patience(test.steps))?;
        if !has_recurred(&test.ending, &first.outcome) {
            let [before, now] = [&test.ending, &first.outcome].map(describe);
            return Err(Failure::Other(format!("{from} no longer ends in {before}, but in {now}")));
        }
        let (started, interrupted) = (Instant::now(), catch_interrupts());
        let has_time =
            |_: &_| started.elapsed() < self.max_time && !interrupted.load(Ordering::Relaxed);
        let Minimised { case: best, runs, was_cut_short, .. } =
            minimise(&launch, &first, has_time)?;
        if was_cut_short {
            tell("note", "the search was cut short; minimize the new test to go on");
        }
        write(&Test::template(&launch, program), &best, &self.out)
            .map_err(|error| Failure::Other(format!("cannot write {out}: {error}")))?;
        print(|to| {
            write!(to, "{}\n{}", describe(&best.outcome), Shown(&best))?;
            writeln!(
                to,
                "  replay  rvase replay {}\n",
                text::shell(self.out.as_os_str().as_bytes())
            )?;
            let (before, now) = (text::count(size(&first)), text::counted(size(&best), "byte"));
            writeln!(to, "minimized: from {before} to {now}, in {}", text::counted(runs, "run"))
        })
    }
}
