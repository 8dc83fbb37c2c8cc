//! The calling thread's part: the budgets, progress and checkpoints.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use super::ledger::Ledger;
use super::share::Queue;
use super::{Checkpoint, Error, Results, Shared, Sink, thread};
use crate::config::Job;
use crate::decide::Deadline;
use crate::engine::Finding;
use crate::machine::Reason;
use crate::strategy::fuzz;

/// How often budgets are looked at and progress is shown.
const TICK: Duration = Duration::from_millis(20);
/// How long threads have to stop by themselves, and to write out their paths once they have.
const GRACE: Duration = Duration::from_millis(500);
const EXPORT: Duration = Duration::from_secs(5);
/// What the last checkpoint takes for each open path. A run stops so much before `--max-time`.
const SAVE_PATH: Duration = Duration::from_micros(2);
/// By how many bytes, at least, threads that were told to stop may pass the memory budget.
const OVERRUN: u64 = 32 << 20;
/// The time between checkpoints is at least so many times what the last one took.
const CHECKPOINT_SHARE: u32 = 30;
/// Boolector recurses on the depth of a term.
const WORKER_STACK: usize = 256 << 20;

/// Explores from a checkpoint until every path has ended, a budget is spent, or `interrupt` is set.
pub fn explore(
    mut job: Job,
    mut from: Checkpoint,
    sink: Box<dyn Sink>,
    interrupt: &AtomicBool,
    mut progress: impl FnMut(&Results),
) -> Result<Results, Error> {
    let deadline = Deadline::default().within(job.max_time.unwrap_or(Duration::MAX));
    job.solver.deadline = Some(deadline.clone());
    let mut latest = from.clone();
    let mut findings = Vec::new();
    for (case, test) in from.findings.drain(..) {
        let found = Finding::confirm(&job.launch, case)?.ok_or(Error::NoLongerReplays)?;
        findings.push(Finding { test, ..found });
    }
    let queue = Queue::new(job.jobs, std::mem::take(&mut from.work));
    let ledger = Ledger::new(sink, job.jobs, from, findings);
    let (is_exporting, ticks, is_crowded) = Default::default();
    let shared = Arc::new(Shared { job, ledger, queue, is_exporting, ticks, is_crowded });
    let reports = spawn(&shared)?;

    let (mut running, mut stopped) = (shared.job.jobs, None);
    let mut due = shared.job.checkpoint_every.and_then(|it| Instant::now().checked_add(it));
    let grace = || if shared.is_exporting.load(Ordering::Relaxed) { EXPORT } else { GRACE };
    let is_patient = |at: Instant| at.elapsed() < grace() && !shared.overruns_memory();
    while running > 0 && stopped.is_none_or(is_patient) {
        let outcome = match reports.recv_timeout(TICK) {
            Ok(outcome) => outcome.map(|()| running -= 1),
            Err(_) => {
                shared.ticks.fetch_add(1, Ordering::Relaxed);
                let so_far = shared.ledger.snapshot();
                let spent = spent_budget(&shared, so_far.tally.open, interrupt);
                spent.into_iter().for_each(|reason| shared.stop(reason));
                stopped = stopped.or(shared.ledger.is_stopped().then(Instant::now));
                stopped.inspect(|_| deadline.bring_forward());
                progress(&so_far);
                shared.checkpoint_if(&mut due, &mut latest)
            }
        };
        outcome.inspect_err(|_| shared.stop(Reason::Interrupted))?;
    }
    if shared.job.checkpoint_every.is_some() {
        let last = match running {
            0 => shared.ledger.checkpoint(shared.queue.drain()),
            _ => latest.with_discoveries(shared.ledger.checkpoint(Vec::new())),
        };
        shared.ledger.store(last)?;
    }
    Ok(shared.ledger.close(shared.queue.len()))
}

fn spawn(shared: &Arc<Shared>) -> Result<mpsc::Receiver<Result<(), Error>>, Error> {
    let (done, reports) = mpsc::channel();
    let run = if shared.job.fuzz.is_some() { fuzz::run } else { thread::run };
    for index in 0..shared.job.jobs {
        let (shared, done) = (shared.clone(), done.clone());
        std::thread::Builder::new().stack_size(WORKER_STACK).spawn(move || {
            let work = std::panic::AssertUnwindSafe(|| run(&shared, index));
            done.send(std::panic::catch_unwind(work).unwrap_or(Err(Error::Panicked))).ok();
        })?;
    }
    Ok(reports)
}

fn memory_in_use() -> u64 {
    memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem as u64)
}

fn spent_budget(shared: &Shared, open: u64, interrupt: &AtomicBool) -> Option<Reason> {
    let Shared { job, is_crowded, .. } = shared;
    let to_save = (job.checkpoint_every.and(job.max_time))
        .map_or(Duration::ZERO, |time| SAVE_PATH.mul_f64(open as f64).min(time / 4));
    // Memory is sampled, so a little is kept in hand for what is allocated between two samples.
    let most = job.launch.memory_limit - job.launch.memory_limit / 16;
    if interrupt.load(Ordering::Relaxed) {
        Some(Reason::Interrupted)
    } else if job.solver.deadline.as_ref().is_some_and(|it| it.passes_within(to_save)) {
        Some(Reason::MaxTime)
    } else {
        let used = memory_in_use();
        is_crowded.store(used > most / 3 * 2, Ordering::Relaxed);
        (used > most).then_some(Reason::MaxMemory)
    }
}

impl Shared {
    /// Whether a thread that was told to stop has gone on to allocate well past the budget.
    fn overruns_memory(&self) -> bool {
        let limit = self.job.launch.memory_limit;
        !self.is_exporting.load(Ordering::Relaxed)
            && memory_in_use().saturating_sub(limit) > OVERRUN.max(limit / 16)
    }

    /// Takes a checkpoint if one is `due` and the threads have paused for it.
    fn checkpoint_if(
        &self,
        due: &mut Option<Instant>,
        latest: &mut Checkpoint,
    ) -> Result<(), Error> {
        if let Some((at, least)) = due.zip(self.job.checkpoint_every)
            && Instant::now() >= at
        {
            self.queue.ask_to_pause();
            if let Some(checkpoint) = self.queue.while_paused(|work| self.ledger.checkpoint(work)) {
                *latest = checkpoint.clone();
                self.ledger.store(checkpoint)?;
                *due = Instant::now().checked_add(least.max(at.elapsed() * CHECKPOINT_SHARE));
            }
        }
        Ok(())
    }
}
