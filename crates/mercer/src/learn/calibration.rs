//! Fitting the sigmoid that turns a score into a probability (Platt, 1999).
//!
//! It is a logistic regression in two parameters, on targets drawn slightly in from 0 and 1 so that
//! separable scores give a finite slope.

use serde::{Deserialize, Serialize};

use crate::model::Sigmoid;

/// A held-out row.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Observation {
    pub score: f64,
    pub positive: bool,
    pub weight: f64,
}

/// The slope, for scores of unit spread, given to scores that say nothing: it keeps their order.
const LEAST_SLOPE: f64 = 1e-3;
/// More observations than this are pooled into at most this many.
const POOLS: usize = 1 << 13;

/// Merges observations whose scores agree to seven bits into their weighted mean, which changes the
/// loss only to second order.
fn pooled(observations: &[Observation]) -> Vec<Observation> {
    let bin = |score: f64| (score.abs().to_bits() >> (52 - 7)) as usize;
    let top = observations.iter().map(|o| bin(o.score)).max().unwrap_or(0);
    let mut sums = vec![(0.0, 0.0); POOLS];
    for o in observations {
        let depth = (top - bin(o.score)).min(POOLS / 4 - 1);
        let sum = &mut sums[4 * depth + 2 * usize::from(o.score < 0.0) + usize::from(o.positive)];
        *sum = (sum.0 + o.weight * o.score, sum.1 + o.weight);
    }
    let pools = sums.into_iter().enumerate().filter(|(_, sum)| sum.1 > 0.0);
    pools
        .map(|(at, (sum, weight))| Observation {
            score: sum / weight,
            positive: at % 2 == 1,
            weight,
        })
        .collect()
}

pub fn fit_sigmoid(observations: &[Observation]) -> Sigmoid {
    if observations.len() > POOLS {
        return fit_sigmoid(&pooled(observations));
    }
    let total = |of: &dyn Fn(&Observation) -> f64| {
        observations.iter().map(|o| o.weight * of(o)).sum::<f64>()
    };
    let (positives, negatives) =
        (total(&|o| f64::from(o.positive)), total(&|o| f64::from(!o.positive)));
    let weight = positives + negatives;
    let mean = total(&|o| o.score) / weight;
    let spread = (total(&|o| (o.score - mean).powi(2)) / weight).sqrt();
    let prior = ((positives + 1.0) / (negatives + 1.0)).ln();
    if !(spread > 1e-12 * mean.abs() && spread.is_normal()) {
        return Sigmoid { slope: 0.0, offset: prior };
    }
    let target =
        |positive| if positive { 1.0 - 1.0 / (positives + 2.0) } else { 1.0 / (negatives + 2.0) };
    let points: Vec<_> = observations
        .iter()
        .map(|o| [(o.score - mean) / spread, target(o.positive), o.weight / weight])
        .collect();

    let mut at = [0.0, prior];
    let mut here = Expansion::new(&points, at);
    for _ in 0..100 {
        let step = here.newton_step();
        if step[0] * here.gradient[0] + step[1] * here.gradient[1] > -1e-18 {
            break;
        }
        let trials =
            (0..30).map(|halvings| [0, 1].map(|i| at[i] + step[i] * 0.5f64.powi(halvings)));
        let mut trials = trials.map(|trial| (trial, Expansion::new(&points, trial)));
        let Some(better) = trials.find(|(_, there)| there.loss <= here.loss + 1e-14) else { break };
        (at, here) = better;
    }
    // Scores are meant to rise with the class, so a falling fit is chance.
    let [slope, offset] = if at[0] < LEAST_SLOPE { [LEAST_SLOPE, prior] } else { at };
    Sigmoid { slope: slope / spread, offset: offset - slope * mean / spread }
}

/// The loss and its derivatives at one (slope, offset).
#[derive(Default)]
struct Expansion {
    loss: f64,
    gradient: [f64; 2],
    /// By slope twice, by both, and by offset twice.
    hessian: [f64; 3],
}

impl Expansion {
    fn new(points: &[[f64; 3]], [slope, offset]: [f64; 2]) -> Self {
        let mut sum = Self::default();
        for &[score, target, weight] in points {
            let logit = slope * score + offset;
            let tail = (-logit.abs()).exp();
            let probability = if logit >= 0.0 { 1.0 } else { tail } / (1.0 + tail);
            let (error, curvature) =
                (weight * (probability - target), weight * tail / (1.0 + tail).powi(2));
            sum.loss += weight * (logit.max(0.0) + tail.ln_1p() - target * logit);
            sum.gradient = [sum.gradient[0] + error * score, sum.gradient[1] + error];
            let [a, b, c] = sum.hessian;
            sum.hessian = [a + curvature * score * score, b + curvature * score, c + curvature];
        }
        sum
    }

    fn newton_step(&self) -> [f64; 2] {
        let ([a, b, c], [g, h]) = (self.hessian, self.gradient);
        let (a, c) = (a + 1e-12, c + 1e-12);
        [b * h - c * g, b * g - a * h].map(|value| value / (a * c - b * b))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each score appears once in each class, weighted by its true probability.
    #[test]
    fn the_true_sigmoid_is_recovered_pooled_or_not() {
        for count in [500, 20_000] {
            let observations = (0..2 * count).map(|at| {
                let (score, positive) =
                    (f64::from(at / 2) / f64::from(count) * 6.0 - 3.0, at % 2 == 1);
                let probability = 1.0 / (1.0 + (0.5 - 2.0 * score).exp());
                Observation {
                    score,
                    positive,
                    weight: 1e6 * if positive { probability } else { 1.0 - probability },
                }
            });
            let Sigmoid { slope, offset } = fit_sigmoid(&observations.collect::<Vec<_>>());
            assert!((slope - 2.0).abs() < 1e-4 && (offset + 0.5).abs() < 1e-4, "{slope} {offset}");
        }
    }
}
