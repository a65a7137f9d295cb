//! Reading data files, and writing output files that are never left half written.
//!
//! Input is decompressed and decoded as a stream and parsed in blocks of whole lines, so reading
//! needs a few megabytes beyond its result and works on pipes.

mod error;
pub mod libsvm;
mod missing;
mod number;
mod output;
mod text;

pub use error::{Problem, ReadError, WriteError};
pub use missing::is_missing;
pub use number::Shortest;
pub use output::OutputFile;
pub use text::read_text;
