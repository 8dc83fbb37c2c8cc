//! Which faults are replayed. Thousands of paths may run into one bug, and one replay settles it.

use hashbrown::HashMap;

use super::concrete::Run;
use super::finding::{self, Case, Finding};
use super::frontier::Frontier;
use super::minimise::{is_brief, minimise};
use super::shared::{Error, Shared};
use crate::config::Tests;
use crate::machine::{Ending, Fault, Kind, Machine, Reason};
use crate::os::{Input, NamedValue};
use crate::tuning::TUNING;

/// A kind of fault at an address in the user's code. Faults under no call of the user's, as after
/// `main` has returned, count as one place.
pub type Place = (Kind, Option<u64>);

enum Status {
    Confirmed,
    Failed(u64),
}

/// What became of a path's fault.
#[derive(PartialEq, Eq)]
pub enum Triaged {
    /// It is a new finding, and its test is written.
    New,
    Known,
    /// No replay has ended in it, so the run is incomplete.
    Unconfirmed,
}

#[derive(Default)]
pub struct Triage(HashMap<Place, Status>);

/// How many replays may have failed at one place, after so much work. Many inputs that do not replay
/// may come before the first that does.
fn most_failures(spent: u64) -> u64 {
    TUNING.worker.replays + spent / TUNING.worker.work_per_replay
}

pub fn place(machine: &Machine, fault: &Fault) -> Place {
    (fault.kind, finding::culprit(machine, fault))
}

impl Triage {
    pub fn judge(
        &mut self,
        shared: &Shared,
        frontier: &mut Frontier,
        place: Place,
        ending: &Ending,
    ) -> Result<Triaged, Error> {
        let triaged = match self.0.get(&place) {
            Some(Status::Confirmed) => Triaged::Known,
            Some(&Status::Failed(failures)) if failures >= most_failures(frontier.spent) => {
                Triaged::Unconfirmed
            }
            _ => replay(shared, Case::new(&mut frontier.guest, ending))?,
        };
        if triaged != Triaged::Unconfirmed {
            self.0.insert(place, Status::Confirmed);
        }
        Ok(triaged)
    }

    /// Counts an unconfirmed fault that no gap in its path can explain.
    pub fn note_failure(&mut self, place: Place, spent: u64) {
        if let Status::Failed(failures) = self.0.entry(place).or_insert(Status::Failed(0)) {
            *failures = most_failures(spent).min(*failures + 1);
        }
    }
}

/// Makes a test of an input whose path has not been followed to its end, by running it. The path
/// had taken `steps`.
pub fn save_by_replay(
    shared: &Shared,
    input: Input,
    values: Vec<NamedValue>,
    steps: u64,
) -> Result<(), Error> {
    let launch = &shared.job.launch;
    let most_steps = steps.saturating_mul(4).saturating_add(TUNING.worker.test_steps);
    let mut run = Run::replay(launch, input.clone(), most_steps)?;
    let case = case_of(&mut run, input, values);
    // Only the user's code counts, since a replay also runs the library's code for printing, which
    // no path does.
    let machine = &run.guest.machine;
    shared.book().cover(machine.coverage.items().filter(|it| machine.modules.is_user_code(it.pc)));
    match run.ending {
        Ending::Fault(fault) if launch.checks.has(fault.kind) => {
            if replay(shared, case.clone())? == Triaged::Known {
                shared.book().save(&case)?;
            }
        }
        Ending::Exit(_) | Ending::Fault(_) => drop(shared.book().save(&case)?),
        Ending::Excluded | Ending::Incomplete(_) => {}
    }
    Ok(())
}

pub fn case_of(run: &mut Run, input: Input, values: Vec<NamedValue>) -> Case {
    let (steps, was_stdin_read) = (run.guest.machine.hart().steps, run.guest.was_stdin_read());
    Case { input, values, was_stdin_read, outcome: run.outcome(), steps }
}

/// A replay that ends in another bug than was expected reports that one, and confirms nothing.
pub fn replay(shared: &Shared, case: Case) -> Result<Triaged, Error> {
    let expected = case.outcome.clone();
    let Some(mut finding) = Finding::confirm(&shared.job.launch, case)? else {
        return Ok(Triaged::Unconfirmed);
    };
    let is_expected = finding.case.outcome.is_same_bug(&expected);
    let is_among = |findings: &[Finding], new: &Finding| {
        findings.iter().any(|old| old.case.outcome.is_same_bug(&new.case.outcome))
    };
    if shared.job.is_fuzz() && !is_among(&shared.book().findings, &finding) {
        let case = minimise(&shared.job.launch, &finding.case, is_brief)?.case;
        finding = Finding::confirm(&shared.job.launch, case)?.unwrap_or(finding);
    }
    let mut book = shared.book();
    let is_known = is_among(&book.findings, &finding);
    if !is_known {
        if shared.job.config.tests != Tests::None {
            finding.test = book.save(&finding.case)?;
        }
        book.add(finding);
    }
    drop(book);
    if shared.job.sitting.exit_on_error {
        shared.stop(Reason::ExitOnError);
    }
    Ok(match (is_expected, is_known) {
        (false, _) => Triaged::Unconfirmed,
        (true, true) => Triaged::Known,
        (true, false) => Triaged::New,
    })
}
