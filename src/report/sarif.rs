//! Findings as SARIF 2.1.0, for code scanning.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::identity::fingerprints;
use super::{Joined, describe};
use crate::engine::{Finding, Frame};
use crate::text;

const SCHEMA: &str = "https://json.schemastore.org/sarif-2.1.0.json";

fn uri(path: &str) -> String {
    let encode = |byte: u8| match byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    scheme.to_owned() + &path.bytes().map(encode).collect::<String>()
}

fn module<'a>(frame: &'a Frame, program: &'a str) -> &'a str {
    frame.library.as_deref().unwrap_or(program)
}

/// In the source if that is known, and else in the program or library.
fn location(frame: &Frame, program: &str) -> Value {
    let place = match (&frame.file, frame.line) {
        (Some(file), Some(line @ 1..)) => {
            json!({"artifactLocation": {"uri": uri(file)}, "region": {"startLine": line}})
        }
        _ => {
            let address = u64::from_str_radix(frame.pc.trim_start_matches("0x"), 16).unwrap_or(0);
            json!({
                "artifactLocation": {"uri": uri(module(frame, program))},
                "address": {"absoluteAddress": address},
            })
        }
    };
    let functions =
        frame.function.iter().map(|name| json!({"name": text::line(name), "kind": "function"}));
    json!({"physicalLocation": place, "logicalLocations": functions.collect::<Value>()})
}

fn result(finding: &Finding, fingerprint: &str, program: &str) -> Value {
    let frames = (finding.backtrace.iter())
        .map(|it| json!({"location": location(it, program), "module": module(it, program)}));
    // Brackets would make a link, and braces a placeholder.
    let message = format!("{}: {}", describe(&finding.case.outcome), finding.detail);
    let message =
        message.replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}");
    json!({
        "ruleId": finding.kind,
        "level": "error",
        "message": {"text": message},
        "locations": [location(&finding.place, program)],
        "partialFingerprints": {"rvase/v1": fingerprint},
        "stacks": [{"frames": frames.collect::<Value>()}],
        "properties": {"test": finding.test, "signal": finding.signal.map(|it| it.to_string())},
    })
}

pub fn sarif(joined: &Joined) -> String {
    let program = joined.template.program.to_string_lossy();
    let kinds: BTreeSet<String> = joined.findings.iter().map(|it| it.kind.to_string()).collect();
    let rules = kinds
        .iter()
        .map(|kind| json!({"id": kind, "shortDescription": {"text": kind.replace('-', " ")}}));
    let driver = json!({"name": "rvase", "version": env!("CARGO_PKG_VERSION"), "rules": rules.collect::<Value>()});
    let results = joined.findings.iter().zip(fingerprints(&joined.findings));
    let results = results.map(|(finding, fingerprint)| result(finding, &fingerprint, &program));
    let run = json!({
        "tool": {"driver": driver},
        "results": results.collect::<Value>(),
        "properties": {"verdict": joined.verdict(), "complete": joined.incomplete.is_empty()},
    });
    format!("{:#}\n", json!({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}))
}
