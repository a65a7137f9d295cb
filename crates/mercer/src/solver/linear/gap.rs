//! How far a point is from the optimum, and when that is near enough.

use std::time::Duration;

use mercer_kernels::Job;

use super::Stop;
use crate::linalg::dot;

/// Up to this many rows, the solution is finished to nearly the precision of `f64`.
const POLISHED_ROWS: usize = 256;

/// A step that is under way at the time limit gets this long to end with what it has.
pub const STEP_GRACE: Duration = Duration::from_millis(250);

/// A duality gap, in parts that are never negative, so that it does not cancel as it nears zero.
#[derive(Clone, Copy, Debug)]
pub struct Gap {
    /// The primal objective.
    pub objective: f64,
    /// From multipliers that do not suit their rows' scores.
    pub rows: f64,
    /// From weights that do not suit the multipliers.
    pub residual: f64,
}

impl Gap {
    /// For the penalty ½‖w‖², given the total loss, and `pull` = Σ βᵢxᵢ.
    pub fn new(weights: &[f64], pull: &[f64], loss: f64, rows: f64) -> Self {
        let residual = weights.iter().zip(pull).map(|(w, pull)| (w - pull).powi(2) / 2.0).sum();
        Self { objective: dot(weights, weights) / 2.0 + loss, rows, residual }
    }

    /// As a share of the objective. It is at most 1, since no objective is negative.
    pub fn relative(&self) -> f64 {
        if self.objective == 0.0 {
            return 0.0;
        }
        ((self.rows + self.residual) / self.objective).abs().min(1.0)
    }

    pub fn is_better_than(&self, other: &Self) -> bool {
        (self.relative(), self.objective) < (other.relative(), other.objective)
    }
}

/// A primal and a dual point, and the iterations that led to them.
#[derive(Clone)]
pub struct Point {
    pub weights: Vec<f64>,
    pub multipliers: Vec<f64>,
    pub gap: Gap,
    pub iterations: u64,
}

/// A primal and a dual point, each with its product with the matrix.
#[derive(Clone, Copy)]
pub struct Products<'p> {
    pub weights: &'p [f64],
    /// Each xᵢ·w.
    pub scores: &'p [f64],
    pub multipliers: &'p [f64],
    /// Σ βᵢxᵢ
    pub pull: &'p [f64],
}

pub struct Solution {
    pub weights: Vec<f64>,
    /// The duality gap as a share of the objective.
    pub gap: f64,
    pub iterations: u64,
    pub stop: Stop,
}

impl Solution {
    /// For a problem whose turn comes after the time limit. Even measuring its gap would take
    /// several passes, which many classes would multiply.
    pub(super) fn unstarted(width: usize) -> Self {
        Self { weights: vec![0.0; width], gap: 1.0, iterations: 0, stop: Stop::TimeLimit }
    }
}

pub struct Settings {
    /// The relative gap that counts as converged.
    pub tolerance: f64,
    /// The most Newton steps and passes over the rows, together.
    pub max_iterations: u64,
    /// Whether to go on to nearly the precision of `f64`.
    pub polish: bool,
}

impl Settings {
    /// For a problem with this many rows.
    pub fn new(tolerance: f64, max_iterations: u64, rows: usize) -> Self {
        Self { tolerance, max_iterations, polish: rows <= POLISHED_ROWS }
    }

    /// The relative gap to aim for. It is well within the tolerance, since the last digits are cheap,
    /// and the gap of a `smooth` problem is the square of the error in its weights.
    pub(super) fn aim(&self, smooth: bool) -> f64 {
        let error = self.tolerance.min(if self.polish { 1e-11 } else { 1.0 });
        if smooth { (error / 10.0).powi(2) } else { error / 100.0 }
    }

    pub(super) fn is_met(&self, gap: &Gap, smooth: bool) -> bool {
        gap.relative() <= self.aim(smooth)
            && (!self.polish || smooth || gap.residual <= self.aim(true) * gap.objective)
    }

    /// Reports progress, and says if a limit has been reached.
    pub(super) fn limit(&self, gap: &Gap, iterations: u64, job: &Job<'_>) -> Option<Stop> {
        job.progress().gap = Some(gap.relative());
        if iterations >= self.max_iterations {
            return Some(Stop::IterationLimit);
        }
        job.is_out_of_time().then_some(Stop::TimeLimit)
    }

    /// A point within the tolerance has converged, whatever ended the search.
    pub(super) fn conclude(&self, point: Point, cause: Stop) -> Solution {
        let gap = point.gap.relative();
        let stop = if gap <= self.tolerance { Stop::Converged } else { cause };
        Solution { weights: point.weights, gap, iterations: point.iterations, stop }
    }
}
