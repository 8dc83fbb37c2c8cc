//! The calls on descriptors, other than those that move bytes.

use std::rc::Rc;

use super::{Awaited, Calls};
use crate::expr::Value;
use crate::isa::Size;
use crate::machine::{Access, PAGE};
use crate::os::attributes::{Listed, Type};
use crate::os::files::{Channel, Description, Lock, Node, PIPE_CAPACITY, flags};
use crate::os::{Bytes, Call, Errno, Guest, refuse_if, unsupported};

pub const CALLS: Calls = &[
    ("close", |guest| {
        let number = guest.int(0)?;
        guest.close(number)
    }),
    ("close_range", close_range),
    ("dup", |guest| {
        let number = guest.int(0)?;
        duplicate(guest, number, 0, false)
    }),
    ("dup3", duplicate_onto),
    ("fcntl", control),
    ("ioctl", device_control),
    ("flock", lock),
    ("lseek", |guest| {
        let (number, offset, whence) = (guest.int(0)?, guest.argument(1)?, guest.int(2)?);
        guest.seek(number, offset as i64, whence)
    }),
    ("ftruncate", |guest| {
        let (length, open) = (guest.size(1)?, first(guest)?);
        refuse_if(open.node.kind != Type::File || !open.is_writable(), Errno::INVAL)?;
        guest.truncate(&open.node, length)
    }),
    ("fallocate", allocate),
    ("fsync", sync),
    ("fdatasync", sync),
    ("sync_file_range", sync),
    ("syncfs", |guest| first(guest).and(Ok(0))),
    ("sync", |_| Ok(0)),
    ("readahead", |guest| first(guest).and(Ok(0))),
    ("fadvise64", |guest| {
        refuse_if(first(guest)?.node.kind == Type::Pipe, Errno::SPIPE)?;
        guest.size(2)?;
        refuse_if(guest.int(3)? > 5, Errno::INVAL).map(|()| 0)
    }),
    ("getdents64", list),
    ("pipe2", |guest| {
        let flags = guest.flags(1, flags::NONBLOCK | flags::CLOSE_ON_EXEC | flags::DIRECT)?;
        if flags & flags::DIRECT != 0 {
            return unsupported("a pipe of packets");
        }
        let address = guest.argument(0)?;
        guest.check_buffer(address, Value::Known(8), Access::Write)?;
        let ends = guest.make_pipe(flags)?;
        guest.put_fields(address, Size::Word, &ends)
    }),
    ("memfd_create", |guest| {
        let (address, flags) = (guest.argument(0)?, guest.flags(1, 0x1b)?);
        let (mut name, given) = (Bytes::from("memfd:"), guest.string_at(address, 250)?);
        refuse_if(given.len() == 250, Errno::INVAL)?;
        name.append(&given);
        guest.open_memory(&name, (flags & 1) * flags::CLOSE_ON_EXEC)
    }),
];

/// The description of the first argument.
pub fn first(guest: &mut Guest) -> Call<Description> {
    let number = guest.int(0)?;
    guest.description(number)
}

fn close_range(guest: &mut Guest) -> Call {
    const ONLY_ON_EXEC: u64 = 4;
    let (range, flags) = (guest.int(0)?..=guest.int(1)?, guest.flags(2, 2 | ONLY_ON_EXEC)?);
    refuse_if(range.is_empty(), Errno::INVAL)?;
    for number in guest.process.descriptors.clone().numbers().filter(|it| range.contains(it)) {
        match flags & ONLY_ON_EXEC {
            0 => guest.close(number)?,
            _ => guest.descriptors().duplicate(number, number, true)?,
        };
    }
    Ok(0)
}

fn duplicate(guest: &mut Guest, number: u64, least: u64, closes_on_exec: bool) -> Call {
    guest.process.descriptors.slot(number)?;
    let new = guest.free_descriptor(least)?;
    guest.descriptors().duplicate(number, new, closes_on_exec)
}

fn duplicate_onto(guest: &mut Guest) -> Call {
    let (flags, old, new) = (guest.flags(2, flags::CLOSE_ON_EXEC)?, guest.int(0)?, guest.int(1)?);
    refuse_if(old == new, Errno::INVAL)?;
    refuse_if(new >= guest.process.limits.descriptors(), Errno::BADF)?;
    guest.process.descriptors.slot(old)?;
    guest.close(new).ok();
    guest.descriptors().duplicate(old, new, flags != 0)
}

fn set_flags(guest: &mut Guest, number: u64, mask: u64, new: u64) -> Call {
    let open = guest.descriptors().get_mut(number)?;
    open.flags = open.flags & !mask | new & mask;
    Ok(0)
}

fn control(guest: &mut Guest) -> Call {
    const CHANGEABLE: u64 = flags::APPEND | flags::NONBLOCK | flags::DIRECT | flags::NO_ATIME;
    let (number, command) = (guest.int(0)?, guest.int(1)?);
    let open = guest.process.descriptors.any(number)?.clone();
    match command {
        // F_DUPFD and F_DUPFD_CLOEXEC
        0 | 1030 => {
            let least = guest.int(2)?;
            refuse_if(least >= guest.process.limits.descriptors(), Errno::INVAL)?;
            duplicate(guest, number, least, command != 0)
        }
        // F_GETFD, F_SETFD and F_GETFL
        1 => guest.process.descriptors.closes_on_exec(number).map(u64::from),
        2 => {
            let closes_on_exec = guest.int(2)? & 1 != 0;
            guest.descriptors().duplicate(number, number, closes_on_exec).map(|_| 0)
        }
        3 => Ok(open.flags & !flags::EXCLUSIVE),
        _ if open.has(flags::PATH) => Err(Errno::BADF.into()),
        // F_SETFL
        4 => match guest.int(2)? {
            new if new & flags::ASYNC != 0 => unsupported("signals for input and output"),
            new => set_flags(guest, number, CHANGEABLE, new),
        },
        5..=7 => record_lock(guest, &open, command == 5),
        // F_GETPIPE_SZ
        1032 if open.node.kind == Type::Pipe => Ok(PIPE_CAPACITY),
        1032 => Err(Errno::BADF.into()),
        _ => unsupported(format!("fcntl {command}")),
    }
}

/// No other process holds a lock, and a process's own never conflict.
fn record_lock(guest: &mut Guest, open: &Description, only_asks: bool) -> Call {
    const UNLOCKED: u64 = 2;
    let address = guest.argument(2)?;
    let kind = guest.get_field(address, Size::Half)?;
    let whence = guest.get_field(address.wrapping_add(2), Size::Half)?;
    refuse_if(kind > UNLOCKED || whence > 2 || (only_asks && kind == UNLOCKED), Errno::INVAL)?;
    if only_asks {
        return guest.put_fields(address, Size::Half, &[UNLOCKED]);
    }
    let is_allowed = [open.is_readable(), open.is_writable(), true][kind as usize];
    refuse_if(!is_allowed, Errno::BADF).map(|()| 0)
}

fn lock(guest: &mut Guest) -> Call {
    const WITHOUT_WAITING: u64 = 4;
    let (number, operation) = (guest.int(0)?, guest.int(1)?);
    let wanted = match operation & !WITHOUT_WAITING {
        1 => Some(Lock::Shared),
        2 => Some(Lock::Exclusive),
        8 => None,
        _ => return Err(Errno::INVAL.into()),
    };
    let file = guest.description(number)?.node.id;
    // A lock is given up before it is converted.
    guest.descriptors().get_mut(number)?.lock = None;
    let conflicts = |other: &Description| {
        let both = other.lock.zip(wanted).filter(|_| other.node.id == file);
        both.is_some_and(|both| both != (Lock::Shared, Lock::Shared))
    };
    if guest.process.descriptors.descriptions().any(conflicts) {
        refuse_if(operation & WITHOUT_WAITING != 0, Errno::AGAIN)?;
        return Err(guest.wait(Awaited::Files));
    }
    guest.descriptors().get_mut(number)?.lock = wanted;
    Ok(0)
}

fn device_control(guest: &mut Guest) -> Call {
    let (number, open, request) = (guest.int(0)?, first(guest)?, guest.int(1)?);
    match request {
        // FIONCLEX and FIOCLEX
        0x5450 | 0x5451 => {
            guest.descriptors().duplicate(number, number, request & 1 != 0).map(|_| 0)
        }
        // FIONBIO
        0x5421 => {
            let address = guest.argument(2)?;
            let is_on = guest.get_field(address, Size::Word)? != 0;
            set_flags(guest, number, flags::NONBLOCK, u64::from(is_on) * flags::NONBLOCK)
        }
        // FIONREAD
        0x541b => {
            let count = match open.channel {
                Channel::File => guest.length_of(&open.node)?.wrapping_sub(open.offset),
                Channel::Pipe | Channel::Console(_) => guest.buffered(&open.node).len() as u64,
                Channel::Host => open.host_file()?.waiting()?,
                Channel::Socket => guest.socket_waiting(open.node.id)?,
                Channel::Text(_) => open.offset.wrapping_neg(),
                _ => return Err(Errno::NOTTY.into()),
            };
            let address = guest.argument(2)?;
            guest.put_fields(address, Size::Word, &[count])
        }
        // FICLONE and FICLONERANGE. As on most file systems, files share no blocks.
        0x4004_9409 | 0x4020_940d => Err(Errno::OPNOTSUPP.into()),
        _ => guest.terminal_control(&open, request),
    }
}

fn allocate(guest: &mut Guest) -> Call {
    const KEEP_SIZE: u64 = 1;
    const PUNCH_HOLE: u64 = 2;
    let (open, mode) = (first(guest)?, guest.int(1)?);
    let (offset, length) = (guest.size(2)?, guest.size(3)?);
    refuse_if(length == 0, Errno::INVAL)?;
    refuse_if(mode == PUNCH_HOLE, Errno::OPNOTSUPP)?;
    refuse_if(!open.is_writable(), Errno::BADF)?;
    refuse_if(open.node.kind == Type::Pipe, Errno::SPIPE)?;
    refuse_if(open.node.kind != Type::File, Errno::NODEV)?;
    refuse_if(((offset + length) as i64) < 0, Errno::FBIG)?;
    let (end, old) = (offset + length, guest.length_of(&open.node)?);
    match mode {
        // Even at its old length the file counts as written: it gets new times and loses set-ID.
        0 => guest.truncate(&open.node, end.max(old)),
        KEEP_SIZE => guest.truncate(&open.node, old),
        _ if mode == KEEP_SIZE | PUNCH_HOLE => zero(guest, &open.node, offset, end.min(old)),
        _ => unsupported(format!("fallocate {mode:#x}")),
    }
}

/// Zeroes what is not a hole already.
fn zero(guest: &mut Guest, node: &Node, mut at: u64, end: u64) -> Call {
    while let Ok(start) = crate::os::attempt(guest.find_in_file(node, at, false))?
        && start < end
    {
        at = end.min((start + 1).next_multiple_of(PAGE));
        guest.write_file(node, start, &Bytes::zeros(at - start))?;
    }
    Ok(0)
}

fn sync(guest: &mut Guest) -> Call {
    let open = first(guest)?;
    refuse_if(!matches!(open.node.kind, Type::File | Type::Folder), Errno::INVAL)?;
    guest.flush_mappings(&open.node)?;
    if open.node.kind == Type::File && guest.live(&open.node).is_some() {
        open.host_file()?.sync()?;
    }
    Ok(0)
}

/// A working folder that is not the host's stands for the granted ones.
fn entries(guest: &mut Guest, folder: &Node) -> Call<Rc<[Listed]>> {
    guest.note_listing(folder);
    let mut lines = guest.listing(folder)?;
    if folder.id == guest.world.first_folder.id && folder.place.is_none() {
        for grant in guest.world.grants.clone() {
            let taken: std::collections::BTreeSet<Bytes> =
                lines.iter().map(|it| it.name.clone()).collect();
            lines.extend(guest.listing(&grant)?.into_iter().filter(|it| !taken.contains(&it.name)));
        }
    }
    Ok(lines.into())
}

fn list(guest: &mut Guest) -> Call {
    let (number, open) = (guest.int(0)?, first(guest)?);
    let (address, room) = (guest.argument(1)?, guest.int(2)? as usize);
    let Channel::Folder(earlier) = &open.channel else { return Err(Errno::NOTDIR.into()) };
    refuse_if(guest.attributes(&open.node)?.links == 0, Errno::NOENT)?;
    let lines = match earlier {
        Some(lines) if open.offset > 0 => lines.clone(),
        _ => entries(guest, &open.node)?,
    };
    let (mut records, mut next) = (Bytes::default(), open.offset);
    for Listed { name, kind, inode } in lines.iter().skip(next as usize) {
        let (start, length) = (records.len(), (20 + name.len()).next_multiple_of(8));
        if start + length > room {
            refuse_if(start == 0, Errno::INVAL)?;
            break;
        }
        next += 1;
        let mut record =
            [*inode, next, (*kind as u64) << 16 | length as u64].map(u64::to_le_bytes).concat();
        record.resize(length, 0);
        records.append(&record.into());
        records.write(start + 19, name);
    }
    guest.copy_out(address, &records)?;
    let open = guest.descriptors().get_mut(number)?;
    (open.channel, open.offset) = (Channel::Folder(Some(lines)), next);
    Ok(records.len() as u64)
}
