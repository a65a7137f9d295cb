//! What explaining gives.

use std::fmt;

use mercer_io::spell_date;
use mercer_kernels::examples::Cells;
use mercer_kernels::vectors::{Row, Vectors};

use super::influence::Sides;
use super::{Background, Influence, Score};
use crate::Column;

/// Each column's share of each row's scores, and the training rows that weigh most in them.
///
/// The columns are those that the model reads, as the user gave them. A row that is one string, one
/// series or precomputed similarities has a single column. Methods that take a row, a column or an
/// output panic if there is no such thing.
#[derive(Clone, Debug)]
pub struct Explanation {
    pub(super) feature_names: Vec<String>,
    pub(super) output_names: Vec<String>,
    pub(super) score: Score,
    pub(super) background: Background,
    pub(super) values: Vec<f64>,
    pub(super) standard_errors: Option<Vec<f64>>,
    pub(super) base_values: Vec<f64>,
    pub(super) scores: Vec<f64>,
    pub(super) cells: RawCells,
    /// For each row and output, or none.
    pub(super) influences: Vec<Sides>,
}

#[derive(Clone, Debug)]
pub enum RawCells {
    Numbers(Vectors<'static>),
    Columns(Vec<Column>),
    Unknown,
}

/// What a row holds in a column.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Cell<'a> {
    /// A number as it was given, before any scaling.
    Number(f64),
    /// Seconds since 1970.
    Date(f64),
    /// A category or a text.
    Text(&'a str),
    /// The values of a series or a vector.
    Series(&'a [f64]),
    /// Nothing, or a row that is known only by its similarities.
    Missing,
}

impl Explanation {
    /// The number of rows that were explained.
    pub fn rows(&self) -> usize {
        self.scores.len() / self.output_names.len()
    }

    /// A name for each column.
    pub fn feature_names(&self) -> &[String] {
        &self.feature_names
    }

    /// A name for each of a row's scores. Two classes have one, named for the second. More have one
    /// for each class, or if they are raw one for each pair, such as `b vs a`.
    pub fn output_names(&self) -> &[String] {
        &self.output_names
    }

    /// What the scores are.
    pub fn score(&self) -> Score {
        self.score
    }

    /// What the rows were compared with.
    pub fn background(&self) -> Background {
        self.background
    }

    /// The Shapley values: rows × columns × outputs.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// One of them.
    pub fn value(&self, row: usize, column: usize, output: usize) -> f64 {
        let (columns, outputs) = (self.feature_names.len(), self.output_names.len());
        assert!(column < columns && output < outputs, "there is no such column or output");
        self.values[(row * columns + column) * outputs + output]
    }

    /// One for each value, unless all are exact. They are those of sampling the columns' orders, and
    /// say nothing of the choice of background.
    pub fn standard_errors(&self) -> Option<&[f64]> {
        self.standard_errors.as_deref()
    }

    /// For each output, the background's mean score.
    pub fn base_values(&self) -> &[f64] {
        &self.base_values
    }

    /// Rows × outputs. Each is its base value, plus the values of all the columns.
    pub fn scores(&self) -> &[f64] {
        &self.scores
    }

    /// For each column, the mean size of its values over the rows and outputs. Several targets have
    /// units of their own, so for those it is the column's mean share of each target's sizes.
    pub fn importances(&self) -> Vec<f64> {
        let outputs = self.output_names.len();
        let mut units = vec![self.rows() as f64; outputs];
        if outputs > 1 && self.score == Score::Estimate {
            let sizes = |output| self.values.iter().skip(output).step_by(outputs).map(|x| x.abs());
            units = (0..outputs)
                .map(|output| sizes(output).sum::<f64>().max(f64::MIN_POSITIVE))
                .collect();
        }
        let mut means = vec![0.0; self.feature_names.len()];
        let columns = (0..means.len()).cycle();
        for (column, values) in columns.zip(self.values.chunks(outputs)) {
            let size: f64 = values.iter().zip(&units).map(|(value, unit)| value.abs() / unit).sum();
            means[column] += size / outputs as f64;
        }
        means
    }

    /// What a row holds in a column.
    pub fn cell(&self, row: usize, column: usize) -> Cell<'_> {
        let column = match &self.cells {
            RawCells::Numbers(rows) => return Cell::Number(rows.row(row).get(column as u32)),
            RawCells::Columns(columns) => &columns[column],
            RawCells::Unknown => return Cell::Missing,
        };
        match column.cells() {
            Cells::Numbers(values) if values[row].is_nan() => Cell::Missing,
            Cells::Numbers(values) if column.is_dates() => Cell::Date(values[row]),
            Cells::Numbers(values) => Cell::Number(values[row]),
            Cells::Strings(strings) if !strings.get(row).is_empty() => Cell::Text(strings.get(row)),
            Cells::Series(series) => Cell::Series(series.get(row)),
            Cells::Vectors(vectors) => match vectors.row(row) {
                Row::Dense(values) => Cell::Series(values),
                _ => Cell::Missing,
            },
            Cells::Strings(_) => Cell::Missing,
        }
    }

    /// The training rows that raise a score most, the heaviest first. A model that keeps no rows has
    /// none. Their weights are parts of the score; for votes, of the mean of a class's pairs; and for
    /// an estimate, of the root or logarithm if it has one.
    pub fn rows_for(&self, row: usize, output: usize) -> &[Influence] {
        self.side(row, output, 0)
    }

    /// Those that lower it most.
    pub fn rows_against(&self, row: usize, output: usize) -> &[Influence] {
        self.side(row, output, 1)
    }

    fn side(&self, row: usize, output: usize, side: usize) -> &[Influence] {
        let outputs = self.output_names.len();
        assert!(row < self.rows() && output < outputs, "there is no such row or output");
        self.influences.get(row * outputs + output).map_or(&[], |sides| &sides[side])
    }
}

impl fmt::Display for Cell<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Number(value) => write!(formatter, "{value}"),
            Self::Date(seconds) => formatter.write_str(&spell_date(seconds.floor())),
            Self::Text(text) => formatter.write_str(text),
            Self::Series(values) => write!(formatter, "{} values", values.len()),
            Self::Missing => formatter.write_str("missing"),
        }
    }
}
