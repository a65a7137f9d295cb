//! Finding, in a new table, the columns that a model was trained on.

use mercer_io::Table;

use super::Roles;
use crate::Input as Compared;
use crate::data::error::{Problem, Result};
use crate::data::origin::Place;
use crate::data::request::Request;
use crate::schema::{Format, Layout};

/// Where each of the model's columns is. It also finds the label, if the table has it.
pub fn places(
    table: &Table,
    roles: &mut Roles,
    training: &Layout,
    request: &Request<'_>,
) -> Result<Vec<usize>> {
    let schema = &training.schema;
    let needed = training.needed_names().len();
    if needed == 0 {
        let width = match request.compares() {
            Some(Compared::Series) => None,
            Some(Compared::Strings) => Some(1),
            _ => Some(training.width),
        };
        return by_position(table, roles, width, request);
    }
    let is_chosen = roles.id.is_some() || !roles.ignored.is_empty() || roles.label.is_some();
    let may_follow_training = !is_chosen || roles.features().len() != needed;
    let found = match training.trained_names(table.names().len()) {
        _ if table.has_header() && (schema.has_header || schema.format.is_none()) => {
            training.find(table.names())
        }
        // With no names to go by, the columns are the training file's.
        Some(names) if may_follow_training => training.find(&names),
        _ => return by_position(table, roles, Some(needed), request),
    };
    let (places, label) =
        found.map_err(|absent| Place::file(table.name()).fault(Problem::Absent(absent)))?;
    if roles.label.is_none() && request.may_infer_label() {
        roles.label = match schema.format {
            // The labels came apart from the training rows.
            None | Some(Format::Frame) => {
                roles.usual_label(table).filter(|at| !places.contains(at))
            }
            _ => label,
        };
    }
    Ok(places)
}

/// `needed` is `None` for a kernel that takes any number of columns.
fn by_position(
    table: &Table,
    roles: &mut Roles,
    needed: Option<usize>,
    request: &Request<'_>,
) -> Result<Vec<usize>> {
    let has_one_more = needed.is_some_and(|needed| roles.features().len() == needed + 1);
    if roles.label.is_none() && request.may_infer_label() && (has_one_more || needed.is_none()) {
        roles.infer_label(table, has_one_more, request);
    }
    let places = roles.features();
    if let Some(needed) = needed.filter(|&needed| needed != places.len()) {
        let problem = Problem::ColumnCount { needed, found: places.len() };
        return Err(Place::file(table.name()).fault(problem));
    }
    Ok(places)
}
