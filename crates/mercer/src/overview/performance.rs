//! How well a model does on the rows that have labels.

use super::Subject;
use super::answers::Answers;
use super::calibration::Calibration;
use crate::select::predictions::Predictions;
use crate::select::{Metric, Score};
use crate::{Labels, Result, Runtime};

/// A model's scores, and where it goes wrong.
pub enum Performance {
    /// A classifier's, or a one-class model's.
    Classes(OfClasses),
    /// A regression's, for each target.
    Targets(Vec<OfTarget>),
}

/// How well classes are told apart.
pub struct OfClasses {
    /// Accuracy, and whichever others the rows define.
    pub scores: Vec<Score>,
    /// Each row's true class, and the predicted one.
    pub pairs: Vec<(usize, usize)>,
    /// Of its probabilities, or else its scores.
    pub calibration: Calibration,
}

/// How well one quantity is estimated.
pub struct OfTarget {
    /// The mean absolute error, and whichever others the rows define.
    pub scores: Vec<Score>,
    /// Each row's estimate and label.
    pub points: Vec<(f64, f64)>,
    /// Of its intervals, or else its estimates.
    pub calibration: Calibration,
}

impl Performance {
    pub(super) fn new(
        subject: &Subject<'_>,
        answers: &Answers,
        runtime: &Runtime,
    ) -> Result<Option<Self>> {
        let Some(labels) = &answers.labels else { return Ok(None) };
        let rows = answers.labelled_rows();
        Ok(Some(match &answers.predictions {
            Predictions::Classes(classified) => {
                let truth = labels.as_classes()?.1;
                let pair = |&row: &usize| (truth[row] as usize, classified.places[row] as usize);
                let pairs = Vec::from_iter(rows.iter().map(pair));
                let mut metrics = vec![Metric::Accuracy, Metric::BalancedAccuracy];
                metrics.extend((answers.known == 2).then_some(Metric::Auc));
                metrics.extend(classified.probabilities.is_some().then_some(Metric::LogLoss));
                Self::Classes(OfClasses {
                    scores: defined(&metrics, &answers.predictions, labels),
                    calibration: Calibration::of_classes(answers, &rows, &pairs),
                    pairs,
                })
            }
            Predictions::Labels(_) => return Ok(None),
            Predictions::Values(estimates) => {
                let (values, targets) = labels.as_values()?;
                let mut of_intervals =
                    Calibration::of_intervals(subject, &rows, values, runtime)?.into_iter();
                let of_target = |target: usize| {
                    let places = rows.iter().map(|row| row * targets + target);
                    OfTarget::new(
                        places.map(|at| (estimates[at], values[at])).collect(),
                        of_intervals.next(),
                    )
                };
                Self::Targets((0..targets).map(of_target).collect::<Result<_>>()?)
            }
        }))
    }
}

impl OfTarget {
    fn new(points: Vec<(f64, f64)>, of_intervals: Option<Calibration>) -> Result<Self> {
        let (estimates, values): (Vec<f64>, Vec<f64>) = points.iter().copied().unzip();
        let mut metrics = vec![Metric::Mae, Metric::Rmse];
        metrics.extend(values.iter().any(|&value| value != values[0]).then_some(Metric::R2));
        Ok(Self {
            scores: defined(&metrics, &Predictions::Values(estimates), &Labels::values(values)?),
            calibration: of_intervals.unwrap_or_else(|| Calibration::of_estimates(&points)),
            points,
        })
    }
}

/// Labels of one class, for instance, leave the AUC undefined.
fn defined(metrics: &[Metric], predictions: &Predictions, labels: &Labels) -> Vec<Score> {
    metrics.iter().filter_map(|metric| metric.score_predictions(predictions, labels).ok()).collect()
}
