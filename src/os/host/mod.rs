//! The only way from the guest to the host.
//!
//! The guest sees the folders granted with `--dir`, the library folders of the sysroot if it is
//! dynamic, and nothing else. The host is never handed a path of the guest's: only one name at a
//! time, in a folder that we hold open, and it follows no link. Links and `..` are resolved in the
//! guest's own tree, so they cannot lead out. Only a run writes, and only beneath `--dir`.

mod change;
mod file;
mod place;

pub use file::{HostFile, Stream};
pub use place::Place;

use std::path::{self, Path, PathBuf};
use std::rc::Rc;
use std::{fs, io};

use hashbrown::HashMap;
use rustix::process;

use super::attributes::{Attributes, Listed, User};
use super::{Bytes, Call, Launch, Purpose, StartError, unsupported};
use crate::expr::Value;

/// Where distributions put the RISC-V cross sysroot.
const SYSROOTS: [&str; 3] =
    ["/usr/riscv64-linux-gnu", "/usr/riscv64-linux-gnu/sys-root", "/opt/riscv/sysroot"];
const LARGEST_FILE: u64 = 1 << 30;
/// A folder that is remembered holds one of the host's descriptors.
const MOST_REMEMBERED: usize = 256;
const NOBODY: u32 = 65_534;

/// Where the program's stdout and stderr go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Console {
    Discard,
    Host,
}

#[derive(Clone)]
pub struct Grant {
    /// As the user named it, made absolute.
    pub named: PathBuf,
    /// With no link in it.
    pub real: PathBuf,
}

/// A device and an inode.
type Key = (u64, u64);

pub struct Host {
    purpose: Purpose,
    pub sysroot: Option<PathBuf>,
    pub grants: Vec<Grant>,
    /// Who the guest runs as.
    pub user: User,
    pub umask: u32,
    /// Who we run as.
    own: User,
    /// What has been seen of the files that the guest cannot change. Every path sees a file as it
    /// was when the first one read it.
    children: HashMap<(Key, Vec<u8>), Option<Place>>,
    listings: HashMap<Key, Rc<[Listed]>>,
    contents: HashMap<Key, Bytes>,
}

fn folder(option: &'static str, path: &Path) -> Result<Grant, StartError> {
    let find = || {
        fs::read_dir(path)?;
        let real = path.canonicalize()?;
        if real.starts_with("/proc") || real == Path::new("/dev") {
            return Err(io::Error::other("the program has its own /proc and /dev"));
        }
        Ok(Grant { named: path::absolute(path)?, real })
    };
    find().map_err(|cause| StartError::BadFolder { option, path: path.to_owned(), cause })
}

impl Host {
    pub fn new(launch: &Launch, purpose: Purpose) -> Result<Self, StartError> {
        let grants: Vec<Grant> =
            launch.dirs.iter().map(|dir| folder("--dir", dir)).collect::<Result<_, _>>()?;
        let named = launch.sysroot.as_deref().map(|path| folder("--sysroot", path)).transpose()?;
        let sysroot = launch.program.image.interpreter.as_ref().and_then(|loader| {
            let has_loader = |root: &PathBuf| root.join(loader.trim_start_matches('/')).exists();
            named.map(|named| named.real).or_else(|| {
                SYSROOTS.iter().filter_map(|root| fs::canonicalize(root).ok()).find(has_loader)
            })
        });
        let mut host = Self {
            purpose,
            sysroot,
            grants,
            user: User::ordinary(),
            umask: 0o22,
            own: User::ordinary(),
            children: HashMap::new(),
            listings: HashMap::new(),
            contents: HashMap::new(),
        };
        if !host.grants.is_empty() {
            let groups = process::getgroups().unwrap_or_default();
            host.own = User {
                id: process::geteuid().as_raw(),
                group: process::getegid().as_raw(),
                other_groups: groups.into_iter().map(|group| group.as_raw()).collect(),
            };
        }
        if host.is_shared() {
            host.user = host.own.clone();
            // From here on only the guest's mask applies to the files that it makes.
            host.umask = process::umask(rustix::fs::Mode::empty()).bits() as _;
        }
        Ok(host)
    }

    pub fn is_live(&self) -> bool {
        self.purpose == Purpose::Run
    }

    /// Whether the guest changes the host's files. It then needs the host's user and date too, or
    /// the files that it makes would be another's, and from the future.
    pub fn is_shared(&self) -> bool {
        self.is_live() && !self.grants.is_empty()
    }

    pub fn shows_output(&self) -> bool {
        matches!(self.purpose, Purpose::Run | Purpose::Replay(Console::Host))
    }

    /// As they were when the file was found, with our own files as the guest's.
    pub fn attributes(&self, place: &Place) -> Attributes {
        let found = place.found().attributes;
        let seen_as = |id: u32, is_own: bool, guest: u32| match id {
            _ if is_own => guest,
            id if id == guest => NOBODY,
            id => id,
        };
        Attributes {
            user: seen_as(found.user, found.user == self.own.id, self.user.id),
            group: seen_as(found.group, self.own.is_in(found.group), self.user.group),
            ..found
        }
    }

    pub fn child(&mut self, folder: &Place, name: &[u8]) -> Call<Option<Place>> {
        let key = (folder.key(), name.to_vec());
        if let Some(child) = self.children.get(&key) {
            return Ok(child.clone());
        }
        if self.children.len() == MOST_REMEMBERED {
            self.children.clear();
        }
        let child = folder.child(name)?;
        self.children.insert(key, child.clone());
        Ok(child)
    }

    pub fn listing(&mut self, folder: &Place) -> Call<Rc<[Listed]>> {
        if !self.listings.contains_key(&folder.key()) {
            self.listings.insert(folder.key(), folder.list()?.into());
        }
        Ok(self.listings[&folder.key()].clone())
    }

    pub fn contents(&mut self, file: &Place) -> Call<Bytes> {
        if !self.contents.contains_key(&file.key()) {
            let Value::Known(size @ ..=LARGEST_FILE) = file.found().attributes.size else {
                return unsupported("a file of the host's that is larger than 1 GiB");
            };
            let bytes = file.open(true, false, false)?.file()?.read_at(0, size)?;
            self.contents.insert(file.key(), bytes.into());
        }
        Ok(self.contents[&file.key()].clone())
    }
}
