//! The programs that the rest of the project is tested on.

use std::path::Path;

use super::{GCC, Trial, bytes_written, compile, load};
use crate::analysis::Flows;

fn in_project(path: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

#[test]
fn the_chopping_cases_write_just_their_variables() {
    let cases = [
        ("guard_safe", "validate", 4),
        ("independent", "tally", 8),
        ("ipa_ra_safe", "bump", 4),
        ("malloc", "make_list", 16),
        ("slice", "scan", 12),
    ];
    for (name, function, bytes) in cases {
        let path = in_project(&format!("tests/programs/cases/chop_{name}.c"));
        let source = std::fs::read_to_string(path).unwrap();
        for level in ["-O0", "-O2"] {
            let launch = compile(&format!("{GCC} -static {level}"), &source);
            let effects = Trial::of_call(launch, function).effects(&mut Flows::default(), 4, name);
            assert_eq!(effects.as_ref().map(bytes_written), Some(bytes), "{name} {level}");
        }
    }
}

#[test]
fn most_functions_from_selfie_are_followed() {
    let (mut all, mut followed) = (0, 0);
    let entries = in_project("selfie-programs/bin").read_dir().unwrap();
    for path in entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_file()) {
        let Some(mut trial) = Trial::of_fork(load(&path)) else { continue };
        let effects = trial.effects(&mut Flows::default(), 1, &path.to_string_lossy());
        (all, followed) = (all + 1, followed + u32::from(effects.is_some()));
    }
    assert!(followed * 2 > all, "only {followed} of {all} are followed");
}
