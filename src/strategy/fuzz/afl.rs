//! Working beside AFL++ in its sync folder: its queues are read, and ours is one more peer's.

use std::path::{Path, PathBuf};
use std::{fs, io};

use hashbrown::HashSet;

use crate::disk;

const NAME: &str = "rvase";
/// AFL++ takes no larger input.
const LONGEST: u64 = 1 << 20;

pub struct Sync {
    folder: PathBuf,
    seen: HashSet<PathBuf>,
    /// The number of our next input. AFL++ stops reading a queue at a gap in its numbers.
    next: usize,
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn queue(peer: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let is_input = |path: &PathBuf| {
        path.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"id:"))
    };
    entries(&peer.join("queue")).filter(is_input)
}

impl Sync {
    pub fn new(folder: &Path) -> io::Result<Self> {
        fs::create_dir_all(folder.join(NAME).join("queue"))?;
        Ok(Self {
            folder: folder.into(),
            seen: HashSet::new(),
            next: queue(&folder.join(NAME)).count(),
        })
    }

    /// The inputs that the others have added. The most worth solving come last.
    pub fn take(&mut self) -> Vec<Vec<u8>> {
        let peers = entries(&self.folder).filter(|peer| !peer.ends_with(NAME));
        let mut new = Vec::new();
        for path in peers.flat_map(|peer| queue(&peer)).filter(|path| !self.seen.contains(path)) {
            // An empty file is still being written.
            let bytes = disk::read_file(&path, LONGEST).ok().filter(|bytes| !bytes.is_empty());
            new.extend(bytes.map(|bytes| (path, bytes)));
        }
        new.sort_by_cached_key(|(path, bytes)| {
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            (name.contains("+cov"), name.contains("orig:"), std::cmp::Reverse(bytes.len()), name)
        });
        self.seen.extend(new.iter().map(|(path, _)| path.clone()));
        new.into_iter().map(|(_, bytes)| bytes).collect()
    }

    /// Adds an input to our queue, whole or not at all.
    pub fn give(&mut self, bytes: &[u8]) -> io::Result<()> {
        if (1..=LONGEST).contains(&(bytes.len() as u64)) {
            let own = self.folder.join(NAME);
            fs::write(own.join(".draft"), bytes)?;
            fs::rename(
                own.join(".draft"),
                own.join(format!("queue/id:{:06},op:{NAME}", self.next)),
            )?;
            self.next += 1;
        }
        Ok(())
    }
}
