//! Gaussian process regression: learn the hyperparameters, then condition on the rows.

mod condition;
mod search;
mod specification;
mod start;
mod targets;
mod warnings;

use mercer_kernels::Job;

use super::algorithm::recipe;
use super::{checks, weighted};
use crate::model::{Description, Output, Parts, Process};
use crate::process::{Covariance, Observations, all_rows};
use crate::{Error, Examples, Kernel, Labels, Model, Result, Runtime};
use targets::Unit;

/// Enough to keep the covariance of repeated rows positive definite.
const DEFAULT_ALPHA: f64 = 1e-10;

/// Gaussian process regression, ready to be fitted. It predicts one target or several, and how sure
/// it is: see [`Model::posterior`] and [`Model::predict_interval`].
///
/// It learns the kernel's amplitude, the noise, and a length for each column, by the marginal
/// likelihood. Past 4,096 rows it learns them on subsets. Past 8,192 the mean comes from conjugate
/// gradients, and the spread is an upper bound. [`Model::warnings`] says when either happened.
///
/// ```
/// use mercer::{Examples, GaussianProcess, Labels, Runtime};
///
/// let places: Vec<f64> = (0..40).map(|step| f64::from(step) / 4.0).collect();
/// let labels = Labels::values(places.iter().map(|place| place.sin()).collect::<Vec<_>>())?;
/// let runtime = Runtime::default();
/// let process = GaussianProcess::new("matern".parse()?);
/// let model = process.fit(&Examples::dense(places, 1)?, &labels, &runtime)?;
///
/// let near_and_far = Examples::dense(vec![2.1, 30.0], 1)?;
/// assert!((model.predict_values(&near_and_far, &runtime)?[0] - 2.1f64.sin()).abs() < 1e-3);
/// let deviations = model.posterior(&near_and_far)?.deviations(&runtime)?;
/// assert!(deviations[0] < 0.01 && deviations[1] > 0.5);
/// # Ok::<(), mercer::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct GaussianProcess {
    kernel: Kernel,
    /// If it is given, it takes the kernel's place, and has exactly its own hyperparameters.
    covariance: Option<Covariance>,
    /// One for all the rows, or one for each.
    alphas: Vec<f64>,
    normalizes: Option<bool>,
    optimizes: bool,
    restarts: usize,
}

impl Default for GaussianProcess {
    /// With the kernel `rbf`.
    fn default() -> Self {
        Self::new(Kernel::default())
    }
}

impl GaussianProcess {
    /// Any `gamma` or `lengths` that the kernel gives are where learning starts.
    pub fn new(kernel: Kernel) -> Self {
        let alphas = vec![DEFAULT_ALPHA];
        Self { kernel, covariance: None, alphas, normalizes: None, optimizes: true, restarts: 0 }
    }

    /// Noise that is known, as a variance of the labels once they are normalised. Learned noise is
    /// added to it. The default is 10⁻¹⁰.
    pub fn alpha(self, alpha: f64) -> Self {
        self.alpha_per_row([alpha])
    }

    /// As [`GaussianProcess::alpha`], for each training row.
    pub fn alpha_per_row(self, alphas: impl Into<Vec<f64>>) -> Self {
        Self { alphas: alphas.into(), ..self }
    }

    /// Whether to bring each target to mean 0 and variance 1 first. By default that is done if the
    /// hyperparameters are learned.
    pub fn normalize(self, normalizes: bool) -> Self {
        Self { normalizes: Some(normalizes), ..self }
    }

    /// With `false` nothing is learned: the kernel is the covariance, and `alpha` is all the noise.
    pub fn optimize(self, optimizes: bool) -> Self {
        Self { optimizes, ..self }
    }

    /// Also searches from this many random hyperparameters, and keeps the best.
    pub fn restarts(self, restarts: usize) -> Self {
        Self { restarts, ..self }
    }

    /// Checks the parameters, as [`GaussianProcess::fit`] does first.
    pub fn check(&self) -> Result<()> {
        self.alphas.iter().try_for_each(|&alpha| checks::not_negative("alpha", alpha))?;
        self.covariance.iter().try_for_each(Covariance::check)
    }

    /// Trains a model. A row's weight divides its noise.
    pub fn fit(
        &self,
        examples: &Examples<'_>,
        labels: &Labels,
        runtime: &Runtime,
    ) -> Result<Model> {
        self.check()?;
        let weights = labels.as_values().and_then(|_| labels.weights(examples.len()))?;
        self.kernel.check_training(examples)?;
        let mut rows = weighted::rows(&weights);
        let pick = |values: &[f64]| Vec::from_iter(rows.iter().map(|&row| values[row as usize]));
        let (alphas, weights) = (pick(&self.row_alphas(examples.len())?), pick(&weights));
        let mut targets = labels.by_target(&rows)?;
        let normalizes = self.normalizes.unwrap_or(self.learns_an_expression());
        let normalized = |target| match normalizes {
            true => Unit::normalize(target, &weights, self.learns_an_expression()),
            false => Ok(Unit::SAME),
        };
        let units = targets.chunks_mut(rows.len()).map(normalized).collect::<Result<Vec<_>>>()?;

        let len = rows.len() as f64;
        Job::run(runtime, self.kernel.work(examples, len * len) + len.powi(3), |job| {
            let all = Observations::of_rows(&self.kernel, examples, &rows)?;
            let observations = Observations { targets, alphas, weights, ..all };
            let mut telling = observations.clone();
            if self.learns_an_expression() {
                telling = telling.without_zero_outputs();
            }
            let found = self.learn(self.start(&telling, job)?, &telling, job)?;
            let fit = condition::condition(
                &found.covariance,
                &observations,
                self.learns_an_expression(),
                &rows,
                job,
            )?;
            let warnings = warnings::of(&found, &fit, rows.len(), job)?;
            if let Some(places) = &fit.places {
                rows = places.iter().map(|&at| rows[at]).collect();
            }

            let scales: Vec<f64> = units.iter().map(|unit| unit.scale).collect();
            let outputs = fit.coefficients.chunks(rows.len()).zip(&scales);
            let unscaled = outputs.flat_map(|(own, scale)| own.iter().map(move |one| one * scale));
            let coefficients: Vec<f64> = unscaled.collect();
            let process =
                Process { scales, deviations_have_noise: self.covariance.is_some(), ..fit.process };
            let description = Description {
                gap: fit.iterative.map_or(found.gap, |(residual, _)| residual),
                iterations: vec![found.evaluations],
                warnings,
                ..self.description(&process, examples, job)
            };
            let means = units.iter().map(|unit| unit.mean).collect();
            let parts = Parts::of_dense(description, (examples, &rows), means, &coefficients)?;
            Model::new(Parts { process: Some(process), ..parts })
        })
    }

    /// The process before it has seen any labels, for rows like these.
    #[doc(hidden)]
    pub fn prior(
        &self,
        examples: &Examples<'_>,
        targets: usize,
        runtime: &Runtime,
    ) -> Result<Model> {
        self.check()?;
        self.kernel.check_training(examples)?;
        Job::run(runtime, self.kernel.work(examples, 1e4), |job| {
            let all = Observations::of_rows(&self.kernel, examples, &all_rows(examples.len()))?;
            let covariance = self.clone().optimize(false).start(&all, job)?;
            let process = Process {
                deviations_have_noise: self.covariance.is_some(),
                ..Process::new(covariance, targets)
            };
            let description = self.description(&process, examples, job);
            let stored = Parts::stored(&description.kernel, examples, &[])?;
            let parts = Parts::of_terms(
                description,
                (Vec::new(), stored),
                vec![0.0; targets],
                vec![Vec::new(); targets],
            )?;
            Model::new(Parts { process: Some(process), ..parts })
        })
    }

    fn learns_an_expression(&self) -> bool {
        self.optimizes && self.covariance.is_none()
    }

    fn row_alphas(&self, rows: usize) -> Result<Vec<f64>> {
        match self.alphas.len() {
            1 => Ok(self.alphas.repeat(rows)),
            count if count == rows => Ok(self.alphas.clone()),
            count => Err(Error::Data(format!(
                "alpha must be a number, or have one for each row, but it has {count} for {rows} rows"
            ))),
        }
    }

    fn description(
        &self,
        process: &Process,
        examples: &Examples<'_>,
        job: &Job<'_>,
    ) -> Description {
        let mut parameters = vec![("log_likelihood", process.log_likelihood)];
        if let Some(&[noise]) = process.noise_deviations().as_deref() {
            parameters.push(("noise", noise));
        }
        let (recipe, kernel) = (recipe(self, None, job.seed()), process.covariance.kernel());
        Description {
            targets: process.scales.len(),
            ..Description::new(recipe, parameters, kernel, examples.width(), Output::Value)
        }
    }
}
