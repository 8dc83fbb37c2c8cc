//! Origins and written bits, as the threaded code keeps them. Tags stay in the hart.

use std::mem::offset_of;

use super::control::{CALLER_SP, FRAME, RETURN_TO};
use super::memory::Spot;
use super::routines::{BLURRED, SYMBOLIC};
use super::{DEPTH, Emitter, FRAMES, Label, Place, RAX, RCX, is_narrow};
use crate::isa::{Alu, Insn, Op, Reg, Size};
use crate::machine::memory::geometry::{FLAGS, PAGE_TAGS, TAGGED, WATCHED, WRITTEN};
use crate::machine::shadow::Tables;
use crate::machine::shadow::geometry::{self as shape, Anchor, Heir};
use crate::machine::threaded::Kind;

const TAGS: i32 = field!(hart.tags);
const TABLES: i32 = field!(context.tables);
const BLOCKS: i32 = TABLES + offset_of!(Tables, blocks) as i32;
const BLOCK_COUNT: i32 = TABLES + offset_of!(Tables, block_count) as i32;
const CLAIMS: i32 = TABLES + offset_of!(Tables, claims) as i32;
const CLAIM_COUNT: i32 = TABLES + offset_of!(Tables, claim_count) as i32;
const SITES: i32 = TABLES + offset_of!(Tables, sites) as i32;

fn tag(register: Reg) -> i32 {
    TAGS + 4 * register.index() as i32
}

impl Emitter<'_> {
    fn may_have_tag(&self, register: Reg) -> bool {
        self.known.untagged & register.bit() == 0
    }

    pub(super) fn clear_tag(&mut self, register: Reg) {
        if self.extras.has_shadows && self.may_have_tag(register) {
            x64!(self ; mov DWORD [rbp + tag(register)], 0);
            self.known.untagged |= register.bit();
        }
    }

    /// Has the current entry's duties done, unless [`Emitter::admit`] covers them. Returns whether
    /// they include the instruction itself, as those of a whole word's store do.
    pub(super) fn do_duties(&mut self) -> bool {
        let duties = self.region.code.sources[self.at].duties;
        if duties.is_none_or(|id| self.core.duties(id).only_test()) {
            return false;
        }
        self.call_assist(self.routines.do_duties, self.at);
        (self.known.untagged, self.known.groups) = (Reg::ZERO.bit(), Default::default());
        self.region.code.threaded.kind(self.at) == Kind::Store(Size::Double)
    }

    /// It comes before the operation, whose operands it may need.
    pub(super) fn shadow_alu(&mut self, insn: Insn, op: Alu) {
        let immediate = matches!(insn.op, Op::AluImm(_)).then_some(insn.imm as u64);
        let heirs = self.core.shadows.heirs(op, immediate);
        let (first, second, result) = (tag(insn.rs1), tag(insn.rs2), tag(insn.rd));
        let tagged = [insn.rs1, insn.rs2].map(|register| self.may_have_tag(register));
        match (tagged, heirs) {
            ([false, false], _)
            | ([true, false], Some([Heir::Nothing, ..]))
            | ([false, true], Some([_, Heir::Nothing, _]))
            | (_, Some([Heir::Nothing, Heir::Nothing, Heir::Nothing])) => {
                return self.clear_tag(insn.rd);
            }
            ([true, false], Some([Heir::First, ..])) => self.copy_tag(result, first),
            ([false, true], Some([_, Heir::Second, _])) => self.copy_tag(result, second),
            _ => {
                let (store, done, at) = (self.label(), self.label(), self.at);
                let derive = self.aside(move |it| {
                    let Some(heirs) = heirs else {
                        it.call_assist(it.routines.derive, at);
                        return x64!(it ; jmp =>done);
                    };
                    let cases = [(); 3].map(|()| it.label());
                    let [only_first, only_second, _] = cases;
                    x64!(it
                        ; cmp DWORD [rbp + second], 0 ; je =>only_first
                        ; cmp DWORD [rbp + first], 0 ; je =>only_second
                    );
                    for (case, heir) in cases.into_iter().zip(heirs).rev() {
                        x64!(it ; =>case);
                        match heir {
                            Heir::Nothing => x64!(it ; xor eax, eax),
                            Heir::First => x64!(it ; mov eax, [rbp + first]),
                            Heir::Second => x64!(it ; mov eax, [rbp + second]),
                            Heir::Tangled => x64!(it ; mov eax, shape::TANGLED),
                        }
                        x64!(it ; jmp =>store);
                    }
                });
                x64!(self
                    ; mov eax, [rbp + first]
                    ; or eax, [rbp + second]
                    ; jnz =>derive
                    ; =>store
                    ; mov [rbp + result], eax
                    ; =>done
                );
            }
        }
        self.known.untagged &= !insn.rd.bit();
    }

    fn copy_tag(&mut self, to: i32, from: i32) {
        if to != from {
            x64!(self ; mov eax, [rbp + from] ; mov [rbp + to], eax);
        }
    }

    /// Tests the access against its origin, or else against its site.
    pub(super) fn admit(&mut self, insn: Insn, size: Size) {
        let (done, routine) = (self.label(), self.routines.admits[size as usize]);
        let duties = self.region.code.sources[self.at].duties;
        let site = duties.and_then(|duties| self.core.indexed_window(duties));
        if site.is_some() {
            self.require_plain(Reg::SP.bit());
            self.known.groups.put_down();
        }
        if self.may_have_tag(insn.rs1) {
            let (exit, keeps_group) = (self.exit(), self.known.groups.is_in_hand());
            let by_origin = self.aside(move |it| {
                it.address(insn.rs1, insn.imm);
                if keeps_group {
                    x64!(it ; push rcx ; push rdx);
                }
                x64!(it ; mov ecx, [rbp + tag(insn.rs1)] ; call =>routine);
                if keeps_group {
                    x64!(it ; pop rdx ; pop rcx);
                }
                x64!(it ; jnc =>done ; jmp =>exit);
            });
            x64!(self ; cmp DWORD [rbp + tag(insn.rs1)], 0 ; jne =>by_origin);
        }
        if let Some((window, base)) = site {
            let exit = self.exit();
            self.address(insn.rs1, insn.imm);
            match base {
                Anchor::Fixed(address) => operate!(self, sub, RAX, Place::Constant(address)),
                Anchor::Frame(register, offset) => {
                    operate!(self, sub, RAX, self.place(register));
                    operate!(self, add, RAX, Place::Constant(offset as u64));
                }
            }
            x64!(self
                ; mov rcx, [rbp + SITES]
                ; sub rax, [rcx + window + shape::WINDOW_START]
                ; mov rcx, [rcx + window + shape::WINDOW_SIZE]
                ; sub rcx, rax ; jb =>exit
                ; cmp rcx, size.bytes() as i32 ; jb =>exit
            );
        }
        x64!(self ; =>done);
    }

    /// [`Core::admits`](crate::machine::threaded::Core::admits) for each size, on the address in
    /// `rax` and the tag in `ecx`. The carry is set if the answer is no.
    pub(super) fn admission_routines(&mut self) {
        for (routine, bytes) in self.routines.admits.into_iter().zip([1, 2, 4, 8]) {
            let [window, other, claim, live, refused, done] = [(); 6].map(|()| self.label());
            x64!(self
                ; =>routine
                ; mov edx, ecx
                ; and edx, 3
                ; cmp edx, shape::BLOCK_KIND ; jne =>other
                ; shr ecx, 2
                ; cmp rcx, [rbp + BLOCK_COUNT] ; jae =>refused
                ; imul rcx, rcx, shape::WINDOW
                ; add rcx, [rbp + BLOCKS]
                ; mov rdx, rax
                ; =>window
                ; sub rdx, [rcx + shape::WINDOW_START]
                ; mov rcx, [rcx + shape::WINDOW_SIZE]
                ; sub rcx, rdx ; jb =>done
                ; cmp rcx, bytes
                ; =>done
                ; ret

                ; =>other
                ; cmp edx, shape::CLAIM_KIND ; je =>claim
                ; cmp ecx, shape::TANGLED ; je =>done
                ; =>refused
                ; stc
                ; ret

                ; =>claim
                ; shr ecx, 2
                ; cmp rcx, [rbp + CLAIM_COUNT] ; jae =>refused
                ; imul rcx, rcx, shape::CLAIM
                ; add rcx, [rbp + CLAIMS]
                ; mov edx, [rcx + shape::CLAIM_DEPTH]
                ; test edx, edx ; jz =>live
                ; cmp rdx, [rbp + DEPTH] ; ja =>refused
                ; imul rdx, rdx, FRAME
                ; add rdx, [rbp + FRAMES]
                ; push rax
                ; mov rax, [rdx + RETURN_TO - FRAME]
                ; xor rax, [rcx + shape::CLAIM_RETURN_TO]
                ; mov rdx, [rdx + CALLER_SP - FRAME]
                ; xor rdx, [rcx + shape::CLAIM_BASE]
                ; or rdx, rax
                ; pop rax
                ; jnz =>refused
                ; =>live
                ; mov rdx, rax
                ; sub rdx, [rcx + shape::CLAIM_BASE]
                ; mov ecx, [rcx + shape::CLAIM_SITE]
                ; imul rcx, rcx, shape::SITE
                ; add rcx, [rbp + SITES]
                ; add rcx, shape::SITE_WINDOW
                ; jmp =>window
            );
        }
    }

    /// Leaves if the load may read what is not written, and else sets its tag.
    pub(super) fn shadow_load(&mut self, insn: Insn, size: Size, spot: Spot) {
        let (exit, passed, word) = (self.exit(), self.label(), spot.word());
        let partly = self.aside(move |it| {
            x64!(it ; test BYTE [rcx + rdx + FLAGS + word], WATCHED as i8 ; jz =>passed ; push rax);
            it.covered_bytes(size, spot);
            x64!(it
                ; not eax
                ; or al, [rcx + rdx + WRITTEN + word]
                ; cmp al, -1
                ; pop rax
                ; je =>passed
                ; jmp =>exit
            );
        });
        x64!(self ; cmp BYTE [rcx + rdx + WRITTEN + word], -1 ; jne =>partly ; =>passed);
        if size != Size::Double {
            return self.clear_tag(insn.rd);
        }
        let untagged = self.label();
        x64!(self
            ; mov rax, [rcx + PAGE_TAGS]
            ; test rax, rax ; jz =>untagged
            ; mov eax, [rax + rdx * 4 + 4 * word]
            ; =>untagged
            ; mov [rbp + tag(insn.rd)], eax
        );
        self.known.untagged &= !insn.rd.bit();
    }

    /// For a load of a whole term that has no tag. It is assisted unless all of that is written.
    pub(super) fn shadow_term_load(&mut self, insn: Insn, spot: Spot) {
        let bit = insn.rd.index() as i8;
        x64!(self
            ; cmp BYTE [rcx + rdx + WRITTEN + spot.word()], -1 ; jne =>spot.assist
            ; mov DWORD [rbp + tag(insn.rd)], 0
            ; mov rax, [rbp + SYMBOLIC] ; bts rax, BYTE bit ; mov [rbp + SYMBOLIC], rax
            ; mov rax, [rbp + BLURRED] ; btr rax, BYTE bit ; mov [rbp + BLURRED], rax
        );
    }

    pub(super) fn jump_if_tagged(&mut self, register: Reg, to: Label) {
        x64!(self ; cmp DWORD [rbp + tag(register)], 0 ; jne =>to);
    }

    /// Sets the shadow of the word that is stored to.
    pub(super) fn shadow_store(&mut self, insn: Insn, size: Size, spot: Spot) {
        let (done, flags, written) = (self.label(), FLAGS + spot.word(), WRITTEN + spot.word());
        if size != Size::Double {
            let partly = self.aside(move |it| {
                x64!(it ; push rax);
                it.covered_bytes(size, spot);
                x64!(it ; or [rcx + rdx + written], al ; pop rax ; jmp =>done);
            });
            return x64!(self ; cmp BYTE [rcx + rdx + written], -1 ; jne =>partly ; =>done);
        }
        let origin = tag(insn.rs2);
        let retag = self.aside(move |it| {
            x64!(it
                ; mov rax, [rcx + PAGE_TAGS]
                ; test rax, rax ; jz =>spot.assist
                ; vmovd xmm0, [rbp + origin]
                ; vmovd [rax + rdx * 4 + 4 * spot.word()], xmm0
                ; and BYTE [rcx + rdx + flags], !TAGGED as i8
                ; cmp DWORD [rbp + origin], 0 ; je =>done
                ; or BYTE [rcx + rdx + flags], TAGGED as i8
                ; jmp =>done
            );
        });
        if self.may_have_tag(insn.rs2) {
            x64!(self ; cmp DWORD [rbp + origin], 0 ; jne =>retag);
        }
        self.jump_if_flagged(spot, TAGGED, retag);
        x64!(self ; =>done ; mov BYTE [rcx + rdx + written], -1);
    }

    /// Puts in `al` a bit for each byte of its word that the access covers.
    fn covered_bytes(&mut self, size: Size, spot: Spot) {
        let bytes = (1 << size.bytes()) - 1;
        match spot.offset {
            Some(offset) => x64!(self ; mov eax, bytes << (offset % 8)),
            None => x64!(self
                ; push rcx
                ; and eax, 7
                ; mov ecx, bytes
                ; shlx eax, ecx, eax
                ; pop rcx
            ),
        }
    }
}
