//! What an exporter needs to know of a model beyond its arrays.

use mercer::{Model, internal};

/// JSON with the kernel's tree, the preparation, and the size of value that counts as zero.
pub fn of(model: &Model) -> String {
    let preparation = model.preparation();
    let blueprint = serde_json::json!({
        "kernel": model.kernel().tree(),
        "preparation": preparation,
        "scaled_columns": preparation.map(internal::scaled_columns),
        "zero_within": internal::zero_within(model),
    });
    blueprint.to_string()
}
