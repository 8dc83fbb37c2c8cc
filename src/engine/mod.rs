//! One worker: it forks, searches, finishes paths and confirms their findings.

pub mod concrete;
pub mod finding;
mod finish;
mod fork;
pub mod frontier;
mod pace;
pub mod search;
pub mod triage;
pub mod worker;

pub use finding::{Case, Finding, Frame, Outcome};
pub use search::Search;
