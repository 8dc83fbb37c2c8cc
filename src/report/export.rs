//! A test in other tools' formats: KLEE's ktest, Test-Comp's XML, and SMT-LIB.

use maud::{PreEscaped, html};

use super::Test;
use crate::engine::{Outcome, concrete};
use crate::machine::Kind;
use crate::os::{Input, Launch, StartError};

const KTEST_VERSION: u32 = 3;
const XML: &str = r#"<?xml version="1.0" encoding="UTF-8" standalone="no"?>"#;
const FORMAT: &str = "+//IDN sosy-lab.org//DTD test-format";
const DTDS: &str = "https://sosy-lab.org/test-format";

/// Each drawn value's name and bytes. A number is a word, and `0x` starts a string of bytes.
fn drawn<'a>(test: &'a Test, input: &'a Input) -> impl Iterator<Item = (String, Vec<u8>)> {
    let mut rest = &input.values[..];
    test.values().iter().map(move |value| {
        let size = value.value.strip_prefix("0x").map_or(8, |digits| digits.len() / 2);
        let bytes;
        (bytes, rest) = rest.split_at(size.min(rest.len()));
        (value.name.clone(), bytes.to_vec())
    })
}

pub fn ktest(test: &Test, input: &Input, launch: &Launch) -> Vec<u8> {
    let args = input
        .args
        .iter()
        .enumerate()
        .map(|(at, arg)| (format!("arg{at:02}"), [arg, &[0][..]].concat()));
    let files = input
        .files
        .iter()
        .zip('A'..)
        .map(|((_, bytes), name)| (format!("{name}_data"), bytes.clone()));
    // With no stream read, `stdin` is only a copy of the values.
    let stdin = (input.stdin != input.values).then(|| ("stdin".to_owned(), input.stdin.clone()));
    let all = args.chain(files).chain(stdin).chain(drawn(test, input));
    let objects: Vec<(String, Vec<u8>)> = all.filter(|(_, bytes)| !bytes.is_empty()).collect();

    let number = |count: usize| (count as u32).to_be_bytes().to_vec();
    let string = |bytes: &[u8]| [&number(bytes.len()), bytes].concat();
    let mut parts =
        vec![b"KTEST".to_vec(), KTEST_VERSION.to_be_bytes().to_vec(), number(launch.args.len())];
    parts.extend(launch.args.iter().map(|arg| string(arg)));
    parts.extend([0, 0, objects.len()].map(number));
    parts.extend(objects.iter().flat_map(|(name, bytes)| [string(name.as_bytes()), string(bytes)]));
    parts.concat()
}

fn doctype(root: &str) -> PreEscaped<String> {
    PreEscaped(format!(
        "{XML}\n<!DOCTYPE {root} PUBLIC \"{FORMAT} {root} 1.1//EN\" \"{DTDS}/{root}-1.1.dtd\">\n"
    ))
}

pub fn test_comp_case(test: &Test) -> String {
    let covers_error =
        matches!(test.ending, Outcome::Fault { kind: Kind::Reached, .. }).then_some("true");
    let case = html! {
        (doctype("testcase"))
        testcase coversError=[covers_error] { "\n" @for value in test.values() { "  " input { (value.value) } "\n" } } "\n"
    };
    case.into_string()
}

/// `created` is in ISO 8601.
pub fn test_comp_metadata(template: &Test, created: &str) -> String {
    let metadata = html! {
        (doctype("test-metadata"))
        test-metadata {
            sourcecodelang { "C" }
            producer { "rvase " (env!("CARGO_PKG_VERSION")) }
            specification { "COVER( init(main()), FQL(COVER EDGES(@DECISIONEDGE)) )" }
            programfile { (crate::text::line(&template.program.to_string_lossy())) }
            programhash { (template.sha256()) }
            entryfunction { "main" }
            architecture { "64bit" }
            creationtime { (created) }
        }
        "\n"
    };
    metadata.into_string()
}

/// The test's path condition. Every input of the same sizes that meets it takes the same path.
pub fn smtlib(test: &Test, input: &Input, launch: &Launch) -> Result<String, StartError> {
    let guest = concrete::follow(launch, input, concrete::patience(test.steps))?;
    Ok(guest.machine.solver.to_smtlib(&guest.input_names()))
}
