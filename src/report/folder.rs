//! The output folder. Each test and file appears in it whole or not at all.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{Summary, Test};
use crate::campaign::Results;
use crate::engine::Case;

#[derive(Clone)]
pub struct Folder {
    pub path: PathBuf,
    /// The highest number of a test.
    tests: u64,
}

impl Folder {
    /// Takes `path` if it is new or empty, or else the first free `rvase-out-N`.
    pub fn create(path: Option<&Path>) -> io::Result<Self> {
        let path = match path {
            Some(path) => {
                fs::create_dir_all(path)?;
                if fs::read_dir(path)?.next().is_some() {
                    return Err(io::ErrorKind::DirectoryNotEmpty.into());
                }
                path.to_owned()
            }
            None => first_free()?,
        };
        // Of two runs that were given the same empty folder, only one gets past this.
        fs::create_dir(path.join("tests"))?;
        Ok(Self { path, tests: 0 })
    }

    /// An existing folder, to add to.
    pub fn open(path: &Path) -> Self {
        let mut folder = Self { path: path.to_owned(), tests: 0 };
        let number = |test: PathBuf| test.file_name()?.to_str()?.parse::<u32>().ok();
        folder.tests = folder.tests().into_iter().filter_map(number).max().unwrap_or(0).into();
        folder
    }

    /// The test folders, in order.
    pub fn tests(&self) -> Vec<PathBuf> {
        subfolders(&self.path.join("tests"))
    }

    /// Returns the test's path inside the folder.
    pub fn add_test(&mut self, template: &Test, case: &Case) -> io::Result<String> {
        self.tests += 1;
        let (name, draft) = (format!("tests/{:06}", self.tests), self.path.join(".test"));
        // An archive may have dropped it while it was empty.
        fs::create_dir_all(self.path.join("tests"))?;
        // A run that was killed may have left one.
        fs::remove_dir_all(&draft).ok();
        let written =
            template.write(case, &draft).and_then(|()| fs::rename(&draft, self.path.join(&name)));
        written.inspect_err(|_| _ = fs::remove_dir_all(&draft)).map(|()| name)
    }

    pub fn write_summary(&self, summary: &Summary) -> io::Result<()> {
        self.write("summary.json", summary.to_json().as_bytes())
    }

    pub fn write_progress(&self, results: &Results) -> io::Result<()> {
        let row = |(at, instructions, branches): &(f64, u64, u64)| {
            format!("{at:.6},{instructions},{branches}\n")
        };
        let rows: String = results.progress.iter().map(row).collect();
        self.write("coverage.csv", format!("seconds,instructions,branches\n{rows}").as_bytes())
    }

    pub(super) fn write(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let draft = self.path.join(".draft");
        let written =
            fs::write(&draft, bytes).and_then(|()| fs::rename(&draft, self.path.join(name)));
        written.inspect_err(|_| _ = fs::remove_file(&draft))
    }
}

/// Sorted by name. There are none in a folder that cannot be read.
pub fn subfolders(path: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(path).into_iter().flatten().flatten();
    let mut folders: Vec<PathBuf> =
        entries.map(|entry| entry.path()).filter(|it| it.is_dir()).collect();
    folders.sort();
    folders
}

fn first_free() -> io::Result<PathBuf> {
    let mut number = 1;
    loop {
        let path = PathBuf::from(format!("rvase-out-{number}"));
        match fs::create_dir(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
            created => return created.map(|()| path),
        }
    }
}
