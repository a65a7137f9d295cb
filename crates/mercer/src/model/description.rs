//! Everything about a model but its arrays. This is the JSON entry of the model file.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Class, Kernel};

/// What a model predicts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Task {
    /// A row's class.
    Classification,
    /// A quantity.
    Regression,
    /// Whether a row is like the training rows (1) or not (−1).
    Novelty,
}

/// Something that the user should know about a fit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Warning {
    /// What it is about.
    pub kind: WarningKind,
    /// The cause and a remedy, in words that may change between releases.
    pub message: String,
}

/// What a [`Warning`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum WarningKind {
    /// The fit stopped short of a reliable optimum.
    NotConverged,
    /// The similarity is not a kernel, so the solution is only a stationary point.
    Indefinite,
    /// There are fewer rows than the landmarks or dimensions that were asked for.
    FewRows,
    /// A map's sizes come from a margin, but its kernel does not give every row the length 1.
    NotNormalized,
}

impl fmt::Display for Warning {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

/// How the decision functions' values become a prediction.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Output {
    OneAgainstOne,
    OneAgainstRest,
    Value,
    /// A value within `precision` of zero is zero.
    Inlier {
        precision: f64,
    },
}

impl Output {
    /// For a learner that has a function for each class, unless there are only two.
    pub fn against_rest(classes: usize) -> Self {
        if classes > 2 { Self::OneAgainstRest } else { Self::OneAgainstOne }
    }
}

/// The score of a class that has no rows. Every other class may score far below −1 at once.
pub const NEVER: f64 = -1e30;

/// The pairs of classes, in the order of their decision functions.
pub fn class_pairs(classes: usize) -> impl Iterator<Item = (usize, usize)> + Clone {
    (0..classes).flat_map(move |a| (a + 1..classes).map(move |b| (a, b)))
}

/// A number that may be infinite, which JSON writes as `null`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(from = "Option<f64>")]
pub struct Parameter(pub f64);

impl From<Option<f64>> for Parameter {
    fn from(value: Option<f64>) -> Self {
        Self(value.unwrap_or(f64::INFINITY))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Description {
    pub learner: String,
    pub parameters: BTreeMap<String, Parameter>,
    pub kernel: Kernel,
    pub width: usize,
    pub output: Output,
    pub classes: Vec<Class>,
    pub support_counts: Vec<usize>,
    pub gap: f64,
    pub iterations: Vec<u64>,
    pub warnings: Vec<Warning>,
}

impl Description {
    /// With no classes, and nothing to report about the fit.
    pub fn new(
        learner: &str,
        parameters: Vec<(&str, f64)>,
        kernel: Kernel,
        width: usize,
        output: Output,
    ) -> Self {
        Self {
            learner: learner.into(),
            parameters: parameters
                .into_iter()
                .map(|(name, value)| (name.into(), Parameter(value)))
                .collect(),
            kernel,
            width,
            output,
            classes: Vec::new(),
            support_counts: Vec::new(),
            gap: 0.0,
            iterations: Vec::new(),
            warnings: Vec::new(),
        }
    }

    pub fn functions(&self) -> usize {
        let classes = self.classes.len();
        match self.output {
            Output::OneAgainstOne => classes * classes.saturating_sub(1) / 2,
            Output::OneAgainstRest => classes,
            Output::Value | Output::Inlier { .. } => 1,
        }
    }
}
