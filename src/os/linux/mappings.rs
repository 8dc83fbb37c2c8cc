//! `mmap` and its kin. Pages cost nothing until they are touched.
//!
//! Each call asks all its questions first, since a change to the machine is not undone at a fork.

use std::ops::Range;
use std::sync::Arc;

use super::mapped_files::Mapping;
use super::{Calls, MEMORY};
use crate::machine::{HEAP_AREA, MAPPING_WINDOWS, Module, PAGE};
use crate::os::attributes::Type;
use crate::os::files::{Channel, Description, Device, Node};
use crate::os::{Call, Errno, Guest, refuse_if, unsupported};
use crate::program::{Image, Permissions};

/// Linux refuses to promise more memory at once than the machine has.
pub const LARGEST_MAPPING: u64 = MEMORY;
/// Linux has this limit too, but counts more regions than we do.
const MOST_REGIONS: usize = 65_530;
const ADDRESS_SPACE: Range<u64> = 0x1_0000..1 << 47;
/// Each library has a slot of this size, above the other mappings.
const LIBRARY_SLOT: u64 = 1 << 28;
const MOST_LIBRARIES: usize = 64;
const SYSTEM_LIBRARIES: [&str; 6] =
    ["libc.so", "libm.so", "libgcc_s.so", "libstdc++.so", "libatomic.so", "libpthread.so"];

const SHARED: u64 = 1;
const PRIVATE: u64 = 2;
const SHARED_VALIDATE: u64 = 3;
const FIXED: u64 = 0x10;
const ANONYMOUS: u64 = 0x20;
const GROWS_DOWN: u64 = 0x100;
const NO_RESERVE: u64 = 0x4000;
const HUGE_PAGES: u64 = 0x4_0000;
const FIXED_NO_REPLACE: u64 = 0x10_0000;
/// The flags that `SHARED_VALIDATE` lets through.
const CLASSIC: u64 = 0x407_f933;

pub const CALLS: Calls = &[
    ("brk", |guest| {
        let wanted = guest.argument(0)?;
        guest.move_break(wanted, PAGE);
        Ok(guest.process.program_break)
    }),
    ("mmap", map),
    ("munmap", |guest| {
        let range = range(guest, "munmap", Errno::INVAL)?;
        refuse_if(range.is_empty(), Errno::INVAL)?;
        guest.unmap(range).map(|()| 0)
    }),
    ("mprotect", protect),
    ("mremap", remap),
    ("madvise", advise),
    ("msync", |guest| {
        refuse_if(guest.flags(2, 7)? & 5 == 5, Errno::INVAL)?;
        let range = range(guest, "msync", Errno::NOMEM)?;
        guest.mappings_in(&range).iter().try_for_each(|mapping| guest.flush(mapping))?;
        guest.check_mapped(&range)
    }),
    // Every page is in memory, locked or not.
    ("mincore", |guest| {
        let (start, length, address) = (guest.argument(0)?, guest.argument(1)?, guest.argument(2)?);
        let range = pages(start, length, Errno::NOMEM)?;
        guest.check_mapped(&range)?;
        guest.machine.check_room(length / PAGE)?;
        guest.copy_out(address, &vec![1; length.div_ceil(PAGE) as usize].into()).map(|_| 0)
    }),
    ("mlock", |guest| lock(guest, true)),
    ("mlock2", |guest| lock(guest, true)),
    ("munlock", |guest| lock(guest, false)),
    ("mlockall", |guest| refuse_if(guest.flags(0, 7)? & 3 == 0, Errno::INVAL).map(|()| 0)),
    ("munlockall", |_| Ok(0)),
];

fn permissions(protection: u64) -> Permissions {
    let [read, write, execute] = [1, 2, 4].map(|bit| protection & bit != 0);
    Permissions { read, write, execute }
}

fn pages(address: u64, length: u64, too_long: Errno) -> Call<Range<u64>> {
    refuse_if(!address.is_multiple_of(PAGE), Errno::INVAL)?;
    let end = address.checked_add(length).filter(|&end| end <= ADDRESS_SPACE.end);
    Ok(address..end.ok_or(too_long)?.next_multiple_of(PAGE))
}

fn touches_heap(range: &Range<u64>) -> bool {
    range.start < HEAP_AREA.end && HEAP_AREA.start < range.end
}

/// The pages that the first two arguments name.
fn range(guest: &mut Guest, call: &str, too_long: Errno) -> Call<Range<u64>> {
    let range = pages(guest.argument(0)?, guest.argument(1)?, too_long)?;
    if guest.machine.is_heap(range.start) {
        return unsupported(format!("{call} on a heap block"));
    }
    guest.check_regions().map(|()| range)
}

impl Guest {
    fn check_regions(&self) -> Call<()> {
        match self.machine.regions() {
            MOST_REGIONS.. => unsupported(format!("more than {MOST_REGIONS} mappings")),
            _ => Ok(()),
        }
    }

    /// The part of `range` before its first gap.
    fn mapped_start(&self, range: &Range<u64>) -> Range<u64> {
        let mut at = range.start;
        while let (true, (region, Some(_))) = (at < range.end, self.machine.mapping(at)) {
            at = region.end;
        }
        range.start..at.min(range.end)
    }

    fn check_mapped(&self, range: &Range<u64>) -> Call {
        let is_mapped = self.mapped_start(range) == *range || self.machine.is_heap(range.start);
        refuse_if(!is_mapped, Errno::NOMEM).map(|()| 0)
    }

    fn unmap(&mut self, range: Range<u64>) -> Call<()> {
        let mappings = self.mappings_in(&range);
        mappings.iter().try_for_each(|mapping| self.flush(mapping))?;
        if !mappings.is_empty() {
            self.mappings().remove(&range);
            self.release();
        }
        self.machine.unmap(range);
        Ok(())
    }

    fn free_pages(&self, length: u64) -> Call<Range<u64>> {
        self.machine.free_range(length).map_or_else(|| unsupported("a mapping of over 64 TiB"), Ok)
    }

    /// If the file is a shared library: its place, which is the same on every path, so that one
    /// list of modules serves them all.
    fn library_slot(&mut self, file: &Node, length: u64) -> Call<Option<Range<u64>>> {
        let size = self.length_of(file)?;
        if length > LIBRARY_SLOT || self.bytes_of(file, 0..size.min(4))?.known() != Some(b"\x7fELF")
        {
            return Ok(None);
        }
        let known = self.world.libraries.iter().position(|other| *other == file.id);
        let slot = known.unwrap_or(self.world.libraries.len());
        let start = MAPPING_WINDOWS[0].end + slot as u64 * LIBRARY_SLOT;
        if slot == MOST_LIBRARIES || !self.machine.is_unmapped(&(start..start + length)) {
            return Ok(None);
        }
        if known.is_none() {
            let name = file.name.known().unwrap_or_default();
            let is_system = SYSTEM_LIBRARIES.iter().any(|it| name.starts_with(it.as_bytes()));
            let bytes = self.bytes_of(file, 0..size)?;
            self.world.libraries.push(file.id);
            let image = bytes.known().and_then(|bytes| Image::parse(bytes.to_vec()).ok());
            if let Some(image) = image.filter(|it| it.relocatable && it.segments[0].address < PAGE)
            {
                let image = image.at(&self.host_path(file).unwrap_or_default());
                let image = if is_system { image } else { image.unstripped() };
                let library = Module::new(Arc::new(image), start).of_system(is_system);
                self.add_module(library.clone());
                if !is_system {
                    self.watch_library_targets(&library);
                }
            }
        }
        Ok(Some(start..start + length))
    }

    /// Puts `new` in place of whatever has its pages. Its file has `length`.
    fn add_mapping(&mut self, new: Mapping, length: u64) -> Call<()> {
        self.unmap(new.pages.clone())?;
        self.protect(&new, length);
        if new.file.is_some() || new.is_shared {
            self.mappings().insert(new.clone());
        }
        self.reload(&new, length)
    }
}

/// None for the device that stands for anonymous memory.
fn file_to_map(open: &Description, flags: u64, permissions: Permissions) -> Call<Option<Node>> {
    refuse_if(flags & 15 == SHARED_VALIDATE && flags & !CLASSIC != 0, Errno::OPNOTSUPP)?;
    refuse_if(flags & SHARED != 0 && permissions.write && !open.is_writable(), Errno::ACCESS)?;
    refuse_if(!open.is_readable(), Errno::ACCESS)?;
    match open.channel {
        Channel::Device(Device::Zero) => Ok(None),
        Channel::File | Channel::Host if open.node.kind == Type::File => {
            Ok(Some(open.node.clone()))
        }
        _ => Err(Errno::NODEV.into()),
    }
}

fn map(guest: &mut Guest) -> Call {
    let (hint, length) = (guest.argument(0)?, guest.argument(1)?);
    let (permissions, flags, offset) =
        (permissions(guest.int(2)?), guest.int(3)?, guest.argument(5)?);
    let has = |flag: u64| flags & flag != 0;
    refuse_if(!offset.is_multiple_of(PAGE), Errno::INVAL)?;
    let number = (!has(ANONYMOUS)).then(|| guest.int(4)).transpose()?;
    let open = number.map(|number| guest.description(number)).transpose()?;
    refuse_if(length == 0 || (has(HUGE_PAGES) && open.is_some()), Errno::INVAL)?;
    // The machine has set none aside.
    refuse_if(has(HUGE_PAGES), Errno::NOMEM)?;
    let length = pages(0, length, Errno::NOMEM)?.end;
    let is_fixed = has(FIXED | FIXED_NO_REPLACE);
    let wanted = pages(if is_fixed { hint } else { hint & !(PAGE - 1) }, length, Errno::NOMEM);
    let wanted = match wanted {
        _ if is_fixed => {
            let range = wanted?;
            refuse_if(range.start < ADDRESS_SPACE.start, Errno::PERM)?;
            refuse_if(has(FIXED_NO_REPLACE) && !guest.machine.is_unmapped(&range), Errno::EXIST)?;
            Some(range)
        }
        wanted => wanted.ok().filter(|it| {
            it.start >= ADDRESS_SPACE.start && !touches_heap(it) && guest.machine.is_unmapped(it)
        }),
    };
    refuse_if(open.is_some() && offset.saturating_add(length) > i64::MAX as u64, Errno::OVERFLOW)?;
    let most = if open.is_some() { SHARED_VALIDATE } else { PRIVATE };
    refuse_if(!(SHARED..=most).contains(&(flags & 15)), Errno::INVAL)?;
    let file =
        open.as_ref().map(|open| file_to_map(open, flags, permissions)).transpose()?.flatten();
    let is_promised = if has(SHARED) { file.is_none() } else { permissions.write };
    refuse_if(is_promised && !has(NO_RESERVE) && length > LARGEST_MAPPING, Errno::NOMEM)?;
    if has(GROWS_DOWN) || wanted.as_ref().is_some_and(touches_heap) {
        return unsupported("mmap that grows, or lies where the checked heap does");
    }
    guest.check_regions()?;
    let size = file.as_ref().map_or(Ok(0), |file| guest.length_of(file))?;
    let pages = match (wanted, &file, offset) {
        (None, Some(file), 0) => guest.library_slot(file, length)?,
        (wanted, ..) => wanted,
    };
    let pages = pages.map_or_else(|| guest.free_pages(length), Ok)?;
    let may_write = !has(SHARED) || open.is_none_or(|open| open.is_writable());
    let new = Mapping {
        pages: pages.clone(),
        file,
        offset,
        permissions,
        is_shared: has(SHARED),
        may_write,
    };
    guest.check_aliases(&new, &pages)?;
    guest.add_mapping(new, size).map(|()| pages.start)
}

/// It takes effect up to the first page that refuses.
fn protect(guest: &mut Guest) -> Call {
    const GROWS: u64 = 3 << 24;
    let (protection, range) = (guest.int(2)?, range(guest, "mprotect", Errno::NOMEM)?);
    refuse_if(!range.is_empty() && protection & !(15 | GROWS) != 0, Errno::INVAL)?;
    let (permissions, mut done) = (permissions(protection), guest.mapped_start(&range));
    let mut result = guest.check_mapped(&range);
    if let Some(refusing) =
        guest.mappings_in(&done).iter().rfind(|it| permissions.write && !it.may_write)
    {
        (done.end, result) = (refusing.pages.start, Err(Errno::ACCESS.into()));
    }
    let mut changed = Vec::new();
    for old in guest.mappings_in(&done) {
        guest.flush(&old)?;
        let new = Mapping { permissions, ..old };
        guest.check_aliases(&new, &new.pages)?;
        changed.push((guest.mapped_length(&new)?, new));
    }
    guest.machine.map(done, permissions);
    for (length, new) in changed {
        guest.mappings().remove(&new.pages);
        guest.protect(&new, length);
        guest.mappings().insert(new);
    }
    result
}

fn advise(guest: &mut Guest) -> Call {
    const DONT_NEED: u64 = 4;
    const FREE: u64 = 8;
    let advice = guest.int(2)?;
    match advice {
        DONT_NEED => {}
        FREE | 0..=3 | 10..=23 | 25 => {
            // Mere hints, and what matters only to a child. Pages are freed only under pressure.
            let range = pages(guest.argument(0)?, guest.argument(1)?, Errno::INVAL)?;
            refuse_if(advice == FREE && !guest.mappings_in(&range).is_empty(), Errno::INVAL)?;
            return guest.check_mapped(&range);
        }
        9 | 24 => return unsupported(format!("madvise {advice}")),
        _ => return Err(Errno::INVAL.into()),
    }
    let range = range(guest, "madvise", Errno::INVAL)?;
    let mappings = guest.mappings_in(&range);
    if mappings.is_empty() && guest.machine.modules.containing(range.start).is_some() {
        return unsupported("madvise that rereads the program");
    }
    let lengths: Vec<u64> =
        mappings.iter().map(|it| guest.mapped_length(it)).collect::<Call<_>>()?;
    let mut end = range.end;
    for (mapping, length) in mappings.iter().zip(lengths) {
        guest.machine.clear(mapping.pages.end..std::mem::replace(&mut end, mapping.pages.start));
        if !mapping.is_shared {
            guest.reload(mapping, length)?;
        }
    }
    guest.machine.clear(range.start..end);
    guest.check_mapped(&range)
}

fn lock(guest: &mut Guest, is_limited: bool) -> Call {
    let (address, length) = (guest.argument(0)?, guest.argument(1)?);
    let range = pages(address & !(PAGE - 1), length.saturating_add(address % PAGE), Errno::NOMEM)?;
    let is_too_much = length > guest.process.limits.locked() && !guest.world.host.user.is_root();
    refuse_if(is_limited && is_too_much, Errno::NOMEM)?;
    guest.check_mapped(&range)
}

fn remap(guest: &mut Guest) -> Call {
    const MAY_MOVE: u64 = 1;
    const TO_FIXED: u64 = 2;
    let (flags, old) = (guest.flags(3, 7)?, range(guest, "mremap", Errno::INVAL)?);
    let length = pages(0, guest.argument(2)?, Errno::INVAL)?.end;
    refuse_if(length == 0 || (flags != 0 && flags & MAY_MOVE == 0), Errno::INVAL)?;
    let target = (flags & TO_FIXED != 0)
        .then(|| pages(guest.argument(4)?, length, Errno::INVAL))
        .transpose()?;
    refuse_if(
        target.as_ref().is_some_and(|it| it.start < old.end && old.start < it.end),
        Errno::INVAL,
    )?;
    guest.machine.mapping(old.start).1.ok_or(Errno::FAULT)?;
    let (size, end) = (old.end - old.start, old.start + length);
    if flags > (MAY_MOVE | TO_FIXED) || size == 0 || target.as_ref().is_some_and(touches_heap) {
        return unsupported("mremap that leaves the old mapping, or moves it among heap blocks");
    }
    if length <= size && target.is_none() {
        return guest.unmap(end..old.end).map(|()| old.start);
    }
    let kept = old.start..old.end.min(end);
    let source = one_mapping(guest, &kept)?;
    if length > size && source.is_shared && source.file.is_none() {
        return unsupported("mremap that grows shared anonymous memory");
    }
    let is_promised = source.permissions.write && !source.is_shared;
    refuse_if(is_promised && length.saturating_sub(size) > LARGEST_MAPPING, Errno::NOMEM)?;
    let has_room = !touches_heap(&(old.end..end)) && guest.machine.is_unmapped(&(old.end..end));
    let pages = match target {
        Some(target) => target,
        None if has_room && end <= ADDRESS_SPACE.end => old.start..end,
        None if flags == MAY_MOVE => guest.free_pages(length)?,
        None => return Err(Errno::NOMEM.into()),
    };
    let (new, file_length) =
        (Mapping { pages: pages.clone(), ..source.clone() }, guest.mapped_length(&source)?);
    guest.check_aliases(&new, &old)?;
    if pages.start == old.start {
        return guest.add_mapping(new.within(&(old.end..end)), file_length).map(|()| old.start);
    }
    guest.flush(&source)?;
    guest.add_mapping(new, file_length)?;
    guest.machine.copy(pages.start, kept.start, kept.end - kept.start);
    guest.unmap(old).map(|()| pages.start)
}

/// The one mapping that has all of `range`. Linux joins neighbours that continue each other.
fn one_mapping(guest: &Guest, range: &Range<u64>) -> Call<Mapping> {
    let mut parts = guest.mappings_in(range);
    let Some(first) = parts.pop() else {
        let (region, permissions) = guest.machine.mapping(range.start);
        let permissions = permissions.filter(|_| region.end >= range.end).ok_or(Errno::FAULT)?;
        if guest.machine.modules.containing(range.start).is_some() {
            return unsupported("mremap of the program");
        }
        let pages = range.clone();
        return Ok(Mapping {
            pages,
            file: None,
            offset: 0,
            permissions,
            is_shared: false,
            may_write: true,
        });
    };
    let whole = Mapping { pages: range.clone(), ..first.clone() };
    let size: u64 = parts.iter().chain([&first]).map(|it| it.pages.end - it.pages.start).sum();
    let is_joined = parts.iter().all(|part| whole.within(&part.pages) == *part);
    refuse_if(size != range.end - range.start || !is_joined, Errno::FAULT).map(|()| whole)
}
