//! What compiled code keeps besides the machine's own state.

use crate::expr::Value;
use crate::machine::calls::Frame;
use crate::machine::shadow::Tables;
use crate::machine::threaded::Core;

/// The most nodes of a formula that is compiled, and twice the most groups of accesses in a block.
pub const SLOTS: usize = 128;

pub struct Context {
    pub(super) fuel: u64,
    /// The address of the threaded code, for assists.
    pub(super) code: usize,
    pub(super) frames: *mut (Frame, bool),
    pub(super) frame_count: usize,
    pub tables: Tables,
    /// Whether `frm` is to nearest, as the host's is, and `fflags` is known.
    pub(super) may_float: bool,
    /// Whether the host's exception flags are the guest's alone.
    pub(super) is_floating: bool,
    /// The host's status register, as it was last read.
    pub(super) status: u32,
    /// The bits of `fflags` besides those.
    pub(super) flags: u64,
    pub(super) nodes: [u64; SLOTS],
    pub(super) anchors: [usize; SLOTS],
}

impl Default for Context {
    fn default() -> Self {
        Self {
            fuel: 0,
            code: 0,
            frames: std::ptr::null_mut(),
            frame_count: 0,
            tables: Tables::default(),
            may_float: false,
            is_floating: false,
            status: 0,
            flags: 0,
            nodes: [0; SLOTS],
            anchors: [0; SLOTS],
        }
    }
}

impl Core {
    /// Compiled code is about to run.
    #[inline]
    pub(super) fn prepare_context(&mut self, fuel: u64) {
        let (context, frames) = (&mut self.context, self.calls.all_mut());
        assert!(self.hart.depth <= frames.len());
        (context.fuel, context.frames, context.frame_count) =
            (fuel, frames.as_mut_ptr(), frames.len());
        let flags = self.hart.float_flags.known().filter(|_| self.hart.rounding == 0);
        (context.may_float, context.flags) = (flags.is_some(), flags.unwrap_or(0));
        if self.shadows.is_on {
            context.tables = self.shadows.tables();
        }
    }

    /// Compiled code has run.
    #[inline]
    pub(super) fn collect_flags(&mut self) {
        let context = &mut self.context;
        if std::mem::take(&mut context.is_floating) {
            self.hart.float_flags =
                Value::Known(context.flags | super::x64::guest_flags(context.status));
        }
    }
}
