//! The approximation H K H ≈ FᵀF of a positive semi-definite kernel, from randomly pivoted Cholesky.
//!
//! With F Fᵀ = W Σ Wᵀ, its eigenvalues are Σ and its eigenvectors lie along the rows of WᵀF. The first
//! of those start the iteration, and the others precondition it.

use mercer_kernels::Job;

use super::Problem;
use super::block::{centre, combine, descending, normalise, overlaps};
use crate::Result;
use crate::linalg::{Among, Eigen, PivotedCholesky, add_scaled, dot};

/// An approximation that leaves out less than this share of the trace is K itself.
const EXACT: f64 = 1e-11;
/// The most noise in a starting vector of length 1.
const MOST_NOISE: f64 = 1e-2;
/// No direction is magnified by more than the reciprocal of this.
const LEAST_GAP: f64 = 0.05;

pub struct LowRank {
    len: usize,
    /// F, row by row.
    factor: Vec<f64>,
    /// Σ and Wᵀ.
    eigen: Eigen,
    /// The trace of what is left out, which bounds every eigenvalue's error.
    left_out: f64,
    pub is_exact: bool,
}

impl LowRank {
    /// `None` if the kernel may be indefinite, or is zero.
    pub fn new(problem: &Problem<'_>, rank: usize, job: &Job<'_>) -> Result<Option<Self>> {
        if !problem.kernel.is_psd() {
            return Ok(None);
        }
        let len = problem.len();
        let among = Among { matrix: problem.matrix.clone(), rows: (0..len as u32).collect(), job };
        let mut factor = PivotedCholesky::new(&among, rank, 0.0)?.factor;
        if factor.is_empty() {
            return Ok(None);
        }
        let trace: f64 = among.diagonal()?.iter().sum();
        let left_out = (trace - dot(&factor, &factor)).max(0.0);
        centre(&mut factor, len);
        let eigen = descending(overlaps(&factor, &factor, len, job)?, job)?;
        Ok(Some(Self { len, factor, eigen, left_out, is_exact: left_out <= EXACT * trace }))
    }

    /// Replaces the first of some random vectors with its own eigenvectors. A little of each stays, so
    /// that the iteration also finds an eigenvector whose rows all the pivots missed.
    pub fn improve(&self, random: &mut [f64], job: &Job<'_>) -> Result<()> {
        let (len, values) = (self.len, &self.eigen.values);
        let count = values.partition_point(|&value| value > 0.0).min(random.len() / len);
        let weights = &self.eigen.vectors[..count * values.len()];
        let mut own = combine(weights, &self.factor, len, job)?;
        for ((start, own), value) in random.chunks_mut(len).zip(own.chunks_mut(len)).zip(values) {
            normalise(start);
            normalise(own);
            add_scaled(own, MOST_NOISE * (self.left_out / value).min(1.0), start);
            start.copy_from_slice(own);
        }
        Ok(())
    }

    /// Multiplies each residual by (I − FᵀF / θ)⁻¹, where θ is its eigenvalue so far. The first
    /// `started` eigenvectors are in the subspace already, and are left alone.
    pub fn precondition(
        &self,
        residuals: &mut [f64],
        estimates: &[f64],
        started: usize,
        job: &Job<'_>,
    ) -> Result<()> {
        let (len, values) = (self.len, &self.eigen.values);
        let reduced = overlaps(residuals, &self.factor, len, job)?;
        let mut weights = vec![0.0; reduced.len()];
        let rank = values.len();
        let each = weights.chunks_mut(rank).zip(reduced.chunks(rank)).zip(estimates);
        let positive = each.filter(|&(_, &estimate)| estimate.is_normal() && estimate > 0.0);
        job.map(positive, |((out, reduced), estimate)| {
            for (at, value) in values.iter().enumerate().skip(started) {
                let vector = self.eigen.vector(at);
                let gap = (estimate - value).max(LEAST_GAP * estimate);
                add_scaled(out, dot(vector, reduced) / gap, vector);
            }
            Ok(())
        })?;
        add_scaled(residuals, 1.0, &combine(&weights, &self.factor, len, job)?);
        Ok(())
    }
}
