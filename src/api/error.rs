//! The library's errors.

use std::path::Path;

use crate::engine;
use crate::os::StartError;
use crate::program::LoadError;

/// Why a program could not be loaded or explored. It displays the cause and the next step.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// What sort of [`Error`] it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The program's file could not be read.
    Unreadable(std::io::ErrorKind),
    /// The file is not a 64-bit RISC-V executable that rvase can run.
    BadProgram,
    /// A dynamic program's loader is missing or unusable.
    NoLoader,
    /// A folder that was named cannot be used.
    BadFolder,
    /// The program lacks a function, line or call that was named.
    NoSuchPlace,
    /// A size or an option is out of range, or two cannot be combined.
    BadOption,
    /// The host has refused something, such as a thread.
    Host,
    /// rvase has hit a bug of its own.
    Internal,
}

impl Error {
    /// For a caller to match on.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(super) fn bad_option(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::BadOption, message: message.into() }
    }

    pub(super) fn loading(path: &Path, error: LoadError) -> Self {
        let kind = match &error {
            LoadError::Unreadable(cause) => ErrorKind::Unreadable(cause.kind()),
            _ => ErrorKind::BadProgram,
        };
        Self { kind, message: format!("{}: {error}", path.display()) }
    }

    pub(super) fn running(error: impl Into<engine::Error>) -> Self {
        let error = error.into();
        let kind = match &error {
            engine::Error::Start(cause) => match cause {
                StartError::NoLoader(_) | StartError::BadLoader(..) => ErrorKind::NoLoader,
                StartError::BadFolder { .. } => ErrorKind::BadFolder,
                StartError::NoFunction { .. }
                | StartError::Inlined { .. }
                | StartError::NoCall(_)
                | StartError::NoCode(_) => ErrorKind::NoSuchPlace,
                _ => ErrorKind::BadOption,
            },
            engine::Error::Output(_) => ErrorKind::Host,
            engine::Error::NoLongerReplays | engine::Error::Panicked => ErrorKind::Internal,
        };
        Self { kind, message: error.to_string() }
    }
}
