//! Standing in for code that is not run: constants where its results are certain, and lazy values
//! wherever else it may write.

use std::ops::Range;

use super::{Byte, Machine, Step};
use crate::analysis::{Effects, Until};
use crate::expr::Value;
use crate::isa::Size;

impl Machine {
    /// Lets the function at `pc` run, though it is one that may be skipped.
    pub fn admit(&mut self) {
        self.core.hart.admitted_at = Some(self.hart().steps);
    }

    pub fn is_admitted(&self) -> bool {
        self.hart().admitted_at == Some(self.hart().steps)
    }

    /// Applies the effects of a piece of code to registers and memory, and goes on at its end. A
    /// later store replaces a lazy value, so what is left of them is never in the overwritten set.
    pub fn skip(&mut self, piece: u64, effects: &Effects, until: Until) -> Step {
        let (target, returns) = match (until, self.caller()) {
            (Until::Reaches(target), _) => (target, false),
            (Until::Return, caller) => (caller.map_or(0, |(return_to, _)| return_to), true),
        };
        for &(register, certain) in &effects.registers {
            let value = certain.map_or_else(|| self.solver.terms.lazy(piece), Value::Known);
            self.core.hart.set(register, value);
        }
        for (range, certain) in &effects.memory {
            match certain {
                Some(bytes) => self.poke_slice(range.start, bytes),
                None => self.make_lazy(piece, range.clone()),
            }
        }
        if effects.changes_float_flags {
            self.core.hart.float_flags = self.solver.terms.lazy(piece);
        }
        if returns {
            self.leave(target)?;
        }
        self.core.hart.steps += 1;
        self.resume_at(target);
        Ok(())
    }

    fn make_lazy(&mut self, piece: u64, range: Range<u64>) {
        for word in (range.start & !7..range.end).step_by(8) {
            let value = self.solver.terms.lazy(piece);
            let part = word.max(range.start)..range.end.min(word + 8);
            match value {
                Value::Term(term) if part.end - part.start < 8 => {
                    let bytes = (0..(part.end - part.start) as u8).map(|at| Byte::Of(term, at));
                    self.poke_bytes(part.start, bytes);
                }
                _ => self.poke(word, Size::Double, value),
            }
        }
    }
}
