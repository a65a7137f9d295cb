//! Keeping most rows out of most rounds.
//!
//! Rows that are out of play *leave* the active set. They are brought up to date later from the net
//! change since they left, so a variable that moved many times is paid for once. A large problem also
//! starts on a sample of its rows, with the rest *waiting*: the sample's solution tells which of them
//! matter long before the gap is small enough to.

use mercer_kernels::Result;
use mercer_kernels::evaluate::Real;
use mercer_kernels::store::{Selection, Submatrix};

use super::active::{Active, count};
use super::state::{Extremes, State};
use super::working_set::SCRAMBLE;

/// Repacking is worthwhile when at most this share of the active rows stays.
const STAYING_SHARE: f64 = 0.8;
/// The most rows in the first sample.
const FIRST_SAMPLE: usize = 4000;
/// Each sample is this many times the last.
const GROWTH: f64 = 2.5;

/// Rows that left together, and the changes from then until the next rows left.
struct Epoch {
    positions: Vec<u32>,
    changes: Vec<(u32, f64)>,
}

pub struct Shrinking<'a, 'm, 'd, T> {
    pub matrix: &'a mut Submatrix<'m, T>,
    pub state: &'a mut State<'d>,
    pub active: Active<'m, T>,
    epochs: Vec<Epoch>,
    /// Batches of positions, the next last.
    waiting: Vec<Vec<u32>>,
    /// The coefficients for which the waiting rows' slopes are current.
    origin: Vec<f64>,
    /// Scratch space for summing changes by row; zero between uses.
    net: Vec<f64>,
}

impl<'a, 'm, 'd, T: Real> Shrinking<'a, 'm, 'd, T> {
    pub fn new(
        matrix: &'a mut Submatrix<'m, T>,
        state: &'a mut State<'d>,
        positions: Vec<u32>,
    ) -> Self {
        let active = Active::new(state, positions, matrix.matrix().job().level);
        let net = vec![0.0; matrix.examples().len()];
        Self {
            matrix,
            state,
            active,
            epochs: Vec::new(),
            waiting: Vec::new(),
            origin: Vec::new(),
            net,
        }
    }

    pub fn some_have_left(&self) -> bool {
        !self.epochs.is_empty()
    }

    pub fn some_are_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    /// About the work that [`Shrinking::finish`] would take now.
    pub fn work_owed(&self) -> f64 {
        let matrix = self.matrix.matrix();
        if matrix.stores() || matrix.collapses() {
            return 0.0;
        }
        let work = |terms: usize, rows| matrix.profile().work(terms.min(self.state.nonzero), rows);
        let mut terms = 0;
        let left = self.epochs.iter().rev().map(|epoch| {
            terms += epoch.changes.len();
            work(terms, epoch.positions.len())
        });
        left.sum::<f64>()
            + work(self.state.iterations as usize * 2, self.waiting.iter().map(Vec::len).sum())
    }

    fn activate(&mut self, positions: Vec<u32>) {
        self.active = Active::new(self.state, positions, self.matrix.matrix().job().level);
    }

    /// Keeps all but an evenly spread sample of the rows waiting.
    pub fn start_on_sample(&mut self) {
        let mut positions = self.active.positions.clone();
        let mut limit = f64::from(u32::MAX);
        while positions.len() > FIRST_SAMPLE {
            limit /= GROWTH;
            let later;
            (positions, later) =
                positions.iter().partition(|at| f64::from(at.wrapping_mul(SCRAMBLE)) < limit);
            self.waiting.push(later);
        }
        if self.some_are_waiting() {
            self.origin = self.state.coefficients(self.net.len());
            self.activate(positions);
        }
    }

    /// Updates the active slopes for these (row, change) pairs, and returns how many rows changed.
    /// The caller may already know what they add to the `scores`.
    pub fn apply(&mut self, changes: &[(u32, f64)], scores: Option<Vec<f64>>) -> Result<usize> {
        let terms = net_changes(changes, &mut self.net);
        let scores = match scores {
            Some(scores) => scores,
            None => self.matrix.sum(&terms, &mut self.active.selection, true)?,
        };
        self.active.subtract(&scores)?;
        if let Some(epoch) = self.epochs.last_mut() {
            epoch.changes.extend(&terms);
            if epoch.changes.len() > 2 * self.net.len() {
                epoch.changes = net_changes(&epoch.changes, &mut self.net);
            }
        }
        Ok(terms.len())
    }

    /// Drops the rows that are more than `reach` out of play, if there are enough to repay repacking.
    pub fn shrink(&mut self, extremes: &[Extremes; 2], reach: f64) {
        let flags = self.active.in_play(extremes, reach);
        let count = count(&flags, |&flag| flag);
        if flags.len() <= 64 || count == 0 || count as f64 > STAYING_SHARE * flags.len() as f64 {
            return;
        }
        self.active.write_back(self.state);
        let (mut staying, mut leaving) = (Vec::new(), Vec::new());
        for (&position, flag) in self.active.positions.iter().zip(flags) {
            if flag { &mut staying } else { &mut leaving }.push(position);
        }
        self.epochs.push(Epoch { positions: leaving, changes: Vec::new() });
        self.activate(staying);
    }

    /// Makes active again every row that left, and the next batch of waiting rows.
    pub fn review(&mut self) -> Result<()> {
        let mut positions = self.restore(1)?;
        positions.extend(&self.active.positions);
        positions.sort();
        self.activate(positions);
        Ok(())
    }

    /// Brings every slope in the state up to date.
    pub fn finish(mut self) -> Result<()> {
        self.restore(usize::MAX).map(drop)
    }

    /// Updates the rows that left and some batches of waiting rows, and returns their positions.
    fn restore(&mut self, batches: usize) -> Result<Vec<u32>> {
        self.active.write_back(self.state);
        let mut restored =
            self.waiting.split_off(self.waiting.len().saturating_sub(batches)).concat();
        if !restored.is_empty() {
            self.catch_up(&restored, &self.state.terms_since(Some(&self.origin)))?;
        }
        let mut terms = Vec::new();
        while let Some(epoch) = self.epochs.pop() {
            terms.extend(epoch.changes);
            terms = net_changes(&terms, &mut self.net);
            self.catch_up(&epoch.positions, &terms)?;
            restored.extend(epoch.positions);
        }
        Ok(restored)
    }

    fn catch_up(&mut self, positions: &[u32], terms: &[(u32, f64)]) -> Result<()> {
        let mut rows = Selection::new(self.state.rows_at(positions));
        let changes = self.matrix.sum(terms, &mut rows, false)?;
        self.state.add_to_scores(positions.iter().copied(), &changes)
    }
}

/// Sums the changes of each row, in order of first appearance, and drops those that cancel.
fn net_changes(changes: &[(u32, f64)], net: &mut [f64]) -> Vec<(u32, f64)> {
    changes.iter().for_each(|&(row, change)| net[row as usize] += change);
    let totals = changes.iter().map(|&(row, _)| (row, std::mem::take(&mut net[row as usize])));
    totals.filter(|term| term.1 != 0.0).collect()
}
