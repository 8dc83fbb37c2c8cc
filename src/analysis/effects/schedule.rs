//! Which state runs next: in the innermost call, the one that is furthest behind. So states that
//! can meet do, and are joined, and 48 `if`s in a row stay one state.

use std::cmp::Reverse;
use std::rc::Rc;

use super::loops::Loop;
use super::state::State;
use super::{Analysis, Halt, Outcome, Until};
use crate::analysis::{Flow, Rank};

const DEEPEST_CALL: usize = 512;

/// A call in progress.
pub struct Frame {
    entry: u64,
    pub flow: Rc<Flow>,
    /// The index of the caller's frame, and the address of its call.
    caller: Option<(usize, u64)>,
    return_to: Option<u64>,
    /// The next to run is last.
    waiting: Vec<Waiting>,
    pub loops: Vec<Loop>,
    /// All the paths that are through.
    finished: Option<Box<State>>,
}

struct Waiting {
    position: Option<Rank>,
    /// The instruction that led here.
    from: Option<u64>,
    pc: u64,
    state: Box<State>,
}

fn position(flow: &Flow, from: Option<u64>, pc: u64) -> Option<Rank> {
    flow.position(flow.rank(from?)?, pc).or_else(|| flow.rank(pc))
}

impl Analysis<'_> {
    /// The join of all states that come to the end of the piece.
    pub fn run(&mut self, state: Box<State>) -> Outcome<Box<State>> {
        let (entry, pc) = (self.start.entry, self.start.pc);
        self.push_frame((entry, pc), None, self.start.return_to, state);
        loop {
            if let Some(Waiting { position, pc, state, .. }) = self.frame().waiting.pop() {
                let has_come_round = position.is_some() && position != self.frame().flow.rank(pc);
                let state = self.arrive(pc, state, has_come_round);
                if state.and_then(|state| self.advance(pc, state)) == Err(Halt::Lost) {
                    return Err(Halt::Lost);
                }
                continue;
            }
            let Frame { caller, return_to, finished, .. } = self.frames.pop().ok_or(Halt::Lost)?;
            match (caller.zip(return_to), finished) {
                (None, finished) => return finished.ok_or(Halt::Dead),
                (Some(((frame, call), pc)), Some(state)) => self.queue_in(frame, call, pc, state),
                (Some(_), None) => {}
            }
        }
    }

    pub fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("the analysis ends with its first frame")
    }

    fn push_frame(
        &mut self,
        (entry, pc): (u64, u64),
        caller: Option<(usize, u64)>,
        return_to: Option<u64>,
        state: Box<State>,
    ) {
        let flow = self.subject.flow(entry, pc);
        let (waiting, loops) =
            (vec![Waiting { position: None, from: None, pc, state }], Vec::new());
        self.frames.push(Frame { entry, flow, caller, return_to, waiting, loops, finished: None });
        self.words.work += 4;
    }

    /// The instruction from `call` to `return_to` calls each of `callees`.
    pub fn call(&mut self, call: u64, return_to: u64, callees: Vec<(u64, Box<State>)>) -> Outcome {
        let caller = Some((self.frames.len() - 1, call));
        for (entry, state) in callees {
            self.push_frame((entry, entry), caller, Some(return_to), state);
        }
        if self.frames.len() > DEEPEST_CALL { Err(Halt::Lost) } else { Ok(()) }
    }

    /// Any return but to the caller, as by `longjmp`, loses track.
    pub fn return_to(&mut self, target: Option<u64>, mut state: Box<State>) -> Outcome {
        let index = self.frames.len() - 1;
        let is_early = index == 0 && self.until != Until::Return;
        if is_early || target.is_none() || target != self.frame().return_to {
            return Err(Halt::Lost);
        }
        state.memory.forget(self.dead_stack(&state));
        self.finish(index, state);
        Ok(())
    }

    fn finish(&mut self, frame: usize, mut state: Box<State>) {
        if let Some(mut earlier) = self.frames[frame].finished.take() {
            self.join(&mut state, &mut earlier, None);
        }
        self.frames[frame].finished = Some(state);
    }

    /// Whether a state that comes to `pc` in the current frame has to wait its turn.
    pub fn is_stop(&mut self, pc: u64) -> bool {
        self.until == Until::Reaches(pc) || self.frame().flow.is_join(pc)
    }

    pub fn queue(&mut self, from: u64, pc: u64, state: Box<State>) {
        self.queue_in(self.frames.len() - 1, from, pc, state);
    }

    fn queue_in(&mut self, index: usize, from: u64, pc: u64, mut state: Box<State>) {
        if index == 0 && self.until == Until::Reaches(pc) {
            return self.finish(index, state);
        }
        if self.frames[index].flow.rank(pc).is_none() {
            self.extend_flow(index, pc);
        }
        let (frame, from) = (&mut self.frames[index], Some(from));
        let position = position(&frame.flow, from, pc);
        let mut at = frame.waiting.partition_point(|other| other.position > position);
        let mut alike = frame.waiting[at..].iter().take_while(|other| other.position == position);
        if let Some(offset) = alike.position(|other| other.pc == pc) {
            at += offset;
            let mut earlier = frame.waiting.remove(at).state;
            self.join(&mut state, &mut earlier, None);
        }
        self.frames[index].waiting.insert(at, Waiting { position, from, pc, state });
    }

    fn extend_flow(&mut self, index: usize, pc: u64) {
        let frame = &mut self.frames[index];
        frame.flow = self.subject.flow(frame.entry, pc);
        for waiting in &mut frame.waiting {
            waiting.position = position(&frame.flow, waiting.from, waiting.pc);
        }
        frame.waiting.sort_by_key(|waiting| Reverse(waiting.position));
        self.words.work += 4;
    }
}
