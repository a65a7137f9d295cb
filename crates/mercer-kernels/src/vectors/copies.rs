//! Finding the rows that are equal.

use rustc_hash::FxHashMap;

use super::{Row, Vectors};
use crate::lottery::lot;
use crate::{Job, Result};

/// What a value adds to its row's hash, given its column's key. A zero adds nothing.
#[inline(always)]
fn term(value: f64, key: u64) -> u64 {
    let (bits, low) = ((value + 0.0).to_bits(), u64::from(u32::MAX));
    ((bits >> 32) * (key & low)).wrapping_add((bits & low) * (key >> 32))
}

/// Dense rows have a key for each column.
#[inline(always)]
fn hash(row: Row<'_>, keys: &[u64]) -> u64 {
    let add = |sum: u64, (value, key)| sum.wrapping_add(term(value, key));
    let keys = keys.iter().copied();
    match row {
        Row::Dense(values) => values.iter().copied().zip(keys).fold(0, add),
        Row::DenseSingle(values) => values.iter().map(|&x| x.into()).zip(keys).fold(0, add),
        Row::Sparse(columns, values) => {
            let keys = columns.iter().map(|&column| lot(0, column as usize));
            values.iter().copied().zip(keys).fold(0, add)
        }
    }
}

fn are_equal(a: Row<'_>, b: Row<'_>) -> bool {
    fn entries<'r>(
        columns: &'r [u32],
        values: &'r [f64],
    ) -> impl Iterator<Item = (&'r u32, &'r f64)> {
        columns.iter().zip(values).filter(|entry| *entry.1 != 0.0)
    }
    match (a, b) {
        (Row::Dense(a), Row::Dense(b)) => a.iter().zip(b).fold(true, |all, (x, y)| all & (x == y)),
        (Row::DenseSingle(a), Row::DenseSingle(b)) => a == b,
        (Row::Sparse(at, a), Row::Sparse(other, b)) => entries(at, a).eq(entries(other, b)),
        _ => false,
    }
}

impl Vectors<'_> {
    /// For each row that another equals, the first of them all. Empty if there is no such row.
    pub fn first_copies(&self, job: &Job<'_>) -> Result<Vec<Option<u32>>> {
        let dense_width = if self.is_sparse() { 0 } else { self.width };
        let keys = Vec::from_iter((0..dense_width).map(|column| lot(0, column)));
        let (mut hashes, batch) = (vec![0; self.len], job.batch(self.len, self.values_per_row()));
        job.map(hashes.chunks_mut(batch).enumerate(), |(number, hashes)| {
            job.level.vectorize(
                #[inline(always)]
                || {
                    for (row, own) in (number * batch..).zip(hashes) {
                        *own = hash(self.row(row), &keys);
                    }
                },
            );
            Ok(())
        })?;
        let mut firsts = FxHashMap::with_capacity_and_hasher(self.len, Default::default());
        let pairs = (0..).zip(hashes).map(|(row, hash)| (*firsts.entry(hash).or_insert(row), row));
        let suspects: Vec<(u32, u32)> = pairs.filter(|(first, row)| first != row).collect();
        let is_copy = |&&(first, row): &&(u32, u32)| {
            are_equal(self.row(first as usize), self.row(row as usize))
        };
        let batch = job.batch(suspects.len(), self.values_per_row());
        let copies = job.map(suspects.chunks(batch), |pairs| {
            Ok(Vec::from_iter(pairs.iter().filter(is_copy)))
        })?;
        let mut firsts = vec![None; if suspects.is_empty() { 0 } else { self.len }];
        for &(first, row) in copies.into_iter().flatten() {
            (firsts[first as usize], firsts[row as usize]) = (Some(first), Some(first));
        }
        Ok(firsts)
    }
}
