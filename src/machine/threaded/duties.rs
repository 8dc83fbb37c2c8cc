//! The handler of the instructions that have [duties](crate::machine::shadow) besides their own work.

use super::assists::Progress;
use super::cursor::Cursor;
use super::{Core, Entry, Kind, Threaded, handlers};
use crate::isa::{self, Concrete, Reg, Size};
use crate::machine::shadow::{DutyId, Tag};

pub(super) fn perform<'a>(
    core: &mut Core,
    at: Cursor<'a>,
    special: u64,
    code: &'a Threaded,
) -> Cursor<'a> {
    core.settle(special);
    match prepare(core, at.entry(), code.duties(at)) {
        Progress::Refused => at,
        Progress::Done => {
            // SAFETY: it is a store, which falls through.
            let next = unsafe { at.next() };
            (next.entry().handler)(core, next, special, code)
        }
        Progress::Prepared => handlers::plain(at.entry().kind, true)(core, at, special, code),
    }
}

/// Whatever is done here before the instruction can be done again, should that have to leave.
#[inline(always)]
pub(super) fn prepare(core: &mut Core, entry: &Entry, duties: Option<DutyId>) -> Progress {
    let (kind, special) = (entry.kind(), core.hart.symbolic | core.hart.blurred);
    let needed = |duties| entry.rs1.bit() | Reg::SP.bit() | core.duties(duties).by_value;
    let Some(duties) = duties.filter(|&it| special & needed(it) == 0) else {
        return Progress::Refused;
    };
    let (a, b) = (core.hart.registers[entry.rs1.index()], core.hart.registers[entry.rs2.index()]);
    core.stamp_passed(duties);
    match kind {
        Kind::Load(size, _) | Kind::Store(size) => {
            let has_origin = core.hart.tag(entry.rs1) != Tag::NONE;
            if !has_origin && !core.admits_index(duties, a.wrapping_add(entry.word), size.bytes()) {
                return Progress::Refused;
            }
            if kind == Kind::Store(Size::Double) {
                let origin = core.stored_origin(duties, entry.rs2);
                return handlers::move_tagged(Kind::Store(Size::Double), core, entry, origin)
                    .into();
            }
        }
        Kind::Alu(op) | Kind::AluImm(op) if core.duties(duties).grows => {
            if special & entry.reads != 0 {
                return Progress::Refused;
            }
            let b = if let Kind::Alu(_) = kind { b } else { entry.word };
            core.make_room(isa::alu(&mut Concrete, op, a, b));
        }
        _ => {}
    }
    Progress::Prepared
}
