//! The guest as the subject of the may-write analysis, with summaries of its system calls.

#[cfg(test)]
mod tests;

use std::rc::Rc;

use super::{Guest, input, linux, selfie};
use crate::analysis::{Code, Effects, Extent, Flow, Flows, Length, Start, Subject, Summary, Until};
use crate::expr::{Kind, Node as Operation, Range, Value};
use crate::isa::{BinaryOp, Insn, Reg, Size};
use crate::program::Platform;

const SIG_UNBLOCK: u64 = 1;
/// How many choices in a term are taken apart.
const MOST_CHOICES: usize = 16;

impl Guest {
    /// What the code from here on may change before `until`. None if that could be anything, or if
    /// no path gets there. The guest stays as it is, and the solver is asked for ranges only.
    pub fn effects(&mut self, flows: &mut Flows, until: Until) -> Option<Effects> {
        // A handler or another thread could run in the middle of the code.
        if self.machine.hart().is_preemptible() || self.catches_faults() {
            return None;
        }
        let start = Start {
            pc: self.machine.hart().pc,
            entry: self.machine.entry(),
            return_to: self.machine.caller().map(|(return_to, _)| return_to),
            stack: self.machine.hart().stack.clone(),
            too_large: linux::LARGEST_MAPPING,
            refuser: self.world.models.refuser,
        };
        Effects::of(&mut Still { guest: self, flows }, start, until)
    }

    fn linux_summary(&self, number: u64, [first, second, third]: [Option<u64>; 3]) -> Summary {
        let aborts = |receiver: Option<u64>, signal| {
            receiver.zip(signal).is_some_and(|(to, it)| self.aborts(to, it))
        };
        let is_console = |descriptor| self.process.descriptors.is_console(descriptor);
        match linux::name(number).unwrap_or_default() {
            "exit" | "exit_group" => Summary::Ends,
            "write" if first.is_some_and(is_console) && !self.world.host.shows_output() => {
                Summary::Writes
            }
            "read" | "pread64" => Summary::Reads,
            "getrandom" => Summary::Inputs { buffer: 0, length: Length::Argument(1) },
            // These are the calls that `abort` makes.
            "getpid" => Summary::Returns(Some(self.process.threads.process)),
            "gettid" => Summary::Returns(Some(self.process.threads.running().id)),
            "rt_sigprocmask" if first == Some(SIG_UNBLOCK) => {
                Summary::Inputs { buffer: 2, length: Length::Bytes(8) }
            }
            "kill" | "tkill" if aborts(first, second) => Summary::Ends,
            "tgkill" if aborts(second, third) => Summary::Ends,
            _ => Summary::Opaque,
        }
    }
}

struct Still<'a> {
    guest: &'a mut Guest,
    flows: &'a mut Flows,
}

impl Still<'_> {
    fn platform(&self) -> Platform {
        self.guest.world.launch.program.platform
    }
}

impl Subject for Still<'_> {
    fn register(&self, register: Reg) -> Value {
        self.guest.machine.hart().get(register)
    }

    fn peek(&mut self, address: u64, size: Size) -> Value {
        self.guest.machine.peek(address, size)
    }

    fn arms(&self, value: Value) -> Vec<Range> {
        let solver = &self.guest.machine.solver;
        let (mut arms, mut ranges, mut choices) = (vec![(value, 0u64)], Vec::new(), 0);
        while let Some((arm, outer)) = arms.pop() {
            let (base, inner) = solver.terms.split_offset(arm);
            match base.term().map(|term| *solver.terms.node(term)) {
                Some(Operation { kind: Kind::Select, operands }) if choices < MOST_CHOICES => {
                    choices += 1;
                    arms.extend(operands[1..].iter().map(|&arm| (arm, outer.wrapping_add(inner))));
                }
                _ if choices == 0 => {}
                _ => {
                    let operands = [solver.range(arm), Range::exactly(outer), Range::ANY];
                    ranges.push(Range::of(Kind::Binary(BinaryOp::Add), operands));
                }
            }
        }
        ranges
    }

    fn range(&self, value: Value) -> Range {
        self.guest.machine.solver.range(value)
    }

    fn extent(&self, address: u64) -> Extent {
        self.guest.machine.allowance(address)
    }

    fn blocks(&self, low: u64, high: u64) -> Vec<u64> {
        self.guest.machine.live_blocks(low, high).collect()
    }

    fn is_executable(&self, address: u64) -> bool {
        self.guest.machine.mapping(address).1.is_some_and(|permissions| permissions.execute)
    }

    fn instruction(&mut self, pc: u64) -> Option<Insn> {
        self.guest.machine.instruction(pc)
    }

    fn flow(&mut self, entry: u64, pc: u64) -> Rc<Flow> {
        self.flows.of(&mut self.guest.machine, entry, pc)
    }

    fn function(&self, pc: u64) -> Option<Summary> {
        self.guest.world.models.summary(pc)
    }

    fn system_call(&self, number: u64, arguments: [Option<u64>; 3]) -> Summary {
        let interval = Summary::Inputs { buffer: 0, length: Length::Bytes(8) };
        match (self.platform(), number) {
            (_, input::INTERVAL) | (Platform::Ase, selfie::INTERVAL) => interval,
            (_, input::BYTES) => Summary::Inputs { buffer: 0, length: Length::Argument(1) },
            (_, input::ASSUME) => Summary::Returns(None),
            (Platform::Ase, selfie::PRINT..=selfie::ASSERTIONS_END) => {
                Summary::Returns(arguments[0])
            }
            (Platform::BareMetal, _) => Summary::Opaque,
            _ => self.guest.linux_summary(number, arguments),
        }
    }

    fn breakpoint(&self) -> Summary {
        if self.platform() == Platform::BareMetal { Summary::Opaque } else { Summary::Ends }
    }

    fn console(&mut self, stream: Option<u64>) -> Option<Vec<(u64, Size)>> {
        self.guest.console_evidence(stream)
    }
}
