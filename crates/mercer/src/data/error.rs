//! Why rows could not be read for their purpose.

use std::fmt;
use std::io;
use std::path::PathBuf;

use mercer_io::ReadError;

use super::origin::Place;
use crate::schema::AbsentColumns;
use crate::{Error, Kernel};

pub type Result<T, E = DataError> = std::result::Result<T, E>;

/// Rows could not be read, or do not suit their purpose.
///
/// The message names the place, the cause and a remedy. A remedy such as `--label` is the method of
/// [`ReadOptions`](super::ReadOptions) that has the same name.
#[derive(Debug)]
pub struct DataError {
    place: Option<Place>,
    problem: Box<Problem>,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Problem {
    #[error(transparent)]
    Read(ReadError),
    #[error(transparent)]
    Library(Error),
    #[error("{0}")]
    InRow(String),

    #[error("the rows have no features; expected a table, or LIBSVM text such as `1 3:0.5 7:2`")]
    NoFeatures,
    #[error("the rows have no features, since every column has another role")]
    NoColumnLeft,
    #[error(
        "{0} is for tables, but this looks like LIBSVM text; if it is not, give --input-format"
    )]
    OnlyForTables(&'static str),
    #[error(
        "FASTA has no columns to choose; give --label with the number of a header's field, --labels \
         FILE or --weights FILE"
    )]
    FastaColumns,
    #[error(
        "the header {header:?} has no field {field}; they count from 0, between `|` or else spaces"
    )]
    NoField { header: String, field: isize },
    #[error(
        "--date-format takes a strftime pattern such as %d/%m/%Y, or COLUMN=PATTERN, with any \
         zone as an offset (%z) and not a name (%Z), but is {0:?}"
    )]
    DateFormat(String),
    #[error("{0} is for tables, but these rows are series; give --labels FILE or --weights FILE")]
    SeriesHaveNoColumns(&'static str),
    #[error("it holds text, but a series holds numbers")]
    TextSeries,
    #[error("--scale does not apply to the kernel {0}, which takes its input as it is")]
    Unscalable(Kernel),
    #[error("cannot keep the parsed rows in {}: {cause}; set TMPDIR to a place with room", directory.display())]
    NoRoom { directory: PathBuf, cause: io::Error },

    #[error("{flag} names the column {word:?}, but the columns, counted from 0, are {known}")]
    UnknownColumn { flag: &'static str, word: String, known: String },
    #[error("column {0:?} is the label, so it cannot be ignored or be the weights")]
    LabelIsTaken(String),
    #[error(
        "--label names several columns, and only a regression has several targets; if each is a \
         label of 0 or 1, give --task multilabel"
    )]
    SeveralClassColumns,
    #[error(
        "several labels for a row are lists in LIBSVM text, or else a table's columns of 0 and 1; \
         name two or more of those, as in --label a,b,c, or give a file of them as --labels FILE"
    )]
    NoIndicators,
    #[error("the label column {column:?} has {value}, but may have only 0 and 1")]
    Indicator { column: String, value: f64 },
    #[error(
        "where rows have lists of labels, each is a whole number of up to 15 digits, but one is {0:?}"
    )]
    ListedLabel(f64),
    #[error(transparent)]
    Absent(AbsentColumns),
    #[error(
        "the model takes {needed} columns, in their order, but there are {found}; add a header if it \
         was trained with one, or give --label, --id or --ignore"
    )]
    ColumnCount { needed: usize, found: usize },
    #[error("column {0:?} is missing, and the model has no value to put there")]
    Unfillable(String),
    #[error("column {column:?} has {found} values, but its vectors had {needed} in training")]
    ListLength { column: String, found: usize, needed: usize },

    #[error(
        "the rows have no labels; give --label COLUMN, or --labels FILE (for a test file, \
         --test-labels FILE)"
    )]
    NoLabels,
    #[error("the rows have no labels; each line must start with one")]
    UnlabelledLines,
    #[error("the series have no labels; give --labels FILE (for a test file, --test-labels FILE)")]
    UnlabelledSeries,
    #[error(
        "the headers have no labels; give --labels FILE, or --label NUMBER for a field, or put label=NAME in each"
    )]
    UnlabelledHeaders,
    #[error("every row's label is missing; choose another with --label or --labels")]
    BlankLabels,
    #[error("regression needs numbers as labels, but one is {0:?}")]
    TextLabel(String),
    #[error("each of the {0} rows has a label of its own; choose another with --label or --labels")]
    DistinctLabels(usize),
    #[error(
        "the label {label:?} is not a whole number, as a class must be; to predict a quantity, use \
         regression ({remedy})"
    )]
    FractionalClass { label: f64, remedy: String },
    #[error(
        "the label {label:?} is too large for a class; to predict a quantity, use regression ({remedy})"
    )]
    LargeClass { label: f64, remedy: String },
    #[error(
        "the labels {0:?} and {1:?} are one number; if they are different classes, give --categorical \
         with the label's column; if the label is a quantity, --task regression; or else write them alike"
    )]
    TwinLabels(String, String),
    #[error("{cause} ({remedy})")]
    Classes { cause: Error, remedy: String },

    #[error("there are {count} labels for the {rows} rows of {data}{}", if *.lost_header {
        "; its first line was taken for a header, so if that is a label, add a header above it"
    } else {
        ""
    })]
    LabelCount { count: usize, rows: usize, data: String, lost_header: bool },
    #[error(
        "expected a label on each line, or an id and a label, but there are {0} columns, and none is \
         called label; if each is a label of 0 or 1, give --task multilabel"
    )]
    UnclearLabel(usize),
    #[error(transparent)]
    OutOfOrder(Clash),
    #[error("{0:?} already has another label")]
    TwoLabels(String),
    #[error("{file} has no label for {id:?}")]
    NoLabelFor { file: String, id: String },

    #[error("column {column:?} has {cell:?}, but a weight is a number of 0 or more")]
    WeightCell { column: String, cell: String },
    #[error("expected one weight, a finite number of 0 or more, but found {0:?}")]
    WeightLine(String),
    #[error("there are {count} weights for the {rows} rows of {data}")]
    WeightCount { count: usize, rows: usize, data: String },

    #[error("it holds text, but a matrix of numbers is needed")]
    TextMatrix,
    #[error("column {0:?} is missing, but a matrix can have no gaps")]
    MatrixGap(String),
    #[error(
        "a precomputed kernel needs a column for each of the {needed} training rows, but the matrix \
         has {found}{}", if *.may_name_others { "; name any other with --id, --label or --ignore" } else { "" }
    )]
    MatrixWidth { needed: usize, found: usize, may_name_others: bool },
    #[error(
        "the rows and the columns have the same names in different orders; put both in one order"
    )]
    MatrixOrder,
    #[error("a matrix of {rows} × {width} values does not fit in memory")]
    LargeMatrix { rows: usize, width: usize },
    #[error("index 0 must hold the row's serial number, a whole number from 1 to {0}")]
    SerialNumber(usize),
}

/// A column that a file of labels shares with its data, in a row where the two differ.
#[derive(Clone, Debug, thiserror::Error)]
#[error(
    "column {column:?} has {cell:?}, but {other} has {other_cell:?}, so the rows may be in another \
     order; to match them by a column, give --id COLUMN"
)]
pub(super) struct Clash {
    pub column: String,
    pub cell: String,
    pub other: Place,
    pub other_cell: String,
}

impl DataError {
    pub(super) fn new(place: Option<Place>, problem: Problem) -> Self {
        Self { place, problem: Box::new(problem) }
    }

    /// The file at fault, if it is known.
    pub fn file(&self) -> Option<&str> {
        match &*self.problem {
            Problem::Read(error) => Some(&error.file),
            _ => self.place.as_ref().map(Place::name),
        }
    }

    /// The line at fault, counted from 1, if there is one.
    pub fn line(&self) -> Option<usize> {
        match &*self.problem {
            Problem::Read(error) => error.line,
            _ => self.place.as_ref().and_then(Place::line),
        }
    }
}

impl fmt::Display for DataError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.place {
            Some(place) => write!(formatter, "{place}: {}", self.problem),
            None => self.problem.fmt(formatter),
        }
    }
}

impl std::error::Error for DataError {}

impl DataError {
    /// Whether reading stopped at what may be a list of labels.
    #[doc(hidden)]
    pub fn is_at_label_list(&self) -> bool {
        use mercer_io::Problem::CommaInLabel;
        matches!(*self.problem, Problem::Read(ReadError { problem: CommaInLabel(_), .. }))
    }
}

#[doc(hidden)]
impl From<ReadError> for DataError {
    fn from(error: ReadError) -> Self {
        Self::new(None, Problem::Read(error))
    }
}

impl From<Error> for DataError {
    fn from(error: Error) -> Self {
        Self::new(None, Problem::Library(error))
    }
}

impl From<DataError> for Error {
    fn from(DataError { place, problem }: DataError) -> Self {
        match (place, *problem) {
            (None, Problem::Library(error)) => error,
            (_, Problem::Read(ReadError { file, problem: mercer_io::Problem::Io(cause), .. })) => {
                Self::Io { path: file.into(), cause }
            }
            (place, problem) => Self::Data(DataError::new(place, problem).to_string()),
        }
    }
}
