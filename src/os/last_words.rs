//! What a program says as it dies: a failed assertion, an uncaught exception, or a panic.
//!
//! A runtime that panics unwinds its stack and exits, so the place is noted when the panic begins.
//! It becomes a finding only if the process then ends as one that has panicked does.

use std::rc::Rc;

use super::linux::Caught;
use super::{Guest, Purpose};
use crate::expr::Value;
use crate::machine::{Ending, Fault, Kind, Step};
use crate::program::Language;

/// The bytes of stderr that are kept.
const KEPT: usize = 4096;
const LONGEST_MESSAGE: usize = 300;

/// What a runtime prints when a panic begins.
fn starts_panic(language: Language, text: &[u8]) -> bool {
    match language {
        Language::Go => text == b"panic: " || text == b"fatal error: ",
        Language::Rust => text.windows(11).any(|window| window == b"panicked at"),
        Language::C | Language::Zig => false,
    }
}

fn status_after_panic(language: Language) -> Option<u64> {
    match language {
        Language::Go => Some(2),
        Language::Rust => Some(101),
        Language::C | Language::Zig => None,
    }
}

fn line(text: &str) -> &str {
    text.lines().next().unwrap_or_default()
}

/// The message of a C or C++ library, if `text` ends with one.
fn complaint(text: &str) -> Option<String> {
    let mut lines = text.lines().rev();
    let last = lines.next()?;
    let thrown = |line: &str| {
        let name = line.strip_prefix("terminate called after throwing an instance of '")?;
        Some(format!("uncaught {}", name.trim_end_matches('\'')))
    };
    if let Some(what) = last.strip_prefix("  what():  ") {
        return Some(format!("{}: {what}", thrown(lines.next()?)?));
    }
    let from = |start| last.find(start).map(|at| last[at..].trim_end_matches('.').to_owned());
    let other_thrown = || Some(format!("uncaught {}", last.split_once("exception of type ")?.1));
    let starts = ["Assertion ", "assertion \"", "terminate called", "*** ", "pure virtual"];
    thrown(last).or_else(other_thrown).or_else(|| starts.into_iter().find_map(from))
}

/// The message of the latest panic in `text`.
fn panic_message(language: Language, text: &str) -> Option<String> {
    if language == Language::Rust {
        let rest = text.rsplit_once("panicked at ")?.1;
        // Before Rust 1.73 the message came first, in quotes.
        let quoted = || Some(line(rest).strip_prefix('\'')?.rsplit_once("', ")?.0);
        return Some(format!("panic: {}", quoted().or_else(|| rest.lines().nth(1))?));
    }
    let start = ["panic: ", "fatal error: "].into_iter().filter_map(|it| text.find(it)).min()?;
    Some(line(&text[start..]).to_owned())
}

impl Guest {
    /// Whether anything is to be learnt from stderr on this run.
    pub(super) fn listens(&self) -> bool {
        let language = self.world.launch.program.image.language();
        self.machine.checks.has(Kind::Abort)
            && (self.world.purpose != Purpose::Explore || status_after_panic(language).is_some())
    }

    /// The program writes `text` to stderr.
    pub(super) fn overhear(&mut self, text: &[u8]) -> Step {
        let language = self.world.launch.program.image.language();
        if starts_panic(language, text) {
            self.begin_panic()?;
        }
        let (said, is_panicking) = (&mut self.world.last_words, self.process.panic.is_some());
        // A trace of the stack follows the message of a panic.
        if !is_panicking || said.len() < 2 * KEPT {
            said.extend(&text[..text.len().min(KEPT)]);
        }
        if !is_panicking {
            said.drain(..said.len().saturating_sub(KEPT));
        }
        match language == Language::Zig && text.contains(&b'\n') {
            true => self.end_in_panic(),
            false => Ok(()),
        }
    }

    /// Only Rust can still catch a panic at this point. In Go, the deferred calls have run.
    pub(super) fn begin_panic(&mut self) -> Step {
        let is_fatal = self.world.launch.program.image.language() != Language::Rust;
        if self.machine.checks.has(Kind::Abort) && !(is_fatal && self.process.panic.is_some()) {
            let (fault, context) =
                (Fault::new(Kind::Abort, None, "panic"), self.machine.save_context());
            self.process.panic = Some(Rc::new(Caught { fault, context }));
            let earlier =
                self.world.last_words.len().saturating_sub(if is_fatal { 0 } else { KEPT });
            self.world.last_words.drain(..earlier);
        }
        if is_fatal && self.world.purpose == Purpose::Explore {
            self.end_in_panic()
        } else {
            Ok(())
        }
    }

    fn end_in_panic(&mut self) -> Step {
        let Some(panic) = self.process.panic.clone() else { return Ok(()) };
        self.machine.load_context(&panic.context);
        Err(panic.fault.clone().into())
    }

    /// The process exits with `status`. If that is for a panic, the machine is put back to it.
    pub(super) fn blame_panic(&mut self, status: Value) -> Step {
        let expected = status_after_panic(self.world.launch.program.image.language());
        let is_for_panic = expected.map(Value::Known) == Some(status);
        if is_for_panic { self.end_in_panic() } else { Ok(()) }
    }

    /// Gives an abort the message that the program has printed for it.
    pub fn explain(&self, ending: &mut Ending) {
        let Ending::Fault(fault @ Fault { kind: Kind::Abort, .. }) = ending else { return };
        let text = String::from_utf8_lossy(&self.world.last_words);
        let message = match self.process.panic {
            Some(_) => panic_message(self.world.launch.program.image.language(), &text),
            None => complaint(&text),
        };
        if let Some(message) = message {
            fault.detail = message.chars().take(LONGEST_MESSAGE).collect();
        }
    }
}
