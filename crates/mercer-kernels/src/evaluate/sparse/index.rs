//! An inverted index of a strip's rare columns.

use std::ops::Range;

use mercer_simd::Float;
use rustc_hash::FxHashMap;

/// For each column, the targets that have it.
pub struct Index<T> {
    ranges: FxHashMap<u32, Range<u32>>,
    /// (lane, value)
    postings: Vec<(u32, T)>,
}

impl<T: Float> Index<T> {
    /// From (column, lane, value) entries, by a counting sort.
    pub fn new(entries: &[(u32, u32, f64)]) -> Self {
        let mut ranges = FxHashMap::with_capacity_and_hasher(entries.len() / 4, Default::default());
        entries.iter().for_each(|entry| ranges.entry(entry.0).or_insert(0..0).end += 1);
        let mut start = 0;
        for range in ranges.values_mut() {
            start += std::mem::replace(range, start..start).end;
        }
        let mut postings = vec![(0, T::ZERO); entries.len()];
        for &(column, lane, value) in entries {
            let range = ranges.get_mut(&column).expect("every column was counted");
            postings[range.end as usize] = (lane, T::of(value));
            range.end += 1;
        }
        Self { ranges, postings }
    }

    pub fn is_empty(&self) -> bool {
        self.postings.is_empty()
    }

    #[inline]
    pub fn postings(&self, column: u32) -> &[(u32, T)] {
        self.ranges
            .get(&column)
            .map_or(&[], |at| &self.postings[at.start as usize..at.end as usize])
    }
}
