//! Block ascent with shrinking, in one precision.
//!
//! Each round chooses a working set, solves that small problem, and updates the active slopes for
//! the variables that moved. Rows that are out of play are shrunk away. They are brought up to date
//! later from the net change since they left, so a variable that moved many times is paid for once.

use mercer_kernels::Result;
use mercer_kernels::evaluate::Precision;
use mercer_kernels::store::{Selection, Submatrix};

use super::active::{Active, FREE, freedom};
use super::state::{Extremes, State};
use super::subproblem::Subproblem;
use super::{Settings, Stop};

pub fn knob(name: &'static str, default: f64) -> f64 {
    static KNOBS: std::sync::OnceLock<std::collections::HashMap<String, f64>> =
        std::sync::OnceLock::new();
    KNOBS
        .get_or_init(|| {
            std::env::vars()
                .filter_map(|(k, v)| Some((k.strip_prefix("K_")?.to_owned(), v.parse().ok()?)))
                .collect()
        })
        .get(name)
        .copied()
        .unwrap_or(default)
}

pub struct Goal<'s> {
    pub gap: f64,
    pub settings: &'s Settings,
}

/// Rows that left together, and the changes from then until the next rows left.
struct Epoch {
    positions: Vec<u32>,
    changes: Vec<(u32, f64)>,
}

struct Ascent<'a, 'm, 'd, T> {
    matrix: &'a mut Submatrix<'m, T>,
    state: &'a mut State<'d>,
    active: Active<'m, T>,
    epochs: Vec<Epoch>,
    subproblem: Subproblem<T>,
    /// The last working set's free variables, the most recently freed first.
    recent: Vec<u32>,
    /// Scratch space for summing changes by row; zero between uses.
    net: Vec<f64>,
}

/// Optimises the variables at `positions`, whose slopes are current before and after.
pub fn ascend<T: Precision>(
    matrix: &mut Submatrix<'_, T>,
    state: &mut State<'_>,
    positions: Vec<u32>,
    goal: &Goal<'_>,
) -> Result<Stop> {
    let level = matrix.matrix().job().level;
    let (active, net) = (Active::new(state, positions, level), vec![0.0; matrix.examples().len()]);
    let subproblem = Subproblem::new(level);
    let mut ascent =
        Ascent { matrix, state, active, epochs: Vec::new(), subproblem, recent: Vec::new(), net };
    let stop = ascent.run(goal)?;
    if stop != Stop::Unbounded {
        ascent.restore()?;
    }
    Ok(stop)
}

/// Watches for a gap that has stopped falling.
struct Patience {
    gap_to_beat: f64,
    effort: f64,
}

impl<T: Precision> Ascent<'_, '_, '_, T> {
    fn run(&mut self, goal: &Goal<'_>) -> Result<Stop> {
        let job = self.matrix.matrix().job();
        let mut patience = Patience { gap_to_beat: f64::INFINITY, effort: 0.0 };
        let mut review_below = knob("REVIEW", 10.0) * goal.gap;
        loop {
            let extremes = self.active.extremes();
            let gap = Extremes::gap(&extremes);
            let reachable = goal.gap.max(self.rounding_error());
            if !self.epochs.is_empty() && gap <= reachable.max(review_below) {
                review_below = 0.0;
                self.review()?;
                patience.gap_to_beat = f64::INFINITY;
                continue;
            }
            if gap <= reachable {
                return Ok(if gap <= goal.gap { Stop::Converged } else { Stop::Rounding });
            }
            if gap < patience.gap_to_beat {
                patience = Patience { gap_to_beat: gap / 2.0, effort: 0.0 };
            }
            if self.state.gain > goal.settings.objective_limit {
                return Ok(Stop::Unbounded);
            } else if self.state.iterations >= goal.settings.max_iterations {
                return Ok(Stop::IterationLimit);
            } else if self.state.iterations > 0 && job.is_out_of_time() {
                return Ok(Stop::TimeLimit);
            } else if patience.effort > self.most_effort(gap <= goal.settings.tolerance) {
                return Ok(Stop::Stalled);
            }
            job.check()?;
            if goal.settings.shrinking {
                self.shrink(&extremes, gap);
            }
            self.report(gap);
            match self.round(&extremes, reachable, goal.settings)? {
                Some(effort) => patience.effort += effort,
                None => return Ok(Stop::Rounding),
            }
        }
    }

    /// The typical error of a score, below which a gap in `f32` means nothing.
    fn rounding_error(&self) -> f64 {
        let error = self.matrix.matrix().profile().error;
        if T::SINGLE {
            knob("NOISE", 0.1) * error * self.state.squares.max(0.0).sqrt()
        } else {
            0.0
        }
    }

    /// The iterations that may pass without the gap halving. Giving up is cheap when `f64` can take
    /// over, or when the tolerance is already met.
    fn most_effort(&self, polishing: bool) -> f64 {
        let variables = self.state.values.len() as f64;
        match polishing {
            true => 2e4,
            false if T::SINGLE => 2e5 + 1e3 * variables,
            false => 3e6 + 5e3 * variables,
        }
    }

    fn report(&self, gap: f64) {
        let mut progress = self.matrix.matrix().job().progress();
        (progress.gap, progress.support_vectors) = (Some(gap), self.state.nonzero);
    }

    fn working_set_size(&self) -> usize {
        let matrix = self.matrix.matrix();
        let size = if matrix.stores() {
            knob("QS", 128.0)
        } else {
            (knob("QF", 4.0) * (self.active.variables.len() as f64).sqrt())
                .clamp(knob("QMIN", 128.0), knob("QMAX", 1024.0))
        };
        let size = (size as usize).next_multiple_of(64);
        let whole = if T::SINGLE { knob("WHOLE", 256.0) } else { 512.0 } as usize;
        if self.active.variables.len() <= whole { whole } else { size }
    }

    /// Returns the effort spent, in iterations, or `None` if no variable could be moved.
    fn round(
        &mut self,
        extremes: &[Extremes; 2],
        goal: f64,
        settings: &Settings,
    ) -> Result<Option<f64>> {
        let size = self.working_set_size();
        let slot =
            |variable: &u32| self.active.variables.binary_search(variable).ok().map(|s| s as u32);
        let kept: Vec<u32> = self
            .recent
            .iter()
            .filter_map(slot)
            .take((size as f64 * knob("KEEP", 0.5)) as usize)
            .collect();
        let slots = self.active.select(size, &kept, extremes);

        let (gap, whole) = (Extremes::gap(extremes), slots.len() == self.active.variables.len());
        // Solving a part precisely is wasted while the rest is far off.
        let share = if !whole {
            knob("SHARE", 0.1)
        } else if T::SINGLE {
            2e-3
        } else {
            1e-9
        };
        let most = slots.len() as u64 * if whole { 200 } else { knob("MOST", 20.0) as u64 };
        let most = most.min(settings.max_iterations - self.state.iterations);
        self.subproblem.load(self.matrix, self.state, &self.active, &slots, extremes)?;
        let outcome = self.subproblem.solve((share * gap).max(0.9 * goal), most);
        self.state.iterations += outcome.iterations;
        if knob("TRACE", 0.0) > 0.0 {
            let moved = slots
                .iter()
                .zip(self.subproblem.values())
                .filter(|(s, v)| {
                    *v != self.state.values[self.active.variables[**s as usize] as usize]
                })
                .count();
            eprintln!(
                "single={} gap={gap:.5} active={} q={} moved={moved} its={} effort={} sv={} t={:?}",
                T::SINGLE,
                self.active.variables.len(),
                slots.len(),
                outcome.iterations,
                outcome.effort,
                self.state.nonzero,
                self.matrix.matrix().job().elapsed()
            );
        }

        let mut changes = Vec::new();
        let (mut newly_free, mut still_free) = (Vec::new(), Vec::new());
        let mut moves = Vec::new();
        for (&slot, value) in slots.iter().zip(self.subproblem.values()) {
            let (slot, variable) = (slot as usize, self.active.variables[slot as usize]);
            let change = self.state.set_value(variable as usize, value);
            if change != 0.0 {
                changes.push((
                    self.state.dual.rows[self.state.dual.position(variable as usize)],
                    change,
                ));
                moves.push((slot, change, self.active.slopes[slot]));
                self.active.freedom[slot] = freedom(self.state, variable as usize);
            }
            if self.active.freedom[slot] == FREE {
                match kept.iter().position(|&kept| kept as usize == slot) {
                    Some(age) => still_free.push((age, variable)),
                    None => newly_free.push(variable),
                }
            }
        }
        if changes.is_empty() {
            return Ok(None);
        }
        still_free.sort_unstable();
        self.recent =
            newly_free.into_iter().chain(still_free.into_iter().map(|entry| entry.1)).collect();

        let terms = net_changes(&changes, &mut self.net);
        let scores = self.matrix.sum(&terms, &mut self.active.selection, true)?;
        self.active.subtract(&scores)?;
        let gains = moves
            .iter()
            .map(|&(slot, change, before)| change * (before + self.active.slopes[slot]) / 2.0);
        self.state.gain += gains.sum::<f64>();
        if let Some(epoch) = self.epochs.last_mut() {
            epoch.changes.extend(terms);
            if epoch.changes.len() > 2 * self.net.len() {
                epoch.changes = net_changes(&epoch.changes, &mut self.net);
            }
        }
        Ok(Some(outcome.effort + slots.len() as f64))
    }

    /// Drops the rows that are out of play, when there are enough to repay repacking.
    fn shrink(&mut self, extremes: &[Extremes; 2], gap: f64) {
        let flags = self.active.in_play(extremes, knob("REACH", 0.0) * gap);
        let staying = flags.iter().filter(|&&flag| flag).count();
        if staying as f64 <= knob("STAY", 0.8) * flags.len() as f64 && flags.len() > 64 {
            self.active.write_back(self.state);
            let positions = std::mem::take(&mut self.active.positions);
            self.activate(&positions, &flags);
        }
    }

    /// Makes the flagged ones of these up-to-date positions the active set; the rest leave.
    fn activate(&mut self, positions: &[u32], flags: &[bool]) {
        let (mut staying, mut leaving) = (Vec::new(), Vec::new());
        for (&position, &flag) in positions.iter().zip(flags) {
            if flag { &mut staying } else { &mut leaving }.push(position);
        }
        self.active = Active::new(self.state, staying, self.matrix.matrix().job().level);
        if !leaving.is_empty() {
            self.epochs.push(Epoch { positions: leaving, changes: Vec::new() });
        }
    }

    /// Brings every slope up to date in the state, and returns the positions that had left.
    fn restore(&mut self) -> Result<Vec<u32>> {
        self.active.write_back(self.state);
        let (mut terms, mut restored) = (Vec::new(), Vec::new());
        while let Some(epoch) = self.epochs.pop() {
            terms.extend(epoch.changes);
            terms = net_changes(&terms, &mut self.net);
            let mut rows = Selection::new(self.state.rows_at(&epoch.positions));
            let changes = self.matrix.sum(&terms, &mut rows, false)?;
            if knob("TRACE", 0.0) > 0.0 {
                eprintln!(
                    "restore {} x {} t={:?}",
                    terms.len(),
                    changes.len(),
                    self.matrix.matrix().job().elapsed()
                );
            }
            self.state.add_to_scores(epoch.positions.iter().copied(), &changes);
            restored.extend(epoch.positions);
        }
        Ok(restored)
    }

    /// Restores the rows that left, and takes back those that are in play again.
    fn review(&mut self) -> Result<()> {
        let mut positions = self.restore()?;
        positions.extend(&self.active.positions);
        positions.sort();
        let level = self.matrix.matrix().job().level;
        self.active = Active::new(self.state, positions, level);
        Ok(())
    }
}

/// Sums the changes of each row, in order of first appearance, and drops those that cancel.
fn net_changes(changes: &[(u32, f64)], net: &mut [f64]) -> Vec<(u32, f64)> {
    changes.iter().for_each(|&(row, change)| net[row as usize] += change);
    let totals = changes.iter().map(|&(row, _)| (row, std::mem::take(&mut net[row as usize])));
    totals.filter(|term| term.1 != 0.0).collect()
}
