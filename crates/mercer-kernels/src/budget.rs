//! The memory that all of a call's caches share.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The bytes that no cache holds yet. A call has one, which the jobs within it share.
pub struct Budget(AtomicUsize);

impl Budget {
    pub fn new(bytes: usize) -> Self {
        Self(AtomicUsize::new(bytes))
    }
}

/// One cache's part of the budget. Dropping it gives that back.
pub struct Lease {
    budget: Arc<Budget>,
    bytes: AtomicUsize,
}

impl Lease {
    pub(crate) fn new(budget: Arc<Budget>) -> Self {
        Self { budget, bytes: AtomicUsize::new(0) }
    }

    pub fn bytes(&self) -> usize {
        self.bytes.load(Relaxed)
    }

    /// The bytes that no cache holds.
    pub fn free(&self) -> usize {
        self.budget.0.load(Relaxed)
    }

    /// Takes all of these bytes, or none.
    pub fn take(&self, bytes: usize) -> bool {
        self.take_up_to(1, bytes) == 1
    }

    /// Takes room for as many of `count` items as the budget has, and tells how many.
    pub fn take_up_to(&self, count: usize, item_bytes: usize) -> usize {
        let affordable = |free: usize| count.min(free / item_bytes.max(1));
        let take = |free| Some(free - affordable(free) * item_bytes);
        let (Ok(free) | Err(free)) = self.budget.0.fetch_update(Relaxed, Relaxed, take);
        self.bytes.fetch_add(affordable(free) * item_bytes, Relaxed);
        affordable(free)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.budget.0.fetch_add(*self.bytes.get_mut(), Relaxed);
    }
}
