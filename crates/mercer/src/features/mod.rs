//! Kernels as features: explicit maps whose inner products stand in for a similarity.

mod file;
mod fit;
mod guarantee;
mod landmarks;
mod map;
mod monomials;
mod plan;
mod random;
mod reservoir;
mod span;
mod survey;
mod transform;

pub use crate::source::{Chunk, Source};
pub use guarantee::Guarantee;
pub use landmarks::Landmarks;
pub(crate) use landmarks::{Drawn, check_budget};
pub use map::FeatureMap;
pub use plan::Features;
pub(crate) use span::SpanFactor;
pub(crate) use survey::Surveying;
