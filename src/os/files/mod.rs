//! The in-memory file system, and the descriptors of one process.
//!
//! A host file is read whole when it is opened. What the program writes stays here, on its own
//! path, except in a run, where it also goes to a granted folder.

mod operations;

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use super::host::{self, Stream};
use super::linux::{Call, Errno, unsupported};
use crate::expr::{Marks, Roots, Value};
use crate::machine::Byte;

const MOST_DESCRIPTORS: usize = 1024;
/// How much the program may write to files in all.
const MOST_WRITTEN: u64 = 1 << 28;

#[derive(Clone, PartialEq, Eq)]
pub enum Contents {
    Known(Rc<Vec<u8>>),
    Unknown(Rc<Vec<Byte>>),
}

impl From<Vec<u8>> for Contents {
    fn from(bytes: Vec<u8>) -> Self {
        Self::Known(Rc::new(bytes))
    }
}

impl Contents {
    pub fn len(&self) -> usize {
        match self {
            Self::Known(bytes) => bytes.len(),
            Self::Unknown(bytes) => bytes.len(),
        }
    }

    /// The part of `range` that exists.
    pub fn bytes(&self, range: Range<usize>) -> impl Iterator<Item = Byte> {
        (range.start..range.end.min(self.len())).map(|at| match self {
            Self::Known(bytes) => Byte::Known(bytes[at]),
            Self::Unknown(bytes) => bytes[at],
        })
    }

    fn resize(&mut self, length: usize) {
        match self {
            Self::Known(bytes) => Rc::make_mut(bytes).resize(length, 0),
            Self::Unknown(bytes) => Rc::make_mut(bytes).resize(length, Byte::Known(0)),
        }
    }

    fn write(&mut self, offset: usize, new: &[Byte]) {
        self.resize(self.len().max(offset + new.len()));
        let known: Option<Vec<u8>> = new.iter().map(|byte| byte.known()).collect();
        match (&mut *self, known) {
            (Self::Known(bytes), Some(new)) => {
                Rc::make_mut(bytes)[offset..][..new.len()].copy_from_slice(&new)
            }
            (Self::Unknown(bytes), _) => {
                Rc::make_mut(bytes)[offset..][..new.len()].copy_from_slice(new)
            }
            (Self::Known(_), None) => {
                *self = Self::Unknown(Rc::new(self.bytes(0..usize::MAX).collect()));
                self.write(offset, new);
            }
        }
    }
}

#[derive(Clone)]
pub struct File {
    pub contents: Contents,
    /// Where the file ends, if that is unknown.
    pub length: Option<Value>,
    /// The host's file that writes also go to.
    mirror: Option<Rc<std::fs::File>>,
    /// Until then it holds only inputs, which are never collected.
    is_written: bool,
    /// A mapping is a copy, so a shared one would miss a later change.
    pub is_shared: bool,
}

/// Only a run has mirrors, and it has one path.
impl PartialEq for File {
    fn eq(&self, other: &Self) -> bool {
        let facts = |file: &Self| (file.length, file.is_written, file.is_shared);
        facts(self) == facts(other) && self.contents == other.contents
    }
}

impl Eq for File {}

#[derive(Clone, PartialEq, Eq)]
pub enum Node {
    File(File),
    /// Each entry's name, and whether it is a folder.
    Folder(Rc<[(Vec<u8>, bool)]>),
    Console(Stream),
    HostInput,
    Null,
    Zero,
    Random,
}

impl Node {
    pub fn file(contents: Contents) -> Self {
        Self::File(File {
            contents,
            length: None,
            mirror: None,
            is_written: false,
            is_shared: false,
        })
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Mode {
    pub read: bool,
    pub write: bool,
    pub append: bool,
    pub create: bool,
    pub exclusive: bool,
    pub truncate: bool,
}

impl Mode {
    pub const READ: Self = Self {
        read: true,
        write: false,
        append: false,
        create: false,
        exclusive: false,
        truncate: false,
    };
}

/// An open file. Descriptors that were duplicated hold copies with the same `id`.
#[derive(Clone, PartialEq, Eq)]
pub struct Handle {
    pub id: usize,
    pub node: usize,
    pub offset: u64,
    pub mode: Mode,
    /// Flags that are only stored, for `fcntl` to give back.
    pub is_nonblocking: bool,
    pub closes_on_exec: bool,
    pub path: Rc<[u8]>,
}

impl Handle {
    fn new(id: usize, node: usize, mode: Mode, path: &[u8]) -> Self {
        Self {
            id,
            node,
            offset: 0,
            mode,
            is_nonblocking: false,
            closes_on_exec: false,
            path: path.into(),
        }
    }
}

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Files {
    pub nodes: Vec<Node>,
    /// The node of each path that has been looked up or made; None once it is removed.
    names: BTreeMap<Vec<u8>, Option<usize>>,
    descriptors: Vec<Option<Handle>>,
    opened: usize,
    written: u64,
}

impl Files {
    pub fn new(
        stdin: Option<Contents>,
        length: Option<Value>,
        files: &[(String, Contents)],
    ) -> Self {
        let stdin = stdin.map_or(Node::HostInput, |contents| {
            Node::File(File { contents, length, mirror: None, is_written: false, is_shared: false })
        });
        let devices = [
            ("stdin", stdin),
            ("stdout", Node::Console(Stream::Out)),
            ("stderr", Node::Console(Stream::Error)),
            ("null", Node::Null),
            ("zero", Node::Zero),
            ("urandom", Node::Random),
            ("random", Node::Random),
        ];
        let mut this = Self { opened: 3, ..Self::default() };
        for (name, node) in devices {
            this.add(format!("/dev/{name}").into_bytes(), node);
        }
        for (name, contents) in files {
            this.add(host::normal(name.as_bytes()), Node::file(contents.clone()));
        }
        let standard = |node| {
            let mode = Mode { read: node == 0, write: node != 0, ..Mode::READ };
            Some(Handle::new(node, node, mode, b""))
        };
        Self { descriptors: (0..3).map(standard).collect(), ..this }
    }

    pub fn add(&mut self, path: Vec<u8>, node: Node) -> usize {
        self.nodes.push(node);
        self.names.insert(path, Some(self.nodes.len() - 1));
        self.nodes.len() - 1
    }

    /// What the folder at `path` holds: the host's entries, as changed in memory. Each comes with
    /// whether it is a folder.
    pub fn entries(&self, path: &[u8], of_host: &[(Vec<u8>, bool)]) -> BTreeMap<Vec<u8>, bool> {
        let links = [(b".".to_vec(), true), (b"..".to_vec(), true)];
        let mut entries: BTreeMap<_, _> = of_host.iter().cloned().chain(links).collect();
        for (child, node) in
            self.names.iter().filter(|(child, _)| *child != path && host::parent(child) == path)
        {
            let name = child.rsplit(|&byte| byte == b'/').next().unwrap_or(child).to_vec();
            match node {
                Some(node) => entries.insert(name, matches!(self.nodes[*node], Node::Folder(_))),
                None => entries.remove(&name),
            };
        }
        entries
    }

    /// A descriptor is a C `int`, so its upper half does not count.
    /// The node of a file that was there from the start.
    pub fn named(&self, name: &str) -> Option<usize> {
        *self.names.get(&host::normal(name.as_bytes()))?
    }

    pub fn handle(&self, descriptor: u64) -> Call<&Handle> {
        Ok(self
            .descriptors
            .get(descriptor as u32 as usize)
            .and_then(Option::as_ref)
            .ok_or(Errno::BADF)?)
    }

    pub fn node(&self, descriptor: u64) -> Call<&Node> {
        Ok(&self.nodes[self.handle(descriptor)?.node])
    }

    /// Gives `handle` the first free descriptor from `least` on.
    pub fn install(&mut self, handle: Handle, least: u64) -> Call {
        let is_free = |at: &usize| self.descriptors.get(*at).is_none_or(Option::is_none);
        let at = (least as u32 as usize..MOST_DESCRIPTORS).find(is_free).ok_or(Errno::MFILE)?;
        self.descriptors.resize(self.descriptors.len().max(at + 1), None);
        self.descriptors[at] = Some(handle);
        Ok(at as u64)
    }

    pub fn close(&mut self, descriptor: u64) -> Call {
        self.handle(descriptor)?;
        self.descriptors[descriptor as u32 as usize] = None;
        Ok(0)
    }

    pub fn handle_mut(&mut self, descriptor: u64) -> Call<&mut Handle> {
        let handle = self.descriptors.get_mut(descriptor as u32 as usize).and_then(Option::as_mut);
        Ok(handle.ok_or(Errno::BADF)?)
    }

    /// Changes a descriptor's handle and those of its duplicates.
    pub fn update(&mut self, descriptor: u64, change: impl Fn(&mut Handle)) -> Call {
        let id = self.handle(descriptor)?.id;
        self.descriptors.iter_mut().flatten().filter(|handle| handle.id == id).for_each(change);
        Ok(0)
    }

    pub fn seek(&mut self, descriptor: u64, offset: u64) -> Call {
        self.update(descriptor, |handle| handle.offset = offset).map(|_| offset)
    }

    /// The file of `node`, about to be changed and to grow to at most `length`.
    fn change(&mut self, node: usize, length: u64) -> Call<&mut File> {
        let Node::File(file) = &mut self.nodes[node] else { return Err(Errno::INVAL.into()) };
        if file.is_shared {
            return unsupported("a change to a file that is mapped as shared");
        }
        let written =
            self.written.saturating_add(length.saturating_sub(file.contents.len() as u64));
        if written > MOST_WRITTEN {
            return Err(Errno::NOSPC.into());
        }
        (self.written, file.is_written) = (written, true);
        Ok(file)
    }

    pub fn truncate(&mut self, node: usize, length: u64) -> Call {
        let file = self.change(node, length)?;
        if let Some(mirror) = &file.mirror {
            mirror.set_len(length).map_err(|_| Errno::IO)?;
        }
        file.contents.resize(length as usize);
        file.length = None;
        Ok(0)
    }
}

impl Roots for Files {
    fn mark(&self, marks: &mut Marks) {
        for node in &self.nodes {
            if let Node::File(File {
                contents: Contents::Unknown(bytes), is_written: true, ..
            }) = node
            {
                bytes.mark(marks);
            }
        }
    }
}
