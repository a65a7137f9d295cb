//! Stored segments.

use std::sync::{Mutex, OnceLock};

use mercer_simd::{Arena, Float, Piece};

use crate::Lease;
use crate::job::lock;

/// A slab is paid for before it is used, so one takes only a small part of what the budget has left.
const SLABS_IN_BUDGET: usize = 16;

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
        let afford = |proposed: usize| {
            let missing = self.segments.len().saturating_sub(self.lease.bytes() / bytes);
            let modest = self.lease.free() / SLABS_IN_BUDGET / bytes;
            self.lease.take_up_to(proposed.min(missing).min(modest).max(1), bytes)
        };
        lock(&self.arena).take(lanes, afford)
    }

    pub fn put(&self, row: usize, segment: Piece<T>) {
        // Another problem may have stored the same values first.
        drop(self.segments[row].set(segment));
    }
}
