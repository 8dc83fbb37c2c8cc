//! The process's side of skipping: which calls are stopped at, and what waits for skipped code that
//! may have read input.

use std::collections::BTreeSet;

use super::{Guest, StartError, models};
use crate::analysis::Transfer;
use crate::expr::Value;
use crate::isa::{self, BinaryOp, Values};
use crate::machine::{Cause, Module, Step, Stop};

/// The same numbers on Linux and in selfie.
const WRITE: u64 = 64;
const EXITS: [u64; 2] = [93, 94];

/// A function whose calls are skipped.
#[derive(Clone)]
pub struct Skippable {
    pub name: String,
    pub entry: u64,
    /// The addresses that those calls return to. None for every call.
    pub sites: Option<BTreeSet<u64>>,
}

impl Skippable {
    pub fn covers(&self, entry: u64, return_to: u64) -> bool {
        self.entry == entry && self.sites.as_ref().is_none_or(|sites| sites.contains(&return_to))
    }
}

impl Guest {
    /// The functions that `FUNCTION`, `FUNCTION:LINE` or `0xADDRESS` names. An address is that of a
    /// function, or of one call.
    pub fn skippable(&mut self, text: &str) -> Result<Vec<Skippable>, StartError> {
        self.find_named(text, |guest, module| guest.skippable_in(module, text))
    }

    fn skippable_in(&mut self, module: &Module, text: &str) -> Result<Vec<Skippable>, StartError> {
        let (name, line) = match text.rsplit_once(':').map(|(name, line)| (name, line.parse())) {
            Some((name, Ok(line))) => (name, Some(line)),
            _ => (text, None),
        };
        let mut entries: Vec<u64> = module.image.entries_of(name).collect();
        entries.iter_mut().for_each(|entry| *entry += module.bias);
        let callers = [self.machine.modules.program(), module];
        let mut sites: Option<BTreeSet<u64>> =
            line.map(|line| callers.iter().flat_map(|it| calls_on_line(it, line)).collect());
        if entries.is_empty() {
            if !module.image.copies_of(name).is_empty() {
                let similar = module.image.symbols.similar(name);
                return Err(StartError::Inlined { name: name.into(), similar });
            }
            let address = models::function(module, name)?;
            let call = self.call_at(address);
            sites = sites.or(call.map(|(_, return_to)| BTreeSet::from([return_to])));
            entries.push(call.map_or(address, |(callee, _)| callee));
        }
        if sites.as_ref().is_some_and(BTreeSet::is_empty) {
            return Err(StartError::NoCall(text.to_owned()));
        }
        let skippable = |entry| Skippable { name: text.to_owned(), entry, sites: sites.clone() };
        Ok(entries.into_iter().map(skippable).collect())
    }

    /// The callee and the return address of a direct call.
    fn call_at(&mut self, pc: u64) -> Option<(u64, u64)> {
        let insn = self.machine.fetch(pc).ok()?;
        match Transfer::of(&mut self.machine, pc, &insn) {
            Transfer::Call(callee) if self.machine.modules.function(pc) != Some(pc) => {
                Some((callee?, pc + u64::from(insn.len)))
            }
            _ => None,
        }
    }

    /// Makes a run stop with [`Stop::Call`] before the instruction at `pc`.
    pub fn intercept(&mut self, pc: u64) {
        self.world.intercepted.insert(pc);
        self.machine.watch(pc);
    }

    pub(super) fn is_intercepted(&self) -> bool {
        self.world.intercepted.contains(&self.machine.hart().pc) && !self.machine.is_admitted()
    }

    /// Notes that a piece of skipped code may have changed the process.
    pub fn unsettle(&mut self, piece: u64) {
        let terms = &mut self.machine.solver.terms;
        let (earlier, new) =
            (self.process.unsettled.map_or(Value::ZERO, Value::Term), terms.lazy(piece));
        self.process.unsettled = terms.binary(BinaryOp::Xor, earlier, new).term();
    }

    /// Asks for the skipped code that may have changed the process to be recovered.
    pub(super) fn settle(&self) -> Step {
        self.process.unsettled.map_or(Ok(()), |term| Err(Stop::Needs(term, Cause::Test)))
    }

    /// Exiting and printing do not depend on what has been read.
    pub(super) fn settle_before(&self, system_call: u64) -> Step {
        let prints =
            system_call == WRITE && matches!(self.machine.hart().argument(0).known(), Some(1 | 2));
        if prints || EXITS.contains(&system_call) { Ok(()) } else { self.settle() }
    }
}

/// The return addresses of the calls on a line of the user's code, in whichever file.
fn calls_on_line(module: &Module, line: u32) -> BTreeSet<u64> {
    let (image, locator) = (&module.image, module.image.locator());
    let code = image.code().into_iter().flat_map(|(start, code)| isa::sweep(start, code));
    code.filter_map(|(pc, _, insn)| Some((pc, insn.filter(|insn| insn.is_call())?.len)))
        .filter(|&(pc, _)| image.is_user_code(pc))
        .filter(|&(pc, _)| locator.locate(pc).iter().any(|place| place.line == Some(line)))
        .map(|(pc, length)| pc + u64::from(length) + module.bias)
        .collect()
}
