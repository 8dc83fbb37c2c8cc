//! `rvase explore`: its options, and the job that they describe.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgMatches, Args, ValueEnum};

use super::log::{self, Topic};
use super::options::Start;
use super::session::Session;
use super::{Exit, values};
use crate::config::{Config, Length, Search, Sitting, Tests};
use crate::decide::{self, Layer, Mode};
use crate::os::{Launch, StartError};
use crate::program::Program;
use crate::report::{Unread, Verdict};
use crate::tuning::TUNING;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum FailOn {
    /// Exit with 10 if there is a finding
    Findings,
    /// Exit with 20 if not every path was explored
    Incomplete,
    /// Exit with 20 if no path read any of the unknown input
    UnreadInput,
}

impl FailOn {
    /// The exit code. A finding wins.
    pub fn code(asked: &[Self], verdict: Verdict, is_complete: bool, unread: &Unread) -> u8 {
        let codes = asked.iter().filter_map(|failure| match failure {
            Self::Findings => (verdict == Verdict::Bugs).then_some(10),
            Self::Incomplete => (!is_complete).then_some(20),
            Self::UnreadInput => unread.is_everything().then_some(20),
        });
        codes.min().unwrap_or(0)
    }
}

#[derive(Args)]
#[command(mut_arg("program", |program| program.required(false).required_unless_present("resume")))]
pub struct Explore {
    /// N or MIN..MAX unknown bytes on stdin [default: 64, if there is no other input]
    #[arg(long, value_name = "N", value_parser = values::sizes, help_heading = "Inputs")]
    pub sym_stdin: Option<RangeInclusive<usize>>,
    /// Append an argument of up to N unknown bytes
    #[arg(long, value_name = "N", value_parser = values::size, help_heading = "Inputs")]
    pub sym_arg: Vec<usize>,
    /// Then append MIN to MAX arguments of up to N unknown bytes each
    #[arg(long, value_name = "MIN..MAX:N", value_parser = values::arguments, help_heading = "Inputs")]
    pub sym_args: Option<(RangeInclusive<usize>, usize)>,
    /// Let the program see a file NAME of N unknown bytes
    #[arg(long, value_name = "NAME:N", value_parser = values::file, help_heading = "Inputs")]
    pub sym_file: Vec<(String, usize)>,
    /// Let a peer connect, answer or send a datagram with N unknown bytes
    #[arg(long, value_name = "N", value_parser = values::size, help_heading = "Inputs")]
    pub sym_socket: Vec<usize>,
    /// Set a variable NAME of up to N unknown bytes
    #[arg(long, value_name = "NAME:N", value_parser = values::variable, help_heading = "Inputs")]
    pub sym_env: Vec<(String, usize)>,
    /// Take stdin from a file
    #[arg(long, value_name = "FILE", conflicts_with = "sym_stdin", help_heading = "Inputs")]
    pub stdin: Option<PathBuf>,
    /// Start from the inputs beneath this folder, as stdin or the first file or socket
    #[arg(long, value_name = "DIR", conflicts_with = "stdin", help_heading = "Inputs")]
    pub seeds: Option<PathBuf>,

    /// Walk every feasible path one by one, depth first unless --search says otherwise
    #[arg(long, help_heading = "Search")]
    all_paths: bool,
    /// The order of exploration [default: auto; target if there is a --target]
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
    pub jobs: u16,
    /// Stop at the first finding
    #[arg(long, help_heading = "Search")]
    pub exit_on_error: bool,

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
    /// Check each refutation against Boolector, and each witness against its path
    #[arg(long, help_heading = "Solver")]
    validate: bool,

    /// Let any one allocation of a path return null
    #[arg(long, help_heading = "Checks")]
    alloc_may_fail: bool,

    /// Stop after this time
    #[arg(long, value_name = "S", value_parser = values::duration, help_heading = "Budgets")]
    pub max_time: Option<Duration>,
    /// Give up one question to Boolector after this time [default: 30]
    #[arg(long, value_name = "S", value_parser = values::duration, help_heading = "Budgets")]
    pub solver_timeout: Option<Duration>,

    /// The output folder [default: the first free rvase-out-N]
    #[arg(long, value_name = "DIR", help_heading = "Output")]
    pub out: Option<PathBuf>,
    /// Go on from an output folder or a work unit, with the options that it was started with
    #[arg(long, value_name = "PATH", help_heading = "Output")]
    pub resume: Option<PathBuf>,
    /// The least time between two checkpoints
    #[arg(long, value_name = "S", default_value = "1", value_parser = values::duration, hide_short_help = true, help_heading = "Output")]
    pub checkpoint_every: Duration,
    /// Explore only the start, and write the rest as K work units for other machines
    #[arg(long, value_name = "K", conflicts_with = "resume", value_parser = clap::value_parser!(u16).range(1..), help_heading = "Output")]
    pub split: Option<u16>,
    /// Which inputs to write
    #[arg(long, default_value = "coverage", help_heading = "Output")]
    tests: Tests,
    /// At the end, also write the tests as a Test-Comp suite
    #[arg(long, value_name = "DIR", hide_short_help = true, help_heading = "Output")]
    pub test_comp: Option<PathBuf>,
    /// Print the summary as JSON
    #[arg(long, help_heading = "Output")]
    pub json: bool,
    /// Say on stderr what the heuristics decide, and why [default: every topic]
    #[arg(long, value_name = "TOPIC", value_delimiter = ',', num_args = 0..=1, require_equals = true, default_missing_value = "turns,merge,skip,prune,loops,paths", help_heading = "Output")]
    log: Vec<Topic>,
    /// Exit with an error code, for CI
    #[arg(long, value_name = "WHAT", value_delimiter = ',', help_heading = "Output")]
    pub fail_on: Vec<FailOn>,

    #[command(flatten)]
    pub start: Start,
}

impl Explore {
    /// How these options start the program, and a note on the checks that cannot work.
    pub fn launch(&self, program: Program) -> Result<(Launch, Option<String>), StartError> {
        let checks = Launch::default_checks(&program);
        let (launch, note) = self.start.launch(program, checks, self.alloc_may_fail)?;
        Ok((Launch { targets: self.targets.clone(), ..launch }, note))
    }

    pub fn config(&self) -> Config {
        let mut default = if self.all_paths { Config::all_paths() } else { Config::default() };
        if !self.all_paths && !self.targets.is_empty() {
            default.search = Search::Target;
        }
        Config {
            solver: decide::Settings {
                mode: self.solver,
                without: self.without.clone(),
                validate: self.validate,
                timeout: self.solver_timeout.unwrap_or(default.solver.timeout),
                deadline: None,
            },
            search: self.search.unwrap_or(default.search),
            techniques: self.techniques.resolve(default.techniques),
            seed: self.seed,
            tests: self.tests,
            max_steps: self.start.max_steps(),
            fuzz: None,
        }
    }

    pub fn sitting(&self) -> Sitting {
        Sitting {
            jobs: self.jobs.into(),
            max_time: self.max_time,
            exit_on_error: self.exit_on_error,
            checkpoint_every: Some(self.checkpoint_every),
            split_at: self.split.map(|units| u64::from(units) * TUNING.run.paths_per_unit),
            stress_collector: std::env::var_os("RVASE_STRESS_COLLECTOR").is_some(),
            stress_team: std::env::var_os("RVASE_STRESS_TEAM").is_some(),
            ends_process: true,
        }
    }

    pub fn run(self, matches: &ArgMatches) -> Exit {
        let config = self.config();
        self.run_with(config, None, matches)
    }

    /// `length` is that of the fuzzer's inputs, if the configuration is for it.
    pub fn run_with(self, config: Config, length: Option<Length>, matches: &ArgMatches) -> Exit {
        log::start(&self.log);
        match self.resume {
            Some(_) => Session::resume(self, matches),
            None => Session::start(self, config, length, matches),
        }?
        .run()
    }
}
