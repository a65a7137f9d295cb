//! Kernels, and the engine that evaluates them in blocks.
//!
//! Everything above this crate sees a similarity only as blocks of values and weighted sums of them,
//! so one solver serves dense rows, sparse rows, sequences, precomputed matrices and callers' own functions.
//! What the `mercer` crate does not re-export is internal.

pub mod combination;
pub mod defaults;
mod error;
pub mod evaluate;
pub mod examples;
pub mod expression;
mod gram;
mod job;
pub mod lottery;
mod runtime;
pub mod store;
pub mod targets;
pub mod vectors;

pub use error::{Error, Result, SimilarityError};
pub use examples::{Column, ColumnKind, Examples, Similarity};
pub use expression::Kernel;
pub use gram::{distances, gram};
pub use job::{Job, simd_level};
pub use runtime::{Progress, Runtime};
