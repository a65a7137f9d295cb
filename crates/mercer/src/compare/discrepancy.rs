//! The unbiased MMD² of every split, in one pass over half the kernel's matrix.
//!
//! Let K be the matrix of the m + n pooled rows with a zero diagonal, r its row sums, and z a split's
//! flags for the sample of m rows. With S = zᵀKz, R = zᵀr and T = Σr,
//!
//! MMD² = S ÷ m(m − 1) + (T − 2R + S) ÷ n(n − 1) − 2(R − S) ÷ mn.
//!
//! Each tile of K is computed once, multiplied by the flags of all the splits, and dropped.

use std::ops::Range;

use mercer_kernels::Job;

use super::splits::{LANES, Splits, flags};
use crate::linalg::{Strip, View};
use crate::{Error, Result};

/// A tile of this many rows and columns stays in the second-level cache.
const TILE: usize = 192;
/// Each thread has this many tiles at a time, which bounds the sums that wait to be added.
const TILES_AT_A_TIME: usize = 16;
/// Statistics closer than this share of the largest kernel value are tied, but for rounding.
const ROUNDING: f64 = 1e-12;

/// The flags of each four bits.
const FLAGS: [[f64; 4]; 16] = {
    let (mut table, mut at) = ([[0.0; 4]; 16], 0);
    while at < 16 * 4 {
        table[at / 4][at % 4] = (((at / 4) >> (at % 4)) & 1) as f64;
        at += 1;
    }
    table
};

/// The values of a symmetric similarity at some rows and columns, row by row.
pub type Block<'b> = dyn Fn(&[u32], &[u32], &Job<'_>) -> Result<Vec<f64>> + Sync + 'b;

pub struct Discrepancy {
    pub statistic: f64,
    /// For each pooled row.
    pub witness: Vec<f64>,
    pub permutations: usize,
    /// The random splits whose statistic is larger.
    pub above: usize,
    /// Those whose statistic is the same.
    pub tied: usize,
}

/// Sums over some of the matrix.
struct Sums {
    /// S, for each split.
    within: Vec<f64>,
    /// For each row, its sums with the rows of each given sample.
    by_row: Vec<[f64; 2]>,
    largest: f64,
}

impl Discrepancy {
    pub fn measure(block: &Block<'_>, splits: &Splits, job: &Job<'_>) -> Result<Self> {
        let sums = Sums::of_matrix(block, splits, job)?;
        let statistics = sums.statistics(splits, job)?;
        if !statistics.iter().all(|value| value.is_finite()) {
            return Err(Error::Overflow);
        }
        let (statistic, random) = (statistics[0], &statistics[1..=splits.permutations]);
        let tolerance = ROUNDING * sums.largest;
        let above = random.iter().filter(|&&value| value - statistic > tolerance).count();
        let tied = random.iter().filter(|&&value| (value - statistic).abs() <= tolerance).count();
        let witness = |(row, sums): (usize, &[f64; 2])| {
            let others = |side: usize| splits.sizes[side] - usize::from(splits.side(row) == side);
            sums[0] / others(0) as f64 - sums[1] / others(1) as f64
        };
        let witness = sums.by_row.iter().enumerate().map(witness).collect();
        Ok(Self { statistic, witness, permutations: splits.permutations, above, tied })
    }
}

impl Sums {
    fn zeros(rows: usize, splits: &Splits) -> Self {
        let within = vec![0.0; splits.strips.len() * LANES];
        Self { within, by_row: vec![[0.0; 2]; rows], largest: 0.0 }
    }

    fn of_matrix(block: &Block<'_>, splits: &Splits, job: &Job<'_>) -> Result<Self> {
        let len = splits.rows();
        let band = |first: usize| first..len.min(first + TILE);
        let tops = (0..len).step_by(TILE);
        let mut tiles = tops.flat_map(|top| (0..=top).step_by(TILE).map(move |left| (top, left)));
        let mut total = Self::zeros(len, splits);
        loop {
            let wave = Vec::from_iter(tiles.by_ref().take(TILES_AT_A_TIME * job.threads()));
            if wave.is_empty() {
                return Ok(total);
            }
            let parts = job.map(&wave, |&(top, left)| {
                Self::of_tile(block, band(top), band(left), splits, &job.serial())
            })?;
            // They are added in order, so threads change nothing.
            for (&(top, left), part) in wave.iter().zip(parts) {
                total.add(&part, band(top).chain(band(left)));
            }
        }
    }

    /// For a tile and its mirror image. `by_row` has the tile's rows, and then its columns.
    fn of_tile(
        block: &Block<'_>,
        rows: Range<usize>,
        columns: Range<usize>,
        splits: &Splits,
        job: &Job<'_>,
    ) -> Result<Self> {
        let numbers = |range: &Range<usize>| Vec::from_iter(range.start as u32..range.end as u32);
        let (mut values, width) = (block(&numbers(&rows), &numbers(&columns), job)?, columns.len());
        if rows == columns {
            values.chunks_mut(width).enumerate().for_each(|(at, row)| row[at..].fill(0.0));
        }

        let mut sums = Self::zeros(rows.len() + width, splits);
        let (of_rows, of_columns) = sums.by_row.split_at_mut(rows.len());
        let sides = Vec::from_iter(columns.clone().map(|column| splits.side(column)));
        for ((row, values), of_row) in rows.clone().zip(values.chunks(width)).zip(of_rows) {
            let own_side = splits.side(row);
            for ((&value, &side), of_column) in values.iter().zip(&sides).zip(&mut *of_columns) {
                of_row[side] += value;
                of_column[own_side] += value;
                sums.largest = sums.largest.max(value.abs());
            }
        }

        let [mut row_flags, mut column_flags] = [rows.len(), width].map(Strip::<f64>::zeros);
        for (words, within) in splits.strips.iter().zip(sums.within.as_chunks_mut().0) {
            spread(&words[rows.clone()], row_flags.lines_mut());
            spread(&words[columns.clone()], column_flags.lines_mut());
            let product = column_flags.times(View::new(&values, width), job)?;
            *within = sums_of_products(row_flags.lines(), product.lines()).map(|sum| 2.0 * sum);
        }
        Ok(sums)
    }

    fn add(&mut self, part: &Self, rows: impl Iterator<Item = usize>) {
        self.within.iter_mut().zip(&part.within).for_each(|(total, sum)| *total += sum);
        for (row, sums) in rows.zip(&part.by_row) {
            self.by_row[row].iter_mut().zip(sums).for_each(|(total, sum)| *total += sum);
        }
        self.largest = self.largest.max(part.largest);
    }

    fn statistics(&self, splits: &Splits, job: &Job<'_>) -> Result<Vec<f64>> {
        let [m, n] = [splits.marked, 1 - splits.marked].map(|side| splits.sizes[side] as f64);
        let row_sums = Vec::from_iter(self.by_row.iter().map(|sums| sums[0] + sums[1]));
        let total: f64 = row_sums.iter().sum();
        let strips = splits.strips.iter().zip(self.within.chunks(LANES));
        let statistics = job.map(strips, |(words, within)| {
            let mut marked = [0.0; LANES];
            for (&word, row_sum) in words.iter().zip(&row_sums) {
                for (sum, flag) in marked.iter_mut().zip(flags(word)) {
                    *sum += f64::from(flag) * row_sum;
                }
            }
            let statistic = |(&within, marked): (&f64, f64)| {
                let (between, rest) = (marked - within, total - 2.0 * marked + within);
                within / (m * (m - 1.0)) + rest / (n * (n - 1.0)) - 2.0 * between / (m * n)
            };
            Ok(Vec::from_iter(within.iter().zip(marked).map(statistic)))
        })?;
        Ok(statistics.concat())
    }
}

/// Writes each word's flags as a line of numbers.
fn spread(words: &[u32], lines: &mut [[f64; LANES]]) {
    for (line, &word) in lines.iter_mut().zip(words) {
        for (at, four) in line.as_chunks_mut().0.iter_mut().enumerate() {
            *four = FLAGS[(word >> (4 * at)) as usize % FLAGS.len()];
        }
    }
}

/// For each lane, the sum of the products of the lines.
fn sums_of_products(a: &[[f64; LANES]], b: &[[f64; LANES]]) -> [f64; LANES] {
    let mut sums = [0.0; LANES];
    for (a, b) in a.iter().zip(b) {
        (0..LANES).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    sums
}
