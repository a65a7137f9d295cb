//! Adding the product of two matrices to a third, on a job's threads.
//!
//! An entry's terms are summed in a fixed order, so the threads change no bit.

use std::ops::Range;

use mercer_kernels::Job;
use mercer_simd::STRIP_WIDTH;

use super::{Strip, View, add_scaled};
use crate::Result;

/// The rows of the result that one task takes.
const BAND: usize = 96;
/// The right factor is packed this many rows at a time.
const DEPTH: usize = 384;

/// Some columns of a matrix that is stored row by row, to be added to.
pub struct ViewMut<'a> {
    values: &'a mut [f64],
    width: usize,
    first_column: usize,
    is_upper: bool,
}

impl<'a> ViewMut<'a> {
    pub fn new(values: &'a mut [f64], width: usize) -> Self {
        Self { values, width, first_column: 0, is_upper: false }
    }

    pub fn columns_from(self, first_column: usize) -> Self {
        Self { first_column, ..self }
    }

    /// Asks only for the diagonal and what is above it. Entries below it may change too.
    pub fn upper(self) -> Self {
        Self { is_upper: true, ..self }
    }
}

/// Adds `scale` × `left` × `right` to `out`.
pub fn add_product(
    out: ViewMut<'_>,
    scale: f64,
    left: View<'_, f64>,
    right: View<'_, f64>,
    job: &Job<'_>,
) -> Result<()> {
    let ViewMut { values, width, first_column, is_upper } = out;
    if values.is_empty() {
        return Ok(());
    }
    let columns: Vec<Range<usize>> = ranges(right.columns, STRIP_WIDTH).collect();
    for terms in ranges(right.rows, DEPTH) {
        let right = right.rows_from(terms.start, terms.len());
        let strips = job.map(&columns, |columns| Ok(strip_of(right, columns.clone())))?;
        job.map(values.chunks_mut(BAND * width).zip(ranges(left.rows, BAND)), |(out, rows)| {
            let band = &left.values[rows.start * left.stride + terms.start..];
            let mut sums = Strip::zeros(rows.len());
            for (columns, strip) in columns.iter().zip(&strips) {
                if is_upper && columns.end <= rows.start {
                    continue;
                }
                let sums = sums.lines_mut();
                sums.fill([0.0; STRIP_WIDTH]);
                job.level.add_product(1.0, band, left.stride, strip.lines(), sums);
                job.level.vectorize(
                    #[inline(always)]
                    || {
                        for (row, sums) in out.chunks_mut(width).zip(sums) {
                            add_scaled(&mut row[first_column..][columns.clone()], scale, sums);
                        }
                    },
                );
            }
            Ok(())
        })?;
    }
    Ok(())
}

/// `left` × `right`, row by row.
pub fn product(left: View<'_, f64>, right: View<'_, f64>, job: &Job<'_>) -> Result<Vec<f64>> {
    let mut values = vec![0.0; left.rows * right.columns];
    add_product(ViewMut::new(&mut values, right.columns), 1.0, left, right, job)?;
    Ok(values)
}

fn strip_of(matrix: View<'_, f64>, columns: Range<usize>) -> Strip<f64> {
    let mut strip = Strip::zeros(matrix.rows);
    for (row, line) in strip.lines_mut().iter_mut().enumerate() {
        line[..columns.len()].copy_from_slice(&matrix.row(row)[columns.clone()]);
    }
    strip
}

fn ranges(len: usize, step: usize) -> impl Iterator<Item = Range<usize>> {
    (0..len).step_by(step).map(move |start| start..len.min(start + step))
}
