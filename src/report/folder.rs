//! The output folder. A test or summary appears in it whole or not at all.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use super::{Summary, Test};
use crate::explore::{Case, Results};

#[derive(Clone)]
pub struct Folder {
    pub path: PathBuf,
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

    /// Returns the test's path inside the folder.
    pub fn add_test(&mut self, template: &Test, case: &Case) -> io::Result<String> {
        self.tests += 1;
        let (name, draft) = (format!("tests/{:06}", self.tests), self.path.join(".test"));
        template.write(case, &draft)?;
        fs::rename(draft, self.path.join(&name))?;
        Ok(name)
    }

    pub fn write_summary(&self, summary: &Summary) -> io::Result<()> {
        self.write("summary.json", &summary.to_json())
    }

    pub fn write_progress(&self, results: &Results) -> io::Result<()> {
        let row = |&(at, instructions, branches): &(Duration, u64, u64)| {
            format!("{:.6},{instructions},{branches}\n", at.as_secs_f64())
        };
        let rows: String = results.progress.iter().map(row).collect();
        self.write("coverage.csv", &format!("seconds,instructions,branches\n{rows}"))
    }

    fn write(&self, name: &str, text: &str) -> io::Result<()> {
        let draft = self.path.join(".draft");
        fs::write(&draft, text)?;
        fs::rename(draft, self.path.join(name))
    }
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
