//! The caller's own way of comparing two values.

use crate::{Result, SimilarityError};

/// A way of comparing two values of your own type.
///
/// Any `Fn(&T, &T) -> f64` is one. See [`Examples::compared`](crate::Examples::compared) for its use.
pub trait Similarity<T>: Send + Sync {
    /// How alike `a` and `b` are: larger is more alike.
    fn compare(&self, a: &T, b: &T) -> f64;

    /// Compares each of `rows` with each of `columns`, writing `out` row by row. Override it if
    /// blocks are cheaper than pairs, or if comparing can fail.
    fn compare_block(
        &self,
        rows: &[&T],
        columns: &[&T],
        out: &mut [f64],
    ) -> Result<(), SimilarityError> {
        let pairs = rows.iter().flat_map(|a| columns.iter().map(move |b| (a, b)));
        out.iter_mut().zip(pairs).for_each(|(value, (a, b))| *value = self.compare(a, b));
        Ok(())
    }
}

impl<T, F: Fn(&T, &T) -> f64 + Send + Sync> Similarity<T> for F {
    fn compare(&self, a: &T, b: &T) -> f64 {
        self(a, b)
    }
}
