//! Block ascent in one precision: when to run a round, to take rows back, and to stop.

use std::ops::ControlFlow;

use mercer_kernels::Result;
use mercer_kernels::evaluate::Real;
use mercer_kernels::store::Submatrix;

use super::round::Rounds;
use super::shrinking::Shrinking;
use super::state::{Extremes, State};
use super::{Settings, Stop};

/// Waiting rows are taken in when the gap has fallen to this share of the first gap.
const SAMPLE_SOLVED: f64 = 0.2;
/// Rows that left are looked at once at this share of it, before precision is spent without them.
const NEARLY_SOLVED: f64 = 0.05;
/// When this share of the rows have moved, it is judged whether most will.
const MOVED_TO_JUDGE: f64 = 0.06;
/// They are expected to if this share have moved or would like to.
const MOST_ROWS: f64 = 0.7;

/// Optimises the variables at `positions`, whose slopes are current before and after, until their
/// gap is at most `goal`.
pub fn ascend<T: Real>(
    matrix: &mut Submatrix<'_, T>,
    state: &mut State<'_>,
    positions: Vec<u32>,
    goal: f64,
    settings: &Settings,
) -> Result<Stop> {
    let mut rows = Shrinking::new(matrix, state, positions);
    let stop = run(&mut rows, goal, settings)?;
    if stop != Stop::Unbounded {
        rows.finish()?;
    }
    Ok(stop)
}

fn run<T: Real>(
    rows: &mut Shrinking<'_, '_, '_, T>,
    goal: f64,
    settings: &Settings,
) -> Result<Stop> {
    let matrix = rows.matrix.matrix();
    let job = matrix.job();
    let first_gap = Extremes::gap(&rows.active.extremes());
    // With a store, a row costs the same whenever it first moves, so a sample saves nothing.
    if settings.shrinking && rows.state.is_cold() && !matrix.stores() {
        rows.start_on_sample();
    }
    let mut rounds = Rounds::new(matrix);
    let mut is_judged = !matrix.stores() || rows.state.iterations > 0;
    let mut patience = Patience::new();
    let mut early_review = (10.0 * goal).max(NEARLY_SOLVED * first_gap);
    loop {
        job.check()?;
        let extremes = rows.active.extremes();
        let gap = Extremes::gap(&extremes);
        // In f32, a gap below the typical error of a score means nothing.
        let noise = if T::SINGLE { 0.1 * matrix.profile().error * rows.state.norm() } else { 0.0 };
        let reachable = goal.max(noise);
        let (waiting, left) = (rows.some_are_waiting(), rows.some_have_left());
        let milestone = reachable.max(if waiting {
            SAMPLE_SOLVED * first_gap
        } else if left {
            early_review
        } else {
            0.0
        });
        if gap <= milestone && !waiting && !left {
            return Ok(if gap <= goal { Stop::Converged } else { Stop::Rounding });
        } else if gap <= milestone {
            rows.review()?;
            let reviewed = Extremes::gap(&rows.active.extremes());
            // The extremes from before the review are the better guide to where the margin lies.
            if reviewed > reachable && gap > 0.0 {
                rows.shrink(&extremes, milestone.max(reviewed.min(NEARLY_SOLVED * first_gap)));
            }
            patience = Patience::new();
            if waiting {
                rounds.spent = 0.0;
            } else {
                early_review = 0.0;
            }
            continue;
        }

        if let Some(stop) = limit(rows, settings) {
            return Ok(stop);
        } else if patience.is_spent::<T>(gap, rows.state.values.len(), settings) {
            return Ok(Stop::Stalled);
        }
        if settings.shrinking {
            rows.shrink(&extremes, 0.0);
        }
        let (moved, all) = (rows.state.nonzero as f64, rows.matrix.examples().len() as f64);
        if !is_judged && moved >= MOVED_TO_JUDGE * all {
            is_judged = true;
            if moved + rows.active.count_violators(&extremes) as f64 >= MOST_ROWS * all {
                rows.matrix.store_all()?;
            }
        }
        job.progress().gap = Some(gap);
        job.progress().support_vectors = rows.state.nonzero;
        rounds.effort_without_progress = patience.effort;
        match rounds.run(rows, &extremes, milestone, settings)? {
            ControlFlow::Continue(effort) => patience.effort += effort,
            ControlFlow::Break(stop) => return Ok(stop),
        }
    }
}

/// The first of the limits on the objective, the iterations and the time that has been reached.
fn limit<T: Real>(rows: &Shrinking<'_, '_, '_, T>, settings: &Settings) -> Option<Stop> {
    let job = rows.matrix.matrix().job();
    if rows.state.gain > settings.objective_limit {
        Some(Stop::Unbounded)
    } else if rows.state.iterations >= settings.max_iterations {
        Some(Stop::IterationLimit)
    } else if rows.state.iterations > 0 && job.lacks_time_for(rows.work_owed()) {
        Some(Stop::TimeLimit)
    } else {
        None
    }
}

/// Watches for a gap that has stopped falling.
struct Patience {
    gap_to_beat: f64,
    /// Iterations since the gap last halved.
    effort: f64,
}

impl Patience {
    fn new() -> Self {
        Self { gap_to_beat: f64::INFINITY, effort: 0.0 }
    }

    fn is_spent<T: Real>(&mut self, gap: f64, variables: usize, settings: &Settings) -> bool {
        if gap < self.gap_to_beat {
            *self = Self { gap_to_beat: gap / 2.0, effort: 0.0 };
        }
        // Giving up is cheap when the tolerance is met already, or when f64 can take over.
        let allowed = if gap <= settings.tolerance {
            2e4
        } else if T::SINGLE {
            2e5 + 1e3 * variables as f64
        } else {
            3e6 + 5e3 * variables as f64
        };
        self.effort > allowed
    }
}
