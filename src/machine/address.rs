//! Loads, stores and jumps at unknown addresses.
//!
//! First the addresses that fault are split off, so each such input is reported. What is left lies
//! in one extent of valid memory. There a load becomes a lookup term and a store a guarded write to
//! each candidate, so neither forks; only a load from among the input bytes is a case split. An
//! address with more candidates than one window holds is split into windows, and past a bound on
//! those the path is incomplete.

use std::ops::Range;

use num_integer::gcd;

use super::access::{Extent, Status};
use super::{Access, Byte, Cause, Kind, Machine, PAGE, Reason, Step};
use crate::expr::Value;
use crate::isa::{BinaryOp, Size, Values};

/// The most candidates of one load, and of one store.
const LOAD_WINDOW: u64 = 4096;
const STORE_WINDOW: u64 = 256;
/// The most candidates that a load is split over, one by one.
const CASE_SPLIT: usize = 256;
/// How many extents or windows one instruction is split into.
const MOST_SPLITS: u32 = 1024;
/// An address outside this range faults under any layout of memory.
const PLAUSIBLE: Range<u64> = PAGE..1 << 48;

/// Evenly spaced addresses.
#[derive(Clone, Copy)]
struct Progression {
    first: u64,
    step: u64,
    count: u64,
}

impl Progression {
    fn at(self, index: u64) -> u64 {
        self.first + index * self.step
    }

    fn covering(addresses: &[u64]) -> Self {
        let (first, last) = (addresses[0], addresses[addresses.len() - 1]);
        let step = addresses.iter().fold(0, |step, address| gcd(step, address - first)).max(1);
        Self { first, step, count: (last - first) / step + 1 }
    }
}

impl Machine {
    pub(super) fn load_anywhere(&mut self, address: Value, size: Size) -> Step<Value> {
        let address = self.unmerge(address)?;
        if address.known().is_some() {
            return self.load(address, size);
        }
        let places = self.places_to_load(address, size)?;
        Ok(self.gather(address, &places, size))
    }

    pub(super) fn places_to_load(&mut self, address: Value, size: Size) -> Step<Vec<u64>> {
        let targets = self.targets(address, size, Access::Read)?;
        if targets.len() == 1 || self.is_cursor(&targets) {
            let at =
                if let [only] = targets[..] { only } else { self.concretize(address, "address")? };
            self.solver.remember(address, at);
            return Ok(vec![at]);
        }
        Ok(targets)
    }

    /// The contents at `address`, which is one of `targets`.
    pub(super) fn gather(&mut self, address: Value, targets: &[u64], size: Size) -> Value {
        if let [only] = *targets {
            return self.peek(only, size);
        }
        self.guess_keys(address, targets);
        let contents: Vec<Value> = targets.iter().map(|&at| self.peek(at, size)).collect();
        let progression = Progression::covering(targets);
        let terms = &mut self.solver.terms;

        // Known contents go into one table, if it is dense enough; the rest are chosen by address.
        let known = contents.iter().find_map(|value| value.known());
        let table = known.filter(|_| targets.len() > 2 && progression.count <= LOAD_WINDOW);
        let mut result = contents[0];
        if let Some(filler) = table {
            let mut entries = vec![filler; progression.count as usize];
            for (&at, value) in targets.iter().zip(&contents) {
                entries[((at - progression.first) / progression.step) as usize] =
                    value.known().unwrap_or(filler);
            }
            let distance = terms.offset(address, progression.first.wrapping_neg());
            let index = terms.binary(BinaryOp::UDiv, distance, Value::Known(progression.step));
            let is_uniform = entries.iter().all(|&entry| entry == filler);
            result = if is_uniform { Value::Known(filler) } else { terms.lookup(index, &entries) };
        }
        for (&at, value) in targets.iter().zip(contents) {
            if table.is_none() || value.known().is_none() {
                let here = terms.equals(address, at);
                result = terms.select(here, value, result);
            }
        }
        result
    }

    /// Whether the candidates hold raw input, as they do under a parser's cursor. A choice among
    /// them would tie all those inputs together, where a case split leaves each to its value set.
    fn is_cursor(&self, targets: &[u64]) -> bool {
        let is_input = |&&at: &&u64| match self.core.memory.byte(at) {
            Byte::Of(term, _) => self.solver.terms.as_input(term).is_some(),
            Byte::Known(_) => false,
        };
        (targets.len() <= CASE_SPLIT || self.following.is_some())
            && targets.iter().filter(is_input).count() > 1
    }

    pub(super) fn store_anywhere(&mut self, address: Value, size: Size, value: Value) -> Step {
        let address = self.unmerge(address)?;
        if address.known().is_some() {
            return self.store(address, size, value);
        }
        let targets = self.targets(address, size, Access::Write)?;
        for &at in &targets {
            let here = self.is_at(address, at, &targets);
            self.poke_if(here, at, size, value);
        }
        Ok(())
    }

    /// Whether `address`, which is one of `targets`, is `at`.
    pub(super) fn is_at(&mut self, address: Value, at: u64, targets: &[u64]) -> Value {
        if targets.len() == 1 { Value::ONE } else { self.solver.terms.equals(address, at) }
    }

    pub(super) fn poke_if(&mut self, condition: Value, at: u64, size: Size, mut value: Value) {
        if condition != Value::ONE {
            let old = self.peek(at, size);
            value = self.solver.terms.select(condition, value, old);
        }
        self.poke(at, size, value);
    }

    /// A jump's target. Each valid one is a path of its own, and the uncovered ones come first.
    pub(super) fn jump_target(&mut self, target: Value) -> Step<u64> {
        let target = self.unmerge(target)?;
        if target.known().is_none() {
            self.confine(target, 2, Access::Execute)?;
            let all = self.solver.candidates(target, CASE_SPLIT as u64).unwrap_or_default();
            if let Some(new) = all.into_iter().find(|&pc| !self.coverage.has(pc, None)) {
                let is_new = self.solver.terms.equals(target, new);
                if self.settle(is_new, Cause::NewTarget)? {
                    return Ok(new);
                }
            }
        }
        self.concretize(target, "jump target")
    }

    /// Valid addresses in ascending order, among which is every value of `address`.
    pub(super) fn targets(&mut self, address: Value, size: Size, access: Access) -> Step<Vec<u64>> {
        let valid = self.confine(address, size.bytes(), access)?;
        self.check_alignment(address, size, access)?;
        let window = if access == Access::Write { STORE_WINDOW } else { LOAD_WINDOW };
        if let Some(mut candidates) = self.solver.candidates(address, LOAD_WINDOW) {
            candidates.retain(|at| valid.contains(at));
            if candidates.len() as u64 <= window {
                return Ok(candidates);
            }
        }
        let all = self.tighten(address, valid);
        let start = (self.solver.example(address) - all.first) / all.step / window * window;
        let indices = start..all.count.min(start + window);
        let inside = self.solver.terms.is_within(address, all.at(start), all.at(indices.end - 1));
        self.insist(inside, MOST_SPLITS, "address")?;
        Ok(indices.map(|index| all.at(index)).collect())
    }

    /// The least and greatest value of `address`, by bisection with the solver.
    fn tighten(&mut self, address: Value, valid: Range<u64>) -> Progression {
        let range = self.solver.range(address);
        let step = range.domain().step;
        let low = valid.start.max(range.low);
        let first = low + (range.ones.wrapping_sub(low) & (step - 1));
        let all = Progression {
            first,
            step,
            count: ((valid.end - 1).min(range.high) - first) / step + 1,
        };
        let mut bisect = |mut indices: Range<u64>, upwards: bool| {
            while indices.end - indices.start > 1 {
                let middle = indices.start.midpoint(indices.end);
                let below = self.solver.terms.binary(
                    BinaryOp::ULess,
                    address,
                    Value::Known(all.at(middle)),
                );
                let side = if upwards { self.solver.terms.not(below) } else { below };
                match self.is_possible(side) == upwards {
                    true => indices.start = middle,
                    false => indices.end = middle,
                }
            }
            indices.start
        };
        let least = bisect(0..all.count, false);
        Progression {
            first: all.at(least),
            step,
            count: bisect(least..all.count, true) - least + 1,
        }
    }

    /// Splits the path until every value of `address` fares alike, and faults if they do. Returns
    /// a range of valid addresses that holds them all.
    pub(super) fn confine(
        &mut self,
        address: Value,
        size: u64,
        access: Access,
    ) -> Step<Range<u64>> {
        let length = Value::Known(size);
        let starts = |range: &Range<u64>| range.start..range.end.saturating_sub(size - 1);
        let bounds = self.solver.range(address);
        let Extent { mut range, mut status } = self.extent(bounds.low, access);
        if !starts(&range).contains(&bounds.high) {
            let plausible =
                self.solver.terms.is_within(address, PLAUSIBLE.start, PLAUSIBLE.end - 1);
            let wild = self.solver.terms.not(plausible);
            self.decide(wild)?;
            let picked = self.solver.example(address);
            Extent { range, status } = self.extent(picked, access);
            let fitting = match status {
                Status::Faults(kind) if !PLAUSIBLE.contains(&picked) => {
                    return Err(self.fault(kind, access, picked, length).into());
                }
                Status::Faults(_) | Status::Astray => range.clone(),
                _ => starts(&range),
            };
            // An access that straddles two extents is checked on its own.
            let alone = !fitting.contains(&picked);
            let (first, last) =
                if alone { (picked, picked) } else { (fitting.start, fitting.end - 1) };
            let inside = self.solver.terms.is_within(address, first, last);
            self.insist(inside, MOST_SPLITS, "address")?;
            if alone {
                return self.check(picked, length, access).map(|()| picked..picked + 1);
            }
        }
        match status {
            Status::Faults(kind) => {
                let example = self.deep_inside(address, range, kind);
                return Err(self.fault(kind, access, example, length).into());
            }
            Status::Sized(block) => self.check_size(block, address, length, access)?,
            Status::Astray => return Err(Reason::Layout.into()),
            Status::Terminated => {
                let last = bounds.high.saturating_add(size - 1).min(range.end - 1);
                if !self.is_unended(last) {
                    let at = self.concretize(address, "address")?;
                    return self.check(at, length, access).map(|()| at..at + 1);
                }
            }
            Status::Allowed | Status::Tolerated => {}
        }
        Ok(starts(&range))
    }

    /// A faulting value of `address`. One far from the ends of its gap faults on a real machine
    /// too, whose mappings differ a little from ours.
    fn deep_inside(&mut self, address: Value, gap: Range<u64>, kind: Kind) -> u64 {
        let margins = [1 << 32, 1 << 26, 1 << 20, 1 << 16, 1 << 13];
        let applies =
            |margin: &u64| gap.end - gap.start > 2 * margin && !Kind::HEAP.contains(&kind);
        for margin in margins.into_iter().filter(applies) {
            let deep = self.solver.terms.is_within(address, gap.start + margin, gap.end - margin);
            if self.prefer(deep) {
                break;
            }
        }
        self.solver.example(address)
    }
}
