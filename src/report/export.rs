//! A test in other tools' formats: Test-Comp's XML and SMT-LIB.

use maud::{PreEscaped, html};

use super::Test;
use crate::engine::{Outcome, concrete};
use crate::machine::Kind;
use crate::os::{Input, Launch, StartError};

const XML: &str = r#"<?xml version="1.0" encoding="UTF-8" standalone="no"?>"#;
const FORMAT: &str = "+//IDN sosy-lab.org//DTD test-format";
const DTDS: &str = "https://sosy-lab.org/test-format";

fn doctype(root: &str) -> PreEscaped<String> {
    PreEscaped(format!(
        "{XML}\n<!DOCTYPE {root} PUBLIC \"{FORMAT} {root} 1.1//EN\" \"{DTDS}/{root}-1.1.dtd\">\n"
    ))
}

/// The test is run to learn the types of its values, which not every `test.json` holds.
pub fn test_comp_case(test: &Test, input: &Input, launch: &Launch) -> Result<String, StartError> {
    let mut run = concrete::Run::replay(launch, input.clone(), concrete::patience(test.steps))?;
    let (_, values) = run.guest.witness();
    let covers_error =
        matches!(test.ending, Outcome::Fault { kind: Kind::Reached, .. }).then_some("true");
    let case = html! {
        (doctype("testcase"))
        testcase coversError=[covers_error] { "\n" @for value in &values { "  " input { (value.literal()) } "\n" } } "\n"
    };
    Ok(case.into_string())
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
    let (mut guest, _) = concrete::follow(launch, input, concrete::patience(test.steps))?;
    let names = guest.input_names();
    Ok(guest.machine.solver.smtlib(&names))
}
