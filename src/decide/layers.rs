//! The layers of the ladder, the configurations made of them, and the count of their answers.

use std::collections::BTreeMap;
use std::ops::{AddAssign, Index};

use serde::{Deserialize, Serialize};
use strum::{EnumMessage, IntoStaticStr, VariantArray};

/// A choice of layers: everything, or one of the ASE paper's configurations.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    EnumMessage,
    IntoStaticStr,
    VariantArray,
    Serialize,
    Deserialize,
)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Mode {
    /// Every layer
    #[default]
    Auto,
    /// Exact value sets, then two boxes that each favour one operand, then Boolector
    AseO1,
    /// Exact value sets, then one box cut at the midpoint, then Boolector
    AseO2,
    /// Exact value sets, then Boolector
    Pvi,
    /// Plain intervals with no stride, then Boolector
    Parti,
    /// Boolector alone
    Baseline,
}

/// One of the procedures that decide branches.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    EnumMessage,
    IntoStaticStr,
    VariantArray,
    Serialize,
    Deserialize,
)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Layer {
    /// The same condition was settled earlier on the path
    Known,
    /// Strided value intervals
    Svi,
    /// Enumeration of inputs with few values
    Small,
    /// The side that the path's witness takes
    Witness,
    /// Difference bounds
    Order,
    /// Intervals and known bits
    Bounds,
    /// A small change to the witness
    Repair,
    /// Linear integer arithmetic
    Linear,
    /// ASE's under-approximating boxes
    Boxes,
    /// Models and refutations from earlier SMT calls
    Cache,
    /// Dynamic programming over many small inputs
    Sweep,
    /// Intervals of floating-point numbers, and a search among them
    Floats,
    /// Boolector
    Smt,
}

const LAYERS: usize = Layer::Smt as usize + 1;

#[derive(Clone, Copy)]
pub(super) struct Layers([bool; LAYERS]);

impl Layers {
    pub fn new(mode: Mode, without: &[Layer]) -> Self {
        let mut on = [false; LAYERS];
        for &layer in Layer::VARIANTS {
            on[layer as usize] = !without.contains(&layer)
                && match mode {
                    Mode::Auto => layer != Layer::Boxes,
                    Mode::AseO1 | Mode::AseO2 => matches!(layer, Layer::Svi | Layer::Boxes),
                    Mode::Pvi | Mode::Parti => layer == Layer::Svi,
                    Mode::Baseline => false,
                };
        }
        Self(on)
    }

    pub fn has(&self, layer: Layer) -> bool {
        self.0[layer as usize]
    }
}

/// How many questions each layer answered. One question asks whether one side is feasible.
#[derive(Clone, Copy, Debug, Default)]
pub struct Queries([u64; LAYERS]);

impl Queries {
    pub(super) fn count(&mut self, layer: Layer) {
        self.0[layer as usize] += 1;
    }

    /// The counts by the layers' names.
    pub fn named(&self) -> BTreeMap<String, u64> {
        Layer::VARIANTS.iter().map(|layer| <&str>::from(layer).to_owned()).zip(self.0).collect()
    }

    pub fn from_named(counts: &BTreeMap<String, u64>) -> Self {
        let count = |at: usize| counts.get(<&str>::from(Layer::VARIANTS[at])).copied();
        Self(std::array::from_fn(|at| count(at).unwrap_or(0)))
    }

    pub fn total(&self) -> u64 {
        self.0.iter().sum()
    }
}

impl Index<Layer> for Queries {
    type Output = u64;

    fn index(&self, layer: Layer) -> &u64 {
        &self.0[layer as usize]
    }
}

impl AddAssign for Queries {
    fn add_assign(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(count, more)| *count += more);
    }
}
