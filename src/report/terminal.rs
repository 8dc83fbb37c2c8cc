//! The results as text for a person: what broke, where, on which input, and what to do next.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::backtraces::Backtraces;
use super::caller::Caller;
use super::folder::HANGS;
use super::scene::Scene;
use super::{Summary, Verdict};
use crate::campaign::Results;
use crate::decide::Layer;
use crate::engine::{Case, Finding, Frame, Outcome};
use crate::machine::Reason;
use crate::os::NamedValue;
use crate::technique::chop;
use crate::text::{self, count, counted};

/// How much of a long input is shown. The files have all of it.
const SHOWN_BYTES: usize = 64;
const SHOWN_VALUES: usize = 16;

pub struct Terminal<'a> {
    pub summary: &'a Summary,
    pub results: &'a Results,
    pub folder: &'a Path,
}

impl Display for Frame {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if let Some(function) = &self.function {
            write!(f, "in {} ", text::line(function))?;
        }
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "at {}:{line}", text::line(file)),
            _ => {
                let library = self.library.as_ref().map_or(String::new(), |it| it.clone() + "+");
                write!(f, "at {}", text::line(&(library + &self.pc)))
            }
        }
    }
}

pub fn describe(outcome: &Outcome) -> String {
    match outcome {
        Outcome::Exit { status } => format!("exit status {status}"),
        Outcome::Fault { kind, place } => format!("{kind} {place}"),
        Outcome::Excluded => "an assumption that does not hold".to_owned(),
        Outcome::Incomplete { reason } => format!("no end: {}", text::line(reason)),
    }
}

pub fn progress_line(results: &Results) -> String {
    let Results { tally, elapsed, findings, corpus, .. } = results;
    let work = match (tally.executions as f64 / elapsed.as_secs_f64()) as u64 {
        rate if rate == 0 || results.open > 0 => format!(
            "{}, {} waiting",
            counted(tally.work.paths, "path"),
            count(results.open.saturating_sub(1))
        ),
        rate => {
            format!("{} a second, {} in the corpus", counted(rate, "execution"), count(*corpus))
        }
    };
    format!(
        "{}s: {work}, {} covered, {}",
        elapsed.as_secs(),
        counted(results.covered_instructions, "instruction"),
        counted(findings.len() as u64, "finding"),
    )
}

/// What to do about paths that were left for this reason, as the end of their line.
fn remedy(reason: &Reason) -> &'static str {
    match reason {
        Reason::MaxTime | Reason::Interrupted => "; go on with --resume",
        Reason::MaxMemory => "; raise --max-memory, or try --search dfs",
        Reason::MaxSteps => "; raise --max-steps, unless the program loops for ever",
        Reason::Split => "; run each unit with --resume, and join them with rvase report",
        Reason::SolverTimeout => "; raise --solver-timeout",
        Reason::Skipped => {
            "; the skipped code may still crash, so run without --skip for a verdict"
        }
        _ => "",
    }
}

fn write_bytes(f: &mut Formatter, label: &str, bytes: &[u8]) -> fmt::Result {
    let shown = &bytes[..bytes.len().min(SHOWN_BYTES)];
    let more = if shown.len() < bytes.len() {
        format!(" … ({})", counted(bytes.len() as u64, "byte"))
    } else {
        String::new()
    };
    writeln!(f, "  {:<7} {}{more}", text::line(label), text::quoted(shown))?;
    if bytes.is_empty() { Ok(()) } else { writeln!(f, "  {:<7} {}", "hex", text::hex(shown)) }
}

/// The bytes that each register of a device has given, and the values that are no such bytes.
fn by_device(values: &[NamedValue]) -> (BTreeMap<&str, Vec<u8>>, Vec<&NamedValue>) {
    let mut devices = BTreeMap::<&str, Option<Vec<u8>>>::new();
    for NamedValue { name, value, .. } in values.iter().filter(|it| it.name.starts_with("0x")) {
        let bytes = devices.entry(name).or_insert(Some(Vec::new()));
        *bytes = bytes.take().zip(value.parse().ok()).map(|(mut bytes, byte)| {
            bytes.push(byte);
            bytes
        });
    }
    let devices = BTreeMap::from_iter(devices.into_iter().filter_map(|(at, it)| Some((at, it?))));
    let rest = values.iter().filter(|value| !devices.contains_key(&*value.name)).collect();
    (devices, rest)
}

/// The input of a case, or its start.
pub struct Shown<'a>(pub &'a Case);

impl Display for Shown<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Self(case) = self;
        if case.was_stdin_read {
            write_bytes(f, "stdin", &case.input.stdin)?;
        }
        for (arg, number) in case.input.args.iter().zip(1..) {
            write_bytes(f, &format!("arg{number}"), arg)?;
        }
        for (name, bytes) in &case.input.files {
            write_bytes(f, &name.to_string(), bytes)?;
        }
        if let Some(number) = case.input.failed_allocation {
            writeln!(f, "  {:<7} allocation {number} returns null", "fails")?;
        }
        let (devices, values) = by_device(&case.values);
        for (address, bytes) in devices {
            write_bytes(f, address, &bytes)?;
        }
        for value in values.iter().take(SHOWN_VALUES) {
            let shown: String = value.literal().chars().take(2 * SHOWN_BYTES + 2).collect();
            writeln!(f, "  {:<7} {shown}", text::line(&value.name))?;
        }
        if values.len() > SHOWN_VALUES {
            writeln!(f, "  {:<7} and {} more values", "", values.len() - SHOWN_VALUES)?;
        }
        Ok(())
    }
}

impl Terminal<'_> {
    fn write_finding(&self, f: &mut Formatter, finding: &Finding) -> fmt::Result {
        let Finding { signal, detail, case, test, .. } = finding;
        writeln!(f, "{}", describe(&case.outcome))?;
        match signal {
            Some(signal) => writeln!(f, "  {detail}; the program dies of {signal}")?,
            None => writeln!(f, "  {detail}; no signal")?,
        }
        if let Some(caller) = Caller::new(self.summary.scope.entry.as_deref(), case) {
            writeln!(f, "  call    {caller}")?;
        }
        write!(f, "{}", Shown(case))?;
        write!(f, "{}{}", Scene(finding), Backtraces::of(finding))?;
        if let Some(test) = test {
            writeln!(
                f,
                "  replay  rvase replay {}",
                text::shell(self.folder.join(test).as_os_str().as_bytes())
            )?;
        }
        writeln!(f)
    }

    fn write_techniques(&self, f: &mut Formatter) -> fmt::Result {
        let Results { tally, corpus, .. } = self.results;
        if tally.executions > 0 {
            writeln!(
                f,
                "  fuzzed  {}, and kept {}",
                counted(tally.executions, "input"),
                count(*corpus)
            )?;
        }
        if self.results.hangs > 0 {
            let (places, folder) =
                (counted(self.results.hangs, "function"), self.folder.join(HANGS));
            writeln!(f, "  hangs   in {places}; see {}", text::line(&folder.to_string_lossy()))?;
        }
        let merging = &tally.techniques.merging;
        if merging.merges > 0 {
            writeln!(
                f,
                "  merged  {}, with {} and {}",
                counted(merging.merges, "time"),
                counted(merging.active_forks, "active fork"),
                counted(merging.refusals().map(|(_, count)| count).sum(), "refusal"),
            )?;
        }
        let pruning = &tally.techniques.pruning;
        if pruning.records > 0 {
            writeln!(
                f,
                "  pruned  {} by {}, which took {:.3} s and {} KiB",
                counted(pruning.pruned, "path"),
                counted(pruning.records, "record"),
                pruning.time.as_secs_f64(),
                count(pruning.peak_bytes.div_ceil(1024) as u64),
            )?;
        }
        for (function, counts) in &tally.techniques.skipping {
            let chop::Counts { skips, recoveries, unbounded, size, slice } = *counts;
            write!(f, "  skipped {} {}, ", text::line(function), counted(skips, "time"))?;
            write!(f, "recovered it {}, ", counted(recoveries, "time"))?;
            write!(f, "and ran {slice} of its {}", counted(size as u64, "instruction"))?;
            match unbounded {
                0 => writeln!(f)?,
                _ => writeln!(f, "; {} could write anywhere", counted(unbounded, "call"))?,
            }
        }
        Ok(())
    }

    /// Where the time of a run with no verdict went, and what to try.
    fn write_advice(&self, f: &mut Formatter) -> fmt::Result {
        let Summary { smt_share, hotspots, uncovered, advice, .. } = self.summary;
        let smt = (100.0 * smt_share.unwrap_or(0.0)).round();
        writeln!(
            f,
            "  time    {smt}% in Boolector, {}% on running paths and in the cheap layers",
            100.0 - smt
        )?;
        for (index, branch) in uncovered.iter().take(3).enumerate() {
            let (label, behind) =
                (if index == 0 { "missed" } else { "" }, branch.instructions as u64);
            writeln!(
                f,
                "  {label:<7} {} behind a branch {}",
                counted(behind, "instruction"),
                branch.place
            )?;
        }
        for (index, spot) in hotspots.iter().enumerate() {
            let label = if index == 0 { "forks" } else { "" };
            writeln!(f, "  {label:<7} {:.0}% {}", 100.0 * spot.share, spot.place)?;
        }
        let label = |index: usize| if index == 0 { "try" } else { "" };
        advice
            .iter()
            .enumerate()
            .try_for_each(|(index, tip)| writeln!(f, "  {:<7} {tip}", label(index)))
    }
}

impl Display for Terminal<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Results { tally, findings, incomplete, elapsed, tests, .. } = self.results;
        findings.iter().try_for_each(|finding| self.write_finding(f, finding))?;
        let extent =
            if self.summary.complete { "every path explored" } else { "not every path explored" };
        let extent = extent.to_owned() + &self.summary.scope.unread.warning();
        match self.summary.verdict {
            Verdict::Bugs => {
                writeln!(f, "bugs: {}, {extent}", counted(findings.len() as u64, "finding"))?
            }
            Verdict::Unknown => writeln!(f, "unknown: no finding, but {extent}")?,
            Verdict::Safe => {
                writeln!(f, "safe: no finding, {extent}")?;
                write!(f, "{}", self.summary.scope)?;
            }
        }
        for (reason, &paths) in incomplete.iter() {
            writeln!(
                f,
                "  left    {}: {}{}",
                counted(paths, "path"),
                text::line(&reason.to_string()),
                remedy(reason)
            )?;
        }
        writeln!(
            f,
            "  work    {} and {} in {:.3} s; {} of {} questions went to Boolector",
            counted(tally.work.paths, "path"),
            counted(tally.work.instructions, "instruction"),
            elapsed.as_secs_f64(),
            count(tally.work.queries[Layer::Smt]),
            count(tally.work.queries.total()),
        )?;
        self.summary
            .coverage
            .lines
            .iter()
            .try_for_each(|lines| writeln!(f, "  covered {lines}"))?;
        self.write_techniques(f)?;
        if self.summary.verdict == Verdict::Unknown {
            self.write_advice(f)?;
        }
        writeln!(
            f,
            "  output  {} in {}",
            counted(*tests, "test"),
            text::line(&self.folder.to_string_lossy())
        )
    }
}
