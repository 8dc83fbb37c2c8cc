//! Opening a file, as open(2) has it.

use super::flags::*;
use super::resolve::Last;
use super::sparse::Sparse;
use super::{Body, Channel, Device, Follow, Node, Path, Realm};
use crate::os::attributes::{EXECUTE, READ, Type, WRITE};
use crate::os::host::Stream;
use crate::os::{Bytes, Call, Errno, Guest, refuse_if, unsupported};

/// The flags that `fcntl` reports later.
const LASTING: u64 = ACCESS | APPEND | NONBLOCK | SYNC | DIRECT | FOLDER | NO_FOLLOW | NO_ATIME;

/// The character devices, by name and number.
pub(super) const DEVICES: [(&str, u64, Option<Device>); 6] = [
    ("null", 0x103, Some(Device::Null)),
    ("zero", 0x105, Some(Device::Zero)),
    ("full", 0x107, Some(Device::Full)),
    ("random", 0x108, Some(Device::Random)),
    ("urandom", 0x109, Some(Device::Random)),
    // The process has no controlling terminal.
    ("tty", 0x500, None),
];

impl Guest {
    /// `mode` counts only if a file is made.
    pub(in crate::os) fn open(&mut self, path: &Path, flags: u64, mode: u32) -> Call {
        let flags = match flags & PATH {
            0 => flags | LARGE_FILE,
            _ => flags & (PATH | FOLDER | NO_FOLLOW | CLOSE_ON_EXEC),
        };
        let has = |flag: u64| flags & flag != 0;
        refuse_if(has(CREATE) && has(FOLDER), Errno::INVAL)?;
        refuse_if(has(TEMPORARY) && !(has(FOLDER) && has(ACCESS)), Errno::INVAL)?;
        refuse_if(path.text.is_empty(), Errno::NOENT)?;
        self.free_descriptor(0)?;
        let kept = flags & (LASTING | LARGE_FILE | PATH | TEMPORARY | CLOSE_ON_EXEC);
        let node = if has(CREATE) {
            let follows = !has(EXCLUSIVE | NO_FOLLOW);
            let spot =
                self.resolve(path, if follows { Follow::ToCreate } else { Follow::Never })?;
            refuse_if(spot.has_slash && matches!(spot.last, Last::Name(_)), Errno::ISDIR)?;
            if let (Last::Name(name), None) = (&spot.last, spot.occupant()?) {
                let node = self.make_file(&spot.folder, name, mode)?;
                self.note_written(&node);
                return self.attach(node, Channel::File, kept);
            }
            refuse_if(has(EXCLUSIVE), Errno::EXIST)?;
            let node = spot.existing()?;
            refuse_if(node.is_folder(), Errno::ISDIR)?;
            node
        } else {
            self.find(path, if has(NO_FOLLOW) { Follow::Slash } else { Follow::Always })?
        };
        refuse_if(has(FOLDER) && !node.is_folder(), Errno::NOTDIR)?;
        let (node, channel) = match () {
            _ if has(PATH) => {
                let held = self.live(&node).map(|place| place.hold()).transpose()?;
                (held.map_or(node.clone(), |place| node.at(place)), Channel::Path)
            }
            _ if has(TEMPORARY) => {
                let node = self.make_temporary(&node, mode)?;
                return self.attach(node, Channel::File, kept | flags & EXCLUSIVE);
            }
            _ => self.open_existing(node, flags)?,
        };
        self.attach(node, channel, kept)
    }

    fn make_temporary(&mut self, folder: &Node, mode: u32) -> Call<Node> {
        self.permit(folder, WRITE | EXECUTE)?;
        // As on a file system that lacks them. The C library then makes a file and removes it.
        refuse_if(self.live(folder).is_some(), Errno::OPNOTSUPP)?;
        let mode = mode & !self.process.tree.umask;
        let node = self.make(folder, Type::File, mode, Body::File(Sparse::default()))?;
        self.tree().abandon(node.id);
        Ok(node.named(folder, &Bytes::from(&*format!("#{}", node.id.inode))))
    }

    pub(in crate::os) fn open_existing(&mut self, node: Node, flags: u64) -> Call<(Node, Channel)> {
        let has = |flag: u64| flags & flag != 0;
        let (reads, writes) = (flags & ACCESS != WRITE_ONLY, has(ACCESS | TRUNCATE));
        refuse_if(node.kind == Type::Link, Errno::LOOP)?;
        refuse_if(node.is_folder() && writes, Errno::ISDIR)?;
        self.permit(&node, if reads { READ } else { 0 } | if writes { WRITE } else { 0 })?;
        let attributes = self.attributes(&node)?;
        refuse_if(has(NO_ATIME) && !self.world.host.user.controls(&attributes), Errno::PERM)?;
        let console = self.world.consoles.iter().zip([Stream::Out, Stream::Error]);
        let console = console.into_iter().find(|(id, _)| **id == node.id).map(|(_, it)| it);
        let channel = match (node.kind, self.live(&node), console) {
            (.., Some(stream)) => Channel::Console(stream),
            (Type::Folder, ..) => Channel::Folder(None),
            (Type::File, None, _) if node.id.realm == Realm::Proc => {
                return self.open_proc(node);
            }
            (Type::File, live, _) => {
                let opened = live.map(|place| place.open(reads, writes, false)).transpose()?;
                let node = opened.map_or(node.clone(), |place| node.at(place));
                if writes {
                    self.note_written(&node);
                }
                if has(TRUNCATE) {
                    self.truncate(&node, 0)?;
                }
                return Ok((node, Channel::File));
            }
            (kind, Some(place), _) if kind == Type::Pipe || place.is_stream() => {
                let place = place.open(reads, has(ACCESS), has(NONBLOCK))?;
                return Ok((node.at(place), Channel::Host));
            }
            (Type::Pipe, ..) => self.open_pipe(&node, flags)?,
            (Type::Socket | Type::Anonymous | Type::Link, ..) => return Err(Errno::NXIO.into()),
            (kind, ..) => match DEVICES.iter().find(|it| it.1 == attributes.special) {
                Some((.., device)) if kind == Type::Character => {
                    Channel::Device(device.ok_or(Errno::NXIO)?)
                }
                _ => return unsupported("opening a device of the host's"),
            },
        };
        Ok((node, channel))
    }

    /// A file that is in no folder, as `memfd_create` makes.
    pub(in crate::os) fn open_memory(&mut self, name: &Bytes, flags: u64) -> Call {
        self.free_descriptor(0)?;
        let mut attributes = self.own_attributes(Type::File, 0o777);
        attributes.links = 0;
        let node = self.tree().make_apart(attributes, Body::File(Sparse::default()));
        let root = self.process.tree.root.clone();
        self.attach(node.named(&root, name), Channel::File, flags | READ_WRITE | LARGE_FILE)
    }
}
