//! What can go wrong, for every layer above this one too.

use std::fmt::Display;
use std::path::PathBuf;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// An error from a caller's own similarity, passed through unchanged.
pub type SimilarityError = Box<dyn std::error::Error + Send + Sync>;

/// Why a call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is out of range.
    #[error("{name} must be {expected}, but is {value}")]
    Parameter { name: &'static str, value: String, expected: String },
    /// A kernel expression is malformed.
    #[error(transparent)]
    Expression(#[from] ExpressionError),
    /// One row of the input, counted from 0, is unusable.
    #[error("row {row}: {problem}")]
    Row { row: usize, problem: String },
    /// The input as a whole does not suit the task.
    #[error("{0}")]
    Data(String),
    /// A kernel value or a score does not fit in `f64`.
    #[error(
        "the kernel's values overflow double precision; scale the features, or lower a polynomial's gamma or degree"
    )]
    Overflow,
    /// A hard margin was asked for, and there is none.
    #[error(
        "{0} are not separable with this kernel (or only by a margin lost in rounding), so a hard \
         margin does not exist; use a finite C, or scale the features"
    )]
    Inseparable(String),
    /// The caller's own similarity failed.
    #[error(transparent)]
    Similarity(SimilarityError),
    /// Bytes that are not a whole model that this release can read, or a model that cannot be saved.
    #[error("{0}")]
    Model(String),
    /// A file could not be read or written.
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: std::io::Error },
    /// The machine cannot provide the threads, memory or instructions that were asked for.
    #[error("{0}")]
    Resources(String),
    /// The time limit passed while there was nothing yet to keep.
    #[error(
        "the time limit passed before there was any result; raise it, or use fewer or shorter rows"
    )]
    TimeLimit,
    /// The monitor asked to stop.
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    /// Whether it is no fault of the setting that was being tried.
    #[doc(hidden)]
    pub fn ends_a_search(&self) -> bool {
        matches!(self, Self::Interrupted | Self::Similarity(_))
    }

    /// Makes an error about one of some selected `rows` name it by its number among all.
    #[doc(hidden)]
    pub fn among(self, rows: &[usize]) -> Self {
        match self {
            Self::Row { row, problem } if row < rows.len() => Self::Row { row: rows[row], problem },
            other => other,
        }
    }

    #[doc(hidden)]
    pub fn parameter(name: &'static str, value: impl Display, expected: impl Display) -> Self {
        Self::Parameter { name, value: value.to_string(), expected: expected.to_string() }
    }
}

/// What is wrong with a kernel expression, or with a parameter given for it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct ExpressionError {
    pub(crate) message: String,
    pub(crate) position: Option<usize>,
}

impl ExpressionError {
    /// Where in the expression the fault lies, in characters counted from 1.
    pub fn position(&self) -> Option<usize> {
        self.position
    }

    pub(crate) fn of_parameter(message: String) -> Self {
        Self { message, position: None }
    }
}
