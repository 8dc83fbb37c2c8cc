//! The language whose runtime a program has, and which functions are that runtime's.
//!
//! Templates, generic functions and inlining mix a standard library's code with the user's, so link
//! order cannot tell them apart. The source file can, or failing that the name.

use strum::Display;

use super::{Image, Place};

#[derive(Clone, Copy, PartialEq, Eq, Debug, Display)]
pub enum Language {
    /// And any other that has only the C library beneath it.
    #[strum(serialize = "C or C++")]
    C,
    Rust,
    Go,
    Zig,
}

const FOLDERS: &str = "/usr/include/ /include/c++/ /libstdc++-v3/ /lib/libcxx /lib/libunwind/ \
    /lib/libc/ /rustc/ /rust/deps/ /library/core/ /library/alloc/ /library/std/ /library/panic_";
const ZIG_FOLDERS: &str = "/std/ /compiler_rt /ubsan_rt";
const NAMESPACES: &str = "std:: __gnu_cxx:: __cxxabiv1:: libunwind:: core:: alloc:: __rustc:: \
    hashbrown:: panic_unwind:: panic_abort:: gimli:: addr2line:: miniz_oxide:: rustc_demangle::";
const GO_PACKAGES: &str = "archive bufio bytes cmp compress container context crypto database debug \
    embed encoding errors expvar flag fmt go hash html image index internal io iter log maps math \
    mime net os path plugin reflect regexp runtime slices sort strconv strings sync syscall testing \
    text time type unicode unique unsafe vendor weak";

impl Language {
    /// Whether a frame belongs to the standard library or the runtime.
    pub fn owns(self, Place { function, file, .. }: &Place) -> bool {
        let has_any = |text: &str, list: &str| list.split_whitespace().any(|it| text.contains(it));
        let name = function.as_deref().unwrap_or_default();
        match (self, file) {
            (Self::Go, _) => name.split_once(['.', '/', ':']).is_none_or(|(package, rest)| {
                // A domain, as in `go.uber.org/zap.New`, is no standard package.
                let is_domain = name.as_bytes()[package.len()] == b'.'
                    && rest.split('[').next().is_some_and(|rest| rest.contains('/'));
                !is_domain && GO_PACKAGES.split_whitespace().any(|it| it == package)
            }),
            (Self::Zig, Some(file)) => has_any(file, ZIG_FOLDERS) || has_any(file, FOLDERS),
            (_, Some(file)) => has_any(file, FOLDERS),
            (_, None) => {
                let name = name.trim_start_matches(['<', '&']);
                NAMESPACES.split_whitespace().any(|namespace| name.starts_with(namespace))
            }
        }
    }
}

impl Image {
    pub fn language(&self) -> Language {
        *self.language.get_or_init(|| {
            let has = |text: &[u8], part: &str| {
                text.windows(part.len()).any(|window| window == part.as_bytes())
            };
            let starts_rust = || self.symbols.functions().any(|it| it.name.contains("lang_start"));
            let is_stripped = || self.symbols.functions().all(|function| function.global);
            let zig_starts = ["start.posixCallMainAndExit", "start.main", "start._start"];
            if [".gopclntab", ".go.buildinfo"].iter().any(|it| !self.section(it).is_empty()) {
                Language::Go
            } else if has(self.section(".comment"), "rustc") && (starts_rust() || is_stripped()) {
                Language::Rust
            } else if zig_starts.iter().any(|name| self.symbols.get(name).is_some()) {
                Language::Zig
            } else {
                Language::C
            }
        })
    }

    /// Whether the user wrote the code at `address`, or some function that it was inlined in.
    pub fn is_users_source(&self, address: u64) -> bool {
        let symbol = self.symbols.containing(address);
        let is_plain_c = self.language() == Language::C
            && symbol.is_none_or(|function| !super::names::is_mangled(&function.name));
        if is_plain_c {
            return self.is_user_code(address);
        }
        let mut known = self.users_sources.lock().expect("no holder panics");
        *known.entry(address).or_insert_with(|| {
            let is_users = |place: &Place| {
                !self.language().owns(place) && (place.file.is_some() || self.is_user_code(address))
            };
            self.locate(address).iter().any(is_users)
        })
    }
}

#[cfg(test)]
#[test]
fn a_go_function_belongs_to_the_runtime_by_its_package() {
    let is_owned =
        |name: &str| Language::Go.owns(&Place { function: Some(name.into()), ..Place::default() });
    let own =
        ["runtime.gopanic", "encoding/json.Unmarshal", "slices.Sort[example.com/a.T]", "gogo"];
    let users = ["main.parse", "example.com/tlv.(*Reader).Next", "go.uber.org/zap.New", "tlv.Read"];
    assert_eq!((own.map(is_owned), users.map(is_owned)), ([true; 4], [false; 4]));
}
