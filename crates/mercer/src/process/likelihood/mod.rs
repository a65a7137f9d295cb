//! The log marginal likelihood and its gradient.
//!
//! For each output, L = −½ y·a − ½ log det C − (n/2) log 2π, and ∂L/∂θ = ½ Σᵢⱼ Wᵢⱼ ∂Cᵢⱼ/∂θ with
//! W = a aᵀ − C⁻¹. An evaluation is one factorisation, one inverse, and one pass over W that carries it
//! down the covariance's tree to every hyperparameter at once. No ∂C/∂θ is ever stored.
//!
//! If K has a negative eigenvalue, L can grow without bound as the noise comes down to cancel it, and
//! so do the predictions. A *guarded* likelihood adds a barrier that keeps the noise well above it.
//!
//! Rows may come in blocks that are taken to be independent, which costs far less than the whole.

mod falloff;
mod term;

use std::f64::consts::TAU;

use mercer_kernels::{Job, Lease};

use super::{Covariance, Observations};
use crate::Result;
use crate::linalg::{BlockedCholesky, add_scaled, dot};
pub use term::MOST_COLUMNS;
use term::{Line, Term};

/// The rows of a square that one task takes.
const BAND: usize = 32;
/// An evaluation holds the factor, the inverse, and half a square on the way from one to the other.
const WORKING_SQUARES: usize = 3;
/// Past one square, the likelihood is estimated from at most this many blocks,
const ESTIMATING_BLOCKS: usize = 16;
/// of at most this many rows.
const ESTIMATING_ROWS: usize = 1024;

/// A guard requires C to stay positive definite with this share of its white noise.
pub const GUARDED_SHARE: f64 = 0.25;
/// The barrier is this multiple of the difference that the share makes to ½ log det C.
const BARRIER: f64 = 0.05;

/// The sum over the outputs of L, from the factor of C, the targets y and the coefficients a.
pub fn log_density(
    factor: &BlockedCholesky<f64>,
    outputs: usize,
    targets: &[f64],
    coefficients: &[f64],
) -> f64 {
    let constant = targets.len() as f64 * TAU.ln();
    -0.5 * (dot(targets, coefficients) + outputs as f64 * factor.log_determinant() + constant)
}

pub struct Likelihood<'a> {
    covariance: Covariance,
    blocks: Vec<Block<'a>>,
    /// The rows that each row of the blocks stands for.
    scale: f64,
    /// How many blocks have memory to be evaluated at once. Unless every thread can have one, they
    /// go one at a time, each on all the threads.
    at_once: usize,
    _lease: Lease,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Wanted {
    Value,
    /// The value too.
    Gradient,
    /// The value and gradient of the determinant's term alone.
    Determinant,
}

struct Block<'a> {
    observations: Observations<'a>,
    term: Term,
}

impl<'a> Likelihood<'a> {
    /// The squares that an evaluation holds at most, with those of its kernels.
    pub fn squares(covariance: &Covariance, observations: &Observations<'_>) -> usize {
        WORKING_SQUARES + Term::stored_squares(covariance, observations)
    }

    /// At most `count` blocks of at most `rows` neighbours, from all over the data.
    pub fn blocks(
        observations: &Observations<'a>,
        covariance: &Covariance,
        count: usize,
        rows: usize,
        job: &Job<'_>,
    ) -> Result<Vec<Observations<'a>>> {
        let squares = WORKING_SQUARES + count * Term::stored_squares(covariance, observations);
        let rows = rows.min(super::affordable_side(squares, job));
        let all = observations.neighbourhoods(&covariance.kernel(), rows, job)?;
        let count = count.min(all.len());
        (0..count)
            .map(|at| observations.select(&all[(2 * at + 1) * all.len() / (2 * count)]))
            .collect()
    }

    /// The blocks that stand in for rows which are too many for one square.
    pub fn estimating_blocks(
        observations: &Observations<'a>,
        covariance: &Covariance,
        job: &Job<'_>,
    ) -> Result<Vec<Observations<'a>>> {
        Self::blocks(observations, covariance, ESTIMATING_BLOCKS, ESTIMATING_ROWS, job)
    }

    /// The blocks' likelihood, multiplied so as to stand for this many `rows`.
    pub fn new(
        covariance: &Covariance,
        blocks: Vec<Observations<'a>>,
        rows: usize,
        job: &Job<'_>,
    ) -> Result<Self> {
        let scale = rows as f64 / blocks.iter().map(Observations::len).sum::<usize>() as f64;
        let bytes = |block: &Observations<'_>| size_of::<f64>() * block.len() * block.len();
        let stored = |block| Term::stored_squares(covariance, block) * bytes(block);
        let lease = job.lease();
        lease.take(blocks.iter().map(stored).sum());
        let working = WORKING_SQUARES * blocks.iter().map(bytes).max().unwrap_or(0);
        let at_once = lease.take_up_to(job.threads().min(blocks.len()), working).max(1);
        let block = |observations| {
            Ok(Block { term: Term::new(covariance, &observations, job)?, observations })
        };
        let blocks = blocks.into_iter().map(block).collect::<Result<_>>()?;
        Ok(Self { covariance: covariance.clone(), blocks, scale, at_once, _lease: lease })
    }

    /// With the barrier added. `None` outside it.
    pub fn guarded(&self, theta: &[f64], job: &Job<'_>) -> Result<Option<(f64, Vec<f64>)>> {
        let covariance = self.covariance.with_theta(theta);
        let quieter = covariance.with_all_noise_times(GUARDED_SHARE);
        let Some((edge, edge_gradient)) = self.evaluate(&quieter, Wanted::Determinant, job)? else {
            return Ok(None);
        };
        let Some((inside, inside_gradient)) =
            self.evaluate(&covariance, Wanted::Determinant, job)?
        else {
            return Ok(None);
        };
        Ok(self.evaluate(&covariance, Wanted::Gradient, job)?.map(|(value, mut gradient)| {
            add_scaled(&mut gradient, BARRIER, &inside_gradient);
            add_scaled(&mut gradient, -BARRIER, &edge_gradient);
            (value + BARRIER * (inside - edge), gradient)
        }))
    }

    pub fn is_within_guard(&self, theta: &[f64], job: &Job<'_>) -> Result<bool> {
        let quieter = self.covariance.with_theta(theta).with_all_noise_times(GUARDED_SHARE);
        Ok(self.evaluate(&quieter, Wanted::Value, job)?.is_some())
    }

    /// `None` where C is not positive definite.
    pub fn value(&self, theta: &[f64], job: &Job<'_>) -> Result<Option<f64>> {
        Ok(self
            .evaluate(&self.covariance.with_theta(theta), Wanted::Value, job)?
            .map(|(value, _)| value))
    }

    /// `None` where C is not positive definite.
    pub fn value_and_gradient(
        &self,
        theta: &[f64],
        job: &Job<'_>,
    ) -> Result<Option<(f64, Vec<f64>)>> {
        self.evaluate(&self.covariance.with_theta(theta), Wanted::Gradient, job)
    }

    fn evaluate(
        &self,
        covariance: &Covariance,
        wanted: Wanted,
        job: &Job<'_>,
    ) -> Result<Option<(f64, Vec<f64>)>> {
        let hyperparameters = covariance.hyperparameters();
        let values: Vec<f64> = hyperparameters.iter().map(|one| one.value).collect();
        let of_block = |block: &Block<'_>, job: &Job<'_>| block.evaluate(&values, wanted, job);
        let parts = if self.at_once == job.threads() && self.blocks.len() > 1 {
            job.map(&self.blocks, |block| of_block(block, &job.serial()))?
        } else {
            self.blocks.iter().map(|block| of_block(block, job)).collect::<Result<_>>()?
        };
        let (mut total, mut slopes) = (0.0, vec![0.0; values.len()]);
        for part in parts {
            let Some((value, gradient)) = part else { return Ok(None) };
            total += self.scale * value;
            add_scaled(&mut slopes, self.scale, &gradient);
        }
        let free = slopes.into_iter().zip(hyperparameters).filter(|(_, one)| one.bounds.is_some());
        let gradient: Vec<f64> = free.map(|(slope, _)| slope).collect();
        let is_finite = total.is_finite() && gradient.iter().all(|slope| slope.is_finite());
        Ok(is_finite.then_some((total, gradient)))
    }
}

impl Block<'_> {
    /// The gradient is in the logarithms of all the hyperparameters, fixed or not.
    fn evaluate(
        &self,
        values: &[f64],
        wanted: Wanted,
        job: &Job<'_>,
    ) -> Result<Option<(f64, Vec<f64>)>> {
        let (len, outputs) = (self.observations.len(), self.observations.outputs().len());
        let square = self.lower_triangle(values, job)?;
        let Some(factor) = BlockedCholesky::new(square, len, job)? else { return Ok(None) };
        let targets =
            if wanted == Wanted::Determinant { &[] } else { &self.observations.targets[..] };
        let mut coefficients = targets.to_vec();
        factor.solve(&mut coefficients, job)?;
        let value = log_density(&factor, outputs, targets, &coefficients);
        if wanted == Wanted::Value {
            return Ok(Some((value, Vec::new())));
        }
        Ok(Some((value, self.gradient(values, factor.inverse(job)?, &coefficients, job)?)))
    }

    fn line<'l>(&self, row: usize, hyperparameters: &'l [f64], job: &Job<'_>) -> Line<'l> {
        Line { row, weight: self.observations.weights[row], hyperparameters, level: job.level }
    }

    /// That of C, in a square.
    fn lower_triangle(&self, values: &[f64], job: &Job<'_>) -> Result<Vec<f64>> {
        let Observations { alphas, weights, .. } = &self.observations;
        let len = self.observations.len();
        let mut square = mercer_simd::large_zeros(len * len);
        job.map(square.chunks_mut(BAND * len).enumerate().rev(), |(band, rows)| {
            for (row, out) in (band * BAND..).zip(rows.chunks_mut(len)) {
                out[..=row].copy_from_slice(&self.term.forward(self.line(row, values, job)).values);
                out[row] += alphas[row] / weights[row];
            }
            Ok(())
        })?;
        Ok(square)
    }

    /// From C⁻¹, which it turns into W, and the coefficients a.
    fn gradient(
        &self,
        values: &[f64],
        mut inverse: Vec<f64>,
        coefficients: &[f64],
        job: &Job<'_>,
    ) -> Result<Vec<f64>> {
        let (len, outputs) = (self.observations.len(), self.observations.outputs().len());
        let bands = job.map(inverse.chunks_mut(BAND * len).enumerate().rev(), |(band, rows)| {
            let mut gradient = vec![0.0; values.len()];
            for (row, out) in (band * BAND..).zip(rows.chunks_mut(len)) {
                // An entry of W below the diagonal stands for its mirror image too.
                let pulls = &mut out[..=row];
                job.level.vectorize(
                    #[inline(always)]
                    || {
                        pulls.iter_mut().for_each(|pull| *pull *= -(outputs as f64));
                        coefficients.chunks(len).for_each(|own| add_scaled(pulls, own[row], own));
                    },
                );
                pulls[row] *= 0.5;
                let line = self.line(row, values, job);
                self.term.backward(line, &self.term.forward(line), pulls, &mut gradient);
            }
            Ok(gradient)
        })?;
        let mut gradient = vec![0.0; values.len()];
        bands.iter().for_each(|band| add_scaled(&mut gradient, 1.0, band));
        Ok(gradient)
    }
}

#[cfg(test)]
mod tests;
