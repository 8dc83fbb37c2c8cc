//! Changing the host's files, as only a run does.

use rustix::fs::{self, AtFlags, Gid, Mode, OFlags, Timespec, Timestamps, Uid};

use super::place::{CAREFULLY, access};
use super::{HostFile, Place};
use crate::os::attributes::{Stamp, Type};
use crate::os::{Call, Errno, unsupported};

fn permissions(mode: u32) -> Mode {
    Mode::from_bits_retain(mode as _)
}

/// These take a folder and the name of an entry in it.
impl Place {
    /// The file comes back open, whatever its mode.
    pub fn make_file(&self, name: &[u8], mode: u32) -> Call<Self> {
        let flags = access(true, true) | OFlags::CREATE | OFlags::EXCL | CAREFULLY;
        let file = fs::openat(self.folder()?, name, flags, permissions(mode))?;
        Ok(Self::holding(Some((self.folder()?.clone(), name.into())), HostFile::new(file))?)
    }

    pub fn make_folder(&self, name: &[u8], mode: u32) -> Call<()> {
        Ok(fs::mkdirat(self.folder()?, name, permissions(mode))?)
    }

    pub fn make_link(&self, name: &[u8], target: &[u8]) -> Call<()> {
        Ok(fs::symlinkat(target, self.folder()?, name)?)
    }

    #[cfg(target_os = "linux")]
    pub fn make_special(&self, name: &[u8], kind: Type, mode: u32) -> Call<()> {
        let kind = if kind == Type::Pipe { fs::FileType::Fifo } else { fs::FileType::Socket };
        Ok(fs::mknodat(self.folder()?, name, kind, permissions(mode), 0)?)
    }

    #[cfg(not(target_os = "linux"))]
    pub fn make_special(&self, _: &[u8], _: Type, _: u32) -> Call<()> {
        unsupported("mknodat on this host")
    }

    pub fn add_name(&self, name: &[u8], file: &Self) -> Call<()> {
        let (folder, old) = file.by_name()?;
        Ok(fs::linkat(folder, old, self.folder()?, name, AtFlags::empty())?)
    }

    pub fn remove(&self, name: &[u8], kind: Type) -> Call<()> {
        let flags = if kind == Type::Folder { AtFlags::REMOVEDIR } else { AtFlags::empty() };
        Ok(fs::unlinkat(self.folder()?, name, flags)?)
    }

    pub fn rename(&self, name: &[u8], folder: &Self, new: &[u8], exchanges: bool) -> Call<()> {
        let (from, to) = (self.folder()?, folder.folder()?);
        match exchanges {
            true => fs::renameat_with(from, name, to, new, fs::RenameFlags::EXCHANGE)?,
            false => fs::renameat(from, name, to, new)?,
        }
        Ok(())
    }
}

/// These take the file itself.
impl Place {
    /// The user lent us a stream to read or write, and no more.
    fn own_file(&self) -> Call<&HostFile> {
        if self.is_stream() {
            return unsupported("changing the owner, mode or times of a standard stream");
        }
        self.file()
    }

    pub fn set_mode(&self, mode: u32) -> Call<()> {
        match self.named() {
            // The host would follow it.
            _ if self.found().attributes.kind == Type::Link => return Err(Errno::OPNOTSUPP.into()),
            Some((folder, name)) => fs::chmodat(folder, name, permissions(mode), AtFlags::empty())?,
            None => fs::fchmod(self.own_file()?, permissions(mode))?,
        }
        Ok(())
    }

    pub fn set_owner(&self, user: Option<u32>, group: Option<u32>) -> Call<()> {
        let (user, group) = (user.map(Uid::from_raw), group.map(Gid::from_raw));
        match self.named() {
            Some((folder, name)) => {
                fs::chownat(folder, name, user, group, AtFlags::SYMLINK_NOFOLLOW)?
            }
            None => fs::fchown(self.own_file()?, user, group)?,
        }
        Ok(())
    }

    pub fn set_times(&self, stamps: [Stamp; 2]) -> Call<()> {
        let [last_access, last_modification] = stamps.map(|stamp| match stamp {
            Stamp::Keep => Timespec { tv_sec: 0, tv_nsec: fs::UTIME_OMIT },
            Stamp::Now => Timespec { tv_sec: 0, tv_nsec: fs::UTIME_NOW },
            Stamp::At(time) => Timespec { tv_sec: time.seconds, tv_nsec: time.nanoseconds as _ },
        });
        let times = Timestamps { last_access, last_modification };
        match self.named() {
            Some((folder, name)) => fs::utimensat(folder, name, &times, AtFlags::SYMLINK_NOFOLLOW)?,
            None => fs::futimens(self.own_file()?, &times)?,
        }
        Ok(())
    }
}
