//! Functions' names as their authors wrote them, in C++ and Rust too.

use std::fmt::{self, Write};

use cpp_demangle::DemangleOptions;

/// A short name may stand for an exponentially long one.
const LONGEST: usize = 1 << 12;

struct Bounded(String);

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.0.len() + text.len() > LONGEST { Err(fmt::Error) } else { self.0.write_str(text) }
    }
}

pub fn is_mangled(symbol: &str) -> bool {
    symbol.starts_with("_Z") || symbol.starts_with("_R")
}

fn demangle_with(symbol: &str, options: DemangleOptions) -> Option<String> {
    let mut name = Bounded(String::new());
    match rustc_demangle::try_demangle(symbol) {
        _ if !is_mangled(symbol) => return None,
        Ok(rust) => write!(name, "{rust:#}").ok()?,
        Err(_) => {
            let parsed = cpp_demangle::Symbol::new(original(symbol)).ok()?;
            parsed.structured_demangle(&mut name, &options.no_return_type()).ok()?
        }
    }
    Some(name.0)
}

/// The qualified name, without the types of parameters and result.
pub fn demangle(symbol: &str) -> String {
    demangle_with(symbol, DemangleOptions::new().no_params()).unwrap_or_else(|| symbol.into())
}

/// What is left of a function's name whatever the compiler does: `Store::put` from `Store<int>::put`
/// and from its symbol, and `put` from `put.isra.0`.
pub fn stable_name(name: &str) -> String {
    bare(original(&demangle(name)))
}

/// `parse` from the compiler's specialised copy `parse.isra.0`.
fn original(symbol: &str) -> &str {
    symbol.split('.').next().unwrap_or(symbol)
}

/// Without template arguments, ABI tags and spaces.
fn bare(name: &str) -> String {
    let (path, operator) = name.split_at(name.rfind("::operator").unwrap_or(name.len()));
    let mut depth = 0;
    let is_outside = |&character: &char| {
        let before = depth;
        depth += i32::from("<[".contains(character)) - i32::from(">]".contains(character));
        before == 0 && depth == 0
    };
    path.chars().filter(is_outside).chain(operator.chars()).filter(|&it| it != ' ').collect()
}

/// A function as a user names it: by its symbol, or by the end of its qualified name. Template
/// arguments and a list of parameters may be given to pick one of several.
pub struct Wanted<'a> {
    name: &'a str,
    /// A name that is a symbol means nothing else, so `read` is not `Parser::read`.
    is_symbol: bool,
}

impl<'a> Wanted<'a> {
    pub fn new(name: &'a str, symbols: &super::Symbols) -> Self {
        Self { name, is_symbol: symbols.get(name).is_some() }
    }

    /// `symbol` may also be a name from the debug information.
    pub fn is(&self, symbol: &str) -> bool {
        if symbol == self.name || (original(symbol) == self.name && !symbol.contains(".cold")) {
            return true;
        } else if self.is_symbol || !is_mangled(symbol) || symbol.contains(".cold") {
            return false;
        }
        let wanted = self.name.replace(' ', "");
        let ends_with_it = |name: &str| {
            name.strip_suffix(&wanted)
                .is_some_and(|scope| scope.is_empty() || scope.ends_with("::"))
        };
        let full = wanted.contains('(').then(|| demangle_with(symbol, DemangleOptions::new()));
        let mut names = full.flatten().into_iter().chain([demangle(symbol)]);
        names.any(|name| ends_with_it(&name.replace(' ', "")) || ends_with_it(&bare(&name)))
    }

    /// GCC records an inlined function that no other file can call without its scope.
    pub fn may_be_inlined_as(&self, name: &str) -> bool {
        let unscoped = || {
            let whole = bare(&demangle(self.name));
            let path =
                whole.rsplit_once('(').filter(|it| !it.0.is_empty()).map_or(&*whole, |it| it.0);
            path.rsplit("::").next() == Some(&bare(name))
        };
        self.is(name) || (!is_mangled(name) && unscoped())
    }
}
