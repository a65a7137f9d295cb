//! The flags that say how to read a data file, and the telling of how it was read.
//!
//! The reading itself is the library's, whose types are passed on here.

mod host;
mod options;
mod remarks;
mod scaling;
pub mod several_kernels;
mod weights;

pub use mercer::internal::data::*;
pub use options::{DataOptions, FileOptions, ScaleOption};
pub use remarks::{add_columns, describe_columns, report_unseen, warn_of_unseen};
pub use scaling::scaling_for;
pub use weights::{ClassWeights, training_labels};
