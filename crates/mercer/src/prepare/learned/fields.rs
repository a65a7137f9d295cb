//! The quantities that are warped: a column's number, its gaps, the parts of a date, or its category.
//!
//! A field has *pieces*, each of which gets a weight: the stretches between a number's knots, or a
//! category's levels. Nothing here looks at the labels.

use chrono::{DateTime, Datelike, Timelike};
use serde::{Deserialize, Serialize};

use crate::prepare::scale::Moments;

/// A number with at most this many distinct values has a knot at each.
const MOST_EXACT_KNOTS: usize = 32;
/// Any other has about this many stretches.
const STRETCHES: f64 = 16.0;

/// What is taken from a column of numbers. Dates are in UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Part {
    Value,
    /// 1 where the value is missing.
    Gap,
    /// From 0 for Monday.
    Weekday,
    /// From 0 for January.
    Month,
    Hour,
}

impl Part {
    pub const OF_NUMBERS: &[Self] = &[Self::Value, Self::Gap];
    pub const OF_DATES: &[Self] = &[Self::Value, Self::Gap, Self::Weekday, Self::Month, Self::Hour];

    /// NaN if it is missing.
    fn of(self, value: f64) -> f64 {
        let moment = || DateTime::from_timestamp(value.floor() as i64, 0);
        let whole = match self {
            Self::Value => return value,
            Self::Gap => Some(value.is_nan().into()),
            _ if value.is_nan() => None,
            Self::Weekday => moment().map(|moment| moment.weekday().num_days_from_monday()),
            Self::Month => moment().map(|moment| moment.month0()),
            Self::Hour => moment().map(|moment| moment.hour()),
        };
        whole.map_or(f64::NAN, f64::from)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Field {
    /// The place of its column among those that are used.
    pub column: usize,
    pub form: Form,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Form {
    Ramp(Ramp),
    /// A category, with this many levels. The last stands for any that training did not have, so that
    /// such a row is as far from the others as a left-out row of a new level was.
    Levels(usize),
}

/// A number that rises by a piece's weight from each knot to the next, and is level beyond the ends.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ramp {
    pub(super) part: Part,
    knots: Vec<f64>,
    /// What a missing value becomes.
    median: f64,
}

impl Field {
    pub fn pieces(&self) -> usize {
        match &self.form {
            Form::Ramp(ramp) => ramp.knots.len() - 1,
            Form::Levels(count) => *count,
        }
    }

    /// How many numbers it becomes.
    pub fn width(&self) -> usize {
        match self.form {
            Form::Ramp(_) => 1,
            Form::Levels(count) => count,
        }
    }
}

impl Ramp {
    /// With each stretch's starting weight: the mean of its standardised lengths in values and in
    /// ranks. `None` if the part is the same in all the `values`.
    pub fn fit(part: Part, values: impl Iterator<Item = f64>) -> Option<(Self, Vec<f64>)> {
        let mut sorted: Vec<f64> =
            values.map(|value| part.of(value) + 0.0).filter(|value| !value.is_nan()).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let runs: Vec<&[f64]> = sorted.chunk_by(|a, b| a == b).collect();
        if runs.len() < 2 {
            return None;
        }
        let size = sorted[0].abs().max(sorted[sorted.len() - 1].abs());
        let (mut of_values, mut of_ranks) = (Moments::NONE, Moments::NONE);
        let mut ranks = Vec::new();
        for run in &runs {
            let count = run.len() as f64;
            ranks.push(of_ranks.weight + count / 2.0);
            of_ranks.add(ranks[ranks.len() - 1], count);
            of_values.add(run[0] / size, count);
        }
        let places = knot_places(&runs, sorted.len());
        let length = |pair: &[usize]| {
            let in_values = runs[pair[1]][0] / size - runs[pair[0]][0] / size;
            let in_ranks = ranks[pair[1]] - ranks[pair[0]];
            let spread = of_values.deviation().max(f64::MIN_POSITIVE);
            (in_values / spread + in_ranks / of_ranks.deviation()) / 2.0
        };
        let knots = places.iter().map(|&place| runs[place][0]).collect();
        let ramp = Self { part, knots, median: sorted[sorted.len() / 2] };
        Some((ramp, places.windows(2).map(length).collect()))
    }

    /// The number of whole stretches below a raw value, plus the share of the next.
    pub fn position(&self, raw: f64) -> f64 {
        let value = Some(self.part.of(raw)).filter(|value| !value.is_nan()).unwrap_or(self.median);
        let below = self.knots[1..self.knots.len() - 1].partition_point(|&knot| knot <= value);
        let (low, high) = (self.knots[below], self.knots[below + 1]);
        // The difference of two finite numbers may overflow, but not that of their halves.
        let unit = if (high - low).is_finite() { 1.0 } else { 0.5 };
        let share = (unit * value.clamp(low, high) - unit * low) / (unit * high - unit * low);
        below as f64 + share
    }

    pub fn is_sound(&self) -> bool {
        self.knots.len() >= 2
            && self.knots.is_sorted_by(|a, b| a < b)
            && self.knots.iter().chain([&self.median]).all(|value| value.is_finite())
    }
}

/// Which of the runs of equal values get a knot. They are quantiles, except that a value that fills
/// more than a stretch counts for only one, so that a column of mostly zeros still has detail.
fn knot_places(runs: &[&[f64]], rows: usize) -> Vec<usize> {
    if runs.len() <= MOST_EXACT_KNOTS {
        return (0..runs.len()).collect();
    }
    let total = |cap: f64| runs.iter().map(|run| cap.min(run.len() as f64)).sum::<f64>();
    let cap = (0..8).fold(rows as f64, |cap, _| total(cap) / STRETCHES);
    let (mut places, mut mass, mut after_spike) = (Vec::new(), 0.0, true);
    for (place, run) in runs.iter().enumerate() {
        let is_spike = run.len() as f64 >= cap;
        mass += run.len() as f64;
        if is_spike || after_spike || mass >= cap || place + 1 == runs.len() {
            places.push(place);
            mass = 0.0;
        }
        after_spike = is_spike;
    }
    places
}

/// A ramp's height at each of its knots.
pub struct Heights(Vec<f64>);

impl Heights {
    pub fn new(rises: &[f64]) -> Self {
        let mut heights = vec![0.0];
        rises.iter().for_each(|rise| heights.push(heights[heights.len() - 1] + rise));
        Self(heights)
    }

    #[inline]
    pub fn at(&self, position: f64) -> f64 {
        let below = (position as u32).min(self.0.len() as u32 - 2);
        let (low, high) = (self.0[below as usize], self.0[below as usize + 1]);
        low + (position - f64::from(below)) * (high - low)
    }

    /// A position that has this height.
    pub fn position_of(&self, height: f64) -> f64 {
        let below = self.0[1..self.0.len() - 1].partition_point(|&knot| knot < height);
        let (low, high) = (self.0[below], self.0[below + 1]);
        let share = if high > low { (height - low) / (high - low) } else { 0.0 };
        below as f64 + share.clamp(0.0, 1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_has_its_weekday_month_and_hour() {
        // 2024-02-29T23:30 was a Thursday, and 1969-12-31T01:00 a Wednesday.
        let parts = |seconds| [Part::Weekday, Part::Month, Part::Hour].map(|part| part.of(seconds));
        assert_eq!(parts(1_709_249_400.0), [3.0, 1.0, 23.0]);
        assert_eq!(parts(-82_800.0), [2.0, 11.0, 1.0]);
    }

    #[test]
    fn positions_are_linear_between_knots_at_any_scale() {
        for unit in [1e-300, 1.0, 1e308] {
            let values = [-1.5, 1.0, 1.5].map(|value| value * unit);
            let (ramp, weights) = Ramp::fit(Part::Value, values.into_iter()).unwrap();
            assert!(ramp.is_sound() && weights.iter().all(|weight| (0.5..2.0).contains(weight)));
            for (raw, position) in [(-1.7, 0.0), (0.0, 0.6), (1.25, 1.5), (f64::NAN, 1.0)] {
                assert!((ramp.position(raw * unit) - position).abs() < 1e-12);
            }
        }
    }

    #[test]
    fn a_column_of_mostly_zeros_keeps_its_detail() {
        let values = (0..1000).map(|row| f64::from(row - 900).max(0.0));
        let (ramp, _) = Ramp::fit(Part::Value, values).unwrap();
        assert!(ramp.knots[..2] == [0.0, 1.0] && ramp.knots.len() > 12);
    }
}
