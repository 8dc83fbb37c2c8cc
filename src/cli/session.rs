//! One invocation of `explore` or `fuzz`, which starts a run or resumes one: its output folder, its
//! progress line and its summary.

use std::io::{self, IsTerminal};
use std::os::unix::ffi::OsStrExt;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::explore::{Explore, FailOn};
use super::inputs::DEFAULT_STDIN;
use super::{Exit, Failure, catch_interrupts, load, print, tell};
use crate::campaign::{self, Checkpoint, Results, Sink};
use crate::config::Job;
use crate::engine::{Case, Finding};
use crate::machine::Reason;
use crate::os::Source;
use crate::report::{self, Argument, Folder, Manifest, Summary, Terminal, Test};
use crate::strategy::Fuzz;

/// Writes tests to the output folder, and says at once when one is a finding.
struct Output {
    folder: Folder,
    template: Test,
    progress: ProgressBar,
}

impl Sink for Output {
    fn save(&mut self, case: &Case) -> io::Result<Option<String>> {
        self.folder.add_test(&self.template, case).map(Some)
    }

    fn checkpoint(&mut self, checkpoint: Checkpoint) -> io::Result<()> {
        self.folder
            .write_checkpoint(&Checkpoint { last_test: self.folder.last_test(), ..checkpoint })
    }

    fn announce(&mut self, finding: &Finding) {
        // A run that is over in a moment says it all in its summary.
        if self.progress.elapsed() > Duration::from_millis(200) || self.progress.is_hidden() {
            let test = finding
                .test
                .as_ref()
                .map(|test| format!(" ({})", self.folder.path.join(test).display()));
            let message = report::describe(&finding.case.outcome) + &test.unwrap_or_default();
            self.progress.suspend(|| tell("found", message));
        }
    }
}

/// One line that is redrawn in place, if stderr is a terminal.
pub fn progress_bar() -> ProgressBar {
    let bar =
        if io::stderr().is_terminal() { ProgressBar::new_spinner() } else { ProgressBar::hidden() };
    bar.with_style(ProgressStyle::with_template("{wide_msg}").expect("the template is valid"))
}

pub struct Session {
    pub options: Explore,
    pub job: Job,
    /// On the checks that cannot work.
    pub note: Option<String>,
    pub folder: Folder,
    pub manifest: Manifest,
    pub from: Checkpoint,
}

impl Explore {
    /// Creates the output folder.
    pub fn folder(&self) -> Result<Folder, Failure> {
        Folder::create(self.out.as_deref()).map_err(|error| {
            let name = self.out.as_ref().map_or("rvase-out-N".into(), |out| out.to_string_lossy());
            Failure::Usage(format!(
                "cannot use {name} for the results: {error}; name a new or empty folder with --out"
            ))
        })
    }
}

impl Session {
    pub fn start(mut options: Explore, fuzz: Option<Fuzz>) -> Result<Self, Failure> {
        let program = load(options.start.program())?;
        let (stdin, seeds) = (options.read_stdin()?, options.read_seeds()?);
        options.name_input_file(seeds.iter().map(Vec::len).max())?;
        let unknowns = options.unknowns(stdin, &seeds)?;
        let (job, note) = options.job(program, unknowns, seeds)?;
        let (job, mut from) = (job.fuzzing(fuzz), Checkpoint::fresh());
        let command = std::env::args_os().map(|word| Argument::from(word.as_bytes())).collect();
        let template = Test::template(&job.launch, options.start.program());
        let (manifest, folder) =
            (Manifest::new(command, job.unknowns.clone(), template), options.folder()?);
        if !job.seeds.is_empty() {
            let seeds = job.seeds.iter().map(|seed| seed.main().to_vec());
            match job.fuzz {
                Some(_) => from.corpus = seeds.collect(),
                None => from.seeds = seeds.rev().collect(),
            }
            folder.write_checkpoint(&from).map_err(campaign::Error::from)?;
        }
        folder.write_manifest(&manifest).map_err(campaign::Error::from)?;
        Ok(Self { options, job, note, folder, manifest, from })
    }

    fn explore(&mut self) -> Result<Results, Failure> {
        let (interrupt, progress) = (catch_interrupts(), progress_bar());
        let template = self.manifest.template.clone();
        let output =
            Box::new(Output { folder: self.folder.clone(), template, progress: progress.clone() });
        let from = std::mem::take(&mut self.from);
        let results = campaign::explore(self.job.clone(), from, output, interrupt, |results| {
            progress.set_message(report::progress_line(results));
        });
        progress.finish_and_clear();
        let mut results = results?;
        if self.options.has_default_input()
            && self.job.fuzz.is_none()
            && results.reads.has(Source::Stdin)
        {
            results.notes.push(format!("stdin was {DEFAULT_STDIN} unknown bytes; choose its size with --sym-stdin N or MIN..MAX"));
        }
        if results.tally.paths == 0 && results.incomplete.is_empty() {
            results.notes.push("the program's assumptions exclude every input".to_owned());
        }
        let is_declared = self.options.sym_stdin.is_some()
            || self.options.seeds.is_some()
            || !(self.options.sym_arg.is_empty() && self.options.sym_file.is_empty());
        let Results { tally, findings, incomplete, .. } = &results;
        if is_declared && tally.queries.total() == 0 && findings.is_empty() && incomplete.is_empty()
        {
            let note = "no decision depended on the unknown input; check that the program reads it";
            results.notes.push(note.to_owned());
        }
        if let Some(units) = self.options.split {
            let (checkpoint, program) = (self.folder.checkpoint()?, &self.job.launch.program);
            self.folder
                .split(&self.manifest, checkpoint, program, units.into())
                .map_err(campaign::Error::from)?;
            results.notes.push(format!(
                "the work units are {}/units/1 to {units}",
                self.folder.path.display()
            ));
        }
        Ok(results)
    }

    pub fn run(mut self) -> Exit {
        self.note.iter().for_each(|note| tell("note", note));
        let mut results = self.explore()?;
        let Self { options, job, note, folder, .. } = self;
        results.notes.iter().for_each(|note| tell("note", note));
        results.notes.extend(note);

        let summary = Summary::new(&job, &results);
        let stored = folder.write_progress(&results).and(folder.write_summary(&summary));
        print(|out| match options.json {
            true => out.write_all(summary.to_json().as_bytes()),
            false => write!(
                out,
                "{}",
                Terminal { summary: &summary, results: &results, folder: &folder.path }
            ),
        })?;
        for reason in results.incomplete.keys() {
            if let (Reason::Loader(message), 0) = (reason, results.tally.paths) {
                return Err(Failure::Usage(format!(
                    "{message}; put its libraries in DIR/lib and pass --sysroot DIR"
                )));
            }
        }
        stored.map_err(campaign::Error::from)?;
        Ok(FailOn::code(&options.fail_on, summary.verdict, summary.complete, &summary.scope.unread))
    }
}
