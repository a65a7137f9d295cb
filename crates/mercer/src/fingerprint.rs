//! Hashes of what rows hold, to find equal rows or to order rows by their content.
//!
//! They pass over zeros, so that they do not depend on how numbers are stored.

use mercer_kernels::examples::{Cells, Table};
use mercer_kernels::lottery::{lot, mix};
use mercer_kernels::vectors::Row;

use crate::{Column, Examples};

fn extended(hash: u64, column: usize, bits: u64) -> u64 {
    mix(lot(hash, column) ^ bits)
}

pub fn of_numbers(row: Row<'_>) -> u64 {
    let mut hash = 0;
    row.for_each_nonzero(|at, value| hash = extended(hash, at as usize, value.to_bits()));
    hash
}

/// Of one row's cells in some columns. All missing numbers are alike.
pub fn of_cells<'c>(columns: impl IntoIterator<Item = &'c Column>, row: usize) -> u64 {
    let mut hash = 0;
    for (at, column) in columns.into_iter().enumerate() {
        let mut add = |bits: u64| hash = extended(hash, at, bits);
        match column.cells() {
            Cells::Numbers(all) if all[row] == 0.0 => {}
            Cells::Numbers(all) if all[row].is_nan() => add(0),
            Cells::Numbers(all) => add(all[row].to_bits()),
            Cells::Strings(all) => all.get(row).bytes().for_each(|byte| add(byte.into())),
            Cells::Series(all) => all.get(row).iter().for_each(|value| add(value.to_bits())),
            Cells::Vectors(all) => add(of_numbers(all.row(row))),
        }
    }
    hash
}

/// A seeded hash of each row's values, or of its number if it has none. It deals the folds that
/// calibrate an SVM, so any change to it would change the probabilities that a seed gives.
pub fn seeded(examples: &Examples<'_>, seed: u64) -> Vec<u64> {
    let seed = mix(seed.wrapping_add(0x9E37_79B9_7F4A_7C15));
    let vectors = examples.vectors().ok();
    let columns = examples.as_table().map_or(&[][..], Table::columns);
    let fingerprint = |row: usize| {
        if vectors.is_none() && columns.is_empty() {
            return mix(seed ^ row as u64);
        }
        let mut sum = seed;
        vectors.into_iter().for_each(|vectors| {
            vectors.row(row).for_each_nonzero(|column, value| {
                sum = sum.wrapping_add(mix(value.to_bits() ^ mix(seed ^ u64::from(column))));
            })
        });
        let chain = |hash: u64, bits: u64| mix(hash.wrapping_add(seed) ^ bits);
        mix(columns.iter().fold(sum, |hash, column| match column.cells() {
            Cells::Strings(all) => all.get(row).bytes().map(u64::from).fold(hash, chain),
            Cells::Series(all) => all.get(row).iter().map(|x| x.to_bits()).fold(hash, chain),
            _ => hash,
        }))
    };
    (0..examples.len()).map(fingerprint).collect()
}
