//! `rvase table`.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use clap::Args;

use super::session::progress_bar;
use super::{Exit, Failure, catch_interrupts, load, print, values};
use crate::decide::Mode;
use crate::program::{Opening, Program};
use crate::table::{self, Cell, Chart, Csv, EMBEDDED, Text};
use crate::text;

#[derive(Args)]
pub struct Table {
    /// The benchmarks to run [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Take the programs from DIR, not from those built in
    #[arg(long, value_name = "DIR")]
    programs: Option<PathBuf>,
    /// The solvers to compare
    #[arg(
        long = "solver",
        value_name = "A,B",
        value_delimiter = ',',
        default_value = "ase-o1,ase-o2,parti,baseline,auto"
    )]
    solvers: Vec<Mode>,
    /// The budget of each cell
    #[arg(long, value_name = "S", default_value = "6", value_parser = values::duration)]
    max_time: Duration,
    /// Also write the table as CSV
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Also write a chart of the times
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
    /// Print the table as JSON
    #[arg(long)]
    json: bool,
}

/// The names of the ELF files in a folder, which may hold their sources too.
fn executables(folder: &Path) -> io::Result<Vec<String>> {
    let is_elf = |path: &Path| {
        let mut magic = [0; 4];
        let read = |mut file| io::Read::read_exact(&mut file, &mut magic);
        path.is_file() && fs::File::open(path).and_then(read).is_ok() && magic == *b"\x7fELF"
    };
    let entries = fs::read_dir(folder)?.flatten().filter(|entry| is_elf(&entry.path()));
    let mut names: Vec<String> =
        entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort();
    Ok(names)
}

impl Table {
    fn benchmarks(&self) -> Result<Vec<(String, Arc<Program>)>, Failure> {
        let known = match &self.programs {
            None => EMBEDDED.iter().map(|(name, _)| name.to_string()).collect(),
            Some(folder) => {
                executables(folder).ok().filter(|names| !names.is_empty()).ok_or_else(|| {
                    Failure::Usage(format!(
                        "--programs {}: no executables there; name a folder of RISC-V programs",
                        folder.display()
                    ))
                })?
            }
        };
        let benchmark = |name: &String| {
            let unknown = || {
                Failure::Usage(format!(
                    "there is no benchmark {name}; choose from {}",
                    known.join(", ")
                ))
            };
            let index = known.iter().position(|other| other == name).ok_or_else(unknown)?;
            let program = match &self.programs {
                Some(folder) => load(&folder.join(name), Opening::PROGRAM)?,
                None => {
                    Program::parse(EMBEDDED[index].1.to_vec()).expect("an embedded program loads")
                }
            };
            Ok((name.clone(), Arc::new(program)))
        };
        if self.names.is_empty() { &known } else { &self.names }.iter().map(benchmark).collect()
    }

    pub fn run(self) -> Exit {
        let benchmarks = self.benchmarks()?;
        // Opened first, so that a wrong path does not cost a whole run.
        let create = |path: &PathBuf| {
            fs::File::create(path).map_err(|error| {
                Failure::Usage(format!(
                    "cannot write {}: {error}; name another file",
                    path.display()
                ))
            })
        };
        let (csv, svg) = (
            self.csv.as_ref().map(create).transpose()?,
            self.svg.as_ref().map(create).transpose()?,
        );
        let mut table = table::Table { solvers: Vec::new(), cells: Vec::new() };
        for solver in self.solvers {
            table.solvers.extend((!table.solvers.contains(&solver)).then_some(solver));
        }

        let (interrupt, progress, total) =
            (catch_interrupts(), progress_bar(), benchmarks.len() * table.solvers.len());
        let cells = benchmarks
            .iter()
            .flat_map(|benchmark| table.solvers.iter().map(move |&solver| (benchmark, solver)));
        for ((benchmark, solver), number) in
            cells.zip(1..).take_while(|_| !interrupt.load(Ordering::Relaxed))
        {
            let title = format!(
                "{number}/{total} {} under {}",
                text::line(&benchmark.0),
                table::name(solver)
            );
            table.cells.push(Cell::measure(
                benchmark,
                solver,
                self.max_time,
                interrupt,
                |results| {
                    progress.set_message(format!(
                        "{title}: {} paths",
                        text::count(results.tally.work.paths)
                    ));
                },
            )?);
        }
        progress.finish_and_clear();

        print(|out| {
            if self.json {
                out.write_all(table.to_json().as_bytes())
            } else {
                write!(out, "{}", Text(&table))
            }
        })?;
        for (file, contents) in [(csv, Csv(&table).to_string()), (svg, Chart(&table).to_string())] {
            let written = file.map_or(Ok(()), |mut file| file.write_all(contents.as_bytes()));
            written.map_err(crate::engine::Error::from)?;
        }
        table.disagreement().map_or(Ok(0), |(a, b)| {
            let claim =
                |cell: &Cell| format!("{} paths under {}", cell.paths, table::name(cell.solver));
            Err(Failure::Other(format!(
                "the solvers disagree on {}: {}, {}",
                a.benchmark,
                claim(a),
                claim(b)
            )))
        })
    }
}
