//! The files of `--seeds`.

use std::io::ErrorKind;
use std::path::Path;

use walkdir::WalkDir;

use super::{Failure, tell};
use crate::disk;
use crate::os::MOST_UNKNOWN_BYTES;

/// Every file beneath `folder`, in the order of their names, if all fit in `room` bytes. One file
/// will do for a folder.
pub fn read(folder: &Path, mut room: u64) -> Result<Vec<Vec<u8>>, Failure> {
    let refuse = |cause: String| Failure::Usage(format!("--seeds {}: {cause}", folder.display()));
    let mut entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let mut seeds = Vec::new();
    while let Some(entry) = entries.next() {
        let entry = match entry {
            Err(error) if error.loop_ancestor().is_some() => continue,
            entry => entry.map_err(|error| {
                let cause = error.io_error().map(ToString::to_string).unwrap_or_default();
                refuse(match error.path().filter(|_| error.depth() > 0) {
                    Some(path) => format!("{}: {cause}; mend or remove it", path.display()),
                    None => format!("{cause}; name a folder of inputs"),
                })
            })?,
        };
        let (path, kind, is_inside) = (entry.path(), entry.file_type(), entry.depth() > 0);
        let left_out = |why: &str| tell("note", format!("{} {why}", path.display()));
        if kind.is_dir() {
            // AFL++ and git keep their own state in such folders.
            if is_inside && entry.file_name().as_encoded_bytes().starts_with(b".") {
                left_out("is a hidden folder, so its files are not seeds");
                entries.skip_current_dir();
            }
        } else if is_inside && !kind.is_file() {
            left_out("is not a regular file, so it is not a seed");
        } else {
            let bytes = disk::read_file(path, MOST_UNKNOWN_BYTES as u64).map_err(|error| {
                refuse(match error.kind() {
                    ErrorKind::FileTooLarge => {
                        format!("{} is larger than 1 MiB; shorten or remove it", path.display())
                    }
                    _ if is_inside => format!("{}: {error}", path.display()),
                    _ => format!("{error}; name a folder of inputs"),
                })
            })?;
            room = room.checked_sub(bytes.len() as u64).ok_or_else(|| {
                refuse("the seeds take too much memory; use fewer, or raise --max-memory".into())
            })?;
            seeds.push(bytes);
        }
    }
    if seeds.is_empty() {
        tell("note", "the folder of --seeds holds no file");
    }
    Ok(seeds)
}
