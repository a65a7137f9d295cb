//! A table as examples. Only the columns that are used get a type, so a fault in another is harmless.

mod matching;
mod roles;

use std::collections::HashSet;

use anyhow::{Result, ensure};
use mercer::internal::Reading;
use mercer::{Column, ColumnKind, Examples, Input as Compared};
use mercer_io::{Delimiter, Inferred, Table, Texts};
use rayon::prelude::*;

pub use roles::{Roles, USUAL_LABELS};

use super::layout::Schema;
use super::slips::warn_of_spellings;
use super::{Data, Layout, Origin, Request};

/// How to read a column.
#[derive(Clone, Copy, PartialEq)]
enum As {
    Numbers,
    Dates,
    Categories,
    Strings,
    Series,
    /// As its cells suggest. Text is categories, unless the kernel compares strings.
    Inferred {
        has_strings: bool,
    },
    /// Its cells are not looked at. It is there so that a kernel can count columns.
    Placeholder,
}

pub fn read(table: &Table, delimiter: Option<Delimiter>, request: &Request<'_>) -> Result<Data> {
    let is_tabbed = delimiter == Some(Delimiter::Tab);
    let mut roles = Roles::given(table, request)?;
    let (examples, mut schema) = match request.training {
        Some(training) => {
            let places = matching::places(table, is_tabbed, &mut roles, training, request)?;
            (new_examples(table, &places, training, request)?, Schema::default())
        }
        None => {
            if roles.label.is_none() && request.may_infer_label() {
                roles.infer_label(table, is_tabbed, request.needs_label, request);
            }
            training_examples(table, &roles, request)?
        }
    };
    schema.delimiter = delimiter.filter(|_| schema.unnamed.is_some()).map(|it| it.name().into());
    let layout = request.layout(examples.width(), schema);
    roles.complete(Data::new(examples, layout, Origin::of_table(table)), table, request)
}

fn training_examples(
    table: &Table,
    roles: &Roles,
    request: &Request<'_>,
) -> Result<(Examples<'static>, Schema)> {
    let (places, file) = (roles.features(), table.name());
    ensure!(
        !places.is_empty(),
        "{file}: the rows have no features, since every column has another role"
    );
    let name = |column: usize| table.names()[column].clone();
    let names: Vec<String> = places.iter().copied().map(name).collect();
    let compares_strings = match request.compares() {
        Some(input) => input == Compared::Strings,
        None => matches!(places[..], [only] if is_strings(table, only, roles)),
    };
    let readings = request.kernel.map(|kernel| kernel.reads(&names)).transpose();
    let readings = readings.map_err(|error| Origin::of_table(table).locate(error))?;
    let way = |(at, column): (usize, &usize)| match readings.as_ref().map(|all| all[at]) {
        Some(Reading::Unread) => As::Placeholder,
        Some(Reading::Strings) => As::Strings,
        _ if compares_strings && places.len() == 1 => As::Strings,
        _ if roles.categorical.contains(column) => As::Categories,
        Some(Reading::Series) if matches!(table.infer(*column), Ok(Inferred::Text)) => As::Series,
        _ if request.compares() == Some(Compared::Series) && places.len() == 1 => As::Series,
        _ => As::Inferred { has_strings: compares_strings },
    };
    let ways: Vec<As> = places.iter().enumerate().map(way).collect();
    let columns = columns(table, &places, &ways, request)?;
    for ((&at, column), way) in places.iter().zip(&columns).zip(&ways) {
        if column.kind() == ColumnKind::Strings {
            warn_of_text(table, at, *way, request)?;
        }
    }
    let is_sequence = |column: &&Column| {
        ways == [As::Strings] || (places.len() == 1 && column.kind() == ColumnKind::Series)
    };
    let is_list = ways == [As::Strings] && compares_strings && !table.has_header();
    let is_inferred = |pair: &(&usize, &As)| matches!(pair.1, As::Inferred { .. });
    let inferred = places.iter().zip(&ways).filter(is_inferred).map(|pair| *pair.0);
    let compared = places.iter().zip(&ways).filter(|pair| *pair.1 == As::Strings);
    let schema = Schema {
        index: roles.index.iter().copied().map(name).collect(),
        dates: inferred.filter(|&at| table.has_dates(at)).map(name).collect(),
        strings: compared.map(|pair| name(*pair.0)).collect(),
        unnamed: is_list.then(|| name(places[0])),
        names: table.names().into(),
        has_header: table.has_header(),
        label: roles.label.map(name),
        weight: roles.weight.map(name),
        id: roles.id.map(name),
        sequences: columns.first().filter(is_sequence).map(Column::kind),
        ..Schema::default()
    };
    let examples = match is_list {
        true => Examples::strings(table.strings(places[0])?.iter())?,
        false => Examples::table(names.into_iter().zip(columns))?,
    };
    Ok((examples, schema))
}

fn warn_of_text(table: &Table, column: usize, way: As, request: &Request<'_>) -> Result<()> {
    let what = format!("{}: column {:?}", table.name(), table.names()[column]);
    let is_asked = way == As::Categories || (way == As::Strings && request.kernel.is_some());
    if !is_asked && table.has_unclear_dates(column) {
        request.session.warn(format_args!(
            "{what} looks like dates, but is read as text; to have it read as time, save its dates \
             like 2024-01-31"
        ));
    }
    if matches!(way, As::Categories | As::Inferred { has_strings: false }) {
        warn_of_spellings(&what, table.categories(column)?.iter(), request.session);
    }
    Ok(())
}

/// Whether the only feature is better compared as a string than encoded as a category.
fn is_strings(table: &Table, column: usize, roles: &Roles) -> bool {
    let is_text = || matches!(table.infer(column), Ok(Inferred::Text));
    let is_likely = if table.has_header() { roles::is_free_text(table, column) } else { is_text() };
    is_likely && !roles.categorical.contains(&column)
}

fn new_examples(
    table: &Table,
    places: &[usize],
    training: &Layout,
    request: &Request<'_>,
) -> Result<Examples<'static>> {
    if training.columns.is_empty() {
        return unnamed_examples(table, places, request);
    }
    let names = training.needed_names();
    let readings = request.kernel.and_then(|kernel| kernel.reads(&names).ok());
    let is_compared = |at: usize| {
        request.compares() == Some(Compared::Strings)
            || readings.as_ref().is_some_and(|all| all[at] == Reading::Strings)
    };
    let dates: HashSet<&String> =
        request.schema().iter().flat_map(|schema| &schema.dates).collect();
    let way = |(at, (name, kind)): (usize, &(String, ColumnKind))| match kind {
        ColumnKind::Strings if is_compared(at) => As::Strings,
        ColumnKind::Strings => As::Categories,
        ColumnKind::Series => As::Series,
        _ if dates.contains(name) => As::Dates,
        _ => As::Numbers,
    };
    let ways: Vec<As> = training.columns.iter().enumerate().map(way).collect();
    Ok(Examples::table(names.into_iter().zip(columns(table, places, &ways, request)?))?)
}

/// For a model that knows its input only as strings, series or rows of numbers.
fn unnamed_examples(
    table: &Table,
    places: &[usize],
    request: &Request<'_>,
) -> Result<Examples<'static>> {
    match (request.compares(), places) {
        (Some(Compared::Strings), &[only]) => {
            return Ok(Examples::strings(table.strings(only)?.iter())?);
        }
        (Some(Compared::Series), &[only]) => return Ok(Examples::series(table.series(only)?)?),
        _ => {}
    }
    let mut values = vec![0.0; table.rows() * places.len()];
    for (at, &column) in places.iter().enumerate() {
        for (row, number) in table.numbers(column)?.into_iter().enumerate() {
            ensure!(
                !number.is_nan(),
                "{}: column {:?} is missing, and the model has no value to put there",
                Origin::of_table(table).place(row),
                table.names()[column],
            );
            values[row * places.len() + at] = number;
        }
    }
    Ok(Examples::dense(values, places.len())?)
}

fn columns(
    table: &Table,
    places: &[usize],
    ways: &[As],
    request: &Request<'_>,
) -> Result<Vec<Column>> {
    let each = || places.par_iter().zip(ways).map(|(&at, &way)| column(table, at, way)).collect();
    // All are read before any error is given, so that it is always the first column's.
    let columns: Vec<Result<Column>> = request.session.pool()?.install(each);
    columns.into_iter().collect()
}

fn column(table: &Table, at: usize, way: As) -> Result<Column> {
    if matches!(way, As::Numbers | As::Inferred { .. })
        && let Some(numbers) = table.take_numbers(at)
    {
        return Ok(Column::numbers(numbers)?);
    }
    // The library knows the usual marks of a missing value.
    let are_plain = |cells: &Texts| table.markers.missing.is_empty() && cells.joined().is_ascii();
    Ok(match way {
        As::Categories if are_plain(&*table.strings(at)?) => column(table, at, As::Strings)?,
        As::Numbers => Column::numbers(table.numbers(at)?)?,
        As::Dates => Column::numbers(table.dates(at)?)?,
        As::Categories => Column::strings(table.categories(at)?.iter())?,
        As::Strings => Column::strings(table.strings(at)?.iter())?,
        As::Series => Column::series(table.series(at)?)?,
        As::Placeholder => Column::numbers(vec![0.0; table.rows()])?,
        As::Inferred { has_strings } => match table.infer(at)? {
            Inferred::Numbers(values) | Inferred::Booleans(values) => Column::numbers(values)?,
            Inferred::Dates => column(table, at, As::Dates)?,
            Inferred::Series => column(table, at, As::Series)?,
            Inferred::Text => {
                column(table, at, if has_strings { As::Strings } else { As::Categories })?
            }
        },
    })
}
