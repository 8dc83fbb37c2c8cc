//! `rvase report`.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use clap::Args;

use super::explore::FailOn;
use super::{Exit, Failure, print, tell};
use crate::report::{self, Joined, Lcov, Listing, Sources, Test, describe, export};
use crate::text;

#[derive(Args, Default)]
pub struct Report {
    /// Output folders of one program. The work units inside one are taken too
    #[arg(value_name = "OUT_DIR", required = true)]
    folders: Vec<PathBuf>,
    /// Write one self-contained page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Let the page show sources from beneath this folder, as well as the current one
    #[arg(long, value_name = "DIR", value_parser = folder)]
    source: Vec<PathBuf>,
    /// Write line, branch and function coverage for genhtml
    #[arg(long, value_name = "FILE")]
    lcov: Option<PathBuf>,
    /// Write the findings as SARIF 2.1.0
    #[arg(long, value_name = "FILE")]
    sarif: Option<PathBuf>,
    /// Write each test as a KLEE ktest file
    #[arg(long, value_name = "DIR")]
    ktest: Option<PathBuf>,
    /// Write the tests as a Test-Comp suite
    #[arg(long, value_name = "DIR")]
    test_comp: Option<PathBuf>,
    /// Write each test's path condition as SMT-LIB
    #[arg(long, value_name = "DIR")]
    smt2: Option<PathBuf>,
    /// Where the program is, if it has moved
    #[arg(long, value_name = "FILE")]
    program: Option<PathBuf>,
    /// Print the joined summary as JSON
    #[arg(long)]
    json: bool,
    /// Exit with an error code, for CI
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    fail_on: Vec<FailOn>,
}

fn folder(text: &str) -> Result<PathBuf, String> {
    let found = fs::read_dir(text).and_then(|_| fs::canonicalize(text));
    found.map_err(|error| format!("{error}; name an existing folder"))
}

fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), Failure> {
    let written =
        path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, contents));
    written.map_err(|error| Failure::Other(format!("cannot write {}: {error}", path.display())))
}

impl Report {
    /// Writes the tests of one output folder as a Test-Comp suite.
    pub fn write_suite(folder: &Path, program: Option<&Path>, suite: &Path) -> Result<(), Failure> {
        let report = Self { test_comp: Some(suite.into()), ..Self::default() };
        report.export_tests(&Joined::read(&[folder.into()], program)?)
    }

    fn write_pages(&self, joined: &Joined) -> Result<(), Failure> {
        let listing = (self.html.is_some() || self.lcov.is_some())
            .then(|| Listing::new(&joined.program, &joined.coverage));
        let sources = Sources::new(&self.source, &joined.directories);
        if let Some((path, listing)) = self.html.as_ref().zip(listing.as_ref()) {
            sources.note(listing.files.keys()).inspect(|note| tell("note", note));
            write(path, report::page(joined, listing, &sources))?;
        }
        if let Some((path, listing)) = self.lcov.as_ref().zip(listing.as_ref()) {
            if listing.files.is_empty() {
                tell(
                    "note",
                    "the program has no lines, so the lcov file is empty; compile it with -g",
                );
            }
            write(path, Lcov(&sources, listing).to_string())?;
        }
        self.sarif.iter().try_for_each(|path| write(path, report::sarif(joined)))
    }

    fn export_tests(&self, joined: &Joined) -> Result<(), Failure> {
        if let Some(folder) = &self.test_comp {
            let now = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
            write(
                &folder.join("metadata.xml"),
                export::test_comp_metadata(&joined.template, &now),
            )?;
        }
        let is_wanted = self.ktest.is_some() || self.test_comp.is_some() || self.smt2.is_some();
        for (path, number) in joined.tests().into_iter().filter(|_| is_wanted).zip(1..) {
            let (test, input) = Test::read(&path)?;
            let launch = test.launch(joined.launch.program.clone(), joined.launch.memory_limit);
            let file = |folder: &Path, extension: &str| {
                folder.join(format!("test{number:06}.{extension}"))
            };
            if let Some(folder) = &self.ktest {
                write(&file(folder, "ktest"), report::ktest(&test, &input, &launch))?;
            }
            if let Some(folder) = &self.test_comp {
                write(&file(folder, "xml"), export::test_comp_case(&test, &input, &launch)?)?;
            }
            if let Some(folder) = &self.smt2 {
                write(&file(folder, "smt2"), export::smtlib(&test, &input, &launch)?)?;
            }
        }
        Ok(())
    }

    pub fn run(self) -> Exit {
        let joined = Joined::read(&self.folders, self.program.as_deref())?;
        joined.notes.iter().for_each(|note| tell("note", note));
        self.write_pages(&joined)?;
        self.export_tests(&joined)?;
        print(|out| {
            if self.json {
                return writeln!(out, "{:#}", joined.to_json());
            }
            for finding in &joined.findings {
                let test = finding.test.as_ref().map(|test| format!(" ({})", text::line(test)));
                writeln!(out, "{}{}", describe(&finding.case.outcome), test.unwrap_or_default())?;
            }
            let counts = [
                (joined.findings.len() as u64, "finding"),
                (joined.paths, "path"),
                (joined.folders.len() as u64, "folder"),
            ];
            let [findings, paths, folders] = counts.map(|(count, noun)| text::counted(count, noun));
            let (verdict, warning) = (joined.verdict().name(), joined.unread.warning());
            writeln!(out, "{verdict}: {findings} on {paths} in {folders}{warning}")?;
            joined.scopes().iter().try_for_each(|scope| write!(out, "{scope}"))?;
            joined.lines().iter().try_for_each(|lines| writeln!(out, "  covered {lines}"))?;
            joined.incomplete.iter().try_for_each(|((reason, detail), paths)| {
                let detail = detail.as_ref().map(|detail| format!(" ({})", text::line(detail)));
                writeln!(
                    out,
                    "  left    {}: {reason}{}",
                    text::count(*paths),
                    detail.unwrap_or_default()
                )
            })
        })?;
        Ok(FailOn::code(
            &self.fail_on,
            joined.verdict(),
            joined.incomplete.is_empty(),
            &joined.unread,
        ))
    }
}
