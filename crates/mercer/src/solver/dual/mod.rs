//! The dual problem that every kernel SVM is a set-up of:
//!
//! ```text
//! maximise  pᵀβ − ½ βᵀKβ   subject to   lower ≤ β ≤ upper,   Σβ fixed on each side
//! ```
//!
//! The variables β carry the labels' signs, so no label appears here. A row has one variable, or two
//! in regression. There is one *side*, or two in the ν formulations. A row's *score* is (Kβ)ᵢ and a
//! variable's *slope* is pᵢ − score. The *gap* is the highest slope among the variables that can
//! rise, less the lowest among those that can fall, on the worse side. It is zero at the optimum, and
//! is the measure that LIBSVM's tolerance bounds.
//!
//! Equal rows are merged first (`copies`). The work is done in `f32` where that is promising
//! (`ascent`), and its result is then checked in `f64` on every row that rounding could have misplaced
//! (`certify`). If the check fails, the ascent goes on in `f64` among the rows near the margin.

mod active;
mod ascent;
mod certify;
mod copies;
mod newton;
mod problem;
mod round;
mod shrinking;
mod state;
mod subproblem;
mod working_set;

use mercer_kernels::store::{Matrix, Selection, Submatrix};
use mercer_kernels::{Job, Result};

use ascent::ascend;
use certify::Certificate;
use copies::Merged;
pub use problem::{Dual, Variable};
use state::{State, terms_between};

/// The share of the tolerance that `f32` aims for, which leaves room for its rounding.
const SINGLE_AIM: f64 = 0.95;
/// The most times to ascend in `f32`, each to a lower aim.
const MOST_SINGLE_ASCENTS: usize = 3;
/// The most times to check a solution and go on from the corrected scores.
const MOST_CORRECTIONS: usize = 30;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub tolerance: f64,
    /// A finer gap, relative to the slopes, to go on towards while that is cheap.
    pub polish: Option<f64>,
    /// Make the reported gap true in `f64`. Otherwise it is checked only if rounding could rival
    /// the tolerance.
    pub certify: bool,
    pub shrinking: bool,
    pub max_iterations: u64,
    /// The most memory for a working set's square of kernel values.
    pub tile_bytes: usize,
    /// An objective beyond this shows the problem to be unbounded.
    pub objective_limit: f64,
}

/// Why the solver stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Converged,
    /// The gap is within the rounding error of the scores.
    Rounding,
    Stalled,
    IterationLimit,
    TimeLimit,
    Unbounded,
}

/// A point, given for every row of the submatrix.
#[derive(Clone, Debug)]
pub struct Point {
    /// The sum of a row's variables.
    pub coefficients: Vec<f64>,
    /// Meaningful for the problem's own rows.
    pub scores: Vec<f64>,
}

#[derive(Clone, Debug)]
pub struct Solution {
    pub point: Point,
    /// The multiplier of each side's constraint: the slope of its free variables.
    pub levels: [f64; 2],
    pub gap: f64,
    pub iterations: u64,
    pub stop: Stop,
}

/// Solves problems on one submatrix. Successive problems share its stored values.
pub struct Solver<'m> {
    single: Option<Submatrix<'m, f32>>,
    double: Submatrix<'m, f64>,
    job: &'m Job<'m>,
}

impl<'m> Solver<'m> {
    pub fn new(matrix: &'m Matrix<'m>, groups: &[usize]) -> Self {
        let single = matrix.profile().suits_single().then(|| matrix.among(groups));
        Self { single, double: matrix.among(groups), job: matrix.job() }
    }

    pub fn matrix(&self) -> &'m Matrix<'m> {
        self.double.matrix()
    }

    /// Starts from the problem's own start, or from near `warm`, which has scores for all its rows.
    pub fn solve(
        &mut self,
        dual: &Dual,
        warm: Option<&Point>,
        settings: &Settings,
    ) -> Result<Solution> {
        let Some(merged) = Merged::new(dual, &self.double) else {
            let state = self.start(dual, warm)?;
            return self.solve_from(state, settings);
        };
        let warm = warm.map(|warm| merged.gather(dual, warm));
        let mut state = self.start(&merged.dual, warm.as_ref())?;
        merged.part_twins(&mut state);
        let mut solution = self.solve_from(state, settings)?;
        merged.spread(dual, &mut solution.point);
        Ok(solution)
    }

    fn start<'d>(&mut self, dual: &'d Dual, warm: Option<&Point>) -> Result<State<'d>> {
        let mut state = State::new(dual, warm);
        let from = warm.map(|warm| &warm.coefficients[..]);
        let changes = self.sum(&state.terms_since(from), dual.rows.clone(), true)?;
        state.add_to_scores(0..dual.rows.len() as u32, &changes)?;
        Ok(state)
    }

    fn solve_from(&mut self, mut state: State<'_>, settings: &Settings) -> Result<Solution> {
        let mut certificate = Certificate::new(&state, self.single.is_none());
        let mut stop = self.solve_in_single(&mut state, &mut certificate, settings)?;
        let polishes = stop == Stop::Converged && settings.polish.is_some();
        if polishes || matches!(stop, Stop::Rounding | Stop::Stalled) {
            stop = self.solve_in_double(&mut state, &mut certificate, settings)?;
        }
        let gap = state.gap();
        // One long step can reach the bounds, which then pass for a solution.
        if state.gain.max(state.largest_value()) > settings.objective_limit {
            stop = Stop::Unbounded;
        } else if gap <= settings.tolerance && stop != Stop::Unbounded {
            stop = Stop::Converged;
        }
        let (levels, iterations) = (state.levels(), state.iterations);
        Ok(Solution {
            point: state.into_point(self.double.examples().len()),
            levels,
            gap,
            iterations,
            stop,
        })
    }

    /// The scores of `rows` at `point`, from their scores at an `earlier` one.
    pub fn scores(&mut self, rows: &[u32], point: &Point, earlier: &Point) -> Result<Vec<f64>> {
        let terms = terms_between(&earlier.coefficients, &point.coefficients);
        let changes = self.sum(&terms, rows.to_vec(), false)?;
        Ok(rows
            .iter()
            .zip(changes)
            .map(|(&row, change)| earlier.scores[row as usize] + change)
            .collect())
    }

    /// A sum in the cheaper precision.
    fn sum(&mut self, terms: &[(u32, f64)], rows: Vec<u32>, keep: bool) -> Result<Vec<f64>> {
        match &mut self.single {
            Some(single) => single.sum(terms, &mut Selection::new(rows), keep),
            None => self.double.sum(terms, &mut Selection::new(rows), keep),
        }
    }

    fn solve_in_single(
        &mut self,
        state: &mut State<'_>,
        certificate: &mut Certificate,
        settings: &Settings,
    ) -> Result<Stop> {
        let Some(single) = &mut self.single else { return Ok(Stop::Rounding) };
        let mut aim = SINGLE_AIM * settings.tolerance;
        for _ in 0..MOST_SINGLE_ASCENTS {
            let stop = ascend(single, state, state.positions(), aim, settings)?;
            let rounding = single.matrix().profile().error * state.norm();
            if stop == Stop::Converged && !settings.certify && rounding <= settings.tolerance {
                return Ok(stop);
            }
            certificate.forget();
            certificate.establish(state, &mut self.double)?;
            if state.gap() <= settings.tolerance || stop != Stop::Converged {
                return Ok(stop);
            }
            aim -= certificate.error_bound();
            if aim < settings.tolerance / 2.0 {
                break;
            }
        }
        Ok(Stop::Rounding)
    }

    fn solve_in_double(
        &mut self,
        state: &mut State<'_>,
        certificate: &mut Certificate,
        settings: &Settings,
    ) -> Result<Stop> {
        let finest = settings.polish.map_or(f64::INFINITY, |share| share * state.scale_of_slopes());
        let gap = settings.tolerance.min(finest);
        let mut best_gap = f64::INFINITY;
        for _ in 0..MOST_CORRECTIONS {
            let (near, far) = certificate.take_in_candidates(state, &mut self.double)?;
            if far.is_empty() {
                self.single = None;
            }
            let before = state.coefficients(self.double.examples().len());
            let stop = ascend(&mut self.double, state, near, gap, settings)?;
            if stop == Stop::Unbounded {
                return Ok(stop);
            }
            let changes =
                self.sum(&state.terms_since(Some(&before)), state.rows_at(&far), false)?;
            state.add_to_scores(far.iter().copied(), &changes)?;
            let drifted = certificate.forget_if_drifted(state, &self.double, settings.tolerance);
            certificate.establish(state, &mut self.double)?;
            if state.gap() <= settings.tolerance || stop != Stop::Converged {
                return Ok(stop);
            }
            if drifted && far.is_empty() && state.gap() > best_gap / 2.0 {
                break;
            }
            best_gap = best_gap.min(state.gap());
            self.job.check()?;
        }
        Ok(Stop::Rounding)
    }
}
