//! The calling thread's part: the budgets, progress and checkpoints.

use std::io;
use std::sync::atomic::Ordering;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use super::ledger::Ledger;
use super::share::Queue;
use super::{Campaign, Checkpoint, Results, thread};
use crate::config::Job;
use crate::decide::Deadline;
use crate::engine::{Discard, Error, Shared, Sink};
use crate::machine::Reason;
use crate::tuning::TUNING;

/// Boolector recurses on the depth of a term.
const WORKER_STACK: usize = 256 << 20;

/// Whoever has started the run. Its methods are called on the calling thread.
pub trait Overseer {
    /// Hears how the run stands, many times a second. False interrupts it.
    fn goes_on(&mut self, so_far: &Results) -> bool;

    /// Stores how far the run has come, in place of any earlier checkpoint.
    fn checkpoint(&mut self, _: Checkpoint) -> io::Result<()> {
        Ok(())
    }
}

impl<F: FnMut(&Results) -> bool> Overseer for F {
    fn goes_on(&mut self, so_far: &Results) -> bool {
        self(so_far)
    }
}

/// Explores from a checkpoint until every path has ended, a budget is spent, or it is interrupted.
pub fn explore(
    mut job: Job,
    mut from: Checkpoint,
    sink: Box<dyn Sink>,
    overseer: &mut dyn Overseer,
) -> Result<Results, Error> {
    let sitting = job.sitting.clone();
    let deadline = Deadline::default().within(sitting.max_time.unwrap_or(Duration::MAX));
    job.config.solver.deadline = Some(deadline.clone());
    let mut latest = from.clone();
    let (ledger, work) = (Ledger::new(sitting.jobs, &from), std::mem::take(&mut from.work));
    let book = from.into_book(&job, sink)?;
    let shared = Shared::new(job, book);
    let queue = Queue::new(sitting.jobs, work, shared.is_work_wanted.clone());
    let (proof, is_exporting, ticks) = Default::default();
    let campaign = Arc::new(Campaign { shared, ledger, queue, proof, is_exporting, ticks });
    let Campaign { shared, ledger, queue, is_exporting, ticks, .. } = &*campaign;
    if deadline.passes_within(Duration::ZERO) {
        shared.stop(Reason::MaxTime);
    }
    let reports = spawn(&campaign)?;

    let (mut running, mut stopped) = (sitting.jobs, None);
    let mut due = sitting.checkpoint_every.and_then(|it| Instant::now().checked_add(it));
    let grace =
        || if is_exporting.load(Ordering::Relaxed) { TUNING.run.export } else { TUNING.run.grace };
    let is_patient = |at: Instant| at.elapsed() < grace() && !campaign.overruns_memory();
    while running > 0 && stopped.is_none_or(is_patient) {
        let outcome = match reports.recv_timeout(TUNING.run.tick) {
            Ok(outcome) => outcome.map(|()| running -= 1),
            Err(_) => {
                ticks.fetch_add(1, Ordering::Relaxed);
                let so_far = ledger.results(&shared.book());
                let interrupted = (!overseer.goes_on(&so_far)).then_some(Reason::Interrupted);
                let spent = interrupted.or_else(|| spent_budget(shared, so_far.open));
                spent.into_iter().for_each(|reason| shared.stop(reason));
                if shared.is_stopped() {
                    stopped.get_or_insert_with(Instant::now);
                    queue.close();
                    deadline.bring_forward();
                }
                campaign.checkpoint_if(&mut due, &mut latest, overseer)
            }
        };
        outcome.inspect_err(|_| campaign.stop(Reason::Interrupted))?;
    }
    // A thread that is left behind may write nothing more.
    shared.book().sink = Box::new(Discard);
    if sitting.checkpoint_every.is_some() {
        overseer.checkpoint(match running {
            0 => ledger.checkpoint(shared, queue.drain()),
            _ => latest.with_discoveries(ledger.checkpoint(shared, Vec::new())),
        })?;
    }
    Ok(ledger.close(shared, queue))
}

fn spawn(campaign: &Arc<Campaign>) -> Result<mpsc::Receiver<Result<(), Error>>, Error> {
    let (done, reports) = mpsc::channel();
    for index in 0..campaign.shared.job.sitting.jobs {
        let (campaign, done) = (campaign.clone(), done.clone());
        std::thread::Builder::new().stack_size(WORKER_STACK).spawn(move || {
            let work = std::panic::AssertUnwindSafe(|| thread::run(&campaign, index));
            done.send(std::panic::catch_unwind(work).unwrap_or(Err(Error::Panicked))).ok();
        })?;
    }
    Ok(reports)
}

fn memory_in_use() -> u64 {
    memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem as u64)
}

fn spent_budget(shared: &Shared, open: u64) -> Option<Reason> {
    let Shared { job, is_crowded, .. } = shared;
    let to_save = (job.sitting.checkpoint_every.and(job.sitting.max_time))
        .map_or(Duration::ZERO, |time| TUNING.run.save_path.mul_f64(open as f64).min(time / 4));
    // Memory is sampled, so a little is kept in hand for what is allocated between two samples.
    let most = job.launch.memory_limit - job.launch.memory_limit / 16;
    if job.config.solver.deadline.as_ref().is_some_and(|it| it.passes_within(to_save)) {
        Some(Reason::MaxTime)
    } else {
        let used = memory_in_use();
        is_crowded.store(used > most / 3 * 2, Ordering::Relaxed);
        (used > most).then_some(Reason::MaxMemory)
    }
}

impl Campaign {
    /// Whether a thread that was told to stop has gone on to allocate well past the budget.
    fn overruns_memory(&self) -> bool {
        let limit = self.shared.job.launch.memory_limit;
        !self.is_exporting.load(Ordering::Relaxed)
            && memory_in_use().saturating_sub(limit) > TUNING.run.overrun.max(limit / 16)
    }

    /// Takes a checkpoint if one is `due` and the threads have paused for it.
    fn checkpoint_if(
        &self,
        due: &mut Option<Instant>,
        latest: &mut Checkpoint,
        overseer: &mut dyn Overseer,
    ) -> Result<(), Error> {
        if let Some((at, least)) = due.zip(self.shared.job.sitting.checkpoint_every)
            && Instant::now() >= at
        {
            self.queue.ask_to_pause();
            if let Some(checkpoint) =
                self.queue.while_paused(|work| self.ledger.checkpoint(&self.shared, work))
            {
                *latest = checkpoint.clone();
                overseer.checkpoint(checkpoint)?;
                *due = Instant::now()
                    .checked_add(least.max(at.elapsed() * TUNING.run.checkpoint_parts));
            }
        }
        Ok(())
    }
}
