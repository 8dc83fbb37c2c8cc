//! `--log`: what the heuristics decide, and why, on stderr.

use clap::ValueEnum;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::time::Uptime;
use tracing_subscriber::prelude::*;

/// Its name is the target of its events.
#[derive(Clone, Copy, ValueEnum, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Topic {
    /// Which strategy is started, dismissed or given a turn
    Turns,
    /// Where paths are merged or left apart
    Merge,
    /// Which calls are chosen, skipped or gone back to
    Skip,
    /// Where paths are pruned or deferred
    Prune,
    /// Where states repeat, are widened, or go on to be unrolled
    Loops,
    /// Where paths are given up, and where inputs hang
    Paths,
}

pub fn start(topics: &[Topic]) {
    if !topics.is_empty() {
        let targets: Targets = topics.iter().map(|&it| (<&str>::from(it), Level::DEBUG)).collect();
        let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_level(false);
        let lines = lines.with_timer(Uptime::default()).log_internal_errors(false);
        tracing_subscriber::registry().with(lines).with(targets).init();
    }
}
