//! Making new rows from others.

use super::{Row, Storage, Vectors};

/// Sums of sparse rows are stored densely up to this many values in all.
const MOST_DENSE_SUMS: usize = 1 << 20;

/// Sparse rows under construction.
pub struct SparseRows {
    starts: Vec<usize>,
    columns: Vec<u32>,
    values: Vec<f64>,
}

impl Default for SparseRows {
    fn default() -> Self {
        Self { starts: vec![0], columns: Vec::new(), values: Vec::new() }
    }
}

impl SparseRows {
    pub fn push(&mut self, row: Row<'_>) {
        row.for_each_nonzero(|column, value| {
            self.columns.push(column);
            self.values.push(value);
        });
        self.starts.push(self.columns.len());
    }

    /// Adds a row from (column, value) entries in any order, summing those of one column.
    pub fn push_unordered(&mut self, entries: &mut [(u32, f64)]) {
        entries.sort_by_key(|entry| entry.0);
        for repeats in entries.chunk_by(|a, b| a.0 == b.0) {
            self.columns.push(repeats[0].0);
            self.values.push(repeats.iter().map(|entry| entry.1).sum());
        }
        self.starts.push(self.columns.len());
    }

    pub fn finish(self, width: usize) -> Vectors<'static> {
        let len = self.starts.len() - 1;
        let (starts, columns) = (self.starts.into(), self.columns.into());
        Vectors {
            storage: Storage::Sparse { starts, columns, values: self.values.into() },
            len,
            width,
        }
    }
}

/// One row for each list of (row, weight) terms: their weighted sum.
pub fn weighted_sums<'t>(
    vectors: &Vectors<'_>,
    sums: impl ExactSizeIterator<Item = &'t [(u32, f64)]>,
) -> Vectors<'static> {
    let (len, width) = (sums.len(), vectors.width);
    if width > 0 && (!vectors.is_sparse() || len.saturating_mul(width) <= MOST_DENSE_SUMS) {
        let mut values = vec![0.0; len * width];
        for (terms, sum) in sums.zip(values.chunks_mut(width)) {
            terms.iter().for_each(|&(row, weight)| vectors.row(row as usize).add_to(weight, sum));
        }
        return Vectors { storage: Storage::Dense(values.into()), len, width };
    }
    let (mut rows, mut entries) = (SparseRows::default(), Vec::new());
    for terms in sums {
        entries.clear();
        for &(row, weight) in terms {
            vectors
                .row(row as usize)
                .for_each_nonzero(|column, value| entries.push((column, weight * value)));
        }
        rows.push_unordered(&mut entries);
    }
    rows.finish(width)
}

/// The blocks' rows one after another, as wide as the widest, and sparse if any block is.
pub fn stacked(blocks: &[&Vectors<'_>]) -> Vectors<'static> {
    let width = blocks.iter().map(|block| block.width).max().unwrap_or(0);
    let rows = blocks.iter().flat_map(|block| (0..block.len).map(|row| block.row(row)));
    if width == 0 || blocks.iter().any(|block| block.is_sparse()) {
        let mut all = SparseRows::default();
        rows.for_each(|row| all.push(row));
        return all.finish(width);
    }
    let len = blocks.iter().map(|block| block.len).sum();
    let mut values = vec![0.0; len * width];
    rows.zip(values.chunks_mut(width)).for_each(|(row, out)| row.add_to(1.0, out));
    Vectors { storage: Storage::Dense(values.into()), len, width }
}

impl Vectors<'_> {
    /// A dense copy of some columns, of which there is at least one.
    pub fn columns(&self, columns: &[usize]) -> Vectors<'static> {
        let rows = (0..self.len).map(|row| self.row(row));
        let values = rows.flat_map(|row| columns.iter().map(move |&at| row.get(at as u32)));
        Vectors { storage: Storage::Dense(values.collect()), len: self.len, width: columns.len() }
    }

    /// A copy with the given (column, value) entries subtracted from every row.
    pub fn minus(&self, subtracted: &[(u32, f64)]) -> Vectors<'static> {
        let (len, width) = (self.len, self.width);
        if !self.is_sparse() {
            let mut values = vec![0.0; len * width];
            for (row, out) in values.chunks_mut(width).enumerate() {
                self.row(row).add_to(1.0, out);
                subtracted.iter().for_each(|&(column, value)| out[column as usize] -= value);
            }
            return Vectors { storage: Storage::Dense(values.into()), len, width };
        }
        let (mut rows, mut entries) = (SparseRows::default(), Vec::new());
        for row in 0..len {
            entries.clear();
            self.row(row).for_each_nonzero(|column, value| entries.push((column, value)));
            entries.extend(subtracted.iter().map(|&(column, value)| (column, -value)));
            rows.push_unordered(&mut entries);
        }
        rows.finish(width)
    }
}
