//! `rvase explore`.

use std::io::{self, IsTerminal};
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum};
use indicatif::{ProgressBar, ProgressStyle};

use super::options::Start;
use super::{Exit, Failure, catch_interrupts, load, print, tell, values};
use crate::decide::{self, Layer, Mode};
use crate::explore::{self, Case, Finding, Job, Search, Sink, Tests};
use crate::machine::{Kind, Reason};
use crate::os::{Feed, Guest, Input, Launch, Purpose, Stdin, Unknowns};
use crate::report::{self, Folder, Summary, Terminal, Test, Verdict};

const DEFAULT_STDIN: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum FailOn {
    /// Exit with 10 if there is a finding
    Findings,
    /// Exit with 20 if not every path was explored
    Incomplete,
}

#[derive(Args)]
pub struct Explore {
    /// N or MIN..MAX unknown bytes on stdin [default: 64, if there is no other input]
    #[arg(long, value_name = "N", value_parser = values::sizes, help_heading = "Inputs")]
    sym_stdin: Option<RangeInclusive<usize>>,
    /// Append an argument of up to N unknown bytes
    #[arg(long, value_name = "N", value_parser = values::size, help_heading = "Inputs")]
    sym_arg: Vec<usize>,
    /// Let the program see a file NAME of N unknown bytes
    #[arg(long, value_name = "NAME:N", value_parser = values::file, help_heading = "Inputs")]
    sym_file: Vec<(String, usize)>,
    /// Take stdin from a file
    #[arg(long, value_name = "FILE", conflicts_with = "sym_stdin", help_heading = "Inputs")]
    stdin: Option<PathBuf>,
    /// In place of main, call FUNCTION(data, size) on the bytes of stdin
    #[arg(long, value_name = "FUNCTION", help_heading = "Inputs")]
    entry: Option<String>,

    /// Walk every feasible path one by one, depth first unless --search says otherwise
    #[arg(long, help_heading = "Search")]
    all_paths: bool,
    /// The order of exploration [default: coverage; target if there is a --target]
    #[arg(long, help_heading = "Search")]
    search: Option<Search>,
    /// Report reaching a function, FILE:LINE or 0xADDRESS
    #[arg(
        long = "target",
        value_name = "PLACE",
        required_if_eq("search", "target"),
        help_heading = "Search"
    )]
    targets: Vec<String>,
    /// The seed of the search's random choices
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = "Search")]
    seed: u64,
    /// How many threads explore
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=1024), help_heading = "Search")]
    jobs: u16,
    /// Stop at the first finding
    #[arg(long, help_heading = "Search")]
    exit_on_error: bool,

    #[command(flatten)]
    techniques: super::techniques::Options,

    /// Which layers decide branches
    #[arg(long, default_value = "auto", help_heading = "Solver")]
    solver: Mode,
    /// Switch a layer off, to see what it contributes
    #[arg(
        long,
        value_name = "LAYER",
        value_delimiter = ',',
        hide_short_help = true,
        help_heading = "Solver"
    )]
    without: Vec<Layer>,
    /// Check every answer of a cheap layer against Boolector
    #[arg(long, help_heading = "Solver")]
    validate: bool,

    /// Turn a check off. All are on, but nonzero-exit only for selfie programs
    #[arg(long = "no-check", value_name = "KIND", value_delimiter = ',', help_heading = "Checks")]
    no_checks: Vec<Kind>,

    /// Stop after this time
    #[arg(long, value_name = "S", value_parser = values::duration, help_heading = "Budgets")]
    max_time: Option<Duration>,
    /// Give up one question to Boolector after this time
    #[arg(long, value_name = "S", default_value = "30", value_parser = values::duration, help_heading = "Budgets")]
    solver_timeout: Duration,

    /// The output folder [default: the first free rvase-out-N]
    #[arg(long, value_name = "DIR", help_heading = "Output")]
    out: Option<PathBuf>,
    /// Which inputs to write
    #[arg(long, default_value = "coverage", help_heading = "Output")]
    tests: Tests,
    /// Print the summary as JSON
    #[arg(long, help_heading = "Output")]
    json: bool,
    /// Exit with an error code, for CI
    #[arg(long, value_name = "WHAT", value_delimiter = ',', help_heading = "Output")]
    fail_on: Vec<FailOn>,

    #[command(flatten)]
    start: Start,
}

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

impl Explore {
    fn has_default_input(&self) -> bool {
        self.sym_stdin.is_none()
            && self.stdin.is_none()
            && self.sym_arg.is_empty()
            && self.sym_file.is_empty()
    }

    fn unknowns(&self) -> Result<Unknowns, Failure> {
        let stdin = match (&self.stdin, &self.sym_stdin) {
            (Some(path), _) => Stdin::Known(std::fs::read(path).map_err(|error| {
                Failure::Usage(format!("--stdin {}: {error}; name a readable file", path.display()))
            })?),
            (_, Some(lengths)) => Stdin::Unknown(lengths.clone()),
            _ if self.has_default_input() => Stdin::Unknown(DEFAULT_STDIN..=DEFAULT_STDIN),
            _ => Stdin::Known(Vec::new()),
        };
        let places: Vec<_> =
            self.sym_file.iter().filter_map(|(name, _)| report::file_place(name)).collect();
        if let Some(place) = places
            .iter()
            .find(|place| places.iter().filter(|other| other.starts_with(place)).count() > 1)
        {
            return Err(Failure::Usage(format!(
                "two --sym-file names would both be {}; rename one",
                place.display()
            )));
        }
        Ok(Unknowns { stdin, args: self.sym_arg.clone(), files: self.sym_file.clone() })
    }

    fn job(&self) -> Result<(Job, Option<String>), Failure> {
        let program = load(&self.start.program)?;
        let checks = Launch::default_checks(&program).chain(self.start.checks.iter().copied());
        let checks = checks.filter(|kind| !self.no_checks.contains(kind)).collect();
        let (launch, note) = self.start.launch(program, checks);
        let default_search = match (self.all_paths, self.targets.is_empty()) {
            (true, _) => Search::Dfs,
            (false, true) => Search::Coverage,
            (false, false) => Search::Target,
        };
        let launch = Launch { entry: self.entry.clone(), targets: self.targets.clone(), ..launch };
        let unknowns = self.unknowns()?;
        // A program that cannot start should leave no folder behind.
        let feed = Feed::Given(Input::default());
        let mut guest = Guest::new(&launch, feed, Purpose::Explore, Default::default())?;
        let job = Job {
            launch,
            unknowns,
            solver: decide::Settings {
                mode: self.solver,
                without: self.without.clone(),
                validate: self.validate,
                timeout: self.solver_timeout,
                deadline: None,
            },
            search: self.search.unwrap_or(default_search),
            techniques: self.techniques.resolve(&mut guest, self.all_paths)?,
            seed: self.seed,
            tests: self.tests,
            jobs: self.jobs.into(),
            max_time: self.max_time,
            max_steps: self.start.max_steps(),
            exit_on_error: self.exit_on_error,
            stress_collector: std::env::var_os("RVASE_STRESS_COLLECTOR").is_some(),
        };
        Ok((job, note))
    }

    fn folder(&self) -> Result<Folder, Failure> {
        Folder::create(self.out.as_deref()).map_err(|error| {
            let name = self.out.as_ref().map_or("rvase-out-N".into(), |out| out.to_string_lossy());
            Failure::Usage(format!(
                "cannot use {name} for the results: {error}; name a new or empty folder with --out"
            ))
        })
    }

    pub fn run(self) -> Exit {
        let (job, note) = self.job()?;
        let (interrupt, folder, progress) = (catch_interrupts(), self.folder()?, progress_bar());
        note.iter().for_each(|note| tell("note", note));

        let template = Test::template(&job.launch, &self.start.program);
        let output =
            Box::new(Output { folder: folder.clone(), template, progress: progress.clone() });
        let results = explore::explore(job.clone(), output, interrupt, |results| {
            progress.set_message(report::progress_line(results));
        });
        progress.finish_and_clear();
        let mut results = results?;
        if self.has_default_input() && results.tally.was_stdin_read {
            results.notes.push(format!("stdin was {DEFAULT_STDIN} unknown bytes; choose its size with --sym-stdin N or MIN..MAX"));
        }
        if results.tally.paths == 0 && results.incomplete.is_empty() {
            results.notes.push("the program's assumptions exclude every input".to_owned());
        }
        results.notes.iter().for_each(|note| tell("note", note));
        results.notes.extend(note);

        let summary = Summary::new(&job, &results);
        let stored = folder.write_progress(&results).and(folder.write_summary(&summary));
        print(|out| match self.json {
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
        stored.map_err(explore::Error::from)?;
        Ok(match summary.verdict {
            Verdict::Bugs if self.fail_on.contains(&FailOn::Findings) => 10,
            _ if !summary.complete && self.fail_on.contains(&FailOn::Incomplete) => 20,
            _ => 0,
        })
    }
}
