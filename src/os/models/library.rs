//! Which models stand in for a C library's functions, and how they get to their addresses.

use super::{Effect, Model, allocator, copies, function, logging, strings, summaries};
use crate::analysis::Summary;
use crate::expr::Value;
use crate::isa::{self, Op, Reg, Size};
use crate::machine::{Kind, Module, Step};
use crate::os::{Guest, Purpose, StartError};
use crate::program::Libc;

/// An indirect function, as glibc's `memcpy` is from 2.40 on. Its symbol names a resolver, which
/// the start-up code calls to choose a body.
#[derive(Clone, Copy)]
pub struct Indirect {
    resolver: u64,
    name: &'static str,
    model: Model,
}

/// Whether the function at `address` loads whole words from anywhere but its own frame.
fn is_word_wise(module: &Module, address: u64) -> bool {
    let (image, start) = (&module.image, address - module.bias);
    let size = image.symbols.containing(start).map_or(0, |function| function.size);
    let code = image.code().into_iter().find_map(|(first, code)| {
        code.get(start.checked_sub(first)? as usize..)?.get(..size as usize)
    });
    let mut instructions = isa::sweep(start, code.unwrap_or_default()).filter_map(|it| it.2);
    size == 0
        || instructions.any(|it| matches!(it.op, Op::Load(Size::Double, _)) && it.rs1 != Reg::SP)
}

impl Guest {
    pub(in crate::os) fn add_module(&mut self, module: Module) {
        if !self.machine.modules.add(module.clone()) {
            return;
        }
        let image = &module.image;
        self.world.models.sees_orientation |= image.may_call(&logging::WIDE);
        if let Some(libc) = image.libc {
            self.model_library(&module, libc);
        } else if let Some(libc) = image.stripped_libc().filter(|_| self.has_string_models()) {
            self.model_stripped_library(&module, libc);
        } else if image.interpreter.is_none()
            && image.relocatable
            && self.has_checked_heap()
            && module.symbol("malloc").is_some()
        {
            self.note(
                "a shared library has a `malloc` of its own, whose blocks are not checked".into(),
            );
        }
    }

    pub(super) fn has_checked_heap(&self) -> bool {
        self.machine.checks.has_heap() || self.world.launch.heap.alloc_may_fail
    }

    fn has_string_models(&self) -> bool {
        self.world.purpose == Purpose::Explore
            || self.machine.checks.has_memory()
            || self.has_checked_heap()
    }

    fn summary_of(&self, name: &str) -> Summary {
        match summaries::of(name) {
            // The analysis takes it that only a request too large fails, and in the library's way.
            Summary::Allocates(_)
                if self.world.launch.heap.alloc_may_fail || self.world.models.refuser == 0 =>
            {
                Summary::Opaque
            }
            summary => summary,
        }
    }

    pub(super) fn model_own_allocator(&mut self, program: &Module) -> Result<(), StartError> {
        for named in self.world.launch.heap.allocator.clone() {
            let (address, name) = (function(program, &named.function)?, named.role.into());
            if self.has_checked_heap() {
                self.world.models.own_allocator.insert(address);
                self.world.models.has_foreign_blocks = true;
                self.install_with(address, allocator::model(name), self.summary_of(name));
            }
        }
        Ok(())
    }

    fn model_stripped_library(&mut self, module: &Module, libc: Libc) {
        let program = self.world.launch.program.clone();
        let found = super::recognised(&program);
        let address = |name| found.iter().find(|it| it.0 == name).map(|it| it.1 + module.bias);
        let models = &mut self.world.models;
        models.refuser = address("calloc").or(address("malloc")).unwrap_or(0);
        (models.libc, models.has_foreign_blocks) = (Some(libc), true);
        let heap = if self.has_checked_heap() { allocator::MODELS } else { &[] };
        for (name, model) in [heap, strings::MODELS, strings::IF_WORD_WISE, copies::MODELS].concat()
        {
            for (_, address) in found.iter().filter(|it| it.0 == name) {
                self.install_with(address + module.bias, model, self.summary_of(name));
            }
        }
    }

    fn model_library(&mut self, module: &Module, libc: Libc) {
        let biased = |address: u64| address.wrapping_add(module.bias);
        let address = |name: &str| module.image.library_function(name).map(biased);
        let streams =
            ["stdout", "stderr"].map(|name| self.machine.modules.symbol(name).unwrap_or(0));
        let models = &mut self.world.models;
        let refuser = address("calloc").or(address("malloc")).unwrap_or(0);
        (models.libc, models.refuser, models.streams) = (Some(libc), refuser, streams);

        let (explores, has_strings) =
            (self.world.purpose == Purpose::Explore, self.has_string_models());
        let is_word_wise = |name| address(name).is_none_or(|at| is_word_wise(module, at));
        let families = [
            (self.has_checked_heap() && address("malloc").is_some(), allocator::MODELS),
            (has_strings, strings::MODELS),
            (has_strings, copies::MODELS),
            (self.world.purpose != Purpose::Run, &[copies::FILL]),
            // Nothing here knows musl's `FILE`, so nothing is sure that a stream is the console.
            (explores && libc != Libc::Musl, logging::MODELS),
        ];
        let chosen = families.into_iter().filter(|(is_on, _)| *is_on).flat_map(|(_, it)| it);
        // picolibc's word-wise comparison does not return the difference of the bytes.
        let comparisons = (strings::IF_WORD_WISE.iter())
            .filter(|(name, _)| has_strings && libc != Libc::Picolibc && is_word_wise(name));
        let is_printed =
            !explores && libc != Libc::Musl && self.machine.checks.has(Kind::Uninitialized);
        let printing = (logging::MODELS.iter()).filter(|(name, _)| {
            is_printed && matches!(summaries::of(name), Summary::Prints { .. })
        });
        for &(name, model) in chosen.chain(comparisons).chain(printing) {
            if let Some(address) = address(name) {
                self.install_with(address, model, self.summary_of(name));
            } else if let Some(resolver) = module.image.library_resolver(name).map(biased) {
                self.world.models.indirect.push(Indirect { resolver, name, model });
                self.install_with(resolver, enter_resolver, Summary::Declines);
            }
        }
        let endings = summaries::ENDINGS.into_iter().filter_map(address);
        self.world.models.summaries.extend(endings.map(|address| (address, Summary::Ends)));
    }
}

fn enter_resolver(guest: &mut Guest) -> Step<Effect> {
    let (hart, models) = (guest.machine.hart(), &guest.world.models);
    let is_wanted = models.indirect.iter().any(|function| function.resolver == hart.pc);
    if let (true, Value::Known(return_to)) = (is_wanted, hart.get(Reg::RA)) {
        guest.process.resolver = Some(hart.pc);
        guest.install_with(return_to, leave_resolver, Summary::Declines);
    }
    Ok(Effect::Decline)
}

/// Other resolvers return to the same place, also on other paths. Only the first result counts.
fn leave_resolver(guest: &mut Guest) -> Step<Effect> {
    let resolver = guest.process.resolver.take();
    let resolved = guest.world.models.indirect.extract_if(.., |it| Some(it.resolver) == resolver);
    if let Some(Indirect { name, model, .. }) = resolved.last()
        && let Value::Known(body) = guest.machine.hart().get(Reg::A0)
    {
        guest.install_with(body, model, summaries::of(name));
    }
    Ok(Effect::Decline)
}
