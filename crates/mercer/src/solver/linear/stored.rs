//! Matrices held in memory.

use mercer_simd::Level;

use super::matrix::Matrix;
use crate::linalg::{add_scaled, dot};

/// Rows shorter than this do not repay a call into wider vector instructions.
const WORTH_VECTORS: usize = 32;

/// Rows of `width` values, one after another.
pub struct Dense {
    pub values: Vec<f64>,
    pub width: usize,
    pub level: Level,
}

impl Dense {
    #[inline(always)]
    fn row(&self, row: usize) -> &[f64] {
        &self.values[row * self.width..][..self.width]
    }

    #[inline(always)]
    fn vectorize<R>(&self, work: impl FnOnce() -> R) -> R {
        if self.width < WORTH_VECTORS { work() } else { self.level.vectorize(work) }
    }
}

impl Matrix for Dense {
    fn len(&self) -> usize {
        self.values.len() / self.width
    }

    fn width(&self) -> usize {
        self.width
    }

    fn values_per_row(&self) -> f64 {
        self.width as f64
    }

    #[inline]
    fn for_each(&self, row: usize, mut visit: impl FnMut(usize, f64)) {
        self.row(row).iter().enumerate().for_each(|(column, &value)| visit(column, value));
    }

    #[inline]
    fn dot(&self, row: usize, weights: &[f64]) -> f64 {
        self.vectorize(
            #[inline(always)]
            || dot(self.row(row), weights),
        )
    }

    #[inline]
    fn add_to(&self, row: usize, factor: f64, totals: &mut [f64]) {
        self.vectorize(
            #[inline(always)]
            || add_scaled(totals, factor, self.row(row)),
        );
    }

    /// Four rows at a time, which spares most of the traffic to the square.
    fn add_outer_products(&self, terms: &[(usize, f64)], square: &mut [f64]) {
        self.vectorize(
            #[inline(always)]
            || {
                for terms in terms.chunks(4) {
                    let terms = [0, 1, 2, 3].map(|at| terms.get(at).copied().unwrap_or((0, 0.0)));
                    let terms = terms.map(|(row, factor)| (self.row(row), factor));
                    for (i, line) in square.chunks_exact_mut(self.width).enumerate() {
                        let [a, b, c, d] = terms.map(|(row, factor)| (&row[..=i], factor * row[i]));
                        for (j, sum) in line[..=i].iter_mut().enumerate() {
                            *sum += (a.1 * a.0[j] + b.1 * b.0[j]) + (c.1 * c.0[j] + d.1 * d.0[j]);
                        }
                    }
                }
            },
        );
    }

    fn squared_norm(&self, row: usize) -> f64 {
        self.dot(row, self.row(row))
    }
}

/// Compressed rows, whose columns ascend.
pub struct Sparse {
    pub starts: Vec<usize>,
    pub columns: Vec<u32>,
    pub values: Vec<f64>,
    pub width: usize,
}

impl Sparse {
    #[inline(always)]
    fn row(&self, row: usize) -> (&[u32], &[f64]) {
        let range = self.starts[row]..self.starts[row + 1];
        (&self.columns[range.clone()], &self.values[range])
    }
}

impl Matrix for Sparse {
    fn len(&self) -> usize {
        self.starts.len() - 1
    }

    fn width(&self) -> usize {
        self.width
    }

    fn values_per_row(&self) -> f64 {
        self.values.len() as f64 / self.len() as f64
    }

    #[inline]
    fn for_each(&self, row: usize, mut visit: impl FnMut(usize, f64)) {
        let (columns, values) = self.row(row);
        columns.iter().zip(values).for_each(|(&column, &value)| visit(column as usize, value));
    }

    #[inline]
    fn dot(&self, row: usize, weights: &[f64]) -> f64 {
        // Two sums in turn, so that an addition need not wait for the last.
        let mut sums = (0.0, 0.0);
        self.for_each(row, |column, value| sums = (sums.1, sums.0 + value * weights[column]));
        sums.0 + sums.1
    }

    #[inline]
    fn add_to(&self, row: usize, factor: f64, totals: &mut [f64]) {
        self.for_each(row, |column, value| totals[column] += factor * value);
    }
}
