//! The coverage of the user's code, line by line, and apart from it that of the libraries.

use std::collections::BTreeMap;

use maud::{Markup, html};

use super::Page;
use crate::isa;
use crate::report::listing::{File, Function, Instruction, Lines};
use crate::report::sources::is_of_toolchain;
use crate::text::{self, count, counted};

const SHOWN_INSTRUCTIONS: usize = 30_000;
/// The sources are unfolded if they have no more lines than this in all.
const SHORT: usize = 200;

/// Yellow where a branch has gone one way only.
fn class(is_covered: bool, branches: &[[bool; 2]]) -> &'static str {
    match (is_covered, branches.as_flattened().contains(&false)) {
        (false, _) => "miss",
        (true, true) => "part",
        (true, false) => "hit",
    }
}

fn heading(name: &str, covered: u64, all: u64, noun: &str) -> Markup {
    html! {
        code { (text::line(name)) }
        span.faint { (count(covered)) " of " (counted(all, noun)) }
        meter max=(all) value=(covered) {}
    }
}

fn file_heading(name: &str, file: &File) -> Markup {
    let Lines { covered, all } = Lines::count(file.values());
    heading(name, covered, all, "line")
}

fn function(Function { name, code, .. }: &Function, room: &mut usize) -> Markup {
    let shown = &code[..code.len().min(*room)];
    *room -= shown.len();
    let covered = code.iter().filter(|it| it.is_covered).count() as u64;
    let heading = heading(name, covered, code.len() as u64, "instruction");
    html! { @if shown.is_empty() { div.row { (heading) } } @else { details {
        summary.row { (heading) }
        div.scroll { table.code { @for Instruction { address, insn, is_covered, sides } in shown {
            tr class=(class(*is_covered, sides.as_slice())) {
                td { (format!("{address:x}")) } td { (isa::disassemble(insn, *address)) }
            }
        } } }
        @if shown.len() < code.len() { p.faint { "The rest is left out; rvase disasm lists it." } }
    } } }
}

impl Page<'_> {
    /// The sources that can be shown, and the instructions of the functions that have none.
    pub(super) fn own_code(&self) -> Markup {
        let files = || self.listing.files.iter().filter(|(name, _)| !is_of_toolchain(name));
        let length = files().filter_map(|it| self.texts.get(it.0.as_str())).map(Vec::len);
        let (is_short, mut room) = (length.sum::<usize>() <= SHORT, SHOWN_INSTRUCTIONS);
        let lacks_source = |function: &&Function| {
            let file = function.place.as_ref().map(|(file, _)| file.as_str());
            file.is_none_or(|file| !self.texts.contains_key(file) && !is_of_toolchain(file))
        };
        let mut functions = self.listing.functions.iter().filter(lacks_source).peekable();
        html! {
            p.legend { span.hit { "covered" } " " span.part { "a branch went one way only" } " " span.miss { "not covered" } }
            @for (name, file) in files() {
                @if let Some(text) = self.texts.get(name.as_str()) { details open[is_short] {
                    summary.row { (file_heading(name, file)) }
                    div.scroll { table.code { @for (line, number) in text.iter().zip(1u32..) {
                        tr class=[file.get(&number).map(|it| class(it.is_covered, &it.branches))] {
                            td { (number) } td { (line) }
                        }
                    } } }
                } } @else { div.row { (file_heading(name, file)) } }
            }
            @if functions.peek().is_some() { h3 { "Functions without source" } }
            @for it in functions { (function(it, &mut room)) }
        }
    }

    /// The toolchain's headers, and the functions that were linked in and have run.
    pub(super) fn library_code(&self) -> Markup {
        let (program, mut linked) = (&self.joined.program, BTreeMap::<u64, u64>::new());
        for item in self.joined.coverage.items().filter(|item| item.taken.is_none()) {
            let address = item.pc.wrapping_sub(program.bias);
            let symbol = program.image.symbols.containing(address);
            if let Some(symbol) = symbol.filter(|_| !program.image.is_user_code(address)) {
                *linked.entry(symbol.address).or_default() += 1;
            }
        }
        let name = |start| program.image.symbols.containing(start).map(|it| it.display_name());
        let linked: BTreeMap<_, _> =
            linked.into_iter().filter_map(|it| Some((name(it.0)?, it.1))).collect();
        let headers: Vec<_> =
            self.listing.files.iter().filter(|it| is_of_toolchain(it.0)).collect();
        html! { @if !linked.is_empty() || !headers.is_empty() {
            h2 { "Library code" }
            @if !headers.is_empty() { details {
                summary { "From " (counted(headers.len() as u64, "file")) " of the toolchain" }
                @for (name, file) in headers { div.row { (file_heading(name, file)) } }
            } }
            @if !linked.is_empty() { details {
                summary { "From " (counted(linked.len() as u64, "function")) " that the linker added" }
                @for (name, covered) in linked { div.row {
                    code { (text::line(&name)) } span.faint { (counted(covered, "instruction")) }
                } }
            } }
        } }
    }
}
