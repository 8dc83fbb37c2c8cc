//! The places of `--target`, in the program or in a shared library of the user's.

use super::{Effect, function};
use crate::analysis::Summary;
use crate::machine::{Fault, Kind, Module, Step};
use crate::os::{Guest, StartError};

impl Guest {
    pub(super) fn watch_targets(&mut self, program: &Module) -> Result<(), StartError> {
        for target in self.world.launch.targets.clone() {
            match self.watch_target(program, &target) {
                Err(_) if self.may_be_in_library(&target) => {
                    self.world.models.library_targets.push(target);
                }
                result => result?,
            }
        }
        Ok(())
    }

    /// A library need not have any of them.
    pub(in crate::os) fn watch_library_targets(&mut self, library: &Module) {
        for target in self.world.models.library_targets.clone() {
            self.watch_target(library, &target).ok();
        }
    }

    fn watch_target(&mut self, module: &Module, target: &str) -> Result<(), StartError> {
        let addresses = resolve(module, target)?;
        if module.image.entries_of(target).next().is_some()
            && let Some(gap) = module.image.debug_gap()
        {
            self.note(format!("--target {target} may be missed where it was inlined: {gap}"));
        }
        for address in addresses {
            self.world.models.targets.push(address);
            self.install(address, reached);
            if !self.machine.modules.is_user_code(address) {
                // The way to a target in the library may lead through `exit` or `abort`.
                self.world.models.summaries.retain(|_, summary| *summary != Summary::Ends);
            }
        }
        Ok(())
    }

    /// Runs until every target is loaded. Fails if one is nowhere.
    pub fn load_targets(&mut self) -> Result<(), StartError> {
        for target in self.world.models.library_targets.clone() {
            self.find_named(&target, |_, module| resolve(module, &target))?;
        }
        Ok(())
    }

    /// The addresses of `--target`, as far as they are loaded.
    pub fn targets(&self) -> &[u64] {
        &self.world.models.targets
    }
}

fn reached(guest: &mut Guest) -> Step<Effect> {
    match guest.machine.checks.has(Kind::Reached) {
        true => Err(Fault::new(Kind::Reached, None, "reached the target").into()),
        false => Ok(Effect::Decline),
    }
}

fn resolve(module: &Module, target: &str) -> Result<Vec<u64>, StartError> {
    let Some((file, Ok(line))) = target.rsplit_once(':').map(|(file, line)| (file, line.parse()))
    else {
        let copies = module.image.copies_of(target).into_iter().map(|at| at + module.bias);
        let copies: Vec<u64> = copies.collect();
        return if copies.is_empty() { Ok(vec![function(module, target)?]) } else { Ok(copies) };
    };
    let addresses = module.image.line_addresses(file, line);
    if addresses.is_empty() {
        return Err(StartError::NoCode(target.to_owned()));
    }
    Ok(addresses.into_iter().map(|address| address.wrapping_add(module.bias)).collect())
}
