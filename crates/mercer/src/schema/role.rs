//! What a column is for, and the one way in which each kind of feature is read.

use mercer_io::{Problem, ReadError, Table, Texts};
use mercer_kernels::examples::{Cells, Series, Shape, Strings};
use serde::{Deserialize, Serialize};

use crate::{Column, ColumnKind, Error, Result};

/// What a column of the training table was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// What is predicted.
    Label,
    /// The rows' weights.
    Weight,
    /// The rows' names.
    Id,
    /// A data frame's index.
    Index,
    /// It has no name, and only what spilt over from some rows.
    Stray,
    /// Left out by the user.
    Ignored,
    /// A feature that the kernel does not read, and whose cells are never looked at.
    Unread,
    /// Numbers, times of day and durations in seconds, or true and false.
    Numbers,
    /// Seconds since 1970.
    Dates,
    /// Names of things: trimmed, in Unicode's composed form, and blank if missing.
    Categories,
    /// The same, where the user said so.
    Categorical,
    /// Text just as it is written, in which no word marks a missing value.
    Strings,
    /// A list of numbers in each cell: a series or a vector.
    Series,
}

impl Role {
    /// What the column becomes, if it is a feature.
    pub fn kind(self) -> Option<ColumnKind> {
        match self {
            Self::Label | Self::Weight | Self::Id | Self::Index | Self::Stray | Self::Ignored => {
                None
            }
            Self::Unread | Self::Numbers | Self::Dates => Some(ColumnKind::Numbers),
            Self::Categories | Self::Categorical | Self::Strings => Some(ColumnKind::Strings),
            Self::Series => Some(ColumnKind::Series),
        }
    }

    /// Whether it goes to the learner.
    pub fn is_feature(self) -> bool {
        self.kind().is_some()
    }

    /// The cells of a feature.
    pub(crate) fn read(self, table: &Table, at: usize) -> Result<Column, ReadError> {
        Ok(finished(match self {
            Self::Numbers => match table.take_numbers(at) {
                Some(numbers) => Column::numbers(numbers),
                None => Column::numbers(table.numbers(at)?),
            },
            Self::Dates => return table.dates(at).map(of_dates),
            Self::Categories => Ok(of_texts(&*table.categories(at)?)),
            Self::Categorical => return Self::Categories.read(table, at).map(Column::categorical),
            Self::Strings => Ok(of_texts(&*table.strings(at)?)),
            Self::Series => Ok(Cells::Series(series_of(table, at)?).into()),
            // It only keeps its place, so that a kernel can count columns.
            _ => Column::numbers(vec![0.0; table.rows()]),
        }))
    }
}

fn of_texts(texts: &Texts) -> Column {
    let strings = Strings::of_text(texts.starts(), texts.joined().into());
    Cells::Strings(strings.expect("each text ends where the next starts")).into()
}

pub(super) fn of_dates(seconds: Vec<f64>) -> Column {
    finished(Column::numbers(seconds).map(Column::dates))
}

/// A column's series, with any channels that they have.
pub(crate) fn series_of(table: &Table, at: usize) -> Result<Series, ReadError> {
    let cell =
        |(values, width, is_by_steps)| (values, Shape { is_by_steps, ..Shape::of_array(width) });
    Series::new(table.arrays(at)?.into_iter().map(cell)).map_err(|error| match error {
        Error::Row { row, problem } => table.error(row, Problem::InRow(problem)),
        other => table.error(0, Problem::InRow(other.to_string())),
    })
}

/// A column of what a table gave.
pub(crate) fn finished(column: Result<Column>) -> Column {
    column.expect("a table refuses what is not finite").interpreted()
}
