//! The functions in which the runtimes of Rust and Zig begin a panic.

use super::{Effect, Model};
use crate::expr::Value;
use crate::machine::{Module, Step};
use crate::os::{Guest, Purpose};
use crate::program::Language;

pub fn of(program: &Module) -> Vec<(u64, Model)> {
    let language = program.image.language();
    let has_panics = matches!(language, Language::Rust | Language::Zig);
    let functions = program.image.symbols.functions().take_while(|_| has_panics);
    let candidates = functions.filter(|function| function.name.contains("anic"));
    let model = |name: &str| -> Option<Model> {
        match name {
            "rust_panic" | "__rustc::rust_panic" => Some(begin),
            "debug.defaultPanic" | "debug.panicImpl" => Some(begin),
            "std::panicking::default_hook" => Some(print_message),
            _ => None,
        }
    };
    candidates
        .filter_map(|it| Some((it.address + program.bias, model(&it.display_name())?)))
        .collect()
}

fn begin(guest: &mut Guest) -> Step<Effect> {
    guest.begin_panic().map(|()| Effect::Decline)
}

fn print_message(guest: &mut Guest) -> Step<Effect> {
    let is_unseen = guest.world.purpose == Purpose::Explore;
    guest
        .begin_panic()
        .map(|()| if is_unseen { Effect::Return(Value::ZERO) } else { Effect::Decline })
}
