//! Preparing a table, column by column.

use std::borrow::Cow;

use mercer_kernels::examples::{Cells, Table};
use mercer_kernels::expression::Readers;
use serde::{Deserialize, Serialize};

use super::scale::{Affine, Moments, Scaler};
use super::{Treatment, categories};
use crate::{Column, ColumnKind, Error, Examples, Result};

/// With fewer distinct values than this, no column is taken for an identifier.
const FEWEST_IDENTIFIERS: usize = 20;
const MOST_CATEGORIES: usize = 10_000;
/// The most text in all the categories' names, which go in a model's header.
const MOST_NAME_BYTES: usize = 8 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TablePlan {
    columns: Vec<(String, Step)>,
    /// Whether the result is plain rows of numbers.
    flat: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
enum Step {
    Numbers { mean: f64, missing: usize, affine: Affine },
    Categories(Vec<String>),
    Kept(ColumnKind),
    Constant,
    Identifier,
    Unread,
}

impl Step {
    fn fit(
        name: &str,
        column: &Column,
        readers: Readers,
        weights: &[f64],
        scaler: Scaler,
    ) -> Result<Self> {
        Ok(match column.cells() {
            _ if readers.read_sequences(column.kind()) => Self::Kept(column.kind()),
            _ if !readers.numbers && !readers.named => Self::Unread,
            Cells::Numbers(values) if readers.numbers => {
                let rows = values.iter().zip(weights).filter(|row| *row.1 > 0.0);
                let (mut moments, mut present) = (Moments::NONE, Vec::new());
                for (&value, &weight) in rows.clone().filter(|row| !row.0.is_nan()) {
                    moments.add(value, weight);
                    present.push(value);
                }
                let missing = rows.count() - present.len();
                match moments.least < moments.most {
                    false if !readers.named => Self::Constant,
                    true if !readers.named && numbers_identify(name, present) => Self::Identifier,
                    _ => Self::Numbers {
                        mean: moments.mean,
                        missing,
                        affine: scaler.affine(moments)?,
                    },
                }
            }
            Cells::Strings(strings) if readers.numbers => {
                let (names, present) = categories::gather(strings, weights);
                let is_unique = names.len() >= FEWEST_IDENTIFIERS && 2 * names.len() > present;
                match names.len() {
                    count if count > MOST_CATEGORIES && readers.named => {
                        return Err(Error::Data(format!(
                            "column {name:?} has {count} categories, and the limit is \
                             {MOST_CATEGORIES}; compare its strings with edit or spectrum"
                        )));
                    }
                    _ if readers.named => Self::Categories(names),
                    0 | 1 => Self::Constant,
                    count if is_unique || count > MOST_CATEGORIES => Self::Identifier,
                    _ => Self::Categories(names),
                }
            }
            // The kernel's own check says why it does not suit the column.
            _ => Self::Kept(column.kind()),
        })
    }

    fn is_used(&self) -> bool {
        matches!(self, Self::Numbers { .. } | Self::Categories(_) | Self::Kept(_))
    }

    fn apply(&self, name: &str, column: &Column) -> Result<Column> {
        let mismatch = |then: &str| {
            let now = column.kind();
            Error::Data(format!("column {name:?} holds {now}, but in training it held {then}"))
        };
        match (self, column.cells()) {
            (Self::Numbers { mean, affine, .. }, cells) => {
                let values = as_numbers(name, cells)?.ok_or_else(|| mismatch("numbers"))?;
                let scaled = values.iter().map(|&x| affine.of(if x.is_nan() { *mean } else { x }));
                Column::numbers(scaled.collect::<Vec<_>>()).map_err(|_| Error::Overflow)
            }
            (Self::Categories(names), cells) => {
                let places =
                    categories::places(names, cells).ok_or_else(|| mismatch("categories"))?;
                Ok(Cells::Vectors(categories::flags(&places, names.len())).into())
            }
            // A reader takes a column of blanks for missing numbers.
            (Self::Kept(ColumnKind::Strings), Cells::Numbers(all))
                if all.iter().all(|x| x.is_nan()) =>
            {
                Column::strings(all.iter().map(|_| ""))
            }
            (Self::Kept(kind), _) if *kind != column.kind() => Err(mismatch(&kind.to_string())),
            _ => Ok(column.clone()),
        }
    }
}

/// Distinct whole numbers are a measurement only if they are far apart, and not called an id.
fn numbers_identify(name: &str, mut values: Vec<f64>) -> bool {
    if values.len() < FEWEST_IDENTIFIERS || values.iter().any(|value| value.fract() != 0.0) {
        return false;
    }
    values.sort_by(f64::total_cmp);
    let is_run = values[values.len() - 1] - values[0] < 3.0 * values.len() as f64;
    let last_word = name.rsplit(|c: char| !c.is_alphanumeric()).next().unwrap_or(name);
    let is_called_id = last_word.eq_ignore_ascii_case("id") || name.ends_with("Id");
    values.is_sorted_by(|a, b| a < b) && (is_run || is_called_id)
}

/// A reader may have taken a column of numbers for strings.
fn as_numbers<'c>(name: &str, cells: &'c Cells) -> Result<Option<Cow<'c, [f64]>>> {
    let parse = |(row, text): (usize, &str)| {
        categories::number(text).ok_or_else(|| {
            let start: String = text.chars().take(40).collect();
            Error::Row { row, problem: format!("column {name:?} holds {start:?}, not a number") }
        })
    };
    Ok(match cells {
        Cells::Numbers(values) => Some(values.into()),
        Cells::Strings(all) => Some(all.iter().enumerate().map(parse).collect::<Result<_>>()?),
        _ => None,
    })
}

impl TablePlan {
    pub fn fit(
        table: &Table,
        readers: &[Readers],
        flat: bool,
        weights: &[f64],
        scaler: Scaler,
    ) -> Result<Self> {
        let fit = |keeps_numbers: bool| {
            let columns = table.names().iter().zip(table.columns()).zip(readers);
            let step = |((name, column), &readers): ((&String, &Column), &Readers)| {
                let named =
                    keeps_numbers && readers.numbers && column.kind() == ColumnKind::Numbers;
                let readers = Readers { named: readers.named || named, ..readers };
                Ok((name.clone(), Step::fit(name, column, readers, weights, scaler)?))
            };
            columns.map(step).collect::<Result<Vec<_>>>()
        };
        let mut columns = fit(false)?;
        if !columns.iter().any(|entry| entry.1.is_used()) {
            // A run of years, say, that is the only feature.
            columns = fit(true)?;
        }
        let names = columns.iter().flat_map(|entry| match &entry.1 {
            Step::Categories(names) => &names[..],
            _ => &[],
        });
        if names.map(String::len).sum::<usize>() > MOST_NAME_BYTES {
            let limit = MOST_NAME_BYTES >> 20;
            return Err(Error::Data(format!(
                "the categories' names exceed {limit} MiB; leave out the columns of long text"
            )));
        } else if !columns.iter().any(|entry| entry.1.is_used()) {
            return Err(Error::Data(
                "no column is left to learn from: each is constant, like an identifier, or not read \
                 by the kernel; to compare strings, use a kernel such as edit or spectrum"
                    .into(),
            ));
        }
        let flat = flat && !columns.iter().any(|entry| matches!(entry.1, Step::Kept(_)));
        Ok(Self { columns, flat })
    }

    /// The columns that are used: by name in a table, and otherwise by place.
    fn find(&self, examples: &Examples<'_>) -> Result<Vec<(&String, &Step, Column)>> {
        let used: Vec<_> =
            self.columns.iter().enumerate().filter(|entry| entry.1.1.is_used()).collect();
        let needed = || {
            let names: Vec<&str> = used.iter().take(30).map(|entry| entry.1.0.as_str()).collect();
            names.join(", ") + if used.len() > 30 { ", ..." } else { "" }
        };
        let table = examples.as_table();
        let places = table.map(Table::places).unwrap_or_default();
        let column = |nth: usize, place: usize, name: &str| match table {
            Some(table) if places.is_empty() && used.len() == 1 => Ok(table.columns()[0].clone()),
            Some(table) => {
                places.get(name).map(|&at| table.columns()[at].clone()).ok_or_else(|| {
                    Error::Data(format!(
                        "the rows have no column {name:?}; the model needs {}",
                        needed()
                    ))
                })
            }
            None if [self.columns.len(), used.len()].contains(&examples.width()) => {
                let at = if examples.width() == used.len() { nth } else { place } as u32;
                let vectors = examples.vectors()?;
                Column::numbers(
                    (0..vectors.len()).map(|row| vectors.row(row).get(at)).collect::<Vec<_>>(),
                )
            }
            None => Err(Error::Data(format!(
                "the rows have {} features and no names, but the model needs the columns {}",
                examples.width(),
                needed()
            ))),
        };
        let found = used.iter().enumerate().map(|(nth, &(place, (name, step)))| {
            column(nth, place, name).map(|column| (name, step, column))
        });
        found.collect()
    }

    pub fn apply(&self, examples: &Examples<'_>) -> Result<Examples<'static>> {
        let prepare = |(name, step, column): (&String, &Step, Column)| {
            step.apply(name, &column).map(|column| (name.clone(), column))
        };
        let columns: Result<Vec<_>> = self.find(examples)?.into_iter().map(prepare).collect();
        let (names, columns) = columns?.into_iter().unzip();
        let table = Table::new(names, columns)?;
        Ok(if self.flat { table.gather_numbers()?.into() } else { table.into() })
    }

    pub fn unseen(&self, examples: &Examples<'_>) -> Result<Vec<(&str, usize)>> {
        let counts = self.find(examples)?.into_iter().filter_map(|(name, step, column)| {
            let Step::Categories(names) = step else { return None };
            let places = categories::places(names, column.cells())?;
            Some((name.as_str(), places.iter().filter(|place| place.is_none()).count()))
        });
        Ok(counts.filter(|entry| entry.1 > 0).collect())
    }

    pub fn summary(&self) -> Vec<(&str, Treatment)> {
        let treatment = |step: &Step| match *step {
            Step::Numbers { missing, .. } => Treatment::Numbers { missing },
            Step::Categories(ref names) => Treatment::Categories(names.len()),
            Step::Kept(kind) => Treatment::Kept(kind),
            Step::Constant => Treatment::Constant,
            Step::Identifier => Treatment::Identifier,
            Step::Unread => Treatment::Unread,
        };
        self.columns.iter().map(|(name, step)| (name.as_str(), treatment(step))).collect()
    }

    pub fn feature_names(&self) -> Vec<String> {
        let names = |(column, step): &(String, Step)| match step {
            Step::Numbers { .. } | Step::Kept(ColumnKind::Numbers) => vec![column.clone()],
            Step::Categories(names) => {
                names.iter().map(|name| format!("{column}={name}")).collect()
            }
            _ => Vec::new(),
        };
        self.columns.iter().flat_map(names).collect()
    }

    pub fn affine(&self) -> Option<Vec<(f64, f64, f64)>> {
        let affine = |entry: &(String, Step)| match entry.1 {
            Step::Numbers { mean, affine, .. } => Some((affine.offset, affine.spread, mean)),
            _ => None,
        };
        self.columns.iter().filter(|entry| entry.1.is_used()).map(affine).collect()
    }

    pub fn is_sound(&self) -> bool {
        self.columns.iter().all(|entry| match &entry.1 {
            Step::Numbers { mean, affine, .. } => mean.is_finite() && affine.is_sound(),
            Step::Categories(names) => !names.is_empty(),
            _ => true,
        })
    }
}
