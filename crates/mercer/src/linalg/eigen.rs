//! The eigenvalues and eigenvectors of a square matrix's symmetric part.

use faer::diag::Diag;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::{ComputeEigenvectors, self_adjoint_evd, self_adjoint_evd_scratch};
use faer::{Mat, Par};

use crate::{Error, Result};

/// The values, in ascending order, and a column for each. They are those of the matrix divided by
/// the returned scale, so that none overflows.
pub fn of_symmetric_part(square: Vec<f64>, len: usize) -> Result<(Vec<f64>, Mat<f64>, f64)> {
    let scale = square.iter().fold(f64::MIN_POSITIVE, |most, value| most.max(value.abs()));
    let scaled = |row: usize, column: usize| square[row * len + column] / scale;
    let symmetric = Mat::from_fn(len, len, |i, j| 0.5 * (scaled(i, j) + scaled(j, i)));
    drop(square);

    let (mut values, mut vectors) = (Diag::<f64>::zeros(len), Mat::zeros(len, len));
    let wanted = ComputeEigenvectors::Yes;
    let scratch = self_adjoint_evd_scratch::<f64>(len, wanted, Par::Seq, Default::default());
    self_adjoint_evd(
        symmetric.as_ref(),
        values.as_mut(),
        Some(vectors.as_mut()),
        Par::Seq,
        MemStack::new(&mut MemBuffer::new(scratch)),
        Default::default(),
    )
    .map_err(|_| {
        Error::Data("the matrix's eigenvalues did not converge; try another seed".into())
    })?;
    Ok(((0..len).map(|at| values[at]).collect(), vectors, scale))
}
