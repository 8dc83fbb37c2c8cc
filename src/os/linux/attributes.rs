//! The calls that read and change what is known about a file.

use super::Calls;
use super::arguments::{EMPTY_PATH, NO_FOLLOW};
use crate::isa::Size;
use crate::machine::PAGE;
use crate::os::attributes::{Attributes, SECOND, Stamp, Time, Type};
use crate::os::files::{Follow, Node, Realm};
use crate::os::{Call, Errno, Guest, refuse_if, unsupported};

/// Whether to mount, and whether to ask a server again. Neither makes a difference here.
const HINTS: u64 = 0x6800;

pub const CALLS: Calls = &[
    ("fstat", |guest| guest.held_file().and_then(|node| stat(guest, &node, 1))),
    ("newfstatat", |guest| file(guest, 3, HINTS).and_then(|node| stat(guest, &node, 2))),
    ("statx", statx),
    ("statfs", |guest| guest.file_named(Follow::Always).and_then(|node| volume(guest, &node))),
    ("fstatfs", |guest| guest.held_file().and_then(|node| volume(guest, &node))),
    ("fchmod", |guest| guest.open_file().and_then(|node| set_mode(guest, &node, 1))),
    ("fchmodat", |guest| guest.file_at(0).and_then(|node| set_mode(guest, &node, 2))),
    ("fchmodat2", |guest| file(guest, 3, 0).and_then(|node| set_mode(guest, &node, 2))),
    ("fchown", |guest| guest.open_file().and_then(|node| set_owner(guest, &node, 1))),
    ("fchownat", |guest| file(guest, 4, 0).and_then(|node| set_owner(guest, &node, 2))),
    ("utimensat", set_times),
    // No file has an extended attribute.
    ("getxattr", |guest| guest.file_named(Follow::Always).and(Err(Errno::NODATA.into()))),
    ("lgetxattr", |guest| guest.file_named(Follow::Slash).and(Err(Errno::NODATA.into()))),
    ("fgetxattr", |guest| guest.open_file().and(Err(Errno::NODATA.into()))),
    ("listxattr", |guest| guest.file_named(Follow::Always).and(Ok(0))),
    ("llistxattr", |guest| guest.file_named(Follow::Slash).and(Ok(0))),
    ("flistxattr", |guest| guest.open_file().and(Ok(0))),
    ("setxattr", |guest| guest.file_named(Follow::Always).and_then(|it| set_extended(guest, &it))),
    ("lsetxattr", |guest| guest.file_named(Follow::Slash).and_then(|it| set_extended(guest, &it))),
    ("fsetxattr", |guest| guest.open_file().and_then(|node| set_extended(guest, &node))),
    ("removexattr", |guest| guest.file_named(Follow::Always).and_then(|_| remove_extended(guest))),
    ("lremovexattr", |guest| guest.file_named(Follow::Slash).and_then(|_| remove_extended(guest))),
    ("fremovexattr", |guest| guest.open_file().and_then(|_| remove_extended(guest))),
];

/// The file that the first two arguments name, under the flags in another.
fn file(guest: &mut Guest, argument: u8, also_allowed: u64) -> Call<Node> {
    let flags = guest.flags(argument, NO_FOLLOW | EMPTY_PATH | also_allowed)?;
    guest.file_at(flags)
}

fn halves(low: impl Into<u64>, high: impl Into<u64>) -> u64 {
    low.into() & 0xffff_ffff | high.into() << 32
}

fn mode(file: &Attributes) -> u32 {
    (file.kind as u32) << 12 | file.mode
}

/// Writes a structure of words, and then the size and the blocks at their offsets in it.
fn report(guest: &mut Guest, argument: u8, words: &[u64], file: &Attributes, at: [u64; 2]) -> Call {
    let address = guest.argument(argument)?;
    guest.answer(argument, words)?;
    guest.machine.poke(address + at[0], Size::Double, file.size);
    guest.machine.poke(address + at[1], Size::Double, file.blocks);
    Ok(0)
}

fn stat(guest: &mut Guest, node: &Node, argument: u8) -> Call {
    let file = guest.attributes(node)?;
    let (kind, owner) = (halves(mode(&file), file.links), halves(file.user, file.group));
    let first =
        [node.id.device, node.id.inode, kind, owner, file.special, 0, 0, file.block_size, 0];
    let times = [file.accessed, file.modified, file.changed].map(Time::words);
    report(guest, argument, &[&first, times.as_flattened(), &[0]].concat(), &file, [48, 64])
}

fn statx(guest: &mut Guest) -> Call {
    const BASIC: u64 = 0x7ff;
    const BIRTH: u64 = 0x800;
    let wanted = guest.flags(3, !(1 << 31))?;
    refuse_if(guest.int(2)? & 0x6000 == 0x6000, Errno::INVAL)?;
    let node = file(guest, 2, HINTS)?;
    let file = guest.attributes(&node)?;
    let born = match &node.place {
        _ if wanted & BIRTH == 0 => None,
        Some(place) => place.born(),
        None => file.born,
    };
    let number =
        |it: u64| halves(it >> 8 & 0xfff | it >> 32 & !0xfff, it & 0xff | it >> 12 & 0xffff_ff00);
    let mut words = vec![halves(BASIC | born.map_or(0, |_| BIRTH), file.block_size), 0];
    words.extend([
        halves(file.links, file.user),
        halves(file.group, mode(&file)),
        node.id.inode,
        0,
        0,
        0,
    ]);
    let times = [file.accessed, born.unwrap_or_default(), file.changed, file.modified];
    words.extend(times.into_iter().flat_map(Time::words));
    words.extend([file.special, node.id.device].map(number));
    words.resize(32, 0);
    report(guest, 4, &words, &file, [40, 48])
}

fn volume(guest: &mut Guest, node: &Node) -> Call {
    const TMPFS: u64 = 0x0102_1994;
    const PROC: u64 = 0x9fa0;
    const PIPES: u64 = 0x5049_5045;
    // That the flags are valid, and that reading leaves a file's times alone.
    const FLAGS: u64 = 0x420;
    let room = super::MEMORY / PAGE;
    let first = match (guest.live(node), node.id.realm, node.kind) {
        (Some(place), ..) => place.volume()?,
        (_, Realm::Proc, _) => [PROC, PAGE, 0, 0, 0, 0, 0, 0],
        (_, Realm::Apart, Type::Pipe) => [PIPES, PAGE, 0, 0, 0, 0, 0, 0],
        _ => [TMPFS, PAGE, room, room, room, room, room, 0],
    };
    let flags = FLAGS | u64::from(node.id.realm == Realm::Library);
    guest.answer(1, &[&first[..], &[255, first[1], flags, 0, 0, 0, 0]].concat())
}

fn set_mode(guest: &mut Guest, node: &Node, argument: u8) -> Call {
    let mode = guest.int(argument)? as u32 & 0o7777;
    guest.set_mode(node, mode)
}

fn set_owner(guest: &mut Guest, node: &Node, argument: u8) -> Call {
    let new = [guest.int(argument)? as u32, guest.int(argument + 1)? as u32];
    guest.set_owner(node, new.map(|id| Some(id).filter(|&id| id != u32::MAX)))
}

fn set_times(guest: &mut Guest) -> Call {
    const NOW: u64 = (1 << 30) - 1;
    const OMIT: u64 = (1 << 30) - 2;
    let stamp = |seconds: u64, nanoseconds| match nanoseconds {
        NOW => Ok(Stamp::Now),
        OMIT => Ok(Stamp::Keep),
        ..SECOND => Ok(Stamp::At(Time { seconds: seconds as i64, nanoseconds })),
        _ => Err(Errno::INVAL),
    };
    let [a, b, c, d] = guest.given_in_part(2)?.unwrap_or([0, NOW, 0, NOW]);
    if [b, d] == [OMIT; 2] {
        return Ok(0);
    }
    let node = match guest.argument(1)? == 0 && guest.int(0)? as i32 != -100 {
        true => guest.flags(3, 0).and_then(|_| guest.open_file())?,
        false => file(guest, 3, 0)?,
    };
    guest.set_times(&node, [stamp(a, b)?, stamp(c, d)?])
}

fn extended_name(guest: &mut Guest) -> Call<Vec<u8>> {
    let address = guest.argument(1)?;
    Ok(guest.string_at(address, 256)?.known().unwrap_or_default().to_vec())
}

/// An access list with one entry each for the owner, the group and the others is just a mode, and
/// is how `cp` and `sed` set one.
fn set_extended(guest: &mut Guest, node: &Node) -> Call {
    let (name, address, size) = (extended_name(guest)?, guest.argument(2)?, guest.argument(3)?);
    if name != b"system.posix_acl_access" || size != 4 + 3 * 8 {
        return unsupported("extended attributes");
    }
    let mut mode = guest.attributes(node)?.mode & !0o777;
    for (offset, shift) in [(6, 6), (14, 3), (22, 0)] {
        mode |= (guest.get_field(address.wrapping_add(offset), Size::Half)? as u32 & 7) << shift;
    }
    guest.set_mode(node, mode)
}

fn remove_extended(guest: &mut Guest) -> Call {
    refuse_if(!extended_name(guest)?.starts_with(b"system.posix_acl_"), Errno::NODATA).map(|()| 0)
}
