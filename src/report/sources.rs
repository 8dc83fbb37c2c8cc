//! The source files that a program names. The program is not trusted and a report is made to be
//! passed on, so a file is read only if it lies, links resolved, beneath a folder of the user's choice.

use std::path::{Component, Path, PathBuf};

use crate::disk;

/// A project's folder also holds keys and settings.
const EXTENSIONS: [&str; 24] = [
    "c", "h", "C", "H", "cc", "cpp", "cxx", "c++", "hh", "hpp", "hxx", "ipp", "tcc", "inl", "s",
    "S", "rs", "y", "l", "inc", "def", "zig", "go", "d",
];
const LARGEST: u64 = 4 << 20;

pub struct Sources {
    current: Option<PathBuf>,
    /// The folders of `--source`.
    roots: Vec<PathBuf>,
    /// Where a relative name may start from. Never empty.
    starts: Vec<PathBuf>,
}

impl Sources {
    /// `roots` are canonical.
    pub fn new(roots: &[PathBuf], starts: &[PathBuf]) -> Self {
        Self { current: std::env::current_dir().ok(), roots: roots.into(), starts: starts.into() }
    }

    /// The sources that `name` may mean. A tree may have moved into a folder of `--source`, so there
    /// every tail of the name is tried, unless the file is the toolchain's.
    fn candidates(&self, name: &str) -> impl Iterator<Item = PathBuf> {
        let parts: Vec<_> = Path::new(name).components().collect();
        let tails = (0..parts.len())
            .filter(|&at| matches!(parts[at], Component::Normal(_)) && !is_of_toolchain(name))
            .flat_map(|at| self.roots.iter().map(move |root| (root, at)))
            .map(|(root, at)| root.join(PathBuf::from_iter(&parts[at..])));
        let starts = &self.starts[..if name.starts_with('/') { 1 } else { self.starts.len() }];
        let places: Vec<_> = starts.iter().map(|it| it.join(name)).chain(tails).collect();
        let is_source = |path: &PathBuf| {
            path.extension().is_some_and(|it| EXTENSIONS.iter().any(|known| it == *known))
                && path.is_file()
        };
        places.into_iter().filter_map(|path| path.canonicalize().ok()).filter(is_source)
    }

    fn granted(&self, name: &str) -> Option<PathBuf> {
        let roots = || self.roots.iter().chain(&self.current);
        self.candidates(name).find(|path| roots().any(|root| path.starts_with(root)))
    }

    /// Where the file is, whether or not it may be read.
    pub fn place(&self, name: &str) -> Option<PathBuf> {
        self.granted(name).or_else(|| self.candidates(name).next())
    }

    pub fn read(&self, name: &str) -> Option<Vec<u8>> {
        disk::read_file(&self.granted(name)?, LARGEST).ok()
    }

    /// What to tell the user if some of these files are left out.
    pub fn note<'a>(&self, names: impl Iterator<Item = &'a String>) -> Option<String> {
        let mut left = names.filter(|name| !is_of_toolchain(name) && self.granted(name).is_none());
        let name = left.next()?;
        let others = match left.count() {
            0 => String::new(),
            count => format!(" and {count} more"),
        };
        Some(format!(
            "the page lacks the source of {name}{others}; it takes sources only from beneath the \
             current folder and --source DIR"
        ))
    }
}

pub fn is_of_toolchain(name: &str) -> bool {
    ["/usr/include/", "/usr/lib/", "/usr/riscv64-", "/rustc/"].iter().any(|it| name.starts_with(it))
}
