//! Several output folders as one result.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::folder::{read_file, subfolders};
use super::run::{Manifest, UNITS};
use super::{Folder, Test, TestError, Verdict};
use crate::explore::{Case, Checkpoint, Finding, Outcome, concrete};
use crate::machine::{Coverage, Covered, Module, Reason};
use crate::os::{Console, Feed, Input, Launch, Purpose, StartError};

const MEMORY_LIMIT: u64 = 4 << 30;

#[derive(Debug, thiserror::Error)]
pub enum JoinError {
    #[error(transparent)]
    Stored(#[from] TestError),
    #[error(transparent)]
    Start(#[from] StartError),
}

struct Part {
    folder: Folder,
    manifest: Manifest,
    checkpoint: Checkpoint,
}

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
    pub forks: BTreeMap<(u64, u64), u64>,
}

impl Part {
    fn read(path: &Path, program: Option<&Path>) -> Result<Self, JoinError> {
        let folder = Folder::open(path);
        if !folder.has_manifest()
            && let Some(part) = Self::from_summary(&folder, program)?
        {
            return Ok(part);
        }
        Ok(Self { manifest: folder.manifest()?, checkpoint: folder.checkpoint()?, folder })
    }

    /// A folder with no `run.json`, as the first release wrote them. Its tests give its coverage.
    fn from_summary(folder: &Folder, program: Option<&Path>) -> Result<Option<Self>, JoinError> {
        let place = folder.path.join("summary.json");
        let (Ok(bytes), Some(first)) = (read_file(&place), folder.tests().first().cloned()) else {
            return Ok(None);
        };
        let damaged = |cause: &str| TestError::Damaged(place.clone(), cause.into());
        let summary: Value =
            serde_json::from_slice(&bytes).map_err(|error| damaged(&error.to_string()))?;
        let template = Test::read(&first)?.0;
        let launch = template.launch(folder.program(&template, program)?.0, MEMORY_LIMIT);
        let reason = |entry: &Value| {
            let (name, detail) = (entry["reason"].as_str().unwrap_or_default(), &entry["detail"]);
            let reason = serde_json::from_value(if detail.is_null() {
                json!(name)
            } else {
                json!({ name: detail })
            });
            (reason.unwrap_or(Reason::Interrupted), entry["paths"].as_u64().unwrap_or(1))
        };
        let mut checkpoint = Checkpoint {
            paths: summary["paths"].as_u64().unwrap_or(0),
            instructions: summary["instructions"].as_u64().unwrap_or(0),
            seconds: summary["seconds"].as_f64().unwrap_or(0.0),
            queries: serde_json::from_value(summary["queries"].clone()).unwrap_or_default(),
            incomplete: summary["incomplete"]
                .as_array()
                .into_iter()
                .flatten()
                .map(reason)
                .collect(),
            ..Checkpoint::default()
        };
        checkpoint.queries.remove("total");
        if summary["complete"] != checkpoint.incomplete.is_empty() {
            return Err(damaged("`complete` does not agree with `incomplete`").into());
        }
        checkpoint.validate().map_err(damaged)?;
        for path in folder.tests() {
            let (test, input) = Test::read(&path)?;
            let (feed, steps) = (Feed::Given(input.clone()), concrete::patience(test.steps));
            let run = concrete::Run::new(&launch, feed, Purpose::Replay(Console::Discard), steps)?;
            checkpoint.coverage.extend(run.guest.machine.coverage.items().map(Covered::pack));
            if let Outcome::Fault { .. } = test.ending {
                let (values, name) = (test.values().to_vec(), path.strip_prefix(&folder.path).ok());
                let case = Case {
                    input,
                    values,
                    was_stdin_read: true,
                    outcome: test.ending,
                    steps: test.steps,
                };
                checkpoint
                    .findings
                    .push((case, name.map(|name| name.to_string_lossy().into_owned())));
            }
        }
        let mut manifest = Manifest::new(Vec::new(), Input::default().shape(), template);
        manifest.id = summary.to_string();
        Ok(Some(Self { folder: folder.clone(), manifest, checkpoint }))
    }
}

/// The folders and the units inside them. Of two copies of a unit, the one that has come further.
fn parts(paths: &[PathBuf], program: Option<&Path>) -> Result<Vec<Part>, JoinError> {
    let mut parts: Vec<Part> = Vec::new();
    for path in
        paths.iter().flat_map(|path| [vec![path.clone()], subfolders(&path.join(UNITS))].concat())
    {
        let part = Part::read(&path, program)?;
        let name = |part: &Part| (part.manifest.id.clone(), part.manifest.unit);
        let progress = |part: &Part| (part.checkpoint.open() == 0, part.checkpoint.paths);
        match parts.iter_mut().find(|old| name(old) == name(&part)) {
            Some(old) if progress(old) < progress(&part) => *old = part,
            Some(_) => {}
            None => parts.push(part),
        }
    }
    if !Checkpoint::can_add_up(parts.iter().map(|part| &part.checkpoint)) {
        let cause = "with the other folders, its counts are impossibly large";
        return Err(TestError::Damaged(paths[0].clone(), cause.into()).into());
    }
    Ok(parts)
}

impl Joined {
    /// There must be at least one path.
    pub fn read(paths: &[PathBuf], program: Option<&Path>) -> Result<Self, JoinError> {
        let parts = parts(paths, program)?;
        let template = parts[0].manifest.template.clone();
        let load = |part: &Part| part.folder.program(&template, program);
        let (loaded, place) = load(&parts[0])
            .or_else(|error| parts.iter().find_map(|part| load(part).ok()).ok_or(error))?;
        let launch = template.launch(loaded, MEMORY_LIMIT);
        let beside = place.parent().map(Path::to_owned);
        let (folders, queries, incomplete, findings, coverage, progress, forks) =
            Default::default();
        let mut joined = Self {
            template,
            program: launch.module()?,
            launch,
            directories: [parts[0].manifest.directory.clone(), ".".into()]
                .into_iter()
                .chain(beside)
                .collect(),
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
        };
        joined.find_missing_units(&parts);
        let mut routes = BTreeSet::new();
        for part in parts {
            if part.manifest.template.sha256() != joined.template.sha256() {
                return Err(TestError::Changed(place, part.folder.path).into());
            }
            // Paths that were split only by a value may have gone to different units.
            let is_twin = |route: &&u64| !routes.insert((part.manifest.id.clone(), **route));
            let twins = part.checkpoint.routes.iter().filter(is_twin).count() as u64;
            joined.paths += part.checkpoint.paths.saturating_sub(twins);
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
        let open = Some(checkpoint.open() as u64).filter(|&open| open > 0);
        let given_up = checkpoint.incomplete.iter().filter(|(reason, _)| *reason != Reason::Split);
        let left = given_up
            .map(|(reason, paths)| ((reason.name(), reason.detail().map(str::to_owned)), *paths));
        for (reason, paths) in left.chain(open.map(|open| (("unexplored", None), open))) {
            *self.incomplete.entry(reason).or_default() += paths;
        }
        let launch = manifest.template.launch(self.launch.program.clone(), MEMORY_LIMIT);
        for (case, test) in checkpoint.findings {
            let is_known =
                self.findings.iter().any(|old| old.case.outcome.is_same_bug(&case.outcome));
            let test = test.map(|test| folder.path.join(test).to_string_lossy().into_owned());
            if !is_known && let Some(finding) = Finding::confirm(&launch, case)? {
                self.findings.push(Finding { test, ..finding });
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

    pub fn verdict(&self) -> Verdict {
        Verdict::new(self.findings.is_empty(), self.incomplete.is_empty())
    }

    /// With the keys of a summary that can be added up.
    pub fn to_json(&self) -> Value {
        let left = |((reason, detail), paths): (&(&str, Option<String>), &u64)| json!({"reason": reason, "detail": detail, "paths": paths});
        let mut queries = self.queries.clone();
        queries.insert("total".into(), self.queries.values().sum());
        json!({
            "format": 1,
            "verdict": self.verdict(),
            "complete": self.incomplete.is_empty(),
            "incomplete": self.incomplete.iter().map(left).collect::<Value>(),
            "paths": self.paths,
            "instructions": self.instructions,
            "seconds": self.seconds,
            "queries": queries,
            "coverage": {"instructions": self.coverage.instructions, "branches": self.coverage.branches},
            "findings": self.findings.iter().map(super::summary::Finding::new).collect::<Vec<_>>(),
        })
    }
}
