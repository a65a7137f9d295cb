//! Kernel ridge's linear system, (K + Λ) A = Y.
//!
//! K is the kernel's matrix among some rows, and the diagonal Λ holds each row's *noise*: the ridge
//! divided by its weight. Y and the coefficients A have a vector for each output, and are stored
//! output by output.

mod conjugate;
mod preconditioner;

use mercer_kernels::{Job, KernelMatrix};

use crate::{Error, Result};
pub use conjugate::{Effort, Solution};

#[derive(Clone, Copy)]
pub struct System<'a> {
    pub matrix: &'a KernelMatrix<'a>,
    pub rows: &'a [u32],
    /// One for each of the `rows`.
    pub noises: &'a [f64],
}

impl System<'_> {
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
            let solution = system.solve_iteratively(&targets, None, effort, job)?;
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
