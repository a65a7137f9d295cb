//! Linear models on a matrix that can only be read in passes:
//! minimise penalty(w) + Σ cᵢ loss(w·φᵢ + b), where φᵢ = Tᵀ(kᵢ − μ) for the matrix's rows kᵢ.
//!
//! The features φᵢ are never formed. A pass takes coefficients α = Tw and returns sums over the
//! rows, whose size depends on the columns alone: the loss, its gradient in α, and now and then its
//! Hessian on a sample of the rows. That Hessian is the first guess of L-BFGS (Byrd,
//! Chin, Neveitt and Nocedal, 2011), so each further step takes one pass, which several decision
//! functions share. A loss with corners is rounded off, less and less.
//!
//! Everything is in `f64`, since T magnifies rounding by the inverse root of a small eigenvalue.

mod basis;
mod bfgs;
mod curvature;
mod descent;
mod lasso;
mod line_search;
mod loss;
mod matrix;
mod sums;

use std::time::Duration;

use mercer_kernels::Job;
use serde::{Deserialize, Serialize};

pub use basis::Basis;
pub use loss::{Function, Shape};
pub use matrix::{BLOCK_ROWS, Matrix, Row, Strip};
pub use sums::{Request, Sums, sums};

use super::Stop;
use super::linear::Settings;
use crate::Result;
use curvature::Curvature;
use descent::Descent;

/// What all the decision functions of a fit share.
pub struct Problem {
    pub basis: Basis,
    /// The columns' own rows, as a square: a sample that has something in every direction.
    pub landmarks: Curvature,
    pub shape: Shape,
    pub is_l1: bool,
    /// The number of rows, and the sum of their costs.
    pub rows: usize,
    pub cost: f64,
    /// How many functions are fitted, in however many groups.
    pub functions: usize,
    pub settings: Settings,
    /// How long after the time limit a fit is cut off.
    pub grace: Duration,
}

/// A function of a row k: coefficients·k + intercept.
#[derive(Clone, Serialize, Deserialize)]
pub struct Linear {
    pub coefficients: Vec<f64>,
    pub intercept: f64,
}

pub struct Solution {
    pub function: Linear,
    /// An estimate of how far the objective is above its least, as a share of it.
    pub gap: f64,
    pub passes: u64,
    pub stop: Stop,
}

impl Solution {
    /// Whether the time limit passed before the function had left its constant start.
    pub fn is_unstarted(&self) -> bool {
        self.stop == Stop::TimeLimit && self.function.coefficients.iter().all(|&c| c == 0.0)
    }
}

impl Problem {
    /// Fits these functions side by side. None's result depends on the others. `pass` gives the
    /// [`sums`] of all the rows, about the basis's centre.
    pub fn solve(
        &self,
        functions: &[Function],
        mut pass: impl FnMut(Vec<Request>, &Job<'_>) -> Result<Vec<Sums>>,
        job: &Job<'_>,
    ) -> Result<Vec<Solution>> {
        let mut descents: Vec<_> =
            functions.iter().map(|&function| Descent::new(self, function)).collect();
        // A descent always holds its last accepted point, so it can be left at any moment.
        job.within_time_limit(self.grace, |job| {
            loop {
                // After the time limit, the grace is only for those that have yet to take a step.
                let is_late = job.is_out_of_time();
                let goes_on = |descent: &&mut Descent<'_>| {
                    descent.stop.is_none() && !(is_late && descent.has_moved())
                };
                let unfinished: Vec<_> = descents.iter_mut().filter(goes_on).collect();
                if unfinished.is_empty() {
                    return Ok(());
                }
                let requests: Vec<_> = unfinished.iter().map(|descent| descent.request()).collect();
                let sums = pass(requests, job)?;
                job.map(unfinished.into_iter().zip(sums), |(descent, sums)| {
                    descent.advance(sums, job)?;
                    let mut progress = job.progress();
                    progress.gap = Some(descent.gap);
                    progress.solved += usize::from(descent.stop.is_some());
                    Ok(())
                })?;
            }
        })?;
        Ok(descents.iter().map(Descent::solution).collect())
    }
}

/// The square that [`Problem::landmarks`] wants, from the landmarks' own rows.
pub fn landmark_square(rows: &[f64], centre: &[f64], job: &Job<'_>) -> Result<Curvature> {
    let mut square = Curvature::new(centre.len());
    let share = 1.0 / centre.len() as f64;
    rows.chunks(centre.len()).try_for_each(|row| square.add(row, centre, share, job))?;
    square.flush(job)?;
    Ok(square)
}
