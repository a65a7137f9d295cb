//! `--labels FILE`

use std::collections::{HashMap, HashSet};
use std::path::Path;

use mercer_io::{Dialect, Format, Table, excerpt, fasta};

use super::Data;
use super::error::{Clash, Problem, Result};
use super::origin::{Origin, Place};
use super::remark::{Note, Warning};
use super::request::Request;
use super::table::USUAL_LABELS;
use super::target::Target;
use crate::schema::names;

/// A label for each row of `data`: in order, or by name if both files name their rows.
pub fn read(path: &Path, data: &Data, request: &Request<'_>) -> Result<Target> {
    let input = request.host.file(path)?.encoding(request.options.encoding);
    let Dialect { decimal, markers, .. } = request.dialect();
    let id = data.ids.as_ref().map(|ids| ids.name.as_str());
    let expected_names = USUAL_LABELS.into_iter().chain(id).map(String::from).collect();
    let dialect = Dialect {
        decimal,
        markers,
        expected_names,
        may_be_strings: true,
        keeps_every_row: true,
        ..Dialect::default()
    };
    let mut table = match input.format()? {
        Format::Npy => input.npy()?.table()?,
        Format::Parquet => request.host.parquet(input)?,
        Format::Arff => input.arff(&dialect.markers)?.table,
        Format::Xlsx => request.host.threads()?.install(|| input.xlsx(&dialect)?.table())?,
        _ => request.host.threads()?.install(|| input.delimited(&dialect)?.table())?,
    };
    table.markers = dialect.markers;
    request.pass_on_remarks(&table);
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
    let (count, rows) = (table.rows(), data.examples.len());
    if count != rows {
        let (data, lost_header) =
            (data.origin.name.clone(), table.has_header() && count + 1 == rows);
        return Err(Place::file(name).fault(Problem::LabelCount {
            count,
            rows,
            data,
            lost_header,
        }));
    }
    check_order(&table, label, data, request)?;
    Ok(target)
}

fn called(table: &Table, wanted: &str) -> Option<usize> {
    names::find_one(table.names(), wanted).filter(|_| table.has_header())
}

/// The only column that is neither an id nor in the data too, or else the last of two.
fn choose_label(table: &Table, data: &Data, request: &Request<'_>) -> Result<usize> {
    let (file, names) = (Place::file(table.name()), table.names());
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
    let is_free = |&column: &usize| {
        !table.is_unnamed(column) && !table.is_index(column) && !is_id(column) && !is_shared(column)
    };
    let label = match (names.len(), &Vec::from_iter((0..names.len()).filter(is_free).take(2))[..]) {
        (1, _) => return Ok(0),
        (_, &[only]) => only,
        (2, _) => 1,
        (width, _) => return Err(file.fault(Problem::UnclearLabel(width))),
    };
    request.host.remark(file.note(Note::LabelInFile(names[label].clone())));
    Ok(label)
}

/// Before labels are taken in order, any column that both files have must agree.
fn check_order(table: &Table, label: usize, data: &Data, request: &Request<'_>) -> Result<()> {
    let mut is_checked = false;
    let others = (0..table.names().len()).filter(|&column| column != label);
    for (column, rows) in others.zip(data.table.iter().cycle()) {
        let name = &table.names()[column];
        let Some(twin) = called(rows, name) else { continue };
        let (ours, theirs) = (table.categories(column)?, rows.categories(twin)?);
        is_checked = true;
        let differs =
            |(a, b): (&str, &str)| a != b && !a.parse::<f64>().is_ok_and(|a| b.parse() == Ok(a));
        let Some(row) = ours.iter().zip(theirs.iter()).position(differs) else { continue };
        let place = Origin::of_table(table).place(row);
        let clash = Clash {
            column: name.clone(),
            cell: excerpt(ours.get(row)),
            other: data.origin.place(row),
            other_cell: excerpt(theirs.get(row)),
        };
        // A data frame's index may have been reset.
        let names_rows =
            !table.is_unnamed(column) && ours.iter().collect::<HashSet<_>>().len() == ours.len();
        if names_rows {
            return Err(place.fault(Problem::OutOfOrder(clash)));
        }
        request.host.remark(place.warning(Warning::OutOfOrder(clash)));
    }
    if !is_checked && table.names().len() > 1 {
        request.host.remark(Place::file(table.name()).note(Note::LabelsInOrder));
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
        if labels.insert(key, label).is_some_and(|earlier| earlier.to_bits() != label.to_bits()) {
            return Err(Origin::of_table(table).place(row).fault(Problem::TwoLabels(key.into())));
        }
    }
    let label = |(row, id): (usize, &String)| {
        let found = labels.get(id.as_str()).or_else(|| labels.get(fasta::identifier(id)));
        found.copied().ok_or_else(|| {
            data.place(row).fault(Problem::NoLabelFor { file: table.name().into(), id: id.clone() })
        })
    };
    ids.iter().enumerate().map(label).collect()
}
