//! The calls on names.

use super::Calls;
use super::arguments::{EMPTY_PATH, NO_FOLLOW};
use crate::machine::Byte;
use crate::os::attributes::{EXECUTE, Type, WRITE};
use crate::os::files::{Follow, Node, Path, Renaming, Target, flags};
use crate::os::{Call, Errno, Guest, refuse_if, unsupported};

const REMOVE_FOLDER: u64 = 0x200;
const AS_EFFECTIVE_USER: u64 = 0x200;
const FOLLOW: u64 = 0x400;

pub const CALLS: Calls = &[
    ("openat", |guest| {
        let path = guest.path_from(0)?;
        guest.open_with(&path, 2)
    }),
    ("mkdirat", |guest| {
        let (path, mode) = (guest.path_from(0)?, guest.int(2)? as u32);
        guest.make_node(&path, Type::Folder, mode & 0o1777)
    }),
    ("mknodat", make_special),
    ("symlinkat", |guest| {
        let (target, path) = (guest.path(0)?, guest.path_from(1)?);
        guest.make_link(target.text, &path)
    }),
    ("linkat", |guest| {
        let flags = guest.flags(4, FOLLOW | EMPTY_PATH)?;
        let node = guest.file_at(if flags & FOLLOW == 0 { flags | NO_FOLLOW } else { flags })?;
        let path = guest.path_from(2)?;
        guest.link(&node, &path)
    }),
    ("unlinkat", |guest| {
        let (flags, path) = (guest.flags(2, REMOVE_FOLDER)?, guest.path_from(0)?);
        guest.remove(&path, flags != 0)
    }),
    ("renameat2", rename),
    ("readlinkat", read_link),
    ("faccessat", |guest| access(guest, 0)),
    ("faccessat2", |guest| {
        let flags = guest.flags(3, AS_EFFECTIVE_USER | NO_FOLLOW | EMPTY_PATH)?;
        access(guest, flags)
    }),
    ("truncate", |guest| {
        let (length, node) = (guest.size(1)?, guest.file_named(Follow::Always)?);
        refuse_if(node.is_folder(), Errno::ISDIR)?;
        refuse_if(node.kind != Type::File, Errno::INVAL)?;
        guest.permit(&node, WRITE)?;
        let (node, _) = guest.open_existing(node, flags::WRITE_ONLY)?;
        guest.truncate(&node, length)
    }),
    ("chdir", |guest| guest.file_named(Follow::Always).and_then(|node| change_folder(guest, node))),
    ("fchdir", |guest| guest.held_file().and_then(|node| change_folder(guest, node))),
    ("getcwd", |guest| {
        let (address, room) = (guest.argument(0)?, guest.argument(1)?);
        let working = guest.process.tree.working.clone();
        refuse_if(guest.attributes(&working)?.links == 0, Errno::NOENT)?;
        let mut path = guest.process.tree.path(&working);
        path.append(&[Byte::Known(0)].into_iter().collect());
        refuse_if(path.len() > 4096, Errno::NAMETOOLONG)?;
        refuse_if(path.len() as u64 > room, Errno::RANGE)?;
        guest.copy_out(address, &path)
    }),
    ("umask", |guest| {
        let mask = guest.int(0)? as u32 & 0o777;
        Ok(std::mem::replace(&mut guest.tree().umask, mask).into())
    }),
    ("chroot", |guest| {
        let node = guest.file_named(Follow::Always)?;
        refuse_if(!node.is_folder(), Errno::NOTDIR)?;
        guest.permit(&node, EXECUTE)?;
        guest.privileged("chroot")
    }),
    ("execve", |guest| {
        let node = guest.file_named(Follow::Always)?;
        refuse_if(node.kind != Type::File, Errno::ACCESS)?;
        guest.permit(&node, EXECUTE)?;
        unsupported("execve")
    }),
];

impl Guest {
    /// Opens `path` with the flags in an argument, and the mode in the next.
    pub(in crate::os) fn open_with(&mut self, path: &Path, argument: u8) -> Call {
        let flags = self.int(argument)?;
        let creates = flags & (flags::CREATE | flags::TEMPORARY) != 0;
        let mode = if creates { self.int(argument + 1)? as u32 & 0o7777 } else { 0 };
        self.open(path, flags, mode)
    }
}

fn make_special(guest: &mut Guest) -> Call {
    let (path, mode) = (guest.path_from(0)?, guest.int(2)? as u32);
    let kind = match Type::of_mode(mode) {
        None if mode >> 12 & 15 == 0 => Type::File,
        Some(Type::Folder) => return Err(Errno::PERM.into()),
        None | Some(Type::Link) => return Err(Errno::INVAL.into()),
        Some(kind) => kind,
    };
    guest.make_node(&path, kind, mode & 0o7777)
}

fn rename(guest: &mut Guest) -> Call {
    let how = match guest.int(4)? {
        0 => Renaming::Replace,
        1 => Renaming::NoReplace,
        2 => Renaming::Exchange,
        4 | 5 => return unsupported("renameat2 with a whiteout"),
        _ => return Err(Errno::INVAL.into()),
    };
    let (old, new) = (guest.path_from(0)?, guest.path_from(2)?);
    guest.rename(&old, &new, how)
}

fn read_link(guest: &mut Guest) -> Call {
    let (address, room) = (guest.argument(2)?, guest.int(3)?);
    refuse_if(room as i32 <= 0, Errno::INVAL)?;
    let link = guest.file_at(NO_FOLLOW | EMPTY_PATH)?;
    if link.kind != Type::Link {
        return Err(if guest.path(1)?.text.is_empty() { Errno::NOENT } else { Errno::INVAL }.into());
    }
    let text = match guest.target(&link)? {
        Target::Path(text) => text,
        Target::Node(node) => guest.describe(&node)?,
    };
    guest.copy_out(address, &text.slice(0..room as usize))
}

fn access(guest: &mut Guest, flags: u64) -> Call {
    let (wanted, node) = (guest.flags(2, 7)?, guest.file_at(flags)?);
    guest.permit(&node, wanted as u32).map(|()| 0)
}

fn change_folder(guest: &mut Guest, node: Node) -> Call {
    refuse_if(!node.is_folder(), Errno::NOTDIR)?;
    guest.permit(&node, EXECUTE)?;
    guest.tree().working = node;
    guest.release();
    Ok(0)
}
