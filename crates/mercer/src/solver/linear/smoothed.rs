//! The rows' losses as a surface for Newton's method.
//!
//! At a score z, a row's multiplier is σ × the shortfall of z − centre ÷ σ, within ±c. The squared
//! loss is the case of σ = 2c with no centre and no bound.

use mercer_kernels::Job;

use super::gap::{Gap, Point, Products};
use super::losses::{Losses, limited};
use super::matrix::Matrix;
use super::newton::Surface;
use super::system::System;
use crate::Result;
use crate::linalg::add_scaled;

pub struct Smoothed<'a, M> {
    matrix: &'a M,
    losses: &'a Losses,
    /// σ ÷ c, the same for every row.
    stiffness: f64,
    /// The most that β ÷ c may be.
    bound: f64,
    /// centre ÷ σ
    shifts: Vec<f64>,
    scores: Vec<f64>,
    /// The scores' change along the step.
    changes: Vec<f64>,
    multipliers: Vec<f64>,
    curvatures: Vec<f64>,
    pull: Vec<f64>,
}

impl<'a, M: Matrix> Smoothed<'a, M> {
    /// Also returns the point to start from, which is zero if `start` is worse.
    pub fn new(matrix: &'a M, losses: &'a Losses, mut start: Point) -> (Self, Point) {
        let zeros = vec![0.0; matrix.len()];
        let at_zero = losses.totals(&zeros, &zeros).0;
        let mut scores = zeros.clone();
        if start.gap.objective < at_zero {
            scores = matrix.times(&start.weights);
        } else {
            start.weights.fill(0.0);
            start.multipliers.fill(0.0);
            start.gap = Gap { objective: at_zero, rows: at_zero, residual: 0.0 };
        }
        // The corners start about as wide as the rows' mean gap.
        let total_cost: f64 = losses.cost.iter().sum();
        let width = (start.gap.rows / total_cost).max(0.02 * at_zero / total_cost);
        let (stiffness, bound) = match losses.squared {
            true => (2.0, f64::INFINITY),
            false => (width.max(1e-150).recip(), 1.0),
        };
        let mut surface = Self {
            matrix,
            losses,
            stiffness,
            bound,
            shifts: zeros.clone(),
            scores,
            changes: Vec::new(),
            multipliers: start.multipliers.clone(),
            curvatures: zeros,
            pull: start.weights.clone(),
        };
        if !losses.squared {
            surface.recentre(1.0);
        }
        (surface, start)
    }

    /// A row's multiplier and curvature.
    #[inline(always)]
    fn respond(&self, row: usize, score: f64) -> (f64, f64) {
        let cost = self.losses.cost[row];
        let share = self.stiffness * self.losses.shortfall(row, score - self.shifts[row]);
        let is_curved = (share != 0.0) & (share.abs() <= self.bound);
        let curvature = f64::from(u8::from(is_curved)) * self.stiffness * cost;
        (cost * limited(share, -self.bound, self.bound), curvature)
    }
}

impl<M: Matrix> Surface for Smoothed<'_, M> {
    fn is_exact(&self) -> bool {
        self.losses.squared
    }

    fn measure(&mut self, weights: &[f64]) -> (Gap, f64) {
        let (mut movement, mut loss, mut rows) = (0.0, 0.0, 0.0);
        if self.is_exact() {
            self.pull.fill(0.0);
        }
        for row in 0..self.scores.len() {
            let (score, cost) = (self.scores[row], self.losses.cost[row]);
            let (multiplier, curvature) = self.respond(row, score);
            // With corners, most multipliers rest at a bound, and need not be added again.
            let counted = if self.is_exact() { 0.0 } else { self.multipliers[row] };
            if multiplier != counted {
                self.matrix.add_to(row, multiplier - counted, &mut self.pull);
            }
            (self.multipliers[row], self.curvatures[row]) = (multiplier, curvature);
            let terms = self.losses.loss_and_gap(row, score, multiplier);
            (loss, rows) = (loss + terms.0, rows + terms.1);
            movement += cost * (multiplier / cost - self.stiffness * self.shifts[row]).powi(2);
        }
        let movement = if self.is_exact() { 0.0 } else { movement / (2.0 * self.stiffness) };
        (Gap::new(weights, &self.pull, loss, rows), movement)
    }

    fn multipliers(&self) -> &[f64] {
        &self.multipliers
    }

    fn pull(&self) -> &[f64] {
        &self.pull
    }

    fn turn(
        &mut self,
        system: &mut System,
        descent: &[f64],
        accuracy: f64,
        job: &Job<'_>,
    ) -> Result<Vec<f64>> {
        let step = system.solve(self.matrix, &self.curvatures, descent, accuracy, job)?;
        self.changes = self.matrix.times(&step);
        Ok(step)
    }

    fn rise(&self, length: f64) -> (f64, f64) {
        let (mut rise, mut bend) = (0.0, 0.0);
        for (row, (&score, &change)) in self.scores.iter().zip(&self.changes).enumerate() {
            let (multiplier, curvature) = self.respond(row, score + length * change);
            rise += (self.multipliers[row] - multiplier) * change;
            bend += curvature * change * change;
        }
        (rise, bend)
    }

    fn advance(&mut self, length: f64) {
        add_scaled(&mut self.scores, length, &self.changes);
    }

    fn recentre(&mut self, growth: f64) {
        self.stiffness *= growth;
        let centres = self.multipliers.iter().zip(&self.losses.cost);
        for (shift, (centre, cost)) in self.shifts.iter_mut().zip(centres) {
            *shift = centre / cost / self.stiffness;
        }
    }

    fn certify(&self, point: &Point, _: &Job<'_>) -> Result<Gap> {
        let Point { weights, multipliers, .. } = point;
        let (scores, pull) = (&self.matrix.times(weights), &self.matrix.combine(multipliers));
        Ok(self.losses.gap(Products { weights, scores, multipliers, pull }))
    }
}
