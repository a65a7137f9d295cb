//! Linear learners on similarities to landmarks, whose time grows in step with the rows, and whose
//! memory does not grow with them.

mod calibrate;
mod census;
mod features;
mod fit;
mod passes;
mod similarities;
mod specification;

use mercer_kernels::Job;

pub(crate) use calibrate::Scoring;
pub(crate) use census::{Census, Counting};
pub(crate) use features::Moments;
pub(crate) use passes::{Pass, Summing};
pub(crate) use similarities::{Kept, Similarities};
pub use specification::SAMPLINGS;
pub(super) use specification::{CLASSIFIER, REGRESSOR};

use super::{checks, intervals};
use crate::questions::Rows;
use crate::{
    Error, Examples, Kernel, Labels, Landmarks, Loss, Model, Penalty, Result, Runtime, Source,
};

/// How a row's similarities to the landmarks become its features.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mapping {
    /// F0: the similarities, each scaled to mean 0 and variance 1.
    Raw,
    /// F1: the projection on the landmarks' span. C then means what it does in an exact SVM.
    Span,
    /// F2: a random projection of F1, to half as many features as there are landmarks.
    Projected,
}

const DEFAULT_LANDMARKS: usize = 1000;

/// A linear SVM on a landmark map, ready to be fitted. It minimises penalty + C × Σ weight × loss,
/// and the intercept is free. The map is folded into the model, whose support vectors are the
/// landmarks.
///
/// ```
/// use mercer::{Examples, Labels, LandmarkSvm, Landmarks, Runtime};
///
/// let places: Vec<f64> = (0..10_000).map(|step| f64::from(step) / 1000.0).collect();
/// let labels = Labels::classes(places.iter().map(|place| place.sin() > 0.0))?;
/// let svm = LandmarkSvm::classifier(1.0).kernel("rbf(gamma=1)".parse()?);
/// let runtime = Runtime::default();
/// let model = svm.landmarks(Landmarks::Uniform(30)).fit(&Examples::dense(places, 1)?, &labels, &runtime)?;
/// assert_eq!(model.classify(&Examples::dense(vec![1.5, 4.5, 8.0], 1)?, &runtime)?, [1, 0, 1]);
/// # Ok::<(), mercer::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct LandmarkSvm {
    c: f64,
    /// `None` for a classifier.
    epsilon: Option<f64>,
    kernel: Kernel,
    landmarks: Landmarks,
    /// Whether the caller chose their number, and should hear if the rows are fewer.
    is_counted: bool,
    mapping: Option<Mapping>,
    loss: Loss,
    penalty: Penalty,
    probabilities: bool,
    intervals: bool,
    tolerance: f64,
    max_passes: u64,
}

impl LandmarkSvm {
    /// A classifier, with the squared hinge by default. `c` is the price of the loss. More than two
    /// classes are each fitted against the rest.
    pub fn classifier(c: f64) -> Self {
        Self {
            c,
            epsilon: None,
            kernel: Kernel::default(),
            landmarks: Landmarks::Uniform(DEFAULT_LANDMARKS),
            is_counted: false,
            mapping: None,
            loss: Loss::SquaredHinge,
            penalty: Penalty::L2,
            probabilities: false,
            intervals: false,
            tolerance: 1e-4,
            max_passes: 1000,
        }
    }

    /// A regressor, for which an error of up to `epsilon` is free. By default the rest is squared,
    /// so an `epsilon` of 0 gives least squares.
    pub fn regressor(c: f64, epsilon: f64) -> Self {
        Self { epsilon: Some(epsilon), ..Self::classifier(c) }
    }

    /// The default is `rbf`.
    pub fn kernel(self, kernel: Kernel) -> Self {
        Self { kernel, ..self }
    }

    /// The default is 1000 drawn uniformly, or every row if there are fewer.
    pub fn landmarks(self, landmarks: Landmarks) -> Self {
        Self { landmarks, is_counted: true, ..self }
    }

    /// Draws the default number of landmarks in another way, such as `Landmarks::PerClass`.
    pub fn sampling(self, draw: fn(usize) -> Landmarks) -> Self {
        Self { landmarks: draw(DEFAULT_LANDMARKS), is_counted: false, ..self }
    }

    /// The default is [`Mapping::Span`] if the kernel is sure to be positive semi-definite and the
    /// penalty is L2. Otherwise it is [`Mapping::Raw`].
    pub fn mapping(self, mapping: Mapping) -> Self {
        Self { mapping: Some(mapping), ..self }
    }

    /// The default is [`Loss::SquaredHinge`].
    pub fn loss(self, loss: Loss) -> Self {
        Self { loss, ..self }
    }

    /// The default is [`Penalty::L2`]. [`Penalty::L1`] works on raw similarities, and the model
    /// leaves out the landmarks that it gives no weight.
    pub fn penalty(self, penalty: Penalty) -> Self {
        Self { penalty, ..self }
    }

    /// Whether to calibrate a classifier, so that it gives probabilities. [`Loss::Logistic`] gives
    /// them without, and is calibrated only if the classes' weights differ.
    pub fn probabilities(self, probabilities: bool) -> Self {
        Self { probabilities, ..self }
    }

    /// How far the objective may be estimated to lie above its least, as a share of it. The default
    /// is 0.0001.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// The most passes over the rows for each decision function. The default is 1000.
    pub fn max_iterations(self, max_passes: u64) -> Self {
        Self { max_passes, ..self }
    }

    /// Whether a regressor is also fitted without each fifth of the rows, so that its model gives
    /// [intervals](Model::predict_interval).
    pub fn intervals(self, intervals: bool) -> Self {
        Self { intervals, ..self }
    }

    /// Checks the parameters, as [`LandmarkSvm::fit`] does first.
    pub fn check(&self) -> Result<()> {
        checks::positive("C", self.c)?;
        checks::not_negative("epsilon", self.epsilon.unwrap_or(0.0))?;
        checks::positive("tol", self.tolerance)?;
        intervals::check(self.intervals, self.epsilon.is_some())?;
        if self.epsilon.is_some() && self.loss == Loss::Logistic {
            Err(Error::parameter("the loss", "logistic", "another for regression"))
        } else if self.epsilon.is_some() && self.probabilities {
            Err(Error::parameter("probabilities", true, "false for regression"))
        } else if self.penalty == Penalty::L1 && self.chosen_mapping() != Mapping::Raw {
            Err(Error::parameter("the penalty", "L1", "L2 unless the mapping is raw"))
        } else {
            Ok(())
        }
    }

    /// Trains a model. One that did not reach the tolerance says why in [`Model::warnings`].
    pub fn fit(
        &self,
        examples: &Examples<'_>,
        labels: &Labels,
        runtime: &Runtime,
    ) -> Result<Model> {
        self.check()?;
        let rows = examples.len() as f64;
        let pairs = rows * rows.min(self.landmarks.count() as f64);
        let work = 50.0 * pairs + self.kernel.work(examples, pairs);
        intervals::fit(self.intervals, examples, labels, runtime, &|labels, runtime| {
            self.fit_once(Rows::Local(&(examples, labels)), work, runtime)
        })
    }

    /// As [`LandmarkSvm::fit`], in passes over labelled chunks. The model is the same to the last
    /// bit however the rows are cut.
    pub fn fit_source(&self, source: &dyn Source, runtime: &Runtime) -> Result<Model> {
        self.run(Rows::Local(source), f64::INFINITY, runtime)
    }

    pub(crate) fn run(&self, source: Rows<'_>, work: f64, runtime: &Runtime) -> Result<Model> {
        self.check()?;
        if self.intervals {
            let problem = "intervals need the rows in memory, and these come in passes; leave out \
                           intervals, or fit on a sample";
            return Err(Error::Data(problem.into()));
        }
        self.fit_once(source, work, runtime)
    }

    fn fit_once(&self, source: Rows<'_>, work: f64, runtime: &Runtime) -> Result<Model> {
        let mut fitted = Err(Error::Interrupted);
        let mut keep = |_, model| {
            fitted = model;
            Ok(())
        };
        Job::run(runtime, work, |job| fit::fit(self, &[self.c], source, job, &mut keep))?;
        fitted
    }

    fn chosen_mapping(&self) -> Mapping {
        let has_span = self.kernel.is_psd() && self.penalty == Penalty::L2;
        self.mapping.unwrap_or(if has_span { Mapping::Span } else { Mapping::Raw })
    }
}
