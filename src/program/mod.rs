//! The program under test as its file describes it: segments, symbols, source lines, and the
//! platform that it expects.
//!
//! All addresses here are link-time addresses. Whoever loads a relocatable image adds the bias.

mod debug;
mod elf;
mod error;
mod extensions;
mod image;
mod inlined;
mod language;
mod libc;
mod lines;
mod linkage;
mod names;
mod platform;
mod sections;
mod signature;
mod start;
mod symbols;
mod user_code;
mod variables;

#[cfg(test)]
mod tests;

use std::fs;
use std::path::Path;
use std::sync::Arc;

pub use error::LoadError;
pub use image::{Image, Permissions, Segment};
pub use language::Language;
pub use libc::Libc;
pub use lines::Place;
pub use names::stable_name;
pub use platform::Platform;
pub use signature::{Signature, Target, Type};
pub use symbols::Symbols;
pub use variables::{Binding, Cell, Limit, Locals, Moment, Variable};

use crate::disk;

const MAX_FILE_SIZE: u64 = 1 << 30;

/// An image that can be run.
#[derive(Clone, Debug)]
pub struct Program {
    pub image: Arc<Image>,
    pub platform: Platform,
    /// Its image then names the loader that a program would.
    pub is_library: bool,
}

/// What a file is taken for.
#[derive(Clone, Copy, Default)]
pub struct Opening {
    /// Whether it must be able to start by itself.
    pub needs_start: bool,
    /// Where it lies, if it is a raw image.
    pub address: Option<u64>,
}

impl Opening {
    pub const PROGRAM: Self = Self { needs_start: true, address: None };
}

impl Program {
    #[cfg(any(test, fuzzing))]
    pub fn load(path: &Path) -> Result<Program, LoadError> {
        Program::open(path, Opening::PROGRAM)
    }

    pub fn open(path: &Path, opening: Opening) -> Result<Program, LoadError> {
        let bytes = linkage::wrap_raw(read(path)?, opening.address);
        Program::new(Image::parse(bytes)?.at(path), opening)
    }

    pub fn parse(bytes: Vec<u8>) -> Result<Program, LoadError> {
        Program::new(Image::parse(bytes)?, Opening::PROGRAM)
    }

    fn new(mut image: Image, Opening { needs_start, .. }: Opening) -> Result<Program, LoadError> {
        let loader = image.loader_of_library();
        if loader.is_some() && needs_start {
            return Err(LoadError::SharedLibrary);
        }
        image.interpreter = image.interpreter.or(loader.map(Into::into));
        let platform = Platform::detect(&image);
        // Bare-metal loaders ignore the flags, so some linker scripts (riscv-tests') set none.
        for segment in &mut image.segments {
            if platform == Platform::BareMetal && segment.permissions == Permissions::NONE {
                segment.permissions = Permissions::ALL;
            }
        }
        if needs_start && !image.is_executable(image.entry) {
            return Err(LoadError::BadEntry(image.entry));
        }
        Ok(Program { image: Arc::new(image), platform, is_library: loader.is_some() })
    }
}

fn read(path: &Path) -> Result<Vec<u8>, LoadError> {
    // Look before opening: opening a FIFO waits for a writer, and a device may never end.
    let metadata = fs::metadata(path)?;
    if metadata.is_dir() {
        return Err(LoadError::Directory);
    }
    if !metadata.is_file() {
        return Err(LoadError::NotRegular);
    }
    if metadata.len() > MAX_FILE_SIZE {
        return Err(LoadError::FileTooLarge);
    }
    Ok(disk::read_stream(path, MAX_FILE_SIZE)?)
}
