//! Exact kernel support vector machines.

mod assemble;
mod folds;
mod formulation;
mod hurry;
mod isolation;
pub(crate) mod path;
mod plan;
mod recentre;
mod specification;
mod warnings;

use mercer_kernels::Job;
use mercer_kernels::KernelMatrix;
use mercer_kernels::defaults::settle;
use mercer_kernels::matrix::Precision;
use mercer_kernels::store::Matrix;

use super::{checks, intervals};
use crate::model::{Output, Sigmoid};
use crate::solver::dual::{Point, Settings, Solution, Solver, Stop};
use crate::sorting::SortByRank;
use crate::{Error, Examples, Kernel, Labels, Model, Result, Runtime, Task};
use formulation::{Formulation, Member};
use plan::{Plan, Problem};

const DEFAULT_TOLERANCE: f64 = 1e-3;

/// Up to this many rows, the solution is finished to nearly the precision of `f64`.
const POLISHED_ROWS: usize = 256;

/// An error in the scores, in units of the margin, that is refined whatever the tolerance allows.
const COARSEST_SCORES: f64 = 0.02;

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

/// How far a problem is taken beyond its tolerance.
#[derive(Clone, Copy)]
struct Effort<'a> {
    polish: bool,
    certify: bool,
    /// Each row's, if the function is to be calibrated.
    fingerprints: &'a [u64],
}

/// One fitted decision function.
struct Function {
    /// (training row, coefficient)
    terms: Vec<(u32, f64)>,
    intercept: f64,
    sigmoid: Option<Sigmoid>,
    gap: f64,
    iterations: u64,
    stop: Stop,
    marginless: bool,
    /// How many rows it was fitted on, if there was no time for them all.
    sampled_rows: Option<usize>,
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
            let kernel = settle(&self.kernel, examples, labels.row_weights.as_deref(), job)?;
            let sums_to_zero = !matches!(self.formulation, Formulation::OneClass { .. });
            let recentred = match kernel.is_linear() && sums_to_zero {
                true => recentre::if_far_from_origin(examples)?,
                false => None,
            };
            let seen = recentred.as_ref().map_or(examples, |recentred| &recentred.examples);
            let precision = Precision::single_if(!polish && !self.formulation.is_hard_margin());
            let values = KernelMatrix::training(&kernel, seen, &plan.present(), precision, job)?;
            let matrix = Matrix::new(&values, &kernel, &plan.groups, precision, job)?;
            let fingerprints = if self.probabilities {
                folds::fingerprints(examples, job.seed())
            } else {
                Vec::new()
            };

            job.progress().problems = plan.problems.len();
            let order = plan.order();
            let solve = |&number: &usize| {
                if number != order[0] && job.is_overdue_by(hurry::GRACE) {
                    return Ok((number, hurry::unstarted(self)));
                }
                let problem = &plan.problems[number];
                let (rows, members) = plan.members(problem);
                let sample = hurry::sample(self, &members, &matrix);
                let members = (&rows[..], &sample.as_ref().unwrap_or(&members)[..]);
                let mut solver = Solver::new(&matrix, &problem.groups);
                let effort = Effort { polish, certify: true, fingerprints: &fingerprints };
                let (mut function, _) =
                    self.solve(&mut solver, (&plan, problem), members, None, effort)?;
                function.sampled_rows = sample.as_ref().map(Vec::len);
                job.progress().solved += 1;
                Ok((number, function))
            };
            let in_turn = match plan.output {
                // Problems that ran together could each evaluate the same costly pair.
                _ if matrix.profile().remembered => order.len(),
                // Labels that began together would each compute and store the same rows.
                Output::Multilabel if matrix.stores() => 1,
                _ => 0,
            };
            let (first, rest) = order.split_at(in_turn);
            let mut functions: Vec<_> = first.iter().map(solve).collect::<Result<_>>()?;
            functions.extend(job.map(rest, solve)?);
            functions.sort_by_rank(|entry| entry.0);
            let functions: Vec<_> = functions.into_iter().map(|entry| entry.1).collect();

            let mut warnings = warnings::of_convergence(self, &matrix, &plan, &functions);
            warnings.extend(warnings::of_curvature(&kernel, values.symmetry(), &matrix, &plan)?);
            warnings.extend(warnings::of_constant_labels(&plan));
            if let Formulation::OneClass { nu } = self.formulation {
                warnings.extend(isolation::warning(nu, &functions[0], &values, &plan, job)?);
            }
            assemble::model(
                self,
                job.seed(),
                kernel.clone(),
                (examples, recentred.as_ref()),
                &plan,
                &functions,
                warnings,
            )
        })
    }

    /// Also returns the solution, if there was a problem to solve.
    fn solve(
        &self,
        solver: &mut Solver<'_>,
        (plan, problem): (&Plan<'_>, &Problem),
        (rows, members): (&[u32], &[Member]),
        start: Option<Point>,
        Effort { polish, certify, fingerprints }: Effort<'_>,
    ) -> Result<(Function, Option<Point>)> {
        if let Some(intercept) = plan.foregone(members) {
            // Far enough out that a class without rows has no probability.
            let sigmoid = self
                .probabilities
                .then_some(Sigmoid { slope: 0.0, offset: intercept * Sigmoid::CERTAIN });
            let (terms, stop) = (Vec::new(), Stop::Converged);
            let function = Function {
                terms,
                intercept,
                sigmoid,
                gap: 0.0,
                iterations: 0,
                stop,
                marginless: false,
                sampled_rows: None,
            };
            return Ok((function, None));
        }
        // Beyond this, rounding in f64 moves the scores by more than any useful tolerance.
        let resolvable = 1e12 / solver.matrix().profile().magnitude.max(1e-100);
        let hard = self.formulation.is_hard_margin();
        let ceiling = if hard { 100.0 * resolvable } else { 1e150 };
        let settings = Settings {
            tolerance: self.tolerance,
            polish: polish.then_some(1e-11),
            certify,
            shrinking: self.shrinking,
            max_iterations: self.max_iterations,
            // Every thread may be holding one.
            tile_bytes: if plan.problems.len() > 1 { 1 << 20 } else { 16 << 20 },
            objective_limit: if hard { resolvable } else { f64::INFINITY },
        };
        let dual = self.formulation.dual(members, ceiling);
        let mut solution = solver.solve(&dual, start.as_ref(), &settings)?;
        // The ν classifier divides its scores, and so their error, by a margin that may be tiny.
        let rough = self.formulation.read(&solution);
        let wanted = COARSEST_SCORES.max(self.tolerance) / rough.scale;
        if !polish && solution.stop == Stop::Converged && solution.gap > wanted {
            let aim = if rough.marginless { 1e-4 * self.tolerance } else { wanted / 4.0 };
            let max_iterations = self.max_iterations - solution.iterations;
            let finer = Settings { polish: Some(aim), max_iterations, ..settings };
            let refined = solver.solve(&dual, Some(&solution.point), &finer)?;
            if refined.gap < solution.gap {
                solution =
                    Solution { iterations: solution.iterations + refined.iterations, ..refined };
            }
        }
        // A gap under 2 means that every row is on its own side.
        let stuck = matches!(solution.stop, Stop::Stalled | Stop::Rounding) && solution.gap >= 2.0;
        if hard && (solution.stop == Stop::Unbounded || stuck) {
            return Err(Error::Inseparable(plan.describe(problem)));
        }
        let reading = self.formulation.read(&solution);
        let sigmoid = self.probabilities.then(|| {
            let fingerprint = |row: u32| fingerprints[rows[row as usize] as usize];
            let folds =
                folds::Folds { formulation: self.formulation, ceiling, settings, whole: &solution };
            let own_weight = |row: u32| plan.labels.row_weight(rows[row as usize] as usize);
            folds.calibrate(solver, members, fingerprint, own_weight)
        });
        let coefficients = solution.point.coefficients.iter().map(|value| value * reading.scale);
        let terms: Vec<_> =
            rows.iter().copied().zip(coefficients).filter(|term| term.1 != 0.0).collect();
        if !(reading.intercept.is_finite()
            && solution.gap.is_finite()
            && terms.iter().all(|term| term.1.is_finite()))
        {
            return Err(Error::Overflow);
        }
        let function = Function {
            terms,
            intercept: reading.intercept,
            sigmoid: sigmoid.transpose()?,
            gap: solution.gap,
            iterations: solution.iterations,
            stop: solution.stop,
            marginless: reading.marginless,
            sampled_rows: None,
        };
        Ok((function, Some(solution.point)))
    }
}
