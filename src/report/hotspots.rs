//! Where paths have multiplied, and what to try about it.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::explore::{ForkSite, Frame, Job, Results};
use crate::machine::{Module, Reason};
use crate::os::Stdin;
use crate::text;

/// Past so many unknown bytes, few programs can be explored to the end.
const LONG_INPUT: usize = 32;

#[derive(Serialize)]
pub struct Hotspot {
    #[serde(flatten)]
    pub place: Frame,
    /// An estimate, since not every fork is put down to its place.
    pub forks: u64,
    pub share: f64,
    /// The function whose calls `--skip` could leave out.
    pub skip: Option<String>,
}

/// By source line, or else by instruction. The one with the most forks comes first.
pub fn hotspots(program: &Module, forks: &BTreeMap<ForkSite, u64>) -> Vec<Hotspot> {
    let (locator, total) =
        (program.image.locator(), forks.values().map(|&it| it as f64).sum::<f64>());
    let function = |pc: u64| program.image.symbols.containing(pc.wrapping_sub(program.bias));
    let mut spots: BTreeMap<_, Hotspot> = BTreeMap::new();
    for (&(own, inner), &forks) in forks {
        let address = own.wrapping_sub(program.bias);
        let at = locator.locate(address).into_iter().next().unwrap_or_default();
        let skip =
            function(inner).or(function(own)).map(|it| it.name.clone()).filter(|it| it != "main");
        let key = (at.file.clone(), at.line.map_or(address, u64::from), skip.clone());
        let place = Frame {
            pc: format!("{address:#x}"),
            function: at.function,
            file: at.file,
            line: at.line,
        };
        let spot = spots.entry(key).or_insert(Hotspot { place, forks: 0, share: 0.0, skip });
        spot.forks = spot.forks.saturating_add(forks);
        spot.share = spot.forks as f64 / total;
    }
    let mut spots: Vec<Hotspot> = spots.into_values().collect();
    spots.sort_by_key(|spot| std::cmp::Reverse(spot.forks));
    spots
}

/// The share of this sitting's time that the threads spent in Boolector.
pub fn smt_share(job: &Job, results: &Results) -> f64 {
    let share = results.tally.smt_time.div_duration_f64(results.sitting) / job.jobs as f64;
    share.min(1.0)
}

/// For an exploration that has run out of time or memory.
pub fn advice(job: &Job, results: &Results, spots: &[Hotspot]) -> Vec<String> {
    let is_budget =
        |it: &Reason| matches!(it, Reason::MaxTime | Reason::MaxMemory | Reason::Interrupted);
    if job.fuzz.is_some() || !results.incomplete.keys().any(is_budget) {
        return Vec::new();
    }
    let stdin = match &job.unknowns.stdin {
        Stdin::Unknown(lengths) if results.tally.was_stdin_read => *lengths.end(),
        _ => 0,
    };
    let bytes = stdin + job.unknowns.files.iter().map(|file| file.1).sum::<usize>();
    let is_new = |name: &&String| job.techniques.skip.functions.iter().all(|it| it.name != **name);
    let skip = spots.first().and_then(|spot| spot.skip.as_ref()).filter(is_new);
    let (is_hard, has_many) = (smt_share(job, results) > 0.5, results.tally.open > 16);
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let tips = [
        (!is_hard && results.tally.open <= 2)
            .then(|| "--max-steps N, in case one path never ends".to_owned()),
        is_hard
            .then(|| "a shorter --solver-timeout, to leave the hardest questions out".to_owned()),
        skip.filter(|_| has_many).map(|name| {
            format!("--skip {}, if the bugs lie elsewhere", text::shell(name.as_bytes()))
        }),
        (bytes > 1 && has_many).then(|| format!("fewer than {bytes} unknown bytes, for a verdict")),
        (bytes > LONG_INPUT)
            .then(|| "rvase fuzz with --seeds, for bugs that need a long input".to_owned()),
        (job.jobs < cores && has_many).then(|| format!("--jobs {cores}")),
    ];
    tips.into_iter().flatten().collect()
}
