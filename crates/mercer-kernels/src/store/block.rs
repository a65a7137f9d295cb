//! Stored segments.

use std::sync::OnceLock;

use mercer_simd::{Aligned, Float};

use crate::Lease;

/// The segments of one group's rows against one group. Dropping it refunds the budget.
pub struct Block<T> {
    segments: Vec<OnceLock<Aligned<T>>>,
    lease: Lease,
}

impl<T: Float> Block<T> {
    pub fn new(rows: usize, lease: Lease) -> Self {
        let segments = (0..rows).map(|_| OnceLock::new()).collect();
        Self { segments, lease }
    }

    pub fn bytes(&self) -> usize {
        self.lease.bytes()
    }

    #[inline]
    pub fn get(&self, row: usize) -> Option<&[T]> {
        self.segments[row].get().map(|segment| &**segment)
    }

    /// A segment to fill and [`Block::put`], if the budget allows.
    pub fn reserve(&self, lanes: usize) -> Option<Aligned<T>> {
        let bytes = (lanes + 2 * T::PANEL) * size_of::<T>();
        self.lease.take(bytes).then(|| Aligned::zeros(lanes))
    }

    pub fn put(&self, row: usize, segment: Aligned<T>) {
        // Another problem may have stored the same values first.
        drop(self.segments[row].set(segment));
    }
}
