//! Products with K + Λ, from the engine or from a stored copy of K.

use mercer_kernels::evaluate::Profile;
use mercer_kernels::matrix::{Combination, Precision, Product};
use mercer_kernels::{Job, Lease};

use super::{Reach, System};
use crate::Result;
use crate::linalg::{View, difference, inner_products, mirror_lower, unit};

/// The rows of K that are computed together when it is stored.
const BAND: usize = 128;

impl System<'_> {
    /// Y − (K + Λ) A, in `f64`.
    pub(super) fn residuals(
        &self,
        targets: &[f64],
        coefficients: &[f64],
        job: &Job<'_>,
    ) -> Result<Vec<f64>> {
        let vectors: Vec<&[f64]> = coefficients.chunks(self.rows.len()).collect();
        let images = Multiplier::new(*self, None).multiply(&vectors, Precision::Double, job)?;
        Ok(difference(targets, &images))
    }

    /// K in `f32`, of which only the lower triangle is sure to be filled in.
    pub(super) fn lower_triangle(&self, job: &Job<'_>) -> Result<Vec<f32>> {
        let Self { matrix, rows, .. } = *self;
        let len = rows.len();
        let mut square = mercer_simd::large_zeros::<f32>(len * len);
        job.map(square.chunks_mut(BAND * len).enumerate().rev(), |(number, out)| {
            let (first, end) = (number * BAND, number * BAND + out.len() / len);
            let block = matrix.block(&rows[..end], &rows[first..end], &job.serial())?;
            let block = Vec::from_iter(block.iter().map(|&value| value as f32));
            job.level.transpose(&Vec::from_iter(block.chunks(end - first)), end - first, out, len);
            Ok(())
        })?;
        Ok(square)
    }
}

pub struct Multiplier<'a> {
    system: System<'a>,
    /// K, whole, in `f32`.
    stored: Option<(Vec<f32>, Lease)>,
    reach: Option<Reach>,
}

impl<'a> Multiplier<'a> {
    /// It leaves out the values that are beyond any `reach`.
    pub fn new(system: System<'a>, reach: Option<Reach>) -> Self {
        Self { system, stored: None, reach }
    }

    pub fn is_pruned(&self) -> bool {
        self.reach.is_some()
    }

    /// Leaves out fewer values, or none.
    pub fn widen(&mut self, job: &Job<'_>) -> Result<()> {
        if let Some(reach) = self.reach.take() {
            self.reach = reach.widened(job)?;
        }
        Ok(())
    }

    /// The entries at some places of K + Λ times each vector in turn, with no value left out.
    pub fn multiply_at(
        &self,
        places: &[usize],
        vectors: &[&[f64]],
        job: &Job<'_>,
    ) -> Result<Vec<f64>> {
        let System { matrix, rows, noises } = self.system;
        let targets = Vec::from_iter(places.iter().map(|&at| rows[at]));
        let precision = Precision::single_if(matrix.profile().suits_single());
        let mut images = self.by_engine(&vectors.concat(), &targets, precision, job)?;
        for (image, vector) in images.chunks_mut(places.len()).zip(vectors) {
            image.iter_mut().zip(places).for_each(|(sum, &at)| *sum += noises[at] * vector[at]);
        }
        Ok(images)
    }

    /// Stores K if that pays, and it fits in so many bytes.
    pub fn store_within(&mut self, room: usize, job: &Job<'_>) -> Result<()> {
        let (matrix, len) = (self.system.matrix, self.system.rows.len());
        let (profile, bytes) = (matrix.profile(), size_of::<f32>() * len * len);
        if profile.cost <= Profile::WORTH_STORING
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
            None => match &self.reach {
                Some(reach) => reach.multiply(scaled.collect(), precision, job)?,
                None => {
                    self.by_engine(&Vec::from_iter(scaled), self.system.rows, precision, job)?
                }
            },
        };
        for ((image, vector), unit) in images.chunks_mut(len).zip(vectors).zip(units) {
            for ((image, value), noise) in image.iter_mut().zip(*vector).zip(noises) {
                *image = *image * unit + noise * value;
            }
        }
        Ok(images)
    }

    /// Some rows of K times each of some vectors.
    fn by_engine(
        &self,
        vectors: &[f64],
        targets: &[u32],
        precision: Precision,
        job: &Job<'_>,
    ) -> Result<Vec<f64>> {
        let System { matrix, rows, .. } = self.system;
        let weights =
            &Combination::dense(rows, &View::new(vectors, rows.len()).transposed(), matrix);
        let by_row = matrix.multiply(Product { weights, targets, precision }, job)?;
        Ok(View::new(&by_row, weights.outputs()).transposed())
    }
}
