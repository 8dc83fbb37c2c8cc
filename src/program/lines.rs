//! From addresses to source lines and back, through DWARF.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use addr2line::gimli::{self, UnitRef};
use addr2line::{Context, Frame, LookupContinuation, LookupResult};

use super::Image;
use super::debug::{Reader, units};
use super::names::{demangle, is_mangled};

/// A position in the source, as far as it is known.
#[derive(Clone, PartialEq, Eq, Hash, Debug, Default)]
pub struct Place {
    pub function: Option<String>,
    /// The name as the compiler was given it.
    pub file: Option<String>,
    pub line: Option<u32>,
    pub column: Option<u32>,
}

/// Locates many addresses in one image, and parses each part of its debug information only once.
pub struct Locator<'a> {
    image: &'a Image,
    context: Option<Context<Reader<'a>>>,
}

/// A [`Place`] as the debug information stores it.
#[derive(Default)]
struct Stored<'a> {
    name: Option<&'a [u8]>,
    file: Option<&'a str>,
    line: Option<u32>,
    column: Option<u32>,
}

impl<'a> Locator<'a> {
    /// The places that `address` stands for: an inlined function first, then each of its callers up
    /// to the function that holds the code. There is always at least one.
    pub fn locate(&self, address: u64) -> Vec<Place> {
        let frames = self.frames(address).unwrap_or_else(|| vec![Stored::default()]);
        let place = |(at, &Stored { name, file, line, column }): (usize, &Stored)| {
            let name = name.map(String::from_utf8_lossy);
            // Of a function that only its own file can call, only the symbol has the scope.
            let symbol = self.image.symbols.containing(address).filter(|_| at + 1 == frames.len());
            let names = [name.as_deref(), symbol.map(|it| it.name.as_str())].into_iter().flatten();
            let function = names.min_by_key(|name| !is_mangled(name)).map(demangle);
            Place { function, file: file.map(str::to_owned), line, column }
        };
        frames.iter().enumerate().map(place).collect()
    }

    /// The file and line of each of those places, which is much quicker to tell.
    pub fn lines(&self, address: u64) -> impl Iterator<Item = (&str, u32)> {
        self.frames(address).into_iter().flatten().filter_map(|frame| frame.file.zip(frame.line))
    }

    /// The names, as they are stored, of the functions that were inlined at `address`.
    pub(super) fn inlined_at(&self, address: u64) -> impl Iterator<Item = &[u8]> {
        self.frames(address).into_iter().flatten().rev().skip(1).filter_map(|frame| frame.name)
    }

    fn frames(&self, address: u64) -> Option<Vec<Stored<'_>>> {
        let context = self.context.as_ref().filter(|_| self.image.is_executable(address))?;
        let unit = self.finish(context.find_dwarf_and_unit(address))?;
        let (mut found, mut frames) = (self.finish(context.find_frames(address)).ok()?, Vec::new());
        while let Some(Frame { function, location, .. }) = found.next().ok()? {
            let name = function.map(|it| it.name.slice());
            let (file, line, column) =
                location.map_or((None, None, None), |at| (at.file, at.line, at.column));
            frames.push(Stored { name, file, line, column: column.filter(|&it| it > 0) });
        }
        for call in self.image.calls_at(&unit, address) {
            frames.last_mut()?.name = Some(call.name.as_bytes());
            frames.push(Stored {
                file: call.file.as_deref(),
                line: call.line,
                ..Stored::default()
            });
        }
        if let Some(base) = self.image.base_of(&unit) {
            for file in frames.iter_mut().filter_map(|frame| frame.file.as_mut()) {
                *file =
                    Path::new(*file).strip_prefix(base).ok().and_then(Path::to_str).unwrap_or(file);
            }
        }
        Some(frames).filter(|frames| !frames.is_empty())
    }

    /// Hands a lookup the split units that it asks for.
    fn finish<L: LookupContinuation<Buf = Reader<'a>>>(
        &self,
        mut lookup: LookupResult<L>,
    ) -> L::Output {
        loop {
            lookup = match lookup {
                LookupResult::Output(output) => return output,
                LookupResult::Load { load, continuation } => {
                    continuation.resume(self.image.split_scopes(load.dwo_id, &load.parent))
                }
            };
        }
    }
}

impl Image {
    /// [`Locator::locate`] for a single address.
    pub fn locate(&self, address: u64) -> Vec<Place> {
        self.locator().locate(address)
    }

    pub fn locator(&self) -> Locator<'_> {
        Locator { image: self, context: self.dwarf().and_then(|it| Context::from_dwarf(it).ok()) }
    }

    /// The addresses at which the code of a source line starts, in order. `file_suffix` is matched
    /// by whole components, so `tlv.c` finds `src/tlv.c` but not `old_tlv.c`.
    pub fn line_addresses(&self, file_suffix: &str, line: u32) -> Vec<u64> {
        let Some(dwarf) = self.dwarf() else { return Vec::new() };
        let components = Path::new(file_suffix).components();
        let suffix: PathBuf = components.filter(|part| *part != Component::CurDir).collect();
        let mut addresses = Vec::new();
        for unit in units(&dwarf) {
            addresses.extend(line_starts(unit.unit_ref(&dwarf), &suffix, line).unwrap_or_default());
        }
        // Functions that the linker dropped keep their rows, at addresses near zero.
        let code = self.code();
        addresses.retain(|&address| {
            code.iter().any(|&(start, bytes)| address.wrapping_sub(start) < bytes.len() as u64)
        });
        addresses.sort_unstable();
        addresses.dedup();
        addresses
    }

    pub fn has_lines(&self) -> bool {
        !self.debug_section(".debug_line").is_empty()
    }

    /// The folders in which the compiler ran.
    pub fn source_directories(&self) -> Vec<PathBuf> {
        let Some(dwarf) = self.dwarf() else { return Vec::new() };
        let bases = units(&dwarf).filter_map(|unit| self.base_of(&unit));
        bases.collect::<BTreeSet<_>>().into_iter().map(Path::to_owned).collect()
    }
}

pub(super) fn file_path<'a>(
    unit: UnitRef<Reader<'a>>,
    header: &gimli::LineProgramHeader<Reader<'a>>,
    file: &gimli::FileEntry<Reader<'a>>,
) -> gimli::Result<PathBuf> {
    let mut path = PathBuf::from_iter(unit.comp_dir.map(|dir| dir.to_string_lossy().into_owned()));
    for part in file.directory(header).into_iter().chain([file.path_name()]) {
        path.push(&*unit.attr_string(part)?.to_string_lossy());
    }
    Ok(path)
}

/// The statements on `line` that follow a statement on another line. Rows that are not statements
/// are left out: they mark instructions that were moved, and may run when the line does not.
fn line_starts(unit: UnitRef<Reader>, suffix: &Path, line: u32) -> gimli::Result<Vec<u64>> {
    let Some(program) = unit.line_program.clone() else { return Ok(Vec::new()) };
    let mut starts = Vec::new();
    let mut was_on_line = false;
    let mut rows = program.rows();
    while let Some((header, row)) = rows.next_row()? {
        if !row.is_stmt() && !row.end_sequence() {
            continue;
        }
        let has_number =
            !row.end_sequence() && row.line().is_some_and(|n| n.get() == u64::from(line));
        let is_on_line = match row.file(header).filter(|_| has_number) {
            Some(file) => file_path(unit, header, file)?.ends_with(suffix),
            None => false,
        };
        // A row with a discriminator opens another basic block, which may be entered directly.
        if is_on_line && (!was_on_line || row.discriminator() != 0) {
            starts.push(row.address());
        }
        was_on_line = is_on_line;
    }
    Ok(starts)
}
