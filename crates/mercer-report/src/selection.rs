//! What an automatic fit chose, and the weights that a preparation learned.

use mercer::{Model, Preparation, Selection};
use serde_json::{Value, json};

use crate::number::{Significant, percentage};
use crate::report::Report;
use crate::text::headed;

const COLUMNS_SHOWN: usize = 5;

/// The heaviest first; none unless the warps were learned.
pub fn column_weights(model: &Model) -> Vec<(&str, f64)> {
    model.preparation().map(Preparation::column_weights).unwrap_or_default()
}

impl Report {
    /// In brief as text, and in full as JSON.
    pub(crate) fn add_selection(&mut self, selection: &Selection) {
        let Selection { metric, score, constant_guess, held_out, criterion, candidates, .. } =
            selection;
        if let Some((name, _)) = candidates.first() {
            let count = candidates.len();
            self.row("chosen", format_args!("{name}; the best of {count} by {criterion}"));
        }
        let [shown, guess] = [*score, *constant_guess].map(|figure| Significant(figure, 4));
        self.row(
            "estimate",
            format_args!(
                "{metric} {shown} on {held_out} held-out rows; a constant guess has {guess}"
            ),
        );
        self.set(
            "held_out",
            json!({"metric": metric, "score": score, "constant_guess": constant_guess, "rows": held_out}),
        );
        self.set("criterion", criterion.as_str());
        let each = candidates.iter().map(|(name, score)| json!({"name": name, "score": score}));
        self.set("candidates", Value::from_iter(each));
    }

    /// A few as text, and all as JSON.
    pub(crate) fn add_column_weights(&mut self, weights: &[(&str, f64)]) {
        let heaviest = weights.iter().take(COLUMNS_SHOWN);
        let heaviest = heaviest.map(|(name, weight)| format!("{name} {}", percentage(*weight)));
        self.row("heaviest columns", heaviest.collect::<Vec<_>>().join(", "));
        let each = weights.iter().map(|(name, weight)| json!({"name": name, "weight": weight}));
        self.set("column_weights", Value::from_iter(each));
    }

    /// Adds every candidate and every column's weight to the text, if the model has any.
    pub fn add_what_was_learned(&mut self, model: &Model) {
        if let Some(Selection { criterion, candidates, .. }) = model.selection() {
            let each = candidates
                .iter()
                .map(|(name, score)| vec![name.clone(), Significant(*score, 4).to_string()]);
            self.line("");
            self.table(headed(&["candidate", criterion], each));
        }
        let weights = column_weights(model);
        if !weights.is_empty() {
            let each =
                weights.iter().map(|(name, weight)| vec![name.to_string(), percentage(*weight)]);
            self.line("");
            self.table(headed(&["column", "weight"], each));
        }
    }
}
