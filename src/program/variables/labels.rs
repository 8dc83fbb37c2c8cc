//! Telling a linker's label from the variable that starts at the same address.
//!
//! Start-up code walks from a label such as `__bss_start` over all that follows. Its instructions
//! are those of a loop over the first variable, but it takes its limit from the linker too.

use super::{Image, Variable};

/// Labels that linkers define on any program, and that no program walks from.
const IDLE: [&str; 5] =
    ["__global_pointer$", "__DATA_BEGIN__", "__SDATA_BEGIN__", "__BSS_END__", "__TMC_END__"];
/// How far a compiler may move a label, to step before each access or to round a count.
const STEP: i64 = 8;
/// How far a linker's script may round up the end of a section.
const PADDING: u64 = 64;

/// An address or a number at which a function's loop may end.
#[derive(Clone, Copy)]
pub struct Limit {
    pub value: i64,
    /// False if the function only passes or stores it.
    pub is_compared: bool,
}

impl Image {
    /// The addresses of the symbols that have no size, in ascending order.
    fn labels(&self) -> &[i64] {
        self.variables.labels.get_or_init(|| {
            let labels =
                self.symbols.data().filter(|it| it.size == 0 && !IDLE.contains(&&*it.name));
            labels.map(|label| label.address as i64).collect()
        })
    }

    fn global_from(&self, start: i64) -> Option<&Variable> {
        let globals = self.globals();
        Some(&globals[globals.binary_search_by_key(&start, |it| it.start).ok()?])
    }

    /// Whether a function with these limits means a label by the address `at`.
    pub fn is_label(&self, at: i64, limits: &[Limit]) -> bool {
        let labels = self.labels();
        let near = labels[labels.partition_point(|&label| label < at)..].iter();
        let mut near = near.take_while(|&&label| label <= at.saturating_add(STEP));
        near.any(|&label| {
            (label == at || self.global_from(at).is_none())
                && limits.iter().any(|&limit| self.ends_walk(label, limit))
        })
    }

    /// Whether a function may mean any label, by an address that is known only when it runs.
    pub fn has_walk(&self, limits: &[Limit]) -> bool {
        let starts = limits.iter().filter(|it| self.labels().binary_search(&it.value).is_ok());
        starts.into_iter().any(|start| self.is_label(start.value, limits))
    }

    /// Whether `limit` is another label, or a size from the linker, that lies past the variable at
    /// `start`.
    fn ends_walk(&self, start: i64, Limit { value, is_compared }: Limit) -> bool {
        let own = start..=self.global_from(start).map_or(start, Variable::end);
        let is_section_end = |end: i64| {
            let mut ends = self.data_sections().map(|section| section.end);
            !own.contains(&end) && ends.any(|it| (end as u64).wrapping_sub(it) < PADDING)
        };
        if self.labels().binary_search(&value).is_err() {
            false
        } else if self.is_near_segment(value as u64) {
            !own.contains(&value) && (is_compared || self.global_from(value).is_none())
        } else {
            is_section_end(start.wrapping_add(value))
        }
    }

    fn is_near_segment(&self, address: u64) -> bool {
        let mut segments = self.segments.iter().map(|segment| segment.addresses());
        segments.any(|it| it.start <= address && address < it.end.saturating_add(PADDING))
    }
}
