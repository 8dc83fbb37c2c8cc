//! The handlers' less common work, as functions for compiled code to call. So it is written once.

use super::{Core, Kind, Threaded, duties, handlers};
use crate::isa::Size;

/// How far an entry has got.
#[derive(Clone, Copy)]
#[repr(u8)]
pub enum Progress {
    /// It is left to the general interpreter.
    Refused,
    Done,
    /// It may now be executed.
    Prepared,
}

impl From<Option<()>> for Progress {
    #[inline]
    fn from(done: Option<()>) -> Self {
        done.map_or(Self::Refused, |()| Self::Done)
    }
}

/// Takes the index of an entry, and finds the registers in the hart.
pub type Assist = extern "C" fn(&mut Core, &Threaded, usize) -> Progress;

/// A load, store or move that the flags or the TLB have stopped.
pub extern "C" fn move_anything<const SHADOWED: bool>(
    core: &mut Core,
    code: &Threaded,
    at: usize,
) -> Progress {
    let entry = code.entry(at);
    match entry.kind() {
        Kind::Store(Size::Double) => {
            handlers::move_anything::<SHADOWED>(Kind::Store(Size::Double), core, entry)
        }
        kind => handlers::move_anything::<SHADOWED>(kind, core, entry),
    }
    .into()
}

/// The same for code that counts on the result being concrete.
pub extern "C" fn move_word<const SHADOWED: bool>(
    core: &mut Core,
    code: &Threaded,
    at: usize,
) -> Progress {
    let entry = code.entry(at);
    let address = core.hart.registers[entry.rs1.index()].wrapping_add(entry.word);
    core.memory.recall(address);
    match entry.kind() {
        // Mostly it is a first write. Compiled code has seen to its origin, and to what it stores.
        Kind::Store(Size::Double) if core.memory.journal(address) => {
            let (word, tag) = (core.hart.registers[entry.rs2.index()], core.hart.tag(entry.rs2));
            match core.memory.store_tagged(address, Size::Double, word, tag) {
                Some(()) => Progress::Done,
                None => move_anything::<SHADOWED>(core, code, at),
            }
        }
        Kind::Load(..) if core.memory.load_whole_term(address).is_some() => Progress::Refused,
        _ => move_anything::<SHADOWED>(core, code, at),
    }
}

pub extern "C" fn note_awkward(_: &mut Core, code: &Threaded, at: usize) -> Progress {
    code.note_awkward(code.entry(at));
    Progress::Refused
}

/// Lets a call write its frame.
pub extern "C" fn journal_frame(core: &mut Core, _: &Threaded, _: usize) -> Progress {
    if core.calls.journal(core.hart.depth) { Progress::Prepared } else { Progress::Refused }
}

/// It may move pages.
pub extern "C" fn do_duties(core: &mut Core, code: &Threaded, at: usize) -> Progress {
    let progress = duties::prepare(core, code.entry(at), code.duties_of(at));
    core.context.tables = core.shadows.tables();
    progress
}

/// Gives the result of an operation on two registers its origin.
pub extern "C" fn derive(core: &mut Core, code: &Threaded, at: usize) -> Progress {
    let (entry, hart) = (code.entry(at), &mut core.hart);
    let Kind::Alu(op) = entry.kind() else { return Progress::Refused };
    let (a, b) = (entry.rs1.index(), entry.rs2.index());
    let (origins, words) = ([hart.tags[a], hart.tags[b]], [hart.registers[a], hart.registers[b]]);
    hart.tags[entry.rd.index()] = core.shadows.derive(op, origins, words);
    Progress::Prepared
}
