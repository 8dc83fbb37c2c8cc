//! Code for x86-64 with AVX, FMA and BMI2.
//!
//! | Host registers | Hold |
//! |---|---|
//! | `rbp` | The [`Core`] |
//! | `r14` | The fuel |
//! | `r13`, `r15` | The special registers and the route, if the unit [keeps](Extras) them |
//! | `rax`, `rcx`, `rdx` | Scratch |
//! | The other eight to ten | The unit's busiest guest registers. The rest stay in the hart. |
//!
//! One assignment holds for the whole unit, so a jump, call or return moves no register, and every
//! exit shares one epilogue.

#![expect(clippy::useless_conversion, reason = "`dynasm!` converts each register's number")]

macro_rules! x64 {
    ($emitter:ident $($lines:tt)*) => {{
        #[allow(unused_imports)]
        use dynasmrt::{DynasmApi, DynasmLabelApi};
        dynasmrt::dynasm!($emitter.code ; .arch x64 $($lines)*)
    }};
}

/// `op to, from`, where a wide constant goes through `rcx`.
macro_rules! operate {
    ($emitter:ident, $op:ident, $to:expr, $from:expr) => {{
        let (to, from): (u8, Place) = ($to, $from);
        match from {
            Place::Field(field) => x64!($emitter ; $op Rq(to), QWORD [rbp + field]),
            Place::Constant(word) if is_narrow(word) => x64!($emitter ; $op Rq(to), word as i32),
            _ => {
                let from = $emitter.in_host(from, RCX);
                x64!($emitter ; $op Rq(to), Rq(from));
            }
        }
    }};
}

/// The offset of a field from `rbp`.
macro_rules! field {
    ($($path:ident).+) => {
        std::mem::offset_of!(crate::machine::threaded::Core, $($path).+) as i32
    };
}

mod arithmetic;
mod control;
mod float;
mod groups;
mod memory;
mod registers;
mod routines;
mod shadows;

pub use float::guest_flags;

use dynasmrt::x64::X64Relocation;
use dynasmrt::{DynamicLabel as Label, DynasmApi, VecAssembler};
use hashbrown::HashMap;

use super::region::{Extras, Piece, Region};
use super::unit::{Assembly, Target};
use crate::isa::{Insn, Op, Reg};
use crate::machine::strings::Cells;
use crate::machine::threaded::{Core, Kind};
use registers::{Place, RAX, RCX, RDX, is_narrow, slot};
use routines::Routines;

const DEPTH: i32 = field!(hart.depth);
const FRAMES: i32 = field!(context.frames);

pub fn is_host() -> bool {
    cfg_select! {
        target_arch = "x86_64" => {
            is_x86_feature_detected!("avx")
                && is_x86_feature_detected!("fma")
                && is_x86_feature_detected!("bmi2")
        }
        _ => { false }
    }
}

/// What is known at a point of a piece.
#[derive(Default)]
struct Known {
    /// The registers that are neither symbolic nor blurred.
    plain: u64,
    /// Those that have no tag.
    untagged: u64,
    is_floating: bool,
    groups: groups::Groups,
}

type Aside<'a> = Box<dyn FnOnce(&mut Emitter<'a>) + 'a>;

struct Emitter<'a> {
    code: VecAssembler<X64Relocation>,
    region: &'a Region<'a>,
    extras: Extras,
    core: &'a Core,
    homes: [Option<u8>; 64],
    /// By the first entry of each piece.
    heads: HashMap<usize, Label>,
    /// The entry being translated, and the end of its piece.
    at: usize,
    end: usize,
    /// The first entry of the piece that is laid out next.
    following: Option<usize>,
    known: Known,
    exits: Vec<(usize, Label)>,
    /// What is seldom run, and so laid out after all the pieces.
    asides: Vec<Aside<'a>>,
    routines: Routines,
    targets: Vec<Target>,
}

pub fn assemble(region: &Region, core: &Core) -> Assembly {
    let mut emitter = Emitter::new(region, core);
    emitter.prologue();
    let mut offsets = Vec::with_capacity(region.pieces.len());
    for (index, piece) in region.pieces.iter().enumerate() {
        emitter.following = region.pieces.get(index + 1).map(|next| next.entries.start);
        offsets.push(emitter.code.offset().0);
        emitter.piece(piece);
    }
    for aside in std::mem::take(&mut emitter.asides) {
        aside(&mut emitter);
    }
    emitter.routines();
    let Emitter { code, targets, .. } = emitter;
    Assembly { bytes: code.finalize().expect("every label is defined"), offsets, targets }
}

impl<'a> Emitter<'a> {
    fn new(region: &'a Region<'a>, core: &'a Core) -> Self {
        let mut code = VecAssembler::new(0);
        let head = |piece: &Piece| (piece.entries.start, code.new_dynamic_label());
        Self {
            region,
            extras: region.extras,
            core,
            homes: registers::homes(region),
            heads: region.pieces.iter().map(head).collect(),
            at: 0,
            end: 0,
            following: None,
            known: Known::default(),
            exits: Vec::new(),
            asides: Vec::new(),
            routines: Routines::new(|| code.new_dynamic_label()),
            targets: vec![Target::EMPTY; (4 * region.pieces.len() + 1).next_power_of_two()],
            code,
        }
    }

    fn piece(&mut self, piece: &Piece) {
        let head = self.heads[&piece.entries.start];
        let plain = if self.extras.has_specials { Reg::ZERO.bit() } else { u64::MAX };
        self.known = Known { plain, untagged: Reg::ZERO.bit(), ..Known::default() };
        self.end = piece.entries.end;
        x64!(self ; =>head);
        for at in piece.entries.clone() {
            self.at = at;
            match self.region.instruction(at) {
                _ if self.region.is_deferred(at) => self.leave(),
                Some(insn) => {
                    if !self.do_duties() {
                        self.instruction(insn);
                    }
                }
                None => self.fall_through(),
            }
        }
    }

    /// Leaves if the operands may be addresses of two [`Cells`].
    fn look_for_cells(&mut self, insn: Insn) {
        let which = self.region.code.threaded.kind(self.at).may_relate();
        for (register, counts) in [insn.rs1, insn.rs2].into_iter().zip(which) {
            if counts && register != Reg::ZERO {
                let exit = self.exit();
                self.load(RAX, self.place(register));
                let (start, size) = (Cells::START as i32, self.core.cells.size as i32);
                x64!(self ; sub eax, start ; cmp eax, size ; jb =>exit);
            }
        }
    }

    fn instruction(&mut self, insn: Insn) {
        if self.core.cells.exist() {
            self.look_for_cells(insn);
        }
        match (self.region.code.threaded.kind(self.at), insn.op) {
            (_, Op::Float(op, format, rounding)) => self.float(insn, op, format, rounding),
            (_, Op::Csr(op, source)) => self.exchange_flags(insn, op, source),
            (Kind::Alu(op) | Kind::AluImm(op), _) => self.alu(insn, op),
            (Kind::Constant, op) => {
                let base = if op == Op::Auipc { self.pc() } else { 0 };
                self.set(insn.rd, Place::Constant(base.wrapping_add_signed(insn.imm)));
                self.clear_tag(insn.rd);
            }
            (Kind::Load(size, extension), _) => self.load_memory(insn, size, extension),
            (Kind::Store(size), _) => self.store_memory(insn, size),
            (Kind::Branch(cond), _) => self.branch(insn, cond),
            (Kind::Direct(linkage), _) => self.direct_jump(insn, linkage),
            (Kind::Indirect(linkage), _) => self.indirect_jump(insn, linkage),
            (Kind::Nothing, _) => {}
            (Kind::Defer, _) => self.leave(),
        }
    }

    fn pc(&self) -> u64 {
        self.region.code.sources[self.at].pc
    }

    fn label(&mut self) -> Label {
        self.code.new_dynamic_label()
    }

    /// Leads to the threaded code of the current entry, which must have had no effect yet.
    fn exit(&mut self) -> Label {
        self.exit_to(self.at)
    }

    fn exit_to(&mut self, at: usize) -> Label {
        if self.exits.last().is_none_or(|&(latest, _)| latest != at) {
            self.exits.push((at, self.code.new_dynamic_label()));
        }
        self.exits[self.exits.len() - 1].1
    }

    fn leave(&mut self) {
        let exit = self.exit();
        x64!(self ; jmp =>exit);
    }

    /// The label of code that is emitted later, when the current entry is another.
    fn aside(&mut self, emit: impl FnOnce(&mut Self) + 'a) -> Label {
        let label = self.label();
        self.asides.push(Box::new(move |emitter| {
            x64!(emitter ; =>label);
            emit(emitter);
        }));
        label
    }
}
