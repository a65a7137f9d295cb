//! What the command line and the Python package need beyond the stable interface.
//!
//! Nothing here is supported: any release may change or remove it.

pub mod cluster;
pub mod process;
mod saved;

/// Reading rows for any purpose, with a front end's own files and messages.
pub mod data {
    pub use crate::data::internal::*;
}

/// The figures of a model's page.
pub mod overview {
    pub use crate::overview::*;
}

pub use mercer_kernels::defaults::default_gamma;
pub use mercer_kernels::expression::Reading;

pub use crate::diagnose::shape::{SHORTEST_SERIES, holds_vectors, looks_unscaled};
pub use crate::learn::landmark::SAMPLINGS;
pub use crate::learn::{Built, Kind};
pub use crate::model::class_pairs;
pub use crate::select::assessment::Assessment;
pub use crate::select::cell::Cell;
pub use crate::select::cross_validation::{CrossValidation, Turn, Validation};
pub use crate::select::predictions::{Classified, Labelled, Predictions};
pub use crate::select::trials::Trials;
pub use crate::sorting::SortByRank;
pub use crate::specification::{Parameters, Specification, Value};
use crate::{FeatureMap, Features, Kernel, Labels, Model, Preparation, Result};
pub use saved::Saved;

/// The labels of some rows, which exist, with the same classes.
pub fn select_labels(labels: &Labels, rows: &[usize]) -> Labels {
    labels.select(rows)
}

/// A row's value, or the place of its class.
pub fn label_number(labels: &Labels, row: usize) -> f64 {
    labels.target.value(row)
}

/// A map whose sizes come from a margin, and which warns if its kernel is not normalised.
pub fn sized_by_margin(features: Features) -> Features {
    features.sized_by_margin()
}

/// A model's learner, as far as its file has it.
pub fn specification(model: &Model) -> Specification {
    model.specification()
}

/// Whether a model's class weights were chosen to balance its classes.
pub fn is_balanced(model: &Model) -> bool {
    let class_weights = model.recipe().and_then(|recipe| recipe.class_weights.as_ref());
    class_weights.is_some_and(|class_weights| class_weights.balanced)
}

/// Checks that a model can give intervals at this level, before any rows are read.
pub fn check_interval(model: &Model, level: f64) -> Result<()> {
    model.check_interval(level)
}

/// What turns a regression's decision value into its estimate.
pub fn link(model: &Model) -> impl serde::Serialize {
    model.parts().description.link
}

/// The task that a metric is for.
pub fn task_of(metric: crate::select::Metric) -> crate::Task {
    metric.task()
}

/// A decision value of at most this size is zero.
pub fn zero_within(model: &Model) -> f64 {
    model.zero_within()
}

/// Fourier features of the caller's own drawing: `weights` has a row for each feature.
pub fn fourier_map(kernel: Kernel, weights: Vec<f64>, offsets: Vec<f64>) -> Result<FeatureMap> {
    FeatureMap::from_frequencies(kernel, weights, offsets)
}

/// A map of the rows that a preparation gives, as one of raw rows.
pub fn prepared_map(map: FeatureMap, preparation: Preparation) -> FeatureMap {
    map.prepared_by(preparation)
}

/// The (offset, spread) of each number that the kernel sees, if the raw rows are just
/// `width` numbers.
pub fn affine(preparation: &Preparation, width: usize) -> Option<Vec<(f64, f64)>> {
    preparation.affine(width)
}

/// For rows of numbers, the (column, offset, spread) of each column that is scaled.
pub fn scaled_columns(preparation: &Preparation) -> Vec<(u32, f64, f64)> {
    preparation.scaled_columns()
}
