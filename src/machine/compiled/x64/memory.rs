//! Loads and stores: the TLB, then the word's flags, then the bytes.
//!
//! What either stops is assisted. Only the move of a whole term with no shadow has code of its own.

use super::{Emitter, Label, Place, RAX, RDX};
use crate::isa::{Extension, Insn, Size};
use crate::machine::PAGE;
use crate::machine::memory::geometry::{
    self, DATA, FLAGS, STOPS_LOAD, STOPS_STORE, STOPS_TERM_STORE, SYMBOLIC, TAGGED, UNREADABLE,
    WHOLE, WRITTEN,
};

const TLB_TAGS: i32 = field!(memory) + geometry::TLB_TAGS;
const TLB_POINTERS: i32 = field!(memory) + geometry::TLB_POINTERS;

/// An access whose page is in `rcx`.
#[derive(Clone, Copy)]
pub struct Spot {
    /// From the word whose number is in `rdx`. If it is None, the access is within that word, and
    /// its offset in the page is in `rax`.
    pub offset: Option<i32>,
    /// Has the access done, and goes on after it.
    pub assist: Label,
    done: Label,
}

impl Spot {
    /// How many words it is on from the one in `rdx`.
    pub fn word(self) -> i32 {
        self.offset.unwrap_or(0) / 8
    }
}

/// An instruction with the spot's bytes as an operand.
macro_rules! on_bytes {
    ($emitter:ident, $spot:expr, [$($before:tt)*] [$($after:tt)*]) => {
        match $spot.offset {
            Some(offset) => x64!($emitter ; $($before)* [rcx + rdx * 8 + DATA + offset] $($after)*),
            None => x64!($emitter ; $($before)* [rcx + rax + DATA] $($after)*),
        }
    };
}

impl Emitter<'_> {
    pub(super) fn load_memory(&mut self, insn: Insn, size: Size, extension: Extension) {
        let (spot, to) = (self.locate(insn, size), self.destination(insn.rd));
        let may_be_term = size == Size::Double && self.expects_terms();
        if may_be_term {
            let term = self.load_term(insn, spot);
            self.jump_if_flagged(spot, STOPS_LOAD, term);
        } else if !self.known.groups.is_cleared(self.at) {
            self.jump_if_flagged(spot, STOPS_LOAD, spot.assist);
        }
        if self.extras.has_shadows {
            self.shadow_load(insn, size, spot);
        }
        match (size, extension) {
            (Size::Byte, Extension::Sign) => on_bytes!(self, spot, [movsx Rq(to), BYTE] []),
            (Size::Half, Extension::Sign) => on_bytes!(self, spot, [movsx Rq(to), WORD] []),
            (Size::Word, Extension::Sign) => on_bytes!(self, spot, [movsxd Rq(to), DWORD] []),
            (Size::Byte, _) => on_bytes!(self, spot, [movzx Rd(to), BYTE] []),
            (Size::Half, _) => on_bytes!(self, spot, [movzx Rd(to), WORD] []),
            (Size::Word, _) => on_bytes!(self, spot, [mov Rd(to),] []),
            (Size::Double, _) => on_bytes!(self, spot, [mov Rq(to),] []),
        }
        if extension == Extension::NanBox {
            let bits = size.bits() as i8;
            x64!(self ; not Rq(to) ; shl Rq(to), 64 - bits ; shr Rq(to), 64 - bits ; not Rq(to));
        }
        self.set(insn.rd, Place::Host(to));
        if may_be_term {
            self.may_be_special(insn.rd);
        }
        x64!(self ; =>spot.done);
    }

    pub(super) fn store_memory(&mut self, insn: Insn, size: Size) {
        if !self.expects_terms() {
            self.require_plain(insn.rs2.bit());
        }
        let (spot, cleared) = (self.locate(insn, size), self.label());
        let stopped = match size == Size::Double && self.extras.has_specials {
            true => self.store_term(insn, spot, cleared),
            false => spot.assist,
        };
        self.jump_if_special(insn.rs2.bit(), stopped);
        let harmless = if self.extras.has_shadows && size == Size::Double { TAGGED } else { 0 };
        self.jump_if_flagged(spot, STOPS_STORE & !harmless, stopped);
        if self.extras.has_shadows {
            self.shadow_store(insn, size, spot);
        }
        x64!(self ; =>cleared);
        let from =
            self.in_host(self.place(insn.rs2), if spot.offset.is_some() { RAX } else { RDX });
        match size {
            Size::Byte => on_bytes!(self, spot, [mov] [, Rb(from)]),
            Size::Half => on_bytes!(self, spot, [mov] [, Rw(from)]),
            Size::Word => on_bytes!(self, spot, [mov] [, Rd(from)]),
            Size::Double => on_bytes!(self, spot, [mov] [, Rq(from)]),
        }
        x64!(self ; =>spot.done);
    }

    fn locate(&mut self, insn: Insn, size: Size) -> Spot {
        self.require_plain(insn.rs1.bit());
        if self.extras.has_shadows {
            self.admit(insn, size);
        }
        let (done, routines) = (self.label(), self.routines);
        let routine =
            if self.expects_terms() { routines.move_anything } else { routines.move_word };
        let assist = self.assist(routine, done);
        let offset = self.take_group(insn.rs1).or_else(|| {
            self.address(insn.rs1, insn.imm);
            self.translate(size, assist);
            (size == Size::Double).then_some(0)
        });
        Spot { offset, assist, done }
    }

    /// From the address in `rax`, puts the page in `rcx`, the offset in `rax` and the number of the
    /// word in `rdx`. One test says that the TLB has the page and that the access is aligned.
    pub(super) fn translate(&mut self, size: Size, miss: Label) {
        self.known.groups.put_down();
        x64!(self
            ; rorx ecx, eax, PAGE.ilog2() as i8
            ; and ecx, geometry::TLB_ENTRIES as i32 - 1
            ; xor rax, [rbp + rcx * 8 + TLB_TAGS]
            ; test rax, !(PAGE - size.bytes()) as i32
            ; jnz =>miss
            ; mov rcx, [rbp + rcx * 8 + TLB_POINTERS]
        );
        match size {
            Size::Double => x64!(self ; rorx edx, eax, 3),
            _ => x64!(self ; mov edx, eax ; shr edx, 3),
        }
    }

    pub(super) fn jump_if_flagged(&mut self, spot: Spot, flags: u8, to: Label) {
        x64!(self ; test BYTE [rcx + rdx + FLAGS + spot.word()], flags as i8 ; jnz =>to);
    }

    /// The data of a whole term is its index, as in a register.
    fn load_term(&mut self, insn: Insn, spot: Spot) -> Label {
        let to = self.destination(insn.rd);
        self.aside(move |it| {
            x64!(it
                ; movzx eax, BYTE [rcx + rdx + FLAGS + spot.word()]
                ; and eax, (WHOLE | UNREADABLE | TAGGED).into()
                ; cmp eax, WHOLE.into() ; jne =>spot.assist
            );
            if it.extras.has_shadows {
                it.shadow_term_load(insn, spot);
            }
            on_bytes!(it, spot, [mov Rq(to),] []);
            it.put(insn.rd, Place::Host(to));
            x64!(it ; bts r13, BYTE insn.rd.index() as i8 ; jmp =>spot.done);
        })
    }

    /// Gives the word the form of what is stored, which may be concrete.
    fn store_term(&mut self, insn: Insn, spot: Spot, cleared: Label) -> Label {
        let (flags, form) = (FLAGS + spot.word(), (SYMBOLIC | WHOLE) as i8);
        self.aside(move |it| {
            it.jump_if_flagged(spot, STOPS_TERM_STORE, spot.assist);
            if it.extras.has_shadows {
                it.jump_if_tagged(insn.rs2, spot.assist);
            }
            x64!(it
                ; mov BYTE [rcx + rdx + WRITTEN + spot.word()], -1
                ; and BYTE [rcx + rdx + flags], !form
                ; bt r13, BYTE insn.rs2.index() as i8 ; jnc =>cleared
                ; or BYTE [rcx + rdx + flags], form
                ; jmp =>cleared
            );
        })
    }
}
