//! Kernel ridge's linear system, (K + Λ) A = Y.
//!
//! K is the kernel's matrix among some rows, and the diagonal Λ holds each row's *noise*: the ridge
//! divided by its weight. Y and the coefficients A have a vector for each output, and are stored
//! output by output.

mod conjugate;
mod direct;
mod jacobi;
mod logistic;
mod neighbours;
mod preconditioner;
mod product;
mod reach;
mod single;
mod spectrum;

use mercer_kernels::{Job, KernelMatrix};

use crate::linalg::{dot, unit};
use crate::{Error, Result};
pub use conjugate::Options;
pub use logistic::Logistic;
pub use neighbours::neighbourhoods;
pub use reach::Reach;
pub use single::Factored;
pub use spectrum::Spectrum;

/// Up to this many rows are solved directly, whatever the memory budget. Their matrix takes 98 MB.
pub const MOST_DIRECT: usize = 3500;
/// A direct solve costs about as much as one iteration for every so many rows. Where it fits the
/// budget, it takes over after that many.
const ROWS_PER_ITERATION: u64 = 60;

#[derive(Clone, Copy)]
pub struct System<'a> {
    pub matrix: &'a KernelMatrix<'a>,
    pub rows: &'a [u32],
    /// One for each of the `rows`.
    pub noises: &'a [f64],
}

#[derive(Clone, Copy)]
pub struct Effort {
    /// The residual to reach, as [`Solution::residual`] measures it.
    pub tolerance: f64,
    pub max_iterations: u64,
    /// Whether the residual must be recomputed in `f64`, rather than taken from the recurrence.
    pub certifies: bool,
}

impl Default for Effort {
    fn default() -> Self {
        Self { tolerance: 1e-5, max_iterations: u64::MAX, certifies: true }
    }
}

pub struct Solution {
    pub coefficients: Vec<f64>,
    /// The largest of the outputs' ‖y − (K + Λ) a‖, each as a share of the spread of its y. If the time
    /// limit leaves no room to recompute it, it is the recurrence's.
    pub residual: f64,
    /// 0 for a direct solve.
    pub iterations: u64,
    pub stop: Stop,
    /// Whether K + Λ showed a negative eigenvalue.
    pub is_indefinite: bool,
    pub held_out: Option<HeldOut>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Converged,
    /// K + Λ has no inverse in `f64`, and the solution is that of least squares.
    Singular,
    Stalled,
    IterationLimit,
    TimeLimit,
}

/// How far some rows' targets are from what a solution without them predicts.
pub struct HeldOut {
    /// The rows, in the system's order.
    pub rows: Vec<u32>,
    /// Output by output.
    pub residuals: Vec<f64>,
}

/// Where a block of neighbours lies, in a system whose rows come block by block.
#[derive(Clone, Copy)]
struct Extent {
    first: usize,
    rows: usize,
    /// The rows that are not held out, which come first.
    kept: usize,
}

impl Solution {
    /// That of each of its `outputs`, with the residual of the worst.
    pub fn by_output(&self, outputs: usize) -> Vec<Self> {
        let part = |all: &[f64], at: usize| {
            all[at * all.len() / outputs..][..all.len() / outputs].to_vec()
        };
        let of_output = |at: usize| Self {
            coefficients: part(&self.coefficients, at),
            held_out: (self.held_out.as_ref())
                .map(|all| HeldOut { rows: all.rows.clone(), residuals: part(&all.residuals, at) }),
            ..*self
        };
        (0..outputs).map(of_output).collect()
    }
}

impl System<'_> {
    /// By the method that suits the size. A direct solve holds out each row in turn, and an
    /// iterative one a sample of them together.
    pub fn solve(&self, targets: &[f64], effort: Effort, job: &Job<'_>) -> Result<Solution> {
        let len = self.rows.len();
        let units: Vec<f64> = targets.chunks(len).map(unit).collect();
        let scaled = targets.iter().enumerate().map(|(at, target)| target / units[at / len]);
        let mut solution = self.solve_scaled(&scaled.collect::<Vec<_>>(), effort, job)?;
        let held_out = solution.held_out.as_mut().map(|held_out| &mut held_out.residuals);
        for vectors in held_out.into_iter().chain([&mut solution.coefficients]) {
            let len = vectors.len() / units.len();
            vectors.iter_mut().enumerate().for_each(|(at, value)| *value *= units[at / len]);
        }
        if solution.coefficients.iter().all(|value| value.is_finite()) {
            return Ok(solution);
        }
        let problem = "the coefficients overflow double precision; scale the labels down, or \
                       raise the ridge";
        Err(Error::Data(problem.into()))
    }

    fn solve_scaled(&self, targets: &[f64], effort: Effort, job: &Job<'_>) -> Result<Solution> {
        let len = self.rows.len();
        if len <= MOST_DIRECT {
            let solution = self.solve_directly(targets, effort.tolerance, job)?;
            return Ok(solution.expect("so few rows always have room for their eigenvectors"));
        }
        let iterate = |start: Option<&[f64]>, max_iterations: u64| {
            let options =
                Options { start, is_held_out: Some(self.sample(job.seed())), reach: None };
            self.iterate(targets, Effort { max_iterations, ..effort }, options, job)
        };
        if !effort.certifies || !self.has_room_to_factorise(job) {
            return iterate(None, effort.max_iterations);
        }
        let patience = len as u64 / ROWS_PER_ITERATION;
        let tried = iterate(None, effort.max_iterations.min(patience))?;
        let is_slow = tried.stop == Stop::IterationLimit && patience < effort.max_iterations;
        if !is_slow && tried.stop != Stop::Stalled {
            return Ok(tried);
        }
        match self.solve_directly(targets, effort.tolerance, job)? {
            Some(direct) if direct.stop == Stop::TimeLimit => {
                Ok(Solution { stop: direct.stop, ..tried })
            }
            Some(direct) => Ok(direct),
            None if is_slow => {
                let left = effort.max_iterations - tried.iterations;
                let resumed = iterate(Some(&tried.coefficients), left)?;
                Ok(Solution { iterations: tried.iterations + resumed.iterations, ..resumed })
            }
            None => Ok(tried),
        }
    }

    fn least_noise(&self) -> f64 {
        self.noises.iter().copied().fold(f64::INFINITY, f64::min)
    }

    /// The system among the rows of one block.
    fn block(&self, extent: Extent) -> Self {
        let span = extent.first..extent.first + extent.rows;
        Self { rows: &self.rows[span.clone()], noises: &self.noises[span], ..*self }
    }

    /// K + Λ, whole.
    pub fn square(&self, job: &Job<'_>) -> Result<Vec<f64>> {
        let len = self.rows.len();
        let mut square = mercer_simd::large_zeros(len * len);
        self.matrix.fill_symmetric(self.rows, &mut square, job)?;
        // An expanded distance from a row to itself is zero only to rounding.
        let exact = self.matrix.diagonal(self.rows)?.into_iter().zip(self.noises);
        for (value, (own, noise)) in square.iter_mut().step_by(len + 1).zip(exact) {
            *value = own + noise;
        }
        let is_finite = square.iter().fold(true, |all, value: &f64| all & value.is_finite());
        is_finite.then_some(square).ok_or(Error::Overflow)
    }
}

/// The length of the values less their mean; but rounding is relative to the values themselves.
fn spread(values: &[f64]) -> f64 {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    let centred: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    centred.max(1e-6 * dot(values, values)).sqrt().max(f64::MIN_POSITIVE)
}

/// NaN if any is.
fn largest(values: impl Iterator<Item = f64>) -> f64 {
    values
        .fold(0.0, |largest, value| if value > largest || value.is_nan() { value } else { largest })
}

#[cfg(test)]
mod tests {
    use mercer_kernels::matrix::Precision;
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;
    use crate::linalg::{BlockedCholesky, dot};
    use crate::{Examples, Runtime};

    const ROWS: usize = 1500;

    /// The iterative solution for two outputs, checked against the whole matrix.
    fn solved(kernel: &str, width: usize, threads: usize) -> Solution {
        let mut random = ChaCha8Rng::seed_from_u64(0);
        let mut draw = |count: usize| Vec::from_iter((0..count).map(|_| random.random::<f64>()));
        let (examples, targets) =
            (Examples::dense(draw(ROWS * width), width).unwrap(), draw(2 * ROWS));
        let noises: Vec<f64> = draw(ROWS).iter().map(|share| 0.01 + 0.1 * share).collect();
        let (kernel, rows) = (kernel.parse().unwrap(), Vec::from_iter(0..ROWS as u32));
        Job::run(&Runtime::default().threads(threads), f64::INFINITY, |job| {
            let matrix =
                &KernelMatrix::training(&kernel, &examples, &rows, Precision::Single, job)?;
            let system = System { matrix, rows: &rows, noises: &noises };
            let effort = Effort { tolerance: 1e-9, max_iterations: 1000, certifies: true };
            let solution = system.iterate(&targets, effort, Options::default(), job)?;
            let square = system.square(job)?;
            let mut direct = targets.clone();
            BlockedCholesky::new(square.clone(), ROWS, job)?.unwrap().solve(&mut direct, job)?;
            assert!(direct.iter().zip(&solution.coefficients).all(|(a, b)| (a - b).abs() < 1e-5));
            for (targets, found) in targets.chunks(ROWS).zip(solution.coefficients.chunks(ROWS)) {
                let misses = square.chunks(ROWS).zip(targets).map(|(row, y)| y - dot(row, found));
                let residual = misses.map(|miss| miss * miss).sum::<f64>().sqrt();
                // Uniform targets have a spread of √(rows / 12).
                assert!(residual / (ROWS as f64 / 12.0).sqrt() < 1.1 * solution.residual + 1e-12);
            }
            Ok(solution)
        })
        .unwrap()
    }

    #[test]
    fn held_out_residuals_are_those_of_a_solve_without_their_rows() {
        const LEN: usize = 600;
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let mut draw = |count: usize| Vec::from_iter((0..count).map(|_| random.random::<f64>()));
        let (examples, targets) = (Examples::dense(draw(3 * LEN), 3).unwrap(), draw(LEN));
        let (kernel, rows) = ("rbf(gamma=4)".parse().unwrap(), Vec::from_iter(0..LEN as u32));
        let outcome = Job::run(&Runtime::default(), 0.0, |job| {
            let matrix = &KernelMatrix::new(&kernel, &examples, Precision::Single, job)?;
            let system = System { matrix, rows: &rows, noises: &[0.1; LEN] };
            let options = Options { is_held_out: Some(system.sample(0)), ..Options::default() };
            let solution = system.iterate(&targets, Effort::default(), options, job)?;
            let held_out = solution.held_out.unwrap();
            assert_eq!(held_out.rows.len(), LEN / 5);

            let kept =
                Vec::from_iter(rows.iter().copied().filter(|row| !held_out.rows.contains(row)));
            let without = System { matrix, rows: &kept, noises: &vec![0.1; kept.len()] };
            let own = Vec::from_iter(kept.iter().map(|&row| targets[row as usize]));
            let coefficients = without.solve(&own, Effort::default(), job)?.coefficients;
            for (&row, residual) in held_out.rows.iter().zip(held_out.residuals) {
                let estimate = dot(&matrix.block(&[row], &kept, job)?, &coefficients);
                assert!((targets[row as usize] - estimate - residual).abs() < 2e-3);
            }
            Ok(())
        });
        outcome.unwrap();
    }

    #[test]
    fn conjugate_gradients_reach_the_direct_solution_and_report_their_residual() {
        let cases =
            [("rbf(gamma=1)", 4), ("laplacian(gamma=8)", 3), ("linear", 5), ("rbf(gamma=0.1)", 80)];
        for (kernel, width) in cases {
            let [one, three] = [1, 3].map(|threads| solved(kernel, width, threads));
            assert!(one.residual <= 1e-9 && one.iterations < 200, "{kernel}: {}", one.iterations);
            assert_eq!(one.coefficients, three.coefficients, "{kernel}");
        }
    }
}
