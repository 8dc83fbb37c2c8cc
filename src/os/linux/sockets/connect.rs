//! Giving sockets addresses, and joining them.

use super::address::{self, UNIX};
use super::{DATAGRAM, PATIENCE, first, options};
use crate::os::attributes::{Type, WRITE};
use crate::os::files::{Follow, Id, Link, Path, Socket, flags};
use crate::os::linux::Awaited;
use crate::os::linux::descriptors::first as description;
use crate::os::{Bytes, Call, Errno, Failure, Guest, attempt, refuse_if};

/// The C library tries these by itself. They are not the peer that the user means.
const SYSTEM_SOCKETS: [&str; 4] = ["/var/run/nscd/", "/run/nscd/", "/run/systemd/", "/dev/log"];

pub fn bind(guest: &mut Guest) -> Call {
    let (node, socket) = first(guest)?;
    let (mut local, mut file) = (guest.given_address(socket.family, 1)?, None);
    refuse_if(socket.local.is_some(), Errno::INVAL)?;
    if socket.family != UNIX && guest.is_same(&address::port(&local), &Bytes::zeros(2))? {
        local = guest.pick_port(local);
    } else if let Some(text) = address::path(&local).filter(|_| socket.family == UNIX) {
        let path = Path { from: None, text };
        let made = attempt(guest.make_node(&path, Type::Socket, 0o777))?;
        made.map_err(|errno| if errno == Errno::EXIST { Errno::ADDRINUSE } else { errno })?;
        file = Some(guest.find(&path, Follow::Always)?.id);
    } else if let Some(other) =
        guest.bound_to(&socket, &local, |_| true)?.and_then(|it| guest.socket(it))
    {
        refuse_if(
            other.family == socket.family && !options::may_share(&socket, &other),
            Errno::ADDRINUSE,
        )?;
    }
    let socket = guest.change_socket(node.id);
    (socket.local, socket.file) = (Some(local), file);
    Ok(0)
}

pub fn listen(guest: &mut Guest) -> Call {
    let (node, socket) = first(guest)?;
    refuse_if(socket.kind == DATAGRAM, Errno::OPNOTSUPP)?;
    refuse_if(
        socket.remote.is_some() || (socket.family == UNIX && socket.local.is_none()),
        Errno::INVAL,
    )?;
    guest.bind_somewhere(node.id, &socket);
    if socket.link == Link::None {
        guest.change_socket(node.id).link = Link::Listening(Default::default());
    }
    Ok(0)
}

pub fn accept(guest: &mut Guest, new_flags: u64) -> Call {
    let ((node, socket), open) = (first(guest)?, description(guest)?);
    refuse_if(socket.kind == DATAGRAM, Errno::OPNOTSUPP)?;
    guest.free_descriptor(0)?;
    guest.admit_peer(node.id)?;
    let Link::Listening(queue) = &mut guest.change_socket(node.id).link else {
        return Err(Errno::INVAL.into());
    };
    let Some(new) = queue.pop_front() else {
        refuse_if(open.has(flags::NONBLOCK), Errno::AGAIN)?;
        let timeout = options::timeout(&socket, options::RECEIVE_TIMEOUT);
        return guest.wait_at_most(timeout, Awaited::Peer).and(Err(Errno::AGAIN.into()));
    };
    let remote = guest.socket(new.id).and_then(|socket| socket.remote.clone());
    guest.report_address(1, &remote.unwrap_or_default())?;
    guest.attach_socket(new, new_flags)
}

pub fn connect(guest: &mut Guest) -> Call {
    let ((node, socket), open, at) = (first(guest)?, description(guest)?, guest.argument(1)?);
    if socket.kind == DATAGRAM && guest.get_field(at, crate::isa::Size::Half)? == 0 {
        let socket = guest.change_socket(node.id);
        (socket.link, socket.remote) = (Link::None, None);
        return Ok(0);
    }
    let remote = address::specific(socket.family, guest.given_address(socket.family, 1)?);
    refuse_if(socket.kind != DATAGRAM && socket.link != Link::None, Errno::ISCONN)?;
    let local = address::specific(socket.family, guest.bind_somewhere(node.id, &socket));
    let is_slow = socket.family != UNIX && socket.kind != DATAGRAM && open.has(flags::NONBLOCK);
    let reached = attempt(guest.reach(node.id, &socket, &local, &remote))?;
    if reached.is_err() {
        // A port that was picked for the attempt is given back.
        guest.change_socket(node.id).local = socket.local.clone();
    }
    let link = match reached {
        Err(errno) if is_slow => {
            guest.change_socket(node.id).error = Some(errno);
            return Err(Errno::INPROGRESS.into());
        }
        link => link?,
    };
    let socket = guest.change_socket(node.id);
    socket.local = socket.local.take().map(|_| local);
    (socket.link, socket.remote) = (link, Some(remote));
    guest.stir(node.id);
    refuse_if(is_slow, Errno::INPROGRESS).map(|()| 0)
}

pub fn shut_down(guest: &mut Guest) -> Call {
    let ((node, socket), how) = (first(guest)?, guest.int(1)?);
    refuse_if(how > 2, Errno::INVAL)?;
    if let Link::Listening(_) = socket.link {
        guest.close_socket(node.id);
        guest.change_socket(node.id).link = Link::None;
    } else {
        refuse_if(socket.remote.is_none() && socket.family != UNIX, Errno::NOTCONN)?;
        let own = guest.change_socket(node.id);
        own.has_ended |= how != 1;
        own.has_shut_down |= how != 0;
    }
    if let (&Link::Local(other), 1..) = (&socket.link, how)
        && socket.kind != DATAGRAM
        && guest.socket(other).is_some()
    {
        guest.change_socket(other).has_ended = true;
        guest.stir(other);
    }
    guest.stir(node.id);
    Ok(0)
}

impl Guest {
    /// Its address. A socket of the internet that has none is given a port.
    pub(super) fn bind_somewhere(&mut self, id: Id, socket: &Socket) -> Bytes {
        match &socket.local {
            Some(local) => local.clone(),
            None if socket.family == UNIX => address::any(UNIX),
            None => {
                let local = self.pick_port(address::any(socket.family));
                self.change_socket(id).local.insert(local).clone()
            }
        }
    }

    /// The socket of this process that `from` reaches at `target`, among those that `fit`.
    pub(super) fn bound_to(
        &mut self,
        from: &Socket,
        target: &Bytes,
        fit: fn(&Socket) -> bool,
    ) -> Call<Option<Id>> {
        let path = address::path(target)
            .filter(|_| from.family == UNIX)
            .map(|text| Path { from: None, text });
        let file = path.map(|path| self.find(&path, Follow::Always)).transpose()?;
        file.iter().try_for_each(|file| self.permit(file, WRITE))?;
        for (id, other) in self.sockets() {
            let is_alike =
                other.kind == from.kind && (other.family == UNIX) == (from.family == UNIX);
            let Some(local) = other.local.as_ref().filter(|_| is_alike && fit(&other)) else {
                continue;
            };
            let is_it = match &file {
                Some(file) => other.file == Some(file.id),
                None if from.family == UNIX => self.is_same(target, local)?,
                None => self.reaches((from.family, target), (other.family, local))?,
            };
            if is_it {
                return Ok(Some(id));
            }
        }
        Ok(None)
    }

    /// Whether a peer that is still to come may be what listens at `remote`.
    pub(super) fn may_be_peer(&self, remote: &Bytes) -> bool {
        let path = address::path(remote).unwrap_or_default();
        let is_system =
            |start: &&str| path.known().is_some_and(|it| it.starts_with(start.as_bytes()));
        !SYSTEM_SOCKETS.iter().any(is_system)
    }

    fn reach(&mut self, id: Id, socket: &Socket, local: &Bytes, remote: &Bytes) -> Call<Link> {
        let takes =
            |other: &Socket| other.kind == DATAGRAM || matches!(other.link, Link::Listening(_));
        let found = attempt(self.bound_to(socket, remote, takes))?;
        let refusal = Failure::from(found.err().unwrap_or(Errno::CONNREFUSED));
        match found.ok().flatten().and_then(|other| Some((other, self.socket(other)?))) {
            Some((other, _)) if socket.kind == DATAGRAM => Ok(Link::Local(other)),
            Some((other, listener)) => {
                let new = Socket { link: Link::Local(id), ..listener.accepted(local.clone()) };
                Ok(Link::Local(self.queue_connection(other, new)))
            }
            None if socket.family == UNIX && !self.may_be_peer(remote) => Err(refusal),
            None if socket.kind == DATAGRAM => {
                let has_peer = socket.family != UNIX || self.world.inputs.peer(0).is_some();
                if has_peer { Ok(Link::None) } else { Err(refusal) }
            }
            None => {
                let Some(message) = self.next_peer(remote.clone())? else {
                    self.note_no_peers();
                    return Err(refusal);
                };
                let own = self.change_socket(id);
                *own = own.clone().with(message);
                Ok(Link::Outside(PATIENCE))
            }
        }
    }
}
