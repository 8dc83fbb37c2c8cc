//! What all the pieces of a unit share: the ways in and out, the calls of assists, and constants.

use super::{Emitter, Label, Place, RAX, float, groups, slot};
use crate::isa::Reg;
use crate::machine::hart::ROUTE_MULTIPLIER;
use crate::machine::threaded::assists::{self, Assist, Progress};

const ROUTE: i32 = field!(hart.route);
pub(super) const SYMBOLIC: i32 = field!(hart.symbolic);
pub(super) const BLURRED: i32 = field!(hart.blurred);
const FUEL: i32 = field!(context.fuel);
const CODE: i32 = field!(context.code);

#[derive(Clone, Copy)]
pub struct Routines {
    /// To the entry in `eax`.
    pub leave: Label,
    pub move_anything: Label,
    pub move_word: Label,
    pub note_awkward: Label,
    pub journal_frame: Label,
    pub do_duties: Label,
    pub derive: Label,
    /// By size.
    pub admits: [Label; 4],
    pub multiplier: Label,
    pub nan_box: Label,
    pub clean_status: Label,
    /// A table of [`float::guest_flags`].
    pub guest_flags: Label,
    /// Flags that stop every access, for as many words as a group has.
    pub closed: Label,
}

impl Routines {
    pub fn new(mut label: impl FnMut() -> Label) -> Self {
        Self {
            leave: label(),
            move_anything: label(),
            move_word: label(),
            note_awkward: label(),
            journal_frame: label(),
            do_duties: label(),
            derive: label(),
            admits: std::array::from_fn(|_| label()),
            multiplier: label(),
            nan_box: label(),
            clean_status: label(),
            guest_flags: label(),
            closed: label(),
        }
    }
}

impl Emitter<'_> {
    pub(super) fn prologue(&mut self) {
        x64!(self
            ; push rbx ; push rbp ; push r12 ; push r13 ; push r14 ; push r15
            ; mov rbp, rdi
            ; mov rax, rsi
            ; mov r14, [rbp + FUEL]
        );
        if self.extras.has_route {
            x64!(self ; mov r15, [rbp + ROUTE]);
        }
        self.read_hart();
        x64!(self ; jmp rax);
    }

    pub(super) fn routines(&mut self) {
        let routines = self.routines;
        self.epilogue();
        let [move_anything, move_word]: [Assist; 2] = match self.extras.has_shadows {
            true => [assists::move_anything::<true>, assists::move_word::<true>],
            false => [assists::move_anything::<false>, assists::move_word::<false>],
        };
        self.assist_routine(routines.move_anything, move_anything);
        self.assist_routine(routines.move_word, move_word);
        self.assist_routine(routines.note_awkward, assists::note_awkward);
        self.assist_routine(routines.journal_frame, assists::journal_frame);
        if self.extras.has_shadows {
            self.assist_routine(routines.do_duties, assists::do_duties);
            self.assist_routine(routines.derive, assists::derive);
            self.admission_routines();
        }
        x64!(self
            ; .align 16
            ; =>routines.nan_box ; .bytes (u128::MAX << 32).to_le_bytes()
            ; =>routines.closed ; .bytes [u8::MAX; groups::SPAN]
            ; =>routines.multiplier ; .bytes ROUTE_MULTIPLIER.to_le_bytes()
            ; =>routines.clean_status ; .bytes float::CLEAN_STATUS.to_le_bytes()
            ; =>routines.guest_flags ; .bytes (0..float::STATUS_FLAGS).map(|it| float::guest_flags(it) as u8)
        );
    }

    fn epilogue(&mut self) {
        let leave = self.routines.leave;
        for (at, exit) in std::mem::take(&mut self.exits) {
            x64!(self ; =>exit ; mov eax, at as i32 ; jmp =>leave);
        }
        x64!(self ; =>leave);
        self.write_hart();
        self.save_status();
        if self.extras.has_route {
            x64!(self ; mov [rbp + ROUTE], r15);
        }
        x64!(self
            ; mov [rbp + FUEL], r14
            ; pop r15 ; pop r14 ; pop r13 ; pop r12 ; pop rbp ; pop rbx
            ; ret
        );
    }

    /// Calls `assist` for the entry in `eax`, and compares the progress with `Done`. It keeps the
    /// scratch registers. With the prologue's six words and two return addresses, the stack is aligned.
    fn assist_routine(&mut self, label: Label, assist: Assist) {
        x64!(self ; =>label ; push rax ; push rcx ; push rdx ; push rdx);
        self.write_hart();
        self.save_status();
        x64!(self ; mov rdi, rbp ; mov rsi, [rbp + CODE] ; mov edx, eax);
        self.load(RAX, Place::Constant(assist as usize as u64));
        x64!(self ; call rax);
        self.restore_status();
        self.read_hart();
        x64!(self ; cmp al, Progress::Done as i8 ; pop rdx ; pop rdx ; pop rcx ; pop rax ; ret);
    }

    /// Calls one of those routines for entry `at`, and leaves if it refuses.
    pub(super) fn call_assist(&mut self, routine: Label, at: usize) {
        let leave = self.routines.leave;
        x64!(self ; mov eax, at as i32 ; call =>routine ; jb =>leave);
    }

    /// Leads to such a call for the current entry, and from there to `then`.
    pub(super) fn assist(&mut self, routine: Label, then: Label) -> Label {
        let at = self.at;
        self.aside(move |it| {
            it.call_assist(routine, at);
            x64!(it ; jmp =>then);
        })
    }

    fn housed(&self) -> impl Iterator<Item = (Reg, u8)> + use<> {
        Reg::all().zip(self.homes).filter_map(|(register, home)| Some((register, home?)))
    }

    fn read_hart(&mut self) {
        self.housed().for_each(|(register, home)| self.load(home, Place::Field(slot(register))));
        if self.extras.has_specials {
            x64!(self ; mov r13, [rbp + SYMBOLIC]);
        }
        if self.extras.has_shadows {
            x64!(self ; or r13, [rbp + BLURRED]);
        }
    }

    /// With shadows, whatever makes a register special says in the hart how it is.
    fn write_hart(&mut self) {
        self.housed().for_each(|(register, home)| self.store(slot(register), Place::Host(home)));
        if self.extras.has_shadows {
            x64!(self ; and [rbp + SYMBOLIC], r13 ; and [rbp + BLURRED], r13);
        } else if self.extras.has_specials {
            x64!(self ; mov [rbp + SYMBOLIC], r13);
        }
    }
}
