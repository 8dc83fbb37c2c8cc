//! `--resume`: the stored command line, with this one's budgets and output options.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::os::unix::ffi::OsStringExt;

use clap::parser::ValueSource;
use clap::{ArgMatches, CommandFactory, FromArgMatches};

use super::explore::Explore;
use super::session::Session;
use super::{Cli, Command, Failure};
use crate::campaign;
use crate::report::{Folder, Test};
use crate::strategy::Fuzz;

/// The options that a later command line decides anew.
const OF_THE_SITTING: [&str; 12] = [
    "resume",
    "program",
    "sysroot",
    "out",
    "max_time",
    "max_memory",
    "solver_timeout",
    "jobs",
    "checkpoint_every",
    "exit_on_error",
    "json",
    "fail_on",
];

/// The first option that is typed `now`, cannot be changed, and is not as it was `before`.
fn changed_option(now: &ArgMatches, before: &ArgMatches) -> Option<String> {
    let (cli, (name, now), (_, before)) = (Cli::command(), now.subcommand()?, before.subcommand()?);
    let values = |matches: &ArgMatches, id: &str| {
        let all = matches.try_get_raw(id).ok().flatten().into_iter().flatten();
        all.map(OsString::from).collect::<Vec<_>>()
    };
    let changed = cli.find_subcommand(name)?.get_arguments().find(|arg| {
        let id = arg.get_id().as_str();
        now.value_source(id) == Some(ValueSource::CommandLine)
            && !OF_THE_SITTING.contains(&id)
            && values(now, id) != values(before, id)
    })?;
    Some(changed.get_long().map_or("the program's arguments".into(), |long| format!("--{long}")))
}

fn stored_options(matches: &ArgMatches) -> Option<(Explore, Option<Fuzz>)> {
    match Cli::from_arg_matches(matches).ok()?.command {
        Command::Explore(options) => Some((*options, None)),
        Command::Fuzz(options) => {
            options.resolve().ok().map(|(options, fuzz)| (options, Some(fuzz)))
        }
        _ => None,
    }
}

impl Session {
    pub fn resume(now: Explore) -> Result<Self, Failure> {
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
        let damaged = || refuse("its command line is damaged");
        let words = manifest.command.iter().map(|word| OsString::from_vec(word.bytes()));
        let before = Cli::command().try_get_matches_from(words).map_err(|_| damaged())?;
        let (mut options, mut fuzz) = stored_options(&before).ok_or_else(damaged)?;
        if let Some(option) = changed_option(&Cli::command().get_matches(), &before) {
            return Err(refuse(&format!(
                "it was started with other options; leave out {option}, or start a new run"
            )));
        }

        options.sym_file = manifest.unknowns.files.clone();
        options.name_input_file(None)?;
        options.solver_timeout = now.solver_timeout.or(options.solver_timeout);
        // The seeds may have raised it.
        fuzz.iter_mut().for_each(|fuzz| fuzz.longest = manifest.unknowns.longest_main());
        let paths = options.start.dirs.iter_mut().chain(&mut options.start.sysroot);
        let sync = fuzz.iter_mut().flat_map(|fuzz| &mut fuzz.afl_sync);
        paths.chain(sync).for_each(|path| *path = manifest.directory.join(&path));
        options.start.sysroot = now.start.sysroot.clone().or(options.start.sysroot);
        options.start.max_memory = now.start.max_memory;
        options.checkpoint_every = now.checkpoint_every;
        (options.max_time, options.jobs, options.exit_on_error) =
            (now.max_time, now.jobs, now.exit_on_error);
        (options.json, options.fail_on, options.split) = (now.json, now.fail_on.clone(), None);
        let (mut job, note) = options.job(program, manifest.unknowns.clone(), Vec::new())?;
        // The defaults may have grown since, and the paths that have ended had only these.
        job.launch.checks = manifest.template.checks.iter().copied().collect();
        manifest.template = Test::template(&job.launch, &place);

        let mut folder = if stays { stored } else { now.folder()? };
        if !stays {
            // The tests stay where they are.
            let home = std::path::absolute(path).unwrap_or(path.to_owned());
            for test in from.findings.iter_mut().flat_map(|(_, test)| test) {
                *test = home.join(&test).to_string_lossy().into_owned();
            }
            let copied =
                folder.write_checkpoint(&from).and_then(|()| folder.write_manifest(&manifest));
            copied.map_err(campaign::Error::from)?;
        }
        folder.go_on_from(&from, &manifest.template).map_err(campaign::Error::from)?;
        Ok(Self { options, job: job.fuzzing(fuzz), note, folder, manifest, from })
    }
}
