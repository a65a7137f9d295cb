//! Everything about a model but its arrays. This is the JSON entry of the model file.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Link, Recipe, Selection};
use crate::{Class, Kernel, Task};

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
    /// There are fewer rows than the landmarks or dimensions that were asked for, or a weighted class
    /// has very few.
    FewRows,
    /// A map's sizes come from a margin, but its kernel does not give every row the length 1.
    NotNormalized,
    /// A one-class model calls a training row an inlier only because it is similar to itself;
    /// or a linear system is singular, and was solved by least squares; or every row of a multi-label
    /// problem has a label, or none has.
    Degenerate,
    /// Some training rows are copies of others, and were merged with them.
    Copies,
    /// A few labels lie far outside the rest, or a few lists have another length.
    Outliers,
    /// A Gaussian process had too many rows to be exact in all that it gives.
    Approximate,
    /// `dtw` read arrays as length × channels, but they seem to be channels × length.
    Transposed,
}

impl Warning {
    /// Says what the time limit did to the result.
    pub(crate) fn of_time_limit(effect: &str) -> Self {
        let message = format!("the time limit was reached, so {effect}");
        Self { kind: WarningKind::NotConverged, message }
    }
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
    /// A function for each label, which is positive for the rows that have it.
    Multilabel,
    Value,
    /// An inlier's value is above −`precision`, and one within that of zero is zero.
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
    /// The few numbers that sum the learner up.
    pub parameters: BTreeMap<String, Parameter>,
    /// Files of version 1, and LIBSVM's, have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recipe: Option<Recipe>,
    pub kernel: Kernel,
    pub width: usize,
    pub output: Output,
    /// The values that a regression predicts for each row.
    #[serde(default = "one", skip_serializing_if = "is_one")]
    pub targets: usize,
    #[serde(default, skip_serializing_if = "Link::is_identity")]
    pub link: Link,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub selection: Option<Selection>,
    pub classes: Vec<Class>,
    pub support_counts: Vec<usize>,
    pub gap: f64,
    pub iterations: Vec<u64>,
    pub warnings: Vec<Warning>,
}

fn one() -> usize {
    1
}

fn is_one(count: &usize) -> bool {
    *count == 1
}

impl Description {
    /// With no classes, and nothing to report about the fit.
    pub fn new(
        recipe: Recipe,
        parameters: Vec<(&str, f64)>,
        kernel: Kernel,
        width: usize,
        output: Output,
    ) -> Self {
        let named = Self::without_recipe(&recipe.learner.name, kernel, width, output);
        let parameters =
            parameters.into_iter().map(|(name, value)| (name.into(), Parameter(value)));
        Self { parameters: parameters.collect(), recipe: Some(recipe), ..named }
    }

    /// For a model that was fitted elsewhere.
    pub fn without_recipe(learner: &str, kernel: Kernel, width: usize, output: Output) -> Self {
        Self {
            learner: learner.into(),
            parameters: BTreeMap::new(),
            recipe: None,
            kernel,
            width,
            output,
            targets: 1,
            link: Link::Identity,
            selection: None,
            classes: Vec::new(),
            support_counts: Vec::new(),
            gap: 0.0,
            iterations: Vec::new(),
            warnings: Vec::new(),
        }
    }

    pub fn task(&self) -> Task {
        match self.output {
            Output::OneAgainstOne | Output::OneAgainstRest | Output::Multilabel => {
                Task::Classification
            }
            Output::Value => Task::Regression,
            Output::Inlier { .. } => Task::Novelty,
        }
    }

    pub fn functions(&self) -> usize {
        let classes = self.classes.len();
        match self.output {
            Output::OneAgainstOne => classes * classes.saturating_sub(1) / 2,
            Output::OneAgainstRest | Output::Multilabel => classes,
            Output::Value => self.targets,
            Output::Inlier { .. } => 1,
        }
    }
}
