//! Finding and reading the host's files.

use std::os::fd::AsFd;
use std::path::Path;
use std::rc::Rc;

use rustix::fs::{self, AtFlags, Mode, OFlags};
use rustix::io::Errno as HostError;

use super::{HostFile, Key};
use crate::expr::Value;
use crate::os::attributes::{Attributes, Listed, Time, Type};
use crate::os::{Call, Errno, Failure, unsupported};

/// Holds a file, if possible without needing leave to read it.
#[cfg(target_os = "linux")]
const HOLD: OFlags = OFlags::PATH;
#[cfg(not(target_os = "linux"))]
const HOLD: OFlags = OFlags::NONBLOCK;
pub(super) const CAREFULLY: OFlags = OFlags::NOFOLLOW.union(OFlags::CLOEXEC).union(OFlags::NOCTTY);

#[derive(Clone, Copy)]
pub struct Status {
    pub device: u64,
    pub inode: u64,
    pub attributes: Attributes,
}

impl From<fs::Stat> for Status {
    // The widths of these fields differ between hosts.
    fn from(stat: fs::Stat) -> Self {
        let mode: u32 = stat.st_mode as _;
        let time = |seconds, nanoseconds| Time { seconds, nanoseconds };
        let attributes = Attributes {
            kind: Type::of_mode(mode).unwrap_or(Type::Anonymous),
            mode: mode & 0o7777,
            user: stat.st_uid,
            group: stat.st_gid,
            links: stat.st_nlink as _,
            size: Value::Known(stat.st_size as _),
            blocks: Value::Known(stat.st_blocks as _),
            block_size: stat.st_blksize as _,
            special: stat.st_rdev as _,
            accessed: time(stat.st_atime as _, stat.st_atime_nsec as _),
            modified: time(stat.st_mtime as _, stat.st_mtime_nsec as _),
            changed: time(stat.st_ctime as _, stat.st_ctime_nsec as _),
            born: None,
        };
        Self { device: stat.st_dev as _, inode: stat.st_ino as _, attributes }
    }
}

/// One of the host's files.
#[derive(Clone)]
pub struct Place {
    /// The folder and name that it was found under. A standard stream has none, and leads nowhere.
    entry: Option<(HostFile, Rc<[u8]>)>,
    /// A folder is always held, and any other file once it has been opened.
    held: Option<HostFile>,
    found: Status,
}

impl Place {
    /// A folder that the user named.
    pub fn root(path: &Path) -> rustix::io::Result<Self> {
        let folder =
            HostFile::new(fs::open(path, HOLD | OFlags::DIRECTORY | CAREFULLY, Mode::empty())?);
        Self::holding(Some((folder.clone(), b"."[..].into())), folder)
    }

    pub fn of_stream(stream: HostFile) -> rustix::io::Result<Self> {
        Self::holding(None, stream)
    }

    pub(super) fn holding(
        entry: Option<(HostFile, Rc<[u8]>)>,
        file: HostFile,
    ) -> rustix::io::Result<Self> {
        Ok(Self { entry, found: fs::fstat(&file)?.into(), held: Some(file) })
    }

    pub fn found(&self) -> &Status {
        &self.found
    }

    pub(super) fn key(&self) -> Key {
        (self.found.device, self.found.inode)
    }

    pub fn is_stream(&self) -> bool {
        self.entry.is_none()
    }

    /// The same file, after a change of name.
    pub fn moved(&self, folder: &Self, name: &[u8]) -> Call<Self> {
        Ok(Self { entry: Some((folder.folder()?.clone(), name.into())), ..self.clone() })
    }

    pub fn file(&self) -> Call<&HostFile> {
        Ok(self.held.as_ref().ok_or(Errno::BADF)?)
    }

    pub(super) fn folder(&self) -> Call<&HostFile> {
        if self.is_stream() { unsupported("a folder as a standard stream") } else { self.file() }
    }

    /// A folder and a name that still mean this file.
    pub(super) fn named(&self) -> Option<(&HostFile, &[u8])> {
        let (folder, name) = self.entry.as_ref()?;
        let now = fs::statat(folder, &name[..], AtFlags::SYMLINK_NOFOLLOW).map(Status::from);
        match &self.held {
            _ if now.is_ok_and(|now| (now.device, now.inode) == self.key()) => Some((folder, name)),
            Some(held) if self.found.attributes.kind == Type::Folder => Some((held, b".")),
            _ => None,
        }
    }

    pub(super) fn by_name(&self) -> Call<(&HostFile, &[u8])> {
        self.named().ok_or_else(|| Failure::unsupported("a file of the host's that has no name"))
    }

    pub fn attributes(&self) -> Call<Attributes> {
        let stat = match &self.held {
            Some(held) => fs::fstat(held)?,
            None => {
                let (folder, name) = self.by_name()?;
                fs::statat(folder, name, AtFlags::SYMLINK_NOFOLLOW)?
            }
        };
        Ok(Status::from(stat).attributes)
    }

    #[cfg(target_os = "linux")]
    pub fn born(&self) -> Option<Time> {
        let ((folder, name), wanted) = (self.named()?, fs::StatxFlags::BTIME);
        let status = fs::statx(folder, name, AtFlags::SYMLINK_NOFOLLOW, wanted).ok()?;
        let fs::StatxTimestamp { tv_sec: seconds, tv_nsec, .. } = status.stx_btime;
        (status.stx_mask & wanted.bits() != 0)
            .then_some(Time { seconds, nanoseconds: tv_nsec.into() })
    }

    #[cfg(not(target_os = "linux"))]
    pub fn born(&self) -> Option<Time> {
        None
    }

    /// The first words of Linux's `struct statfs`, for the file system that this file is on.
    pub fn volume(&self) -> Call<[u64; 8]> {
        let file = self.held.as_ref().map_or_else(|| Ok(self.by_name()?.0), Call::Ok)?;
        let (kind, it) = (fs::fstatfs(file)?.f_type as _, fs::fstatvfs(file)?);
        Ok([
            kind,
            it.f_frsize,
            it.f_blocks,
            it.f_bfree,
            it.f_bavail,
            it.f_files,
            it.f_ffree,
            it.f_fsid,
        ])
    }

    /// Whether the host lets us do these things. None if it cannot be asked.
    pub fn permits(&self, wanted: u32) -> Option<bool> {
        let (folder, name) = self.named().filter(|_| self.found.attributes.kind != Type::Link)?;
        let wanted = fs::Access::from_bits_retain(wanted as _);
        Some(fs::accessat(folder, name, wanted, AtFlags::empty()) != Err(HostError::ACCESS))
    }

    /// `name` has no slash, and is neither `.` nor `..`.
    pub fn child(&self, name: &[u8]) -> Call<Option<Self>> {
        let folder = self.folder()?;
        let found = match fs::statat(folder, name, AtFlags::SYMLINK_NOFOLLOW) {
            Err(HostError::NOENT) => return Ok(None),
            stat => Status::from(stat?),
        };
        let held = (found.attributes.kind == Type::Folder).then(|| {
            fs::openat(folder, name, HOLD | OFlags::DIRECTORY | CAREFULLY, Mode::empty())
                .map(HostFile::new)
        });
        Ok(Some(Self {
            entry: Some((folder.clone(), name.into())),
            held: held.transpose()?,
            found,
        }))
    }

    /// With `.` and `..`, in the host's order.
    pub fn list(&self) -> Call<Vec<Listed>> {
        let (folder, name) = self.by_name()?;
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | CAREFULLY;
        let entries = fs::Dir::new(fs::openat(folder, name, flags, Mode::empty())?)?;
        let listed = |entry: fs::DirEntry| Listed {
            name: entry.file_name().to_bytes().to_vec().into(),
            kind: Type::of_mode(entry.file_type().as_raw_mode() as _).unwrap_or(Type::Anonymous),
            inode: entry.ino(),
        };
        Ok(entries.map(|entry| entry.map(listed)).collect::<Result<_, _>>()?)
    }

    pub fn read_link(&self) -> Call<Vec<u8>> {
        let (folder, name) = self.by_name()?;
        Ok(fs::readlinkat(folder, name, Vec::new())?.into_bytes())
    }

    /// Keeps hold of the file, should it lose its name.
    pub fn hold(&self) -> Call<Self> {
        let Some((folder, name)) = self.named() else { return Ok(self.clone()) };
        let held = fs::openat(folder, name, HOLD | CAREFULLY, Mode::empty())?;
        Ok(Self { held: Some(HostFile::new(held)), ..self.clone() })
    }

    /// Of a file or a pipe. One that has no name can be used only as it already is.
    pub fn open(&self, read: bool, write: bool, is_nonblocking: bool) -> Call<Self> {
        let mut flags = access(read, write);
        let Some((folder, name)) = self.named() else {
            let held = self.held.as_ref().map(|held| fs::fcntl_getfl(held.as_fd())).transpose()?;
            return match held
                .filter(|held| !held.contains(HOLD) || self.is_stream())
                .map(|held| held & OFlags::RWMODE)
            {
                Some(held) if held == flags || held == OFlags::RDWR => Ok(self.clone()),
                _ => unsupported("opening a file of the host's that has no name"),
            };
        };
        flags.set(OFlags::NONBLOCK, is_nonblocking);
        let file = fs::openat(folder, name, flags | CAREFULLY, Mode::empty())?;
        Ok(Self::holding(self.entry.clone(), HostFile::new(file))?)
    }
}

pub(super) fn access(read: bool, write: bool) -> OFlags {
    match (read, write) {
        (true, true) => OFlags::RDWR,
        (false, true) => OFlags::WRONLY,
        (_, false) => OFlags::RDONLY,
    }
}
