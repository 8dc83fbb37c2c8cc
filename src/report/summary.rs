//! The summary of a run, as `--json` prints it and `summary.json` holds it.

use std::collections::BTreeMap;

use serde::Serialize;

use super::advice::{advice, smt_share};
use super::hotspots::{Hotspot, hotspots};
use super::identity::fingerprints;
use super::listing::{Lines, Totals};
use super::scope::Scope;
use super::uncovered::{Uncovered, uncovered};
use crate::campaign::{Complete, Results};
use crate::config::{Job, Merge};
use crate::engine::scene::Relevant;
use crate::engine::{self, Frame};
use crate::machine::{Kind, Object};
use crate::program::Binding;
use crate::technique::merge::Refusal;
use crate::technique::{self, chop};

const FORMAT: u32 = 1;
const HOTSPOTS: usize = 3;

/// What is known of a program on its declared inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Verdict {
    /// There is at least one finding.
    Bugs,
    /// There is none, and every input is accounted for.
    Safe,
    /// There is none so far.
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
    pub(super) coverage: Totals,
    merging: Merging,
    skipping: Vec<Skipping>,
    pruning: Pruning,
    loops: technique::loops::Counts,
    #[serde(skip_serializing_if = "Option::is_none")]
    fuzzing: Option<Fuzzing>,
    findings: Vec<Finding>,
    pub notes: Vec<String>,
    /// The rest is for a run that is not complete.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) smt_share: Option<f64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) hotspots: Vec<Hotspot>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) uncovered: Vec<Uncovered>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) advice: Vec<String>,
}

#[derive(Serialize)]
struct Incomplete {
    reason: &'static str,
    paths: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    detail: Option<String>,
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
    counts: chop::Counts,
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
struct Fuzzing {
    executions: u64,
    corpus: u64,
    hangs: u64,
}

#[derive(Serialize)]
pub(super) struct Finding {
    kind: Kind,
    fingerprint: String,
    #[serde(flatten)]
    place: Frame,
    signal: Option<String>,
    test: Option<String>,
    detail: String,
    backtrace: Vec<Frame>,
    #[serde(skip_serializing_if = "Option::is_none")]
    object: Option<Object>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    allocated: Vec<Frame>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    freed: Vec<Frame>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    variables: Vec<Binding>,
    #[serde(skip_serializing_if = "Option::is_none")]
    relevant: Option<Relevant>,
}

impl Verdict {
    fn new(findings: &[engine::Finding], complete: Option<Complete>) -> Self {
        match (findings, complete) {
            ([_, ..], _) => Self::Bugs,
            ([], Some(_)) => Self::Safe,
            ([], None) => Self::Unknown,
        }
    }

    pub(crate) fn name(self) -> &'static str {
        ["bugs", "safe", "unknown"][self as usize]
    }
}

impl Finding {
    pub(super) fn all(found: &[engine::Finding]) -> Vec<Self> {
        found
            .iter()
            .zip(fingerprints(found))
            .map(|(found, print)| Self::new(found, print))
            .collect()
    }

    fn new(found: &engine::Finding, fingerprint: String) -> Self {
        let engine::Finding {
            kind,
            place,
            signal,
            detail,
            backtrace,
            object,
            allocated,
            freed,
            variables,
            relevant,
            test,
            ..
        } = found.clone();
        Self {
            kind,
            fingerprint,
            place,
            signal: signal.map(|signal| signal.to_string()),
            test,
            detail,
            backtrace,
            object,
            allocated,
            freed,
            variables,
            relevant,
        }
    }
}

impl Summary {
    pub fn new(job: &Job, results: &Results) -> Self {
        let Results { tally, incomplete, findings, .. } = results;
        let technique::Counts { merging, skipping, pruning, loops } = &tally.techniques;
        let verdict = Verdict::new(findings, results.complete);
        let mut queries = tally.work.queries.named();
        queries.insert("total".to_owned(), tally.work.queries.total());
        let is_needed = !incomplete.is_empty() || job.launch.program.image.has_lines();
        let program = is_needed.then(|| job.launch.module().ok()).flatten();
        let lines = program.as_ref().and_then(|it| Lines::of(it, &results.coverage));
        let program = program.filter(|_| !incomplete.is_empty());
        let uncovered = program.as_ref().map_or(Vec::new(), |it| uncovered(it, &results.coverage));
        let mut hotspots = program.map_or(Vec::new(), |it| hotspots(&it, &results.forks));
        hotspots.truncate(HOTSPOTS);
        Self {
            smt_share: (!incomplete.is_empty()).then(|| smt_share(job, results)),
            advice: advice(job, results, &hotspots),
            hotspots,
            uncovered,
            format: FORMAT,
            verdict,
            complete: results.complete.is_some(),
            incomplete: (incomplete.iter())
                .map(|(reason, &paths)| Incomplete {
                    reason: reason.name(),
                    paths,
                    detail: reason.detail().map(str::to_owned),
                })
                .collect(),
            scope: Scope::new(&job.unknowns, &job.launch, &results.reads),
            paths: tally.work.paths,
            instructions: tally.work.instructions,
            seconds: results.elapsed.as_micros() as f64 / 1e6,
            queries,
            coverage: Totals {
                instructions: results.covered_instructions,
                branches: results.covered_branches,
                lines,
            },
            merging: Merging {
                mode: job.config.techniques.merge,
                merges: merging.merges,
                active_forks: merging.active_forks,
                refusals: merging.refusals().collect(),
            },
            skipping: (skipping.iter())
                .map(|(function, &counts)| Skipping { function: function.clone(), counts })
                .collect(),
            pruning: Pruning {
                pruned: pruning.pruned,
                deferred: pruning.deferred,
                records: pruning.records,
                seconds: pruning.time.as_micros() as f64 / 1e6,
                bytes: pruning.peak_bytes,
            },
            loops: *loops,
            fuzzing: (job.is_fuzz() || tally.executions > 0).then_some(Fuzzing {
                executions: tally.executions,
                corpus: results.corpus,
                hangs: results.hangs,
            }),
            findings: Finding::all(findings),
            notes: results.notes.clone(),
        }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a summary has only strings as keys") + "\n"
    }
}
