//! Minimising a smooth, costly function of a few variables within bounds, by projected BFGS.
//!
//! B approximates the Hessian. Each step solves B d = −gradient among the variables that no bound
//! holds, and searches along d, bent at the bounds. B is kept whole, so it can go on to a similar
//! function. The variables should be logarithms, or of a like scale.

use mercer_kernels::Job;

use super::secant::{STILL_STEEP, SUFFICIENT, Secant};
use crate::Result;
use crate::linalg::{BlockedCholesky, add_scaled, difference, dot, largest_size};

/// The most that a variable moves in a step's first trial.
const LONGEST_STEP: f64 = 2.0;
const MOST_STEPS: usize = 1000;
const MOST_TRIALS: usize = 12;
/// BFGS is slow to unlearn a curvature that is too high, and the first step finds the highest. So B
/// starts from this share of it.
const FIRST_CURVATURE: f64 = 0.1;

/// The value and gradient at a point, or `None` where the function is not defined.
pub type Objective<'o> = dyn FnMut(&[f64]) -> Result<Option<(f64, Vec<f64>)>> + 'o;

/// It holds the best point so far, even after an error.
#[derive(Clone)]
pub struct QuasiNewton {
    pub point: Vec<f64>,
    /// Infinite until the function has been found to be defined.
    pub value: f64,
    /// What one more step was expected to gain.
    pub gap: f64,
    bounds: Vec<[f64; 2]>,
    gradient: Vec<f64>,
    /// B, once a step has been taken.
    hessian: Option<Vec<f64>>,
}

struct Trial {
    point: Vec<f64>,
    value: f64,
    gradient: Vec<f64>,
}

impl QuasiNewton {
    pub fn new(start: &[f64], bounds: Vec<[f64; 2]>) -> Self {
        let point = clamped(start, &bounds);
        Self { point, value: f64::INFINITY, gap: 0.0, bounds, gradient: Vec::new(), hessian: None }
    }

    /// Goes on from its point until steps gain less than the `tolerance`, or than rounding hides.
    /// Tells whether it got so far.
    pub fn minimize(
        &mut self,
        objective: &mut Objective<'_>,
        tolerance: f64,
        job: &Job<'_>,
    ) -> Result<bool> {
        self.value = f64::INFINITY;
        let Some(start) = objective(&self.point)? else { return Ok(false) };
        (self.value, self.gradient) = start;
        // The gains of the last two steps: one small gain may only show that B is poor.
        let mut gains = [f64::INFINITY; 2];
        for _ in 0..MOST_STEPS {
            let direction = self.direction(job)?;
            self.gap = 0.5 * dot(&self.gradient, &direction).abs();
            job.progress().gap = Some(self.gap);
            if self.gap == 0.0 || self.gap.max(gains[0]).max(gains[1]) < tolerance {
                return Ok(true);
            }
            match self.search(&direction, objective, tolerance)? {
                Some(trial) => {
                    gains = [gains[1], self.value - trial.value];
                    self.learn_curvature(&trial);
                    (self.point, self.value, self.gradient) =
                        (trial.point, trial.value, trial.gradient);
                }
                None if self.gap < tolerance || self.hessian.is_none() => return Ok(true),
                None => self.hessian = None,
            }
        }
        Ok(false)
    }

    /// Whether a bound stops a variable from moving this way.
    fn is_held(&self, at: usize, movement: f64) -> bool {
        let [low, high] = self.bounds[at];
        (self.point[at] <= low && movement <= 0.0) || (self.point[at] >= high && movement >= 0.0)
    }

    fn direction(&mut self, job: &Job<'_>) -> Result<Vec<f64>> {
        let len = self.point.len();
        let mut free: Vec<usize> =
            (0..len).filter(|&at| !self.is_held(at, -self.gradient[at])).collect();
        loop {
            let mut steps: Vec<f64> = free.iter().map(|&at| -self.gradient[at]).collect();
            if let Some(hessian) = self.hessian.as_ref().filter(|_| !free.is_empty()) {
                let entries =
                    free.iter().flat_map(|row| free.iter().map(move |at| hessian[row * len + at]));
                let Some(factor) = BlockedCholesky::new(entries.collect(), free.len(), job)? else {
                    self.hessian = None;
                    return self.direction(job);
                };
                factor.solve(&mut steps, job)?;
            } else {
                let longest = largest_size(&steps).max(1.0);
                steps.iter_mut().for_each(|step| *step /= longest);
            }
            let mut direction = vec![0.0; len];
            free.iter().zip(&steps).for_each(|(&at, &step)| direction[at] = step);
            free.retain(|&at| !self.is_held(at, direction[at]));
            if free.len() == steps.len() {
                return Ok(direction);
            }
        }
    }

    /// A point along the direction that is enough of an improvement.
    fn search(
        &self,
        direction: &[f64],
        objective: &mut Objective<'_>,
        tolerance: f64,
    ) -> Result<Option<Trial>> {
        let longest = LONGEST_STEP / largest_size(direction);
        let mut length = longest.min(1.0);
        let mut best: Option<Trial> = None;
        let mut may_grow = true;
        for _ in 0..MOST_TRIALS {
            let mut point = self.point.clone();
            add_scaled(&mut point, length, direction);
            let point = clamped(&point, &self.bounds);
            let step = difference(&point, &self.point);
            let promise = -dot(&self.gradient, &step);
            let (value, gradient) = objective(&point)?.unwrap_or((f64::INFINITY, Vec::new()));
            let gain = self.value - value;
            if gain > SUFFICIENT * promise.max(0.0)
                && best.as_ref().is_none_or(|best| value < best.value)
            {
                let is_short = -dot(&gradient, &step) > STILL_STEEP * promise;
                best = Some(Trial { point, value, gradient });
                if !(is_short && may_grow && length < longest) {
                    break;
                }
                length = longest.min(4.0 * length);
            } else if best.is_some() || (0.0..0.01 * tolerance).contains(&promise) {
                break;
            } else {
                // The lowest point of the parabola that has this slope and this gain.
                let share = if promise > 0.0 { 0.5 * promise / (promise - gain) } else { 0.0 };
                (length, may_grow) = (length * share.clamp(0.1, 0.5), false);
            }
        }
        Ok(best)
    }

    fn learn_curvature(&mut self, trial: &Trial) {
        let (len, step) = (self.point.len(), difference(&trial.point, &self.point));
        let change = difference(&trial.gradient, &self.gradient);
        let hessian = self.hessian.get_or_insert_with(|| {
            let found = dot(&step, &change);
            let curvature =
                if found > 0.0 { found } else { self.value - trial.value } / dot(&step, &step);
            (0..len * len)
                .map(|at| if at % (len + 1) == 0 { FIRST_CURVATURE * curvature } else { 0.0 })
                .collect()
        });
        let secant = Secant::damped(hessian, &step, change);
        secant.update(hessian, dot(&step, &secant.change));
    }
}

fn clamped(point: &[f64], bounds: &[[f64; 2]]) -> Vec<f64> {
    point.iter().zip(bounds).map(|(value, &[low, high])| value.clamp(low, high)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Runtime;

    /// Rosenbrock's valley, which here is not defined for y above 1.5.
    fn valley(point: &[f64]) -> Result<Option<(f64, Vec<f64>)>> {
        let (x, y) = (point[0], point[1]);
        let (along, across) = (1.0 - x, y - x * x);
        let gradient = vec![-2.0 * along - 400.0 * x * across, 200.0 * across];
        Ok((y <= 1.5).then_some((along * along + 100.0 * across * across, gradient)))
    }

    #[test]
    fn the_minimum_is_found_inside_the_bounds_or_on_them() {
        for (bounds, least) in [
            ([[-5.0, 5.0], [-5.0, 5.0]], [1.0, 1.0]),
            ([[-5.0, 0.5], [-5.0, 5.0]], [0.5, 0.25]),
            ([[0.3, 0.3], [0.5, 5.0]], [0.3, 0.5]),
        ] {
            let mut search = QuasiNewton::new(&[-1.2, 1.0], bounds.to_vec());
            assert!(
                Job::run(&Runtime::default(), 0.0, |job| search.minimize(&mut valley, 1e-12, job))
                    .unwrap()
            );
            assert!(largest_size(&difference(&search.point, &least)) < 1e-6, "{:?}", search.point);
        }
    }
}
