//! The library's public face: load a program, configure an exploration, run it, read the findings.

mod error;
mod results;
mod run;

pub use error::{Error, ErrorKind};
pub use results::{Event, Exploration, Finding, Progress};

use std::ffi::OsStr;
use std::ops::RangeInclusive;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use crate::config::{Config, Fuzz, Length, Merge, Prune, Search, Sitting, Techniques, Tests};
use crate::decide::{Layer, Mode};
use crate::machine::{Checks, Kind};
use crate::os::{Launch, Region, Slot, Stdin, Stub, Unknowns};
use crate::program::{Opening, Program};

/// A program, and how to explore it. Until told otherwise it has an empty stdin, the default checks
/// and techniques of `rvase explore`, and no limit on time.
///
/// Each method does what the option of the same name does. A later call overrides an earlier one.
#[derive(Clone)]
#[must_use]
pub struct Explorer {
    launch: Launch,
    /// Those that are wanted, whether or not they can work.
    checks: Checks,
    allocator: Vec<String>,
    unknowns: Unknowns,
    config: Config,
    sitting: Sitting,
    /// None for the default, which depends on the rest.
    search: Option<Search>,
    seeds: Vec<Vec<u8>>,
    /// Of the inputs, in a run of the fuzzer alone.
    length: Option<Length>,
    cancel: Arc<AtomicBool>,
}

impl Explorer {
    /// Loads a 64-bit RISC-V executable.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::open(path.as_ref(), Opening::PROGRAM)
    }

    /// Loads a shared library or a program with no start of its own, to [call](Self::entry) one of
    /// its functions.
    pub fn load_for_call(path: impl AsRef<Path>, call: impl Into<String>) -> Result<Self, Error> {
        Ok(Self::open(path.as_ref(), Opening::default())?.entry(call))
    }

    /// Loads a raw image of firmware, which lies and starts at `address`.
    pub fn load_raw(path: impl AsRef<Path>, address: u64) -> Result<Self, Error> {
        let mut new =
            Self::open(path.as_ref(), Opening { address: Some(address), ..Opening::PROGRAM })?;
        new.launch.harness.load_address = Some(address);
        Ok(new)
    }

    fn open(path: &Path, opening: Opening) -> Result<Self, Error> {
        let program = Program::open(path, opening).map_err(|error| Error::loading(path, error))?;
        let checks = Launch::default_checks(&program);
        let launch = Launch::unchecked(Arc::new(program), path.as_os_str().as_bytes());
        let (allocator, unknowns, sitting, search, seeds, length, cancel) = Default::default();
        let config = Config { tests: Tests::None, ..Config::default() };
        Ok(Self {
            launch,
            checks,
            allocator,
            unknowns,
            config,
            sitting,
            search,
            seeds,
            length,
            cancel,
        })
    }

    /// Makes stdin any bytes of any of these lengths.
    pub fn sym_stdin(mut self, lengths: RangeInclusive<usize>) -> Self {
        self.unknowns.stdin = Stdin::Unknown(lengths);
        self
    }

    /// Makes stdin these bytes.
    pub fn stdin(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.unknowns.stdin = Stdin::Known(bytes.into());
        self
    }

    /// Adds an input to start from. It stands for the first unknown file, or else for stdin, which
    /// has any length from the shortest seed's to the longest's if nothing says otherwise.
    pub fn seed_input(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.seeds.push(bytes.into());
        self
    }

    /// Calls `function(data, size)` on the bytes of stdin, in place of `main`. It may also be a
    /// whole call as `--entry` takes it, such as `parse(buf:16,len)`.
    pub fn entry(mut self, function: impl Into<String>) -> Self {
        self.launch.entry = Some(function.into());
        self
    }

    /// Lets calls of a function only return `value`, or an unknown value.
    pub fn stub(mut self, function: impl Into<String>, value: Option<i64>) -> Self {
        self.launch.harness.stubs.push(Stub { function: function.into(), value });
        self
    }

    /// Adds a device, of which each read gives a new unknown value.
    pub fn mmio(mut self, address: u64, size: u64) -> Self {
        self.launch.harness.mmio.push(Region { address, size });
        self
    }

    /// Adds memory, for firmware whose file does not name it.
    pub fn ram(mut self, address: u64, size: u64) -> Self {
        self.launch.harness.ram.push(Region { address, size });
        self
    }

    /// The bits of a vector register: 128, 256, 512 or 1024.
    pub fn vlen(mut self, bits: u64) -> Self {
        self.launch.vlen = bits;
        self
    }

    /// Lets the program read beneath a folder of the host.
    pub fn dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.launch.dirs.push(folder.into());
        self
    }

    /// Appends an argument of up to `length` unknown bytes. These follow the known arguments.
    pub fn sym_arg(mut self, length: usize) -> Self {
        self.unknowns.args.insert(*self.unknowns.arg_counts().start(), length);
        self
    }

    /// Lets up to `count` more arguments follow those, each of up to `length` unknown bytes. It
    /// replaces an earlier call.
    pub fn optional_args(mut self, count: u8, length: usize) -> Self {
        self.unknowns.args.truncate(*self.unknowns.arg_counts().start());
        self.unknowns.args.extend(vec![length; count.into()]);
        self.unknowns.optional_args = count.into();
        self
    }

    /// Lets the program see a file of `length` unknown bytes.
    pub fn sym_file(mut self, name: impl Into<String>, length: usize) -> Self {
        self.unknowns.files.push((Slot::File(name.into()), length));
        self
    }

    /// Lets one more peer connect, answer or send a datagram, with `length` unknown bytes.
    pub fn sym_socket(mut self, length: usize) -> Self {
        let earlier = self.unknowns.files.iter().filter(|(slot, _)| slot.is_socket()).count();
        self.unknowns.files.push((Slot::Socket(earlier + 1), length));
        self
    }

    /// Sets a variable of up to `length` unknown bytes.
    pub fn sym_env(mut self, name: impl Into<String>, length: usize) -> Self {
        self.unknowns.files.push((Slot::Env(name.into()), length));
        self
    }

    /// Sets a variable.
    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.launch.set_variable([name.as_ref().as_bytes(), value.as_ref().as_bytes()].join(&b'='));
        self
    }

    /// Appends a known argument.
    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.launch.args.push(arg.as_ref().as_bytes().to_vec());
        self
    }

    /// Says where a dynamic program's loader and libraries are.
    pub fn sysroot(mut self, folder: impl Into<PathBuf>) -> Self {
        self.launch.sysroot = Some(folder.into());
        self
    }

    /// Makes it a finding to reach a function, `FILE:LINE` or `0xADDRESS`, and steers towards it.
    pub fn target(mut self, place: impl Into<String>) -> Self {
        self.launch.targets.push(place.into());
        self
    }

    /// Turns a check on, if it can work on the program. [`Exploration::checks`] says which did.
    pub fn check(mut self, kind: Kind) -> Self {
        self.checks = self.checks.iter().chain([kind]).collect();
        self
    }

    /// Turns a check off.
    pub fn no_check(mut self, kind: Kind) -> Self {
        self.checks = self.checks.iter().filter(|&other| other != kind).collect();
        self
    }

    /// Names a function of the program's own allocator, as `ROLE=FUNCTION`.
    pub fn allocator(mut self, role_and_function: impl Into<String>) -> Self {
        self.allocator.push(role_and_function.into());
        self
    }

    /// Lets any one allocation of a path return null.
    pub fn alloc_may_fail(mut self) -> Self {
        self.launch.heap.alloc_may_fail = true;
        self
    }

    /// Chooses the order of exploration.
    pub fn search(mut self, order: Search) -> Self {
        self.search = Some(order);
        self
    }

    /// Seeds every random choice.
    pub fn seed(mut self, seed: u64) -> Self {
        self.config.seed = seed;
        self
    }

    /// Turns every technique off, and walks depth first unless [`Explorer::search`] says otherwise.
    pub fn all_paths(mut self) -> Self {
        self.config.techniques = Techniques::none();
        self.search.get_or_insert(Search::Dfs);
        self
    }

    /// Says whether paths that meet become one.
    pub fn merge(mut self, how: Merge) -> Self {
        (self.config.techniques.merge, self.config.techniques.is_merge_named) = (how, true);
        self
    }

    /// Says whether a path that can do nothing new is dropped.
    pub fn prune(mut self, when: Prune) -> Self {
        self.config.techniques.prune = when;
        self
    }

    /// Runs these calls only when their results are needed. Each is `FUNCTION`, `FUNCTION:LINE`,
    /// `0xADDRESS`, `auto` or `off`.
    pub fn skip(mut self, calls: impl IntoIterator<Item: Into<String>>) -> Self {
        self.config.techniques.skip.name(&calls.into_iter().map(Into::into).collect::<Vec<_>>());
        self
    }

    /// Says whether a skipped call is later run only as far as its result needs.
    pub fn slice(mut self, is_on: bool) -> Self {
        self.config.techniques.skip.slicing = is_on.into();
        self
    }

    /// Says whether to try at the end to run all that was skipped, which a `safe` verdict needs.
    pub fn discharge(mut self, is_on: bool) -> Self {
        self.config.techniques.skip.discharging = is_on.into();
        self
    }

    /// Sets the share of turns, from 0 to 1, for paths inside a skipped call and those that seem
    /// redundant.
    pub fn split_ratio(mut self, ratio: f64) -> Self {
        self.config.techniques.split_ratio = ratio;
        self
    }

    /// Says whether to close loops by repeated states and invariants.
    pub fn loops(mut self, is_on: bool) -> Self {
        self.config.techniques.loops = is_on.into();
        self
    }

    /// Says whether to fuzz too, while that pays and where exploration has to give up.
    pub fn fuzz(mut self, is_on: bool) -> Self {
        self.config.techniques.fuzzing = is_on.into();
        self
    }

    /// Runs the fuzzer alone, as `rvase fuzz` does, on inputs of up to `max_length` bytes. Unless it
    /// `solves`, it only mutates. It never ends by itself, and its verdict is never `safe`.
    pub fn fuzz_only(mut self, max_length: usize, solves: bool) -> Self {
        self.config.fuzz = Some(Fuzz { solving: solves.into(), afl_sync: None });
        self.length = Some(Length::new(Some(max_length), None));
        self
    }

    /// Chooses the layers that decide branches.
    pub fn solver(mut self, solver: Mode) -> Self {
        self.config.solver.mode = solver;
        self
    }

    /// Switches a layer off.
    pub fn without(mut self, layer: Layer) -> Self {
        self.config.solver.without.push(layer);
        self
    }

    /// Checks each refutation against Boolector, and each witness against its path.
    pub fn validate(mut self) -> Self {
        self.config.solver.validate = true;
        self
    }

    /// Gives up one question to Boolector after this time. The default is 30 s.
    pub fn solver_timeout(mut self, time: Duration) -> Self {
        self.config.solver.timeout = time;
        self
    }

    /// Gives up a path after this many instructions.
    pub fn max_steps(mut self, steps: u64) -> Self {
        self.config.max_steps = steps;
        self
    }

    /// Stops after this time, with the results so far.
    pub fn max_time(mut self, time: Duration) -> Self {
        self.sitting.max_time = Some(time);
        self
    }

    /// Stops when the whole process holds this many bytes. The default is 4 GiB.
    pub fn max_memory(mut self, bytes: u64) -> Self {
        self.launch.memory_limit = bytes;
        self
    }

    /// Explores on this many threads.
    pub fn jobs(mut self, threads: usize) -> Self {
        self.sitting.jobs = threads.clamp(1, 1024);
        self
    }

    /// Stops at the first finding.
    pub fn exit_on_error(mut self) -> Self {
        self.sitting.exit_on_error = true;
        self
    }

    /// Stops with the results so far once the flag is set, which any thread may do.
    pub fn cancel_on(mut self, flag: Arc<AtomicBool>) -> Self {
        self.cancel = flag;
        self
    }
}
