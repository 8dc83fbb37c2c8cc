//! Which code the user wrote, as opposed to the C library, the compiler's runtime and the PLT.
//!
//! It rests on link order. Within `.text` come the start-up files, the user's objects, and then the
//! archives. GNU ld moves the cold and run-once functions of all three to the front, and there only
//! names can tell them apart. The answer decides where a finding is shown, never whether it is one.

use std::ops::Range;

use super::start::{Jumps, LibcStart};
use super::{Image, Language, Libc};
use crate::isa::Op;

/// The functions that start-up files and glibc link in under names that anyone might use.
const RUNTIME_NAMES: [&str; 14] = [
    "_start",
    "_start_c",
    "_init",
    "_fini",
    "_cstart",
    "_ctrap",
    "_trap",
    "load_gp",
    "deregister_tm_clones",
    "register_tm_clones",
    "frame_dummy",
    "call_fini",
    "atexit",
    "at_quick_exit",
];
const RUNTIME_PREFIXES: [&str; 5] = ["__", "_dl_", "_nl_", "_IO_", "_Unwind_"];
/// Reserved names that are for the user to define.
const USER_PREFIXES: [&str; 2] = ["__VERIFIER_", "__wrap_"];

impl Image {
    /// Whether `address`, in a main program, lies in the user's own code.
    pub fn is_user_code(&self, address: u64) -> bool {
        let ranges = self.user_ranges();
        let after = ranges.partition_point(|range| range.start <= address);
        ranges[..after].last().is_some_and(|range| range.contains(&address))
    }

    /// The address and bytes of each stretch of the user's own code, in order.
    pub fn own_code(&self) -> impl Iterator<Item = (u64, &[u8])> {
        let mut done = 0;
        self.user_ranges().iter().map(move |range| {
            let (start, end) = (range.start.max(done), range.end.max(done));
            done = end;
            let bytes = self.bytes_at(start);
            (start, &bytes[..bytes.len().min((end - start) as usize)])
        })
    }

    fn user_ranges(&self) -> &[Range<u64>] {
        self.user_code.get_or_init(|| self.find_user_code())
    }

    /// Sorted by address.
    fn find_user_code(&self) -> Vec<Range<u64>> {
        let has_libc = self.libc.is_some() || self.interpreter.is_some();
        // A stripped program may still export `main`, but never a local name.
        let has_symbols = self.symbols.functions().any(|function| !function.global);
        let mut ranges = match self.libc_start() {
            _ if has_libc && has_symbols => self.user_functions(),
            Some(start) => self.between_start_files_and_libc(&start),
            None if has_symbols && self.language() != Language::C => {
                self.symbols.extents().collect()
            }
            None => self.text(),
        };
        if self.language() != Language::C {
            let locator = self.locator();
            let is_runtime = |start| {
                locator.locate(start).last().is_some_and(|place| self.language().owns(place))
            };
            ranges.retain(|range| !has_symbols || !is_runtime(range.start));
        }
        ranges.retain(|range| !range.is_empty());
        ranges.sort_by_key(|range| range.start);
        ranges
    }

    /// All code but the PLT and the sections that glibc keeps for itself.
    fn text(&self) -> Vec<Range<u64>> {
        let foreign: Vec<u64> = (self.sections.iter())
            .filter(|section| section.name.ends_with("plt") || section.name.starts_with("__libc"))
            .filter_map(|section| section.is_code.then_some(section.addresses.start))
            .collect();
        let code = self.code().into_iter().filter(|(address, _)| !foreign.contains(address));
        code.map(|(address, bytes)| address..address + bytes.len() as u64).collect()
    }

    fn user_functions(&self) -> Vec<Range<u64>> {
        let archives = self.archive_code().unwrap_or(0..0);
        let library_code = if archives.is_empty() { self.entry } else { archives.start };
        let names_objects = self.names_objects(library_code);
        let has_library_abort = self.has_library_abort();
        let main = self.main();

        let is_archived =
            |name| self.symbols.get(name).is_some_and(|f| archives.contains(&f.address));
        let is_runtime = |name| {
            is_runtime_name(name)
                || (name == "abort" && has_library_abort)
                || (name == "exit" && self.libc == Some(Libc::Musl))
                || name.split_once(".cold").is_some_and(|(whole, _)| is_archived(whole))
        };
        let is_user = |address: u64| {
            // Other archives, such as libm, lie right after the user's code. An object from an
            // assembly file has no source name either, but then it has no reserved names.
            let names = match self.symbols.origin(address).filter(|_| names_objects) {
                _ if Some(address) == main => return true,
                Some((_, file)) if !file.ends_with(".o") && file != "crtstuff.c" => return true,
                Some((object, file)) if file.ends_with(".o") && address > self.entry => object,
                _ => address..address + 1,
            };
            !archives.contains(&address) && !self.symbols.names_in(names).any(is_runtime)
        };
        let text = self.text();
        let in_text = |address: u64| text.iter().any(|range| range.contains(&address));
        self.symbols.extents().filter(|f| in_text(f.start) && is_user(f.start)).collect()
    }

    /// Without symbols: `main` if it was moved to the front, and all that follows the start-up
    /// files up to the C library. That takes in the compiler's runtime and libm as well.
    fn between_start_files_and_libc(&self, start: &LibcStart) -> Vec<Range<u64>> {
        let text = self.text();
        let Some(text) = text.iter().find(|range| range.contains(&self.entry)) else { return text };
        let (front, end) = match self.interpreter {
            // With no C library here, all that was moved to the front is the user's.
            Some(_) if !self.sections.is_empty() => (Some(text.start), text.end),
            Some(_) => (start.main, text.end),
            None => (start.main, self.start_of_libc(start.start_main)),
        };
        let first = self.end_of_start_files().unwrap_or(self.entry);
        vec![front.unwrap_or(self.entry)..self.entry, first..end]
    }

    /// The start-up files end with `frame_dummy`, the first constructor to lie after `_start`.
    fn end_of_start_files(&self) -> Option<u64> {
        let table = self.sections.iter().find(|section| section.name == ".init_array")?;
        let constructors = table.addresses.clone().step_by(8).take(256);
        let constructors = constructors.filter_map(|slot| self.pointer_at(slot));
        self.end_of_function(constructors.filter(|&address| address > self.entry).min()?)
    }

    /// The library's first object holds `__libc_start_main`, after the helpers that it refers to.
    fn start_of_libc(&self, start_main: u64) -> u64 {
        let nearby = start_main.saturating_sub(512)..start_main;
        let steps = self.walk(start_main, Jumps::Ignore).take(256);
        let uses = steps.filter(|step| matches!(step.insn.op, Op::Jal | Op::Jalr | Op::AluImm(_)));
        let helpers = uses.filter_map(|step| step.target).filter(|t| nearby.contains(t));
        helpers.min().unwrap_or(start_main)
    }
}

fn is_runtime_name(name: &str) -> bool {
    let has_prefix = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    RUNTIME_NAMES.contains(&name) || (has_prefix(&RUNTIME_PREFIXES) && !has_prefix(&USER_PREFIXES))
}
