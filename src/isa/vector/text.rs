//! Vector instructions as text.

use super::{Action, Masking, Operation, Pattern, Row, Shape, Source, Transfer, Vector};
use crate::isa::{Insn, Reg};

impl Vector {
    pub(in crate::isa) fn mnemonic(self) -> String {
        match self.operation() {
            Operation::Configure { length: Some(_), .. } => "vsetivli".into(),
            Operation::Configure { vtype: Some(_), .. } => "vsetvli".into(),
            Operation::Configure { .. } => "vsetvl".into(),
            Operation::Transfer(transfer) => transfer_name(transfer),
            Operation::Compute(row, source) => self.computation_name(row, source),
        }
    }

    fn computation_name(self, row: &Row, source: Source) -> String {
        let second = match (source, row.action) {
            (Source::None, _) | (_, Action::FromScalar) => return row.name.into(),
            (Source::Immediate(more), Action::Copy) => return format!("vmv{}r.v", more + 1),
            (_, Action::IntFold(_) | Action::RealFold(_)) => 's',
            (_, Action::Compress) => 'm',
            _ if row.shape == Shape::Masks => return format!("{}.mm", row.name),
            (Source::Vector(_), _) => 'v',
            (Source::Immediate(_), _) => 'i',
            (Source::Scalar, _) => ['x', 'f'][usize::from(self.is_float())],
        };
        if !self.reads_vs2(row) {
            return format!("{}.v.{second}", row.name.replace("merge", "mv"));
        }
        let first = if matches!(row.shape, Shape::Wide | Shape::Narrow) { 'w' } else { 'v' };
        let third = if self.is_masked() && row.masking() != Masking::Guards { "m" } else { "" };
        format!("{}.{first}{second}{third}", row.name)
    }

    pub(in crate::isa) fn operands(self, insn: &Insn) -> String {
        let (vd, vs2) = (format!("v{}", self.vd()), format!("v{}", self.vs2()));
        let or_register = |text: Option<String>, it: Reg| text.unwrap_or_else(|| it.to_string());
        let (parts, mask) = match self.operation() {
            Operation::Configure { length, vtype } => {
                let length = or_register(length.map(|it| it.to_string()), insn.rs1);
                return format!(
                    "{},{length},{}",
                    insn.rd,
                    or_register(vtype.map(type_name), insn.rs2)
                );
            }
            Operation::Transfer(Transfer { pattern, .. }) => {
                let last = match pattern {
                    Pattern::Strided => Some(insn.rs2.to_string()),
                    Pattern::Indexed { .. } => Some(vs2),
                    _ => None,
                };
                ([Some(vd), Some(format!("({})", insn.rs1)), last], "v0.t")
            }
            Operation::Compute(row, source) => {
                let other = match source {
                    Source::Vector(vs1) => Some(format!("v{vs1}")),
                    Source::Scalar => Some(insn.rs1.to_string()),
                    Source::Immediate(it) if row.action != Action::Copy => {
                        Some((it as i64).to_string())
                    }
                    _ => None,
                };
                let result = or_register((!row.action.gives_scalar()).then_some(vd), insn.rd);
                let mut parts = [Some(result), self.reads_vs2(row).then_some(vs2), other];
                if row.action.reads_destination() {
                    parts.swap(1, 2);
                }
                (parts, if row.masking() == Masking::Guards { "v0.t" } else { "v0" })
            }
        };
        let mask = self.is_masked().then(|| mask.to_owned());
        Vec::from_iter(parts.into_iter().flatten().chain(mask)).join(",")
    }
}

fn transfer_name(Transfer { is_store, pattern, size, fields }: Transfer) -> String {
    let (way, bits) = (if is_store { 's' } else { 'l' }, size.bits());
    let segment = if fields > 1 { format!("seg{fields}") } else { String::new() };
    match pattern {
        Pattern::Unit => format!("v{way}{segment}e{bits}.v"),
        Pattern::FaultOnlyFirst => format!("vl{segment}e{bits}ff.v"),
        Pattern::Strided => format!("v{way}s{segment}e{bits}.v"),
        Pattern::Indexed { is_ordered } => {
            format!("v{way}{}x{segment}ei{bits}.v", if is_ordered { 'o' } else { 'u' })
        }
        Pattern::Whole if is_store => format!("vs{fields}r.v"),
        Pattern::Whole => format!("vl{fields}re{bits}.v"),
        Pattern::Mask => format!("v{way}m.v"),
    }
}

fn type_name(vtype: u64) -> String {
    let (size, grouping) = (vtype >> 3 & 7, vtype as usize & 7);
    if vtype >= 256 || size > 3 || grouping == 4 {
        return vtype.to_string();
    }
    let grouping = ["1", "2", "4", "8", "", "f8", "f4", "f2"][grouping];
    let [tail, mask] = [6, 7].map(|bit| if vtype >> bit & 1 == 1 { 'a' } else { 'u' });
    format!("e{},m{grouping},t{tail},m{mask}", 8 << size)
}
