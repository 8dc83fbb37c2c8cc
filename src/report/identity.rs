//! What makes a finding the same one in another build, where addresses and lines have moved: its
//! kind, its function and the name of its file.

use std::path::Path;

use hashbrown::HashMap;
use sha2::{Digest, Sha256};

use crate::engine::{Finding, Frame, Outcome};
use crate::machine::Kind;
use crate::program::stable_name;
use crate::text;

fn function(place: &Frame) -> Option<String> {
    place.function.as_deref().map(stable_name)
}

/// The folder depends on where and how the compiler was run.
fn file(place: &Frame) -> Option<&str> {
    Path::new(place.file.as_ref()?).file_name()?.to_str()
}

/// What only one build knows is no difference.
fn agree<T: PartialEq>(a: Option<T>, b: Option<T>) -> bool {
    a.zip(b).is_none_or(|(a, b)| a == b)
}

/// Whether an input that ended in `before` has met that bug again in another build. Within a function,
/// a statement that has moved keeps its column, and one that was edited keeps its line.
pub fn has_recurred(before: &Outcome, now: &Outcome) -> bool {
    let (Outcome::Fault { kind, place: a }, Outcome::Fault { kind: other, place: b }) =
        (before, now)
    else {
        return false;
    };
    let is_at_statement = agree(a.line, b.line) || agree(a.column, b.column);
    // Of an inlined function, the scope may not be known.
    let is_in_function = function(a)
        .zip(function(b))
        .is_none_or(|(a, b)| a.rsplit("::").zip(b.rsplit("::")).all(|(a, b)| a == b));
    kind == other
        && is_in_function
        && agree(file(a), file(b))
        && (is_at_statement || *kind == Kind::StackOverflow)
}

/// One for each finding. Those of one kind in one function are numbered in the order of the source.
pub fn fingerprints(findings: &[Finding]) -> Vec<String> {
    let mut order: Vec<usize> = (0..findings.len()).collect();
    order.sort_by_key(|&at| {
        let Frame { line, pc, .. } = &findings[at].place;
        (line, pc.len(), pc)
    });
    let (mut prints, mut seen) = (vec![String::new(); findings.len()], HashMap::new());
    for at in order {
        let Finding { kind, place, .. } = &findings[at];
        let key = serde_json::json!([kind, function(place), file(place)]).to_string();
        let digest = text::hex(&Sha256::digest(&key)[..8]);
        let number = seen.entry(key).and_modify(|count| *count += 1).or_insert(1u64);
        prints[at] = format!("{digest}:{number}");
    }
    prints
}
