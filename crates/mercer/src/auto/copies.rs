//! Finding rows that are copies of others.
//!
//! A row that is held out is predicted perfectly by its copy, so a descent would learn to memorise, and
//! the estimate would praise that. But in a table of few values, equal rows arise by chance and will
//! arise again, and each is evidence of its own. Rows count as copies only if chance cannot explain them.

use std::hash::BuildHasher;

use mercer_kernels::examples::Cells;
use mercer_kernels::lottery::mix;
use mercer_kernels::vectors::Vectors;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::prepare::learned::plan;
use crate::{Column, Examples, Kernel, Labels, Treatment, Warning, WarningKind};

/// Fewer copies than this share of the rows do no harm.
const HARMLESS: f64 = 0.01;
/// Copies have the same label in at least this share of the pairs of equal rows.
const LEAST_AGREEMENT: f64 = 0.9;
/// They are at least this many times as many as independent columns would make equal.
const LEAST_EXCESS: f64 = 100.0;
/// Of plain rows of numbers, only this many columns count towards that.
const MOST_COLUMNS: u32 = 64;
/// Even repeats are looked for up to this many times, and must pass their bound by this factor.
const MOST_REPEATS: usize = 6;
const UNEVEN: f64 = 4.0;
/// Added to counts, so that small ones prove nothing.
const COUNT_NOISE: f64 = 10.0;

/// Each row's weight once the first of any copies has taken the others'; `None` if there are none.
pub fn merged_weights(examples: &Examples<'_>, labels: &Labels) -> Option<Vec<f64>> {
    let (len, columns) = (examples.len(), features(examples));
    let vectors = if columns.is_empty() { Some(examples.vectors().ok()?) } else { None };
    let mut rows = vectors.map_or(vec![0; len], hashes_of_vectors);
    for column in &columns {
        rows.iter_mut().zip(hashes(column)).for_each(|(row, cell)| *row = mix(*row) ^ cell);
    }
    let with_label = |(row, &hash): (usize, &u64)| mix(hash) ^ labels.target.value(row).to_bits();
    let labelled: Vec<u64> = rows.iter().enumerate().map(with_label).collect();
    let (mut firsts, mut weights) = (FxHashMap::default(), vec![0.0; len]);
    for (row, hash) in labelled.iter().enumerate() {
        weights[*firsts.entry(hash).or_insert(row)] += labels.row_weight(row);
    }
    let (copies, share) = (len - firsts.len(), equal_share(&labelled));
    let by_chance = || match vectors {
        None => columns.iter().map(|column| equal_share(&hashes(column))).product::<f64>(),
        Some(vectors) => {
            let cells = |at| Vec::from_iter((0..len).map(|row| vectors.row(row).get(at).to_bits()));
            (0..MOST_COLUMNS.min(vectors.width() as u32))
                .map(|at| equal_share(&cells(at)))
                .product()
        }
    };
    let is_unlikely =
        || share >= LEAST_AGREEMENT * equal_share(&rows) && share >= LEAST_EXCESS * by_chance();
    let are_copies =
        copies as f64 > HARMLESS * len as f64 && (repeat_evenly(&labelled) || is_unlikely());
    are_copies.then_some(weights)
}

pub fn warning(copies: usize) -> Warning {
    let message = format!(
        "{copies} rows are copies of others, label included; each set counts as one row with their \
         weight, so the estimate is for rows that are not copies"
    );
    Warning { kind: WarningKind::Copies, message }
}

/// A table's columns, without its identifiers.
fn features<'e>(examples: &'e Examples<'_>) -> Vec<&'e Column> {
    let mut columns =
        examples.as_table().map_or(Vec::new(), |table| Vec::from_iter(table.columns()));
    // Copies can be what spoils the plan, by making categories of long texts.
    if columns.len() > 1
        && let Ok(plan) = plan(examples, &vec![1.0; examples.len()], &Kernel::default())
    {
        let mut treatments = plan.summary().into_iter();
        columns.retain(|_| !matches!(treatments.next(), Some((_, Treatment::Identifier))));
    }
    columns
}

/// Whether too many rows come the same number of times, as in a table that was appended to itself. If nₖ
/// rows come k times in independent draws, k nₖ² is at most about (k + 1) nₖ₋₁ nₖ₊₁.
fn repeat_evenly(hashes: &[u64]) -> bool {
    let mut counts = FxHashMap::<u64, usize>::default();
    hashes.iter().for_each(|&hash| *counts.entry(hash).or_default() += 1);
    let seen = |times: usize| counts.values().filter(|&&count| count == times).count() as f64;
    (2..=MOST_REPEATS).any(|times| {
        let neighbours = (seen(times - 1) + COUNT_NOISE) * (seen(times + 1) + COUNT_NOISE);
        times as f64 * seen(times).powi(2) > UNEVEN * (times + 1) as f64 * neighbours
    })
}

fn hashes(column: &Column) -> Vec<u64> {
    match column.cells() {
        Cells::Numbers(values) => values.iter().map(|value| mix(value.to_bits())).collect(),
        Cells::Strings(strings) => {
            strings.iter().map(|text| FxBuildHasher.hash_one(text)).collect()
        }
        Cells::Vectors(vectors) => hashes_of_vectors(vectors),
        Cells::Series(series) => {
            let hash = |values: &[f64]| values.iter().fold(1, |hash, x| mix(hash) ^ x.to_bits());
            series.iter().map(hash).collect()
        }
    }
}

fn hashes_of_vectors(vectors: &Vectors<'_>) -> Vec<u64> {
    let hash = |row| {
        let mut hash = 1;
        vectors.row(row).for_each_nonzero(|place, value| {
            hash = mix(mix(hash ^ u64::from(place)) ^ value.to_bits());
        });
        hash
    };
    (0..vectors.len()).map(hash).collect()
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
