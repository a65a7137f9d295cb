//! The rows that a process is conditioned on.

use mercer_kernels::matrix::Precision;
use mercer_kernels::{Job, KernelMatrix, lottery};

use super::{Covariance, all_rows};
use crate::solver::ridge::{System, neighbourhoods};
use crate::{Examples, Kernel, Result};

/// Two rows are one to a kernel if their squared distance is below this share of their own values.
const COINCIDENT: f64 = 1e-13;

#[derive(Clone)]
pub struct Observations<'a> {
    pub examples: Examples<'a>,
    /// Whether the examples are a precomputed matrix, with a column for each of them.
    pub is_matrix: bool,
    /// Output by output.
    pub targets: Vec<f64>,
    /// The noise that each row is known to have, besides the covariance's own.
    pub alphas: Vec<f64>,
    /// Each is above zero, and divides all of its row's noise.
    pub weights: Vec<f64>,
}

impl<'a> Observations<'a> {
    /// Some ascending rows of the training examples, with no targets yet.
    pub fn of_rows(kernel: &Kernel, examples: &Examples<'a>, rows: &[u32]) -> Result<Self> {
        let all = Self {
            examples: examples.clone(),
            is_matrix: kernel.is_precomputed(),
            targets: Vec::new(),
            alphas: vec![0.0; examples.len()],
            weights: vec![1.0; examples.len()],
        };
        all.select(&Vec::from_iter(rows.iter().map(|&row| row as usize)))
    }

    pub fn len(&self) -> usize {
        self.weights.len()
    }

    pub fn outputs(&self) -> std::slice::Chunks<'_, f64> {
        self.targets.chunks(self.len().max(1))
    }

    /// The rows at these ascending places.
    pub fn select(&self, places: &[usize]) -> Result<Self> {
        if places.len() == self.len() {
            return Ok(self.clone());
        }
        let pick = |values: &[f64]| Vec::from_iter(places.iter().map(|&at| values[at]));
        Ok(Self {
            examples: self
                .examples
                .part(places, self.is_matrix.then(|| places.to_vec()).as_ref())?,
            is_matrix: self.is_matrix,
            targets: self.outputs().flat_map(pick).collect(),
            alphas: pick(&self.alphas),
            weights: pick(&self.weights),
        })
    }

    pub fn matrix(
        &self,
        kernel: &Kernel,
        precision: Precision,
        job: &Job<'_>,
    ) -> Result<KernelMatrix<'a>> {
        KernelMatrix::training(kernel, &self.examples, &all_rows(self.len()), precision, job)
    }

    /// The kernel's values among the rows, with the `noises` added to the diagonal.
    pub fn square(&self, kernel: &Kernel, noises: &[f64], job: &Job<'_>) -> Result<Vec<f64>> {
        let matrix = &self.matrix(kernel, Precision::Double, job)?;
        System { matrix, rows: &all_rows(self.len()), noises }.square(job)
    }

    /// Λ.
    pub fn noises(&self, covariance: &Covariance, job: &Job<'_>) -> Result<Vec<f64>> {
        let white = covariance.signal_and_noise().1.diagonal(&self.examples, job)?;
        let rows = white.iter().zip(&self.alphas).zip(&self.weights);
        Ok(rows.map(|((white, alpha), weight)| (white + alpha) / weight).collect())
    }

    /// The places of at most `count` random rows, ascending.
    pub fn sample(&self, count: usize, seed: u64) -> Vec<usize> {
        let mut places = lottery::draw(0..self.len(), count, seed);
        places.sort_unstable();
        places
    }

    /// The ascending places of the rows, in blocks of at most `most` that are alike.
    pub fn neighbourhoods(
        &self,
        kernel: &Kernel,
        most: usize,
        job: &Job<'_>,
    ) -> Result<Vec<Vec<usize>>> {
        if self.len() <= most {
            return Ok(vec![(0..self.len()).collect()]);
        }
        let matrix = self.matrix(kernel, Precision::Double, job)?;
        let mut blocks = neighbourhoods(&matrix, &all_rows(self.len()), most, job)?;
        blocks.iter_mut().for_each(|block| block.sort_unstable());
        Ok(blocks)
    }

    /// Each row that the kernel cannot tell from an earlier one, after the first such.
    pub fn repeats(&self, kernel: &Kernel, job: &Job<'_>) -> Result<Vec<[usize; 2]>> {
        let len = self.len();
        let square = self.square(kernel, &vec![0.0; len], job)?;
        let own: Vec<f64> = square.iter().step_by(len + 1).copied().collect();
        let repeat = |(row, values): (usize, &[f64])| {
            let coincides = |&earlier: &usize| {
                let both = own[row] + own[earlier];
                (both - 2.0 * values[earlier]).abs() <= COINCIDENT * both.abs()
            };
            Some([(0..row).find(coincides)?, row])
        };
        Ok(square.chunks(len).enumerate().filter_map(repeat).collect())
    }

    /// Without the outputs that are all zero, unless every one is. They would show that the others
    /// have less noise and a smaller amplitude than they do.
    pub fn without_zero_outputs(self) -> Self {
        let others = self.outputs().filter(|output| output.iter().any(|&target| target != 0.0));
        let targets = others.collect::<Vec<_>>().concat();
        if targets.is_empty() { self } else { Self { targets, ..self } }
    }

    /// Without its repeated rows, if every one of them repeats the targets too. Such rows are copies,
    /// and taken for fresh measurements they would show that there is no noise.
    pub fn without_copies(self, kernel: &Kernel, job: &Job<'_>) -> Result<Self> {
        let mut sorted = self.targets[..self.len()].to_vec();
        sorted.sort_unstable_by(f64::total_cmp);
        if sorted.is_sorted_by(|a, b| a < b) {
            return Ok(self);
        }
        let mut is_copy = vec![false; self.len()];
        for [first, row] in self.repeats(kernel, job)? {
            if self.outputs().any(|targets| targets[first] != targets[row]) {
                return Ok(self);
            }
            is_copy[row] = true;
        }
        self.select(&Vec::from_iter((0..self.len()).filter(|&row| !is_copy[row])))
    }
}
