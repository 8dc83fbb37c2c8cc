//! The path condition in SMT-LIB 2. Every term is a 64-bit vector, as it is here.

use hashbrown::HashMap;

use super::Solver;
use crate::expr::{Domain, Kind, TermId, Value};
use crate::isa::{BinaryOp, low_mask};

fn constant(value: u64) -> String {
    format!("#x{value:016x}")
}

/// Where SMT-LIB differs from RISC-V, in shifts and in signed division by zero, that is spelt out.
fn binary(op: BinaryOp, a: &str, b: &str) -> String {
    let [zero, one, ones, six_bits] = [0, 1, u64::MAX, 63].map(constant);
    let plain = |name: &str| format!("({name} {a} {b})");
    let shift = |name: &str| format!("({name} {a} (bvand {b} {six_bits}))");
    let test = |name: &str| format!("(ite ({name} {a} {b}) {one} {zero})");
    let high =
        |how: &str| format!("((_ extract 127 64) (bvmul ((_ {how} 64) {a}) ((_ {how} 64) {b})))");
    match op {
        BinaryOp::Add => plain("bvadd"),
        BinaryOp::Sub => plain("bvsub"),
        BinaryOp::Mul => plain("bvmul"),
        BinaryOp::MulHigh => high("sign_extend"),
        BinaryOp::MulHighUnsigned => high("zero_extend"),
        BinaryOp::UDiv => plain("bvudiv"),
        BinaryOp::URem => plain("bvurem"),
        BinaryOp::SDiv => format!("(ite (= {b} {zero}) {ones} {})", plain("bvsdiv")),
        BinaryOp::SRem => plain("bvsrem"),
        BinaryOp::And => plain("bvand"),
        BinaryOp::Or => plain("bvor"),
        BinaryOp::Xor => plain("bvxor"),
        BinaryOp::Shl => shift("bvshl"),
        BinaryOp::LShr => shift("bvlshr"),
        BinaryOp::AShr => shift("bvashr"),
        BinaryOp::Eq => test("="),
        BinaryOp::ULess => test("bvult"),
        BinaryOp::SLess => test("bvslt"),
    }
}

/// The entry at `index`, for the table's part that starts at `first`.
fn lookup(index: &str, entries: &[u64], first: u64) -> String {
    if entries.iter().all(|&entry| entry == entries[0]) {
        return constant(entries[0]);
    }
    let (low, high) = entries.split_at(entries.len() / 2);
    let middle = first + low.len() as u64;
    let (low, high) = (lookup(index, low, first), lookup(index, high, middle));
    format!("(ite (bvult {index} {}) {low} {high})", constant(middle))
}

fn declaration(name: &str, Domain { low, high, step }: Domain) -> String {
    let distance = format!("(bvsub {name} {})", constant(low));
    let length = constant(high.wrapping_sub(low));
    let mut text =
        format!("(declare-fun {name} () (_ BitVec 64))\n(assert (bvule {distance} {length}))\n");
    if step > 1 {
        text += &format!("(assert (= (bvurem {distance} {}) {}))\n", constant(step), constant(0));
    }
    text
}

fn symbol(value: Value, names: &HashMap<TermId, String>) -> String {
    match value {
        Value::Known(value) => constant(value),
        Value::Term(term) => names[&term].clone(),
    }
}

impl Solver {
    /// Every term that the path's condition has in it.
    pub fn constrained(&self) -> Vec<TermId> {
        self.terms.postorder(self.facts.path.iter().map(|literal| literal.term), |_| false)
    }

    /// `inputs` has a symbol for each input.
    pub fn smtlib(&mut self, inputs: &[(TermId, String)]) -> String {
        let (terms, path, zero) = (&mut self.terms, &self.facts.path, constant(0));
        let conditions = terms.without_floats(&Vec::from_iter(path.iter().map(|it| it.term)));
        let mut names: HashMap<TermId, String> = inputs.iter().cloned().collect();
        let mut text = "(set-option :produce-models true)\n(set-logic QF_BV)\n".to_owned();
        for term in terms.postorder(conditions.iter().filter_map(|it| it.term()), |_| false) {
            let (node, count) = (terms.node(term), names.len());
            let name = names.entry(term).or_insert_with(|| format!("t{count}")).clone();
            let [a, b, c] = node.operands.map(|operand| symbol(operand, &names));
            let body = match node.kind {
                Kind::Input(input) => {
                    text += &declaration(&name, terms.domain(input));
                    continue;
                }
                Kind::Binary(op) => binary(op, &a, &b),
                Kind::Extract { low, bits } => {
                    format!(
                        "(bvand (bvlshr {a} {}) {})",
                        constant(low.into()),
                        constant(low_mask(bits))
                    )
                }
                Kind::SignExtend(bits) => {
                    format!("((_ sign_extend {}) ((_ extract {} 0) {a}))", 64 - bits, bits - 1)
                }
                Kind::Concat(bits) => format!("(bvor (bvshl {a} {}) {b})", constant(bits.into())),
                Kind::Select => format!("(ite (= {a} {zero}) {c} {b})"),
                Kind::Lookup(table) => lookup(&a, &[terms.table(table), &[0]].concat(), 0),
                Kind::Float(_) | Kind::FloatFlags(_) => unreachable!("they have been encoded"),
                Kind::Lazy => unreachable!("skipped code is recovered before anything is assumed"),
            };
            text += &format!("(define-fun {name} () (_ BitVec 64) {body})\n");
        }
        for (literal, condition) in path.iter().zip(conditions) {
            let relation = if literal.holds { "distinct" } else { "=" };
            text += &format!("(assert ({relation} {} {zero}))\n", symbol(condition, &names));
        }
        text + "(check-sat)\n"
    }
}
