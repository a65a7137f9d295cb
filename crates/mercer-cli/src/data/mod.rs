//! Data files as examples and labels, with the place that each row came from.
//!
//! A command that learns flattens [`DataOptions`] and reads a [`TrainingSet`]. Any other reads
//! [`Data`] through a [`Request`].

mod binary;
mod label_file;
mod layout;
mod libsvm;
mod matrix;
mod options;
mod precomputed;
mod request;
mod sequences;
mod slips;
mod spool;
mod summary;
mod table;
mod target;
mod training;
mod weights;

use anyhow::{Result, anyhow, ensure};
use mercer::{Error, Examples, Kernel};

pub use layout::Layout;
pub use libsvm::read_rows;
pub use options::{FileOptions, ScaleOption};
pub use request::{DataFile, Request};
pub use slips::warn_of_unseen;
pub use spool::{Part, Purpose, Spool};
pub use summary::{Columns, describe_columns};
pub use target::{Target, class_number, whole_labels};
pub use training::{DataOptions, TrainingSet};
pub use weights::ClassWeights;

pub struct Data {
    pub examples: Examples<'static>,
    pub target: Option<Target>,
    /// From a column of weights.
    pub weights: Option<Vec<f64>>,
    pub ids: Option<Ids>,
    pub layout: Layout,
    pub origin: Origin,
    /// The rows as they were read, until a file of labels has been matched with them.
    table: Option<mercer_io::Table>,
}

/// The column that names the rows.
pub struct Ids {
    pub name: String,
    pub values: Vec<String>,
}

/// A file's name, and the line of each of its rows if it has lines.
pub struct Origin {
    pub name: String,
    lines: Vec<usize>,
}

impl Data {
    fn new(examples: Examples<'static>, layout: Layout, origin: Origin) -> Self {
        Self { examples, target: None, weights: None, ids: None, layout, origin, table: None }
    }

    /// The labels, which the file must have.
    pub fn target(&self) -> Result<&Target> {
        let remedy = match self.layout.schema {
            Some(_) => {
                "give --label COLUMN, or --labels FILE (for a test file, --test-labels FILE)"
            }
            None => "each line must start with one",
        };
        self.target.as_ref().ok_or_else(|| self.origin.lacks_labels(remedy))
    }

    /// As numbers; see [`Target::values`].
    pub fn labels(&self) -> Option<&[f64]> {
        self.target.as_ref().map(|target| &target.values[..])
    }
}

impl Origin {
    fn of_table(table: &mercer_io::Table) -> Self {
        Self { name: table.name().into(), lines: table.lines().into() }
    }

    pub fn place(&self, row: usize) -> String {
        match self.lines.get(row) {
            Some(line) => format!("{}, line {line}", self.name),
            None => format!("{}, row {row}", self.name),
        }
    }

    fn lacks_labels(&self, remedy: &str) -> anyhow::Error {
        anyhow!("{}: the rows have no labels; {remedy}", self.name)
    }

    fn check_has_features(&self, has_features: bool) -> Result<()> {
        let name = &self.name;
        ensure!(
            has_features,
            "{name}: the rows have no features; expected a table, or LIBSVM text such as `1 3:0.5 7:2`"
        );
        Ok(())
    }

    pub fn check_kernel(&self, kernel: &Kernel, examples: &Examples<'_>) -> Result<()> {
        kernel.check(examples).map_err(|error| self.locate(error))
    }

    /// Adds the file, and the line if there is one, to an error about these rows.
    pub fn locate(&self, error: Error) -> anyhow::Error {
        match error {
            Error::Row { row, problem } => anyhow!("{}: {problem}", self.place(row)),
            Error::Data(_) | Error::Inseparable(_) | Error::Overflow => {
                anyhow!("{}: {error}", self.name)
            }
            error => error.into(),
        }
    }

    /// As [`Origin::locate`], for an error about a selection of the rows.
    pub fn locate_among(&self, rows: &[usize], error: Error) -> anyhow::Error {
        self.locate(match error {
            Error::Row { row, problem } if row < rows.len() => {
                Error::Row { row: rows[row], problem }
            }
            error => error,
        })
    }
}
