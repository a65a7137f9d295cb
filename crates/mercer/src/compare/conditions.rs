//! The conditions by which a column is compared, such as "above 40", and the rows that meet each.
//! They are chosen from the pooled rows alone.

use std::cmp::Reverse;
use std::fmt;

use mercer_io::{Shortest, excerpt, spell_date};
use mercer_kernels::examples::{Cells, Series, Strings};
use rustc_hash::FxHashMap;

use super::fate::rows_by_category;
use crate::Column;
use crate::sorting::SortByRank;

/// Numbers are cut at this many equal shares of their rows.
const SHARES: usize = 32;
/// The outermost share is halved this many times, to see changes in the tails.
const HALVINGS: usize = 4;
/// The commonest words, or runs of letters, that are tried.
const MOST_PIECES: usize = 1000;
const LONGEST_RUN: usize = 3;
pub const DAY: f64 = 86_400.0;

/// Conditions of which each implies the next, so that their rows can be counted in one pass.
pub struct Chain {
    pub rows: Vec<u32>,
    /// Each is met by so many of the first rows.
    pub conditions: Vec<(usize, Condition)>,
}

#[derive(Clone)]
pub enum Condition {
    Missing,
    Is(String),
    /// Any of so many categories.
    IsAmong(usize),
    Has(String),
    /// The value is `inside` or further from `outside`, which is the nearest value that is not.
    Tail {
        quantity: Quantity,
        inside: f64,
        outside: f64,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Quantity {
    Number,
    Date,
    /// Of a string or a series.
    Summary(&'static str),
}

impl Chain {
    fn single(condition: Condition, rows: Vec<u32>) -> Self {
        Self { conditions: vec![(rows.len(), condition)], rows }
    }
}

pub fn of_column(column: &Column) -> Vec<Chain> {
    match column.cells() {
        Cells::Numbers(values) => {
            let quantity = if column.is_dates() { Quantity::Date } else { Quantity::Number };
            let mut chains = of_values(values.iter().copied(), quantity);
            let gaps = (0..).zip(values).filter(|(_, value)| value.is_nan());
            chains.push(Chain::single(Condition::Missing, gaps.map(|gap| gap.0).collect()));
            chains
        }
        Cells::Strings(strings) if column.is_categorical() => {
            let chain = |(name, rows): (String, _)| match name.is_empty() {
                true => Chain::single(Condition::Missing, rows),
                false => Chain::single(Condition::Is(name), rows),
            };
            rows_by_category(column, strings).into_iter().map(chain).collect()
        }
        Cells::Strings(strings) => of_text(strings),
        Cells::Series(series) => of_series(series),
        Cells::Vectors(_) => Vec::new(),
    }
}

/// For a column of `len` rows, from the (value, row) of those that are not zero.
pub fn of_sparse(entries: Vec<(f64, u32)>, len: usize) -> Vec<Chain> {
    if 2 * entries.len() < len {
        return tails(entries, Some(0.0), len, Quantity::Number);
    }
    let mut values = vec![0.0; len];
    entries.into_iter().for_each(|(value, row)| values[row as usize] = value);
    of_values(values.into_iter(), Quantity::Number)
}

/// NaN is in neither tail.
pub fn of_values(values: impl Iterator<Item = f64>, quantity: Quantity) -> Vec<Chain> {
    let entries = Vec::from_iter(values.zip(0..).filter(|(value, _)| !value.is_nan()));
    let len = entries.len();
    tails(entries, None, len, quantity)
}

/// A chain from each end to the median of `len` values. If that is given, it need have no entries.
fn tails(
    mut entries: Vec<(f64, u32)>,
    median: Option<f64>,
    len: usize,
    quantity: Quantity,
) -> Vec<Chain> {
    entries.sort_by_rank(|entry| entry.0);
    let Some(median) = median.or(entries.get(len / 2).map(|entry| entry.0)) else {
        return Vec::new();
    };
    let low = entries.iter().take_while(|entry| entry.0 < median);
    let high = entries.iter().rev().take_while(|entry| entry.0 > median);
    let chain = |tail: Vec<(f64, u32)>| {
        let (mut conditions, mut wanted) = (Vec::new(), (len / SHARES) >> HALVINGS);
        for (count, &(inside, _)) in (1..).zip(&tail) {
            let outside = tail.get(count).map_or(median, |next| next.0);
            if outside != inside && (count >= wanted || count == tail.len()) {
                conditions.push((count, Condition::Tail { quantity, inside, outside }));
                wanted = count + count.min(len / SHARES);
            }
        }
        Chain { rows: tail.iter().map(|entry| entry.1).collect(), conditions }
    };
    vec![chain(high.copied().collect()), chain(low.copied().collect())]
}

fn of_text(strings: &Strings) -> Vec<Chain> {
    let is_prose = strings.are_prose();
    let spelled = |text: &str| if is_prose { text.to_lowercase() } else { text.into() };
    let texts = Vec::from_iter(strings.iter().map(spelled));
    let mut rows_with = FxHashMap::<&str, Vec<u32>>::default();
    for (row, text) in (0..).zip(&texts) {
        for piece in if is_prose { words(text) } else { runs(text) } {
            let rows = rows_with.entry(piece).or_default();
            if rows.last() != Some(&row) {
                rows.push(row);
            }
        }
    }
    let mut pieces = Vec::from_iter(rows_with);
    pieces.sort_unstable_by_key(|(piece, rows)| (Reverse(rows.len()), *piece));
    pieces.truncate(MOST_PIECES);

    let blanks = (0..).zip(strings.iter()).filter(|(_, text)| text.is_empty());
    let mut chains = vec![Chain::single(Condition::Missing, blanks.map(|one| one.0).collect())];
    let has = |(piece, rows): (&str, _)| Chain::single(Condition::Has(piece.into()), rows);
    chains.extend(pieces.into_iter().map(has));
    let lengths = strings.iter().map(|text| text.chars().count() as f64);
    chains.extend(of_values(lengths, Quantity::Summary("length")));
    chains
}

fn words(text: &str) -> Vec<&str> {
    text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).collect()
}

fn runs(text: &str) -> Vec<&str> {
    let bounds = Vec::from_iter(text.char_indices().map(|one| one.0).chain([text.len()]));
    let windows = (1..=LONGEST_RUN).flat_map(|letters| bounds.windows(letters + 1));
    windows.map(|window| &text[window[0]..window[window.len() - 1]]).collect()
}

fn of_series(series: &Series) -> Vec<Chain> {
    let mean = |all: &[f64]| all.iter().sum::<f64>() / all.len() as f64;
    let spread = |all: &[f64]| {
        let centre = mean(all);
        (all.iter().map(|value| (value - centre).powi(2)).sum::<f64>() / all.len() as f64).sqrt()
    };
    let by = |name, summary: &dyn Fn(&[f64]) -> f64| {
        of_values(series.iter().map(summary), Quantity::Summary(name))
    };
    let summaries =
        [by("length", &|all| all.len() as f64), by("mean", &mean), by("spread", &spread)];
    summaries.into_iter().flatten().collect()
}

impl fmt::Display for Condition {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (quantity, inside, outside) = match *self {
            Self::Missing => return formatter.write_str("missing"),
            Self::Is(ref name) => return write!(formatter, "is {:?}", excerpt(name)),
            Self::IsAmong(count) => return write!(formatter, "is one of {count} categories"),
            Self::Has(ref piece) => return write!(formatter, "has {:?}", excerpt(piece)),
            Self::Tail { quantity, inside, outside } => (quantity, inside, outside),
        };
        // Any bound from `outside` up to `inside` picks the same rows, so a round one is shown.
        let fits = |&bound: &f64| {
            bound == outside || (inside.min(outside) < bound && bound < inside.max(outside))
        };
        if quantity == Quantity::Date {
            let midnights = [f64::floor, f64::ceil].map(|round| round(outside / DAY) * DAY);
            let bound = midnights.into_iter().find(fits).unwrap_or(outside);
            let side = if inside < outside { "before" } else { "after" };
            return write!(formatter, "{side} {}", spell_date(bound));
        }
        let rounded = |decimals: usize| {
            let round = |value: f64| format!("{value:.decimals$e}").parse().unwrap_or(outside);
            [round(outside), round(inside.midpoint(outside))]
        };
        let bound = (0..f64::DIGITS as usize).flat_map(rounded).find(fits).unwrap_or(outside);
        if let Quantity::Summary(name) = quantity {
            write!(formatter, "{name} ")?;
        }
        let side = if inside < outside { "below" } else { "above" };
        write!(formatter, "{side} {}", Shortest(bound))
    }
}
