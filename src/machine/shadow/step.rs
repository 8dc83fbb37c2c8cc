//! One instruction with its shadows, on any values.

use super::bounds::Reach;
use super::origin::needs_words;
use super::sites::DutyId;
use super::undefined::{Bits, Undefined};
use super::{Shade, Tag};
use crate::expr::Value;
use crate::isa::{self, Alu, Extension, Format, Insn, Op, Reg, Size, Values, low_mask};
use crate::machine::execute::Flow;
use crate::machine::{Access, Machine, PAGE, Step, Touch};

/// The most pointers that an unknown address chooses among, if their origins are to be kept.
const MOST_ORIGINS: usize = 32;
/// The most values of an unknown pointer that are looked up among the variables.
const MOST_ADDRESSES: u64 = 256;

impl Machine {
    #[inline(never)]
    pub(in crate::machine) fn execute_shadowed(
        &mut self,
        insn: &Insn,
        duties: Option<DutyId>,
    ) -> Step<Flow> {
        let duties = duties.filter(|_| self.hart().symbolic & Reg::SP.bit() == 0);
        if let Some(duties) = duties {
            self.core.stamp_passed(duties);
            self.stamp_unknown(duties);
        }
        let shade = match insn.op {
            Op::Alu(op) => self.compute(insn, op, self.bits(insn.rs2), duties)?,
            Op::AluImm(op) => {
                let constant =
                    Bits { value: Value::Known(insn.imm as u64), unwritten: Value::ZERO };
                self.compute(insn, op, constant, duties)?
            }
            Op::Load(size, extension) => return self.load_shadowed(insn, size, extension, duties),
            Op::Store(size) => return self.store_shadowed(insn, size, duties),
            Op::Vector(vector) => return self.vector(insn, vector, duties).map(|()| Flow::Next),
            Op::Branch(cond) if self.is_blurred(insn) => {
                let [a, b] = [insn.rs1, insn.rs2].map(|register| self.bits(register));
                let open = isa::condition(&mut Undefined(&mut self.solver.terms), cond, a, b);
                if self.can_be_set(open.unwritten)?
                    && !(self.is_optimised() && self.acts_alike()?)
                {
                    return Err(self.unwritten(self.blur_among(insn), "decides a branch").into());
                }
                Shade::PLAIN
            }
            Op::Jal | Op::Jalr => {
                self.check_register(insn.rs1, "decides a jump")?;
                Shade::PLAIN
            }
            Op::LoadReserved(size) | Op::StoreConditional(size) | Op::Amo(_, size) => {
                self.check_address(insn, size, Access::Write, None)?;
                Shade::PLAIN
            }
            Op::Float(op, format, _) if self.is_blurred(insn) => {
                let operands = [insn.rs1, insn.rs2, insn.rs3].map(|register| self.bits(register));
                let domain = &mut Undefined(&mut self.solver.terms);
                let exact = isa::float_bits(domain, op, format, operands).map(|it| it.0.unwritten);
                let unwritten = exact.unwrap_or_else(|| {
                    let is_boxed = |register: Reg| register.is_float() && format == Format::Single;
                    let any =
                        operands.iter().fold(Value::ZERO, |any, it| domain.or(any, it.unwritten));
                    let all = domain.all_if_any(any);
                    if is_boxed(insn.rd) { domain.0.extract(all, 0, 32) } else { all }
                });
                Shade { origin: Tag::NONE, unwritten, ..self.blur_among(insn) }
            }
            _ => Shade::PLAIN,
        };
        let flow = self.execute(insn)?;
        if shade != Shade::PLAIN {
            self.set_shade(insn.rd, shade);
        }
        Ok(flow)
    }

    /// After a merge, or a load from a table, a register may hold any of a few addresses.
    fn stamp_unknown(&mut self, duties: DutyId) {
        let unknown = self.core.duties(duties).by_value & self.hart().symbolic;
        for register in Reg::all().filter(|register| unknown & register.bit() != 0) {
            let value = self.hart().get(register);
            let is_small = self.solver.terms.range(value).high < PAGE;
            if is_small || self.hart().tag(register) != Tag::NONE {
                continue;
            }
            let addresses = self.solver.candidates(value, MOST_ADDRESSES).unwrap_or_default();
            let shade = |&at: &u64| {
                let origin = self.core.origin_by_value(duties, register, at).unwrap_or_default();
                Shade { origin, ..Shade::PLAIN }
            };
            let shades = addresses.iter().map(shade).collect();
            let shade = self.choose_shade(value, &addresses, shades);
            self.set_shade(register, shade);
        }
    }

    pub(super) fn bits(&self, register: Reg) -> Bits {
        Bits { value: self.hart().get(register), unwritten: self.shade(register).unwritten }
    }

    fn is_blurred(&self, insn: &Insn) -> bool {
        self.hart().blurred & (insn.rs1.bit() | insn.rs2.bit() | insn.rs3.bit()) != 0
    }

    /// The shade of the operand that is the most surely unwritten.
    fn blur_among(&self, insn: &Insn) -> Shade {
        let shades = [insn.rs3, insn.rs2, insn.rs1].map(|register| self.shade(register));
        let sureness = |it: &Shade| it.unwritten.known().map_or(1, |mask| 2 * mask.count_ones());
        shades.into_iter().max_by_key(sureness).unwrap_or(Shade::PLAIN)
    }

    fn compute(&mut self, insn: &Insn, op: Alu, b: Bits, duties: Option<DutyId>) -> Step<Shade> {
        let tags = [insn.rs1, insn.rs2].map(|register| self.hart().tag(register));
        if tags == [Tag::NONE; 2] && duties.is_none() {
            return Ok(Shade::PLAIN);
        }
        let (a, mut shade) = (self.bits(insn.rs1), Shade::PLAIN);
        if self.is_blurred(insn) {
            if let Some(bits) = op.divisor_bits() {
                let mask = self.solver.terms.extract(b.unwritten, 0, bits);
                self.check_mask(mask, self.shade(insn.rs2), "is a divisor")?;
            }
            // An operation of a register with itself may have a result that is certain.
            let cancels = insn.rs1 == insn.rs2 && matches!(op, Alu::Xor | Alu::Sub | Alu::SubW);
            let result = isa::alu(&mut Undefined(&mut self.solver.terms), op, a, b);
            let unwritten = if cancels { Value::ZERO } else { result.unwritten };
            shade = Shade { unwritten, ..self.blur_among(insn) };
        }
        let origins = [insn.rs1, insn.rs2].map(|register| self.shade(register).origin);
        shade.origin = match origins {
            [Tag::NONE, Tag::NONE] => Tag::NONE,
            _ => {
                let words = [a, b]
                    .map(|it| if needs_words(op) { self.solver.example(it.value) } else { 0 });
                self.core.shadows.derive(op, origins, words)
            }
        };
        if duties.is_some_and(|duties| self.core.duties(duties).grows)
            && let Value::Known(new) = isa::alu(&mut self.solver.terms, op, a.value, b.value)
        {
            let room = self.core.make_room(new);
            self.footprint.note(|| Touch::Wrote(room));
        }
        Ok(shade)
    }

    fn check_address(
        &mut self,
        insn: &Insn,
        size: Size,
        access: Access,
        duties: Option<DutyId>,
    ) -> Step<Value> {
        self.check_register(insn.rs1, "decides an address")?;
        let address = self.solver.terms.offset(self.core.hart.get(insn.rs1), insn.imm as u64);
        let site = duties.and_then(|duties| self.core.indexed_site(duties));
        let has_origin = self.hart().tags[insn.rs1.index()] != Tag::NONE;
        let is_admitted = |at| self.core.admits(self.hart().tag(insn.rs1), at, size).is_some();
        if has_origin && !self.footprint.is_on && address.known().is_some_and(is_admitted) {
            return Ok(address);
        }
        if has_origin || site.is_some() {
            let low = low_mask(size as u32);
            let is_aligned = self.solver.terms.range(address).zeros & low == low;
            let has_slack =
                access == Access::Read && size >= Size::Word && is_aligned && self.is_optimised();
            let reach = Reach { address, length: Value::Known(size.bytes()), access, has_slack };
            match site.filter(|_| !has_origin) {
                Some((site, base)) => self.check_site(site, base, reach)?,
                None => {
                    let origin = self.check_origin(self.hart().tag(insn.rs1), reach)?;
                    self.core.hart.set_tag(insn.rs1, origin);
                }
            }
        }
        self.unmerge(address)
    }

    fn is_optimised(&self) -> bool {
        let entry = self.modules.function(self.hart().pc);
        entry
            .and_then(|it| self.core.shadows.sites.frames.get(&it))
            .is_none_or(|it| it.is_optimised)
    }

    fn load_shadowed(
        &mut self,
        insn: &Insn,
        size: Size,
        extension: Extension,
        duties: Option<DutyId>,
    ) -> Step<Flow> {
        let address = self.check_address(insn, size, Access::Read, duties)?;
        let (value, shade) = self.load_with_shade(address, size)?;
        let bits = Bits { value, unwritten: shade.unwritten };
        let Bits { value, unwritten } = match shade.unwritten {
            Value::ZERO => {
                Bits { value: isa::extend(&mut self.solver.terms, value, size, extension), ..bits }
            }
            _ => isa::extend(&mut Undefined(&mut self.solver.terms), bits, size, extension),
        };
        self.core.hart.set(insn.rd, value);
        self.set_shade(insn.rd, Shade { unwritten, ..shade });
        Ok(Flow::Next)
    }

    #[inline]
    pub(super) fn load_with_shade(&mut self, address: Value, size: Size) -> Step<(Value, Shade)> {
        if let Value::Known(at) = address {
            return Ok((self.load(address, size)?, self.loaded_shade(at, size)));
        }
        let places = self.places_to_load(address, size)?;
        Ok((self.gather(address, &places, size), self.gather_shades(address, &places, size)))
    }

    fn gather_shades(&mut self, address: Value, places: &[u64], size: Size) -> Shade {
        let shades = places.iter().map(|&at| self.loaded_shade(at, size)).collect();
        self.choose_shade(address, places, shades)
    }

    /// The one of `shades` that goes with the value of `address`, which is among `places`.
    fn choose_shade(&mut self, address: Value, places: &[u64], mut shades: Vec<Shade>) -> Shade {
        if shades.windows(2).filter(|pair| pair[0].origin != pair[1].origin).count() >= MOST_ORIGINS
        {
            shades.iter_mut().for_each(|shade| shade.origin = Tag::NONE);
        }
        // Neighbours are mostly alike, so one comparison serves for each run of them.
        let first = shades.first().copied().unwrap_or(Shade::PLAIN);
        let (mut result, mut previous) = (first, first);
        for (&at, shade) in places.iter().zip(shades) {
            if (shade.origin, shade.unwritten) != (previous.origin, previous.unwritten) {
                let is_before =
                    self.solver.terms.binary(isa::BinaryOp::ULess, address, Value::Known(at));
                (result, previous) = (self.select_shade(is_before, result, shade), shade);
            }
        }
        result
    }

    fn store_shadowed(&mut self, insn: &Insn, size: Size, duties: Option<DutyId>) -> Step<Flow> {
        let address = self.check_address(insn, size, Access::Write, duties)?;
        let value = self.hart().get(insn.rs2);
        let mut shade = self.shade(insn.rs2);
        if let Some(duties) = duties.filter(|_| shade == Shade::PLAIN) {
            shade.origin = self.core.stored_origin(duties, insn.rs2);
        }
        self.store_with_shade(address, size, value, shade).map(|()| Flow::Next)
    }

    #[inline]
    pub(super) fn store_with_shade(
        &mut self,
        address: Value,
        size: Size,
        value: Value,
        shade: Shade,
    ) -> Step {
        if let Value::Known(at) = address {
            self.store(address, size, value)?;
            self.set_shade_at(at, size.bytes(), shade);
            return Ok(());
        }
        let places = self.targets(address, size, Access::Write)?;
        for &at in &places {
            let (here, old) = (self.is_at(address, at, &places), self.shade_at(at, size.bytes()));
            self.poke_if(here, at, size, value);
            let new = self.select_shade(here, shade, old);
            self.set_shade_at(at, size.bytes(), new);
        }
        Ok(())
    }
}
