//! Fuzzing: coverage-guided mutation, and solving where that stalls.
//!
//! Mutation runs on the concrete fast path with every check on. Once it has gone a while with no
//! new coverage, it shares the time with a worker that follows an input of the corpus symbolically,
//! and then takes the branches that no input has. What either covers first joins the corpus.

mod afl;
mod executor;
mod minimise;
mod mutate;
mod solve;

pub use minimise::minimise;

use std::collections::VecDeque;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use hashbrown::HashSet;

use crate::campaign::ledger::Tally;
use crate::campaign::share::Work;
use crate::campaign::{Error, Shared};
use crate::config::{Job, Switch, Tests};
use crate::engine::finding::{Case, Outcome};
use crate::engine::triage::{self, Triaged};
use crate::engine::worker::Worker;
use crate::machine::{Ending, Kind, Reason};
use crate::os::{MOST_UNKNOWN_BYTES, Stdin};
use executor::Executor;

/// In instructions on the fast path: what a run costs beyond its own, what is mutated between two
/// looks at the other threads, and how much without new coverage is a stall.
const RUN: u64 = 1000;
const BATCH: u64 = 1_000_000;
const STALL: u64 = 10_000_000;
/// The size of the input to start from if there is no seed.
const FIRST_INPUT: usize = 64;
/// A run counts as a hang after this many steps, or after so many times the slowest seed's.
const HANG: u64 = 5_000_000;
const HANG_FACTOR: u64 = 10;
/// The most steps of an input from the shared corpus.
const SEED_STEPS: u64 = 1 << 30;
/// How often AFL++'s queues are read.
const SYNC: Duration = Duration::from_millis(500);

/// The options that `fuzz` has beyond those of `explore`.
#[derive(Clone)]
pub struct Fuzz {
    /// The most bytes of a mutant.
    pub longest: usize,
    /// Whether that is raised to leave the longest seed room to grow, or only to hold it.
    pub may_grow: bool,
    pub solving: Switch,
    pub afl_sync: Option<PathBuf>,
}

impl Job {
    /// Makes it a job for the fuzzer, if there are options for one.
    pub fn fuzzing(mut self, options: Option<Fuzz>) -> Self {
        let Some(mut options) = options else { return self };
        let longest_seed = self.seeds.iter().map(|seed| seed.main().len()).max().unwrap_or(0);
        let room = if options.may_grow { longest_seed / 4 } else { 0 };
        options.longest = options.longest.max(longest_seed + room).min(MOST_UNKNOWN_BYTES);
        self.unknowns.files.iter_mut().for_each(|(_, size)| *size = options.longest);
        self.unknowns.stdin = match self.unknowns.files[..] {
            [] => Stdin::Unknown(0..=options.longest),
            _ => Stdin::default(),
        };
        for seed in &mut self.seeds {
            *seed = self.unknowns.seeded(seed.main().to_vec());
        }
        self.techniques.skip.is_automatic = false;
        Self { fuzz: Some(options), ..self }
    }
}

/// Where an input has come from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    Mutation,
    /// The shared corpus, which has it already.
    Corpus,
    Solver,
    Afl,
}

/// One thread's state.
struct Fuzzer<'a> {
    shared: &'a Shared,
    options: &'a Fuzz,
    everything: &'a Work,
    executor: Executor,
    rng: fastrand::Rng,
    corpus: Vec<Vec<u8>>,
    /// How much of the shared corpus it has run, and how much of that and of the findings AFL++ has
    /// been given.
    imported: usize,
    exported: (usize, usize),
    from_afl: HashSet<Vec<u8>>,
    /// The lengths that runs have had, in half powers of two. A longer run has gone round some loop
    /// more often.
    lengths: HashSet<u32>,
    /// The faults that have been replayed.
    places: HashSet<triage::Place>,
    /// Past this, a run is a hang.
    most_steps: u64,
    /// The inputs to solve from, the next one last, and how often that list has run out. Mutants
    /// wait longest, since most are seeds with something broken.
    unsolved: VecDeque<usize>,
    round: u32,
    /// The worker that is solving from an input, and the work that it may spend.
    solver: Option<(Worker<'a>, u64)>,
    /// Work spent on mutation since the last new coverage, less what the solver has had.
    barren: i64,
    tally: Tally,
}

/// One thread's loop. It ends only when the run is stopped.
pub fn run(shared: &Shared, index: usize) -> Result<(), Error> {
    let (job, everything) = (&shared.job, Work::everything());
    let Some(options) = &job.fuzz else { return Ok(()) };
    let mut sync =
        options.afl_sync.as_deref().filter(|_| index == 0).map(afl::Sync::new).transpose()?;
    let mut fuzzer = Fuzzer::new(shared, options, &everything, index)?;
    let mut synced: Option<Instant> = None;
    while !shared.ledger.is_stopped() {
        if let Some(sync) = sync.as_mut().filter(|_| synced.is_none_or(|at| at.elapsed() > SYNC)) {
            fuzzer.exchange(sync)?;
            synced = Some(Instant::now());
        }
        fuzzer.import()?;
        match fuzzer.barren > STALL as i64 && options.solving == Switch::On {
            true => fuzzer.solve()?,
            false => fuzzer.mutate()?,
        }
        let mut tally = fuzzer.tally;
        fuzzer
            .solver
            .iter()
            .for_each(|(solver, _)| tally += Tally { open: 0, paths: 0, ..solver.tally });
        shared.ledger.publish(index, tally);
        if shared.queue.is_pausing() {
            shared.queue.pause(Vec::new());
        }
    }
    sync.as_mut().map_or(Ok(()), |sync| fuzzer.export(sync))?;
    shared.ledger.book().add_notes(fuzzer.executor.guest.notes());
    fuzzer.solver.take().map_or(Ok(()), |(solver, _)| solver.retire())
}

impl<'a> Fuzzer<'a> {
    fn new(
        shared: &'a Shared,
        options: &'a Fuzz,
        everything: &'a Work,
        index: usize,
    ) -> Result<Self, Error> {
        let job = &shared.job;
        let mut book = shared.ledger.book();
        if book.corpus.is_empty() {
            book.corpus.push(vec![0; FIRST_INPUT.min(options.longest)]);
        }
        drop(book);
        let (corpus, from_afl, lengths, places, unsolved, tally) = Default::default();
        Ok(Self {
            shared,
            options,
            everything,
            executor: Executor::new(&job.launch, &job.unknowns.seeded(Vec::new()))?,
            rng: fastrand::Rng::with_seed(job.seed.wrapping_add(index as u64)),
            corpus,
            imported: 0,
            exported: (0, 0),
            from_afl,
            lengths,
            places,
            most_steps: HANG.min(job.max_steps),
            unsolved,
            round: 0,
            solver: None,
            barren: 0,
            tally,
        })
    }

    /// Runs what the seeds, the solver and the other threads have added to the shared corpus.
    fn import(&mut self) -> Result<(), Error> {
        let new = self.shared.ledger.book().corpus[self.imported..].to_vec();
        self.imported += new.len();
        for bytes in
            new.into_iter().filter(|bytes| !self.corpus.contains(bytes)).collect::<Vec<_>>()
        {
            self.execute(bytes, Source::Corpus)?;
        }
        Ok(())
    }

    fn exchange(&mut self, sync: &mut afl::Sync) -> Result<(), Error> {
        for bytes in sync.take().into_iter().take_while(|_| !self.shared.ledger.is_stopped()) {
            self.from_afl.insert(bytes.clone());
            self.execute(bytes, Source::Afl)?;
        }
        self.export(sync)
    }

    fn export(&mut self, sync: &mut afl::Sync) -> Result<(), Error> {
        let book = self.shared.ledger.book();
        let crashes = book.results.findings[self.exported.1..].iter();
        let mut new = book.corpus[self.exported.0..].to_vec();
        new.extend(crashes.map(|finding| finding.case.input.main().to_vec()));
        self.exported = (book.corpus.len(), book.results.findings.len());
        drop(book);
        let mut own = new.iter().filter(|bytes| !self.from_afl.contains(*bytes));
        Ok(own.try_for_each(|bytes| sync.give(bytes))?)
    }

    fn mutate(&mut self) -> Result<(), Error> {
        let mut spent = 0;
        while spent < BATCH {
            // The later of two draws, since new inputs have had the fewest turns.
            let [first, second, other] = [(); 3].map(|()| self.rng.usize(..self.corpus.len()));
            let mut bytes = self.corpus[first.max(second)].clone();
            mutate::mutate(&mut self.rng, &mut bytes, &self.corpus[other], self.options.longest);
            spent += RUN + self.execute(bytes, Source::Mutation)?;
        }
        self.barren += spent as i64;
        Ok(())
    }

    /// Runs an input and keeps it if it is worth that. Returns its steps.
    fn execute(&mut self, bytes: Vec<u8>, source: Source) -> Result<u64, Error> {
        let (job, is_seed) = (&self.shared.job, source == Source::Corpus);
        let most_steps = if is_seed { SEED_STEPS.min(job.max_steps) } else { self.most_steps };
        self.executor.follows_recursion = job.max_steps == u64::MAX
            && self.places.iter().all(|(kind, _)| *kind != Kind::StackOverflow);
        let (ending, steps) = self.executor.run(&bytes, most_steps);
        let has_ended = !matches!(ending, Ending::Incomplete(Reason::MaxSteps));
        if is_seed && has_ended {
            self.most_steps = self.most_steps.max(steps * HANG_FACTOR).min(job.max_steps);
        }
        self.tally.executions += 1;
        self.tally.paths += u64::from(has_ended);
        self.tally.instructions += steps;
        self.shared.ledger.note_reads(&mut self.executor.guest);
        let fresh = &mut self.executor.guest.machine.coverage.fresh;
        let is_new_here = !fresh.is_empty();
        let covers_new = is_new_here && self.shared.ledger.book().cover(fresh.drain(..));
        let is_longer = has_ended && self.lengths.insert((steps + 1).saturating_pow(2).ilog2());
        let is_reported = self.triage(&bytes, &ending)?;
        if covers_new && !is_reported && matches!(job.tests, Tests::Coverage | Tests::All) {
            triage::save_by_replay(
                self.shared,
                job.unknowns.seeded(bytes.clone()),
                Vec::new(),
                steps,
            )?;
        }
        // What the solver's paths have covered is in the ledger already, but is worth keeping.
        let covers_new = covers_new || (source == Source::Solver && is_new_here);
        if covers_new || is_longer || is_seed {
            if !is_seed {
                self.shared.ledger.book().corpus.push(bytes.clone());
            }
            if covers_new {
                self.barren = self.barren.min(0);
            }
            match source {
                Source::Mutation | Source::Solver if !covers_new => {}
                Source::Mutation => self.unsolved.push_front(self.corpus.len()),
                _ => self.unsolved.push_back(self.corpus.len()),
            }
            self.corpus.push(bytes);
        }
        Ok(steps)
    }

    /// Whether the run has ended in a new finding.
    fn triage(&mut self, bytes: &[u8], ending: &Ending) -> Result<bool, Error> {
        let (job, guest) = (&self.shared.job, &mut self.executor.guest);
        let fault = match ending {
            Ending::Fault(fault) if job.launch.checks.has(fault.kind) => fault,
            Ending::Incomplete(reason) if *reason != Reason::MaxSteps => {
                self.shared.ledger.book().leave_unfinished(reason.clone());
                return Ok(false);
            }
            _ => return Ok(false),
        };
        if !self.places.insert(triage::place(&guest.machine, fault)) {
            return Ok(false);
        }
        let case = Case {
            input: job.unknowns.seeded(bytes.to_vec()),
            values: Vec::new(),
            was_stdin_read: guest.was_stdin_read(),
            outcome: Outcome::new(&mut guest.machine, ending),
            steps: guest.machine.hart().steps,
        };
        Ok(triage::replay(self.shared, case)? == Triaged::New)
    }
}
