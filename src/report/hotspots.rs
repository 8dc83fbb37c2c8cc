//! Where paths have multiplied.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::engine::ForkSite;
use crate::engine::Frame;
use crate::machine::Module;

#[derive(Serialize)]
pub struct Hotspot {
    #[serde(flatten)]
    pub place: Frame,
    /// An estimate, since not every fork is put down to its place.
    pub forks: u64,
    /// Of all forks.
    pub share: f64,
    /// The function whose calls `--skip` could leave out.
    pub skip: Option<String>,
}

/// Groups the forks by source line, or else by instruction. The largest group comes first.
pub fn hotspots(program: &Module, forks: &BTreeMap<ForkSite, u64>) -> Vec<Hotspot> {
    let (locator, total) =
        (program.image.locator(), forks.values().map(|&it| it as f64).sum::<f64>());
    let function = |pc: u64| program.image.symbols.containing(pc.wrapping_sub(program.bias));
    let mut spots: BTreeMap<_, Hotspot> = BTreeMap::new();
    for (&(own, inner), &forks) in forks {
        let address = own.wrapping_sub(program.bias);
        let at = locator.locate(address).into_iter().next().unwrap_or_default();
        let skip =
            function(inner).or(function(own)).map(|it| it.display_name()).filter(|it| it != "main");
        let key = (at.file.clone(), at.line.map_or(address, u64::from), skip.clone());
        let place = Frame::new(address, at);
        let spot = spots.entry(key).or_insert(Hotspot { place, forks: 0, share: 0.0, skip });
        spot.forks = spot.forks.saturating_add(forks);
        spot.share = spot.forks as f64 / total;
    }
    let mut spots: Vec<Hotspot> = spots.into_values().collect();
    spots.sort_by_key(|spot| std::cmp::Reverse(spot.forks));
    spots
}
