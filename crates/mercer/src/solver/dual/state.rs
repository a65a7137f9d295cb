//! The current point of a dual problem, and what can be read off it.

use std::ops::Range;

use mercer_kernels::{Error, Result};

use super::{Dual, Point};
use crate::linalg::largest_size;

pub struct State<'d> {
    pub dual: &'d Dual,
    /// Each variable's value.
    pub values: Vec<f64>,
    /// Each variable's slope.
    pub slopes: Vec<f64>,
    pub iterations: u64,
    /// The gain in the objective since the start.
    pub gain: f64,
    /// The sum of the squared values.
    squares: f64,
    /// The number of values that are not zero.
    pub nonzero: usize,
    warm: bool,
}

/// One side's highest slope that can rise, and its lowest that can fall.
#[derive(Clone, Copy, Debug)]
pub struct Extremes {
    pub highest: f64,
    pub lowest: f64,
}

impl Extremes {
    pub const NONE: Self = Self { highest: f64::NEG_INFINITY, lowest: f64::INFINITY };

    pub fn gap(sides: &[Self; 2]) -> f64 {
        sides.iter().map(|side| side.highest - side.lowest).fold(0.0, f64::max)
    }

    pub fn middle(self) -> f64 {
        match (self.highest.is_finite(), self.lowest.is_finite()) {
            (true, true) => self.highest / 2.0 + self.lowest / 2.0,
            (true, false) => self.highest,
            (false, true) => self.lowest,
            (false, false) => 0.0,
        }
    }
}

impl<'d> State<'d> {
    /// The slopes are those at `warm`, or at zero: the caller brings them up to date.
    pub fn new(dual: &'d Dual, warm: Option<&Point>) -> Self {
        let values = dual.variables.iter().map(|variable| variable.start).collect();
        let slopes = dual.variables.iter().map(|variable| variable.linear).collect();
        let mut state = Self {
            dual,
            values,
            slopes,
            iterations: 0,
            gain: 0.0,
            squares: 0.0,
            nonzero: 0,
            warm: warm.is_some(),
        };
        if let Some(warm) = warm {
            for (number, variable) in dual.variables.iter().enumerate() {
                let row = dual.rows[dual.position(number)] as usize;
                state.values[number] = warm.coefficients[row].clamp(variable.lower, variable.upper);
                state.slopes[number] -= warm.scores[row];
            }
            dual.sides().into_iter().for_each(|side| state.restore_sum(side));
        }
        state.squares = state.values.iter().map(|value| value * value).sum();
        state.nonzero = state.values.iter().filter(|&&value| value != 0.0).count();
        state
    }

    /// Whether this is still the problem's own start.
    pub fn is_cold(&self) -> bool {
        !self.warm && self.iterations == 0
    }

    /// Returns the change.
    pub fn set_value(&mut self, variable: usize, value: f64) -> f64 {
        let old = std::mem::replace(&mut self.values[variable], value);
        self.squares += value * value - old * old;
        self.nonzero = self.nonzero + usize::from(value != 0.0) - usize::from(old != 0.0);
        value - old
    }

    /// Meets a side's constraint by moving the variables whose slopes object least.
    fn restore_sum(&mut self, side: Range<usize>) {
        let variables = &self.dual.variables;
        let mut missing: f64 = side.clone().map(|v| variables[v].start - self.values[v]).sum();
        let direction = missing.signum();
        let mut order: Vec<usize> = side
            .filter(|&v| if missing > 0.0 { self.can_rise(v) } else { self.can_fall(v) })
            .collect();
        let by_slope = |&a: &usize, &b: &usize| {
            (direction * self.slopes[b]).total_cmp(&(direction * self.slopes[a])).then(a.cmp(&b))
        };
        let mut sorted = 0;
        for at in 0..order.len() {
            // Few are usually needed, so they are sorted in growing batches.
            if at == sorted {
                sorted = (8 * at + 64).min(order.len());
                order[at..].select_nth_unstable_by(sorted - at - 1, by_slope);
                order[at..sorted].sort_unstable_by(by_slope);
            }
            let variable = order[at];
            let wanted = self.values[variable] + missing;
            self.values[variable] =
                wanted.clamp(variables[variable].lower, variables[variable].upper);
            missing = wanted - self.values[variable];
            if missing == 0.0 {
                break;
            }
        }
    }

    #[inline]
    pub fn can_rise(&self, variable: usize) -> bool {
        self.values[variable] < self.dual.variables[variable].upper
    }

    #[inline]
    pub fn can_fall(&self, variable: usize) -> bool {
        self.values[variable] > self.dual.variables[variable].lower
    }

    pub fn positions(&self) -> Vec<u32> {
        (0..self.dual.rows.len() as u32).collect()
    }

    pub fn rows_at(&self, positions: &[u32]) -> Vec<u32> {
        positions.iter().map(|&position| self.dual.rows[position as usize]).collect()
    }

    fn coefficient(&self, position: usize) -> f64 {
        self.values[position] + self.values.get(position + self.dual.rows.len()).unwrap_or(&0.0)
    }

    pub fn score(&self, position: usize) -> f64 {
        self.dual.variables[position].linear - self.slopes[position]
    }

    pub fn set_score(&mut self, position: usize, score: f64) {
        for variable in self.dual.variables_at(position) {
            self.slopes[variable] = self.dual.variables[variable].linear - score;
        }
    }

    pub fn add_to_scores(
        &mut self,
        positions: impl Iterator<Item = u32> + Clone,
        changes: &[f64],
    ) -> Result<()> {
        for slopes in self.slopes.chunks_mut(self.dual.rows.len()) {
            positions.clone().zip(changes).for_each(|(at, change)| slopes[at as usize] -= change);
        }
        changes.iter().all(|change| change.is_finite()).then_some(()).ok_or(Error::Overflow)
    }

    /// The coefficient of each of the submatrix's `len` rows.
    pub fn coefficients(&self, len: usize) -> Vec<f64> {
        let mut coefficients = vec![0.0; len];
        for (position, &row) in self.dual.rows.iter().enumerate() {
            coefficients[row as usize] = self.coefficient(position);
        }
        coefficients
    }

    /// The (row, change) of every coefficient that differs from `earlier`, or from zero.
    pub fn terms_since(&self, earlier: Option<&[f64]>) -> Vec<(u32, f64)> {
        if let Some(earlier) = earlier {
            return terms_between(earlier, &self.coefficients(earlier.len()));
        }
        let coefficients = (0..self.dual.rows.len()).map(|position| self.coefficient(position));
        self.dual.rows.iter().copied().zip(coefficients).filter(|term| term.1 != 0.0).collect()
    }

    pub fn extremes(&self) -> [Extremes; 2] {
        self.dual.sides().map(|side| self.extremes_of(side, 0.0))
    }

    /// Takes a variable within `slack` of a bound to be on it.
    fn extremes_of(&self, side: Range<usize>, slack: f64) -> Extremes {
        let mut extremes = Extremes::NONE;
        for variable in side {
            let (slope, (rises, falls)) = (self.slopes[variable], self.freedom(variable, slack));
            extremes.highest = extremes.highest.max(if rises { slope } else { f64::NEG_INFINITY });
            extremes.lowest = extremes.lowest.min(if falls { slope } else { f64::INFINITY });
        }
        extremes
    }

    #[inline]
    fn freedom(&self, variable: usize, slack: f64) -> (bool, bool) {
        let (value, bounds) = (self.values[variable], &self.dual.variables[variable]);
        (bounds.upper - value > slack, value - bounds.lower > slack)
    }

    pub fn gap(&self) -> f64 {
        Extremes::gap(&self.extremes())
    }

    pub fn largest_value(&self) -> f64 {
        largest_size(&self.values)
    }

    /// The Euclidean length of the values, with which the scores' rounding grows.
    pub fn norm(&self) -> f64 {
        self.squares.max(0.0).sqrt()
    }

    /// The size against which a difference of slopes counts as small.
    pub fn scale_of_slopes(&self) -> f64 {
        let sizes =
            self.dual.variables.iter().zip(&self.slopes).map(|(v, s)| v.linear.abs().max(s.abs()));
        sizes.fold(0.0, f64::max).min(1.0)
    }

    /// For each side, the mean slope of the free variables, or with none the middle of the interval
    /// that the others allow.
    pub fn levels(&self) -> [f64; 2] {
        // A variable that only rounding keeps off its bound would pin the level to one end.
        let slack = 1e-12 * self.largest_value();
        self.dual.sides().map(|side| {
            let extremes = self.extremes_of(side.clone(), slack);
            let free = side.filter(|&variable| self.freedom(variable, slack) == (true, true));
            match free.fold((0.0, 0), |(sum, count), v| (sum + self.slopes[v], count + 1)) {
                (_, 0) => extremes.middle(),
                (sum, count) => sum / f64::from(count),
            }
        })
    }

    pub fn into_point(self, len: usize) -> Point {
        let mut scores = vec![0.0; len];
        for (position, &row) in self.dual.rows.iter().enumerate() {
            scores[row as usize] = self.score(position);
        }
        Point { coefficients: self.coefficients(len), scores }
    }
}

/// The (row, change) of every coefficient that differs.
pub fn terms_between(earlier: &[f64], later: &[f64]) -> Vec<(u32, f64)> {
    let changes = later.iter().zip(earlier).map(|(now, then)| now - then);
    (0..).zip(changes).filter(|term| term.1 != 0.0).collect()
}
