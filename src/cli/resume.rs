//! `--resume`: the stored configuration, with this command line's budgets and output options.

use std::io::ErrorKind;

use clap::parser::ValueSource;
use clap::{ArgMatches, CommandFactory};

use super::explore::Explore;
use super::session::Session;
use super::{Cli, Failure, migrate};
use crate::config::{Job, Switch};
use crate::engine;
use crate::report::{Argument, Folder, Options, Test};

/// The options that a later command line decides anew.
const OF_THE_SITTING: [&str; 15] = [
    "resume",
    "program",
    "sysroot",
    "out",
    "max_time",
    "max_memory",
    "solver_timeout",
    "jobs",
    "jit",
    "checkpoint_every",
    "exit_on_error",
    "test_comp",
    "json",
    "fail_on",
    "log",
];

/// The values of the options that stay with a run, as they were typed or are by default.
pub fn lasting_options(matches: &ArgMatches) -> Options {
    // clap makes a group, named after its type, of each flattened struct.
    let is_lasting = |id: &&str| id.starts_with(char::is_lowercase) && !OF_THE_SITTING.contains(id);
    let values = |id: &str| {
        let all = matches.get_raw(id).into_iter().flatten();
        (id.to_owned(), all.map(|value| Argument::from(value.as_encoded_bytes())).collect())
    };
    matches.ids().map(|id| id.as_str()).filter(is_lasting).map(values).collect()
}

/// The first option that is typed `now`, cannot be changed, and is not as it was `before`.
fn changed_option(now: &ArgMatches, before: &Options) -> Option<String> {
    let (id, _) = lasting_options(now).into_iter().find(|(id, values)| {
        now.value_source(id) == Some(ValueSource::CommandLine) && before.get(id) != Some(values)
    })?;
    let cli = Cli::command();
    let option = cli.find_subcommand("fuzz")?.get_arguments().find(|arg| *arg.get_id() == id)?;
    Some(option.get_long().map_or("the program's arguments".into(), |long| format!("--{long}")))
}

impl Session {
    pub fn resume(now: Explore, matches: &ArgMatches) -> Result<Self, Failure> {
        let path = now.resume.as_deref().unwrap_or(".".as_ref());
        let refuse =
            |cause: &str| Failure::Usage(format!("cannot resume {}: {cause}", path.display()));
        let is_same = |out: &_| std::fs::canonicalize(out).ok() == path.canonicalize().ok();
        let (mut stored, stays) = (Folder::open(path), now.out.as_ref().is_none_or(is_same));
        if stays && stored.has_manifest() {
            stored.lock().map_err(|error| match error.kind() {
                ErrorKind::WouldBlock => {
                    refuse("another rvase is running in it; wait for that one, or stop it")
                }
                _ => refuse(&format!("{error}; go on in another folder with --out")),
            })?;
        }
        let (mut manifest, mut from) = (stored.manifest()?, stored.checkpoint()?);
        let (program, place) = stored.program(&manifest.template, now.start.program.as_deref())?;
        let asked = manifest.asked.clone().or_else(|| migrate::asked(&manifest));
        let asked = asked.ok_or_else(|| refuse("its command line is damaged"))?;
        if let Some(option) = changed_option(matches, &asked.options) {
            return Err(refuse(&format!(
                "it was started with other options; leave out {option}, or start a new run"
            )));
        }

        // The template has the checks by name, so a later release's new ones stay off.
        let mut launch = manifest.template.launch(program, now.start.max_memory);
        launch.sysroot = now.start.sysroot.clone().or(launch.sysroot);
        launch.compiling = now.start.jit.compiling();
        let mut config = asked.config.clone();
        config.solver.timeout = now.solver_timeout.unwrap_or(config.solver.timeout);
        let job = Job::new(launch, manifest.unknowns.clone(), config, now.sitting())?;
        if manifest.units == 0 && job.config.techniques.skip.discharging == Switch::On {
            from.reopen_for_discharge();
        }
        manifest.template = Test::template(&job.launch, &place);
        manifest.set_asked(asked);

        let mut folder = if stays { stored } else { now.folder()? };
        if !stays {
            // The tests stay where they are.
            let home = std::path::absolute(path).unwrap_or(path.to_owned());
            for test in from.findings.iter_mut().flat_map(|(_, test)| test) {
                *test = home.join(&test).to_string_lossy().into_owned();
            }
            let copied =
                folder.write_checkpoint(&from).and_then(|()| folder.write_manifest(&manifest));
            copied.map_err(engine::Error::from)?;
        }
        folder.go_on_from(&from, &manifest.template).map_err(engine::Error::from)?;
        Ok(Self { options: now, job, folder, manifest, from })
    }
}
