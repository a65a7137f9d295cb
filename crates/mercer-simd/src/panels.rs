//! Targets, packed so that a vector holds one feature of several.

use crate::{Aligned, Float, Level};

/// Rows packed feature-major, in panels of [`Float::PANEL`] rows. Spare lanes are zero.
pub struct Panels<T> {
    values: Aligned<T>,
    pub(crate) depth: usize,
    pub(crate) lanes: usize,
}

impl<T: Float> Panels<T> {
    pub fn zeros(rows: usize, depth: usize) -> Self {
        let lanes = T::padded(rows);
        Self { values: Aligned::zeros(lanes * depth), depth, lanes }
    }

    /// The number of rows, rounded up to whole panels.
    pub fn lanes(&self) -> usize {
        self.lanes
    }

    #[inline]
    pub fn set(&mut self, row: usize, feature: usize, value: T) {
        self.values[(row / T::PANEL * self.depth + feature) * T::PANEL + row % T::PANEL] = value;
    }

    /// Fills a whole panel, from at most [`Float::PANEL`] rows.
    pub fn set_panel<'r>(
        &mut self,
        panel: usize,
        rows: impl Iterator<Item = &'r [T]>,
        level: Level,
    ) {
        let mut slices: [&[T]; 16] = [&[]; 16];
        let count = slices.iter_mut().zip(rows).map(|(slice, row)| *slice = row).count();
        let panel = &mut self.values[panel * self.depth * T::PANEL..];
        level.transpose(&slices[..count], self.depth, panel, T::PANEL);
    }

    /// Where feature 0 of each of `N` vectors lies, counting vectors of `width` from `first_lane`.
    #[inline(always)]
    pub(crate) fn columns<const N: usize>(&self, first_lane: usize, width: usize) -> [*const T; N] {
        assert!(first_lane.is_multiple_of(T::PANEL) && first_lane + N * width <= self.lanes);
        let first = self.values.as_ptr().wrapping_add(first_lane * self.depth);
        let mut columns = [first; N];
        for (vector, column) in columns.iter_mut().enumerate() {
            let panel = vector * width / T::PANEL * self.depth * T::PANEL;
            *column = first.wrapping_add(panel + vector * width % T::PANEL);
        }
        columns
    }
}
