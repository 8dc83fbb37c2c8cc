//! A test as a ktest file of KLEE's.
//!
//! KLEE's POSIX runtime reads the `--sym-*` options among the arguments, and then takes the objects
//! in a fixed order: each argument, each file, and stdin.

use super::Test;
use crate::os::{Input, Launch, Slot};

const VERSION: u32 = 3;

#[derive(Default)]
struct Ktest {
    args: Vec<Vec<u8>>,
    objects: Vec<(String, Vec<u8>)>,
}

impl Ktest {
    fn option(&mut self, name: &str, numbers: &[usize]) {
        self.args.push(name.into());
        self.args.extend(numbers.iter().map(|number| number.to_string().into_bytes()));
    }

    fn file(&mut self, name: String, bytes: Vec<u8>) {
        let status = (format!("{name}_stat"), status(bytes.len()));
        self.objects.extend([(name, bytes), status]);
    }

    /// KLEE calls its files A, B and so on. They have one size, and it is not 0.
    fn files(&mut self, files: &[(Slot, Vec<u8>)]) {
        let files: Vec<_> =
            files.iter().filter_map(|(slot, it)| Some((slot.file()?, it))).collect();
        let Some(size @ 1..) = files.iter().map(|(_, bytes)| bytes.len()).max() else { return };
        let letters = || files.iter().zip('A'..);
        for arg in &mut self.args[1..] {
            if let Some((_, letter)) = letters().find(|((name, _), _)| name.as_bytes() == arg) {
                *arg = letter.to_string().into_bytes();
            }
        }
        self.option("--sym-files", &[files.len(), size]);
        for ((_, bytes), letter) in letters() {
            let mut bytes = bytes.to_vec();
            bytes.resize(size, 0);
            self.file(format!("{letter}_data"), bytes);
        }
    }

    fn encode(&self) -> Vec<u8> {
        let number = |count: usize| (count as u32).to_be_bytes().to_vec();
        let string = |bytes: &[u8]| [&number(bytes.len()), bytes].concat();
        let mut parts =
            vec![b"KTEST".into(), VERSION.to_be_bytes().into(), number(self.args.len())];
        parts.extend(self.args.iter().map(|arg| string(arg)));
        parts.extend([0, 0, self.objects.len()].map(number));
        for (name, bytes) in &self.objects {
            parts.extend([string(name.as_bytes()), string(bytes)]);
        }
        parts.concat()
    }
}

/// x86-64's `struct stat` of a regular file: inode, links, mode, size and block size.
fn status(size: usize) -> Vec<u8> {
    let mut words = [0; 18];
    [words[1], words[2], words[3], words[6], words[7]] = [1, 1, 0o100644, size as u64, 4096];
    words.into_iter().flat_map(u64::to_le_bytes).collect()
}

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
    let mut ktest = Ktest { args: launch.args.clone(), ..Ktest::default() };
    for (at, arg) in input.args.iter().enumerate() {
        ktest.option("--sym-arg", &[arg.len()]);
        ktest.objects.push((format!("arg{at:02}"), [arg, &[0][..]].concat()));
    }
    ktest.files(&input.files);
    // With no stream read, `stdin` is only a copy of the values.
    if !input.stdin.is_empty() && input.stdin != input.values {
        ktest.option("--sym-stdin", &[input.stdin.len()]);
        ktest.file("stdin".into(), input.stdin.clone());
    }
    ktest.objects.extend(drawn(test, input).filter(|(_, bytes)| !bytes.is_empty()));
    ktest.encode()
}
