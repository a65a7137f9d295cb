//! Where rows came from, for messages.

use std::fmt;

use mercer_io::Table;

use super::error::{DataError, Problem, Result};
use crate::{Error, Examples, Kernel};

/// A file's name, and the line of each of its rows if it has lines.
pub struct Origin {
    /// A path, or what else messages call the rows.
    pub name: String,
    pub(super) lines: Vec<usize>,
    /// The number in the file of the first row.
    pub(super) first_row: usize,
}

/// A file, or a part of one.
#[derive(Clone, Debug)]
pub enum Place {
    File(String),
    /// Counted from 1.
    Line(String, usize),
    /// Counted from 0, in a format that has no lines.
    Row(String, usize),
}

impl Origin {
    pub(super) fn named(name: &str) -> Self {
        Self { name: name.into(), lines: Vec::new(), first_row: 0 }
    }

    pub(super) fn of_table(table: &Table) -> Self {
        Self {
            name: table.name().into(),
            lines: table.lines().into(),
            first_row: table.row_in_file(0),
        }
    }

    pub(super) fn file(&self) -> Place {
        Place::file(&self.name)
    }

    /// Its line, or else its number.
    pub fn place(&self, row: usize) -> Place {
        match self.lines.get(row) {
            Some(&line) => Place::Line(self.name.clone(), line),
            None => Place::Row(self.name.clone(), self.first_row + row),
        }
    }

    /// The same, without the file's name.
    pub fn within_file(&self, row: usize) -> String {
        match self.lines.get(row) {
            Some(line) => format!("line {line}"),
            None => format!("row {}", self.first_row + row),
        }
    }

    pub(super) fn fault(&self, problem: Problem) -> DataError {
        self.file().fault(problem)
    }

    /// Whether the kernel can compare these rows.
    pub fn check_kernel(&self, kernel: &Kernel, examples: &Examples<'_>) -> Result<()> {
        kernel.check(examples).map_err(|error| self.locate(error))
    }

    /// Adds the file, and the line if there is one, to an error about these rows.
    pub fn locate(&self, error: Error) -> DataError {
        match error {
            Error::Row { row, problem } => self.place(row).fault(Problem::InRow(problem)),
            Error::Data(_) | Error::Inseparable(_) | Error::Overflow => {
                self.fault(Problem::Library(error))
            }
            error => error.into(),
        }
    }

    /// As [`Origin::locate`], for an error about a selection of the rows.
    pub fn locate_among(&self, rows: &[usize], error: Error) -> DataError {
        self.locate(match error {
            Error::Row { row, problem } if row < rows.len() => {
                Error::Row { row: rows[row], problem }
            }
            error => error,
        })
    }
}

impl Place {
    pub(super) fn file(name: &str) -> Self {
        Self::File(name.into())
    }

    pub(super) fn name(&self) -> &str {
        let (Self::File(name) | Self::Line(name, _) | Self::Row(name, _)) = self;
        name
    }

    pub(super) fn line(&self) -> Option<usize> {
        match self {
            Self::Line(_, line) => Some(*line),
            _ => None,
        }
    }

    pub(super) fn fault(self, problem: Problem) -> DataError {
        DataError::new(Some(self), problem)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(name) => formatter.write_str(name),
            Self::Line(name, line) => write!(formatter, "{name}, line {line}"),
            Self::Row(name, row) => write!(formatter, "{name}, row {row}"),
        }
    }
}
