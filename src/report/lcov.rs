//! Coverage as an lcov trace file. A count is 1 or 0: it is known what ran, not how often.

use std::fmt::{self, Display, Formatter};

use hashbrown::{HashMap, HashSet};

use super::Sources;
use super::listing::Listing;
use crate::text;

pub struct Lcov<'a>(pub &'a Sources, pub &'a Listing);

impl Display for Lcov<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Self(sources, listing) = self;
        let mut by_file = HashMap::<_, Vec<_>>::new();
        for function in &listing.functions {
            if let Some((file, line)) = &function.place {
                by_file.entry(file).or_default().push((line, function));
            }
        }
        for (name, lines) in &listing.files {
            let path =
                sources.place(name).map_or(name.clone(), |it| it.to_string_lossy().into_owned());
            writeln!(f, "TN:\nSF:{}", text::line(&path))?;
            let (mut functions, mut entered, mut names) = (0, 0, HashSet::new());
            for &(line, function) in by_file.get(name).into_iter().flatten() {
                let count = u32::from(function.code[0].is_covered);
                let mut name = text::line(&function.name).replace(',', ";");
                // Overloads share a name, and lcov tells functions apart by nothing else.
                if !names.insert(name.clone()) {
                    name += &format!("@{:x}", function.code[0].address);
                }
                writeln!(f, "FN:{line},{name}\nFNDA:{count},{name}")?;
                (functions, entered) = (functions + 1, entered + count);
            }
            writeln!(f, "FNF:{functions}\nFNH:{entered}")?;
            let (mut sides, mut taken) = (0, 0);
            for (number, line) in lines {
                for (index, &is_taken) in line.branches.as_flattened().iter().enumerate() {
                    let count =
                        if line.is_covered { ["0", "1"][usize::from(is_taken)] } else { "-" };
                    writeln!(f, "BRDA:{number},0,{index},{count}")?;
                    (sides, taken) = (sides + 1, taken + u32::from(is_taken));
                }
            }
            writeln!(f, "BRF:{sides}\nBRH:{taken}")?;
            lines.iter().try_for_each(|(number, line)| {
                writeln!(f, "DA:{number},{}", u8::from(line.is_covered))
            })?;
            let covered = lines.values().filter(|line| line.is_covered).count();
            writeln!(f, "LF:{}\nLH:{covered}\nend_of_record", lines.len())?;
        }
        Ok(())
    }
}
