//! What a Gaussian process keeps besides its mean: enough to give its spread and its likelihood.

use std::sync::{Arc, OnceLock};

use mercer_kernels::Job;
use serde::{Deserialize, Serialize};

use super::{Model, Parts};
use crate::container::{Array, Arrays};
use crate::linalg::BlockedCholesky;
use crate::process::{Covariance, Formula, Groups, Likelihood, Observations, affordable_side};
use crate::{Error, Examples, Result, Runtime};

/// A diagonal is constant if it varies by no more than single precision's rounding.
const CONSTANT: f64 = 1e-6;

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Process {
    /// That of the targets once they are normalised, like all else here.
    pub covariance: Covariance,
    pub log_likelihood: f64,
    /// What each target was divided by.
    pub scales: Vec<f64>,
    /// Whether the white noise counts as part of the function, as it does in scikit-learn's kernels.
    pub deviations_have_noise: bool,
    /// For a precomputed kernel, every training row's value with itself, if they all have the same.
    pub own_value: Option<f64>,
    #[serde(skip)]
    pub targets: Vec<f64>,
    #[serde(skip)]
    pub alphas: Vec<f64>,
    #[serde(skip)]
    pub weights: Vec<f64>,
    #[serde(skip)]
    pub groups: Groups,
    /// For a precomputed kernel, which cannot compute it again: the groups' square up to its diagonal.
    #[serde(skip)]
    pub triangle: Vec<f64>,
    /// That of the groups' square. A file does not hold it, and it is found when first needed.
    #[serde(skip)]
    pub factor: Arc<OnceLock<BlockedCholesky<f64>>>,
}

impl Process {
    /// One that has seen no rows.
    pub fn new(covariance: Covariance, outputs: usize) -> Self {
        Self {
            covariance,
            log_likelihood: 0.0,
            scales: vec![1.0; outputs],
            deviations_have_noise: false,
            own_value: None,
            targets: Vec::new(),
            alphas: Vec::new(),
            weights: Vec::new(),
            groups: Groups::default(),
            triangle: Vec::new(),
            factor: Arc::default(),
        }
    }

    pub fn conditioned(
        covariance: &Covariance,
        observations: &Observations<'_>,
        groups: Groups,
    ) -> Self {
        let Observations { targets, alphas, weights, .. } = observations.clone();
        Self {
            targets,
            alphas,
            weights,
            groups,
            ..Self::new(covariance.clone(), observations.outputs().len())
        }
    }

    /// Keeps what a precomputed kernel will not be able to compute again.
    pub fn keep_square(
        &mut self,
        square: &[f64],
        observations: &Observations<'_>,
        job: &Job<'_>,
    ) -> Result<()> {
        let rows = square.chunks(self.groups.count()).enumerate();
        self.triangle = rows.map(|(row, values)| &values[..=row]).collect::<Vec<_>>().concat();
        let own = self.covariance.signal_and_noise().0.diagonal(&observations.examples, job)?;
        let is_constant = own.iter().all(|value| (value - own[0]).abs() <= CONSTANT * own[0].abs());
        self.own_value = is_constant.then_some(own[0]);
        Ok(())
    }

    pub fn keep_factor(&mut self, factor: BlockedCholesky<f64>) {
        self.factor = Arc::new(factor.into());
    }

    /// From a new row's white noise to all its noise, if it is otherwise like the training rows.
    pub fn noise(&self) -> impl Fn(f64) -> f64 {
        let (len, rows) = (self.weights.len() as f64, self.alphas.iter().zip(&self.weights));
        let known: f64 = rows.map(|(alpha, weight)| alpha / weight / len).sum();
        let share: f64 = self.weights.iter().map(|weight| weight.recip() / len).sum();
        move |white| known + white * if len == 0.0 { 1.0 } else { share }
    }

    /// For each target, in its own unit. `None` if the noise differs from place to place.
    pub fn noise_deviations(&self) -> Option<Vec<f64>> {
        let Formula::Number(white) = self.covariance.signal_and_noise().1 else { return None };
        let deviation = self.noise()(white).sqrt();
        Some(self.scales.iter().map(|scale| scale * deviation).collect())
    }

    pub(super) fn suits(&self, parts: &Parts) -> bool {
        let (rows, kernel) = (parts.support.len(), &parts.description.kernel);
        let Self { scales, targets, alphas, weights, groups, triangle, .. } = self;
        let count = groups.count();
        let others = [alphas, targets, triangle, &groups.shares].into_iter().flatten();
        self.covariance.check().is_ok()
            && self.covariance.kernel() == *kernel
            && parts.description.task() == crate::Task::Regression
            && (parts.examples.is_some() || kernel.is_precomputed())
            && scales.len() == parts.intercepts.len()
            && targets.len() == rows * scales.len()
            && [alphas.len(), weights.len(), groups.of_row.len(), groups.shares.len()] == [rows; 4]
            && count <= rows
            && triangle.len() == if kernel.is_precomputed() { count * (count + 1) / 2 } else { 0 }
            && scales.iter().chain(weights).all(|&value| value > 0.0 && value.is_finite())
            && others.chain(&self.own_value).all(|value| value.is_finite())
    }

    pub(super) fn arrays(&self) -> Vec<(String, Array)> {
        vec![
            Array::named("process.targets", &self.targets),
            Array::named("process.alphas", &self.alphas),
            Array::named("process.weights", &self.weights),
            Array::named("process.groups", &self.groups.of_row),
            Array::named("process.shares", &self.groups.shares),
            Array::named("process.triangle", &self.triangle),
        ]
    }

    pub(super) fn with_arrays(self, arrays: &Arrays<'_>) -> Result<Self> {
        Ok(Self {
            targets: arrays.read("process.targets")?,
            alphas: arrays.read("process.alphas")?,
            weights: arrays.read("process.weights")?,
            groups: Groups {
                of_row: arrays.read("process.groups")?,
                shares: arrays.read("process.shares")?,
            },
            triangle: arrays.read("process.triangle")?,
            ..self
        })
    }
}

impl Model {
    /// A Gaussian process's log marginal likelihood: that of its labels once they are normalised,
    /// summed over the targets. Past a direct solve it is an estimate.
    pub fn log_marginal_likelihood(&self) -> Option<f64> {
        Some(self.parts.process.as_ref()?.log_likelihood)
    }

    pub(crate) fn process(&self) -> Result<&Process> {
        let problem = || format!("the {} model is not a Gaussian process", self.learner());
        self.parts.process.as_ref().ok_or_else(|| Error::Data(problem()))
    }

    /// A precomputed kernel needs its training `matrix` again.
    fn observations<'a>(&self, matrix: Option<&Examples<'a>>) -> Result<Observations<'a>> {
        let Process { targets, alphas, weights, .. } = self.process()?;
        let examples = match (self.support_vectors(), matrix) {
            (Some(kept), _) => kept.clone(),
            (None, Some(matrix)) if [matrix.len(), matrix.width()] == [self.width(); 2] => {
                Observations::of_rows(self.kernel(), matrix, self.support())?.examples
            }
            (None, _) => {
                let problem = "the model does not keep its precomputed training matrix";
                return Err(Error::Data(problem.into()));
            }
        };
        let (targets, alphas, weights) = (targets.clone(), alphas.clone(), weights.clone());
        Ok(Observations {
            examples,
            is_matrix: self.kernel().is_precomputed(),
            targets,
            alphas,
            weights,
        })
    }

    /// The factor of the groups' square.
    pub(crate) fn factor(&self, job: &Job<'_>) -> Result<&BlockedCholesky<f64>> {
        let Process { covariance, groups, triangle, factor, .. } = self.process()?;
        if let Some(factor) = factor.get() {
            return Ok(factor);
        }
        let count = groups.count();
        let square = if self.kernel().is_precomputed() {
            let mut square = vec![0.0; count * count];
            for (row, out) in square.chunks_mut(count).enumerate() {
                out[..=row].copy_from_slice(&triangle[row * (row + 1) / 2..][..=row]);
            }
            square
        } else {
            groups.square(&self.observations(None)?, covariance, job)?
        };
        let problem = "the covariance of the training rows is not positive definite, so the model \
                       has no spread; train it with a larger alpha";
        let found =
            BlockedCholesky::new(square, count, job)?.ok_or_else(|| Error::Data(problem.into()))?;
        Ok(factor.get_or_init(|| found))
    }

    /// The log likelihood with other hyperparameters, and its gradient if that is wanted. `None` where
    /// the covariance is not positive definite.
    pub(crate) fn log_likelihood_at(
        &self,
        theta: &[f64],
        with_gradient: bool,
        matrix: Option<&Examples<'_>>,
        runtime: &Runtime,
    ) -> Result<Option<(f64, Vec<f64>)>> {
        let (Process { covariance, groups, .. }, observations) =
            (self.process()?, self.observations(matrix)?);
        let (count, rows) = (covariance.theta().len(), observations.len());
        if theta.len() != count || theta.iter().any(|value| value.is_nan()) {
            return Err(Error::parameter(
                "theta",
                format!("{theta:?}"),
                format!("{count} numbers"),
            ));
        }
        Job::run(runtime, (rows as f64).powi(3), |job| {
            let squares = Likelihood::squares(covariance, &observations);
            let blocks = if !groups.are_singletons() {
                Likelihood::estimating_blocks(&observations, covariance, job)?
            } else if rows <= affordable_side(squares, job) {
                vec![observations]
            } else {
                let megabytes = (squares * size_of::<f64>() * rows * rows).div_ceil(1 << 20);
                return Err(Error::Resources(format!(
                    "the likelihood of {rows} rows needs a memory budget of {megabytes} MB"
                )));
            };
            let likelihood = Likelihood::new(covariance, blocks, rows, job)?;
            match with_gradient {
                true => likelihood.value_and_gradient(theta, job),
                false => Ok(likelihood.value(theta, job)?.map(|value| (value, Vec::new()))),
            }
        })
    }
}
