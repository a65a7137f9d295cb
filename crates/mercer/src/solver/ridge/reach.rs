//! Which values of a narrow Laplacian kernel are worth computing.
//!
//! The rows are parted into tiles of neighbours, as in a k-d tree. A row's Manhattan distance from a
//! tile's bounding box is at most its distance from any row in the tile, so a row that is far from the
//! box adds nothing to the tile's sums.

use mercer_kernels::vectors::Vectors;
use mercer_kernels::{Job, Lease};

use crate::Result;

const TILE: usize = 192;
/// Values beyond this distance are below 10⁻⁵, and nearly all of them far below.
const CUTOFF: f32 = 12.0;
/// Distances are bounded on this many of the columns, those that vary most.
const MOST_COLUMNS: usize = 24;
/// Choosing rows pays only if it leaves at most this share of the values.
const MOST_KEPT: f64 = 0.5;
/// The tiles that this share is judged on.
const TRIED_TILES: usize = 16;

pub struct Reach {
    pub tiles: Vec<Tile>,
    _lease: Lease,
}

pub struct Tile {
    /// Its rows' places.
    pub places: Vec<u32>,
    /// A bit for each place, set if that row is within reach.
    near: Vec<u64>,
}

impl Reach {
    /// For the kernel exp(−‖x − y‖₁) on some `rows` of the `vectors`. `None` if it is not narrow, or
    /// the memory budget is small.
    pub fn new(vectors: &Vectors<'_>, rows: &[u32], job: &Job<'_>) -> Result<Option<Self>> {
        let columns = widest_columns(vectors, rows);
        let mut tiles = vec![Vec::from_iter(0..rows.len() as u32)];
        while tiles.iter().any(|places| places.len() > TILE) {
            let halves = job.map(tiles, |places| Ok(halves(&columns, places)))?;
            tiles = halves.into_iter().flatten().filter(|half| !half.is_empty()).collect();
        }
        let bytes = tiles.len() * rows.len() / 8;
        let tried = tiles.iter().step_by(tiles.len().div_ceil(TRIED_TILES));
        let tried = job.map(tried, |places| Ok(Tile::new(&columns, places.clone(), job)))?;
        let kept: usize = tried.iter().map(|tile| tile.near().count()).sum();
        if kept as f64 > MOST_KEPT * (tried.len() * rows.len()) as f64 || bytes > job.memory() / 4 {
            return Ok(None);
        }
        let lease = job.lease();
        lease.take_up_to(bytes, 1);
        let tiles = job.map(tiles, |places| Ok(Tile::new(&columns, places, job)))?;
        Ok(Some(Self { tiles, _lease: lease }))
    }
}

impl Tile {
    fn new(columns: &[Vec<f32>], places: Vec<u32>, job: &Job<'_>) -> Self {
        let mut distances = vec![0f32; columns[0].len()];
        for column in columns {
            let own = places.iter().map(|&place| column[place as usize]);
            let (low, high) = (own.clone().fold(f32::MAX, f32::min), own.fold(f32::MIN, f32::max));
            job.level.vectorize(
                #[inline(always)]
                || {
                    for (distance, &value) in distances.iter_mut().zip(column) {
                        *distance += (low - value).max(value - high).max(0.0);
                    }
                },
            );
        }
        let word = |distances: &[f32]| {
            distances
                .iter()
                .rev()
                .fold(0, |word, &distance| word << 1 | u64::from(distance < CUTOFF))
        };
        Self { places, near: distances.chunks(64).map(word).collect() }
    }

    /// The places of the rows within reach, in order.
    pub fn near(&self) -> impl Iterator<Item = usize> {
        self.near.iter().enumerate().flat_map(|(at, &word)| {
            let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
            rests
                .take_while(|&rest| rest != 0)
                .map(move |rest| 64 * at + rest.trailing_zeros() as usize)
        })
    }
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
    widest.sort_by(|a, b| scatter(b).total_cmp(&scatter(a)));
    let values = |&column: &usize| {
        rows.iter().map(|&row| vectors.row(row as usize).get(column as u32) as f32).collect()
    };
    widest.iter().take(MOST_COLUMNS).map(values).collect()
}

/// Parts some places near the median of the column in which they lie furthest apart, so that the
/// first half fills whole tiles.
fn halves(columns: &[Vec<f32>], mut places: Vec<u32>) -> [Vec<u32>; 2] {
    let deviation = |column: &&Vec<f32>| {
        let values = places.iter().map(|&place| f64::from(column[place as usize]));
        let mean = values.clone().sum::<f64>() / places.len() as f64;
        values.map(|value| (value - mean).abs()).sum::<f64>().to_bits()
    };
    let column = columns.iter().max_by_key(deviation).expect("rows have a column");
    // The sort is stable, so equal values stay in the order of the last split.
    places.sort_by(|&a, &b| column[a as usize].total_cmp(&column[b as usize]));
    let rest = places.split_off(places.len().min(places.len().div_ceil(2 * TILE) * TILE));
    [places, rest]
}

#[cfg(test)]
mod tests {
    use mercer_kernels::lottery::lot;

    use super::*;
    use crate::{Examples, Runtime};

    #[test]
    fn every_near_pair_is_kept_and_a_wide_kernel_is_not_pruned() {
        let rows = Vec::from_iter(0..3000);
        let reach = |side: f64| {
            let values =
                Vec::from_iter((0..6000).map(|at| (lot(0, at) % 1000) as f64 * side / 1000.0));
            let examples = Examples::dense(values.clone(), 2).unwrap();
            let new = |job: &Job<'_>| Reach::new(examples.vectors()?, &rows, job);
            (values, Job::run(&Runtime::default(), 0.0, new).unwrap())
        };
        assert!(reach(10.0).1.is_none());
        let (values, reach) = reach(200.0);
        let tiles = reach.unwrap().tiles;
        assert_eq!(tiles.iter().map(|tile| tile.places.len()).sum::<usize>(), rows.len());
        for tile in tiles {
            let near: Vec<usize> = tile.near().collect();
            for own in tile.places.iter().map(|&place| &values[2 * place as usize..]) {
                for (place, other) in values.chunks(2).enumerate() {
                    let distance = (own[0] - other[0]).abs() + (own[1] - other[1]).abs();
                    assert!(distance > 11.99 || near.binary_search(&place).is_ok());
                }
            }
        }
    }
}
