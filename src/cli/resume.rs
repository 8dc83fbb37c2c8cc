//! `--resume`: the stored command line, with this one's budgets and output options.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use clap::Parser;

use super::explore::Explore;
use super::session::Session;
use super::{Cli, Command, Failure};
use crate::explore::{self, Fuzz};
use crate::report::{Folder, Manifest, Test};

fn stored_options(manifest: &Manifest) -> Option<(Explore, Option<Fuzz>)> {
    let words = manifest.command.iter().map(|word| OsString::from_vec(word.bytes()));
    match Cli::try_parse_from(words).ok()?.command {
        Command::Explore(options) => Some((*options, None)),
        Command::Fuzz(options) => {
            options.resolve().ok().map(|(options, fuzz)| (options, Some(fuzz)))
        }
        _ => None,
    }
}

impl Session {
    pub fn resume(now: Explore) -> Result<Self, Failure> {
        let stored = Folder::open(now.resume.as_deref().unwrap_or(".".as_ref()));
        let (mut manifest, mut from) = (stored.manifest()?, stored.checkpoint()?);
        let (program, place) = stored.program(&manifest.template, now.start.program.as_deref())?;
        let refuse = |cause: &str| {
            Failure::Usage(format!("cannot resume {}: {cause}", stored.path.display()))
        };
        let (mut options, mut fuzz) =
            stored_options(&manifest).ok_or_else(|| refuse("its command line is damaged"))?;
        let names_inputs =
            now.sym_stdin.is_some() || !(now.sym_arg.is_empty() && now.sym_file.is_empty());
        let inputs = |it: &Explore| (it.sym_stdin.clone(), it.sym_arg.clone(), it.sym_file.clone());
        if names_inputs && inputs(&now) != inputs(&options) {
            return Err(refuse("it was started with other inputs; leave the --sym options out"));
        }

        let paths = options.start.dirs.iter_mut().chain(&mut options.start.sysroot);
        let sync = fuzz.iter_mut().flat_map(|fuzz| &mut fuzz.afl_sync);
        paths.chain(sync).for_each(|path| *path = manifest.directory.join(&path));
        options.start.sysroot = now.start.sysroot.clone().or(options.start.sysroot);
        options.start.max_memory = now.start.max_memory;
        options.checkpoint_every = now.checkpoint_every;
        (options.max_time, options.jobs, options.exit_on_error) =
            (now.max_time, now.jobs, now.exit_on_error);
        (options.json, options.fail_on, options.split) = (now.json, now.fail_on.clone(), None);
        let (job, note) = options.job(program, manifest.unknowns.clone(), Vec::new())?;
        manifest.template = Test::template(&job.launch, &place);

        let is_same = |out: &_| std::fs::canonicalize(out).ok() == stored.path.canonicalize().ok();
        let folder =
            if now.out.as_ref().is_none_or(is_same) { stored.clone() } else { now.folder()? };
        if folder.path != stored.path {
            // The tests stay where they are.
            let home = std::path::absolute(&stored.path).unwrap_or(stored.path.clone());
            for test in from.findings.iter_mut().flat_map(|(_, test)| test) {
                *test = home.join(&test).to_string_lossy().into_owned();
            }
            let copied =
                folder.write_checkpoint(&from).and_then(|()| folder.write_manifest(&manifest));
            copied.map_err(explore::Error::from)?;
        }
        Ok(Self { options, job: job.fuzzing(fuzz), note, folder, manifest, from })
    }
}
