//! Whether a similarity suits a problem, judged from a sample of the rows.
//!
//! The sample is dealt into four hands. Two *fit*, one is the *reference*, which gives the classes'
//! mean similarities and chooses among fits, and one *evaluates*. No figure comes from rows that had
//! a part in what it measures. `docs/diagnose.md` defines each figure.

mod advice;
mod candidates;
mod curve;
mod examine;
mod goodness;
mod margins;
mod sample;
mod separator;
pub(crate) mod shape;
mod spectrum;
mod yardstick;

use mercer_kernels::Job;
use serde::{Deserialize, Deserializer, Serialize};

use crate::labels::Target;
use crate::select::Metric;
use crate::sorting::SortByRank;
use crate::{Class, Error, Examples, Kernel, Labels, Learner, Result, Runtime, Scaling, Task};
pub use candidates::candidates;
pub use curve::{Curve, Point};
pub use goodness::{GapCurve, Goodness};
pub use margins::Margins;
pub use spectrum::{Spectrum, Witness};

/// The chance that a bound or a band fails, and the error that a guarantee may add.
const DELTA: f64 = 0.05;
const EXTRA_ERROR: f64 = 0.05;
/// If one class has a larger share of the rows, hardly any model beats a constant guess's accuracy.
const LOPSIDED: f64 = 0.8;

/// What a sample says about one similarity.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Diagnosis {
    /// With every parameter filled in. A gamma that was omitted has three significant digits.
    pub kernel: Kernel,
    /// Its place among the candidates by `estimated_error`, from 1.
    pub rank: usize,
    /// All the rows that have weight.
    pub rows: usize,
    /// Those that the figures come from.
    pub sampled_rows: usize,
    /// What the errors are measured by. An error is 1 − its score, or the score itself for RMSE, MAE
    /// and log loss.
    pub metric: Metric,
    /// The end of the curve.
    pub estimated_error: f64,
    /// A 95% interval for it.
    pub interval: [f64; 2],
    /// The error of a constant prediction.
    pub guessing_error: f64,
    /// Whether it is a kernel.
    pub spectrum: Spectrum,
    /// One class of two, or each of more, against the rest. None for regression.
    pub classes: Vec<ClassDiagnosis>,
    /// The error against the number of landmarks.
    pub curve: Curve,
    /// The landmarks that the theory asks for, which is vacuous if they outnumber the rows.
    pub landmarks_in_theory: Option<Bound>,
    /// Plain sentences.
    pub advice: Vec<String>,
    /// The learner to try next.
    pub next: Suggestion,
}

/// How well a similarity tells one class from the rest.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ClassDiagnosis {
    /// That class.
    pub class: Class,
    /// `None` if the similarity is not a kernel.
    pub margins: Option<Margins>,
    /// How good it is as a similarity.
    pub goodness: Goodness,
}

/// A bound, and whether it says nothing that was not known without it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Bound {
    /// The figure that the theory gives.
    #[serde(deserialize_with = "infinite_if_null")]
    pub value: f64,
    /// Whether that is no better than the trivial one.
    pub vacuous: bool,
}

/// JSON has no infinity, and writes null in its place.
fn infinite_if_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or(f64::INFINITY))
}

/// A learner, and the parameters that did best on the sample.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Suggestion {
    /// Ready to fit.
    #[serde(skip)]
    pub fit: Learner,
    /// Its name: `svc`, `svr`, `landmark` or `landmark-svr`.
    pub learner: &'static str,
    /// Its C.
    pub c: f64,
    /// Its epsilon, if it is `svr`.
    pub epsilon: Option<f64>,
    /// Its number of landmarks, unless it is exact.
    pub landmarks: Option<usize>,
    /// Whether it is to be fitted to [`Labels::balanced`] classes.
    pub balanced: bool,
}

/// A diagnosis of each kernel, in the order given. The rows are prepared as
/// [`Learner::fit_prepared`] would. Those of weight 0 are left out, and rows' other weights are
/// ignored. Class weights act on the fits.
///
/// The metric is accuracy or R². With class weights, or if one class has over 80% of the rows, it is
/// balanced accuracy. [`diagnose_by`] takes another.
///
/// A kernel that does not suit the rows has an error in its place, and no effect on the others. So
/// do those that the runtime's time limit leaves unfinished, which never stops the first diagnosis.
/// The time depends on the kernels, but not on the number of rows beyond some thousands.
///
/// ```
/// use mercer::diagnose::diagnose;
/// use mercer::{Examples, Labels, Runtime, Scaling};
///
/// let places: Vec<f64> = (0..300).map(|step| f64::from(step) / 20.0).collect();
/// let labels = Labels::classes(places.iter().map(|place| place.sin() > 0.0))?;
/// let kernels = ["linear".parse()?, "rbf(gamma=1)".parse()?, "edit".parse()?];
/// let found = diagnose(&kernels, &Examples::dense(places, 1)?, &labels, Scaling::None, &Runtime::default())?;
/// assert!(found[1].as_ref().is_ok_and(|rbf| rbf.rank == 1 && rbf.estimated_error < 0.05));
/// assert!(found[2].is_err());
/// # Ok::<(), mercer::Error>(())
/// ```
pub fn diagnose(
    kernels: &[Kernel],
    examples: &Examples<'_>,
    labels: &Labels,
    scaling: Scaling,
    runtime: &Runtime,
) -> Result<Vec<Result<Diagnosis>>> {
    diagnose_by(usual_metric(labels), kernels, examples, labels, scaling, runtime)
}

/// The one that [`diagnose`] goes by.
#[doc(hidden)]
pub fn usual_metric(labels: &Labels) -> Metric {
    match labels.class_names() {
        [] => Metric::R2,
        _ if labels.class_weights.is_some() || is_lopsided(labels) => Metric::BalancedAccuracy,
        _ => Metric::Accuracy,
    }
}

fn is_lopsided(labels: &Labels) -> bool {
    let present = labels.rows_with_weight();
    Metric::Accuracy.of_constant_guess(&labels.select(&present).unweighted()) > LOPSIDED
}

/// As [`diagnose`], by a metric of your choice.
///
/// Unless the labels have class weights, the fits balance the classes for balanced accuracy, and also
/// for F1 and AUC if one class has over 80% of the rows.
pub fn diagnose_by(
    metric: Metric,
    kernels: &[Kernel],
    examples: &Examples<'_>,
    labels: &Labels,
    scaling: Scaling,
    runtime: &Runtime,
) -> Result<Vec<Result<Diagnosis>>> {
    if kernels.is_empty() {
        return Err(Error::Data("there are no kernels to diagnose".into()));
    } else if let Target::None(_) = labels.target {
        return Err(Error::Data("a diagnosis needs labels".into()));
    } else if let Target::Several { .. } = labels.target {
        return Err(Error::Data("a diagnosis takes one target at a time".into()));
    } else if labels.is_multilabel() {
        let problem = "the rows have several labels each, and a diagnosis takes one at a time";
        return Err(Error::Data(problem.into()));
    }
    labels.weights(examples.len())?;
    let classifies = !labels.class_names().is_empty();
    Metric::for_task(
        Some(metric),
        if classifies { Task::Classification } else { Task::Regression },
    )?;
    let balances = match metric {
        _ if labels.class_weights.is_some() => false,
        Metric::BalancedAccuracy => true,
        Metric::F1 | Metric::Auc => is_lopsided(labels),
        _ => false,
    };
    let labels = &if balances { labels.clone().balanced() } else { labels.clone() };
    let mut all = Job::run(runtime, f64::INFINITY, |job| {
        examine::each(kernels, examples, labels, metric, scaling, job)
    })?;
    let mut ranked: Vec<&mut Diagnosis> = all.iter_mut().flatten().collect();
    ranked.sort_by_rank(|entry| entry.estimated_error);
    ranked.into_iter().zip(1..).for_each(|(diagnosis, rank)| diagnosis.rank = rank);
    Ok(all)
}
