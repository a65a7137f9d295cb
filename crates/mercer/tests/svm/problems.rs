//! Seeded data, and the kernels written out plainly.

use mercer::{Examples, Kernel, Labels};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub type Formula = fn(&[f64], &[f64]) -> f64;

pub fn dot(x: &[f64], y: &[f64]) -> f64 {
    x.iter().zip(y).map(|(x, y)| x * y).sum()
}

pub fn decay(gamma: f64, x: &[f64], y: &[f64], term: fn(f64, f64) -> f64) -> f64 {
    (-gamma * x.iter().zip(y).map(|(&x, &y)| term(x, y)).sum::<f64>()).exp()
}

pub fn rbf(gamma: f64, x: &[f64], y: &[f64]) -> f64 {
    decay(gamma, x, y, |x, y| (x - y) * (x - y))
}

pub fn kernel(expression: &str) -> Kernel {
    expression.parse().unwrap()
}

#[derive(Clone)]
pub struct Table {
    pub rows: Vec<Vec<f64>>,
}

impl Table {
    /// Values in (0, 1), of which column j has a share `density(j)`.
    pub fn random(seed: u64, len: usize, width: usize, density: impl Fn(usize) -> f64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut value =
            |column| if random.random_bool(density(column)) { random.random() } else { 0.0 };
        Self { rows: (0..len).map(|_| (0..width).map(&mut value).collect()).collect() }
    }

    pub fn map(mut self, change: impl Fn(usize, f64) -> f64) -> Self {
        for row in &mut self.rows {
            row.iter_mut().enumerate().for_each(|(column, value)| *value = change(column, *value));
        }
        self
    }

    pub fn dense(&self) -> Examples<'static> {
        Examples::dense(self.rows.concat(), self.rows[0].len()).unwrap()
    }

    pub fn sparse(&self) -> Examples<'static> {
        let (mut starts, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
        for row in &self.rows {
            for (column, &value) in (0..).zip(row).filter(|entry| *entry.1 != 0.0) {
                columns.push(column);
                values.push(value);
            }
            starts.push(values.len());
        }
        Examples::sparse(starts, columns, values, self.rows[0].len()).unwrap()
    }

    /// A smooth function of each row, with noise, between about −1 and 1.
    pub fn values(&self, noise: f64) -> Vec<f64> {
        let mut random = ChaCha8Rng::seed_from_u64(99);
        let phase = |row: &[f64]| {
            row.iter().take(12).enumerate().map(|(j, x)| x * 7.0 / (1.0 + j as f64)).sum::<f64>()
        };
        self.rows
            .iter()
            .map(|row| phase(row).sin() + noise * random.random_range(-1.0..1.0))
            .collect()
    }

    /// Classes of equal size, by the rank of [`Table::values`].
    pub fn classes(&self, count: usize, noise: f64) -> Vec<u32> {
        let values = self.values(noise);
        let mut sorted = values.clone();
        sorted.sort_by(f64::total_cmp);
        values
            .iter()
            .map(|value| {
                (sorted.partition_point(|other| other < value) * count / values.len()) as u32
            })
            .collect()
    }

    pub fn labels(&self, count: usize, noise: f64) -> Labels {
        Labels::classes(self.classes(count, noise)).unwrap()
    }
}
