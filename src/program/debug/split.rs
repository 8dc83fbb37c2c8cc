//! Split DWARF: the image keeps a skeleton of each unit, and the entries are in another file.
//!
//! No linker sees that file. On RISC-V the linker shortens code, so a length that the assembler
//! wrote there is often stale or zero. Addresses stay right, since they are indices into a table in
//! the image.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use addr2line::gimli::{self, Dwarf, DwarfPackage, DwoId, LittleEndian, SectionId, UnitRef};

use super::files::DebugFile;
use super::starts::{Call, Starts};
use super::{Reader, is_shallow, load, units};
use crate::program::Image;

pub struct Split {
    /// Of the file that the compiler wrote.
    pub name: PathBuf,
    home: Option<Home>,
    pub has_lengths: bool,
    /// Empty if it has them.
    starts: Starts,
    /// The compiler's working directory, if the source was named relative to it.
    base: Option<PathBuf>,
}

enum Home {
    Package,
    Object(DebugFile),
}

impl Split {
    pub fn is_missing(&self) -> bool {
        self.home.is_none()
    }

    pub fn object(&self) -> Option<&DebugFile> {
        match &self.home {
            Some(Home::Object(file)) => Some(file),
            _ => None,
        }
    }
}

fn path<'a>(text: Reader<'a>) -> &'a Path {
    Path::new(OsStr::from_bytes(text.slice()))
}

fn section(file: &DebugFile, id: SectionId) -> &[u8] {
    id.dwo_name().map_or(&[], |name| file.section(name))
}

/// The unit in `sections` that completes `skeleton`.
pub fn unit<'a>(
    sections: &Dwarf<Reader<'a>>,
    skeleton: &gimli::Unit<Reader<'a>>,
) -> Option<gimli::Unit<Reader<'a>>> {
    let mut unit = units(sections).find(|unit| unit.dwo_id == skeleton.dwo_id)?;
    unit.copy_relocated_attributes(skeleton);
    Some(unit)
}

impl Image {
    pub(super) fn splits(&self) -> &BTreeMap<u64, Split> {
        self.debug.split.get_or_init(|| {
            let (mut splits, Some(dwarf)) = (BTreeMap::new(), self.dwarf()) else {
                return BTreeMap::new();
            };
            for skeleton in units(&dwarf) {
                if let Some(id) = skeleton.dwo_id {
                    let find = || self.find_split(id, skeleton.unit_ref(&dwarf));
                    splits.entry(id.0).or_insert_with(find);
                }
            }
            splits
        })
    }

    fn find_split<'a>(&'a self, id: DwoId, skeleton: UnitRef<'_, Reader<'a>>) -> Split {
        let name = skeleton.dwo_name().ok().flatten().and_then(|it| skeleton.attr_string(it).ok());
        let [name, directory] = [name, skeleton.comp_dir].map(|it| it.map_or(Path::new(""), path));
        let found = |home: Home| {
            let sections = self.sections_in(&home, id, skeleton.dwarf).filter(is_shallow)?;
            let unit = unit(&sections, &skeleton)?;
            let has_lengths = self.agrees_with_symbols(unit.unit_ref(&sections)) == Ok(true);
            let starts =
                (!has_lengths).then(|| Starts::new(unit.unit_ref(&sections), skeleton).ok());
            let starts = starts.flatten().unwrap_or_default();
            let base = unit.name.is_some_and(|it| path(it).is_relative()).then(|| directory.into());
            Some(Split { name: name.into(), home: Some(home), has_lengths, starts, base })
        };
        let objects = self.find_objects(id.0, directory, name).map(Home::Object);
        let missing = Split {
            name: name.into(),
            home: None,
            has_lengths: false,
            starts: Starts::default(),
            base: None,
        };
        [Home::Package].into_iter().chain(objects).find_map(found).unwrap_or(missing)
    }

    fn sections_in<'a>(
        &'a self,
        home: &'a Home,
        id: DwoId,
        parent: &Dwarf<Reader<'a>>,
    ) -> Option<Dwarf<Reader<'a>>> {
        let Home::Object(file) = home else {
            let file = self.debug.package.get_or_init(|| self.find_package()).as_ref()?;
            let reader = |id| gimli::Result::Ok(Reader::new(section(file, id), LittleEndian));
            let package = DwarfPackage::load(reader, Reader::new(&[], LittleEndian)).ok()?;
            return package.find_cu(id, parent).ok()?;
        };
        let mut sections = load(|id| section(file, id));
        sections.make_dwo(parent);
        Some(sections)
    }

    pub(super) fn split_dwarf<'a>(
        &'a self,
        id: DwoId,
        parent: &Dwarf<Reader<'a>>,
    ) -> Option<(&'a Split, Dwarf<Reader<'a>>)> {
        let split = self.splits().get(&id.0)?;
        Some((split, self.sections_in(split.home.as_ref()?, id, parent)?))
    }

    /// The inlined calls that start at `address`, innermost first, if `unit` has lost its lengths.
    pub(in crate::program) fn calls_at(
        &self,
        unit: &gimli::Unit<Reader>,
        address: u64,
    ) -> Vec<&Call> {
        let split = unit.dwo_id.and_then(|id| self.splits().get(&id.0));
        split.map_or(Vec::new(), |split| split.starts.at(address).collect())
    }

    /// The compiler's working directory, unless it was given the unit's source by an absolute path.
    pub(in crate::program) fn base_of<'a>(
        &'a self,
        unit: &gimli::Unit<Reader<'a>>,
    ) -> Option<&'a Path> {
        match unit.dwo_id {
            Some(id) => self.splits().get(&id.0)?.base.as_deref(),
            None => unit
                .comp_dir
                .filter(|_| unit.name.is_some_and(|it| path(it).is_relative()))
                .map(path),
        }
    }

    /// Whether each function of the unit is as long as its symbol, which the linker does keep right.
    fn agrees_with_symbols(&self, unit: UnitRef<Reader>) -> gimli::Result<bool> {
        let mut entries = unit.entries();
        while let Some(entry) = entries.next_dfs()? {
            if entry.tag() == gimli::DW_TAG_subprogram
                && let Some(start) = entry.attr_value(gimli::DW_AT_low_pc)
                && let Some(length) =
                    entry.attr(gimli::DW_AT_high_pc).and_then(|it| it.udata_value())
                && let Some(start) =
                    unit.attr_address(start)?.filter(|&it| it > 0 && self.is_executable(it))
                && self.symbols.containing(start).map_or(length == 0, |it| it.size != length)
            {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
