//! Drawing the weights of random maps. Each matrix has a row for each input.

use std::f64::consts::{FRAC_PI_2, TAU};

use mercer_kernels::Job;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::{Cauchy, StandardNormal};

use crate::Result;
use crate::linalg::{dot, orthonormalise};

pub struct Draws(ChaCha8Rng);

impl Draws {
    pub fn new(seed: u64) -> Self {
        // The first stream belongs to the landmarks.
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        random.set_stream(1);
        Self(random)
    }

    fn normal(&mut self) -> f64 {
        self.0.sample(StandardNormal)
    }

    pub fn normals(&mut self, count: usize, deviation: f64) -> Vec<f64> {
        (0..count).map(|_| deviation * self.normal()).collect()
    }

    pub fn signs(&mut self, count: usize, size: f64) -> Vec<f64> {
        (0..count).map(|_| if self.0.random() { size } else { -size }).collect()
    }

    /// Frequencies for the Laplacian kernel, whose Fourier transform is Cauchy's density.
    pub fn cauchy(&mut self, count: usize, scale: f64) -> Vec<f64> {
        let standard = Cauchy::new(0.0, 1.0).expect("1 is a valid scale");
        (0..count).map(|_| scale * self.0.sample::<f64, _>(standard)).collect()
    }

    /// A projection that keeps inner products on average.
    pub fn projection(&mut self, inputs: usize, dimensions: usize, signs: bool) -> Vec<f64> {
        let (count, size) = (inputs * dimensions, (dimensions as f64).sqrt().recip());
        if signs { self.signs(count, size) } else { self.normals(count, size) }
    }

    /// Columns that are each normal up to their sign, and orthogonal in blocks (Yu and others, 2016).
    pub fn orthogonal(
        &mut self,
        inputs: usize,
        columns: usize,
        deviation: f64,
        job: &Job<'_>,
    ) -> Result<Vec<f64>> {
        let mut matrix = vec![0.0; inputs * columns];
        for start in (0..columns).step_by(inputs) {
            let block = self.normals(inputs * inputs.min(columns - start), 1.0);
            // A normal vector's length is independent of its direction.
            let lengths: Vec<f64> = block.chunks(inputs).map(|row| dot(row, row).sqrt()).collect();
            let directions = orthonormalise(block, inputs, job)?;
            for (input, row) in matrix.chunks_mut(columns).enumerate() {
                job.check()?;
                for (at, length) in lengths.iter().enumerate() {
                    row[start + at] = deviation * length * directions[at * inputs + input];
                }
            }
        }
        Ok(matrix)
    }

    /// Weights and offsets that give each frequency a cosine and a sine, which makes K(x, x) exact.
    /// The random phase keeps a last, unpaired cosine unbiased.
    pub fn paired(&mut self, frequencies: &[f64], columns: usize) -> (Vec<f64>, Vec<f64>) {
        let rows = frequencies.chunks(columns.div_ceil(2));
        let weights = rows.flat_map(|row| (0..columns).map(|column| row[column / 2])).collect();
        let phases = std::iter::repeat_with(|| TAU * self.0.random::<f64>());
        (weights, phases.flat_map(|phase| [phase, phase - FRAC_PI_2]).take(columns).collect())
    }
}
