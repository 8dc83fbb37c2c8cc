//! Where the loops are. Missing one costs a proof, and nothing else.

use hashbrown::HashSet;

use crate::analysis::Flows;
use crate::os::Guest;
use crate::tuning::TUNING;

#[derive(Default)]
pub struct Heads {
    flows: Flows,
    /// The places whose functions have been looked at.
    seen: HashSet<u64>,
    pub count: u64,
}

impl Heads {
    /// Intercepts the heads in each function of the user's that the path is in.
    pub fn look_around(&mut self, guest: &mut Guest) {
        let frames = guest.machine.backtrace().take(TUNING.search.frames).enumerate();
        let new: Vec<(usize, u64)> = frames.filter(|&(_, pc)| self.seen.insert(pc)).collect();
        for (level, pc) in new {
            if guest.machine.modules.is_user_code(pc) {
                let entry = guest.machine.entry_of(level).unwrap_or(pc);
                let flow = self.flows.of(&mut guest.machine, entry, pc);
                for head in flow.loop_heads() {
                    guest.intercept(head);
                    self.count += 1;
                }
            }
        }
    }
}
