//! Each finding with its source, its object, its input and its backtraces.

use maud::{Markup, html};

use super::Page;
use crate::engine::{Case, Finding, Frame};
use crate::machine::Object;
use crate::report::scene;
use crate::report::sources::is_of_toolchain;
use crate::report::{Backtraces, describe};
use crate::text::{self, count, counted};

const SHOWN_BYTES: usize = 256;
const SHOWN_VALUES: usize = 64;
const SHOWN_CHARACTERS: usize = 240;
/// Lines of source before and after that of a fault, and of an allocation.
const CONTEXT: [usize; 2] = [3, 1];
/// With more findings, a list of them comes first.
const FEW: usize = 2;

fn bytes(label: &str, bytes: &[u8]) -> Markup {
    let shown = &bytes[..bytes.len().min(SHOWN_BYTES)];
    html! {
        dt { (text::line(label)) }
        dd {
            code { (text::quoted(shown)) } " "
            span.faint {
                (counted(bytes.len() as u64, "byte"))
                @if shown.len() < bytes.len() { ", of which these are the first " (SHOWN_BYTES) }
            }
            div.hex { @for word in shown.chunks(4) { (text::hex(word)) " " } }
        }
    }
}

fn input(Case { input, values, was_stdin_read, .. }: &Case) -> Markup {
    html! {
        @if *was_stdin_read { (bytes("stdin", &input.stdin)) }
        @for (arg, number) in input.args.iter().zip(1..) { (bytes(&format!("arg{number}"), arg)) }
        @for (name, contents) in &input.files { (bytes(&name.to_string(), contents)) }
        @if let Some(number) = input.failed_allocation { dt { "fails" } dd { "allocation " (number) " returns null" } }
        @for value in values.iter().take(SHOWN_VALUES) {
            dt { (text::line(&value.name)) } dd { code { (shortened(&text::line(value.literal()))) } }
        }
        @if values.len() > SHOWN_VALUES {
            dt {} dd.faint { "and " (counted((values.len() - SHOWN_VALUES) as u64, "more value")) }
        }
    }
}

fn shortened(text: &str) -> String {
    match text.char_indices().nth(SHOWN_CHARACTERS) {
        Some((end, _)) => text[..end].to_owned() + "…",
        None => text.to_owned(),
    }
}

fn object(Object { name, size, offset }: &Object) -> Markup {
    html! {
        dt { "object" }
        dd {
            @if let Some(name) = name { code { (text::line(name)) } ", " }
            (counted(*size, "byte")) "; the fault is at offset " (offset)
        }
    }
}

impl Page<'_> {
    pub(super) fn findings(&self) -> Markup {
        let findings = &self.joined.findings;
        html! {
            @if findings.len() > FEW { ol { @for it in findings { li { (describe(&it.case.outcome)) } } } }
            @for (finding, number) in findings.iter().zip(1..) { (self.finding(finding, number)) }
        }
    }

    fn finding(&self, finding: &Finding, number: u64) -> Markup {
        let Finding { place, signal, detail, case, test, .. } = finding;
        html! { article {
            h3 { span.faint { (count(number)) ". " } (describe(&case.outcome)) }
            p { (text::line(detail)) @if let Some(signal) = signal { "; the program dies of " (signal) } "." }
            (self.excerpt(place, CONTEXT[0]))
            dl {
                @if let Some(it) = &finding.object { (object(it)) }
                (input(case))
                @if let Some(it) = &finding.relevant { dt { "bytes that matter" } dd { (scene::offsets(it)) } }
                @if !finding.variables.is_empty() {
                    dt { "locals" }
                    @for it in &finding.variables { dd { code { (text::line(&it.name)) " = " (it.value) } } }
                }
                @for (at, (label, frames)) in Backtraces::of(finding).0.into_iter().enumerate() {
                    @if !frames.is_empty() {
                        dt { (label) }
                        dd {
                            (self.backtrace(frames))
                            @if let Some(own) = frames.iter().find(|it| at > 0 && self.is_own(it)) {
                                (self.excerpt(own, CONTEXT[1]))
                            }
                        }
                    }
                }
                @if let Some(test) = test {
                    dt { "replay" } dd { code { "rvase replay " (text::shell(test.as_bytes())) } }
                }
            }
        } }
    }

    fn is_own(&self, frame: &Frame) -> bool {
        let address = u64::from_str_radix(frame.pc.trim_start_matches("0x"), 16);
        match &frame.file {
            Some(file) if is_of_toolchain(file) => false,
            Some(file) if frame.library.is_some() => self.texts.contains_key(file.as_str()),
            _ if frame.library.is_some() => false,
            _ => address.is_ok_and(|address| self.joined.program.image.is_user_code(address)),
        }
    }

    fn backtrace(&self, frames: &[Frame]) -> Markup {
        html! { @for frame in Backtraces::folded(frames) {
            @match frame {
                Some(frame) => div.frame.faint[!self.is_own(frame)] { (frame) },
                None => div.frame.faint { "… and so on, in a recursion" },
            }
        } }
    }

    /// Nothing if the source cannot be shown.
    fn excerpt(&self, frame: &Frame, context: usize) -> Markup {
        let text = frame.file.as_deref().and_then(|file| self.texts.get(file));
        let line = frame.line.filter(|&line| line > 0).map(|line| line as usize);
        let Some((text, line)) = text.zip(line).filter(|(text, line)| *line <= text.len()) else {
            return html! {};
        };
        let numbers = line.saturating_sub(context).max(1)..=text.len().min(line + context);
        html! { div.scroll { table.code { @for number in numbers {
            tr class=[(number == line).then_some("here")] { td { (number) } td { (shortened(&text[number - 1])) } }
        } } } }
    }
}
