//! The SVM with no bias, in which both notions of goodness are stated:
//!
//! ```text
//! maximise  Σ αᵢ − ½ Σ αᵢ αⱼ ℓᵢ ℓⱼ K(i, j)   subject to   0 ≤ αᵢ ≤ limitᵢ
//! ```
//!
//! With no constraint across the variables, they can be optimised one at a time. Any α is a valid
//! separator or weighting, so the effort is bounded.

use mercer_kernels::Job;

use super::sample::{Hands, Square};
use crate::Result;

const MOST_SWEEPS: usize = 40;
const SETTLED: f64 = 1e-2;

/// One class against the rest, with values in [−1, 1].
pub struct Problem<'a> {
    pub square: &'a Square,
    pub among_fit: &'a Square,
    /// ±1 for each row of the square.
    pub signs: &'a [f64],
    pub hands: &'a Hands,
    pub job: &'a Job<'a>,
}

impl Problem<'_> {
    pub fn signs_of(&self, rows: &[usize]) -> Vec<f64> {
        rows.iter().map(|&row| self.signs[row]).collect()
    }

    /// Σ coefficient × K(row, column) times the row's sign, for each of the `rows`.
    pub fn signed_sums(&self, rows: &[usize], columns: &[usize], coefficients: &[f64]) -> Vec<f64> {
        let mut spread = vec![0.0; self.square.len];
        columns.iter().zip(coefficients).for_each(|(&column, &value)| spread[column] = value);
        let sum = |row: usize| {
            mercer_kernels::vectors::sum_pairs(self.square.row(row), &spread, |a, b| a * b)
        };
        rows.iter().map(|&row| self.signs[row] * sum(row)).collect()
    }
}

/// The α for a symmetric square.
pub fn multipliers(
    square: &Square,
    signs: &[f64],
    limits: &[f64],
    job: &Job<'_>,
) -> Result<Vec<f64>> {
    let (mut multipliers, mut scores) = (vec![0.0; square.len], vec![0.0; square.len]);
    for _ in 0..MOST_SWEEPS {
        job.check()?;
        let mut steepest = 0f64;
        for at in 0..square.len {
            let (row, slope) = (square.row(at), 1.0 - signs[at] * scores[at]);
            // A direction with no curvature, or a negative one, runs to its bound.
            let wanted = multipliers[at] + slope / row[at].max(1e-9);
            let change = wanted.clamp(0.0, limits[at]) - multipliers[at];
            if change != 0.0 {
                steepest = steepest.max(slope.abs());
                multipliers[at] += change;
                let factor = change * signs[at];
                job.level.vectorize(
                    #[inline(always)]
                    || {
                        scores
                            .iter_mut()
                            .zip(row)
                            .for_each(|(score, value)| *score += factor * value)
                    },
                );
            }
        }
        if steepest < SETTLED {
            break;
        }
    }
    Ok(multipliers)
}

/// The share of the ascending values that are below a threshold.
pub fn share_below(sorted: &[f64], threshold: f64) -> f64 {
    sorted.partition_point(|&value| value < threshold) as f64 / sorted.len() as f64
}

/// Thresholds from 0 to past most of the ascending values, and at most 2.
pub fn thresholds(sorted: &[f64]) -> Vec<f64> {
    const STEPS: u32 = 40;
    let end = sorted[sorted.len() * 9 / 10].clamp(1e-6, 2.0);
    (0..=STEPS)
        .map(|step| end * f64::from(step) / f64::from(STEPS))
        .map(|x| x.max(f64::MIN_POSITIVE))
        .collect()
}

/// The (share, threshold) at which a share `extra` more of the ascending values fall short than are
/// wrong. `None` if that leaves no positive threshold.
pub fn operating_point(sorted: &[f64], extra: f64) -> Option<[f64; 2]> {
    let wrong = sorted.partition_point(|&value| value <= 0.0);
    let threshold = *sorted.get(wrong + (extra * sorted.len() as f64) as usize)?;
    // The bounds divide by its square.
    (threshold > 1e-100).then(|| [share_below(sorted, threshold), threshold])
}
