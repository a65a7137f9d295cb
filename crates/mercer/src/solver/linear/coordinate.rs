//! Ascent on the dual, one multiplier at a time in random order, after Hsieh, Chang, Lin, Keerthi
//! and Sundararajan, "A dual coordinate descent method for large-scale linear SVM" (2008).
//!
//! Rows that are held at a bound firmly, compared with the latest steps, are set aside. They are
//! looked at again whenever the duality gap is measured, which alone decides when to stop.

use mercer_kernels::Job;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::gap::{Point, Products, Settings};
use super::losses::{Losses, limited};
use super::matrix::Matrix;
use crate::Result;

/// The gap is measured once it seems to have fallen by this factor, or after this many passes.
const FALL_TO_MEASURE: f64 = 1e-4;
const PASSES_TO_MEASURE: usize = 10;
/// A row is set aside if it is held by this share of the largest step. A mistake is soon found.
const SETTLED: f64 = 0.2;
/// The rows between two looks at the job.
const CHECKED_ROWS: usize = 1024;

struct Ascent<'a, M> {
    matrix: &'a M,
    losses: &'a Losses,
    squared_norms: Vec<f64>,
    point: Point,
    active: Vec<u32>,
    /// How firmly a row must be held to be set aside.
    unrest: f64,
}

/// Starts from zero, and visits at most about `passes` times as many rows as there are.
pub fn ascend(
    matrix: &impl Matrix,
    losses: &Losses,
    passes: u64,
    settings: &Settings,
    job: &Job<'_>,
) -> Result<Point> {
    let len = matrix.len();
    let (weights, multipliers) = (vec![0.0; matrix.width()], vec![0.0; len]);
    // At zero, both products are zero too.
    let gap = losses.gap(Products {
        weights: &weights,
        scores: &multipliers,
        multipliers: &multipliers,
        pull: &weights,
    });
    let point = Point { weights, multipliers, gap, iterations: 0 };
    if passes == 0 {
        return Ok(point);
    }
    let squared_norms = (0..len).map(|row| matrix.squared_norm(row)).collect();
    let active = (0..len as u32).collect();
    let mut ascent = Ascent { matrix, losses, squared_norms, point, active, unrest: f64::INFINITY };
    let mut random = ChaCha8Rng::seed_from_u64(job.seed());
    let (mut visits, budget) = (0, passes as usize * len);
    loop {
        let gap = ascent.point.gap;
        if settings.is_met(&gap, losses.squared)
            || visits >= budget
            || settings.limit(&gap, ascent.point.iterations, job).is_some()
        {
            return Ok(ascent.point);
        }
        let target = (FALL_TO_MEASURE * gap.relative()).max(settings.aim(losses.squared) / 2.0);
        let measure_at = budget.min(visits + PASSES_TO_MEASURE * len);
        loop {
            job.check()?;
            ascent.active.shuffle(&mut random);
            visits += ascent.active.len().max(1);
            let seen = ascent.sweep(job)?;
            if seen <= target * gap.objective || visits >= measure_at || job.is_out_of_time() {
                break;
            }
        }
        ascent.measure();
        ascent.point.iterations = (visits.div_ceil(len) as u64).min(passes);
    }
}

impl<M: Matrix> Ascent<'_, M> {
    /// Returns the sum of the rows' gaps, each as it was before its step.
    fn sweep(&mut self, job: &Job<'_>) -> Result<f64> {
        let (mut seen, mut unrest, mut kept) = (0.0, 0.0f64, 0);
        for at in 0..self.active.len() {
            if at % CHECKED_ROWS == 0 {
                job.check()?;
            }
            let row = self.active[at] as usize;
            let score = self.matrix.dot(row, &self.point.weights);
            if self.is_settled(row, score) {
                continue;
            }
            self.active[kept] = row as u32;
            kept += 1;
            let (old, cost) = (self.point.multipliers[row], self.losses.cost[row]);
            seen += self.losses.loss_and_gap(row, score, old).1;
            let (ridge, bound) = match self.losses.squared {
                true => (0.5 / cost, f64::INFINITY),
                false => (f64::MIN_POSITIVE, cost),
            };
            let curvature = self.squared_norms[row] + ridge;
            let without_own = score - self.squared_norms[row] * old;
            let new = limited(self.losses.shortfall(row, without_own) / curvature, -bound, bound);
            if new != old {
                unrest = unrest.max((new - old).abs() * curvature);
                self.point.multipliers[row] = new;
                self.matrix.add_to(row, new - old, &mut self.point.weights);
            }
        }
        self.active.truncate(kept);
        self.unrest = SETTLED * unrest;
        Ok(seen)
    }

    #[inline]
    fn is_settled(&self, row: usize, score: f64) -> bool {
        let (multiplier, losses) = (self.point.multipliers[row], self.losses);
        if multiplier == 0.0 {
            return (score - losses.lower[row]).min(losses.upper[row] - score) > self.unrest;
        }
        !losses.squared
            && multiplier.abs() == losses.cost[row]
            && losses.shortfall(row, score) * multiplier.signum() > self.unrest
    }

    fn measure(&mut self) {
        let Point { weights, multipliers, .. } = &self.point;
        let scores = self.matrix.times(weights);
        // The weights are the rows' combination, since every step kept them so.
        self.point.gap =
            self.losses.gap(Products { weights, scores: &scores, multipliers, pull: weights });
        let rows = (0..).zip(scores).filter(|&(row, score)| !self.is_settled(row as usize, score));
        self.active = rows.map(|(row, _)| row).collect();
    }
}
