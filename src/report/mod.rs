//! What a run leaves behind (the output folder, the JSON summary and the text for people), and what
//! is made of that afterwards.

mod advice;
mod backtraces;
mod caller;
pub mod export;
mod folder;
mod hotspots;
mod identity;
mod joined;
mod ktest;
mod lcov;
mod listing;
mod page;
mod part;
mod recorded;
mod run;
mod sarif;
mod scene;
mod scope;
mod sources;
mod stored;
mod summary;
mod terminal;
mod test;
mod trace;
mod uncovered;
mod unread;

pub use backtraces::Backtraces;
pub use folder::Folder;
pub use identity::has_recurred;
pub use joined::{JoinError, Joined};
pub use ktest::ktest;
pub use lcov::Lcov;
pub use listing::Listing;
pub use page::page;
pub use recorded::{Recorded, recorded};
#[cfg(fuzzing)]
pub use run::with_heading;
pub use run::{Asked, Manifest, Options};
pub use sarif::sarif;
pub use sources::Sources;
pub use stored::ReadError;
pub use summary::{Summary, Verdict};
pub use terminal::{Shown, Terminal, describe, progress_line};
pub use test::{Argument, Test};
pub use trace::Trace;
pub use unread::Unread;
