//! Stored segments, and the budget that they are charged to.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use mercer_simd::{Aligned, Float};

/// Bytes that may still be stored.
pub struct Budget(AtomicUsize);

impl Budget {
    pub fn new(bytes: usize) -> Self {
        Self(AtomicUsize::new(bytes))
    }
}

/// The segments of one group's rows against one group. Dropping it refunds the budget.
pub struct Block<T> {
    segments: Vec<OnceLock<Aligned<T>>>,
    charged: AtomicUsize,
    budget: Arc<Budget>,
}

impl<T: Float> Block<T> {
    pub fn new(rows: usize, budget: &Arc<Budget>) -> Self {
        let segments = (0..rows).map(|_| OnceLock::new()).collect();
        Self { segments, charged: AtomicUsize::new(0), budget: budget.clone() }
    }

    pub fn bytes(&self) -> usize {
        self.charged.load(Relaxed)
    }

    #[inline]
    pub fn get(&self, row: usize) -> Option<&[T]> {
        self.segments[row].get().map(|segment| &**segment)
    }

    /// A segment to fill and [`Block::put`], if the budget allows.
    pub fn reserve(&self, lanes: usize) -> Option<Aligned<T>> {
        let bytes = (lanes + 2 * T::PANEL) * size_of::<T>();
        self.budget.0.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(bytes)).ok()?;
        self.charged.fetch_add(bytes, Relaxed);
        Some(Aligned::zeros(lanes))
    }

    pub fn put(&self, row: usize, segment: Aligned<T>) {
        // Another problem may have stored the same values first.
        drop(self.segments[row].set(segment));
    }
}

impl<T> Drop for Block<T> {
    fn drop(&mut self) {
        self.budget.0.fetch_add(*self.charged.get_mut(), Relaxed);
    }
}
