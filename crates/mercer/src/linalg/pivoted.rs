//! Randomly pivoted Cholesky (Chen, Epperly, Tropp and Webber, 2022).
//!
//! With K ≈ FᵀF from the pivots so far, the next is drawn in proportion to the diagonal of the
//! residual K − FᵀF. Pivots are proposed a block at a time, and each is accepted with the share of
//! its residual that the earlier ones leave. That keeps the distribution, and turns the work into
//! matrix products (Epperly, Tropp and Webber, 2024).

use mercer_kernels::{Job, KernelMatrix};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{View, ViewMut, add_product, add_scaled};
use crate::{Error, Result};

const PROPOSALS: usize = 64;
/// A residual below this share of a row's own value is rounding.
const SPANNED: f64 = 1e-12;

/// The similarities among some rows, computed on demand.
pub struct Among<'a> {
    pub matrix: KernelMatrix<'a>,
    pub rows: Vec<u32>,
    pub job: &'a Job<'a>,
}

impl Among<'_> {
    pub fn diagonal(&self) -> Result<Vec<f64>> {
        self.matrix.diagonal(&self.rows)
    }

    /// The block at the given places among the rows, row by row.
    pub fn block(&self, rows: &[usize], columns: &[usize]) -> Result<Vec<f64>> {
        let numbers = |places: &[usize]| places.iter().map(|&at| self.rows[at]).collect::<Vec<_>>();
        self.matrix.block(&numbers(rows), &numbers(columns), self.job)
    }
}

pub struct PivotedCholesky {
    /// Places among the rows.
    pub pivots: Vec<usize>,
    /// F, with a row for each pivot.
    pub factor: Vec<f64>,
}

impl PivotedCholesky {
    /// With at most `count` pivots, and fewer once the residual's trace is `negligible`.
    pub fn new(matrix: &Among<'_>, count: usize, negligible: f64) -> Result<Self> {
        let diagonal = matrix.diagonal()?;
        if !diagonal.iter().sum::<f64>().is_finite() {
            return Err(Error::Overflow);
        }
        let (len, job) = (diagonal.len(), matrix.job);
        let all: Vec<usize> = (0..len).collect();
        let mut random = ChaCha8Rng::seed_from_u64(job.seed());
        let mut residuals: Vec<f64> = diagonal.iter().map(|value| value.max(0.0)).collect();
        let (mut pivots, mut factor) = (Vec::new(), Vec::with_capacity(count * len));
        while pivots.len() < count && residuals.iter().sum::<f64>() > negligible {
            job.check()?;
            let proposals = propose(&residuals, &mut random);
            if proposals.is_empty() {
                break;
            }
            let mut block = matrix.block(&proposals, &proposals)?;
            let proposed = columns(&factor, len, &proposals);
            subtract_explained(&mut block, &proposed, View::new(&proposed, PROPOSALS), job)?;
            let block = block.as_chunks_mut::<PROPOSALS>().0;
            let mut accepted = Vec::new();
            for (at, &row) in proposals.iter().enumerate() {
                let (residual, draw) = (block[at][at], random.random::<f64>() * residuals[row]);
                if residual <= SPANNED * diagonal[row] {
                    residuals[row] = 0.0;
                } else if (at == 0 || draw < residual) && pivots.len() + accepted.len() < count {
                    eliminate(block, at);
                    accepted.push(at);
                }
            }
            if accepted.is_empty() {
                continue;
            }

            let chosen: Vec<usize> = accepted.iter().map(|&at| proposals[at]).collect();
            let mut values = matrix.block(&chosen, &all)?;
            let earlier = columns(&factor, len, &chosen);
            subtract_explained(&mut values, &earlier, View::new(&factor, len), job)?;
            job.level.vectorize(
                #[inline(always)]
                || substitute(block, &accepted, &mut values),
            );
            for row in values.chunks(len) {
                for ((residual, value), own) in residuals.iter_mut().zip(row).zip(&diagonal) {
                    let left = *residual - value * value;
                    *residual = if left > SPANNED * own.abs() { left } else { 0.0 };
                }
            }
            chosen.iter().for_each(|&row| residuals[row] = 0.0);
            factor.extend(values);
            pivots.extend(chosen);
        }
        Ok(Self { pivots, factor })
    }
}

/// Independent draws in proportion to `residuals`; none if those are all zero.
fn propose(residuals: &[f64], random: &mut ChaCha8Rng) -> Vec<usize> {
    let Some(last) = residuals.iter().rposition(|&residual| residual > 0.0) else {
        return Vec::new();
    };
    let mut total = 0.0;
    let ends: Vec<f64> = residuals
        .iter()
        .map(|residual| {
            total += residual;
            total
        })
        .collect();
    let points = (0..PROPOSALS).map(|_| random.random::<f64>() * total);
    points.map(|point| ends.partition_point(|&end| end <= point).min(last)).collect()
}

/// One step of Cholesky's method on the lower triangle, which leaves the factor's column in place.
fn eliminate(block: &mut [[f64; PROPOSALS]], pivot: usize) {
    let root = block[pivot][pivot].sqrt();
    block[pivot..].iter_mut().for_each(|row| row[pivot] /= root);
    for row in pivot + 1..PROPOSALS {
        for column in pivot + 1..=row {
            block[row][column] -= block[row][pivot] * block[column][pivot];
        }
    }
}

/// Divides the accepted pivots' rows by their triangle of the eliminated block.
#[inline(always)]
fn substitute(block: &[[f64; PROPOSALS]], accepted: &[usize], rows: &mut [f64]) {
    let len = rows.len() / accepted.len();
    for (number, &at) in accepted.iter().enumerate() {
        let (solved, rest) = rows.split_at_mut(number * len);
        let row = &mut rest[..len];
        for (earlier, &column) in solved.chunks(len).zip(accepted) {
            add_scaled(row, -block[at][column], earlier);
        }
        row.iter_mut().for_each(|value| *value /= block[at][at]);
    }
}

/// Takes AᵀB from a block, where A holds the factor's columns for its rows, and B for its columns.
fn subtract_explained(block: &mut [f64], a: &[f64], b: View<'_, f64>, job: &Job<'_>) -> Result<()> {
    let transposed = View::new(a, block.len() / b.columns).transposed();
    add_product(ViewMut::new(block, b.columns), -1.0, View::new(&transposed, b.rows), b, job)
}

/// Some columns of a matrix whose rows have this length.
fn columns(matrix: &[f64], len: usize, places: &[usize]) -> Vec<f64> {
    matrix.chunks(len).flat_map(|row| places.iter().map(|&at| row[at])).collect()
}
