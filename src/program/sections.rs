//! Section headers. No loader needs them, so whatever is damaged here is left out in silence.

use std::io::Read;
use std::ops::Range;
use std::sync::OnceLock;

use flate2::bufread::ZlibDecoder;
use goblin::elf::section_header::{SHF_COMPRESSED, SHT_NOBITS};
use goblin::elf::{Header, SectionHeader};
use ruzstd::decoding::FrameDecoder;

use super::elf::{self, RV64};

/// A section unpacks to at most so many times the size of its file, and a little more.
const MOST_GROWTH: u64 = 64;
const SMALL: u64 = 1 << 20;

#[derive(Debug)]
pub(super) struct Section {
    /// A `.zdebug_*` goes by the name of its contents.
    pub name: String,
    pub kind: u32,
    /// The index of a related section, such as the names of a symbol table.
    pub link: usize,
    pub addresses: Range<u64>,
    /// Empty if the contents are absent or outside the file.
    pub file: Range<usize>,
    pub is_code: bool,
    /// If it is compressed: its contents once they are asked for, or None if they are damaged.
    unpacked: Option<OnceLock<Option<Vec<u8>>>>,
}

impl Section {
    pub fn contents<'a>(&'a self, bytes: &'a [u8]) -> &'a [u8] {
        let stored = bytes.get(self.file.clone()).unwrap_or_default();
        let Some(unpacked) = &self.unpacked else { return stored };
        let most = (SMALL + MOST_GROWTH * bytes.len() as u64).min(super::MAX_FILE_SIZE);
        unpacked.get_or_init(|| unpack(stored, most)).as_deref().unwrap_or_default()
    }

    /// Whether its contents have been asked for, and could not be unpacked.
    pub fn is_damaged(&self) -> bool {
        self.unpacked.as_ref().and_then(OnceLock::get).is_some_and(Option::is_none)
    }
}

/// The header is an `Elf64_Chdr`, or GNU's older one.
fn unpack(stored: &[u8], most: u64) -> Option<Vec<u8>> {
    const ZLIB: u32 = 1;
    const ZSTD: u32 = 2;
    let word = |at: usize| stored.get(at..)?.first_chunk().copied();
    let (method, size, packed) = match *stored.first_chunk()? {
        [b'Z', b'L', b'I', b'B'] => (ZLIB, u64::from_be_bytes(word(4)?), stored.get(12..)?),
        method => (u32::from_le_bytes(method), u64::from_le_bytes(word(8)?), stored.get(24..)?),
    };
    let mut contents = Vec::with_capacity((size <= most).then_some(size as usize)?);
    match method {
        ZLIB => _ = ZlibDecoder::new(packed).take(size).read_to_end(&mut contents).ok()?,
        ZSTD => FrameDecoder::new().decode_all_to_vec(packed, &mut contents).ok()?,
        _ => return None,
    }
    (contents.len() as u64 == size).then_some(contents)
}

/// The contents of the section with this name, or nothing.
pub(super) fn named<'a>(bytes: &'a [u8], sections: &'a [Section], name: &str) -> &'a [u8] {
    let section = sections.iter().find(|section| section.name == name);
    section.map_or(&[], |section| section.contents(bytes))
}

/// Every section, at the index by which symbols and other sections name it.
pub(super) fn parse(bytes: &[u8], header: &Header) -> Vec<Section> {
    if header.e_shnum == 0 {
        return Vec::new();
    }
    let headers = SectionHeader::parse(bytes, header.e_shoff as usize, header.e_shnum.into(), RV64)
        .unwrap_or_default();
    let file = |section: &SectionHeader| {
        let range = elf::within(bytes, section.sh_offset, section.sh_size);
        range.filter(|_| section.sh_type != SHT_NOBITS).unwrap_or(0..0)
    };
    let names = &bytes[headers.get(usize::from(header.e_shstrndx)).map_or(0..0, file)];
    let section = |section: &SectionHeader| {
        let name = elf::string(names, section.sh_name).unwrap_or_default();
        let gnu = name.strip_prefix(".zdebug_").map(|rest| format!(".debug_{rest}"));
        let is_packed = gnu.is_some() || section.sh_flags & u64::from(SHF_COMPRESSED) != 0;
        let name = gnu.unwrap_or_else(|| name.into());
        let is_code = section.is_alloc() && section.is_executable();
        let is_debug = name.starts_with(".debug_") && !is_code;
        Section {
            name,
            kind: section.sh_type,
            link: section.sh_link as usize,
            addresses: section.sh_addr..section.sh_addr.saturating_add(section.sh_size),
            file: if is_packed && !is_debug { 0..0 } else { file(section) },
            is_code,
            unpacked: (is_packed && is_debug).then(OnceLock::new),
        }
    };
    headers.iter().map(section).collect()
}
