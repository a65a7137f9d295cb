//! Reading data files, and writing output files that are never left half written.
//!
//! An [`Input`] is decompressed as a stream and tells its own [`Format`], so every reader works on
//! pipes. LIBSVM text is parsed in blocks of whole lines, and needs a few megabytes beyond its
//! result. A [`Table`] keeps its cells as text until a column is asked for, because only the caller
//! knows which columns are used, and as what. A [`LargeTable`] gives such tables a piece at a time.

mod arff;
mod compression;
mod content;
mod date;
mod delimited;
mod directory;
mod error;
pub mod fasta;
mod format;
mod input;
mod large;
pub mod libsvm;
mod limits;
mod missing;
mod npy;
mod number;
mod output;
#[cfg(feature = "parquet")]
mod parquet;
mod stored;
mod table;
mod text;
pub mod ts;
mod workbook;
mod zipped;

pub use arff::Arff;
pub use date::{DateFormat, DateReader, seconds_since_1970, spell as spell_date};
pub use delimited::{Delimited, Delimiter, Dialect, HeaderSigns, LargeText};
pub use encoding_rs::Encoding;
pub use error::{Fault, Problem, ReadError, WriteError, excerpt};
pub use format::Format;
pub use input::Input;
pub use large::LargeTable;
pub use missing::{MISSING_WORDS, is_missing};
pub use npy::{Array, Floats};
pub use number::Shortest;
pub use output::{OutputFile, abandon_output_files};
pub use table::{
    Decimal, Inferred, Markers, Precision, Table, Texts, Values, is_code, is_number, loose_form,
};
