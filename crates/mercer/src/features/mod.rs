//! Kernels as features: explicit maps whose inner products stand in for a similarity.

mod landmarks;
mod pivoted;
mod reservoir;
mod source;
mod span;
mod survey;

pub(crate) use landmarks::Drawn;
pub use landmarks::Landmarks;
pub use source::{Chunk, Source};
pub(crate) use span::SpanFactor;
