//! What one path has skipped, and what it has found that it needs.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use crate::engine::{Note, Notes, Path};
use crate::machine::{Machine, Reason};
use crate::trail::NodeId;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Part {
    /// Each call of the function at this address.
    Function(u64),
    /// The branch at this address, up to its post-dominator, each time that it would fork.
    Branch(u64),
}

/// Code that can be skipped as a whole, within the `call`th skipped call of a path.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Piece {
    pub call: u32,
    pub part: Part,
}

/// The leaves of the snapshots that no path can go back to any more.
#[derive(Clone, Default)]
pub struct Released(Rc<RefCell<Vec<NodeId>>>);

impl Released {
    pub fn snapshot(&self, leaf: NodeId, call: u32, function: usize) -> Snapshot {
        Snapshot { leaf, call, function, released: self.clone() }
    }

    pub fn pop(&self) -> Option<NodeId> {
        self.0.borrow_mut().pop()
    }
}

/// A leaf that holds a path as it was before a call. That path has the snapshot before this one.
pub struct Snapshot {
    pub leaf: NodeId,
    pub call: u32,
    pub function: usize,
    released: Released,
}

impl Drop for Snapshot {
    fn drop(&mut self) {
        self.released.0.borrow_mut().push(self.leaf);
    }
}

/// What outlasts going back to a snapshot. It is the paper's recovery cache: on the way forward,
/// each later call is at once run as far as it was needed before.
#[derive(Clone, Default, PartialEq, Eq)]
struct Demands {
    pieces: BTreeSet<Piece>,
    /// The calls before this one run in full.
    whole_below: u32,
}

/// The call that a recovery is in.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Inside {
    call: u32,
    depth: usize,
}

#[derive(Clone, Default)]
struct Chopped {
    calls: u32,
    latest: Option<Rc<Snapshot>>,
    inside: Option<Inside>,
    /// Whether it has passed over code since it last went back.
    has_gaps: bool,
    /// Heap blocks that count as freed because a piece may free them.
    doubtful: Vec<(u64, Piece)>,
    demands: Rc<Demands>,
}

/// What one path has skipped. It is empty on a path that has met no call to skip.
#[derive(Clone, Default)]
pub struct Record(Option<Rc<Chopped>>);

impl Note for Record {
    fn has_gaps(&self) -> bool {
        self.0.as_ref().is_some_and(|chopped| chopped.has_gaps)
    }

    fn doubt(&self) -> Option<Reason> {
        self.0.as_ref().map(|_| Reason::Skipped)
    }

    fn waits_aside(&self) -> bool {
        self.recovery().is_some()
    }

    fn keeps_apart_from(&self, other: &Notes) -> bool {
        let address = |record: &Self| record.0.as_ref().map(Rc::as_ptr);
        address(self) != other.get().and_then(address)
    }
}

impl Record {
    pub(super) fn of(path: &mut Path) -> &mut Self {
        path.notes.edit()
    }

    fn change(&mut self) -> &mut Chopped {
        Rc::make_mut(self.0.get_or_insert_default())
    }

    pub(super) fn calls(&self) -> u32 {
        self.0.as_ref().map_or(0, |chopped| chopped.calls)
    }

    pub(super) fn latest(&self) -> Option<&Snapshot> {
        self.0.as_ref()?.latest.as_deref()
    }

    pub(super) fn begin_call(&mut self, snapshot: Option<Snapshot>) {
        let chopped = self.change();
        (chopped.calls, chopped.inside) = (chopped.calls + 1, None);
        chopped.latest = snapshot.map(Rc::new).or(chopped.latest.take());
    }

    pub(super) fn note_skip(&mut self) {
        if !self.has_gaps() {
            self.change().has_gaps = true;
        }
    }

    /// The function at `pc` is about to run, as part of the `call`th call.
    pub(super) fn enter(&mut self, call: u32, machine: &Machine) {
        if self.recovery().is_none() {
            self.change().inside = Some(Inside { call, depth: machine.hart().depth() });
        }
    }

    /// Notes whether the call that is being recovered has returned.
    pub(super) fn look_for_return(&mut self, machine: &Machine) {
        let inside = self.0.as_ref().and_then(|chopped| chopped.inside);
        if inside.is_some_and(|inside| machine.hart().depth() < inside.depth) {
            self.change().inside = None;
        }
    }

    /// The skipped call that the path is inside of.
    pub(super) fn recovery(&self) -> Option<u32> {
        Some(self.0.as_ref()?.inside?.call)
    }

    pub(super) fn may_skip(&self, piece: Piece) -> bool {
        self.0.as_ref().is_none_or(|chopped| {
            piece.call >= chopped.demands.whole_below && !chopped.demands.pieces.contains(&piece)
        })
    }

    pub(super) fn demand(&mut self, pieces: impl IntoIterator<Item = Piece>) {
        Rc::make_mut(&mut self.change().demands).pieces.extend(pieces);
    }

    pub(super) fn demand_all(&mut self) {
        let calls = self.calls();
        let demands = Rc::make_mut(&mut self.change().demands);
        demands.whole_below = calls.max(demands.whole_below + 1);
    }

    /// The record of a snapshot, with what `later` has learnt since.
    pub(super) fn informed_by(mut self, later: &Self) -> Self {
        self.change().demands = later.0.as_ref().map(|it| it.demands.clone()).unwrap_or_default();
        self
    }

    pub(super) fn doubt_block(&mut self, block: u64, piece: Piece) {
        self.change().doubtful.push((block, piece));
    }

    pub(super) fn doubts(&self) -> &[(u64, Piece)] {
        self.0.as_ref().map_or(&[], |chopped| &chopped.doubtful)
    }

    /// The blocks of [`Self::doubts`], each once.
    pub(super) fn doubtful_blocks(&self) -> impl Iterator<Item = u64> {
        self.doubts().iter().map(|&(block, _)| block).collect::<BTreeSet<_>>().into_iter()
    }
}
