//! Scoring predictions against labels, each row by its own weight.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::formulas::{self, Tallies};
use super::multilabel::Truth;
use super::predictions::{Classified, Predictions};
use crate::labels::Target;
use crate::{Class, Error, Examples, Labels, Model, Result, Runtime, Task};

/// A measure of how well predictions match labels. Over several targets, it is their mean.
///
/// Where rows have several labels, accuracy is the share of rows that are given exactly their own.
/// Balanced accuracy, F1, AUC and log-loss are then means over the labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
    /// The mean absolute error, which is better when it is lower.
    Mae,
    /// The mean of −ln(the probability of a row's own class), which is better when it is lower.
    LogLoss,
    /// The F1 of all the labels' predictions together. With one class for each row, it is accuracy.
    MicroF1,
    /// The share of the pairs of a row and a label that are predicted wrongly, which is better when it
    /// is lower. With one class for each row, it is 1 − accuracy.
    HammingLoss,
}

/// How some predictions did, and what they have to beat.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Score {
    /// What the figures measure.
    pub metric: Metric,
    /// That of the predictions.
    pub value: f64,
    /// That of the best guess that is the same for every row.
    pub constant_guess: f64,
}

impl Metric {
    /// Every metric.
    pub const ALL: &[Self] = &[
        Self::Accuracy,
        Self::BalancedAccuracy,
        Self::F1,
        Self::Auc,
        Self::LogLoss,
        Self::MicroF1,
        Self::HammingLoss,
        Self::R2,
        Self::Rmse,
        Self::Mae,
    ];

    /// As the command line and JSON spell it, such as `balanced-accuracy`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Accuracy => "accuracy",
            Self::BalancedAccuracy => "balanced-accuracy",
            Self::F1 => "f1",
            Self::Auc => "auc",
            Self::LogLoss => "log-loss",
            Self::MicroF1 => "micro-f1",
            Self::HammingLoss => "hamming-loss",
            Self::R2 => "r2",
            Self::Rmse => "rmse",
            Self::Mae => "mae",
        }
    }

    pub(crate) fn task(self) -> Task {
        match self {
            Self::R2 | Self::Rmse | Self::Mae => Task::Regression,
            Self::Accuracy
            | Self::BalancedAccuracy
            | Self::F1
            | Self::Auc
            | Self::LogLoss
            | Self::MicroF1
            | Self::HammingLoss => Task::Classification,
        }
    }

    /// The metric that was chosen if it suits the task, or else the task's usual one.
    pub(crate) fn for_task(chosen: Option<Self>, task: Task) -> Result<Self> {
        let problem = match (task, chosen) {
            (_, Some(metric)) if metric.task() == task => return Ok(metric),
            (Task::Regression, None) => return Ok(Self::R2),
            (Task::Classification, None) => return Ok(Self::Accuracy),
            (Task::Regression, _) => "regression is scored by R², RMSE or MAE",
            (Task::Classification, _) => "R², RMSE and MAE are for regression",
            _ => {
                "a one-class SVM has no labels to be scored by, so it takes no metric and cannot be searched"
            }
        };
        Err(Error::Data(problem.into()))
    }

    /// The labels with class weights under which a model's decisions suit the metric, unless they
    /// have some already.
    pub(crate) fn weigh_classes(self, labels: Labels) -> Result<Labels> {
        match self {
            _ if labels.class_weights.is_some() => Ok(labels),
            Self::BalancedAccuracy => Ok(labels.balanced()),
            Self::F1 => {
                // F1's best threshold lies between a rare class's share and a half.
                let halfway = labels.balanced_class_weights().into_iter().map(f64::sqrt);
                labels.clone().class_weighted(Vec::from_iter(halfway))
            }
            _ => Ok(labels),
        }
    }

    /// A score as a number that is better when it is higher.
    pub fn merit(self, score: f64) -> f64 {
        match self {
            Self::Rmse | Self::Mae | Self::LogLoss | Self::HammingLoss => -score,
            Self::Accuracy
            | Self::BalancedAccuracy
            | Self::F1
            | Self::Auc
            | Self::MicroF1
            | Self::R2 => score,
        }
    }

    /// A model's score on labelled rows, beside that of a constant guess.
    ///
    /// Classes are matched by name, and one that the model lacks is always missed. Rows count by
    /// their own weights, not by their classes'.
    ///
    /// ```
    /// use mercer::select::Metric;
    /// use mercer::{Examples, Labels, Runtime, Svm};
    ///
    /// let (examples, runtime) = (Examples::dense(vec![0.0, 1.0, 2.0, 9.0], 1)?, Runtime::default());
    /// let labels = Labels::classes(["low", "low", "low", "high"])?;
    /// let model = Svm::classifier(10.0).fit(&examples, &labels, &runtime)?;
    /// let score = Metric::Accuracy.score(&model, &examples, &labels, &runtime)?;
    /// assert_eq!((score.value, score.constant_guess), (1.0, 0.75));
    /// # Ok::<(), mercer::Error>(())
    /// ```
    pub fn score(
        self,
        model: &Model,
        examples: &Examples<'_>,
        labels: &Labels,
        runtime: &Runtime,
    ) -> Result<Score> {
        Self::for_task(Some(self), model.task())?;
        let predictions = Predictions::new(model, examples, &[self], runtime)?;
        self.score_predictions(&predictions, &in_order_of(model.classes(), labels))
    }

    /// As [`Metric::score`], for predictions that number the classes as the labels do.
    pub(crate) fn score_predictions(
        self,
        predictions: &Predictions,
        labels: &Labels,
    ) -> Result<Score> {
        let value = self.of(predictions, labels)?.ok_or_else(|| self.undefined("the rows"))?;
        Ok(Score { metric: self, value, constant_guess: self.of_constant_guess(labels) })
    }

    /// The error for `rows` that have no score.
    pub(super) fn undefined(self, rows: &str) -> Error {
        Error::Data(format!(
            "{rows} have one class, one row, no weight or labels too large to square, so {self} is undefined"
        ))
    }

    /// `None` where the labels leave it undefined, as one class does AUC.
    pub(crate) fn of(self, predictions: &Predictions, labels: &Labels) -> Result<Option<f64>> {
        let (rows, weights) = (labels.len(), labels.all_row_weights());
        let score = match (predictions, &labels.target) {
            (Predictions::Values(predicted), &Target::Several { ref values, targets })
                if predicted.len() == values.len() =>
            {
                let score = |at| {
                    let own = |all| of_target(all, at, targets);
                    self.of_values(&own(predicted), &own(values), &weights)
                };
                (0..targets).map(score).sum::<Option<f64>>().map(|sum| sum / targets as f64)
            }
            (Predictions::Values(predicted), Target::Values(values)) if predicted.len() == rows => {
                self.of_values(predicted, values, &weights)
            }
            (Predictions::Classes(predicted), Target::Classes { names, of_row })
                if predicted.places.len() == rows && rows > 0 =>
            {
                self.of_classes(predicted, of_row, names.len(), &weights)
            }
            (Predictions::Labels(predicted), Target::Sets { names, of_row })
                if predicted.of_row.len() == rows && rows > 0 =>
            {
                Truth { of_row, labels: names.len(), weights: &weights }.score(self, predicted)
            }
            _ => None,
        };
        let unsuited = || Error::Data(format!("{self} needs a label of its kind for each row"));
        Ok(Some(score.ok_or_else(unsuited)?).filter(|score| score.is_finite()))
    }

    fn of_values(self, predicted: &[f64], values: &[f64], weights: &[f64]) -> Option<f64> {
        match self {
            Self::R2 => Some(formulas::r2(predicted, values, weights)),
            Self::Rmse => Some(formulas::mean_squared_error(predicted, values, weights).sqrt()),
            Self::Mae => Some(formulas::mean_absolute_error(predicted, values, weights)),
            Self::Accuracy
            | Self::BalancedAccuracy
            | Self::F1
            | Self::Auc
            | Self::LogLoss
            | Self::MicroF1
            | Self::HammingLoss => None,
        }
    }

    fn of_classes(
        self,
        predicted: &Classified,
        truth: &[u32],
        classes: usize,
        weights: &[f64],
    ) -> Option<f64> {
        let Classified { places, scores, probabilities } = predicted;
        let tallies = || Tallies::new(places, truth, classes, weights);
        match self {
            Self::Accuracy | Self::MicroF1 => Some(tallies().accuracy()),
            Self::HammingLoss => Some(1.0 - tallies().accuracy()),
            Self::BalancedAccuracy => Some(tallies().balanced_accuracy()),
            Self::F1 => Some(tallies().f1()),
            Self::Auc => {
                Some(formulas::auc(scores.as_ref().or(probabilities.as_ref())?, truth, weights))
            }
            Self::LogLoss => Some(formulas::log_loss(probabilities.as_ref()?, truth, weights)),
            Self::R2 | Self::Rmse | Self::Mae => None,
        }
    }

    /// The score of the best guess that is the same for every row, or NaN if it has none.
    pub(crate) fn of_constant_guess(self, labels: &Labels) -> f64 {
        let (rows, weights) = (labels.len(), labels.all_row_weights());
        let centre = |values: &[f64]| match self {
            Self::Mae => formulas::median(values, &weights),
            _ => formulas::mean(values, &weights),
        };
        let guess = match &labels.target {
            Target::Values(values) => Predictions::Values(vec![centre(values); rows]),
            &Target::Several { ref values, targets } => {
                let centres = (0..targets).map(|at| centre(&of_target(values, at, targets)));
                Predictions::Values(centres.collect::<Vec<_>>().repeat(rows))
            }
            Target::Classes { names, of_row } => {
                let shares = formulas::class_shares(of_row, names.len(), &weights);
                let commonest = (0..shares.len()).max_by(|&a, &b| shares[a].total_cmp(&shares[b]));
                let class = match self {
                    Self::Auc => return 0.5,
                    Self::LogLoss => return formulas::entropy(&shares),
                    Self::F1 if names.len() == 2 => 1,
                    _ => commonest.unwrap_or(0) as u32,
                };
                Predictions::from_places(vec![class; rows])
            }
            Target::Sets { names, of_row } => {
                return Truth { of_row, labels: names.len(), weights: &weights }
                    .constant_guess(self);
            }
            Target::None(_) => return f64::NAN,
        };
        self.of(&guess, labels).ok().flatten().unwrap_or(f64::NAN)
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

/// One target's, from values that come row by row.
pub(super) fn of_target(values: &[f64], target: usize, targets: usize) -> Vec<f64> {
    values.iter().skip(target).step_by(targets).copied().collect()
}

/// The same labels, numbered by a model's `classes`. Any others come after those.
pub(crate) fn in_order_of(classes: &[Class], labels: &Labels) -> Labels {
    let mut names = classes.to_vec();
    let mut place_of = |own: &Class| {
        // The same number may be held as an integer or not.
        let is_same = |name: &Class| name == own || name.to_string() == own.to_string();
        let place = classes.iter().position(is_same).unwrap_or_else(|| {
            names.push(own.clone());
            names.len() - 1
        });
        place as u32
    };
    let places: Vec<u32> = labels.class_names().iter().map(&mut place_of).collect();
    let renumber = |own: &[u32]| Vec::from_iter(own.iter().map(|&own| places[own as usize]));
    let mut renumbered = Labels::new(match &labels.target {
        Target::Classes { of_row, .. } => Target::Classes { names, of_row: renumber(of_row) },
        Target::Sets { of_row, .. } => {
            let mut of_row = Vec::from_iter(of_row.iter().map(|own| renumber(own)));
            of_row.iter_mut().for_each(|own| own.sort_unstable());
            Target::Sets { names, of_row: of_row.into() }
        }
        _ => return labels.clone(),
    });
    renumbered.row_weights.clone_from(&labels.row_weights);
    renumbered
}
