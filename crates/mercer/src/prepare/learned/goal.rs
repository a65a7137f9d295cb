//! What ridge is fitted to, and the loss of its left-out residuals.

use super::softmax::Softmax;
use crate::Labels;
use crate::labels::Target;
use crate::prepare::scale::Moments;

/// Labels as centred and scaled targets: one for a quantity or two classes, and else one a class.
pub struct Goal {
    /// Each row's, with a mean of 1 over those that have any.
    pub weights: Vec<f64>,
    target: Target,
    /// Each output's mean.
    pub means: Vec<f64>,
    pub spread: f64,
}

impl Goal {
    /// Class weights play no part, so that scores stay true to the rows as they come.
    pub fn new(labels: &Labels) -> Self {
        let mut weights: Vec<f64> = (0..labels.len()).map(|row| labels.row_weight(row)).collect();
        let count = weights.iter().filter(|&&weight| weight > 0.0).count() as f64;
        let mean_weight = weights.iter().sum::<f64>() / count;
        weights.iter_mut().for_each(|weight| *weight /= mean_weight);
        let rows = weights.iter().enumerate().filter(|row| *row.1 > 0.0);
        let (means, spread) = match &labels.target {
            Target::Classes { names, of_row } => {
                let mut shares = vec![0.0; names.len()];
                rows.for_each(|(row, weight)| shares[of_row[row] as usize] += weight / count);
                let variance = shares.iter().map(|share| share * (1.0 - share)).sum::<f64>();
                (shares.split_off(usize::from(names.len() == 2)), (variance / 2.0).sqrt())
            }
            target => {
                let values = rows.map(|(row, &weight)| (target.value(row), weight));
                // Squares of huge or tiny values would leave the range.
                let size =
                    values.clone().fold(f64::MIN_POSITIVE, |size, row| row.0.abs().max(size));
                let mut moments = Moments::NONE;
                values.for_each(|(value, weight)| moments.add(value / size, weight));
                (vec![moments.mean * size], moments.deviation() * size)
            }
        };
        let spread = if spread > 0.0 { spread } else { 1.0 };
        Self { weights, target: labels.target.clone(), means, spread }
    }

    pub fn outputs(&self) -> usize {
        self.means.len()
    }

    /// Each row's class, if they are classes.
    pub fn classes(&self) -> Option<&[u32]> {
        match &self.target {
            Target::Classes { of_row, .. } => Some(of_row),
            _ => None,
        }
    }

    /// Whether a row has the class that an output stands for.
    pub fn is_positive(&self, output: usize, row: u32) -> bool {
        let class = output + usize::from(self.outputs() == 1);
        self.classes().is_some_and(|of_row| of_row[row as usize] as usize == class)
    }

    /// Those of some rows, output by output.
    pub fn targets(&self, rows: &[u32]) -> Vec<f64> {
        let mut targets = Vec::with_capacity(self.outputs() * rows.len());
        for (output, mean) in self.means.iter().enumerate() {
            targets.extend(rows.iter().map(|&row| {
                let value = match self.classes() {
                    Some(_) => f64::from(self.is_positive(output, row)),
                    None => self.target.value(row as usize),
                };
                value / self.spread - mean / self.spread
            }));
        }
        targets
    }

    /// The loss of some rows' left-out `residuals`, which become its derivatives by them.
    ///
    /// For a quantity it is half the rows' number times the logarithm of their squared error. For
    /// classes it is the cross-entropy of the left-out scores, once the `softmax` is fitted to them.
    pub fn loss(
        &self,
        rows: &[u32],
        weights: &[f64],
        residuals: &mut [f64],
        softmax: &mut Softmax,
    ) -> f64 {
        let Some(of_row) = self.classes() else {
            let count = weights.iter().filter(|&&weight| weight > 0.0).count() as f64;
            let squares = residuals.iter().zip(weights).map(|(miss, weight)| weight * miss * miss);
            let error = squares.sum::<f64>() + 1e-12 * count;
            residuals
                .iter_mut()
                .zip(weights)
                .for_each(|(miss, weight)| *miss *= count * weight / error);
            return count / 2.0 * error.ln();
        };
        let classes: Vec<u32> = rows.iter().map(|&row| of_row[row as usize]).collect();
        let mut scores = self.targets(rows);
        scores.iter_mut().zip(&*residuals).for_each(|(score, miss)| *score -= miss);
        let fit = softmax.fit(&scores, &classes, weights);
        residuals.iter_mut().zip(fit.by_score).for_each(|(miss, slope)| *miss = -slope);
        fit.loss
    }
}
