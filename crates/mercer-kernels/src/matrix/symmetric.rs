//! A square block, of which only half is computed.

use super::KernelMatrix;
use crate::{Job, Result};

/// The rows that are mirrored together, so that their columns are read a cache line at a time.
const TILE: usize = 32;

impl KernelMatrix<'_> {
    /// Writes the values among some rows, which are sources and targets alike. Bands of rows are
    /// evaluated as far as the diagonal, and mirrored.
    pub fn fill_symmetric(&self, rows: &[u32], square: &mut [f64], job: &Job<'_>) -> Result<()> {
        let len = rows.len();
        let band = len.div_ceil(16).next_multiple_of(16);
        job.map(square.chunks_mut(band * len).enumerate().rev(), |(number, out)| {
            let (first, end) = (number * band, number * band + out.len() / len);
            self.columns(&rows[..end], job)?.fill(&rows[first..end], out, len, job)
        })?;
        let (lower, mut upper): (Vec<&[f64]>, Vec<&mut [f64]>) =
            (square.chunks_mut(len).enumerate())
                .map(|(at, row)| row.split_at_mut(at + 1))
                .map(|(lower, upper)| (&*lower, upper))
                .unzip();
        job.map(upper.chunks_mut(TILE).enumerate(), |(number, rows)| {
            let top = number * TILE;
            for (column, below) in lower.iter().enumerate().skip(top + 1) {
                for (row, (at, &value)) in rows.iter_mut().zip((top..).zip(&below[top..column])) {
                    row[column - at - 1] = value;
                }
            }
            Ok(())
        })
        .map(drop)
    }
}
