//! When Boolector is to give up a question. `interrupt.c` asks while it builds gates and searches.

use std::cell::{Cell, RefCell};
use std::ffi::{c_int, c_void};

use crate::decide::Deadline;

thread_local! {
    static DEADLINE: RefCell<Deadline> = RefCell::default();
    static LAST_CONFLICT: Cell<u64> = const { Cell::new(u64::MAX) };
}

unsafe extern "C" {
    /// The SAT conflicts of this thread so far. It only reads a counter in `conflicts.c`.
    pub safe fn cadical_conflicts() -> u64;
}

/// Sets the deadline of this thread's next question, and the conflicts after which its search pauses.
pub fn give_up_at(deadline: Deadline, conflicts: u64) {
    DEADLINE.set(deadline);
    LAST_CONFLICT.set(cadical_conflicts().saturating_add(conflicts));
}

/// Once true, it stays so until the next question.
pub fn gives_up() -> bool {
    DEADLINE.with_borrow(Deadline::has_passed)
}

#[unsafe(no_mangle)]
extern "C" fn boolector_gives_up(_: *mut c_void) -> c_int {
    gives_up().into()
}

#[unsafe(no_mangle)]
extern "C" fn cadical_stops(_: *mut c_void) -> c_int {
    (cadical_conflicts() > LAST_CONFLICT.get() || gives_up()).into()
}
