//! Where a function of a given name can be entered.

use std::collections::BTreeSet;

use hashbrown::HashMap;

use super::Image;
use super::names::Wanted;
use crate::isa;

impl Image {
    /// The start of each function called `name`, and of the compiler's specialised copies of it
    /// (`name.isra.0`).
    pub fn entries_of(&self, name: &str) -> impl Iterator<Item = u64> {
        let wanted = Wanted::new(name, &self.symbols);
        let functions = self.symbols.code().filter(|function| wanted.is(&function.name));
        let alias = self.symbols.get(name).filter(|alias| self.is_executable(alias.address));
        let entries: BTreeSet<u64> = functions.chain(alias).map(|it| it.address).collect();
        entries.into_iter()
    }

    /// Where the function `name` can be entered: at one of its starts, or at any instruction of it
    /// that was inlined.
    pub fn copies_of(&self, name: &str) -> Vec<u64> {
        let (wanted, mut verdicts) = (Wanted::new(name, &self.symbols), HashMap::new());
        let mut is_wanted = |name: &[u8]| {
            let judge = || wanted.may_be_inlined_as(&String::from_utf8_lossy(name));
            *verdicts.entry(name.as_ptr()).or_insert_with(judge)
        };
        let locator = self.locator();
        let code = self.own_code().flat_map(|(start, code)| isa::sweep(start, code));
        let inlined =
            code.map(|(pc, ..)| pc).filter(|&pc| locator.inlined_at(pc).any(&mut is_wanted));
        self.entries_of(name).chain(inlined).collect()
    }
}
