//! What an exporter needs to know of a model or a feature map beyond its arrays, as JSON.

use mercer::internal::data::{Role, Schema};
use mercer::{ColumnKind, FeatureMap, Kernel, Model, Preparation, internal};
use mercer_kernels::expression::Family;
use serde_json::{Value, json};

/// It adds the link, and the size of value that counts as zero.
pub fn of(model: &Model) -> String {
    let mut blueprint = of_rows(model.kernel(), model.preparation(), model.schema());
    blueprint["lists"] = lists(model.input_columns());
    blueprint["link"] = json!(internal::link(model));
    blueprint["zero_within"] = json!(internal::zero_within(model));
    blueprint.to_string()
}

/// It adds the constants that an explicit map expands.
pub fn of_map(map: &FeatureMap) -> String {
    let mut blueprint = of_rows(map.kernel(), map.preparation(), map.schema());
    blueprint["lists"] = lists(map.input_columns());
    blueprint["family"] = match map.kernel().family() {
        Some(Family::Polynomial { gamma, coef0, .. }) => json!({"gamma": gamma, "coef0": coef0}),
        Some(Family::Rbf { gamma }) => json!({"gamma": gamma}),
        Some(Family::Laplacian { .. }) | None => Value::Null,
    };
    blueprint.to_string()
}

/// The names of the columns whose cells are lists.
fn lists(columns: Vec<(&str, ColumnKind)>) -> Value {
    let lists = columns.into_iter().filter(|column| column.1 == ColumnKind::Series);
    lists.map(|(name, _)| name).collect()
}

/// The kernel's tree, the preparation, and the marks of a missing value.
fn of_rows(kernel: &Kernel, preparation: Option<&Preparation>, schema: Option<&Schema>) -> Value {
    let schema = schema.cloned().unwrap_or_default();
    json!({
        "kernel": kernel.tree(),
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
    })
}
