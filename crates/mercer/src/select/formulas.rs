//! The arithmetic of the metrics. Every row counts by its weight, and an undefined figure is NaN.

use crate::sorting::SortByRank;

/// 95% of a normal distribution lies within this many standard deviations.
pub const NORMAL_QUANTILE: f64 = 1.959_964;

/// The weighted mean of a term for each row.
fn average(weights: &[f64], term: impl Fn(usize) -> f64) -> f64 {
    let present = weights.iter().enumerate().filter(|(_, weight)| **weight > 0.0);
    let sum: f64 = present.map(|(row, weight)| weight * term(row)).sum();
    sum / weights.iter().sum::<f64>()
}

/// The plain mean of the values that are not NaN.
pub fn mean_of_defined(values: impl Iterator<Item = f64>) -> f64 {
    let defined: Vec<f64> = values.filter(|value| !value.is_nan()).collect();
    defined.iter().sum::<f64>() / defined.len() as f64
}

/// The plain mean of the folds that have a score, if any has.
pub fn mean_of_folds(scores: &[Option<f64>]) -> Option<f64> {
    Some(mean_of_defined(scores.iter().flatten().copied())).filter(|mean| !mean.is_nan())
}

/// The plain mean, and a 95% interval for it: Wilson's if the values `are_outcomes`, each 0 or 1, and
/// otherwise the normal one.
pub fn mean_with_interval(values: &[f64], are_outcomes: bool) -> (f64, [f64; 2]) {
    let rows = values.len() as f64;
    let mean = values.iter().sum::<f64>() / rows;
    let variance = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / rows;
    let pull = if are_outcomes { NORMAL_QUANTILE.powi(2) / rows } else { 0.0 };
    let centre = (mean + pull / 2.0) / (1.0 + pull);
    let reach = NORMAL_QUANTILE * ((variance + pull / 4.0) / rows).sqrt() / (1.0 + pull);
    (mean, [(centre - reach).min(mean), (centre + reach).max(mean)])
}

pub fn mean(values: &[f64], weights: &[f64]) -> f64 {
    // Measured from one of them, equal values have exactly their own mean.
    let first = weights.iter().position(|&weight| weight > 0.0).map_or(0.0, |row| values[row]);
    first + average(weights, |row| values[row] - first)
}

pub fn median(values: &[f64], weights: &[f64]) -> f64 {
    let mut rows: Vec<usize> = (0..values.len()).collect();
    rows.sort_by_rank(|&row| values[row]);
    let mut left = weights.iter().sum::<f64>() / 2.0;
    for row in rows {
        left -= weights[row];
        if left <= 0.0 {
            return values[row];
        }
    }
    f64::NAN
}

pub fn variance(values: &[f64], weights: &[f64]) -> f64 {
    let mean = mean(values, weights);
    average(weights, |row| (values[row] - mean).powi(2))
}

pub fn mean_squared_error(predicted: &[f64], values: &[f64], weights: &[f64]) -> f64 {
    average(weights, |row| (predicted[row] - values[row]).powi(2))
}

pub fn mean_absolute_error(predicted: &[f64], values: &[f64], weights: &[f64]) -> f64 {
    average(weights, |row| (predicted[row] - values[row]).abs())
}

/// Where the values are all the same, it is 1 for exact predictions and otherwise 0.
pub fn r2(predicted: &[f64], values: &[f64], weights: &[f64]) -> f64 {
    if values.len() < 2 {
        return f64::NAN;
    }
    let error = mean_squared_error(predicted, values, weights);
    match variance(values, weights) {
        0.0 => f64::from(error == 0.0),
        variance => 1.0 - error / variance,
    }
}

pub fn class_shares(truth: &[u32], classes: usize, weights: &[f64]) -> Vec<f64> {
    let mut totals = vec![0.0; classes];
    for (&class, weight) in truth.iter().zip(weights) {
        totals[class as usize] += weight;
    }
    let sum: f64 = totals.iter().sum();
    totals.into_iter().map(|total| total / sum).collect()
}

pub fn entropy(shares: &[f64]) -> f64 {
    shares.iter().filter(|&&share| share > 0.0).map(|share| -share * share.ln()).sum()
}

/// A probability counts as at least the machine epsilon, so that the loss is finite.
pub fn log_loss(probabilities: &[f64], truth: &[u32], weights: &[f64]) -> f64 {
    let classes = probabilities.len() / truth.len();
    average(weights, |row| {
        let of_row = &probabilities[row * classes..][..classes];
        let own = of_row.get(truth[row] as usize).copied().unwrap_or(0.0);
        -own.max(f64::EPSILON).ln()
    })
}

/// A row has either one score, which is for the second class, or one for each class.
pub fn auc(scores: &[f64], truth: &[u32], weights: &[f64]) -> f64 {
    let columns = scores.len() / truth.len();
    let against_the_rest = |column: usize| {
        let class = if columns == 1 { 1 } else { column as u32 };
        area_under_curve(|row| scores[row * columns + column], |row| truth[row] == class, weights)
    };
    mean_of_defined((0..columns).map(against_the_rest))
}

/// The chance that a positive row outscores a negative one, with a tie as half.
pub fn area_under_curve(
    score: impl Fn(usize) -> f64,
    is_positive: impl Fn(usize) -> bool,
    weights: &[f64],
) -> f64 {
    let mut rows: Vec<usize> = (0..weights.len()).collect();
    rows.sort_by_rank(|&row| score(row));
    let (mut area, mut negatives, mut positives) = (0.0, 0.0, 0.0);
    for tied in rows.chunk_by(|&a, &b| score(a) == score(b)) {
        let weight = |side: bool| -> f64 {
            tied.iter().filter(|&&row| is_positive(row) == side).map(|&row| weights[row]).sum()
        };
        area += weight(true) * (negatives + weight(false) / 2.0);
        negatives += weight(false);
        positives += weight(true);
    }
    area / (negatives * positives)
}

/// The weight of the rows that have a class or a label, that were given it, and both.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub actual: f64,
    pub predicted: f64,
    pub correct: f64,
}

impl Tally {
    pub fn recall(&self) -> f64 {
        self.correct / self.actual
    }

    pub fn f1(&self) -> f64 {
        2.0 * self.correct / (self.actual + self.predicted)
    }
}

/// A tally for each class.
pub struct Tallies(Vec<Tally>);

impl Tallies {
    pub fn new(predicted: &[u32], truth: &[u32], classes: usize, weights: &[f64]) -> Self {
        let mut tallies = vec![Tally::default(); classes];
        for ((&given, &own), weight) in predicted.iter().zip(truth).zip(weights) {
            tallies[own as usize].actual += weight;
            tallies[given as usize].predicted += weight;
            if given == own {
                tallies[own as usize].correct += weight;
            }
        }
        Self(tallies)
    }

    pub fn accuracy(&self) -> f64 {
        let correct: f64 = self.0.iter().map(|tally| tally.correct).sum();
        correct / self.0.iter().map(|tally| tally.actual).sum::<f64>()
    }

    pub fn balanced_accuracy(&self) -> f64 {
        mean_of_defined(self.0.iter().map(Tally::recall))
    }

    pub fn f1(&self) -> f64 {
        match &self.0[..] {
            // It is 0, not NaN, if no row has or was given the second class.
            [_, second] => second.f1().max(0.0),
            all => mean_of_defined(all.iter().map(Tally::f1)),
        }
    }
}
