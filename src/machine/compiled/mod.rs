//! The second tier: the hot part of the threaded code, compiled for the host.
//!
//! Compiled code does what the threaded code would, and leaves before any effect wherever that has
//! more to do. It follows only exits that are linked already, so coverage needs nothing from it. It
//! depends on the program's bytes alone, and so serves every path.
//!
//! All hot blocks are compiled together, into one [unit](unit::Unit) that is never patched. When
//! more has become hot, and running that slowly has cost more than compiling would, a new unit
//! takes the place of the old.

mod context;
mod formula;
mod region;
#[cfg(all(test, target_arch = "x86_64"))]
mod tests;
mod unit;
mod x64;

pub use context::Context;
pub use unit::Door;

use std::ops::Range;

use super::Machine;
use crate::tuning::TUNING;
use region::{Extras, Region};

/// What is compiled. No result depends on it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Compiling {
    Nothing,
    HotCode,
    /// Each block before it first runs, so that a small program tests the compiler.
    Everything,
}

impl Compiling {
    pub fn when(is_wanted: bool) -> Self {
        if is_wanted { Self::default() } else { Self::Nothing }
    }
}

impl Default for Compiling {
    fn default() -> Self {
        match std::env::var_os("RVASE_STRESS_COMPILER") {
            Some(_) => Self::Everything,
            None => Self::HotCode,
        }
    }
}

/// When to compile next. It is forgotten with the blocks.
#[derive(Default)]
pub struct Schedule {
    /// The slow work at which the blocks are looked at again.
    pub due: u64,
    /// How much was known when the last full unit was made.
    extent: usize,
    /// And what it keeps.
    extras: Extras,
    /// How many entries there were at the last look.
    entries: usize,
}

impl Machine {
    /// Compiles what has become worth it. The entries keep their indices.
    #[cold]
    pub(super) fn review_code(&mut self) {
        match self.compiling {
            Compiling::HotCode if x64::is_host() => self.compile_hot_code(),
            Compiling::Everything if x64::is_host() => self.compile_new_code(),
            _ => self.code.schedule.due = u64::MAX,
        }
    }

    fn extras(&self) -> Extras {
        let has_shadows = self.core.shadows.is_on;
        let has_specials = has_shadows || self.solver.terms.capacity() > 0;
        Extras { has_shadows, has_specials, has_route: self.may_fork }
    }

    fn compile_hot_code(&mut self) {
        let (tuning, extras, code) = (&TUNING.compiler, self.extras(), &mut self.code);
        let pause = tuning.pause + tuning.look * code.sources.len() as u64;
        if self.core.slow_work < pause {
            code.schedule.due = pause;
            return;
        }
        let blocks = region::hot_blocks(code);
        let extent = blocks.iter().map(|block| region::extent(code, block)).sum();
        if (extent, extras) != (code.schedule.extent, code.schedule.extras) && !blocks.is_empty() {
            let price = tuning.price * blocks.iter().map(Range::len).sum::<usize>() as u64;
            if self.core.slow_work < price {
                code.schedule.due = price;
                return;
            }
            (code.schedule.extent, code.schedule.extras) = (extent, extras);
            code.threaded.remove_doors();
            self.compile(&blocks);
        }
        (self.core.slow_work, self.code.schedule.due) = (0, pause);
    }

    /// New blocks get a unit of their own, until enough has been learnt to compile all anew.
    fn compile_new_code(&mut self) {
        let code = &mut self.code;
        let mut first = std::mem::replace(&mut code.schedule.entries, code.sources.len());
        if code.threaded.lessons.get() > code.schedule.extent + code.schedule.extent / 8 {
            (code.schedule.extent, first) = (code.threaded.lessons.get(), 0);
            code.threaded.remove_doors();
        }
        if first < code.sources.len() {
            let blocks: Vec<_> = region::blocks(code, first).collect();
            self.compile(&blocks);
        }
    }

    fn compile(&mut self, blocks: &[Range<usize>]) {
        let region = Region::new(&self.code, blocks, self.extras());
        let is_tolled = self.compiling == Compiling::HotCode;
        match unit::doors(&region, x64::assemble(&region, &self.core), is_tolled) {
            Ok(doors) => {
                tracing::debug!(blocks = blocks.len(), steps = self.hart().steps, "compiled");
                doors.into_iter().for_each(|(at, door)| self.code.threaded.add_door(at, door));
            }
            Err(cause) => {
                tracing::debug!(%cause, "the host gives no executable memory");
                self.compiling = Compiling::Nothing;
            }
        }
    }
}
