//! Whether a model is right as often as it claims to be.

use super::Subject;
use super::answers::Answers;
use super::trend::{Bin, bins};
use crate::{Result, Runtime};

const LEVELS: [f64; 4] = [0.5, 0.8, 0.9, 0.95];
/// The rows whose intervals are tried. A Gaussian process solves a system for each.
const MOST_INTERVALS: usize = 500;

/// What a calibration's bins have as x, and as y.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    /// The probability of the second of two classes, and the share of rows that have it.
    Probability,
    /// The same for a model that gives only a score.
    Score,
    /// The probability of the predicted class, and the share of rows for which it is right.
    Confidence,
    /// The same for a model that gives only scores: the predicted class's, less the next best.
    Lead,
    /// The estimate, and the label.
    Estimate,
    /// The level of the intervals, and the share of the labels that they hold.
    Level,
}

/// What the model claimed, against what was so.
pub struct Calibration {
    /// What the bins are of.
    pub claim: Claim,
    /// In ascending order of the claim.
    pub bins: Vec<Bin>,
}

impl Calibration {
    /// The mean distance between what was claimed and what was so, where they are in the same units.
    pub fn error(&self) -> Option<f64> {
        let rows: usize = self.bins.iter().map(|bin| bin.rows).sum();
        let sum: f64 = self.bins.iter().map(|bin| bin.rows as f64 * (bin.x - bin.y).abs()).sum();
        (!matches!(self.claim, Claim::Score | Claim::Lead)).then(|| sum / rows as f64)
    }

    /// Each of the `rows` has a pair: its true class, and the predicted one.
    pub(super) fn of_classes(answers: &Answers, rows: &[usize], pairs: &[(usize, usize)]) -> Self {
        let is_binary = answers.known == 2;
        let point = |(&row, &(actual, predicted)): (&usize, &(usize, usize))| {
            let class = if is_binary { 1 } else { predicted };
            let claimed =
                answers.probability(row, class).unwrap_or_else(|| answers.lead(row, class).1);
            (claimed, f64::from(actual == class))
        };
        let claim = match (is_binary, answers.probability(0, 0).is_some()) {
            (true, true) => Claim::Probability,
            (true, false) => Claim::Score,
            (false, true) => Claim::Confidence,
            (false, false) => Claim::Lead,
        };
        Self { claim, bins: bins(rows.iter().zip(pairs).map(point).collect(), true) }
    }

    /// From each row's estimate and label.
    pub(super) fn of_estimates(points: &[(f64, f64)]) -> Self {
        Self { claim: Claim::Estimate, bins: bins(points.to_vec(), false) }
    }

    /// One for each target, or none if the model gives no intervals. `labels` has every row's values.
    pub(super) fn of_intervals(
        subject: &Subject<'_>,
        rows: &[usize],
        labels: &[f64],
        runtime: &Runtime,
    ) -> Result<Vec<Self>> {
        let (model, targets) = (subject.model, subject.model.targets());
        let levels =
            Vec::from_iter(LEVELS.into_iter().filter(|&level| model.check_interval(level).is_ok()));
        if levels.is_empty() {
            return Ok(Vec::new());
        }
        let rows =
            Vec::from_iter(rows.iter().copied().step_by(rows.len().div_ceil(MOST_INTERVALS)));
        let sample = subject.examples.part(&rows, None)?;
        let mut all =
            Vec::from_iter((0..targets).map(|_| Self { claim: Claim::Level, bins: Vec::new() }));
        for level in levels {
            let intervals = model.predict_interval(&sample, level, runtime)?;
            for (target, calibration) in all.iter_mut().enumerate() {
                let point = |(at, row): (usize, &usize)| {
                    let [lower, upper] = intervals[at * targets + target];
                    (level, f64::from((lower..=upper).contains(&labels[row * targets + target])))
                };
                let points = Vec::from_iter(rows.iter().enumerate().map(point));
                calibration.bins.push(Bin::of(&points, true));
            }
        }
        Ok(all)
    }
}
