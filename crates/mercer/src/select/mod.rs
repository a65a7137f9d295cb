//! Choosing a learner's kernel and parameters by cross-validation.
//!
//! Settings that differ only in C, epsilon or nu are fitted as a path: they share kernel values, and
//! an exact SVM starts each from the last one's solution. A costly similarity is computed once for
//! every fold and setting, and its distances once for every `gamma`.

pub(crate) mod folds;
mod grid;
mod metric;
mod shared;
pub(crate) mod trials;

use std::sync::{Mutex, PoisonError};

use mercer_kernels::Job;
use serde::Serialize;

use crate::{Error, Examples, Kernel, Labels, Learner, Model, Result, Runtime, Scaling, Task};
pub(crate) use folds::deal;
pub use folds::{Folds, Split};
use grid::Grid;
pub(crate) use grid::cost_scale;
pub use metric::Metric;
pub(crate) use shared::square;
pub(crate) use trials::Trials;

/// With fewer rows, every fold is cheap, and one says too little to drop a setting by.
const FEWEST_ROWS_TO_PRUNE: usize = 1000;
const MOST_REFINEMENTS: usize = 3;
const MOST_SETTINGS: usize = 100_000;

/// A cross-validated search, ready to be run.
///
/// C, nu and an omitted `gamma` are searched around scales that come from the data, and then more
/// finely around the best, unless their values are listed.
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
    folds: Folds,
    metric: Option<Metric>,
    scaling: Scaling,
    prune: Option<bool>,
}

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
    /// Each fold's score. It has none if it failed, was dropped as hopeless, or was not reached.
    pub scores: Vec<Option<f64>>,
    /// Their mean, if there is one for every fold.
    pub score: Option<f64>,
    /// The time of its fits, summed over the folds.
    pub seconds: f64,
    /// Why a fold failed, if one did.
    pub error: Option<String>,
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

impl Search {
    /// It starts with the learner's own kernel, five stratified folds, and no scaling.
    pub fn new(learner: impl Into<Learner>) -> Self {
        let learner = learner.into();
        let (kernels, folds, scaling) =
            (vec![learner.kernel()], Folds::Stratified(5), Scaling::None);
        let (c, gamma, epsilon, nu, metric, prune) = Default::default();
        Self { learner, kernels, c, gamma, epsilon, nu, folds, metric, scaling, prune }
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

    /// How to hold rows out.
    pub fn folds(self, folds: Folds) -> Self {
        Self { folds, ..self }
    }

    /// The default is accuracy, or R² for regression.
    pub fn metric(self, metric: Metric) -> Self {
        Self { metric: Some(metric), ..self }
    }

    /// The rows' [`Preparation`](crate::Preparation) is fitted inside each fold.
    pub fn scaling(self, scaling: Scaling) -> Self {
        Self { scaling, ..self }
    }

    /// Whether the worse two thirds of the settings are dropped after one fold. By default they are
    /// if no values are listed, and there are 1,000 rows or more.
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
        let metric = Metric::for_task(self.metric, self.learner.task())?;
        labels.weights(examples.len())?;
        labels.check_suits(self.learner.task())?;
        let found = Mutex::new(Vec::new());
        let ran = Job::run(runtime, f64::INFINITY, |job| {
            let splits = self.folds.splits(labels, job.seed())?;
            let trials = Trials { examples, labels, splits: &splits, scaling: self.scaling };
            let mut run = Run { trials, metric, found: &found, job };
            self.explore(&mut run)?;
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
                    "the time limit passed before any setting had been through every fold".into(),
                ),
            });
        };
        Ok(Outcome {
            metric,
            scaling: self.scaling,
            ending,
            kernels: self.kernels.clone(),
            trials,
            best,
        })
    }

    fn explore(&self, run: &mut Run<'_>) -> Result<()> {
        let Trials { examples, labels, splits, .. } = run.trials;
        let grid = Grid::new(self, (examples, labels), splits.len(), run.job)?;
        let is_listed = self.c.is_some() || self.gamma.is_some() || self.nu.is_some();
        let prunes = self.prune.unwrap_or(!is_listed && examples.len() >= FEWEST_ROWS_TO_PRUNE);
        run.try_settings(grid.coarse(), prunes)?;
        let mut centre = None;
        for _ in 0..MOST_REFINEMENTS {
            let found = run.found().clone();
            let best = best_of(&found, run.metric);
            let Some(best) = best.filter(|_| std::mem::replace(&mut centre, best) != best) else {
                break;
            };
            run.try_settings(grid.around(&found[best], &found), false)?;
        }
        Ok(())
    }
}

fn best_of(trials: &[Trial], metric: Metric) -> Option<usize> {
    let scored =
        trials.iter().enumerate().filter_map(|(at, trial)| Some((at, metric.merit(trial.score?))));
    // Means of the same counts in another order differ by rounding.
    scored
        .reduce(|best, next| if next.1 > best.1 + 1e-12 * best.1.abs() { next } else { best })
        .map(|best| best.0)
}

/// A search in progress.
struct Run<'a> {
    trials: Trials<'a>,
    metric: Metric,
    found: &'a Mutex<Vec<Trial>>,
    job: &'a Job<'a>,
}

impl Run<'_> {
    fn found(&self) -> std::sync::MutexGuard<'_, Vec<Trial>> {
        self.found.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn try_settings(&mut self, settings: Vec<Trial>, prunes: bool) -> Result<()> {
        let first = self.found().len();
        let valid = (first..).zip(&settings).filter(|entry| entry.1.error.is_none());
        let mut places: Vec<usize> = valid.map(|entry| entry.0).collect();
        self.found().extend(settings);
        let folds = self.trials.splits.len();
        // A time limit should find some settings finished, and not all of them begun.
        if !prunes || self.job.has_time_limit() {
            self.job.progress().problems += places.len() * folds;
            return self.try_folds(&places, 0..folds);
        }
        let wanted = places.len().div_ceil(3);
        self.job.progress().problems += places.len() + wanted * (folds - 1);
        if let Some(&first) = places.first() {
            // So that an interruption has something to keep.
            self.try_folds(&[first], 1..folds)?;
        }
        self.try_folds(&places, 0..1)?;
        let merits: Vec<_> = self
            .found()
            .iter()
            .map(|trial| trial.scores[0].map(|x| self.metric.merit(x)))
            .collect();
        places.retain(|&at| merits[at].is_some() && self.found()[at].score.is_none());
        places.sort_by(|&a, &b| {
            merits[b].partial_cmp(&merits[a]).unwrap_or(std::cmp::Ordering::Equal)
        });
        places.truncate(wanted);
        places.sort_unstable();
        self.try_folds(&places, 1..folds)
    }

    fn try_folds(&self, places: &[usize], folds: std::ops::Range<usize>) -> Result<()> {
        let learners: Vec<Learner> =
            places.iter().map(|&at| self.found()[at].learner.clone()).collect();
        let trials = Trials { splits: &self.trials.splits[folds.clone()], ..self.trials };
        trials.run(&learners, self.job, &|cell| {
            let score = match cell.score(self.metric) {
                Err(Error::Interrupted) => return Err(Error::Interrupted),
                score => score,
            };
            let trial = &mut self.found()[places[cell.setting]];
            trial.seconds += cell.seconds;
            match score {
                Ok(score) => trial.scores[folds.start + cell.fold] = Some(score),
                // Whichever fold fails first, the message is the same on any number of threads.
                Err(error) => {
                    trial.error = trial.error.take().into_iter().chain([error.to_string()]).min()
                }
            }
            let sum = trial.scores.iter().copied().sum::<Option<f64>>();
            trial.score = sum.map(|sum| sum / trial.scores.len() as f64);
            Ok(())
        })
    }
}

impl Labels {
    fn check_suits(&self, task: Task) -> Result<()> {
        match (task == Task::Classification, self.class_names().is_empty()) {
            (true, true) => Err(Error::Data("a classifier needs class labels".into())),
            (false, _) if !matches!(self.target, crate::labels::Target::Values(_)) => {
                Err(Error::Data("a regressor needs numeric labels".into()))
            }
            _ => Ok(()),
        }
    }
}
