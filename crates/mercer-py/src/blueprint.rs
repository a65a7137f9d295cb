//! What an exporter needs to know of a model beyond its arrays.

use mercer::internal::data::Role;
use mercer::{ColumnKind, Model, internal};

/// JSON with the kernel's tree, the preparation, the marks of a missing value, the link, and the size
/// of value that counts as zero.
pub fn of(model: &Model) -> String {
    let preparation = model.preparation();
    let schema = model.schema().cloned().unwrap_or_default();
    let lists = model.input_columns().into_iter().filter(|column| column.1 == ColumnKind::Series);
    let blueprint = serde_json::json!({
        "kernel": model.kernel().tree(),
        "preparation": preparation,
        "scaled_columns": preparation.map(internal::scaled_columns),
        "missing": {
            "usual": internal::data::MISSING_WORDS,
            "words": schema.missing,
            "exceptions": schema.not_missing,
            "codes": schema.missing_codes(Role::Numbers),
            "dates": schema.missing_codes(Role::Dates),
        },
        "dates": Vec::from_iter(schema.names_of(Role::Dates)),
        "lists": Vec::from_iter(lists.map(|(name, _)| name)),
        "link": internal::link(model),
        "zero_within": internal::zero_within(model),
    });
    blueprint.to_string()
}
