//! All classes in one problem, as in Crammer and Singer, "On the algorithmic implementation of
//! multiclass kernel-based vector machines" (2001).
//!
//! Minimise ½ Σₖ‖wₖ‖² + Σ cᵢ maxₖ vᵢₖ, where the violation vᵢₖ is [k ≠ yᵢ] + (wₖ − w_yᵢ)·xᵢ. A row's
//! multipliers pᵢ are shares that sum to 1, and at the optimum wₖ = Σ cᵢ([k = yᵢ] − pᵢₖ)xᵢ. They
//! are held as qᵢₖ = pᵢₖ − [k = yᵢ], which keeps its digits when a row is barely a support vector.
//! A coordinate step and a smoothed loss are both a projection of q + stiffness × v on such shares.

use mercer_kernels::Job;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::Stop;
use super::contrasts::Contrasts;
use super::gap::{Gap, Point, Products, STEP_GRACE, Settings, Solution};
use super::matrix::Matrix;
use super::newton::{Surface, minimise};
use super::system::System;
use crate::Result;
use crate::linalg::add_scaled;

/// Passes of coordinate ascent before Newton's method.
const WARM_PASSES: u64 = 10;
/// The rows between two looks at the job.
const CHECKED_ROWS: usize = 16;

pub struct Multiclass<'a, M> {
    pub matrix: &'a M,
    pub classes: usize,
    /// For each row, a number below `classes`.
    pub class_of: &'a [u32],
    pub cost: &'a [f64],
}

impl<M: Matrix> Multiclass<'_, M> {
    /// The weights are those of each class in turn.
    pub fn solve(&self, settings: &Settings, job: &Job<'_>) -> Result<Solution> {
        let (mut weights, mut multipliers, iterations) =
            self.ascend(WARM_PASSES.min(settings.max_iterations / 2), job)?;
        let Some(mut scores) =
            job.within_time_limit(STEP_GRACE, |job| self.times(&weights, job))?
        else {
            // The dual objective has only risen from zero, so the relative gap is at most 1.
            return Ok(Solution { weights, gap: 1.0, iterations, stop: Stop::TimeLimit });
        };
        // The ascent keeps the weights equal to the pull.
        let gap_at = |weights: &[f64], scores: &[f64], multipliers: &[f64]| {
            self.gap(Products { weights, scores, multipliers, pull: weights })
        };
        let mut gap = gap_at(&weights, &scores, &multipliers);
        if gap.objective > self.cost.iter().sum() {
            // Zero weights do better.
            for values in [&mut weights, &mut multipliers, &mut scores] {
                values.fill(0.0);
            }
            gap = gap_at(&weights, &scores, &multipliers);
        }
        let surface = Joint {
            rows: self,
            stiffness: 1.0,
            centres: multipliers.clone(),
            multipliers: multipliers.clone(),
            scores,
            changes: Vec::new(),
            pull: Vec::new(),
        };
        minimise(surface, Point { weights, multipliers, gap, iterations }, settings, job)
    }

    fn part<'v>(&self, row: usize, values: &'v [f64]) -> &'v [f64] {
        &values[row * self.classes..][..self.classes]
    }

    fn scores(&self, row: usize, weights: &[f64]) -> impl Iterator<Item = f64> {
        weights.chunks(self.matrix.width()).map(move |weights| self.matrix.dot(row, weights))
    }

    fn times(&self, weights: &[f64], job: &Job<'_>) -> Result<Vec<f64>> {
        let mut scores = Vec::with_capacity(self.cost.len() * self.classes);
        for row in 0..self.cost.len() {
            if row % CHECKED_ROWS == 0 {
                job.check()?;
            }
            scores.extend(self.scores(row, weights));
        }
        Ok(scores)
    }

    fn add_to(&self, row: usize, shares: impl Iterator<Item = f64>, weights: &mut [f64]) {
        let classes = shares.zip(weights.chunks_mut(self.matrix.width()));
        for (share, weights) in classes.filter(|class| class.0 != 0.0) {
            self.matrix.add_to(row, -self.cost[row] * share, weights);
        }
    }

    fn combine(&self, multipliers: &[f64]) -> Vec<f64> {
        let mut pull = vec![0.0; self.classes * self.matrix.width()];
        for (row, shares) in multipliers.chunks(self.classes).enumerate() {
            self.add_to(row, shares.iter().copied(), &mut pull);
        }
        pull
    }

    fn violations(&self, row: usize, scores: &[f64]) -> impl Iterator<Item = f64> + Clone {
        let own = self.class_of[row] as usize;
        (0..self.classes).map(move |k| if k == own { 0.0 } else { 1.0 + scores[k] - scores[own] })
    }

    /// The least that each of a row's multipliers may be.
    fn floors(&self, row: usize) -> impl Iterator<Item = f64> + Clone {
        (0..self.classes as u32).map(move |k| if k == self.class_of[row] { -1.0 } else { 0.0 })
    }

    /// Writes the feasible multipliers nearest to centre + stiffness × violations.
    fn project(&self, row: usize, centre: &[f64], stiffness: f64, scores: &[f64], out: &mut [f64]) {
        let worst = self.violations(row, scores).fold(0.0, f64::max);
        for ((out, centre), violation) in
            out.iter_mut().zip(centre).zip(self.violations(row, scores))
        {
            *out = centre + stiffness * (violation - worst);
        }
        // The level rises until the multipliers above their floors stop changing.
        let (mut level, mut free) = (f64::NEG_INFINITY, usize::MAX);
        loop {
            let (mut sum, mut count) = (0.0, 0);
            for (&value, floor) in out.iter().zip(self.floors(row)) {
                let is_free = value - level > floor;
                sum += if is_free { value } else { floor };
                count += usize::from(is_free);
            }
            if count >= free || count == 0 {
                break;
            }
            (level, free) = (sum / count as f64, count);
        }
        out.iter_mut()
            .zip(self.floors(row))
            .for_each(|(out, floor)| *out = floor.max(*out - level));
    }

    fn gap(&self, at: Products<'_>) -> Gap {
        let Products { weights, scores, multipliers, pull } = at;
        let (mut loss, mut rows) = (0.0, 0.0);
        for (row, cost) in self.cost.iter().enumerate() {
            let violations = self.violations(row, self.part(row, scores));
            let worst = violations.clone().fold(0.0, f64::max);
            let shares = self.part(row, multipliers).iter().zip(self.floors(row));
            let slacks = shares.zip(violations).map(|((q, floor), v)| (q - floor) * (worst - v));
            loss += cost * worst;
            rows += cost * slacks.sum::<f64>();
        }
        Gap::new(weights, pull, loss, rows)
    }

    /// The weights, the multipliers and the passes made.
    fn ascend(&self, passes: u64, job: &Job<'_>) -> Result<(Vec<f64>, Vec<f64>, u64)> {
        let mut weights = vec![0.0; self.classes * self.matrix.width()];
        let mut multipliers = vec![0.0; self.classes * self.cost.len()];
        let mut order: Vec<usize> = (0..self.cost.len()).collect();
        let (mut random, mut iterations) = (ChaCha8Rng::seed_from_u64(job.seed()), 0);
        let (mut scores, mut new) = (Vec::new(), vec![0.0; self.classes]);
        while iterations < passes && !job.is_out_of_time() {
            order.shuffle(&mut random);
            for &row in order.iter().take_while(|_| !job.is_out_of_time()) {
                job.check()?;
                scores.clear();
                scores.extend(self.scores(row, &weights));
                let curvature = (self.cost[row] * self.matrix.squared_norm(row)).max(1e-12);
                let old = &mut multipliers[row * self.classes..][..self.classes];
                self.project(row, old, curvature.recip(), &scores, &mut new);
                self.add_to(row, new.iter().zip(&*old).map(|(new, old)| new - old), &mut weights);
                old.copy_from_slice(&new);
            }
            iterations += 1;
        }
        Ok((weights, multipliers, iterations))
    }

    /// The classes whose multipliers are above their floors.
    fn free(&self, row: usize, shares: &[f64]) -> impl Iterator<Item = usize> + Clone {
        let shares = shares.iter().zip(self.floors(row)).enumerate();
        shares.filter(|(_, (share, floor))| *share > floor).map(|(class, _)| class)
    }
}

/// The smoothed loss.
struct Joint<'a, M> {
    rows: &'a Multiclass<'a, M>,
    stiffness: f64,
    centres: Vec<f64>,
    multipliers: Vec<f64>,
    scores: Vec<f64>,
    changes: Vec<f64>,
    pull: Vec<f64>,
}

impl<M: Matrix> Surface for Joint<'_, M> {
    fn is_exact(&self) -> bool {
        false
    }

    fn measure(&mut self, weights: &[f64]) -> (Gap, f64) {
        let (rows, mut movement) = (self.rows, 0.0);
        for (row, shares) in self.multipliers.chunks_mut(rows.classes).enumerate() {
            let centre = rows.part(row, &self.centres);
            rows.project(row, centre, self.stiffness, rows.part(row, &self.scores), shares);
            let moves = shares.iter().zip(centre).map(|(share, centre)| (share - centre).powi(2));
            movement += rows.cost[row] * moves.sum::<f64>() / (2.0 * self.stiffness);
        }
        self.pull = rows.combine(&self.multipliers);
        let Self { scores, multipliers, pull, .. } = self;
        (rows.gap(Products { weights, scores, multipliers, pull }), movement)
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
        let mut contrasts = Contrasts::new(self.rows.matrix, self.rows.classes);
        for (row, shares) in self.multipliers.chunks(self.rows.classes).enumerate() {
            contrasts.push(row, self.rows.free(row, shares), self.stiffness * self.rows.cost[row]);
        }
        system.forget_rows();
        let step = system.solve(&contrasts, &contrasts.curvatures, descent, accuracy, job)?;
        self.changes = self.rows.times(&step, job)?;
        Ok(step)
    }

    fn rise(&self, length: f64) -> (f64, f64) {
        let (rows, mut rise, mut bend) = (self.rows, 0.0, 0.0);
        let (mut scores, mut shares) = (vec![0.0; rows.classes], vec![0.0; rows.classes]);
        for (row, changes) in self.changes.chunks(rows.classes).enumerate() {
            scores.copy_from_slice(rows.part(row, &self.scores));
            add_scaled(&mut scores, length, changes);
            rows.project(row, rows.part(row, &self.centres), self.stiffness, &scores, &mut shares);
            let moves = shares.iter().zip(rows.part(row, &self.multipliers)).zip(changes);
            rise += rows.cost[row] * moves.map(|((new, old), by)| (new - old) * by).sum::<f64>();
            let free = rows.free(row, &shares).map(|class| changes[class]);
            let mean = free.clone().sum::<f64>() / free.clone().count() as f64;
            bend += rows.cost[row] * free.map(|change| (change - mean).powi(2)).sum::<f64>();
        }
        (rise, self.stiffness * bend)
    }

    fn advance(&mut self, length: f64) {
        add_scaled(&mut self.scores, length, &self.changes);
    }

    fn recentre(&mut self, growth: f64) {
        self.stiffness *= growth;
        self.centres.clone_from(&self.multipliers);
    }

    fn certify(&self, point: &Point, job: &Job<'_>) -> Result<Gap> {
        let Point { weights, multipliers, .. } = point;
        let (scores, pull) = (&self.rows.times(weights, job)?, &self.rows.combine(multipliers));
        Ok(self.rows.gap(Products { weights, scores, multipliers, pull }))
    }
}
