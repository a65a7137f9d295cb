//! `--labels FILE`

use std::collections::{HashMap, HashSet};
use std::path::Path;

use mercer_io::libsvm::Labelling;
use mercer_io::{Dialect, Format, Table, excerpt, fasta};

use super::Data;
use super::error::{Clash, Problem, Result};
use super::origin::{Origin, Place};
use super::remark::{Note, Warning};
use super::request::Request;
use super::table::USUAL_LABELS;
use super::target::Target;
use crate::Class;
use crate::schema::names;

/// A label for each row of `data`: in order, or by name if both files name their rows. The rows
/// came from a file of this `format`.
pub fn read(path: &Path, data: &Data, format: Format, request: &Request<'_>) -> Result<Target> {
    let table = read_table(path, data, format, request)?;
    request.pass_on_remarks(&table);
    let (name, width) = (table.name(), table.names().len());
    let called = |wanted: &str| called(&table, wanted);
    let (labels, target) = if request.labelling() == Labelling::Lists {
        indicators(&table, data)?
    } else {
        let label = match USUAL_LABELS.into_iter().find_map(called) {
            Some(label) => label,
            None => choose_label(&table, data, request)?,
        };
        (vec![label], Target::of_column(&table, label, false, request)?)
    };
    let others = Vec::from_iter((0..width).filter(|at| labels.binary_search(at).is_err()));
    if let Some(ids) = &data.ids {
        let named = others.iter().copied().filter(|&column| !table.is_unnamed(column));
        let mut keys = [&ids.name, "id"].into_iter().filter_map(called).chain(named);
        if let Some(key) = keys.find(|column| others.contains(column)) {
            return by_name(&table, key, target, &ids.values, &data.origin);
        }
    }
    let (count, rows) = (table.rows(), data.examples.len());
    if count != rows {
        let data = data.origin.name.clone();
        let lost_header = table.has_header() && count + 1 == rows;
        let problem = Problem::LabelCount { count, rows, data, lost_header };
        return Err(Place::file(name).fault(problem));
    }
    check_order(&table, &others, data, request)?;
    Ok(target)
}

/// Of the flags for the data's text, only those about its values hold here too.
fn read_table(path: &Path, data: &Data, format: Format, request: &Request<'_>) -> Result<Table> {
    let input = request.host.file(path)?.encoding(request.options.encoding);
    let given = &request.options.dialect;
    let id = data.ids.as_ref().map(|ids| ids.name.as_str());
    let mut dialect = Dialect {
        decimal: given.decimal,
        markers: request.markers(),
        expected_names: USUAL_LABELS.into_iter().chain(id).map(String::from).collect(),
        may_be_strings: true,
        keeps_every_row: true,
        is_shared: given.is_shared,
        ..Dialect::default()
    };
    if format != Format::Xlsx {
        dialect.sheet.clone_from(&given.sheet);
        dialect.test_sheet.clone_from(&given.test_sheet);
    }
    let mut table = match input.format()? {
        Format::Npy => input.npy()?.table()?,
        Format::Parquet => request.host.parquet(input)?,
        Format::Arff => input.arff(&dialect.markers)?.table,
        Format::Xlsx => request.host.threads()?.install(|| input.xlsx(&dialect)?.table())?,
        _ => request.host.threads()?.install(|| input.delimited(&dialect)?.table())?,
    };
    table.set_markers(dialect.markers);
    Ok(table)
}

fn called(table: &Table, wanted: &str) -> Option<usize> {
    names::find_one(table.names(), wanted).filter(|_| table.has_header())
}

/// The columns that are neither an id nor in the data too.
fn free_columns(table: &Table, data: &Data) -> Vec<usize> {
    let names = table.names();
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
    (0..names.len()).filter(is_free).collect()
}

/// The columns of 0 and 1, and the labels that they stand for. Those with no header are numbered.
fn indicators(table: &Table, data: &Data) -> Result<(Vec<usize>, Target)> {
    let columns = match table.has_header() {
        true => free_columns(table, data),
        // A name such as `1` is in every column.
        false => {
            let is_flag = |number: &f64| [0.0, 1.0].contains(number) || number.is_nan();
            let has_flags = table.numbers(0).is_ok_and(|all| all.iter().all(is_flag));
            Vec::from_iter(usize::from(data.ids.is_some() && !has_flags)..table.names().len())
        }
    };
    let origin = Origin::of_table(table);
    let [first, _, ..] = columns[..] else { return Err(origin.fault(Problem::NoIndicators)) };
    let name = |(number, &at): (i64, &usize)| match table.has_header() {
        true => Class::from(table.names()[at].as_str()),
        false => Class::from(number),
    };
    let names = (0..).zip(&columns).map(name).collect();
    let target = Target::of_columns(table, first, &columns[1..])?.into_sets(names, &origin)?;
    Ok((columns, target))
}

/// The only free column, or else the last of two.
fn choose_label(table: &Table, data: &Data, request: &Request<'_>) -> Result<usize> {
    let (file, names) = (Place::file(table.name()), table.names());
    if names.len() == 1 {
        return Ok(0);
    }
    let label = match (names.len(), &free_columns(table, data)[..]) {
        (_, &[only]) => only,
        (2, _) => 1,
        (width, _) => return Err(file.fault(Problem::UnclearLabel(width))),
    };
    request.host.remark(file.note(Note::LabelInFile(names[label].clone())));
    Ok(label)
}

/// Before labels are taken in order, any column that both files have must agree.
fn check_order(table: &Table, others: &[usize], data: &Data, request: &Request<'_>) -> Result<()> {
    let mut is_checked = false;
    for &column in others {
        let Some(rows) = &data.table else { break };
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
    if !is_checked && !others.is_empty() {
        request.host.remark(Place::file(table.name()).note(Note::LabelsInOrder));
    }
    Ok(())
}

/// The labels of the rows that have these `ids`.
fn by_name(
    table: &Table,
    key: usize,
    target: Target,
    ids: &[String],
    data: &Origin,
) -> Result<Target> {
    let (keys, mut rows) = (table.strings(key)?, HashMap::new());
    let label =
        |row: usize| (target.values[row].to_bits(), target.sets.as_ref().map(|all| &all[row]));
    for (row, key) in keys.iter().enumerate() {
        let key = key.strip_prefix('>').unwrap_or(key);
        if rows.insert(key, row).is_some_and(|earlier| label(earlier) != label(row)) {
            return Err(Origin::of_table(table).place(row).fault(Problem::TwoLabels(key.into())));
        }
    }
    let find = |(row, id): (usize, &String)| {
        let found = rows.get(id.as_str()).or_else(|| rows.get(fasta::identifier(id)));
        found.copied().ok_or_else(|| {
            data.place(row).fault(Problem::NoLabelFor { file: table.name().into(), id: id.clone() })
        })
    };
    let rows = ids.iter().enumerate().map(find).collect::<Result<Vec<_>>>()?;
    let values = rows.iter().map(|&row| target.values[row]).collect();
    let sets = target.sets.as_ref().map(|all| rows.iter().map(|&row| all[row].clone()).collect());
    Ok(Target { values, sets, ..target })
}
