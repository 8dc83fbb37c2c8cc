//! The ends of blocks. Each pays for its block, and keeps the route and the shadow stack.

use std::mem::offset_of;

use super::{DEPTH, Emitter, FRAMES, Label, Place, RAX, RCX, RDX, is_narrow};
use crate::isa::{Cond, Insn, Reg};
use crate::machine::calls::Frame;
use crate::machine::compiled::unit::Target;
use crate::machine::hart::ROUTE_ROTATION;
use crate::machine::threaded::Linkage;

type Slot = (Frame, bool);

pub(super) const FRAME: i32 = size_of::<Slot>() as i32;
pub(super) const RETURN_TO: i32 = offset_of!(Slot, 0.return_to) as i32;
pub(super) const CALLER_SP: i32 = offset_of!(Slot, 0.sp) as i32;
const LENGTH: i32 = offset_of!(Slot, 0.length) as i32;
const IS_JOURNALLED: i32 = offset_of!(Slot, 1) as i32;

const FRAME_COUNT: i32 = field!(context.frame_count);
const FLOOR: i32 = field!(floor);

impl Emitter<'_> {
    /// [`Hart::turn`](crate::machine::Hart::turn). It may use `rcx`.
    fn turn(&mut self, towards: Place) {
        if self.extras.has_route {
            let multiplier = self.routines.multiplier;
            x64!(self ; rol r15, ROUTE_ROTATION as i8);
            operate!(self, xor, 15, towards);
            x64!(self ; imul r15, QWORD [=>multiplier]);
        }
    }

    /// Takes the block's instructions from the fuel. Returns an exit that gives them back.
    fn pay(&mut self) -> Label {
        let (count, exit) = (self.region.code.threaded.count(self.at).into(), self.exit());
        let refund = self.aside(move |it| x64!(it ; add r14, count ; jmp =>exit));
        x64!(self ; sub r14, count ; jb =>refund);
        refund
    }

    fn link(&self, exit: usize) -> Option<usize> {
        self.region.code.threaded.link(self.at, exit)
    }

    /// Leads to the block that starts with entry `at`, compiled or not.
    fn block(&mut self, at: usize) -> Label {
        self.heads.get(&at).copied().unwrap_or_else(|| self.exit_to(at))
    }

    /// The last thing that a piece does.
    fn go_to(&mut self, at: usize) {
        if self.following != Some(at) {
            let block = self.block(at);
            x64!(self ; jmp =>block);
        }
    }

    fn jump_if(&mut self, cond: Cond, holds: bool, label: Label) {
        match (cond, holds) {
            (Cond::Eq, true) | (Cond::Ne, false) => x64!(self ; je =>label),
            (Cond::Ne, true) | (Cond::Eq, false) => x64!(self ; jne =>label),
            (Cond::Lt, true) | (Cond::Ge, false) => x64!(self ; jl =>label),
            (Cond::Ge, true) | (Cond::Lt, false) => x64!(self ; jge =>label),
            (Cond::Ltu, true) | (Cond::Geu, false) => x64!(self ; jb =>label),
            (Cond::Geu, true) | (Cond::Ltu, false) => x64!(self ; jae =>label),
        }
    }

    pub(super) fn branch(&mut self, insn: Insn, cond: Cond) {
        self.require_plain(insn.rs1.bit() | insn.rs2.bit());
        let (refund, pc) = (self.pay(), Place::Constant(self.pc()));
        self.compare(self.place(insn.rs1), self.place(insn.rs2));
        let heat = |at: usize| self.region.heat(at);
        match [0, 1].map(|exit| self.link(exit)) {
            [_, None] => self.jump_if(cond, true, refund),
            [_, Some(taken)] if !self.extras.has_route => {
                let block = self.block(taken);
                self.jump_if(cond, true, block);
            }
            [Some(straight), Some(taken)] if insn.imm > 0 && heat(straight) > heat(taken) / 2 => {
                let block = self.block(taken);
                let turn = self.aside(move |it| {
                    it.turn(pc);
                    x64!(it ; jmp =>block);
                });
                self.jump_if(cond, true, turn);
            }
            [_, Some(taken)] => {
                let (straight, block) = (self.label(), self.block(taken));
                self.jump_if(cond, false, straight);
                self.turn(pc);
                x64!(self ; jmp =>block ; =>straight);
            }
        }
        match self.link(0) {
            Some(straight) => {
                if self.extras.has_route {
                    x64!(self ; inc r15);
                }
                self.go_to(straight);
            }
            None => x64!(self ; jmp =>refund),
        }
    }

    pub(super) fn fall_through(&mut self) {
        let Some(next) = self.link(0) else { return self.leave() };
        self.pay();
        self.go_to(next);
    }

    pub(super) fn direct_jump(&mut self, insn: Insn, linkage: Linkage) {
        let Some(next) = self.link(0) else { return self.leave() };
        if linkage == Linkage::Call {
            self.put_frame(insn);
        }
        self.pay();
        if linkage == Linkage::Call {
            self.finish_call(insn);
        }
        self.go_to(next);
    }

    pub(super) fn indirect_jump(&mut self, insn: Insn, linkage: Linkage) {
        // The link is not followed, but it says that the block is covered.
        if self.region.code.threaded.links(self.at) == 0 {
            return self.leave();
        }
        self.require_plain(insn.rs1.bit());
        if linkage == Linkage::Call {
            self.put_frame(insn);
        }
        self.address(insn.rs1, insn.imm);
        x64!(self ; and rax, -2);
        if linkage == Linkage::Return {
            let exit = self.exit();
            x64!(self
                ; mov rcx, [rbp + DEPTH]
                ; cmp rcx, [rbp + FLOOR]
                ; jbe =>exit
                ; imul rcx, rcx, FRAME
                ; add rcx, [rbp + FRAMES]
                ; cmp rax, [rcx + RETURN_TO - FRAME]
                ; jne =>exit
            );
        }
        self.look_up();
        self.pay();
        self.turn(Place::Host(RAX));
        match linkage {
            Linkage::Call => self.finish_call(insn),
            Linkage::Return => x64!(self ; dec QWORD [rbp + DEPTH]),
            Linkage::None => {}
        }
        x64!(self ; jmp rdx);
    }

    /// Puts in `rdx` the compiled code for the address in `rax`.
    fn look_up(&mut self) {
        const _: () = assert!(size_of::<Target>() == 16);
        let (probe, exit) = (self.label(), self.exit());
        let mask = 16 * (self.targets.len() as i32 - 1);
        let next = self.aside(move |it| {
            x64!(it ; cmp QWORD [rdx + rcx + 8], 0 ; je =>exit ; add ecx, 16 ; jmp =>probe);
        });
        self.load(RDX, Place::Constant(self.targets.as_ptr().expose_provenance() as u64));
        x64!(self
            ; lea ecx, [rax * 8]
            ; =>probe
            ; and ecx, mask
            ; cmp rax, [rdx + rcx]
            ; jne =>next
            ; mov rdx, [rdx + rcx + 8]
        );
    }

    /// A frame above the depth means nothing, so this is no effect yet.
    fn put_frame(&mut self, insn: Insn) {
        self.require_plain(Reg::SP.bit());
        let (exit, journalled) = (self.exit(), self.label());
        let journal = self.assist(self.routines.journal_frame, journalled);
        x64!(self
            ; mov rcx, [rbp + DEPTH]
            ; cmp rcx, [rbp + FRAME_COUNT]
            ; jae =>exit
            ; imul rcx, rcx, FRAME
            ; add rcx, [rbp + FRAMES]
            ; cmp BYTE [rcx + IS_JOURNALLED], 0
            ; je =>journal
            ; =>journalled
            ; mov BYTE [rcx + LENGTH], insn.len as i8
        );
        for (field, word) in [(RETURN_TO, self.return_to(insn)), (CALLER_SP, self.place(Reg::SP))] {
            let word = self.in_host(word, RAX);
            x64!(self ; mov [rcx + field], Rq(word));
        }
    }

    /// It leaves `rdx` alone.
    fn finish_call(&mut self, insn: Insn) {
        x64!(self ; inc QWORD [rbp + DEPTH]);
        self.set(insn.rd, self.return_to(insn));
        self.clear_tag(insn.rd);
    }

    fn return_to(&self, insn: Insn) -> Place {
        Place::Constant(self.pc().wrapping_add(insn.len.into()))
    }
}
