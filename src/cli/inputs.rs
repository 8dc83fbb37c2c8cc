//! From the input options of `explore` and `fuzz` to the known bytes, the seeds and the unknowns.

use std::fs;
use std::path::PathBuf;

use super::Failure;
use super::explore::Explore;
use crate::os::{MOST_UNKNOWN_BYTES, Stdin, Unknowns};
use crate::report;

pub const DEFAULT_STDIN: usize = 64;
const LARGEST_SEED: u64 = MOST_UNKNOWN_BYTES as u64;

/// The argument that stands for the input file, and that file's name.
const PLACEHOLDER: &str = "@@";
const FILE: &str = "input";

impl Explore {
    /// Puts the name of the first `--sym-file` in place of `@@`. If there is none, a file of `size`
    /// bytes is declared.
    pub fn name_input_file(&mut self, size: Option<usize>) -> Result<(), Failure> {
        for arg in &mut self.start.args {
            let Some(text) = arg.to_str().filter(|text| text.contains(PLACEHOLDER)) else {
                continue;
            };
            if self.sym_file.is_empty() {
                self.sym_file.extend(size.map(|size| (FILE.to_owned(), size)));
            }
            if let Some((name, _)) = self.sym_file.first() {
                *arg = text.replace(PLACEHOLDER, name).into();
            } else if text == PLACEHOLDER {
                let advice = "@@ stands for an unknown file; declare one with --sym-file NAME:N";
                return Err(Failure::Usage(advice.to_owned()));
            }
        }
        Ok(())
    }

    /// Whether no option names an input, so that stdin is [`DEFAULT_STDIN`] unknown bytes.
    pub fn has_default_input(&self) -> bool {
        let has_no_stdin = self.sym_stdin.is_none() && self.stdin.is_none() && self.seeds.is_none();
        has_no_stdin && self.sym_arg.is_empty() && self.sym_file.is_empty()
    }

    /// The contents of `--stdin`.
    pub fn read_stdin(&self) -> Result<Option<Vec<u8>>, Failure> {
        let Some(path) = &self.stdin else { return Ok(None) };
        fs::read(path).map(Some).map_err(|error| {
            Failure::Usage(format!("--stdin {}: {error}; name a readable file", path.display()))
        })
    }

    /// The files of `--seeds`, in the order of their names. One file will do for a folder.
    pub fn read_seeds(&self) -> Result<Vec<Vec<u8>>, Failure> {
        let Some(folder) = &self.seeds else { return Ok(Vec::new()) };
        let refuse =
            |cause: String| Failure::Usage(format!("--seeds {}: {cause}", folder.display()));
        let mut paths = vec![folder.clone()];
        if !folder.is_file() {
            let entries = fs::read_dir(folder)
                .map_err(|error| refuse(format!("{error}; name a folder of inputs")))?;
            paths =
                entries.flatten().map(|entry| entry.path()).filter(|path| path.is_file()).collect();
            paths.sort();
        }
        let read = |path: &PathBuf| match fs::metadata(path).map(|metadata| metadata.len()) {
            Ok(0..=LARGEST_SEED) | Err(_) => {
                fs::read(path).map_err(|error| refuse(format!("{}: {error}", path.display())))
            }
            Ok(_) => Err(refuse(format!(
                "{} is larger than 1 MiB; shorten or remove it",
                path.display()
            ))),
        };
        paths.iter().map(read).collect()
    }

    /// With seeds and no sizes, stdin has any length from the shortest seed's to the longest's.
    pub fn unknowns(&self, known: Option<Vec<u8>>, seeds: &[Vec<u8>]) -> Result<Unknowns, Failure> {
        let lengths = || seeds.iter().map(Vec::len);
        let stdin = match (known, &self.sym_stdin, lengths().min().zip(lengths().max())) {
            (Some(bytes), ..) => Stdin::Known(bytes),
            (_, Some(lengths), _) => Stdin::Unknown(lengths.clone()),
            (.., Some((least, most))) if self.sym_file.is_empty() => Stdin::Unknown(least..=most),
            _ if self.sym_arg.is_empty() && self.sym_file.is_empty() => {
                Stdin::Unknown(DEFAULT_STDIN..=DEFAULT_STDIN)
            }
            _ => Stdin::Known(Vec::new()),
        };
        if self.entry.is_some() && self.stdin.is_none() && matches!(stdin, Stdin::Known(_)) {
            let advice = "--entry passes stdin to its function; give its size with --sym-stdin N";
            return Err(Failure::Usage(advice.to_owned()));
        }
        let places: Vec<_> =
            self.sym_file.iter().filter_map(|(name, _)| report::file_place(name)).collect();
        if let Some(place) = places
            .iter()
            .find(|place| places.iter().filter(|other| other.starts_with(place)).count() > 1)
        {
            return Err(Failure::Usage(format!(
                "two --sym-file names would both be {}; rename one",
                place.display()
            )));
        }
        Ok(Unknowns { stdin, args: self.sym_arg.clone(), files: self.sym_file.clone() })
    }
}
