//! Reading the output folders and work units that a report [joins](super::Joined).

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};

use super::folder::subfolders;
use super::run::{Manifest, UNITS};
use super::stored::{ReadError, read_file};
use super::{Folder, JoinError, Test};
use crate::campaign::Checkpoint;
use crate::engine::concrete::{self, Run};
use crate::engine::{Case, Outcome};
use crate::machine::{Covered, Reason};
use crate::os::{Launch, Reads, Stdin, Unknowns};

/// One output folder or work unit.
pub struct Part {
    pub folder: Folder,
    pub manifest: Manifest,
    pub checkpoint: Checkpoint,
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

    /// Makes up a checkpoint for a folder with no `run.json`: counts from its summary, and coverage
    /// and findings from its tests. None if it lacks either.
    fn from_summary(folder: &Folder, program: Option<&Path>) -> Result<Option<Self>, JoinError> {
        let place = folder.path.join("summary.json");
        let (Ok(bytes), Some(first)) = (read_file(&place), folder.tests().first().cloned()) else {
            return Ok(None);
        };
        let damaged = |cause: &str| ReadError::Damaged(place.clone(), cause.into());
        let summary: Value =
            serde_json::from_slice(&bytes).map_err(|error| damaged(&error.to_string()))?;
        let template = Test::read(&first)?.0;
        let launch = template.launch(folder.program(&template, program)?.0, Launch::DEFAULT_MEMORY);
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
            reads: Reads::unrecorded(true),
            ..Checkpoint::default()
        };
        checkpoint.queries.remove("total");
        if summary["complete"] != checkpoint.incomplete.is_empty() {
            return Err(damaged("`complete` does not agree with `incomplete`").into());
        }
        if checkpoint.incomplete.iter().any(|(reason, _)| *reason == Reason::Split) {
            return Err(damaged("it is of a split run, and the run.json beside it is gone").into());
        }
        checkpoint.validate().map_err(damaged)?;
        for path in folder.tests() {
            let (test, input) = Test::read(&path)?;
            let run = Run::replay(&launch, input.clone(), concrete::patience(test.steps))?;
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
        if summary["findings"].as_array().is_none_or(|all| all.len() > checkpoint.findings.len()) {
            let reason = Reason::Unconfirmed("the test of a finding is gone".into());
            checkpoint.incomplete.push((reason, 1));
        }
        let mut manifest = Manifest::new(Vec::new(), unknowns(&summary["scope"]), template);
        manifest.id = summary.to_string();
        Ok(Some(Self { folder: folder.clone(), manifest, checkpoint }))
    }
}

/// The inputs that the scope of a summary states.
fn unknowns(scope: &Value) -> Unknowns {
    let [least, most] = <[usize; 2]>::deserialize(&scope["stdin"]).unwrap_or_default();
    Unknowns {
        stdin: Stdin::Unknown(least..=most),
        args: Vec::deserialize(&scope["args"]).unwrap_or_default(),
        optional_args: usize::deserialize(&scope["optional_args"]).unwrap_or_default(),
        files: Vec::from_iter(BTreeMap::deserialize(&scope["files"]).unwrap_or_default()),
    }
}

/// The folders and the units inside them. Of two copies of a unit, the one that has come further.
///
/// A unit inside a folder may still be on its way from another machine. If it cannot be read, it is
/// left out with a note, and so counts as missing.
pub fn read_all(
    paths: &[PathBuf],
    program: Option<&Path>,
    notes: &mut Vec<String>,
) -> Result<Vec<Part>, JoinError> {
    let mut parts: Vec<Part> = Vec::new();
    let named = paths.iter().map(|path| (path.clone(), false));
    let units = paths.iter().flat_map(|path| subfolders(&path.join(UNITS))).map(|it| (it, true));
    for (path, is_inside) in named.chain(units) {
        let part = match Part::read(&path, program) {
            Err(error) if is_inside => {
                notes.push(format!("{} is left out: {error}", path.display()));
                continue;
            }
            read => read?,
        };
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
        return Err(ReadError::Damaged(paths[0].clone(), cause.into()).into());
    }
    Ok(parts)
}
