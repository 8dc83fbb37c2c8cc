//! From addresses to source lines and back, through DWARF. Nothing is parsed until it is asked for,
//! and damaged debug information counts as none.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use addr2line::Context;
use addr2line::gimli::{self, Dwarf, EndianSlice, LittleEndian, UnitRef};

use super::Image;
use super::symbols::demangle;
use crate::isa;

type Reader<'a> = EndianSlice<'a, LittleEndian>;

/// `addr2line` recurses on inlined calls. Compilers nest entries a few dozen deep.
const DEEPEST_ENTRY: isize = 1000;

/// A position in the source, as far as it is known.
#[derive(Clone, PartialEq, Eq, Hash, Debug, Default)]
pub struct Place {
    pub function: Option<String>,
    /// The name as the compiler was given it.
    pub file: Option<String>,
    pub line: Option<u32>,
}

/// Locates many addresses in one image, and parses each part of its debug information only once.
pub struct Locator<'a> {
    image: &'a Image,
    context: Option<Context<Reader<'a>>>,
}

impl Locator<'_> {
    /// The places that `address` stands for: an inlined function first, then each of its callers up
    /// to the function that holds the code. There is always at least one.
    pub fn locate(&self, address: u64) -> Vec<Place> {
        let mut places = self.frames(address).unwrap_or_default();
        let mut outermost = places.pop().unwrap_or_default();
        if outermost.function.is_none() {
            outermost.function = self.image.symbols.containing(address).map(|f| f.display_name());
        }
        places.push(outermost);
        places
    }

    fn frames(&self, address: u64) -> Option<Vec<Place>> {
        let context = self.context.as_ref().filter(|_| self.image.is_executable(address))?;
        let unit = context.find_dwarf_and_unit(address).skip_all_loads()?;
        let mut frames = context.find_frames(address).skip_all_loads().ok()?;
        let mut places = Vec::new();
        while let Some(frame) = frames.next().ok()? {
            let location = frame.location.as_ref();
            places.push(Place {
                function: frame.function.and_then(|name| Some(demangle(&name.raw_name().ok()?))),
                file: location.and_then(|at| at.file).map(|path| as_given(unit, path).into()),
                line: location.and_then(|at| at.line),
            });
        }
        Some(places)
    }
}

/// Takes off the compiler's working directory, unless the compiler was given an absolute path.
fn as_given<'p>(unit: UnitRef<Reader>, path: &'p str) -> &'p str {
    let was_relative = unit.name.is_some_and(|name| !name.starts_with(b"/"));
    let directory = unit.comp_dir.filter(|_| was_relative).and_then(|dir| dir.to_string().ok());
    let relative = directory.and_then(|dir| Path::new(path).strip_prefix(dir).ok()?.to_str());
    relative.unwrap_or(path)
}

impl Image {
    /// The start of each function called `name`, and of the compiler's specialised copies of it
    /// (`name.isra.0`).
    pub fn entries_of(&self, name: &str) -> impl Iterator<Item = u64> {
        let is_copy =
            |symbol: &str| symbol.split('.').next() == Some(name) && !symbol.contains(".cold");
        let functions = self.symbols.functions().filter(|function| is_copy(&function.name));
        let alias = self.symbols.get(name).filter(|alias| self.is_executable(alias.address));
        let entries: BTreeSet<u64> = functions.chain(alias).map(|it| it.address).collect();
        entries.into_iter()
    }

    /// Where the function `name` can be entered: at one of its starts, or at any instruction of it
    /// that was inlined.
    pub fn copies_of(&self, name: &str) -> Vec<u64> {
        let mut addresses: Vec<u64> = self.entries_of(name).collect();
        let locator = self.locator();
        let is_inlined = |&pc: &u64| {
            let places = locator.locate(pc);
            places.iter().rev().skip(1).any(|place| place.function.as_deref() == Some(name))
        };
        let code = self.code().into_iter().flat_map(|(start, code)| isa::sweep(start, code));
        addresses
            .extend(code.map(|(pc, ..)| pc).filter(|&pc| self.is_user_code(pc)).filter(is_inlined));
        addresses
    }

    /// [`Locator::locate`] for a single address.
    pub fn locate(&self, address: u64) -> Vec<Place> {
        self.locator().locate(address)
    }

    pub fn locator(&self) -> Locator<'_> {
        let is_safe = |dwarf: &_| *self.has_shallow_dwarf.get_or_init(|| is_shallow(dwarf));
        let context = self.dwarf().ok().filter(is_safe).and_then(|it| Context::from_dwarf(it).ok());
        Locator { image: self, context }
    }

    /// The addresses at which the code of a source line starts, in order. `file_suffix` is matched
    /// by whole components, so `tlv.c` finds `src/tlv.c` but not `old_tlv.c`.
    pub fn line_addresses(&self, file_suffix: &str, line: u32) -> Vec<u64> {
        let Ok(dwarf) = self.dwarf() else { return Vec::new() };
        let components = Path::new(file_suffix).components();
        let suffix: PathBuf = components.filter(|part| *part != Component::CurDir).collect();
        let mut addresses = Vec::new();
        let mut headers = dwarf.units();
        while let Ok(Some(header)) = headers.next() {
            let Ok(unit) = dwarf.unit(header) else { continue };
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

    fn dwarf(&self) -> gimli::Result<Dwarf<Reader<'_>>> {
        Dwarf::load(|id| Ok(EndianSlice::new(self.section(id.name()), LittleEndian)))
    }
}

fn is_shallow(dwarf: &Dwarf<Reader>) -> bool {
    let is_deep = |header: gimli::UnitHeader<Reader>| -> gimli::Result<bool> {
        let abbreviations = dwarf.abbreviations(&header)?;
        let mut entries = header.entries_raw(&abbreviations, None)?;
        while !entries.is_empty() && entries.next_depth().abs() <= DEEPEST_ENTRY {
            if let Some(abbreviation) = entries.read_abbreviation()? {
                entries.skip_attributes(abbreviation.attributes())?;
            }
        }
        Ok(entries.next_depth().abs() > DEEPEST_ENTRY)
    };
    let mut headers = dwarf.units();
    !std::iter::from_fn(|| headers.next().ok()?).any(|header| is_deep(header) == Ok(true))
}

/// The statements on `line` that follow a statement on another line. Rows that are not statements
/// are left out: they mark instructions that were moved, and may run when the line does not.
fn line_starts(unit: UnitRef<Reader>, suffix: &Path, line: u32) -> gimli::Result<Vec<u64>> {
    let Some(program) = unit.line_program.clone() else { return Ok(Vec::new()) };
    let text = |attribute| unit.attr_string(attribute).map(|text| text.to_string_lossy());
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
            Some(file) => {
                let mut path = PathBuf::new();
                path.extend(unit.comp_dir.map(|dir| dir.to_string_lossy().into_owned()));
                for part in file.directory(header).into_iter().chain([file.path_name()]) {
                    path.push(&*text(part)?);
                }
                path.ends_with(suffix)
            }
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
