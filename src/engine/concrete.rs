//! Running one concrete input to its end.

use crate::decide::Settings;
use crate::machine::{Ending, Following, Observer, Reason, Stop};
use crate::os::{Console, Feed, Guest, Input, Launch, Purpose, StartError};

pub struct Run {
    /// As it was when the path ended.
    pub guest: Guest,
    pub ending: Ending,
}

impl Run {
    pub fn new(
        launch: &Launch,
        feed: Feed,
        purpose: Purpose,
        max_steps: u64,
    ) -> Result<Self, StartError> {
        Ok(Self::of(Guest::new(launch, feed, purpose, Settings::default())?, max_steps, None))
    }

    /// Runs an input with its output discarded.
    pub fn replay(launch: &Launch, input: Input, max_steps: u64) -> Result<Self, StartError> {
        Self::new(launch, Feed::Given(input), Purpose::Replay(Console::Discard), max_steps)
    }

    pub fn of(mut guest: Guest, max_steps: u64, observer: Option<&mut dyn Observer>) -> Self {
        let mut ending = match guest.run(max_steps, observer) {
            Ok(()) => Ending::Incomplete(Reason::MaxSteps),
            Err(Stop::End(ending)) => *ending,
            Err(_) => unreachable!("a run with no unknown value neither forks nor waits for one"),
        };
        guest.explain(&mut ending);
        Self { guest, ending }
    }
}

/// Follows an input's path with its bytes unknown, to learn the condition of that path. Also says
/// whether it has ended in a fault.
pub fn follow(launch: &Launch, input: &Input, max_steps: u64) -> Result<(Guest, bool), StartError> {
    let start = || {
        let feed = Feed::Unknown(input.shape());
        let mut guest = Guest::new(launch, feed, Purpose::Explore, Settings::default())?;
        guest.suggest(input);
        guest.machine.following = Some(Following::Blindly);
        Ok::<_, StartError>(guest)
    };
    let end = |guest: &mut Guest| match guest.run(max_steps, None) {
        Err(Stop::End(ending)) => Some(*ending),
        _ => None,
    };
    let mut guest = start()?;
    let mut ending = end(&mut guest);
    if let Some(Ending::Incomplete(Reason::Layout)) = ending {
        guest = start()?;
        guest.machine.give_up_cells();
        ending = end(&mut guest);
    }
    Ok((guest, matches!(ending, Some(Ending::Fault(_)))))
}

/// How far to run an input whose path took `steps`. Exploration skips the formatting of output,
/// which a replay carries out.
pub fn patience(steps: u64) -> u64 {
    steps.saturating_mul(1000).saturating_add(100_000_000)
}
