//! The rows of both samples as one set, which does not show where each came from.

use mercer_kernels::Job;
use mercer_kernels::examples::Table;
use mercer_kernels::lottery;
use mercer_kernels::vectors::{Storage, Vectors};

use super::matching::{self, Remarks};
use super::precision;
use crate::sorting::SortByRank;
use crate::{Column, ColumnKind, Error, Examples, Input, Kernel, Result, fingerprint};

/// A row of one of the samples.
#[derive(Clone, Copy)]
pub struct Member {
    pub side: usize,
    pub row: u32,
}

/// The samples, and the rows of each that are tested.
pub struct Drawn<'s, 'a> {
    pub samples: [&'s Examples<'a>; 2],
    pub names: &'s [String; 2],
    pub rows: [Vec<u32>; 2],
}

/// At most `most` of `len` rows, at random and in ascending order.
pub fn draw(len: usize, most: usize, seed: u64) -> Vec<u32> {
    let mut rows = lottery::draw(0..len, most, seed);
    rows.sort_unstable();
    rows.into_iter().map(|row| row as u32).collect()
}

impl<'s, 'a> Drawn<'s, 'a> {
    pub fn new(
        samples: [&'s Examples<'a>; 2],
        names: &'s [String; 2],
        most: usize,
        seed: u64,
    ) -> Self {
        Self { samples, names, rows: samples.map(|sample| draw(sample.len(), most, seed)) }
    }

    /// The first sample's, and then the second's.
    pub fn members(&self) -> Vec<Member> {
        let of_side = |side: usize| self.rows[side].iter().map(move |&row| Member { side, row });
        of_side(0).chain(of_side(1)).collect()
    }

    /// Names the sample in an error about its rows.
    pub fn blame(&self, side: usize, error: Error) -> Error {
        match error {
            Error::Row { .. } => Error::Data(format!("{}, {error}", self.names[side])),
            error => error,
        }
    }

    /// The same, for an error about the pooled rows.
    pub fn locate(&self, members: &[Member], error: Error) -> Error {
        match error {
            Error::Row { row, problem } if row < members.len() => {
                let Member { side, row } = members[row];
                self.blame(side, Error::Row { row: row as usize, problem })
            }
            error => error,
        }
    }
}

pub struct Pool {
    /// Plain numbers, or a table in which categories are marked as such, and other strings are text.
    pub rows: Examples<'static>,
    pub members: Vec<Member>,
    /// The one that was asked for, with names for the columns that it numbers.
    pub kernel: Kernel,
    pub remarks: Remarks,
}

impl Pool {
    /// The rows are ordered by their content. So whatever is learned from some of them, by their
    /// places, is the same however they were split.
    pub fn new(drawn: &Drawn<'_, '_>, kernel: &Kernel, job: &Job<'_>) -> Result<Self> {
        let is_plain = drawn.samples.iter().all(|sample| sample.as_table().is_none());
        let (joined, kernel, remarks) = if is_plain && kernel.input() != Input::Series {
            (stacked(drawn)?, kernel.clone(), Remarks::default())
        } else {
            let tables = [as_table(drawn, 0, kernel)?, as_table(drawn, 1, kernel)?];
            let kernel = kernel.resolved(tables[0].names(), tables[0].columns().len())?.0;
            let (table, remarks) = matching::join(&tables, drawn, &kernel, job)?;
            (table.into(), kernel, remarks)
        };
        let (prints, members) = (fingerprints(&joined, job)?, drawn.members());
        let mut order = Vec::from_iter(0..joined.len() as u32);
        order.sort_by_rank(|&row| prints[row as usize]);
        let members = order.iter().map(|&row| members[row as usize]).collect();
        Ok(Self { rows: joined.copy(&order)?, members, kernel, remarks })
    }
}

fn stacked(drawn: &Drawn<'_, '_>) -> Result<Examples<'static>> {
    let [first, second] = drawn.samples;
    let narrower = if first.width() < second.width() { first } else { second };
    // Sparse rows do not say how many zeros follow their last value.
    if first.width() != second.width() && !narrower.is_sparse() {
        return Err(unequal_widths(drawn));
    }
    let all = Examples::join(&[&first.copy(&drawn.rows[0])?, &second.copy(&drawn.rows[1])?])?;
    let Ok(Storage::Dense(values)) = all.vectors().map(Vectors::storage) else { return Ok(all) };
    let (first, second) = values.split_at(drawn.rows[0].len() * all.width());
    Examples::dense(precision::joined([first, second]), all.width())
}

fn unequal_widths(drawn: &Drawn<'_, '_>) -> Error {
    let ([first, second], widths) = (drawn.names, drawn.samples.map(Examples::width));
    Error::Data(format!(
        "{first} has {} columns and {second} has {}, and there are no names to match them by",
        widths[0], widths[1]
    ))
}

/// A whole sample as a table with names. Columns that have none take the other sample's, in order.
fn as_table(drawn: &Drawn<'_, '_>, side: usize, kernel: &Kernel) -> Result<Table> {
    let (own, other) = (drawn.samples[side], drawn.samples[1 - side]);
    let is_beside_series = other.column_names().is_empty()
        && other.as_table().is_some_and(|table| table.has(ColumnKind::Series));
    let columns = match own.as_table() {
        Some(table) if !table.names().is_empty() => {
            return Table::new(table.names().to_vec(), table.columns().to_vec());
        }
        Some(table) => table.columns().to_vec(),
        None if kernel.input() == Input::Series || is_beside_series => {
            vec![rows_as_series(own.vectors()?)?]
        }
        None if own.width() == other.width()
            || (own.is_sparse() && own.width() < other.width()) =>
        {
            columns_of(own.vectors()?, other.width())?
        }
        None => return Err(unequal_widths(drawn)),
    };
    match other.column_names() {
        [] => Table::new(vec!["column0".into()], columns),
        names if names.len() == columns.len() => Table::new(names.to_vec(), columns),
        _ => Err(unequal_widths(drawn)),
    }
}

fn rows_as_series(vectors: &Vectors<'_>) -> Result<Column> {
    let series = |row| (0..vectors.width() as u32).map(move |at| vectors.row(row).get(at));
    Column::series((0..vectors.len()).map(|row| Vec::from_iter(series(row))))
}

fn columns_of(vectors: &Vectors<'_>, width: usize) -> Result<Vec<Column>> {
    (0..width as u32).map(|at| Column::numbers(Vec::from_iter(vectors.column(at)))).collect()
}

fn fingerprints(rows: &Examples<'_>, job: &Job<'_>) -> Result<Vec<u64>> {
    let of_row = |row: usize| {
        job.check()?;
        Ok(match rows.as_table() {
            Some(table) => fingerprint::of_cells(table.columns(), row),
            None => fingerprint::of_numbers(rows.vectors()?.row(row)),
        })
    };
    (0..rows.len()).map(of_row).collect()
}
