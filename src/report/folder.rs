//! The output folder. Each test and file appears in it whole or not at all.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Summary, Test};
use crate::campaign::{Checkpoint, Results};
use crate::engine::Case;

pub const HANGS: &str = "hangs";

#[derive(Clone)]
pub struct Folder {
    pub path: PathBuf,
    /// The highest number of a test.
    last_test: u32,
    /// Held by whoever writes here. It ends with the process, however that ends.
    lock: Option<Arc<File>>,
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
        let mut folder = Self::open(&path);
        folder.lock()?;
        Ok(folder)
    }

    /// An existing folder, to read.
    pub fn open(path: &Path) -> Self {
        Self { path: path.to_owned(), last_test: 0, lock: None }
    }

    /// Makes this process the only one that writes here. If another is, the error is `WouldBlock`.
    pub fn lock(&mut self) -> io::Result<()> {
        // NFS shares only the lock of a file that is open for writing. Opening it for reading too
        // keeps a FIFO from blocking.
        let file =
            File::options().read(true).append(true).create(true).open(self.path.join(".lock"))?;
        // Some clusters' file systems have no locks, which is no reason to refuse them.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err(io::ErrorKind::WouldBlock.into());
        }
        self.lock = Some(Arc::new(file));
        Ok(())
    }

    /// Numbers new tests after all that there have been, and restores those of findings.
    pub fn go_on_from(&mut self, checkpoint: &Checkpoint, template: &Test) -> io::Result<()> {
        self.last_test =
            self.tests().iter().filter_map(|it| number(it)).fold(checkpoint.last_test, u32::max);
        for (case, name) in &checkpoint.findings {
            let own = name.as_deref().map(Path::new).filter(|name| name.is_relative());
            let Some(number) = own.and_then(number) else { continue };
            self.last_test = self.last_test.max(number);
            if !self.path.join(test_name(number)).exists() {
                self.write_test(number, template, case)?;
            }
        }
        Ok(())
    }

    pub fn last_test(&self) -> u32 {
        self.last_test
    }

    /// The test folders, in order.
    pub fn tests(&self) -> Vec<PathBuf> {
        subfolders(&self.path.join("tests"))
    }

    /// Returns the test's path inside the folder.
    pub fn add_test(&mut self, template: &Test, case: &Case) -> io::Result<String> {
        self.last_test = self.last_test.checked_add(1).ok_or(io::ErrorKind::QuotaExceeded)?;
        self.write_test(self.last_test, template, case)
    }

    /// Stores an input on which the program does not end. It has the form of a test.
    pub fn add_hang(&self, template: &Test, case: &Case) -> io::Result<()> {
        let last = subfolders(&self.path.join(HANGS)).iter().filter_map(|it| number(it)).max();
        let next = last.unwrap_or(0).checked_add(1).ok_or(io::ErrorKind::QuotaExceeded)?;
        self.write_case(format!("{HANGS}/{next:06}"), template, case).map(drop)
    }

    fn write_test(&self, number: u32, template: &Test, case: &Case) -> io::Result<String> {
        self.write_case(test_name(number), template, case)
    }

    fn write_case(&self, name: String, template: &Test, case: &Case) -> io::Result<String> {
        let draft = self.path.join(".test");
        // An archive may have dropped the folder above it while that was empty.
        self.path.join(&name).parent().map_or(Ok(()), fs::create_dir_all)?;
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

fn test_name(number: u32) -> String {
    format!("tests/{number:06}")
}

fn number(test: &Path) -> Option<u32> {
    test.file_name()?.to_str()?.parse().ok()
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
