//! Many buffers from a few large allocations, which can then lie in huge pages.

use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::sync::Arc;

use crate::{Aligned, Float};

/// Each slab is this many times the last, up to the largest.
const GROWTH: usize = 4;
const FIRST_SLAB_BYTES: usize = 32 << 10;
const LARGEST_SLAB_BYTES: usize = 32 << 20;

/// Zeros that start on a cache line. The memory is freed with the last piece of its slab.
pub struct Piece<T> {
    values: NonNull<[T]>,
    /// Keeps `values` allocated, and is never read.
    slab: Arc<Aligned<T>>,
}

// SAFETY: pieces do not overlap, so each owns its values as a `Box<[T]>` would.
unsafe impl<T: Float> Send for Piece<T> {}
// SAFETY: as above.
unsafe impl<T: Float> Sync for Piece<T> {}

impl<T: Float> Piece<T> {
    fn slab(len: usize) -> Self {
        let mut slab = Aligned::zeros(len);
        // Moving the buffer's owner leaves its values in place.
        Self { values: NonNull::from(&mut *slab), slab: Arc::new(slab) }
    }

    fn split_off_front(&mut self, len: usize) -> Self {
        let (front, rest) = self.split_at_mut(len);
        let (front, rest) = (NonNull::from(front), NonNull::from(rest));
        self.values = rest;
        Self { values: front, slab: self.slab.clone() }
    }
}

impl<T> Deref for Piece<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // SAFETY: the slab is alive, and only this piece reaches these values.
        unsafe { self.values.as_ref() }
    }
}

impl<T> DerefMut for Piece<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as above.
        unsafe { self.values.as_mut() }
    }
}

#[derive(Default)]
pub struct Arena<T> {
    spare: Option<Piece<T>>,
    slab_bytes: usize,
}

impl<T: Float> Arena<T> {
    /// A piece of whole panels. `afford` says how many pieces a new slab may have, of those proposed.
    pub fn take(&mut self, len: usize, afford: impl FnOnce(usize) -> usize) -> Option<Piece<T>> {
        assert!(len.is_multiple_of(T::PANEL));
        if self.spare.as_ref().is_none_or(|spare| spare.len() < len) {
            self.slab_bytes =
                (GROWTH * self.slab_bytes).clamp(FIRST_SLAB_BYTES, LARGEST_SLAB_BYTES);
            let pieces = afford((self.slab_bytes / size_of::<T>() / len.max(1)).max(1));
            self.spare = (pieces > 0).then(|| Piece::slab(pieces * len));
        }
        self.spare.as_mut().map(|spare| spare.split_off_front(len))
    }
}
