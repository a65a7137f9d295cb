//! Coordinates in the span of the landmarks.
//!
//! With M = U Λ Uᵀ the landmarks' Gram matrix, W = |Λ|^−½ Uᵀ takes a row's similarities to the
//! landmarks to the coordinates of its projection on their span. Eigenvalues lost in rounding are
//! left out, which makes WᵀW the pseudo-inverse of M. Taking their size keeps an indefinite
//! similarity usable.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::qr::no_pivoting::factor::{
    qr_in_place, qr_in_place_scratch, recommended_block_size,
};
use faer::{Mat, Par};
use mercer_kernels::Job;

use super::landmarks::{Drawn, check_budget};
use crate::linalg::eigen;
use crate::{Result, Warning, WarningKind};

/// Matrices of the Gram matrix's size that are held while it is decomposed.
const COPIES: usize = 6;
/// A negative eigenvalue below this share of the largest is more than rounding.
const CLEARLY_NEGATIVE: f64 = 1e-6;

pub(crate) struct SpanFactor {
    /// W, row by row: a row for each eigenvalue, and a column for each landmark.
    pub matrix: Vec<f64>,
    /// The eigenvalues that were kept, the largest in size first. There may be none.
    pub eigenvalues: Vec<f64>,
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
        let (values, vectors, scale) = eigen::of_symmetric_part(gram, len)?;
        job.check()?;

        let mut order: Vec<usize> = (0..len).collect();
        order.sort_by(|&a, &b| values[b].abs().total_cmp(&values[a].abs()));
        let floor = values[order[0]].abs() * lost_share(len);
        order.retain(|&at| values[at].abs() > floor);
        let mut matrix = Vec::with_capacity(order.len() * len);
        for &at in &order {
            let root = values[at].abs().sqrt() * scale.sqrt();
            matrix.extend(vectors.col_as_slice(at).iter().map(|value| value / root));
        }
        Ok(Self { matrix, eigenvalues: order.iter().map(|&at| values[at] * scale).collect() })
    }

    /// The number of coordinates.
    pub fn rank(&self) -> usize {
        self.eigenvalues.len()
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

/// The upper triangular R with RᵀR = AᵀA, which has no more rows than A has columns.
pub(super) fn triangular(mut matrix: Mat<f64>) -> Mat<f64> {
    let (rows, columns) = matrix.shape();
    let (size, block) = (rows.min(columns), recommended_block_size::<f64>(rows, columns));
    let scratch = qr_in_place_scratch::<f64>(rows, columns, block, Par::Seq, Default::default());
    qr_in_place(
        matrix.as_mut(),
        Mat::zeros(block, size).as_mut(),
        Par::Seq,
        MemStack::new(&mut MemBuffer::new(scratch)),
        Default::default(),
    );
    Mat::from_fn(size, columns, |i, j| if i <= j { matrix[(i, j)] } else { 0.0 })
}
