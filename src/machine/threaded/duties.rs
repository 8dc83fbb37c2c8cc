//! The handler of the instructions that have [duties](crate::machine::shadow) besides their own work.

use super::cursor::Cursor;
use super::{Core, Kind, Threaded, handlers};
use crate::isa::{self, Concrete, Reg, Size};
use crate::machine::shadow::Tag;

/// Whatever is done here before the instruction can be done again, should that have to leave.
pub(super) fn perform<'a>(
    core: &mut Core,
    at: Cursor<'a>,
    special: u64,
    code: &'a Threaded,
) -> Cursor<'a> {
    let (entry, kind) = (at.entry(), at.entry().kind());
    core.settle(special);
    let needed = |duties| entry.rs1.bit() | Reg::SP.bit() | core.duties(duties).by_value;
    let Some(duties) = code.duties(at).filter(|&it| special & needed(it) == 0) else { return at };
    let [a, b] = [entry.rs1, entry.rs2].map(|register| core.hart.registers[register.index()]);
    core.stamp_passed(duties);
    match kind {
        Kind::Load(size, _) | Kind::Store(size) => {
            let has_origin = core.hart.tag(entry.rs1) != Tag::NONE;
            if !has_origin && !core.admits_index(duties, a.wrapping_add(entry.word), size.bytes()) {
                return at;
            }
            if kind == Kind::Store(Size::Double) {
                let origin = core.stored_origin(duties, entry.rs2);
                if handlers::move_tagged(Kind::Store(Size::Double), core, entry, origin).is_none() {
                    return at;
                }
                // SAFETY: a store falls through.
                let next = unsafe { at.next() };
                return (next.entry().handler)(core, next, special, code);
            }
        }
        Kind::Alu(op) | Kind::AluImm(op) if core.duties(duties).grows => {
            if special & entry.reads != 0 {
                return at;
            }
            let b = if let Kind::Alu(_) = kind { b } else { entry.word };
            core.make_room(isa::alu(&mut Concrete, op, a, b));
        }
        _ => {}
    }
    handlers::plain(entry.kind, true)(core, at, special, code)
}
