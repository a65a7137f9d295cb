//! A column of strings as a flag for each of its values.

use std::collections::BTreeSet;

use mercer_io::is_missing;
use mercer_kernels::examples::{Cells, Strings};
use mercer_kernels::vectors::{SparseRows, Vectors};
use rustc_hash::FxHashMap;

/// A missing value is the empty name.
fn name_of(text: &str) -> &str {
    if is_missing(text.trim()) { "" } else { text.trim() }
}

/// The categories of the rows that have weight, in ascending order, and how many of those rows are
/// not missing.
pub fn gather(strings: &Strings, weights: &[f64]) -> (Vec<String>, usize) {
    let names = strings.iter().zip(weights).filter(|row| *row.1 > 0.0).map(|row| name_of(row.0));
    let present = names.clone().filter(|name| !name.is_empty()).count();
    (names.collect::<BTreeSet<_>>().into_iter().map(String::from).collect(), present)
}

/// Each row's place among the `names`. A reader may have taken a column of categories for numbers,
/// or a spreadsheet dropped their leading zeros.
pub fn places(names: &[String], cells: &Cells) -> Option<Vec<Option<u32>>> {
    let by_name: FxHashMap<&str, u32> = names.iter().map(String::as_str).zip(0..).collect();
    let key = |value: f64| if value.is_nan() { u64::MAX } else { (value + 0.0).to_bits() };
    let mut by_value = FxHashMap::<u64, Option<u32>>::default();
    // A value that two names spell is neither's, and long codes lose digits as numbers.
    let is_exact = |value: &f64| value.is_nan() || value.abs() < 1e15;
    for (value, at) in
        names.iter().zip(0..).filter_map(|(name, at)| Some((number(name).filter(is_exact)?, at)))
    {
        by_value.entry(key(value)).and_modify(|place| *place = None).or_insert(Some(at));
    }
    let of_value = |value: f64| by_value.get(&key(value)).copied().flatten();
    match cells {
        Cells::Strings(all) => {
            let place =
                |text| by_name.get(name_of(text)).copied().or_else(|| of_value(number(text)?));
            Some(all.iter().map(place).collect())
        }
        Cells::Numbers(all) => Some(all.iter().copied().map(of_value).collect()),
        _ => None,
    }
}

/// A cell's text as a number, which is NaN if it is missing.
pub fn number(text: &str) -> Option<f64> {
    match name_of(text) {
        "" => Some(f64::NAN),
        word if word.eq_ignore_ascii_case("true") => Some(1.0),
        word if word.eq_ignore_ascii_case("false") => Some(0.0),
        text => text.parse().ok().filter(|value: &f64| value.is_finite()),
    }
}

pub fn flags(places: &[Option<u32>], count: usize) -> Vectors<'static> {
    let mut rows = SparseRows::default();
    places.iter().for_each(|place| rows.push_unordered(place.map(|at| (at, 1.0)).as_mut_slice()));
    rows.finish(count)
}
