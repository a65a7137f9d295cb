//! Sigmoids for a classifier's functions, from a bounded sample of the rows' scores.

use std::time::Duration;

use mercer_kernels::Job;
use serde::{Deserialize, Serialize};

use super::census::{Census, Tally};
use super::passes::{Pass, Passes};
use crate::Result;
use crate::learn::calibration::{Observation, fit_sigmoid};
use crate::model::Sigmoid;
use crate::questions::{Question, Topic};
use crate::solver::streamed::{BLOCK_ROWS, Function, Linear, Matrix, Problem, Solution, Strip};

pub const FOLDS: u32 = 5;
/// With this many rows of the rarest class for each unknown, a function scores its own training
/// rows much as it does new ones, and no rows need be held out.
const PLENTY: usize = 50;
/// About this many rows are sampled for a function, shared equally between the classes.
const SAMPLE: f64 = 100_000.0;
/// How long the scoring of rows may go on once the fits have been cut off.
const SCORING_GRACE: Duration = Duration::from_millis(500);

#[derive(Clone, Copy)]
pub struct Calibrator<'a> {
    pub problem: &'a Problem,
    pub census: &'a Census,
    /// How many functions may be fitted at a time.
    pub group: usize,
}

impl Calibrator<'_> {
    /// The fits that each function takes beside its own.
    pub fn extra_fits(&self) -> u32 {
        let counts = self.census.tallies.iter().map(|tally| tally.rows).filter(|&count| count > 0);
        if counts.min() >= Some(PLENTY * self.problem.basis.unknowns()) { 0 } else { FOLDS }
    }

    pub fn sigmoid(
        &self,
        function: Function,
        fitted: &Linear,
        matrix: &mut Passes<'_>,
        job: &Job<'_>,
    ) -> Result<Sigmoid> {
        let scorers =
            self.fold_fits(function, matrix, job)?.unwrap_or_else(|| vec![fitted.clone()]);
        let tallies = &self.census.tallies;
        let share = |tally: &Tally| (SAMPLE / (tallies.len() * tally.rows) as f64).min(1.0);
        let scoring = Scoring {
            function,
            scorers,
            shares: tallies.iter().map(share).collect(),
            class_weights: tallies.iter().map(|tally| tally.class_weight.unwrap_or(1.0)).collect(),
        };
        let grace = self.problem.grace + SCORING_GRACE;
        let sample = job.within_time_limit(grace, |job| matrix.ask(&scoring, job))?;
        Ok(sample.map_or(Sigmoid { slope: 1.0, offset: 0.0 }, |sample| fit_sigmoid(&sample)))
    }

    /// The function as fitted without each fold, if that is needed and there is time.
    fn fold_fits(
        &self,
        function: Function,
        matrix: &mut Passes<'_>,
        job: &Job<'_>,
    ) -> Result<Option<Vec<Linear>>> {
        let folds = self.extra_fits();
        if folds == 0 || job.is_out_of_time() {
            return Ok(None);
        }
        let held_out = |fold| Function { held_out: Some((fold, folds)), ..function };
        let mut fits = Vec::new();
        for group in (0..folds).map(held_out).collect::<Vec<_>>().chunks(self.group) {
            let solutions = matrix.solve(self.problem, group, job)?;
            if solutions.iter().any(Solution::is_unstarted) {
                return Ok(None);
            }
            fits.extend(solutions.into_iter().map(|solution| solution.function));
        }
        Ok(Some(fits))
    }
}

/// Asks for the scores of a sample of the rows.
#[derive(Serialize, Deserialize)]
pub struct Scoring {
    function: Function,
    /// One for each fold.
    scorers: Vec<Linear>,
    /// The share of each class's rows to take.
    shares: Vec<f64>,
    /// They are taken out of the rows' weights, so that the probabilities are those of the rows as
    /// they come.
    class_weights: Vec<f64>,
}

impl Question for Scoring {
    const TOPIC: Topic = Topic::Scores;
    type Answer = Vec<Observation>;

    fn merge(sample: &mut Self::Answer, later: Self::Answer) -> Result<()> {
        sample.extend(later);
        Ok(())
    }
}

impl Pass for Scoring {
    fn answer(&self, matrix: &mut impl Matrix, job: &Job<'_>) -> Result<Self::Answer> {
        let Self { function, scorers, shares, class_weights } = self;
        let add = |sample: &mut Option<Self::Answer>, strip: &Strip<'_>| {
            let scores = strip.scores(scorers.iter(), job.level);
            for (lane, row) in strip.rows.iter().enumerate() {
                let share = shares[row.label as usize];
                if row.is_among(share) {
                    let fold = row.fold(scorers.len() as u32) as usize;
                    let score = scores[fold * strip.lanes() + lane];
                    let own_weight = row.weight / class_weights[row.label as usize];
                    let (positive, weight) = (function.favours(row), own_weight / share);
                    sample.get_or_insert_default().push(Observation { score, positive, weight });
                }
            }
        };
        let mut all = Vec::new();
        matrix.pass(3 * BLOCK_ROWS, add, |sample| Self::merge(&mut all, sample), job)?;
        Ok(all)
    }
}
