// A parser with two bugs. A comment `finds KIND` stands on each line where a finding belongs.
use std::io::Read;

fn parse(bytes: &[u8]) -> Option<u32> {
    let table = vec![1, 2, 3, 4];
    match *bytes {
        [b'P', b'i', at] if at <= 4 => Some(table[usize::from(at)]), // finds abort
        [b'P', b'd', digit] if digit.is_ascii_hexdigit() => Some(char::from(digit).to_digit(10).unwrap()), // finds abort
        [b'P', b'r', at] => std::panic::catch_unwind(|| table[usize::from(at & 4)]).ok(),
        _ => None,
    }
}

fn main() {
    let mut bytes = Vec::new();
    std::io::stdin().read_to_end(&mut bytes).unwrap();
    std::process::exit(parse(&bytes).is_some().into());
}
