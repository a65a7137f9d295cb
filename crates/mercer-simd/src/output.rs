//! What a tile does with its sums.

use crate::Float;
use crate::vector::Vector;

/// Turns a pair's sum into `scale × sum + (source's offset + target's offset)`.
#[derive(Clone, Copy)]
pub struct Finish<'a, T> {
    pub scale: T,
    /// Indexed by the source's row number.
    pub source_offsets: &'a [T],
    /// One for each lane.
    pub target_offsets: &'a [T],
}

/// Where the finished sums go.
pub enum Output<'a, T> {
    /// A row of them for each source.
    Values(&'a mut [T]),
    /// Σ weight × 2^sum over the sources is added to each lane's total, without leaving the registers.
    /// The bits are those of [`crate::Level::decay`] and then [`crate::Level::add_weighted`].
    Decayed { weights: &'a [T], totals: &'a mut [f64] },
}

/// Adds each lane to its total.
#[inline(always)]
pub(crate) fn add_to_totals<T: Float, V: Vector<T>>(sums: &[V], totals: &mut [f64]) {
    let mut spilled = [T::ZERO; 16];
    for (sum, totals) in sums.iter().zip(totals.chunks_exact_mut(V::LANES)) {
        sum.store(&mut spilled);
        for (total, value) in totals.iter_mut().zip(spilled) {
            *total += value.widen();
        }
    }
}
