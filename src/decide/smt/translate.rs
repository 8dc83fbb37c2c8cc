//! Terms as Boolector's bit-vectors, each only as wide as its range needs.

use std::rc::Rc;

use boolector::Btor;
use hashbrown::HashMap;

use super::interrupt;
use crate::decide::Literal;
use crate::expr::{Domain, Kind, Node, Range, TermId, Terms, Value};
use crate::isa::{BinaryOp, low_mask, sign_extend};

type Bits = boolector::BV<Rc<Btor>>;

/// A 64-bit word, of which only the low bits are spelt out.
#[derive(Clone)]
pub struct Word {
    bits: Bits,
    width: u32,
    signed: bool,
}

/// The fewest bits that hold the range, and whether the rest are copies of the top one.
fn shape(range: Range) -> (u32, bool) {
    let (unsigned, signed) = (range.unsigned_bits().max(1), range.signed_bits());
    (unsigned.min(signed), signed < unsigned)
}

fn resize(bits: &Bits, width: u32, signed: bool) -> Bits {
    match bits.get_width() {
        now if now == width => bits.clone(),
        now if now > width => bits.slice(width - 1, 0),
        now if signed => bits.sext(width - now),
        now => bits.uext(width - now),
    }
}

impl Word {
    /// The low `width` bits, of at most 64.
    fn low(&self, width: u32) -> Bits {
        resize(&self.bits, width, self.signed)
    }

    /// The width at which the word is right when read as unsigned.
    fn unsigned_width(&self) -> u32 {
        if self.signed { 64 } else { self.width }
    }

    fn signed_width(&self) -> u32 {
        if self.signed { self.width } else { (self.width + 1).min(64) }
    }

    /// The word's value in the last model.
    pub fn solution(&self) -> u64 {
        let bits = self.bits.get_a_solution().disambiguate().as_u64().expect("at most 64 bits");
        if self.signed { sign_extend(bits, self.width) } else { bits }
    }
}

pub struct Translator {
    pub btor: Rc<Btor>,
    words: HashMap<Value, Word>,
}

impl Translator {
    pub fn new(btor: Rc<Btor>) -> Self {
        Self { btor, words: HashMap::new() }
    }

    pub fn len(&self) -> usize {
        self.words.len()
    }

    pub fn literal(&mut self, terms: &mut Terms, literal: Literal) -> Option<Bits> {
        let bit = self.word(terms, literal.term)?.low(1);
        Some(if literal.holds { bit } else { bit.not() })
    }

    /// None if the question is given up first.
    pub fn word(&mut self, terms: &mut Terms, root: TermId) -> Option<Word> {
        for term in terms.postorder([root], |term| self.words.contains_key(&Value::Term(term))) {
            if interrupt::gives_up() {
                return None;
            }
            let (width, signed) = shape(terms.range(Value::Term(term)));
            let node = *terms.node(term);
            let bits = match terms.encoded(node) {
                Some(Value::Term(circuit)) => self.word(terms, circuit)?.low(width),
                Some(Value::Known(constant)) => self.constant(constant, width),
                None => self.node(terms, &node, width),
            };
            self.words.insert(Value::Term(term), Word { bits, width, signed });
        }
        Some(self.words[&Value::Term(root)].clone())
    }

    fn constant(&self, value: u64, width: u32) -> Bits {
        Bits::from_u64(self.btor.clone(), value & low_mask(width), width)
    }

    /// An operand, which is a constant or was translated before.
    fn operand(&mut self, value: Value) -> Word {
        if let Some(word) = self.words.get(&value) {
            return word.clone();
        }
        let constant = value.known().expect("operands are translated first");
        let (width, signed) = shape(Range::exactly(constant));
        let word = Word { bits: self.constant(constant, width), width, signed };
        self.words.insert(value, word.clone());
        word
    }

    /// The low `width` bits of `node`.
    fn node(&mut self, terms: &Terms, node: &Node, width: u32) -> Bits {
        let [a, b, c] = node.operands.map(|operand| self.operand(operand));
        match node.kind {
            Kind::Input(input) => self.input(terms.domain(input), width),
            Kind::Binary(op) => self.binary(op, &a, &b, width),
            Kind::Extract { low, bits } => {
                resize(&a.low(low + bits).slice(low + bits - 1, low), width, false)
            }
            Kind::SignExtend(bits) => resize(&a.low(bits), width, true),
            Kind::Concat(bits) if width <= bits => b.low(width),
            Kind::Concat(bits) => a.low(width - bits).concat(&b.low(bits)),
            Kind::Select => a.low(1).cond_bv(&b.low(width), &c.low(width)),
            Kind::Float(_) | Kind::FloatFlags(_) => unreachable!("they are encoded first"),
            Kind::Lazy => unreachable!("skipped code is recovered before the solver is asked"),
            Kind::Lookup(table) => self.lookup(&a, terms.table(table), width),
        }
    }

    /// A variable. Its domain holds on every path, so it is asserted for good.
    fn input(&self, Domain { low, high, step }: Domain, width: u32) -> Bits {
        let bits = Bits::new(self.btor.clone(), width, None);
        let length = high.wrapping_sub(low);
        let distance = bits.sub(&self.constant(low, width));
        if length < low_mask(width) {
            distance.ulte(&self.constant(length, width)).assert();
        }
        if step > 1 && length > 0 {
            distance.urem(&self.constant(step, width)).redor().not().assert();
        }
        bits
    }

    fn binary(&self, op: BinaryOp, a: &Word, b: &Word, width: u32) -> Bits {
        let at = |width: u32, op: fn(&Bits, &Bits) -> Bits| op(&a.low(width), &b.low(width));
        let unsigned = a.unsigned_width().max(b.unsigned_width());
        let signed = a.signed_width().max(b.signed_width());
        // Both kinds of extension preserve the unsigned order.
        let common = if a.signed || b.signed { signed } else { unsigned };
        let high_half = |signed: bool| {
            let [a, b] = [a, b].map(|word| resize(&word.low(64), 128, signed));
            a.mul(&b).slice(63 + width, 64)
        };
        let shift = |op: fn(&Bits, &Bits) -> Bits| {
            resize(&op(&a.low(64), &b.low(6).uext(58)), width, false)
        };
        let unless_by_zero = |result: Bits, is_signed: bool, by_zero: Bits| {
            b.bits.redor().cond_bv(&resize(&result, width, is_signed), &by_zero)
        };
        // One more bit holds the quotient of the least number by -1.
        let roomy = (signed + 1).min(64);
        let ones = || self.constant(u64::MAX, width);
        match op {
            BinaryOp::Add => at(width, Bits::add),
            BinaryOp::Sub => at(width, Bits::sub),
            BinaryOp::Mul => at(width, Bits::mul),
            BinaryOp::And => at(width, Bits::and),
            BinaryOp::Or => at(width, Bits::or),
            BinaryOp::Xor => at(width, Bits::xor),
            BinaryOp::MulHigh => high_half(true),
            BinaryOp::MulHighUnsigned => high_half(false),
            BinaryOp::UDiv => unless_by_zero(at(unsigned, Bits::udiv), false, ones()),
            BinaryOp::URem => unless_by_zero(at(unsigned, Bits::urem), false, a.low(width)),
            BinaryOp::SDiv => unless_by_zero(at(roomy, Bits::sdiv), true, ones()),
            BinaryOp::SRem => unless_by_zero(at(roomy, Bits::srem), true, a.low(width)),
            BinaryOp::Shl => shift(Bits::sll),
            BinaryOp::LShr => shift(Bits::srl),
            BinaryOp::AShr => shift(Bits::sra),
            BinaryOp::Eq => at(common, Bits::_eq),
            BinaryOp::ULess => at(common, Bits::ult),
            BinaryOp::SLess => at(signed, Bits::slt),
        }
    }

    /// A tree of multiplexers over the bits of the index. Boolector's arrays are slower.
    fn lookup(&self, index: &Word, entries: &[u64], width: u32) -> Bits {
        let depth = entries.len().next_power_of_two().ilog2();
        let index = index.low(64);
        let tree = self.multiplexer(&index, entries, depth, width);
        index.slice(63, depth).redor().cond_bv(&self.constant(0, width), &tree)
    }

    fn multiplexer(&self, index: &Bits, entries: &[u64], depth: u32, width: u32) -> Bits {
        let first = entries.first().copied().unwrap_or(0);
        let is_padded = entries.len() < 1 << depth;
        if entries.iter().all(|&entry| entry == first) && (first == 0 || !is_padded) {
            return self.constant(first, width);
        }
        let (low, high) = entries.split_at(entries.len().min(1 << (depth - 1)));
        let [low, high] = [low, high].map(|half| self.multiplexer(index, half, depth - 1, width));
        index.slice(depth - 1, depth - 1).cond_bv(&high, &low)
    }
}
