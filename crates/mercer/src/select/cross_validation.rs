//! Predicting each row from a model that was trained without it.
//!
//! The folds and their scores are those of a search. Unlike a search, this allows folds too small
//! to be scored alone, down to a single row.
//!
//! A held-out row is a row of weight 0, so no fold copies the data, every class keeps its place, and
//! a precomputed matrix keeps its shape.

use super::formulas::mean_of_folds;
use super::{Assessment, Folds, Metric, Predictions, Score};
use crate::labels::Target;
use crate::{Error, Examples, Labels, Model, Result, Runtime, Task};

/// Rows that have been divided into folds.
pub struct CrossValidation<'a> {
    examples: &'a Examples<'a>,
    labels: &'a Labels,
    /// The rows of each fold.
    held_out: Vec<Vec<usize>>,
    metric: Option<Metric>,
}

/// One fold's training problem.
pub struct Turn {
    /// Such as "fold 2 of 5".
    pub name: String,
    /// The rows' weights, with 0 for those that are held out.
    pub weights: Vec<f64>,
    /// The folds after this one.
    pub later: usize,
}

/// What a cross-validation found.
pub struct Validation {
    /// The number of folds.
    pub folds: usize,
    /// The rows that have weight, in order.
    pub rows: Vec<usize>,
    /// For each of those, its values or the place of its class.
    pub predicted: Vec<f64>,
    /// Its label, in the same form; NaN if the rows have none.
    pub actual: Vec<f64>,
    /// Of all the predictions together, where rows have several labels. The numbers above are then NaN.
    pub of_labels: Option<Assessment>,
    /// For two classes, the mean AUC of the folds that have both.
    pub auc: Option<f64>,
    /// By the metric that was asked for: the mean over the folds that have a score.
    pub score: Option<Score>,
    /// Each fold's score by that metric.
    pub scores: Vec<Option<f64>>,
    /// Those of the first fit that did not converge.
    pub warnings: Vec<String>,
}

impl<'a> CrossValidation<'a> {
    /// Checks all that can be checked before the first fit.
    pub fn new(
        examples: &'a Examples<'a>,
        labels: &'a Labels,
        folds: &Folds,
        metric: Option<Metric>,
        seed: u64,
    ) -> Result<Self> {
        let task = match labels.target {
            Target::Classes { .. } | Target::Sets { .. } => Task::Classification,
            Target::Values(_) | Target::Several { .. } => Task::Regression,
            Target::None(_) => Task::Novelty,
        };
        if metric.is_some() {
            Metric::for_task(metric, task)?;
        }
        Ok(Self { examples, labels, held_out: folds.partition(labels, seed)?, metric })
    }

    /// The number of folds.
    pub fn folds(&self) -> usize {
        self.held_out.len()
    }

    /// `fit` trains each fold's model, which then predicts within the `runtime`.
    pub fn run(
        &self,
        fit: &dyn Fn(Turn) -> Result<Model>,
        runtime: &Runtime,
    ) -> Result<Validation> {
        let Self { labels, metric, .. } = *self;
        let folds = self.folds();
        let targets = labels.as_values().map_or(1, |values| values.1);
        let mut predicted = vec![0.0; labels.len() * targets];
        let (mut scores, mut areas, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
        let mut labelled = Vec::new();
        for (fold, held_out) in self.held_out.iter().enumerate() {
            let mut weights = labels.all_row_weights();
            held_out.iter().for_each(|&row| weights[row] = 0.0);
            let name = format!("fold {} of {folds}", fold + 1);
            let predictions = match self.only_class_left(&weights, held_out) {
                Some(class) => self.certain_of(class, held_out.len()),
                None => {
                    let turn = Turn { name: name.clone(), weights, later: folds - fold - 1 };
                    let model = fit(turn).map_err(|error| in_fold(&name, error))?;
                    if !model.converged() && warnings.is_empty() {
                        let of_fold = model.warnings().iter();
                        warnings.extend(of_fold.map(|warning| format!("in {name}, {warning}")));
                    }
                    self.predict(&model, held_out, runtime)?
                }
            };
            let held_out_labels = labels.select(held_out);
            if let Some(metric) = metric {
                scores.push(metric.of(&predictions, &held_out_labels)?);
            }
            if labels.has_two_classes() {
                areas.push(Metric::Auc.of(&predictions, &held_out_labels)?);
            } else if labels.is_multilabel() {
                labelled.push(predictions.clone());
            }
            for (&row, numbers) in held_out.iter().zip(predictions.into_numbers().chunks(targets)) {
                predicted[row * targets..][..targets].copy_from_slice(numbers);
            }
        }
        let mut rows = self.held_out.concat();
        let of_labels = labelled.first().and_then(|_| {
            let predictions = Predictions::join(&labelled);
            Assessment::of_labels(&predictions, labels.class_names(), &labels.select(&rows))
        });
        rows.sort_unstable();
        let score = metric.map(|metric| self.score(metric, &scores, &rows)).transpose()?;
        let predicted =
            rows.iter().flat_map(|row| &predicted[row * targets..][..targets]).copied().collect();
        let actual = match labels.select(&rows).target {
            Target::Several { values, .. } => values,
            target => (0..rows.len()).map(|at| target.value(at)).collect(),
        };
        Ok(Validation {
            folds,
            rows,
            predicted,
            actual,
            of_labels,
            auc: mean_of_folds(&areas),
            score,
            scores,
            warnings,
        })
    }

    /// The class of every training row, if holding the others out has left just one.
    fn only_class_left(&self, weights: &[f64], held_out: &[usize]) -> Option<u32> {
        let (_, of_row) = self.labels.as_classes().ok()?;
        let training = (0..weights.len()).filter(|&row| weights[row] > 0.0);
        let mut classes = training.map(|row| of_row[row]);
        let first = classes.next()?;
        let is_alone = classes.all(|class| class == first);
        (is_alone && held_out.iter().any(|&row| of_row[row] != first)).then_some(first)
    }

    /// What a model that had seen only this class would predict.
    fn certain_of(&self, class: u32, rows: usize) -> Predictions {
        let classes = self.labels.class_names().len();
        let of_row: Vec<f64> = (0..classes as u32).map(|other| f64::from(other == class)).collect();
        Predictions::from_probabilities(of_row.repeat(rows), classes)
    }

    fn predict(&self, model: &Model, rows: &[usize], runtime: &Runtime) -> Result<Predictions> {
        let mut metrics = Assessment::metrics_for(model.classes()).to_vec();
        metrics.extend(self.metric);
        let examples = self.examples.select(rows)?;
        Predictions::new(model, &examples, &metrics, runtime).map_err(|error| error.among(rows))
    }

    fn score(&self, metric: Metric, scores: &[Option<f64>], rows: &[usize]) -> Result<Score> {
        let value =
            mean_of_folds(scores).ok_or_else(|| metric.undefined("each fold's held-out rows"))?;
        let constant_guess = metric.of_constant_guess(&self.labels.select(rows));
        Ok(Score { metric, value, constant_guess })
    }
}

fn in_fold(name: &str, error: Error) -> Error {
    match error {
        Error::Row { .. } | Error::Interrupted | Error::Similarity(_) => error,
        error => Error::Data(format!("in {name}: {error}")),
    }
}
