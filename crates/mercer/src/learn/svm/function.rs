//! Fitting one decision function.

use super::Svm;
use super::folds::Folds;
use super::plan::Instance;
use crate::model::Sigmoid;
use crate::solver::dual::{Dual, Point, Settings, Solution, Solver, Stop};
use crate::{Error, Result};

/// The gap that a polished solution is taken to.
const POLISHED_GAP: f64 = 1e-11;
/// An error in the scores, in units of the margin, that is refined whatever the tolerance allows.
const COARSEST_SCORES: f64 = 0.02;

/// How far a problem is taken beyond its tolerance.
#[derive(Clone, Copy)]
pub struct Effort<'a> {
    pub polish: bool,
    pub certify: bool,
    /// Each row's, if the function is to be calibrated.
    pub fingerprints: &'a [u64],
}

pub struct Function {
    /// (training row, coefficient)
    pub terms: Vec<(u32, f64)>,
    pub intercept: f64,
    pub sigmoid: Option<Sigmoid>,
    pub gap: f64,
    pub iterations: u64,
    pub stop: Stop,
    pub marginless: bool,
    /// How many rows it was fitted on, if there was no time for them all.
    pub sampled_rows: Option<usize>,
}

impl Function {
    /// A score of 1 or −1 is certain of its class, and one of 0 gives even chances.
    pub fn constant(svm: &Svm, score: f64) -> Self {
        Self {
            terms: Vec::new(),
            intercept: score,
            sigmoid: svm.probabilities.then_some(Sigmoid::foregone(score)),
            gap: 0.0,
            iterations: 0,
            stop: Stop::Converged,
            marginless: false,
            sampled_rows: None,
        }
    }

    /// Also returns the solution, if there was a problem to solve.
    pub fn fit(
        svm: &Svm,
        instance: &Instance<'_>,
        solver: &mut Solver<'_>,
        start: Option<&Point>,
        effort: Effort<'_>,
    ) -> Result<(Self, Option<Point>)> {
        let Instance { plan, problem, rows, members } = instance;
        if let Some(score) = plan.foregone(members) {
            return Ok((Self::constant(svm, score), None));
        }
        let formulation = svm.formulation;
        // Beyond this, rounding in f64 moves the scores by more than any useful tolerance.
        let resolvable = 1e12 / solver.matrix().profile().magnitude.max(1e-100);
        let is_hard = formulation.is_hard_margin();
        let ceiling = if is_hard { 100.0 * resolvable } else { 1e150 };
        let settings = Settings {
            tolerance: svm.tolerance,
            polish: effort.polish.then_some(POLISHED_GAP),
            certify: effort.certify,
            shrinking: svm.shrinking,
            max_iterations: svm.max_iterations,
            // Every thread may be holding one.
            tile_bytes: if plan.problems.len() > 1 { 1 << 20 } else { 16 << 20 },
            objective_limit: if is_hard { resolvable } else { f64::INFINITY },
        };
        let solution = solve(svm, &formulation.dual(members, ceiling), solver, start, settings)?;
        // A gap under 2 means that every row is on its own side.
        let stuck = matches!(solution.stop, Stop::Stalled | Stop::Rounding) && solution.gap >= 2.0;
        if is_hard && (solution.stop == Stop::Unbounded || stuck) {
            return Err(Error::Inseparable(plan.describe(problem)));
        }
        let mut function = Self::of_solution(svm, &solution, rows)?;
        if svm.probabilities {
            let fingerprint = |row: u32| effort.fingerprints[rows[row as usize] as usize];
            let own_weight = |row: u32| plan.labels.row_weight(rows[row as usize] as usize);
            let folds = Folds { formulation, ceiling, settings, whole: &solution };
            function.sigmoid = Some(folds.calibrate(solver, members, fingerprint, own_weight)?);
        }
        Ok((function, Some(solution.point)))
    }

    fn of_solution(svm: &Svm, solution: &Solution, rows: &[u32]) -> Result<Self> {
        let reading = svm.formulation.read(solution);
        let coefficients = solution.point.coefficients.iter().map(|value| value * reading.scale);
        let terms: Vec<_> =
            rows.iter().copied().zip(coefficients).filter(|term| term.1 != 0.0).collect();
        let is_finite = reading.intercept.is_finite()
            && solution.gap.is_finite()
            && terms.iter().all(|term| term.1.is_finite());
        if !is_finite {
            return Err(Error::Overflow);
        }
        Ok(Self {
            terms,
            intercept: reading.intercept,
            sigmoid: None,
            gap: solution.gap,
            iterations: solution.iterations,
            stop: solution.stop,
            marginless: reading.marginless,
            sampled_rows: None,
        })
    }
}

/// Goes on past the tolerance if the scores need it: the ν classifier divides them, and so their
/// error, by a margin that may be tiny.
fn solve(
    svm: &Svm,
    dual: &Dual,
    solver: &mut Solver<'_>,
    start: Option<&Point>,
    settings: Settings,
) -> Result<Solution> {
    let solution = solver.solve(dual, start, &settings)?;
    let reading = svm.formulation.read(&solution);
    let wanted = COARSEST_SCORES.max(svm.tolerance) / reading.scale;
    let is_coarse = solution.stop == Stop::Converged && solution.gap > wanted;
    if settings.polish.is_some() || !is_coarse {
        return Ok(solution);
    }
    let aim = if reading.marginless { 1e-4 * svm.tolerance } else { wanted / 4.0 };
    let max_iterations = svm.max_iterations.saturating_sub(solution.iterations);
    let finer = Settings { polish: Some(aim), max_iterations, ..settings };
    let refined = solver.solve(dual, Some(&solution.point), &finer)?;
    let iterations = solution.iterations + refined.iterations;
    Ok(if refined.gap < solution.gap { Solution { iterations, ..refined } } else { solution })
}
