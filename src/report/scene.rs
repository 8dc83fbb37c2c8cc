//! The source, the variables and the relevant bytes of a finding, as text.

use std::fmt::{self, Display, Formatter};

use super::sources::Sources;
use crate::engine::Finding;
use crate::engine::scene::Relevant;
use crate::text;

/// Lines of source on each side, and the characters of each.
const CONTEXT: u32 = 1;
const WIDTH: usize = 120;
const SHOWN_STRETCHES: usize = 12;

pub struct Scene<'a>(pub &'a Finding);

pub fn offsets(relevant: &Relevant) -> String {
    let stretch = |&[first, last]: &[usize; 2]| {
        if first == last { first.to_string() } else { format!("{first}-{last}") }
    };
    let input = |(name, all): (&String, &Vec<[usize; 2]>)| {
        let more = (all.len() > SHOWN_STRETCHES).then(|| "…".to_owned());
        let shown = Vec::from_iter(all.iter().take(SHOWN_STRETCHES).map(stretch).chain(more));
        format!("{} at {}", text::line(name), shown.join(", "))
    };
    if relevant.is_empty() {
        "no byte".into()
    } else {
        Vec::from_iter(relevant.iter().map(input)).join("; ")
    }
}

impl Display for Scene<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Finding { place, variables, relevant, .. } = self.0;
        relevant.iter().try_for_each(|relevant| writeln!(f, "  matters {}", offsets(relevant)))?;
        let source =
            place.file.as_ref().and_then(|name| Sources::new(&[], &[".".into()]).read(name));
        let (source, own) = (
            String::from_utf8_lossy(source.as_deref().unwrap_or_default()),
            place.line.unwrap_or(0),
        );
        for (line, number) in
            source.lines().zip(1..).filter(|it| own > 0 && own.abs_diff(it.1) <= CONTEXT)
        {
            let line = String::from_iter(line.replace('\t', "    ").chars().take(WIDTH));
            writeln!(
                f,
                "  {} {number:<5} {}",
                if number == own { '>' } else { ' ' },
                text::line(&line)
            )?;
        }
        for (index, variable) in variables.iter().enumerate() {
            let label = if index == 0 { "locals" } else { "" };
            writeln!(f, "  {label:<7} {} = {}", text::line(&variable.name), variable.value)?;
        }
        Ok(())
    }
}
