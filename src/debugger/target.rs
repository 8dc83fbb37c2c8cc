//! A timeline as gdb sees it. Nothing can be changed, or the run would no longer be the test's.

use std::convert::Infallible;
use std::fmt::Write;
use std::sync::LazyLock;

use gdbstub::arch::{Arch, Registers};
use gdbstub::common::{Pid, Signal, Tid};
use gdbstub::target::ext::base::BaseOps;
use gdbstub::target::ext::base::multithread::*;
use gdbstub::target::ext::base::reverse_exec::*;
use gdbstub::target::ext::breakpoints::*;
use gdbstub::target::ext::{auxv, exec_file, section_offsets};
use gdbstub::target::{Target, TargetError, TargetResult};

use super::timeline::{Timeline, Watch};
use crate::isa::Reg;
use crate::machine::{Access, Byte};

pub enum Rv64 {}

/// The integer registers, the pc, the floating-point registers and `fcsr`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Words(Vec<u64>);

impl Registers for Words {
    type ProgramCounter = u64;

    fn pc(&self) -> u64 {
        self.0[32]
    }

    fn gdb_serialize(&self, write: impl FnMut(Option<u8>)) {
        self.0.iter().flat_map(|word| word.to_le_bytes()).map(Some).for_each(write);
    }

    fn gdb_deserialize(&mut self, _: &[u8]) -> Result<(), ()> {
        Ok(())
    }
}

impl Arch for Rv64 {
    type Usize = u64;
    type Registers = Words;
    type BreakpointKind = usize;
    type RegId = ();

    fn target_description_xml() -> Option<&'static str> {
        static XML: LazyLock<String> = LazyLock::new(|| {
            let mut xml = String::from("<target><architecture>riscv:rv64</architecture>");
            for (unit, letter, kind, last) in
                [("cpu", 'x', "int", "pc"), ("fpu", 'f', "ieee_double", "fcsr")]
            {
                write!(xml, r#"<feature name="org.gnu.gdb.riscv.{unit}">"#).ok();
                for number in 0..32 {
                    write!(xml, r#"<reg name="{letter}{number}" bitsize="64" type="{kind}"/>"#)
                        .ok();
                }
                let kind = if last == "pc" { "code_ptr" } else { "int" };
                write!(xml, r#"<reg name="{last}" bitsize="64" type="{kind}"/></feature>"#).ok();
            }
            xml + "</target>"
        });
        Some(&XML)
    }
}

/// What gdb has last asked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Motion {
    Step,
    Continue,
    StepBack,
    ContinueBack,
}

pub struct Debuggee {
    pub timeline: Timeline,
    pub motion: Motion,
    pub file: Vec<u8>,
    pub auxv: Vec<u8>,
}

pub fn tid(id: u64) -> Tid {
    Tid::new(id as usize).unwrap_or(Tid::MIN)
}

fn copy_part(whole: &[u8], offset: u64, length: usize, buffer: &mut [u8]) -> usize {
    let rest = whole.get(offset as usize..).unwrap_or_default();
    let count = rest.len().min(length).min(buffer.len());
    buffer[..count].copy_from_slice(&rest[..count]);
    count
}

/// The methods by which gdbstub asks whether each of its extensions is there.
macro_rules! supports {
    ($($method:ident: $ops:ty,)*) => {
        $(fn $method(&mut self) -> Option<$ops> {
            Some(self)
        })*
    };
}

impl Target for Debuggee {
    type Arch = Rv64;
    type Error = Infallible;

    fn base_ops(&mut self) -> BaseOps<'_, Rv64, Infallible> {
        BaseOps::MultiThread(self)
    }

    supports! {
        support_breakpoints: BreakpointsOps<'_, Self>,
        support_section_offsets: section_offsets::SectionOffsetsOps<'_, Self>,
        support_auxv: auxv::AuxvOps<'_, Self>,
        support_exec_file: exec_file::ExecFileOps<'_, Self>,
    }
}

impl MultiThreadBase for Debuggee {
    fn read_registers(&mut self, words: &mut Words, thread: Tid) -> TargetResult<(), Self> {
        let threads = self.timeline.guest.contexts();
        let (_, context) =
            threads.iter().find(|it| tid(it.0) == thread).ok_or(TargetError::NonFatal)?;
        let (pc, fcsr) = context.pc_and_status();
        let word = |register: Reg| context.registers()[register.index()].known().unwrap_or(0);
        let [integers, floats] = [Reg::x, Reg::f].map(|file| (0..32).map(file).map(word));
        words.0 = integers.chain([pc]).chain(floats).chain([fcsr]).collect();
        Ok(())
    }

    fn write_registers(&mut self, _: &Words, _: Tid) -> TargetResult<(), Self> {
        Err(TargetError::NonFatal)
    }

    fn read_addrs(&mut self, start: u64, data: &mut [u8], _: Tid) -> TargetResult<usize, Self> {
        let machine = &self.timeline.guest.machine;
        let is_there = |&at: &u64| machine.is_heap(at) || machine.mapping(at).1.is_some();
        let count = (start..start.saturating_add(data.len() as u64)).take_while(is_there).count();
        let bytes = machine.peek_bytes(start..start + count as u64).filter_map(Byte::known);
        data.iter_mut().zip(bytes).for_each(|(place, byte)| *place = byte);
        if count == 0 && !data.is_empty() { Err(TargetError::NonFatal) } else { Ok(count) }
    }

    fn write_addrs(&mut self, _: u64, _: &[u8], _: Tid) -> TargetResult<(), Self> {
        Err(TargetError::NonFatal)
    }

    fn list_active_threads(&mut self, list: &mut dyn FnMut(Tid)) -> Result<(), Infallible> {
        let mut ids = Vec::from_iter(self.timeline.guest.contexts().into_iter().map(|it| it.0));
        ids.sort_unstable();
        ids.into_iter().map(tid).for_each(list);
        Ok(())
    }

    supports! { support_resume: MultiThreadResumeOps<'_, Self>, }
}

/// The schedule is the test's, whichever threads gdb names.
impl MultiThreadResume for Debuggee {
    fn resume(&mut self) -> Result<(), Infallible> {
        Ok(())
    }

    fn clear_resume_actions(&mut self) -> Result<(), Infallible> {
        self.motion = Motion::Continue;
        Ok(())
    }

    fn set_resume_action_continue(&mut self, _: Tid, _: Option<Signal>) -> Result<(), Infallible> {
        Ok(())
    }

    supports! {
        support_single_step: MultiThreadSingleStepOps<'_, Self>,
        support_reverse_step: ReverseStepOps<'_, Tid, Self>,
        support_reverse_cont: ReverseContOps<'_, Tid, Self>,
        support_scheduler_locking: MultiThreadSchedulerLockingOps<'_, Self>,
    }
}

impl MultiThreadSchedulerLocking for Debuggee {
    fn set_resume_action_scheduler_lock(&mut self) -> Result<(), Infallible> {
        Ok(())
    }
}

impl MultiThreadSingleStep for Debuggee {
    fn set_resume_action_step(&mut self, _: Tid, _: Option<Signal>) -> Result<(), Infallible> {
        self.motion = Motion::Step;
        Ok(())
    }
}

impl ReverseStep<Tid> for Debuggee {
    fn reverse_step(&mut self, _: Tid) -> Result<(), Infallible> {
        self.motion = Motion::StepBack;
        Ok(())
    }
}

impl ReverseCont<Tid> for Debuggee {
    fn reverse_cont(&mut self) -> Result<(), Infallible> {
        self.motion = Motion::ContinueBack;
        Ok(())
    }
}

impl Breakpoints for Debuggee {
    supports! {
        support_sw_breakpoint: SwBreakpointOps<'_, Self>,
        support_hw_watchpoint: HwWatchpointOps<'_, Self>,
    }
}

impl SwBreakpoint for Debuggee {
    fn add_sw_breakpoint(&mut self, address: u64, _: usize) -> TargetResult<bool, Self> {
        self.timeline.traps.breakpoints.insert(address);
        Ok(true)
    }

    fn remove_sw_breakpoint(&mut self, address: u64, _: usize) -> TargetResult<bool, Self> {
        Ok(self.timeline.traps.breakpoints.remove(&address))
    }
}

pub const WATCH_KINDS: [(WatchKind, Option<Access>); 3] = [
    (WatchKind::Write, Some(Access::Write)),
    (WatchKind::Read, Some(Access::Read)),
    (WatchKind::ReadWrite, None),
];

fn watch(address: u64, length: u64, kind: WatchKind) -> Watch {
    let access = WATCH_KINDS.into_iter().find(|it| it.0 == kind).and_then(|it| it.1);
    Watch { addresses: address..address.saturating_add(length), access }
}

impl HwWatchpoint for Debuggee {
    fn add_hw_watchpoint(
        &mut self,
        address: u64,
        length: u64,
        kind: WatchKind,
    ) -> TargetResult<bool, Self> {
        self.timeline.traps.watches.push(watch(address, length, kind));
        Ok(true)
    }

    fn remove_hw_watchpoint(
        &mut self,
        address: u64,
        length: u64,
        kind: WatchKind,
    ) -> TargetResult<bool, Self> {
        let watches = &mut self.timeline.traps.watches;
        let index = watches.iter().position(|it| *it == watch(address, length, kind));
        Ok(index.map(|index| watches.remove(index)).is_some())
    }
}

impl section_offsets::SectionOffsets for Debuggee {
    fn get_section_offsets(&mut self) -> Result<section_offsets::Offsets<u64>, Infallible> {
        let bias = self.timeline.guest.machine.modules.program().bias;
        Ok(section_offsets::Offsets::Sections { text: bias, data: bias, bss: None })
    }
}

impl auxv::Auxv for Debuggee {
    fn get_auxv(&self, offset: u64, length: usize, buffer: &mut [u8]) -> TargetResult<usize, Self> {
        Ok(copy_part(&self.auxv, offset, length, buffer))
    }
}

impl exec_file::ExecFile for Debuggee {
    fn get_exec_file(
        &self,
        _: Option<Pid>,
        offset: u64,
        length: usize,
        buffer: &mut [u8],
    ) -> TargetResult<usize, Self> {
        Ok(copy_part(&self.file, offset, length, buffer))
    }
}
