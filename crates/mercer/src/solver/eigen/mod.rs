//! The largest eigenvalues of a centred similarity matrix, and their eigenvectors.
//!
//! K is the symmetric matrix among n rows, and H = I − 11ᵀ/n takes the mean from a vector. The
//! problem is H K H v = λ v. A *block* is some vectors of length n, one after another.

mod block;
mod davidson;
mod dense;
mod low_rank;
mod product;

use std::time::Duration;

use mercer_kernels::{Job, Kernel, KernelMatrix};

use super::GRACE;
pub use super::Stop;
use crate::budget::over_budget;
use crate::linalg::largest_size;
use crate::{Error, Result};

/// Up to this many rows, the whole decomposition takes milliseconds.
const FEW_ROWS: usize = 256;
/// So many bytes are allowed whatever the budget, so that it never refuses a small problem.
const LEAST_MEMORY: usize = 32 << 20;

#[derive(Clone, Copy)]
pub struct Problem<'a> {
    pub kernel: &'a Kernel,
    /// Among all of its targets.
    pub matrix: &'a KernelMatrix<'a>,
    /// The number of eigenvalues to find: from 1 to n.
    pub count: usize,
    /// The ‖H K H v − λ v‖ to reach, as a share of λ.
    pub tolerance: f64,
    pub max_iterations: u64,
    pub prefers_dense: bool,
}

pub struct Eigenpairs {
    /// Descending.
    pub values: Vec<f64>,
    /// A block, with a vector of length 1 for each value.
    pub vectors: Vec<f64>,
    /// Each one's ‖H K H v − λ v‖.
    pub residuals: Vec<f64>,
    /// The mean of each row of K.
    pub means: Vec<f64>,
    /// The lowest eigenvalue, or after iterations a bound that it does not exceed.
    pub lowest: f64,
    /// Those after the first `count`, if the whole matrix was decomposed.
    pub later_values: Option<Vec<f64>>,
    /// 0 if the whole matrix was decomposed.
    pub iterations: u64,
    pub stop: Stop,
}

impl Eigenpairs {
    /// An eigenvalue or a residual of at most this size is rounding. It is relative to K itself, of
    /// which centring may cancel most.
    pub fn rounding(&self) -> f64 {
        let largest_mean = largest_size(&self.means);
        let radius = self.values[0].max(-self.lowest);
        let of_centring = 4.0 * f64::EPSILON * self.means.len() as f64 * largest_mean;
        of_centring.max(64.0 * f64::EPSILON * radius)
    }
}

impl Problem<'_> {
    /// By the method that suits the size and the budget.
    pub fn solve(&self, job: &Job<'_>) -> Result<Eigenpairs> {
        let room = job.memory().max(LEAST_MEMORY);
        let (dense_bytes, least_bytes) = (self.dense_bytes(), self.least_bytes_to_iterate());
        let (can_decompose, can_iterate) = (dense_bytes <= room, least_bytes <= room);
        let would_decompose = self.prefers_dense || self.len() <= FEW_ROWS || !can_iterate;
        if can_decompose && would_decompose {
            return job
                .within_time_limit(GRACE, |job| self.decompose(job))?
                .ok_or(Error::TimeLimit);
        } else if !can_iterate {
            return Err(self.too_large(dense_bytes.min(least_bytes), job));
        }
        let patience = if can_decompose { self.iterations_like_decomposing() } else { u64::MAX };
        let tried = self.iterate(self.max_iterations.min(patience), job)?;
        let is_slow = tried.stop == Stop::IterationLimit && patience < self.max_iterations;
        if !can_decompose || !(is_slow || tried.stop == Stop::Stalled) {
            return Ok(tried);
        }
        let decomposed = job.within_time_limit(Duration::ZERO, |job| self.decompose(job))?;
        Ok(decomposed.unwrap_or(Eigenpairs { stop: Stop::TimeLimit, ..tried }))
    }

    fn len(&self) -> usize {
        self.matrix.targets().len()
    }

    fn too_large(&self, bytes: usize, job: &Job<'_>) -> Error {
        let what = format!("finding {} components of {} rows", self.count, self.len());
        over_budget(&what, bytes as f64, job.memory(), "fewer components")
    }
}
