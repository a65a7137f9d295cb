//! What is done to one column of a table, and how that is chosen.

use std::borrow::Cow;

use mercer_io::excerpt;
use mercer_kernels::examples::Cells;
use mercer_kernels::expression::Readers;
use serde::{Deserialize, Serialize};

use super::Treatment;
use super::categories::{self, Lookup};
use super::encoded::Encoded;
use super::identifiers::{are_text, numbers_identify, seldom_repeat};
use super::lists::{ListPlan, Positions};
use super::scale::{Affine, Moments, Scaler};
use crate::{Column, ColumnKind, Error, Result, Scaling};

pub const MOST_CATEGORIES: usize = 10_000;

/// What the kernel and the user ask of a column.
#[derive(Clone, Copy)]
pub struct Demand {
    pub readers: Readers,
    /// Whether it is to be used, whatever its values look like.
    pub is_wanted: bool,
    /// Whether the kernel's meaning rests on its own values, so that even a constant counts.
    pub is_raw: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Step {
    Numbers { mean: f64, missing: usize, affine: Affine },
    Categories(Vec<String>),
    Kept(ColumnKind),
    Constant,
    Identifier,
    Unread,
    Text,
    ManyCategories,
    Vectors(ListPlan),
}

impl Step {
    pub fn fit(
        name: &str,
        column: &Column,
        demand: Demand,
        weights: &[f64],
        scaler: Scaler,
    ) -> Result<Self> {
        let readers = demand.readers;
        match column.cells() {
            _ if readers.read_sequences(column.kind()) => Ok(Self::Kept(column.kind())),
            _ if !readers.numbers && !readers.named => Ok(Self::Unread),
            Cells::Numbers(values) if readers.numbers => {
                let rows = values.iter().zip(weights).filter(|row| *row.1 > 0.0);
                let (mut moments, mut present) = (Moments::NONE, Vec::new());
                for (&value, &weight) in rows.clone().filter(|row| !row.0.is_nan()) {
                    moments.add(value, weight);
                    present.push(value);
                }
                let missing = rows.count() - present.len();
                let identifies = || !column.is_dates() && numbers_identify(name, present);
                Self::of_numbers(moments, missing, identifies, demand, scaler)
            }
            Cells::Strings(strings) if readers.numbers => {
                let is_interpreted = column.is_interpreted();
                let (names, present) = categories::gather(strings, weights, is_interpreted);
                if scaler.scaling == Scaling::Learned
                    && (demand.is_wanted || are_levels(&names, present))
                {
                    let names =
                        categories::commonest(strings, weights, is_interpreted, MOST_CATEGORIES);
                    return Ok(Self::Categories(names));
                }
                let count = names.len();
                Self::of_strings(name, names, count, present, demand.is_wanted)
            }
            Cells::Series(_) | Cells::Vectors(_) if readers.numbers => {
                Self::of_lists(name, column, demand, weights, scaler)
            }
            // The kernel's own check says why it does not suit the column.
            _ => Ok(Self::Kept(column.kind())),
        }
    }

    fn of_lists(
        name: &str,
        column: &Column,
        demand: Demand,
        weights: &[f64],
        scaler: Scaler,
    ) -> Result<Self> {
        let is_raw_input = column.kind() == ColumnKind::Series || column.is_given_as_vectors();
        let is_scaled = is_raw_input && scaler.scaling != Scaling::Learned;
        let Some(lists) = is_scaled.then(|| column.lists()).flatten() else {
            return Ok(Self::Kept(column.kind()));
        };
        match lists.vector_length(&format!("column {name:?}"), None) {
            Ok(length) => {
                let mut positions = Positions::new(length);
                positions.add(&lists, weights);
                ListPlan::fit(&positions, scaler, demand.is_raw).map(Self::Vectors)
            }
            // The kernel's own check names the row.
            Err(_) => Ok(Self::Kept(column.kind())),
        }
    }

    /// For a column whose present values have these moments.
    pub fn of_numbers(
        moments: Moments,
        missing: usize,
        identifies: impl FnOnce() -> bool,
        demand: Demand,
        scaler: Scaler,
    ) -> Result<Self> {
        let tells_nothing =
            moments.weight == 0.0 || (moments.least == moments.most && !demand.is_raw);
        if !demand.is_wanted && tells_nothing {
            return Ok(Self::Constant);
        } else if !demand.is_wanted && identifies() {
            return Ok(Self::Identifier);
        } else if !moments.mean.is_finite() {
            return Err(Error::Overflow);
        }
        let affine = scaler.affine(moments, demand.is_raw)?;
        Ok(Self::Numbers { mean: moments.mean, missing, affine })
    }

    /// For a column with `count` distinct values in `present` rows. Unless they are past the limits,
    /// `names` has them all.
    pub fn of_strings(
        name: &str,
        names: Vec<String>,
        count: usize,
        present: usize,
        is_wanted: bool,
    ) -> Result<Self> {
        Ok(match count {
            count if is_wanted && count > MOST_CATEGORIES => {
                return Err(Error::Data(format!(
                    "column {name:?} has {count} categories, and the limit is {MOST_CATEGORIES}; \
                     merge the rare ones, leave it out, or compare its strings with edit or spectrum"
                )));
            }
            _ if is_wanted => Self::Categories(names),
            0 | 1 => Self::Constant,
            _ if seldom_repeat(count, present) && are_text(&names) => Self::Text,
            _ if seldom_repeat(count, present) => Self::Identifier,
            count if count > MOST_CATEGORIES => Self::ManyCategories,
            _ => Self::Categories(names),
        })
    }

    pub fn is_used(&self) -> bool {
        matches!(
            self,
            Self::Numbers { .. } | Self::Categories(_) | Self::Kept(_) | Self::Vectors(_)
        )
    }

    pub fn treatment(&self) -> Treatment {
        match *self {
            Self::Numbers { missing, .. } => Treatment::Numbers { missing },
            Self::Categories(ref names) => Treatment::Categories(names.len()),
            Self::Vectors(ref plan) => plan.treatment(),
            Self::Kept(kind) => Treatment::Kept(kind),
            Self::Constant => Treatment::Constant,
            Self::Identifier => Treatment::Identifier,
            Self::Unread => Treatment::Unread,
            Self::Text => Treatment::Text,
            Self::ManyCategories => Treatment::ManyCategories,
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
                let lookup = Lookup::new(names, column);
                Some(Encoded::Flags(lookup.ok_or_else(|| mismatch(name, column, "categories"))?))
            }
            Self::Vectors(ref plan) => {
                let lists = column.lists().ok_or_else(|| mismatch(name, column, "vectors"))?;
                lists.vector_length(&format!("column {name:?}"), Some(plan.length()))?;
                Some(Encoded::Vectors { lists, plan })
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

/// Whether learned weights can use `present` strings with these distinct values. They can however
/// many there are, if over a tenth of the rows repeat an earlier one.
fn are_levels(names: &[String], present: usize) -> bool {
    let repeats = present.saturating_sub(names.len());
    let is_text = seldom_repeat(names.len(), present) && are_text(names);
    names.len() > 1 && repeats > present / 10 && !is_text
}

fn mismatch(name: &str, column: &Column, then: &str) -> Error {
    let now = column.kind();
    Error::Data(format!("column {name:?} holds {now}, but in training it held {then}"))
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
