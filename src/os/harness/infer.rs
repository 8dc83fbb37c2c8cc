//! The call that a bare `--entry F` stands for, by the function's debug information.
//!
//! A wrong guess would make a finding of the caller's own mistake. So where a pointer could mean
//! several things, the user is asked.

use super::{Argument, Entry};
use crate::machine::Module;
use crate::os::{StartError, models};
use crate::program::{Program, Signature, Target, Type};

fn is_length((name, own): &(String, Type)) -> bool {
    let name = name.to_lowercase();
    let says_so = ["len", "size", "sz", "count", "bytes", "num"].iter().any(|it| name.contains(it));
    matches!(*own, Type::Integer { bits, is_signed } if says_so || name == "n" || (bits == 64 && !is_signed))
}

/// The argument for each parameter, and whether that is beyond doubt.
fn guesses(parameters: &[(String, Type)], size: usize) -> Vec<(Argument, bool)> {
    let pointers = parameters.iter().filter(|it| matches!(it.1, Type::Pointer { .. })).count();
    let (mut guesses, mut rest) = (Vec::new(), parameters.iter().peekable());
    while let Some(&(_, own)) = rest.next() {
        let guess = match own {
            Type::Bool => (Argument::Bool, true),
            Type::Integer { bits, is_signed } => (Argument::Integer { bits, is_signed }, true),
            Type::Float { bits } => (Argument::Float { bits }, true),
            Type::Pointer { to: Target::Other(Some(size)), is_const } => {
                (if is_const { Argument::Buffer } else { Argument::Output }(size as usize), false)
            }
            Type::Pointer { to: to @ (Target::Text | Target::Bytes), is_const } => {
                let is_number = |it: &(String, Type)| matches!(it.1, Type::Integer { .. });
                let is_plain = to == Target::Bytes && parameters.len() == 2;
                if rest.next_if(|it| is_length(it) || (is_plain && is_number(it))).is_some() {
                    guesses.push((Argument::Buffer(size), true));
                    (Argument::Number(size as u64), true)
                } else if to == Target::Text {
                    let may_have_length = rest.peek().is_some_and(|it| is_number(it));
                    (Argument::Text(size), (is_const || pointers == 1) && !may_have_length)
                } else {
                    (Argument::Buffer(size), false)
                }
            }
            Type::Pointer { to: Target::Function, .. } => (Argument::Callback(1), false),
            _ => (Argument::Number(0), false),
        };
        guesses.push(guess);
    }
    guesses
}

/// Fills in the arguments, unless they are given, unknown, or plainly `(data, size)`. A string or a
/// buffer gets `size` bytes.
pub fn infer_entry(program: &Program, entry: Entry, size: usize) -> Result<Entry, StartError> {
    let (image, name) = (&program.image, &entry.function);
    let address = models::function(&Module::new(image.clone(), 0), name)?;
    let is_clone =
        |symbol: &str| [".isra", ".constprop", ".part"].iter().any(|it| symbol.contains(it));
    if image.symbols.containing(address).is_some_and(|it| it.name != *name && is_clone(&it.name)) {
        return Err(StartError::Specialised(name.clone()));
    }
    let signature = entry.arguments.is_none().then(|| image.signature(address)).flatten();
    let Some(Signature { parameters, result }) = signature else { return Ok(entry) };
    let guesses = guesses(&parameters, size);
    let doubtful = guesses.iter().position(|&(_, is_sure)| !is_sure);
    let typed = Entry { arguments: Some(guesses.iter().map(|it| it.0).collect()), ..entry.clone() };
    let what = match doubtful {
        Some(index) => format!("its parameter `{}`", parameters[index].0),
        None if result == Type::Other => "its result, which may need a block first".into(),
        None if typed == entry.clone().on_bytes(size) => return Ok(entry),
        None => return Ok(typed),
    };
    Err(StartError::Signature { function: name.clone(), what, form: typed.to_string() })
}
