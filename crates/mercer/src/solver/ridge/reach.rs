//! Which values of a narrow Laplacian kernel are worth computing.
//!
//! The rows are parted into blocks of neighbours, and those into tiles, as in a k-d tree. A row's
//! Manhattan distance from a tile's bounding box is at most its distance from any row in the tile, so
//! its values with the tile are left out if it is far from the box.

use mercer_kernels::matrix::{Pattern, Precision};
use mercer_kernels::vectors::Vectors;
use mercer_kernels::{Job, KernelMatrix, Lease};

use super::System;
use crate::sorting::SortByRank;
use crate::{Kernel, Result};

const TILE: usize = Pattern::TILE;
/// The most rows in a block.
const BLOCK: usize = 4 * TILE;
/// A cut that is moved to spare equal values leaves at least one row in this many on each side.
const MOST_LOPSIDED: usize = 32;
/// At first, values are left out only if they are below this share of the least noise.
const NEGLIGIBLE: f64 = 0.01;
/// The bounds of the first cut-off, which is a distance.
const NEAREST_FIRST: f64 = 6.0;
const FARTHEST_FIRST: f64 = 12.0;
/// A cut-off that proves too near is moved by this much, until nothing is left out.
const WIDENING: f32 = 3.0;
const FARTHEST: f32 = 18.0;
/// Distances are bounded on this many of the columns, those that vary most.
const MOST_COLUMNS: usize = 24;
/// Choosing rows pays only if it leaves at most this share of the values.
const MOST_KEPT: f64 = 0.5;
/// If no more than this share is left, the blocks alone make a good preconditioner.
const MOST_KEPT_IF_LOCAL: f64 = 0.1;
/// The tiles that this share is judged on.
const TRIED_TILES: usize = 16;

pub struct Reach {
    /// The places of the rows in the system.
    blocks: Vec<Vec<usize>>,
    tiles: Vec<Tile>,
    /// Among the tiles' rows in turn, so that neighbours are near in memory too.
    matrix: KernelMatrix<'static>,
    /// About the share of the values that are within the first cut-off.
    kept: f64,
    cutoff: f32,
    pattern: Pattern,
    _lease: Lease,
}

/// Copies of its rows, which have no weight, fill it up.
struct Tile {
    places: Vec<usize>,
    /// For each of the columns that vary most, the rows' values and their bounds.
    values: Vec<[f32; TILE]>,
    bounds: Vec<[f32; 2]>,
}

impl Reach {
    /// For a system whose `kernel` is exp(−‖x − y‖₁) on these `vectors`. `None` if it is not narrow, or
    /// the memory budget is small.
    pub fn new(
        system: System<'_>,
        kernel: &Kernel,
        vectors: &Vectors<'_>,
        job: &Job<'_>,
    ) -> Result<Option<Self>> {
        let (rows, columns) = (system.rows, widest_columns(vectors, system.rows));
        let blocks = parted(&columns, vec![Vec::from_iter(0..rows.len())], BLOCK, job)?;
        let tiles = parted(&columns, blocks.clone(), TILE, job)?;
        let tiles = job.map(tiles, |places| Ok(Tile::new(&columns, places)))?;
        let cutoff = -(NEGLIGIBLE * system.least_noise()).ln();
        let cutoff = cutoff.clamp(NEAREST_FIRST, FARTHEST_FIRST) as f32;

        let tried = tiles.iter().step_by(tiles.len().div_ceil(TRIED_TILES));
        let tried = job.map(tried, |tile| Ok(tile.near(&tiles, cutoff, job)))?;
        let kept: u32 = tried.iter().flatten().map(|word| word.count_ones()).sum();
        let kept = f64::from(kept) / (tried.len() * rows.len()) as f64;
        let bytes = size_of::<u64>() * tiles.len().pow(2) / 2;
        if kept > MOST_KEPT || bytes > job.memory() / 4 {
            return Ok(None);
        }
        let lease = job.lease();
        lease.take_up_to(bytes, 1);
        let places = tiles.iter().flat_map(|tile| tile.places.iter().cycle().take(TILE));
        let arranged = vectors.select(&Vec::from_iter(places.map(|&at| rows[at])));
        let matrix = KernelMatrix::new(kernel, &arranged.into(), Precision::Single, job)?;
        let pattern = pattern(&tiles, cutoff, job)?;
        Ok(Some(Self { blocks, tiles, matrix, kept, cutoff, pattern, _lease: lease }))
    }

    /// Its blocks, if they alone make a good preconditioner, and that fits in so many bytes.
    pub fn blocks(&self, room: usize) -> Option<Vec<Vec<usize>>> {
        let values: usize = self.blocks.iter().map(|block| block.len().pow(2) / 2).sum();
        let suffice = self.kept <= MOST_KEPT_IF_LOCAL && size_of::<f32>() * values <= room;
        suffice.then(|| self.blocks.clone())
    }

    /// For the system in which each row has moved to its entry of `places`.
    pub fn rearranged(mut self, places: &[usize]) -> Self {
        let tiles = self.tiles.iter_mut().map(|tile| &mut tile.places);
        tiles.chain(&mut self.blocks).flatten().for_each(|at| *at = places[*at]);
        self
    }

    /// With more of the values; `None` if it is time to take them all.
    pub fn widened(mut self, job: &Job<'_>) -> Result<Option<Self>> {
        self.cutoff += WIDENING;
        if self.cutoff > FARTHEST {
            return Ok(None);
        }
        self.pattern.words.clear();
        self.pattern = pattern(&self.tiles, self.cutoff, job)?;
        Ok(Some(self))
    }

    /// The values within reach times each of some vectors.
    pub fn multiply(
        &self,
        mut vectors: Vec<f64>,
        precision: Precision,
        job: &Job<'_>,
    ) -> Result<Vec<f64>> {
        let len = self.blocks.iter().map(Vec::len).sum();
        let mut tiled = Vec::with_capacity(vectors.len() / len * self.tiles.len());
        for vector in vectors.chunks(len) {
            tiled.extend(self.tiles.iter().map(|tile| {
                let mut part = [0.0; TILE];
                part.iter_mut().zip(&tile.places).for_each(|(value, &at)| *value = vector[at]);
                part
            }));
        }
        let images =
            self.matrix.multiply_pruned(&self.pattern, tiled.as_flattened(), precision, job)?;
        for (out, image) in vectors.chunks_mut(len).zip(images.chunks(self.tiles.len() * TILE)) {
            for (tile, part) in self.tiles.iter().zip(image.chunks(TILE)) {
                tile.places.iter().zip(part).for_each(|(&at, &sum)| out[at] = sum);
            }
        }
        Ok(vectors)
    }
}

fn pattern(tiles: &[Tile], cutoff: f32, job: &Job<'_>) -> Result<Pattern> {
    let words = job.map(0..tiles.len(), |at| Ok(tiles[at].near(&tiles[..at], cutoff, job)))?;
    Ok(Pattern { words })
}

impl Tile {
    fn new(columns: &[Vec<f32>], places: Vec<usize>) -> Self {
        let line = |column: &Vec<f32>| std::array::from_fn(|at| column[places[at % places.len()]]);
        let values: Vec<[f32; TILE]> = columns.iter().map(line).collect();
        let bounds = |line: &[f32; TILE]| {
            line.iter().fold([f32::MAX, f32::MIN], |[low, high], &x| [low.min(x), high.max(x)])
        };
        Self { bounds: values.iter().map(bounds).collect(), values, places }
    }

    /// A word for each of the `others`, with a bit for each row that is within the `cutoff` of this box.
    fn near(&self, others: &[Self], cutoff: f32, job: &Job<'_>) -> Vec<u64> {
        let mut words = vec![0; others.len()];
        job.level.vectorize(
            #[inline(always)]
            || {
                for (word, other) in words.iter_mut().zip(others) {
                    let boxes = self.bounds.iter().zip(&other.bounds);
                    if boxes.map(|(&own, &other)| gap(own, other)).sum::<f32>() >= cutoff {
                        continue;
                    }
                    let mut distances = [0f32; TILE];
                    for (&own, line) in self.bounds.iter().zip(&other.values) {
                        (0..TILE).for_each(|at| distances[at] += gap(own, [line[at]; 2]));
                    }
                    (0..TILE).for_each(|at| *word |= u64::from(distances[at] < cutoff) << at);
                    *word &= u64::MAX >> (TILE - other.places.len());
                }
            },
        );
        words
    }
}

/// The distance between two intervals.
#[inline(always)]
fn gap([low, high]: [f32; 2], other: [f32; 2]) -> f32 {
    (low - other[1]).max(other[0] - high).max(0.0)
}

/// Some rows' values in the columns that vary most.
fn widest_columns(vectors: &Vectors<'_>, rows: &[u32]) -> Vec<Vec<f32>> {
    let mut moments = vec![(0.0, 0.0); vectors.width()];
    for &row in rows {
        vectors.row(row as usize).for_each_nonzero(|column, value| {
            let (sum, squares) = &mut moments[column as usize];
            (*sum, *squares) = (*sum + value, *squares + value * value);
        });
    }
    let scatter =
        |&column: &usize| moments[column].1 - moments[column].0.powi(2) / rows.len() as f64;
    let mut widest = Vec::from_iter(0..vectors.width());
    widest.sort_by_rank(|entry| -scatter(entry));
    let values = |&column: &usize| {
        rows.iter().map(|&row| vectors.row(row as usize).get(column as u32) as f32).collect()
    };
    widest.iter().take(MOST_COLUMNS).map(values).collect()
}

/// Halves some groups of places until none has more than `most`.
fn parted(
    columns: &[Vec<f32>],
    mut groups: Vec<Vec<usize>>,
    most: usize,
    job: &Job<'_>,
) -> Result<Vec<Vec<usize>>> {
    while groups.iter().any(|places| places.len() > most) {
        let halves = job.map(groups, |places| Ok(halves(columns, places, most)))?;
        groups = halves.into_iter().flatten().filter(|half| !half.is_empty()).collect();
    }
    Ok(groups)
}

/// Parts more than `most` places near the median of the column in which they lie furthest apart.
fn halves(columns: &[Vec<f32>], mut places: Vec<usize>, most: usize) -> [Vec<usize>; 2] {
    let len = places.len();
    if len <= most {
        return [places, Vec::new()];
    }
    let deviation = |column: &&Vec<f32>| {
        let values = places.iter().map(|&place| f64::from(column[place]));
        let mean = values.clone().sum::<f64>() / len as f64;
        values.map(|value| (value - mean).abs()).sum::<f64>().to_bits()
    };
    let column = columns.iter().max_by_key(deviation).expect("rows have a column");
    // The sort is stable, so equal values stay in the order of the last split.
    places.sort_by_rank(|&at| f64::from(column[at]));
    let mut cut = len.div_ceil(2 * most) * most;
    // Between blocks, it is worth some half-empty tiles to keep rows with equal values together.
    if most > TILE {
        let margin = (len / MOST_LOPSIDED).max(TILE / 2);
        let steps =
            (margin..=len - margin).filter(|&at| column[places[at - 1]] < column[places[at]]);
        cut = steps.min_by_key(|at| at.abs_diff(cut)).unwrap_or(cut);
    }
    let rest = places.split_off(cut);
    [places, rest]
}

#[cfg(test)]
mod tests {
    use mercer_kernels::lottery::lot;

    use super::super::{Effort, Options, Solution, Stop, spread};
    use super::*;
    use crate::linalg::dot;
    use crate::{Examples, Runtime};

    const ROWS: usize = 1000;

    /// On rows in a square, of which one side has 40 values. With the residual by the whole matrix, or
    /// `None` if nothing is left out.
    fn solved(side: f64, tolerance: f64, threads: usize) -> Option<(Solution, f64)> {
        let draw = |stream, at, values: u64| (lot(stream, at) % values) as f64 / values as f64;
        let values = (0..ROWS).flat_map(|at| [side * draw(0, at, 40), side * draw(1, at, 9973)]);
        let examples = Examples::dense(Vec::from_iter(values), 2).unwrap();
        let targets = Vec::from_iter((0..ROWS).map(|at| draw(2, at, 1000) - 0.5));
        let kernel: Kernel = "laplacian(gamma=1)".parse().unwrap();
        let rows = Vec::from_iter(0..ROWS as u32);
        let run = |job: &Job<'_>| -> Result<_> {
            let matrix = &KernelMatrix::new(&kernel, &examples, Precision::Single, job)?;
            let system = System { matrix, rows: &rows, noises: &[0.3; ROWS] };
            let Some(reach) = Reach::new(system, &kernel, examples.vectors()?, job)? else {
                return Ok(None);
            };
            let effort = Effort { tolerance, max_iterations: 300, certifies: false };
            let is_held_out = Some(system.sample(0));
            let options = Options { start: None, is_held_out, reach: Some(reach) };
            let solution = system.iterate(&targets, effort, options, job)?;
            let square = system.square(job)?;
            let images = square.chunks(ROWS).map(|row| dot(row, &solution.coefficients));
            let squares: f64 = images.zip(&targets).map(|(image, y)| (y - image).powi(2)).sum();
            Ok(Some((solution, squares.sqrt() / spread(&targets))))
        };
        Job::run(&Runtime::default().threads(threads), f64::INFINITY, run).unwrap()
    }

    #[test]
    fn the_residual_counts_the_values_that_were_left_out() {
        // The first cut-off is too near for the tighter tolerance.
        for (side, tolerance) in [(100.0, 1e-2), (100.0, 5e-5), (400.0, 1e-2)] {
            let [(one, truth), (three, _)] =
                [1, 3].map(|threads| solved(side, tolerance, threads).unwrap());
            assert_eq!(one.stop, Stop::Converged);
            assert!(truth < 1.2 * one.residual + 5e-6, "{truth} against {}", one.residual);
            assert_eq!(one.coefficients, three.coefficients);
        }
    }

    #[test]
    fn a_wide_kernel_is_not_pruned() {
        assert!(solved(3.0, 1e-2, 1).is_none());
    }
}
