//! Reading back the files that rvase has written. They may be missing, damaged or too new.

use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::disk;

/// Why a test, an output folder or its program cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("cannot read {}: {}; name a test folder, such as rvase-out-1/tests/000001", .0.display(), .1)]
    Unreadable(PathBuf, io::Error),
    #[error("{} is damaged: {}; explore again to get a new one", .0.display(), .1)]
    Damaged(PathBuf, String),
    #[error("{} has format {}, which needs a newer rvase", .0.display(), .1)]
    Newer(PathBuf, u64),
    #[error("{} is not an output folder or work unit: {}", .0.display(), .1)]
    NoRun(PathBuf, io::Error),
    #[error("{} is not the program that {} was made with: its hash differs; explore it afresh", .0.display(), .1.display())]
    Changed(PathBuf, PathBuf),
    #[error("{}: {}", .0.display(), .1)]
    NoProgram(PathBuf, crate::program::LoadError),
}

/// No run writes a larger file.
const LARGEST: u64 = 1 << 34;

pub fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    disk::read_file(path, LARGEST)
}

#[derive(Deserialize)]
struct Versioned {
    format: u64,
}

/// Parses the JSON that was read from `path`, unless its `format` is later than `newest`.
pub fn parse<T: DeserializeOwned>(path: &Path, bytes: &[u8], newest: u32) -> Result<T, ReadError> {
    let damaged = |error: serde_json::Error| ReadError::Damaged(path.into(), error.to_string());
    let Versioned { format } = serde_json::from_slice(bytes).map_err(damaged)?;
    if format > newest.into() {
        return Err(ReadError::Newer(path.into(), format));
    }
    serde_json::from_slice(bytes).map_err(damaged)
}
