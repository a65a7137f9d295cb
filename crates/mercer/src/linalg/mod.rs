//! Dense linear algebra.

mod blocked;
mod cholesky;
mod eigen;
mod householder;
mod pivoted;
mod product;
mod tridiagonal;
mod update;

use mercer_kernels::vectors::sum_pairs;

pub use blocked::BlockedCholesky;
pub use cholesky::{Cholesky, MOST_FACTORED};
pub use eigen::Eigen;
pub use householder::{orthonormalise, triangularise};
pub use pivoted::{Among, PivotedCholesky};
pub use product::{Strip, View, inner_products, mirror_lower, symmetric_inner_products};
pub use update::{ViewMut, add_product, product};

#[inline(always)]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    sum_pairs(a, b, |a, b| a * b)
}

#[inline(always)]
pub fn add_scaled(totals: &mut [f64], factor: f64, values: &[f64]) {
    totals.iter_mut().zip(values).for_each(|(total, value)| *total += factor * value);
}

/// Multiplies the totals by `kept`, and adds the values.
#[inline(always)]
pub fn scale_and_add(totals: &mut [f64], kept: f64, values: &[f64]) {
    totals.iter_mut().zip(values).for_each(|(total, value)| *total = value + kept * *total);
}

pub fn difference(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}

/// The largest absolute value, or 0. It passes over NaN.
#[inline]
pub fn largest_size(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |largest, value| largest.max(value.abs()))
}

/// A power of two near the largest size. Dividing by it is exact, and leaves squares in range.
pub fn unit(values: &[f64]) -> f64 {
    let largest = largest_size(values).max(f64::MIN_POSITIVE);
    f64::from_bits(largest.to_bits() >> 52 << 52)
}
