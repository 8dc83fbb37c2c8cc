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
mod names;
mod platform;
mod sections;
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
pub use symbols::Symbols;
pub use variables::{Locals, Variable};

use crate::disk;

const MAX_FILE_SIZE: u64 = 1 << 30;

/// An image that can be run.
#[derive(Clone, Debug)]
pub struct Program {
    pub image: Arc<Image>,
    pub platform: Platform,
}

impl Program {
    pub fn load(path: &Path) -> Result<Program, LoadError> {
        Program::new(Image::parse(read(path)?)?.at(path).unstripped())
    }

    pub fn parse(bytes: Vec<u8>) -> Result<Program, LoadError> {
        Program::new(Image::parse(bytes)?)
    }

    fn new(mut image: Image) -> Result<Program, LoadError> {
        if image.relocatable && image.entry == 0 {
            return Err(LoadError::SharedLibrary);
        }
        let platform = Platform::detect(&image);
        // Bare-metal loaders ignore the flags, so some linker scripts (riscv-tests') set none.
        for segment in &mut image.segments {
            if platform == Platform::BareMetal && segment.permissions == Permissions::NONE {
                segment.permissions = Permissions::ALL;
            }
        }
        if !image.is_executable(image.entry) {
            return Err(LoadError::BadEntry(image.entry));
        }
        Ok(Program { image: Arc::new(image), platform })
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
