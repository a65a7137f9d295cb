//! The penalty ‖w‖₁ with a squared loss, by proximal Newton steps.
//!
//! Each step minimises the penalty plus the loss's quadratic model, over the weights that are not
//! zero or should not be. Coordinate descent finds their signs. Where it is slow, a factorisation
//! then solves for the weights that have a sign, and drops any that reach zero on the way.
//!
//! The dual asks that no entry of Σ βᵢxᵢ exceed 1 in size, so the multipliers are scaled until none does.

use mercer_kernels::Job;

use super::Stop;
use super::gap::{Gap, Point, Products, STEP_GRACE, Settings, Solution};
use super::losses::{Losses, limited};
use super::matrix::Matrix;
use crate::Result;
use crate::linalg::{Cholesky, MOST_FACTORED, add_scaled, dot, largest_size};

const MOST_IDLE_STEPS: u32 = 5;
const MOST_SWEEPS: f64 = 100.0;

/// Solves with the penalty ‖w‖₁. The losses are squared.
pub fn solve_l1(
    matrix: &impl Matrix,
    losses: &Losses,
    settings: &Settings,
    job: &Job<'_>,
) -> Result<Solution> {
    if job.is_out_of_time() {
        return Ok(Solution::unstarted(matrix.width()));
    }
    let mut weights = vec![0.0; matrix.width()];
    let (mut iterations, mut idle) = (0, 0);
    let (mut least_gap, mut least_objective) = (f64::INFINITY, f64::INFINITY);
    loop {
        job.check()?;
        let scores = matrix.times(&weights);
        let multiplier = |(row, &score)| 2.0 * losses.shortfall(row, score) * losses.cost[row];
        let multipliers: Vec<f64> = scores.iter().enumerate().map(multiplier).collect();
        let pull = matrix.combine(&multipliers);
        let at =
            Products { weights: &weights, scores: &scores, multipliers: &multipliers, pull: &pull };
        let gap = gap(losses, at);
        let is_gaining =
            gap.relative() < 0.9 * least_gap || gap.objective < least_objective * (1.0 - 1e-14);
        idle = if is_gaining { 0 } else { idle + 1 };
        least_gap = gap.relative().min(least_gap);
        least_objective = gap.objective.min(least_objective);
        let is_over = gap.relative() <= settings.aim(false) || idle >= MOST_IDLE_STEPS;
        let cause = settings.limit(&gap, iterations, job).or(is_over.then_some(Stop::Stalled));
        if let Some(cause) = cause {
            return Ok(settings.conclude(Point { weights, multipliers, gap, iterations }, cause));
        }
        iterations += 1;

        let mut model = Quadratic::new(matrix, losses, at);
        job.within_time_limit(STEP_GRACE, |job| model.minimise(job))?;
        let mut step = vec![0.0; weights.len()];
        for column in &model.columns {
            step[column.number] = column.weight - weights[column.number];
        }
        let length = backtrack(losses, at, &step, &matrix.times(&step), gap.objective);
        if length > 0.0 {
            add_scaled(&mut weights, length, &step);
        }
    }
}

fn gap(losses: &Losses, at: Products<'_>) -> Gap {
    let Products { weights, scores, multipliers, pull } = at;
    let excess = largest_size(pull).max(1.0);
    let feasible: Vec<f64> = multipliers.iter().map(|multiplier| multiplier / excess).collect();
    let (loss, rows) = losses.totals(scores, &feasible);
    let penalty: f64 = weights.iter().map(|weight| weight.abs()).sum();
    Gap { objective: penalty + loss, rows, residual: penalty - dot(weights, pull) / excess }
}

/// The longest of 1, ½, ¼, … at which the objective is no higher, but for rounding. The `step`
/// in the weights makes these `changes` in the scores.
fn backtrack(
    losses: &Losses,
    at: Products<'_>,
    step: &[f64],
    changes: &[f64],
    objective: f64,
) -> f64 {
    let Products { weights, scores, .. } = at;
    let rise = |length: f64| {
        let penalty = weights.iter().zip(step).map(|(w, step)| (w + length * step).abs() - w.abs());
        let loss = scores.iter().zip(changes).enumerate().map(|(row, (&score, change))| {
            let old = losses.shortfall(row, score);
            let new = losses.shortfall(row, score + length * change);
            losses.cost[row] * (new - old) * (new + old)
        });
        penalty.chain(loss).sum::<f64>()
    };
    let mut lengths = (0..60).map(|halvings| 0.5f64.powi(halvings));
    lengths.find(|&length| rise(length) <= 1e-15 * objective).unwrap_or(0.0)
}

struct Column {
    number: usize,
    weight: f64,
    pull: f64,
    curvature: f64,
    /// (curved row, value × √2c)
    entries: Vec<(u32, f64)>,
}

impl Column {
    fn dot(&self, values: &[f64]) -> f64 {
        self.entries.iter().map(|&(row, value)| value * values[row as usize]).sum()
    }

    fn add_to(&self, factor: f64, totals: &mut [f64]) {
        self.entries.iter().for_each(|&(row, value)| totals[row as usize] += factor * value);
    }

    fn set(&mut self, weight: f64, moved: &mut [f64]) {
        if weight != self.weight {
            self.add_to(weight - self.weight, moved);
            self.weight = weight;
        }
    }
}

/// The quadratic model of the loss.
struct Quadratic {
    columns: Vec<Column>,
    /// How far each curved row's score has moved, times √2c.
    moved: Vec<f64>,
}

impl Quadratic {
    fn new(matrix: &impl Matrix, losses: &Losses, at: Products<'_>) -> Self {
        let Products { weights, multipliers, pull, .. } = at;
        let (mut columns, mut places) = (Vec::new(), vec![usize::MAX; weights.len()]);
        for (number, (&weight, &pull)) in weights.iter().zip(pull).enumerate() {
            if weight != 0.0 || pull.abs() > 1.0 {
                places[number] = columns.len();
                columns.push(Column { number, weight, pull, curvature: 0.0, entries: Vec::new() });
            }
        }
        let mut curved = 0;
        for row in (0..matrix.len()).filter(|&row| multipliers[row] != 0.0) {
            let scale = (2.0 * losses.cost[row]).sqrt();
            matrix.for_each(row, |number, value| {
                if let Some(column) = columns.get_mut(places[number]) {
                    column.entries.push((curved, scale * value));
                    column.curvature += (scale * value).powi(2);
                }
            });
            curved += 1;
        }
        Self { columns, moved: vec![0.0; curved as usize] }
    }

    fn minimise(&mut self, job: &Job<'_>) -> Result<()> {
        let first = self.sweep();
        for sweeps in 1..=MOST_SWEEPS as usize {
            job.check()?;
            let is_settled = self.sweep() <= 1e-4 * first;
            let signed = self.columns.iter().filter(|column| column.weight != 0.0).count();
            let values: usize = self.columns.iter().map(|column| column.entries.len() + 4).sum();
            let price = signed as f64 / 4.0 + (signed as f64).powi(3) / (4.0 * values as f64);
            if signed <= MOST_FACTORED / 2 && (sweeps + 5) as f64 >= price.min(MOST_SWEEPS) {
                return self.solve_signed(job);
            } else if is_settled || job.is_out_of_time() {
                break;
            }
        }
        Ok(())
    }

    /// Returns about twice the gain.
    fn sweep(&mut self) -> f64 {
        let mut gain = 0.0;
        for column in &mut self.columns {
            let force = column.pull - column.dot(&self.moved) + column.curvature * column.weight;
            let weight = (force - limited(force, -1.0, 1.0)) / column.curvature.max(1e-300);
            gain += column.curvature * (weight - column.weight).powi(2);
            column.set(weight, &mut self.moved);
        }
        gain
    }

    fn solve_signed(&mut self, job: &Job<'_>) -> Result<()> {
        let mut signed: Vec<_> = self.columns.iter_mut().filter(|c| c.weight != 0.0).collect();
        let mut spread = vec![0.0; self.moved.len()];
        let mut products: Vec<Vec<f64>> = Vec::new();
        for (at, column) in signed.iter().enumerate() {
            job.check()?;
            column.add_to(1.0, &mut spread);
            products.push(signed[..=at].iter().map(|other| other.dot(&spread)).collect());
            column.add_to(-1.0, &mut spread);
        }
        // Each weight that is dropped costs a factorisation.
        for _ in 0..(2_000_000_000 / (signed.len() as u64 + 1).pow(3)).clamp(2, 200) {
            let live: Vec<usize> =
                (0..signed.len()).filter(|&at| signed[at].weight != 0.0).collect();
            let product = |i: usize, j: usize| products[i].get(j).copied().unwrap_or(0.0);
            let square = live.iter().flat_map(|&i| live.iter().map(move |&j| product(i, j)));
            let ridge = |at: usize| 1e-13 * signed[live[at]].curvature + 1e-300;
            let factor = Cholesky::new(square.collect(), live.len(), ridge, job)?;
            let force = |c: &Column| c.pull - c.dot(&self.moved) - c.weight.signum();
            let mut step: Vec<f64> = live.iter().map(|&at| force(signed[at])).collect();
            factor.solve(&mut step);
            if !step.iter().all(|change| change.is_finite()) {
                break;
            }
            let reaches = live.iter().zip(&step).map(|(&at, change)| -signed[at].weight / change);
            let length = reaches.filter(|&reach| reach > 0.0).fold(1.0, f64::min);
            for (&at, change) in live.iter().zip(&step) {
                let weight = signed[at].weight;
                let new = if -weight / change == length { 0.0 } else { weight + length * change };
                signed[at].set(new, &mut self.moved);
            }
            if length == 1.0 || job.is_out_of_time() {
                break;
            }
        }
        Ok(())
    }
}
