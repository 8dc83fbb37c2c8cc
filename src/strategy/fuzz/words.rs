//! The fuzzer's dictionary.

use crate::os::Unknowns;

/// Names that mean something in every run.
const PLACES: [&str; 6] = ["-", ".", "..", "/", "/tmp", "/dev/null"];

pub struct Words {
    /// What paths have compared the input with.
    pub all: Vec<Vec<u8>>,
    /// Those of them that a person could type.
    pub texts: Vec<Vec<u8>>,
    /// The unknown files.
    pub files: Vec<Vec<u8>>,
    pub places: Vec<Vec<u8>>,
}

impl Words {
    pub fn new(unknowns: &Unknowns) -> Self {
        let files = unknowns.files.iter().filter_map(|(slot, _)| slot.file()).map(Vec::from);
        let places = PLACES.map(Vec::from).to_vec();
        Self { all: Vec::new(), texts: Vec::new(), files: files.collect(), places }
    }

    /// Takes what has been added to the run's list.
    pub fn update(&mut self, words: &[Vec<u8>]) {
        let new = &words[self.all.len()..];
        self.texts.extend(new.iter().filter(|it| it.iter().all(u8::is_ascii_graphic)).cloned());
        self.all.extend_from_slice(new);
    }
}
