//! Products with a symmetric matrix of which most values are left out. Each of the others is computed
//! once, for both of its places.

use std::ops::Range;

use super::{KernelMatrix, Precision};
use crate::evaluate::{Real, Scratch};
use crate::{Job, Result};

const TILE: usize = Pattern::TILE;
/// The sources whose values with a tile stay in the first-level cache.
const RUN: usize = 48;
/// The tiles are shared out in this many bands on any number of threads, which fixes the order of sums.
const BANDS: usize = 32;

/// Which values are kept. The rows come in tiles, and a tile keeps all the values among its own rows.
pub struct Pattern {
    /// For each tile, a word for each earlier one, with a bit for each row whose values with it are kept.
    pub words: Vec<Vec<u64>>,
}

impl Pattern {
    pub const TILE: usize = u64::BITS as usize;

    /// Replaces `rows` with the earlier ones that a tile keeps.
    fn list(&self, tile: usize, rows: &mut Vec<u32>) {
        rows.clear();
        for (first, &word) in (0..).step_by(TILE).zip(&self.words[tile]) {
            let mut rest = word;
            rows.extend((0..word.count_ones()).map(|_| {
                let bit = rest.trailing_zeros();
                rest &= rest - 1;
                first + bit
            }));
        }
    }
}

impl KernelMatrix<'_> {
    /// The kept values among all the examples, times each of some `vectors`, which lie one after another.
    pub fn multiply_pruned(
        &self,
        pattern: &Pattern,
        vectors: &[f64],
        precision: Precision,
        job: &Job<'_>,
    ) -> Result<Vec<f64>> {
        match precision {
            Precision::Double => self.add_up_bands(pattern, vectors, job),
            Precision::Single | Precision::Rounded => {
                let vectors = Vec::from_iter(vectors.iter().map(|&value| value as f32));
                self.add_up_bands(pattern, &vectors, job)
            }
        }
    }

    fn add_up_bands<T: Real>(
        &self,
        pattern: &Pattern,
        vectors: &[T],
        job: &Job<'_>,
    ) -> Result<Vec<f64>> {
        let (len, tiles) = (self.targets.len(), pattern.words.len());
        let height = tiles.div_ceil(BANDS);
        // The later bands have more to do, and start first.
        let firsts = Vec::from_iter((0..tiles).step_by(height).rev());
        let mut images = vec![0.0; vectors.len()];
        for wave in firsts.chunks(4 * job.threads()) {
            let band = |&first: &usize| first..tiles.min(first + height);
            for part in job.map(wave, |first| self.band(pattern, band(first), vectors, job))? {
                for (image, sums) in images.chunks_mut(len).zip(part) {
                    image.iter_mut().zip(sums).for_each(|(total, sum)| *total += sum.widen());
                }
            }
        }
        Ok(images)
    }

    /// What the values of some tiles add to each image, as far as their last row.
    fn band<T: Real>(
        &self,
        pattern: &Pattern,
        tiles: Range<usize>,
        vectors: &[T],
        job: &Job<'_>,
    ) -> Result<Vec<Vec<T>>> {
        let (len, level) = (self.targets.len(), job.level);
        let vectors = Vec::from_iter(vectors.chunks(len));
        let mut images = vec![vec![T::ZERO; len.min(tiles.end * TILE)]; vectors.len()];
        let (mut scratch, mut earlier) = (Scratch::<T>::default(), Vec::new());
        let mut block = mercer_simd::Aligned::<T>::zeros(RUN * TILE);
        for tile in tiles {
            job.check()?;
            let span = tile * TILE..len.min((tile + 1) * TILE);
            let own = Vec::from_iter(span.start as u32..span.end as u32);
            // The last tile is filled up with copies of a row, which have no weight.
            let mut targets = [own[0]; TILE];
            targets[..own.len()].copy_from_slice(&own);
            let mut weights = vec![[T::ZERO; TILE]; vectors.len()];
            for (weights, vector) in weights.iter_mut().zip(&vectors) {
                weights[..own.len()].copy_from_slice(&vector[span.clone()]);
            }
            let strip = T::pack(self.evaluator(), &self.targets, &targets)?;
            let mut totals = vec![[0.0; TILE]; vectors.len()];
            pattern.list(tile, &mut earlier);
            for sources in earlier.chunks(RUN).chain(own.chunks(RUN)) {
                strip.fill(sources, &mut block[..sources.len() * TILE], &mut scratch)?;
                let rows = &block.as_chunks::<TILE>().0[..T::padded(sources.len())];
                for (output, (vector, image)) in vectors.iter().zip(&mut images).enumerate() {
                    let terms = sources.iter().zip(rows);
                    let terms = terms.map(|(&source, row)| (vector[source as usize], &row[..]));
                    level.add_weighted(terms, &mut totals[output]);
                    if sources[0] < own[0] {
                        let mut sums = [T::ZERO; RUN];
                        level.inner_products(rows, &weights[output], &mut sums);
                        for (&source, sum) in sources.iter().zip(sums) {
                            image[source as usize] += sum;
                        }
                    }
                }
            }
            for (image, totals) in images.iter_mut().zip(totals) {
                image[span.clone()].iter_mut().zip(totals).for_each(|(sum, x)| *sum += T::of(x));
            }
        }
        Ok(images)
    }
}
