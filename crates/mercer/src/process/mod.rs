//! The mathematics of a Gaussian process, which its learner and its model share.
//!
//! The targets y are a function with the covariance K, plus independent noise with the variances Λ.
//! With C = K + Λ and a = C⁻¹y, the function at a new row x has the mean kₓ·a and the variance
//! K(x, x) − kₓᵀ C⁻¹ kₓ, where kₓ holds the covariances of x with the training rows.

mod covariance;
mod formula;
mod groups;
mod likelihood;
mod normal;
mod observations;

pub use covariance::{Covariance, Hyperparameter};
pub use formula::Formula;
pub use groups::Groups;
pub use likelihood::{GUARDED_SHARE, Likelihood, MOST_COLUMNS, log_density};
pub use normal::central_quantile;
pub use observations::Observations;

/// 0, 1, … as the engine numbers rows.
pub fn all_rows(len: usize) -> Vec<u32> {
    (0..len as u32).collect()
}

/// The side of the largest squares of which this many fit in the budget.
pub fn affordable_side(squares: usize, job: &mercer_kernels::Job<'_>) -> usize {
    /// Squares this small are not counted, like the buffers of any other fit.
    const FREE: usize = 256;
    (job.memory() / (squares * size_of::<f64>())).isqrt().max(FREE)
}
