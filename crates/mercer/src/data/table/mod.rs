//! A table as examples. Only the columns that are used get a type, so a fault in another is harmless.

mod kinds;
mod matching;
mod roles;
mod sparse;
mod spread;

use mercer_io::{Precision, ReadError, Table};
use mercer_kernels::examples::Cells;
use rayon::prelude::*;

pub use kinds::are_lists;
pub use roles::{Roles, USUAL_LABELS, position, words};

use super::error::{Problem, Result};
use super::origin::{Origin, Place};
use super::remark::Warning;
use super::request::Request;
use super::{Data, dates};
use crate::schema::{Layout, Role, Schema, series_of};
use crate::{Examples, Input as Compared};

/// Fewer cells than this do not repay starting threads.
const WORTH_THREADS: usize = 100_000;

/// The `schema` has all that is known but the columns.
pub fn read(table: &Table, mut schema: Schema, request: &Request<'_>) -> Result<Data> {
    let mut roles = Roles::given(table, &schema, request)?;
    let examples = match request.training {
        Some(training) => {
            let places = matching::places(table, &mut roles, training, request)?;
            new_examples(table, &places, training, request)?
        }
        None => {
            if roles.label.is_none() && request.may_infer_label() {
                roles.infer_label(table, request.needs_label, request);
            }
            let (examples, features) = kinds::learn(table, &roles, request)?;
            schema.columns = roles.of_columns(table, features);
            schema.date_patterns = dates::patterns(table, &schema);
            examples
        }
    };
    warn_of_codes_in_lists(table, &examples, request);
    let layout = Layout::new(schema, examples.width());
    roles.complete(Data::new(examples, layout, Origin::of_table(table)), table, request)
}

/// Lists keep their numbers, since 0 or −1 may mark a gap in one column and be a value in a series.
fn warn_of_codes_in_lists(table: &Table, examples: &Examples<'_>, request: &Request<'_>) {
    let codes = request.markers().codes(table.decimal()).into_iter();
    let codes = Vec::from_iter(codes.flat_map(|code| [code, Precision::Single.round(code)]));
    let Some(features) = examples.as_table().filter(|_| !codes.is_empty()) else { return };
    for (name, column) in features.names().iter().zip(features.columns()) {
        if let Cells::Series(lists) = column.cells()
            && lists.values().iter().any(|value| codes.contains(value))
        {
            let warning = Warning::CodeInList(name.clone());
            request.host.remark(Place::file(table.name()).warning(warning));
        }
    }
}

fn new_examples(
    table: &Table,
    places: &[usize],
    training: &Layout,
    request: &Request<'_>,
) -> Result<Examples<'static>> {
    if !training.schema.list_lengths.is_empty() {
        return spread::rows(table, places, training);
    }
    if let Some(rows) = sparse::rows(table, places, !training.columns.is_empty(), request)? {
        return Ok(rows);
    } else if training.columns.is_empty() {
        return unnamed_examples(table, places, request);
    }
    let columns = each_column(table, places, request, |nth, at| training.read(nth, table, at))?;
    for ((name, role), &at) in training.columns.iter().zip(places) {
        if *role == Role::Numbers && training.is_described() && table.has_typed_dates(at) {
            let warning = Warning::DatesForNumbers(name.clone());
            request.host.remark(Place::file(table.name()).warning(warning));
        }
    }
    Ok(Examples::table(training.needed_names().into_iter().zip(columns))?)
}

/// For a model that knows its input only as strings, series or rows of numbers.
fn unnamed_examples(
    table: &Table,
    places: &[usize],
    request: &Request<'_>,
) -> Result<Examples<'static>> {
    match (request.compares(), places) {
        (Some(Compared::Strings), &[only]) => Ok(Examples::strings(table.strings(only)?.iter())?),
        (Some(Compared::Series), &[only]) => Ok(series_of(table, only)?.into()),
        _ => Ok(Examples::dense(complete_rows(table, places, Problem::Unfillable)?, places.len())?),
    }
}

/// The numbers of some columns, row by row. A missing one is the `gap` of its column's name.
pub fn complete_rows(
    table: &Table,
    places: &[usize],
    gap: fn(String) -> Problem,
) -> Result<Vec<f64>> {
    let mut values = vec![0.0; table.rows() * places.len()];
    for (nth, &at) in places.iter().enumerate() {
        for (row, number) in table.numbers(at)?.into_iter().enumerate() {
            if number.is_nan() {
                let problem = gap(table.names()[at].clone());
                return Err(Origin::of_table(table).place(row).fault(problem));
            }
            values[row * places.len() + nth] = number;
        }
    }
    Ok(values)
}

/// Reads the columns at `places`. `read` is given a column's turn among those, and its place.
fn each_column<T: Send>(
    table: &Table,
    places: &[usize],
    request: &Request<'_>,
    read: impl Fn(usize, usize) -> Result<T, ReadError> + Sync,
) -> Result<Vec<T>> {
    let read = |(nth, &at): (usize, &usize)| read(nth, at);
    // Text takes far longer than numbers, so each column is a task of its own.
    let tasks = places.par_iter().with_max_len(1);
    let is_small = table.rows() * places.len() < WORTH_THREADS;
    // All are read before any error is given, so that it is always the first column's.
    let columns: Vec<Result<T, ReadError>> = match is_small && table.lines().is_empty() {
        true => places.iter().enumerate().map(read).collect(),
        false => request.host.threads()?.install(|| tasks.enumerate().map(read).collect()),
    };
    Ok(columns.into_iter().collect::<Result<_, _>>()?)
}
