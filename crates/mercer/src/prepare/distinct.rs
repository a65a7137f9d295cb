//! Counting different values in a fixed amount of memory.

use std::hash::BuildHasher;

use mercer_kernels::lottery::mix;
use rustc_hash::{FxBuildHasher, FxHashSet};

/// More than a column may have categories, so that their count is exact.
const MOST_KEPT: usize = 1 << 14;

/// The values' hashes. Whenever they are too many, a random half is dropped for good.
#[derive(Default)]
pub struct Distinct {
    kept: FxHashSet<u64>,
    halvings: u32,
    /// Whether a value came again while it was kept.
    pub has_repeats: bool,
}

impl Distinct {
    pub fn add(&mut self, bytes: &[u8]) {
        let hash = mix(FxBuildHasher.hash_one(bytes));
        if hash.leading_zeros() >= self.halvings {
            self.has_repeats |= !self.kept.insert(hash);
        }
        if self.kept.len() > MOST_KEPT {
            self.halvings += 1;
            self.kept.retain(|hash| hash.leading_zeros() >= self.halvings);
        }
    }

    /// Past [`MOST_KEPT`], this is an estimate to about 1%.
    pub fn count(&self) -> usize {
        self.kept.len().saturating_mul(1 << self.halvings.min(usize::BITS - 1))
    }
}
