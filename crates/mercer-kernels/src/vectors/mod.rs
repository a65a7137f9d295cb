//! Rows of numbers, dense or sparse, borrowed or owned.

mod build;
mod copies;
mod row;
mod tile;

use std::borrow::Cow;

use mercer_simd::Float;
use serde::{Deserialize, Serialize};

pub use build::{SparseRows, stacked, weighted_sums};
pub use row::{Row, sum_pairs};
pub(crate) use tile::{TILE, Tile, prefetch_row};

use crate::{Error, Result};

/// A matrix with one example in each row. Every value is finite.
#[derive(Clone, Debug, PartialEq)]
pub struct Vectors<'a> {
    storage: Storage<'a>,
    len: usize,
    width: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Storage<'a> {
    Dense(Cow<'a, [f64]>),
    DenseSingle(Cow<'a, [f32]>),
    /// Compressed rows, whose columns ascend strictly.
    Sparse {
        starts: Cow<'a, [usize]>,
        columns: Cow<'a, [u32]>,
        values: Cow<'a, [f64]>,
    },
}

/// Whether no value is NaN or infinite. It reads several stretches at once, as one alone does not
/// keep the memory busy.
pub(crate) fn all_finite<T: Float>(values: &[T]) -> bool {
    const STREAMS: usize = 4;
    const LANES: usize = 16;
    #[allow(clippy::eq_op)]
    let zero_or_nan = |value: T| value - value;
    let blocks = values.as_chunks::<LANES>().0;
    let (len, mut sums) = (blocks.len() / STREAMS, [T::ZERO; LANES]);
    for at in 0..len {
        for stream in 0..STREAMS {
            let block = &blocks[stream * len + at];
            sums.iter_mut().zip(block).for_each(|(sum, &value)| *sum += zero_or_nan(value));
        }
    }
    sums.iter().chain(&values[STREAMS * len * LANES..]).all(|&value| zero_or_nan(value) == T::ZERO)
}

impl<'a> Vectors<'a> {
    /// Checks the shape and the values. Sparse columns are sorted, and repeats summed, in a copy.
    pub fn new(storage: Storage<'a>, width: usize) -> Result<Self> {
        let dense_len = |values: usize| match width {
            0 => Err(Error::Data("the rows have no features".into())),
            _ if values.is_multiple_of(width) => Ok(values / width),
            _ => Err(Error::Data(format!("{values} values do not make rows of {width}"))),
        };
        let len = match &storage {
            Storage::Dense(values) => dense_len(values.len())?,
            Storage::DenseSingle(values) => dense_len(values.len())?,
            Storage::Sparse { starts, columns, values } => {
                let in_order = starts.first() == Some(&0) && starts.is_sorted();
                if !in_order
                    || starts.last() != Some(&columns.len())
                    || columns.len() != values.len()
                {
                    let problem = "sparse rows must start at 0, ascend, and end at the last value";
                    return Err(Error::Data(problem.into()));
                }
                starts.len() - 1
            }
        };
        if len.max(width) > u32::MAX as usize {
            return Err(Error::Data(format!("there are over {} rows or features", u32::MAX)));
        }
        let vectors = Self { storage, len, width }.with_ascending_columns();
        let is_sound = match &vectors.storage {
            Storage::Dense(values) => all_finite(values),
            Storage::DenseSingle(values) => all_finite(values),
            Storage::Sparse { .. } => false,
        };
        if !is_sound {
            (0..len).try_for_each(|row| vectors.check_row(row))?;
        }
        Ok(vectors)
    }

    fn with_ascending_columns(self) -> Self {
        let ascends = |row| match self.row(row) {
            Row::Sparse(columns, _) => columns.is_sorted_by(|a, b| a < b),
            _ => true,
        };
        if !self.is_sparse() || (0..self.len).all(ascends) {
            return self;
        }
        let mut rows = SparseRows::default();
        let mut entries = Vec::new();
        for row in 0..self.len {
            entries.clear();
            self.row(row).for_each_nonzero(|column, value| entries.push((column, value)));
            rows.push_unordered(&mut entries);
        }
        rows.finish(self.width)
    }

    fn check_row(&self, number: usize) -> Result<()> {
        let row = self.row(number);
        let mut problem = None;
        let finite = match row {
            Row::DenseSingle(values) => values.iter().fold(true, |all, x| all & x.is_finite()),
            Row::Dense(values) | Row::Sparse(_, values) => {
                values.iter().fold(true, |all, x| all & x.is_finite())
            }
        };
        if !finite {
            row.for_each_nonzero(|column, value| {
                if !value.is_finite() && problem.is_none() {
                    let name = if value.is_nan() { "NaN" } else { "infinity" };
                    problem = Some(format!("column {column} is {name}; remove or replace it"));
                }
            });
        } else if let Row::Sparse([.., last], _) = row
            && *last as usize >= self.width
        {
            problem = Some(format!("column {last} is outside the width of {}", self.width));
        }
        problem.map_or(Ok(()), |problem| Err(Error::Row { row: number, problem }))
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn storage(&self) -> &Storage<'a> {
        &self.storage
    }

    pub fn is_sparse(&self) -> bool {
        matches!(self.storage, Storage::Sparse { .. })
    }

    /// The mean number of values held for a row.
    pub fn values_per_row(&self) -> f64 {
        match &self.storage {
            Storage::Sparse { values, .. } => values.len() as f64 / self.len.max(1) as f64,
            _ => self.width as f64,
        }
    }

    #[inline]
    pub fn row(&self, row: usize) -> Row<'_> {
        match &self.storage {
            Storage::Dense(values) => Row::Dense(&values[row * self.width..][..self.width]),
            Storage::DenseSingle(values) => {
                Row::DenseSingle(&values[row * self.width..][..self.width])
            }
            Storage::Sparse { starts, columns, values } => {
                let range = starts[row]..starts[row + 1];
                Row::Sparse(&columns[range.clone()], &values[range])
            }
        }
    }

    /// Every row's value in one column.
    pub fn column(&self, at: u32) -> impl ExactSizeIterator<Item = f64> {
        (0..self.len()).map(move |row| self.row(row).get(at))
    }

    /// At most `most` evenly spaced rows.
    pub fn sample(&self, most: usize) -> impl ExactSizeIterator<Item = Row<'_>> + Clone {
        let count = self.len.min(most);
        (0..count).map(move |index| self.row(index * self.len / count))
    }

    /// A copy of the given rows, stored in the same way.
    pub fn select(&self, rows: &[u32]) -> Vectors<'static> {
        fn copy<T: Copy>(values: &[T], width: usize, rows: &[u32]) -> Vec<T> {
            let mut copy = Vec::with_capacity(rows.len() * width);
            rows.iter().for_each(|&row| copy.extend(&values[row as usize * width..][..width]));
            copy
        }
        let storage = match &self.storage {
            Storage::Dense(values) => Storage::Dense(copy(values, self.width, rows).into()),
            Storage::DenseSingle(values) => {
                Storage::DenseSingle(copy(values, self.width, rows).into())
            }
            Storage::Sparse { .. } => {
                let mut copy = SparseRows::default();
                rows.iter().for_each(|&row| copy.push(self.row(row as usize)));
                return copy.finish(self.width);
            }
        };
        Vectors { storage, len: rows.len(), width: self.width }
    }
}
