//! `rvase fuzz`.

use std::path::{Path, PathBuf};

use clap::{Arg, ArgMatches, Args};

use super::explore::Explore;
use super::{Exit, Failure, values};
use crate::config::{self, Config, Length, Switch};
use crate::os::main_of;

fn hide_refused(arg: Arg) -> Arg {
    let is_hidden = arg.is_hide_set()
        || ["stdin", "sym_arg", "sym_args", "split", "fuzzing"].contains(&arg.get_id().as_str());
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
    /// Relative paths are taken from `directory`.
    pub fn config(&self, directory: &Path) -> Config {
        let afl_sync = self.afl_sync.as_ref().map(|folder| directory.join(folder));
        Config {
            fuzz: Some(config::Fuzz { solving: self.solve, afl_sync }),
            ..self.explore.config()
        }
    }

    pub fn run(self, matches: &ArgMatches) -> Exit {
        let config = self.config(&std::env::current_dir().unwrap_or_default());
        let mut options = self.explore;
        let needs_explore =
            options.stdin.is_some() || options.split.is_some() || options.has_arguments();
        if needs_explore || options.sym_file.len() > 1 {
            let advice = "fuzz has one input, stdin or a file; use explore for --stdin, --sym-arg, --sym-args and --split";
            return Err(Failure::Usage(advice.to_owned()));
        }
        let sizes =
            options.sym_stdin.iter().map(|it| *it.end()).chain(main_of(&options.slots()).copied());
        let length = Length::new(self.max_length, sizes.max());
        options.name_input_file(Some(length.bytes))?;
        options.run_with(config, Some(length), matches)
    }
}
