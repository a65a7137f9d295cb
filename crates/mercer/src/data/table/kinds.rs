//! Learning what each feature of a training table holds.

use std::collections::HashSet;

use mercer_io::{Inferred, ReadError, Table};
use mercer_kernels::expression::Reading;

use super::{Roles, each_column, sparse};
use crate::data::error::{Problem, Result};
use crate::data::origin::{Origin, Place};
use crate::data::remark::Warning;
use crate::data::request::Request;
use crate::data::slips::twin_spellings;
use crate::schema::{Role, finished};
use crate::{Column, Examples, Input as Compared};

/// The features, and the role of each.
pub fn learn(
    table: &Table,
    roles: &Roles,
    request: &Request<'_>,
) -> Result<(Examples<'static>, Vec<Role>)> {
    let places = roles.features();
    if places.is_empty() {
        return Err(Place::file(table.name()).fault(Problem::NoColumnLeft));
    }
    let has_categories = places.iter().any(|at| roles.categorical.contains(at));
    if let Some(rows) = sparse::rows(table, &places, has_categories, request)? {
        return Ok((rows, vec![Role::Numbers; places.len()]));
    }
    let names: Vec<&str> = places.iter().map(|&at| table.names()[at].as_str()).collect();
    let is_only_lists =
        request.kernel.is_none() && matches!(places[..], [only] if spells_lists(table, only));
    let compares_strings = match request.compares() {
        Some(input) => input == Compared::Strings,
        None => !is_only_lists && matches!(places[..], [only] if is_strings(table, only, roles)),
    };
    let readings = request.kernel.map(|kernel| kernel.reads(&names)).transpose();
    let readings = readings.map_err(|error| Origin::of_table(table).locate(error))?;
    let is_alone = places.len() == 1;
    let compares_series = request.compares() == Some(Compared::Series);
    let may_be_series = request.may_be_series;
    let asked = |nth: usize, at: usize| match readings.as_ref().map(|all| all[nth]) {
        Some(Reading::Unread) => Some(Role::Unread),
        Some(Reading::Strings) => Some(Role::Strings),
        _ if compares_strings && is_alone => Some(Role::Strings),
        _ if roles.categorical.contains(&at) => Some(Role::Categorical),
        Some(Reading::Series) if is_text(table, at) => Some(Role::Series),
        Some(Reading::Numbers) if spells_lists(table, at) => Some(Role::Series),
        None if may_be_series && spells_lists(table, at) => Some(Role::Series),
        _ => (is_only_lists || (compares_series && is_alone)).then_some(Role::Series),
    };
    let text = if compares_strings { Role::Strings } else { Role::Categories };
    let read = each_column(table, &places, request, |nth, at| match asked(nth, at) {
        Some(role) => Ok((role, role.read(table, at)?)),
        None => infer(table, at, text),
    })?;
    let (features, columns): (Vec<Role>, Vec<Column>) = read.into_iter().unzip();
    for (&at, &role) in places.iter().zip(&features) {
        warn_of_text(table, at, role, request)?;
    }
    let examples = match is_alone && compares_strings && !table.has_header() {
        true => Examples::strings(table.strings(places[0])?.iter())?,
        false => Examples::table(names.into_iter().zip(columns))?,
    };
    Ok((examples, features))
}

/// As its cells suggest. Words are given the role `text`.
fn infer(table: &Table, at: usize, text: Role) -> Result<(Role, Column), ReadError> {
    let numbers = table.given_pattern(at).is_none().then(|| table.take_numbers(at));
    let inferred = match numbers.flatten() {
        Some(numbers) => Inferred::Numbers(numbers),
        None => table.infer(at)?,
    };
    let role = match inferred {
        Inferred::Numbers(values) | Inferred::Booleans(values) => {
            return Ok((Role::Numbers, finished(Column::numbers(values))));
        }
        Inferred::Dates => Role::Dates,
        Inferred::Series => Role::Series,
        Inferred::Text => text,
    };
    Ok((role, role.read(table, at)?))
}

fn warn_of_text(table: &Table, at: usize, role: Role, request: &Request<'_>) -> Result<()> {
    let name = &table.names()[at];
    let warn = |warning| request.host.remark(Place::file(table.name()).warning(warning));
    let is_guessed =
        role == Role::Categories || (role == Role::Strings && request.kernel.is_none());
    if is_guessed && let Some(doubt) = table.doubt_of_dates(at) {
        warn(Warning::UnclearDates { column: name.clone(), doubt });
    }
    // A piece has only some of the categories.
    if matches!(role, Role::Categories | Role::Categorical)
        && !table.is_piece()
        && let Some(twins) =
            twin_spellings(&format!("column {name:?}"), table.categories(at)?.iter())
    {
        warn(twins);
    }
    Ok(())
}

/// Whether the only feature is better compared as a string than encoded as a category.
fn is_strings(table: &Table, at: usize, roles: &Roles) -> bool {
    let is_likely = if table.has_header() { is_free_text(table, at) } else { is_text(table, at) };
    is_likely && !roles.categorical.contains(&at)
}

/// Whether most of a column's text is lists of numbers. Short ones that repeat, such as the range
/// `[0, 5]`, are categories.
fn spells_lists(table: &Table, at: usize) -> bool {
    const LONGEST_CATEGORY: usize = 10;
    let is_long = |cell: &str| {
        cell.split([',', ' ']).filter(|word| !word.is_empty()).count() > LONGEST_CATEGORY
    };
    is_text(table, at)
        && table.categories(at).is_ok_and(|cells| {
            are_lists(cells.iter()) && (cells.iter().any(is_long) || is_free_text(table, at))
        })
}

/// Whether most cells that are not blank are like `[0.5, 2]`, or as NumPy and PyTorch print that.
pub fn are_lists<'a>(cells: impl Iterator<Item = &'a str>) -> bool {
    let is_list = |cell: &str| {
        let Some((before, inside)) = cell.split_once('[') else { return false };
        let first = inside.trim_start_matches(['[', ' ']).split([',', ';', ' ', ']']).next();
        let is_number = |word: &str| word.parse::<f64>().is_ok() || word.starts_with("np.float");
        let is_closed = match before {
            "" => cell.ends_with(']'),
            _ => ["array(", "tensor("].contains(&before),
        };
        is_closed && first.is_some_and(is_number)
    };
    let votes =
        cells.filter(|cell| !cell.is_empty()).map(|cell| if is_list(cell) { 1 } else { -1 });
    votes.sum::<isize>() > 0
}

pub fn is_text(table: &Table, at: usize) -> bool {
    matches!(table.infer(at), Ok(Inferred::Text))
}

/// Whether a column is text that seldom repeats, and so is no set of categories.
pub fn is_free_text(table: &Table, at: usize) -> bool {
    is_text(table, at)
        && table.strings(at).is_ok_and(|cells| {
            let distinct = cells.iter().collect::<HashSet<_>>().len();
            2 * distinct > cells.len() && (distinct > 20 || distinct == cells.len())
        })
}
