//! Linux for one process with one thread. Time, randomness and identity are the same in every run.
//!
//! A call that is not listed here ends the path as incomplete, by name.

mod descriptors;
mod identity;
mod mappings;
mod names;
mod signals;

pub use descriptors::WORKING_FOLDER;
pub use identity::{EPOCH, PID};
pub use mappings::{FileMapping, LARGEST_MAPPING};
pub use names::name;
pub use signals::Signals;

use std::sync::Arc;

use super::files::Node;
use super::host::{self, Found};
use super::{Guest, Os, StartError, load};
use crate::expr::Value;
use crate::isa::{Reg, Size};
use crate::machine::{Access, Ending, Fault, Kind, PAGE, Reason, Signal, Step, Stop};
use crate::program::Image;

const PIE_BASE: u64 = 0x2a_aaaa_a000;
const LOADER_BASE: u64 = 0x3e_0000_0000;
const STACK_TOP: u64 = 0x3f_ffff_f000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Errno(u8);

impl Errno {
    pub const NOENT: Self = Self(2);
    pub const SRCH: Self = Self(3);
    pub const IO: Self = Self(5);
    pub const BADF: Self = Self(9);
    pub const NOMEM: Self = Self(12);
    pub const ACCES: Self = Self(13);
    pub const FAULT: Self = Self(14);
    pub const EXIST: Self = Self(17);
    pub const XDEV: Self = Self(18);
    pub const NODEV: Self = Self(19);
    pub const NOTDIR: Self = Self(20);
    pub const ISDIR: Self = Self(21);
    pub const INVAL: Self = Self(22);
    pub const MFILE: Self = Self(24);
    pub const NOTTY: Self = Self(25);
    pub const NOSPC: Self = Self(28);
    pub const SPIPE: Self = Self(29);
    pub const RANGE: Self = Self(34);
    pub const NAMETOOLONG: Self = Self(36);
    pub const NOSYS: Self = Self(38);
}

impl From<Errno> for Value {
    fn from(Errno(number): Errno) -> Self {
        Self::Known(u64::from(number).wrapping_neg())
    }
}

/// A call either returns an error to the program, or does not return yet.
pub enum Failure {
    Errno(Errno),
    Stop(Stop),
}

impl From<Errno> for Failure {
    fn from(errno: Errno) -> Self {
        Self::Errno(errno)
    }
}

impl From<Stop> for Failure {
    fn from(stop: Stop) -> Self {
        Self::Stop(stop)
    }
}

pub type Call<T = u64> = Result<T, Failure>;

/// What the program finds in `a0`.
pub fn result(call: Call<Value>) -> Step<Value> {
    call.or_else(|failure| match failure {
        Failure::Errno(errno) => Ok(errno.into()),
        Failure::Stop(stop) => Err(stop),
    })
}

pub fn unsupported<T>(what: impl Into<String>) -> Call<T> {
    Err(Failure::Stop(Reason::UnsupportedSyscall(what.into()).into()))
}

pub struct Linux;

impl Os for Linux {
    fn start(&self, guest: &mut Guest) -> Result<(), StartError> {
        let image = guest.world.launch.program.image.clone();
        let bias = if image.relocatable { PIE_BASE } else { 0 };
        guest.load_program(bias, load::pages);
        let mut loader_base = 0;
        if let Some(path) = &image.interpreter {
            let Some(Found::File(bytes)) = guest.world.host.fetch(&host::normal(path.as_bytes()))
            else {
                return Err(StartError::NoLoader(path.clone()));
            };
            let loader = Image::parse(bytes.to_vec())
                .map_err(|error| StartError::BadLoader(path.clone(), error))?;
            let loader = Arc::new(loader);
            loader_base = LOADER_BASE;
            guest.load(&loader, loader_base, load::pages);
            guest.machine.resume_at(loader_base.wrapping_add(loader.entry));
        }
        let auxv = [
            (3, image.headers.address.wrapping_add(bias)), // AT_PHDR
            (4, 56),                                       // AT_PHENT
            (5, image.headers.count),                      // AT_PHNUM
            (6, PAGE),                                     // AT_PAGESZ
            (7, loader_base),                              // AT_BASE
            (9, image.entry + bias),                       // AT_ENTRY
            (11, identity::USER),                          // AT_UID
            (12, identity::USER),                          // AT_EUID
            (13, identity::USER),                          // AT_GID
            (14, identity::USER),                          // AT_EGID
            (16, 0x112d),                                  // AT_HWCAP: the letters IMAFDC
            (17, 100),                                     // AT_CLKTCK
            (23, 0),                                       // AT_SECURE
        ];
        guest.build_stack(STACK_TOP, &auxv)
    }

    fn system_call(&self, guest: &mut Guest) -> Step {
        let number =
            guest.machine.concretize(guest.machine.hart().get(Reg::A7), "system call number")?;
        let value = result(guest.linux_call(number))?;
        if guest.process.has_skipped_output
            && matches!(guest.process.files.node(1), Ok(Node::File(_)))
        {
            return Err(Reason::UnsupportedSyscall(
                "redirection of stdout with output pending".into(),
            )
            .into());
        }
        guest.finish_call(value)
    }

    fn deliver(&self, guest: &mut Guest, mut fault: Fault) -> Stop {
        if fault.address.is_some_and(|at| guest.is_past_end_of_file(at)) {
            fault.signal = Some(Signal::BUS);
        }
        match fault.signal.filter(|&signal| guest.process.signals.is_handled(signal)) {
            Some(signal) => Reason::SignalHandler(signal.to_string()).into(),
            None => fault.into(),
        }
    }
}

impl Guest {
    fn linux_call(&mut self, number: u64) -> Call<Value> {
        let Some(name) = names::name(number) else {
            return unsupported(format!("number {number}"));
        };
        Ok(Value::Known(match name {
            "exit" | "exit_group" if self.is_in_loader() && !self.world.host.is_live() => {
                let message = String::from_utf8_lossy(&self.world.loader_message).trim().to_owned();
                return Err(Stop::from(Reason::Loader(message)).into());
            }
            "exit" | "exit_group" => return Err(self.exit(self.machine.hart().argument(0)).into()),
            "write" | "pwrite64" | "writev" => return self.write_call(name),
            "read" | "pread64" | "readv" => return self.read_call(name),
            "openat" => {
                let folder = self.argument(0)?;
                self.open_at(folder, 1)?
            }
            "close" | "dup" | "dup3" | "fcntl" | "ioctl" | "lseek" | "ftruncate" | "fsync"
            | "fdatasync" | "fadvise64" | "fstat" | "getdents64" => self.descriptor_call(name)?,
            "newfstatat" | "faccessat" | "faccessat2" | "readlinkat" | "unlinkat" | "mkdirat"
            | "renameat2" => self.path_call(name)?,

            "brk" => {
                let wanted = self.argument(0)?;
                self.move_break(wanted, PAGE);
                self.process.program_break
            }
            "mmap" => self.mmap()?,
            "munmap" | "mprotect" | "madvise" | "mremap" => self.mapping_call(name)?,

            "kill" | "tkill" => self.kill(0, 1)?,
            "tgkill" => self.kill(1, 2)?,
            "rt_sigaction" => self.sigaction()?,
            "rt_sigprocmask" => self.sigprocmask()?,

            // With one thread there is nobody to wake, and a wait would never end.
            "futex" if self.argument(1)? & 0x7f == 1 => 0,
            "set_robust_list" | "sched_yield" | "sigaltstack" | "riscv_flush_icache" => 0,
            // The C library does without these.
            "rseq" | "statx" | "riscv_hwprobe" => return Err(Errno::NOSYS.into()),
            _ => self.identity_call(name)?,
        }))
    }

    /// The loader prints and exits only when it cannot go on, which says nothing of the program.
    pub(super) fn is_in_loader(&self) -> bool {
        let module = self.machine.modules.containing(self.machine.hart().pc);
        module.is_some_and(|module| module.bias == LOADER_BASE)
    }

    /// The kernel refuses a buffer that is not mapped. One that overruns its block is a bug.
    pub(super) fn check_buffer(&mut self, address: u64, length: Value, access: Access) -> Call<()> {
        self.machine.check(address, length, access).map_err(|stop| match &stop {
            Stop::End(ending) if matches!(&**ending, Ending::Fault(fault) if !Kind::HEAP.contains(&fault.kind)) => {
                Errno::FAULT.into()
            }
            _ => stop.into(),
        })
    }

    pub(super) fn copy_out(&mut self, address: u64, bytes: &[u8]) -> Call {
        self.check_buffer(address, Value::Known(bytes.len() as u64), Access::Write)?;
        self.machine.poke_slice(address, bytes);
        Ok(0)
    }

    /// Writes a structure of words, unless the pointer to it is null.
    fn put_words(&mut self, address: u64, words: &[u64]) -> Call {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        if address == 0 { Ok(0) } else { self.copy_out(address, &bytes) }
    }

    fn get_words<const N: usize>(&mut self, address: u64) -> Call<[u64; N]> {
        self.check_buffer(address, Value::Known(8 * N as u64), Access::Read)?;
        let mut words = [0; N];
        for (word, at) in words.iter_mut().zip((address..).step_by(8)) {
            let value = self.machine.peek(at, Size::Double);
            *word = self.machine.concretize(value, "argument of a call")?;
        }
        Ok(words)
    }
}
