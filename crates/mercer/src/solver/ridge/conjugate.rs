//! Preconditioned conjugate gradients on the engine's product, for every output at once.
//!
//! A *run* iterates with products in `f32` where that is promising. The true residual is then taken in
//! `f64`, and the next run goes on from that. Once a run fails to help, the rest are in `f64`.
//!
//! Products with a narrow kernel leave out its least values. What those would add to the residual is
//! then estimated from whole rows of K. If it is too much, the runs go on with fewer left out.
//!
//! To hold rows out, each output has a twin whose coefficients are 0 on those rows. It shares every
//! kernel value with the others, and what is left of its residual there is the held-out one.

use std::time::Duration;

use mercer_kernels::matrix::Precision;
use mercer_kernels::vectors::sum_pairs;
use mercer_kernels::{Job, lottery};

use super::jacobi::Jacobi;
use super::neighbours::neighbourhoods;
use super::preconditioner::{Preconditioner, Size};
use super::product::Multiplier;
use super::{Effort, Extent, HeldOut, Reach, Solution, Stop, System, largest, spread};
use crate::linalg::{add_scaled, difference, dot, scale_and_add};
use crate::sorting::SortByRank;
use crate::{Error, Result};

/// The most that a run in `f32` tries to shrink the residual by.
const SINGLE_REDUCTION: f64 = 3e-4;
/// A run gives up after this many iterations that did not halve the residual.
const PATIENCE: u64 = 100;
/// A curvature above minus this share of the largest possible may be rounding.
const FLAT: f64 = 1e-12;
/// One row in this many is held out, up to a number that fixes a 90% quantile within half a percent.
const ROWS_PER_HELD_OUT: usize = 5;
const MOST_HELD_OUT: usize = 4000;
/// Held-out residuals are of the order of the spread, and need only a few digits.
const HELD_OUT_TOLERANCE: f64 = 1e-3;
/// The rows on which the effect of leaving values out is measured.
const CHECKED_ROWS: usize = 1024;

/// What an iterative solve may do besides fitting every row, from zeros, with all of K.
#[derive(Default)]
pub struct Options<'o> {
    /// Coefficients to improve on.
    pub start: Option<&'o [f64]>,
    /// The rows whose held-out residuals are wanted.
    pub is_held_out: Option<Vec<bool>>,
    /// The values of a narrow kernel that are worth computing.
    pub reach: Option<Reach>,
}

/// The rows block by block, with the held-out ones last in each.
struct Arrangement {
    extents: Vec<Extent>,
    /// For each new place, the old one.
    order: Vec<usize>,
    /// For each old place, the new one.
    places: Vec<usize>,
}

impl Arrangement {
    fn new(blocks: Vec<Vec<usize>>, is_held_out: &[bool]) -> Self {
        let (mut extents, mut order) = (Vec::new(), Vec::new());
        for mut block in blocks {
            block.sort_by_rank(|&at| is_held_out[at]);
            let kept = block.partition_point(|&at| !is_held_out[at]);
            extents.push(Extent { first: order.len(), rows: block.len(), kept });
            order.extend(block);
        }
        let mut places = vec![0; order.len()];
        order.iter().enumerate().for_each(|(place, &at)| places[at] = place);
        Self { extents, order, places }
    }
}

impl System<'_> {
    /// By conjugate gradients, until the effort or the time is spent.
    pub fn iterate(
        &self,
        targets: &[f64],
        effort: Effort,
        options: Options<'_>,
        job: &Job<'_>,
    ) -> Result<Solution> {
        let Options { start, is_held_out, reach } = options;
        let len = self.rows.len();
        let holds_out = is_held_out.is_some();
        let is_held_out = is_held_out.unwrap_or_else(|| vec![false; len]);
        let size = Size::new(len, reach.is_some(), job);
        let local = reach.as_ref().and_then(|reach| reach.blocks(size.bytes));
        let is_local = local.is_some();
        let blocks = job.within_time_limit(Duration::ZERO, |job| {
            local.map_or_else(|| neighbourhoods(self.matrix, self.rows, size.block, job), Ok)
        })?;
        let blocks = blocks.unwrap_or_else(|| vec![(0..len).collect()]);
        let Arrangement { extents, order, places } = Arrangement::new(blocks, &is_held_out);

        let mut outputs = Vec::new();
        for (number, target) in targets.chunks(len).enumerate() {
            let mut output = Output::new(arranged(target, &order), effort.tolerance);
            if let Some(start) = start {
                output.coefficients = arranged(&start[number * len..], &order);
            }
            outputs.push(output);
        }
        let count = outputs.len();
        if holds_out {
            let mask = arranged(&is_held_out, &order);
            let twins: Vec<Output> = outputs.iter().map(|output| output.twin(&mask)).collect();
            outputs.extend(twins);
        }

        let (rows, noises) = (&arranged(self.rows, &order), &arranged(self.noises, &order));
        let system = System { rows, noises, ..*self };
        let reach = reach.map(|reach| reach.rearranged(&places));
        let mut state = State::new(system, reach, outputs, effort);
        let stop = job.within_time_limit(Duration::ZERO, |job| {
            state.preconditioner = if is_local {
                Some(Inverse::Local(Jacobi::new(system, &extents, job)?))
            } else {
                Preconditioner::new(system, &extents, size.rank, job)?.map(Inverse::General)
            };
            state.multiplier.store_within(job.memory().saturating_sub(size.bytes), job)?;
            state.solve_and_check(start.is_some(), job)
        })?;

        let (own, twins) = state.outputs.split_at(count);
        let held_out: Vec<usize> = (0..len).filter(|&at| is_held_out[at]).collect();
        let held_places = arranged(&places, &held_out);
        let residuals = twins.iter().flat_map(|twin| arranged(&twin.residuals, &held_places));
        let held_out =
            HeldOut { rows: arranged(self.rows, &held_out), residuals: residuals.collect() };
        let residual = largest(own.iter().map(Output::whole_residual));
        let solution = Solution {
            coefficients: own.iter().flat_map(|own| arranged(&own.coefficients, &places)).collect(),
            residual,
            iterations: state.iterations,
            stop: match stop {
                Some(_) if residual <= effort.tolerance => Stop::Converged,
                stop => stop.unwrap_or(Stop::TimeLimit),
            },
            is_indefinite: state.is_indefinite,
            held_out: holds_out.then_some(held_out),
        };
        let is_finite = residual.is_finite() && solution.coefficients.iter().all(|a| a.is_finite());
        is_finite.then_some(solution).ok_or(Error::Overflow)
    }

    /// Which rows are held out.
    pub(super) fn sample(&self, seed: u64) -> Vec<bool> {
        let mut is_drawn = vec![false; self.rows.len()];
        let count = (self.rows.len() / ROWS_PER_HELD_OUT).min(MOST_HELD_OUT);
        for at in lottery::draw(0..self.rows.len(), count, seed) {
            is_drawn[at] = true;
        }
        is_drawn
    }
}

fn arranged<T: Copy>(values: &[T], places: &[usize]) -> Vec<T> {
    places.iter().map(|&at| values[at]).collect()
}

/// One right-hand side, and its recurrence.
#[derive(Clone)]
struct Output {
    target: Vec<f64>,
    /// Which rows it leaves out, if it is a twin.
    held_out: Option<Vec<bool>>,
    /// What its residual is measured against.
    spread: f64,
    tolerance: f64,
    coefficients: Vec<f64>,
    residuals: Vec<f64>,
    /// The size of what the values that were left out would add to those, as a share of the spread.
    skipped: f64,
    direction: Vec<f64>,
    /// r · M⁻¹r at the last step; 0 starts the directions anew.
    energy: f64,
}

impl Output {
    fn new(target: Vec<f64>, tolerance: f64) -> Self {
        Self {
            held_out: None,
            spread: spread(&target),
            tolerance,
            coefficients: vec![0.0; target.len()],
            residuals: target.clone(),
            skipped: 0.0,
            direction: vec![0.0; target.len()],
            energy: 0.0,
            target,
        }
    }

    fn twin(&self, held_out: &[bool]) -> Self {
        let fresh = Self::new(self.target.clone(), self.tolerance.max(HELD_OUT_TOLERANCE));
        Self { held_out: Some(held_out.to_vec()), ..fresh }
    }

    /// On the rows that it fits.
    fn fitted_residuals(&self) -> Vec<f64> {
        let mut residuals = self.residuals.clone();
        for (residual, &is_held_out) in residuals.iter_mut().zip(self.held_out.iter().flatten()) {
            *residual = if is_held_out { 0.0 } else { *residual };
        }
        residuals
    }

    fn residual(&self) -> f64 {
        let squares = match &self.held_out {
            Some(mask) => {
                sum_pairs(&self.residuals, mask, |r, is_out| if is_out { 0.0 } else { r * r })
            }
            None => dot(&self.residuals, &self.residuals),
        };
        squares.sqrt() / self.spread
    }

    /// The values that were left out have no part in the recurrence, and are independent of its residual.
    fn whole_residual(&self) -> f64 {
        self.residual().hypot(self.skipped)
    }

    /// Estimates `skipped` from the true image of its coefficients at some places.
    fn compare(&mut self, places: &[usize], image: &[f64]) {
        let miss = |(&at, image): (&usize, &f64)| self.target[at] - image - self.residuals[at];
        let squares: f64 = places.iter().zip(image).map(|entry| miss(entry).powi(2)).sum();
        let scale = self.target.len() as f64 / places.len() as f64;
        self.skipped = (scale * squares).sqrt() / self.spread;
    }

    /// Its residual in units of its tolerance.
    fn excess(&self) -> f64 {
        self.residual() / self.tolerance
    }

    fn turn(&mut self, preconditioned: &[f64]) {
        let earlier = std::mem::replace(&mut self.energy, dot(&self.residuals, preconditioned));
        let kept = if earlier == 0.0 { 0.0 } else { self.energy / earlier };
        scale_and_add(&mut self.direction, kept, preconditioned);
    }

    /// Moves along its direction, which has this image, and gives the curvature for a unit of it.
    fn step(&mut self, image: &[f64]) -> f64 {
        let curvature = dot(&self.direction, image);
        let length = self.energy / curvature;
        if length.is_finite() {
            add_scaled(&mut self.coefficients, length, &self.direction);
            add_scaled(&mut self.residuals, -length, image);
        }
        curvature / dot(&self.direction, &self.direction)
    }
}

/// An approximate inverse of K + Λ.
enum Inverse {
    General(Preconditioner),
    Local(Jacobi),
}

struct State<'a> {
    multiplier: Multiplier<'a>,
    preconditioner: Option<Inverse>,
    precision: Precision,
    outputs: Vec<Output>,
    effort: Effort,
    iterations: u64,
    /// The curvature below which K + Λ is indefinite.
    least_curvature: f64,
    is_indefinite: bool,
}

impl<'a> State<'a> {
    fn new(system: System<'a>, reach: Option<Reach>, outputs: Vec<Output>, effort: Effort) -> Self {
        let profile = system.matrix.profile();
        Self {
            multiplier: Multiplier::new(system, reach),
            preconditioner: None,
            precision: Precision::single_if(profile.suits_single()),
            outputs,
            effort,
            iterations: 0,
            least_curvature: -FLAT * system.rows.len() as f64 * profile.magnitude,
            is_indefinite: false,
        }
    }

    fn excess(&self) -> f64 {
        largest(self.outputs.iter().map(Output::excess))
    }

    /// Solves, with ever fewer values left out until those are too small to matter.
    fn solve_and_check(&mut self, is_started: bool, job: &Job<'_>) -> Result<Stop> {
        let mut stop = self.solve(is_started, job)?;
        while self.multiplier.is_pruned() {
            let len = self.outputs[0].target.len();
            let places = Vec::from_iter((0..len).step_by(len.div_ceil(CHECKED_ROWS)));
            let vectors = Vec::from_iter(self.outputs.iter().map(|own| &own.coefficients[..]));
            let images = self.multiplier.multiply_at(&places, &vectors, job)?;
            for (output, image) in self.outputs.iter_mut().zip(images.chunks(places.len())) {
                output.compare(&places, image);
            }
            if self.outputs.iter().all(|own| own.whole_residual() <= own.tolerance) {
                break;
            } else if self.iterations >= self.effort.max_iterations {
                return Ok(Stop::IterationLimit);
            }
            self.multiplier.widen(job)?;
            self.outputs.iter_mut().for_each(|own| (own.skipped, own.energy) = (0.0, 0.0));
            stop = self.solve(true, job)?;
        }
        Ok(stop)
    }

    fn solve(&mut self, is_started: bool, job: &Job<'_>) -> Result<Stop> {
        let Effort { max_iterations, certifies, .. } = self.effort;
        if is_started {
            let precision = if certifies { Precision::Double } else { self.precision };
            self.recompute_residuals(precision, job)?;
        }
        loop {
            let before = self.excess();
            if before <= 1.0 {
                return Ok(Stop::Converged);
            } else if self.iterations >= max_iterations {
                return Ok(Stop::IterationLimit);
            }
            let earlier = self.outputs.clone();
            self.run(job)?;
            if !certifies && self.excess() <= 1.0 {
                return Ok(Stop::Converged);
            }
            self.recompute_residuals(Precision::Double, job)?;
            let (after, is_cut_short) = (self.excess(), self.iterations >= max_iterations);
            if after.is_nan() || (after > before && !is_cut_short) {
                self.outputs = earlier;
            }
            let has_helped = after < 0.5 * before || after <= 1.0;
            if has_helped || is_cut_short {
                continue;
            } else if self.precision == Precision::Double {
                return Ok(Stop::Stalled);
            }
            self.precision = Precision::Double;
            self.outputs.iter_mut().for_each(|output| output.energy = 0.0);
        }
    }

    fn run(&mut self, job: &Job<'_>) -> Result<()> {
        // The recurrence is a little more hopeful than the truth.
        let goal = match self.effort.certifies {
            true => 0.6,
            false if self.multiplier.is_pruned() => 0.9,
            false => 1.0,
        };
        let reduction = if self.precision == Precision::Single { SINGLE_REDUCTION } else { 0.0 };
        let aim = |output: &Output| (reduction * output.excess()).max(goal);
        let aims: Vec<f64> = self.outputs.iter().map(aim).collect();
        let (mut halved_to, mut halved_at) = (self.excess(), self.iterations);
        while self.iterations < self.effort.max_iterations.min(halved_at + PATIENCE) {
            let unfinished = self.outputs.iter_mut().zip(&aims);
            let unfinished = unfinished.filter(|(output, aim)| output.excess() > **aim);
            let mut active: Vec<&mut Output> = unfinished.map(|entry| entry.0).collect();
            if active.is_empty() {
                break;
            }
            let mut vectors: Vec<_> = active.iter().map(|own| own.fitted_residuals()).collect();
            let hold_out: Vec<bool> = active.iter().map(|own| own.held_out.is_some()).collect();
            match &self.preconditioner {
                Some(Inverse::General(inverse)) => inverse.apply(&mut vectors, &hold_out, job)?,
                Some(Inverse::Local(inverse)) => inverse.apply(&mut vectors, &hold_out, job)?,
                None => {}
            }
            active.iter_mut().zip(&vectors).for_each(|(output, vector)| output.turn(vector));
            let directions: Vec<&[f64]> = active.iter().map(|own| &own.direction[..]).collect();
            let images = self.multiplier.multiply(&directions, self.precision, job)?;
            let steps = active.iter_mut().zip(images.chunks(vectors[0].len()));
            let curvature = steps.map(|(output, image)| output.step(image)).fold(0.0, f64::min);
            self.iterations += 1;
            if self.precision == Precision::Double {
                self.is_indefinite |= curvature < self.least_curvature;
            } else if curvature < 0.0 {
                // Rounding may have outweighed the noise, which only `f64` can tell.
                break;
            }
            let excess = self.excess();
            job.progress().gap = Some(excess * self.effort.tolerance);
            if excess < 0.5 * halved_to {
                (halved_to, halved_at) = (excess, self.iterations);
            }
        }
        Ok(())
    }

    fn recompute_residuals(&mut self, precision: Precision, job: &Job<'_>) -> Result<()> {
        let vectors: Vec<&[f64]> = self.outputs.iter().map(|own| &own.coefficients[..]).collect();
        let len = vectors[0].len();
        let images = self.multiplier.multiply(&vectors, precision, job)?;
        for (output, image) in self.outputs.iter_mut().zip(images.chunks(len)) {
            let believed = output.residual();
            output.residuals = difference(&output.target, image);
            // The directions so far are of use only while the recurrence was near the truth.
            if output.residual() > 1.2 * believed {
                output.energy = 0.0;
            }
        }
        Ok(())
    }
}
