//! Opening, reading and writing, as every platform's calls need them.

use std::ops::Range;
use std::rc::Rc;

use super::{Contents, File, Files, Handle, Mode, Node};
use crate::expr::Value;
use crate::isa::BinaryOp;
use crate::machine::{Access, Byte};
use crate::os::Guest;
use crate::os::host::{self, Found};
use crate::os::linux::{Call, Errno};

const MOST_FILES: usize = 4096;
/// The most that one call transfers from or to a device.
const CHUNK: u64 = 1 << 20;

impl Guest {
    pub(in crate::os) fn files(&mut self) -> &mut Files {
        Rc::make_mut(&mut self.process.files)
    }

    /// The node at a normal `path`, fetched from the host if it is granted and not here yet.
    pub(in crate::os) fn look_up(&mut self, path: &[u8]) -> Call<usize> {
        // The working folder is the root, so a file in memory has two names.
        let (names, relative) =
            (&self.process.files.names, path.strip_prefix(b"/").unwrap_or(path));
        if let Some(&known) = names.get(path).or(names.get(relative)) {
            return Ok(known.ok_or(Errno::NOENT)?);
        }
        let is_inside = |name: &Vec<u8>| {
            [path, relative].iter().any(|path| name.starts_with(&[path, &b"/"[..]].concat()))
        };
        let node = match self.world.host.fetch(path) {
            Some(Found::File(bytes)) => Node::file(Contents::Known(bytes)),
            Some(Found::Folder(entries)) => Node::Folder(entries),
            None if names.keys().any(is_inside) => Node::Folder(Rc::new([])),
            None => return Err(Errno::NOENT.into()),
        };
        Ok(self.files().add(path.to_vec(), node))
    }

    pub(in crate::os) fn open(&mut self, path: &[u8], mode: Mode) -> Call {
        let node = match self.look_up(path) {
            Ok(_) if mode.create && mode.exclusive => return Err(Errno::EXIST.into()),
            Ok(node) => node,
            Err(_) if mode.create => self.create(path, Node::file(Vec::new().into()))?,
            Err(error) => return Err(error),
        };
        match self.process.files.nodes[node] {
            Node::Folder(_) if mode.write => return Err(Errno::ISDIR.into()),
            Node::File(_) if mode.write => {
                let mirror = self.world.host.mirror(path)?.map(Rc::new);
                if mirror.is_none() && self.world.host.is_live() {
                    let path = String::from_utf8_lossy(path);
                    self.note(format!("{path} is written in memory only; pass --dir to keep it"));
                }
                self.files().change(node, 0)?.mirror = mirror;
                if mode.truncate {
                    self.files().truncate(node, 0)?;
                }
            }
            _ => {}
        }
        let files = self.files();
        files.opened += 1;
        files.install(Handle::new(files.opened, node, mode, path), 0)
    }

    fn create(&mut self, path: &[u8], node: Node) -> Call<usize> {
        let parent = self.look_up(&host::parent(path))?;
        match &self.process.files.nodes[..] {
            nodes if !matches!(nodes[parent], Node::Folder(_)) => Err(Errno::NOTDIR.into()),
            nodes if nodes.len() >= MOST_FILES => Err(Errno::NOSPC.into()),
            _ => Ok(self.files().add(path.to_vec(), node)),
        }
    }

    pub(in crate::os) fn make_folder(&mut self, path: &[u8]) -> Call {
        if self.look_up(path).is_ok() {
            return Err(Errno::EXIST.into());
        }
        self.world.host.make_folder(path)?;
        self.create(path, Node::Folder(Rc::new([]))).map(|_| 0)
    }

    /// Of a file.
    pub(in crate::os) fn rename(&mut self, old: &[u8], new: &[u8]) -> Call {
        let node = self.look_up(old)?;
        self.look_up(&host::parent(new))?;
        self.world.host.rename(old, new)?;
        self.files().names.extend([(old.to_vec(), None), (new.to_vec(), Some(node))]);
        Ok(0)
    }

    pub(in crate::os) fn remove(&mut self, path: &[u8]) -> Call {
        let node = self.look_up(path)?;
        if let Node::Folder(_) = self.process.files.nodes[node] {
            return Err(Errno::ISDIR.into());
        }
        self.world.host.remove(path)?;
        self.files().names.insert(path.to_vec(), None);
        Ok(0)
    }

    /// The length of a file, on a path of its own for each one that it can have.
    pub(in crate::os) fn length_of(&mut self, file: &File) -> Call {
        let Some(length) = file.length else { return Ok(file.contents.len() as u64) };
        Ok(self.machine.sample(&[length], u32::MAX, "file length")?[0])
    }

    /// Reads at `offset`, or else at the descriptor's own, which then moves.
    pub(in crate::os) fn read(
        &mut self,
        descriptor: u64,
        address: u64,
        count: Value,
        offset: Option<u64>,
    ) -> Call {
        let handle = self.process.files.handle(descriptor)?.clone();
        let start = offset.unwrap_or(handle.offset);
        self.world.inputs.note_read_of(handle.node);
        let node = self.process.files.nodes[handle.node].clone();
        let available = match &node {
            _ if !handle.mode.read => return Err(Errno::BADF.into()),
            Node::Folder(_) => return Err(Errno::ISDIR.into()),
            Node::Console(_) | Node::Null => 0,
            Node::File(file) => {
                // The length matters only to a read that gets as far as the end.
                let wanted = count.known().map(|count| Value::Known(start.saturating_add(count)));
                let length = match (file.length, wanted) {
                    (Some(length), Some(wanted))
                        if !self.machine.compare(BinaryOp::ULess, length, wanted)? =>
                    {
                        u64::MAX
                    }
                    _ => self.length_of(file)?,
                };
                length.saturating_sub(start)
            }
            _ => CHUNK,
        };
        let count = match self.machine.compare(BinaryOp::ULess, count, Value::Known(available))? {
            true => self.machine.concretize(count, "size of a read")?,
            false => available,
        };
        let contents = match node {
            Node::File(file) => {
                return self.read_file(
                    descriptor,
                    address,
                    &file.contents,
                    start..start + count,
                    offset,
                );
            }
            Node::HostInput => self.world.host.read_input(count as usize)?,
            Node::Random => return self.fill_randomly(address, count),
            _ => vec![0; count as usize],
        };
        self.copy_out(address, &contents)?;
        Ok(contents.len() as u64)
    }

    fn read_file(
        &mut self,
        descriptor: u64,
        address: u64,
        contents: &Contents,
        range: Range<u64>,
        offset: Option<u64>,
    ) -> Call {
        self.check_buffer(address, Value::Known(range.end - range.start), Access::Write)?;
        self.place(address, contents, range.clone());
        if offset.is_none() {
            self.files().seek(descriptor, range.end)?;
        }
        Ok(range.end - range.start)
    }

    /// Puts the part of `range` that exists into memory.
    pub(in crate::os) fn place(&mut self, address: u64, contents: &Contents, range: Range<u64>) {
        let [start, end] = [range.start, range.end].map(|at| (at as usize).min(contents.len()));
        match contents {
            Contents::Known(bytes) => self.machine.poke_slice(address, &bytes[start..end]),
            Contents::Unknown(_) => self.machine.poke_bytes(address, contents.bytes(start..end)),
        }
    }

    /// Writes at `offset`, or else at the descriptor's own, which then moves.
    pub(in crate::os) fn write(
        &mut self,
        descriptor: u64,
        address: u64,
        count: Value,
        offset: Option<u64>,
    ) -> Call<Value> {
        let handle = self.process.files.handle(descriptor)?.clone();
        if !handle.mode.write {
            return Err(Errno::BADF.into());
        }
        self.check_buffer(address, count, Access::Read)?;
        match self.process.files.nodes[handle.node].clone() {
            Node::File(file) => {
                let count = self.machine.concretize(count, "size of a write")?;
                let length = self.length_of(&file)?;
                let is_known = matches!(file.contents, Contents::Known(_));
                // A second holder would make the write copy the contents.
                drop(file);
                let start =
                    if handle.mode.append { length } else { offset.unwrap_or(handle.offset) };
                self.files().change(handle.node, start.saturating_add(count))?;
                let bytes: Vec<Byte> = self.machine.peek_bytes(address..address + count).collect();
                if !is_known || bytes.iter().any(|byte| byte.known().is_none()) {
                    self.machine
                        .check_room(length.max(start + count) * size_of::<Byte>() as u64)?;
                }
                let file = self.files().change(handle.node, 0)?;
                if let Some(mirror) = &file.mirror {
                    host::write_at(mirror, start, bytes.iter().filter_map(|byte| byte.known()))?;
                }
                if file.length.take().is_some() {
                    file.contents.resize(length as usize);
                }
                file.contents.write(start as usize, &bytes);
                if offset.is_none() {
                    self.files().seek(descriptor, start + count)?;
                }
                Ok(Value::Known(count))
            }
            Node::Console(stream) if self.world.host.shows_output() => {
                let count = self.machine.concretize(count, "size of a write")?.min(CHUNK);
                let bytes =
                    self.machine.peek_bytes(address..address + count).filter_map(Byte::known);
                self.world.host.print(stream, &bytes.collect::<Vec<u8>>())?;
                Ok(Value::Known(count))
            }
            _ => {
                if let (true, Value::Known(count @ ..1024)) = (self.is_in_loader(), count) {
                    let message =
                        self.machine.peek_bytes(address..address + count).filter_map(Byte::known);
                    self.world.loader_message.extend(message);
                    self.world.loader_message.truncate(1024);
                }
                Ok(count)
            }
        }
    }

    /// The same bytes in every run.
    pub(in crate::os) fn fill_randomly(&mut self, address: u64, count: u64) -> Call {
        // Stored tests depend on these bytes, so no library's next release may change them.
        let byte = |at: u64| {
            let mixed = at.wrapping_mul(0x9e37_79b9_7f4a_7c15);
            ((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 56) as u8
        };
        let bytes: Vec<u8> =
            (1..=count.min(CHUNK)).map(|at| byte(self.process.random + at)).collect();
        self.copy_out(address, &bytes)?;
        self.process.random += bytes.len() as u64;
        Ok(bytes.len() as u64)
    }
}
