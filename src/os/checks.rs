//! Which checks are in force: those that the user has chosen, as far as they can work.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantArray};

use super::{Launch, StartError, models};
use crate::machine::{Checks, Kind};
use crate::program::{Language, Platform, Program};

/// A value of `--check` or `--no-check`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Selection {
    All,
    Only(Kind),
}

impl Selection {
    /// A named kind wins over `all`, and otherwise `off` wins over `on`.
    pub fn apply(defaults: Checks, on: &[Self], off: &[Self]) -> Checks {
        let says = |it| (on.contains(&it) || off.contains(&it)).then(|| !off.contains(&it));
        let is_on =
            |&kind: &Kind| says(Self::Only(kind)).or(says(Self::All)).unwrap_or(defaults.has(kind));
        Kind::VARIANTS.iter().copied().filter(is_on).collect()
    }
}

/// How the heap differs from that of a C library with memory to spare. Its field names are a format.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Heap {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub allocator: Vec<Named>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub alloc_may_fail: bool,
}

/// A function of the program's own allocator.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Named {
    pub role: Role,
    /// A symbol, or a `0x` address.
    pub function: String,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, EnumString, IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Role {
    Malloc,
    Free,
    Calloc,
    Realloc,
}

impl FromStr for Named {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (role, function) =
            text.split_once('=').ok_or("expected ROLE=FUNCTION, such as malloc=pool_get")?;
        let role = role.trim().parse().map_err(|_| "ROLE is malloc, free, calloc or realloc")?;
        Ok(Self { role, function: function.trim().to_owned() })
    }
}

/// The checks that have nothing to work on without a known allocator.
fn needs_allocator(kind: Kind) -> bool {
    Kind::HEAP.contains(&kind) || kind == Kind::Leak
}

impl Launch {
    /// The checks that are on unless the user says otherwise.
    pub fn default_checks(program: &Program) -> Checks {
        let is_on = |kind: &Kind| match kind {
            Kind::NonzeroExit => program.platform == Platform::Selfie,
            Kind::Leak | Kind::EndlessLoop => false,
            _ => true,
        };
        Kind::VARIANTS.iter().copied().filter(is_on).collect()
    }

    /// Why the checked heap cannot stand in for the program's allocator, if it cannot.
    pub fn why_no_heap(&self) -> Option<&'static str> {
        let image = &self.program.image;
        let has_malloc = image.symbols.get("malloc").is_some();
        let is_known = !self.heap.allocator.is_empty()
            || (image.interpreter.is_some() && !has_malloc)
            || image.library_function("malloc").is_some()
            || models::recognised(&self.program).iter().any(|function| function.0 == "malloc");
        (!is_known).then(|| match image.stripped_libc() {
            _ if has_malloc => "the program has an allocator of its own; name it with --allocator",
            Some(_) => "no allocator was recognised in this stripped program; if it has one, give its addresses with --allocator",
            None => "the program has no known allocator; if it has one, name it with --allocator",
        })
    }

    /// Whether a check can fail on this program at all.
    pub fn can_work(&self, kind: Kind) -> bool {
        let image = &self.program.image;
        match kind {
            _ if needs_allocator(kind) => self.why_no_heap().is_none(),
            Kind::OverlappingCopy => {
                let has_copies = || {
                    models::recognised(&self.program)
                        .iter()
                        .any(|it| it.0.contains("cpy") || it.0 == "memmove")
                };
                image.interpreter.is_some() || image.libc.is_some() || has_copies()
            }
            _ if Kind::SHADOWED.contains(&kind) && !self.has_shadows() => false,
            Kind::GlobalOverflow => image.has_globals(),
            _ => true,
        }
    }

    /// They rest on the habits of C and C++ compilers. Selfie's has neither arrays nor addresses of
    /// variables.
    pub(super) fn has_shadows(&self) -> bool {
        matches!(self.program.platform, Platform::Linux | Platform::BareMetal)
            && self.program.image.language() == Language::C
    }

    /// Puts those of `checks` in force that can work.
    pub fn set_checks(&mut self, checks: Checks) {
        self.checks = checks.iter().filter(|&kind| self.can_work(kind)).collect();
    }

    /// A note, if `wanted` has heap checks that are not in force and that the user would miss: by
    /// having `named` one, or because the program seems to have a heap.
    pub fn note_on_checks(&self, wanted: Checks, named: &[Selection]) -> Option<String> {
        let image = &self.program.image;
        let has_heap = image.stripped_libc().is_some() || image.symbols.get("malloc").is_some();
        let is_missed =
            |kind| needs_allocator(kind) && (has_heap || named.contains(&Selection::Only(kind)));
        let why = wanted.iter().any(is_missed).then(|| self.why_no_heap())??;
        Some(format!("heap checks are off: {why}"))
    }

    /// Refuses options about the heap that cannot be honoured.
    pub fn validate_heap(&self) -> Result<(), StartError> {
        if let Some(why) = self.heap.alloc_may_fail.then(|| self.why_no_heap()).flatten() {
            return Err(StartError::NothingCanFail(why));
        }
        // A copy would run the real code on checked blocks, and look for their headers.
        let has_copies = |named: &&Named| self.program.image.copies_of(&named.function).len() > 1;
        let copied = self.heap.allocator.iter().find(has_copies);
        copied.map_or(Ok(()), |named| Err(StartError::InlinedAllocator(named.function.clone())))
    }
}
