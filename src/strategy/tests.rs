//! Who may say that a program is safe.

use serde::de::DeserializeOwned;
use static_assertions::assert_not_impl_any;

use super::fuzz::{Mutator, Solver};
use super::*;
use crate::campaign::Complete;
use crate::config::Config;
use crate::engine::tests::password;

// Their fields are private, and no trait makes or copies one.
assert_not_impl_any!(Settled: Default, Clone, DeserializeOwned);
assert_not_impl_any!(Proof: Default, DeserializeOwned);
assert_not_impl_any!(Complete: Default, DeserializeOwned);

/// Method lookup prefers a type's own `settle` to this one.
trait CannotSettle {
    fn settle(&self) -> &'static str {
        "it has no such method"
    }
}

impl<T: ?Sized> CannotSettle for T {}

// These stop compiling if one of the types gains a way to settle work.
const _: fn(&Finder) -> &'static str = |it| it.settle();
const _: fn(&Mutator) -> &'static str = |it| it.settle();
const _: fn(&Solver) -> &'static str = |it| it.settle();
const _: fn(&dyn Strategy) -> &'static str = |it| it.settle();

#[test]
fn a_prover_settles_its_work_only_once_no_path_is_open() {
    for method in
        [Method::AsAsked, Method::Unmerged, Method::Pruned, Method::Unskipped, Method::Inductive]
    {
        let (shared, work) = (password(Config::default(), 3), Work::everything());
        let mut prover = Prover::new(&shared, &work, method, None).unwrap();
        while prover.is_busy() {
            assert!(prover.settle().is_none());
            prover.advance().unwrap();
        }
        assert!(prover.settle().unwrap().unfinished().is_empty());
    }
}

#[test]
fn a_prover_that_is_stopped_settles_nothing() {
    let (shared, work) = (password(Config::all_paths(), 4), Work::everything());
    let mut prover = Prover::new(&shared, &work, Method::AsAsked, None).unwrap();
    prover.advance().unwrap();
    shared.stop(crate::machine::Reason::Interrupted);
    assert!(!prover.is_busy() && prover.settle().is_none());
}

#[test]
fn a_finder_reports_the_bugs_that_it_meets() {
    let (shared, work) = (password(Config::default(), 4), Work::everything());
    let mut probe = Finder::probe(&shared, &work).unwrap();
    while probe.is_busy() {
        probe.advance().unwrap();
    }
    assert_eq!(shared.book().findings[0].case.input.stdin, b"open");
}
