//! One self-contained HTML page. It has no script, and everything from the guest is escaped twice:
//! control characters as text, and then markup.

mod code;
mod findings;
mod work;

use std::collections::BTreeMap;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::listing::{Lines, Listing};
use super::{Joined, Sources, Verdict};
use crate::text::{self, count, counted};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

struct Page<'a> {
    joined: &'a Joined,
    listing: &'a Listing,
    /// The lines of each source that may be shown, as harmless text.
    texts: BTreeMap<&'a str, Vec<String>>,
}

/// A file may have a byte order mark, and lines that end in CR LF.
fn lines(source: &[u8]) -> Vec<String> {
    let source = source.strip_prefix("\u{feff}".as_bytes()).unwrap_or(source);
    let lines = source.split_inclusive(|&byte| byte == b'\n');
    lines.map(|line| text::for_terminal(line.trim_ascii_end())).collect()
}

pub fn page(joined: &Joined, listing: &Listing, sources: &Sources) -> String {
    let frames = joined.findings.iter().flat_map(|it| [&it.backtrace, &it.allocated, &it.freed]);
    let names =
        frames.flatten().filter_map(|frame| frame.file.as_ref()).chain(listing.files.keys());
    let names = std::collections::BTreeSet::from_iter(names);
    let texts = names.into_iter().filter_map(|it| Some((it.as_str(), lines(&sources.read(it)?))));
    Page { joined, listing, texts: texts.collect() }.render().into_string()
}

impl Page<'_> {
    fn render(&self) -> Markup {
        let Joined { template, findings, .. } = self.joined;
        let name = text::line(&template.program.file_name().unwrap_or_default().to_string_lossy());
        let verdict = self.joined.verdict().name();
        html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta http-equiv="Content-Security-Policy" content=(POLICY);
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { "rvase: " (name) }
                    style { (PreEscaped(include_str!("style.css"))) }
                }
                body {
                    h1 { (name) " " span class=(verdict) { (verdict) } }
                    p { (self.verdict()) }
                    @if !findings.is_empty() { h2 { "Findings" } (self.findings()) }
                    h2 { "What was explored" } (self.scope())
                    h2 { "Your code" } (self.own_code())
                    (self.library_code())
                    h2 { "Coverage over time" } (work::chart(self.joined))
                    h2 { "Where paths multiplied" } (work::forks(self.joined))
                    h2 { "Which layer answered" } (work::layers(self.joined))
                    footer { "rvase " (env!("CARGO_PKG_VERSION")) ". The program's SHA-256 is " (text::line(template.sha256())) "." }
                }
            }
        }
    }

    fn verdict(&self) -> String {
        let Joined { findings, incomplete, unread, .. } = self.joined;
        let found = match self.joined.verdict() {
            Verdict::Bugs => counted(findings.len() as u64, "finding"),
            _ => "No finding".into(),
        };
        let extent = if incomplete.is_empty() { "Every" } else { "Not every" };
        format!("{found}. {extent} path was explored{}.", unread.warning())
    }

    fn scope(&self) -> Markup {
        let Joined { paths, seconds, coverage, incomplete, .. } = self.joined;
        html! { dl {
            @for (label, text) in self.joined.scopes().into_iter().flat_map(|scope| scope.rows()) {
                dt { (label) } dd { (text) }
            }
            @for ((reason, detail), paths) in incomplete {
                dt { "left" }
                dd { (counted(*paths, "path")) ": " (reason) @if let Some(it) = detail { " (" (text::line(it)) ")" } }
            }
            dt { "work" } dd { (counted(*paths, "path")) (format!(" in {seconds:.2} s")) }
            dt { "covered" }
            dd {
                @if let Some(lines) = Lines::of_user(&self.listing.files) { (lines) " of your code; " }
                (counted(coverage.instructions, "instruction")) " and " (count(coverage.branches))
                " directions of branches in all"
            }
        } }
    }
}
