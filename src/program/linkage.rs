//! What a file asks of the dynamic loader, and files that are no ordinary program: shared libraries
//! and raw images.

use std::ops::Range;

use goblin::elf::dynamic::{DT_NEEDED, DT_SONAME};
use goblin::elf::header::{EI_OSABI, ELFOSABI_STANDALONE, EM_RISCV, ET_EXEC};
use goblin::elf::program_header::PT_LOAD;

use super::{Image, elf};

const SYMBOL_SIZE: usize = 24;

impl Image {
    /// The strings of the dynamic section's entries with this tag.
    fn dynamic_names(&self, tag: u64) -> Vec<&str> {
        let dynamic: Vec<u64> = elf::words(self.section(".dynamic")).collect();
        let entries = dynamic.as_chunks().0.iter().filter(|&&[own, _]| own == tag);
        entries.filter_map(|&[_, at]| elf::string(self.section(".dynstr"), at as usize)).collect()
    }

    /// What a shared library calls itself, or else the name of its file.
    pub fn library_name(&self) -> String {
        let file = || self.path.as_ref()?.file_name()?.to_str();
        self.dynamic_names(DT_SONAME).pop().or_else(file).unwrap_or("unnamed-library").to_owned()
    }

    /// If it is a shared library, the loader of the C library that it was linked with.
    pub(super) fn loader_of_library(&self) -> Option<&'static str> {
        let needed = self.dynamic_names(DT_NEEDED);
        let is_musl = needed.iter().any(|name| *name == "libc.so" || name.starts_with("libc.musl"));
        let is_library = self.relocatable && self.interpreter.is_none();
        (is_library && (self.entry == 0 || !needed.is_empty())).then_some(if is_musl {
            "/lib/ld-musl-riscv64.so.1"
        } else {
            "/lib/ld-linux-riscv64-lp64d.so.1"
        })
    }

    pub fn section_addresses(&self, name: &str) -> Range<u64> {
        let section = self.sections.iter().find(|section| section.name == name);
        section.map_or(0..0, |section| section.addresses.clone())
    }

    /// The address of the entry in `.dynsym` by which it asks for a symbol that it does not define.
    pub fn import(&self, name: &str) -> Option<u64> {
        let is_it = |entry: &[u8; SYMBOL_SIZE]| {
            let &[a, b, c, d, _, _, 0, 0, ..] = entry else { return false };
            let own =
                elf::string(self.section(".dynstr"), u32::from_le_bytes([a, b, c, d]) as usize);
            own.is_some_and(|own| {
                !own.is_empty() && (own == name || super::names::demangle(own) == name)
            })
        };
        let index = self.section(".dynsym").as_chunks().0.iter().position(is_it)?;
        self.section_addresses(".dynsym").start.checked_add((index * SYMBOL_SIZE) as u64)
    }

    /// The bytes of the program headers.
    pub fn header_table(&self) -> &[u8] {
        let start = elf::words(&self.bytes[32..]).next().unwrap_or_default();
        elf::within(&self.bytes, start, 56 * self.headers.count).map_or(&[], |it| &self.bytes[it])
    }

    /// The most bits of a floating-point argument that is passed in a floating-point register.
    pub fn float_argument_bits(&self) -> u32 {
        [0, 32, 64, 128][usize::from(self.bytes[48] >> 1 & 3)]
    }

    pub(super) fn is_standalone(&self) -> bool {
        self.bytes[EI_OSABI] == ELFOSABI_STANDALONE
    }
}

/// An ELF file that puts the bytes at `address`, and starts there. Anything else stays as it is.
pub(super) fn wrap_raw(bytes: Vec<u8>, address: Option<u64>) -> Vec<u8> {
    let Some(address) = address.filter(|_| !bytes.is_empty() && !bytes.starts_with(b"\x7fELF"))
    else {
        return bytes;
    };
    const HARD_FLOAT: u64 = 5;
    let (identity, size) = (u64::from_le_bytes(*b"\x7fELF\x02\x01\x01\xff"), bytes.len() as u64);
    let kind = u64::from(ET_EXEC) | u64::from(EM_RISCV) << 16 | 1 << 32;
    let header = [identity, 0, kind, address, 64, 0, HARD_FLOAT | 64 << 32 | 56 << 48, 1];
    let segment = [u64::from(PT_LOAD) | 7 << 32, 120, address, address, size, size, 1];
    header.into_iter().chain(segment).flat_map(u64::to_le_bytes).chain(bytes).collect()
}
