//! The eigenvalues and eigenvectors of a symmetric matrix.
//!
//! The matrix is reduced to a [`Tridiagonal`] one, whose eigenvectors `divide` finds, and those are
//! reflected back. Every stage can be interrupted, and gives the same bits on any number of threads.

mod divide;
mod secular;
#[cfg(test)]
mod tests;

use mercer_kernels::Job;

use super::largest_size;
use super::tridiagonal::Tridiagonal;
use crate::Result;
use crate::sorting::SortByRank;

/// An entry below this share of the largest has no effect, but its products could be subnormal,
/// which is slow.
const VANISHING: f64 = 1e-100;

pub struct Eigen {
    pub values: Vec<f64>,
    /// A row of unit length for each value.
    pub vectors: Vec<f64>,
}

impl Eigen {
    /// The squares that a decomposition holds at once.
    pub const SQUARES: usize = 3;

    /// Those of a finite square's symmetric part, with the values ascending. They are the values of
    /// the matrix divided by the returned scale, so that none overflows.
    pub fn of_symmetric_part(
        mut square: Vec<f64>,
        len: usize,
        job: &Job<'_>,
    ) -> Result<(Self, f64)> {
        let scale = largest_size(&square).max(f64::MIN_POSITIVE);
        for row in 0..len {
            job.check()?;
            for column in row..len {
                let (upper, lower) = (row * len + column, column * len + row);
                let mean = 0.5 * (square[upper] / scale + square[lower] / scale);
                square[upper] = if mean.abs() < VANISHING { 0.0 } else { mean };
            }
        }
        let Tridiagonal { mut diagonal, off_diagonal, reflections } =
            Tridiagonal::reduce(square, len, job)?;
        let negligible = f64::EPSILON / len.max(1) as f64;
        let mut eigen = divide::solve(&mut diagonal, &off_diagonal, negligible, job)?.sorted();
        reflections.undo(&mut eigen.vectors, job)?;
        Ok((eigen, scale))
    }

    pub fn vector(&self, at: usize) -> &[f64] {
        &self.vectors[at * self.values.len()..][..self.values.len()]
    }

    fn sorted(self) -> Self {
        let mut order: Vec<usize> = (0..self.values.len()).collect();
        order.sort_by_rank(|&at| self.values[at]);
        let vectors: Vec<&[f64]> = order.iter().map(|&at| self.vector(at)).collect();
        let values = order.iter().map(|&at| self.values[at]).collect();
        Self { values, vectors: vectors.concat() }
    }
}
