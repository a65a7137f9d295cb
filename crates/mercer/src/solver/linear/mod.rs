//! Linear models: minimise penalty(w) + Σ cᵢ loss(xᵢ·w) over the rows xᵢ of a [`Matrix`].
//!
//! Each row has an interval in which its score is free, and pays cᵢ times its distance from it, or
//! that distance squared. This covers classes and regression alike. The dual has a multiplier βᵢ for
//! each row, and with the penalty ½‖w‖², the optimum has w = Σ βᵢxᵢ.
//!
//! Coordinate ascent on the dual is fastest on wide, well-scaled matrices, and Newton's method on
//! the rest, so the first gets a budget and the second finishes. Every choice rests on counted work,
//! never on time, and every result is certified by a duality gap.

mod contrasts;
mod coordinate;
mod gap;
mod lasso;
mod losses;
mod matrix;
mod multiclass;
mod newton;
mod smoothed;
mod stored;
mod system;

use mercer_kernels::Job;

pub use super::Stop;
pub use gap::{Settings, Solution};
pub use lasso::solve_l1;
pub use losses::Losses;
pub use matrix::Matrix;
pub use multiclass::Multiclass;
pub use stored::{Dense, Sparse};

use crate::Result;

/// Newton's method needs no warm start if it can factorise for the price of this many passes.
const CHEAP_FACTOR: f64 = 12.0;
/// Coordinate ascent that has not finished by now has slowed to a crawl.
const MOST_PASSES: f64 = 30.0;

/// Solves with the penalty ½‖w‖².
pub fn solve_l2(
    matrix: &impl Matrix,
    losses: &Losses,
    settings: &Settings,
    job: &Job<'_>,
) -> Result<Solution> {
    if job.is_out_of_time() {
        return Ok(Solution::unstarted(matrix.width()));
    }
    let factor_passes = system::column_cost(matrix, matrix.len()) / matrix.pass_cost();
    let passes = if factor_passes <= CHEAP_FACTOR { 0.0 } else { factor_passes.min(MOST_PASSES) };
    let passes = (passes as u64).min(settings.max_iterations / 2);
    let start = coordinate::ascend(matrix, losses, passes, settings, job)?;
    if settings.is_met(&start.gap, losses.squared) {
        return Ok(settings.conclude(start, Stop::Converged));
    }
    let (surface, start) = smoothed::Smoothed::new(matrix, losses, start);
    newton::minimise(surface, start, settings, job)
}
