//! `fork`, as far as a daemon or a forking server uses it.
//!
//! A state is one process. Exploration follows the child on one path and the parent on another, each
//! as if the other did not run. That is a real schedule until one of them waits for the other, or
//! looks at a pipe that they share, and so the path ends there as incomplete.

use std::rc::Rc;

use super::Calls;
use super::threads::{CHILD_CLEAR_TID, CHILD_SET_TID};
use crate::expr::{Domain, Value};
use crate::isa::{BinaryOp, Size};
use crate::os::files::{Channel, Id};
use crate::os::{Call, Errno, Guest, refuse_if, unsupported};

const SIGCHLD: u64 = 17;

pub const CALLS: Calls = &[("wait4", |guest| wait(guest, 2)), ("waitid", |guest| wait(guest, 3))];

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Family {
    /// Of a process that `fork` made.
    pub(super) parent: Option<u64>,
    has_child: bool,
    /// Whether it has made a session of its own or taken over a peer, and so expects no more of its
    /// parent.
    pub(super) is_independent: bool,
    /// The pipes and their kin that were open at a fork.
    shared: Vec<Id>,
}

impl Family {
    pub fn has_forked(&self) -> bool {
        self.parent.is_some() || self.has_child
    }

    fn has_relative(&self) -> bool {
        self.has_child || (self.parent.is_some() && !self.is_independent)
    }
}

fn wait(guest: &mut Guest, options: u8) -> Call {
    const NO_HANG: u64 = 1;
    refuse_if(!guest.process.family.has_child, Errno::CHILD)?;
    if options == 2 && guest.int(options)? & NO_HANG != 0 && guest.has_had_peer() {
        return Ok(0);
    }
    unsupported("waiting for a process of clone")
}

impl Guest {
    pub(super) fn family(&mut self) -> &mut Family {
        Rc::make_mut(&mut self.process.family)
    }

    pub(super) fn fork(&mut self, flags: u64, stack: u64) -> Call {
        if flags & !(CHILD_SET_TID | CHILD_CLEAR_TID) != SIGCHLD || stack != 0 {
            return unsupported("clone that starts another program");
        }
        if self.mappings_in(&(0..u64::MAX)).iter().any(|it| it.is_shared && it.may_write) {
            return unsupported("clone of a process with shared memory");
        }
        let told = (flags & CHILD_SET_TID != 0).then(|| self.argument(4)).transpose()?;
        let side = self.draw_word(Some("fork".into()), Domain::new(0, 1, 1))?;
        let is_parent = self.machine.compare(BinaryOp::Eq, side, Value::ONE)?;
        let open = self.process.descriptors.descriptions();
        let shared = open
            .filter(|it| matches!(it.channel, Channel::Pipe | Channel::Object | Channel::Socket));
        let shared = shared.map(|it| it.node.id).filter(|&id| !self.is_outward(id)).collect();
        let (parent, id) = (self.pid(), self.process.threads.latest + 1);
        self.threads().latest = id;
        if is_parent {
            (self.family().has_child, self.family().shared) = (true, shared);
            return Ok(id);
        }
        told.map_or(Ok(0), |address| self.put_fields(address, Size::Word, &[id]))?;
        let is_independent = self.holds_peer() || self.process.family.is_independent;
        *self.family() = Family { parent: Some(parent), has_child: false, is_independent, shared };
        self.threads().all.truncate(1);
        (self.threads().process, self.thread().id) = (id, id);
        self.process.timers = Rc::new(self.process.timers.inherited());
        Rc::make_mut(&mut self.process.identity).leave_group();
        Ok(0)
    }

    /// What comes of `doing` would depend on a process that is not followed.
    pub(super) fn check_no_relative(&self, doing: &str) -> Call<()> {
        match self.process.family.has_relative() && !self.has_had_peer() {
            true => unsupported(format!("{doing} beside a process of clone")),
            false => Ok(()),
        }
    }

    /// The process is about to use a file. `finds_nobody` if it has no other end here.
    pub(in crate::os) fn check_unshared(&self, file: Id, finds_nobody: bool) -> Call<()> {
        let family = &self.process.family;
        match family.shared.contains(&file) && (family.has_child || finds_nobody) {
            true => unsupported("a pipe or socket to a process of clone"),
            false => Ok(()),
        }
    }

    /// A run has only one path, so it cannot show what the parent goes on to do.
    pub(super) fn check_exit(&self) -> Call<()> {
        let family = &self.process.family;
        match self.world.host.is_live() && family.parent.is_some() && !family.is_independent {
            true => unsupported("clone of a process that is no daemon"),
            false => Ok(()),
        }
    }
}
