//! Products of dense matrices, a strip of rows at a time.

use mercer_kernels::Job;
use mercer_simd::{Aligned, Float, STRIP_WIDTH};

use crate::Result;

/// The rows of the left factor that meet a strip together, and stay in the second-level cache.
const ROWS_TOGETHER: usize = 96;
/// The rows that are transposed together, so that each line of the cache is used whole.
const TILE: usize = 16;

/// A matrix whose rows lie `stride` apart.
#[derive(Clone, Copy)]
pub struct View<'v, T> {
    pub values: &'v [T],
    pub rows: usize,
    pub columns: usize,
    pub stride: usize,
}

impl<'v, T: Float> View<'v, T> {
    /// Rows that lie one after another.
    pub fn new(values: &'v [T], columns: usize) -> Self {
        Self { values, rows: values.len() / columns.max(1), columns, stride: columns }
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &'v [T] {
        &self.values[row * self.stride..][..self.columns]
    }

    /// At most `count` rows, from `first`.
    pub fn rows_from(&self, first: usize, count: usize) -> Self {
        Self {
            values: &self.values[first * self.stride..],
            rows: count.min(self.rows - first),
            ..*self
        }
    }

    pub fn transposed(&self) -> Vec<T> {
        let mut transposed = vec![T::ZERO; self.rows * self.columns];
        for first in (0..self.rows).step_by(TILE) {
            let band = self.rows_from(first, TILE);
            for (column, out) in transposed.chunks_mut(self.rows).enumerate() {
                let values = band.values[column..].iter().step_by(self.stride);
                out[first..][..band.rows].iter_mut().zip(values).for_each(|(out, &x)| *out = x);
            }
        }
        transposed
    }
}

/// Up to [`STRIP_WIDTH`] vectors side by side: each line has one entry of each. Spare lanes are zero.
pub struct Strip<T>(Aligned<T>);

impl<T: Float> Strip<T> {
    pub fn zeros(lines: usize) -> Self {
        Self(Aligned::zeros(lines * STRIP_WIDTH))
    }

    /// Each row becomes a lane.
    pub fn of_rows(rows: View<'_, T>, job: &Job<'_>) -> Self {
        let mut strip = Self::zeros(rows.columns);
        let lanes = Vec::from_iter((0..rows.rows).map(|lane| rows.row(lane)));
        job.level.transpose(&lanes, rows.columns, &mut strip.0, STRIP_WIDTH);
        strip
    }

    /// Writes each lane to the start of a row of `out`.
    pub fn write_rows(&self, out: &mut [T], stride: usize, job: &Job<'_>) {
        let lines = Vec::from_iter(self.0.chunks(STRIP_WIDTH));
        job.level.transpose(&lines, out.len().div_ceil(stride), out, stride);
    }

    #[inline(always)]
    pub fn lines(&self) -> &[[T; STRIP_WIDTH]] {
        self.0.as_chunks().0
    }

    #[inline(always)]
    pub fn lines_mut(&mut self) -> &mut [[T; STRIP_WIDTH]] {
        self.0.as_chunks_mut().0
    }

    /// `left` times this strip.
    pub fn times(&self, left: View<'_, T>, job: &Job<'_>) -> Result<Self> {
        let mut product = Self::zeros(left.rows);
        let bands = product.lines_mut().chunks_mut(ROWS_TOGETHER);
        for (first, out) in (0..).step_by(ROWS_TOGETHER).zip(bands) {
            job.check()?;
            let rows = &left.values[first * left.stride..];
            job.level.add_product(T::ONE, rows, left.stride, self.lines(), out);
        }
        Ok(product)
    }
}

/// A Bᵀ: for each row of `a`, its inner product with each row of `b`.
pub fn inner_products<T: Float>(a: View<'_, T>, b: View<'_, T>, job: &Job<'_>) -> Result<Vec<T>> {
    let mut products = vec![T::ZERO; a.rows * b.rows];
    if !products.is_empty() {
        job.map(products.chunks_mut(STRIP_WIDTH * b.rows).enumerate(), |(number, out)| {
            let strip = Strip::of_rows(a.rows_from(number * STRIP_WIDTH, STRIP_WIDTH), job);
            strip.times(b, job).map(|product| product.write_rows(out, b.rows, job))
        })?;
    }
    Ok(products)
}

/// As [`inner_products`], in half the time, where the result is known to be symmetric.
pub fn symmetric_inner_products<T: Float>(
    a: View<'_, T>,
    b: View<'_, T>,
    job: &Job<'_>,
) -> Result<Vec<T>> {
    let len = a.rows;
    let mut products = vec![T::ZERO; len * len];
    job.map(products.chunks_mut(STRIP_WIDTH * len.max(1)).enumerate().rev(), |(number, out)| {
        let first = number * STRIP_WIDTH;
        let strip = Strip::of_rows(a.rows_from(first, STRIP_WIDTH), job);
        strip
            .times(b.rows_from(0, first + STRIP_WIDTH), job)
            .map(|part| part.write_rows(out, len, job))
    })?;
    mirror_lower(&mut products, len);
    Ok(products)
}

/// Copies a square's lower triangle over its upper one.
pub fn mirror_lower<T: Copy>(square: &mut [T], len: usize) {
    for top in (0..len).step_by(TILE) {
        for column in 0..len.min(top + TILE) {
            for row in top.max(column + 1)..len.min(top + TILE) {
                square[column * len + row] = square[row * len + column];
            }
        }
    }
}
