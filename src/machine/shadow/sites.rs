//! The instructions of the user's code at which an address of a variable gets its origin.
//!
//! An address that is a constant is the compiler's own business, and has no origin while it stays
//! in the registers of its function. A *site* is where it is indexed, passed on or stored.

use std::ops::{Index, IndexMut, Range};
use std::rc::Rc;

use hashbrown::{HashMap, HashSet};

use super::geometry::{self, Anchor};
use super::objects::{Evidence, Frame, Home, Rivals, Span};
use super::origin::{Claim, Window};
use super::{Meaning, Proof, Tag};
use crate::analysis::{self, Address, Base, Code, Pointers, Purpose, Use};
use crate::isa::{Insn, Reg, Size, sign_extend};
use crate::machine::threaded::Core;
use crate::machine::{Kind, Machine, Module};
use crate::program::Limit;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SiteId(u32);

pub struct Site {
    pub pc: u64,
    pub register: Reg,
    pub home: Home,
    pub evidence: Evidence,
    /// Its object on every path, once that is beyond doubt.
    pub object: Option<Span>,
    /// Relative to the home. Unless it is that object, it holds for the running path alone.
    pub window: Window,
    /// Whether its constant may be no address at all.
    pub is_doubtful: bool,
    /// The claim that was last made here, and its tag.
    latest: Option<(Claim, Tag)>,
}

/// How a register gets its origin.
#[derive(Clone, Copy)]
enum Stamp {
    Site(SiteId),
    /// It holds one of several addresses, so its value says which. The number is that of a [`Choice`].
    ByValue(u32),
}

/// One home in which the value of a register is looked up.
struct Choice {
    home: Home,
    /// Whether the next choice is for the same register.
    has_next: bool,
    /// The offsets that have the same site as the last one had, or have none as well.
    latest: (Span, Option<SiteId>),
}

/// What is to be done at one instruction, besides executing it.
#[derive(Default)]
pub struct Duties {
    pc: u64,
    /// A register, and its offset from the stack pointer at the call.
    frame: Option<(Reg, i64)>,
    access: Option<SiteId>,
    stored: Option<Stamp>,
    passed: Vec<(Reg, Stamp)>,
    /// A bit for each register whose origin is found by its value.
    pub by_value: u64,
    /// Whether it may make room for variables.
    pub grows: bool,
}

impl Duties {
    /// Whether the test of an access against its site is all that there is to do.
    pub fn only_test(&self) -> bool {
        let Self { pc: _, frame: _, access: _, stored, passed, grows, by_value } = self;
        *by_value == 0 && stored.is_none() && passed.is_empty() && !grows
    }
}

#[derive(Clone, Copy)]
pub struct DutyId(u32);

#[derive(Default)]
pub struct Sites {
    pub(super) all: Vec<Site>,
    duties: Vec<Duties>,
    choices: Vec<Choice>,
    by_pc: HashMap<u64, DutyId>,
    /// By instruction, register, object, and whether the value is the start of that.
    by_value: HashMap<(u64, Reg, Span, bool), SiteId>,
    /// The entries of the functions that have been tried, and the instructions that were found.
    seen: HashSet<u64>,
    /// By entry.
    pub frames: HashMap<u64, Rc<Frame>>,
    /// Those whose windows hold for the running path alone.
    loose: Vec<SiteId>,
    /// What an exploration has found out, for the replay of its input.
    pub given: Option<Proof>,
}

impl Index<SiteId> for Sites {
    type Output = Site;

    #[inline(always)]
    fn index(&self, id: SiteId) -> &Site {
        &self.all[id.0 as usize]
    }
}

impl IndexMut<SiteId> for Sites {
    fn index_mut(&mut self, id: SiteId) -> &mut Site {
        &mut self.all[id.0 as usize]
    }
}

impl Sites {
    fn add(&mut self, pc: u64, register: Reg, home: Home, evidence: Evidence) -> SiteId {
        let given = self.given.filter(|it| (it.pc, it.register) == (pc, register.index() as u8));
        let given = given.map(|proof| Span { start: proof.start, size: proof.size });
        let given = given.filter(|&span| home.variable_at(span.start) == Some(span));
        let object = evidence.named.filter(|_| evidence.rivals == Rivals::None).or(given);
        let window = object.map(Window::from).unwrap_or_default();
        let (is_doubtful, latest) = (false, None);
        self.all.push(Site { pc, register, home, evidence, object, window, is_doubtful, latest });
        SiteId(self.all.len() as u32 - 1)
    }

    #[inline(always)]
    pub fn window(&self, site: SiteId) -> Option<Window> {
        Some(self.all.get(site.0 as usize)?.window)
    }

    pub fn prove(&mut self, site: SiteId, object: Span) {
        (self[site].object, self[site].window) = (Some(object), object.into());
    }

    /// Lets accesses to `span` pass until the machine turns to another path.
    pub fn open(&mut self, site: SiteId, span: Span) {
        if self[site].window.size == 0 {
            self.loose.push(site);
        }
        self[site].window = span.into();
    }

    fn duties_at(&mut self, pc: u64) -> &mut Duties {
        let id = *self.by_pc.entry(pc).or_insert_with(|| {
            self.duties.push(Duties { pc, ..Duties::default() });
            DutyId(self.duties.len() as u32 - 1)
        });
        &mut self.duties[id.0 as usize]
    }

    #[inline]
    fn site_by_value(&mut self, pc: u64, register: Reg, choice: usize, at: i64) -> Option<SiteId> {
        if !self.choices[choice].latest.0.contains(at) {
            let home = self.choices[choice].home.clone();
            let evidence = home.of_pointer(at).filter(|evidence| evidence.named.is_some());
            let site = evidence.and_then(|evidence| {
                let key = (pc, register, evidence.named?, evidence.is_start);
                if !self.by_value.contains_key(&key) {
                    let site = self.add(pc, register, home.clone(), evidence);
                    self.by_value.insert(key, site);
                }
                Some(self.by_value[&key])
            });
            self.choices[choice].latest = (home.alike(at), site);
        }
        self.choices[choice].latest.1
    }

    fn choose_among(&mut self, homes: Vec<Home>) -> Option<Stamp> {
        let (first, last) = (self.choices.len(), homes.len().checked_sub(1)?);
        let latest = (Span::between(0..0), None);
        let choice = |(index, home)| Choice { home, has_next: index < last, latest };
        self.choices.extend(homes.into_iter().enumerate().map(choice));
        Some(Stamp::ByValue(first as u32))
    }
}

impl Core {
    pub fn is_indexed(&self, pc: u64) -> bool {
        self.duties_at(pc).is_some_and(|id| self.duties(id).access.is_some())
    }

    pub fn duties_at(&self, pc: u64) -> Option<DutyId> {
        self.shadows.sites.by_pc.get(&pc).copied()
    }

    #[inline(always)]
    pub fn duties(&self, id: DutyId) -> &Duties {
        &self.shadows.sites.duties[id.0 as usize]
    }

    /// The caller has seen to it that the frame's register is concrete.
    #[inline(always)]
    fn base(&self, id: DutyId, home: &Home) -> Option<u64> {
        match home {
            Home::Module(_, bias) => Some(*bias),
            Home::Frame(..) => {
                let (register, offset) = self.duties(id).frame?;
                Some(self.hart.registers[register.index()].wrapping_sub(offset as u64))
            }
        }
    }

    /// The site that the instruction's address comes from, and the base of its home.
    #[inline(always)]
    pub(super) fn indexed_site(&self, id: DutyId) -> Option<(SiteId, u64)> {
        let site = self.duties(id).access?;
        Some((site, self.base(id, &self.shadows.sites[site].home)?))
    }

    #[inline(always)]
    pub fn admits_index(&self, id: DutyId, address: u64, length: u64) -> bool {
        self.indexed_site(id).is_none_or(|(site, base)| {
            self.shadows.sites[site].window.holds(address.wrapping_sub(base), length)
        })
    }

    /// For compiled code to do the same: the window's offset in the table of sites, and its base.
    pub fn indexed_window(&self, id: DutyId) -> Option<(i32, Anchor)> {
        let site = self.duties(id).access?;
        let base = match self.shadows.sites[site].home {
            Home::Module(_, bias) => Anchor::Fixed(bias),
            Home::Frame(..) => self.duties(id).frame.map(|it| Anchor::Frame(it.0, it.1))?,
        };
        Some((site.0 as i32 * geometry::SITE + geometry::SITE_WINDOW, base))
    }

    /// The origin with which `register` is stored.
    #[inline]
    pub fn stored_origin(&mut self, id: DutyId, register: Reg) -> Tag {
        match self.duties(id).stored {
            Some(stamp) => self.stamp(id, register, stamp),
            None => self.hart.tags[register.index()],
        }
    }

    /// Gives their origins to the registers that hold pointers of the program's from here on.
    #[inline]
    pub fn stamp_passed(&mut self, id: DutyId) {
        for index in 0..self.duties(id).passed.len() {
            let (register, stamp) = self.duties(id).passed[index];
            self.hart.tags[register.index()] = self.stamp(id, register, stamp);
        }
    }

    #[inline(always)]
    fn stamp(&mut self, id: DutyId, register: Reg, stamp: Stamp) -> Tag {
        let own = self.hart.tag(register);
        let tag = match stamp {
            _ if own != Tag::NONE => None,
            Stamp::Site(site) => self.claim(id, site),
            Stamp::ByValue(first) => (self.hart.get(register).known())
                .and_then(|value| self.claim_by_value(id, register, value, first as usize)),
        };
        tag.unwrap_or(own)
    }

    /// The origin that `register` would get if it held `value`.
    pub(super) fn origin_by_value(&mut self, id: DutyId, register: Reg, value: u64) -> Option<Tag> {
        let Duties { stored, passed, .. } = self.duties(id);
        let stamp = passed.iter().find(|it| it.0 == register).map(|it| it.1).or(*stored);
        let Stamp::ByValue(first) = stamp? else { return None };
        self.claim_by_value(id, register, value, first as usize)
    }

    fn claim_by_value(
        &mut self,
        id: DutyId,
        register: Reg,
        value: u64,
        index: usize,
    ) -> Option<Tag> {
        let pc = self.duties(id).pc;
        let Choice { ref home, has_next, .. } = self.shadows.sites.choices[index];
        let at = self.base(id, home).map(|base| value.wrapping_sub(base) as i64);
        match at.and_then(|at| self.shadows.sites.site_by_value(pc, register, index, at)) {
            Some(site) => self.claim(id, site),
            None => self.claim_by_value(id, register, value, has_next.then_some(index + 1)?),
        }
    }

    #[inline]
    fn claim(&mut self, id: DutyId, site: SiteId) -> Option<Tag> {
        let home = &self.shadows.sites[site].home;
        let mut claim = Claim { site, base: self.base(id, home)?, depth: 0, return_to: 0 };
        if let Home::Frame(..) = home {
            let frame = self.calls.frame(self.hart.depth).filter(|it| it.sp == claim.base)?;
            (claim.depth, claim.return_to) = (self.hart.depth as u32, frame.return_to);
        }
        let latest = &mut self.shadows.sites[site].latest;
        if latest.is_none_or(|(old, _)| old != claim) {
            *latest = Some((claim, Tag::new(Meaning::Claim(self.shadows.claims.index(claim)))));
        }
        latest.map(|(_, tag)| tag)
    }

    /// The stack pointer is about to be `new`. What that adds to the stack is unwritten.
    #[inline(always)]
    pub fn make_room(&mut self, new: u64) -> Range<u64> {
        let room = new..self.hart.registers[Reg::SP.index()].max(new);
        self.memory.reset(room.clone());
        room
    }

    /// The machine is about to turn to another path.
    #[inline]
    pub fn close_windows(&mut self) {
        let sites = &mut self.shadows.sites;
        while let Some(site) = sites.loose.pop() {
            sites[site].window = sites[site].object.map(Window::from).unwrap_or_default();
        }
    }
}

/// A function under analysis.
struct Subject<'a> {
    machine: &'a mut Machine,
    module: &'a Module,
    extent: Option<Range<u64>>,
    canary: Option<u64>,
    is_optimised: bool,
    /// Without scopes, by offsets from the stack pointer at the call.
    locals: Vec<Span>,
}

impl Code for Subject<'_> {
    fn instruction(&mut self, pc: u64) -> Option<Insn> {
        self.machine.instruction(pc)
    }

    fn starts_function(&self, pc: u64) -> bool {
        self.machine.starts_function(pc)
    }
}

impl analysis::Function for Subject<'_> {
    fn is_bounded(&self) -> bool {
        self.extent.is_some()
    }

    fn is_optimised(&self) -> bool {
        self.is_optimised
    }

    fn holds(&self, pc: u64) -> bool {
        match &self.extent {
            Some(extent) => extent.contains(&pc),
            None => self.machine.modules.is_user_code(pc),
        }
    }

    fn may_be_address(&self, upper: u64) -> bool {
        let segments = &self.module.image.segments;
        let is_near = |range: Range<u64>| {
            range.start < upper.saturating_add(2048) && upper < range.end + 2048
        };
        !self.module.image.relocatable && segments.iter().any(|it| is_near(it.addresses()))
    }

    fn vector_bytes(&self) -> u64 {
        self.machine.vector_bytes
    }

    fn linked_address(&mut self, slot: u64) -> Option<u64> {
        let is_slot = self.module.image.is_offset_table(slot.wrapping_sub(self.module.bias));
        let address = is_slot.then(|| self.constant(slot, Size::Double))??;
        self.machine.modules.containing(address).map(|_| address)
    }

    fn holds_pointer(&mut self, from: Address) -> bool {
        const SAMPLE: i64 = 512;
        let home = Home::Module(self.module.image.clone(), self.module.bias);
        let at = from.at.wrapping_sub(self.module.bias as i64);
        let Some(variable) = home.variable_at(at) else { return false };
        let end = if from.is_exact() { at + 1 } else { variable.end().min(at + SAMPLE) };
        (at..end).step_by(8).any(|at| {
            let word = self.module.image.pointer_at(at as u64);
            word.is_some_and(|word| home.variable_at(word as i64).is_some())
        })
    }

    fn is_canary(&self, address: u64) -> bool {
        self.canary == Some(address)
    }

    fn constant(&mut self, address: u64, size: Size) -> Option<u64> {
        Some(sign_extend(self.machine.contents(address, size).known()?, size.bits()))
    }

    fn is_one_variable(&self, a: Address, b: Address) -> bool {
        if a.base == Base::Frame {
            return self.locals.iter().any(|it| it.contains(a.at) && it.contains(b.at));
        }
        let home = Home::Module(self.module.image.clone(), self.module.bias);
        let [a, b] = [a, b].map(|it| it.at.wrapping_sub(self.module.bias as i64));
        home.variable_at(a).is_some_and(|variable| variable.contains(b))
    }
}

impl Machine {
    /// Finds the sites of the function that the path has come to, the first time that it does.
    pub(in crate::machine) fn survey(&mut self, pc: u64) {
        if self.core.shadows.sites.seen.contains(&pc) || !self.modules.is_user_code(pc) {
            return;
        }
        let Some(module) = self.modules.containing(pc).cloned() else { return };
        let symbol = module.image.symbols.containing(pc - module.bias).filter(|it| it.size > 0);
        let extent = symbol.map(|it| it.address + module.bias..it.address + module.bias + it.size);
        let entry = extent.as_ref().map_or(pc, |extent| extent.start);
        let is_entered = self.proper_return().is_some() && entry == pc;
        if !is_entered || symbol.is_some_and(|it| it.name.contains(".cold")) {
            return;
        }
        self.core.shadows.sites.seen.insert(entry);
        let locals = module.image.locals(entry - module.bias);
        let gp = self.hart().get(Reg::GP).known().filter(|&gp| {
            self.modules.containing(gp).is_some()
                || module.image.symbols.get("__global_pointer$").is_some()
        });
        let is_optimised = locals.is_none_or(|it| it.is_optimised);
        let canary = self.modules.symbol("__stack_chk_guard");
        let mut subject = Subject {
            machine: self,
            module: &module,
            extent,
            canary,
            is_optimised,
            locals: Vec::new(),
        };
        let Some(mut pointers) = Pointers::find(&mut subject, entry, gp) else { return };
        let mut frame = Frame::new(&pointers, locals, module.bias);
        // Where the variables are depends on the prologue, and says which addresses belong together.
        if pointers.uses.iter().any(|it| it.address.is_none() || it.frame_constant().is_some()) {
            subject.locals = match &frame.variables[..] {
                [] => vec![frame.whole],
                variables => variables.iter().map(Span::of).collect(),
            };
            pointers = Pointers::find(&mut subject, entry, gp).unwrap_or(pointers);
            frame = Frame::new(&pointers, locals, module.bias);
        }
        self.add_sites(&module, entry, &pointers, Rc::new(frame));
    }

    fn add_sites(&mut self, module: &Module, entry: u64, pointers: &Pointers, frame: Rc<Frame>) {
        let sites = &mut self.core.shadows.sites;
        let is_new = |pc: u64| pc == entry || !sites.seen.contains(&pc);
        let uses: Vec<&Use> = pointers.uses.iter().filter(|it| is_new(it.pc)).collect();
        // What earlier calls have left in a frame could hide a leak.
        let is_unseen = pointers.writes_first && !self.checks.has(Kind::Leak);
        if pointers.uses_frame && !is_unseen && self.checks.has(Kind::Uninitialized) {
            pointers.growths.iter().for_each(|&pc| sites.duties_at(pc).grows = true);
        }
        sites.seen.extend(&pointers.instructions);
        sites.frames.insert(entry, frame.clone());
        let unbiased = |at: i64| at.wrapping_sub(module.bias as i64);
        let limits = pointers.limits.iter().map(|&it| Limit { value: unbiased(it.value), ..it });
        let limits: Vec<Limit> = limits.collect();
        let has_walk = module.image.has_walk(&limits);
        for used in uses {
            let is_label = used.address.map_or(has_walk, |address| {
                let mut constants = [address.first, address.at].into_iter().map(unbiased);
                address.base != Base::Frame
                    && constants.any(|at| module.image.is_label(at, &limits))
            });
            let Some(stamp) = self.stamp_of(module, &frame, used, is_label) else { continue };
            let duties = self.core.shadows.sites.duties_at(used.pc);
            duties.frame = used.frame;
            if let Stamp::ByValue(_) = stamp {
                duties.by_value |= used.register.bit();
            }
            match (used.purpose, stamp) {
                (Purpose::Access | Purpose::Member, Stamp::Site(site)) => {
                    duties.access = Some(site)
                }
                (Purpose::Access | Purpose::Member, Stamp::ByValue(_)) => {}
                (Purpose::Passed, stamp) => duties.passed.push((used.register, stamp)),
                (Purpose::Stored(_), stamp) => duties.stored = Some(stamp),
            }
        }
    }

    fn stamp_of(
        &mut self,
        module: &Module,
        frame: &Rc<Frame>,
        used: &Use,
        is_label: bool,
    ) -> Option<Stamp> {
        let has_locals = [Kind::StackBufferOverflow, Kind::UseAfterReturn];
        let has_locals = has_locals.into_iter().any(|kind| self.checks.has(kind));
        let own = Home::Frame(frame.clone(), used.pc);
        // What an optimiser spills may be half an address.
        let is_spill = matches!(used.purpose, Purpose::Stored(Some(slot)) if frame.is_optimised && own.variable_at(slot).is_none());
        let globals = |module: &Module| {
            let is_wanted = self.checks.has(Kind::GlobalOverflow) && !is_spill && !is_label;
            (is_wanted && !module.is_system)
                .then(|| Home::Module(module.image.clone(), module.bias))
        };
        let Some(address) = used.address else {
            let homes = [(has_locals && !is_spill).then_some(own), globals(module)];
            return self.core.shadows.sites.choose_among(homes.into_iter().flatten().collect());
        };
        let (home, bias) = match address.base {
            Base::Frame => (has_locals.then_some(own)?, 0),
            _ => {
                let module = self.modules.containing(address.at as u64).unwrap_or(module);
                (globals(module)?, module.bias as i64)
            }
        };
        let [at, first] = [address.at, address.first].map(|it| it.wrapping_sub(bias));
        let evidence = if is_spill {
            let named = Some(frame.whole).filter(|whole| whole.contains(at))?;
            Evidence { constant: at, named: Some(named), is_start: false, rivals: Rivals::None }
        } else if used.purpose == Purpose::Member {
            // An optimiser reaches several globals from one address.
            let named = home.variable_at(first).filter(|it| it.start == first && !it.contains(at));
            let named = Some(named.filter(|_| !frame.is_optimised)?);
            Evidence { constant: first, named, is_start: true, rivals: Rivals::None }
        } else if address.is_exact() {
            home.of_pointer(at)?
        } else {
            home.of_indexed(Address { at, first, ..address }, frame.is_optimised)?
        };
        let is_doubtful = address.base == Base::Absolute;
        if is_doubtful && used.purpose != Purpose::Access && !evidence.is_start {
            return None;
        }
        let sites = &mut self.core.shadows.sites;
        let site = sites.add(used.pc, used.register, home, evidence);
        sites[site].is_doubtful = is_doubtful;
        Some(Stamp::Site(site))
    }
}
