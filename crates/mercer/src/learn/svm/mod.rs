//! Exact kernel support vector machines.

mod assemble;
mod folds;
mod formulation;
mod function;
mod hurry;
mod isolation;
pub(crate) mod path;
mod plan;
mod recentre;
mod setup;
mod specification;
mod warnings;

use mercer_kernels::matrix::Precision;
use mercer_kernels::store::Matrix;
use mercer_kernels::{Job, KernelMatrix};

use super::{checks, intervals};
use crate::model::Output;
use crate::solver::dual::Solver;
use crate::sorting::SortByRank;
use crate::{Examples, Kernel, Labels, Model, Result, Runtime, Task, fingerprint};
use formulation::Formulation;
use function::{Effort, Function};
use plan::Plan;
use setup::Setup;

const DEFAULT_TOLERANCE: f64 = 1e-3;

/// Up to this many rows, the solution is finished to nearly the precision of `f64`.
const POLISHED_ROWS: usize = 256;

/// A kernel SVM, ready to be fitted.
///
/// ```
/// use mercer::{Examples, Labels, Runtime, Svm};
///
/// let examples = Examples::dense(vec![-2.0, -1.0, 1.0, 2.0, -3.0], 1)?;
/// let labels = Labels::classes([-1, -1, 1, 1, 1])?;
/// let svm = Svm::classifier(1.0).kernel("linear".parse()?);
/// let model = svm.fit(&examples, &labels, &Runtime::default())?;
/// assert!((model.intercepts()[0] - 1.0 / 3.0).abs() < 1e-9);
/// # Ok::<(), mercer::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Svm {
    formulation: Formulation,
    kernel: Kernel,
    tolerance: f64,
    max_iterations: u64,
    shrinking: bool,
    one_against_rest: bool,
    probabilities: bool,
    intervals: bool,
}

impl Svm {
    /// C-SVC. `c` is the price of a margin violation; `f64::INFINITY` asks for a hard margin.
    ///
    /// Both classifiers also take [several labels for a row](Labels::multilabel).
    pub fn classifier(c: f64) -> Self {
        Self::new(Formulation::Classifier { c })
    }

    /// ν-SVC. `nu` bounds the share of margin violations from above, and of support vectors from below.
    pub fn nu_classifier(nu: f64) -> Self {
        Self::new(Formulation::NuClassifier { nu })
    }

    /// ε-SVR. An error of up to `epsilon` is free, and `c` is the price of each unit beyond.
    pub fn regressor(c: f64, epsilon: f64) -> Self {
        Self::new(Formulation::Regressor { c, epsilon })
    }

    /// ν-SVR, which finds the ε that leaves at most a share `nu` of the rows outside it.
    pub fn nu_regressor(c: f64, nu: f64) -> Self {
        Self::new(Formulation::NuRegressor { c, nu })
    }

    /// The one-class SVM, which calls at most a share `nu` of the training rows outliers.
    pub fn one_class(nu: f64) -> Self {
        Self::new(Formulation::OneClass { nu })
    }

    fn new(formulation: Formulation) -> Self {
        Self {
            formulation,
            kernel: Kernel::default(),
            tolerance: DEFAULT_TOLERANCE,
            max_iterations: u64::MAX,
            shrinking: true,
            one_against_rest: false,
            probabilities: false,
            intervals: false,
        }
    }

    /// The default is `rbf`, with `gamma` from the data.
    pub fn kernel(self, kernel: Kernel) -> Self {
        Self { kernel, ..self }
    }

    /// The optimality gap to reach. The default is 0.001.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// The most pairwise steps for each decision function. By default only a stall ends a fit early.
    pub fn max_iterations(self, max_iterations: u64) -> Self {
        Self { max_iterations, ..self }
    }

    /// Whether to set settled rows aside while solving. It is on by default, and affects only speed.
    pub fn shrinking(self, shrinking: bool) -> Self {
        Self { shrinking, ..self }
    }

    /// Whether to fit each class against all others, instead of against each other class.
    pub fn one_against_rest(self, one_against_rest: bool) -> Self {
        Self { one_against_rest, ..self }
    }

    /// Whether to calibrate a classifier's scores on five held-out folds, so that the model gives
    /// probabilities and predicts from them: see [`Model::classify`].
    pub fn probabilities(self, probabilities: bool) -> Self {
        Self { probabilities, ..self }
    }

    /// Whether a regressor is also fitted without each fifth of the rows, so that its model gives
    /// [intervals](Model::predict_interval).
    pub fn intervals(self, intervals: bool) -> Self {
        Self { intervals, ..self }
    }

    /// Checks the parameters, as [`Svm::fit`] does first.
    pub fn check(&self) -> Result<()> {
        self.formulation.check()?;
        intervals::check(self.intervals, super::Algorithm::kind(self).task == Task::Regression)?;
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
        let fit = |labels: &Labels, runtime: &Runtime| self.fit_once(examples, labels, runtime);
        intervals::fit(self.intervals, examples, labels, runtime, &fit)
    }

    fn fit_once(
        &self,
        examples: &Examples<'_>,
        labels: &Labels,
        runtime: &Runtime,
    ) -> Result<Model> {
        let plan = Plan::new(self, labels, examples.len())?;
        self.kernel.check_training(examples)?;
        let polish = plan.rows() <= POLISHED_ROWS;
        let work = self.kernel.work(examples, (examples.len() as f64).powi(2));

        Job::run(runtime, work, |job| {
            let setup = Setup::new(self.formulation, &self.kernel, examples, labels, job)?;
            let kernel = &setup.kernel;
            let precision = Precision::single_if(!polish && !self.formulation.is_hard_margin());
            let values =
                KernelMatrix::training(kernel, setup.seen(), &plan.present(), precision, job)?;
            let matrix = Matrix::new(&values, kernel, &plan.groups, precision, job)?;
            let fingerprints = if self.probabilities {
                fingerprint::seeded(examples, job.seed())
            } else {
                Vec::new()
            };
            let effort = Effort { polish, certify: true, fingerprints: &fingerprints };
            let functions = self.fit_functions(&plan, &matrix, effort, job)?;

            let mut warnings = warnings::of_convergence(self, &matrix, &plan, &functions);
            warnings.extend(warnings::of_curvature(kernel, values.symmetry(), &matrix, &plan)?);
            warnings.extend(warnings::of_constant_labels(&plan));
            if let Formulation::OneClass { nu } = self.formulation {
                warnings.extend(isolation::warning(nu, &functions[0], &values, &plan, job)?);
            }
            assemble::model(self, &setup, &plan, &functions, warnings, job.seed())
        })
    }

    /// One for each of the plan's problems.
    fn fit_functions(
        &self,
        plan: &Plan<'_>,
        matrix: &Matrix<'_>,
        effort: Effort<'_>,
        job: &Job<'_>,
    ) -> Result<Vec<Function>> {
        job.progress().problems = plan.problems.len();
        let order = plan.order();
        let fit = |&number: &usize| {
            if number != order[0] && job.is_overdue_by(hurry::GRACE) {
                return Ok((number, hurry::unstarted(self)));
            }
            let mut instance = plan.instance(number);
            let mut sampled_rows = None;
            if let Some(sample) = hurry::sample(self, &instance.members, matrix) {
                sampled_rows = Some(sample.len());
                instance.members = sample;
            }
            let mut solver = Solver::new(matrix, &instance.problem.groups);
            let (function, _) = Function::fit(self, &instance, &mut solver, None, effort)?;
            job.progress().solved += 1;
            Ok((number, Function { sampled_rows, ..function }))
        };
        let in_turn = match plan.output {
            // Problems that ran together could each evaluate the same costly pair.
            _ if matrix.profile().remembered => order.len(),
            // Labels that began together would each compute and store the same rows.
            Output::Multilabel if matrix.stores() => 1,
            _ => 0,
        };
        let (first, rest) = order.split_at(in_turn);
        let mut functions: Vec<_> = first.iter().map(fit).collect::<Result<_>>()?;
        functions.extend(job.map(rest, fit)?);
        functions.sort_by_rank(|entry| entry.0);
        Ok(functions.into_iter().map(|entry| entry.1).collect())
    }
}
