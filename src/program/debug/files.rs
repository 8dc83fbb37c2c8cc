//! Finding the files that hold an image's debug information.
//!
//! The image names them, and is not trusted. So a file is opened only if its real name ends as a
//! debug file's does, or if it lies beside the image. It is used only if it is a RISC-V ELF file
//! with the checksum, build id or unit id that the image states.

use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use goblin::elf::Elf;
use goblin::elf::header::EM_RISCV;

use crate::program::sections::{self, Section};
use crate::program::{Image, MAX_FILE_SIZE};
use crate::{disk, text};

/// What is added to an image's path for each of its debug files, when they travel with it.
pub const SEPARATE: &str = ".debug";
pub const SHARED: &str = ".shared.debug";
pub const PACKAGE: &str = ".dwp";

pub fn object_suffix(id: u64) -> String {
    format!(".{id:016x}.dwo")
}

const SYSTEM: &str = "usr/lib/debug";

pub struct DebugFile {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
    pub(in crate::program) sections: Vec<Section>,
}

impl DebugFile {
    fn open(path: PathBuf) -> Option<Self> {
        let bytes = disk::read_file(&path, MAX_FILE_SIZE).ok()?;
        let header = Elf::parse_header(&bytes).ok().filter(|it| it.e_machine == EM_RISCV)?;
        Some(Self { path, sections: sections::parse(&bytes, &header), bytes })
    }

    /// The file at `path` if, with links resolved, its name has this extension.
    fn open_as(path: PathBuf, extension: &str) -> Option<Self> {
        let path = path.canonicalize().ok()?;
        Self::open((path.extension()? == extension).then_some(path)?)
    }

    pub fn section(&self, name: &str) -> &[u8] {
        sections::named(&self.bytes, &self.sections, name)
    }

    fn build_id(&self) -> &[u8] {
        build_id(self.section(".note.gnu.build-id"))
    }
}

/// It follows three words and the name `GNU`.
fn build_id(note: &[u8]) -> &[u8] {
    note.get(16..).unwrap_or_default()
}

/// A section that starts with a file's name: the name, and what follows it.
fn link(section: &[u8]) -> Option<(&Path, &[u8])> {
    let name = CStr::from_bytes_until_nul(section).ok()?.to_bytes();
    Some((Path::new(OsStr::from_bytes(name)), &section[name.len() + 1..]))
}

impl Image {
    fn with_suffix(&self, suffix: &str) -> Option<PathBuf> {
        let mut path = self.path.clone()?.into_os_string();
        path.push(suffix);
        Some(path.into())
    }

    fn folder(&self) -> Option<&Path> {
        self.path.as_ref()?.parent()
    }

    /// Any folder above the image may be the root of a system that it is a part of.
    fn roots(&self) -> impl Iterator<Item = &Path> {
        self.folder().unwrap_or(Path::new("/")).ancestors()
    }

    fn places_of_id(&self, id: &[u8]) -> Vec<PathBuf> {
        let Some((first, rest @ [_, ..])) = id.split_first() else { return Vec::new() };
        let name = format!(".build-id/{first:02x}/{}.debug", text::hex(rest));
        self.roots().flat_map(|root| [root.join(&name), root.join(SYSTEM).join(&name)]).collect()
    }

    /// The name in `.gnu_debuglink`, and the CRC-32 of that file.
    pub(super) fn debug_link(&self) -> Option<(&OsStr, u32)> {
        let (name, rest) = link(self.section(".gnu_debuglink"))?;
        Some((name.file_name()?, u32::from_le_bytes(*rest.last_chunk()?)))
    }

    /// The file that `objcopy --only-keep-debug` made of this image, from where gdb would take it.
    pub(super) fn find_separate_file(&self) -> Option<DebugFile> {
        let (id, link) = (build_id(self.section(".note.gnu.build-id")), self.debug_link());
        let by_id = self.with_suffix(SEPARATE).into_iter().chain(self.places_of_id(id));
        let mut by_link = Vec::new();
        if let Some(((name, _), folder)) = link.zip(self.folder()) {
            let mirror =
                |root: &Path| Some(root.join(SYSTEM).join(folder.strip_prefix(root).ok()?));
            let folders = [folder.into(), folder.join(".debug")].into_iter();
            by_link.extend(folders.chain(self.roots().filter_map(mirror)).map(|it| it.join(name)));
        }
        let is_ours = |file: &DebugFile| {
            !file.sections.is_empty()
                && Some(&file.path) != self.path.as_ref()
                && ((!id.is_empty() && file.build_id() == id)
                    || link.is_some_and(|(_, sum)| crc32(&file.bytes) == sum))
        };
        let open_link = |path: PathBuf| match path.is_symlink() {
            true => DebugFile::open_as(path, "debug"),
            false => DebugFile::open(path),
        };
        let by_id = by_id.filter_map(|path| DebugFile::open_as(path, "debug"));
        by_id.chain(by_link.into_iter().filter_map(open_link)).find(is_ours)
    }

    /// The file into which `dwz` has moved what several programs have in common. `holder` has the
    /// section that links to it.
    pub(super) fn find_shared_file(
        &self,
        section: &[u8],
        holder: Option<&Path>,
    ) -> Option<DebugFile> {
        let (name, id) = link(section).filter(|(_, id)| !id.is_empty())?;
        let named = holder.and_then(Path::parent).map(|folder| folder.join(name));
        let rooted = self.roots().filter_map(|root| Some(root.join(name.strip_prefix("/").ok()?)));
        let places = [self.with_suffix(SHARED), named].into_iter().flatten().chain(rooted);
        let places = places.chain(self.places_of_id(id));
        places.filter_map(|path| DebugFile::open_as(path, "debug")).find(|it| it.build_id() == id)
    }

    pub(super) fn find_package(&self) -> Option<DebugFile> {
        DebugFile::open_as(self.with_suffix(PACKAGE)?, "dwp")
    }

    /// The files that may hold the split unit `id`, which the compiler wrote to `name` in
    /// `directory`. They may have moved with the image.
    pub(super) fn find_objects(
        &self,
        id: u64,
        directory: &Path,
        name: &Path,
    ) -> impl Iterator<Item = DebugFile> + use<> {
        let beside = |name: &OsStr| Some(self.folder()?.join(name));
        let places = [
            self.with_suffix(&object_suffix(id)),
            Some(directory.join(name)),
            beside(name.as_os_str()),
            name.file_name().and_then(beside),
        ];
        places.into_iter().flatten().filter_map(|path| DebugFile::open_as(path, "dwo"))
    }
}

fn crc32(bytes: &[u8]) -> u32 {
    let mut sum = flate2::Crc::new();
    sum.update(bytes);
    sum.sum()
}
