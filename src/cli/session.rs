//! One invocation of `explore` or `fuzz`, which starts a run or resumes one: its output folder, its
//! progress line and its summary.

use std::io::{self, IsTerminal};
use std::os::unix::ffi::OsStrExt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use clap::ArgMatches;
use indicatif::{ProgressBar, ProgressStyle};

use super::explore::{Explore, FailOn};
use super::inputs::DEFAULT_STDIN;
use super::report::Report;
use super::resume::lasting_options;
use super::{Exit, Failure, catch_interrupts, print, tell};
use crate::campaign::{self, Checkpoint, Overseer, Results};
use crate::config::{Config, Job, Length};
use crate::engine::{self, Case, Finding, Sink, lock};
use crate::machine::Reason;
use crate::os::Source;
use crate::report::{self, Argument, Asked, Folder, Manifest, Summary, Terminal, Test};

/// Writes tests and checkpoints to the output folder, shows progress, and says at once when there is
/// a finding.
#[derive(Clone)]
struct Output {
    folder: Arc<Mutex<Folder>>,
    template: Test,
    progress: ProgressBar,
    interrupt: &'static AtomicBool,
}

impl Overseer for Output {
    fn goes_on(&mut self, so_far: &Results) -> bool {
        self.progress.set_message(report::progress_line(so_far));
        !self.interrupt.load(Ordering::Relaxed)
    }

    fn checkpoint(&mut self, checkpoint: Checkpoint) -> io::Result<()> {
        let folder = lock(&self.folder);
        folder.write_checkpoint(&Checkpoint { last_test: folder.last_test(), ..checkpoint })
    }
}

impl Sink for Output {
    fn save(&mut self, case: &Case) -> io::Result<Option<String>> {
        lock(&self.folder).add_test(&self.template, case).map(Some)
    }

    fn save_hang(&mut self, case: &Case) -> io::Result<()> {
        lock(&self.folder).add_hang(&self.template, case)
    }

    fn announce(&mut self, finding: &Finding) {
        // A run that is over in a moment says it all in its summary.
        if self.progress.elapsed() > Duration::from_millis(200) || self.progress.is_hidden() {
            let test = finding
                .test
                .as_ref()
                .map(|test| format!(" ({})", lock(&self.folder).path.join(test).display()));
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
    pub fn start(
        mut options: Explore,
        config: Config,
        length: Option<Length>,
        matches: &ArgMatches,
    ) -> Result<Self, Failure> {
        let (stdin, seeds) = (options.read_stdin()?, options.read_seeds()?);
        let program = options.load(&seeds)?;
        options.name_input_file(seeds.iter().map(Vec::len).max())?;
        let mut unknowns = options.unknowns(stdin, &seeds)?;
        length.into_iter().for_each(|length| length.apply(&mut unknowns, &seeds));
        let (launch, note) = options.launch(program)?;
        // A program that cannot start should leave no folder behind.
        let job = Job::new(launch, unknowns, config.clone(), options.sitting())?.with_seeds(seeds);
        let command = std::env::args_os().map(|word| Argument::from(word.as_bytes())).collect();
        let template = Test::template(&job.launch, options.start.program());
        let mut manifest = Manifest::new(command, job.unknowns.clone(), template);
        let has_default_input = options.has_default_input() && !job.is_fuzz();
        manifest.set_asked(Asked {
            config,
            options: lasting_options(matches),
            has_default_input,
            note,
        });
        let (folder, from) = (options.folder()?, Checkpoint::start_of(&job));
        if !job.seeds.is_empty() {
            folder.write_checkpoint(&from).map_err(engine::Error::from)?;
        }
        folder.write_manifest(&manifest).map_err(engine::Error::from)?;
        Ok(Self { options, job, folder, manifest, from })
    }

    fn explore(&mut self) -> Result<Results, Failure> {
        let mut output = Output {
            folder: Arc::new(Mutex::new(self.folder.clone())),
            template: self.manifest.template.clone(),
            // The log's lines would tear it.
            progress: if tracing::dispatcher::has_been_set() {
                ProgressBar::hidden()
            } else {
                progress_bar()
            },
            interrupt: catch_interrupts(),
        };
        let (job, from) = (self.job.clone(), std::mem::take(&mut self.from));
        let results = campaign::explore(job, from, Box::new(output.clone()), &mut output);
        output.progress.finish_and_clear();
        let mut results = results?;
        let has_default_input = self.manifest.asked.as_ref().is_some_and(|it| it.has_default_input);
        if has_default_input && results.reads.has(Source::Stdin) {
            results.notes.push(format!("stdin was {DEFAULT_STDIN} unknown bytes; choose its size with --sym-stdin N or MIN..MAX"));
        }
        let Results { tally, findings, complete, notes, .. } = &mut results;
        // A path that goes round for ever has no end either.
        let loops = tally.techniques.loops;
        if tally.work.paths + loops.repeated + loops.closed == 0 && complete.is_some() {
            notes.push("the program's assumptions exclude every input".to_owned());
        }
        let is_declared = !has_default_input && self.job.unknowns.sources().next().is_some();
        if is_declared
            && tally.work.queries.total() == 0
            && findings.is_empty()
            && complete.is_some()
        {
            let note = "no decision depended on the unknown input; check that the program reads it";
            notes.push(note.to_owned());
        }
        if let Some(units) = self.options.split {
            let (checkpoint, program) = (self.folder.checkpoint()?, &self.job.launch.program);
            self.folder
                .split(&self.manifest, checkpoint, program, units.into())
                .map_err(engine::Error::from)?;
            results.notes.push(format!(
                "the work units are {}/units/1 to {units}",
                self.folder.path.display()
            ));
        }
        Ok(results)
    }

    pub fn run(mut self) -> Exit {
        let note = self.manifest.asked.as_ref().and_then(|asked| asked.note.clone());
        note.iter().for_each(|note| tell("note", note));
        let mut results = self.explore()?;
        let Self { options, job, folder, .. } = self;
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
            if let (Reason::Loader(message), 0) = (reason, results.tally.work.paths) {
                let stub = if message.contains("undefined symbol") { ", or --stub it" } else { "" };
                return Err(Failure::Usage(format!(
                    "{message}; put its libraries in DIR/lib and pass --sysroot DIR{stub}"
                )));
            }
        }
        stored.map_err(engine::Error::from)?;
        if let Some(suite) = &options.test_comp {
            Report::write_suite(&folder.path, options.start.program.as_deref(), suite)?;
        }
        Ok(FailOn::code(&options.fail_on, summary.verdict, summary.complete, &summary.scope.unread))
    }
}
