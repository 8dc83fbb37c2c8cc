//! The values of terms under many assignments at once.
//!
//! Enumerating a small domain evaluates the same terms over and over. Laid out as a list of steps
//! over columns, each step is one tight loop that the compiler can vectorise.

use hashbrown::HashMap;

use super::{Kind, TermId, Terms, Value};
use crate::isa::BinaryOp::*;

/// How many assignments one run evaluates.
pub const LANES: usize = 64;

type Column = [u64; LANES];

pub struct Circuit {
    /// The variables come first, then constants and steps as they were met.
    columns: Vec<Column>,
    steps: Vec<(Kind, [usize; 3], usize)>,
    outputs: Vec<usize>,
    hard_steps: usize,
}

/// A product with a constant of few bits, such as 10, is only a few sums.
fn is_hard(kind: Kind, operands: [Value; 3]) -> bool {
    let is_sparse = |operand: &Value| operand.known().is_some_and(|it| it.count_ones() <= 3);
    match kind {
        Kind::Binary(Mul) => !operands[..2].iter().any(is_sparse),
        Kind::Binary(MulHigh | MulHighUnsigned | UDiv | URem | SDiv | SRem) => true,
        Kind::Float(operation) => operation.op.rounds(),
        _ => false,
    }
}

impl Circuit {
    /// Computes `outputs` from `variables`, which may be any terms. Other inputs keep their value
    /// in `model`.
    pub fn new(terms: &Terms, outputs: &[Value], variables: &[TermId], model: &[u64]) -> Self {
        let mut columns = vec![[0; LANES]; variables.len()];
        let mut places: HashMap<Value, usize> =
            variables.iter().enumerate().map(|(at, &term)| (Value::Term(term), at)).collect();
        let mut place = |value: Value| {
            *places.entry(value).or_insert_with(|| {
                let input = value.term().and_then(|term| terms.as_input(term));
                let fill = input.map(|input| model[input.index()]).or(value.known());
                columns.push([fill.unwrap_or(0); LANES]);
                columns.len() - 1
            })
        };
        let roots = outputs.iter().filter_map(|output| output.term());
        let is_leaf = |term| variables.contains(&term) || terms.as_input(term).is_some();
        let mut hard_steps = 0;
        let steps = (terms.postorder(roots, is_leaf).into_iter())
            .map(|term| {
                let node = terms.node(term);
                hard_steps += usize::from(is_hard(node.kind, node.operands));
                (node.kind, node.operands.map(&mut place), place(Value::Term(term)))
            })
            .collect();
        let outputs = outputs.iter().copied().map(place).collect();
        Self { columns, steps, outputs, hard_steps }
    }

    pub fn steps(&self) -> usize {
        self.steps.len()
    }

    /// How many steps multiply or divide, which is what a SAT solver finds hardest.
    pub fn hard_steps(&self) -> usize {
        self.hard_steps
    }

    pub fn variable(&mut self, index: usize) -> &mut Column {
        &mut self.columns[index]
    }

    pub fn output(&self, index: usize) -> &Column {
        &self.columns[self.outputs[index]]
    }

    pub fn run(&mut self, terms: &Terms) {
        for &(kind, operands, result) in &self.steps {
            // A step's column is made after those of its operands.
            let (earlier, later) = self.columns.split_at_mut(result);
            let [a, b, c] = operands.map(|at| &earlier[at]);
            let out = &mut later[0];
            macro_rules! lanes {
                ($kind:expr) => {
                    for lane in 0..LANES {
                        out[lane] = terms.apply($kind, [a[lane], b[lane], c[lane]]);
                    }
                };
            }
            // Naming the common operations lets each of their loops be compiled on its own.
            match kind {
                Kind::Binary(Add) => lanes!(Kind::Binary(Add)),
                Kind::Binary(Sub) => lanes!(Kind::Binary(Sub)),
                Kind::Binary(Mul) => lanes!(Kind::Binary(Mul)),
                Kind::Binary(And) => lanes!(Kind::Binary(And)),
                Kind::Binary(Or) => lanes!(Kind::Binary(Or)),
                Kind::Binary(Xor) => lanes!(Kind::Binary(Xor)),
                Kind::Binary(Eq) => lanes!(Kind::Binary(Eq)),
                Kind::Binary(ULess) => lanes!(Kind::Binary(ULess)),
                Kind::Extract { low, bits } => lanes!(Kind::Extract { low, bits }),
                Kind::SignExtend(bits) => lanes!(Kind::SignExtend(bits)),
                _ => lanes!(kind),
            }
        }
    }
}
