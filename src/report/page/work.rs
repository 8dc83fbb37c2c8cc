//! Where the work went.

use maud::{Markup, html};

use crate::report::Joined;
use crate::report::hotspots::hotspots;
use crate::text::{self, count, counted};

const SHOWN_SITES: usize = 10;
/// The side of the plot, in its own units. It is stretched to fit, so its labels lie outside it.
const SIDE: u64 = 1000;

/// One curve for each folder.
pub fn chart(joined: &Joined) -> Markup {
    let points = || joined.progress.iter().flatten();
    let seconds = points().map(|point| point.0).fold(1e-3, f64::max);
    let most = points().map(|point| point.1).max().unwrap_or(0).max(1);
    let steps = |curve: &[(f64, u64, u64)]| {
        let scale = |share: f64| (share * SIDE as f64) as u64;
        let mut steps: Vec<_> = (curve.iter().rev())
            .map(|&(at, covered, _)| {
                (scale(at / seconds), scale(1.0 - covered as f64 / most as f64))
            })
            .collect();
        steps.dedup_by_key(|step| step.0);
        steps.iter().rev().map(|(x, y)| format!("H{x}V{y}")).collect::<String>()
    };
    html! { @if points().next().is_none() { p { "It was not recorded." } } @else { figure {
        div.faint { (counted(most, "instruction")) }
        svg viewBox=(format!("0 0 {SIDE} {SIDE}")) preserveAspectRatio="none" role="img" aria-label="Instructions covered over time" {
            @for curve in &joined.progress { path d=(format!("M0 {SIDE}{}H{SIDE}", steps(curve))) {} }
        }
        figcaption.faint { span { "0 s" } span { "last new instruction at " (format!("{seconds:.3}")) " s" } }
    } } }
}

pub fn layers(joined: &Joined) -> Markup {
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

pub fn forks(joined: &Joined) -> Markup {
    let spots = hotspots(&joined.program, &joined.forks);
    html! {
        @if spots.is_empty() { p { "Nowhere." } } @else { table {
            tr { th.number { "forks" } th { "place" } }
            @for spot in spots.iter().take(SHOWN_SITES) { tr {
                td.number { (count(spot.forks)) }
                td {
                    code { (spot.place) }
                    @if let Some(name) = &spot.skip { div.faint { "try " code { "--skip " (text::shell(name.as_bytes())) } } }
                }
            } }
        } }
    }
}
