//! Products with K + Λ, from the engine or from a stored copy of K.

use mercer_kernels::matrix::{Combination, Precision, Product};
use mercer_kernels::{Job, Lease};

use super::{Reach, System, unit};
use crate::Result;
use crate::linalg::{View, inner_products, mirror_lower};

/// A value that takes more vector operations than this is quicker to read from memory.
const WORTH_STORING: f64 = 64.0;
/// The rows of K that are computed together when it is stored.
const BAND: usize = 128;

impl System<'_> {
    /// K in `f32`, of which only the lower triangle is sure to be filled in.
    pub(super) fn lower_triangle(&self, job: &Job<'_>) -> Result<Vec<f32>> {
        let (Self { matrix, rows, .. }, len) = (*self, self.rows.len());
        let mut square = mercer_simd::large_zeros::<f32>(len * len);
        job.map(square.chunks_mut(BAND * len).enumerate().rev(), |(number, out)| {
            let (first, end) = (number * BAND, number * BAND + out.len() / len);
            let block = matrix.block(&rows[..end], &rows[first..end], &job.serial())?;
            for (column, values) in block.chunks(end - first).enumerate() {
                for (row, &value) in out.chunks_mut(len).zip(values) {
                    row[column] = value as f32;
                }
            }
            Ok(())
        })?;
        Ok(square)
    }
}

pub struct Multiplier<'a> {
    system: System<'a>,
    /// K, whole, in `f32`.
    stored: Option<(Vec<f32>, Lease)>,
    /// With the place in the system of each row as it numbers them.
    reach: Option<(Reach, Vec<usize>)>,
}

impl<'a> Multiplier<'a> {
    pub fn new(system: System<'a>) -> Self {
        Self { system, stored: None, reach: None }
    }

    /// Leaves out the values that are beyond reach. `places` has each of its rows' in the system.
    pub fn within(self, reach: Option<Reach>, places: &[usize]) -> Self {
        Self { reach: reach.map(|reach| (reach, places.to_vec())), ..self }
    }

    /// Stores K if that pays, and it fits in so many bytes.
    pub fn store_within(&mut self, room: usize, job: &Job<'_>) -> Result<()> {
        let (matrix, len) = (self.system.matrix, self.system.rows.len());
        let (profile, bytes) = (matrix.profile(), size_of::<f32>() * len * len);
        if profile.cost <= WORTH_STORING
            || !profile.suits_single()
            || bytes > room
            || self.reach.is_some()
        {
            return Ok(());
        }
        let lease = job.lease();
        lease.take_up_to(bytes, 1);
        let mut square = self.system.lower_triangle(job)?;
        mirror_lower(&mut square, len);
        self.stored = Some((square, lease));
        Ok(())
    }

    /// K + Λ times each vector in turn.
    pub fn multiply(
        &self,
        vectors: &[&[f64]],
        precision: Precision,
        job: &Job<'_>,
    ) -> Result<Vec<f64>> {
        let (noises, len) = (self.system.noises, self.system.rows.len());
        // Late directions are tiny, and early ones may be huge, for the range of `f32`.
        let units: Vec<f64> = vectors.iter().map(|vector| unit(vector)).collect();
        let scaled = (vectors.iter().zip(&units))
            .flat_map(|(vector, unit)| vector.iter().map(move |value| value / unit));
        let mut images = match self.stored.as_ref().filter(|_| precision == Precision::Single) {
            Some((square, _)) => {
                let scaled: Vec<f32> = scaled.map(|value| value as f32).collect();
                let by_row = inner_products(View::new(square, len), View::new(&scaled, len), job)?;
                View::new(&by_row, units.len()).transposed().into_iter().map(f64::from).collect()
            }
            None => {
                let by_row = View::new(&scaled.collect::<Vec<_>>(), len).transposed();
                View::new(&self.by_engine(&by_row, precision, job)?, units.len()).transposed()
            }
        };
        for ((image, vector), unit) in images.chunks_mut(len).zip(vectors).zip(units) {
            for ((image, value), noise) in image.iter_mut().zip(*vector).zip(noises) {
                *image = *image * unit + noise * value;
            }
        }
        Ok(images)
    }

    /// K times some vectors, which come and go row by row.
    fn by_engine(&self, by_row: &[f64], precision: Precision, job: &Job<'_>) -> Result<Vec<f64>> {
        let System { matrix, rows, .. } = self.system;
        let Some((reach, places)) = &self.reach else {
            let weights = &Combination::dense(rows, by_row, matrix);
            return matrix.multiply(Product { weights, targets: rows, precision }, job);
        };
        let count = by_row.len() / rows.len();
        let parts = job.map(&reach.tiles, |tile| {
            let (mut sources, mut weights) = (Vec::new(), Vec::new());
            for place in tile.near().map(|at| places[at]) {
                sources.push(rows[place]);
                weights.extend(&by_row[place * count..][..count]);
            }
            let weights = &Combination::dense(&sources, &weights, matrix);
            let targets = &Vec::from_iter(tile.places.iter().map(|&at| rows[places[at as usize]]));
            matrix.multiply(Product { weights, targets, precision }, &job.serial())
        })?;
        let mut images = vec![0.0; by_row.len()];
        for (tile, sums) in reach.tiles.iter().zip(parts) {
            for (&at, sums) in tile.places.iter().zip(sums.chunks(count)) {
                images[places[at as usize] * count..][..count].copy_from_slice(sums);
            }
        }
        Ok(images)
    }
}
