//! Block Davidson iteration with thick restarts, which needs only products with K.
//!
//! Each step finds the best eigenpairs within a subspace (Rayleigh–Ritz), and adds their residuals to
//! it. As it stands that is block Lanczos with full reorthogonalisation. For a positive semi-definite
//! kernel, a [`LowRank`] approximation gives the first block and preconditions the residuals.
//!
//! The subspace keeps K's product with each of its vectors in `f64`, so the residuals are true ones.

use std::time::Duration;

use mercer_kernels::Job;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::block::{beyond, centre, combine, descending, normalise, overlaps};
use super::low_rank::LowRank;
use super::product::Multiplier;
use super::{Eigenpairs, GRACE, Problem, Stop};
use crate::linalg::{Eigen, add_scaled};
use crate::{Error, Result};

/// With fewer rows for each vector of a block, the whole decomposition is quicker.
const ROWS_PER_VECTOR: usize = 8;
/// The blocks that the subspace holds at the least, and where there is room.
const FEWEST_BLOCKS: usize = 3;
const MOST_BLOCKS: usize = 6;
/// A subspace of this many vectors costs little beside a product, however small the block.
const CHEAP_SUBSPACE: usize = 96;
/// For each vector of the subspace: itself, its image, and its share of the temporary blocks.
const COPIES: usize = 4;
/// With a rank of this share of the rows, the approximation costs about one product with K.
const ROWS_PER_RANK: usize = 48;
/// The approximation must also reach well past the block.
const RANK_PER_VECTOR: usize = 8;
const MOST_RANK: usize = 1024;
/// The iteration has stalled if its residual does not halve in this many steps.
const PATIENCE: u64 = 60;

impl Problem<'_> {
    /// Spare vectors keep the iteration quick when the last eigenvalue is close to the next.
    fn block_len(&self) -> usize {
        self.count + (self.count / 12).max(4)
    }

    /// `usize::MAX` if there are too many eigenvalues to iterate for.
    pub(super) fn least_bytes_to_iterate(&self) -> usize {
        if self.len() < ROWS_PER_VECTOR * self.block_len() {
            return usize::MAX;
        }
        FEWEST_BLOCKS * self.block_len() * COPIES * size_of::<f64>() * self.len()
    }

    /// The steps that cost about as much as the whole decomposition.
    pub(super) fn iterations_like_decomposing(&self) -> u64 {
        (2 * self.len() / (self.block_len() + 20)) as u64
    }

    /// The most vectors in the subspace, and the rank of the approximation. They follow from the
    /// whole budget, so that fits beside this one do not change its result.
    fn sizes(&self, job: &Job<'_>) -> (usize, usize) {
        let (len, block) = (self.len(), self.block_len());
        let room = job.memory() / (size_of::<f64>() * len);
        let wanted = (MOST_BLOCKS * block).max(CHEAP_SUBSPACE).min(len / 2);
        let capacity = wanted.min(room / 2 / COPIES).max(FEWEST_BLOCKS * block);
        let wanted = (len / ROWS_PER_RANK).max(RANK_PER_VECTOR * block).min(len / 4).min(MOST_RANK);
        // Pivoting holds a second copy of the factor for a while.
        let rank = wanted.min(room / 2).min(room.saturating_sub(COPIES * capacity));
        (capacity, rank.max(block))
    }

    pub(super) fn iterate(&self, max_iterations: u64, job: &Job<'_>) -> Result<Eigenpairs> {
        let (capacity, rank) = self.sizes(job);
        let lease = job.lease();
        lease.take_up_to(COPIES * capacity + rank, size_of::<f64>() * self.len());
        let started =
            job.within_time_limit(GRACE, |job| Search::start(self, capacity, rank, job))?;
        let mut search = started.ok_or(Error::TimeLimit)?;
        let (mut best, mut improved_at) = (f64::INFINITY, 0);
        loop {
            let (found, unfinished) = search.assess(job)?;
            if unfinished.excess < best / 2.0 {
                (best, improved_at) = (unfinished.excess, found.iterations);
            }
            let stop = if unfinished.excess <= 1.0 {
                Stop::Converged
            } else if found.iterations >= max_iterations {
                Stop::IterationLimit
            } else if found.iterations >= improved_at + PATIENCE {
                Stop::Stalled
            } else {
                match job.within_time_limit(Duration::ZERO, |job| search.expand(unfinished, job))? {
                    Some(true) => continue,
                    Some(false) => Stop::Stalled,
                    None => Stop::TimeLimit,
                }
            };
            return Ok(Eigenpairs { stop, ..found });
        }
    }
}

struct Search<'a> {
    problem: &'a Problem<'a>,
    multiplier: Multiplier<'a>,
    approximation: Option<LowRank>,
    capacity: usize,
    /// An orthonormal block, in which each vector sums to zero.
    basis: Vec<f64>,
    /// H K times each of those.
    images: Vec<f64>,
    /// Each image's inner products with the basis, at least as far as the diagonal.
    projected: Vec<Vec<f64>>,
    means: Vec<f64>,
    lowest: f64,
    iterations: u64,
}

/// The pairs of the block that have not reached the tolerance.
struct Unfinished {
    values: Vec<f64>,
    /// A block, with each scaled to the length 1.
    residuals: Vec<f64>,
    /// The largest ratio of a wanted pair's residual to the one that it must reach.
    excess: f64,
}

impl<'a> Search<'a> {
    fn start(
        problem: &'a Problem<'a>,
        capacity: usize,
        rank: usize,
        job: &Job<'_>,
    ) -> Result<Self> {
        let (len, block) = (problem.len(), problem.block_len());
        let approximation = LowRank::new(problem, rank, job)?;
        let mut multiplier = Multiplier::new(problem, job)?;
        // An exact approximation leaves too few passes to repay storing K.
        let is_exact = approximation.as_ref().is_some_and(|low_rank| low_rank.is_exact);
        if !problem.kernel.is_precomputed() && !is_exact {
            multiplier.store(job)?;
        }
        let mut random = ChaCha8Rng::seed_from_u64(job.seed());
        let mut draw =
            |values: usize| Vec::from_iter((0..values).map(|_| random.random::<f64>() - 0.5));
        let mut first = draw(block * len);
        if let Some(approximation) = &approximation {
            approximation.improve(&mut first, job)?;
        }
        first = beyond(&[], first, len, job)?;
        first.extend(beyond(&first, draw(block * len - first.len()), len, job)?);

        // The rows' means come from the same pass over K.
        first.resize(first.len() + len, 1.0 / len as f64);
        let mut images = multiplier.multiply(&first, job)?;
        let means = images.split_off(images.len() - len);
        first.truncate(images.len());
        let mut search = Self {
            problem,
            multiplier,
            approximation,
            capacity,
            basis: Vec::with_capacity(capacity * len),
            images: Vec::with_capacity(capacity * len),
            projected: Vec::new(),
            means,
            lowest: f64::INFINITY,
            iterations: 0,
        };
        search.add(first, images, job)?;
        Ok(search)
    }

    /// Takes in a block, and its product with K.
    fn add(&mut self, block: Vec<f64>, mut images: Vec<f64>, job: &Job<'_>) -> Result<()> {
        let len = self.problem.len();
        centre(&mut images, len);
        self.basis.extend(block);
        let products = overlaps(&images, &self.basis, len, job)?;
        if !products.iter().all(|value| value.is_finite()) {
            return Err(Error::Overflow);
        }
        self.projected.extend(products.chunks(self.basis.len() / len).map(<[f64]>::to_vec));
        self.images.extend(images);
        self.iterations += 1;
        Ok(())
    }

    /// The best pairs in the subspace. It restarts if it has no room for another block.
    fn assess(&mut self, job: &Job<'_>) -> Result<(Eigenpairs, Unfinished)> {
        let Problem { count, tolerance, .. } = *self.problem;
        let (len, size) = (self.problem.len(), self.projected.len());
        let block = self.problem.block_len().min(size);
        let entry = |row: usize, column: usize| self.projected[row.max(column)][row.min(column)];
        let ritz =
            descending((0..size * size).map(|at| entry(at / size, at % size)).collect(), job)?;
        self.lowest = self.lowest.min(ritz.values[size - 1]);

        let weights = &ritz.vectors[..block * size];
        let mut vectors = combine(weights, &self.basis, len, job)?;
        let mut residuals = combine(weights, &self.images, len, job)?;
        let mut lengths = Vec::new();
        for (at, residual) in residuals.chunks_mut(len).enumerate() {
            add_scaled(residual, -ritz.values[at], &vectors[at * len..]);
            lengths.push(normalise(residual));
        }
        vectors.truncate(count * len);
        let found = Eigenpairs {
            values: ritz.values[..count].to_vec(),
            vectors,
            residuals: lengths[..count].to_vec(),
            means: self.means.clone(),
            lowest: self.lowest,
            later_values: None,
            iterations: self.iterations,
            stop: Stop::Converged,
        };

        let rounding = found.rounding().max(f64::MIN_POSITIVE);
        let mut unfinished = Unfinished { values: Vec::new(), residuals: Vec::new(), excess: 0.0 };
        for (at, residual) in residuals.chunks(len).enumerate() {
            let excess = lengths[at] / (tolerance * ritz.values[at].abs()).max(rounding);
            if at < count {
                unfinished.excess = unfinished.excess.max(excess);
            }
            if excess > 1.0 {
                unfinished.values.push(ritz.values[at]);
                unfinished.residuals.extend(residual);
            }
        }
        if unfinished.excess > 1.0 && size + unfinished.values.len() > self.capacity {
            self.restart(&ritz, job)?;
        }
        Ok((found, unfinished))
    }

    /// Keeps the better half of the subspace.
    fn restart(&mut self, ritz: &Eigen, job: &Job<'_>) -> Result<()> {
        let (len, kept) = (self.problem.len(), self.capacity / 2);
        for block in [&mut self.basis, &mut self.images] {
            let best = combine(&ritz.vectors[..kept * ritz.values.len()], block, len, job)?;
            block.clear();
            block.extend(best);
        }
        let row = |at: usize| [vec![0.0; at], vec![ritz.values[at]]].concat();
        self.projected = (0..kept).map(row).collect();
        Ok(())
    }

    /// Tells whether the residuals had any new direction.
    fn expand(&mut self, unfinished: Unfinished, job: &Job<'_>) -> Result<bool> {
        let Unfinished { values, mut residuals, .. } = unfinished;
        if let Some(approximation) = &self.approximation {
            approximation.precondition(&mut residuals, &values, self.problem.block_len(), job)?;
        }
        let block = beyond(&self.basis, residuals, self.problem.len(), job)?;
        if block.is_empty() {
            return Ok(false);
        }
        let images = self.multiplier.multiply(&block, job)?;
        self.add(block, images, job).map(|()| true)
    }
}
