//! The names in `.symtab` and `.dynsym`, and the object file that each piece of code came from.
//!
//! The latter rests on two habits of the GNU tools. The assembler marks the start of each piece of
//! code with a local `$x` symbol, and the linker lists an object's local symbols after its name.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;

use foldhash::fast::FixedState;
use goblin::elf::section_header::{SHT_DYNSYM, SHT_SYMTAB};
use goblin::elf::sym::{
    STB_LOCAL, STB_WEAK, STT_FILE, STT_FUNC, STT_GNU_IFUNC, STT_NOTYPE, STT_OBJECT,
};
use goblin::elf::{Sym, Symtab};
use hashbrown::HashTable;

use super::elf::{self, RV64};
use super::names::demangle;
use super::sections::Section;

/// A defined function, variable or label.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Symbol {
    pub name: String,
    pub address: u64,
    /// Zero if unknown, as for most labels in assembly code.
    pub size: u64,
    /// Whether other objects could link to it. Weak symbols count as global.
    pub global: bool,
    weak: bool,
    kind: Kind,
}

/// In the order of their claim to name an address.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
enum Kind {
    Function,
    /// In code, but without a type.
    Label,
    Data,
}

impl Symbol {
    /// The name as its author wrote it, if it is mangled.
    pub fn display_name(&self) -> String {
        demangle(&self.name)
    }

    /// Among aliases the least comes first: `malloc` before `__libc_malloc`, `strchr` before the
    /// weak `index`, and `free` before `cfree`.
    fn obscurity(&self) -> impl Ord {
        let underscores = self.name.bytes().take_while(|&byte| byte == b'_').count();
        (self.kind, underscores, !self.global, self.weak, self.name.len(), &self.name)
    }
}

/// `memcpy` from `memcpy@GLIBC_2.27`.
fn without_version(name: &str) -> &str {
    name.bytes().position(|byte| byte == b'@').map_or(name, |end| &name[..end])
}

fn hash(name: &str) -> u64 {
    FixedState::default().hash_one(name)
}

/// The symbols of one image.
#[derive(Default, Debug)]
pub struct Symbols {
    /// By address, and among aliases with the best name first.
    all: Vec<Symbol>,
    /// Indices into `all`, by the hash of the name.
    by_name: HashTable<usize>,
    /// One for each address at which a function starts: its index in `all`, and where it ends.
    functions: Vec<(usize, u64)>,
    /// By address: where a piece of code starts, and the name of its source or object file.
    origins: Vec<(u64, Arc<str>)>,
    /// The name of each indirect function, and the address of the code that picks its body.
    resolvers: Vec<(String, u64)>,
}

impl Symbols {
    pub(super) fn parse(bytes: &[u8], sections: &[Section]) -> Symbols {
        let mut symbols = Symbols::default();
        for kind in [SHT_SYMTAB, SHT_DYNSYM] {
            if let Some(table) = sections.iter().find(|section| section.kind == kind) {
                symbols.read_table(bytes, sections, table);
            }
        }
        symbols.all.sort_unstable_by(|a, b| {
            a.address.cmp(&b.address).then_with(|| a.obscurity().cmp(&b.obscurity()))
        });
        symbols.all.dedup_by(|a, b| a.address == b.address && a.name == b.name);
        symbols.origins.sort_by_key(|&(address, _)| address);
        symbols.index_functions(sections);
        symbols.index_names();
        symbols
    }

    fn read_table(&mut self, bytes: &[u8], sections: &[Section], table: &Section) {
        let names = sections.get(table.link).map_or(&[][..], |names| names.contents(bytes));
        let entries = table.contents(bytes);
        let count = entries.len() / Sym::size(RV64.container);
        let mut file = Arc::<str>::default();
        self.all.reserve(count);
        for entry in &Symtab::parse(entries, 0, count, RV64).unwrap_or_default() {
            // Under lld, these labels far outnumber all other symbols.
            if names.get(entry.st_name..).is_some_and(|name| name.starts_with(b".L")) {
                continue;
            }
            let name = elf::string(names, entry.st_name).unwrap_or_default();
            let in_code = (sections.get(entry.st_shndx)).is_some_and(|section| {
                section.is_code && section.addresses.contains(&entry.st_value)
            });
            let kind = match entry.st_type() {
                STT_FILE => {
                    file = name.into();
                    continue;
                }
                _ if name.starts_with("$x") => {
                    self.origins.push((entry.st_value, file.clone()));
                    continue;
                }
                _ if entry.st_shndx == 0 || name.is_empty() || name.starts_with("$d") => continue,
                STT_GNU_IFUNC if in_code => {
                    self.resolvers.push((without_version(name).into(), entry.st_value));
                    continue;
                }
                STT_FUNC if in_code => Kind::Function,
                STT_NOTYPE if in_code => Kind::Label,
                STT_FUNC | STT_NOTYPE | STT_OBJECT => Kind::Data,
                _ => continue,
            };
            self.all.push(Symbol {
                name: without_version(name).into(),
                address: entry.st_value,
                size: entry.st_size,
                global: entry.st_bind() != STB_LOCAL,
                weak: entry.st_bind() == STB_WEAK,
                kind,
            });
        }
    }

    /// A label counts as a function unless it lies inside one whose size is known. Without a size,
    /// a function runs up to the next one, or to the end of its section.
    fn index_functions(&mut self, sections: &[Section]) {
        let mut covered = 0;
        for (index, symbol) in self.all.iter().enumerate() {
            let is_alias = index > 0 && self.all[index - 1].address == symbol.address;
            let is_inner_label = symbol.kind == Kind::Label && symbol.address < covered;
            if is_alias || is_inner_label || symbol.kind == Kind::Data {
                continue;
            }
            if let Some((_, previous_end)) = self.functions.last_mut() {
                *previous_end = symbol.address.min(*previous_end);
            }
            covered = symbol.address.saturating_add(symbol.size);
            let end = if symbol.size > 0 {
                covered
            } else {
                let home =
                    sections.iter().find(|s| s.is_code && s.addresses.contains(&symbol.address));
                home.map_or(covered, |section| section.addresses.end)
            };
            self.functions.push((index, end));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    fn index_names(&mut self) {
        let hash_at = |index: &usize| hash(&self.all[*index].name);
        self.by_name.reserve(self.all.len(), hash_at);
        for index in 0..self.all.len() {
            self.by_name.insert_unique(hash_at(&index), index, hash_at);
        }
    }

    /// The symbol with this name, a global one if there is a choice.
    pub fn get(&self, name: &str) -> Option<&Symbol> {
        let candidates = self.by_name.iter_hash(hash(name)).map(|&index| &self.all[index]);
        let named = candidates.filter(|symbol| symbol.name == name);
        named.min_by_key(|symbol| (!symbol.global, symbol.address))
    }

    pub(super) fn resolver(&self, name: &str) -> Option<u64> {
        self.resolvers.iter().find(|resolver| resolver.0 == name).map(|resolver| resolver.1)
    }

    /// The function that holds `address`, under its best name.
    pub fn containing(&self, address: u64) -> Option<&Symbol> {
        let after = self.functions.partition_point(|&(_, end)| end <= address);
        let &(index, _) = self.functions.get(after)?;
        Some(&self.all[index]).filter(|function| function.address <= address)
    }

    /// Every function once, under its best name, by address.
    pub fn functions(&self) -> impl Iterator<Item = &Symbol> {
        self.functions.iter().map(|&(index, _)| &self.all[index])
    }

    /// Every function under each of its names.
    pub(super) fn code(&self) -> impl Iterator<Item = &Symbol> {
        let aliases = move |&(index, _): &(usize, u64)| {
            self.all[index..].iter().take_while(move |it| it.address == self.all[index].address)
        };
        self.functions.iter().flat_map(aliases)
    }

    /// Every variable and every label outside the code, by address.
    pub(super) fn data(&self) -> impl Iterator<Item = &Symbol> {
        self.all.iter().filter(|symbol| symbol.kind == Kind::Data)
    }

    /// Up to three names that someone who asked for `name` may have meant, the nearest first.
    pub fn similar(&self, name: &str) -> Vec<String> {
        let wanted = name.to_lowercase();
        let tolerance = wanted.len().div_ceil(4);
        let distance = |candidate: &str| {
            let candidate = candidate.to_lowercase();
            let surplus = candidate.len().abs_diff(wanted.len());
            // A part of a name finds `parse.constprop.0`, and `Parser::parse`.
            if wanted.len() > 2 && candidate.contains(&wanted) {
                return Some(surplus);
            }
            let edits = (surplus <= tolerance).then(|| edit_distance(&wanted, &candidate));
            edits.filter(|&edits| edits <= tolerance)
        };
        let names = self.all.iter().map(Symbol::display_name);
        let mut near: Vec<_> = names.filter_map(|name| Some((distance(&name)?, name))).collect();
        near.sort_unstable();
        near.dedup();
        near.into_iter().take(3).map(|(_, name)| name).collect()
    }

    /// The addresses of every function, in order.
    pub(super) fn extents(&self) -> impl Iterator<Item = Range<u64>> {
        self.functions.iter().map(|&(index, end)| self.all[index].address..end)
    }

    /// The names of all symbols within `addresses`.
    pub(super) fn names_in(&self, addresses: Range<u64>) -> impl Iterator<Item = &str> {
        let first = self.all.partition_point(|symbol| symbol.address < addresses.start);
        let inside = self.all[first..].iter().take_while(move |s| s.address < addresses.end);
        inside.map(|symbol| symbol.name.as_str())
    }

    /// The last marked piece of code to start at or before `address`, with the name of its file.
    /// Unmarked code, such as older clang's, is taken for a part of the piece before it.
    pub(super) fn origin(&self, address: u64) -> Option<(Range<u64>, &str)> {
        let after = self.origins.partition_point(|&(start, _)| start <= address);
        let (start, file) = self.origins[..after].last()?;
        let end = self.origins.get(after).map_or(u64::MAX, |&(next, _)| next);
        Some((*start..end, &**file)).filter(|_| !file.is_empty())
    }
}

/// The least number of bytes to insert, delete, replace or swap with their neighbour.
fn edit_distance(a: &str, b: &str) -> usize {
    let (a, b) = (a.as_bytes(), b.as_bytes());
    let mut table: Vec<Vec<usize>> = (0..=a.len()).map(|i| (i..=i + b.len()).collect()).collect();
    for i in 0..a.len() {
        for j in 0..b.len() {
            let mut best = table[i][j] + usize::from(a[i] != b[j]);
            if i > 0 && j > 0 && (a[i - 1], a[i]) == (b[j], b[j - 1]) {
                best = best.min(table[i - 1][j - 1] + 1);
            }
            table[i + 1][j + 1] = best.min(table[i][j + 1] + 1).min(table[i + 1][j] + 1);
        }
    }
    table[a.len()][b.len()]
}
