//! Toy techniques, written against the trait alone.

use std::sync::Arc;

use super::*;
use crate::config::{Config, Job, Search, Sitting, Tests};
use crate::decide::Conditions;
use crate::machine::{Cause, Reason, Step, Stop};
use crate::os::{Feed, Guest, Launch, Purpose, Stdin, Unknowns};
use crate::program::Program;
use crate::trail::NodeId;

/// `password` compares four bytes in turn, and crashes if all match: five paths.
pub fn password(config: Config, bytes: usize) -> Shared {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/selfie-programs/bin/password");
    let launch = Launch::new(Arc::new(Program::load(path.as_ref()).unwrap()), b"password");
    let unknowns = Unknowns { stdin: Stdin::Unknown(bytes..=bytes), ..Unknowns::default() };
    let job =
        Job::new(launch, unknowns, Config { tests: Tests::None, ..config }, Sitting::default());
    Shared::new(job.unwrap(), Book::new(Box::new(Discard)))
}

/// The paths, those that are unfinished, and the findings.
fn explore(techniques: Vec<Box<dyn Technique>>) -> (u64, Vec<(Reason, u64)>, usize) {
    let (shared, conditions) = (password(Config::all_paths(), 4), &Conditions::everything());
    let (job, feed) = (&shared.job, Feed::Unknown(shared.job.unknowns.clone()));
    let guest = Guest::new(&job.launch, feed, Purpose::Explore, Default::default()).unwrap();
    let (search, patience, keeps) = (Search::Coverage, Patience::default(), Keeps::Everything);
    let setup = Setup { guest, conditions, search, techniques, patience, keeps, seed: None };
    let mut worker = Worker::new(&shared, setup);
    while worker.is_busy() {
        worker.advance().unwrap();
    }
    assert!(worker.is_done() && worker.account().explored() == 1.0);
    let unfinished = worker.account().unfinished().iter().map(|it| (it.0.clone(), *it.1)).collect();
    (worker.tally().paths, unfinished, shared.book().findings.len())
}

#[derive(Clone, Default)]
struct Forks(u32);

impl Note for Forks {}

/// Calls a path that has forked twice covered.
struct Shallow;

impl Technique for Shallow {
    fn forks(&mut self, frontier: &mut Frontier, forking: Forking) {
        frontier.path.notes.edit::<Forks>().0 += 1;
        forking.other.notes.edit::<Forks>().0 += 1;
    }

    fn inspects(&mut self, frontier: &mut Frontier) -> Advice {
        if frontier.path.notes.edit::<Forks>().0 < 2 { Advice::Run } else { Advice::Covered }
    }
}

/// Gives up each path at its third fork.
struct Impatient;

impl Technique for Impatient {
    fn handles(&mut self, frontier: &mut Frontier, _: &Stop) -> Step<bool> {
        let Forks(forks) = frontier.path.notes.edit();
        *forks += 1;
        if *forks < 3 { Ok(false) } else { Err(Reason::MaxSteps.into()) }
    }
}

/// Holds the other side of every fork, and gives them back in order, or never.
struct Queue(Vec<NodeId>, bool);

impl Technique for Queue {
    fn will_hold(&mut self, _: &mut Frontier, _: Cause) -> bool {
        true
    }

    fn holds(&mut self, _: &mut Frontier, leaf: NodeId, _: Site) {
        self.0.insert(0, leaf);
    }

    fn is_holding(&self) -> bool {
        !self.0.is_empty()
    }

    fn successor(&mut self) -> Option<NodeId> {
        self.0.pop().filter(|_| self.1)
    }
}

#[test]
fn with_no_technique_every_path_is_walked() {
    assert_eq!(explore(Vec::new()), (5, vec![], 1));
}

#[test]
fn a_technique_can_end_paths_and_they_stay_on_the_account() {
    assert_eq!(explore(vec![Box::new(Impatient)]), (2, vec![(Reason::MaxSteps, 1)], 0));
}

#[test]
fn a_technique_can_drop_paths_as_covered() {
    assert_eq!(explore(vec![Box::new(Shallow)]), (1, vec![], 0));
}

#[test]
fn a_technique_can_take_the_place_of_the_searcher() {
    assert_eq!(explore(vec![Box::new(Queue(Vec::new(), true))]), (5, vec![], 1));
}

#[test]
#[should_panic = "has kept a path"]
fn a_technique_that_loses_a_path_is_a_bug_and_no_verdict() {
    explore(vec![Box::new(Queue(Vec::new(), false))]);
}
