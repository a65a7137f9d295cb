//! The figures that every report gives about some predictions. Each row counts once.

use std::collections::HashMap;

use super::metric::{in_order_of, of_target};
use super::{Metric, Predictions, formulas};
use crate::{Class, Labels, Task};

/// How well some predictions match their labels.
#[derive(Clone, Copy, Debug)]
pub enum Assessment {
    /// Of classes.
    Classes {
        /// The rows that were given their own class.
        correct: usize,
        /// The rows that have a label.
        rows: usize,
        /// The accuracy of always guessing the commonest class.
        constant_guess: f64,
        /// For two classes, if rows of both have scores.
        auc: Option<f64>,
    },
    /// Of any number of labels for each row.
    Labels {
        /// The rows that were given exactly their own labels.
        exact: usize,
        /// The rows whose labels are known.
        rows: usize,
        /// The F1 of all the labels together.
        micro_f1: f64,
        /// The mean F1 of the labels that some row has or was given.
        macro_f1: f64,
        /// The share of the pairs of a row and a label that are wrong.
        hamming_loss: f64,
        /// The micro-F1 of the best guess that is the same for every row.
        constant_guess: f64,
    },
    /// Of estimates.
    Values {
        /// `None` where the labels are all the same.
        r2: Option<f64>,
        /// In the square of the labels' units.
        mean_squared_error: f64,
    },
    /// Of a one-class model, with nothing to compare it with.
    Inliers {
        /// The rows that it accepts.
        inliers: usize,
        /// All the rows.
        rows: usize,
    },
}

impl Assessment {
    /// What to predict, beyond the classes themselves, for an assessment of these.
    pub fn metrics_for(classes: &[Class]) -> &'static [Metric] {
        if classes.len() == 2 { &[Metric::Auc] } else { &[] }
    }

    /// A class is any number that stands for it on both sides, and a missing label is NaN. A
    /// one-class model is assessed as a classifier if every label is 1 or −1.
    ///
    /// `None` where there is nothing to compare the predictions with.
    pub fn new(task: Task, predicted: &[f64], labels: Option<&[f64]>) -> Option<Self> {
        let are_signs = |labels: &[f64]| labels.iter().all(|label| label.abs() == 1.0);
        if task == Task::Novelty && !labels.is_some_and(are_signs) {
            let inliers = predicted.iter().filter(|&&sign| sign > 0.0).count();
            return Some(Self::Inliers { inliers, rows: predicted.len() });
        }
        let labelled = predicted.iter().zip(labels?).filter(|(_, label)| !label.is_nan());
        let (predicted, labels): (Vec<f64>, Vec<f64>) = labelled.unzip();
        if labels.is_empty() {
            None
        } else if task == Task::Regression {
            Some(Self::of_values(&predicted, &labels))
        } else {
            Some(Self::of_classes(&predicted, &labels))
        }
    }

    /// Of a regression on several targets, whose values come row by row: the mean over the targets.
    pub fn of_targets(predicted: &[f64], labels: &[f64], targets: usize) -> Option<Self> {
        let (mut mean_r2, mut mean_error) = (Some(0.0), 0.0);
        for target in 0..targets {
            let [predicted, labels] =
                [predicted, labels].map(|all| of_target(all, target, targets));
            if let Self::Values { r2, mean_squared_error } =
                Self::new(Task::Regression, &predicted, Some(&labels))?
            {
                mean_r2 = mean_r2.zip(r2).map(|(sum, r2)| sum + r2 / targets as f64);
                mean_error += mean_squared_error / targets as f64;
            }
        }
        Some(Self::Values { r2: mean_r2, mean_squared_error: mean_error })
    }

    /// Of a multi-label model with these `classes`. A row of weight 0 takes no part, and a label that
    /// the model lacks is always missed.
    pub fn of_labels(
        predictions: &Predictions,
        classes: &[Class],
        labels: &Labels,
    ) -> Option<Self> {
        let weights =
            Vec::from_iter((0..labels.len()).map(|row| f64::from(labels.row_weight(row) > 0.0)));
        let rows: f64 = weights.iter().sum();
        let labels = in_order_of(classes, labels).weighted(weights).ok()?;
        let score = |metric: Metric| metric.of(predictions, &labels).ok().flatten();
        Some(Self::Labels {
            exact: (score(Metric::Accuracy)? * rows).round() as usize,
            rows: rows as usize,
            micro_f1: score(Metric::MicroF1)?,
            macro_f1: score(Metric::F1)?,
            hamming_loss: score(Metric::HammingLoss)?,
            constant_guess: Metric::MicroF1.of_constant_guess(&labels),
        })
    }

    fn of_values(predicted: &[f64], labels: &[f64]) -> Self {
        let weights = vec![1.0; labels.len()];
        let varies = formulas::variance(labels, &weights) > 0.0;
        Self::Values {
            r2: varies.then(|| formulas::r2(predicted, labels, &weights)),
            mean_squared_error: formulas::mean_squared_error(predicted, labels, &weights),
        }
    }

    fn of_classes(predicted: &[f64], labels: &[f64]) -> Self {
        let mut counts = HashMap::<u64, usize>::new();
        for label in labels {
            // Adding zero makes −0 and 0 one class.
            *counts.entry((label + 0.0).to_bits()).or_default() += 1;
        }
        let (commonest, rows) = (counts.into_values().max().unwrap_or(0), labels.len());
        let correct = predicted.iter().zip(labels).filter(|(given, own)| given == own).count();
        Self::Classes { correct, rows, constant_guess: commonest as f64 / rows as f64, auc: None }
    }

    /// The AUC of `scores`, which are positive for the second of two `classes`. Rows with other
    /// labels take no part.
    pub fn auc(scores: &[f64], labels: &[f64], classes: [f64; 2]) -> Option<f64> {
        let truth: Vec<u32> = labels.iter().map(|&label| u32::from(label == classes[1])).collect();
        let weights: Vec<f64> = labels.iter().map(|label| classes.contains(label).into()).collect();
        let auc = (!labels.is_empty()).then(|| formulas::auc(scores, &truth, &weights));
        auc.filter(|auc| !auc.is_nan())
    }

    /// The same, with this AUC if it is of classes.
    pub fn with_auc(mut self, area: Option<f64>) -> Self {
        if let Self::Classes { auc, .. } = &mut self {
            *auc = area;
        }
        self
    }
}
