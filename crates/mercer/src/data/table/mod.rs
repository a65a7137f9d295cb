//! A table as examples. Only the columns that are used get a type, so a fault in another is harmless.

mod kinds;
mod matching;
mod roles;
mod sparse;
mod spread;

use mercer_io::{ReadError, Table};
use rayon::prelude::*;

pub use kinds::are_lists;
pub use roles::{Roles, USUAL_LABELS, position, words};

use super::error::{Problem, Result};
use super::origin::Origin;
use super::request::Request;
use super::{Data, dates};
use crate::schema::{Layout, Schema, series_of};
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
    let layout = Layout::new(schema, examples.width());
    roles.complete(Data::new(examples, layout, Origin::of_table(table)), table, request)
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
