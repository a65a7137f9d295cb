//! What a model says of each row, beside what its label says.

use super::Subject;
use crate::labels::Target;
use crate::select::predictions::{Classified, Predictions};
use crate::select::{Metric, in_order_of};
use crate::{Class, Error, Examples, Labels, Model, Result, Runtime, Task};

/// A row's prediction, or its label.
#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    /// A place among the classes.
    Class(usize),
    /// One for each target.
    Values(Vec<f64>),
}

/// Here a one-class model is a classifier of outliers and inliers.
pub struct Answers {
    pub classes: Vec<Class>,
    pub known: usize,
    pub targets: usize,
    /// A classifier's have scores, and probabilities if it gives any.
    pub predictions: Predictions,
    /// They number the classes as the predictions do, and their weights are 0 or 1.
    pub labels: Option<Labels>,
}

impl Answers {
    pub fn new(subject: &Subject<'_>, runtime: &Runtime) -> Result<Self> {
        let model = subject.model;
        let own = match model.task() {
            Task::Novelty => vec!["outlier".into(), "inlier".into()],
            _ => model.classes().to_vec(),
        };
        let labels = subject.labels.map(|labels| matched(labels, model, &own)).transpose()?;
        let labels = labels.flatten();
        Ok(Self {
            known: own.len(),
            classes: labels.as_ref().map_or(own, |labels| labels.class_names().to_vec()),
            targets: model.targets(),
            predictions: predict(model, subject.examples, runtime)?,
            labels,
        })
    }

    pub fn classified(&self) -> Option<&Classified> {
        match &self.predictions {
            Predictions::Classes(classified) => Some(classified),
            Predictions::Labels(_) | Predictions::Values(_) => None,
        }
    }

    /// How many rows were given each of the model's classes.
    pub fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.known];
        let places = self.classified().into_iter().flat_map(|classified| &classified.places);
        places.for_each(|&place| counts[place as usize] += 1);
        counts
    }

    pub fn labelled_rows(&self) -> Vec<usize> {
        let Some(labels) = &self.labels else { return Vec::new() };
        (0..labels.len()).filter(|&row| labels.row_weight(row) > 0.0).collect()
    }

    pub fn prediction(&self, row: usize) -> Answer {
        match &self.predictions {
            Predictions::Classes(classified) => Answer::Class(classified.places[row] as usize),
            Predictions::Values(values) => self.values_of(values, row),
            Predictions::Labels(_) => unreachable!("a multi-label model has no overview"),
        }
    }

    pub fn label(&self, row: usize) -> Option<Answer> {
        let labels = self.labels.as_ref().filter(|labels| labels.row_weight(row) > 0.0)?;
        Some(match labels.as_values() {
            Ok((values, _)) => self.values_of(values, row),
            Err(_) => Answer::Class(labels.target.value(row) as usize),
        })
    }

    fn values_of(&self, values: &[f64], row: usize) -> Answer {
        Answer::Values(values[row * self.targets..][..self.targets].to_vec())
    }

    pub fn probability(&self, row: usize, class: usize) -> Option<f64> {
        Some(self.classified()?.probabilities.as_ref()?[row * self.known + class])
    }

    /// The one score of two classes, or one for each of more; none for a regression.
    pub fn scores(&self, row: usize) -> &[f64] {
        let each = if self.known == 2 { 1 } else { self.known };
        let all = self.classified().and_then(|classified| classified.scores.as_ref());
        all.map_or(&[], |all| &all[row * each..][..each])
    }

    /// The best-scoring class apart from `class`, and how far `class` is ahead of it.
    pub fn lead(&self, row: usize, class: usize) -> (usize, f64) {
        match *self.scores(row) {
            [score] => (1 - class, if class == 1 { score } else { -score }),
            ref scores => {
                let others = (0..scores.len()).filter(|&other| other != class);
                let rival = others.max_by(|&a, &b| scores[a].total_cmp(&scores[b]));
                rival.map_or((class, 0.0), |rival| (rival, scores[class] - scores[rival]))
            }
        }
    }
}

fn predict(model: &Model, examples: &Examples<'_>, runtime: &Runtime) -> Result<Predictions> {
    if model.task() == Task::Novelty {
        let signs = model.predict_values(examples, runtime)?;
        return Ok(Predictions::Classes(Classified {
            places: signs.iter().map(|&sign| u32::from(sign > 0.0)).collect(),
            scores: Some(model.scores(examples, runtime)?),
            probabilities: None,
        }));
    }
    let metrics: &[Metric] = if model.calibration().is_some() {
        &[Metric::Auc, Metric::LogLoss]
    } else {
        &[Metric::Auc]
    };
    Predictions::new(model, examples, metrics, runtime)
}

/// The labels in the model's terms, if any row has one.
fn matched(labels: &Labels, model: &Model, classes: &[Class]) -> Result<Option<Labels>> {
    let rows = 0..labels.len();
    let weights = Vec::from_iter(rows.clone().map(|row| f64::from(labels.row_weight(row) > 0.0)));
    if matches!(labels.target, Target::None(_)) || !weights.contains(&1.0) {
        return Ok(None);
    }
    let labels = match model.task() {
        Task::Classification => labels.as_classes().map(|_| in_order_of(classes, labels))?,
        Task::Regression => match (labels.as_values()?.1, model.targets()) {
            (given, targets) if given == targets => labels.clone(),
            (given, targets) => {
                let problem =
                    format!("each row has {given} labels, but the model predicts {targets}");
                return Err(Error::Data(problem));
            }
        },
        Task::Novelty => {
            let place = |row: usize| match labels.target {
                _ if weights[row] == 0.0 => Ok(0),
                Target::Values(ref signs) if signs[row].abs() == 1.0 => {
                    Ok((signs[row] > 0.0).into())
                }
                _ => Err(Error::Row {
                    row,
                    problem: "a one-class model's label is the value 1 for an inlier, or -1".into(),
                }),
            };
            Labels::numbered(classes.to_vec(), rows.map(place).collect::<Result<_>>()?)?
        }
    };
    labels.unweighted().weighted(weights).map(Some)
}
