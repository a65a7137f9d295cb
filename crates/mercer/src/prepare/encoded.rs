//! A table's columns with their gaps filled and their categories looked up, and the rows of numbers
//! that they make.

use std::borrow::Cow;

use mercer_kernels::Job;
use mercer_kernels::examples::{Cells, Series};
use mercer_kernels::vectors::{SparseRows, Storage, Vectors};

use super::categories::Lookup;
use super::lists::ListPlan;
use super::scale::Affine;
use crate::{Column, Error, Result};

/// Columns are turned into rows this many at a time, which stay in the cache meanwhile.
const BAND_ROWS: usize = 64;
/// Rows with more than this many numbers for each that may be set are stored sparsely.
pub const SPARSE_WIDTH: usize = 3;

/// A column, and what gives its numbers for any row.
pub enum Encoded<'c> {
    Numbers { values: Cow<'c, [f64]>, mean: f64, affine: Affine },
    Flags(Lookup<'c>),
    Vectors { lists: Cow<'c, Series>, plan: &'c ListPlan },
}

impl Encoded<'_> {
    fn width(&self) -> usize {
        match self {
            Self::Numbers { .. } => 1,
            Self::Flags(lookup) => lookup.count(),
            Self::Vectors { plan, .. } => plan.length(),
        }
    }

    /// The most entries that a row has.
    fn entries(&self) -> usize {
        if let Self::Flags(_) = self { 1 } else { self.width() }
    }

    /// Shows `visit` the place and value of a row's numbers or flag.
    #[inline]
    fn each_entry(&self, row: usize, mut visit: impl FnMut(u32, f64)) {
        match self {
            Self::Numbers { values, mean, affine } => {
                visit(0, affine.of(if values[row].is_nan() { *mean } else { values[row] }))
            }
            Self::Flags(lookup) => {
                lookup.place(row).into_iter().for_each(|place| visit(place, 1.0))
            }
            Self::Vectors { lists, plan } => (0..)
                .zip(plan.values(lists.get(row)))
                .for_each(|(place, value)| visit(place, value)),
        }
    }

    pub fn into_column(self, len: usize) -> Result<Column> {
        if let Self::Flags(_) = self {
            return Ok(Cells::Vectors(sparse(&[self], len)?).into());
        }
        let mut values = Vec::with_capacity(len * self.width());
        (0..len).for_each(|row| self.each_entry(row, |_, value| values.push(value)));
        let column = match self {
            Self::Vectors { plan, .. } => {
                Vectors::new(Storage::Dense(values.into()), plan.length())
                    .map(|vectors| Cells::Vectors(vectors).into())
            }
            _ => Column::numbers(values),
        };
        column.map_err(|_| Error::Overflow)
    }
}

/// The columns side by side.
pub fn rows(columns: &[Encoded<'_>], len: usize, job: &Job<'_>) -> Result<Vectors<'static>> {
    let width: usize = columns.iter().map(Encoded::width).sum();
    if width > SPARSE_WIDTH * columns.iter().map(Encoded::entries).sum::<usize>() {
        return sparse(columns, len);
    }
    let mut values = vec![0.0; len * width];
    let batch = BAND_ROWS * job.batch(len.div_ceil(BAND_ROWS), (BAND_ROWS * width) as f64);
    job.map(values.chunks_mut(batch * width).enumerate(), |(nth, values)| {
        for (band, rows) in values.chunks_mut(BAND_ROWS * width).enumerate() {
            let (first_row, mut first) = (nth * batch + band * BAND_ROWS, 0);
            for column in columns {
                for (row, values) in (first_row..).zip(rows.chunks_exact_mut(width)) {
                    column.each_entry(row, |place, value| values[first + place as usize] = value);
                }
                first += column.width();
            }
        }
        Ok(())
    })?;
    Vectors::new(Storage::Dense(values.into()), width).map_err(|_| Error::Overflow)
}

fn sparse(columns: &[Encoded<'_>], len: usize) -> Result<Vectors<'static>> {
    let (mut rows, mut entries) = (SparseRows::default(), Vec::new());
    for row in 0..len {
        entries.clear();
        let mut first = 0;
        for column in columns {
            column.each_entry(row, |place, value| entries.push((first + place, value)));
            first += column.width() as u32;
        }
        if entries.iter().any(|entry| !entry.1.is_finite()) {
            return Err(Error::Overflow);
        }
        rows.push_unordered(&mut entries);
    }
    Ok(rows.finish(columns.iter().map(Encoded::width).sum()))
}
