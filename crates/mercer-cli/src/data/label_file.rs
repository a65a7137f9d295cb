//! `--labels FILE`

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use mercer_io::{Dialect, Format, Table, excerpt, fasta, loose_form};

use super::binary::parquet;
use super::table::USUAL_LABELS;
use super::{Data, Origin, Request, Target};

/// A label for each row of `data`: in order, or by name if both files name their rows.
pub fn read(path: &Path, data: &Data, request: &Request<'_>) -> Result<Target> {
    let input = request.session.input(path)?.encoding(request.options.form.encoding);
    let Dialect { decimal, markers, .. } = request.dialect();
    let id = data.ids.as_ref().map(|ids| ids.name.as_str());
    let expected_names = USUAL_LABELS.into_iter().chain(id).map(String::from).collect();
    let dialect =
        Dialect { decimal, markers, expected_names, may_be_strings: true, ..Dialect::default() };
    let table = match input.format()? {
        Format::Npy => input.npy()?.table()?,
        Format::Parquet => parquet(input, request.session)?,
        _ => request.session.pool()?.install(|| input.delimited(&dialect)?.table())?,
    };
    request.show_notes(&table);
    let (name, width) = (table.name(), table.names().len());
    let called = |wanted: &str| called(&table, wanted);
    let label = match USUAL_LABELS.into_iter().find_map(called) {
        Some(label) => label,
        None => choose_label(&table, data, request)?,
    };
    let target = Target::of_column(&table, label, false, request)?;
    if let Some(ids) = &data.ids {
        let others = (0..width).filter(|&column| !table.is_unnamed(column));
        let mut keys = [&ids.name, "id"].into_iter().filter_map(called).chain(others);
        if let Some(key) = keys.find(|&column| column != label) {
            let values = by_name(&table, key, &target, &ids.values, &data.origin)?;
            return Ok(Target { values, ..target });
        }
    }
    let (count, rows, other) = (table.rows(), data.examples.len(), &data.origin.name);
    let header = match table.has_header() && count + 1 == rows {
        true => {
            "; its first line was taken for a header, so if that is a label, add a header above it"
        }
        false => "",
    };
    ensure!(
        count == rows,
        "{name}: there are {count} labels for the {rows} rows of {other}{header}"
    );
    check_order(&table, label, data, request)?;
    Ok(target)
}

fn called(table: &Table, wanted: &str) -> Option<usize> {
    let wanted = Some(loose_form(wanted)).filter(|_| table.has_header())?;
    table.names().iter().position(|name| loose_form(name) == wanted)
}

/// The only column that is neither an id nor in the data too, or else the last of two.
fn choose_label(table: &Table, data: &Data, request: &Request<'_>) -> Result<usize> {
    let (file, names) = (table.name(), table.names());
    let first_id = data.ids.as_ref().and_then(|ids| ids.values.first());
    let is_id = |column: usize| {
        let name = &names[column];
        let has =
            |id: &String| table.strings(column).is_ok_and(|all| all.iter().any(|one| one == id));
        match table.has_header() {
            true => {
                name == "id" || ["Id", "ID", "_id", " id"].iter().any(|end| name.ends_with(end))
            }
            false => first_id.is_some_and(has),
        }
    };
    let is_shared = |column: usize| {
        data.table.as_ref().is_some_and(|rows| called(rows, &names[column]).is_some())
    };
    let is_free =
        |&column: &usize| !table.is_unnamed(column) && !is_id(column) && !is_shared(column);
    let label = match (names.len(), &Vec::from_iter((0..names.len()).filter(is_free).take(2))[..]) {
        (1, _) => return Ok(0),
        (_, &[only]) => only,
        (2, _) => 1,
        (width, _) => bail!(
            "{file}: expected a label on each line, or an id and a label, but there are {width} \
             columns, and none is called label"
        ),
    };
    request.session.note(format_args!(
        "{file}: the label is {:?}; for another column, call that one label",
        names[label]
    ));
    Ok(label)
}

/// Before labels are taken in order, any column that both files have must agree.
fn check_order(table: &Table, label: usize, data: &Data, request: &Request<'_>) -> Result<()> {
    let (file, mut is_checked) = (table.name(), false);
    let others = (0..table.names().len()).filter(|&column| column != label);
    for (column, rows) in others.zip(data.table.iter().cycle()) {
        let name = &table.names()[column];
        let Some(twin) = called(rows, name) else { continue };
        let (ours, theirs) = (table.categories(column)?, rows.categories(twin)?);
        is_checked = true;
        let differs =
            |(a, b): (&str, &str)| a != b && !a.parse::<f64>().is_ok_and(|a| b.parse() == Ok(a));
        let Some(row) = ours.iter().zip(theirs.iter()).position(differs) else { continue };
        let clash = format!(
            "{}: column {name:?} has {:?}, but {} has {:?}, so the rows may be in another order; to \
             match them by a column, give --id COLUMN",
            Origin::of_table(table).place(row),
            excerpt(ours.get(row)),
            data.origin.place(row),
            excerpt(theirs.get(row)),
        );
        // A data frame's index may have been reset.
        let names_rows =
            !table.is_unnamed(column) && ours.iter().collect::<HashSet<_>>().len() == ours.len();
        ensure!(!names_rows, clash);
        request.session.warn(clash);
    }
    if !is_checked && table.names().len() > 1 {
        request.session.note(format_args!(
            "{file}: the labels are taken in order; to match them by the rows' names, give --id COLUMN"
        ));
    }
    Ok(())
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
