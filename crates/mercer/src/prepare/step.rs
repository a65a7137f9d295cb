//! What is done to one column of a table, and how that is chosen.

use std::borrow::Cow;

use mercer_io::excerpt;
use mercer_kernels::examples::Cells;
use mercer_kernels::expression::Readers;
use serde::{Deserialize, Serialize};

use super::Treatment;
use super::categories::{self, Lookup};
use super::encoded::Encoded;
use super::scale::{Affine, Moments, Scaler};
use crate::{Column, ColumnKind, Error, Result};

/// With fewer distinct values than this, no column is taken for an identifier.
const FEWEST_IDENTIFIERS: usize = 20;
const MOST_CATEGORIES: usize = 10_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Step {
    Numbers { mean: f64, missing: usize, affine: Affine },
    Categories(Vec<String>),
    Kept(ColumnKind),
    Constant,
    Identifier,
    Unread,
}

impl Step {
    pub fn fit(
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

    pub fn is_used(&self) -> bool {
        matches!(self, Self::Numbers { .. } | Self::Categories(_) | Self::Kept(_))
    }

    pub fn treatment(&self) -> Treatment {
        match *self {
            Self::Numbers { missing, .. } => Treatment::Numbers { missing },
            Self::Categories(ref names) => Treatment::Categories(names.len()),
            Self::Kept(kind) => Treatment::Kept(kind),
            Self::Constant => Treatment::Constant,
            Self::Identifier => Treatment::Identifier,
            Self::Unread => Treatment::Unread,
        }
    }

    /// `None` if the step makes no numbers.
    pub fn encode<'c>(&'c self, name: &str, column: &'c Column) -> Result<Option<Encoded<'c>>> {
        Ok(match *self {
            Self::Numbers { mean, affine, .. } => {
                let values = as_numbers(name, column.cells())?;
                let values = values.ok_or_else(|| mismatch(name, column, "numbers"))?;
                Some(Encoded::Numbers { values, mean, affine })
            }
            Self::Categories(ref names) => {
                let lookup = Lookup::new(names, column.cells());
                Some(Encoded::Flags(lookup.ok_or_else(|| mismatch(name, column, "categories"))?))
            }
            _ => None,
        })
    }

    pub fn apply(&self, name: &str, column: &Column, len: usize) -> Result<Column> {
        if let Some(encoded) = self.encode(name, column)? {
            return encoded.into_column(len);
        }
        match (self, column.cells()) {
            // A reader takes a column of blanks for missing numbers.
            (Self::Kept(ColumnKind::Strings), Cells::Numbers(all))
                if all.iter().all(|x| x.is_nan()) =>
            {
                Column::strings(all.iter().map(|_| ""))
            }
            (Self::Kept(kind), _) if *kind != column.kind() => {
                Err(mismatch(name, column, &kind.to_string()))
            }
            _ => Ok(column.clone()),
        }
    }
}

fn mismatch(name: &str, column: &Column, then: &str) -> Error {
    let now = column.kind();
    Error::Data(format!("column {name:?} holds {now}, but in training it held {then}"))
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
            let start = excerpt(text);
            Error::Row { row, problem: format!("column {name:?} holds {start:?}, not a number") }
        })
    };
    Ok(match cells {
        Cells::Numbers(values) => Some(values.into()),
        Cells::Strings(all) => Some(all.iter().enumerate().map(parse).collect::<Result<_>>()?),
        _ => None,
    })
}
