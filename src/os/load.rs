//! Putting ELF images and the initial stack into memory.

use std::ops::Range;
use std::sync::Arc;

use super::{Guest, StartError};
use crate::expr::Value;
use crate::isa::{Reg, Size};
use crate::machine::{Byte, Module, PAGE};
use crate::program::{Image, Permissions};

pub const STACK_SIZE: u64 = 8 << 20;
/// The least room for the environment, which lies between the arguments and the stack's end. A real
/// process has about that much.
const ENVIRONMENT: u64 = 2 * PAGE;
const MOST_ARGUMENTS: u64 = 2 << 20;

const AT_RANDOM: u64 = 25;
const AT_EXECFN: u64 = 31;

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

    /// Each `NAME=VALUE`. The unknown ones come first, and hide a known one of the same name.
    fn environment(&self) -> Vec<Vec<Byte>> {
        let known = |text: &[u8]| text.iter().copied().map(Byte::Known).collect::<Vec<_>>();
        let (mut entries, mut fixed) = (Vec::new(), self.world.launch.env.clone());
        for (_, name, value) in self.world.inputs.variables() {
            let start = format!("{name}=").into_bytes();
            fixed.retain(|entry| !entry.starts_with(&start));
            entries.push(known(&start).into_iter().chain(value.bytes(0..usize::MAX)).collect());
        }
        entries.into_iter().chain(fixed.iter().map(|entry| known(entry))).collect()
    }

    /// Lays out `argc`, `argv`, the environment and `auxv` as Linux does, below `top`.
    pub(super) fn build_stack(&mut self, top: u64, auxv: &[(u64, u64)]) -> Result<(), StartError> {
        let execute = self.world.launch.program.image.executable_stack;
        self.machine.hart_mut().stack = top - STACK_SIZE..top;
        self.machine.map(top - STACK_SIZE..top, Permissions { execute, ..Permissions::READ_WRITE });

        let fixed =
            self.world.launch.args.iter().map(|arg| arg.iter().copied().map(Byte::Known).collect());
        let args: Vec<Vec<Byte>> = fixed.chain(self.world.inputs.args.iter().cloned()).collect();
        // Rounding up keeps the stack where it is when a replay has shorter arguments.
        let strings =
            args.iter().map(|arg| arg.len() as u64 + 1).sum::<u64>().next_multiple_of(PAGE);
        let variables = self.environment();
        let environment = variables.iter().map(|it| it.len() as u64 + 1).sum::<u64>();
        let environment = environment.next_multiple_of(PAGE).max(ENVIRONMENT);
        if strings + environment + 8 * (args.len() + variables.len()) as u64 > MOST_ARGUMENTS {
            return Err(StartError::ArgumentsTooLong);
        }
        let first = top - environment - strings;
        let random = first - 16;
        self.machine.poke_slice(
            random,
            b"\x3c\xa7\x19\x5e\xd2\x84\x6b\xf1\x0d\x97\x42\xe8\x75\xbb\x2a\xc6",
        );

        let mut words = vec![args.len() as u64];
        for (list, mut at) in [(args, first), (variables, top - environment)] {
            for string in list {
                words.push(at);
                self.machine.poke_bytes(at, string.iter().copied());
                at += string.len() as u64 + 1;
            }
            words.push(0);
        }
        words.extend(
            auxv.iter()
                .chain(&[(AT_RANDOM, random), (AT_EXECFN, first), (0, 0)])
                .flat_map(|&(key, value)| [key, value]),
        );
        let sp = (random - 8 * words.len() as u64) & !15;
        for (word, at) in words.into_iter().zip((sp..).step_by(8)) {
            self.machine.poke(at, Size::Double, Value::Known(word));
        }
        self.machine.hart_mut().set(Reg::SP, Value::Known(sp));
        Ok(())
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
