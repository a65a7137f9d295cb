//! A path of SVMs that share a kernel, on several folds.
//!
//! A fold is the whole problem with some rows left out, so folds that see the same kernel values
//! share one matrix. Each fit starts from its fold's last solution. As in calibration, its gap is
//! checked in `f64` only where rounding could rival the tolerance.

use std::time::Instant;

use mercer_kernels::Job;
use mercer_kernels::KernelMatrix;
use mercer_kernels::defaults::settle;
use mercer_kernels::matrix::Precision;
use mercer_kernels::store::Matrix;

use super::formulation::Member;
use super::plan::Plan;
use super::{Effort, Function, POLISHED_ROWS, Svm, assemble, recentre, warnings};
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
        let problem = &plan.problems[problem];
        let (rows, members) = plan.members(problem);
        let start = self.start(svm, &members);
        let solver = self.solver.get_or_insert_with(|| Solver::new(self.matrix, &problem.groups));
        let (function, point) =
            svm.solve(solver, (plan, problem), (&rows, &members), start, effort)?;
        // Each label would keep a copy of all the rows. The values that they share outlast it.
        self.solver.take_if(|_| plan.labels.is_multilabel());
        self.last = point.map(|point| (point, svm.formulation.c()));
        Ok(function)
    }
}

/// `all` labels every row that any fold trains on. The models warn only of their convergence.
pub fn fit(
    svms: &[&Svm],
    folds: &[View<'_>],
    all: &Labels,
    runtime: &Runtime,
    each: &Each<'_>,
) -> Result<()> {
    let Some(first) = folds.first() else { return Ok(()) };
    let whole = Plan::without_limits(svms[0], all, first.examples.len())?;
    let polish = whole.rows() <= POLISHED_ROWS;
    let is_shared =
        first.kernel.is_settled() && folds.iter().all(|fold| fold.examples.is(first.examples));
    let distinct = if is_shared { &folds[..1] } else { folds };
    Job::run(runtime, f64::INFINITY, |job| {
        let settle_view = |view: &View<'_>| {
            view.kernel.check_training(view.examples)?;
            let kernel =
                settle(view.kernel, view.examples, view.labels.row_weights.as_deref(), job)?;
            let recentred = kernel.is_linear().then(|| recentre::if_far_from_origin(view.examples));
            Ok((kernel, recentred.transpose()?.flatten()))
        };
        let settled = distinct.iter().map(settle_view).collect::<Result<Vec<_>>>()?;
        let seen = |at: usize| {
            settled[at].1.as_ref().map_or(distinct[at].examples, |moved| &moved.examples)
        };
        let single = !polish && !svms.iter().any(|svm| svm.formulation.is_hard_margin());
        let (precision, rows) = (Precision::single_if(single), whole.present());
        let bind =
            |at: usize| KernelMatrix::training(&settled[at].0, seen(at), &rows, precision, job);
        let values = (0..distinct.len()).map(bind).collect::<Result<Vec<_>>>()?;
        let matrix =
            |at: usize| Matrix::new(&values[at], &settled[at].0, &whole.groups, precision, job);
        let matrices = (0..distinct.len()).map(matrix).collect::<Result<Vec<_>>>()?;

        let plans =
            folds.iter().map(|fold| whole.of_fold(fold.labels)).collect::<Result<Vec<_>>>()?;
        let mut tracks: Vec<Vec<Track<'_>>> = Vec::new();
        for (at, plan) in plans.iter().enumerate() {
            let matrix = &matrices[at % matrices.len()];
            let track = |_| Track { matrix, solver: None, last: None };
            tracks.push(plan.problems.iter().map(track).collect());
        }
        for (step, svm) in svms.iter().enumerate().take_while(|_| !job.is_out_of_time()) {
            job.map(tracks.iter_mut().zip(&plans).enumerate(), |(at, (tracks, plan))| {
                let (started, (kernel, recentred)) = (Instant::now(), &settled[at % settled.len()]);
                let functions = svm.check().and_then(|()| plan.check_limits(svm)).and_then(|()| {
                    job.map(tracks.iter_mut().enumerate(), |(problem, track)| {
                        track.step(svm, plan, problem, polish)
                    })
                });
                let model = functions.and_then(|functions| {
                    let examples = (folds[at].examples, recentred.as_ref());
                    let matrix = &matrices[at % matrices.len()];
                    let warnings = warnings::of_convergence(svm, matrix, plan, &functions);
                    assemble::model(
                        svm,
                        job.seed(),
                        kernel.clone(),
                        examples,
                        plan,
                        &functions,
                        warnings,
                    )
                });
                each(step, at, model, started.elapsed().as_secs_f64())
            })?;
        }
        Ok::<_, Error>(())
    })
}
