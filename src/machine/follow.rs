//! Following one input: most conditions go the witness's way with no question about the other.
//!
//! That leaves inputs out, so it is no ground for a verdict. It is what makes a long seed usable: a
//! checksum ties each byte to all the others, and every question would go to the SMT solver.

use hashbrown::HashMap;

use super::{Cause, Machine};
use crate::expr::{TermId, Value};

/// How many visits of a place are sure of a question, and how many if its other side is uncovered.
const SURE: u32 = 24;
const SURE_IF_NEW: u32 = 64;

/// An instruction, its caller, and the side that it takes.
type Place = (u64, Option<u64>, bool);

pub enum Following {
    /// Asks nothing.
    Blindly,
    /// Asks at the first visits of a place, and then at the nth with a chance that falls as 1/n.
    Curiously { visits: HashMap<Place, u32>, rng: fastrand::Rng },
}

impl Following {
    pub fn curiously(seed: u64) -> Self {
        Self::Curiously { visits: HashMap::new(), rng: fastrand::Rng::with_seed(seed) }
    }
}

impl Machine {
    /// The witness's side, which the path has then assumed. None if the solver is to be asked.
    pub(super) fn go_with_witness(&mut self, condition: TermId, cause: Cause) -> Option<bool> {
        self.following.as_ref()?;
        let side = self.solver.example(Value::Term(condition)) != 0;
        let (pc, caller) = (self.hart().pc, self.backtrace().nth(1));
        if let Some(Following::Curiously { visits, rng }) = &mut self.following {
            let visits = visits.entry((pc, caller, side)).or_default();
            *visits = visits.saturating_add(1);
            let is_new = cause != Cause::Branch || !self.coverage.has(pc, Some(!side));
            if rng.u32(..*visits) < if is_new { SURE_IF_NEW } else { SURE } {
                return None;
            }
        }
        self.solver.assume(self.solver.witnessed(condition, side));
        Some(side)
    }
}
