//! Mark and sweep for terms. It runs between slices, when every live term has a holder.

use bitvec::vec::BitVec;

use super::{Kind, TableId, TermId, Terms, Value};

/// Terms that may be made before the first collection is worth its while.
const NURSERY: usize = 1 << 17;

/// Anything that keeps terms from one slice to the next. Caches do not: they are emptied instead.
pub trait Roots {
    fn mark(&self, marks: &mut Marks);
}

pub struct Marks {
    live: BitVec,
    work: Vec<TermId>,
}

impl Marks {
    pub fn term(&mut self, term: TermId) {
        if !self.live.replace(term.index(), true) {
            self.work.push(term);
        }
    }
}

impl Roots for Value {
    fn mark(&self, marks: &mut Marks) {
        if let Value::Term(term) = *self {
            marks.term(term);
        }
    }
}

impl<T: Roots> Roots for [T] {
    fn mark(&self, marks: &mut Marks) {
        self.iter().for_each(|holder| holder.mark(marks));
    }
}

impl<T: Roots> Roots for Option<T> {
    fn mark(&self, marks: &mut Marks) {
        self.as_slice().mark(marks);
    }
}

impl Terms {
    /// True once the terms made since the last collection outnumber those that survived it.
    pub fn wants_collection(&self) -> bool {
        self.made > NURSERY.max(self.interned.len().saturating_sub(self.made))
    }

    pub fn start_marking(&self) -> Marks {
        let mut marks = Marks { live: BitVec::repeat(false, self.terms.len()), work: Vec::new() };
        self.inputs.iter().for_each(|&(term, ..)| marks.term(term));
        marks
    }

    /// The terms that `holder` lists.
    pub fn held_by(&self, holder: &impl Roots) -> Vec<TermId> {
        let mut marks = Marks { live: BitVec::repeat(false, self.terms.len()), work: Vec::new() };
        holder.mark(&mut marks);
        self.note_visits(marks.work.len());
        marks.work
    }

    /// Frees every term that cannot be reached from a marked one.
    pub fn sweep(&mut self, mut marks: Marks) {
        let mut live_tables: BitVec = BitVec::repeat(false, self.tables.len());
        while let Some(term) = marks.work.pop() {
            let node = self.node(term);
            node.children().for_each(|child| marks.term(child));
            if let Kind::Lookup(table) = node.kind {
                live_tables.set(table.0 as usize, true);
            }
        }
        self.interned.retain(|term| marks.live[term.index()]);
        self.free.clear();
        self.free.extend(marks.live.iter_zeros().rev().map(TermId::from_index));
        for index in live_tables.iter_zeros() {
            if let Some(table) = self.tables[index].take() {
                self.table_ids.remove(&table.entries);
                self.free_tables.push(TableId(index as u32));
            }
        }
        self.recent.clear();
        self.made = 0;
    }
}
