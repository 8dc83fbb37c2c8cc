//! The ASE paper's experiment: each benchmark explored to its end under each solver.

mod chart;
mod programs;
mod reduction;
mod render;

pub use chart::Chart;
pub use programs::EMBEDDED;
pub use render::{Csv, Text};

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde::Serialize;

use crate::campaign::{self, Checkpoint, Results};
use crate::config::{Config, Job, Sitting, Tests};
use crate::decide::{Layer, Mode, Settings};
use crate::engine::{self, Discard};
use crate::machine::Kind;
use crate::os::{Launch, Unknowns};
use crate::program::Program;

const FORMAT: u32 = 1;

/// One benchmark under one solver. If it is not complete, its figures are lower bounds.
#[derive(Clone, Serialize)]
pub struct Cell {
    pub benchmark: String,
    #[serde(serialize_with = "by_name")]
    pub solver: Mode,
    pub complete: bool,
    pub paths: u64,
    pub seconds: f64,
    pub smt: u64,
}

pub fn name(solver: Mode) -> String {
    <&str>::from(solver).to_owned()
}

fn by_name<S: serde::Serializer>(solver: &Mode, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&name(*solver))
}

impl Cell {
    /// Searches depth first, as the paper does.
    pub fn measure(
        (benchmark, program): &(String, Arc<Program>),
        solver: Mode,
        budget: Duration,
        interrupt: &AtomicBool,
        mut progress: impl FnMut(&Results),
    ) -> Result<Self, engine::Error> {
        let config = Config {
            solver: Settings { mode: solver, timeout: budget, ..Settings::default() },
            tests: Tests::None,
            ..Config::all_paths()
        };
        let sitting = Sitting { max_time: Some(budget), ..Sitting::default() };
        let mut launch = Launch::new(program.clone(), benchmark.as_bytes());
        // The paper's engine keeps no shadows, and its language has no arrays or addresses to check.
        launch.checks = launch.checks.iter().filter(|it| !Kind::SHADOWED.contains(it)).collect();
        let job = Job::new(launch, Unknowns::default(), config, sitting)?;
        let mut goes_on = |so_far: &Results| {
            progress(so_far);
            !interrupt.load(Ordering::Relaxed)
        };
        let results = campaign::explore(job, Checkpoint::fresh(), Box::new(Discard), &mut goes_on)?;
        Ok(Self {
            benchmark: benchmark.clone(),
            solver,
            complete: results.complete.is_some(),
            paths: results.tally.work.paths,
            seconds: results.elapsed.as_micros() as f64 / 1e6,
            smt: results.tally.work.queries[Layer::Smt],
        })
    }
}

/// Cells by benchmark, each row in the order of `solvers`. The last row may be cut short.
pub struct Table {
    pub solvers: Vec<Mode>,
    pub cells: Vec<Cell>,
}

impl Table {
    fn rows(&self) -> impl Iterator<Item = &[Cell]> {
        self.cells.chunks(self.solvers.len())
    }

    /// A finished cell, and another of its row that contradicts its number of paths.
    pub fn disagreement(&self) -> Option<(&Cell, &Cell)> {
        self.rows().find_map(|row| {
            let finished = row.iter().find(|cell| cell.complete)?;
            let differs = |cell: &&Cell| {
                cell.paths > finished.paths || (cell.complete && cell.paths < finished.paths)
            };
            Some((finished, row.iter().find(differs)?))
        })
    }

    pub fn to_json(&self) -> String {
        #[derive(Serialize)]
        struct Json<'a> {
            format: u32,
            rows: &'a [Cell],
        }
        let json = serde_json::to_string_pretty(&Json { format: FORMAT, rows: &self.cells });
        json.expect("a table has only strings as keys") + "\n"
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Rows of `ase-o2` and `baseline`, from their paths, seconds and whether they finished.
    pub fn table(rows: &[[(u64, f64, bool); 2]]) -> Table {
        let solvers = vec![Mode::AseO2, Mode::Baseline];
        let cell = |(&(paths, seconds, complete), &solver)| Cell {
            benchmark: "=<b>,\"".into(),
            solver,
            complete,
            paths,
            seconds,
            smt: 0,
        };
        let cells = rows.iter().flat_map(|row| row.iter().zip(&solvers).map(cell)).collect();
        Table { solvers, cells }
    }

    #[test]
    fn only_an_unfinished_cell_may_have_fewer_paths() {
        let disagrees = |other| table(&[[(10, 1.0, true), other]]).disagreement().is_some();
        assert!(!disagrees((10, 2.0, true)) && !disagrees((9, 2.0, false)));
        assert!(
            disagrees((9, 2.0, true)) && disagrees((11, 2.0, true)) && disagrees((11, 2.0, false))
        );
    }

    #[test]
    fn a_name_stays_text_in_the_csv_and_the_chart() {
        let table = table(&[[(1, 1.0, true); 2]]);
        assert!(Csv(&table).to_string().contains("\n\"'=<b>,\"\"\",ase-o2,true,1,"));
        assert!(Chart(&table).to_string().contains(">=&lt;b&gt;,\"<"));
    }
}
