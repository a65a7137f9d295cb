//! Telling the user what became of a table's columns.

use anyhow::Result;
use mercer::{Model, Preparation};
use mercer_report::Report;
use serde_json::{Value, json};

use super::{ColumnSummary, Data, Summary};
use crate::session::Session;

/// Notes how each column is treated, and puts the same in the report's JSON under `key`.
pub fn describe_columns(
    data: &Data,
    preparation: Option<&Preparation>,
    report: &mut Report,
    key: &str,
    session: &Session,
) {
    let schema = &data.layout.schema;
    let Some(summary) = Summary::new(schema, preparation) else {
        if preparation.is_some() && !data.is_libsvm() {
            session.note("the columns are scaled; to use them as they are, give --scale none");
        }
        return;
    };
    let heading = if schema.has_header { "columns:" } else { "columns, with no header:" };
    let lines = summary.lines().into_iter().map(|line| format!("  {line}"));
    session.note_lines([heading.to_owned()].into_iter().chain(lines).collect());
    data.warn_of_left_out(preparation, session);
    report.set(key, to_json(&summary));
}

/// Adds the columns of a model's training table, if it had one, to both forms of a report.
pub fn add_columns(model: &Model, report: &mut Report) {
    let Some(summary) = Summary::new(&model.layout().schema, model.preparation()) else { return };
    for (at, line) in summary.lines().iter().enumerate() {
        report.row(if at == 0 { "columns" } else { "" }, line);
    }
    report.set("columns", to_json(&summary));
}

fn to_json(summary: &Summary) -> Value {
    let object = |column: &ColumnSummary| {
        let (role, description) = (column.keyword(), column.description());
        json!({ "name": column.name, "role": role, "description": description })
    };
    summary.0.iter().map(object).collect()
}

/// Counts the categories that training did not have, warns of them, and reports them.
pub fn warn_of_unseen(
    preparation: Option<&Preparation>,
    data: &Data,
    report: &mut Report,
    session: &Session,
) -> Result<()> {
    let unseen = data.unseen(preparation, &session.runtime("looking up categories"), session)?;
    report_unseen(preparation, &unseen, report);
    Ok(())
}

/// Puts each column's count in the JSON. Only rows that are prepared can have categories.
pub fn report_unseen(
    preparation: Option<&Preparation>,
    unseen: &[(impl AsRef<str>, usize)],
    report: &mut Report,
) {
    if preparation.is_some() {
        report.set(
            "unseen",
            Value::from_iter(unseen.iter().map(|(column, count)| (column.as_ref(), *count))),
        );
    }
}
