//! A metric as an error, which is 0 for perfect predictions, and how sure that figure is.

use crate::labels::Target;
use crate::select::predictions::Predictions;
use crate::select::{Metric, NORMAL_QUANTILE, deal, mean_with_interval};
use crate::{Labels, Result};

/// The jackknife leaves out each of this many groups of rows in turn.
const GROUPS: usize = 40;

/// Predictions for some of the sample's rows.
#[derive(Clone, Default)]
pub struct Evaluated {
    pub rows: Vec<usize>,
    predictions: Vec<Predictions>,
}

impl Evaluated {
    pub fn new(rows: Vec<usize>, predictions: Predictions) -> Self {
        Self { rows, predictions: vec![predictions] }
    }

    pub fn extend(&mut self, other: &Self) {
        self.rows.extend(&other.rows);
        self.predictions.extend_from_slice(&other.predictions);
    }
}

#[derive(Clone, Copy)]
pub struct Yardstick<'a> {
    pub metric: Metric,
    /// The sample's.
    pub labels: &'a Labels,
}

impl Yardstick<'_> {
    /// A score that rises towards 1 becomes its shortfall, and a loss stays as it is.
    fn error_of(self, score: f64) -> f64 {
        if self.metric.merit(1.0) > 0.0 { 1.0 - score } else { score }
    }

    pub fn guessing_error(self) -> f64 {
        self.error_of(self.metric.of_constant_guess(self.labels))
    }

    pub fn error(self, evaluated: &Evaluated) -> Result<f64> {
        let (predictions, labels) = self.pair_up(evaluated);
        match self.losses(&predictions, &labels) {
            Some(losses) => Ok(self.of_losses(&losses).0),
            None => self.of_metric(&predictions, &labels),
        }
    }

    /// The error, and a 95% interval for it.
    pub fn with_interval(self, evaluated: &Evaluated) -> Result<(f64, [f64; 2])> {
        let (predictions, labels) = self.pair_up(evaluated);
        if let Some(losses) = self.losses(&predictions, &labels) {
            return Ok(self.of_losses(&losses));
        }
        let error = self.of_metric(&predictions, &labels)?;
        let reach = NORMAL_QUANTILE * self.jackknife(&predictions, &labels)?;
        Ok((error, [(error - reach).max(0.0), error + reach]))
    }

    fn pair_up(self, evaluated: &Evaluated) -> (Predictions, Labels) {
        (Predictions::join(&evaluated.predictions), self.labels.select(&evaluated.rows))
    }

    fn of_metric(self, predictions: &Predictions, labels: &Labels) -> Result<f64> {
        Ok(self.error_of(self.metric.score_predictions(predictions, labels)?.value))
    }

    /// Each row's part in the error, for the two usual metrics.
    fn losses(self, predictions: &Predictions, labels: &Labels) -> Option<Vec<f64>> {
        match (self.metric, predictions, &labels.target) {
            (Metric::Accuracy, Predictions::Classes(given), Target::Classes { of_row, .. }) => {
                Some(given.places.iter().zip(of_row).map(|(a, b)| f64::from(a != b)).collect())
            }
            (Metric::R2, Predictions::Values(given), Target::Values(values)) => {
                let unit = self.labels.spread();
                Some(given.iter().zip(values).map(|(a, b)| ((a - b) / unit).powi(2)).collect())
            }
            _ => None,
        }
    }

    /// Wilson's interval for a share, and otherwise the normal one.
    fn of_losses(self, losses: &[f64]) -> (f64, [f64; 2]) {
        let (error, [low, high]) = mean_with_interval(losses, self.metric == Metric::Accuracy);
        (error, [low.max(0.0), high])
    }

    /// The score's standard error, from how it moves as each group of rows is left out.
    fn jackknife(self, predictions: &Predictions, labels: &Labels) -> Result<f64> {
        let rows = labels.len();
        let mut scores = Vec::new();
        for group in deal(&Labels::none(rows), (0..rows).collect(), GROUPS.min(rows), 0) {
            let mut weights = vec![1.0; rows];
            group.into_iter().for_each(|row| weights[row] = 0.0);
            scores.extend(self.metric.of(predictions, &labels.clone().weighted(weights)?)?);
        }
        let count = scores.len().max(1) as f64;
        let mean = scores.iter().sum::<f64>() / count;
        let squares: f64 = scores.iter().map(|score| (score - mean).powi(2)).sum();
        Ok((squares * (count - 1.0) / count).sqrt())
    }
}
