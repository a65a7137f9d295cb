//! Newton's method on ½‖w‖² plus a piecewise quadratic loss, with a line search.
//!
//! A loss with corners is solved by the method of multipliers. Adding −(β − centre)² ÷ 2σ to the
//! dual rounds off each corner over a width of c ÷ σ. Once that smooth problem is nearly solved, the
//! centre moves to its multipliers and the stiffness σ grows. The centres converge to the exact
//! dual solution at a finite σ, so no smoothing is left in the answer.

use mercer_kernels::Job;

use super::Stop;
use super::gap::{Gap, Point, STEP_GRACE, Settings, Solution};
use super::system::System;
use crate::Result;
use crate::linalg::{add_scaled, difference, dot};

/// Steps in a row that gain nothing but rounding, after which the search ends.
const MOST_IDLE_STEPS: u32 = 8;
/// The most that the stiffness grows in all.
const MOST_GROWTH: f64 = 1e10;
const MOST_TRIALS: usize = 60;

/// A smoothed loss, which follows the rows' scores as the weights move.
pub trait Surface {
    /// Whether the true loss is smooth already, so that there is no centre.
    fn is_exact(&self) -> bool;

    /// Updates the multipliers. Returns the true problem's gap, and Σ (β − centre)² ÷ 2σ.
    fn measure(&mut self, weights: &[f64]) -> (Gap, f64);

    fn multipliers(&self) -> &[f64];

    /// Σ βᵢxᵢ, which is minus the gradient of the loss.
    fn pull(&self) -> &[f64];

    /// Solves Newton's equations to a relative `accuracy`, and faces along the result.
    fn turn(
        &mut self,
        system: &mut System,
        descent: &[f64],
        accuracy: f64,
        job: &Job<'_>,
    ) -> Result<Vec<f64>>;

    /// How much the loss's slope has risen this far along the step, and its curvature there.
    fn rise(&self, length: f64) -> (f64, f64);

    fn advance(&mut self, length: f64);

    /// Moves the centre to the multipliers, and multiplies the stiffness.
    fn recentre(&mut self, growth: f64);

    /// The gap of any point, computed afresh.
    fn certify(&self, point: &Point, job: &Job<'_>) -> Result<Gap>;
}

pub fn minimise(
    mut surface: impl Surface,
    start: Point,
    settings: &Settings,
    job: &Job<'_>,
) -> Result<Solution> {
    let smooth = surface.is_exact();
    let (mut weights, mut iterations) = (start.weights.clone(), start.iterations);
    let mut best = start;
    let mut system = System::default();
    // What the last step gained, and the steps in a row that have gained only rounding.
    let (mut gain, mut idle) = (f64::INFINITY, 0);
    // The stiffness's growth so far, and the iteration at which the centre last moved.
    let (mut grown, mut centred_at) = (1.0, iterations);
    let mut give_up_at = u64::MAX;
    let cause = loop {
        job.check()?;
        let (gap, movement) = surface.measure(&weights);
        let is_gaining = gap.relative() < 0.9 * best.gap.relative()
            || gain.max(movement) > 1e-14 * gap.objective;
        idle = if is_gaining { 0 } else { idle + 1 };
        let is_met = settings.is_met(&gap, smooth);
        if is_met || gap.is_better_than(&best.gap) {
            best.gap = gap;
            best.weights.clone_from(&weights);
            surface.multipliers().clone_into(&mut best.multipliers);
        }
        // Going beyond the tolerance is worth only so much.
        if gap.relative() <= settings.tolerance && !settings.polish {
            give_up_at = give_up_at.min(2 * iterations + 20);
        }
        if is_met || idle >= MOST_IDLE_STEPS || iterations >= give_up_at {
            break Stop::Stalled;
        } else if let Some(limit) = settings.limit(&best.gap, iterations, job) {
            break limit;
        }

        let is_nearly_solved = gain.min(gap.residual) <= 0.1 * movement + 1e-28 * gap.objective;
        if !smooth && is_nearly_solved && gap.rows > settings.aim(false) / 2.0 * gap.objective {
            let growth: f64 = if iterations - centred_at <= 4 { 4.0 } else { 1.5 };
            let growth = growth.min(MOST_GROWTH / grown);
            surface.recentre(growth);
            surface.measure(&weights);
            (grown, centred_at) = (grown * growth, iterations);
        }
        let descent = difference(surface.pull(), &weights);
        let accuracy = gap.relative().powf(0.25).clamp(1e-4, 0.05);
        let turn = |job: &Job<'_>| surface.turn(&mut system, &descent, accuracy, job);
        let Some(step) = job.within_time_limit(STEP_GRACE, turn)? else { break Stop::TimeLimit };
        let fall = dot(&descent, &step);
        iterations += 1;
        gain = 0.0;
        if fall > 0.0 && fall.is_finite() {
            let length = search(&surface, fall, dot(&step, &step), job)?;
            add_scaled(&mut weights, length, &step);
            surface.advance(length);
            // A step that a corner cut short says little about what remains.
            gain = fall * length.max(1.0) / 2.0;
        }
    };
    let certified = job.within_time_limit(STEP_GRACE, |job| surface.certify(&best, job))?;
    best.gap = certified.unwrap_or(best.gap);
    Ok(settings.conclude(Point { iterations, ..best }, cause))
}

/// The length at which the slope, which starts at −`fall`, is nearly zero.
fn search(surface: &impl Surface, fall: f64, squared_norm: f64, job: &Job<'_>) -> Result<f64> {
    let (mut short, mut long, mut length) = (0.0, f64::INFINITY, 1.0);
    for _ in 0..MOST_TRIALS {
        job.check()?;
        if job.is_overdue_by(STEP_GRACE) {
            break;
        }
        let (rise, curvature) = surface.rise(length);
        let slope = rise + length * squared_norm - fall;
        if slope.abs() <= 0.05 * fall {
            return Ok(length);
        }
        if slope < 0.0 {
            short = length;
        } else {
            long = length;
        }
        let root = length - slope / (curvature + squared_norm);
        length = match short < root && root < long {
            true => root,
            false if long.is_infinite() => return Ok(short),
            false if short == 0.0 => long / 4.0,
            false => (short * long).sqrt(),
        };
    }
    Ok(short)
}
