//! `--labels FILE`

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use mercer_io::{Dialect, Format, Table, fasta};

use super::binary::parquet;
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
        _ => request.session.pool()?.install(|| input.delimited(&dialect)?.table())?,
    };
    request.show_notes(&table);
    let (name, width) = (table.name(), table.names().len());
    let called =
        |wanted: &str| table.names().iter().position(|name| name.eq_ignore_ascii_case(wanted));
    let label = USUAL_LABELS.into_iter().find_map(called).or((width <= 2).then_some(width - 1));
    let label = label.with_context(|| {
        format!(
            "{name}: expected a label on each line, or an id and a label, but there are {width} \
             columns, and none is called label"
        )
    })?;
    let target = Target::of_column(&table, label, false, request)?;
    if let Some(ids) = &data.ids {
        let others = (0..width).filter(|&column| !table.is_unnamed(column));
        let mut keys = [&ids.name, "id"].into_iter().filter_map(called).chain(others);
        if let Some(key) = keys.find(|&column| column != label) {
            let values = by_name(&table, key, &target, &ids.values, &data.origin)?;
            return Ok(Target { values, ..target });
        }
    }
    let (count, rows, data) = (table.rows(), data.examples.len(), &data.origin.name);
    let header = match table.has_header() && count + 1 == rows {
        true => {
            "; its first line was taken for a header, so if that is a label, add a header above it"
        }
        false => "",
    };
    ensure!(
        count == rows,
        "{name}: there are {count} labels for the {rows} rows of {data}{header}"
    );
    Ok(target)
}

fn by_name(
    table: &Table,
    key: usize,
    target: &Target,
    ids: &[String],
    data: &Origin,
) -> Result<Vec<f64>> {
    let (keys, mut labels) = (table.strings(key)?, HashMap::new());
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
