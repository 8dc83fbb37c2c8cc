//! The call that `--entry` describes, and where its unknown arguments lie among the input's bytes.

use std::fmt::{self, Display, Formatter};
use std::ops::Range;
use std::str::FromStr;

use super::number;
use crate::os::MOST_UNKNOWN_BYTES;

const MOST_ARGUMENTS: usize = 64;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Argument {
    Number(u64),
    Real(f64),
    /// These three are unknown.
    Integer {
        bits: u32,
        is_signed: bool,
    },
    Bool,
    Float {
        bits: u32,
    },
    /// Up to so many unknown bytes, and a terminator.
    Text(usize),
    Buffer(usize),
    /// A block that is unwritten.
    Output(usize),
    /// A function that only returns this.
    Callback(i64),
}

#[derive(Clone, PartialEq, Debug)]
pub struct Entry {
    pub function: String,
    /// None for the bytes of stdin and their number.
    pub arguments: Option<Vec<Argument>>,
}

impl Argument {
    fn unknown_bytes(self) -> usize {
        match self {
            Self::Number(_) | Self::Real(_) | Self::Output(_) | Self::Callback(_) => 0,
            Self::Integer { bits, .. } | Self::Float { bits } => bits as usize / 8,
            Self::Bool => 1,
            Self::Text(size) | Self::Buffer(size) => size,
        }
    }

    pub fn block_size(self) -> Option<usize> {
        if let Self::Text(size) | Self::Buffer(size) | Self::Output(size) = self {
            Some(size)
        } else {
            None
        }
    }

    /// `block` is the size of the latest block before it.
    fn parse(word: &str, block: Option<usize>) -> Option<Self> {
        let word = word.trim().to_ascii_lowercase();
        if let Some(value) = word.strip_prefix("fn:") {
            return Some(Self::Callback(number(value)? as i64));
        } else if let Some((kind, size)) = word.split_once(':') {
            let size = number(size).filter(|&size| size <= MOST_UNKNOWN_BYTES as u64)? as usize;
            let kinds = [
                ("str", Self::Text(size)),
                ("buf", Self::Buffer(size)),
                ("out", Self::Output(size)),
            ];
            return kinds.into_iter().find(|it| it.0 == kind.trim()).map(|it| it.1);
        }
        match word.split_at_checked(1)? {
            _ if word == "len" => Some(Self::Number(block? as u64)),
            _ if word == "bool" => Some(Self::Bool),
            ("f", bits @ ("32" | "64")) => Some(Self::Float { bits: bits.parse().ok()? }),
            (sign @ ("u" | "i"), bits @ ("8" | "16" | "32" | "64")) => {
                Some(Self::Integer { bits: bits.parse().ok()?, is_signed: sign == "i" })
            }
            _ if word.contains('.') => word.parse().ok().map(Self::Real),
            _ => number(&word).map(Self::Number),
        }
    }
}

impl Display for Argument {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match *self {
            Self::Number(number) => write!(f, "{}", number as i64),
            Self::Real(number) => write!(f, "{number:.17e}"),
            Self::Integer { bits, is_signed } => {
                write!(f, "{}{bits}", if is_signed { 'i' } else { 'u' })
            }
            Self::Bool => f.write_str("bool"),
            Self::Float { bits } => write!(f, "f{bits}"),
            Self::Text(size) => write!(f, "str:{size}"),
            Self::Buffer(size) => write!(f, "buf:{size}"),
            Self::Callback(value) => write!(f, "fn:{value}"),
            Self::Output(size) => write!(f, "out:{size}"),
        }
    }
}

impl Entry {
    /// Each argument, with its place in the input.
    pub fn layout(&self) -> impl Iterator<Item = (Argument, Range<usize>)> {
        self.arguments.iter().flatten().scan(0, |end, &argument| {
            let start = std::mem::replace(end, *end + argument.unknown_bytes());
            Some((argument, start..*end))
        })
    }

    pub fn unknown_bytes(&self) -> usize {
        self.layout().last().map_or(0, |(_, place)| place.end)
    }

    /// The same call, with the bytes of stdin as a typed argument.
    pub fn on_bytes(self, size: usize) -> Self {
        let plain = vec![Argument::Buffer(size), Argument::Number(size as u64)];
        Self { arguments: self.arguments.or(Some(plain)), ..self }
    }
}

impl FromStr for Entry {
    type Err = String;

    /// A C++ name may have brackets of its own, as in `Store::put(int)(i32)`.
    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let Some((function, list)) = text.strip_suffix(')').and_then(|it| it.rsplit_once('('))
        else {
            let is_open = text.matches('(').count() != text.matches(')').count();
            let plain = Self { function: text.into(), arguments: None };
            return if is_open { Err("a bracket is missing".into()) } else { Ok(plain) };
        };
        let mut arguments: Vec<Argument> = Vec::new();
        for word in list.split(',').filter(|_| !list.trim().is_empty()) {
            let block = arguments.iter().rev().find_map(|argument| argument.block_size());
            arguments.push(Argument::parse(word, block).ok_or_else(|| {
                format!(
                    "`{}` is no argument; write a number, u8…u64, i8…i64, bool, f32, f64, fn:VALUE, str:N, \
                     buf:N, out:N (N up to 1048576), or len after one of the last three",
                    word.trim()
                )
            })?);
        }
        let is_short = arguments.len() <= MOST_ARGUMENTS;
        let entry = Self { function: function.trim().into(), arguments: Some(arguments) };
        match is_short && entry.unknown_bytes() <= MOST_UNKNOWN_BYTES {
            true => Ok(entry),
            false => {
                Err(format!("a call has at most {MOST_ARGUMENTS} arguments, with 1 MiB unknown"))
            }
        }
    }
}

impl Display for Entry {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(&self.function)?;
        let Some(arguments) = &self.arguments else { return Ok(()) };
        let word = |(at, &argument): (usize, &Argument)| {
            let block = at.checked_sub(1).and_then(|before| arguments[before].block_size());
            let is_length = block.is_some_and(|size| argument == Argument::Number(size as u64));
            if is_length { "len".into() } else { argument.to_string() }
        };
        write!(f, "({})", Vec::from_iter(arguments.iter().enumerate().map(word)).join(","))
    }
}

#[cfg(test)]
#[test]
fn a_call_is_read_as_people_type_it_and_written_as_it_is_read() {
    let read =
        |text: &str| text.parse::<Entry>().map(|entry| (entry.to_string(), entry.unknown_bytes()));
    assert_eq!(
        read(" f ( BUF: 0x10 , len,-1, NULL,i32 )"),
        Ok(("f(buf:16,len,-1,0,i32)".into(), 20))
    );
    assert_eq!(
        read("A::put(int)(out:8,f32,str:3)"),
        Ok(("A::put(int)(out:8,f32,str:3)".into(), 7))
    );
    assert_eq!([read("f"), read("f()")], [Ok(("f".into(), 0)), Ok(("f()".into(), 0))]);
    assert_eq!(read("f(0.1)").unwrap().0.parse(), "f(0.1)".parse::<Entry>());
    for bad in ["f(len)", "f(u7)", "f(buf:-1)", "f(1,)", "f(1", "f(é)", "f(buf:1048576,u8)"] {
        assert!(read(bad).is_err(), "{bad}");
    }
}
