//! Stored segments.

use std::sync::{Mutex, OnceLock, PoisonError};

use mercer_simd::{Arena, Float, Piece};

use crate::Lease;

/// The segments of one group's rows against one group. Dropping it refunds the budget.
pub struct Block<T> {
    segments: Vec<OnceLock<Piece<T>>>,
    arena: Mutex<Arena<T>>,
    lease: Lease,
}

impl<T: Float> Block<T> {
    pub fn new(rows: usize, lease: Lease) -> Self {
        let segments = (0..rows).map(|_| OnceLock::new()).collect();
        Self { segments, arena: Mutex::default(), lease }
    }

    pub fn bytes(&self) -> usize {
        self.lease.bytes()
    }

    #[inline]
    pub fn get(&self, row: usize) -> Option<&[T]> {
        self.segments[row].get().map(|segment| &**segment)
    }

    /// A segment to fill and [`Block::put`], if the budget allows.
    pub fn reserve(&self, lanes: usize) -> Option<Piece<T>> {
        let bytes = (lanes * size_of::<T>()).max(1);
        let wanted = self.segments.len().saturating_sub(self.lease.bytes() / bytes);
        let take = || self.arena.lock().unwrap_or_else(PoisonError::into_inner).take(lanes, wanted);
        self.lease.take(bytes).then(take)
    }

    pub fn put(&self, row: usize, segment: Piece<T>) {
        // Another problem may have stored the same values first.
        drop(self.segments[row].set(segment));
    }
}
