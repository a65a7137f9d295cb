//! A matrix of similarities or distances, from a table or an array.

use std::collections::HashSet;

use anyhow::{Result, bail, ensure};
use mercer::Examples;
use mercer_io::{Inferred, Table};

use super::layout::Schema;
use super::table::Roles;
use super::{Data, Origin, Request};

/// The table may have a header, and one more column with the rows' names or labels.
pub fn of_table(table: &Table, request: &Request<'_>) -> Result<Data> {
    let (mut roles, mut origin) = (Roles::given(table, request)?, Origin::of_table(table));
    let width = roles.features().len();
    // This is the header that pandas writes by default, which could also be a row of distances.
    let counts_up =
        |&column: &usize| table.numbers(column).is_ok_and(|all| all[0] == column as f64);
    let is_one_longer = request.training.is_none() && table.rows() == width + 1;
    let top =
        usize::from(!table.has_header() && is_one_longer && roles.features().iter().all(counts_up));
    let rows = table.rows() - top;
    let needed = request.training.map_or(rows, |training| training.width);
    roles.id = roles.id.or(table.is_unnamed(0).then_some(0));
    if width == needed + 1 {
        assign_extra_column(table, &mut roles, request)?;
    }
    let features = roles.features();
    check_shape((rows, features.len()), &origin, request)?;
    if let Some(names) = roles.id.filter(|_| table.has_header() && request.training.is_none()) {
        let (down, across) =
            (table.strings(names)?, features.iter().map(|&at| table.names()[at].as_str()));
        let are_same = down.iter().collect::<HashSet<_>>() == across.clone().collect();
        ensure!(
            !are_same || down.iter().eq(across),
            "{}: the rows and the columns have the same names in different orders; put both in one order",
            origin.name,
        );
    }

    let mut values = vec![0.0; rows * needed];
    for (place, &column) in features.iter().enumerate() {
        for (row, &value) in table.numbers(column)?[top..].iter().enumerate() {
            if value.is_nan() {
                bail!(
                    "{}: column {:?} is missing, but a matrix can have no gaps",
                    origin.place(top + row),
                    table.names()[column],
                );
            }
            values[row * needed + place] = value;
        }
    }
    origin.lines.drain(..top.min(origin.lines.len()));
    let schema = Schema {
        label: roles.label.map(|column| table.names()[column].clone()),
        ..Schema::default()
    };
    let data = Data::new(Examples::dense(values, needed)?, request.layout(needed, schema), origin);
    roles.complete(data, table, request)
}

/// A column that could be part of a matrix of the wrong shape is never taken for names.
fn assign_extra_column(table: &Table, roles: &mut Roles, request: &Request<'_>) -> Result<()> {
    let column = roles.usual_label(table).unwrap_or(roles.features()[0]);
    let is_text = matches!(table.infer(column)?, Inferred::Text | Inferred::Dates);
    let cells = table.strings(column)?;
    let are_names = match is_text {
        true => cells.iter().collect::<HashSet<_>>().len() == cells.len(),
        false if cells.len() < 3 => false,
        false => [0, 1]
            .iter()
            .any(|&first| cells.iter().zip(first..).all(|(cell, at)| cell.parse() == Ok(at))),
    };
    let had_label = request.schema().is_some_and(|schema| schema.label.is_some());
    let may_be_label = request.may_infer_label() && roles.label.is_none();
    if may_be_label && (had_label || (!are_names && (is_text || request.training.is_none()))) {
        request.session.note(format_args!("{}: the label is column {column}", table.name()));
        roles.label = Some(column);
    } else if are_names || is_text {
        roles.id = Some(column);
    }
    Ok(())
}

pub fn check_shape(
    (rows, width): (usize, usize),
    origin: &Origin,
    request: &Request<'_>,
) -> Result<()> {
    let (name, needed) = (&origin.name, request.training.map_or(rows, |training| training.width));
    let remedy =
        if width > needed { "; name any other with --id, --label or --ignore" } else { "" };
    ensure!(
        width == needed,
        "{name}: a precomputed kernel needs a column for each of the {needed} training rows, but the matrix has {width}{remedy}",
    );
    Ok(())
}
