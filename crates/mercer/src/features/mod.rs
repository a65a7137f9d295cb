//! Kernels as features: explicit maps whose inner products stand in for a similarity.

mod file;
mod fit;
mod guarantee;
mod landmarks;
mod map;
mod monomials;
mod pivoted;
mod random;
mod reservoir;
mod source;
mod span;
mod survey;
mod transform;

pub use fit::Features;
pub use guarantee::Guarantee;
pub(crate) use landmarks::Drawn;
pub use landmarks::Landmarks;
pub use map::FeatureMap;
pub use source::{Chunk, Source};
pub(crate) use span::SpanFactor;
