//! Prediction intervals that assume nothing about the noise (split conformal prediction).
//!
//! If a new row is like n held-out ones, its absolute residual is as likely to take any rank among
//! theirs. So the ⌈(n + 1) × level⌉-th smallest of theirs covers it with a chance of at least `level`.

use super::Model;
use crate::container::{Array, Arrays};
use crate::sorting::SortByRank;
use crate::{Error, Examples, Labels, Result, Runtime, Task};

/// The sizes of the residuals of rows that were held out, for each target in turn.
#[derive(Clone, Default)]
pub struct Residuals {
    /// Ascending within each target.
    sizes: Vec<f64>,
    /// The weight of each size's row, with a mean of 1; none if the weights are equal.
    weights: Vec<f64>,
}

impl Residuals {
    /// From the residuals of these rows of the labels, target by target. They are left empty if
    /// some are not finite.
    pub fn new(residuals: &[f64], rows: &[u32], labels: &Labels) -> Self {
        if rows.is_empty() || !residuals.iter().all(|residual| residual.is_finite()) {
            return Self::default();
        }
        let own: Vec<f64> = rows.iter().map(|&row| labels.row_weight(row as usize)).collect();
        let mean = own.iter().sum::<f64>() / own.len() as f64;
        let mut entries = Vec::new();
        for of_target in residuals.chunks(rows.len()) {
            let first = entries.len();
            entries.extend(of_target.iter().zip(&own).map(|(size, own)| (size.abs(), own / mean)));
            entries[first..].sort_by_rank(|entry| entry.0);
        }
        let (sizes, weights) = entries.into_iter().unzip();
        let are_equal = own.iter().all(|&weight| weight == own[0]);
        Self { sizes, weights: if are_equal { Vec::new() } else { weights } }
    }

    pub fn is_empty(&self) -> bool {
        self.sizes.is_empty()
    }

    pub(super) fn suit(&self, targets: usize) -> bool {
        let Self { sizes, weights } = self;
        sizes.len().is_multiple_of(targets)
            && (weights.is_empty() || weights.len() == sizes.len())
            && sizes.iter().chain(weights).all(|&value| value.is_finite() && value >= 0.0)
            && sizes.chunks((sizes.len() / targets).max(1)).all(<[f64]>::is_sorted)
    }

    /// Half the width of each target's interval.
    fn quantiles(&self, level: f64, targets: usize) -> Result<Vec<f64>> {
        let rows = self.sizes.len() / targets;
        // The product may be rounded up past a whole number.
        let rank = (rows + 1) as f64 * level * (1.0 - 1e-12);
        if rank > rows as f64 {
            let needed = (level / (1.0 - level) - 1e-9).ceil();
            return Err(Error::Data(format!(
                "an interval at the level {level} needs {needed} held-out rows, but the model has \
                 {rows}; lower the level, or train on more rows"
            )));
        }
        let quantile = |first: usize| {
            let mut below = 0.0;
            let reaches_rank = |&at: &usize| {
                below += self.weights.get(at).unwrap_or(&1.0);
                below >= rank
            };
            self.sizes[(first..first + rows).find(reaches_rank).unwrap_or(first + rows - 1)]
        };
        Ok((0..targets).map(|target| quantile(target * rows)).collect())
    }

    pub(super) fn arrays(&self) -> Vec<(String, Array)> {
        let parts = [("residuals.sizes", &self.sizes), ("residuals.weights", &self.weights)];
        let present = parts.into_iter().filter(|part| !part.1.is_empty());
        present.map(|(name, values)| Array::named(name, values)).collect()
    }

    pub(super) fn read(arrays: &Arrays<'_>) -> Result<Self> {
        let sizes = arrays.read_if_present("residuals.sizes")?;
        Ok(Self { sizes, weights: arrays.read_if_present("residuals.weights")? })
    }
}

pub(super) fn check_level(level: f64) -> Result<()> {
    let refusal = || Error::parameter("an interval's level", level, "above 0 and below 1");
    (level > 0.0 && level < 1.0).then_some(()).ok_or_else(refusal)
}

impl Model {
    /// Whether [`Model::predict_interval`] has anything to go by.
    pub fn has_intervals(&self) -> bool {
        !self.parts.residuals.is_empty() || self.parts.process.is_some()
    }

    /// A lower and an upper bound around each of [`Model::predict_values`]. They hold the labels of
    /// a share `level` of the rows, among rows that are like the training rows.
    ///
    /// Kernel ridge and a Gaussian process give them as they are. An SVM must be trained to:
    /// see [`Svm::intervals`](crate::Svm::intervals).
    pub fn predict_interval(
        &self,
        examples: &Examples<'_>,
        level: f64,
        runtime: &Runtime,
    ) -> Result<Vec<[f64; 2]>> {
        if self.parts.process.is_some() {
            return self.posterior(examples)?.intervals(level, runtime);
        }
        let half_widths = self.half_widths(level)?;
        let (values, link) =
            (self.decision_values(examples, runtime)?, self.parts.description.link);
        let around =
            |(value, half): (f64, &f64)| [value - half, value + half].map(|end| link.estimate(end));
        Ok(values.into_iter().zip(half_widths.iter().cycle()).map(around).collect())
    }

    pub(crate) fn check_interval(&self, level: f64) -> Result<()> {
        if self.parts.process.is_some() {
            check_level(level)
        } else {
            self.half_widths(level).map(drop)
        }
    }

    /// For each target, the quantile of its held-out residuals that gives this level.
    fn half_widths(&self, level: f64) -> Result<Vec<f64>> {
        check_level(level)?;
        if self.task() != Task::Regression {
            return Err(Error::Data("only a regression gives intervals".into()));
        } else if !self.has_intervals() {
            let problem = "the model has no held-out residuals to give intervals from; train it \
                           with intervals=True or --intervals, and time enough to finish";
            return Err(Error::Data(problem.into()));
        }
        self.parts.residuals.quantiles(level, self.targets())
    }

    /// The same model, giving intervals from these.
    pub(crate) fn with_residuals(self, residuals: Residuals) -> Result<Self> {
        self.amended(|parts| parts.residuals = residuals)
    }
}
