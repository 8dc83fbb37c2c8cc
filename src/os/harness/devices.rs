//! Memory-mapped devices. Their addresses are unmapped, so an access faults and ends up here.

use super::Region;
use crate::expr::Domain;
use crate::isa::{self, Insn, Op, low_mask};
use crate::machine::{Fault, Kind, PAGE, Reason, Step};
use crate::os::{Guest, Purpose};
use crate::program::Permissions;

/// An address this close to memory is an overrun of it, and no device.
const NEAR_MEMORY: u64 = 1 << 16;

impl Guest {
    pub(in crate::os) fn map_devices(&mut self) {
        let harness = self.world.launch.harness.clone();
        for ram in harness.ram {
            self.machine.map(ram.addresses(), Permissions::ALL);
        }
        harness.mmio.into_iter().for_each(|device| self.machine.unmap(device.addresses()));
    }

    /// Carries out the instruction that has faulted, if it was an access to a device.
    pub(in crate::os) fn serve_device(&mut self, fault: &Fault) -> Step<bool> {
        let devices = self.world.launch.harness.mmio.clone();
        let is_served = self.is_bare_metal() || !devices.is_empty();
        let Some(at) = fault.address.filter(|_| is_served && fault.kind == Kind::InvalidAccess)
        else {
            return Ok(false);
        };
        let pc = self.machine.hart().pc;
        let Ok(insn @ Insn { op: Op::Load(size, _) | Op::Store(size), .. }) =
            self.machine.fetch(pc)
        else {
            let other =
                Reason::UnsupportedInstruction("no plain load or store, on a device".into());
            let is_device = devices.iter().any(|device| device.addresses().contains(&at));
            return if is_device { Err(other.into()) } else { Ok(false) };
        };
        let base = self.machine.hart().get(insn.rs1);
        let address = self.machine.solver.terms.offset(base, insn.imm as u64);
        for device in devices.into_iter().map(Region::addresses).filter(|it| !it.is_empty()) {
            let is_inside =
                self.machine.solver.terms.is_within(address, device.start, device.end - 1);
            if !self.machine.decide(is_inside)? {
                continue;
            }
            if let Op::Load(_, extension) = insn.op {
                let name = format!("{:#x}", self.machine.concretize(address, "address")?);
                let raw =
                    self.draw_word(Some(name.into()), Domain::new(0, low_mask(size.bits()), 1))?;
                let value = isa::extend(&mut self.machine.solver.terms, raw, size, extension);
                self.machine.hart_mut().set(insn.rd, value);
            }
            self.machine.retire(insn.len);
            return Ok(true);
        }
        address.known().map_or(Ok(()), |address| self.suspect_device(address)).map(|()| false)
    }

    /// Firmware that goes to a fixed address, far from any memory, means a device.
    fn suspect_device(&self, address: u64) -> Step {
        let around = address.saturating_sub(NEAR_MEMORY)..address.saturating_add(NEAR_MEMORY);
        let is_replay = matches!(self.world.purpose, Purpose::Replay(_));
        let is_device = (PAGE..1 << 32).contains(&address) && self.machine.is_unmapped(&around);
        if !self.is_bare_metal() || is_replay || !is_device {
            return Ok(());
        }
        let page = Region { address: address & !(PAGE - 1), size: PAGE };
        Err(Reason::UnmappedDevice(format!("at {address:#x}; add --mmio {page}")).into())
    }
}
