//! TCP, UDP and Unix sockets. None is real: a socket leads to another of the same process, or to one
//! of the peers that the user declared.
//!
//! A peer comes to the first socket that waits for one. It sends all its bytes at once, takes in
//! whatever it is sent, and closes when the program has nothing else to do.

mod address;
mod connect;
mod options;
mod transfer;

use std::rc::Rc;

use super::Calls;
use crate::isa::Size;
use crate::os::attributes::Type;
use crate::os::files::{Body, Channel, Id, Link, Message, Node, Socket, events, flags};
use crate::os::{Call, Errno, Guest, refuse_if, unsupported};
use address::{INET, INET6, UNIX};

pub use transfer::WRITES;

const NETLINK: u64 = 16;
const PACKET: u64 = 17;
const FAMILIES: u64 = 46;

const STREAM: u64 = 1;
const DATAGRAM: u64 = 2;
const RAW: u64 = 3;
const PACKETS: u64 = 5;
const USUAL: u64 = flags::NONBLOCK | flags::CLOSE_ON_EXEC;
/// How many bytes wait in a socket before its sender must.
const CAPACITY: u64 = 212_992;
/// How often a program that never waits finds a peer silent before it closes.
const PATIENCE: u8 = 16;

pub const CALLS: Calls = &[
    ("socket", |guest| {
        let (socket, flags) = requested(guest)?;
        guest.open_socket(socket, flags)
    }),
    ("socketpair", pair),
    ("bind", connect::bind),
    ("listen", connect::listen),
    ("accept", |guest| connect::accept(guest, 0)),
    ("accept4", |guest| guest.flags(3, USUAL).and_then(|flags| connect::accept(guest, flags))),
    ("connect", connect::connect),
    ("shutdown", connect::shut_down),
    ("getsockname", |guest| {
        let (_, socket) = first(guest)?;
        guest
            .report_address(1, &socket.local.clone().unwrap_or_else(|| address::any(socket.family)))
    }),
    ("getpeername", |guest| {
        let (_, socket) = first(guest)?;
        guest.report_address(1, socket.remote.as_ref().ok_or(Errno::NOTCONN)?)
    }),
    ("setsockopt", options::set),
    ("getsockopt", options::get),
    ("recvfrom", transfer::receive_from),
    ("recvmsg", transfer::receive_message),
    ("recvmmsg", transfer::receive_many),
    ("sendmmsg", transfer::send_many),
];

/// What one path has had of the network.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Network {
    peers: u32,
    ports: u16,
    idle_jumps: u32,
}

/// The socket whose descriptor is the first argument.
fn first(guest: &mut Guest) -> Call<(Node, Rc<Socket>)> {
    let node = guest.open_file()?;
    let socket = guest.socket(node.id).ok_or(Errno::NOTSOCK)?;
    Ok((node, socket))
}

/// With the flags of its description.
fn requested(guest: &mut Guest) -> Call<(Socket, u64)> {
    let (family, flags, protocol) = (guest.int(0)?, guest.flags(1, USUAL | 15)?, guest.int(2)?);
    let kind = flags & 15;
    match (family, kind, protocol) {
        (UNIX, STREAM | DATAGRAM | PACKETS, 0 | 1) => {}
        (INET | INET6, STREAM, 0 | 6) | (INET | INET6, DATAGRAM, 0 | 17) => {}
        (INET | INET6, RAW, _) | (PACKET, ..) => {
            return guest.privileged("a raw socket").and(unsupported(""));
        }
        (INET | INET6, DATAGRAM, 1 | 58) => return Err(Errno::ACCESS.into()),
        (UNIX | INET | INET6, ..) => return Err(Errno::PROTONOSUPPORT.into()),
        // The C library asks through netlink which addresses the machine has, and does without the
        // answer, as in a service that is confined to these three families.
        (NETLINK, ..) if !guest.is_called_by_user() => return Err(Errno::AFNOSUPPORT.into()),
        (1..FAMILIES, ..) => return unsupported(format!("socket of family {family}")),
        _ => return Err(Errno::AFNOSUPPORT.into()),
    }
    Ok((Socket { family, kind, ..Socket::default() }, flags & USUAL))
}

fn pair(guest: &mut Guest) -> Call {
    let ((socket, flags), address) = (requested(guest)?, guest.argument(3)?);
    refuse_if(socket.family != UNIX, Errno::OPNOTSUPP)?;
    guest.free_descriptor(guest.free_descriptor(0)? + 1)?;
    let socket = Socket { remote: Some(address::any(UNIX)), ..socket };
    let ends = [guest.open_socket(socket.clone(), flags)?, guest.open_socket(socket, flags)?];
    let ids = [guest.description(ends[0])?.node.id, guest.description(ends[1])?.node.id];
    guest.change_socket(ids[0]).link = Link::Local(ids[1]);
    guest.change_socket(ids[1]).link = Link::Local(ids[0]);
    guest.put_fields(address, Size::Word, &ends)
}

impl Guest {
    /// Whether the running system call is the user's own, or one call away from that.
    fn is_called_by_user(&self) -> bool {
        self.machine.backtrace().take(2).any(|pc| self.machine.modules.is_user_code(pc))
    }

    fn socket(&self, id: Id) -> Option<Rc<Socket>> {
        let Body::Socket(socket) = self.process.tree.body(id)? else { return None };
        Some(socket.clone())
    }

    /// Of a socket that exists.
    fn change_socket(&mut self, id: Id) -> &mut Socket {
        let Some(Body::Socket(socket)) = self.tree().body_mut(id) else {
            unreachable!("it is a socket")
        };
        Rc::make_mut(socket)
    }

    /// Those that have a descriptor.
    fn sockets(&self) -> Vec<(Id, Rc<Socket>)> {
        let open =
            self.process.descriptors.descriptions().filter(|it| it.channel == Channel::Socket);
        open.filter_map(|it| Some((it.node.id, self.socket(it.node.id)?))).collect()
    }

    /// It lasts until it is given a descriptor, and then as long as it has one.
    fn make_socket(&mut self, socket: Socket) -> Node {
        let attributes = self.own_attributes(Type::Socket, 0o777);
        let node = self.tree().make_apart(attributes, Body::Socket(Rc::new(socket)));
        self.tree().keep(node.id);
        node
    }

    fn open_socket(&mut self, socket: Socket, flags: u64) -> Call {
        self.free_descriptor(0)?;
        let node = self.make_socket(socket);
        self.attach_socket(node, flags)
    }

    fn attach_socket(&mut self, node: Node, flags: u64) -> Call {
        self.tree().abandon(node.id);
        self.attach(node, Channel::Socket, flags | flags::READ_WRITE)
    }

    /// What the next peer sends, if one is left.
    fn next_peer(&mut self, from: crate::os::Bytes) -> Call<Option<Message>> {
        let earlier = self.process.network.peers as usize;
        let Some((index, bytes)) = self.world.inputs.peer(earlier) else { return Ok(None) };
        self.await_input()?;
        self.process.network.peers += 1;
        self.tree().has_terms |= bytes.known().is_none();
        Ok(Some(Message { bytes, from, peer: Some(index) }))
    }

    /// Lets the next peer connect or send a datagram, if the socket is open to one and has none.
    fn admit_peer(&mut self, id: Id) -> Call<()> {
        let Some(socket) = self.socket(id).filter(|it| it.awaits_peer()) else { return Ok(()) };
        let stranger = address::of_peer(socket.family, self.process.network.peers);
        let from = socket.remote.clone().or(socket.last_addressee.clone()).unwrap_or(stranger);
        let Some(message) = self.next_peer(from.clone())? else { return Ok(()) };
        if socket.kind == DATAGRAM {
            self.change_socket(id).inbox.push_back(message);
        } else {
            let new = Socket { link: Link::Outside(PATIENCE), ..socket.accepted(from) };
            self.queue_connection(id, new.with(message));
        }
        self.stir(id);
        Ok(())
    }

    fn queue_connection(&mut self, listener: Id, mut new: Socket) -> Id {
        new.local = new.local.map(|local| address::specific(new.family, local));
        let node = self.make_socket(new);
        let id = node.id;
        if let Link::Listening(queue) = &mut self.change_socket(listener).link {
            queue.push_back(node);
        }
        self.stir(listener);
        id
    }

    /// The program has asked in vain whether a peer has more to say.
    fn try_patience(&mut self, id: Id) {
        if let Some(Link::Outside(left @ 1..)) =
            self.socket(id).filter(|it| it.inbox.is_empty()).map(|it| it.link.clone())
        {
            let socket = self.change_socket(id);
            socket.link = Link::Outside(left - 1);
            socket.has_ended |= left == 1;
            self.stir(id);
        }
    }

    /// Whether there were any that had not yet.
    pub(super) fn hang_up_peers(&mut self) -> bool {
        let mut open = self.sockets();
        open.retain(|(_, socket)| matches!(socket.link, Link::Outside(_)) && !socket.has_ended);
        for &(id, _) in &open {
            self.change_socket(id).has_ended = true;
            self.stir(id);
        }
        !open.is_empty()
    }

    pub(super) fn has_had_peer(&self) -> bool {
        self.process.network.peers > 0
    }

    /// Whether a connection to a peer is open.
    pub(super) fn holds_peer(&self) -> bool {
        self.sockets().iter().any(|(_, socket)| matches!(socket.link, Link::Outside(_)))
    }

    /// Whether this is a socket whose other end is not in the process.
    pub(super) fn is_outward(&self, id: Id) -> bool {
        self.socket(id).is_some_and(|socket| !matches!(socket.link, Link::Local(_) | Link::Broken))
    }

    pub(super) fn awaits_peer(&self, id: Id) -> bool {
        self.socket(id).is_some_and(|socket| socket.awaits_peer())
    }

    /// How often time has jumped with no peer left to come, if any were declared.
    pub(super) fn count_idle_jump(&mut self) -> u32 {
        self.process.network.idle_jumps += u32::from(self.has_had_peer());
        self.process.network.idle_jumps
    }

    pub(super) fn note_no_peers(&mut self) {
        if self.world.inputs.peer(0).is_none() {
            let option = if self.world.host.is_live() { "--socket FILE" } else { "--sym-socket N" };
            self.note(format!(
                "the program found no peer on the network; give it one with {option}"
            ));
        }
    }

    pub(super) fn socket_events(&mut self, id: Id, wanted: u16) -> Call<u16> {
        if wanted & events::IN != 0 {
            self.admit_peer(id)?;
            self.try_patience(id);
        }
        let Some(socket) = self.socket(id) else { return Ok(0) };
        let is_over = socket.kind != DATAGRAM
            && (socket.link == Link::None
                || (socket.has_ended && socket.has_shut_down)
                || (socket.link == Link::Broken && (socket.family == UNIX || socket.is_reset)));
        let (has_news, has_room) = match &socket.link {
            Link::Listening(queue) => (!queue.is_empty(), false),
            _ => (
                !socket.inbox.is_empty() || socket.has_ended,
                self.room_beyond(&socket) >= CAPACITY / 4,
            ),
        };
        let states = [
            (has_news, events::IN),
            (has_room, events::OUT),
            (socket.has_ended, events::NO_MORE),
            (is_over, events::HANG_UP),
            (socket.error.is_some(), events::ERROR),
        ];
        Ok(states.into_iter().filter(|(holds, _)| *holds).map(|(_, event)| event).sum())
    }

    /// How many more bytes the other end takes.
    fn room_beyond(&self, socket: &Socket) -> u64 {
        let other = if let Link::Local(id) = socket.link { self.socket(id) } else { None };
        CAPACITY.saturating_sub(other.map_or(0, |other| other.waiting()))
    }

    /// For `FIONREAD`.
    pub(super) fn socket_waiting(&mut self, id: Id) -> Call {
        self.admit_peer(id)?;
        let socket = self.socket(id).ok_or(Errno::NOTSOCK)?;
        let first = socket.inbox.front().map_or(0, |message| message.bytes.len() as u64);
        Ok(if socket.kind == DATAGRAM { first } else { socket.waiting() })
    }

    /// Its last descriptor has been closed.
    pub(in crate::os) fn close_socket(&mut self, id: Id) {
        let Some(socket) = self.socket(id) else { return };
        match &socket.link {
            Link::Listening(queue) => {
                for node in queue {
                    self.close_socket(node.id);
                    self.tree().abandon(node.id);
                }
            }
            &Link::Local(other)
                if self.socket(other).is_some_and(|it| it.link == Link::Local(id)) =>
            {
                let end = self.change_socket(other);
                (end.link, end.has_ended) =
                    (Link::Broken, end.has_ended || socket.kind != DATAGRAM);
                if !socket.inbox.is_empty() && socket.kind != DATAGRAM {
                    (end.error, end.is_reset) = (Some(Errno::CONNRESET), true);
                }
                self.stir(other);
            }
            _ => {}
        }
    }
}

impl Socket {
    fn awaits_peer(&self) -> bool {
        match &self.link {
            Link::Listening(queue) => queue.is_empty(),
            Link::None => self.kind == DATAGRAM && self.local.is_some() && self.inbox.is_empty(),
            _ => false,
        }
    }

    /// The listener's end of a new connection.
    fn accepted(&self, remote: crate::os::Bytes) -> Self {
        Self { link: Link::None, remote: Some(remote), file: None, ..self.clone() }
    }

    /// A stream has no empty messages.
    fn with(mut self, message: Message) -> Self {
        self.inbox.extend((!message.bytes.is_empty()).then_some(message));
        self
    }

    fn waiting(&self) -> u64 {
        self.inbox.iter().map(|message| message.bytes.len() as u64).sum()
    }
}
