//! The dual problem on a working set, with all other variables fixed.
//!
//! It is solved by sequential minimal optimisation with the second-order choice of pairs of Fan,
//! Chen and Lin (2005). Slopes are held relative to the middle of the gap and in units of it, so that
//! `f32` resolves them however small the gap has become; the variables themselves stay in `f64`.
//! When pairs make slow progress, a Newton step moves all the free variables at once.

use std::ops::Range;

use mercer_kernels::evaluate::Real;
use mercer_kernels::store::{Square, Submatrix};
use mercer_kernels::{Error, Job, Result};
use mercer_simd::{Aligned, Level, Scanner};

use super::active::Active;
use super::newton::{self, Face};
use super::state::{Extremes, State};
use crate::sorting::SortByRank;

/// Iterations for each variable beyond which pairs are taken to be zigzagging.
const ZIGZAG: u64 = 16;
/// The rows that are summed in the working precision at a time.
const RUN: usize = 16;

#[derive(Clone, Copy, Default)]
struct Bounded {
    value: f64,
    lower: f64,
    upper: f64,
}

/// Each side's variables are padded to whole panels with ones that cannot move.
pub struct Subproblem<'m, T> {
    level: Level,
    kernel: Square<'m, T>,
    slopes: Aligned<T>,
    rise_penalties: Aligned<T>,
    fall_penalties: Aligned<T>,
    variables: Vec<Bounded>,
    sides: [Range<usize>; 2],
    /// The size of a slope of 1.
    unit: f64,
}

pub struct Outcome {
    pub iterations: u64,
    /// The iterations, plus as many as the Newton steps could have paid for.
    pub effort: f64,
}

impl<'m, T: Real> Subproblem<'m, T> {
    pub fn new(level: Level) -> Self {
        Self {
            level,
            kernel: Square::default(),
            slopes: Aligned::default(),
            rise_penalties: Aligned::default(),
            fall_penalties: Aligned::default(),
            variables: Vec::new(),
            sides: [0..0, 0..0],
            unit: 1.0,
        }
    }

    /// Takes up the variables in the ascending `slots`.
    pub fn load(
        &mut self,
        matrix: &mut Submatrix<'m, T>,
        state: &State<'_>,
        active: &Active<'_, T>,
        slots: &[u32],
        extremes: &[Extremes; 2],
    ) -> Result<()> {
        let (first, second) =
            slots.split_at(slots.partition_point(|&s| (s as usize) < active.sides[0].end));
        let start = T::padded(first.len());
        let len = start + T::padded(second.len());
        self.sides = [0..first.len(), start..start + second.len()];
        self.unit = Extremes::gap(extremes);
        self.variables.clear();
        self.variables.resize(len, Bounded::default());
        for array in [&mut self.slopes, &mut self.rise_penalties, &mut self.fall_penalties] {
            array.reuse(len);
            array.fill(T::ZERO);
        }
        let row = |slot: u32| {
            state.dual.rows[state.dual.position(active.variables[slot as usize] as usize)]
        };
        let mut rows = vec![row(slots[0]); len];
        for ((slots, side), extremes) in
            [first, second].into_iter().zip(self.sides.clone()).zip(extremes)
        {
            for (&slot, at) in slots.iter().zip(side) {
                let variable = active.variables[slot as usize] as usize;
                let bounds = &state.dual.variables[variable];
                self.variables[at] = Bounded {
                    value: state.values[variable],
                    lower: bounds.lower,
                    upper: bounds.upper,
                };
                let slope = (active.slopes[slot as usize] - extremes.middle()) / self.unit;
                self.slopes[at] = T::of(slope.clamp(-1e25, 1e25));
                rows[at] = row(slot);
            }
        }
        matrix.load_square(rows, &mut self.kernel)?;
        (0..len).for_each(|at| self.set_penalties(at));
        self.kernel
            .diagonal()
            .iter()
            .all(|value| (4.0 * value.widen()).is_finite())
            .then_some(())
            .ok_or(Error::Overflow)
    }

    /// The variables' places, in the order of their slots.
    fn places(&self) -> impl Iterator<Item = usize> {
        self.sides.clone().into_iter().flatten()
    }

    /// The variables' (place, value), in the order of their slots.
    pub fn values(&self) -> impl Iterator<Item = (usize, f64)> {
        self.places().map(|at| (at, self.variables[at].value))
    }

    /// What some (place, change) moves add to the scores of the first `count` variables' rows.
    pub fn score_changes(&self, moves: &[(usize, f64)], count: usize) -> Vec<f64> {
        let mut totals = vec![0.0; self.variables.len()];
        for run in moves.chunks(RUN) {
            let rows = run.iter().map(|&(at, change)| (T::of(change), self.kernel.row(at)));
            self.level.add_weighted(rows, &mut totals);
        }
        self.places().take(count).map(|at| totals[at]).collect()
    }

    #[inline]
    fn set_penalties(&mut self, at: usize) {
        let Bounded { value, lower, upper } = self.variables[at];
        let penalty = |allowed| if allowed { Scanner::allowed() } else { Scanner::barred() };
        self.rise_penalties[at] = penalty(value < upper);
        self.fall_penalties[at] = penalty(value > lower);
    }

    /// Runs until the gap is at most `goal`, or for `most` iterations.
    pub fn solve(&mut self, goal: f64, most: u64, job: &Job<'_>) -> Result<Outcome> {
        let len = self.variables.len();
        let scanner = Scanner::new(self.level, len);
        let goal = T::of(goal / self.unit);
        let sides = if self.sides[1].is_empty() { 1 } else { 2 };
        let mut outcome = Outcome { iterations: 0, effort: 0.0 };
        let (mut next_newton, mut last_newton) = (2 * len as u64, 0);
        let mut least_budget = 0.0;
        let mut highest = self.highest_slopes(&scanner);
        let (mut side, mut settled_sides) = (0, 0);
        while settled_sides < sides && outcome.iterations < most {
            side = if side + 1 < sides { side + 1 } else { 0 };
            let Some((step, lowered)) = self.move_pair(&scanner, side, highest[side], goal)? else {
                settled_sides += 1;
                continue;
            };
            let change =
                (T::of(step / self.unit), self.kernel.row(highest[side]), self.kernel.row(lowered));
            highest =
                shift_slopes(&scanner, &self.sides, &mut self.slopes, change, &self.rise_penalties);
            settled_sides = 0;
            outcome.iterations += 1;
            if outcome.iterations >= next_newton {
                job.check()?;
                let budget = (outcome.iterations - last_newton) as f64;
                let zigzags = outcome.iterations >= ZIGZAG * len as u64;
                let free = self.affordable_face(budget, zigzags && budget >= least_budget);
                if free.len() >= 3 {
                    free.iter().try_for_each(|&at| self.kernel.require(at))?;
                    self.newton_step(&free, job)?;
                    highest = self.highest_slopes(&scanner);
                    outcome.effort += self.newton_cost(free.len());
                    last_newton = outcome.iterations;
                    // A part helps only if it outnumbers the kernel's rank, which sends many to bounds.
                    let bounded = free.iter().filter(|&&at| !self.is_free(at)).count();
                    if zigzags && 8 * bounded < free.len() {
                        least_budget = 2.0 * budget;
                    }
                }
                next_newton = outcome.iterations + len as u64;
            }
        }
        outcome.effort += outcome.iterations as f64;
        Ok(outcome)
    }

    /// Raises one variable and lowers its best partner, unless the side's gap meets the goal.
    /// Returns the step and the partner.
    #[inline]
    fn move_pair(
        &mut self,
        scanner: &Scanner<T>,
        side: usize,
        raised: usize,
        goal: T,
    ) -> Result<Option<(f64, usize)>> {
        let Some(&up) = self.variables.get(raised).filter(|up| up.value < up.upper) else {
            return Ok(None);
        };
        self.kernel.require(raised)?;
        // A curvature within rounding of zero, or negative, sends the pair to its bounds.
        let flattest =
            |size: f64| 4.0 * T::ROUNDING * size + if T::SINGLE { 1e-25 } else { 1e-200 };
        let own = self.kernel.diagonal()[raised].widen();
        let diagonal = (self.kernel.diagonal(), T::of(flattest(own.abs())));
        let partner = scanner.partner(
            padded::<T>(&self.sides[side]),
            &self.slopes,
            (raised, self.kernel.row(raised)),
            diagonal,
            &self.fall_penalties,
        );
        let lowered = partner.position;
        let Some(&down) = self.variables.get(lowered).filter(|_| partner.gap > goal) else {
            return Ok(None);
        };
        self.kernel.require(lowered)?;

        let (other, between) =
            (self.kernel.diagonal()[lowered].widen(), self.kernel.row(raised)[lowered].widen());
        let curvature = (own + other - 2.0 * between).max(flattest(own.abs() + other.abs()));
        let drop = (self.slopes[raised] - self.slopes[lowered]).widen() * self.unit;
        let (room_up, room_down) = (up.upper - up.value, down.value - down.lower);
        let step = (drop / curvature).min(room_up).min(room_down);
        // What rounding would leave of the way to a bound is no support vector.
        let reaches = |room: f64| room - step <= 1e-13 * step;
        let higher = if reaches(room_up) { up.upper } else { (up.value + step).min(up.upper) };
        let lower =
            if reaches(room_down) { down.lower } else { (down.value - step).max(down.lower) };
        if !(step > 0.0 && (higher != up.value || lower != down.value)) {
            return Ok(None);
        }
        (self.variables[raised].value, self.variables[lowered].value) = (higher, lower);
        self.set_penalties(raised);
        self.set_penalties(lowered);
        Ok(Some((step, lowered)))
    }

    /// The best variable to raise on each side.
    fn highest_slopes(&mut self, scanner: &Scanner<T>) -> [usize; 2] {
        let no_change = (T::ZERO, self.kernel.diagonal(), self.kernel.diagonal());
        shift_slopes(scanner, &self.sides, &mut self.slopes, no_change, &self.rise_penalties)
    }

    fn is_free(&self, at: usize) -> bool {
        let Bounded { value, lower, upper } = self.variables[at];
        (lower < value) & (value < upper)
    }

    /// The iterations that a Newton step on this many variables costs.
    fn newton_cost(&self, count: usize) -> f64 {
        (count as f64).powi(3) / (30.0 * (self.variables.len() + 200) as f64) + 0.5 * count as f64
    }

    /// The free variables, if a Newton step on them costs at most `budget` iterations. Otherwise
    /// none, or if `in_part` as many as that pays for, the steepest first.
    fn affordable_face(&self, budget: f64, in_part: bool) -> Vec<usize> {
        let mut free: Vec<usize> =
            (0..self.variables.len()).filter(|&at| self.is_free(at)).collect();
        if self.newton_cost(free.len()) <= budget {
            return free;
        } else if !in_part {
            return Vec::new();
        }
        let mean = free.iter().map(|&at| self.slopes[at].widen()).sum::<f64>() / free.len() as f64;
        let steepness = |at: usize| (self.slopes[at].widen() - mean).abs();
        free.sort_by_rank(|&at| -steepness(at));
        free.truncate(
            (0..free.len()).take_while(|&count| self.newton_cost(count + 1) <= budget).count(),
        );
        free.sort_unstable();
        free
    }

    fn newton_step(&mut self, free: &[usize], job: &Job<'_>) -> Result<()> {
        let len = self.variables.len();
        let of_free =
            |value: &dyn Fn(usize) -> f64| free.iter().map(|&at| value(at)).collect::<Vec<_>>();
        let mut kernel = Vec::with_capacity(free.len() * free.len());
        for row in free.iter().map(|&at| self.kernel.row(at)) {
            kernel.extend(free.iter().map(|&at| row[at].widen()));
        }
        let face = Face {
            kernel,
            slopes: of_free(&|at| self.slopes[at].widen() * self.unit),
            values: of_free(&|at| self.variables[at].value),
            lower: of_free(&|at| self.variables[at].lower),
            upper: of_free(&|at| self.variables[at].upper),
            second_side: free.partition_point(|&at| at < self.sides[1].start),
            rounding: T::ROUNDING,
        };
        if let Some(values) = newton::step(&face, job)? {
            let mut shifts = vec![0.0; len];
            for (&at, value) in free.iter().zip(values) {
                let change = value - std::mem::replace(&mut self.variables[at].value, value);
                let row = self.kernel.row(at);
                self.level.vectorize(
                    #[inline(always)]
                    || {
                        shifts
                            .iter_mut()
                            .zip(row)
                            .for_each(|(shift, k)| *shift += change * k.widen())
                    },
                );
                self.set_penalties(at);
            }
            self.slopes
                .iter_mut()
                .zip(shifts)
                .for_each(|(slope, shift)| *slope += T::of(-shift / self.unit));
        }
        Ok(())
    }
}

#[inline]
fn padded<T: Real>(side: &Range<usize>) -> Range<usize> {
    side.start..T::padded(side.end)
}

/// Applies a (step, raised row, lowered row), and returns the best variable to raise on each side.
#[inline]
fn shift_slopes<T: Real>(
    scanner: &Scanner<T>,
    sides: &[Range<usize>; 2],
    slopes: &mut [T],
    change: (T, &[T], &[T]),
    rise_penalties: &[T],
) -> [usize; 2] {
    sides.each_ref().map(|side| match side.is_empty() {
        true => usize::MAX,
        false => scanner.step(padded::<T>(side), slopes, change, rise_penalties),
    })
}
