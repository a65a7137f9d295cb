//! Is it a kernel?

use mercer_kernels::Job;
use serde::{Deserialize, Serialize};

use super::sample::Square;
use crate::Result;
use crate::linalg::Eigen;

const MOST_ROWS: usize = 500;
/// Enough to excuse a matrix that was computed in single precision, or written to six digits.
pub const ROUNDING: f64 = 1e-6;

/// The eigenvalues of the symmetric part of the matrix among some of the sample's rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Spectrum {
    /// ‖K − Kᵀ‖ ÷ 2‖K‖, from 0 to 1.
    pub asymmetry: f64,
    /// In descending order.
    pub eigenvalues: Vec<f64>,
    /// The negative eigenvalues' share of the sizes of them all.
    pub negative_mass: f64,
    /// e to the entropy of those sizes.
    pub effective_rank: f64,
    /// Whether the matrix is symmetric and positive semi-definite, to rounding.
    pub is_psd: bool,
    /// A proof that it is not positive semi-definite, if there is one.
    pub witness: Option<Witness>,
}

/// A unit vector v for which vᵀKv is negative.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Witness {
    /// The rows of K, counted from 0.
    pub rows: Vec<usize>,
    /// v, with an entry for each of those rows.
    pub vector: Vec<f64>,
    /// vᵀKv.
    pub value: f64,
}

impl Spectrum {
    /// `rows` are the square's, among all the examples.
    pub(super) fn of(square: &Square, rows: &[usize], job: &Job<'_>) -> Result<Self> {
        let len = square.len.min(MOST_ROWS);
        let block: Vec<f64> = (0..len).flat_map(|row| &square.row(row)[..len]).copied().collect();
        let (eigen, scale) = Eigen::of_symmetric_part(block.clone(), len, job)?;
        let values = &eigen.values;
        let scaled = |at: usize| block[at] / scale;
        let norm =
            |of: &dyn Fn(usize) -> f64| (0..len * len).map(|at| of(at).powi(2)).sum::<f64>().sqrt();
        let difference = norm(&|at| scaled(at) - scaled(at % len * len + at / len));
        let asymmetry = difference / (2.0 * norm(&scaled)).max(f64::MIN_POSITIVE);

        let is_indefinite = values[0] < -ROUNDING * (len as f64).sqrt();
        let total = values.iter().map(|value| value.abs()).sum::<f64>().max(f64::MIN_POSITIVE);
        let negative = values.iter().filter(|&&value| is_indefinite && value < 0.0);
        let shares = values.iter().map(|value| value.abs() / total).filter(|&share| share > 0.0);
        let witness = is_indefinite.then(|| Witness {
            rows: rows[..len].to_vec(),
            vector: eigen.vector(0).to_vec(),
            value: values[0] * scale,
        });
        Ok(Self {
            asymmetry,
            eigenvalues: values.iter().rev().map(|value| value * scale).collect(),
            negative_mass: negative.fold(0.0, |sum, value| sum - value) / total,
            effective_rank: shares.map(|share| -share * share.ln()).sum::<f64>().exp(),
            is_psd: !is_indefinite && asymmetry <= ROUNDING,
            witness,
        })
    }
}
