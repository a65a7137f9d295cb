//! Scoring a model on held-out rows, each by its own weight.

use serde::Serialize;

use crate::labels::Target;
use crate::{Error, Examples, Labels, Model, Result, Runtime, Task};

/// What a search compares settings by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Metric {
    /// The share of rows that are given their own class.
    Accuracy,
    /// The mean of the classes' recalls.
    BalancedAccuracy,
    /// That of the second of two classes, or the mean over more.
    F1,
    /// The area under the ROC curve; with more than two classes, the mean of each against the rest.
    Auc,
    /// 1 − the mean squared error ÷ the labels' variance.
    R2,
    /// The root of the mean squared error, which is better when it is lower.
    Rmse,
}

impl Metric {
    pub(super) fn for_task(chosen: Option<Self>, task: Task) -> Result<Self> {
        let problem = match (task, chosen) {
            (Task::Regression, None) => return Ok(Self::R2),
            (Task::Classification, None) => return Ok(Self::Accuracy),
            (Task::Regression, Some(metric @ (Self::R2 | Self::Rmse))) => return Ok(metric),
            (Task::Regression, _) => "regression is scored by R² or RMSE",
            (Task::Classification, Some(Self::R2 | Self::Rmse)) => "R² and RMSE are for regression",
            (Task::Classification, Some(metric)) => return Ok(metric),
            _ => "a one-class SVM has no labels to be scored by, so it cannot be searched",
        };
        Err(Error::Data(problem.into()))
    }

    /// A score as a number that is better when it is higher.
    pub fn merit(self, score: f64) -> f64 {
        if self == Self::Rmse { -score } else { score }
    }

    /// The model's score on labelled rows. Its classes are those of the labels.
    pub(super) fn of(
        self,
        model: &Model,
        examples: &Examples<'_>,
        labels: &Labels,
        runtime: &Runtime,
    ) -> Result<f64> {
        let weights: Vec<f64> = (0..labels.len()).map(|row| labels.row_weight(row)).collect();
        let score = match (&labels.target, self) {
            (Target::Values(values), Self::R2 | Self::Rmse) => {
                self.of_values(&model.predict_values(examples, runtime)?, values, &weights)
            }
            (Target::Classes { names, of_row }, Self::Auc) => {
                let scores = model.scores(examples, runtime)?;
                let stride = scores.len() / of_row.len();
                let area = |column: usize| {
                    let class = (names.len() - stride + column) as u32;
                    let scores = scores[column..].iter().step_by(stride).zip(of_row).zip(&weights);
                    area_under_curve(scores.map(|((&x, &own), &w)| (x, own == class, w)).collect())
                };
                mean((0..stride).map(area))
            }
            (
                Target::Classes { names, of_row },
                Self::Accuracy | Self::BalancedAccuracy | Self::F1,
            ) => self.of_classes(
                &model.classify(examples, runtime)?,
                (of_row, names.len()),
                &weights,
            ),
            _ => {
                return Err(Error::Data(format!("the metric {self:?} does not suit these labels")));
            }
        };
        let problem = "a fold's held-out rows have one class, one row or no weight, so its score is undefined";
        score.is_finite().then_some(score).ok_or_else(|| Error::Data(problem.into()))
    }

    fn of_values(self, predicted: &[f64], values: &[f64], weights: &[f64]) -> f64 {
        let total: f64 = weights.iter().sum();
        let average = |term: &dyn Fn(usize) -> f64| {
            weights.iter().enumerate().map(|(row, weight)| weight * term(row)).sum::<f64>() / total
        };
        let error = average(&|row| (predicted[row] - values[row]).powi(2));
        let centre = values[0] + average(&|row| values[row] - values[0]);
        match average(&|row| (values[row] - centre).powi(2)) {
            _ if self == Self::Rmse => error.sqrt(),
            _ if values.len() < 2 => f64::NAN,
            0.0 => f64::from(error == 0.0),
            variance => 1.0 - error / variance,
        }
    }

    fn of_classes(
        self,
        predicted: &[u32],
        (truth, classes): (&[u32], usize),
        weights: &[f64],
    ) -> f64 {
        // For each class, the weight that has it, that was given it, and both.
        let mut tallies = vec![[0.0; 3]; classes];
        for ((&given, &own), weight) in predicted.iter().zip(truth).zip(weights) {
            tallies[own as usize][0] += weight;
            tallies[given as usize][1] += weight;
            tallies[own as usize][2] += if given == own { *weight } else { 0.0 };
        }
        let sum = |at: usize| tallies.iter().map(|tally| tally[at]).sum::<f64>();
        let f1 = |[has, given, both]: &[f64; 3]| 2.0 * both / (has + given);
        match self {
            Self::BalancedAccuracy => mean(tallies.iter().map(|[has, _, both]| both / has)),
            Self::F1 if classes == 2 => f1(&tallies[1]).max(0.0),
            Self::F1 => mean(tallies.iter().map(f1)),
            _ => sum(2) / sum(0),
        }
    }
}

/// Of the values that are defined.
fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let defined: Vec<f64> = values.filter(|value| !value.is_nan()).collect();
    defined.iter().sum::<f64>() / defined.len() as f64
}

/// The chance that a positive row outscores a negative one, from (score, is positive, weight).
fn area_under_curve(mut rows: Vec<(f64, bool, f64)>) -> f64 {
    rows.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut area, mut negatives, mut positives) = (0.0, 0.0, 0.0);
    for tied in rows.chunk_by(|a, b| a.0 == b.0) {
        let weight =
            |side: bool| tied.iter().filter(|row| row.1 == side).map(|row| row.2).sum::<f64>();
        area += weight(true) * (negatives + weight(false) / 2.0);
        (negatives, positives) = (negatives + weight(false), positives + weight(true));
    }
    area / (negatives * positives)
}
