//! Lazy values: the results of code that was skipped.
//!
//! One can be copied, stored and computed with like any term. Only when a decision depends on it
//! does the skipped code have to run.

use super::{Kind, Node, TermId, Terms, Value};

impl Terms {
    /// A value of `piece` that is unlike every other.
    pub fn lazy(&mut self, piece: u64) -> Value {
        self.lazy += 1;
        let operands = [piece, self.lazy, 0].map(Value::Known);
        self.intern(Node { kind: Kind::Lazy, operands })
    }

    #[inline]
    pub fn is_lazy(&self, term: TermId) -> bool {
        self.terms[term.index()].is_lazy
    }

    /// The pieces whose values `term` mentions, with repeats.
    pub fn lazy_pieces(&self, term: TermId) -> Vec<u64> {
        let nodes = self.postorder([term], |term| !self.is_lazy(term)).into_iter();
        let leaves = nodes.map(|term| self.node(term)).filter(|node| node.kind == Kind::Lazy);
        leaves.filter_map(|node| node.operands[0].known()).collect()
    }
}
