//! The command line.

mod choices;
mod explore;
mod fuzz;
mod inputs;
mod inspect;
mod log;
mod manual;
mod migrate;
mod minimize;
mod options;
mod report;
mod resume;
mod retest;
mod run;
mod seeds;
mod session;
mod table;
mod techniques;
mod values;

use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::engine;
use crate::os::StartError;
use crate::program::{Opening, Program};
use crate::report::{JoinError, ReadError};
use crate::text;

/// Finds the inputs that crash a RISC-V program, or shows that there are none.
#[derive(Parser)]
#[command(name = "rvase", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Explore a program's paths, and write an input for each bug and each new piece of coverage
    Explore(Box<explore::Explore>),
    /// Look for crash inputs by mutation and solving together; @@ in ARGS is the input file
    Fuzz(Box<fuzz::Fuzz>),
    /// Join output folders, and write them as HTML, lcov, SARIF or other tools' tests
    Report(Box<report::Report>),
    /// Run a program on the real stdin and stdout, and exit as it does
    Run(Box<run::Run>),
    /// Run a saved input again; exit with 0 if it ends as recorded, and 1 if not
    Replay(run::Replay),
    /// Try every stored finding on a new build; exit with 10 unless all are fixed
    Retest(retest::Retest),
    /// Make a finding's input as short and as plain as it can be
    Minimize(minimize::Minimize),
    /// Reproduce the ASE paper's table of paths, times and SMT queries
    Table(table::Table),
    /// Show a program's platform, extensions and functions, and which checks will work
    Info { program: PathBuf },
    /// List a program's instructions
    Disasm { program: PathBuf },
    /// Print a shell's script for completing rvase's commands and options
    Completions { shell: clap_complete::Shell },
    /// Print the manual page, for `rvase man | man -l -`
    Man,
}

/// Why a command could not do its job.
enum Failure {
    /// The user can mend it.
    Usage(String),
    Other(String),
}

impl From<StartError> for Failure {
    fn from(error: StartError) -> Self {
        Self::Usage(error.to_string())
    }
}

impl From<ReadError> for Failure {
    fn from(error: ReadError) -> Self {
        Self::Usage(error.to_string())
    }
}

impl From<JoinError> for Failure {
    fn from(error: JoinError) -> Self {
        Self::Usage(error.to_string())
    }
}

impl From<engine::Error> for Failure {
    fn from(error: engine::Error) -> Self {
        match error {
            engine::Error::Start(error) => error.into(),
            engine::Error::NoLongerReplays => Self::Usage(error.to_string()),
            other => Self::Other(other.to_string()),
        }
    }
}

/// An exit code.
type Exit = Result<u8, Failure>;

/// Runs the `rvase` command with the arguments of this process.
pub fn main() -> ExitCode {
    let matches = Cli::command().get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let (_, matches) = matches.subcommand().expect("a command is required");
    let exit = match cli.command {
        Command::Explore(command) => command.run(matches),
        Command::Fuzz(command) => command.run(matches),
        Command::Report(command) => command.run(),
        Command::Run(command) => command.run(),
        Command::Replay(command) => command.run(),
        Command::Retest(command) => command.run(),
        Command::Minimize(command) => command.run(),
        Command::Table(command) => command.run(),
        Command::Info { program } => {
            load(&program, Opening::default()).and_then(|program| inspect::info(&program))
        }
        Command::Disasm { program } => {
            load(&program, Opening::default()).and_then(|program| inspect::disasm(&program))
        }
        Command::Completions { shell } => manual::completions(shell),
        Command::Man => manual::page(),
    };
    ExitCode::from(exit.unwrap_or_else(|failure| {
        let (code, message) = match failure {
            Failure::Usage(message) => (2, message),
            Failure::Other(message) => (1, message),
        };
        tell("error", message);
        code
    }))
}

fn load(path: &Path, opening: Opening) -> Result<Program, Failure> {
    Program::open(path, opening)
        .map_err(|error| Failure::Usage(format!("{}: {error}", path.display())))
}

/// One line on stderr.
fn tell(label: &str, message: impl Display) {
    writeln!(io::stderr(), "{label}: {}", text::line(&message.to_string())).ok();
}

/// A reader that has gone away, as `head` does, is no failure.
fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Exit {
    let mut out = io::BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::Other(format!("cannot write to stdout: {error}")))
        }
        _ => Ok(0),
    }
}

/// From now on, Ctrl-C and SIGTERM set the returned flag instead of ending the process.
fn catch_interrupts() -> &'static AtomicBool {
    static INTERRUPTED: AtomicBool = AtomicBool::new(false);
    if let Err(error) = ctrlc::set_handler(|| INTERRUPTED.store(true, Ordering::Relaxed)) {
        tell("note", format!("Ctrl-C will not write a summary: {error}"));
    }
    &INTERRUPTED
}
