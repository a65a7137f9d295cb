//! What can go wrong with a file, and how it is told.

use std::io;
use std::path::PathBuf;

use crate::libsvm::MAX_INDEX;
use crate::text::MAX_LINE_BYTES;

/// A data file could not be read.
#[derive(Debug, thiserror::Error)]
#[error("{file}{}: {problem}", .line.map(|line| format!(", line {line}")).unwrap_or_default())]
#[non_exhaustive]
pub struct ReadError {
    /// The path, or the name given to a stream.
    pub file: String,
    /// Counted from 1; `None` where the fault is with the file as a whole.
    pub line: Option<usize>,
    pub problem: Problem,
}

/// The cause of a [`ReadError`]. A `String` is the start of the text at fault.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    #[error("cannot read it: {0}")]
    Io(io::Error),
    #[error("the {0} data is cut short or damaged ({1}); copy or download the file again")]
    Archive(&'static str, io::Error),
    #[error("it holds no rows of data")]
    Empty,
    #[error("this is binary data, or UTF-16 with no byte-order mark; expected LIBSVM text")]
    Binary,
    #[error("the line is longer than the limit of {} MiB", MAX_LINE_BYTES >> 20)]
    LongLine,
    #[error("{0:?} looks like a CSV or other table; expected LIBSVM text, such as `1 3:0.5 7:2`")]
    Table(String),
    #[error("the label {0:?} is not a number")]
    Label(String),
    #[error("the label {0:?} has a comma; a row has one label, written with a decimal point")]
    CommaInLabel(String),
    #[error("this row has no label, but the rows before it have")]
    MissingLabel,
    #[error("this row has a label, but the rows before it have none")]
    UnexpectedLabel,
    #[error("expected index:value, such as 3:0.5, but found {0:?}")]
    Pair(String),
    #[error("{0:?} has a comma; write decimals with a point, and put only spaces between features")]
    CommaInValue(String),
    #[error("{0:?} is NaN, infinite or too large for float64; replace it or remove the row")]
    NotFinite(String),
    #[error("the index in {0:?} is past the limit of {MAX_INDEX}; renumber the features")]
    LargeIndex(String),
    #[error("index {0} occurs twice; give each feature one value")]
    DuplicateIndex(u32),
    #[error("reading was stopped")]
    Stopped,
}

/// An output file could not be written.
#[derive(Debug, thiserror::Error)]
#[error("cannot write {}: {cause}", .path.display())]
#[non_exhaustive]
pub struct WriteError {
    pub path: PathBuf,
    pub cause: io::Error,
}
