//! Making the gap true in `f64` without recomputing every score.
//!
//! Only a row whose slope lies within the rounding error of an extreme can decide the gap. Such rows
//! are recomputed from scratch. Doing so measures the error, which widens the band of rows in doubt,
//! until the extremes belong to recomputed rows and all others are further off than they could err.

use mercer_kernels::store::{Selection, Submatrix};
use mercer_kernels::{Error, Result};

use super::state::{Extremes, State};

/// The rows nearest the extremes that are always recomputed, to measure the error.
const PROBES: usize = 16;
/// With errors beyond this share of the margin, `f32` has nothing more to offer.
const HOPELESS_ERROR: f64 = 0.2;

pub struct Certificate {
    /// Whether the score at each position is accurate in `f64`.
    exact: Vec<bool>,
    /// How far any other score may be out.
    error_bound: f64,
}

impl Certificate {
    pub fn new(state: &State<'_>, exact: bool) -> Self {
        Self { exact: vec![exact; state.dual.rows.len()], error_bound: 0.0 }
    }

    pub fn error_bound(&self) -> f64 {
        self.error_bound
    }

    pub fn forget(&mut self) {
        self.exact.fill(false);
    }

    /// Scores kept up in `f64` drift too when the kernel's values are huge.
    pub fn forget_if_drifted(
        &mut self,
        state: &State<'_>,
        matrix: &Submatrix<'_, f64>,
        tolerance: f64,
    ) -> bool {
        let size: f64 = state.values.iter().map(|value| value.abs()).sum();
        let drift = 8.0 * f64::EPSILON * matrix.matrix().profile().magnitude * size;
        let drifted = drift > 1e-3 * tolerance;
        if drifted {
            self.error_bound = self.error_bound.max(drift);
            self.forget();
        }
        drifted
    }

    /// Recomputes scores until the state's gap is exact.
    pub fn establish(
        &mut self,
        state: &mut State<'_>,
        matrix: &mut Submatrix<'_, f64>,
    ) -> Result<()> {
        let profile = matrix.matrix().profile();
        if profile.suits_single() {
            // What one large term can do to a row that the probes are unlike.
            self.error_bound = self.error_bound.max(2.0 * profile.error * state.largest_value());
        }
        let mut least = if self.exact.contains(&true) { 0 } else { PROBES };
        loop {
            let mut doubtful = self.distances(state, state.extremes());
            let within = doubtful.iter().filter(|entry| entry.0 <= self.error_bound).count();
            if within.max(least) == 0 || doubtful.is_empty() {
                return Ok(());
            }
            let count = within.max(least).next_multiple_of(8).min(doubtful.len());
            doubtful
                .select_nth_unstable_by(count - 1, |a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
            self.recompute(state, matrix, doubtful[..count].iter().map(|entry| entry.1).collect())?;
            least = 0;
        }
    }

    /// Recomputes every score that could be part of a violation, and returns the positions whose
    /// scores are exact, and the others.
    pub fn take_in_candidates(
        &mut self,
        state: &mut State<'_>,
        matrix: &mut Submatrix<'_, f64>,
    ) -> Result<(Vec<u32>, Vec<u32>)> {
        if self.exact.contains(&false) {
            let swapped = state
                .extremes()
                .map(|side| Extremes { highest: side.lowest, lowest: side.highest });
            let hopeless =
                self.error_bound.max(state.gap()) > HOPELESS_ERROR * state.scale_of_slopes();
            let reach = if hopeless { f64::INFINITY } else { 2.0 * self.error_bound };
            let near = self.distances(state, swapped).into_iter().filter(|entry| entry.0 <= reach);
            self.recompute(state, matrix, near.map(|entry| entry.1).collect())?;
        }
        Ok(state.positions().into_iter().partition(|&position| self.exact[position as usize]))
    }

    /// The (distance from the nearer extreme, position) of each score that is not exact.
    fn distances(&self, state: &State<'_>, extremes: [Extremes; 2]) -> Vec<(f64, u32)> {
        let distance = |variable: usize| {
            let side = extremes[usize::from(variable >= state.dual.second_side)];
            let slope = state.slopes[variable];
            let below = if state.can_rise(variable) { side.highest - slope } else { f64::INFINITY };
            below.min(if state.can_fall(variable) { slope - side.lowest } else { f64::INFINITY })
        };
        let inexact = (0..self.exact.len()).filter(|&position| !self.exact[position]);
        let nearest = |position| {
            state.dual.variables_at(position).map(distance).fold(f64::INFINITY, f64::min)
        };
        inexact.map(|position| (nearest(position), position as u32)).collect()
    }

    fn recompute(
        &mut self,
        state: &mut State<'_>,
        matrix: &mut Submatrix<'_, f64>,
        positions: Vec<u32>,
    ) -> Result<()> {
        let mut rows = Selection::new(state.rows_at(&positions));
        let scores = matrix.sum(&state.terms_since(None), &mut rows, false)?;
        let (mut largest, mut squares) = (0f64, 0.0);
        for (&position, score) in positions.iter().zip(scores) {
            if !score.is_finite() {
                return Err(Error::Overflow);
            }
            let error = (score - state.score(position as usize)).abs();
            (largest, squares) = (largest.max(error), squares + error * error);
            state.set_score(position as usize, score);
            self.exact[position as usize] = true;
        }
        let typical = (squares / positions.len().max(1) as f64).sqrt();
        self.error_bound = self.error_bound.max(3.0 * largest).max(8.0 * typical);
        Ok(())
    }
}
