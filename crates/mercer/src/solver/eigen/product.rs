//! Products of K with a block. Each value below the diagonal is computed once, for both of its places.

use std::ops::Range;

use mercer_kernels::evaluate::Profile;
use mercer_kernels::matrix::Columns;
use mercer_kernels::{Job, KernelMatrix, Lease};
use mercer_simd::{Aligned, STRIP_WIDTH};

use super::Problem;
use crate::linalg::{Strip, add_scaled};
use crate::{Error, Result};

/// The rows of a tile, which stays in the second-level cache.
const TILE: usize = 3 * STRIP_WIDTH;
/// The columns of a tile. A *panel* is so many columns of K, from the top down to the diagonal.
const PANEL: usize = 2 * TILE;
/// The rows of a panel that one task takes.
const TASK: usize = 4 * TILE;
/// Storing less than one value in so many would save too little to repay the memory.
const LEAST_STORED: usize = 4;

/// Sums for a block of vectors: for each strip of rows, a line for each vector.
type Lines = [[f64; STRIP_WIDTH]];

pub struct Multiplier<'a> {
    matrix: &'a KernelMatrix<'a>,
    rows: Vec<u32>,
    /// The first panels, row by row.
    stored: Vec<Vec<f64>>,
    lease: Lease,
}

impl<'a> Multiplier<'a> {
    pub fn new(problem: &Problem<'a>, job: &Job<'_>) -> Result<Self> {
        let (matrix, rows) = (problem.matrix, Vec::from_iter(0..problem.len() as u32));
        if matrix.profile().remembered {
            // Tasks that each asked for their own rows would compute some values twice.
            matrix.block(&rows, &[0], job)?;
        }
        Ok(Self { matrix, rows, stored: Vec::new(), lease: job.lease() })
    }

    /// Stores as many panels as the budget has room for, if that pays. It changes no product.
    pub fn store(&mut self, job: &Job<'_>) -> Result<()> {
        let (profile, len) = (self.matrix.profile(), self.rows.len());
        let least_bytes = size_of::<f64>() * len * len / 2 / LEAST_STORED;
        if profile.remembered
            || profile.cost <= Profile::WORTH_STORING
            || least_bytes > job.memory()
        {
            return Ok(());
        }
        for panel in self.panels() {
            if !self.lease.take(size_of::<f64>() * panel.end * panel.len()) {
                break;
            }
            self.stored.push(self.matrix.block(&self.rows[..panel.end], &self.rows[panel], job)?);
        }
        Ok(())
    }

    fn panels(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let len = self.rows.len();
        (0..len).step_by(PANEL).map(move |first| first..len.min(first + PANEL))
    }

    /// K times each vector.
    pub fn multiply(&self, block: &[f64], job: &Job<'_>) -> Result<Vec<f64>> {
        let (len, count) = (self.rows.len(), block.len() / self.rows.len());
        let lines = |rows: usize| rows.div_ceil(STRIP_WIDTH) * count;
        let mut sums = Strip::<f64>::zeros(lines(len));
        for (number, span) in self.panels().enumerate() {
            let values = match self.stored.get(number) {
                Some(values) => Values::Stored(values),
                None => Values::Computed(self.matrix.columns(&self.rows[span.clone()], job)?),
            };
            let panel = Panel { values, span: span.clone(), rows: &self.rows, block };
            let sums = &mut sums.lines_mut()[..lines(span.end)];
            let mirrored = job.map(sums.chunks_mut(lines(TASK)).enumerate(), |(task, sums)| {
                panel.add_rows(task * TASK, sums, &job.serial())
            })?;
            let own = sums[lines(span.start)..].as_flattened_mut();
            mirrored.iter().for_each(|part| add_scaled(own, 1.0, part.lines().as_flattened()));
        }
        let mut images = Vec::with_capacity(block.len() + STRIP_WIDTH);
        for vector in 0..count {
            images.extend(sums.lines()[vector..].iter().step_by(count).flatten());
            images.truncate((vector + 1) * len);
        }
        images.iter().all(|value: &f64| value.is_finite()).then_some(images).ok_or(Error::Overflow)
    }
}

enum Values<'p> {
    Stored(&'p [f64]),
    Computed(Box<dyn Columns + 'p>),
}

struct Panel<'p> {
    values: Values<'p>,
    /// Its columns.
    span: Range<usize>,
    rows: &'p [u32],
    block: &'p [f64],
}

impl Panel<'_> {
    /// Adds the terms of one task's rows to their `sums`. Gives the terms of the same values in their
    /// mirrored places, which belong to the panel's columns.
    fn add_rows(&self, first: usize, sums: &mut Lines, job: &Job<'_>) -> Result<Strip<f64>> {
        let (len, width) = (self.rows.len(), self.span.len());
        let (count, level) = (self.block.len() / len, job.level);
        let mut mirrored = Strip::zeros(width.div_ceil(STRIP_WIDTH) * count);
        let (mut computed, mut strip) = (Aligned::default(), Strip::zeros(PANEL));
        let tiles = sums.chunks_mut(TILE / STRIP_WIDTH * count);
        for (top, sums) in (first..).step_by(TILE).zip(tiles) {
            let rows = &self.rows[top..self.span.end.min(top + TILE)];
            let tile = match &self.values {
                Values::Stored(values) => &values[top * width..][..rows.len() * width],
                Values::Computed(columns) => {
                    computed.reuse(rows.len() * width);
                    columns.fill(rows, &mut computed, width, job)?;
                    &computed[..]
                }
            };
            let tile = Vec::from_iter(tile.chunks(width));
            for (rows, sums) in tile.chunks(STRIP_WIDTH).zip(sums.chunks_mut(count)) {
                let lines = &mut strip.lines_mut()[..width];
                level.transpose(rows, width, lines.as_flattened_mut(), STRIP_WIDTH);
                level.add_product(1.0, &self.block[self.span.start..], len, lines, sums);
            }
            if top >= self.span.start {
                continue;
            }
            let lefts = (0..width).step_by(STRIP_WIDTH);
            for (left, sums) in lefts.zip(mirrored.lines_mut().chunks_mut(count)) {
                let (lines, lanes) =
                    (&mut strip.lines_mut()[..TILE], STRIP_WIDTH.min(width - left));
                for (line, row) in lines.iter_mut().zip(&tile) {
                    line[..lanes].copy_from_slice(&row[left..][..lanes]);
                }
                level.add_product(1.0, &self.block[top..], len, lines, sums);
            }
        }
        Ok(mirrored)
    }
}
