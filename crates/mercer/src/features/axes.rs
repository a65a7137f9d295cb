//! Principal components of dense rows under the linear kernel, which are ordinary axes.
//!
//! Working about the rows' mean keeps the digits of features that are far from zero, and a projection
//! on the axes costs far less than a comparison with every training row.

use mercer_kernels::Job;
use mercer_kernels::vectors::Vectors;

use super::map::{Kind, Parts};
use crate::linalg::{View, add_scaled, product};
use crate::{Error, Examples, Kernel, Result};

/// The rows, if their components are axes.
pub fn dense_rows<'e, 'a>(kernel: &Kernel, examples: &'e Examples<'a>) -> Option<&'e Vectors<'a>> {
    let vectors = kernel.is_linear().then(|| examples.vectors().ok())??;
    (!vectors.is_sparse() && vectors.width() > 0).then_some(vectors)
}

/// The rows less their mean, and the mean.
pub fn centred(rows: &Vectors<'_>) -> Result<(Vec<f64>, Vec<f64>)> {
    let (len, width) = (rows.len(), rows.width());
    let (mut values, mut mean) = (vec![0.0; len * width], vec![0.0; width]);
    for (row, out) in values.chunks_mut(width).enumerate() {
        rows.row(row).add_to(1.0, out);
    }
    // The second round finds what rounding hid from the first.
    for _ in 0..2 {
        let mut shift = vec![0.0; width];
        values.chunks(width).for_each(|row| add_scaled(&mut shift, 1.0 / len as f64, row));
        values.chunks_mut(width).for_each(|row| add_scaled(row, -1.0, &shift));
        add_scaled(&mut mean, 1.0, &shift);
    }
    values.iter().all(|value| value.is_finite()).then_some((values, mean)).ok_or(Error::Overflow)
}

/// The projection that gives the same features as a map of principal components, if there is one.
pub fn projection(parts: &Parts, job: &Job<'_>) -> Result<Option<Parts>> {
    let (kernel, columns) = (&parts.description.kernel, parts.description.columns);
    let rows = parts.landmarks.as_ref().and_then(|landmarks| dense_rows(kernel, landmarks));
    let Some(rows) = rows.filter(|_| parts.description.kind == Kind::Pca && columns > 0) else {
        return Ok(None);
    };
    let (values, mean) = centred(rows)?;
    let by_feature = View::new(&values, mean.len()).transposed();
    let weights =
        product(View::new(&by_feature, rows.len()), View::new(&parts.weights, columns), job)?;
    let mut offsets = vec![0.0; columns];
    weights.chunks(columns).zip(&mean).for_each(|(row, mean)| add_scaled(&mut offsets, -mean, row));
    let empty = Parts::new(Kind::Projection, kernel.clone(), mean.len(), columns);
    Ok(Some(Parts { weights, offsets, ..empty }))
}
