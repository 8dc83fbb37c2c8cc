//! Sending and receiving.

use super::address::{self, UNIX};
use super::options::{self, RECEIVE_TIMEOUT, SEND_TIMEOUT};
use super::{CAPACITY, DATAGRAM, STREAM, first};
use crate::expr::Value;
use crate::isa::Size;
use crate::machine::{Access, Signal};
use crate::os::files::{Buffer, Description, Id, Link, Message, Socket, flags};
use crate::os::host::Stream;
use crate::os::linux::descriptors::first as description;
use crate::os::linux::{Awaited, Calls};
use crate::os::{Bytes, Call, Errno, Guest, Source, attempt, refuse_if, unsupported};

const OUT_OF_BAND: u64 = 1;
const PEEK: u64 = 2;
const TRUNCATED: u64 = 0x20;
const DONT_WAIT: u64 = 0x40;
const WAIT_FOR_ALL: u64 = 0x100;
const ERRORS: u64 = 0x2000;
const NO_SIGNAL: u64 = 0x4000;
const LARGEST_DATAGRAM: usize = 65_507;

/// Offsets in a `struct msghdr`.
const NAME_LENGTH: u64 = 8;
const BUFFERS: u64 = 16;
const CONTROL_LENGTH: u64 = 40;
const FLAGS: u64 = 48;
const HEADER: u64 = 56;

pub const WRITES: Calls<Value> = &[
    ("sendto", |guest| {
        let ((_, socket), open, flags) = (first(guest)?, description(guest)?, guest.int(3)?);
        let is_addressed = socket.kind == DATAGRAM && guest.argument(4)? != 0;
        let to = is_addressed.then(|| guest.given_address(socket.family, 4)).transpose()?;
        let buffer = Buffer { address: guest.argument(1)?, size: guest.machine.hart().argument(2) };
        guest.send_buffers(&open, &[buffer], to, flags)
    }),
    ("sendmsg", |guest| {
        let (header, flags) = (guest.argument(1)?, guest.int(2)?);
        send_message(guest, header, flags)
    }),
];

/// What one call has received.
pub struct Received {
    pub count: u64,
    from: Bytes,
    was_cut: bool,
}

fn buffers_of(guest: &mut Guest, header: u64) -> Call<Vec<Buffer>> {
    let [address, count] = guest.get_words(header.wrapping_add(BUFFERS))?;
    guest.buffers_at(address, count)
}

fn send_message(guest: &mut Guest, header: u64, flags: u64) -> Call<Value> {
    let ((_, socket), open, [name]) =
        (first(guest)?, description(guest)?, guest.get_words(header)?);
    if guest.get_words(header + CONTROL_LENGTH)? != [0] {
        return unsupported("sendmsg with control data");
    }
    let mut to = None;
    if name != 0 && socket.kind == DATAGRAM {
        let length = guest.get_field(header + NAME_LENGTH, Size::Word)?;
        to = Some(guest.address_at(socket.family, name, length)?);
    }
    let buffers = buffers_of(guest, header)?;
    guest.send_buffers(&open, &buffers, to, flags)
}

fn receive_into(guest: &mut Guest, header: u64, flags: u64) -> Call {
    let (_, open, [name]) = (first(guest)?, description(guest)?, guest.get_words(header)?);
    let buffers = buffers_of(guest, header)?;
    let received = guest.receive(&open, &buffers, flags)?;
    if name != 0 {
        guest.report_sized(name, header + NAME_LENGTH, &received.from)?;
    }
    guest.put_fields(header + CONTROL_LENGTH, Size::Double, &[0])?;
    guest.put_fields(header + FLAGS, Size::Word, &[u64::from(received.was_cut) * TRUNCATED])?;
    Ok(received.count)
}

pub fn receive_message(guest: &mut Guest) -> Call {
    let (header, flags) = (guest.argument(1)?, guest.int(2)?);
    receive_into(guest, header, flags)
}

pub fn receive_from(guest: &mut Guest) -> Call {
    let (_, open, flags) = (first(guest)?, description(guest)?, guest.int(3)?);
    let buffer = Buffer { address: guest.argument(1)?, size: guest.machine.hart().argument(2) };
    let received = guest.receive(&open, &[buffer], flags)?;
    guest.report_address(4, &received.from).map(|_| received.count)
}

/// Only the first message is waited for.
fn each_message(guest: &mut Guest, transfer: fn(&mut Guest, u64, u64) -> Call) -> Call {
    let (headers, count, flags) = (guest.argument(1)?, guest.int(2)?.min(1024), guest.int(3)?);
    for index in 0..count {
        let header = headers.wrapping_add(index * (HEADER + 8));
        let size = match attempt(transfer(
            guest,
            header,
            if index == 0 { flags } else { flags | DONT_WAIT },
        ))? {
            Err(_) if index > 0 => return Ok(index),
            size => size?,
        };
        guest.put_fields(header + HEADER, Size::Word, &[size])?;
    }
    Ok(count)
}

pub fn receive_many(guest: &mut Guest) -> Call {
    each_message(guest, receive_into)
}

pub fn send_many(guest: &mut Guest) -> Call {
    each_message(guest, |guest, header, flags| {
        let size = send_message(guest, header, flags)?;
        Ok(guest.machine.concretize(size, "size of a read or write")?)
    })
}

impl Guest {
    pub(in crate::os) fn receive(
        &mut self,
        open: &Description,
        buffers: &[Buffer],
        flags: u64,
    ) -> Call<Received> {
        let (id, wanted) = (open.node.id, self.total(buffers));
        refuse_if(flags & OUT_OF_BAND != 0, Errno::INVAL)?;
        refuse_if(flags & ERRORS != 0, Errno::AGAIN)?;
        if self.socket(id).is_some_and(|socket| socket.kind == DATAGRAM) {
            self.admit_peer(id)?;
        }
        let socket = self.socket(id).ok_or(Errno::NOTSOCK)?;
        self.check_unshared(id, socket.inbox.is_empty() && socket.has_ended)?;
        let (waits, is_stream) =
            (!open.has(flags::NONBLOCK) && flags & DONT_WAIT == 0, socket.kind == STREAM);
        let available = socket.waiting();
        let wants_more = is_stream
            && waits
            && flags & WAIT_FOR_ALL != 0
            && available < CAPACITY
            && self.machine.compare(
                crate::isa::BinaryOp::ULess,
                Value::Known(available),
                wanted,
            )?;
        if socket.inbox.is_empty() || (wants_more && !socket.has_ended) {
            if let Some(error) = socket.error.filter(|_| socket.inbox.is_empty()) {
                self.change_socket(id).error = None;
                return Err(error.into());
            }
            let unconnected = if socket.family == UNIX { Errno::INVAL } else { Errno::NOTCONN };
            refuse_if(socket.kind != DATAGRAM && socket.remote.is_none(), unconnected)?;
            if socket.has_ended || (is_stream && wanted == Value::ZERO) {
                return Ok(Received { count: 0, from: Bytes::default(), was_cut: false });
            }
            self.try_patience(id);
            refuse_if(!waits, Errno::AGAIN)?;
            let awaited = if socket.awaits_peer() { Awaited::Peer } else { Awaited::Files };
            let over =
                attempt(self.wait_at_most(options::timeout(&socket, RECEIVE_TIMEOUT), awaited))?;
            refuse_if(socket.inbox.is_empty(), over.err().unwrap_or(Errno::AGAIN))?;
        }
        let taken = socket.inbox.iter().take(if is_stream { usize::MAX } else { 1 });
        let mut bytes = Bytes::default();
        for message in taken {
            bytes.append(&message.bytes);
            message.peer.into_iter().for_each(|index| self.world.inputs.note(Source::File(index)));
        }
        let count = self.at_most(wanted, bytes.len() as u64)?;
        let count = self.scatter(buffers, &bytes.slice(0..count as usize))?;
        if flags & PEEK == 0 {
            let inbox = &mut self.change_socket(id).inbox;
            let (rest, first) = (bytes.slice(count as usize..usize::MAX), inbox.pop_front());
            if is_stream {
                *inbox = first
                    .filter(|_| !rest.is_empty())
                    .map(|it| Message { bytes: rest, ..it })
                    .into_iter()
                    .collect();
            }
            if let (Link::Local(other), true) = (&socket.link, available > CAPACITY / 2) {
                self.stir(*other);
            }
        }
        let (whole, was_cut) = (bytes.len() as u64, !is_stream && count < bytes.len() as u64);
        let from =
            if socket.kind == DATAGRAM { socket.inbox[0].from.clone() } else { Bytes::default() };
        Ok(Received {
            count: if was_cut && flags & TRUNCATED != 0 { whole } else { count },
            from,
            was_cut,
        })
    }

    pub(in crate::os) fn send_buffers(
        &mut self,
        open: &Description,
        buffers: &[Buffer],
        to: Option<Bytes>,
        flags: u64,
    ) -> Call<Value> {
        let socket = self.socket(open.node.id).ok_or(Errno::NOTSOCK)?;
        // What goes nowhere need not have a known size.
        if matches!(socket.link, Link::Outside(_))
            && !socket.has_shut_down
            && !self.world.host.shows_output()
        {
            for buffer in buffers {
                self.check_buffer(buffer.address, buffer.size, Access::Read)?;
            }
            return Ok(self.total(buffers));
        }
        let bytes = self.gather(buffers)?;
        self.send_bytes(open, &bytes, to, flags).map(Value::Known)
    }

    pub(in crate::os) fn send_bytes(
        &mut self,
        open: &Description,
        bytes: &Bytes,
        to: Option<Bytes>,
        flags: u64,
    ) -> Call {
        let id = open.node.id;
        let socket = self.socket(id).ok_or(Errno::NOTSOCK)?;
        if flags & OUT_OF_BAND != 0 {
            return unsupported("urgent data on a socket");
        }
        self.check_unshared(id, false)?;
        let waits = !open.has(flags::NONBLOCK) && flags & DONT_WAIT == 0;
        if socket.kind == DATAGRAM {
            return self.send_datagram(id, &socket, bytes, to, waits);
        }
        match socket.link {
            Link::Outside(_) if !socket.has_shut_down => self.tell_peer(bytes),
            Link::Local(other) if !socket.has_shut_down => {
                self.send_to_end(other, &socket, bytes, Bytes::default(), waits)
            }
            // TCP learns that the other end has gone from its answer to the next bytes.
            Link::Broken if socket.family != UNIX && !socket.is_reset && !socket.has_shut_down => {
                self.change_socket(id).is_reset = true;
                Ok(bytes.len() as u64)
            }
            Link::None | Link::Listening(_) if socket.family == UNIX => Err(Errno::NOTCONN.into()),
            _ if self.done_so_far() > 0 => Ok(self.done_so_far()),
            _ if socket.error.is_some() && socket.family != UNIX => {
                Err(self.change_socket(id).error.take().unwrap_or(Errno::PIPE).into())
            }
            _ => {
                self.check_unshared(id, true)?;
                if flags & NO_SIGNAL == 0 && socket.kind == STREAM {
                    self.raise(Signal::PIPE);
                }
                Err(Errno::PIPE.into())
            }
        }
    }

    /// What a peer is sent is shown with the program's output.
    fn tell_peer(&mut self, bytes: &Bytes) -> Call {
        let is_shown = self.world.host.shows_output() && self.world.inputs.peer(0).is_some();
        match bytes.known().filter(|_| is_shown) {
            Some(bytes) => Stream::Out.open()?.write(bytes),
            None => Ok(bytes.len() as u64),
        }
    }

    fn send_datagram(
        &mut self,
        id: Id,
        socket: &Socket,
        bytes: &Bytes,
        to: Option<Bytes>,
        waits: bool,
    ) -> Call {
        refuse_if(
            bytes.len() > if socket.family == UNIX { CAPACITY as usize } else { LARGEST_DATAGRAM },
            Errno::MSGSIZE,
        )?;
        refuse_if(socket.has_shut_down, Errno::PIPE)?;
        let from = address::specific(socket.family, self.bind_somewhere(id, socket));
        let unaddressed = if socket.family == UNIX { Errno::NOTCONN } else { Errno::DESTADDRREQ };
        let other = match (&to, &socket.link) {
            (None, &Link::Local(other)) if self.socket(other).is_some() => Some(other),
            (None, Link::Local(_) | Link::Broken) if socket.family == UNIX => {
                return Err(Errno::CONNREFUSED.into());
            }
            _ => {
                let target = to.as_ref().or(socket.remote.as_ref()).ok_or(unaddressed)?;
                let found = attempt(self.bound_to(socket, target, |_| true))?;
                let has_peer = self.world.inputs.peer(0).is_some() && self.may_be_peer(target);
                if socket.family == UNIX && !has_peer {
                    Some(found?.ok_or(Errno::CONNREFUSED)?)
                } else {
                    found.ok().flatten()
                }
            }
        };
        match other {
            Some(other) => self.send_to_end(other, socket, bytes, from, waits),
            None => {
                self.change_socket(id).last_addressee = to;
                self.tell_peer(bytes)
            }
        }
    }

    fn send_to_end(
        &mut self,
        other: Id,
        socket: &Socket,
        bytes: &Bytes,
        from: Bytes,
        waits: bool,
    ) -> Call {
        let (whole, earlier) = (bytes.len() as u64, self.done_so_far());
        let room = CAPACITY.saturating_sub(
            self.socket(other).map_or(0, |it| it.waiting() + it.inbox.len() as u64),
        );
        let is_stream = socket.kind == STREAM;
        let fits = if is_stream { room > 0 && whole > earlier } else { whole < room };
        let done = if fits { whole.min(earlier + room) } else { earlier };
        if fits {
            let part = bytes.slice(earlier as usize..done as usize);
            self.tree().has_terms |= part.known().is_none();
            let inbox = &mut self.change_socket(other).inbox;
            match inbox.back_mut().filter(|_| is_stream) {
                Some(last) => last.bytes.append(&part),
                None => inbox.push_back(Message { bytes: part, from, peer: None }),
            }
            self.stir(other);
        }
        // UDP drops what there is no room for.
        if (done == whole && (fits || is_stream))
            || (socket.kind == DATAGRAM && socket.family != UNIX)
        {
            return Ok(whole);
        }
        self.wait_for_more(
            done,
            if waits { options::timeout(socket, SEND_TIMEOUT) } else { Some(0) },
        )
    }
}
