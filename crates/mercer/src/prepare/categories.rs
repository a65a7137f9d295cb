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

/// Each row's place among the `names`. A reader may have taken a column of categories for numbers.
pub fn places(names: &[String], cells: &Cells) -> Option<Vec<Option<u32>>> {
    let by_name: FxHashMap<&str, u32> = names.iter().map(String::as_str).zip(0..).collect();
    match cells {
        Cells::Strings(all) => {
            Some(all.iter().map(|text| by_name.get(name_of(text)).copied()).collect())
        }
        Cells::Numbers(all) => {
            let key = |value: f64| if value.is_nan() { u64::MAX } else { (value + 0.0).to_bits() };
            let numbered =
                names.iter().zip(0..).filter_map(|(name, at)| Some((key(number(name)?), at)));
            let by_value: FxHashMap<u64, u32> = numbered.collect();
            Some(all.iter().map(|&value| by_value.get(&key(value)).copied()).collect())
        }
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
