//! The fuzzer's mutating half. It keeps the inputs that cover something new, run longer, or hang.

use std::time::Instant;

use hashbrown::HashSet;

use super::corpus::Corpus;
use super::executor::Executor;
use super::words::Words;
use super::{Exchange, afl, scope};
use crate::config::Tests;
use crate::engine::triage::{self, Triaged};
use crate::engine::{Case, Error, Outcome, Shared};
use crate::machine::{Ending, Kind, Reason};
use crate::os::Input;
use crate::strategy::{Progress, Strategy, Tally};
use crate::tuning::TUNING;

/// Where an input has come from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    Mutation,
    /// The shared corpus, which has it already.
    Corpus,
    Solver,
    Afl,
}

/// One thread's mutation.
pub struct Mutator<'a> {
    shared: &'a Shared,
    exchange: Exchange,
    executor: Executor<'a>,
    rng: fastrand::Rng,
    corpus: Corpus,
    words: Words,
    /// How much of the shared corpus it has run.
    imported: usize,
    afl: Option<Peer>,
    /// The lengths that runs have had, in half powers of two. A longer run has gone round some loop
    /// more often.
    lengths: HashSet<u32>,
    /// The faults that have been replayed.
    places: HashSet<triage::Place>,
    /// The functions in which a run has outlasted its steps, and been given more.
    slow: HashSet<u64>,
    /// Those in which the state of a run has repeated.
    looping: HashSet<u64>,
    /// Past this, a run is cut off.
    most_steps: u64,
    progress: Progress,
    tally: Tally,
}

/// AFL++, and what it has been given and has given.
struct Peer {
    sync: afl::Sync,
    synced: Option<Instant>,
    /// How much of the corpus and of the findings it has.
    exported: (usize, usize),
    its_own: HashSet<Vec<u8>>,
}

impl<'a> Mutator<'a> {
    /// For the thread of this index.
    pub fn new(shared: &'a Shared, exchange: Exchange, index: usize) -> Result<Self, Error> {
        let (job, mut book) = (&shared.job, shared.book());
        if book.corpus.is_empty() {
            book.corpus.push(scope::first_input(job));
        }
        let most_steps = TUNING.fuzz.hang.max(book.leads.1.saturating_mul(TUNING.fuzz.hang_factor));
        drop(book);
        let folder = job.config.fuzz.as_ref().and_then(|it| it.afl_sync.as_deref());
        let sync = folder.filter(|_| index == 0).map(afl::Sync::new).transpose()?;
        let peer = |sync| Peer { sync, synced: None, exported: (0, 0), its_own: HashSet::new() };
        let start_up = if job.is_fuzz() { TUNING.fuzz.seed_steps } else { most_steps };
        let (corpus, lengths, places, slow, looping, tally) = Default::default();
        Ok(Self {
            shared,
            exchange,
            executor: Executor::new(job, start_up),
            rng: fastrand::Rng::with_seed(job.config.seed.wrapping_add(index as u64)),
            corpus,
            words: Words::new(&job.unknowns),
            imported: 0,
            afl: sync.map(peer),
            lengths,
            places,
            slow,
            looping,
            most_steps: most_steps.min(job.config.max_steps),
            progress: Progress { is_busy: true, ..Progress::default() },
            tally,
        })
    }

    /// The next input that the seeds, the paths or the other threads have added to the shared corpus.
    fn import(&mut self) -> Option<Input> {
        let book = self.shared.book();
        while let Some(input) = book.corpus.get(self.imported) {
            self.imported += 1;
            if !self.corpus.contains(input) {
                return Some(input.clone());
            }
        }
        None
    }

    fn exchange_with_afl(&mut self) -> Result<(), Error> {
        let is_due =
            |peer: &&mut Peer| peer.synced.is_none_or(|at| at.elapsed() > TUNING.fuzz.sync);
        let Some(peer) = self.afl.as_mut().filter(is_due) else { return Ok(()) };
        let (shared, new) = (self.shared, peer.sync.take());
        peer.its_own.extend(new.iter().cloned());
        for bytes in new.into_iter().take_while(|_| !shared.is_stopped()) {
            self.execute(shared.job.unknowns.seeded(bytes), Source::Afl)?;
        }
        self.export()
    }

    fn export(&mut self) -> Result<(), Error> {
        let Some(peer) = &mut self.afl else { return Ok(()) };
        let book = self.shared.book();
        let crashes = book.findings[peer.exported.1..].iter().map(|finding| &finding.case.input);
        let new = book.corpus[peer.exported.0..].iter().chain(crashes);
        let mut new: Vec<_> = new.map(|input| input.main().to_vec()).collect();
        (peer.exported, peer.synced) =
            ((book.corpus.len(), book.findings.len()), Some(Instant::now()));
        drop(book);
        new.retain(|bytes| !peer.its_own.contains(bytes));
        Ok(new.iter().try_for_each(|bytes| peer.sync.give(bytes))?)
    }

    fn mutate(&mut self) -> Result<(), Error> {
        let streams = scope::streams(&self.shared.job, &self.shared.book().reads);
        self.words.update(&self.shared.book().words);
        self.progress.is_busy = !streams.is_empty();
        let until = self.progress.spent + TUNING.schedule.turn;
        while self.progress.spent < until
            && let Some(stream) = self.rng.choice(&streams)
        {
            let [parent, other] = [(); 2].map(|()| self.corpus.choose(&mut self.rng));
            let (mut input, before) = (self.corpus.input(parent).clone(), self.progress.spent);
            stream.mutate(&mut self.rng, &mut input, self.corpus.input(other), &self.words);
            self.execute(input, Source::Mutation)?;
            self.corpus.charge(parent, self.progress.spent - before);
        }
        Ok(())
    }

    /// How an input ends, and after how many steps.
    fn run(&mut self, input: &Input, most_steps: u64) -> Result<(Ending, u64), Error> {
        let config = &self.shared.job.config;
        self.executor.follows_recursion = config.max_steps == u64::MAX
            && self.places.iter().all(|(kind, _)| *kind != Kind::StackOverflow);
        let (ending, steps, cost) = self.executor.run(input, most_steps.min(config.max_steps))?;
        self.tally.work.instructions += steps;
        self.progress.spent += cost;
        self.progress.barren += cost;
        self.progress.stalled += if self.progress.barren > TUNING.fuzz.stall { cost } else { 0 };
        self.shared.note_reads(self.executor.guest());
        Ok((ending, steps))
    }

    /// The function of the user's that the latest run was in.
    fn function(&mut self) -> u64 {
        let machine = &self.executor.guest().machine;
        let pc = machine.backtrace().find(|&pc| machine.modules.is_user_code(pc));
        machine.modules.function(pc.unwrap_or(machine.hart().pc)).unwrap_or(0)
    }

    /// Runs an input and keeps it if it is worth that.
    fn execute(&mut self, input: Input, source: Source) -> Result<(), Error> {
        let (shared, tuning) = (self.shared, &TUNING.fuzz);
        let is_seed = source == Source::Corpus && shared.job.is_fuzz();
        let most_steps = if is_seed { tuning.seed_steps } else { self.most_steps };
        let (mut ending, mut steps) = self.run(&input, most_steps)?;
        let mut fresh = std::mem::take(&mut self.executor.guest().machine.coverage.fresh);
        let is_cut_off = |ending: &Ending| matches!(ending, Ending::Incomplete(Reason::MaxSteps));
        // It may only be slow. A longer run tells, once for each place.
        if is_cut_off(&ending)
            && let function = self.function()
            && self.slow.insert(function)
        {
            if !is_seed {
                (ending, steps) =
                    self.run(&input, most_steps.saturating_mul(tuning.hang_factor))?;
                fresh.append(&mut self.executor.guest().machine.coverage.fresh);
            }
            if is_cut_off(&ending) {
                self.keep_hang(&input, &ending)?;
            }
        }
        // With its check on, it is a finding.
        if matches!(&ending, Ending::Fault(fault) if fault.kind == Kind::EndlessLoop)
            && !shared.job.launch.checks.has(Kind::EndlessLoop)
            && let function = self.function()
            && self.looping.insert(function)
        {
            self.keep_hang(&input, &ending)?;
        }
        let has_ended = !is_cut_off(&ending);
        if is_seed && has_ended {
            self.most_steps = self.most_steps.max(steps * tuning.hang_factor);
        }
        if has_ended && matches!(source, Source::Corpus | Source::Afl) {
            let deepest = &mut self.exchange.0.borrow_mut().deepest;
            if deepest.as_ref().is_none_or(|(most, _)| steps > *most) {
                *deepest = Some((steps, input.clone()));
            }
        }
        self.tally.executions += 1;
        self.tally.work.paths += u64::from(has_ended && shared.job.is_fuzz());
        let is_new_here = !fresh.is_empty();
        let modules = &self.executor.guest().machine.modules;
        let is_own = fresh.iter().any(|item| modules.is_user_code(item.pc));
        let covers_new = is_new_here && shared.book().cover(fresh.into_iter());
        let is_longer = has_ended && self.lengths.insert((steps + 1).saturating_pow(2).ilog2());
        let is_reported = self.triage(&input, &ending)?;
        let wants_test = matches!(shared.job.config.tests, Tests::Coverage | Tests::All);
        if covers_new
            && matches!(ending, Ending::Exit(_) | Ending::Fault(_))
            && !is_reported
            && wants_test
        {
            let case = self.case(&input, &ending);
            match ending {
                Ending::Exit(_) => drop(shared.book().save(&case)?),
                _ => triage::save_by_replay(shared, case.input, case.values, steps)?,
            }
        }
        // What the solver's paths have covered is in the book already, but is worth keeping.
        let covers_new = covers_new || (source == Source::Solver && is_new_here);
        if covers_new || is_reported {
            (self.progress.barren, self.progress.discoveries) = (0, self.progress.discoveries + 1);
        }
        if covers_new || is_longer || source == Source::Corpus {
            self.corpus.add(input.clone(), if is_own { tuning.own_weight } else { 1 });
            self.pass_on(input, source, covers_new);
        }
        Ok(())
    }

    /// To the other threads and to the solver.
    fn pass_on(&mut self, input: Input, source: Source, covers_new: bool) {
        if source != Source::Corpus {
            self.shared.book().corpus.push(input.clone());
        }
        let unsolved = &mut self.exchange.0.borrow_mut().unsolved;
        match source {
            _ if !self.shared.job.config.may_solve() => {}
            // The paths that they come from have left the other sides waiting.
            Source::Corpus if !self.shared.job.is_fuzz() => {}
            Source::Mutation | Source::Solver if !covers_new => {}
            Source::Mutation => unsolved.push_front(input),
            _ => unsolved.push_back(input),
        }
    }

    /// Stores one input for each function in which the program hangs.
    fn keep_hang(&mut self, input: &Input, ending: &Ending) -> Result<(), Error> {
        let (function, case) = (self.function(), self.case(input, ending));
        let mut book = self.shared.book();
        if !book.hangs.contains(&function) {
            tracing::debug!(target: "paths", "an input hangs in the function at {function:#x}");
            book.hangs.push(function);
            if self.shared.job.config.tests != Tests::None {
                book.sink.save_hang(&case)?;
            }
        }
        Ok(())
    }

    /// Of the latest run.
    fn case(&mut self, input: &Input, ending: &Ending) -> Case {
        let guest = self.executor.guest();
        let (drawn, values) = guest.witness();
        Case {
            input: Input { values: drawn.values, proof: ending.proof(), ..input.clone() },
            values,
            was_stdin_read: guest.was_stdin_read(),
            outcome: Outcome::new(&mut guest.machine, ending),
            steps: guest.machine.hart().steps,
        }
    }

    /// Whether the run has ended in a new finding.
    fn triage(&mut self, input: &Input, ending: &Ending) -> Result<bool, Error> {
        let job = &self.shared.job;
        let fault = match ending {
            Ending::Fault(fault) if job.launch.checks.has(fault.kind) => fault,
            Ending::Incomplete(reason) if *reason != Reason::MaxSteps && job.is_fuzz() => {
                self.shared.book().unfinished.add(reason.clone(), 1);
                return Ok(false);
            }
            _ => return Ok(false),
        };
        if !self.places.insert(triage::place(&self.executor.guest().machine, fault)) {
            return Ok(false);
        }
        Ok(triage::replay(self.shared, self.case(input, ending))? == Triaged::New)
    }
}

impl Strategy for Mutator<'_> {
    fn advance(&mut self) -> Result<(), Error> {
        if let Some(input) = self.import() {
            return self.execute(input, Source::Corpus);
        }
        self.exchange_with_afl()?;
        let untried = self.exchange.0.borrow_mut().untried.pop_front();
        match untried {
            Some(input) => self.execute(input, Source::Solver),
            None => self.mutate(),
        }
    }

    fn is_busy(&self) -> bool {
        self.progress.is_busy && !self.shared.is_stopped()
    }

    fn spent(&self) -> u64 {
        self.progress.spent
    }

    fn progress(&self) -> Progress {
        Progress { is_busy: self.is_busy(), ..self.progress }
    }

    fn report(&mut self) -> Tally {
        self.tally.clone()
    }

    fn retire(mut self: Box<Self>) -> Result<(), Error> {
        self.executor.guests().for_each(|guest| self.shared.book().add_notes(guest.notes()));
        self.export()
    }
}
