//! One round of block ascent: choose a working set, solve that small problem, and update the active
//! slopes for the variables that moved.

use std::ops::ControlFlow::{self, Break, Continue};

use mercer_kernels::evaluate::Real;
use mercer_kernels::store::Matrix;
use mercer_kernels::{Error, Result};

use super::active::freedom;
use super::shrinking::Shrinking;
use super::state::Extremes;
use super::subproblem::Subproblem;
use super::working_set::Chooser;
use super::{Settings, Stop};

/// An active set of this size is always solved whole.
const ALWAYS_WHOLE: usize = 256;
/// The most variables in a working set that is only a part, as a rule and when the gap is stuck.
const MOST_USUALLY: usize = 1024;
const MOST_WHEN_STUCK: usize = 2048;
/// Under a time limit, the vector operations that a round may spend on new rows: about a second's.
const TIMELY_WORK: f64 = 4e9;
/// A pair to keep from the last round, and a new one.
const FEWEST_PER_SIDE: usize = 4;
/// A part is solved until its gap is this share of the whole's; more is wasted while the rest is off.
const SHARE_OF_GAP: f64 = 0.2;

pub struct Rounds<'m, T> {
    subproblem: Subproblem<'m, T>,
    chooser: Chooser,
    /// The cost of the rounds since waiting rows last came in, in values of a square.
    pub spent: f64,
    /// Iterations since the gap last halved.
    pub effort_without_progress: f64,
}

/// The clock is read between rounds, so very costly rows are taken on a few at a time.
fn timely_size<T: Real>(rows: &Shrinking<'_, '_, '_, T>) -> usize {
    let matrix = rows.matrix.matrix();
    let fewest = FEWEST_PER_SIDE * if rows.active.sides[1].is_empty() { 1 } else { 2 };
    match matrix.job().has_time_limit() {
        true => ((TIMELY_WORK / matrix.profile().work_to_remember) as usize).max(fewest),
        false => usize::MAX,
    }
}

impl<'m, T: Real> Rounds<'m, T> {
    pub fn new(matrix: &Matrix<'_>) -> Self {
        let level = matrix.job().level;
        Self {
            subproblem: Subproblem::new(level),
            chooser: Chooser::new(level, !matrix.stores()),
            spent: 0.0,
            effort_without_progress: 0.0,
        }
    }

    fn size(&self, rows: &Shrinking<'_, '_, '_, T>, settings: &Settings) -> usize {
        let active = rows.active.variables.len();
        // An ill-conditioned problem moves only along directions that involve many variables.
        let stuck = self.effort_without_progress / (24.0 * active as f64);
        if stuck > 1.0 {
            let size = ((256.0 * stuck) as usize).next_multiple_of(64).min(MOST_WHEN_STUCK);
            return size.max(self.usual_size(rows, settings));
        }
        self.usual_size(rows, settings)
    }

    /// A working set costs its square, and an update its size times the active set's.
    fn usual_size(&self, rows: &Shrinking<'_, '_, '_, T>, settings: &Settings) -> usize {
        let (active, stores) = (rows.active.variables.len(), rows.matrix.matrix().stores());
        let most = (settings.tile_bytes / size_of::<T>()).isqrt();
        // Once parts have cost half as much as the whole square, buying it is the safer bet.
        let repaid = self.spent >= 0.5 * (active as f64).powi(2);
        if active <= ALWAYS_WHOLE || (active <= most && repaid) {
            return active;
        }
        // The free variables settle only together. Stored values make small, cheap rounds the better way.
        let root = active.isqrt();
        let size = if stores {
            4 * root / 3
        } else {
            (2 * root).max((3 * rows.active.count_free() / 2).min(active / 6))
        };
        size.next_multiple_of(64).min(MOST_USUALLY).min(most)
    }

    /// Aims no lower than a gap of `goal`. Returns the effort spent, in iterations, or why no
    /// variable was moved.
    pub fn run(
        &mut self,
        rows: &mut Shrinking<'_, 'm, '_, T>,
        extremes: &[Extremes; 2],
        goal: f64,
        settings: &Settings,
    ) -> Result<ControlFlow<Stop, f64>> {
        let size = self.size(rows, settings).min(timely_size(rows));
        let (active, state) = (&mut rows.active, &mut *rows.state);
        let set = self.chooser.choose(active, size, extremes);
        let slots = &set.slots;

        let is_whole = slots.len() == active.variables.len();
        let (share, iterations_each) = match is_whole {
            // Stopping early lets the set shrink, which makes each later step cheaper.
            true if slots.len() > ALWAYS_WHOLE => (SHARE_OF_GAP / 2.0, 200),
            // As far as the inner solver can resolve slopes.
            true => (if T::SINGLE { 2e-3 } else { 1e-9 }, 200),
            false => (SHARE_OF_GAP, 20),
        };
        let most =
            (slots.len() as u64 * iterations_each).min(settings.max_iterations - state.iterations);
        match self.subproblem.load(rows.matrix, state, active, slots, extremes) {
            // Nothing has moved yet, so the point so far can be kept.
            Err(Error::TimeLimit) => return Ok(Break(Stop::TimeLimit)),
            loaded => loaded?,
        }
        let job = rows.matrix.matrix().job();
        let outcome =
            self.subproblem.solve((share * Extremes::gap(extremes)).max(0.9 * goal), most, job)?;
        state.iterations += outcome.iterations;

        let (mut changes, mut slopes_before, mut moves) = (Vec::new(), Vec::new(), Vec::new());
        for (&slot, (at, value)) in slots.iter().zip(self.subproblem.values()) {
            let (slot, variable) = (slot as usize, active.variables[slot as usize] as usize);
            let change = state.set_value(variable, value);
            if change != 0.0 {
                changes.push((state.dual.rows[state.dual.position(variable)], change));
                moves.push((at, change));
                slopes_before.push((slot, active.slopes[slot]));
                active.freedom[slot] = freedom(state, variable);
            }
        }
        if changes.is_empty() {
            return Ok(Break(Stop::Rounding));
        }
        self.chooser.remember(active, &set);

        let positions = active.positions.len();
        let scores = is_whole.then(|| self.subproblem.score_changes(&moves, positions));
        let moved = rows.apply(&changes, scores)?;
        // Summing stored values costs little beside picking a square out of them.
        let per_value = if rows.matrix.matrix().stores() { 0.25 } else { 1.0 };
        self.spent += per_value * (moved * rows.active.positions.len()) as f64;
        self.spent += 2.0 * (slots.len() as f64).powi(2);
        for ((_, change), (slot, before)) in changes.into_iter().zip(slopes_before) {
            rows.state.gain += change * (before + rows.active.slopes[slot]) / 2.0;
        }
        Ok(Continue(outcome.effort + slots.len() as f64))
    }
}
