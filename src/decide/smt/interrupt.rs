//! When Boolector is to give up a question. `interrupt.c` asks while it builds gates and searches.

use std::cell::RefCell;
use std::ffi::{c_int, c_void};

use crate::decide::Deadline;

thread_local! {
    static DEADLINE: RefCell<Deadline> = RefCell::default();
}

/// Sets the deadline of this thread's next question.
pub fn give_up_at(deadline: Deadline) {
    DEADLINE.set(deadline);
}

/// Once true, it stays so until the next question.
pub fn gives_up() -> bool {
    DEADLINE.with_borrow(Deadline::has_passed)
}

#[unsafe(no_mangle)]
extern "C" fn boolector_gives_up(_: *mut c_void) -> c_int {
    gives_up().into()
}
