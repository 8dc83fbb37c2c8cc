//! A socket's options. Most only tune the network, and so are just remembered.

use super::address::UNIX;
use super::{CAPACITY, DATAGRAM, first};
use crate::isa::Size;
use crate::os::attributes::SECOND;
use crate::os::files::{Link, Socket};
use crate::os::{Bytes, Call, Errno, Guest, refuse_if, unsupported};

/// A level and a name.
type Name = (u64, u64);

const SOCKET: u64 = 1;
const TCP: u64 = 6;
const REUSE_ADDRESS: Name = (SOCKET, 2);
const REUSE_PORT: Name = (SOCKET, 15);
const LINGER: Name = (SOCKET, 13);
pub const RECEIVE_TIMEOUT: Name = (SOCKET, 20);
pub const SEND_TIMEOUT: Name = (SOCKET, 21);
/// With these a message would come with more than its bytes, or later: credentials, a low-water
/// mark, a filter, time stamps, and the packet's own addresses.
const NOT_MODELLED: [Name; 7] =
    [(SOCKET, 16), (SOCKET, 18), (SOCKET, 26), (SOCKET, 29), (SOCKET, 35), (0, 8), (41, 49)];

fn size(name: Name) -> u64 {
    match name {
        LINGER => 8,
        RECEIVE_TIMEOUT | SEND_TIMEOUT => 16,
        _ => 4,
    }
}

fn is_set(socket: &Socket, name: Name) -> bool {
    socket.options.get(&name).is_some_and(|words| *words != [0; 2])
}

/// Whether two sockets may have one address.
pub fn may_share(new: &Socket, old: &Socket) -> bool {
    let both = |name| is_set(new, name) && is_set(old, name);
    new.family != UNIX
        && (both(REUSE_PORT) || (both(REUSE_ADDRESS) && !matches!(old.link, Link::Listening(_))))
}

/// In nanoseconds.
pub fn timeout(socket: &Socket, name: Name) -> Option<u64> {
    let &[seconds, microseconds] = socket.options.get(&name).filter(|_| is_set(socket, name))?;
    Some(seconds.saturating_mul(SECOND).saturating_add(microseconds * 1000))
}

fn named(guest: &mut Guest, socket: &Socket) -> Call<Name> {
    let (level, name) = (guest.int(1)?, guest.int(2)?);
    refuse_if(socket.family == UNIX && level != SOCKET, Errno::OPNOTSUPP)?;
    refuse_if(level == TCP && socket.kind == DATAGRAM, Errno::NOPROTOOPT)?;
    Ok((level, name))
}

pub fn set(guest: &mut Guest) -> Call {
    let (node, socket) = first(guest)?;
    let (name, at, length) = (named(guest, &socket)?, guest.argument(3)?, guest.int(4)?);
    refuse_if(name.0 == SOCKET && length < size(name) && name.1 != 25, Errno::INVAL)?;
    let words = match size(name).min(length) {
        16 => guest.get_words(at)?,
        8 => [guest.get_field(at, Size::Double)?, 0],
        4 => [guest.get_field(at, Size::Word)?, 0],
        _ => [0; 2],
    };
    refuse_if(words[1] >= 1_000_000, Errno::DOM)?;
    if NOT_MODELLED.contains(&name) && words[0] != 0 {
        return unsupported(format!("setsockopt {} {}", name.0, name.1));
    }
    guest.change_socket(node.id).options.insert(name, words);
    Ok(0)
}

pub fn get(guest: &mut Guest) -> Call {
    let (node, socket) = first(guest)?;
    let (name, at, length_at) = (named(guest, &socket)?, guest.argument(3)?, guest.argument(4)?);
    let (user, stored) = (&guest.world.host.user, socket.options.get(&name).copied());
    let one = |value: u64| ([value, 0], 4);
    let (words, size) = match name {
        // The type, the error, and the sizes of the buffers.
        (SOCKET, 3) => one(socket.kind),
        (SOCKET, 4) => one(guest.change_socket(node.id).error.take().map_or(0, Errno::number)),
        (SOCKET, 7 | 8) => one(stored.map_or(CAPACITY, |words| 2 * words[0].clamp(2304, CAPACITY))),
        // The peer's credentials, whether it listens, the protocol and the family.
        (SOCKET, 17) => ([guest.pid() | u64::from(user.id) << 32, user.group.into()], 12),
        (SOCKET, 30) => one(matches!(socket.link, Link::Listening(_)).into()),
        (SOCKET, 38) => one(if socket.family == UNIX {
            0
        } else {
            [6, 17][usize::from(socket.kind == DATAGRAM)]
        }),
        (SOCKET, 39) => one(socket.family),
        // Those that start as zero.
        (SOCKET, 1 | 2 | 5 | 6 | 9 | 10 | 12 | 13 | 15 | 20 | 21)
        | (TCP, 1 | 3 | 9)
        | (0, 1)
        | (41, 26) => (stored.unwrap_or_default(), size(name)),
        _ => match stored {
            Some(words) => (words, size(name)),
            None => return unsupported(format!("getsockopt {} {}", name.0, name.1)),
        },
    };
    let room = guest.given_field(length_at, Size::Word)?;
    let bytes = Bytes::from(words.map(u64::to_le_bytes).concat()).slice(0..size.min(room) as usize);
    guest.report_sized(at, length_at, &bytes)
}
