//! The summary of a run, as `--json` prints it and `summary.json` holds it.

use std::collections::BTreeMap;

use clap::ValueEnum;
use serde::Serialize;

use crate::decide::Layer;
use crate::explore::{Frame, Job, Merge, Refusal, Results, SkipCounts};
use crate::machine::Kind;
use crate::os::Stdin;

const FORMAT: u32 = 1;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Bugs,
    Safe,
    Unknown,
}

#[derive(Serialize)]
pub struct Summary {
    format: u32,
    pub verdict: Verdict,
    pub complete: bool,
    incomplete: Vec<Incomplete>,
    pub scope: Scope,
    paths: u64,
    instructions: u64,
    seconds: f64,
    queries: BTreeMap<String, u64>,
    coverage: Coverage,
    merging: Merging,
    skipping: Vec<Skipping>,
    pruning: Pruning,
    findings: Vec<Finding>,
    pub notes: Vec<String>,
}

#[derive(Serialize)]
struct Incomplete {
    reason: &'static str,
    paths: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    detail: Option<String>,
}

/// What the verdict is about.
#[derive(Serialize)]
pub struct Scope {
    /// The least and the most unknown bytes.
    pub stdin: [usize; 2],
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<usize>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, usize>,
    pub checks: Vec<Kind>,
}

#[derive(Serialize)]
struct Coverage {
    instructions: u64,
    branches: u64,
}

#[derive(Serialize)]
struct Merging {
    mode: Merge,
    merges: u64,
    active_forks: u64,
    refusals: BTreeMap<Refusal, u64>,
}

#[derive(Serialize)]
struct Skipping {
    function: String,
    #[serde(flatten)]
    counts: SkipCounts,
}

#[derive(Serialize)]
struct Pruning {
    pruned: u64,
    deferred: u64,
    records: u64,
    seconds: f64,
    bytes: usize,
}

#[derive(Serialize)]
struct Finding {
    kind: Kind,
    #[serde(flatten)]
    place: Frame,
    signal: Option<String>,
    test: Option<String>,
    detail: String,
    backtrace: Vec<Frame>,
}

impl Summary {
    pub fn new(job: &Job, results: &Results) -> Self {
        let Results { tally, incomplete, findings, .. } = results;
        let verdict = match (findings.is_empty(), incomplete.is_empty()) {
            (false, _) => Verdict::Bugs,
            (true, true) => Verdict::Safe,
            (true, false) => Verdict::Unknown,
        };
        let name =
            |layer: &Layer| layer.to_possible_value().map(|value| value.get_name().to_owned());
        let layers = Layer::value_variants()
            .iter()
            .filter_map(|layer| Some((name(layer)?, tally.queries[*layer])));
        Self {
            format: FORMAT,
            verdict,
            complete: incomplete.is_empty(),
            incomplete: (incomplete.iter())
                .map(|(reason, &paths)| Incomplete {
                    reason: reason.name(),
                    paths,
                    detail: reason.detail().map(str::to_owned),
                })
                .collect(),
            scope: Scope::new(job),
            paths: tally.paths,
            instructions: tally.instructions,
            seconds: results.elapsed.as_micros() as f64 / 1e6,
            queries: layers.chain([("total".to_owned(), tally.queries.total())]).collect(),
            coverage: Coverage {
                instructions: results.covered_instructions,
                branches: results.covered_branches,
            },
            merging: Merging {
                mode: job.techniques.merge,
                merges: tally.merging.merges,
                active_forks: tally.merging.active_forks,
                refusals: tally.merging.refusals().collect(),
            },
            skipping: (results.skipping.iter())
                .map(|(function, &counts)| Skipping { function: function.clone(), counts })
                .collect(),
            pruning: Pruning {
                pruned: tally.pruning.pruned,
                deferred: tally.pruning.deferred,
                records: tally.pruning.records,
                seconds: tally.pruning.time.as_micros() as f64 / 1e6,
                bytes: tally.pruning.peak_bytes,
            },
            findings: (findings.iter().cloned())
                .map(|found| Finding {
                    kind: found.kind,
                    place: found.place,
                    signal: found.signal.map(|signal| signal.to_string()),
                    test: found.test,
                    detail: found.detail,
                    backtrace: found.backtrace,
                })
                .collect(),
            notes: results.notes.clone(),
        }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a summary has only strings as keys") + "\n"
    }
}

impl Scope {
    fn new(job: &Job) -> Self {
        Self {
            stdin: match &job.unknowns.stdin {
                Stdin::Known(_) => [0, 0],
                Stdin::Unknown(lengths) => [*lengths.start(), *lengths.end()],
            },
            args: job.unknowns.args.clone(),
            files: job.unknowns.files.iter().cloned().collect(),
            checks: job.launch.checks.iter().collect(),
        }
    }
}
