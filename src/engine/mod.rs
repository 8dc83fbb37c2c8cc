//! One worker: it forks, searches, finishes paths and confirms their findings.
//!
//! It knows no technique by name. Whatever changes which paths are walked does so through
//! [`Technique`], and no path leaves the [account](Account) without a [fate](account::Fate).

mod account;
mod advance;
pub mod concrete;
pub mod finding;
mod finish;
mod fork;
mod frontier;
mod minimise;
mod pace;
mod path;
mod patience;
pub mod scene;
mod search;
mod shared;
mod shrink;
mod slice;
mod technique;
#[cfg(test)]
pub mod tests;
pub mod triage;
mod worker;

pub use account::{Account, Unfinished};
pub use finding::{Case, Finding, Frame, Outcome};
pub use frontier::Frontier;
pub use minimise::{Minimised, minimise};
pub use path::{Note, Notes, Path};
pub use patience::Patience;
pub use search::Site;
pub use shared::{Book, Discard, Error, ForkSite, Shared, Sink, lock};
pub use technique::{Advice, Forking, Technique, Watch};
pub use worker::{Keeps, Setup, Tally, Worker};
