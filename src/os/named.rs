//! Finding a place that the user has named, in the program or in a shared library of the user's.
//!
//! Only the guest's own loader knows which libraries there are and where they lie, so it is run.

use super::{Guest, StartError};
use crate::machine::Module;

/// A library that is loaded later than this is not looked for.
const MOST_STEPS: u64 = 100_000_000;
const STEPS_BETWEEN_LOOKS: u64 = 50_000;

impl Guest {
    /// An address is always the program's.
    pub(super) fn may_be_in_library(&self, name: &str) -> bool {
        self.machine.modules.program().image.interpreter.is_some() && !name.starts_with("0x")
    }

    /// What `find` gives for the first module that has `name`, or else its error for the program.
    pub(super) fn find_named<T>(
        &mut self,
        name: &str,
        find: impl Fn(&mut Self, &Module) -> Result<T, StartError>,
    ) -> Result<T, StartError> {
        let program = self.machine.modules.program().clone();
        let error = match find(self, &program) {
            Err(error) if self.may_be_in_library(name) => error,
            result => return result,
        };
        let (mut tried, mut goes_on) = (0, true);
        loop {
            let new: Vec<Module> = self.machine.modules.libraries().skip(tried).cloned().collect();
            tried += new.len();
            if let Some(found) = new.iter().find_map(|library| find(self, library).ok()) {
                return Ok(found);
            } else if !goes_on {
                return Err(error);
            }
            let until = self.machine.hart().steps + STEPS_BETWEEN_LOOKS;
            goes_on = until < MOST_STEPS && self.run(until, None).is_ok();
        }
    }
}
