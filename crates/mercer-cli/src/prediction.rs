//! A model's predictions, and how well they match a file's labels.

use std::fmt;

use mercer::{Examples, Model, Runtime, Task};
use mercer_report::Significant;
use serde_json::{Map, Value, json};

use crate::data::{Target, class_number};

pub enum Predictions {
    /// Places in the model's classes.
    Classes(Vec<u32>),
    Values(Vec<f64>),
}

impl Predictions {
    pub fn new(model: &Model, examples: &Examples<'_>, runtime: &Runtime) -> mercer::Result<Self> {
        match model.task() {
            Task::Classification => model.classify(examples, runtime).map(Self::Classes),
            _ => model.predict_values(examples, runtime).map(Self::Values),
        }
    }

    /// As the values of these labels would be, or of labels that are numbers.
    pub fn numbers(&self, model: &Model, target: Option<&Target>) -> Vec<f64> {
        match self {
            Self::Classes(places) => {
                let value = |class| {
                    target.map_or_else(|| class_number(class), |target| target.value_of(class))
                };
                let names: Vec<f64> = model.classes().iter().map(value).collect();
                places.iter().map(|&place| names[place as usize]).collect()
            }
            Self::Values(values) => values.clone(),
        }
    }
}

pub enum Metric {
    Accuracy {
        correct: usize,
        rows: usize,
    },
    /// R² has no value where the labels are all the same.
    Regression {
        r2: Option<f64>,
        mean_squared_error: f64,
    },
    Inliers {
        inliers: usize,
        rows: usize,
    },
}

impl Metric {
    /// `None` where there is nothing to compare the predictions with. A row whose label is missing
    /// does not count.
    pub fn new(task: Task, predicted: &[f64], labels: Option<&[f64]>) -> Option<Self> {
        if let Some(labels) =
            labels.filter(|labels| task != Task::Novelty && labels.iter().any(|x| x.is_nan()))
        {
            let rows = predicted.iter().zip(labels).filter(|row| !row.1.is_nan());
            let (predicted, labels): (Vec<f64>, Vec<f64>) = rows.unzip();
            return Self::new(task, &predicted, Some(&labels));
        }
        let are_signs = |labels: &&[f64]| labels.iter().all(|label| label.abs() == 1.0);
        let rows = predicted.len();
        match task {
            Task::Regression => labels.map(|labels| {
                let mean_squared_error = mean_squared_error(predicted, labels);
                let r2 = 1.0 - mean_squared_error / covariance(labels, labels);
                Self::Regression { r2: r2.is_finite().then_some(r2), mean_squared_error }
            }),
            Task::Novelty if labels.filter(are_signs).is_none() => Some(Self::Inliers {
                inliers: predicted.iter().filter(|&&sign| sign > 0.0).count(),
                rows,
            }),
            _ => labels
                .map(|labels| Self::Accuracy { correct: count_correct(predicted, labels), rows }),
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Accuracy { .. } => "accuracy",
            Self::Regression { .. } => "r2",
            Self::Inliers { .. } => "inliers",
        }
    }

    pub fn add_test(metric: Option<Self>, rows: usize, report: &mut mercer_report::Report) {
        report.set("test_rows", rows);
        if let Some(metric) = metric {
            report.row(&format!("test {}", metric.name()), &metric);
            report.merge(metric.fields());
        }
    }

    pub fn fields(&self) -> Map<String, Value> {
        let share = |count: usize, rows: usize| json!(count as f64 / rows as f64);
        let fields = match *self {
            Self::Accuracy { correct, rows } => {
                [("accuracy", share(correct, rows)), ("correct", json!(correct))]
            }
            Self::Regression { r2, mean_squared_error } => {
                [("r2", json!(r2)), ("mean_squared_error", json!(mean_squared_error))]
            }
            Self::Inliers { inliers, rows } => {
                [("inlier_share", share(inliers, rows)), ("inliers", json!(inliers))]
            }
        };
        fields.into_iter().map(|(key, value)| (key.into(), value)).collect()
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Accuracy { correct: count, rows } | Self::Inliers { inliers: count, rows } => {
                write!(formatter, "{:.1}% ({count}/{rows})", 100.0 * count as f64 / rows as f64)
            }
            Self::Regression { r2, mean_squared_error } => {
                let r2 = r2.map_or("undefined".into(), |r2| format!("{r2:.4}"));
                write!(
                    formatter,
                    "{r2} (mean squared error {})",
                    Significant(mean_squared_error, 6)
                )
            }
        }
    }
}

pub fn count_correct(predicted: &[f64], labels: &[f64]) -> usize {
    predicted.iter().zip(labels).filter(|(a, b)| a == b).count()
}

pub fn mean_squared_error(predicted: &[f64], labels: &[f64]) -> f64 {
    predicted.iter().zip(labels).map(|(a, b)| (a - b).powi(2)).sum::<f64>() / labels.len() as f64
}

pub fn covariance(a: &[f64], b: &[f64]) -> f64 {
    let count = a.len() as f64;
    // Starting from one of the values makes that of a constant exactly zero.
    let mean = |values: &[f64]| {
        values[0] + values.iter().map(|value| value - values[0]).sum::<f64>() / count
    };
    let (mean_a, mean_b) = (mean(a), mean(b));
    a.iter().zip(b).map(|(a, b)| (a - mean_a) * (b - mean_b)).sum::<f64>() / count
}
