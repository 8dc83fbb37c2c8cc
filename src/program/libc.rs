//! Which C library an image holds, and which functions are truly that library's.
//!
//! A name proves nothing, since a static link lets the user's `strlen` stand in for the library's.
//! Link order does: the user's objects come before the archives, so whatever follows the first of
//! the library's internal functions is the library's too. Callers replace these functions by
//! models, so in doubt the answer is no.

use std::ops::Range;

use super::{Image, Symbols};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Libc {
    Glibc,
    Musl,
    Picolibc,
}

/// These share one heap, so a model must replace all of them or none. `reallocarray` is not among
/// them: portable programs bring their own, which calls `realloc` as the library's does.
const ALLOCATOR: [&str; 10] = [
    "malloc",
    "free",
    "calloc",
    "realloc",
    "memalign",
    "aligned_alloc",
    "posix_memalign",
    "valloc",
    "pvalloc",
    "malloc_usable_size",
];

impl Libc {
    pub(super) fn detect(symbols: &Symbols) -> Option<Libc> {
        let defines_any = |names: &[&str]| names.iter().any(|name| symbols.get(name).is_some());
        if defines_any(&["__libc_start_main"]) && defines_any(&["__init_libc", "__dls3"]) {
            Some(Libc::Musl)
        } else if defines_any(&["__libc_start_main"]) {
            defines_any(&["__libc_setup_tls", "gnu_get_libc_version"]).then_some(Libc::Glibc)
        } else {
            defines_any(&["_set_tls", "__d_vfprintf", "sys_semihost"]).then_some(Libc::Picolibc)
        }
    }

    /// Internal functions that a static link places early among the archives' code.
    fn landmarks(self) -> &'static [&'static str] {
        match self {
            Libc::Glibc => &["__libc_start_call_main", "__libc_start_main"],
            Libc::Musl => &["__init_libc", "__libc_start_main"],
            Libc::Picolibc => &["__riscv_save_0", "__libc_init_array", "_set_tls", "__d_vfprintf"],
        }
    }
}

impl Image {
    /// The address of the function `name`, if it is the C library's own.
    pub fn library_function(&self, name: &str) -> Option<u64> {
        let address = self.symbols.get(name)?.address;
        self.symbols.containing(address).filter(|function| function.address == address)?;
        let is_own = match self.libc? {
            _ if self.is_shared_libc() => true,
            _ if name == "abort" && self.has_library_abort() => true,
            _ if ALLOCATOR.contains(&name) => (ALLOCATOR.iter())
                .filter_map(|name| self.symbols.get(name).filter(|symbol| symbol.global))
                .map(|member| member.address)
                .chain([address])
                .all(|member| self.came_from_libc(member)),
            _ => self.came_from_libc(address),
        };
        is_own.then_some(address)
    }

    /// If the library's function `name` is indirect: the code that returns the address of its body.
    pub fn library_resolver(&self, name: &str) -> Option<u64> {
        let is_own = |&address: &u64| self.is_shared_libc() || self.came_from_libc(address);
        self.symbols.resolver(name).filter(is_own)
    }

    /// Of the images that hold glibc, only libc.so.6 names an interpreter. musl is its own loader.
    fn is_shared_libc(&self) -> bool {
        match self.libc {
            Some(Libc::Glibc) => self.interpreter.is_some(),
            Some(Libc::Musl) => self.symbols.get("__dls3").is_some(),
            _ => false,
        }
    }

    /// Whether code in this file may call one of these functions of the C library.
    pub fn may_call(&self, names: &[&str]) -> bool {
        // The linker stores a name as the end of a longer one where it can.
        let is_among = |stored: &[u8]| names.iter().any(|name| stored.ends_with(name.as_bytes()));
        !self.is_shared_libc()
            && (names.iter().any(|name| self.symbols.get(name).is_some())
                || self.section(".dynstr").split(|&byte| byte == 0).any(is_among))
    }

    /// The C library of a static program that has no symbols to find it by.
    pub fn stripped_libc(&self) -> Option<Libc> {
        if self.libc.is_some() || self.interpreter.is_some() {
            return None;
        }
        let is_picolibc = || self.symbols.is_empty() && self.starts_like_picolibc();
        self.libc_start()
            .map(|start| start.libc)
            .or_else(|| is_picolibc().then_some(Libc::Picolibc))
    }

    /// In a static link, the code from the C library's first landmark to the end of that section.
    pub(super) fn archive_code(&self) -> Option<Range<u64>> {
        let landmarks = self.libc?.landmarks().iter().filter_map(|name| self.symbols.get(name));
        let start = landmarks.map(|landmark| landmark.address).min()?;
        let section = self.sections.iter().find(|s| s.is_code && s.addresses.contains(&start))?;
        Some(start..section.addresses.end)
    }

    /// Whether the symbols name the library's objects `*.o`, so that code under a source file's
    /// name must be the user's. GNU ld does so for archives without debug information.
    pub(super) fn names_objects(&self, library_code: u64) -> bool {
        self.libc != Some(Libc::Picolibc)
            && self.symbols.origin(library_code).is_some_and(|(_, file)| file.ends_with(".o"))
    }

    /// `abort` is cold, which moves it in front of the user's code. glibc's comes with a variable.
    pub(super) fn has_library_abort(&self) -> bool {
        let origin = || self.symbols.origin(self.symbols.get("abort")?.address);
        match self.libc {
            Some(Libc::Glibc) => self.symbols.get("__abort_msg").is_some(),
            Some(Libc::Picolibc) => origin().is_some_and(|(_, file)| file == "abort.c"),
            Some(Libc::Musl) => self.symbols.get("__abort_lock").is_some(),
            None => false,
        }
    }

    /// A command line with `-lc` before the user's objects upsets the order, so each case also asks
    /// for the best other evidence that the symbols offer.
    fn came_from_libc(&self, address: u64) -> bool {
        let Some(archives) = self.archive_code().filter(|code| code.contains(&address)) else {
            return false;
        };
        let names = || self.symbols.names_in(address..address + 1);
        let has_internal_name = names().any(|name| name.starts_with("__"));
        match self.symbols.origin(address) {
            Some((_, file)) if self.names_objects(archives.start) && !file.ends_with(".o") => false,
            _ if has_internal_name => true,
            // picolibc has a file for each function, and names it accordingly.
            Some((_, file)) if self.libc == Some(Libc::Picolibc) => {
                names().any(|name| file.contains(name.trim_start_matches('_')))
            }
            _ => self.main().is_some_and(|main| main < archives.start),
        }
    }
}
