//! A path of SVMs that share a kernel, on several folds.
//!
//! A fold is the whole problem with some rows left out, so folds that see the same kernel values
//! share one matrix. Each fit starts from its fold's last solution. As in calibration, its gap is
//! checked in `f64` only where rounding could rival the tolerance.

use std::time::Instant;

use mercer_kernels::matrix::Precision;
use mercer_kernels::store::Matrix;
use mercer_kernels::{Job, KernelMatrix};

use super::formulation::Member;
use super::plan::Plan;
use super::{Effort, Function, POLISHED_ROWS, Setup, Svm, assemble, warnings};
use crate::solver::dual::{Point, Solver};
use crate::{Error, Examples, Kernel, Labels, Model, Result, Runtime};

/// The rows as one fold sees them. Those that it holds out have no weight.
pub struct View<'a> {
    pub examples: &'a Examples<'a>,
    pub labels: &'a Labels,
    pub kernel: &'a Kernel,
}

/// (step, fold, model, seconds)
type Each<'e> = dyn Fn(usize, usize, Result<Model>, f64) -> Result<()> + Sync + 'e;

/// One decision function of one fold, from step to step.
struct Track<'m> {
    matrix: &'m Matrix<'m>,
    /// It holds packed rows, and the values across a pair of classes.
    solver: Option<Solver<'m>>,
    /// The last solution, and its C.
    last: Option<(Point, Option<f64>)>,
}

impl Track<'_> {
    /// The last solution, stretched towards a larger C as far as that gains.
    fn start(&mut self, svm: &Svm, members: &[Member]) -> Option<Point> {
        let (mut point, c) = self.last.take()?;
        let growth = svm.formulation.stretch(c, members, &point);
        point.coefficients.iter_mut().chain(&mut point.scores).for_each(|value| *value *= growth);
        Some(point)
    }

    fn step(
        &mut self,
        svm: &Svm,
        plan: &Plan<'_>,
        problem: usize,
        polish: bool,
    ) -> Result<Function> {
        let effort = Effort { polish, certify: false, fingerprints: &[] };
        let instance = plan.instance(problem);
        let start = self.start(svm, &instance.members);
        let groups = &instance.problem.groups;
        let solver = self.solver.get_or_insert_with(|| Solver::new(self.matrix, groups));
        let (function, point) = Function::fit(svm, &instance, solver, start.as_ref(), effort)?;
        // Each label would keep a copy of all the rows. The values that they share outlast it.
        self.solver.take_if(|_| plan.labels.is_multilabel());
        self.last = point.map(|point| (point, svm.formulation.c()));
        Ok(function)
    }
}

/// One fold's fits, from step to step.
struct Fold<'m> {
    setup: &'m Setup<'m>,
    matrix: &'m Matrix<'m>,
    plan: Plan<'m>,
    /// One for each of the plan's problems.
    tracks: Vec<Track<'m>>,
}

impl Fold<'_> {
    fn step(&mut self, svm: &Svm, polish: bool, job: &Job<'_>) -> Result<Model> {
        let plan = &self.plan;
        svm.check()?;
        plan.check_limits(svm)?;
        let functions = job.map(self.tracks.iter_mut().enumerate(), |(problem, track)| {
            track.step(svm, plan, problem, polish)
        })?;
        let warnings = warnings::of_convergence(svm, self.matrix, plan, &functions);
        assemble::model(svm, self.setup, plan, &functions, warnings, job.seed())
    }
}

/// `all` labels every row that any fold trains on. The models warn only of their convergence.
pub fn fit(
    svms: &[&Svm],
    views: &[View<'_>],
    all: &Labels,
    runtime: &Runtime,
    each: &Each<'_>,
) -> Result<()> {
    let Some(first) = views.first() else { return Ok(()) };
    let whole = Plan::without_limits(svms[0], all, first.examples.len())?;
    let polish = whole.rows() <= POLISHED_ROWS;
    let is_single = !polish && !svms.iter().any(|svm| svm.formulation.is_hard_margin());
    let precision = Precision::single_if(is_single);
    let is_shared =
        first.kernel.is_settled() && views.iter().all(|view| view.examples.is(first.examples));
    let distinct = if is_shared { &views[..1] } else { views };
    Job::run(runtime, f64::INFINITY, |job| {
        let mut setups = Vec::new();
        for &View { examples, labels, kernel } in distinct {
            kernel.check_training(examples)?;
            setups.push(Setup::new(svms[0].formulation, kernel, examples, labels, job)?);
        }
        let rows = whole.present();
        let mut values = Vec::new();
        for setup in &setups {
            values.push(KernelMatrix::training(
                &setup.kernel,
                setup.seen(),
                &rows,
                precision,
                job,
            )?);
        }
        let mut matrices = Vec::new();
        for (values, setup) in values.iter().zip(&setups) {
            matrices.push(Matrix::new(values, &setup.kernel, &whole.groups, precision, job)?);
        }
        let mut folds = Vec::new();
        for (view, (setup, matrix)) in views.iter().zip(setups.iter().zip(&matrices).cycle()) {
            let plan = whole.of_fold(view.labels)?;
            let tracks =
                plan.problems.iter().map(|_| Track { matrix, solver: None, last: None }).collect();
            folds.push(Fold { setup, matrix, plan, tracks });
        }
        for (step, svm) in svms.iter().enumerate().take_while(|_| !job.is_out_of_time()) {
            job.map(folds.iter_mut().enumerate(), |(at, fold)| {
                let started = Instant::now();
                let model = fold.step(svm, polish, job);
                each(step, at, model, started.elapsed().as_secs_f64())
            })?;
        }
        Ok::<_, Error>(())
    })
}
