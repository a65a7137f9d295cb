//! Scoring a model, and choosing a learner's kernel and parameters by cross-validation.
//!
//! Settings that differ only in C, epsilon or nu are fitted as a path: they share kernel values, and
//! an exact SVM starts each from the last one's solution. A costly similarity is computed once for
//! every fold and setting, and its distances once for every `gamma`.

pub(crate) mod assessment;
pub(crate) mod cell;
pub(crate) mod cross_validation;
mod folds;
mod formulas;
mod grid;
mod metric;
mod multilabel;
mod outcome;
mod path;
pub(crate) mod predictions;
mod run;
mod shared;
#[cfg(test)]
mod tests;
pub(crate) mod trials;

use std::sync::{Mutex, PoisonError};

use mercer_kernels::Job;

use crate::{Error, Examples, Kernel, Labels, Learner, Result, Runtime, Scaling, Task};
use assessment::Assessment;
pub(crate) use folds::deal;
pub use folds::{Folds, Split};
pub(crate) use formulas::{NORMAL_QUANTILE, mean_with_interval};
use grid::Grid;
pub(crate) use grid::cost_scale;
pub(crate) use metric::in_order_of;
pub use metric::{Metric, Score};
use outcome::best_of;
pub use outcome::{Ending, Outcome, Trial};
use predictions::Predictions;
use run::Run;
pub(crate) use shared::square;
pub(crate) use trials::{Trials, hastened};

/// With fewer rows, every fold is cheap, and one says too little to drop a setting by.
const FEWEST_ROWS_TO_PRUNE: usize = 1000;
const MOST_REFINEMENTS: usize = 3;

/// A cross-validated search, ready to be run.
///
/// Unless their values are listed, C, alpha and an omitted `gamma` are searched around scales that come
/// from the data, and then more finely around the best. Nu takes values from 0.02 to 0.7.
///
/// ```
/// use mercer::select::Search;
/// use mercer::{Examples, Labels, Runtime, Svm};
///
/// let places: Vec<f64> = (0..200).map(|step| f64::from(step) / 10.0).collect();
/// let labels = Labels::classes(places.iter().map(|place| place.sin() > 0.0))?;
/// let (examples, runtime) = (Examples::dense(places, 1)?, Runtime::default());
/// let outcome = Search::new(Svm::classifier(1.0)).run(&examples, &labels, &runtime)?;
/// assert!(outcome.best().score > Some(0.95));
/// let model = outcome.fit_best(&examples, &labels, &runtime)?;
/// # Ok::<(), mercer::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Search {
    learner: Learner,
    kernels: Vec<Kernel>,
    c: Option<Vec<f64>>,
    gamma: Option<Vec<f64>>,
    epsilon: Option<Vec<f64>>,
    nu: Option<Vec<f64>>,
    alpha: Option<Vec<f64>>,
    folds: Folds,
    metric: Option<Metric>,
    scaling: Scaling,
    prune: Option<bool>,
}

impl Search {
    /// It starts with the learner's own kernel, five stratified folds, and no scaling.
    pub fn new(learner: impl Into<Learner>) -> Self {
        let learner = learner.into();
        Self {
            kernels: vec![learner.kernel()],
            learner,
            c: None,
            gamma: None,
            epsilon: None,
            nu: None,
            alpha: None,
            folds: Folds::Stratified(5),
            metric: None,
            scaling: Scaling::None,
            prune: None,
        }
    }

    /// Kernels to try in place of the learner's own.
    pub fn kernels(self, kernels: impl Into<Vec<Kernel>>) -> Self {
        Self { kernels: kernels.into(), ..self }
    }

    /// Values of C to try.
    pub fn c(self, values: impl Into<Vec<f64>>) -> Self {
        Self { c: Some(values.into()), ..self }
    }

    /// Values for wherever a kernel omits `gamma`.
    pub fn gamma(self, values: impl Into<Vec<f64>>) -> Self {
        Self { gamma: Some(values.into()), ..self }
    }

    /// By default an ε-SVR tries shares of the labels' spread, and other learners keep their own.
    pub fn epsilon(self, values: impl Into<Vec<f64>>) -> Self {
        Self { epsilon: Some(values.into()), ..self }
    }

    /// Values of nu to try.
    pub fn nu(self, values: impl Into<Vec<f64>>) -> Self {
        Self { nu: Some(values.into()), ..self }
    }

    /// Values of kernel ridge's alpha to try.
    pub fn alpha(self, values: impl Into<Vec<f64>>) -> Self {
        Self { alpha: Some(values.into()), ..self }
    }

    /// How to hold rows out.
    pub fn folds(self, folds: Folds) -> Self {
        Self { folds, ..self }
    }

    /// The default is accuracy, micro-F1 for several labels, or R² for regression.
    pub fn metric(self, metric: Metric) -> Self {
        Self { metric: Some(metric), ..self }
    }

    /// The rows' [`Preparation`](crate::Preparation) is fitted inside each fold.
    pub fn scaling(self, scaling: Scaling) -> Self {
        Self { scaling, ..self }
    }

    /// Whether the worse two thirds of the settings are dropped after one fold. By default they are
    /// if there are 1,000 rows or more, and no values are listed but those of epsilon.
    pub fn prune(self, prune: bool) -> Self {
        Self { prune: Some(prune), ..self }
    }

    /// A setting that fails is recorded, and the search goes on. At the time limit, or if the monitor
    /// stops it, it ends with what it has, provided that some setting has been through every fold.
    pub fn run(
        &self,
        examples: &Examples<'_>,
        labels: &Labels,
        runtime: &Runtime,
    ) -> Result<Outcome> {
        self.learner.check()?;
        labels.weights(examples.len())?;
        let task = self.learner.task();
        let is_multilabel = labels.is_multilabel() && task == Task::Classification;
        let metric =
            Metric::for_task(self.metric.or(is_multilabel.then_some(Metric::MicroF1)), task)?;
        match task {
            _ if is_multilabel && matches!(self.learner, Learner::Svm(_)) => {}
            Task::Classification => labels.as_classes().map(drop)?,
            _ => labels.as_values().map(drop)?,
        }
        let found = Mutex::new(Vec::new());
        let mut constant_guess = f64::NAN;
        let ran = Job::run(runtime, f64::INFINITY, |job| {
            let splits = self.folds.splits(labels, job)?;
            let held_out = Vec::from_iter(splits.iter().flat_map(|split| &split.test).copied());
            constant_guess = metric.of_constant_guess(&labels.select(&held_out));
            let trials = Trials { examples, labels, splits: &splits, scaling: self.scaling };
            self.explore(&Run { trials, metric, found: &found, job })?;
            Ok(if job.is_out_of_time() { Ending::TimeLimit } else { Ending::Finished })
        });
        let ending = match ran {
            Err(Error::Interrupted) => Ending::Interrupted,
            other => other?,
        };
        let trials = found.into_inner().unwrap_or_else(PoisonError::into_inner);
        let Some(best) = best_of(&trials, metric) else {
            return Err(match (ending, trials.iter().find_map(|trial| trial.error.as_ref())) {
                (Ending::Interrupted, _) => Error::Interrupted,
                (Ending::Finished, Some(cause)) => {
                    Error::Data(format!("every setting failed: {cause}"))
                }
                _ => Error::Data(
                    "the time limit passed before any setting had been through every fold; allow more time, or use fewer folds or rows".into(),
                ),
            });
        };
        Ok(Outcome {
            metric,
            constant_guess,
            scaling: self.scaling,
            ending,
            kernels: self.kernels.clone(),
            trials,
            best,
        })
    }

    fn explore(&self, run: &Run<'_>) -> Result<()> {
        let grid = Grid::new(self, &run.trials, run.job)?;
        let is_listed =
            [&self.c, &self.gamma, &self.nu, &self.alpha].iter().any(|list| list.is_some());
        let rows = run.trials.examples.len();
        let prunes = self.prune.unwrap_or(!is_listed && rows >= FEWEST_ROWS_TO_PRUNE);
        run.try_settings(grid.coarse(), prunes)?;
        let mut centre = None;
        for _ in 0..MOST_REFINEMENTS {
            let found = run.found().clone();
            let Some(best) = best_of(&found, run.metric).filter(|&best| Some(best) != centre)
            else {
                break;
            };
            centre = Some(best);
            run.try_settings(grid.around(&found[best], &found), false)?;
        }
        Ok(())
    }
}
