//! How many instructions lie between each address and a target, for steering a search.
//!
//! A call leads both into the callee and past it. An indirect jump may lead anywhere in its
//! function, and an indirect call, such as one into a library, only past itself. These are estimates: no path is ever dropped
//! on their word.

use std::collections::VecDeque;

use hashbrown::HashMap;

use crate::isa::{self, Op, Reg};
use crate::program::Image;
use crate::tuning::TUNING;

const UNREACHABLE: u32 = 1 << 20;

pub struct Distances(HashMap<u64, u32>);

impl Distances {
    /// Each image comes with the bias that it is loaded at.
    pub fn new<'a>(images: impl IntoIterator<Item = (&'a Image, u64)>, targets: &[u64]) -> Self {
        let predecessors: HashMap<_, _> =
            images.into_iter().flat_map(|(image, bias)| predecessors(image, bias)).collect();
        let mut distances: HashMap<u64, u32> = targets.iter().map(|&target| (target, 0)).collect();
        let mut work: VecDeque<u64> = targets.iter().copied().collect();
        while let Some(pc) = work.pop_front() {
            let further = distances[&pc] + 1;
            for &before in predecessors.get(&pc).into_iter().flatten() {
                if distances.try_insert(before, further).is_ok() {
                    work.push_back(before);
                }
            }
        }
        Self(distances)
    }

    /// Whether a target can be reached before the function returns.
    pub fn leads_there(&self, pc: u64) -> bool {
        self.0.contains_key(&pc)
    }

    /// From the first address, or after returning to one of the others.
    pub fn from(&self, addresses: impl Iterator<Item = u64>) -> u32 {
        let through = |(pc, returns): (u64, u32)| {
            Some(self.0.get(&pc)? + returns * TUNING.search.return_distance)
        };
        addresses.zip(0..32).filter_map(through).min().unwrap_or(UNREACHABLE)
    }
}

fn predecessors(image: &Image, bias: u64) -> HashMap<u64, Vec<u64>> {
    let mut edges: HashMap<u64, Vec<u64>> = HashMap::new();
    let mut add =
        |from: u64, to: u64| edges.entry(to.wrapping_add(bias)).or_default().push(from + bias);
    for (start, code) in image.code() {
        let mut upper = None;
        for (pc, _, insn) in isa::sweep(start, code) {
            let Some(insn) = insn else { continue };
            match (insn.op, upper.take()) {
                (Op::Branch(_) | Op::Jal, _) => add(pc, pc.wrapping_add_signed(insn.imm)),
                (Op::Auipc, _) => upper = Some(pc.wrapping_add_signed(insn.imm)),
                (Op::Jalr, Some(upper)) => add(pc, upper.wrapping_add_signed(insn.imm)),
                (Op::Jalr, None) if insn.rd == Reg::ZERO && insn.rs1 != Reg::RA => {
                    let function = image.symbols.containing(pc).into_iter();
                    function
                        .flat_map(|f| (f.address..f.address + f.size.min(1 << 16)).step_by(2))
                        .for_each(|to| add(pc, to));
                }
                _ => {}
            }
            if !(matches!(insn.op, Op::Jal | Op::Jalr) && insn.rd == Reg::ZERO) {
                add(pc, pc + u64::from(insn.len));
            }
        }
    }
    edges
}
