//! What each row pays for its score.

use super::gap::{Gap, Products};

/// A row pays `cost` times its score's distance from `lower..=upper`, or that distance squared.
/// One end of the interval may be infinite. Costs are positive.
pub struct Losses {
    pub lower: Vec<f64>,
    pub upper: Vec<f64>,
    pub cost: Vec<f64>,
    pub squared: bool,
}

/// As `f64::clamp`, without its check, so that loops vectorise.
#[inline(always)]
pub fn limited(value: f64, lower: f64, upper: f64) -> f64 {
    let value = if value < lower { lower } else { value };
    if value > upper { upper } else { value }
}

impl Losses {
    /// How far a score falls short of the interval; negative if it is above.
    #[inline(always)]
    pub(super) fn shortfall(&self, row: usize, score: f64) -> f64 {
        limited(score, self.lower[row], self.upper[row]) - score
    }

    /// A row's loss, and its part of the duality gap at a feasible multiplier.
    #[inline(always)]
    pub(super) fn loss_and_gap(&self, row: usize, score: f64, multiplier: f64) -> (f64, f64) {
        let (lower, upper, cost) = (self.lower[row], self.upper[row], self.cost[row]);
        let nearest = limited(score, lower, upper);
        let shortfall = nearest - score;
        let edge = if multiplier > 0.0 { lower } else { nearest };
        let edge = if multiplier < 0.0 { upper } else { edge };
        let slack = multiplier * (nearest - edge);
        if self.squared {
            let mismatch = shortfall - multiplier / (2.0 * cost);
            (cost * shortfall * shortfall, cost * mismatch * mismatch + slack)
        } else {
            let loss = cost * shortfall.abs();
            (loss, loss - multiplier * shortfall + slack)
        }
    }

    /// The sums of [`Losses::loss_and_gap`].
    pub(super) fn totals(&self, scores: &[f64], multipliers: &[f64]) -> (f64, f64) {
        let rows = scores.iter().zip(multipliers).enumerate();
        rows.map(|(row, (&score, &multiplier))| self.loss_and_gap(row, score, multiplier))
            .fold((0.0, 0.0), |sums, terms| (sums.0 + terms.0, sums.1 + terms.1))
    }

    /// The gap with the penalty ½‖w‖².
    pub(super) fn gap(&self, at: Products<'_>) -> Gap {
        let (loss, rows) = self.totals(at.scores, at.multipliers);
        Gap::new(at.weights, at.pull, loss, rows)
    }
}
