//! The guest's names and bytes as harmless text.

use std::fmt::Write;

/// Control characters, and those that reorder or hide the text around them.
fn is_unsafe(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escape(bytes: &[u8], keeps: impl Fn(char) -> bool) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                _ if keeps(character) => text.push(character),
                '\n' | '\r' | '\t' | '\\' | '"' => text.extend(character.escape_default()),
                _ => hex_escapes(&mut text, character.encode_utf8(&mut [0; 4]).as_bytes()),
            }
        }
        hex_escapes(&mut text, chunk.invalid());
    }
    text
}

fn hex_escapes(text: &mut String, bytes: &[u8]) {
    bytes
        .iter()
        .for_each(|byte| write!(text, "\\x{byte:02x}").expect("a string can be written to"));
}

/// Output of the guest: its lines and tabs are kept.
pub fn for_terminal(bytes: &[u8]) -> String {
    escape(bytes, |character| !is_unsafe(character) || matches!(character, '\n' | '\t'))
}

/// A name or message, on one line.
pub fn line(text: &str) -> String {
    escape(text.as_bytes(), |character| !is_unsafe(character))
}

/// Input bytes as a string in quotes, with everything but printable ASCII escaped.
pub fn quoted(bytes: &[u8]) -> String {
    format!(
        "\"{}\"",
        escape(bytes, |character| matches!(character, ' '..='~') && !"\\\"".contains(character))
    )
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// One word of a shell command.
pub fn shell(word: &[u8]) -> String {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-+./:=,@%".contains(byte);
    match str::from_utf8(word) {
        Ok(plain) if !word.is_empty() && word.iter().all(is_plain) => plain.to_owned(),
        Ok(text) if !text.chars().any(is_unsafe) => format!("'{}'", text.replace('\'', r"'\''")),
        _ => format!("$'{}'", escape(word, |character| character.is_ascii_alphanumeric())),
    }
}

/// With commas between the thousands.
pub fn count(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}

/// A size, with no commas, as it would stand in a program.
pub fn bytes(size: u64) -> String {
    format!("{size} byte{}", if size == 1 { "" } else { "s" })
}

pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_of_the_terminal_become_text() {
        assert_eq!(
            for_terminal(b"a\x1b[2J\r\n\xff\xc2\x9b\xc3\xa9"),
            "a\\x1b[2J\\r\n\\xff\\xc2\\x9b\u{e9}"
        );
        assert_eq!(line("f\n\u{202e}"), r"f\n\xe2\x80\xae");
        assert_eq!(quoted(b"a\"\\\0"), r#""a\"\\\x00""#);
    }

    #[test]
    fn a_shell_reads_a_word_back_as_it_was() {
        for word in [&b"plain/path"[..], b"", b"it's $(a) b", b"\x1b'\xff\n"] {
            let script = format!("printf %s {}", shell(word));
            let output = std::process::Command::new("bash").args(["-c", &script]).output().unwrap();
            assert_eq!(output.stdout, word);
        }
    }
}
