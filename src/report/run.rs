//! What an output folder holds so that its run can go on: `run.json` and `checkpoint`.
//!
//! A work unit is such a folder too, with a copy of the program in it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::stored::{self, ReadError, read_file};
use super::test::Argument;
use super::{Folder, Test};
use crate::campaign::Checkpoint;
use crate::config::Config;
use crate::machine::Reason;
use crate::os::{Stdin, Unknowns};
use crate::program::Program;
use crate::text;

const FORMAT: u32 = 2;
const CHECKPOINT_FORMAT: u64 = 2;
const MANIFEST: &str = "run.json";
const CHECKPOINT: &str = "checkpoint";
const PROGRAM: &str = "program";
pub const UNITS: &str = "units";

/// How a run was started: the contents of `run.json`. Its field names are a format.
#[derive(Clone, Serialize, Deserialize)]
pub struct Manifest {
    format: u32,
    /// The same in a run and in its work units.
    pub id: String,
    /// 0 for the run itself, else the number of the unit; and how many units there are.
    pub unit: usize,
    pub units: usize,
    /// The command line, and the folder that it was typed in.
    pub command: Vec<Argument>,
    pub directory: PathBuf,
    /// None in format 1, which has only the command line.
    #[serde(flatten)]
    pub asked: Option<Asked>,
    pub unknowns: Unknowns,
    /// How the program is started, and with which checks.
    pub template: Test,
}

/// The values of a command line's options, by their names.
pub type Options = BTreeMap<String, Vec<Argument>>;

/// What the user has asked for.
#[derive(Clone, Serialize, Deserialize)]
pub struct Asked {
    pub config: Config,
    /// Only to tell whether a later command line contradicts them.
    pub options: Options,
    /// Whether rvase has chosen the size of stdin.
    pub has_default_input: bool,
    /// On the checks that cannot work.
    pub note: Option<String>,
}

impl Manifest {
    pub fn new(command: Vec<Argument>, unknowns: Unknowns, template: Test) -> Self {
        let directory =
            std::env::current_dir().unwrap_or_default().to_string_lossy().into_owned().into();
        let id = format!("{:032x}", fastrand::u128(..));
        let asked = None;
        Self {
            format: FORMAT,
            id,
            unit: 0,
            units: 0,
            command,
            directory,
            asked,
            unknowns,
            template,
        }
    }

    pub fn set_asked(&mut self, mut asked: Asked) {
        // JSON cannot hold a path that is not UTF-8.
        let folders = asked.config.fuzz.iter_mut().flat_map(|fuzz| &mut fuzz.afl_sync);
        folders.for_each(|folder| *folder = folder.to_string_lossy().into_owned().into());
        (self.format, self.asked) = (FORMAT, Some(asked));
    }

    /// Refuses what no command line could have given.
    fn validate(&self) -> Result<(), &'static str> {
        if self.unit > self.units || self.units > u16::MAX.into() {
            Err("its unit or the number of units is impossible")
        } else if !self.unknowns.have_valid_sizes() {
            Err("the size of an input is impossible")
        } else if self.unknowns.files.iter().any(|(name, _)| name.place().is_none()) {
            Err("the name of an input file is impossible")
        } else if self.format > 1 && self.asked.is_none() {
            Err("its configuration is missing or malformed")
        } else {
            self.asked.iter().try_for_each(|asked| asked.config.validate())?;
            self.template.validate()
        }
    }
}

/// The first line of a checkpoint. Its hash of the rest shows even damage that leaves valid JSON.
fn heading(format: u64, body: &[u8]) -> String {
    format!("rvase checkpoint {format} {}\n", text::hex(&Sha256::digest(body)))
}

fn format_in(heading: &[u8]) -> Option<u64> {
    str::from_utf8(heading).ok()?.split(' ').nth(2)?.parse().ok()
}

pub fn with_heading(body: &[u8]) -> Vec<u8> {
    [heading(CHECKPOINT_FORMAT, body).as_bytes(), body].concat()
}

impl Folder {
    pub fn write_manifest(&self, manifest: &Manifest) -> io::Result<()> {
        // The pretty form would give each known byte a line.
        let json = match &manifest.unknowns.stdin {
            Stdin::Known(bytes) if !bytes.is_empty() => serde_json::to_vec(manifest),
            _ => serde_json::to_vec_pretty(manifest),
        };
        self.write(MANIFEST, &json?)
    }

    pub fn has_manifest(&self) -> bool {
        self.path.join(MANIFEST).exists()
    }

    pub fn manifest(&self) -> Result<Manifest, ReadError> {
        let path = self.path.join(MANIFEST);
        let bytes = read_file(&path).map_err(|error| ReadError::NoRun(self.path.clone(), error))?;
        let manifest: Manifest = stored::parse(&path, &bytes, FORMAT)?;
        manifest.validate().map_err(|cause| ReadError::Damaged(path, cause.into()))?;
        Ok(manifest)
    }

    pub fn write_checkpoint(&self, checkpoint: &Checkpoint) -> io::Result<()> {
        self.write(CHECKPOINT, &with_heading(&serde_json::to_vec(checkpoint)?))
    }

    /// A run that was killed before its first checkpoint has all its work before it. A unit has
    /// one from the start.
    pub fn checkpoint(&self) -> Result<Checkpoint, ReadError> {
        let path = self.path.join(CHECKPOINT);
        let bytes = match read_file(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return match self.manifest() {
                    Ok(Manifest { unit: 1.., .. }) => {
                        Err(ReadError::Damaged(self.path.clone(), "it has no checkpoint".into()))
                    }
                    _ => Ok(Checkpoint::fresh()),
                };
            }
            read => read.map_err(|error| ReadError::NoRun(self.path.clone(), error))?,
        };
        let (first, body) =
            bytes.split_at(bytes.iter().position(|&it| it == b'\n').map_or(0, |at| at + 1));
        let format = format_in(first).unwrap_or(CHECKPOINT_FORMAT);
        if format > CHECKPOINT_FORMAT {
            return Err(ReadError::Newer(path, format));
        }
        if first != heading(format, body).as_bytes() {
            return Err(ReadError::Damaged(path, "its first line does not match the rest".into()));
        }
        let damaged = |cause: String| ReadError::Damaged(path.clone(), cause);
        let checkpoint: Checkpoint =
            serde_json::from_slice(body).map_err(|error| damaged(error.to_string()))?;
        checkpoint.validate().map_err(|cause| damaged(cause.into()))?;
        Ok(checkpoint)
    }

    /// The program that the run was made with: at `given`, in the folder, or where it was.
    pub fn program(
        &self,
        template: &Test,
        given: Option<&Path>,
    ) -> Result<(Program, PathBuf), ReadError> {
        let own = Some(self.path.join(PROGRAM)).filter(|copy| copy.exists());
        let path = given.map(Path::to_owned).or(own).unwrap_or(template.program.clone());
        match Program::open(&path, template.opening()) {
            Ok(program) if template.is_of(&program) => Ok((program, path)),
            Ok(_) => Err(ReadError::Changed(path, self.path.clone())),
            Err(error) => Err(ReadError::NoProgram(path, error)),
        }
    }

    /// Moves the work that is left into `count` units. No unit may be `safe` alone, nor may this
    /// folder if it had work left, so each counts paths as unfinished for the reason `split`.
    ///
    /// The units appear all at once, and this folder keeps the work until they have.
    pub fn split(
        &self,
        manifest: &Manifest,
        mut all: Checkpoint,
        program: &Program,
        count: usize,
    ) -> io::Result<()> {
        let (open, draft) = (all.open() as u64, self.path.join(".units"));
        for (mut checkpoint, unit) in all.split(count).into_iter().zip(1..) {
            let folder = Self::create(Some(&draft.join(unit.to_string())))?;
            checkpoint.incomplete.push((Reason::Split, 1));
            folder.write(PROGRAM, &program.image.bytes)?;
            for (suffix, _, bytes) in program.image.debug_files() {
                folder.write(&format!("{PROGRAM}{suffix}"), bytes)?;
            }
            folder.write_checkpoint(&checkpoint)?;
            folder.write_manifest(&Manifest { unit, units: count, ..manifest.clone() })?;
        }
        all.incomplete.extend((open > 0).then_some((Reason::Split, open)));
        fs::rename(draft, self.path.join(UNITS))?;
        self.write_manifest(&Manifest { units: count, ..manifest.clone() })?;
        self.write_checkpoint(&all)
    }
}
