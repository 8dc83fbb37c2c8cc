//! One self-contained HTML page. It has no script, and everything from the guest is escaped twice:
//! control characters as text, and then markup.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::hotspots::hotspots;
use super::listing::{Instruction, Listing};
use super::{Backtraces, Joined, Sources, describe};
use crate::engine::Finding;
use crate::isa;
use crate::text::{self, count};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";
const SHOWN_BYTES: usize = 128;
const SHOWN_SITES: usize = 10;
const SHOWN_INSTRUCTIONS: usize = 30_000;
/// The chart's plot, in its own units.
const WIDTH: f64 = 620.0;
const HEIGHT: f64 = 160.0;

pub fn page(joined: &Joined, listing: &Listing, sources: &Sources) -> String {
    let name =
        text::line(&joined.template.program.file_name().unwrap_or_default().to_string_lossy());
    let verdict = joined.verdict().name();
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width";
                title { "rvase: " (name) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                h1 { (name) " " span class=(verdict) { (verdict) } }
                (overview(joined))
                h2 { "Findings" }
                @if joined.findings.is_empty() { p { "None." } }
                @for found in &joined.findings { (finding(found)) }
                h2 { "Coverage over time" } (chart(joined))
                h2 { "Which layer answered" } (layers(joined))
                h2 { "Where paths multiplied" } (forks(joined))
                h2 { "Code" } (code(listing, sources))
            }
        }
    };
    page.into_string()
}

fn overview(joined: &Joined) -> Markup {
    html! {
        p {
            (count(joined.paths)) " paths in " (format!("{:.2}", joined.seconds)) " s covered "
            (count(joined.coverage.instructions)) " instructions and " (count(joined.coverage.branches))
            " directions of branches. " @if joined.incomplete.is_empty() { "Every path was explored." }
        }
        ul { @for ((reason, detail), paths) in &joined.incomplete {
            li { (count(*paths)) " left: " (reason) @if let Some(detail) = detail { " (" (text::line(detail)) ")" } }
        } }
    }
}

fn bytes(label: &str, bytes: &[u8]) -> Markup {
    let shown = &bytes[..bytes.len().min(SHOWN_BYTES)];
    html! { tr {
        th { (text::line(label)) }
        td {
            code { (text::quoted(shown)) br; (text::hex(shown)) }
            @if shown.len() < bytes.len() { " … " (count(bytes.len() as u64)) " bytes in all" }
        }
    } }
}

fn finding(found @ Finding { signal, detail, case, test, .. }: &Finding) -> Markup {
    html! { article {
        h3 { (describe(&case.outcome)) }
        p { (text::line(detail)) @if let Some(signal) = signal { "; the program dies of " (signal) } }
        table {
            @if case.was_stdin_read { (bytes("stdin", &case.input.stdin)) }
            @for (arg, number) in case.input.args.iter().zip(1..) { (bytes(&format!("arg{number}"), arg)) }
            @for (name, contents) in &case.input.files { (bytes(name, contents)) }
            @for (label, frames) in Backtraces::of(found).0.into_iter().filter(|it| !it.1.is_empty()) {
                tr { th { (label) } td { @for frame in frames { code { (frame) } br; } } }
            }
            @for value in &case.values { tr { th { (text::line(&value.name)) } td { code { (text::line(value.literal())) } } } }
            @if let Some(test) = test { tr { th { "replay" } td { code { "rvase replay " (text::shell(test.as_bytes())) } } } }
        }
    } }
}

/// One curve for each folder.
fn chart(joined: &Joined) -> Markup {
    let points = || joined.progress.iter().flatten();
    let seconds = points().map(|point| point.0).fold(1e-3, f64::max);
    let most = points().map(|point| point.1).max().unwrap_or(0).max(1);
    let step = |&(at, covered, _): &(f64, u64, u64)| {
        format!("H{:.1}V{:.1}", at / seconds * WIDTH, HEIGHT * (1.0 - covered as f64 / most as f64))
    };
    html! { svg viewBox="-60 -12 700 200" role="img" aria-label="Instructions covered over time" {
        path d=(format!("M0 0V{HEIGHT}H{WIDTH}")) {}
        @for curve in &joined.progress {
            path.curve d=(format!("M0 {HEIGHT}{}H{WIDTH}", curve.iter().map(step).collect::<String>())) {}
        }
        text x="-6" y="4" text-anchor="end" { (count(most)) }
        text x="-6" y=(HEIGHT) text-anchor="end" { "0" }
        text x=(WIDTH) y=(HEIGHT + 18.0) text-anchor="end" { "last new instruction at " (format!("{seconds:.3}")) " s" }
    } }
}

fn layers(joined: &Joined) -> Markup {
    let mut layers: Vec<(&String, &u64)> = joined.queries.iter().filter(|it| *it.1 > 0).collect();
    layers.sort_by_key(|&(_, &answers)| std::cmp::Reverse(answers));
    let total: u64 = joined.queries.values().sum();
    html! {
        @if total == 0 { p { "No question was asked." } }
        table { @for (layer, &answers) in layers {
            tr { th { (text::line(layer)) } td.number { (count(answers)) } td { meter max=(total) value=(answers) {} } }
        } }
    }
}

fn forks(joined: &Joined) -> Markup {
    let spots = hotspots(&joined.program, &joined.forks);
    html! {
        @if spots.is_empty() { p { "Nowhere." } } @else { table {
            tr { th.number { "forks, about" } th { "place" } th { "to try" } }
            @for spot in spots.iter().take(SHOWN_SITES) { tr {
                td.number { (count(spot.forks)) }
                td { code { (spot.place) } }
                td { @if let Some(name) = &spot.skip { code { "--skip " (text::shell(name.as_bytes())) } } }
            } }
        } }
    }
}

/// Yellow where a branch has gone one way only.
fn class(is_covered: bool, branches: &[[bool; 2]]) -> &'static str {
    match (is_covered, branches.as_flattened().contains(&false)) {
        (false, _) => "miss",
        (true, true) => "part",
        (true, false) => "hit",
    }
}

/// The sources that can be found, and the instructions of the functions that have none.
fn code(listing: &Listing, sources: &Sources) -> Markup {
    let read = |name: &str| sources.read(name);
    let sources: Vec<_> =
        listing.files.iter().filter_map(|(name, lines)| Some((name, lines, read(name)?))).collect();
    let has_source = |code: &[Instruction]| {
        code[0].lines.last().is_some_and(|(file, _)| sources.iter().any(|source| source.0 == file))
    };
    let mut room = SHOWN_INSTRUCTIONS;
    let functions =
        listing.functions.iter().filter(|(_, code)| !has_source(code)).map(|(name, code)| {
            let shown = &code[..code.len().min(room)];
            room -= shown.len();
            (name, code, shown)
        });
    html! {
        p { span.hit { "Covered" } ", " span.part { "a branch has gone one way only" } ", " span.miss { "not covered" } "." }
        @for (name, lines, source) in &sources { details open[sources.len() <= 3] {
            summary { (text::line(name)) ": " (lines.values().filter(|it| it.is_covered).count()) " of " (lines.len()) " lines" }
            table.code { @for (line, number) in source.split(|&byte| byte == b'\n').zip(1u32..) {
                tr class=[lines.get(&number).map(|it| class(it.is_covered, &it.branches))] {
                    td { (number) } td { (text::for_terminal(line.trim_ascii_end())) }
                }
            } }
        } }
        @for (name, code, shown) in functions { details {
            summary { (text::line(name)) ": " (code.iter().filter(|it| it.is_covered).count()) " of " (code.len()) " instructions" }
            table.code { @for Instruction { address, insn, is_covered, sides, .. } in shown {
                tr class=(class(*is_covered, sides.as_slice())) {
                    td { (format!("{address:x}")) } td { (isa::disassemble(insn, *address)) }
                }
            } }
        } }
    }
}
