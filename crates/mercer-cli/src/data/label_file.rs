//! `--labels FILE`

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use mercer_io::{Dialect, Format, Table, fasta};

use super::request::parquet;
use super::table::USUAL_LABELS;
use super::{Data, Origin, Request, Target};

/// A label for each row of `data`: in order, or by name if both files name their rows.
pub fn read(path: &Path, data: &Data, request: &Request<'_>) -> Result<Target> {
    let input = request.session.input(path)?.encoding(request.options.form.encoding);
    let Dialect { decimal, markers, .. } = request.dialect();
    let expected_names = USUAL_LABELS.map(String::from).into();
    let dialect =
        Dialect { decimal, markers, expected_names, may_be_strings: true, ..Dialect::default() };
    let table = match input.format()? {
        Format::Npy => input.npy()?.table()?,
        Format::Parquet => parquet(input, request.session)?,
        _ => input.delimited(&dialect)?.table()?,
    };
    let (name, width) = (table.name(), table.names().len());
    ensure!(
        width <= 2,
        "{name}: expected a label on each line, or an id and a label, but there are {width} columns"
    );
    let target = Target::of_column(&table, width - 1, false, request)?;
    if let Some(ids) = data.ids.as_ref().filter(|_| width == 2 && !table.is_unnamed(0)) {
        return Ok(Target {
            values: by_name(&table, &target, &ids.values, &data.origin)?,
            ..target
        });
    }
    let (count, rows, data) = (table.rows(), data.examples.len(), &data.origin.name);
    ensure!(count == rows, "{name}: there are {count} labels for the {rows} rows of {data}");
    Ok(target)
}

fn by_name(table: &Table, target: &Target, ids: &[String], data: &Origin) -> Result<Vec<f64>> {
    let (keys, mut labels) = (table.strings(0)?, HashMap::new());
    for (row, (key, &label)) in keys.iter().zip(&target.values).enumerate() {
        let key = key.strip_prefix('>').unwrap_or(key);
        let earlier =
            labels.insert(key, label).filter(|earlier| earlier.to_bits() != label.to_bits());
        ensure!(
            earlier.is_none(),
            "{}: {key:?} already has another label",
            Origin::of_table(table).place(row)
        );
    }
    let label = |(row, id): (usize, &String)| {
        let found = labels.get(id.as_str()).or_else(|| labels.get(fasta::identifier(id)));
        found.copied().with_context(|| {
            format!("{}: {} has no label for {id:?}", data.place(row), table.name())
        })
    };
    ids.iter().enumerate().map(label).collect()
}
