//! Linear support vector machines, whose time and memory grow with the data's non-zeros.

mod design;
mod fit;
mod specification;

pub(super) use specification::{PENALTIES, power_of_c};

use super::{checks, intervals};
use crate::{Error, Examples, Labels, Model, Result, Runtime};

/// What a row pays for being inside the margin, or for an error beyond ε in regression.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Loss {
    /// The distance; for regression, the ε-insensitive loss.
    Hinge,
    /// Its square.
    SquaredHinge,
    /// ln(1 + exp(−margin)), for a [`LandmarkSvm`](crate::LandmarkSvm) classifier only.
    Logistic,
}

/// What the weights pay for their size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Penalty {
    /// Half the sum of their squares.
    L2,
    /// The sum of their sizes, which makes many of them exactly zero.
    L1,
}

/// A linear SVM, ready to be fitted. It minimises penalty + C × Σ weight × loss.
///
/// ```
/// use mercer::{Examples, Labels, LinearSvm, Runtime};
///
/// let examples = Examples::dense(vec![-1.0, 1.0], 1)?;
/// let labels = Labels::classes(["left", "right"])?;
/// let model = LinearSvm::classifier(1.0).fit(&examples, &labels, &Runtime::default())?;
/// let (_feature, weight) = model.weights(0).unwrap()[0];
/// assert!((weight - 0.8).abs() < 1e-12);
/// # Ok::<(), mercer::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct LinearSvm {
    c: f64,
    /// `None` for a classifier.
    epsilon: Option<f64>,
    loss: Loss,
    penalty: Penalty,
    intercept_scaling: f64,
    tolerance: f64,
    max_iterations: u64,
    crammer_singer: bool,
    intervals: bool,
}

impl LinearSvm {
    /// A classifier, with the squared hinge by default. `c` is the price of the loss. More than two
    /// classes are each fitted against the rest.
    pub fn classifier(c: f64) -> Self {
        Self {
            c,
            epsilon: None,
            loss: Loss::SquaredHinge,
            penalty: Penalty::L2,
            intercept_scaling: 1.0,
            tolerance: 1e-4,
            max_iterations: 1000,
            crammer_singer: false,
            intervals: false,
        }
    }

    /// A regressor, for which an error of up to `epsilon` is free. By default the loss is not squared.
    pub fn regressor(c: f64, epsilon: f64) -> Self {
        Self { epsilon: Some(epsilon), loss: Loss::Hinge, ..Self::classifier(c) }
    }

    /// The default is [`Loss::SquaredHinge`], or for a regressor [`Loss::Hinge`].
    pub fn loss(self, loss: Loss) -> Self {
        Self { loss, ..self }
    }

    /// The default is [`Penalty::L2`]. [`Penalty::L1`] needs [`Loss::SquaredHinge`].
    pub fn penalty(self, penalty: Penalty) -> Self {
        Self { penalty, ..self }
    }

    /// The intercept is the weight of a constant feature of this value, and is penalised like any
    /// other. The default is 1; a larger value penalises it less, and 0 means no intercept.
    pub fn intercept_scaling(self, intercept_scaling: f64) -> Self {
        Self { intercept_scaling, ..self }
    }

    /// The duality gap to reach, as a share of the objective. The default is 0.0001.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// The most Newton steps and passes over the rows for each decision function. The default is 1000.
    pub fn max_iterations(self, max_iterations: u64) -> Self {
        Self { max_iterations, ..self }
    }

    /// Whether to fit all classes in one problem, in which a row pays the hinge loss against its
    /// strongest rival class. The penalty is then L2, and the chosen loss and penalty are not used.
    pub fn crammer_singer(self, crammer_singer: bool) -> Self {
        Self { crammer_singer, ..self }
    }

    /// Whether a regressor is also fitted without each fifth of the rows, so that its model gives
    /// [intervals](Model::predict_interval).
    pub fn intervals(self, intervals: bool) -> Self {
        Self { intervals, ..self }
    }

    /// Checks the parameters, as [`LinearSvm::fit`] does first.
    pub fn check(&self) -> Result<()> {
        checks::positive("C", self.c)?;
        checks::not_negative("epsilon", self.epsilon.unwrap_or(0.0))?;
        checks::not_negative("the intercept scaling", self.intercept_scaling)?;
        checks::positive("tol", self.tolerance)?;
        intervals::check(self.intervals, self.epsilon.is_some())?;
        if self.loss == Loss::Logistic {
            return Err(Error::parameter("the loss", "logistic", "the hinge or its square"));
        } else if self.crammer_singer && self.epsilon.is_some() {
            return Err(Error::parameter("crammer_singer", true, "false for a regressor"));
        } else if !self.crammer_singer && (self.penalty, self.loss) == (Penalty::L1, Loss::Hinge) {
            return Err(Error::parameter("the penalty", "L1", "L2 unless the loss is squared"));
        }
        Ok(())
    }

    /// Trains a model. One that did not reach the tolerance says why in [`Model::warnings`].
    pub fn fit(
        &self,
        examples: &Examples<'_>,
        labels: &Labels,
        runtime: &Runtime,
    ) -> Result<Model> {
        self.check()?;
        let fit = |labels: &Labels, runtime: &Runtime| fit::fit(self, examples, labels, runtime);
        intervals::fit(self.intervals, examples, labels, runtime, &fit)
    }
}
