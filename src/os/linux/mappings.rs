//! `mmap` and its kin. Pages cost nothing until they are touched.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use super::{Call, Errno, unsupported};
use crate::machine::{Module, PAGE};
use crate::os::Guest;
use crate::os::files::{Contents, Node};
use crate::program::{Image, Permissions};

/// Larger requests fail, as they would on a machine with this much memory.
pub const LARGEST_MAPPING: u64 = 1 << 35;
const MOST_REGIONS: usize = 65_530;
const ADDRESS_SPACE: Range<u64> = 0x1_0000..1 << 38;
/// Mappings are handed out downwards from here.
const TOP: u64 = 0x3a_0000_0000;
/// From `TOP` upwards, each library has a slot of this size.
const LIBRARY_SLOT: u64 = 1 << 28;
const MOST_LIBRARIES: usize = 64;
const SYSTEM_LIBRARIES: [&str; 6] =
    ["libc.so", "libm.so", "libgcc_s.so", "libstdc++.so", "libatomic.so", "libpthread.so"];

const MAP_SHARED: u64 = 1;
const MAP_FIXED: u64 = 0x10;
const MAP_ANONYMOUS: u64 = 0x20;
const MAP_FIXED_NOREPLACE: u64 = 0x10_0000;
const MADV_DONTNEED: u64 = 4;
const MREMAP_MAYMOVE: u64 = 1;

/// Pages that were filled from a file. They are a copy, which some later calls would notice.
#[derive(Clone, PartialEq, Eq)]
pub struct FileMapping {
    pages: Range<u64>,
    /// Where the pages past the end of the file start.
    unbacked: u64,
    is_shared: bool,
}

fn overlap(a: &Range<u64>, b: &Range<u64>) -> bool {
    a.start < b.end && b.start < a.end
}

fn permissions(protection: u64) -> Permissions {
    Permissions {
        read: protection & 1 != 0,
        write: protection & 2 != 0,
        execute: protection & 4 != 0,
    }
}

fn pages(address: u64, length: u64) -> Call<Range<u64>> {
    if !address.is_multiple_of(PAGE) {
        return Err(Errno::INVAL.into());
    }
    let end = address.checked_add(length).filter(|&end| end <= ADDRESS_SPACE.end);
    Ok(address..end.ok_or(Errno::NOMEM)?.next_multiple_of(PAGE))
}

impl Guest {
    fn unmap(&mut self, range: Range<u64>) {
        if self.process.file_mappings.iter().any(|mapping| overlap(&mapping.pages, &range)) {
            let remains = |mapping: &FileMapping| {
                let Range { start, end } = mapping.pages;
                [start..end.min(range.start), start.max(range.end)..end]
                    .map(|pages| FileMapping { pages, ..*mapping })
            };
            let left = self.process.file_mappings.iter().flat_map(remains);
            self.process.file_mappings =
                Rc::new(left.filter(|mapping| !mapping.pages.is_empty()).collect());
        }
        self.machine.unmap(range);
    }

    pub(super) fn is_past_end_of_file(&self, address: u64) -> bool {
        let mut mappings = self.process.file_mappings.iter();
        mappings.any(|mapping| mapping.pages.contains(&address) && address >= mapping.unbacked)
    }

    fn free_pages(&self, length: u64) -> Call<Range<u64>> {
        let (length, mut end) = (pages(0, length)?.end, TOP);
        while length <= LARGEST_MAPPING && end >= ADDRESS_SPACE.start + length {
            match self.machine.mapping(end - 1) {
                (gap, None) if end - gap.start >= length => return Ok(end - length..end),
                (taken, _) => end = taken.start & !(PAGE - 1),
            }
        }
        Err(Errno::NOMEM.into())
    }

    pub(super) fn mmap(&mut self) -> Call {
        let (hint, length, protection, flags) =
            (self.argument(0)?, self.argument(1)?, self.argument(2)?, self.argument(3)?);
        let source =
            if flags & MAP_ANONYMOUS == 0 { self.mapped_file(protection, flags)? } else { None };
        if length == 0 {
            return Err(Errno::INVAL.into());
        }
        if length > LARGEST_MAPPING || self.machine.regions() >= MOST_REGIONS {
            return Err(Errno::NOMEM.into());
        }
        let hinted = pages(hint, length).and_then(|range| {
            Ok(Some(range).filter(|_| hint >= ADDRESS_SPACE.start).ok_or(Errno::INVAL)?)
        });
        let range = match hinted {
            hinted if flags & MAP_FIXED != 0 => hinted?,
            Ok(range) if self.machine.is_unmapped(&range) => range,
            _ if flags & MAP_FIXED_NOREPLACE != 0 => return Err(Errno::EXIST.into()),
            _ => match &source {
                Some((contents, 0)) => self.library_slot(contents, length)?,
                _ => None,
            }
            .map_or_else(|| self.free_pages(length), Ok)?,
        };
        self.unmap(range.clone());
        self.machine.map(range.clone(), permissions(protection));
        if let Some((contents, offset)) = source {
            let backed = (contents.len() as u64).saturating_sub(offset).next_multiple_of(PAGE);
            let unbacked = range.end.min(range.start + backed);
            self.machine.map(unbacked..range.end, Permissions::NONE);
            let mapping =
                FileMapping { pages: range.clone(), unbacked, is_shared: flags & MAP_SHARED != 0 };
            Rc::make_mut(&mut self.process.file_mappings).push(mapping);
            self.place(
                range.start,
                &contents,
                offset..offset.saturating_add(range.end - range.start),
            );
        }
        Ok(range.start)
    }

    /// The contents and offset that a mapping of a descriptor starts from.
    fn mapped_file(&mut self, protection: u64, flags: u64) -> Call<Option<(Contents, u64)>> {
        let (descriptor, offset) = (self.argument(4)?, self.argument(5)?);
        let node = self.process.files.handle(descriptor)?.node;
        self.world.inputs.note_read_of(node);
        if let Node::File(file) = &mut self.files().nodes[node] {
            file.is_shared |= flags & MAP_SHARED != 0;
        }
        match self.process.files.nodes[node].clone() {
            _ if !offset.is_multiple_of(PAGE) => Err(Errno::INVAL.into()),
            Node::Zero => Ok(None),
            Node::File(_) if flags & MAP_SHARED != 0 && protection & 2 != 0 => {
                unsupported("mmap of a shared file for writing")
            }
            Node::File(file) if file.length.is_some() => {
                let length = self.length_of(&file)? as usize;
                Ok(Some((
                    Contents::Unknown(file.contents.bytes(0..length).collect::<Vec<_>>().into()),
                    offset,
                )))
            }
            Node::File(file) => Ok(Some((file.contents, offset))),
            _ => Err(Errno::NODEV.into()),
        }
    }

    /// If the file is a shared library: its place, which is the same on every path, so that one
    /// list of modules serves them all.
    fn library_slot(&mut self, contents: &Contents, length: u64) -> Call<Option<Range<u64>>> {
        let Contents::Known(bytes) = contents else { return Ok(None) };
        if !bytes.starts_with(b"\x7fELF") || length > LIBRARY_SLOT {
            return Ok(None);
        }
        let descriptor = self.argument(4)?;
        let path = self.process.files.handle(descriptor)?.path.to_vec();
        let known = self.world.libraries.iter().position(|other| *other == path);
        let slot = known.unwrap_or(self.world.libraries.len());
        let range = pages(TOP + slot as u64 * LIBRARY_SLOT, length)?;
        if slot == MOST_LIBRARIES || !self.machine.is_unmapped(&range) {
            return Ok(None);
        }
        if known.is_none() {
            let name = path.rsplit(|&byte| byte == b'/').next().unwrap_or_default();
            let is_system =
                SYSTEM_LIBRARIES.iter().any(|system| name.starts_with(system.as_bytes()));
            self.world.libraries.push(path);
            let image = Image::parse(bytes.to_vec()).ok();
            if let Some(image) =
                image.filter(|image| image.relocatable && image.segments[0].address < PAGE)
            {
                self.add_module(Module::new(Arc::new(image), range.start).of_system(is_system));
            }
        }
        Ok(Some(range))
    }

    pub(super) fn mapping_call(&mut self, name: &str) -> Call {
        let address = self.argument(0)?;
        if self.machine.is_heap(address) {
            return unsupported(format!("{name} on a heap block"));
        }
        let range = pages(address, self.argument(1)?)?;
        if name == "munmap" {
            self.unmap(range);
            return Ok(0);
        }
        let third = self.argument(2)?;
        let mut at = range.start;
        while at < range.end {
            let (region, Some(_)) = self.machine.mapping(at) else {
                return Err(Errno::NOMEM.into());
            };
            at = region.end;
        }
        let mut files = self
            .process
            .file_mappings
            .iter()
            .filter(|mapping| overlap(&mapping.pages, &range))
            .peekable();
        let is_of_file =
            files.peek().is_some() || self.machine.modules.containing(range.start).is_some();
        let is_shared = files.any(|mapping| mapping.is_shared);
        match name {
            "mprotect" if is_shared && permissions(third).write => {
                return unsupported("mprotect of a shared file for writing");
            }
            "mremap" if is_of_file => return unsupported("mremap of a file"),
            "madvise" if is_of_file && third == MADV_DONTNEED => {
                return unsupported("madvise that rereads a file");
            }
            "mprotect" if self.machine.regions() >= MOST_REGIONS => return Err(Errno::NOMEM.into()),
            "mprotect" => self.machine.map(range, permissions(third)),
            "mremap" => return self.mremap(range, third),
            _ if third == MADV_DONTNEED => self.machine.clear(range),
            _ => {}
        }
        Ok(0)
    }

    fn mremap(&mut self, old: Range<u64>, length: u64) -> Call {
        let flags = self.argument(3)?;
        if flags & !MREMAP_MAYMOVE != 0 {
            return unsupported("mremap to a fixed address");
        }
        let permissions =
            self.machine.mapping(old.start).1.filter(|_| length > 0).ok_or(Errno::INVAL)?;
        if let Ok(new) = pages(old.start, length)
            && length <= LARGEST_MAPPING
            && (new.end <= old.end || self.machine.is_unmapped(&(old.end..new.end)))
        {
            self.machine.map(old.end..new.end, permissions);
            self.machine.unmap(new.end..old.end);
            return Ok(old.start);
        }
        let new = self.free_pages(if flags == MREMAP_MAYMOVE { length } else { u64::MAX })?;
        self.machine.map(new.clone(), permissions);
        self.machine.copy(new.start, old.start, old.end - old.start);
        self.machine.unmap(old);
        Ok(new.start)
    }
}
