//! One ELF file, be it a program, a shared library or the dynamic loader, and its contents by
//! address.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use goblin::elf::header::ET_DYN;
use goblin::elf::program_header::{PT_GNU_STACK, PT_INTERP, PT_PHDR, PT_TLS};
use goblin::elf::section_header::SHT_SYMTAB;
use hashbrown::HashMap;

use super::debug::DebugInfo;
use super::sections::{self, Section};
use super::variables::Variables;
use super::{Language, Libc, LoadError, Symbols, elf};
use crate::isa::{self, Insn};

/// A parsed RV64 ELF file.
pub struct Image {
    /// The whole file.
    pub bytes: Vec<u8>,
    pub entry: u64,
    /// The loadable segments, in the file's order. There is at least one, and none is empty.
    pub segments: Vec<Segment>,
    /// Whether it may be loaded at any page: a PIE or a shared library.
    pub relocatable: bool,
    /// The path of the dynamic loader that it asks for.
    pub interpreter: Option<String>,
    pub headers: ProgramHeaders,
    pub executable_stack: bool,
    pub symbols: Symbols,
    /// The C library whose code is in this very file, if its symbols say so.
    pub libc: Option<Libc>,
    /// In a stripped program, the library's functions that have been found by what they do.
    pub recognised: OnceLock<Vec<(&'static str, u64)>>,
    pub(super) sections: Vec<Section>,
    pub(super) has_thread_locals: bool,
    pub(super) user_code: OnceLock<Vec<Range<u64>>>,
    pub(super) language: OnceLock<Language>,
    /// The answers of [`Image::is_users_source`], each of which takes a search.
    pub(super) users_sources: Mutex<HashMap<u64, bool>>,
    pub(super) variables: Variables,
    /// Where the file is on the host, with links resolved, if that is known.
    pub(super) path: Option<PathBuf>,
    pub(super) debug: DebugInfo,
}

/// A range of memory to set up before the program starts.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Segment {
    pub address: u64,
    /// Where a bare-metal loader puts the contents, for start-up code to copy to `address`.
    pub physical: u64,
    /// The size in memory. Bytes past the contents are zero.
    pub size: u64,
    /// Where the contents lie in [`Image::bytes`].
    pub file: Range<usize>,
    pub permissions: Permissions,
}

impl Segment {
    pub fn addresses(&self) -> Range<u64> {
        self.address..self.address + self.size
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Permissions {
    pub read: bool,
    pub write: bool,
    pub execute: bool,
}

impl Permissions {
    pub const NONE: Permissions = Permissions { read: false, write: false, execute: false };
    pub const READ_WRITE: Permissions = Permissions { read: true, write: true, execute: false };
    pub const ALL: Permissions = Permissions { read: true, write: true, execute: true };
}

impl fmt::Display for Permissions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let letters = [(self.read, 'r'), (self.write, 'w'), (self.execute, 'x')];
        f.pad(&String::from_iter(letters.map(|(set, letter)| if set { letter } else { '-' })))
    }
}

/// The table of program headers, as the auxiliary vector describes it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct ProgramHeaders {
    /// Zero if no segment loads the table.
    pub address: u64,
    pub count: u64,
}

impl Image {
    pub fn parse(bytes: Vec<u8>) -> Result<Image, LoadError> {
        let header = elf::header(&bytes)?;
        let program_headers = elf::program_headers(&bytes, &header)?;
        let segments = elf::segments(&bytes, &program_headers)?;
        let find = |kind| program_headers.iter().find(|header| header.p_type == kind);

        let interpreter = find(PT_INTERP).map(|path| {
            let path = elf::within(&bytes, path.p_offset, path.p_filesz)
                .ok_or(LoadError::Truncated("interpreter path"))?;
            let path = elf::string(&bytes[path], 0).map(String::from);
            path.ok_or(LoadError::BadHeader("interpreter path"))
        });
        let table = header.e_phoff as usize;
        let loaded_table = (segments.iter().find(|segment| segment.file.contains(&table)))
            .map(|segment| segment.address + (table - segment.file.start) as u64);
        let sections = sections::parse(&bytes, &header);
        let symbols = Symbols::parse(&bytes, &sections);

        Ok(Image {
            entry: header.e_entry,
            relocatable: header.e_type == ET_DYN,
            interpreter: interpreter.transpose()?,
            headers: ProgramHeaders {
                address: loaded_table.or(find(PT_PHDR).map(|table| table.p_vaddr)).unwrap_or(0),
                count: header.e_phnum.into(),
            },
            executable_stack: find(PT_GNU_STACK).is_some_and(|stack| stack.is_executable()),
            has_thread_locals: find(PT_TLS).is_some(),
            libc: Libc::detect(&symbols),
            recognised: OnceLock::new(),
            user_code: OnceLock::new(),
            language: OnceLock::new(),
            users_sources: Mutex::default(),
            variables: Variables::default(),
            path: None,
            debug: DebugInfo::default(),
            bytes,
            segments,
            symbols,
            sections,
        })
    }

    /// The image as the file at `path`, near which its debug files may be.
    pub fn at(self, path: &Path) -> Image {
        Image { path: path.canonicalize().ok(), ..self }
    }

    /// If it is stripped, with the symbols of its debug file.
    pub fn unstripped(mut self) -> Image {
        if self.sections.iter().all(|section| section.kind != SHT_SYMTAB)
            && let Some(symbols) = self.separate_symbols()
        {
            (self.libc, self.symbols) = (Libc::detect(&symbols), symbols);
        }
        self
    }

    /// The address and bytes of each stretch of code, in order: the executable sections, or
    /// failing those the executable segments.
    pub fn code(&self) -> Vec<(u64, &[u8])> {
        let sections = self.sections.iter().filter(|section| section.is_code);
        let mut code: Vec<_> = sections
            .map(|section| (section.addresses.start, section.contents(&self.bytes)))
            .filter(|(address, bytes)| !bytes.is_empty() && self.is_executable(*address))
            .collect();
        // Thousands of damaged sections may each claim the whole file.
        if code.iter().map(|(_, bytes)| bytes.len()).sum::<usize>() > self.bytes.len() {
            code.clear();
        }
        if code.is_empty() {
            let limit = self.ase_code_length().unwrap_or(usize::MAX);
            let segments = self.segments.iter().filter(|segment| segment.permissions.execute);
            code.extend(segments.map(|segment| {
                let contents = self.contents(segment);
                (segment.address, &contents[..contents.len().min(limit)])
            }));
        }
        code.sort_by_key(|&(address, _)| address);
        code
    }

    pub(super) fn is_executable(&self, address: u64) -> bool {
        self.segments.iter().any(|s| s.permissions.execute && s.addresses().contains(&address))
    }

    fn contents(&self, segment: &Segment) -> &[u8] {
        self.bytes.get(segment.file.clone()).unwrap_or_default()
    }

    /// What the file holds from `address` to the end of its segment.
    pub(super) fn bytes_at(&self, address: u64) -> &[u8] {
        let segment = self.segments.iter().find(|segment| segment.addresses().contains(&address));
        let rest = segment.and_then(|s| self.contents(s).get((address - s.address) as usize..));
        rest.unwrap_or_default()
    }

    pub(super) fn insn_at(&self, address: u64) -> Option<Insn> {
        first_insn(self.bytes_at(address))
    }

    /// The contents of the section with this name, or nothing.
    pub(super) fn section(&self, name: &str) -> &[u8] {
        sections::named(&self.bytes, &self.sections, name)
    }
}

/// The instruction with which `code` starts.
pub(super) fn first_insn(code: &[u8]) -> Option<Insn> {
    let bits = code.iter().take(4).rev().fold(0, |bits, &byte| bits << 8 | u32::from(byte));
    isa::decode(bits).filter(|insn| usize::from(insn.len) <= code.len())
}

/// Leaves out the bytes and the symbols, which would bury the rest.
impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Image")
            .field("entry", &self.entry)
            .field("segments", &self.segments)
            .field("interpreter", &self.interpreter)
            .field("libc", &self.libc)
            .finish_non_exhaustive()
    }
}
