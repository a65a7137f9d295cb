//! Reading a large matrix by columns, a square at a time.

use mercer_simd::{Aligned, Float, Level, prefetch};

/// The side of a tile, which fits the second-level cache.
pub const TILE: usize = 128;

#[derive(Default)]
pub struct Tile<T>(Aligned<T>);

impl<T: Float> Tile<T> {
    /// The columns of some rows of one length.
    pub fn transpose<'r>(
        &mut self,
        rows: impl Iterator<Item = &'r [T]>,
        level: Level,
    ) -> impl Iterator<Item = &[T]> {
        let rows: Vec<&[T]> = rows.collect();
        let (height, width) = (rows.len(), rows.first().map_or(0, |row| row.len()));
        // Columns a power of two apart would compete for the same few places in the cache.
        let stride = T::padded(height) | T::PANEL;
        self.0.reuse(width * stride);
        // A few rows at a time, so that each is read in order.
        for (top, group) in (0..).step_by(T::PANEL).zip(rows.chunks(T::PANEL)) {
            rows.iter().skip(top + T::PANEL).take(T::PANEL).for_each(|row| prefetch_row(row));
            level.transpose(group, width, &mut self.0[top..], stride);
        }
        self.0.chunks(stride).map(move |column| &column[..height])
    }
}

/// Starts fetching a tile's row, which is over before the CPU would have noticed it.
#[inline(always)]
pub fn prefetch_row<T: Float>(row: &[T]) {
    row.iter().step_by(T::PANEL).for_each(prefetch);
}
