//! Whether an access stays in the object that its pointer came from.
//!
//! Compilers fold constants into addresses, so the constant of a site may lie in a neighbour of its
//! object. But a site is about one object. If it can land both inside a variable and outside, one
//! of the two is wrong. An unknown index shows that in one question, and a loop when it crosses the
//! edge.

use serde::{Deserialize, Serialize};

use super::objects::{Home, Rivals, Span};
use super::sites::SiteId;
use super::{Either, Meaning, Tag};
use crate::expr::Value;
use crate::isa::{BinaryOp, Values};
use crate::machine::access::Status;
use crate::machine::{Access, Cause, Fault, Kind, Machine, Object, Reason, Step, Stop, Touch};
use crate::text::bytes;

/// How many variables are tried as the object of an unknown address.
const MOST_CANDIDATES: usize = 16;
/// An access this close to its block is in the gap around it, where the heap's own check sees it.
const NEAR_BLOCK: u64 = 64;
const PLAUSIBLE: u64 = 1 << 48;

/// That the address in a register at an instruction is meant for one variable. A single input may
/// not show that, so it is stored with the test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proof {
    pub pc: u64,
    pub register: u8,
    pub start: i64,
    pub size: u64,
}

#[derive(Clone, Copy)]
pub struct Reach {
    pub address: Value,
    pub length: Value,
    pub access: Access,
    /// Whether it is a load of an aligned word, of which the code may ignore a part.
    pub has_slack: bool,
}

impl Machine {
    pub fn assume_proof(&mut self, proof: Option<Proof>) {
        self.core.shadows.sites.given = proof;
    }

    /// The one of an either's origins that holds on this path.
    pub(super) fn settle_origin(&mut self, mut origin: Tag) -> Step<Tag> {
        while let Meaning::Either(index) = origin.meaning() {
            let Either { condition, origins } = self.core.shadows.eithers.items[index];
            let condition = self.unmerge(Value::Term(condition))?;
            origin = origins[usize::from(self.decide(condition)?)];
        }
        Ok(origin)
    }

    /// Returns the origin that holds on this path.
    pub(super) fn check_origin(&mut self, tag: Tag, reach: Reach) -> Step<Tag> {
        let origin = self.settle_origin(self.core.shadows.unpack(tag).origin)?;
        match origin.meaning() {
            Meaning::Block(index) => self.check_block(index, reach)?,
            Meaning::Claim(index) => {
                let claim = self.core.shadows.claims.items[index];
                match claim.is_live(&self.core.calls, self.hart().depth) {
                    true => self.check_site(claim.site, claim.base, reach)?,
                    false => self.check_returned(claim.site, claim.base, reach)?,
                }
            }
            _ => {}
        }
        Ok(origin)
    }

    /// Programs move their pointers to where `realloc` has moved the block, by the distance between
    /// the two. So the origin of a freed block says nothing.
    fn check_block(&mut self, index: usize, reach: Reach) -> Step {
        let Some(&block) = self.heap.blocks.get(index).filter(|block| !block.freed) else {
            return Ok(());
        };
        let (first, last) = (block.start - NEAR_BLOCK, block.span().end + NEAR_BLOCK);
        if reach.address.known().is_some_and(|address| (first..=last).contains(&address)) {
            return Ok(());
        }
        let is_near = self.solver.terms.is_within(reach.address, first, last);
        if !self.checks.has(Kind::HeapOverflow) || !self.can_fail(is_near, reach)? {
            return Ok(());
        }
        let is_wild =
            self.solver.terms.binary(BinaryOp::ULess, Value::Known(PLAUSIBLE), reach.address);
        self.prefer(is_wild);
        let address = self.solver.example(reach.address);
        let (size, offset) = (self.solver.example(block.size), address.wrapping_sub(block.start));
        let what = self.describe(reach.access, reach.length);
        let detail =
            format!("{what}, at offset {} of a heap block of {}", offset as i64, bytes(size));
        Err(self.at_block(Fault::new(Kind::HeapOverflow, None, detail), index, address).into())
    }

    /// Whether this is the path on which `holds` is false for an access of at least one byte.
    fn can_fail(&mut self, holds: Value, reach: Reach) -> Step<bool> {
        let terms = &mut self.solver.terms;
        let (fails, is_access) = (terms.not(holds), terms.is_nonzero(reach.length));
        let fails = terms.binary(BinaryOp::And, fails, is_access);
        self.decide(fails)
    }

    fn check_returned(&mut self, site: SiteId, base: u64, reach: Reach) -> Step {
        // With several stacks, a call that the shadow stack has dropped may yet go on.
        let is_own = self.hart().stack.contains(&base) && self.stacks_at(base) == 1;
        if !is_own || self.hart().has_unwound || !self.checks.has(Kind::UseAfterReturn) {
            return self.check_site(site, base, reach);
        }
        if !self.can_fail(Value::ZERO, reach)? {
            return Ok(());
        }
        let at = self.solver.example(reach.address).wrapping_sub(base) as i64;
        let site = &self.core.shadows.sites[site];
        let object = site.home.variable_at(at).or(site.evidence.named).or(site.home.whole());
        let (home, object) = (site.home.clone(), object.unwrap_or(Span { start: at, size: 0 }));
        Err(self.object_fault(Kind::UseAfterReturn, &home, object, at, reach).into())
    }

    pub(super) fn check_site(&mut self, id: SiteId, base: u64, reach: Reach) -> Step {
        let site = &self.core.shadows.sites[id];
        if site.object.is_none() {
            self.footprint.note(|| Touch::Lessons);
        }
        let is_admitted = |at: u64, length| site.window.holds(at.wrapping_sub(base), length);
        if reach.address.known().zip(reach.length.known()).is_some_and(|(at, n)| is_admitted(at, n))
        {
            return Ok(());
        }
        let kind = match site.home {
            Home::Frame(..) => Kind::StackBufferOverflow,
            Home::Module(..) => Kind::GlobalOverflow,
        };
        let (known, is_doubtful) = (site.object.or(self.hart().lessons.of(id)), site.is_doubtful);
        let reach = Reach { address: self.unmerge(reach.address)?, ..reach };
        let example = self.solver.example(reach.address);
        if !self.checks.has(kind) || (is_doubtful && self.modules.containing(example).is_none()) {
            return Ok(());
        }
        let lazy = reach.address.term().filter(|&term| self.solver.terms.is_lazy(term));
        let object = match known {
            Some(object) => object,
            // What is found out about a site holds for all paths, so it must come from a real one.
            None if self.is_widened => return Err(Reason::Concretized("address".into()).into()),
            None if let Some(term) = lazy => return Err(Stop::Needs(term, Cause::Test)),
            None => match self.bind(id, base, reach)? {
                Some(object) => object,
                None => return Ok(()),
            },
        };
        if self.core.shadows.sites[id].object.is_none() {
            self.core.hart.lessons.learn(id, object);
            self.core.shadows.sites.open(id, object);
        }
        let is_inside = self.is_inside(object, base, reach);
        if !self.can_fail(is_inside, reach)? {
            return Ok(());
        }
        self.overflow(id, kind, object, base, reach)
    }

    fn is_inside(&mut self, object: Span, base: u64, reach: Reach) -> Value {
        let (start, terms) = (base.wrapping_add_signed(object.start), &mut self.solver.terms);
        let (first, last) = match reach.length {
            Value::Known(length) if reach.has_slack => {
                (start & !(length - 1), start + object.size - 1)
            }
            Value::Known(length) if length > object.size => return Value::ZERO,
            Value::Known(length) => (start, start + object.size - length),
            length => {
                let end = Value::Known(start + object.size);
                let room = terms.subtract(end, reach.address);
                let is_longer = terms.binary(BinaryOp::ULess, room, length);
                let fits = terms.not(is_longer);
                let starts_inside = terms.is_within(reach.address, start, start + object.size);
                return terms.binary(BinaryOp::And, starts_inside, fits);
            }
        };
        terms.is_within(reach.address, first, last)
    }

    /// An access that the mappings do not allow is reported as that, when it is carried out.
    fn overflow(&mut self, id: SiteId, kind: Kind, object: Span, base: u64, reach: Reach) -> Step {
        let start = base.wrapping_add_signed(object.start);
        let end = start + object.size;
        let mapping = self.mapping(start).0;
        if let (Value::Term(_), Value::Known(length)) = (reach.address, reach.length) {
            self.confine(reach.address, length, reach.access)?;
            self.prefer_outside(id, object, base, reach);
        }
        let address = self.solver.example(reach.address);
        if let Status::Faults(Kind::InvalidAccess) = self.extent(address, reach.access).status {
            return Ok(());
        }
        // The longest overflow is the likeliest to crash the real program too.
        if reach.length.term().is_some() {
            let most = self.solver.range(reach.length).high.min(mapping.end - start);
            let is_most = self.solver.terms.equals(reach.length, most);
            self.prefer(is_most);
        }
        let first_bad = if (start..end).contains(&address) { end } else { address };
        let site = &self.core.shadows.sites[id];
        let is_found_out = site.object.is_some() && site.evidence.rivals != Rivals::None;
        let (pc, register, Span { start, size }) = (site.pc, site.register.index() as u8, object);
        let (home, at) = (site.home.clone(), first_bad.wrapping_sub(base) as i64);
        let proof = is_found_out.then_some(Proof { pc, register, start, size });
        Err(Fault { proof, ..self.object_fault(kind, &home, object, at, reach) }.into())
    }

    /// Leans to a witness just past the object. If that object was a guess, then to one in no
    /// variable, which is wrong whichever is meant.
    fn prefer_outside(&mut self, id: SiteId, object: Span, base: u64, reach: Reach) {
        let site = &self.core.shadows.sites[id];
        let is_guess = !(site.evidence.is_start && site.evidence.named == Some(object));
        let after = std::iter::successors(Some(object), |it| site.home.variable_at(it.end()));
        let end =
            after.take(if is_guess { MOST_CANDIDATES } else { 1 }).last().unwrap_or(object).end();
        let (end, length) = (base.wrapping_add_signed(end), self.solver.example(reach.length));
        let is_next = self.solver.terms.is_within(reach.address, end + 1 - length, end + 7);
        self.prefer(is_next);
    }

    fn object_fault(
        &mut self,
        kind: Kind,
        home: &Home,
        object: Span,
        at: i64,
        reach: Reach,
    ) -> Fault {
        let (name, size, offset) = (home.name(object), object.size, at.wrapping_sub(object.start));
        let what = self.describe(reach.access, reach.length);
        let which = match (&name, home) {
            (Some(name), _) => format!("`{name}`"),
            (None, Home::Frame(..)) => "the variables of a frame".into(),
            (None, Home::Module(..)) => "a global".into(),
        };
        let after = if kind == Kind::UseAfterReturn { ", whose call has returned" } else { "" };
        let detail = format!("{what}, at offset {offset} of {which} ({}){after}", bytes(size));
        Fault { object: Some(Object { name, size, offset }), ..Fault::new(kind, None, detail) }
    }

    /// A replay takes a site's object on trust, so a path that may be unreal keeps it to itself.
    fn prove_site(&mut self, id: SiteId, object: Span) {
        if !self.has_gaps {
            self.core.shadows.sites.prove(id, object);
        }
    }

    /// The object of a site that has none yet. None if this access does not show it.
    fn bind(&mut self, id: SiteId, base: u64, reach: Reach) -> Step<Option<Span>> {
        let site = &self.core.shadows.sites[id];
        let (home, evidence) = (site.home.clone(), site.evidence);
        if let Value::Term(address) = reach.address {
            let range = self.solver.range(reach.address);
            let relative = |address: u64| address.min(PLAUSIBLE).wrapping_sub(base) as i64;
            let reached = relative(range.low)..relative(range.high) + 1;
            let candidates: Vec<Span> = home.variables(reached).map(Span::of).collect();
            if self.solver.terms.is_lazy(address) {
                let needs = Stop::Needs(address, Cause::Test);
                return if candidates.is_empty() { Ok(None) } else { Err(needs) };
            }
            if let Some(object) = self.bind_unknown(id, base, reach, candidates) {
                return Ok(Some(object));
            }
        }
        let [address, length] = [reach.address, reach.length].map(|it| self.solver.example(it));
        let at = address.wrapping_sub(base) as i64;
        let mut landing = home.variable_at(at);
        let word = Span { start: at, size: length };
        let is_split = reach.has_slack && landing.is_none_or(|it| it.end() < word.end());
        if (length == 0 && reach.length.known().is_some())
            || (is_split && home.variables(at..word.end()).next().is_some())
        {
            return Ok(None);
        }
        let start = evidence.named.filter(|_| evidence.is_start);
        if let Some(named) = start.filter(|named| named.contains(at)) {
            self.prove_site(id, named);
            return Ok(start);
        }
        // Nothing is indexed that has room for one element only.
        if reach.length.known().is_some() && start.is_some_and(|named| named.size > length) {
            landing = landing
                .filter(|variable| variable.size > length || variable.start != at || length > 8);
        }
        let is_in_frame = |at| home.whole().is_some_and(|whole| whole.contains(at));
        Ok(match (evidence.rivals, landing) {
            (Rivals::Before(before), _) if before.contains(at) => {
                home.variable_at(at).or(home.whole())
            }
            (Rivals::Before(_), _) => start,
            (_, Some(_)) => landing,
            _ if start.is_some() && home.nameless_at(at).is_none_or(|gap| gap.size <= 8) => start,
            _ if is_in_frame(at) || (is_in_frame(evidence.constant) && at < 0) => home.whole(),
            _ => {
                self.core.shadows.sites.open(id, home.gap_at(at));
                None
            }
        })
    }

    /// Which of `candidates` an unknown address is meant for. None if it reaches none that it may be.
    fn bind_unknown(
        &mut self,
        id: SiteId,
        base: u64,
        reach: Reach,
        mut candidates: Vec<Span>,
    ) -> Option<Span> {
        let site = &self.core.shadows.sites[id];
        let (home, evidence) = (site.home.clone(), site.evidence);
        let can_reach = |machine: &mut Self, part: Span| {
            let start = base.wrapping_add_signed(part.start);
            let is_there =
                machine.solver.terms.is_within(reach.address, start, start + part.size - 1);
            machine.is_surely_possible(is_there)
        };
        let start = evidence.named.filter(|named| evidence.is_start && candidates.contains(named));
        if let Some(named) = start.filter(|&named| can_reach(self, named)) {
            self.prove_site(id, named);
            return start;
        }
        if matches!(evidence.rivals, Rivals::Before(before) if !can_reach(self, before)) {
            return None;
        }
        let at = self.solver.example(reach.address).wrapping_sub(base) as i64;
        if let Some(landing) = home.variable_at(at) {
            let is_inside = self.is_inside(landing, base, reach);
            let is_outside = self.solver.terms.not(is_inside);
            if !self.is_possible(is_outside) {
                return Some(landing);
            }
        }
        // A folded constant mostly lies below its object. Of those, the most fully reached wins.
        candidates.sort_by_key(|it| {
            (it.end() <= evidence.constant, it.start.abs_diff(evidence.constant))
        });
        candidates.truncate(MOST_CANDIDATES);
        candidates.retain(|&it| can_reach(self, it));
        let mut coverage = |object: &Span| {
            let size = object.size.div_ceil(4);
            let quarters = (object.start..object.end()).step_by(size as usize);
            quarters.filter(|&start| can_reach(self, Span { start, size })).count() as u64 * size
        };
        let object = candidates.into_iter().rev().max_by_key(|it| coverage(it))?;
        self.prove_site(id, object);
        Some(object)
    }
}
