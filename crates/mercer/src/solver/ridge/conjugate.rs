//! Preconditioned conjugate gradients on the engine's product, for every output at once.
//!
//! A *run* iterates with products in `f32` where that is promising. The true residual is then taken in
//! `f64`, and the next run solves for what is left. Once a run fails to help, the rest are in `f64`.

use std::time::Duration;

use mercer_kernels::matrix::{Combination, Precision, Product};
use mercer_kernels::{Job, Lease};

use super::System;
use super::preconditioner::{Preconditioner, Size, neighbourhoods};
use crate::linalg::{View, add_scaled, dot, inner_products};
use crate::{Error, Result};

/// The most that a run in `f32` tries to shrink the residual by.
const SINGLE_REDUCTION: f64 = 3e-4;
/// A run gives up after this many iterations that did not halve the residual.
const PATIENCE: u64 = 100;
/// A value that takes more vector operations than this is quicker to read from memory.
const WORTH_STORING: f64 = 64.0;

#[derive(Clone, Copy)]
pub struct Effort {
    /// The residual to reach, as [`Solution::residual`] measures it.
    pub tolerance: f64,
    pub max_iterations: u64,
    /// Whether the residual must be recomputed in `f64`, rather than taken from the recurrence.
    pub certifies: bool,
}

pub struct Solution {
    pub coefficients: Vec<f64>,
    /// The largest of the outputs' ‖y − (K + Λ) a‖, each as a share of the spread of its y. If the time
    /// limit leaves no room to recompute it, it is the recurrence's.
    pub residual: f64,
    pub iterations: u64,
}

impl System<'_> {
    /// Improves on a `start`, or on zeros, until the effort or the time is spent.
    pub fn solve_iteratively(
        &self,
        targets: &[f64],
        start: Option<&[f64]>,
        effort: Effort,
        job: &Job<'_>,
    ) -> Result<Solution> {
        let len = self.rows.len();
        let stored_bytes = size_of::<f32>() * len * len;
        let profile = self.matrix.profile();
        let store = Some(job.lease()).filter(|lease| {
            profile.cost > WORTH_STORING && profile.suits_single() && lease.take(stored_bytes)
        });
        let size = Size::new(len, job);
        let blocks = neighbourhoods(self.matrix, self.rows, size.rank, job)?;
        let order = blocks.concat();
        let arranged = |vectors: &[f64]| -> Vec<f64> {
            vectors.chunks(len).flat_map(|vector| order.iter().map(|&at| vector[at])).collect()
        };
        let rows: Vec<u32> = order.iter().map(|&at| self.rows[at]).collect();
        let system = System { rows: &rows, noises: &arranged(self.noises), ..*self };
        let mut state = State::new(system, arranged(targets), start.map(arranged));
        job.within_time_limit(Duration::ZERO, |job| {
            let lengths: Vec<usize> = blocks.iter().map(Vec::len).collect();
            state.preconditioner = Preconditioner::new(system, &lengths, size.rank, job)?;
            state.stored =
                store.map(|lease| system.single(job).map(|all| (all, lease))).transpose()?;
            state.solve(start.is_some(), effort, job)
        })?;
        let mut coefficients = vec![0.0; targets.len()];
        for (out, found) in coefficients.chunks_mut(len).zip(state.coefficients.chunks(len)) {
            order.iter().zip(found).for_each(|(&at, &value)| out[at] = value);
        }
        let (residual, iterations) = (state.largest_residual(), state.iterations);
        let is_finite = residual.is_finite() && coefficients.iter().all(|value| value.is_finite());
        is_finite.then_some(Solution { coefficients, residual, iterations }).ok_or(Error::Overflow)
    }

    /// K, whole, in `f32`.
    fn single(&self, job: &Job<'_>) -> Result<Vec<f32>> {
        const BAND: usize = 128;
        let len = self.rows.len();
        let mut square = mercer_simd::large_zeros::<f32>(len * len);
        job.map(square.chunks_mut(BAND * len).enumerate().rev(), |(number, out)| {
            let (first, end) = (number * BAND, number * BAND + out.len() / len);
            let block =
                self.matrix.block(&self.rows[..end], &self.rows[first..end], &job.serial())?;
            for (column, values) in block.chunks(end - first).enumerate() {
                out.chunks_mut(len)
                    .zip(values)
                    .for_each(|(row, &value)| row[column] = value as f32);
            }
            Ok(())
        })?;
        crate::linalg::mirror_lower(&mut square, len);
        Ok(square)
    }
}

struct State<'a> {
    system: System<'a>,
    preconditioner: Option<Preconditioner>,
    stored: Option<(Vec<f32>, Lease)>,
    targets: Vec<f64>,
    /// What each output's residual is measured against.
    spreads: Vec<f64>,
    coefficients: Vec<f64>,
    residuals: Vec<f64>,
    iterations: u64,
}

impl<'a> State<'a> {
    fn new(system: System<'a>, targets: Vec<f64>, start: Option<Vec<f64>>) -> Self {
        let spreads = targets.chunks(system.rows.len()).map(spread).collect();
        let coefficients = start.unwrap_or_else(|| vec![0.0; targets.len()]);
        let (preconditioner, stored, residuals) = (None, None, targets.clone());
        Self {
            system,
            preconditioner,
            stored,
            targets,
            spreads,
            coefficients,
            residuals,
            iterations: 0,
        }
    }

    fn len(&self) -> usize {
        self.system.rows.len()
    }

    fn largest_residual(&self) -> f64 {
        let outputs = self.residuals.chunks(self.len()).zip(&self.spreads);
        let shares = outputs.map(|(residual, spread)| dot(residual, residual).sqrt() / spread);
        shares.fold(0.0, |largest, share| if share <= largest { largest } else { share })
    }

    fn solve(&mut self, is_started: bool, effort: Effort, job: &Job<'_>) -> Result<()> {
        let mut precision = Precision::single_if(self.system.matrix.profile().suits_single());
        if is_started {
            self.recompute_residuals(
                if effort.certifies { Precision::Double } else { precision },
                job,
            )?;
        }
        loop {
            let before = self.largest_residual();
            if before <= effort.tolerance || self.iterations >= effort.max_iterations {
                return Ok(());
            }
            let earlier = (self.coefficients.clone(), self.residuals.clone());
            let reachable =
                if precision == Precision::Single { SINGLE_REDUCTION * before } else { 0.0 };
            // The recurrence is a little more hopeful than the truth.
            let aim = effort.tolerance * if effort.certifies { 0.7 } else { 1.0 };
            self.run(aim.max(reachable), effort.max_iterations, precision, job)?;
            if !effort.certifies && self.largest_residual() <= effort.tolerance {
                return Ok(());
            }
            self.recompute_residuals(Precision::Double, job)?;
            let after = self.largest_residual();
            if after.is_nan() || (after > before && self.iterations < effort.max_iterations) {
                (self.coefficients, self.residuals) = earlier;
            }
            let has_helped = after < 0.5 * before;
            match precision {
                _ if has_helped => {}
                Precision::Single => precision = Precision::Double,
                Precision::Double => return Ok(()),
            }
        }
    }

    fn run(
        &mut self,
        aim: f64,
        max_iterations: u64,
        precision: Precision,
        job: &Job<'_>,
    ) -> Result<()> {
        let len = self.len();
        let mut directions = vec![0.0; self.residuals.len()];
        // Each output's r · M⁻¹r.
        let mut energies = vec![0.0; self.spreads.len()];
        let (mut halved_to, mut halved_at) = (self.largest_residual(), self.iterations);
        while self.iterations < max_iterations.min(halved_at + PATIENCE) {
            let preconditioned = match &self.preconditioner {
                Some(preconditioner) => preconditioner.apply(&self.residuals, job)?,
                None => self.residuals.clone(),
            };
            for (output, energy) in energies.iter_mut().enumerate() {
                let span = output * len..(output + 1) * len;
                let (fresh, direction) =
                    (&preconditioned[span.clone()], &mut directions[span.clone()]);
                let earlier = std::mem::replace(energy, dot(&self.residuals[span], fresh));
                let kept = ratio(*energy, earlier);
                direction.iter_mut().zip(fresh).for_each(|(old, new)| *old = new + kept * *old);
            }
            let images = self.multiply(&directions, precision, job)?;
            for (output, energy) in energies.iter().enumerate() {
                let span = output * len..(output + 1) * len;
                let (direction, image) = (&directions[span.clone()], &images[span.clone()]);
                let step = ratio(*energy, dot(direction, image));
                add_scaled(&mut self.coefficients[span.clone()], step, direction);
                add_scaled(&mut self.residuals[span], -step, image);
            }
            self.iterations += 1;
            let residual = self.largest_residual();
            job.progress().gap = Some(residual);
            if residual <= aim || residual.is_nan() {
                break;
            } else if residual < 0.5 * halved_to {
                (halved_to, halved_at) = (residual, self.iterations);
            }
        }
        Ok(())
    }

    fn recompute_residuals(&mut self, precision: Precision, job: &Job<'_>) -> Result<()> {
        let images = self.multiply(&self.coefficients, precision, job)?;
        self.residuals = self.targets.iter().zip(images).map(|(y, image)| y - image).collect();
        Ok(())
    }

    /// K + Λ times each vector.
    fn multiply(&self, vectors: &[f64], precision: Precision, job: &Job<'_>) -> Result<Vec<f64>> {
        let (System { matrix, rows, noises }, len) = (self.system, self.len());
        // Late directions are tiny, and early ones may be huge, for the range of `f32`.
        let sizes: Vec<f64> = vectors.chunks(len).map(largest_size).collect();
        let unit = vectors.iter().enumerate().map(|(at, value)| value / sizes[at / len]);
        let mut images = match self.stored.as_ref().filter(|_| precision == Precision::Single) {
            Some((square, _)) => {
                let unit: Vec<f32> = unit.map(|value| value as f32).collect();
                let by_row = inner_products(View::new(square, len), View::new(&unit, len), job)?;
                View::new(&by_row, sizes.len()).transposed().into_iter().map(f64::from).collect()
            }
            None => {
                let by_row = View::new(&unit.collect::<Vec<_>>(), len).transposed();
                let weights = &Combination::dense(rows, &by_row, matrix);
                let by_row = matrix.multiply(Product { weights, targets: rows, precision }, job)?;
                View::new(&by_row, sizes.len()).transposed()
            }
        };
        for (at, (image, value)) in images.iter_mut().zip(vectors).enumerate() {
            *image = *image * sizes[at / len] + noises[at % len] * value;
        }
        Ok(images)
    }
}

/// An output that is already solved has nothing to divide by, and stays where it is.
fn ratio(top: f64, bottom: f64) -> f64 {
    if bottom == 0.0 { 0.0 } else { top / bottom }
}

fn largest_size(values: &[f64]) -> f64 {
    values.iter().fold(f64::MIN_POSITIVE, |largest, value| largest.max(value.abs()))
}

/// The length of the values less their mean; but rounding is relative to the values themselves.
fn spread(values: &[f64]) -> f64 {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    let centred: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    centred.max(1e-6 * dot(values, values)).sqrt().max(f64::MIN_POSITIVE)
}
