//! Workers that leave inputs out, to get further. Only what they find and cover counts.

use super::prover::EVERYTHING;
use super::{Progress, Strategy, Tally, Work};
use crate::config::{Choosing, Merge};
use crate::decide::Conditions;
use crate::engine::{Error, Keeps, Patience, Setup, Shared, Worker};
use crate::machine::Following;
use crate::os::{Feed, Guest, Input, Purpose, Skippable, Unknowns};
use crate::technique::chop::Chopper;
use crate::technique::{Selection, prune};
use crate::tuning::TUNING;

pub struct Finder<'a>(Worker<'a>);

/// A gamble may not keep the others waiting for a hard question.
fn setup<'a>(
    shared: &Shared,
    unknowns: Unknowns,
    conditions: &'a Conditions,
    selection: Selection,
) -> Result<Setup<'a>, Error> {
    let (job, feed) = (&shared.job, Feed::Unknown(unknowns));
    let mut guest = Guest::new(&job.launch, feed, Purpose::Explore, job.config.solver.clone())?;
    Ok(Setup {
        techniques: selection.build(job, &mut guest),
        guest,
        conditions,
        search: job.config.search,
        patience: Patience::at_most(TUNING.patience.first),
        keeps: Keeps::Coverage,
        seed: None,
    })
}

/// The techniques that the user has asked for, except pruning.
fn as_asked<'a>(shared: &'a Shared, work: &Work) -> Selection<'a> {
    let merge = if work.may_merge { shared.job.config.techniques.merge } else { Merge::Off };
    Selection { skipped: work.skipped(&shared.job), merge, ..Selection::NONE }
}

/// A seed is a witness only where nothing is assumed, so this takes all inputs.
fn following(
    shared: &Shared,
    mut selection: Selection,
    seed: Input,
    draw: u64,
) -> Result<Setup<'static>, Error> {
    let (job, is_long) = (&shared.job, Finder::is_long(&seed));
    if is_long {
        selection.merge = Merge::Off;
    }
    let unknowns = if job.is_fuzz() { seed.shape() } else { job.unknowns.clone() };
    let mut setup = setup(shared, unknowns, &EVERYTHING.conditions, selection)?;
    setup.guest.machine.following = is_long.then(|| Following::curiously(draw));
    Ok(Setup { seed: Some(seed), ..setup })
}

impl<'a> Finder<'a> {
    /// Whether a seed has too many bytes for a question at every branch.
    pub fn is_long(seed: &Input) -> bool {
        seed.main().len() > TUNING.fuzz.long_seed
    }

    /// Gives up a hard question at once, to see what lies behind it.
    pub fn probe(shared: &'a Shared, work: &'a Work) -> Result<Self, Error> {
        let unknowns = shared.job.unknowns.clone();
        let setup = setup(shared, unknowns, &work.conditions, as_asked(shared, work))?;
        let patience = Patience::at_most(TUNING.patience.probe);
        Ok(Self(Worker::new(shared, Setup { patience, ..setup })))
    }

    /// Skips calls that rvase has chosen.
    pub fn scout(shared: &'a Shared, work: &'a Work, chosen: &[Skippable]) -> Result<Self, Error> {
        let (job, asked) = (&shared.job, &shared.job.config.techniques);
        let prune = prune::Settings::asked(job, job.config.search);
        let selection = Selection { chosen, prune, ..as_asked(shared, work) };
        let mut setup = setup(shared, job.unknowns.clone(), &work.conditions, selection)?;
        if asked.skip.choosing == Choosing::Always {
            setup.patience = Patience::default();
        }
        Ok(Self(Worker::new(shared, Setup { keeps: Keeps::Findings, ..setup })))
    }

    /// Follows a seed with its bytes unknown, and then takes the other sides of its branches. On a
    /// long seed, `draw` decides which.
    pub fn seeded(shared: &'a Shared, seed: Input, draw: u64) -> Result<Self, Error> {
        let setup = following(shared, as_asked(shared, &EVERYTHING), seed, draw)?;
        Ok(Self(Worker::new(shared, setup)))
    }

    /// The same for the fuzzer. It goes first to the branches that no input of the run has taken.
    pub fn solving(shared: &'a Shared, seed: Input, draw: u64) -> Result<Self, Error> {
        let mut selection = as_asked(shared, &EVERYTHING);
        if !shared.job.is_fuzz() {
            // The mutator runs those calls too, and the provers have the paths around them.
            selection.skipped = &[];
        }
        let mut setup = following(shared, selection, seed, draw)?;
        setup.guest.machine.coverage = shared.book().coverage.clone();
        Ok(Self(Worker::new(shared, setup)))
    }

    pub(super) fn follows_seed(&self) -> bool {
        self.0.frontier().path.follows_seed
    }

    /// Ends it, and gives the inputs of about so many of the paths that it leaves open.
    pub(super) fn into_open_inputs(self, most: usize) -> Vec<Input> {
        self.0.into_open_inputs(most)
    }
}

impl Strategy for Finder<'_> {
    fn advance(&mut self) -> Result<(), Error> {
        self.0.advance()
    }

    fn is_busy(&self) -> bool {
        self.0.is_busy()
    }

    fn spent(&self) -> u64 {
        self.0.spent()
    }

    fn progress(&self) -> Progress {
        Progress::of(&self.0)
    }

    fn report(&mut self) -> Tally {
        Tally::of(&mut self.0).without_paths()
    }

    fn retire(self: Box<Self>) -> Result<(), Error> {
        self.0.retire()
    }

    fn needed_calls(&self) -> Vec<u64> {
        self.0.technique::<Chopper>().into_iter().flat_map(Chopper::given_up).collect()
    }
}
