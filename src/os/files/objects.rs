//! The files that are in no folder and hold no bytes of their own: sockets, counters, timers, signals
//! and `epoll` instances.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use super::{Body, Buffer, Channel, Description, Id, Node, events, flags};
use crate::expr::{Marks, Roots};
use crate::os::attributes::Type;
use crate::os::linux::Awaited;
use crate::os::{Bytes, Call, Errno, Guest, refuse_if};

/// What an `epoll` instance is to report of one description.
#[derive(Clone, PartialEq, Eq)]
pub struct Watch {
    pub file: Id,
    pub events: u32,
    pub data: u64,
    /// False from an edge's report until the next edge.
    pub is_armed: bool,
}

/// By descriptor and slot.
pub type Watches = BTreeMap<(u64, usize), Watch>;

#[derive(Clone, PartialEq, Eq)]
pub struct Message {
    pub bytes: Bytes,
    /// The sender's address.
    pub from: Bytes,
    /// The index of the input that it is.
    pub peer: Option<usize>,
}

/// Where a socket leads.
#[derive(Clone, Default, PartialEq, Eq)]
pub enum Link {
    #[default]
    None,
    /// With the connections that have yet to be accepted.
    Listening(VecDeque<Node>),
    Local(Id),
    /// To a declared peer, which closes when it has been asked for more this many times.
    Outside(u8),
    /// The other end has been closed.
    Broken,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Socket {
    pub family: u64,
    pub kind: u64,
    pub link: Link,
    pub local: Option<Bytes>,
    pub remote: Option<Bytes>,
    /// An answer comes from there.
    pub last_addressee: Option<Bytes>,
    /// The file that a Unix socket is bound to.
    pub file: Option<Id>,
    pub inbox: VecDeque<Message>,
    /// Whether nothing more will come, and whether nothing more may be sent.
    pub has_ended: bool,
    pub has_shut_down: bool,
    pub is_reset: bool,
    pub error: Option<Errno>,
    /// By level and name.
    pub options: BTreeMap<(u64, u64), [u64; 2]>,
}

impl Roots for Socket {
    fn mark(&self, marks: &mut Marks) {
        [&self.local, &self.remote, &self.last_addressee].iter().for_each(|it| it.mark(marks));
        self.inbox.iter().flat_map(|it| [&it.bytes, &it.from]).for_each(|it| it.mark(marks));
    }
}

const GREATEST_COUNT: u64 = u64::MAX - 1;

impl Guest {
    pub(in crate::os) fn open_object(&mut self, body: Body, flags: u64) -> Call {
        self.free_descriptor(0)?;
        let attributes = self.own_attributes(Type::Anonymous, 0o600);
        let node = self.tree().make_apart(attributes, body);
        self.attach(node, Channel::Object, flags | flags::READ_WRITE)
    }

    pub(in crate::os) fn set_body(&mut self, object: &Node, new: Body) {
        self.tree().body_mut(object.id).into_iter().for_each(|body| *body = new.clone());
    }

    pub(in crate::os) fn watches(&self, instance: &Node) -> Rc<Watches> {
        match self.process.tree.body(instance.id) {
            Some(Body::Watches(watches)) => watches.clone(),
            _ => Rc::default(),
        }
    }

    /// Changes each instance that has a watch that is `meant`.
    fn revise_watches(
        &mut self,
        is_meant: impl Fn(usize, &Watch) -> bool,
        revise: impl Fn(&mut Watches),
    ) {
        for open in self
            .process
            .descriptors
            .clone()
            .descriptions()
            .filter(|it| it.channel == Channel::Object)
        {
            let mut watches = self.watches(&open.node);
            if watches.iter().any(|(key, watch)| is_meant(key.1, watch)) {
                revise(Rc::make_mut(&mut watches));
                self.set_body(&open.node, Body::Watches(watches));
            }
        }
    }

    /// Something has happened to a file that counts as an edge.
    pub(in crate::os) fn stir(&mut self, file: Id) {
        self.revise_watches(
            |_, watch| watch.file == file && !watch.is_armed,
            |watches| watches.values_mut().for_each(|watch| watch.is_armed |= watch.file == file),
        );
    }

    /// The description in `slot` has lost its last descriptor.
    pub(super) fn retire(&mut self, slot: usize, open: &Description) {
        self.revise_watches(
            |other, _| other == slot,
            |watches| watches.retain(|key, _| key.1 != slot),
        );
        match (&open.channel, self.process.tree.body(open.node.id)) {
            (Channel::Socket, _) => self.close_socket(open.node.id),
            (Channel::Pipe, _) => self.stir(open.node.id),
            (_, Some(Body::Expirations(_))) => self.delete_timer_of(&open.node),
            _ => {}
        }
    }

    /// Of all but an `epoll` instance.
    pub(in crate::os) fn object_events(&self, object: &Node) -> u16 {
        let (has_news, has_room) = match self.process.tree.body(object.id) {
            Some(&Body::Counter { count, .. }) => (count > 0, count < GREATEST_COUNT),
            Some(&Body::Expirations(count)) => (count > 0, false),
            Some(&Body::Signals(set)) => (self.has_signal(set), false),
            _ => (false, false),
        };
        u16::from(has_news) * events::IN + u16::from(has_room) * events::OUT
    }

    fn wait_for_object(&mut self, open: &Description) -> Call {
        refuse_if(open.has(flags::NONBLOCK), Errno::AGAIN)?;
        Err(self.wait(Awaited::Files))
    }

    pub(super) fn read_object(&mut self, open: &Description, buffers: &[Buffer]) -> Call {
        self.check_unshared(open.node.id, false)?;
        let (body, room) = (self.process.tree.body(open.node.id).cloned(), self.total(buffers));
        let size = if let Some(Body::Signals(_)) = body { 128 } else { 8 };
        refuse_if(self.at_most(room, size)? < size, Errno::INVAL)?;
        let (count, left) = match body {
            Some(Body::Counter { count: 0, .. } | Body::Expirations(0)) => {
                return self.wait_for_object(open);
            }
            Some(Body::Counter { count, is_semaphore }) => {
                let taken = if is_semaphore { 1 } else { count };
                (taken, Body::Counter { count: count - taken, is_semaphore })
            }
            Some(Body::Expirations(count)) => (count, Body::Expirations(0)),
            Some(Body::Signals(set)) => {
                let Some(record) = self.signal_record(set) else {
                    return self.wait_for_object(open);
                };
                return self.scatter(buffers, &record);
            }
            _ => return Err(Errno::INVAL.into()),
        };
        self.set_body(&open.node, left);
        self.scatter(buffers, &count.to_le_bytes().to_vec().into())
    }

    pub(super) fn write_object(&mut self, open: &Description, bytes: &Bytes) -> Call {
        self.check_unshared(open.node.id, false)?;
        let (Some(&Body::Counter { count, is_semaphore }), 8..) =
            (self.process.tree.body(open.node.id), bytes.len())
        else {
            return Err(Errno::INVAL.into());
        };
        let more = self.machine.assemble(&bytes.bytes(0..8).collect::<Vec<_>>());
        let more = self.machine.concretize(more, "count of an eventfd")?;
        refuse_if(more > GREATEST_COUNT, Errno::INVAL)?;
        if more > GREATEST_COUNT - count {
            return self.wait_for_object(open);
        }
        self.set_body(&open.node, Body::Counter { count: count + more, is_semaphore });
        self.stir(open.node.id);
        Ok(8)
    }
}
