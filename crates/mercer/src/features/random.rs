//! Drawing the weights of random maps. Each matrix has a row for each input.

use std::f64::consts::{FRAC_PI_2, TAU};
use std::time::Duration;

use mercer_kernels::Job;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::{Cauchy, StandardNormal};

use crate::Result;
use crate::linalg::{dot, orthonormalise};

/// This many numbers are drawn between two looks at the job.
const BATCH: usize = 1 << 16;

pub struct Draws<'j> {
    random: ChaCha8Rng,
    job: &'j Job<'j>,
}

impl<'j> Draws<'j> {
    pub fn new(job: &'j Job<'j>) -> Self {
        // The first stream belongs to the landmarks.
        let mut random = ChaCha8Rng::seed_from_u64(job.seed());
        random.set_stream(1);
        Self { random, job }
    }

    fn draw(&mut self, count: usize, one: impl Fn(&mut ChaCha8Rng) -> f64) -> Result<Vec<f64>> {
        let mut values = vec![0.0; count];
        for batch in values.chunks_mut(BATCH) {
            self.job.check()?;
            batch.fill_with(|| one(&mut self.random));
        }
        Ok(values)
    }

    pub fn normals(&mut self, count: usize, deviation: f64) -> Result<Vec<f64>> {
        self.draw(count, |random| deviation * random.sample::<f64, _>(StandardNormal))
    }

    pub fn signs(&mut self, count: usize, size: f64) -> Result<Vec<f64>> {
        self.draw(count, |random| if random.random() { size } else { -size })
    }

    /// Frequencies for the Laplacian kernel, whose Fourier transform is Cauchy's density.
    pub fn cauchy(&mut self, count: usize, scale: f64) -> Result<Vec<f64>> {
        let standard = Cauchy::new(0.0, 1.0).expect("1 is a valid scale");
        self.draw(count, |random| scale * random.sample::<f64, _>(standard))
    }

    /// A projection that keeps inner products on average.
    pub fn projection(
        &mut self,
        inputs: usize,
        dimensions: usize,
        signs: bool,
    ) -> Result<Vec<f64>> {
        let (count, size) = (inputs * dimensions, (dimensions as f64).sqrt().recip());
        if signs { self.signs(count, size) } else { self.normals(count, size) }
    }

    /// Columns that are each normal up to their sign, and orthogonal in blocks (Yu and others, 2016).
    /// `None` if the time limit passes first.
    pub fn orthogonal(
        &mut self,
        inputs: usize,
        columns: usize,
        deviation: f64,
    ) -> Result<Option<Vec<f64>>> {
        let mut matrix = vec![0.0; inputs * columns];
        for start in (0..columns).step_by(inputs) {
            let block = self.normals(inputs * inputs.min(columns - start), 1.0)?;
            // A normal vector's length is independent of its direction.
            let lengths: Vec<f64> = block.chunks(inputs).map(|row| dot(row, row).sqrt()).collect();
            let orthonormal = |job: &Job<'_>| orthonormalise(block, inputs, job);
            let Some(directions) = self.job.within_time_limit(Duration::ZERO, orthonormal)? else {
                return Ok(None);
            };
            for (input, row) in matrix.chunks_mut(columns).enumerate() {
                self.job.check()?;
                for (at, length) in lengths.iter().enumerate() {
                    row[start + at] = deviation * length * directions[at * inputs + input];
                }
            }
        }
        Ok(Some(matrix))
    }

    /// Weights and offsets that give each frequency a cosine and a sine, which makes K(x, x) exact.
    /// The random phase keeps a last, unpaired cosine unbiased.
    pub fn paired(&mut self, frequencies: &[f64], columns: usize) -> Result<(Vec<f64>, Vec<f64>)> {
        let pairs = columns.div_ceil(2);
        let mut weights = Vec::with_capacity(2 * frequencies.len());
        for row in frequencies.chunks(pairs) {
            self.job.check()?;
            weights.extend((0..columns).map(|column| row[column / 2]));
        }
        let phases = self.draw(pairs, |random| TAU * random.random::<f64>())?;
        let offsets = phases.iter().flat_map(|&phase| [phase, phase - FRAC_PI_2]);
        Ok((weights, offsets.take(columns).collect()))
    }
}
