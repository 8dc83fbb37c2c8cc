//! Why a file cannot be run. Each message is one line with the cause and the next step. The caller
//! adds the path.

use std::io;

const COMPILE: &str = "riscv64-linux-gnu-gcc -g -static -o program";
const REBUILD: &str = "copy or build it again";

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("cannot read the file: {0}; check the path and its permissions")]
    Unreadable(io::Error),
    #[error("this is a directory; name the executable inside it")]
    Directory,
    #[error("this is a pipe, socket or device; save the program to a regular file first")]
    NotRegular,
    #[error("the file is larger than 1 GiB; shrink it with `riscv64-linux-gnu-strip -g`")]
    FileTooLarge,
    #[error("the file is empty; {REBUILD}")]
    Empty,
    #[error("the file is truncated in its {0}; {REBUILD}")]
    Truncated(&'static str),
    #[error("the ELF header is damaged (invalid {0}); {REBUILD}")]
    BadHeader(&'static str),
    #[error("not an ELF file; pass a 64-bit RISC-V executable, as from `{COMPILE} FILE.c`")]
    NotElf,
    #[error("this is source code, not an executable; compile it with `{COMPILE} FILE.c`")]
    Source,
    #[error("this is a script, not an executable; compile a program with `{COMPILE} FILE.c`")]
    Script,
    #[error("built for {0}, not for RISC-V; cross-compile it with `{COMPILE} FILE.c`")]
    Architecture(String),
    #[error("32-bit RISC-V (RV32) is not supported; rebuild with `-march=rv64gc -mabi=lp64d`")]
    Rv32,
    #[error("big-endian RISC-V is not supported; rebuild with `-mlittle-endian`")]
    BigEndian,
    #[error("this is an object file, not an executable; link it with `{COMPILE} FILE.o`")]
    Object,
    #[error("this is an archive; link it to a `main` with `{COMPILE} main.c FILE.a`")]
    Archive,
    #[error("this is a core dump; pass the executable that produced it")]
    CoreDump,
    #[error("this is a shared library; name the function to call with --entry")]
    SharedLibrary,
    #[error("the file has no loadable segment; link it again as an executable")]
    NoSegments,
    #[error("the entry point {0:#x} is in no executable segment; check that `_start` is linked in")]
    BadEntry(u64),
    #[error("the segment at {0:#x} is larger in the file than in memory; {REBUILD}")]
    SegmentOverfull(u64),
    #[error("the segment at {0:#x} ends past the 38-bit address space; link it at a lower address")]
    SegmentTooHigh(u64),
    #[error("the segments need more than 4 GiB of memory; shrink the program's static data")]
    TooMuchMemory,
    #[error("the file declares {0} segments, and the limit is 256; link it with fewer")]
    TooManySegments(u16),
}

/// Not `#[from]`, which would make the cause a source too, and have it printed twice.
impl From<io::Error> for LoadError {
    fn from(error: io::Error) -> Self {
        LoadError::Unreadable(error)
    }
}
