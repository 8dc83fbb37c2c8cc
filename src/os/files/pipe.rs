//! Pipes, with both ends in the one process.

use super::{Body, Channel, Description, Node, Realm, flags};
use crate::machine::{PAGE, Signal};
use crate::os::attributes::{Attributes, Type};
use crate::os::linux::Awaited;
use crate::os::{Bytes, Call, Errno, Guest, refuse_if};

pub const CAPACITY: u64 = 16 * PAGE;

/// Those of `poll`.
pub mod events {
    pub const IN: u16 = 0x41;
    pub const URGENT: u16 = 0x2;
    pub const OUT: u16 = 0x104;
    pub const ERROR: u16 = 0x8;
    pub const HANG_UP: u16 = 0x10;
    pub const NO_MORE: u16 = 0x2000;
    pub const INVALID: u16 = 0x20;
}

impl Guest {
    pub(in crate::os) fn own_attributes(&self, kind: Type, mode: u32) -> Attributes {
        Attributes::new(kind, mode, self.date()).owned_by(&self.world.host.user)
    }

    /// The descriptors for reading and for writing.
    pub(in crate::os) fn make_pipe(&mut self, flags: u64) -> Call<[u64; 2]> {
        self.free_descriptor(self.free_descriptor(0)? + 1)?;
        let attributes = self.own_attributes(Type::Pipe, 0o600);
        let node = self.tree().make_apart(attributes, Body::None);
        let reader = self.attach(node.clone(), Channel::Pipe, flags)?;
        Ok([reader, self.attach(node, Channel::Pipe, flags | flags::WRITE_ONLY)?])
    }

    fn has_end(&self, pipe: &Node, is_end: fn(&Description) -> bool) -> bool {
        self.process.descriptors.descriptions().any(|it| it.node.id == pipe.id && is_end(it))
    }

    pub(in crate::os) fn buffered(&self, pipe: &Node) -> Bytes {
        match self.process.tree.body(pipe.id) {
            Some(Body::Pipe(bytes)) => bytes.clone(),
            _ => Bytes::default(),
        }
    }

    fn set_buffered(&mut self, pipe: &Node, bytes: Bytes) -> Call<()> {
        self.tree().has_terms |= bytes.known().is_none();
        match self.tree().body_mut(pipe.id) {
            Some(body) => *body = Body::Pipe(bytes),
            None => self.change(pipe)?.body = Body::Pipe(bytes),
        }
        Ok(())
    }

    pub(super) fn open_pipe(&mut self, pipe: &Node, flags: u64) -> Call<Channel> {
        let (is_named, waits) = (pipe.id.realm != Realm::Apart, flags & flags::NONBLOCK == 0);
        let is_alone = match flags & flags::ACCESS {
            flags::READ_ONLY => waits && !self.has_end(pipe, Description::is_writable),
            flags::WRITE_ONLY => !self.has_end(pipe, Description::is_readable),
            flags::READ_WRITE => false,
            _ => return Err(Errno::INVAL.into()),
        };
        if is_named && is_alone {
            refuse_if(!waits, Errno::NXIO)?;
            return Err(self.wait(Awaited::Outsider("the other end of a named pipe")));
        }
        if !self.has_end(pipe, |it| it.channel == Channel::Pipe) && !self.buffered(pipe).is_empty()
        {
            self.set_buffered(pipe, Bytes::default())?;
        }
        Ok(Channel::Pipe)
    }

    /// What there is to read, once there is something or never will be.
    pub(super) fn await_pipe(&mut self, end: &Description) -> Call<Bytes> {
        let (bytes, has_writer) =
            (self.buffered(&end.node), self.has_end(&end.node, Description::is_writable));
        self.check_unshared(end.node.id, bytes.is_empty() && !has_writer)?;
        if bytes.is_empty() && has_writer {
            refuse_if(end.has(flags::NONBLOCK), Errno::AGAIN)?;
            return Err(self.wait(Awaited::Files));
        }
        Ok(bytes)
    }

    pub(super) fn drain_pipe(&mut self, pipe: &Node, count: u64) -> Call<()> {
        if self.buffered(pipe).len() as u64 + PAGE > CAPACITY {
            self.stir(pipe.id);
        }
        self.set_buffered(pipe, self.buffered(pipe).slice(count as usize..usize::MAX))
    }

    pub(super) fn fill_pipe(&mut self, end: &Description, bytes: &Bytes) -> Call {
        let (earlier, whole) = (self.done_so_far(), bytes.len() as u64);
        if !self.has_end(&end.node, Description::is_readable) {
            self.check_unshared(end.node.id, true)?;
            self.raise(Signal::PIPE);
            return refuse_if(earlier == 0, Errno::PIPE).map(|()| earlier);
        }
        self.check_unshared(end.node.id, false)?;
        let mut buffered = self.buffered(&end.node);
        let room = CAPACITY - buffered.len() as u64;
        // Up to a page is written whole or not at all.
        let done = if whole <= PAGE && whole > room { 0 } else { whole.min(earlier + room) };
        if done > earlier {
            buffered.append(&bytes.slice(earlier as usize..done as usize));
            self.set_buffered(&end.node, buffered)?;
            self.stir(end.node.id);
        }
        if done == whole {
            Ok(done)
        } else {
            self.wait_for_more(done, end.has(flags::NONBLOCK).then_some(0))
        }
    }

    pub(in crate::os) fn pipe_events(&self, end: &Description) -> u16 {
        let buffered = self.buffered(&end.node).len() as u64;
        let (reads, writes) = (end.is_readable(), end.is_writable());
        let states = [
            (reads && buffered > 0, events::IN),
            (reads && !self.has_end(&end.node, Description::is_writable), events::HANG_UP),
            (writes && buffered + PAGE <= CAPACITY, events::OUT),
            (writes && !self.has_end(&end.node, Description::is_readable), events::ERROR),
        ];
        states.into_iter().filter(|(holds, _)| *holds).map(|(_, event)| event).sum()
    }
}
