//! The backtraces of a finding as text.

use std::fmt::{self, Display, Formatter};

use crate::engine::{Finding, Frame};

/// The longest cycle of calls that is folded.
const LONGEST_CYCLE: usize = 16;
/// A cycle is folded if it stands this often in a row.
const LEAST_TURNS: usize = 4;

/// Each under its label: where the fault is, and where its block was allocated and freed.
pub struct Backtraces<'a>(pub [(&'static str, &'a [Frame]); 3]);

impl<'a> Backtraces<'a> {
    pub fn of(finding: &'a Finding) -> Self {
        Self::new([&finding.backtrace, &finding.allocated, &finding.freed])
    }

    pub fn new([stack, allocated, freed]: [&'a [Frame]; 3]) -> Self {
        Self([("stack", stack), ("made", allocated), ("freed", freed)])
    }

    /// The frames that are worth showing. None stands for the further turns of a recursion.
    pub fn folded(frames: &[Frame]) -> Vec<Option<&Frame>> {
        // What lies below `main` is the same every time.
        let main = frames.iter().rposition(|frame| frame.function.as_deref() == Some("main"));
        let (mut frames, mut shown) = (&frames[..main.map_or(frames.len(), |it| it + 1)], vec![]);
        while !frames.is_empty() {
            let (length, turns) = recursion(frames).unwrap_or((1, 1));
            shown.extend(frames[..length].iter().map(Some).chain((turns > 1).then_some(None)));
            frames = &frames[length * turns..];
        }
        shown
    }
}

/// The length of the cycle that `frames` start with, and how many turns it makes.
fn recursion(frames: &[Frame]) -> Option<(usize, usize)> {
    let turns = |length| {
        frames.chunks(length).take_while(|it| frames.starts_with(it) && it.len() == length).count()
    };
    (1..=LONGEST_CYCLE).map(|length| (length, turns(length))).find(|it| it.1 >= LEAST_TURNS)
}

impl Display for Backtraces<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for (mut label, frames) in self.0 {
            let frames = Self::folded(frames);
            // A leak is where its block was made.
            if label == "stack" && (frames.len() == 1 || self.0[0].1 == self.0[1].1) {
                continue;
            }
            for frame in frames {
                match frame {
                    Some(frame) => writeln!(f, "  {:<7} {frame}", std::mem::take(&mut label))?,
                    None => writeln!(f, "  {label:<7} … and so on, in a recursion")?,
                }
            }
        }
        Ok(())
    }
}
