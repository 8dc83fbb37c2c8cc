//! What is compiled together: which blocks, in what order, and which registers they use most.

use std::cmp::Reverse;
use std::ops::Range;

use hashbrown::HashMap;

use crate::isa::{Insn, Op, Reg};
use crate::machine::code::{Code, Item, Source};
use crate::machine::float::FFLAGS;
use crate::machine::threaded::{Kind, Linkage};
use crate::tuning::TUNING;

/// The entries of each block from entry `first` on.
pub fn blocks(code: &Code, first: usize) -> impl Iterator<Item = Range<usize>> {
    let continues =
        |one: &Source, next: &Source| next.ordinal != 0 || matches!(one.item, Item::Watch);
    code.sources[first..].chunk_by(continues).scan(first, |end, block| {
        *end += block.len();
        Some(*end - block.len()..*end)
    })
}

/// If they are too many, the hottest.
pub fn hot_blocks(code: &Code) -> Vec<Range<usize>> {
    let block = |last: usize| {
        let first = last - usize::from(code.sources[last].ordinal);
        let is_watched = first > 0 && matches!(code.sources[first - 1].item, Item::Watch);
        first - usize::from(is_watched)..last + 1
    };
    let mut hot: Vec<_> = code.threaded.hot(TUNING.compiler.heat).map(block).collect();
    let mut size: usize = hot.iter().map(Range::len).sum();
    if size > TUNING.compiler.most_instructions {
        hot.sort_by_cached_key(|block| Reverse(code.threaded.heat(block.end - 1)));
    }
    while let Some(coldest) = hot.pop_if(|_| size > TUNING.compiler.most_instructions) {
        size -= coldest.len();
    }
    hot
}

/// It grows with all that is learnt about the block, and would change its code.
pub fn extent(code: &Code, block: &Range<usize>) -> usize {
    let awkward = block.clone().filter(|&at| code.threaded.is_awkward(at));
    1 + code.threaded.links(block.end - 1) + awkward.count()
}

/// Whether the instruction is one of floating point, or uses its flags.
fn is_floating(insn: Insn) -> bool {
    matches!(insn.op, Op::Float(..)) || (matches!(insn.op, Op::Csr(..)) && insn.imm == FFLAGS)
}

/// Entries that run one after the other. The last ends its block, or is left to the interpreter.
pub struct Piece {
    pub entries: Range<usize>,
    pub has_floats: bool,
}

/// What compiled code keeps besides words. Each takes time, and the last two a host register.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Extras {
    pub has_shadows: bool,
    /// Which registers are symbolic or blurred. Code without it runs only while none is.
    pub has_specials: bool,
    pub has_route: bool,
}

pub struct Region<'a> {
    pub code: &'a Code,
    pub extras: Extras,
    /// In the order in which they are laid out.
    pub pieces: Vec<Piece>,
    /// The integer registers that are used, the busiest first.
    pub busiest: Vec<Reg>,
}

impl<'a> Region<'a> {
    pub fn new(code: &'a Code, blocks: &[Range<usize>], extras: Extras) -> Self {
        let mut region = Self { code, extras, pieces: Vec::new(), busiest: Vec::new() };
        let mut ends: HashMap<usize, usize> = blocks.iter().map(|it| (it.start, it.end)).collect();
        let mut uses = [0; 64];
        // A block is followed by the one that it falls into, if that has no place yet.
        let mut by_address: Vec<usize> = blocks.iter().map(|block| block.start).collect();
        by_address.sort_by_key(|&start| code.sources[start].pc);
        for first in by_address {
            let mut next = Some(first);
            while let Some((start, end)) = next.and_then(|start| ends.remove_entry(&start)) {
                region.add(start..end, &mut uses);
                let is_call = code.threaded.kind(end - 1) == Kind::Direct(Linkage::Call);
                next = code.threaded.link(end - 1, 0).filter(|_| !is_call);
            }
        }
        region.busiest = (1..32).map(Reg::x).filter(|it| uses[it.index()] > 0).collect();
        region.busiest.sort_by_key(|register| Reverse(uses[register.index()]));
        region
    }

    fn add(&mut self, block: Range<usize>, uses: &mut [u64; 64]) {
        let weight = 1 + u64::from(self.code.threaded.heat(block.end - 1));
        let empty = |start| Piece { entries: start..start, has_floats: false };
        let mut piece = empty(block.start);
        for at in block.clone() {
            let is_deferred = self.is_deferred(at);
            if let Some(insn) = self.instruction(at).filter(|_| !is_deferred) {
                for register in [insn.rd, insn.rs1, insn.rs2] {
                    uses[register.index()] += weight;
                }
                piece.has_floats |= is_floating(insn);
            }
            piece.entries.end = at + 1;
            if is_deferred || at + 1 == block.end {
                let piece = std::mem::replace(&mut piece, empty(at + 1));
                self.pieces.extend((!self.is_deferred(piece.entries.start)).then_some(piece));
            }
        }
    }

    /// Of the block that starts with entry `first`.
    pub fn heat(&self, first: usize) -> u16 {
        blocks(self.code, first).next().map_or(0, |block| self.code.threaded.heat(block.end - 1))
    }

    pub fn instruction(&self, at: usize) -> Option<Insn> {
        match self.code.sources[at].item {
            Item::Instruction(insn) => Some(insn),
            Item::Watch | Item::FallThrough => None,
        }
    }

    /// Whether the entry is always left to the general interpreter.
    pub fn is_deferred(&self, at: usize) -> bool {
        self.code.threaded.kind(at) == Kind::Defer && !self.instruction(at).is_some_and(is_floating)
    }
}
