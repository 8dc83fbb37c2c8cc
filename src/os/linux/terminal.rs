//! Terminals. Only a stream of a run can be one, and its settings change for the guest alone.

use std::rc::Rc;

use crate::isa::Size;
use crate::os::files::{Channel, Description};
use crate::os::{Call, Errno, Guest, unsupported};

/// The flags of a terminal that edits and echoes lines, and then its control characters.
const USUAL: ([u32; 4], &[u8; 20]) = (
    [0x4500, 0x5, 0xbf, 0x8a3b],
    b"\0\x03\x1c\x7f\x15\x04\0\x01\0\x11\x13\x1a\0\x12\x0f\x17\x16\0\0\0",
);

impl Guest {
    /// Any `ioctl` that is not for every file.
    pub(super) fn terminal_control(&mut self, open: &Description, request: u64) -> Call {
        if open.channel != Channel::Host || !open.host_file()?.is_terminal() {
            // Of the families of requests, ordinary files answer only those of file systems.
            return match request >> 8 & 0xff {
                0x66 | 0x58 | 0x94 => unsupported(format!("ioctl {request:#x}")),
                _ => Err(Errno::NOTTY.into()),
            };
        }
        let address = self.argument(2)?;
        match request {
            // TCGETS
            0x5401 => {
                let usual = || [USUAL.0.map(u32::to_le_bytes).as_flattened(), USUAL.1].concat();
                let settings = self.process.identity.terminal.clone().unwrap_or_else(usual);
                self.copy_out(address, &settings.into()).map(|_| 0)
            }
            // TCSETS and its kin
            0x5402..=0x5404 => {
                let settings = self.copy_in(address, 36)?.known().map(<[u8]>::to_vec);
                Rc::make_mut(&mut self.process.identity).terminal = settings;
                Ok(0)
            }
            // TCSBRK, TCXONC and TCFLSH
            0x5409..=0x540b => Ok(0),
            // TIOCGPGRP and TIOCGSID: it is not the controlling terminal.
            0x540f | 0x5429 => Err(Errno::NOTTY.into()),
            // TIOCGWINSZ
            0x5413 => {
                let [rows, columns] = open.host_file()?.window()?.map(u64::from);
                self.put_fields(address, Size::Half, &[rows, columns, 0, 0])
            }
            _ => unsupported(format!("ioctl {request:#x}")),
        }
    }
}
