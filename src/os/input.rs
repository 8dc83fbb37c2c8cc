//! The program's input: unknown while exploring, given in a replay, or the host's own in a run.
//!
//! Besides its streams, a program can draw named values through `rvase.h`, ASE's `interval` call or
//! the `__VERIFIER_nondet` functions. A replay takes those from one string of bytes, in order.

use std::ops::RangeInclusive;
use std::rc::Rc;

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use super::files::Id;
use super::{Bytes, Errno, Guest, Launch, Purpose, Reads, Slot, Source, main_of};
use crate::decide::Solver;
use crate::expr::{Domain, TermId, Value};
use crate::isa::{Size, low_mask};
use crate::machine::{Access, Byte, Ending, Proof, Reason, Step};
use crate::tuning::TUNING;

pub const INTERVAL: u64 = 0x5256_0001;
pub const BYTES: u64 = 0x5256_0002;
pub const ASSUME: u64 = 0x5256_0003;

/// The most unknown bytes of one input.
pub const MOST_UNKNOWN_BYTES: usize = 1 << 20;
/// The fuzzer keeps a machine for each count of arguments.
pub const MOST_OPTIONAL_ARGS: usize = 16;
/// The most unknowns that one path may draw.
const MOST_DRAWN: u64 = 1 << 20;

pub enum Feed {
    Unknown(Unknowns),
    Given(Input),
    /// The host's streams, and these other inputs.
    Live(Vec<(Slot, Vec<u8>)>),
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stdin {
    Known(Vec<u8>),
    /// Any bytes of any of these lengths.
    Unknown(RangeInclusive<usize>),
}

impl Default for Stdin {
    fn default() -> Self {
        Self::Known(Vec::new())
    }
}

/// The declared inputs of an exploration.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unknowns {
    pub stdin: Stdin,
    /// The greatest length of each extra argument.
    pub args: Vec<usize>,
    /// How many of those may be missing, from the last one back.
    #[serde(default)]
    pub optional_args: usize,
    /// Files, then sockets, and then the greatest length of each variable.
    pub files: Vec<(Slot, usize)>,
}

impl Unknowns {
    /// The most bytes of [`Input::main`].
    pub fn longest_main(&self) -> usize {
        match (main_of(&self.files), &self.stdin) {
            (Some(&size), _) => size,
            (None, Stdin::Unknown(lengths)) => *lengths.end(),
            (None, Stdin::Known(bytes)) => bytes.len(),
        }
    }

    /// Whether every input has a length, and none is too long.
    pub fn have_valid_sizes(&self) -> bool {
        let stdin = match &self.stdin {
            Stdin::Known(_) => 0..=0,
            Stdin::Unknown(lengths) => lengths.clone(),
        };
        let sizes = self.files.iter().map(|file| &file.1).chain(&self.args);
        !stdin.is_empty()
            && sizes.chain([stdin.end()]).all(|&size| size <= MOST_UNKNOWN_BYTES)
            && self.optional_args <= self.args.len().min(MOST_OPTIONAL_ARGS)
    }

    /// How many extra arguments an input may have.
    pub fn arg_counts(&self) -> RangeInclusive<usize> {
        self.args.len() - self.optional_args..=self.args.len()
    }
}

/// One concrete input.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Input {
    pub stdin: Vec<u8>,
    pub args: Vec<Vec<u8>>,
    pub files: Vec<(Slot, Vec<u8>)>,
    pub values: Vec<u8>,
    /// Which allocation returns null, counted from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failed_allocation: Option<u64>,
    /// What the run that found it knew of the object of one access.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proof: Option<Proof>,
}

/// A drawn value, for people to read.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NamedValue {
    pub name: String,
    /// A decimal number, or `0x` and the bytes in order.
    pub value: String,
    /// The floating-point number that has those bits, as `strtod` reads it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub float: Option<String>,
}

impl NamedValue {
    /// As the program sees it.
    pub fn literal(&self) -> &str {
        self.float.as_ref().unwrap_or(&self.value)
    }
}

/// The shortest digits that give the number back.
fn float_literal(bits: u64, size: Size) -> String {
    let digits = match size {
        Size::Word => format!("{:?}", f32::from_bits(bits as u32).abs()),
        _ => format!("{:?}", f64::from_bits(bits).abs()),
    };
    let sign = if bits >> (size.bits() - 1) == 1 { "-" } else { "" };
    sign.to_owned() + &digits.to_lowercase()
}

/// The values that a path has drawn, the latest first. Paths share their beginnings.
#[derive(Clone, Default)]
pub struct Draws(rpds::List<Drawn>);

impl Draws {
    fn push(&mut self, drawn: Drawn) {
        self.0.push_front_mut(drawn);
    }

    fn in_order(&self) -> impl Iterator<Item = &Drawn> {
        Vec::from_iter(&self.0).into_iter().rev()
    }
}

/// It looks only as far back as where the paths have parted.
impl PartialEq for Draws {
    fn eq(&self, other: &Self) -> bool {
        let mut own = self.0.iter().zip(&other.0).take_while(|&(a, b)| !std::ptr::eq(a, b));
        self.0.len() == other.0.len() && own.all(|(a, b)| a == b)
    }
}

impl Eq for Draws {}

#[derive(PartialEq, Eq)]
struct Drawn {
    name: Option<Rc<str>>,
    parts: Parts,
    /// The size of the floating-point number that a word holds.
    float: Option<Size>,
}

#[derive(Clone, PartialEq, Eq)]
enum Parts {
    Word { value: Value, is_signed: bool },
    Bytes(Rc<[Byte]>),
}

#[derive(Default)]
pub struct Inputs {
    /// None for the host's.
    pub(super) stdin: Option<Bytes>,
    pub(super) stdin_length: Option<Value>,
    /// The number of the allocation that fails, or 0, if any may.
    pub(super) failing_allocation: Option<Value>,
    pub args: Vec<Vec<Byte>>,
    /// How many of those are left off, if any may be.
    pub(super) missing_args: Option<Value>,
    pub(super) files: Vec<(Slot, Bytes)>,
    /// What is left of a seed's values, last first.
    pub(super) suggested: Vec<u8>,
    /// Whether a run stops before the input is first used.
    pub(super) is_awaited: bool,
    /// The values of a replay.
    pub(super) given: Option<Vec<u8>>,
    /// The input that each of these files holds.
    pub(super) nodes: HashMap<Id, Source>,
    pub(super) read: Reads,
    pub(super) newly_read: Vec<Source>,
}

fn unknown_bytes(solver: &mut Solver, count: usize) -> Vec<Byte> {
    (0..count).map(|_| low_byte(solver.declare(Domain::BYTE))).collect()
}

fn low_byte(value: Value) -> Byte {
    match value {
        Value::Known(word) => Byte::Known(word as u8),
        Value::Term(term) => Byte::Of(term, 0),
    }
}

impl Inputs {
    pub fn new(feed: Feed, launch: &Launch, solver: &mut Solver) -> Self {
        let mut inputs = Self::default();
        match feed {
            Feed::Live(files) => {
                inputs.files =
                    files.into_iter().map(|(slot, bytes)| (slot, bytes.into())).collect();
            }
            Feed::Given(input) => {
                inputs.give(&input);
                inputs.failing_allocation = input.failed_allocation.map(Value::Known);
                inputs.given = Some(input.values);
            }
            Feed::Unknown(Unknowns { stdin, args, optional_args, files }) => {
                inputs.stdin = Some(match stdin {
                    Stdin::Known(bytes) => bytes.into(),
                    Stdin::Unknown(lengths) => {
                        let (least, most) = lengths.into_inner();
                        let domain = Domain::new(least as u64, most as u64, 1);
                        inputs.stdin_length = (least < most).then(|| solver.declare(domain));
                        Bytes::Unknown(unknown_bytes(solver, most).into())
                    }
                });
                inputs.args =
                    args.into_iter().map(|length| unknown_bytes(solver, length)).collect();
                let file =
                    |(name, length)| (name, Bytes::Unknown(unknown_bytes(solver, length).into()));
                inputs.files = files.into_iter().map(file).collect();
                inputs.failing_allocation = (launch.heap.alloc_may_fail)
                    .then(|| solver.declare(Domain::new(0, u32::MAX.into(), 1)));
                inputs.missing_args = (optional_args > 0)
                    .then(|| solver.declare(Domain::new(0, optional_args as u64, 1)));
            }
        }
        inputs
    }

    /// Takes its streams, arguments and variables.
    pub(super) fn give(&mut self, Input { stdin, args, files, .. }: &Input) {
        self.stdin = Some(stdin.clone().into());
        self.args = args.iter().map(|arg| arg.iter().copied().map(Byte::Known).collect()).collect();
        self.files = files.iter().cloned().map(|(slot, bytes)| (slot, bytes.into())).collect();
    }

    /// What the peer that comes after `earlier` others sends, and its index among the files.
    pub(super) fn peer(&self, earlier: usize) -> Option<(usize, Bytes)> {
        let mut peers = self.files.iter().enumerate().filter(|(_, (slot, _))| slot.is_socket());
        peers.nth(earlier).map(|(index, (_, bytes))| (index, bytes.clone()))
    }

    /// Each variable's index among the files, its name and its value.
    pub(super) fn variables(&self) -> impl Iterator<Item = (usize, &str, &Bytes)> {
        self.files
            .iter()
            .enumerate()
            .filter_map(|(at, (slot, bytes))| Some((at, slot.variable()?, bytes)))
    }
}

impl Guest {
    /// The calls of `rvase.h`. In a run they fail, and the header reads the values itself.
    pub(super) fn header_call(&mut self, number: u64) -> Step<Option<Value>> {
        match number {
            INTERVAL | BYTES | ASSUME if self.world.inputs.stdin.is_none() => {
                return Ok(Some(Errno::NOSYS.into()));
            }
            INTERVAL => {
                let name = self.name_at(4)?;
                self.interval(name)?;
            }
            BYTES => {
                let (address, length, name) =
                    (self.argument(0)?, self.argument(1)?, self.name_at(2)?);
                self.machine.check(address, Value::Known(length), Access::Write)?;
                let bytes = (0..length).map(|_| self.draw(Domain::BYTE, 1).map(low_byte));
                let bytes: Rc<[Byte]> = bytes.collect::<Step<_>>()?;
                self.machine.poke_bytes(address, bytes.iter().copied());
                self.process.values.push(Drawn { name, parts: Parts::Bytes(bytes), float: None });
            }
            ASSUME => self.assume(self.machine.hart().argument(0))?,
            _ => return Ok(None),
        }
        Ok(Some(Value::ZERO))
    }

    /// `interval(address, low, high, step)`.
    pub(super) fn interval(&mut self, name: Option<Rc<str>>) -> Step {
        let address = self.argument(0)?;
        let domain = Domain::new(self.argument(1)?, self.argument(2)?, self.argument(3)?);
        self.machine.check(address, Value::Known(8), Access::Write)?;
        let value = self.draw_word(name, domain)?;
        self.machine.poke(address, Size::Double, value);
        Ok(())
    }

    pub(super) fn assume(&mut self, condition: Value) -> Step {
        let holds = self.machine.solver.terms.is_nonzero(condition);
        if self.machine.restrict(holds)? { Ok(()) } else { Err(Ending::Excluded.into()) }
    }

    fn name_at(&mut self, argument: u8) -> Step<Option<Rc<str>>> {
        let address = self.argument(argument)?;
        let bytes = self.machine.peek_bytes(address..address.saturating_add(64));
        let name: Vec<u8> =
            bytes.map_while(|byte| byte.known().filter(|&byte| byte != 0)).collect();
        Ok((!name.is_empty()).then(|| String::from_utf8_lossy(&name).into()))
    }

    pub(super) fn draw_word(&mut self, name: Option<Rc<str>>, domain: Domain) -> Step<Value> {
        let value = self.draw(domain, 8)?;
        let parts =
            Parts::Word { value, is_signed: (domain.low as i64) < 0 && domain.low > domain.high };
        self.process.values.push(Drawn { name, parts, float: None });
        Ok(value)
    }

    /// The bits of any floating-point number.
    pub(super) fn draw_float(&mut self, size: Size) -> Step<Value> {
        let value = self.draw(Domain::new(0, low_mask(size.bits()), 1), 8)?;
        let parts = Parts::Word { value, is_signed: false };
        self.process.values.push(Drawn { name: None, parts, float: Some(size) });
        Ok(value)
    }

    /// The next unknown; in a replay, the next `size` bytes of the values.
    pub(super) fn draw(&mut self, domain: Domain, size: usize) -> Step<Value> {
        self.await_input()?;
        self.settle()?;
        let (inputs, drawn) = (&mut self.world.inputs, &mut self.process.drawn);
        if *drawn as u64 >= MOST_DRAWN && inputs.given.is_none() {
            return Err(Reason::Concretized("more than 2^20 drawn values".into()).into());
        }
        let Some(given) = &inputs.given else {
            *drawn += 1;
            let rest = inputs.suggested.len().checked_sub(size);
            let suggestion = rest.map(|at| {
                inputs.suggested.drain(at..).fold(0, |word, byte| word << 8 | u64::from(byte))
            });
            return Ok(match domain.low == domain.high || inputs.stdin.is_none() {
                true => Value::Known(domain.low),
                false => {
                    let input = self.machine.solver.declare_nth(domain, *drawn as u64);
                    inputs.note(Source::Values);
                    suggestion
                        .into_iter()
                        .for_each(|value| self.machine.solver.suggest(input, value));
                    input
                }
            });
        };
        // It polls for a value that will never come, and each turn is many times an instruction's cost.
        let is_replay = matches!(self.world.purpose, Purpose::Replay(_));
        if is_replay && *drawn > given.len() + TUNING.worker.missing_values {
            return Err(Reason::MaxSteps.into());
        }
        let bytes = given.get(*drawn..*drawn + size);
        *drawn += size;
        let word = bytes.map_or(domain.low, |bytes| {
            bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
        });
        if domain.contains(word) { Ok(Value::Known(word)) } else { Err(Ending::Excluded.into()) }
    }

    fn example_bytes(&mut self, bytes: impl IntoIterator<Item = Byte>) -> Vec<u8> {
        let mut example = |byte| match byte {
            Byte::Known(byte) => byte,
            Byte::Of(term, index) => {
                (self.machine.solver.example(Value::Term(term)) >> (8 * index)) as u8
            }
        };
        bytes.into_iter().map(&mut example).collect()
    }

    /// An input that takes the program down the current path, and its drawn values by name.
    pub fn witness(&mut self) -> (Input, Vec<NamedValue>) {
        let Inputs { stdin, stdin_length, args, files, .. } = &self.world.inputs;
        let (stdin, length, args, files) =
            (stdin.clone(), *stdin_length, args.clone(), files.clone());
        let length =
            length.map_or(usize::MAX, |length| self.machine.solver.example(length) as usize);
        let stdin = self.example_bytes(stdin.iter().flat_map(|stdin| stdin.bytes(0..length)));
        let failing =
            self.world.inputs.failing_allocation.map(|it| self.machine.solver.example(it));
        let failed_allocation = failing.filter(|it| (1..=self.process.allocations).contains(it));
        let mut input = Input { stdin, failed_allocation, ..Input::default() };
        let missing = self.world.inputs.missing_args.map(|it| self.machine.solver.example(it));
        let count = args.len() - missing.unwrap_or(0) as usize;
        for arg in args.into_iter().take(count) {
            input
                .args
                .push(self.example_bytes(arg).into_iter().take_while(|&byte| byte != 0).collect());
        }
        for (name, contents) in files {
            let bytes = self.example_bytes(contents.bytes(0..usize::MAX)).into_iter();
            let bytes = bytes.take_while(|&byte| byte != 0 || name.variable().is_none()).collect();
            input.files.push((name, bytes));
        }
        let mut named = Vec::new();
        for (index, Drawn { name, parts, float }) in
            self.process.values.clone().in_order().enumerate()
        {
            let value = match parts {
                Parts::Word { value, is_signed } => {
                    let word = self.machine.solver.example(*value);
                    input.values.extend(word.to_le_bytes());
                    if *is_signed { (word as i64).to_string() } else { word.to_string() }
                }
                Parts::Bytes(bytes) => {
                    let bytes = self.example_bytes(bytes.iter().copied());
                    input.values.extend(&bytes);
                    format!("0x{}", crate::text::hex(&bytes))
                }
            };
            let name = name.as_deref().map_or_else(|| format!("#{}", index + 1), str::to_owned);
            let float = float.and_then(|size| Some(float_literal(value.parse().ok()?, size)));
            named.push(NamedValue { name, value, float });
        }
        (input, named)
    }

    /// The inputs that the path has drawn.
    pub(super) fn drawn_terms(&self) -> impl Iterator<Item = TermId> {
        let terms = |drawn: &Drawn| -> Vec<TermId> {
            match &drawn.parts {
                Parts::Word { value, .. } => value.term().into_iter().collect(),
                Parts::Bytes(bytes) => bytes.iter().filter_map(|byte| byte.term()).collect(),
            }
        };
        self.process.values.in_order().flat_map(terms)
    }

    /// The bytes of stdin, on a path of its own for each length.
    pub(super) fn whole_stdin(&mut self) -> Step<Vec<Byte>> {
        self.await_input()?;
        self.world.inputs.note(Source::Stdin);
        let length = match self.world.inputs.stdin_length {
            Some(length) => {
                self.machine.sample(&[length], u32::MAX, "length of stdin")?[0] as usize
            }
            None => usize::MAX,
        };
        Ok(self.world.inputs.stdin.iter().flat_map(|stdin| stdin.bytes(0..length)).collect())
    }
}
