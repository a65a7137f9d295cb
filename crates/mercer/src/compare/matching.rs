//! Matching two tables' columns by name, and joining each pair into one.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use mercer_io::{Shortest, is_code};
use mercer_kernels::Job;
use mercer_kernels::examples::{Cells, Table};

use super::fate::{Fate, Shared};
use super::pool::Drawn;
use super::precision;
use crate::prepare::categories;
use crate::schema::names;
use crate::{Column, ColumnKind, Error, Kernel, Result};

/// Beside words, more different numbers than this are a quantity, and count as one category.
const MOST_CODES: usize = 50;
/// The latest of some dates lies here if they are seconds since 1970, and not if they are days written
/// as 20240131, a spreadsheet's serial numbers or milliseconds.
const LATEST_SECONDS: Range<f64> = 1e8..1e10;

#[derive(Default)]
pub struct Remarks {
    /// Each column's name, and why.
    pub left_out: Vec<(String, String)>,
    pub warnings: Vec<String>,
}

/// The drawn rows of the first table and then of the second, in the columns that are compared.
pub fn join(
    tables: &[Table; 2],
    drawn: &Drawn<'_, '_>,
    kernel: &Kernel,
    job: &Job<'_>,
) -> Result<(Table, Remarks)> {
    let mut remarks = Remarks::default();
    let shared = shared_columns(tables, drawn, kernel, &mut remarks)?;
    let is_alone = shared.len() == 1;
    let fates = job.map(&shared, |column| Ok(column.fate(kernel, is_alone, drawn.names)))?;
    let has_others = fates.iter().any(|fate| matches!(fate, Fate::Compared(_)));
    let (mut names, mut columns) = (Vec::new(), Vec::new());
    for (Shared { name, pooled, .. }, fate) in shared.into_iter().zip(fates) {
        let column = match fate {
            Fate::Compared(column) => column,
            Fate::Trivial(_) if !has_others => pooled,
            Fate::Trivial(reason) | Fate::LeftOut(reason) => {
                remarks.left_out.push((name.into(), reason));
                continue;
            }
        };
        names.push(name.into());
        columns.push(column);
    }
    if columns.is_empty() {
        let reasons = remarks.left_out.iter().map(|(name, reason)| format!("{name:?} ({reason})"));
        let left_out = names::listed(reasons);
        return Err(Error::Data(match left_out.is_empty() {
            true => format!("the kernel {kernel} reads none of the columns"),
            false => format!("no column is left to compare: {left_out}"),
        }));
    }
    Ok((Table::new(names, columns)?, remarks))
}

fn shared_columns<'t>(
    tables: &'t [Table; 2],
    drawn: &Drawn<'_, '_>,
    kernel: &Kernel,
    remarks: &mut Remarks,
) -> Result<Vec<Shared<'t>>> {
    let ([first, second], samples) = (tables, drawn.names);
    let wanted = Vec::from_iter(first.names().iter().map(String::as_str));
    let places = names::find(second.names(), &wanted);
    if places.iter().all(Option::is_none) {
        let lists = [first, second].map(|table| names::listed(table.names()));
        return Err(Error::Data(format!(
            "no column is in both: {} has {}, and {} has {}",
            samples[0], lists[0], samples[1], lists[1]
        )));
    }
    let readers = kernel.resolved(&wanted, wanted.len())?.1;
    let parts = [first.select(&drawn.rows[0]), second.select(&drawn.rows[1])];
    let mut shared = Vec::new();
    for (at, (&name, readers)) in wanted.iter().zip(readers).enumerate() {
        let found = places[at].ok_or_else(|| format!("only {} has it", samples[0]));
        let column = found.and_then(|other| {
            let cells = [&parts[0].columns()[at], &parts[1].columns()[other]];
            let holds = |side: usize| format!("{} in {}", contents(cells[side]), samples[side]);
            let clash = format!("holds {} and {}", holds(0), holds(1));
            let pooled = pooled(cells, readers.strings).ok_or_else(|| format!("it {clash}"))?;
            if contents(cells[0]) != contents(cells[1]) && !cells.into_iter().any(is_blank) {
                let taken = if pooled.is_categorical() { "categories" } else { "numbers" };
                remarks.warnings.push(format!("column {name:?} {clash}, so it is read as {taken}"));
            }
            let whole = [&first.columns()[at], &second.columns()[other]];
            Ok(Shared { name, whole, pooled, first_rows: drawn.rows[0].len(), readers })
        });
        match column {
            _ if !(readers.numbers || readers.strings || readers.series) => {}
            Ok(column) => shared.push(column),
            Err(reason) if readers.named => {
                return Err(Error::Data(format!("the kernel reads column {name:?}, but {reason}")));
            }
            Err(reason) => remarks.left_out.push((name.into(), reason)),
        }
    }
    let matched: HashSet<usize> = places.into_iter().flatten().collect();
    for (_, name) in second.names().iter().enumerate().filter(|(at, _)| !matched.contains(at)) {
        remarks.left_out.push((name.clone(), format!("only {} has it", samples[1])));
    }
    Ok(shared)
}

fn contents(column: &Column) -> String {
    if column.is_dates() { "dates".into() } else { column.kind().to_string() }
}

/// A reader takes a column of blanks for missing numbers.
fn is_blank(column: &Column) -> bool {
    matches!(column.cells(), Cells::Numbers(all) if all.iter().all(|value| value.is_nan()))
}

fn has_varied_strings(column: &Column) -> bool {
    matches!(column.cells(), Cells::Strings(all) if all.iter().any(|text| text != all.get(0)))
}

/// Whether a column holds numbers that are not dates, and cannot be read as such.
fn has_other_numbers(column: &Column) -> bool {
    let Cells::Numbers(all) = column.cells() else { return false };
    let largest = all.iter().copied().fold(f64::MIN, f64::max);
    !column.is_dates() && !is_blank(column) && !LATEST_SECONDS.contains(&largest)
}

/// One column's cells and then the other's, if they can be of one kind.
fn pooled(parts: [&Column; 2], keeps_spellings: bool) -> Option<Column> {
    let has_dates = parts.into_iter().any(|part| part.is_dates() && !is_blank(part));
    let mut column = match parts.map(Column::cells) {
        _ if has_dates && parts.into_iter().any(has_other_numbers) => return None,
        [Cells::Numbers(a), Cells::Numbers(b)] => Column::numbers(precision::joined([a, b])),
        [Cells::Strings(a), Cells::Strings(b)] => {
            let cells = a.iter().chain(b.iter());
            match (!keeps_spellings).then(|| spelled_alike(cells.clone())).flatten() {
                Some(respelled) => Column::strings(respelled),
                None => Column::strings(cells),
            }
        }
        [Cells::Series(a), Cells::Series(b)] => {
            Ok(Cells::Series(precision::joined_lists([a, b])).into())
        }
        [Cells::Vectors(_), _] | [_, Cells::Vectors(_)] => {
            let (a, b) = (parts[0].lists()?, parts[1].lists()?);
            Ok(Cells::Series(precision::joined_lists([&a, &b])).into())
        }
        // Strings that vary are most likely dates too, in a form that was not read.
        _ if has_dates && parts.into_iter().any(has_varied_strings) => return None,
        [Cells::Numbers(_), Cells::Strings(_)] | [Cells::Strings(_), Cells::Numbers(_)] => {
            reconciled(parts)
        }
        _ => return None,
    }
    .ok()?;
    if column.kind() == ColumnKind::Numbers && parts.into_iter().any(Column::is_dates) {
        column = column.dates();
    }
    if column.kind() == ColumnKind::Strings && parts.into_iter().any(Column::is_categorical) {
        column = column.categorical();
    }
    Some(if parts.into_iter().all(Column::is_interpreted) { column.interpreted() } else { column })
}

/// With one spelling for `1` and `1.0`, if all the cells are values and none is a code such as `007`.
fn spelled_alike<'c>(cells: impl Iterator<Item = &'c str>) -> Option<Vec<&'c str>> {
    let mut spellings = HashMap::<u64, &str>::new();
    let mut values = Vec::new();
    for cell in cells {
        let value = categories::number(cell).filter(|_| !is_code(cell))?;
        if value.abs() >= categories::LONG_CODE {
            return None;
        }
        let value = categories::in_either_precision(value);
        let spelling = spellings.entry(value.to_bits()).or_insert(cell);
        *spelling = cell.min(spelling);
        values.push(value.to_bits());
    }
    Some(values.iter().map(|value| spellings[value]).collect())
}

/// Numbers in one sample and strings in the other. A value is the same however it is written.
fn reconciled(parts: [&Column; 2]) -> Result<Column> {
    let mut cells: Vec<(Option<f64>, &str)> = Vec::new();
    for part in parts {
        match part.cells() {
            Cells::Numbers(all) => cells.extend(all.iter().map(|&value| (Some(value), ""))),
            Cells::Strings(all) => cells.extend(all.iter().map(|x| (categories::number(x), x))),
            _ => {}
        }
    }
    let is_categorical = parts.into_iter().any(Column::is_categorical);
    let numbers: Option<Vec<f64>> = cells.iter().map(|cell| cell.0).collect();
    if let Some(numbers) = numbers.filter(|_| !is_categorical) {
        return Column::numbers(numbers);
    } else if parts.into_iter().any(is_blank) {
        return Column::strings(cells.iter().map(|cell| cell.1));
    }
    let distinct: HashSet<u64> = cells.iter().filter_map(|cell| cell.0).map(f64::to_bits).collect();
    let name = |&(value, text): &(Option<f64>, &str)| match value {
        Some(value) if value.is_nan() => String::new(),
        Some(_) if distinct.len() > MOST_CODES && !is_categorical => "a number".into(),
        Some(value) => Shortest(value).to_string(),
        None => text.into(),
    };
    Column::strings(cells.iter().map(name)).map(Column::categorical)
}
