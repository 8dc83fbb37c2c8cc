//! Several output folders as one result.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::listing::{Lines, Totals};
use super::part::{self, Part};
use super::scope::Scope;
use super::{Folder, ReadError, Test, Unread, Verdict, summary};
use crate::engine::Finding;
use crate::engine::ForkSite;
use crate::machine::{Coverage, Covered, Module, Reason};
use crate::os::{Launch, StartError};

#[derive(Debug, thiserror::Error)]
pub enum JoinError {
    #[error(transparent)]
    Stored(#[from] ReadError),
    #[error(transparent)]
    Start(#[from] StartError),
}

/// The sums of several folders of one program, with their findings confirmed again.
pub struct Joined {
    pub template: Test,
    pub launch: Launch,
    pub program: Module,
    /// Where relative names of sources may start from.
    pub directories: Vec<PathBuf>,
    pub folders: Vec<Folder>,
    pub paths: u64,
    pub instructions: u64,
    pub seconds: f64,
    pub queries: BTreeMap<String, u64>,
    /// By the reason's name and detail.
    pub incomplete: BTreeMap<(&'static str, Option<String>), u64>,
    /// Each with the full path of its test.
    pub findings: Vec<Finding>,
    pub coverage: Coverage,
    /// Each folder's coverage over time.
    pub progress: Vec<Vec<(f64, u64, u64)>>,
    pub forks: BTreeMap<ForkSite, u64>,
    /// Of each run, by its id, in the order of the folders.
    scopes: Vec<(String, Scope)>,
    pub unread: Unread,
    /// On the units that could not be read.
    pub notes: Vec<String>,
}

impl Joined {
    /// `paths` must name at least one folder. `program` is where the program is, if it has moved.
    pub fn read(paths: &[PathBuf], program: Option<&Path>) -> Result<Self, JoinError> {
        let mut notes = Vec::new();
        let parts = part::read_all(paths, program, &mut notes)?;
        let template = parts[0].manifest.template.clone();
        let load = |part: &Part| part.folder.program(&template, program);
        let (loaded, place) = load(&parts[0])
            .or_else(|error| parts.iter().find_map(|part| load(part).ok()).ok_or(error))?;
        let launch = template.launch(loaded, Launch::DEFAULT_MEMORY);
        let beside = place.parent().map(Path::to_owned);
        let directories = (launch.program.image.source_directories().into_iter())
            .chain([parts[0].manifest.directory.clone(), ".".into()])
            .chain(beside)
            .collect();
        let (folders, queries, incomplete, findings, coverage, progress, forks) =
            Default::default();
        let mut joined = Self {
            template,
            program: launch.module()?,
            launch,
            directories,
            folders,
            paths: 0,
            instructions: 0,
            seconds: 0.0,
            queries,
            incomplete,
            findings,
            coverage,
            progress,
            forks,
            scopes: Vec::new(),
            unread: Unread::default(),
            notes,
        };
        joined.find_missing_units(&parts);
        let mut routes = BTreeSet::new();
        for part in parts {
            if part.manifest.template.sha256() != joined.template.sha256() {
                return Err(ReadError::Changed(place, part.folder.path).into());
            }
            // Paths that were split only by a value may have gone to different units.
            let is_twin = |route: &&u64| !routes.insert((part.manifest.id.clone(), **route));
            let twins = part.checkpoint.routes.iter().filter(is_twin).count() as u64;
            joined.paths += part.checkpoint.paths.saturating_sub(twins) + part.checkpoint.ahead;
            joined.add(part)?;
        }
        Ok(joined)
    }

    fn find_missing_units(&mut self, parts: &[Part]) {
        let manifests = || parts.iter().map(|part| &part.manifest);
        let here: BTreeSet<_> = manifests().map(|it| (&it.id, it.unit)).collect();
        for (id, units) in manifests().map(|it| (&it.id, it.units)).collect::<BTreeSet<_>>() {
            for unit in (0..=units).filter(|&unit| !here.contains(&(id, unit))) {
                let what = if unit == 0 {
                    "the folder that was split".into()
                } else {
                    format!("unit {unit} of {units}")
                };
                self.incomplete.insert(("missing-unit", Some(what)), 1);
            }
        }
    }

    fn add(&mut self, Part { folder, manifest, checkpoint }: Part) -> Result<(), JoinError> {
        self.unread.add_run(&manifest.unknowns, &checkpoint.reads);
        let open = Some(checkpoint.open() as u64).filter(|&open| open > 0);
        // What was left for `split` is in the units, and `find_missing_units` accounts for those.
        let given_up = checkpoint.incomplete.iter().filter(|(reason, _)| *reason != Reason::Split);
        let left = given_up
            .map(|(reason, paths)| ((reason.name(), reason.detail().map(str::to_owned)), *paths));
        for (reason, paths) in left.chain(open.map(|open| (("unexplored", None), open))) {
            *self.incomplete.entry(reason).or_default() += paths;
        }
        let launch = manifest.template.launch(self.launch.program.clone(), Launch::DEFAULT_MEMORY);
        let (unknowns, reads) = (&manifest.unknowns, &checkpoint.reads);
        match self.scopes.iter_mut().find(|(id, _)| *id == manifest.id) {
            Some((_, scope)) => scope.unread.add_run(unknowns, reads),
            None => self.scopes.push((manifest.id, Scope::new(unknowns, &launch, reads))),
        }
        for (case, test) in checkpoint.findings {
            let is_known =
                self.findings.iter().any(|old| old.case.outcome.is_same_bug(&case.outcome));
            let test = test.map(|test| folder.path.join(test)).filter(|test| test.exists());
            let test = test.map(|test| test.to_string_lossy().into_owned());
            if is_known {
                continue;
            }
            let lost = ("unconfirmed", Some(super::describe(&case.outcome)));
            match Finding::confirm(&launch, case)? {
                Some(finding) => self.findings.push(Finding { test, ..finding }),
                None => *self.incomplete.entry(lost).or_default() += 1,
            }
        }
        self.instructions += checkpoint.instructions;
        self.seconds += checkpoint.seconds;
        checkpoint
            .queries
            .into_iter()
            .for_each(|(layer, count)| *self.queries.entry(layer).or_default() += count);
        checkpoint
            .forks
            .into_iter()
            .for_each(|(site, count)| *self.forks.entry(site).or_default() += count);
        checkpoint
            .coverage
            .into_iter()
            .for_each(|item| _ = self.coverage.add(Covered::unpack(item)));
        self.progress.push(checkpoint.progress);
        self.folders.push(folder);
        Ok(())
    }

    /// The folders' tests, and those of findings that a run with `--out` has left in an earlier one.
    pub fn tests(&self) -> Vec<PathBuf> {
        let mut tests: Vec<_> = self.folders.iter().flat_map(Folder::tests).collect();
        let of_findings = self.findings.iter().filter_map(|it| it.test.as_ref()).map(PathBuf::from);
        let is_elsewhere = |test: &PathBuf| !tests.contains(test);
        tests.extend(of_findings.filter(is_elsewhere).collect::<Vec<_>>());
        tests
    }

    /// More than one if the folders are of runs with different inputs or checks.
    pub fn scopes(&self) -> Vec<&Scope> {
        let mut seen = BTreeSet::new();
        let all = self.scopes.iter().map(|(_, scope)| scope);
        all.filter(|scope| seen.insert(json!(scope).to_string())).collect()
    }

    pub fn lines(&self) -> Option<Lines> {
        Lines::of(&self.program, &self.coverage)
    }

    pub fn verdict(&self) -> Verdict {
        match (self.findings.is_empty(), self.incomplete.is_empty()) {
            (false, _) => Verdict::Bugs,
            // A checkpoint keeps all work that no prover has settled.
            (true, true) => Verdict::Safe,
            (true, false) => Verdict::Unknown,
        }
    }

    /// With the keys of a summary that can be added up.
    pub fn to_json(&self) -> Value {
        let left = self.incomplete.iter().map(
            |((reason, detail), paths)| json!({"reason": reason, "detail": detail, "paths": paths}),
        );
        let mut queries = self.queries.clone();
        queries.insert("total".into(), self.queries.values().sum());
        let Coverage { instructions, branches, .. } = self.coverage;
        let mut scope = json!(self.scopes[0].1);
        scope["unread"] = json!(self.unread);
        json!({
            "format": 1,
            "verdict": self.verdict(),
            "complete": self.incomplete.is_empty(),
            "incomplete": left.collect::<Value>(),
            "scope": scope,
            "scopes": self.scopes(),
            "paths": self.paths,
            "instructions": self.instructions,
            "seconds": self.seconds,
            "queries": queries,
            "coverage": Totals { instructions, branches, lines: self.lines() },
            "findings": summary::Finding::all(&self.findings),
        })
    }
}
