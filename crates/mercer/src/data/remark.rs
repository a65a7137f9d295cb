//! What the user should know of how rows were read.

use std::fmt;

use super::error::Clash;
use super::origin::Place;
use crate::{ColumnKind, Treatment};

/// Something that was assumed while reading, or that looks like a slip. It displays as a sentence.
#[derive(Clone, Debug)]
pub struct Remark {
    place: Place,
    finding: Finding,
}

#[derive(Clone, Debug, thiserror::Error)]
enum Finding {
    #[error(transparent)]
    Note(Note),
    #[error(transparent)]
    Warning(Warning),
}

/// A routine assumption.
#[derive(Clone, Debug, thiserror::Error)]
pub(super) enum Note {
    #[error("{0}")]
    OfReader(String),
    #[error("the label is {column:?}, {reason}; for another, give --label{}", if *.is_optional { ", or --no-label" } else { "" })]
    Label { column: String, reason: &'static str, is_optional: bool },
    #[error("the label is {0:?}; for another column, call that one label")]
    LabelInFile(String),
    #[error("the label is {0}; for another field, give --label NUMBER")]
    LabelInHeaders(&'static str),
    #[error("the label is column {0}")]
    LabelBesideMatrix(usize),
    #[error("the labels are taken in order; to match them by the rows' names, give --id COLUMN")]
    LabelsInOrder,
    #[error("each line is a label and a series; if there is no label, give --no-label")]
    LabelledSeries,
    #[error("each line is a series with no label; if it starts with one, give --label 0")]
    BareSeries,
    #[error(
        "the label is a quantity, so the task is regression; for classes, give --task classification"
    )]
    Quantity,
    #[error(
        "there are several targets, so the task is regression; if each is a label of 0 or 1, give \
         --task multilabel"
    )]
    Targets,
    #[error(
        "the label is one of a few numbers, so the task is classification; for a quantity, give \
         --task regression"
    )]
    NumberedClasses,
    #[error("the label is a name, so the task is classification")]
    NamedClasses,
    #[error("some rows have a list of labels, so the task is multilabel")]
    LabelLists,
    #[error("some rows have a list of labels, so the labels are left out")]
    UnusedLists,
    #[error(
        "its @relation says -C {0}, so those attributes are the labels; for another, give --label"
    )]
    DeclaredLabels(isize),
    #[error("the rows are {kind}, so the default kernel is {kernel}; for another, give --kernel")]
    DefaultKernel { kind: ColumnKind, kernel: String },
    #[error(
        "the lists look like vectors, so the default kernel is rbf; for series, give --kernel dtw"
    )]
    ListsAreVectors,
    #[error("the file says that the task is {0}; for the other, give --task")]
    DeclaredTask(&'static str),
}

/// An assumption that may well be wrong, or a value that is probably not what was meant.
#[derive(Clone, Debug, thiserror::Error)]
pub(super) enum Warning {
    #[error("{0}")]
    OfReader(String),
    #[error(
        "there is no header, and the first column holds words where the last does not, so the first \
         is taken as the label; give --label 0 to confirm that, or --label -1 for the last"
    )]
    LabelComesFirst,
    #[error(
        "it starts like FASTA, but the model was not trained on that, so each line is a row; if it \
         is FASTA, give --input-format fasta"
    )]
    LooksLikeFasta,
    #[error(
        "it is read as FASTA, although the model was not trained on that; give --input-format fasta \
         to confirm that, or --input-format tsv if each line is a row"
    )]
    TakenForFasta,
    #[error("{0} has no effect on a file of this format")]
    IdleFlag(&'static str),
    #[error(
        "each line is read as one string, although all start with a class and a {0}; if that is the \
         label, give --delimiter {0}"
    )]
    JoinedLabels(&'static str),
    #[error(
        "the label is missing, so the row is left out ({0} in all); if a word such as NA is a class, \
         give --not-missing WORD"
    )]
    MissingLabels(usize),
    #[error(
        "each row has a label of its own; if those are the rows' names, choose another with --label \
         or --labels"
    )]
    DistinctLabels,
    #[error(
        "the labels {0:?} and {1:?} are one number, but count as different classes; if the label is \
         a quantity, give --task regression, or else write them alike"
    )]
    TwinLabels(String, String),
    #[error(
        "\"{0},{1}\" is read as two labels; give --task multilabel to confirm that, or if it is a \
         quantity, write it with a decimal point"
    )]
    ListOrNumber(f64, f64),
    #[error(transparent)]
    OutOfOrder(Clash),
    #[error(
        "{what} has both {one:?} and {other:?}, which count as different; if they are one, correct \
         the spelling"
    )]
    Spellings { what: String, one: String, other: String },
    #[error("column {column:?} looks like dates, but is read as text, since {doubt}")]
    UnclearDates { column: String, doubt: String },
    #[error(
        "column {0:?} holds dates, which count as seconds since 1970, but in training it held plain \
         numbers"
    )]
    DatesForNumbers(String),
    #[error(
        "the lists of column {0:?} hold a number that marks a missing value, but in a list it counts \
         as that number; pad series with NaN, and fill in any other gap"
    )]
    CodeInList(String),
    #[error("the pattern {0:?} of --date-format is for no column, so it has no effect")]
    IdleDateFormat(String),
    #[error(
        "column {column:?} is {treatment}; to confirm that, give --ignore, or to learn from it, {remedy}"
    )]
    LeftOut { column: String, treatment: Treatment, remedy: String },
    #[error(
        "column {0:?} is read as categories, but no two rows share one, so it will tell nothing of \
         new rows; for text, use words or spectrum, and give vectors as lists of numbers"
    )]
    DistinctCategories(String),
    #[error(
        "in {count} of {rows} rows, column {column:?} has a category unseen in training, which counts \
         as none of the others"
    )]
    Unseen { column: String, count: usize, rows: usize },
    #[error(
        "the training data has no index 0, so it counts as a new feature; check that both files \
         number their features from the same index"
    )]
    IndexZero,
    #[error(
        "the training data counts its features from 0, but this file has no index 0 and goes one \
         past the last; check that it does not count from 1"
    )]
    Shifted,
}

impl Remark {
    /// Whether it may well mean that the rows were misread, rather than being routine.
    pub fn is_warning(&self) -> bool {
        matches!(self.finding, Finding::Warning(_))
    }
}

impl Place {
    pub(super) fn note(self, note: Note) -> Remark {
        Remark { place: self, finding: Finding::Note(note) }
    }

    pub(super) fn warning(self, warning: Warning) -> Remark {
        Remark { place: self, finding: Finding::Warning(warning) }
    }
}

impl fmt::Display for Remark {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.place, self.finding)
    }
}
