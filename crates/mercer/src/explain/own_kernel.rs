//! A precomputed kernel that the caller can compute for any rows of numbers, and so for hybrids.

use std::fmt;

use mercer_kernels::vectors::SparseRows;

use crate::sorting::SortByRank;
use crate::{Examples, Model, Result};

/// Gives each row's similarity to each support vector, row by row.
pub type Compare<'a> = &'a (dyn Fn(&Examples<'_>) -> Result<Vec<f64>> + Sync);

/// With it, the rows to explain and the background are numbers, not similarities.
#[derive(Clone)]
pub struct OwnKernel<'a> {
    /// In the order of [`Model::support`].
    pub support_vectors: Examples<'a>,
    /// The kernel.
    pub compare: Compare<'a>,
}

impl OwnKernel<'_> {
    /// The rows' precomputed matrix, in which only the support vectors' columns are filled.
    pub(super) fn matrix(&self, rows: &Examples<'_>, model: &Model) -> Result<Examples<'static>> {
        let mut matrix = SparseRows::default();
        for values in (self.compare)(rows)?.chunks(model.support().len().max(1)) {
            let mut entries = Vec::from_iter(model.support().iter().copied().zip(values.to_vec()));
            entries.sort_by_rank(|entry| entry.0);
            entries.dedup_by_key(|entry| entry.0);
            matrix.push_unordered(&mut entries);
        }
        Ok(matrix.finish(model.width()).into())
    }
}

impl fmt::Debug for OwnKernel<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("OwnKernel")
    }
}
