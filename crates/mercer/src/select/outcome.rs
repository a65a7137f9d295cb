//! What a search found.

use serde::Serialize;

use super::Metric;
use crate::{Examples, Kernel, Labels, Learner, Model, Result, Runtime, Scaling};

/// One setting, and how it did.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Trial {
    /// The learner with this setting, ready to fit.
    #[serde(skip)]
    pub learner: Learner,
    /// Which of the search's kernels it has, counted from 0.
    pub family: usize,
    /// That kernel, with this `gamma`.
    pub kernel: Kernel,
    /// Its C, if the learner has one.
    pub c: Option<f64>,
    /// The value for where the kernel omitted `gamma`, if it did.
    pub gamma: Option<f64>,
    /// Its epsilon, if the learner has one.
    pub epsilon: Option<f64>,
    /// Its nu, if the learner has one.
    pub nu: Option<f64>,
    /// Its alpha, if the learner has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alpha: Option<f64>,
    /// Each fold's score. It has none if it failed, was dropped as hopeless, or was not reached.
    pub scores: Vec<Option<f64>>,
    /// Their mean, if there is one for every fold.
    pub score: Option<f64>,
    /// For two classes, the mean AUC of the folds that have both, whatever the search's metric.
    pub auc: Option<f64>,
    /// Each fold's AUC.
    #[serde(skip)]
    pub(super) areas: Vec<Option<f64>>,
    /// Whether it only stands for a kernel that does not suit the rows, as its `error` says.
    #[serde(skip)]
    pub kernel_is_unsuitable: bool,
    /// The time of its fits, summed over the folds.
    pub seconds: f64,
    /// Why a fold failed, if one did.
    pub error: Option<String>,
    /// Why a fold's fit did not converge, if one did not. It is scored all the same.
    pub warning: Option<String>,
}

/// Why a search ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Ending {
    /// Nothing was left to try.
    Finished,
    /// The runtime's time limit passed.
    TimeLimit,
    /// The monitor stopped it.
    Interrupted,
}

/// What a search found. At least one of its trials has a score.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Outcome {
    /// What the scores measure.
    pub metric: Metric,
    /// The score, on all the held-out rows, of the best guess that is the same for each.
    pub constant_guess: f64,
    /// How the rows were scaled in each fold.
    pub scaling: Scaling,
    /// Whether the search was cut short.
    pub ending: Ending,
    /// The kernels, as they were given.
    pub kernels: Vec<Kernel>,
    /// Every setting, in the order that they were drawn up.
    pub trials: Vec<Trial>,
    /// The place of the best trial: the first, if several are as good.
    pub best: usize,
}

impl Outcome {
    /// The trial with the best score.
    pub fn best(&self) -> &Trial {
        &self.trials[self.best]
    }

    /// Trains the best setting on all the rows.
    pub fn fit_best(
        &self,
        examples: &Examples<'_>,
        labels: &Labels,
        runtime: &Runtime,
    ) -> Result<Model> {
        self.best().learner.fit_prepared(self.scaling, examples, labels, runtime)
    }
}

/// The place of the first of the best trials, if any has a score.
pub fn best_of(trials: &[Trial], metric: Metric) -> Option<usize> {
    let scored =
        trials.iter().enumerate().filter_map(|(at, trial)| Some((at, metric.merit(trial.score?))));
    // Means of the same counts in another order differ by rounding.
    scored
        .reduce(|best, next| if next.1 > best.1 + 1e-12 * best.1.abs() { next } else { best })
        .map(|best| best.0)
}
