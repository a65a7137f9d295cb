//! Coordinates in the span of the landmarks.
//!
//! With M = U Λ Uᵀ the landmarks' Gram matrix, W = |Λ|^−½ Uᵀ takes a row's similarities to the
//! landmarks to the coordinates of its projection on their span. Eigenvalues lost in rounding are
//! left out, which makes WᵀW the pseudo-inverse of M. Taking their size keeps an indefinite
//! similarity usable.

use mercer_kernels::Job;

use super::landmarks::{Drawn, check_budget};
use super::random::Draws;
use crate::linalg::{Eigen, View, product, triangularise};
use crate::sorting::SortByRank;
use crate::{Result, Warning, WarningKind};

/// Matrices of the Gram matrix's size that are held while it is decomposed.
const COPIES: usize = 6;
/// A negative eigenvalue below this share of the largest is more than rounding.
const CLEARLY_NEGATIVE: f64 = 1e-6;

pub(crate) struct SpanFactor {
    /// W, row by row: a row for each eigenvalue, and a column for each landmark.
    pub matrix: Vec<f64>,
    /// The eigenvalues that were kept, the largest in size first. There may be none.
    eigenvalues: Vec<f64>,
    landmarks: usize,
}

impl SpanFactor {
    /// Refuses a number of landmarks whose factor could not be found within the budget.
    pub fn check_budget(landmarks: usize, job: &Job<'_>) -> Result<()> {
        let what = format!("the span of {landmarks} landmarks");
        check_budget(landmarks, landmarks.saturating_mul(COPIES), &what, job)
    }

    /// From the Gram matrix of `len` landmarks, of which the symmetric part counts.
    pub fn new(gram: Vec<f64>, len: usize, job: &Job<'_>) -> Result<Self> {
        Self::check_budget(len, job)?;
        let (eigen, scale) = Eigen::of_symmetric_part(gram, len, job)?;
        let values = &eigen.values;

        let mut order: Vec<usize> = (0..len).collect();
        order.sort_by_rank(|&at| -values[at].abs());
        let floor = values[order[0]].abs() * lost_share(len);
        order.retain(|&at| values[at].abs() > floor);
        let mut matrix = Vec::with_capacity(order.len() * len);
        for &at in &order {
            let root = values[at].abs().sqrt() * scale.sqrt();
            matrix.extend(eigen.vector(at).iter().map(|value| value / root));
        }
        let eigenvalues = order.iter().map(|&at| values[at] * scale).collect();
        Ok(Self { matrix, eigenvalues, landmarks: len })
    }

    /// The number of coordinates.
    pub fn rank(&self) -> usize {
        self.eigenvalues.len()
    }

    /// Wᵀ times a random projection to `dimensions`: a row for each landmark.
    pub fn projected(&self, dimensions: usize, signs: bool, job: &Job<'_>) -> Result<Vec<f64>> {
        let projection = Draws::new(job).projection(self.rank(), dimensions, signs)?;
        self.transpose_times(View::new(&projection, dimensions), job)
    }

    /// U |Λ|^−½ Uᵀ, the symmetric matrix that gives the same inner products as W.
    pub fn symmetric(&self, job: &Job<'_>) -> Result<Vec<f64>> {
        let mut vectors = self.matrix.clone();
        for (row, value) in vectors.chunks_mut(self.landmarks).zip(&self.eigenvalues) {
            let root = value.abs().sqrt();
            row.iter_mut().for_each(|entry| *entry *= root);
        }
        self.transpose_times(View::new(&vectors, self.landmarks), job)
    }

    /// The lower triangular L with LLᵀ = WᵀW: a row for each landmark, of `width` ≥ the rank.
    pub fn triangular(&self, width: usize, job: &Job<'_>) -> Result<Vec<f64>> {
        let mut lower = self.transposed();
        triangularise(&mut lower, self.rank(), job)?;
        let mut padded = vec![0.0; self.landmarks * width];
        for (padded, row) in padded.chunks_mut(width).zip(lower.chunks(self.rank())) {
            padded[..row.len()].copy_from_slice(row);
        }
        Ok(padded)
    }

    fn transposed(&self) -> Vec<f64> {
        View::new(&self.matrix, self.landmarks).transposed()
    }

    fn transpose_times(&self, right: View<'_, f64>, job: &Job<'_>) -> Result<Vec<f64>> {
        product(View::new(&self.transposed(), self.rank()), right, job)
    }

    /// What the user should know. An eigenvalue of `least` or more would matter to them.
    pub fn warnings(&self, drawn: &Drawn, least: f64) -> Vec<Warning> {
        let largest = self.eigenvalues.first().map_or(0.0, |value| value.abs());
        let mut warnings = Vec::new();
        if self.eigenvalues.iter().any(|&value| value < -CLEARLY_NEGATIVE * largest) {
            let message = "the landmarks' matrix has negative eigenvalues, so the similarity is \
                           not a kernel; the map uses their sizes";
            warnings.push(Warning { kind: WarningKind::Indefinite, message: message.into() });
        }
        let full_rank =
            drawn.len().min(if drawn.kernel.is_linear() { drawn.width } else { usize::MAX });
        if self.rank() < full_rank && largest * lost_share(drawn.len()) > least {
            let message = format!(
                "the landmarks' matrix has eigenvalues of up to {largest:.0e}, so rounding may hide \
                 directions that matter; centre and scale the features"
            );
            warnings.push(Warning { kind: WarningKind::NotConverged, message });
        }
        warnings
    }
}

/// The share of the largest eigenvalue below which the others are rounding.
fn lost_share(landmarks: usize) -> f64 {
    f64::EPSILON * landmarks.max(16) as f64
}
