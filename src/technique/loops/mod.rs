//! Closing loops, so that a program with endless paths can be `safe`.
//!
//! A path stops at the head of each loop, and [forgets](forget) what is dead there. It is then
//! covered if it [repeats](repeats) a state that another path has had. Otherwise, once it has come
//! round, it is [widened](widen): what the loop changes becomes unknown, within [invariants] that
//! are guessed. If every way round then leads back into that state, it stands for any number of
//! turns.
//!
//! Both steps only add states. So a fault may be false, and a guess that leads to one is taken back:
//! the paths below it are *superseded*, and one starts again from its snapshot.

mod affine;
mod forget;
mod heads;
mod invariants;
mod repeats;
mod scope;
mod sketch;
mod widen;

use std::ops::AddAssign;
use std::rc::Rc;

use hashbrown::HashMap;
use serde::Serialize;

use crate::engine::{Advice, Frontier, Technique};
use crate::expr::{Marks, Roots, TermId};
use crate::machine::{Cause, Checks, Ending, Kind, Reason, Step, Stop};
use crate::os::Guest;
use crate::tuning::TUNING;
use forget::Forgetter;
use heads::Heads;
use repeats::Keys;
use scope::{Anchor, Scope, Trace};
use sketch::Sketch;
use widen::{Guess, Names, Outcome, Widening};

#[derive(Clone, Copy, Default, Serialize)]
pub struct Counts {
    /// Paths that came to a state that another had had.
    pub repeated: u64,
    /// Widened states, each guess counted, and the paths that came back into one.
    pub widened: u64,
    pub closed: u64,
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.repeated += other.repeated;
        self.widened += other.widened;
        self.closed += other.closed;
    }
}

#[derive(Default)]
pub struct Closer {
    heads: Heads,
    forgetter: Forgetter,
    keys: Keys,
    names: Names,
    /// By head: the visit at which a path is widened, if the first guesses there have failed.
    delays: HashMap<u64, u64>,
    /// All that have a snapshot.
    anchors: Vec<Rc<Anchor>>,
    spent: u64,
    pub counts: Counts,
}

impl Closer {
    /// A leak rests on values that are dead, and an endless loop on which inputs are left.
    pub fn can_keep(checks: Checks) -> bool {
        !checks.has(Kind::Leak) && !checks.has(Kind::EndlessLoop)
    }

    pub fn new(guest: &mut Guest) -> Self {
        Self { forgetter: Forgetter::new(&mut guest.machine), ..Self::default() }
    }

    /// Not 0 once a path has been in a function with a loop.
    pub fn loops(&self) -> u64 {
        self.heads.count
    }

    fn anchor(&mut self, frontier: &mut Frontier, turns: u64, has_drawn: bool) -> Rc<Anchor> {
        self.anchors.push_mut(Rc::new(Anchor::new(frontier, turns, has_drawn))).clone()
    }

    fn sketch(&mut self, guest: &mut Guest) -> Step<Sketch> {
        self.spent += TUNING.cost.loop_head + self.forgetter.words() * TUNING.cost.sketched_word;
        self.forgetter.forget(guest).ok_or_else(|| Reason::MaxMemory.into())
    }

    /// The path stands at the head of a loop.
    fn arrive(&mut self, frontier: &mut Frontier, scope: &Rc<Scope>) -> Step {
        let sketch = Rc::new(self.sketch(&mut frontier.guest)?);
        let (head, drawn) = (frontier.guest.machine.hart().pc, frontier.guest.process.drawn());
        let before = Trace::of(frontier).visit(head, sketch.clone(), drawn);
        if let Some(own) = before.as_ref().and_then(|visit| visit.scope.clone()) {
            return self.come_round(frontier, &own, &sketch);
        }
        if self.keys.of(&frontier.guest, &sketch).is_some_and(|key| !scope.is_new(key)) {
            tracing::debug!(target: "loops", "a state repeats at {head:#x}");
            self.counts.repeated += 1;
            Trace::of(frontier).is_covered = true;
            return Ok(());
        }
        let delay = self.delays.get(&head).copied().unwrap_or(1);
        let due = before.filter(|it| it.turns + 1 >= delay && scope.depth < TUNING.loops.depth);
        if let Some(before) = due
            && let Some(guess) =
                Guess::between(&mut frontier.guest.machine, &before.sketch, &sketch)
        {
            let anchor = self.anchor(frontier, before.turns + 1, drawn > before.drawn);
            return self.widen(frontier, anchor, guess);
        }
        frontier.guest.machine.admit();
        Ok(())
    }

    /// The path stands at the anchor's snapshot.
    fn widen(&mut self, frontier: &mut Frontier, anchor: Rc<Anchor>, guess: Guess) -> Step {
        let (sketch, parent) =
            (self.sketch(&mut frontier.guest)?, Trace::of(frontier).scope.clone());
        let (machine, depth) =
            (&mut frontier.guest.machine, parent.as_ref().map_or(0, |it| it.depth));
        if let Some(term) = guess.needs(machine) {
            self.remember(frontier, term);
            return Ok(());
        }
        let widening = Widening::new(machine, &mut self.names, &anchor.hints, depth, sketch, guess);
        tracing::debug!(target: "loops", "widened at {:#x}: {widening}", anchor.head);
        self.counts.widened += 1;
        machine.admit();
        Trace::of(frontier).enter(Scope::new(parent, anchor, Some(widening)));
        Ok(())
    }

    /// The path is back at the head at which `scope` was widened.
    fn come_round(&mut self, frontier: &mut Frontier, scope: &Scope, now: &Sketch) -> Step {
        let machine = &mut frontier.guest.machine;
        let widening = scope.widening.as_ref().expect("a visit's scope is widened");
        widening.learn(machine, &scope.anchor.hints, false);
        match widening.compare(machine, now) {
            Outcome::Covered => {
                tracing::debug!(target: "loops", "the invariants hold at {:#x}", scope.anchor.head);
                self.counts.closed += 1;
                Trace::of(frontier).is_covered = true;
            }
            Outcome::Weaken(guess) if scope.anchor.may_guess() => {
                scope.supersede(frontier);
                return self.widen(frontier, scope.anchor.clone(), guess);
            }
            Outcome::Needs(term) => self.remember(frontier, term),
            Outcome::Weaken(_) | Outcome::Hopeless => {
                self.unroll(frontier, scope, "it changes too much")
            }
        }
        Ok(())
    }

    /// Something that was forgotten is needed after all. Everything starts again, and keeps it.
    fn remember(&mut self, frontier: &mut Frontier, needed: TermId) {
        let pc = frontier.guest.machine.hart().pc;
        tracing::debug!(target: "loops", "starting again: a forgotten value is needed at {pc:#x}");
        self.forgetter.keep(&frontier.guest.machine, needed);
        let scope = Trace::of(frontier).scope.clone().expect("nothing is forgotten outside one");
        let root = scope.chain().last().expect("it has itself");
        root.supersede(frontier);
        Trace::of(frontier).scope = Some(Scope::new(None, root.anchor.clone(), None));
    }

    /// Goes on from the scope's snapshot as it was, and widens its loop later from now on.
    fn unroll(&mut self, frontier: &mut Frontier, scope: &Scope, why: &str) {
        let Anchor { head, turns, .. } = *scope.anchor;
        tracing::debug!(target: "loops", "unrolling {head:#x} past {turns} turns: {why}");
        let delay = self.delays.entry(head).or_default();
        *delay = (*delay).max(turns.saturating_mul(TUNING.loops.unrolling));
        scope.supersede(frontier);
        frontier.guest.machine.admit();
    }

    /// Takes back the widening of the loop that has had the fewest turns. False if there is none.
    fn retreat(&mut self, frontier: &mut Frontier, why: &str) -> bool {
        let Some(scope) = Trace::of(frontier).scope.clone() else { return false };
        let youngest = scope.widened().min_by_key(|it| it.anchor.turns);
        youngest.inspect(|it| self.unroll(frontier, it, why)).is_some()
    }

    /// Guesses again, if the way to a fault has conditions that no guess has drawn on.
    fn refine(&mut self, frontier: &mut Frontier, scope: &Scope) -> bool {
        let machine = &mut frontier.guest.machine;
        let has_news = |it: &&Scope| {
            it.widening
                .as_ref()
                .is_some_and(|widening| widening.learn(machine, &it.anchor.hints, true))
        };
        let with_news: Vec<&Scope> = scope.widened().filter(has_news).collect();
        let Some(scope) = with_news.into_iter().find(|it| it.anchor.may_guess()) else {
            return false;
        };
        let guess = scope.widening.as_ref().expect("it has just learnt").afresh();
        scope.supersede(frontier);
        if self.widen(frontier, scope.anchor.clone(), guess).is_err() {
            frontier.guest.machine.admit();
        }
        true
    }

    /// Whether the witness may be an input that really comes this way, and soon. It is then moved
    /// to as few turns as it can be. If those have been unrolled in vain, it is moved far beyond.
    fn is_worth_a_replay(&mut self, frontier: &mut Frontier, scope: &Scope) -> bool {
        let (machine, tuning) = (&mut frontier.guest.machine, &TUNING.loops);
        let is_short = |it: &Scope| {
            let far = it.anchor.turns.saturating_mul(tuning.far);
            let goes_far = scope.depth == 1
                && it.anchor.turns >= tuning.unrolling
                && far.ilog2() < tuning.replayed_bits;
            let widening = it.widening.as_ref().filter(|_| !it.anchor.has_drawn);
            widening
                .is_some_and(|it| (goes_far && it.lengthen(machine, far)) || it.shorten(machine))
        };
        scope.widened().all(is_short)
    }
}

impl Technique for Closer {
    fn inspects(&mut self, frontier: &mut Frontier) -> Advice {
        let trace = Trace::of(frontier);
        if trace.is_covered || trace.scope.as_ref().is_some_and(|it| it.is_superseded()) {
            return Advice::Covered;
        }
        let is_widened = trace.scope.as_ref().is_some_and(|it| it.depth > 0);
        frontier.guest.machine.is_widened = is_widened;
        self.heads.look_around(&mut frontier.guest);
        Advice::Run
    }

    fn handles(&mut self, frontier: &mut Frontier, stop: &Stop) -> Step<bool> {
        let scope = Trace::of(frontier).scope.clone().unwrap_or_else(|| {
            let root = Scope::new(None, self.anchor(frontier, 0, false), None);
            Trace::of(frontier).scope.insert(root).clone()
        });
        match stop {
            Stop::Call if Sketch::can_show(&frontier.guest.machine) => {
                self.arrive(frontier, &scope)?
            }
            Stop::Needs(term, _) => self.remember(frontier, *term),
            Stop::Fork(fork) if fork.is_undecided() || fork.cause == Cause::Pick => {
                return Ok(self.retreat(frontier, "a widened value is too hard to follow"));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn retries(&mut self, frontier: &mut Frontier, ending: &Ending) -> bool {
        let Some(scope) = Trace::of(frontier).scope.clone() else { return false };
        match ending {
            Ending::Fault(fault) if frontier.guest.machine.checks.has(fault.kind) => {
                let widened = scope.widened().count();
                tracing::debug!(target: "loops", "{} behind {widened} widenings", fault.kind);
                self.refine(frontier, &scope)
                    || (!self.is_worth_a_replay(frontier, &scope)
                        && self.retreat(frontier, "no invariant rules out a fault"))
            }
            Ending::Incomplete(reason) => {
                self.spent += TUNING.cost.start;
                self.retreat(frontier, reason.name())
            }
            _ => false,
        }
    }

    fn ends(&mut self, Frontier { guest, .. }: &mut Frontier, ending: &Ending) {
        if matches!(ending, Ending::Fault(fault) if guest.machine.checks.has(fault.kind)) {
            tracing::debug!(target: "loops", "a path ends in a finding at {:#x}", guest.machine.hart().pc);
        }
    }

    /// Releases the snapshots that no path can go back to.
    fn tidies(&mut self, frontier: &mut Frontier) {
        for anchor in self.anchors.extract_if(.., |anchor| Rc::strong_count(anchor) == 1) {
            frontier.release(anchor.snapshot);
        }
    }

    fn spent(&self) -> u64 {
        self.spent
    }

    fn mark(&self, marks: &mut Marks) {
        self.forgetter.mark(marks);
        self.keys.mark(marks);
        self.anchors.iter().for_each(|anchor| anchor.hints.mark(marks));
    }
}
