//! Where the time of an unfinished run went, and which options to try next.

use super::hotspots::Hotspot;
use crate::campaign::Results;
use crate::config::Job;
use crate::machine::Reason;
use crate::os::{Source, Stdin};
use crate::text;

/// Past so many unknown bytes, few programs can be explored to the end.
const LONG_INPUT: usize = 32;

/// The share of the threads' time that went to Boolector, since the run was started or resumed.
pub fn smt_share(job: &Job, results: &Results) -> f64 {
    let share =
        results.tally.work.smt_time.div_duration_f64(results.sitting) / job.sitting.jobs as f64;
    share.min(1.0)
}

/// Empty unless an exploration has run out of time or memory, or was interrupted.
pub fn advice(job: &Job, results: &Results, spots: &[Hotspot]) -> Vec<String> {
    let is_budget =
        |it: &Reason| matches!(it, Reason::MaxTime | Reason::MaxMemory | Reason::Interrupted);
    if job.is_fuzz() || !results.incomplete.keys().any(is_budget) {
        return Vec::new();
    }
    let stdin = match &job.unknowns.stdin {
        Stdin::Unknown(lengths) if results.reads.has(Source::Stdin) => *lengths.end(),
        _ => 0,
    };
    let bytes = stdin + job.unknowns.files.iter().map(|file| file.1).sum::<usize>();
    let is_new = |name: &&String| job.skipped.iter().all(|it| it.name != **name);
    let skip = spots.first().and_then(|spot| spot.skip.as_ref()).filter(is_new);
    let (is_hard, has_many) = (smt_share(job, results) > 0.5, results.open > 16);
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let tips = [
        (!is_hard && results.open <= 2)
            .then(|| "--max-steps N, in case one path never ends".to_owned()),
        is_hard
            .then(|| "a shorter --solver-timeout, to leave the hardest questions out".to_owned()),
        skip.filter(|_| has_many).map(|name| {
            format!("--skip {}, if the bugs lie elsewhere", text::shell(name.as_bytes()))
        }),
        (bytes > 1 && has_many).then(|| format!("fewer than {bytes} unknown bytes, for a verdict")),
        (bytes > LONG_INPUT)
            .then(|| "rvase fuzz with --seeds, for bugs that need a long input".to_owned()),
        (job.sitting.jobs < cores && has_many).then(|| format!("--jobs {cores}")),
    ];
    tips.into_iter().flatten().collect()
}
