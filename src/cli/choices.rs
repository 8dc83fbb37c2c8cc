//! The enums of the other modules as values of options. A variant's name is its value, and its
//! documentation is its help.

use std::sync::LazyLock;

use clap::ValueEnum;
use clap::builder::PossibleValue;
use strum::{EnumMessage, VariantArray};

use crate::config::{Merge, Prune, Search, Switch, Tests};
use crate::decide::{Layer, Mode};
use crate::machine::Kind;
use crate::os::Selection;

macro_rules! choices {
    ($($name:ty),*) => {$(
        impl ValueEnum for $name {
            fn value_variants<'a>() -> &'a [Self] {
                Self::VARIANTS
            }

            fn to_possible_value(&self) -> Option<PossibleValue> {
                let help = self.get_documentation().map(|text| text.trim_end().replace('\n', " "));
                let value = PossibleValue::new(<&str>::from(self));
                Some(help.into_iter().fold(value, PossibleValue::help))
            }
        }
    )*};
}

choices!(Kind, Layer, Merge, Mode, Prune, Search, Switch, Tests);

impl ValueEnum for Selection {
    fn value_variants<'a>() -> &'a [Self] {
        static ALL: LazyLock<Vec<Selection>> = LazyLock::new(|| {
            Kind::VARIANTS.iter().copied().map(Selection::Only).chain([Selection::All]).collect()
        });
        &ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        match self {
            Self::All => Some(PossibleValue::new("all").help("Every kind")),
            Self::Only(kind) => kind.to_possible_value(),
        }
    }
}
