//! Format 1 of `run.json` has a command line where later ones have a configuration.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use clap::{CommandFactory, FromArgMatches};

use super::resume::lasting_options;
use super::{Cli, Command};
use crate::config::Switch;
use crate::report::{Asked, Manifest};

/// What that command line asked for. None if it is damaged.
pub fn asked(manifest: &Manifest) -> Option<Asked> {
    let words = manifest.command.iter().map(|word| OsString::from_vec(word.bytes()));
    let matches = Cli::command().try_get_matches_from(words).ok()?;
    let (mut config, has_default_input) = match Cli::from_arg_matches(&matches).ok()?.command {
        Command::Explore(options) => (options.config(), options.has_default_input()),
        Command::Fuzz(options) => (options.config(&manifest.directory), false),
        _ => return None,
    };
    // An exploration had no fuzzer then.
    config.techniques.fuzzing = Switch::Off;
    let options = lasting_options(matches.subcommand()?.1);
    Some(Asked { config, options, has_default_input, note: None })
}
