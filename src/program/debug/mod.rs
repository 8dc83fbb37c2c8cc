//! An image's DWARF, wherever it is kept: in the image, compressed or not, in a separate file, or
//! split among `.dwo` files or a `.dwp` package. Nothing is read until it is asked for, and what is
//! damaged counts as absent.

mod files;
mod split;
mod starts;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use addr2line::gimli::{self, Dwarf, DwoId, EndianSlice, LittleEndian, SectionId};

use super::sections::{self, Section};
use super::{Image, Symbols};
use files::DebugFile;
use split::Split;

pub type Reader<'a> = EndianSlice<'a, LittleEndian>;

/// `addr2line` recurses on inlined calls. Compilers nest entries a few dozen deep.
const DEEPEST_ENTRY: isize = 1000;

#[derive(Default)]
pub(super) struct DebugInfo {
    separate: OnceLock<Option<DebugFile>>,
    shared: OnceLock<Option<DebugFile>>,
    package: OnceLock<Option<DebugFile>>,
    /// By the id that a skeleton and its unit share.
    split: OnceLock<BTreeMap<u64, Split>>,
    is_shallow: OnceLock<bool>,
}

fn load<'a>(section: impl Fn(SectionId) -> &'a [u8]) -> Dwarf<Reader<'a>> {
    let reader = |id| Ok::<_, std::convert::Infallible>(Reader::new(section(id), LittleEndian));
    let Ok(dwarf) = Dwarf::load(reader);
    dwarf
}

/// The units that can be read.
pub(super) fn units<'a>(
    dwarf: &Dwarf<Reader<'a>>,
) -> impl Iterator<Item = gimli::Unit<Reader<'a>>> {
    let mut headers = dwarf.units();
    std::iter::from_fn(move || headers.next().ok()?).filter_map(|header| dwarf.unit(header).ok())
}

impl Image {
    fn separate_file(&self) -> Option<&DebugFile> {
        let is_needed = || self.sections.iter().all(|section| section.name != ".debug_info");
        self.debug.separate.get_or_init(|| is_needed().then(|| self.find_separate_file())?).as_ref()
    }

    fn shared_file(&self) -> Option<&DebugFile> {
        let holder = self.separate_file().map(|file| &*file.path).or(self.path.as_deref());
        let find = || self.find_shared_file(self.debug_section(".gnu_debugaltlink"), holder);
        self.debug.shared.get_or_init(find).as_ref()
    }

    /// The bytes and sections of the file that has the debug information, or its skeletons.
    fn holder(&self) -> (&[u8], &[Section]) {
        self.separate_file().map_or((&self.bytes, &self.sections), |it| (&it.bytes, &it.sections))
    }

    /// Such as `.debug_frame`. It is unpacked, and empty if there is none.
    pub(super) fn debug_section(&self, name: &str) -> &[u8] {
        let (bytes, sections) = self.holder();
        sections::named(bytes, sections, name)
    }

    /// The symbols that were stripped into a separate file.
    pub(super) fn separate_symbols(&self) -> Option<Symbols> {
        let symbols = self.separate_file().map(|it| Symbols::parse(&it.bytes, &it.sections));
        symbols.filter(|symbols| !symbols.is_empty())
    }

    /// Of a split unit this holds only the skeleton, which has the lines.
    pub(super) fn dwarf(&self) -> Option<Dwarf<Reader<'_>>> {
        let mut dwarf = load(|id| self.debug_section(id.name()));
        self.shared_file().inspect(|file| dwarf.set_sup(load(|id| file.section(id.name()))));
        self.debug.is_shallow.get_or_init(|| is_shallow(&dwarf)).then_some(dwarf)
    }

    /// The sections of a split unit, if they can tell which function an address is in.
    pub(super) fn split_scopes<'a>(
        &'a self,
        id: DwoId,
        parent: &Dwarf<Reader<'a>>,
    ) -> Option<Arc<Dwarf<Reader<'a>>>> {
        let (split, sections) = self.split_dwarf(id, parent)?;
        split.has_lengths.then(|| Arc::new(sections))
    }

    /// Each file that the debug information was read from, and what to add to the image's path so
    /// that a copy of the image finds a copy of it there.
    pub fn debug_files(&self) -> impl Iterator<Item = (String, &Path, &[u8])> {
        let objects = self.splits().iter();
        let objects = objects.map(|(&id, split)| (files::object_suffix(id), split.object()));
        let package = self.debug.package.get().and_then(Option::as_ref);
        let others = [
            (files::SEPARATE, self.separate_file()),
            (files::SHARED, self.shared_file()),
            (files::PACKAGE, package),
        ];
        let all = others.map(|(suffix, file)| (suffix.to_owned(), file)).into_iter().chain(objects);
        all.filter_map(|(suffix, file)| Some((suffix, &*file?.path, &file?.bytes[..])))
    }

    /// Why it is not fully known where functions were inlined, and what to do about that.
    pub fn debug_gap(&self) -> Option<String> {
        let absent = |name: &Path| {
            let name = name.display();
            format!("{name} is missing or is of another build; put it beside the program")
        };
        let (dwarf, splits) = (self.dwarf(), self.splits());
        if dwarf.is_none() || self.holder().1.iter().any(Section::is_damaged) {
            Some("the debug information is damaged; build the program again".into())
        } else if self.debug_section(".debug_info").is_empty() {
            let link = self.debug_link().filter(|_| self.separate_file().is_none());
            let none = || "there is no debug information; compile with -g".into();
            Some(link.map_or_else(none, |(name, _)| absent(name.as_ref())))
        } else if self.shared_file().is_none()
            && !self.debug_section(".gnu_debugaltlink").is_empty()
        {
            Some("the debug file that dwz made is missing; install it".into())
        } else if let Some(split) = splits.values().find(|split| split.is_missing()) {
            Some(absent(&split.name))
        } else {
            splits.values().any(|split| !split.has_lengths).then(|| {
                "the split debug information gives only where inlined code starts; compile \
                 without -gsplit-dwarf"
                    .into()
            })
        }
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
