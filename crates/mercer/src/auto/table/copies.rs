//! Finding rows that are copies of others.
//!
//! A row that is held out is predicted perfectly by its copy, so a descent would learn to memorise, and
//! the estimate would praise that. But in a table of few values, equal rows arise by chance and will
//! arise again, and each is evidence of its own. Rows count as copies only if chance cannot explain them.

use std::hash::BuildHasher;

use mercer_kernels::examples::Cells;
use mercer_kernels::lottery::mix;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::prepare::learned::named;
use crate::{Column, Examples, Labels, Result};

/// Fewer copies than this share of the rows do no harm.
const HARMLESS: f64 = 0.01;
/// Copies have the same label in at least this share of the pairs of equal rows.
const LEAST_AGREEMENT: f64 = 0.9;
/// They are at least this many times as many as independent columns would make equal.
const LEAST_EXCESS: f64 = 100.0;

/// Each row's weight once the first of any copies has taken the others'; `None` if there are none.
pub fn merged_weights(examples: &Examples<'_>, labels: &Labels) -> Result<Option<Vec<f64>>> {
    let (table, len) = (named(examples)?, examples.len());
    let columns = table.as_table().map_or(&[][..], |table| table.columns());
    let mut rows = vec![0; len];
    for column in columns {
        rows.iter_mut().zip(hashes(column)).for_each(|(row, cell)| *row = mix(*row) ^ cell);
    }
    let with_label = |(row, &hash): (usize, &u64)| mix(hash) ^ labels.target.value(row).to_bits();
    let labelled: Vec<u64> = rows.iter().enumerate().map(with_label).collect();
    let (mut firsts, mut weights) = (FxHashMap::default(), vec![0.0; len]);
    for (row, hash) in labelled.iter().enumerate() {
        weights[*firsts.entry(hash).or_insert(row)] += labels.row_weight(row);
    }
    let (copies, share) = (len - firsts.len(), equal_share(&labelled));
    let by_chance = || columns.iter().map(|column| equal_share(&hashes(column))).product::<f64>();
    let are_copies = copies as f64 > HARMLESS * len as f64
        && share >= LEAST_AGREEMENT * equal_share(&rows)
        && share >= LEAST_EXCESS * by_chance();
    Ok(are_copies.then_some(weights))
}

fn hashes(column: &Column) -> Vec<u64> {
    match column.cells() {
        Cells::Numbers(values) => values.iter().map(|value| mix(value.to_bits())).collect(),
        Cells::Strings(strings) => {
            strings.iter().map(|text| FxBuildHasher.hash_one(text)).collect()
        }
        // A table that is warped does not read these.
        Cells::Vectors(_) | Cells::Series(_) => Vec::new(),
    }
}

/// The share of all pairs that are equal.
fn equal_share(hashes: &[u64]) -> f64 {
    let mut counts = FxHashMap::<u64, f64>::default();
    let mut pairs = 0.0;
    for &hash in hashes {
        let earlier = counts.entry(hash).or_default();
        pairs += *earlier;
        *earlier += 1.0;
    }
    let len = hashes.len() as f64;
    if len < 2.0 { 1.0 } else { 2.0 * pairs / (len * (len - 1.0)) }
}
