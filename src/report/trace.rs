//! The calls and branches in the user's code that a run makes, for `replay --trace`.

use std::collections::VecDeque;
use std::fmt::{self, Display, Formatter};

use crate::isa::{Insn, Op};
use crate::machine::{Machine, Modules, Observer};
use crate::text::{self, count};

/// How many of the latest events are shown.
const SHOWN: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Event {
    Call { callee: u64 },
    Branch { is_taken: bool },
}

struct Entry {
    pc: u64,
    depth: usize,
    event: Event,
    repeats: u64,
}

#[derive(Default)]
pub struct Trace {
    entries: VecDeque<Entry>,
    dropped: u64,
    /// The call or branch that is being executed, with its place and depth.
    pending: Option<(Insn, u64, usize)>,
    /// For names and lines. The caller sets it to the machine's once the run has ended.
    pub modules: Modules,
}

impl Observer for Trace {
    fn depth(&self) -> usize {
        usize::MAX
    }

    fn executes(&mut self, machine: &mut Machine, insn: &Insn) {
        let (pc, is_turn) = (machine.hart().pc, insn.is_call() || matches!(insn.op, Op::Branch(_)));
        self.pending = (is_turn && machine.modules.is_user_code(pc))
            .then(|| (*insn, pc, machine.hart().depth()));
    }

    fn arrives(&mut self, machine: &mut Machine) -> bool {
        let (Some((insn, pc, depth)), to) = (self.pending.take(), machine.hart().pc) else {
            return false;
        };
        let event = match insn.is_call() {
            true => Event::Call { callee: to },
            false => Event::Branch { is_taken: to != pc + u64::from(insn.len) },
        };
        match self
            .entries
            .back_mut()
            .filter(|last| (last.pc, last.depth, last.event) == (pc, depth, event))
        {
            Some(last) => last.repeats += 1,
            None => self.entries.push_back(Entry { pc, depth, event, repeats: 1 }),
        }
        if self.entries.len() > SHOWN {
            self.dropped += self.entries.pop_front().map_or(0, |entry| entry.repeats);
        }
        false
    }
}

impl Display for Trace {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if self.dropped > 0 {
            writeln!(f, "… {} earlier calls and branches", count(self.dropped))?;
        }
        let program = self.modules.program();
        let locator = program.image.locator();
        let top = self.entries.iter().map(|entry| entry.depth).min().unwrap_or(0);
        for &Entry { pc, depth, event, repeats } in &self.entries {
            let address = |pc: u64| format!("{:#x}", pc.wrapping_sub(program.bias));
            let place = locator
                .locate(pc.wrapping_sub(program.bias))
                .into_iter()
                .next()
                .unwrap_or_default();
            let at = place
                .file
                .zip(place.line)
                .map_or_else(|| address(pc), |(file, line)| format!("{file}:{line}"));
            let what = match event {
                Event::Call { callee } => {
                    let symbol =
                        program.image.symbols.containing(callee.wrapping_sub(program.bias));
                    format!(
                        "call {}",
                        symbol.map_or_else(|| address(callee), |it| it.display_name())
                    )
                }
                Event::Branch { is_taken: true } => "branch taken".to_owned(),
                Event::Branch { is_taken: false } => "branch not taken".to_owned(),
            };
            let times =
                if repeats > 1 { format!(", {} times", count(repeats)) } else { String::new() };
            writeln!(
                f,
                "{:indent$}{}{times}",
                "",
                text::line(&format!("{what} at {at}")),
                indent = 2 * (depth - top).min(32)
            )?;
        }
        Ok(())
    }
}
