//! The value of a term under one assignment of the inputs.

use super::{Kind, TermId, Terms, Value};

/// Terms up to this size are evaluated as trees, which beats any bookkeeping.
const SMALL: usize = 48;

/// Remembers the values of large terms until the model changes.
#[derive(Default)]
pub struct Evaluator {
    memo: Vec<(u64, u64)>,
    /// Stamps the memo's valid entries, less one. It is never reused.
    version: u64,
    work: Vec<TermId>,
}

impl Evaluator {
    /// To be called when the model has changed, or terms were collected.
    pub fn forget(&mut self) {
        self.version += 1;
    }

    #[inline]
    pub fn value(&mut self, terms: &Terms, model: &[u64], value: Value) -> u64 {
        match value {
            Value::Known(value) => value,
            Value::Term(term) if terms.size(term) <= SMALL => {
                terms.note_visits(terms.size(term) / 4);
                tree(terms, model, term)
            }
            Value::Term(term) => self.large(terms, model, term),
        }
    }

    fn large(&mut self, terms: &Terms, model: &[u64], root: TermId) -> u64 {
        let stamp = self.version + 1;
        self.memo.resize(self.memo.len().max(terms.capacity()), (0, 0));
        self.work.push(root);
        while let Some(&term) = self.work.last() {
            let node = terms.node(term);
            let pending = |term: &TermId| self.memo[term.index()].0 != stamp;
            if !pending(&term) {
                self.work.pop();
            } else if let Some(child) = node.children().find(pending) {
                self.work.push(child);
            } else {
                let value = match node.kind {
                    Kind::Input(input) => model[input.index()],
                    kind => terms.apply(
                        kind,
                        node.operands.map(|operand| match operand {
                            Value::Known(value) => value,
                            Value::Term(child) => self.memo[child.index()].1,
                        }),
                    ),
                };
                self.memo[term.index()] = (stamp, value);
                terms.note_visits(1);
            }
        }
        self.memo[root.index()].1
    }
}

fn tree(terms: &Terms, model: &[u64], term: TermId) -> u64 {
    let node = terms.node(term);
    let operand = |at: usize| match node.operands[at] {
        Value::Known(value) => value,
        Value::Term(child) => match terms.node(child).kind {
            Kind::Input(input) => model[input.index()],
            _ => tree(terms, model, child),
        },
    };
    match node.kind {
        Kind::Input(input) => model[input.index()],
        kind => terms.apply(kind, [operand(0), operand(1), operand(2)]),
    }
}
