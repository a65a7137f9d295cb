//! One setting's fit on one fold, and how it does on the rows that were held out.

use super::{Metric, Predictions};
use crate::{Error, Examples, Kernel, Labels, Model, Preparation, Result, Runtime, WarningKind};

/// One setting's fit on one fold.
pub struct Cell<'a> {
    /// The learner's place among those given.
    pub setting: usize,
    /// The split's place.
    pub fold: usize,
    /// The time of the fit.
    pub seconds: f64,
    pub(super) fitted: Fitted<'a>,
    /// The kernel and the rows that a matrix stood in for.
    pub(super) replaced: Option<(&'a Kernel, &'a Examples<'a>)>,
    pub(super) runtime: &'a Runtime,
}

/// A model, and the rows as it takes them.
pub type Fitted<'a> = Result<(Model, &'a Fold<'a>), &'a Error>;

/// What is done with each cell.
pub type Judge<'j> = dyn Fn(Cell<'_>) -> Result<()> + Sync + 'j;

/// A fold's rows, prepared. Held-out rows have no weight in `labels`.
pub struct Fold<'a> {
    pub number: usize,
    pub preparation: Preparation,
    pub examples: Examples<'a>,
    pub labels: Labels,
    pub test: Examples<'a>,
    pub test_labels: Labels,
}

impl Cell<'_> {
    fn fit(&self) -> Result<(&Model, &Fold<'_>)> {
        let (model, fold) = self.fitted.as_ref().map_err(|error| Error::Data(error.to_string()))?;
        Ok((model, fold))
    }

    /// Why the fit's score is in doubt, if it did not converge.
    pub fn warning(&self) -> Option<String> {
        let mut warnings = self.fitted.as_ref().ok()?.0.warnings().iter();
        warnings.find(|warning| warning.kind == WarningKind::NotConverged).map(ToString::to_string)
    }

    /// On the held-out rows.
    pub fn score(&self, metric: Metric) -> Result<f64> {
        self.score_of(metric, &self.predictions(&[metric])?)
    }

    /// The same, and the AUC if the held-out rows have both of two classes.
    pub(super) fn score_and_auc(&self, metric: Metric) -> Result<(f64, Option<f64>)> {
        let labels = &self.fit()?.1.test_labels;
        if !labels.has_two_classes() {
            return Ok((self.score(metric)?, None));
        }
        let predictions = self.predictions(&[metric, Metric::Auc])?;
        Ok((self.score_of(metric, &predictions)?, Metric::Auc.of(&predictions, labels)?))
    }

    pub(crate) fn predictions(&self, metrics: &[Metric]) -> Result<Predictions> {
        let (model, fold) = self.fit()?;
        Predictions::new(model, &fold.test, metrics, self.runtime)
    }

    fn score_of(&self, metric: Metric, predictions: &Predictions) -> Result<f64> {
        let score = metric.of(predictions, &self.fit()?.1.test_labels)?;
        score.ok_or_else(|| metric.undefined("a fold's held-out rows"))
    }

    /// Whether the fit read a matrix that stood in for the kernel.
    pub(crate) fn read_a_matrix(&self) -> bool {
        self.replaced.is_some()
    }

    /// The model, for raw rows. A precomputed one takes a column for each of all the rows.
    pub fn model(&self) -> Result<Model> {
        let (model, fold) = self.fit()?;
        match self.replaced {
            Some((kernel, examples)) => model.with_rows_of(kernel, examples),
            None => Ok(model.clone().prepared_by(fold.preparation.clone())),
        }
    }
}
