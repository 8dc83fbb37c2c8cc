//! Putting ELF images into memory.

use std::ops::Range;
use std::sync::Arc;

use super::Guest;
use crate::machine::{Module, PAGE};
use crate::program::{Image, Permissions};

pub const STACK_SIZE: u64 = 8 << 20;

pub fn pages(range: Range<u64>) -> Range<u64> {
    range.start & !(PAGE - 1)..range.end.next_multiple_of(PAGE)
}

impl Guest {
    /// Maps each segment on the range that `extent` makes of its addresses.
    pub(super) fn load(
        &mut self,
        image: &Arc<Image>,
        bias: u64,
        extent: fn(Range<u64>) -> Range<u64>,
    ) {
        for segment in image.segments.iter().filter(|segment| segment.size > 0) {
            let start = segment.address + bias;
            let range = extent(start..start + segment.size);
            // A page that two segments share serves both.
            let shared = self.machine.mapping(range.start).1.unwrap_or(Permissions::NONE);
            self.machine.map(range.clone(), segment.permissions);
            let Permissions { read, write, execute } = segment.permissions;
            let both = Permissions {
                read: read | shared.read,
                write: write | shared.write,
                execute: execute | shared.execute,
            };
            self.machine.map(range.start..range.end.min(range.start + PAGE), both);
            self.machine.poke_image(start, image, segment.file.clone());
        }
        let is_loader = !Arc::ptr_eq(image, &self.world.launch.program.image);
        self.add_module(Module::new(image.clone(), bias).of_system(is_loader));
    }

    /// Loads the program, and starts its break on the page after it.
    pub(super) fn load_program(&mut self, bias: u64, extent: fn(Range<u64>) -> Range<u64>) {
        let image = self.world.launch.program.image.clone();
        self.load(&image, bias, extent);
        self.world.heap_start = self.machine.modules.program().end().next_multiple_of(PAGE);
        self.process.program_break = self.world.heap_start;
        self.machine.resume_at(image.entry.wrapping_add(bias));
    }

    /// Moves the program break, unless `wanted` is out of bounds. `granule` is the unit of mapping.
    pub(super) fn move_break(&mut self, wanted: u64, granule: u64) -> bool {
        const GUARD: u64 = 1 << 28;
        let limit = (self.world.heap_start + super::linux::LARGEST_MAPPING)
            .min(self.machine.hart().stack.end.max(1 << 32) - STACK_SIZE - GUARD);
        if !(self.world.heap_start..limit).contains(&wanted) {
            return false;
        }
        let [old, new] =
            [self.process.program_break, wanted].map(|end| end.next_multiple_of(granule));
        if old < new && !self.machine.is_unmapped(&(old..new)) {
            return false;
        }
        self.machine.map(old..new, Permissions::READ_WRITE);
        self.machine.unmap(new..old);
        self.process.program_break = wanted;
        true
    }
}
