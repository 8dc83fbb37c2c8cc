//! Reading the host's files, any of which may turn out to be huge or endless.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::Path;

/// Reads a file, pipe or device to its end. Past `most` bytes the error is `FileTooLarge`.
pub fn read_stream(path: &Path, most: u64) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let (size, mut bytes) = (file.metadata()?.len(), Vec::new());
    if size <= most {
        bytes.try_reserve_exact(size as usize)?;
        file.take(most.saturating_add(1)).read_to_end(&mut bytes)?;
    }
    if size.max(bytes.len() as u64) > most {
        Err(ErrorKind::FileTooLarge.into())
    } else {
        Ok(bytes)
    }
}

/// The same for regular files only, since opening a FIFO would wait for a writer. One that is longer
/// than it says, as those in `/proc` are, is too large.
pub fn read_file(path: &Path, most: u64) -> io::Result<Vec<u8>> {
    let metadata = fs::metadata(path)?;
    match metadata.is_file() {
        true => read_stream(path, most.min(metadata.len())),
        false => Err(io::Error::other(format!("{} is not a regular file", path.display()))),
    }
}
