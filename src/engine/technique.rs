//! The one interface through which anything may change which paths a worker walks.

use std::any::Any;

use super::frontier::Frontier;
use super::path::Path;
use super::search::Site;
use crate::expr::{Marks, Value};
use crate::machine::{Cause, Ending, Machine, Observer, Step, Stop};
use crate::trail::NodeId;

/// What is to become of the running path.
pub enum Advice {
    Run,
    /// It goes back to the searcher, if another path can run.
    Defer,
    /// It goes to this technique's [`Technique::holds`].
    Hold,
    /// It can do nothing that other paths have not done, or will not do. `safe` rests on this.
    Covered,
}

/// A technique's wish to see each step of the running path, which takes it off the fast path.
pub struct Watch<'a> {
    pub observer: &'a mut dyn Observer,
    /// The most steps before the slice is looked at again.
    pub most_steps: u64,
    /// What a step costs, in [units of work](crate::tuning).
    pub step_cost: u64,
}

/// A fork that is about to be made. The machine stands before the instruction, on neither side.
pub struct Forking<'a> {
    /// The side that will wait. It starts as a copy of the running path.
    pub other: &'a mut Path,
    /// Whether some technique will hold that side.
    pub is_held: bool,
    /// What is asked, and which answer that side has.
    pub condition: Value,
    pub side: bool,
}

/// Every method has a default that does nothing, and they are listed in the order of a path's life.
/// Where only one technique can have its way, that is the first of the worker's to ask.
///
/// What a technique knows of one path goes in a [`Note`](super::Note).
pub trait Technique: Any {
    /// The running path is about to run on: after a switch, a fork, a stop, or an observer's pause.
    fn inspects(&mut self, _: &mut Frontier) -> Advice {
        Advice::Run
    }

    /// If it gives an observer, the techniques after it lose track of the path.
    fn watches(&mut self, _: &mut Machine, _: &Path) -> Option<Watch<'_>> {
        None
    }

    /// The path has run so many steps. True if this technique's observer has paused it.
    fn ran(&mut self, _: &mut Frontier, _steps: u64) -> bool {
        false
    }

    /// The path has stopped, and not ended: at a fork, at a lazy value, or at a call, return or
    /// other place that was [intercepted](crate::os::Guest::intercept). True if the technique has
    /// moved it on, in place of the engine. An error ends the path.
    fn handles(&mut self, _: &mut Frontier, _: &Stop) -> Step<bool> {
        Ok(false)
    }

    /// Whether it will hold the other side of the fork that the running path has come to.
    fn will_hold(&mut self, _: &mut Frontier, _: Cause) -> bool {
        false
    }

    fn forks(&mut self, _: &mut Frontier, _: Forking) {}

    /// Takes charge of a waiting path. It must come back through [`Technique::successor`],
    /// [`Frontier::offer`] or [`Frontier::join`]: until then it is open, and there is no verdict.
    fn holds(&mut self, _: &mut Frontier, _: NodeId, _: Site) {}

    /// While it does, the searcher is not asked.
    fn is_holding(&self) -> bool {
        false
    }

    /// The held path to go on with, now that the running one has ended or is held too. It is asked
    /// while it is holding.
    fn successor(&mut self) -> Option<NodeId> {
        None
    }

    /// Another path has taken the place of one that has ended or is held.
    fn resumed(&mut self, _: &mut Frontier) {}

    /// The path goes where this technique cannot follow: another has taken it over, or it leaves
    /// the worker. It need not be the running one.
    fn loses(&mut self, _: &mut Machine, _: &mut Path) {}

    /// The running path is about to end so. True if the technique has taken it back instead.
    fn retries(&mut self, _: &mut Frontier, _: &Ending) -> bool {
        false
    }

    fn ends(&mut self, _: &mut Frontier, _: &Ending) {}

    /// The slice has covered something that nothing had.
    fn covered_new(&mut self) {}

    /// A slice is over, and the path for the next is in place.
    fn tidies(&mut self, _: &mut Frontier) {}

    /// Its own [work](crate::tuning) so far.
    fn spent(&self) -> u64 {
        0
    }

    /// Lists the terms that it holds.
    fn mark(&self, _: &mut Marks) {}
}
