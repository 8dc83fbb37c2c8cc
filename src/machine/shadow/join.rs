//! The shadow of a value that is one of two, by a merge or an unknown address.

use super::{Either, Meaning, Shade, Shadow, Tag};
use crate::expr::Value;
use crate::isa::{Reg, Values};
use crate::machine::{Hart, Machine};

impl Machine {
    pub(super) fn select_shade(
        &mut self,
        condition: Value,
        then: Shade,
        otherwise: Shade,
    ) -> Shade {
        let condition = match condition {
            _ if then == otherwise => return then,
            Value::Known(holds) => return if holds != 0 { then } else { otherwise },
            Value::Term(term) => term,
        };
        let is_blank = |shade: Shade| shade.unwritten == Value::Known(u64::MAX);
        let origins = [otherwise.origin, then.origin];
        let origin = match origins {
            [a, b] if a == b || is_blank(otherwise) => b,
            [a, _] if is_blank(then) => a,
            _ if origins.iter().all(|it| [Tag::NONE, Tag::TANGLED].contains(it)) => Tag::TANGLED,
            _ => {
                let index = self.core.shadows.eithers.index(Either { condition, origins });
                Tag::new(Meaning::Either(index))
            }
        };
        let unwritten =
            self.solver.terms.select(Value::Term(condition), then.unwritten, otherwise.unwritten);
        Shade { origin, unwritten, source: then.source.or(otherwise.source) }
    }

    /// The machine has become two paths at once, but for their shadows. `words` has those of each
    /// word that either has written.
    pub(in crate::machine) fn merge_shadows(
        &mut self,
        is_first: Value,
        harts: [&Hart; 2],
        words: impl Iterator<Item = (u64, [Shadow; 2])>,
    ) {
        self.core.hart.lessons.absorb(&harts[1].lessons);
        self.core.hart.has_unwound |= harts[1].has_unwound;
        for register in Reg::all() {
            let [first, second] =
                harts.map(|it| self.core.shadows.unpack(it.tags[register.index()]));
            let shade = self.select_shade(is_first, first, second);
            self.set_shade(register, shade);
        }
        // What a call has left behind is made unwritten before it is used again.
        let (stack, sp) = (&self.hart().stack, self.hart().get(Reg::SP).known());
        let dead = stack.start..sp.filter(|sp| stack.contains(sp)).unwrap_or(0);
        for (address, shadows) in words {
            let shadows = shadows.map(|shadow| self.normalised(address, shadow));
            if shadows[0] == shadows[1] || dead.contains(&address) {
                self.core.memory.set_shadow(address, shadows[0]);
            } else {
                let [first, second] = shadows.map(|shadow| self.word_shade(address, shadow));
                let shade = self.select_shade(is_first, first, second);
                self.set_word_shade(address, shade);
            }
        }
    }
}
