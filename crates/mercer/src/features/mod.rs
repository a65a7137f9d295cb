//! Kernels as features: explicit maps whose inner products stand in for a similarity.

mod axes;
mod components;
mod file;
mod fit;
mod guarantee;
mod landmarks;
mod map;
mod monomials;
mod pca;
mod plan;
mod random;
mod reservoir;
mod span;
mod survey;
mod transform;

pub use components::Components;
pub use guarantee::Guarantee;
pub use landmarks::Landmarks;
pub(crate) use landmarks::{Drawn, check_budget};
pub use map::FeatureMap;
pub use pca::KernelPca;
pub use plan::Features;
pub(crate) use span::SpanFactor;
pub(crate) use survey::Surveying;
