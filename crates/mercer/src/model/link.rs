//! From a regression's decision value to its estimate, where it was fitted to a root or a logarithm.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case", deny_unknown_fields)]
pub enum Link {
    #[default]
    Identity,
    /// The value is the root of the estimate. A negative one stands for 0.
    Root,
    /// The value is ln(estimate + shift).
    Logarithm { shift: f64 },
}

impl Link {
    pub fn is_identity(&self) -> bool {
        *self == Self::Identity
    }

    pub fn value(self, label: f64) -> f64 {
        match self {
            Self::Identity => label,
            Self::Root => label.sqrt(),
            Self::Logarithm { shift } => (label + shift).ln(),
        }
    }

    pub fn estimate(self, value: f64) -> f64 {
        match self {
            Self::Identity => value,
            Self::Root => value.max(0.0).powi(2).min(f64::MAX),
            Self::Logarithm { shift } => (value.exp() - shift).clamp(0.0, f64::MAX),
        }
    }
}
