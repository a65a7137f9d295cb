//! Taking settings through the folds, and keeping their scores.

use std::sync::{Mutex, MutexGuard, PoisonError};

use mercer_kernels::Job;

use super::formulas::mean_of_folds;
use super::{Metric, Trial, Trials};
use crate::{Learner, Result};

/// A search in progress.
pub struct Run<'a> {
    pub trials: Trials<'a>,
    pub metric: Metric,
    pub found: &'a Mutex<Vec<Trial>>,
    pub job: &'a Job<'a>,
}

impl Run<'_> {
    pub fn found(&self) -> MutexGuard<'_, Vec<Trial>> {
        self.found.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// If it `prunes`, only the better third after one fold go through the others.
    pub fn try_settings(&self, settings: Vec<Trial>, prunes: bool) -> Result<()> {
        let first = self.found().len();
        let valid = (first..).zip(&settings).filter(|entry| entry.1.error.is_none());
        let mut places: Vec<usize> = valid.map(|entry| entry.0).collect();
        self.found().extend(settings);
        let folds = self.trials.splits.len();
        // A time limit should find some settings finished, and not all of them begun.
        if !prunes || self.job.has_time_limit() {
            self.job.progress().problems += places.len() * folds;
            return self.try_folds(&places, 0..folds);
        }
        let wanted = places.len().div_ceil(3);
        self.job.progress().problems += places.len() + wanted * (folds - 1);
        if let Some(&first) = places.first() {
            // So that an interruption has something to keep.
            self.try_folds(&[first], 1..folds)?;
        }
        self.try_folds(&places, 0..1)?;
        let merits: Vec<_> = self
            .found()
            .iter()
            .map(|trial| trial.scores[0].map(|x| self.metric.merit(x)))
            .collect();
        places.retain(|&at| merits[at].is_some() && self.found()[at].score.is_none());
        places.sort_by(|&a, &b| {
            merits[b].partial_cmp(&merits[a]).unwrap_or(std::cmp::Ordering::Equal)
        });
        places.truncate(wanted);
        places.sort_unstable();
        self.try_folds(&places, 1..folds)
    }

    fn try_folds(&self, places: &[usize], folds: std::ops::Range<usize>) -> Result<()> {
        let learners: Vec<Learner> =
            places.iter().map(|&at| self.found()[at].learner.clone()).collect();
        let trials = Trials { splits: &self.trials.splits[folds.clone()], ..self.trials };
        trials.run(&learners, self.job, &|cell| {
            let score = match cell.score_and_auc(self.metric) {
                Err(error) if error.ends_a_search() => return Err(error),
                score => score,
            };
            let trial = &mut self.found()[places[cell.setting]];
            trial.seconds += cell.seconds;
            trial.warning = trial.warning.take().into_iter().chain(cell.warning()).min();
            match score {
                Ok((score, auc)) => {
                    trial.scores[folds.start + cell.fold] = Some(score);
                    trial.areas[folds.start + cell.fold] = auc;
                }
                // Whichever fold fails first, the message is the same on any number of threads.
                Err(error) => {
                    trial.error = trial.error.take().into_iter().chain([error.to_string()]).min()
                }
            }
            let sum = trial.scores.iter().copied().sum::<Option<f64>>();
            trial.score = sum.map(|sum| sum / trial.scores.len() as f64);
            trial.auc = trial.score.and_then(|_| mean_of_folds(&trial.areas));
            Ok(())
        })
    }
}
