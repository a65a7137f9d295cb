//! Buffers that start on a cache line, so that no vector load straddles two.

use std::ops::{Deref, DerefMut};

use crate::{Float, large_zeros};

/// A zeroed slice that starts on a 64-byte boundary.
#[derive(Debug, Default)]
pub struct Aligned<T> {
    storage: Vec<T>,
    start: usize,
    len: usize,
}

impl<T: Float> Aligned<T> {
    pub fn zeros(len: usize) -> Self {
        let storage: Vec<T> = large_zeros(len + T::PANEL);
        let start = storage.as_ptr().align_offset(64).min(T::PANEL);
        Self { storage, start, len }
    }

    /// Sets the length, for use as scratch space: the contents are then unspecified.
    pub fn reuse(&mut self, len: usize) {
        if self.start + len > self.storage.len() {
            *self = Self::zeros(len);
        }
        self.len = len;
    }
}

impl<T> Deref for Aligned<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.storage[self.start..self.start + self.len]
    }
}

impl<T> DerefMut for Aligned<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.storage[self.start..self.start + self.len]
    }
}
