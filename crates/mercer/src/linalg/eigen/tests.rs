use std::f64::consts::PI;
use std::time::Duration;

use mercer_kernels::Job;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::Eigen;
use crate::linalg::tridiagonal::Tridiagonal;
use crate::linalg::{dot, largest_size, orthonormalise, triangularise};
use crate::{Result, Runtime};

fn on_threads<R: Send>(threads: usize, task: impl FnOnce(&Job<'_>) -> Result<R> + Send) -> R {
    Job::run(&Runtime::default().threads(threads), f64::INFINITY, task).unwrap()
}

fn noise(count: usize) -> Vec<f64> {
    let mut random = ChaCha8Rng::seed_from_u64(count as u64);
    (0..count).map(|_| random.random_range(-1.0..1.0)).collect()
}

fn square(len: usize, entry: impl Fn(usize, usize) -> f64) -> Vec<f64> {
    (0..len * len).map(|at| entry(at / len, at % len)).collect()
}

fn rounding(len: usize) -> f64 {
    (16 + len) as f64 * f64::EPSILON
}

fn assert_orthonormal(rows: &[f64], width: usize) {
    for (i, a) in rows.chunks(width).enumerate() {
        for (j, b) in rows.chunks(width).enumerate() {
            let error = (dot(a, b) - f64::from(i == j)).abs();
            assert!(error < rounding(width), "rows {i} and {j} of {width}: {error:e}");
        }
    }
}

/// The eigenvalues, once their vectors are found to be orthonormal and to leave no residual.
fn checked_values(matrix: &[f64]) -> Vec<f64> {
    let len = matrix.len().isqrt();
    let (eigen, scale) = on_threads(1, |job| Eigen::of_symmetric_part(matrix.to_vec(), len, job));
    assert!(eigen.values.is_sorted());
    assert_orthonormal(&eigen.vectors, len);
    let norm = eigen.values[0].abs().max(eigen.values[len - 1].abs());
    for (at, value) in eigen.values.iter().enumerate() {
        let vector = eigen.vector(at);
        for (row, entry) in matrix.chunks(len).zip(vector) {
            let residual = (dot(row, vector) / scale - value * entry).abs();
            assert!(residual <= rounding(len) * norm, "value {at} of {len}: {residual:e}");
        }
    }
    eigen.values.iter().map(|value| value * scale).collect()
}

fn assert_spectrum(matrix: &[f64], mut expected: Vec<f64>) {
    expected.sort_by(f64::total_cmp);
    let norm = largest_size(&expected);
    for (found, exact) in checked_values(matrix).iter().zip(&expected) {
        assert!((found - exact).abs() <= rounding(expected.len()) * norm, "{found} for {exact}");
    }
}

#[test]
fn spectra_that_have_formulas_are_found_at_every_size() {
    for len in (1..=40).chain([65, 97, 230]) {
        let second_difference = square(len, |i, j| [2.0, -1.0, 0.0][i.abs_diff(j).min(2)]);
        let value = |k: usize| 2.0 - 2.0 * (k as f64 * PI / (len + 1) as f64).cos();
        assert_spectrum(&second_difference, (1..=len).map(value).collect());

        let brownian = square(len, |i, j| (1 + i.min(j)) as f64);
        let angle = |k: usize| (2 * k - 1) as f64 * PI / (4 * len + 2) as f64;
        assert_spectrum(&brownian, (1..=len).map(|k| 0.25 / angle(k).sin().powi(2)).collect());

        let ones = vec![1.0; len * len];
        assert_spectrum(&ones, (0..len).map(|k| if k == 0 { len as f64 } else { 0.0 }).collect());
        assert_spectrum(&vec![0.0; len * len], vec![0.0; len]);
        assert_spectrum(&square(len, |i, j| f64::from(i == j)), vec![1.0; len]);
    }
}

#[test]
fn repeated_clustered_and_graded_eigenvalues_are_recovered_at_any_scale() {
    let len = 120;
    let basis = on_threads(1, |job| orthonormalise(noise(len * len), len, job));
    let spectra: [fn(usize) -> f64; 6] = [
        |k| (k % 3) as f64 - 1.0,
        |k| 1.0 + 1e-15 * k as f64,
        |k| (k % 4) as f64 + 1e-10 * k as f64,
        |k| (-0.6f64).powi(k as i32),
        |k| if k < 7 { 1e300 * k as f64 } else { 0.0 },
        |k| 1e-290 * k as f64,
    ];
    for spectrum in spectra {
        let term = |i: usize, j: usize, k: usize| basis[i * len + k] * basis[j * len + k];
        let matrix = square(len, |i, j| (0..len).map(|k| spectrum(k) * term(i, j, k)).sum());
        assert_spectrum(&matrix, (0..len).map(spectrum).collect());
    }
}

#[test]
fn glued_wilkinson_matrices_and_kernel_matrices_leave_no_residual() {
    for glue in [1.0, 1e-4, 1e-8, 1e-14] {
        checked_values(&square(210, |i, j| match i.abs_diff(j) {
            0 => (i % 21).abs_diff(10) as f64,
            1 if i.max(j) % 21 == 0 => glue,
            1 => 1.0,
            _ => 0.0,
        }));
    }
    let points = noise(150);
    for gamma in [1e-9, 1e-2, 1.0, 1e2, 1e4, 1e7] {
        let distance = |i: usize, j: usize| points[i % 150] - points[j % 150];
        checked_values(&square(200, |i, j| (-gamma * distance(i, j).powi(2)).exp()));
    }
}

#[test]
fn threads_change_no_bit() {
    let decompose = |job: &Job<'_>| Eigen::of_symmetric_part(noise(450 * 450), 450, job);
    let (one, three) = (on_threads(1, decompose).0, on_threads(3, decompose).0);
    assert!(one.values == three.values && one.vectors == three.vectors);
}

#[test]
fn an_expired_time_limit_abandons_the_work() {
    let runtime = Runtime::default().time_limit(Duration::ZERO);
    let abandoned = Job::run(&runtime, f64::INFINITY, |job| {
        let none = Duration::ZERO;
        let eigen =
            job.within_time_limit(none, |job| Eigen::of_symmetric_part(noise(9), 3, job))?;
        let rows = job.within_time_limit(none, |job| orthonormalise(noise(9), 3, job))?;
        Ok(eigen.is_none() && rows.is_none())
    });
    assert!(abandoned.unwrap());
}

#[test]
fn the_reflections_carry_a_product_to_the_tridiagonal_matrix() {
    let len = 131;
    let (matrix, mut x) = (square(len, |i, j| ((i * j) % 7) as f64 - 3.0), noise(len));
    let mut product: Vec<f64> = matrix.chunks(len).map(|row| dot(row, &x)).collect();
    let reduced = on_threads(1, |job| {
        let reduced = Tridiagonal::reduce(matrix, len, job)?;
        reduced.reflections.apply(&mut x, job)?;
        reduced.reflections.apply(&mut product, job)?;
        Ok(reduced)
    });
    for (at, off) in reduced.off_diagonal.iter().enumerate() {
        product[at] -= off * x[at + 1];
        product[at + 1] -= off * x[at];
    }
    assert!((0..len).all(|at| (product[at] - reduced.diagonal[at] * x[at]).abs() < 1e-11));
}

#[test]
fn triangular_rows_keep_their_inner_products() {
    for (count, width) in [(1, 1), (5, 1), (1, 5), (200, 110), (110, 200), (100, 100)] {
        let rows = noise(count * width);
        let mut lower = rows.clone();
        on_threads(1, |job| triangularise(&mut lower, width, job));
        for (i, (row, reflected)) in rows.chunks(width).zip(lower.chunks(width)).enumerate() {
            assert!(reflected.iter().skip(i + 1).all(|&value| value == 0.0));
            for (other, other_reflected) in rows.chunks(width).zip(lower.chunks(width)) {
                assert!((dot(row, other) - dot(reflected, other_reflected)).abs() < 1e-12);
            }
        }
    }
}

#[test]
fn an_orthonormal_row_is_square_to_the_rows_before_it() {
    for (count, width) in [(1, 1), (3, 7), (110, 200), (130, 130)] {
        let rows = noise(count * width);
        let orthonormal = on_threads(1, |job| orthonormalise(rows.clone(), width, job));
        assert_orthonormal(&orthonormal, width);
        for (at, unit) in orthonormal.chunks(width).enumerate() {
            assert!(rows.chunks(width).take(at).all(|row| dot(row, unit).abs() < 1e-13));
        }
    }
}
