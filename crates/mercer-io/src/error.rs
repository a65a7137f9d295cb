//! What can go wrong with a file, and how it is told.

use std::io;
use std::path::{Path, PathBuf};

use crate::limits::{FREE_BYTES, MAX_COLUMNS, MAX_EXPANSION, MAX_INDEX, MAX_LINE_BYTES};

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
    #[error(
        "it expands past the limit of {} MiB and {MAX_EXPANSION} times its size; if it is meant to, \
         decompress it first",
        FREE_BYTES >> 20
    )]
    Expansion,
    #[error("it holds no rows of data")]
    Empty,
    #[error(
        "this is binary data, or UTF-16 with no byte-order mark (give --encoding utf-16le); expected text"
    )]
    Binary,
    #[error("the line is longer than the limit of {} MiB", MAX_LINE_BYTES >> 20)]
    LongLine,
    #[error("{0:?} looks like a CSV or other table; expected LIBSVM text, such as `1 3:0.5 7:2`")]
    Table(String),
    #[error("the label {0:?} is not a number")]
    Label(String),
    #[error(
        "the label {0:?} has a comma; here a row has one label, written with a decimal point (only \
         the learner svc or nu-svc takes lists of labels)"
    )]
    CommaInLabel(String),
    #[error("expected whole numbers with commas between, such as 1,3,7, but found {0:?}")]
    LabelList(String),
    #[error(
        "the label {0:?} looks like one number with a comma; write a quantity with a decimal point, \
         or if it is a list of labels, give --task multilabel"
    )]
    ListOrNumber(String),
    #[error(
        "this row has no label, but the rows before it have; to train on rows with any number of \
         labels, give --task multilabel"
    )]
    MissingLabel,
    #[error(
        "this row has a label, but the rows before it have none; to train on rows with any number \
         of labels, give --task multilabel"
    )]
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
    #[error("cannot keep a copy in {}: {}; set TMPDIR to a place with room", .0.display(), .1)]
    NoRoom(PathBuf, io::Error),
    #[error("it changed while it was being read")]
    Changed,
    #[error("reading was stopped")]
    Stopped,
    #[error(
        "the text is not UTF-8; save it as UTF-8, or name its encoding, as in --encoding windows-1252"
    )]
    Encoding,
    #[error("this is {0}, which Mercer does not read; save the data as CSV, Parquet or npy")]
    Foreign(&'static str),
    #[error("a quote opens here and is never closed; close it, or write a literal one as \"\"")]
    UnclosedQuote,
    #[error(
        "a quote opens here, and text follows the one that closes it; put the whole field in quotes, \
         and write a literal one as \"\""
    )]
    TextAfterQuote,
    #[error(
        "this row has {found} field{} separated by {delimiter}, but the table has {expected}; mend the \
         row, put quotes round a field that holds the delimiter, or give --delimiter or --skip (or \
         for aligned columns, --delimiter space; for series, --kernel dtw)",
        if *.found == 1 { "" } else { "s" }
    )]
    Ragged { found: usize, expected: usize, delimiter: &'static str },
    #[error(
        "this row has {0:?} above numbers, but has numbers too, so it may be a header or data; give \
         --has-header or --no-header"
    )]
    UnclearHeader(String),
    #[error(
        "this row counts from 0, as the names that pandas gives to columns do, so it may be a header \
         or data; give --has-header or --no-header"
    )]
    CountingHeader,
    #[error(
        "this row has {name:?}, which is unlike what is below it, but also {value:?}, which comes \
         again, so it may be a header or data; give --has-header or --no-header"
    )]
    RecurringHeader { name: String, value: String },
    #[error("there are more columns than the limit of {MAX_COLUMNS}; use LIBSVM text or npy")]
    ManyColumns,
    #[error("column {column:?} has {found} rows, but the first has {expected}")]
    Length { column: String, found: usize, expected: usize },
    #[error("a column has more text than the limit of 4 GiB")]
    LargeColumn,
    #[error("column {column:?} has {value:?}, {fault}")]
    Cell { column: String, value: String, fault: Fault },
    #[error(
        "column {column:?} has {value:?}, {}; or if this is one more line of the header, give --skip \
         {above} to start at it",
        Fault::Stray
    )]
    UnderHeader { column: String, value: String, above: usize },
    #[error(
        "column {column:?} has {value:?}, where a date in the column's pattern, {pattern}, is \
         needed; correct it, give --missing WORD if it marks a missing value, or --date-format \
         PATTERN if the column has another pattern"
    )]
    OtherDate { column: String, value: String, pattern: String },
    #[error(
        "column {column:?} holds {found}, but {expected} are needed; convert it, or give --ignore"
    )]
    Kind { column: String, found: String, expected: &'static str },
    #[error("value {0} of the series is {1:?}, but a series has only finite numbers, with no gaps")]
    InSeries(usize, String),
    #[error(
        "column {0:?} has a list that was cut short with \"...\", as NumPy prints a long array; save \
         the table as Parquet, or call .tolist() on each array first"
    )]
    CutList(String),
    #[error("{0}")]
    InRow(String),
    #[error("expected a FASTA record, which starts with `>`, but found {0:?}")]
    Fasta(String),
    #[error("this is {0}, which Mercer does not read; open it, and save it as .xlsx or CSV")]
    Spreadsheet(&'static str),
    #[error("this is a zip archive, but no Excel workbook or npz file; unpack it first")]
    Zip,
    #[error(
        "it expands past the limit of {} MiB and {MAX_EXPANSION} times its size; if it is meant to, \
         save the data as CSV or npy",
        FREE_BYTES >> 20
    )]
    ZipExpansion,
    #[error(
        "its sparse rows are past the limit of what can be filled in; they stay sparse only if every \
         feature is numeric, with no missing value, and the kernel lists no columns; declare \
         attributes such as {{0, 1}} numeric, and give --ignore for the others"
    )]
    ManyZeros,
    #[error("it is a directory {0}")]
    Directory(String),
    #[error("cannot read it as {0}: {1}")]
    Malformed(&'static str, String),
}

/// Why a cell is not the number or date that it should be.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    #[error(
        "among numbers; correct it, give --missing WORD if it marks a missing value, or \
         --categorical COLUMN if the column holds categories"
    )]
    Stray,
    #[error(
        "where a number is needed; correct it, or give --missing WORD if it marks a missing value"
    )]
    NotNumber,
    #[error(
        "where a date such as 2024-01-31 is needed; correct it, give --date-format PATTERN if it is \
         a date, --missing WORD if it marks a missing value, or to train, --categorical COLUMN or \
         --ignore COLUMN"
    )]
    NotDate,
    #[error(
        "which may have been another date, since float32 rounds so many digits; keep the column as \
         integers or float64"
    )]
    RoundedDate,
    #[error("which is infinite or too large for float64; correct it, or give --missing WORD")]
    Infinite,
    #[error(
        "whose mark may stand before decimals or between thousands; give --decimal comma or \
         --decimal point"
    )]
    UnclearMark,
    #[error(
        "whose decimal mark is not that of the other numbers; correct it, or give --decimal, or \
         --categorical COLUMN if the column holds categories"
    )]
    OtherMark,
    #[error(
        "a number with a unit, a currency, a percent sign or another mark beside it; save it as a plain \
         number, or give --categorical COLUMN or --ignore COLUMN"
    )]
    Decorated,
}

impl ReadError {
    pub(crate) fn of(file: &str, problem: Problem) -> Self {
        Self { file: file.into(), line: None, problem }
    }

    pub(crate) fn of_path(path: &Path, problem: Problem) -> Self {
        Self::of(&path.display().to_string(), problem)
    }

    pub(crate) fn at(file: &str, line: usize, problem: Problem) -> Self {
        Self { file: file.into(), line: Some(line), problem }
    }
}

impl Problem {
    pub(crate) fn of_reading(compression: Option<&'static str>, error: io::Error) -> Self {
        match (error.downcast(), compression) {
            (Ok(problem), _) => problem,
            (Err(error), Some(format)) if error.raw_os_error().is_none() => {
                Self::Archive(format, error)
            }
            (Err(error), _) => Self::Io(error),
        }
    }
}

/// The start of a text, for a message.
pub fn excerpt(text: impl AsRef<[u8]>) -> String {
    const SHOWN: usize = 40;
    let text = text.as_ref();
    let start = String::from_utf8_lossy(&text[..text.len().min(4 * SHOWN + 1)]);
    let mut letters = start.chars();
    let shown: String = letters.by_ref().take(SHOWN).collect();
    shown + letters.next().map_or("", |_| "...")
}

/// An output file could not be written.
#[derive(Debug, thiserror::Error)]
#[error("cannot write {}: {cause}", .path.display())]
#[non_exhaustive]
pub struct WriteError {
    pub path: PathBuf,
    pub cause: io::Error,
}
