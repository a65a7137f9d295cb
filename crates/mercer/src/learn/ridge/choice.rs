//! Choosing α by the error on rows that are left out.

use std::time::Duration;

use mercer_kernels::{Job, KernelMatrix, lottery};

use super::Rows;
use crate::Result;
use crate::learn::rounded;
use crate::linalg::unit;
use crate::solver::ridge::{Effort, MOST_DIRECT, Spectrum, System};

/// The rows that give a first choice, when there are too many for an exact one.
const SAMPLE: usize = 2000;
/// What is tried first, in half decades of the largest eigenvalue. Below that lies rounding.
const HALF_DECADES: std::ops::RangeInclusive<i32> = -22..=4;
/// What is tried around the best of those, in each half decade.
const FINE_STEPS: i32 = 16;
/// On all the rows, α is moved by this factor for as long as that gains this share of the error.
const STRIDE: f64 = 3.0;
const WORTHWHILE_GAIN: f64 = 1e-3;
const MOST_STRIDES: usize = 5;
/// After this share of a time limit, the rest is left for the fit itself.
const SHARE_OF_TIME: f64 = 0.3;
/// Enough to compare held-out errors.
const ROUGH: Effort = Effort { tolerance: 1e-3, max_iterations: 100, certifies: false };

/// One for each target.
pub fn alphas(rows: &Rows, matrix: &KernelMatrix<'_>, job: &Job<'_>) -> Result<Vec<f64>> {
    // If time runs out before there is a choice, it has run out for the fit as well.
    let mut alphas = vec![1.0; rows.intercepts.len()];
    job.within_time_limit(Duration::ZERO, |job| {
        if rows.numbers.len() <= MOST_DIRECT {
            alphas = by_leaving_out(rows, matrix, job)?;
            return Ok(());
        }
        alphas = by_leaving_out(&sample(rows, job.seed()), matrix, job)?;
        for (target, alpha) in alphas.iter_mut().enumerate() {
            *alpha = refined(*alpha, rows, rows.target(target), matrix, job)?;
        }
        Ok(())
    })?;
    Ok(alphas.into_iter().map(rounded).collect())
}

fn by_leaving_out(rows: &Rows, matrix: &KernelMatrix<'_>, job: &Job<'_>) -> Result<Vec<f64>> {
    let system = System { matrix, rows: &rows.numbers, noises: &rows.noises(0.0)? };
    let spectrum = Spectrum::new(&system, job)?;
    // A shift is the noise of the heaviest row.
    let heaviest = rows.heaviest();
    let choose = |target: &[f64]| {
        let unit = unit(target);
        let coordinates = spectrum.coordinates(&Vec::from_iter(target.iter().map(|y| y / unit)));
        let best_of = |shifts: Vec<f64>| -> Result<f64> {
            let residuals = spectrum.left_out_residuals(&coordinates, &shifts, job)?;
            let errors =
                residuals.chunks(target.len()).map(|own| squared_error(own, &rows.weights));
            // Of equal errors, the larger shift is the safer.
            let best = errors.zip(&shifts).rev().min_by(|a, b| a.0.total_cmp(&b.0));
            Ok(best.map_or(1.0, |best| *best.1))
        };
        let times = |base: f64, half_decades: f64| base * 10f64.powf(half_decades / 2.0);
        let coarse = best_of(HALF_DECADES.map(|at| times(spectrum.radius(), at.into())).collect())?;
        let steps = (-FINE_STEPS..=FINE_STEPS).map(|at| f64::from(at) / f64::from(FINE_STEPS));
        Ok(heaviest * best_of(steps.map(|step| times(coarse, step)).collect())?)
    };
    rows.targets.chunks(rows.numbers.len()).map(choose).collect()
}

/// Infinite if it is undefined.
fn squared_error(residuals: &[f64], weights: &[f64]) -> f64 {
    let error: f64 = residuals.iter().zip(weights).map(|(miss, weight)| weight * miss * miss).sum();
    if error.is_nan() { f64::INFINITY } else { error }
}

fn sample(rows: &Rows, seed: u64) -> Rows {
    let mut places = lottery::draw(0..rows.numbers.len(), SAMPLE, seed);
    places.sort_unstable();
    let drawn = |values: &[f64]| places.iter().map(|&at| values[at]).collect::<Vec<_>>();
    Rows {
        numbers: places.iter().map(|&at| rows.numbers[at]).collect(),
        weights: drawn(&rows.weights),
        targets: rows.targets.chunks(rows.numbers.len()).flat_map(drawn).collect(),
        intercepts: rows.intercepts.clone(),
    }
}

/// Walks downhill from `start`, by the error on the rows that an iterative solve holds out.
fn refined(
    start: f64,
    rows: &Rows,
    target: &[f64],
    matrix: &KernelMatrix<'_>,
    job: &Job<'_>,
) -> Result<f64> {
    let error_at = |alpha: f64| -> Result<f64> {
        if job.has_used(SHARE_OF_TIME) {
            return Ok(f64::INFINITY);
        }
        let system = System { matrix, rows: &rows.numbers, noises: &rows.noises(alpha)? };
        let solution = system.solve(target, ROUGH, job)?;
        let is_solved = solution.residual <= ROUGH.tolerance;
        let Some(held_out) = solution.held_out.filter(|_| is_solved) else {
            return Ok(f64::INFINITY);
        };
        let places = held_out.rows.iter().filter_map(|row| rows.numbers.binary_search(row).ok());
        let weights: Vec<f64> = places.map(|at| rows.weights[at]).collect();
        let unit = unit(target);
        let residuals: Vec<f64> = held_out.residuals.iter().map(|miss| miss / unit).collect();
        Ok(squared_error(&residuals, &weights) / weights.iter().sum::<f64>())
    };
    let (mut best, mut least) = (start, error_at(start)?);
    for stride in [1.0 / STRIDE, STRIDE] {
        for _ in 0..MOST_STRIDES {
            let error = error_at(best * stride)?;
            if error >= (1.0 - WORTHWHILE_GAIN) * least {
                break;
            }
            (best, least) = (best * stride, error);
        }
        if best != start {
            break;
        }
    }
    Ok(best)
}
