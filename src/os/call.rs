//! How a call into the operating system ends: with a result, with one of Linux's errors, or not yet.
//!
//! An error goes to the guest only if Linux would give it. A limit of ours ends the path instead,
//! since the guest would otherwise take a branch that no real run takes.

use crate::expr::Value;
use crate::machine::{Reason, Step, Stop};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Errno(u8);

macro_rules! errors {
    ($($name:ident $number:literal)*) => {
        impl Errno {
            $(pub const $name: Self = Self($number);)*

            /// Hosts number their errors in different ways.
            fn of_host(error: rustix::io::Errno) -> Option<Self> {
                [$((rustix::io::Errno::$name, Self::$name)),*]
                    .into_iter()
                    .find_map(|(host, guest)| (host == error).then_some(guest))
            }
        }
    };
}

errors! {
    PERM 1 NOENT 2 SRCH 3 INTR 4 IO 5 NXIO 6 BADF 9 CHILD 10 AGAIN 11 NOMEM 12 ACCESS 13 FAULT 14
    BUSY 16 EXIST 17 XDEV 18 NODEV 19 NOTDIR 20 ISDIR 21 INVAL 22 MFILE 24 NOTTY 25 TXTBSY 26
    FBIG 27 NOSPC 28 SPIPE 29 ROFS 30 MLINK 31 PIPE 32 DOM 33 RANGE 34 NAMETOOLONG 36 NOSYS 38 NOTEMPTY 39
    LOOP 40 NODATA 61 OVERFLOW 75 NOTSOCK 88 DESTADDRREQ 89 MSGSIZE 90 NOPROTOOPT 92
    PROTONOSUPPORT 93 OPNOTSUPP 95 AFNOSUPPORT 97 ADDRINUSE 98 CONNRESET 104 ISCONN 106 NOTCONN 107
    TIMEDOUT 110 CONNREFUSED 111 INPROGRESS 115 DQUOT 122
}

impl Errno {
    pub fn number(self) -> u64 {
        self.0.into()
    }
}

impl From<Errno> for Value {
    fn from(errno: Errno) -> Self {
        Self::Known(errno.number().wrapping_neg())
    }
}

pub enum Failure {
    Errno(Errno),
    Stop(Stop),
    /// The thread waits, has ended, or goes on somewhere else.
    Pending,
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

/// The descriptors and the memory that the host runs out of are ours, not the guest's.
impl From<rustix::io::Errno> for Failure {
    fn from(error: rustix::io::Errno) -> Self {
        match Errno::of_host(error) {
            Some(Errno::MFILE | Errno::NOMEM) | None => {
                Self::unsupported(format!("the host failed: {error}"))
            }
            Some(errno) => errno.into(),
        }
    }
}

impl Failure {
    pub fn unsupported(what: impl Into<String>) -> Self {
        Self::Stop(Reason::UnsupportedSyscall(what.into()).into())
    }
}

pub type Call<T = u64> = Result<T, Failure>;

pub fn unsupported<T>(what: impl Into<String>) -> Call<T> {
    Err(Failure::unsupported(what))
}

pub fn refuse_if(condition: bool, errno: Errno) -> Call<()> {
    if condition { Err(errno.into()) } else { Ok(()) }
}

/// Sets the error apart, for a caller that may go on in spite of it.
pub fn attempt<T>(call: Call<T>) -> Call<Result<T, Errno>> {
    match call {
        Ok(result) => Ok(Ok(result)),
        Err(Failure::Errno(errno)) => Ok(Err(errno)),
        Err(failure) => Err(failure),
    }
}

/// For a caller that has no way to wait.
pub fn at_once<T>(call: Call<T>) -> Step<Result<T, Errno>> {
    attempt(call).map_err(|failure| match failure {
        Failure::Stop(stop) => stop,
        _ => Reason::UnsupportedSyscall("a call that must wait".into()).into(),
    })
}

/// For a caller that has no way to give the guest an error either.
pub fn certain<T>(call: Call<T>) -> Step<T> {
    let failed = |errno: Errno| {
        Reason::UnsupportedSyscall(format!("the host failed with error {}", errno.number()))
    };
    Ok(at_once(call)?.map_err(failed)?)
}
