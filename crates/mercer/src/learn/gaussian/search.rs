//! Maximising the marginal likelihood.
//!
//! An evaluation costs the cube of the rows. So unless they are few, the search first runs on small
//! blocks of neighbours. The point and the curvature that it finds there leave only a few steps to
//! take on all the rows.

use std::time::Duration;

use mercer_kernels::Job;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::GaussianProcess;
use super::condition::solving_work;
use crate::process::{Covariance, Likelihood, Observations, affordable_side};
use crate::solver::quasi_newton::QuasiNewton;
use crate::{Error, Result};

/// Up to this many rows are searched whole from the start.
const FEW_ROWS: usize = 600;
/// Up to this many are searched whole in the end.
const MOST_WHOLE: usize = 4096;
const ROUGH_BLOCKS: usize = 8;
const ROUGH_ROWS: usize = 384;
/// A finer search would send the lengths of weak columns to where all the rows cannot bring them back.
const ROUGH_TOLERANCE: f64 = 0.1;
/// A search that starts from lengths too long for the data takes all of it for noise, so an
/// expression starts from the likeliest of these multiples.
const FIRST_LENGTHS: [f64; 3] = [1.0, 0.25, 0.0625];
/// How far an expression's restarts are from its start, in logarithms.
const RESTART_RADIUS: f64 = 2.5;
/// After this share of a time limit, the search ends if conditioning needs the rest.
const SHARE_OF_TIME: f64 = 0.5;
/// The factor by which noise is raised, until the covariance is positive definite.
pub const NOISE_STRIDE: f64 = 4.0;

pub struct Found {
    pub covariance: Covariance,
    /// The log likelihood that one more step was expected to gain.
    pub gap: f64,
    /// The likelihood's evaluations in the last stage, which are nearly all of the cost.
    pub evaluations: u64,
    pub stop: Stop,
    /// The number of blocks and their most rows, if the search ended on blocks.
    pub blocks: Option<(usize, usize)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    Converged,
    Unfinished,
    TimeLimit,
}

/// The gain in log likelihood that is worth a step, which is more where a step costs more.
fn tolerance(rows: usize) -> f64 {
    (rows as f64 / 7000.0).powi(3).clamp(1e-9, 0.01)
}

impl GaussianProcess {
    pub(super) fn learn(
        &self,
        start: Covariance,
        observations: &Observations<'_>,
        job: &Job<'_>,
    ) -> Result<Found> {
        let found = Found {
            covariance: start.clone(),
            gap: 0.0,
            evaluations: 0,
            stop: Stop::Converged,
            blocks: None,
        };
        if !self.optimizes || start.theta().is_empty() {
            return Ok(found);
        }
        let best = QuasiNewton::new(&start.theta(), start.theta_bounds());
        let work_to_follow = solving_work(&start.kernel(), observations, job);
        let mut search = Search {
            learner: self,
            observations,
            start,
            work_to_follow,
            is_guarded: false,
            best,
            found,
        };
        if job.within_time_limit(Duration::ZERO, |job| search.run(job))?.is_none() {
            search.found.stop = Stop::TimeLimit;
        }
        let Search { start, best, found, .. } = search;
        let reached = start.with_theta(&best.point);
        let covariance = if self.learns_an_expression() { reached.rounded() } else { reached };
        Ok(Found { covariance, gap: best.gap, ..found })
    }
}

struct Search<'s, 'a> {
    learner: &'s GaussianProcess,
    observations: &'s Observations<'a>,
    start: Covariance,
    /// What conditioning will take, for which a time limit must leave room.
    work_to_follow: f64,
    /// Set once a search has come too near a negative eigenvalue.
    is_guarded: bool,
    best: QuasiNewton,
    found: Found,
}

impl<'a> Search<'_, 'a> {
    fn run(&mut self, job: &Job<'_>) -> Result<()> {
        let (observations, rows) = (self.observations, self.observations.len());
        let squares = Likelihood::squares(&self.start, observations);
        let is_whole = rows <= MOST_WHOLE.min(affordable_side(squares, job));
        if is_whole && rows <= FEW_ROWS {
            return self.explore(
                &self.likelihood(vec![observations.clone()], job)?,
                tolerance(rows),
                job,
            );
        }
        let blocks = Likelihood::blocks(observations, &self.start, ROUGH_BLOCKS, ROUGH_ROWS, job)?;
        self.explore(&self.likelihood(blocks, job)?, ROUGH_TOLERANCE, job)?;

        let mut blocks = vec![observations.clone()];
        if !is_whole {
            // Neighbours are now judged by the lengths that were found.
            blocks = Likelihood::estimating_blocks(
                observations,
                &self.start.with_theta(&self.best.point),
                job,
            )?;
            self.found.blocks =
                blocks.iter().map(Observations::len).max().map(|most| (blocks.len(), most));
        }
        let used: usize = blocks.iter().map(Observations::len).sum();
        let likelihood = self.likelihood(blocks, job)?;
        let mut climb = self.best.clone();
        // The rough value is of other rows, so any value of these replaces it.
        self.best.value = f64::INFINITY;
        self.found.evaluations = 0;
        self.climb(&mut climb, &likelihood, tolerance(rows) * rows as f64 / used as f64, job)
    }

    fn likelihood(
        &self,
        mut blocks: Vec<Observations<'a>>,
        job: &Job<'_>,
    ) -> Result<Likelihood<'a>> {
        if self.learner.learns_an_expression() {
            let kernel = self.start.kernel();
            blocks = blocks
                .into_iter()
                .map(|block| block.without_copies(&kernel, job))
                .collect::<Result<_>>()?;
        }
        Likelihood::new(&self.start, blocks, self.observations.len(), job)
    }

    /// Climbs from the start, and from each restart.
    fn explore(
        &mut self,
        likelihood: &Likelihood<'_>,
        tolerance: f64,
        job: &Job<'_>,
    ) -> Result<()> {
        let (mut first, bounds) = (self.start.theta(), self.start.theta_bounds());
        let mut ranges = bounds.clone();
        if self.learner.learns_an_expression() {
            let mut highest = None;
            for theta in FIRST_LENGTHS.map(|factor| self.start.with_lengths_times(factor).theta()) {
                let value = likelihood.value(&theta, job)?;
                if value > highest {
                    (highest, first) = (value, theta);
                }
            }
            ranges = first
                .iter()
                .map(|centre| [centre - RESTART_RADIUS, centre + RESTART_RADIUS])
                .collect();
        }
        let mut random = ChaCha8Rng::seed_from_u64(job.seed());
        let mut draw = |&[low, high]: &[f64; 2]| low + (high - low) * random.random::<f64>();
        let restarts = (0..self.learner.restarts).map(|_| ranges.iter().map(&mut draw).collect());
        for theta in std::iter::once(first).chain(restarts) {
            self.climb(&mut QuasiNewton::new(&theta, bounds.clone()), likelihood, tolerance, job)?;
        }
        Ok(())
    }

    /// Keeps the point that it reaches if that is the best, even when the time runs out.
    fn climb(
        &mut self,
        climb: &mut QuasiNewton,
        likelihood: &Likelihood<'_>,
        tolerance: f64,
        job: &Job<'_>,
    ) -> Result<()> {
        let needs_watching = self.learner.learns_an_expression() && !self.start.kernel().is_psd();
        let origin = climb.clone();
        let mut outcome = self.ascend(climb, likelihood, tolerance, job);
        if needs_watching && !self.is_guarded && outcome.is_ok() {
            self.is_guarded = !likelihood.is_within_guard(&climb.point, job)?;
            if self.is_guarded {
                *climb = origin;
                outcome = self.ascend(climb, likelihood, tolerance, job);
            }
        }
        if climb.value < self.best.value {
            self.best = climb.clone();
            self.found.stop =
                if matches!(outcome, Ok(true)) { Stop::Converged } else { Stop::Unfinished };
        }
        outcome.map(drop)
    }

    /// Raises the noise until the likelihood is defined, and maximises it. Tells whether it converged.
    fn ascend(
        &mut self,
        climb: &mut QuasiNewton,
        likelihood: &Likelihood<'_>,
        tolerance: f64,
        job: &Job<'_>,
    ) -> Result<bool> {
        let mut objective = |theta: &[f64]| {
            if job.has_used(SHARE_OF_TIME) && job.lacks_time_for(self.work_to_follow) {
                return Err(Error::TimeLimit);
            }
            self.found.evaluations += 1;
            let both = match self.is_guarded {
                true => likelihood.guarded(theta, job)?,
                false => likelihood.value_and_gradient(theta, job)?,
            };
            Ok(both
                .map(|(value, gradient)| (-value, gradient.iter().map(|slope| -slope).collect())))
        };
        loop {
            let has_converged = climb.minimize(&mut objective, tolerance, job)?;
            let noisier =
                self.start.with_theta(&climb.point).with_noise_times(NOISE_STRIDE).theta();
            let can_rise = noisier.iter().zip(&climb.point).any(|(new, old)| new - old > 1e-6);
            if climb.value.is_finite() || !can_rise {
                return Ok(has_converged);
            }
            *climb = QuasiNewton::new(&noisier, self.start.theta_bounds());
        }
    }
}
