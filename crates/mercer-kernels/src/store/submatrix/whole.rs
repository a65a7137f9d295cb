//! Storing all of a submatrix at once.
//!
//! Row by row, a value is computed twice, or fetched from a cache line of its own. In tiles, its mirror
//! image costs next to nothing. That pays when most rows will be wanted.

use std::mem::take;

use mercer_simd::Piece;

use super::Submatrix;
use crate::Result;
use crate::evaluate::targets::Targets;
use crate::evaluate::{Profile, Real, Scratch};

/// The cost above which the values that are saved outweigh the memory for rows that are never wanted.
const WORTH_HALVING: f64 = 200.0;
/// The rows on a side of a tile, rounded up to whole strips.
const TILE: usize = 256;

/// Some rows' parts of their segments. That of a row that is stored already is empty.
type Tile<'t, T> = Vec<&'t mut [T]>;

/// A group's segments against one group, where they are new.
type Segments<T> = Vec<Option<Piece<T>>>;

/// Band by band, and within a band from left to right.
fn tiles<T>(segments: &mut Segments<T>, columns: usize, side: usize) -> Vec<Vec<Tile<'_, T>>> {
    let of_band = |rows| {
        let mut tiles = Vec::from_iter((0..columns.div_ceil(side)).map(|_| Tile::new()));
        for row in <[Option<Piece<T>>]>::iter_mut(rows) {
            let mut parts = row.as_deref_mut().unwrap_or_default().chunks_mut(side);
            tiles.iter_mut().for_each(|tile| tile.push(parts.next().unwrap_or_default()));
        }
        tiles
    };
    segments.chunks_mut(side).map(of_band).collect()
}

/// Copies `len` values from each row of a block, which are `stride` apart, to a tile from a column on.
fn place<T: Real>(block: &[T], stride: usize, len: usize, tile: &mut [&mut [T]], column: usize) {
    for (row, values) in tile.iter_mut().zip(block.chunks(stride)) {
        if !row.is_empty() {
            row[column..][..len].copy_from_slice(&values[..len]);
        }
    }
}

impl<T: Real> Submatrix<'_, T> {
    /// Computes and keeps every segment, if that is the cheaper way to most of them. It changes no value.
    pub fn store_all(&mut self) -> Result<()> {
        let (matrix, len) = (self.matrix, self.examples.len());
        let has_room = size_of::<T>() * len * (len + 2 * T::PANEL) <= matrix.job.memory();
        let pays = matrix.keeps_segments() && matrix.profile.cost >= WORTH_HALVING;
        if !pays || !has_room || matrix.job.has_time_limit() {
            return Ok(());
        }
        self.open_blocks();
        for against in 0..self.groups.len() {
            (0..=against).try_for_each(|group| self.store_between(group, against))?;
        }
        Ok(())
    }

    fn reserve_missing(&self, group: usize, against: usize) -> Segments<T> {
        let (block, lanes) =
            (&self.groups[against].blocks[group], T::padded(self.groups[against].rows.len()));
        let reserve = |position| block.get(position).is_none().then(|| block.reserve(lanes))?;
        (0..self.groups[group].rows.len()).map(reserve).collect()
    }

    fn store_between(&self, group: usize, against: usize) -> Result<()> {
        let mut direct = self.reserve_missing(group, against);
        let mut mirrored =
            if group == against { Vec::new() } else { self.reserve_missing(against, group) };
        if direct.iter().chain(&mirrored).all(Option::is_none) {
            return Ok(());
        }
        let sources = &self.examples[self.groups[group].rows.clone()];
        let targets =
            self.pack(&Vec::from_iter(self.groups[against].rows.clone().map(|row| row as u32)))?;
        let side = TILE.next_multiple_of(self.matrix.profile.strip_len);
        let mut own = tiles(&mut direct, targets.len(), side);
        let mut others = tiles(&mut mirrored, sources.len(), side);
        let mut tasks = Vec::new();
        for (band, sources) in sources.chunks(side).enumerate() {
            for column in if group == against { band } else { 0 }..own[band].len() {
                let tile = take(&mut own[band][column]);
                let image =
                    take(&mut if group == against { &mut own } else { &mut others }[column][band]);
                tasks.push((sources, column * side, [tile, image]));
            }
        }
        self.matrix.job.map(tasks, |(sources, first, tiles)| {
            self.fill_tile(sources, &targets, first..targets.len().min(first + side), tiles)
        })?;
        for (segments, group, against) in [(direct, group, against), (mirrored, against, group)] {
            for (position, segment) in segments.into_iter().enumerate() {
                if let Some(segment) = segment {
                    self.groups[against].blocks[group].put(position, segment);
                }
            }
        }
        Ok(())
    }

    /// A tile on the diagonal has an empty image.
    fn fill_tile(
        &self,
        sources: &[u32],
        targets: &Targets<'_, T>,
        columns: std::ops::Range<usize>,
        [mut tile, mut image]: [Tile<'_, T>; 2],
    ) -> Result<()> {
        let Profile { strip_len, run_len, .. } = self.matrix.profile;
        let mut scratch = Scratch::default();
        let mut turned = vec![T::ZERO; strip_len * run_len];
        for first in columns.clone().step_by(strip_len) {
            let strip = targets.strip(first / strip_len);
            let count = strip_len.min(columns.end - first);
            let (lanes, column) = (T::padded(count), first - columns.start);
            for (row, run) in (0..).step_by(run_len).zip(sources.chunks(run_len)) {
                scratch.with(run.len() * lanes, |block, scratch| -> Result<()> {
                    strip.fill(run, block, scratch)?;
                    place(block, lanes, count, &mut tile[row..], column);
                    if let Some(image) = image.get_mut(column..column + count) {
                        let rows = Vec::from_iter(block.chunks(lanes));
                        self.matrix.job.level.transpose(&rows, count, &mut turned, run.len());
                        place(&turned, run.len(), run.len(), image, row);
                    }
                    Ok(())
                })?;
            }
        }
        Ok(())
    }
}
