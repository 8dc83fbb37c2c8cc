//! Backtraces that are kept for later, as a tree in which they share their outer frames.

use hashbrown::HashMap;

/// How many of the innermost frames are kept. It bounds the cost in a deep recursion.
const DEEPEST: usize = 256;

/// A backtrace in [`Stacks`]. The default is the empty one.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Stack(u32);

/// It only grows, so all paths share it and no trace entry is needed.
#[derive(Default)]
pub struct Stacks {
    /// The callers and the innermost address of each stack but the empty one.
    nodes: Vec<(Stack, u64)>,
    stacks: HashMap<(Stack, u64), Stack>,
}

impl Stacks {
    /// `backtrace` is innermost first.
    pub fn keep(&mut self, backtrace: impl Iterator<Item = u64>) -> Stack {
        let frames: Vec<u64> = backtrace.take(DEEPEST).collect();
        frames.into_iter().rev().fold(Stack::default(), |callers, pc| {
            *self.stacks.entry((callers, pc)).or_insert_with(|| {
                self.nodes.push((callers, pc));
                Stack(self.nodes.len() as u32)
            })
        })
    }

    pub fn backtrace(&self, stack: Stack) -> Vec<u64> {
        let node = |Stack(number): Stack| Some(self.nodes[number.checked_sub(1)? as usize]);
        std::iter::successors(node(stack), |&(callers, _)| node(callers)).map(|it| it.1).collect()
    }
}
