//! A matrix of similarities or distances, from a table or an array.

use std::collections::HashSet;

use mercer_io::{Inferred, Table};

use super::Data;
use super::error::{Problem, Result};
use super::origin::{Origin, Place};
use super::remark::Note;
use super::request::Request;
use super::table::{Roles, complete_rows};
use crate::Examples;
use crate::schema::{Layout, Role, Schema};

/// The table may have a header, and one more column with the rows' names or labels.
pub fn of_table(table: &Table, mut schema: Schema, request: &Request<'_>) -> Result<Data> {
    let mut roles = Roles::given(table, &schema, request)?;
    let mut origin = Origin::of_table(table);
    let width = roles.features().len();
    // This is the header that pandas writes by default, which could also be a row of distances.
    let counts_up =
        |&column: &usize| table.numbers(column).is_ok_and(|all| all[0] == column as f64);
    let is_one_longer = request.training.is_none() && table.rows() == width + 1;
    // Labels, names or weights would be left with a row too many.
    let may_be_header = !table.has_header() && !roles.describes_rows();
    let top = usize::from(may_be_header && is_one_longer && roles.features().iter().all(counts_up));
    let rows = table.rows() - top;
    let needed = request.training.map_or(rows, |training| training.width);
    roles.id = roles.id.or((0..table.names().len()).find(|&at| table.is_index(at)));
    if width == needed + 1 {
        assign_extra_column(table, &mut roles, request)?;
    }
    let features = roles.features();
    check_shape(rows, features.len(), &origin, request)?;
    if let Some(names) = roles.id.filter(|_| table.has_header() && request.training.is_none()) {
        let down = table.strings(names)?;
        let across = features.iter().map(|&at| table.names()[at].as_str());
        let are_same = down.iter().collect::<HashSet<_>>() == across.clone().collect();
        if are_same && !down.iter().eq(across) {
            return Err(origin.fault(Problem::MatrixOrder));
        }
    }

    let mut values = complete_rows(table, &features, Problem::MatrixGap)?;
    values.drain(..top * needed);
    origin.lines.drain(..top.min(origin.lines.len()));
    schema.columns.extend(roles.label.map(|at| (table.names()[at].clone(), Role::Label)));
    let data = Data::new(Examples::dense(values, needed)?, Layout::new(schema, needed), origin);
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
    let had_label = request.schema().is_some_and(|schema| schema.label().is_some());
    let may_be_label = request.may_infer_label() && roles.label.is_none();
    if may_be_label && (had_label || (!are_names && (is_text || request.training.is_none()))) {
        request.host.remark(Place::file(table.name()).note(Note::LabelBesideMatrix(column)));
        roles.label = Some(column);
    } else if are_names || is_text {
        roles.id = Some(column);
    }
    Ok(())
}

pub fn check_shape(
    rows: usize,
    found: usize,
    origin: &Origin,
    request: &Request<'_>,
) -> Result<()> {
    let needed = request.training.map_or(rows, |training| training.width);
    let may_name_others = found > needed;
    match found == needed {
        true => Ok(()),
        false => Err(origin.fault(Problem::MatrixWidth { needed, found, may_name_others })),
    }
}
