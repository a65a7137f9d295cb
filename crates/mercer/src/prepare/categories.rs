//! A column of strings as a flag for each of its values.

use std::collections::BTreeSet;

use mercer_io::{is_missing, seconds_since_1970};
use mercer_kernels::examples::{Cells, Strings};
use rustc_hash::FxHashMap;

use crate::Column;

/// From here on, codes lose digits as numbers.
pub const LONG_CODE: f64 = 1e15;

/// A missing value is the empty name. Where a schema has read the cells, it has blanked those already.
fn name_of(text: &str, is_interpreted: bool) -> &str {
    if !is_interpreted && is_missing(text.trim()) { "" } else { text.trim() }
}

/// The categories of the rows that have weight, in ascending order, and how many of those rows are
/// not missing.
pub fn gather(strings: &Strings, weights: &[f64], is_interpreted: bool) -> (Vec<String>, usize) {
    let name_of = |text| name_of(text, is_interpreted);
    let mut counts = FxHashMap::<&str, usize>::default();
    for (text, _) in strings.iter().zip(weights).filter(|row| *row.1 > 0.0) {
        *counts.entry(text).or_default() += 1;
    }
    let present =
        counts.iter().filter(|entry| !name_of(entry.0).is_empty()).map(|entry| entry.1).sum();
    let names: BTreeSet<&str> = counts.into_keys().map(name_of).collect();
    (names.into_iter().map(String::from).collect(), present)
}

/// The `most` commonest categories of the rows that have weight, in ascending order.
pub fn commonest(
    strings: &Strings,
    weights: &[f64],
    is_interpreted: bool,
    most: usize,
) -> Vec<String> {
    let mut counts = FxHashMap::<&str, usize>::default();
    for (text, _) in strings.iter().zip(weights).filter(|row| *row.1 > 0.0) {
        *counts.entry(name_of(text, is_interpreted)).or_default() += 1;
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_unstable_by_key(|&(name, count)| (std::cmp::Reverse(count), name));
    let names: BTreeSet<&str> = counts.into_iter().take(most).map(|entry| entry.0).collect();
    names.into_iter().map(String::from).collect()
}

/// Finds each row's place among the categories. A reader may have taken a column of them for numbers,
/// a spreadsheet dropped their leading zeros, or a frame held them in single precision.
pub struct Lookup<'c> {
    cells: &'c Cells,
    is_interpreted: bool,
    count: usize,
    by_name: FxHashMap<&'c str, u32>,
    /// A value that two names spell is neither's.
    by_value: FxHashMap<u64, Option<u32>>,
}

impl<'c> Lookup<'c> {
    /// `None` for cells that cannot be categories.
    pub fn new(names: &'c [String], column: &'c Column) -> Option<Self> {
        let (cells, is_interpreted) = (column.cells(), column.is_interpreted());
        let by_name = names.iter().map(String::as_str).zip(0..).collect();
        let mut by_value = FxHashMap::<u64, Option<u32>>::default();
        let is_exact = |value: &f64| value.is_nan() || value.abs() < LONG_CODE;
        for (name, at) in names.iter().zip(0..) {
            if let Some(value) = value_of(name).filter(is_exact) {
                by_value.entry(key(value)).and_modify(|place| *place = None).or_insert(Some(at));
            }
        }
        let lookup = Self { cells, is_interpreted, count: names.len(), by_name, by_value };
        matches!(cells, Cells::Strings(_) | Cells::Numbers(_)).then_some(lookup)
    }

    pub fn count(&self) -> usize {
        self.count
    }

    #[inline]
    pub fn place(&self, row: usize) -> Option<u32> {
        match self.cells {
            Cells::Strings(all) => {
                let text = all.get(row);
                self.by_name.get(text).copied().or_else(|| self.of_other_spelling(text))
            }
            Cells::Numbers(all) => self.of_value(all[row]),
            _ => None,
        }
    }

    fn of_other_spelling(&self, text: &str) -> Option<u32> {
        let name = name_of(text, self.is_interpreted);
        self.by_name.get(name).copied().or_else(|| self.of_value(value_of(name)?))
    }

    fn of_value(&self, value: f64) -> Option<u32> {
        let find = |value| self.by_value.get(&key(value));
        *find(value).or_else(|| find(in_other_precision(value)?))?
    }
}

/// 0.1 in single precision for 0.1, and the reverse. Whole numbers have none, since different codes
/// may round alike.
fn in_other_precision(value: f64) -> Option<f64> {
    if value.is_nan() || value.fract() == 0.0 {
        return None;
    }
    let single = value as f32;
    let (exact, as_written) = (f64::from(single), single.to_string().parse().ok()?);
    if value == exact { Some(as_written) } else { (value == as_written).then_some(exact) }
}

/// One of the two for both.
pub fn in_either_precision(value: f64) -> f64 {
    in_other_precision(value).map_or(value, |other| other.min(value))
}

fn key(value: f64) -> u64 {
    if value.is_nan() { u64::MAX } else { (value + 0.0).to_bits() }
}

/// A cell's text as a number, which is NaN if it is missing, and for a date is seconds.
pub fn number(text: &str) -> Option<f64> {
    value_of(name_of(text, false))
}

fn value_of(name: &str) -> Option<f64> {
    match name {
        "" => Some(f64::NAN),
        word if word.eq_ignore_ascii_case("true") => Some(1.0),
        word if word.eq_ignore_ascii_case("false") => Some(0.0),
        text => text
            .parse()
            .ok()
            .filter(|value: &f64| value.is_finite())
            .or_else(|| seconds_since_1970(text)),
    }
}
