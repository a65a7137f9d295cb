//! A square block, of which only half is computed.

use mercer_simd::Float;

use super::KernelMatrix;
use crate::vectors::{TILE, Tile};
use crate::{Job, Result};

/// Each band packs its targets anew, and computes both halves of its square on the diagonal.
const BANDS: usize = 16;
/// Beside values of this cost packing is cheap, so twice the bands pay.
const WORTH_NARROW_BANDS: f64 = 2e4;
const WIDEST_PANEL: usize = f32::PANEL;

impl KernelMatrix<'_> {
    /// Writes the values among some rows, which are sources and targets alike. Bands of rows are
    /// evaluated as far as the diagonal, and mirrored.
    pub fn fill_symmetric(&self, rows: &[u32], square: &mut [f64], job: &Job<'_>) -> Result<()> {
        let len = rows.len();
        if len == 0 {
            return Ok(());
        }
        let bands = if self.profile().cost < WORTH_NARROW_BANDS { BANDS } else { 2 * BANDS };
        let band = len.div_ceil(bands).next_multiple_of(WIDEST_PANEL);
        job.map(square.chunks_mut(band * len).enumerate().rev(), |(number, out)| {
            let (first, end) = (number * band, number * band + out.len() / len);
            self.columns(&rows[..end], job)?.fill(&rows[first..end], out, len, job)
        })?;
        let (lower, mut upper): (Vec<&[f64]>, Vec<&mut [f64]>) =
            (square.chunks_mut(len).enumerate())
                .map(|(at, row)| row.split_at_mut(at + 1))
                .map(|(lower, upper)| (&*lower, upper))
                .unzip();
        job.map(upper.chunks_mut(TILE).enumerate(), |(number, rows)| {
            let (top, end) = (number * TILE, number * TILE + rows.len());
            for (at, row) in (top..).zip(&mut *rows) {
                let column = lower[at + 1..end].iter().map(|below| below[at]);
                row.iter_mut().zip(column).for_each(|(out, value)| *out = value);
            }
            let mut tile = Tile::default();
            for (left, below) in (end..).step_by(TILE).zip(lower[end..].chunks(TILE)) {
                let columns = tile.transpose(below.iter().map(|row| &row[top..end]), job.level);
                for ((at, row), column) in (top..).zip(&mut *rows).zip(columns) {
                    row[left - at - 1..][..column.len()].copy_from_slice(column);
                }
            }
            Ok(())
        })
        .map(drop)
    }
}
