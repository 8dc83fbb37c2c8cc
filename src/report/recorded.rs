//! The findings that a folder has on record. Reading them needs no program.

use std::path::{Path, PathBuf};

use super::folder::subfolders;
use super::run::UNITS;
use super::stored::{ReadError, read_file};
use super::{Folder, Test};
use crate::os::Input;

pub struct Recorded {
    /// None if it was not written, or is gone.
    pub place: Option<PathBuf>,
    pub test: Test,
    pub input: Input,
}

fn is_test(folder: &Path) -> bool {
    folder.join("test.json").exists()
}

fn read_test(place: PathBuf) -> Result<Recorded, ReadError> {
    let (test, input) = Test::read(&place)?;
    Ok(Recorded { place: Some(place), test, input })
}

/// The findings of an output folder and its units, of a test folder, or of a folder of those.
pub fn recorded(path: &Path) -> Result<Vec<Recorded>, ReadError> {
    let mut tests = if is_test(path) { vec![path.to_owned()] } else { subfolders(path) };
    tests.retain(|it| is_test(it) && it.file_name().is_none_or(|name| name != ".test"));
    let mut all = Vec::new();
    if tests.is_empty() {
        for folder in [path.to_owned()].into_iter().chain(subfolders(&path.join(UNITS))) {
            add_run(&Folder::open(&folder), &mut all)?;
        }
    }
    for place in tests {
        all.extend(Some(read_test(place)?).filter(|it| it.test.is_of_finding()));
    }
    Ok(all)
}

/// A checkpoint holds the findings that have no test, and the tests those that came after it.
fn add_run(folder: &Folder, all: &mut Vec<Recorded>) -> Result<(), ReadError> {
    let mut add = |new: Recorded| {
        let is_known = all.iter().any(|old| old.test.ending.is_same_bug(&new.test.ending));
        all.extend((new.test.is_of_finding() && !is_known).then_some(new));
    };
    let summary = folder.path.join("summary.json");
    let mut promised = 0;
    if folder.has_manifest() || !summary.exists() {
        let template = folder.manifest()?.template;
        for (case, name) in folder.checkpoint()?.findings {
            let place = name.map(|name| folder.path.join(name)).filter(|place| place.exists());
            add(Recorded { place, test: template.of(&case), input: case.input });
        }
    } else {
        let bytes = read_file(&summary).map_err(|it| ReadError::Unreadable(summary.clone(), it))?;
        let json: serde_json::Value = super::stored::parse(&summary, &bytes, 1)?;
        promised = json["findings"].as_array().map_or(0, Vec::len);
    }
    for place in folder.tests() {
        add(read_test(place)?);
    }
    match all.len() < promised {
        true => {
            Err(ReadError::Damaged(folder.path.clone(), "the test of a finding is gone".into()))
        }
        false => Ok(()),
    }
}
