//! Kernel ridge regression.
//!
//! It minimises Σ wᵢ (yᵢ − f(xᵢ))² + α ‖f‖². The solution is f = Σ aᵢ K(xᵢ, ·), where
//! (K + α W⁻¹) a = y, which `solver::ridge` solves.

mod choice;
mod specification;
mod warnings;

use mercer_kernels::defaults::settle;
use mercer_kernels::matrix::Precision;
use mercer_kernels::{Job, KernelMatrix};

use super::algorithm::recipe;
use super::{checks, weighted};
use crate::model::{Description, Output, Parts, Residuals};
use crate::solver::ridge::{Effort, MOST_DIRECT, Solution, System};
use crate::sorting::SortByRank;
use crate::{Error, Examples, Kernel, Labels, Model, Result, Runtime};

/// The heaviest row's noise when α is 0, so that the weights still decide a least-squares solution.
const VANISHING_NOISE: f64 = 1e-200;

/// Kernel ridge regression, ready to be fitted. It predicts one target or several, with intervals.
///
/// Up to 3,500 rows are solved directly. More are solved by conjugate gradients, which need not hold the
/// kernel's matrix, and whose result the memory budget can change within the tolerance.
/// [`Model::gap`] is the solution's residual, as a share of the labels' spread.
///
/// ```
/// use mercer::{Examples, KernelRidge, Labels, Runtime};
///
/// let places: Vec<f64> = (0..100).map(|step| f64::from(step) / 10.0).collect();
/// let labels = Labels::values(places.iter().map(|place| place.sin()).collect::<Vec<_>>())?;
/// let runtime = Runtime::default();
/// let model = KernelRidge::auto().fit(&Examples::dense(places, 1)?, &labels, &runtime)?;
///
/// let new = Examples::dense(vec![2.05], 1)?;
/// assert!((model.predict_values(&new, &runtime)?[0] - 2.05f64.sin()).abs() < 1e-3);
/// let [lower, upper] = model.predict_interval(&new, 0.9, &runtime)?[0];
/// assert!(lower < upper && upper - lower < 0.01);
/// # Ok::<(), mercer::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct KernelRidge {
    alpha: Alpha,
    kernel: Kernel,
    fits_intercept: bool,
    tolerance: f64,
    max_iterations: u64,
}

#[derive(Clone, Debug)]
enum Alpha {
    Shared(f64),
    PerTarget(Vec<f64>),
    Auto,
}

impl KernelRidge {
    /// `alpha` is the price of the function's squared norm. With 0, the function passes through
    /// every label if it can.
    pub fn new(alpha: f64) -> Self {
        Self::with(Alpha::Shared(alpha))
    }

    /// With an `alpha` for each target.
    pub fn per_target(alphas: impl Into<Vec<f64>>) -> Self {
        Self::with(Alpha::PerTarget(alphas.into()))
    }

    /// Chooses each target's `alpha` by its exact leave-one-out error. Past 3,500 rows it does so on
    /// a sample, and then refines it on held-out rows. [`Model::parameters`] has the choice.
    pub fn auto() -> Self {
        Self::with(Alpha::Auto)
    }

    fn with(alpha: Alpha) -> Self {
        let Effort { tolerance, max_iterations, .. } = Effort::default();
        Self { alpha, kernel: Kernel::default(), fits_intercept: false, tolerance, max_iterations }
    }

    /// The default is `rbf`, with `gamma` from the data.
    pub fn kernel(self, kernel: Kernel) -> Self {
        Self { kernel, ..self }
    }

    /// Whether to fit the labels less their mean, which becomes the intercept. By default there is
    /// none, so that estimates are shrunk towards 0.
    pub fn intercept(self, fits_intercept: bool) -> Self {
        Self { fits_intercept, ..self }
    }

    /// The residual to reach, as a share of the labels' spread. The default is 0.00001.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// The most steps of conjugate gradients. By default only a stall ends a fit early.
    pub fn max_iterations(self, max_iterations: u64) -> Self {
        Self { max_iterations, ..self }
    }

    /// Checks the parameters, as [`KernelRidge::fit`] does first.
    pub fn check(&self) -> Result<()> {
        let given = match &self.alpha {
            Alpha::Shared(alpha) => std::slice::from_ref(alpha),
            Alpha::PerTarget(alphas) => alphas,
            Alpha::Auto => &[],
        };
        given.iter().try_for_each(|&alpha| checks::not_negative("alpha", alpha))?;
        checks::positive("tol", self.tolerance)
    }

    /// Trains a model. One that did not reach the tolerance says why in [`Model::warnings`].
    pub fn fit(
        &self,
        examples: &Examples<'_>,
        labels: &Labels,
        runtime: &Runtime,
    ) -> Result<Model> {
        self.check()?;
        let rows = Rows::new(labels, examples.len(), self.fits_intercept)?;
        let given = self.given_alphas(rows.intercepts.len())?;
        self.kernel.check_training(examples)?;
        let len = rows.numbers.len() as f64;
        let work = self.kernel.work(examples, len * len) + len.powi(3) / 8.0;

        Job::run(runtime, work, |job| {
            let kernel = settle(&self.kernel, examples, labels.row_weights.as_deref(), job)?;
            let precision = Precision::single_if(rows.numbers.len() > MOST_DIRECT);
            let matrix = &KernelMatrix::training(&kernel, examples, &rows.numbers, precision, job)?;
            let alphas = given.map_or_else(|| choice::alphas(&rows, matrix, job), Ok)?;
            let solutions = self.solve(&rows, &alphas, matrix, job)?;

            let named = alpha_names(&alphas);
            let mut parameters: Vec<_> = named.iter().map(String::as_str).zip(alphas).collect();
            parameters.push(("tol", self.tolerance));
            let recipe = recipe(self, None, job.seed());
            let description = Description {
                targets: solutions.len(),
                gap: solutions.iter().map(|own| own.residual).fold(0.0, f64::max),
                iterations: solutions.iter().map(|own| own.iterations).collect(),
                warnings: warnings::of(self, &solutions, matrix)?,
                ..Description::new(recipe, parameters, kernel, examples.width(), Output::Value)
            };
            let coefficients = solutions.iter().flat_map(|own| &own.coefficients).copied();
            let parts = Parts::of_dense(
                description,
                (examples, &rows.numbers),
                rows.intercepts.clone(),
                &coefficients.collect::<Vec<_>>(),
            )?;
            Model::new(Parts { residuals: held_out_residuals(&solutions, labels), ..parts })
        })
    }

    /// One for each target, unless they are to be chosen.
    fn given_alphas(&self, targets: usize) -> Result<Option<Vec<f64>>> {
        match &self.alpha {
            Alpha::Auto => Ok(None),
            Alpha::Shared(alpha) => Ok(Some(vec![*alpha; targets])),
            Alpha::PerTarget(alphas) if alphas.len() == 1 => Ok(Some(alphas.repeat(targets))),
            Alpha::PerTarget(alphas) if alphas.len() == targets => Ok(Some(alphas.clone())),
            Alpha::PerTarget(alphas) => Err(Error::Data(format!(
                "alpha has {} values, but the number of targets is {targets}",
                alphas.len()
            ))),
        }
    }

    /// A solution for each target. Those that share an α are solved together.
    fn solve(
        &self,
        rows: &Rows,
        alphas: &[f64],
        matrix: &KernelMatrix<'_>,
        job: &Job<'_>,
    ) -> Result<Vec<Solution>> {
        let Self { tolerance, max_iterations, .. } = *self;
        let effort = Effort { tolerance, max_iterations, certifies: true };
        let mut order: Vec<usize> = (0..alphas.len()).collect();
        order.sort_by_rank(|&at| alphas[at]);
        let groups: Vec<_> = order.chunk_by(|&a, &b| alphas[a] == alphas[b]).collect();
        job.progress().problems = groups.len();
        let mut solutions = Vec::new();
        for group in groups {
            let targets: Vec<&[f64]> = group.iter().map(|&target| rows.target(target)).collect();
            let noises = &rows.noises(alphas[group[0]])?;
            let system = System { matrix, rows: &rows.numbers, noises };
            let together = system.solve(&targets.concat(), effort, job)?;
            solutions.extend(group.iter().zip(together.by_output(group.len())));
            job.progress().solved += 1;
        }
        solutions.sort_by_rank(|entry| *entry.0);
        Ok(solutions.into_iter().map(|entry| entry.1).collect())
    }
}

/// The training rows that have weight.
struct Rows {
    numbers: Vec<u32>,
    weights: Vec<f64>,
    /// The labels less the intercepts, target by target.
    targets: Vec<f64>,
    intercepts: Vec<f64>,
}

impl Rows {
    fn new(labels: &Labels, len: usize, fits_intercept: bool) -> Result<Self> {
        let mut weights = labels.as_values().and_then(|_| labels.weights(len))?;
        let numbers = weighted::rows(&weights);
        weights.retain(|&weight| weight > 0.0);
        let mut targets = labels.by_target(&numbers)?;
        let centre = |target: &mut [f64]| {
            let mean = if fits_intercept { weighted::mean(target, &weights) } else { 0.0 };
            target.iter_mut().for_each(|label| *label -= mean);
            mean
        };
        let intercepts = targets.chunks_mut(numbers.len()).map(centre).collect();
        Ok(Self { numbers, weights, targets, intercepts })
    }

    fn target(&self, target: usize) -> &[f64] {
        &self.targets[target * self.numbers.len()..][..self.numbers.len()]
    }

    fn heaviest(&self) -> f64 {
        self.weights.iter().copied().fold(0.0, f64::max)
    }

    fn noises(&self, alpha: f64) -> Result<Vec<f64>> {
        let heaviest = self.heaviest();
        let noise = |weight: &f64| match alpha / heaviest < VANISHING_NOISE {
            true => VANISHING_NOISE * (heaviest / weight),
            false => alpha / weight,
        };
        let noises: Vec<f64> = self.weights.iter().map(noise).collect();
        let Some(at) = noises.iter().position(|noise| !noise.is_finite()) else {
            return Ok(noises);
        };
        let problem = format!("alpha divided by its weight of {:e} overflows", self.weights[at]);
        Err(Error::Row { row: self.numbers[at] as usize, problem })
    }
}

/// What the model calls them: `alpha` if they are equal, and else `alpha.0`, `alpha.1` and so on.
fn alpha_names(alphas: &[f64]) -> Vec<String> {
    if alphas.iter().all(|&alpha| alpha == alphas[0]) {
        return vec!["alpha".into()];
    }
    (0..alphas.len()).map(|target| format!("alpha.{target}")).collect()
}

/// On the rows that every target's solution held out.
fn held_out_residuals(solutions: &[Solution], labels: &Labels) -> Residuals {
    let all: Option<Vec<_>> = solutions.iter().map(|own| own.held_out.as_ref()).collect();
    let all = all.unwrap_or_default();
    let Some(fewest) = all.iter().map(|own| &own.rows).min_by_key(|rows| rows.len()) else {
        return Residuals::default();
    };
    let entries = all.iter().flat_map(|own| own.rows.iter().zip(&own.residuals));
    let shared = entries.filter(|(row, _)| fewest.binary_search(row).is_ok());
    Residuals::new(&shared.map(|entry| *entry.1).collect::<Vec<_>>(), fewest, labels)
}
