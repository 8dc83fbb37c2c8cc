//! The trials for `malloc` and its family.
//!
//! A function that allocates is known by the blocks that it returns, and one that takes a block by
//! reading the header in front of it. A wrapper behaves like the function inside it, but may count
//! or log as well. It is told by working on the checked heap once the others do, and is left alone.

use super::Found;
use super::bench::{Bench, HUGE};
use crate::expr::Value;
use crate::isa::Size;
use crate::machine::{Access, PAGE, Step};
use crate::os::Guest;
use crate::os::models::{Effect, Model, allocator};

const SMALL: u64 = 40;
/// Beyond the caches of small blocks, and within the memory of a small device.
const LARGE: u64 = 1500;
const ALIGNMENT: u64 = 256;
const EINVAL: u64 = 22;
/// Within so many rounds of allocating and freeing, every allocator uses some memory again.
const ROUNDS: usize = 40;
const PATTERN: u64 = 0x0123_4567_89ab_cdef;

/// Arguments with which the allocating function `name` gives a block of `size` bytes.
fn request(name: &str, size: u64) -> Vec<u64> {
    match name {
        "calloc" => vec![1, size],
        "memalign" | "aligned_alloc" => vec![ALIGNMENT, size],
        _ => vec![size],
    }
}

/// Its blocks are not zero, so that a `calloc` which relies on that is no mere wrapper.
fn dirty_malloc(guest: &mut Guest) -> Step<Effect> {
    let (size, effect) = (guest.argument(0)?, allocator::model("malloc")(guest)?);
    if let Effect::Return(Value::Known(block)) = effect {
        guest.machine.fill(block..block + size.min(PAGE), Value::ONE);
    }
    Ok(effect)
}

impl Bench {
    fn is_block(&mut self, address: u64, size: u64) -> bool {
        address.is_multiple_of(8)
            && self.guest.machine.check(address, Value::Known(size), Access::Write).is_ok()
    }

    fn word(&mut self, address: u64) -> Option<u64> {
        self.guest.machine.peek(address, Size::Double).known()
    }

    fn block(&mut self, function: u64, arguments: &[u64], size: u64) -> Option<u64> {
        self.call(function, arguments).filter(|&block| self.is_block(block, size))
    }

    /// Whether calls in a row give blocks that are apart, whatever the other registers hold.
    fn allocates(&mut self, function: u64, arguments: &[u64], size: u64, alignment: u64) -> bool {
        self.reset();
        let mut blocks: Vec<u64> = Vec::new();
        let is_apart = [HUGE, 0, HUGE].into_iter().all(|junk| {
            self.junk = junk;
            let Some(new) = self.block(function, arguments, size) else { return false };
            let is_apart = blocks.iter().all(|old| old.abs_diff(new) >= size);
            blocks.push(new);
            is_apart && new.is_multiple_of(alignment)
        });
        self.junk = HUGE;
        is_apart
    }

    fn refuses(&mut self, function: u64, arguments: &[u64]) -> bool {
        self.reset();
        self.call(function, arguments) == Some(0)
    }

    /// The block that a call as of `posix_memalign` gives.
    fn stored_block(&mut self, function: u64) -> Option<u64> {
        self.call(function, &[self.scratch, ALIGNMENT, SMALL]).filter(|&status| status == 0)?;
        self.word(self.scratch)
            .filter(|&it| it.is_multiple_of(ALIGNMENT) && self.is_block(it, SMALL))
    }

    /// Which of the functions that allocate this is.
    fn maker(&mut self, f: u64) -> Option<&'static str> {
        self.reset();
        if self.block(f, &[64, 64], 64).is_none() {
            self.reset();
            self.stored_block(f)?;
            return (self.call(f, &[self.scratch, 24, SMALL]) == Some(EINVAL))
                .then_some("posix_memalign");
        }
        if self.allocates(f, &[LARGE], LARGE, 8) {
            let name = if self.allocates(f, &[SMALL], SMALL, PAGE) { "pvalloc" } else { "malloc" };
            // `sbrk` takes the second for a request to shrink.
            (self.refuses(f, &[HUGE]) && self.refuses(f, &[-64i64 as u64])).then_some(name)
        } else if self.allocates(f, &[3, 200], 600, 8) && self.allocates(f, &[200, 3], 600, 8) {
            (self.refuses(f, &[1, HUGE]) && self.refuses(f, &[1 << 32; 2])).then_some("calloc")
        } else if self.allocates(f, &[ALIGNMENT, SMALL], SMALL, ALIGNMENT) {
            let name = if self.refuses(f, &[24, SMALL]) { "aligned_alloc" } else { "memalign" };
            (self.allocates(f, &[32, LARGE], LARGE, 32) && self.refuses(f, &[32, HUGE]))
                .then_some(name)
        } else {
            None
        }
    }

    /// What the function makes of a checked block, as the offset at which it faults, if it does.
    fn strays(&mut self, function: u64) -> Option<i64> {
        self.reset();
        let block = self.guest.machine.allocate(Value::Known(LARGE), LARGE, 1)?;
        Some(self.attempt(function, &[block, SMALL]).err()??.object?.offset)
    }

    /// Whether `free` lets the `maker` use the memory of its blocks again.
    fn recycles(&mut self, (name, maker): Found, free: u64) -> bool {
        self.reset();
        let mut blocks: Vec<u64> = Vec::new();
        for _ in 0..ROUNDS {
            let Some(new) = self.block(maker, &request(name, LARGE), LARGE) else { break };
            if blocks.iter().any(|old| old.abs_diff(new) < LARGE) {
                return true;
            }
            if self.call(free, &[new]).is_none() {
                break;
            }
            blocks.push(new);
        }
        false
    }

    /// Which of the functions that take a block of `malloc` this is.
    fn taker(&mut self, f: u64, malloc: u64) -> Option<&'static str> {
        if self.recycles(("malloc", malloc), f) {
            return Some("free");
        }
        self.reset();
        let [small, large] = [SMALL, LARGE].map(|size| self.block(malloc, &[size], size));
        let mut measures = |block, size: u64| {
            self.call(f, &[block]).is_some_and(|it| (size..size + 64).contains(&it))
        };
        if measures(small?, SMALL) && measures(large?, LARGE) {
            return Some("malloc_usable_size");
        }
        self.guest.machine.poke(small?, Size::Double, Value::Known(PATTERN));
        let grown = self.block(f, &[small?, LARGE], LARGE)?;
        let is_kept = grown.abs_diff(large?) >= LARGE && self.word(grown) == Some(PATTERN);
        (is_kept
            && self.call(f, &[grown, HUGE]) == Some(0)
            && self.block(f, &[0, SMALL], SMALL).is_some())
        .then_some("realloc")
    }

    fn works_on_checked_heap(&mut self, (name, function): Found) -> bool {
        self.reset();
        let block = match name {
            "free" | "realloc" | "malloc_usable_size" => return self.strays(function).is_none(),
            "posix_memalign" => self.stored_block(function),
            _ => self.block(function, &request(name, SMALL), SMALL),
        };
        block.is_some_and(|it| {
            self.guest.machine.is_heap(it) && (name != "calloc" || self.word(it) == Some(0))
        })
    }

    fn drop_wrappers(&mut self, found: &mut Vec<Found>) {
        let model =
            |name| if name == "malloc" { dirty_malloc as Model } else { allocator::model(name) };
        found.iter().for_each(|&(name, address)| self.replace(address, Some(model(name))));
        found.retain(|&(name, address)| {
            self.replace(address, None);
            let is_needed = !self.works_on_checked_heap((name, address));
            self.replace(address, is_needed.then(|| model(name)));
            is_needed
        });
        found.iter().for_each(|&(_, address)| self.replace(address, None));
    }
}

fn named(found: &[Found], name: &str) -> Vec<u64> {
    found.iter().filter(|it| it.0 == name).map(|it| it.1).collect()
}

/// The whole family, or nothing. `are_library` says that no candidate is the user's.
pub fn find(bench: &mut Bench, candidates: &[u64], are_library: bool) -> Vec<Found> {
    let mut found: Vec<Found> =
        candidates.iter().filter_map(|&f| Some((bench.maker(f)?, f))).collect();
    bench.drop_wrappers(&mut found);
    let mallocs = named(&found, "malloc");
    let reads_header = |&f: &u64| bench.strays(f).is_some_and(|offset| (-16..0).contains(&offset));
    let readers: Vec<u64> = candidates.iter().copied().filter(reads_header).collect();
    for &reader in &readers {
        let name = mallocs.iter().find_map(|&malloc| bench.taker(reader, malloc));
        found.extend(name.map(|name| (name, reader)));
    }
    let frees = named(&found, "free");
    if frees.is_empty() {
        // For a program that never frees, musl links an allocator that cannot.
        let is_whole = readers.is_empty() && are_library && !mallocs.is_empty();
        return if is_whole { found } else { Vec::new() };
    }
    // The library has small allocators for its own needs, whose blocks are never freed.
    found.retain(|&(name, function)| {
        !["malloc", "calloc", "pvalloc"].contains(&name)
            || frees.iter().any(|&free| bench.recycles((name, function), free))
    });
    bench.drop_wrappers(&mut found);
    if are_library || named(&found, "malloc").len() == 1 { found } else { Vec::new() }
}
