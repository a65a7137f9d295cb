//! What was predicted for some rows, in the form that metrics read.

use super::Metric;
use crate::model::first_largest;
use crate::{Examples, Model, Result, Runtime, Task};

/// A prediction for each row. They need not all come from one model.
#[derive(Clone, Debug)]
pub enum Predictions {
    /// A classifier's.
    Classes(Classified),
    /// A multi-label model's.
    Labels(Labelled),
    /// Estimates, or 1 for an inlier and −1 for an outlier.
    Values(Vec<f64>),
}

/// A classifier's predictions.
#[derive(Clone, Debug)]
pub struct Classified {
    /// Each row's class, as its place among the classes.
    pub places: Vec<u32>,
    /// Row by row, as [`Model::scores`] gives them.
    pub scores: Option<Vec<f64>>,
    /// Row by row, one for each class.
    pub probabilities: Option<Vec<f64>>,
}

/// A multi-label model's predictions.
#[derive(Clone, Debug)]
pub struct Labelled {
    /// Each row's labels, as ascending places among the classes.
    pub of_row: Vec<Vec<u32>>,
    /// Row by row, one for each label.
    pub scores: Option<Vec<f64>>,
    /// Row by row, one for each label.
    pub probabilities: Option<Vec<f64>>,
}

impl Predictions {
    /// The model's classes or values, and whatever else these `metrics` read.
    pub fn new(
        model: &Model,
        examples: &Examples<'_>,
        metrics: &[Metric],
        runtime: &Runtime,
    ) -> Result<Self> {
        if model.task() != Task::Classification {
            return model.predict_values(examples, runtime).map(Self::Values);
        }
        let scores = metrics.contains(&Metric::Auc).then(|| model.scores(examples, runtime));
        let probabilities =
            metrics.contains(&Metric::LogLoss).then(|| model.probabilities(examples, runtime));
        let (scores, probabilities) = (scores.transpose()?, probabilities.transpose()?);
        if model.is_multilabel() {
            let of_row = model.predict_labels(examples, runtime)?;
            return Ok(Self::Labels(Labelled { of_row, scores, probabilities }));
        }
        // Where a score's sign settles the class, the kernel need not be evaluated again.
        let sign_decides = model.classes().len() == 2 && model.calibration().is_none();
        let places = match &scores {
            Some(scores) if sign_decides && !scores.contains(&0.0) => {
                scores.iter().map(|&score| u32::from(score > 0.0)).collect()
            }
            _ => model.classify(examples, runtime)?,
        };
        Ok(Self::Classes(Classified { places, scores, probabilities }))
    }

    /// Classes alone.
    pub fn from_places(places: Vec<u32>) -> Self {
        Self::Classes(Classified { places, scores: None, probabilities: None })
    }

    /// From each row's probability of each of the `classes`.
    pub fn from_probabilities(probabilities: Vec<f64>, classes: usize) -> Self {
        let likeliest = |row: &[f64]| first_largest(row.iter()) as u32;
        let places = probabilities.chunks(classes).map(likeliest).collect();
        Self::Classes(Classified { places, scores: None, probabilities: Some(probabilities) })
    }

    /// Those for several sets of rows, one after another. They are all of one kind.
    pub(crate) fn join<'p>(parts: impl IntoIterator<Item = &'p Self>) -> Self {
        let mut parts = parts.into_iter();
        let mut whole = parts.next().cloned().unwrap_or(Self::Values(Vec::new()));
        parts.for_each(|part| whole.append(part));
        whole
    }

    /// Adds those for the rows that come next.
    pub fn append(&mut self, more: &Self) {
        fn extend(all: &mut Option<Vec<f64>>, more: &Option<Vec<f64>>) {
            all.iter_mut().for_each(|all| all.extend(more.iter().flatten()));
        }
        match (self, more) {
            (Self::Values(all), Self::Values(more)) => all.extend(more),
            (Self::Classes(all), Self::Classes(more)) => {
                all.places.extend(&more.places);
                extend(&mut all.scores, &more.scores);
                extend(&mut all.probabilities, &more.probabilities);
            }
            (Self::Labels(all), Self::Labels(more)) => {
                all.of_row.extend_from_slice(&more.of_row);
                extend(&mut all.scores, &more.scores);
                extend(&mut all.probabilities, &more.probabilities);
            }
            _ => unreachable!("a task has one kind of prediction"),
        }
    }

    /// Each row's value, or the place of its class. Several labels are no number.
    pub(super) fn into_numbers(self) -> Vec<f64> {
        match self {
            Self::Classes(classified) => classified.places.into_iter().map(f64::from).collect(),
            Self::Labels(labelled) => vec![f64::NAN; labelled.of_row.len()],
            Self::Values(values) => values,
        }
    }
}
