//! How an automatic fit chose its model.

use serde::{Deserialize, Serialize};

/// What [`Auto`](crate::Auto) tried, and how well its choice did on rows that were held out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Selection {
    /// The metric of the two scores, as [`Metric::name`](crate::select::Metric::name) spells it.
    pub metric: String,
    /// An estimate of the model's score on new rows.
    pub score: f64,
    /// The score of the best guess that is the same for every row.
    pub constant_guess: f64,
    /// How many rows the scores come from.
    pub held_out: usize,
    /// The metric that the candidates were ranked by.
    pub criterion: String,
    /// Each candidate and its score by the criterion, the chosen one first.
    pub candidates: Vec<(String, f64)>,
    /// Whether the metric was asked for.
    #[doc(hidden)]
    pub is_metric_given: bool,
}
