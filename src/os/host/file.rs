//! A file that is open on the host: one in a granted folder, or a standard stream.

use std::io::{self, IsTerminal};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::rc::Rc;

use rustix::buffer::spare_capacity;
use rustix::event::{self, PollFd, PollFlags, Timespec};
use rustix::fs::{self, OFlags, SeekFrom};
use rustix::io::{self as raw, retry_on_intr};

use crate::os::{Call, Errno};
use crate::text;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    In,
    Out,
    Error,
}

impl Stream {
    pub const ALL: [Self; 3] = [Self::In, Self::Out, Self::Error];

    pub fn open(self) -> rustix::io::Result<HostFile> {
        let copy = |stream: BorrowedFd| raw::fcntl_dupfd_cloexec(stream, 3).map(HostFile::new);
        match self {
            Self::In => copy(io::stdin().as_fd()),
            Self::Out => copy(io::stdout().as_fd()),
            Self::Error => copy(io::stderr().as_fd()),
        }
    }
}

#[derive(Clone)]
pub struct HostFile(Rc<OwnedFd>);

impl AsFd for HostFile {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

impl HostFile {
    pub(super) fn new(descriptor: OwnedFd) -> Self {
        Self(Rc::new(descriptor))
    }

    pub fn is_terminal(&self) -> bool {
        self.0.is_terminal()
    }

    /// Whether it is open for reading, for writing, and for appending.
    pub fn mode(&self) -> rustix::io::Result<[bool; 3]> {
        let flags = fs::fcntl_getfl(self)?;
        let access = flags & OFlags::RWMODE;
        Ok([access != OFlags::WRONLY, access != OFlags::RDONLY, flags.contains(OFlags::APPEND)])
    }

    /// Only of a file that we opened ourselves: others share a stream's flags.
    pub fn set_nonblocking(&self, is_nonblocking: bool) -> Call<()> {
        Ok(raw::ioctl_fionbio(self, is_nonblocking)?)
    }

    pub fn read(&self, count: u64) -> Call<Vec<u8>> {
        let mut bytes = Vec::with_capacity(count as usize);
        retry_on_intr(|| raw::read(self, spare_capacity(&mut bytes)))?;
        Ok(bytes)
    }

    pub fn read_at(&self, offset: u64, count: u64) -> Call<Vec<u8>> {
        let mut bytes = Vec::with_capacity(count as usize);
        while (bytes.len() as u64) < count {
            let at = offset + bytes.len() as u64;
            if retry_on_intr(|| raw::pread(self, spare_capacity(&mut bytes), at))? == 0 {
                break;
            }
        }
        Ok(bytes)
    }

    /// A terminal is shown control characters as text. Anything else gets the bytes as they are.
    pub fn write(&self, bytes: &[u8]) -> Call {
        if !self.is_terminal() {
            return Ok(retry_on_intr(|| raw::write(self, bytes))? as u64);
        }
        let shown = text::for_terminal(bytes);
        let mut rest = shown.as_bytes();
        while !rest.is_empty() {
            rest = &rest[retry_on_intr(|| raw::write(self, rest))?..];
        }
        Ok(bytes.len() as u64)
    }

    pub fn write_at(&self, offset: u64, bytes: &[u8]) -> Call {
        Ok(retry_on_intr(|| raw::pwrite(self, bytes, offset))? as u64)
    }

    /// `whence` is numbered as on Linux.
    pub fn seek(&self, offset: i64, whence: u64) -> Call {
        let position = match whence {
            0 => SeekFrom::Start(offset as u64),
            1 => SeekFrom::Current(offset),
            2 => SeekFrom::End(offset),
            3 => SeekFrom::Data(offset as u64),
            4 => SeekFrom::Hole(offset as u64),
            _ => return Err(Errno::INVAL.into()),
        };
        Ok(fs::seek(self, position)?)
    }

    pub fn truncate(&self, length: u64) -> Call<()> {
        Ok(fs::ftruncate(self, length)?)
    }

    pub fn sync(&self) -> Call<()> {
        Ok(fs::fsync(self)?)
    }

    /// How many bytes can be read at once.
    pub fn waiting(&self) -> Call {
        Ok(raw::ioctl_fionread(self)?)
    }

    /// Rows and columns.
    pub fn window(&self) -> Call<[u16; 2]> {
        Ok(rustix::termios::tcgetwinsize(self).map(|size| [size.ws_row, size.ws_col])?)
    }

    /// Waits until one of `files` has one of its events, or for `nanoseconds`. Returns the events
    /// of each. Those that matter have the same bits on every Unix.
    pub fn poll(files: &[(Self, u16)], nanoseconds: Option<u64>) -> Call<Vec<u16>> {
        let mut watched: Vec<PollFd> = (files.iter())
            .map(|(file, events)| PollFd::new(file, PollFlags::from_bits_truncate(*events as _)))
            .collect();
        let timeout = nanoseconds.map(std::time::Duration::from_nanos);
        let timeout = timeout.and_then(|timeout| Timespec::try_from(timeout).ok());
        retry_on_intr(|| event::poll(&mut watched, timeout.as_ref()))?;
        Ok(watched.iter().map(|file| file.revents().bits() as _).collect())
    }
}
