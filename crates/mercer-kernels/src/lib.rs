//! Kernels, and the engine that evaluates them in blocks.
//!
//! Everything above this crate sees a similarity only as a [`KernelMatrix`],
//! so one solver serves dense rows, sparse rows, sequences, precomputed matrices and callers' own functions.
//! What the `mercer` crate does not re-export is internal.

mod budget;
pub mod defaults;
mod error;
pub mod evaluate;
pub mod examples;
pub mod expression;
mod frequencies;
mod gram;
mod job;
pub mod lottery;
pub mod matrix;
pub mod store;
pub mod vectors;

pub use budget::Lease;
pub use error::{Error, Result, SimilarityError};
pub use examples::{Column, ColumnKind, Examples, Similarity};
pub use expression::Kernel;
pub use gram::{check_room, distances, gram, zero_matrix};
pub use job::{Job, Progress, Runtime, simd_level};
pub use matrix::KernelMatrix;
