//! `rvase fuzz`.

use std::path::PathBuf;

use clap::{Arg, Args};

use super::explore::Explore;
use super::session::Session;
use super::{Exit, Failure, values};
use crate::config::Switch;
use crate::strategy;

const LONGEST: usize = 4096;

fn hide_refused(arg: Arg) -> Arg {
    let is_hidden =
        arg.is_hide_set() || ["stdin", "sym_arg", "split"].contains(&arg.get_id().as_str());
    arg.hide(is_hidden)
}

#[derive(Args)]
#[command(mut_args = hide_refused)]
pub struct Fuzz {
    /// The longest input to try, unless a seed needs more [default: 4096]
    #[arg(long, value_name = "N", value_parser = values::size, help_heading = "Fuzzing")]
    max_length: Option<usize>,
    /// Whether to solve for new branches when mutation stalls
    #[arg(long, value_name = "SWITCH", default_value = "on", help_heading = "Fuzzing")]
    solve: Switch,
    /// Exchange inputs with AFL++ in its output folder
    #[arg(long, value_name = "DIR", help_heading = "Fuzzing")]
    afl_sync: Option<PathBuf>,
    #[command(flatten)]
    explore: Explore,
}

impl Fuzz {
    /// Puts the input file's name in place of `@@`, and refuses what only `explore` can do.
    pub fn resolve(self) -> Result<(Explore, strategy::Fuzz), Failure> {
        let mut options = self.explore;
        let needs_explore =
            options.stdin.is_some() || options.split.is_some() || !options.sym_arg.is_empty();
        if needs_explore || options.sym_file.len() > 1 {
            let advice = "fuzz has one input, stdin or a file; use explore for --stdin, --sym-arg and --split";
            return Err(Failure::Usage(advice.to_owned()));
        }
        let sizes = options
            .sym_stdin
            .iter()
            .map(|it| *it.end())
            .chain(options.sym_file.iter().map(|it| it.1));
        let longest = self.max_length.or(sizes.max()).unwrap_or(LONGEST).max(1);
        options.name_input_file(Some(longest))?;
        let may_grow = self.max_length.is_none();
        Ok((
            options,
            strategy::Fuzz { longest, may_grow, solving: self.solve, afl_sync: self.afl_sync },
        ))
    }

    pub fn run(self) -> Exit {
        match self.resolve()? {
            (options, _) if options.resume.is_some() => Session::resume(options),
            (options, fuzz) => Session::start(options, Some(fuzz)),
        }?
        .run()
    }
}
