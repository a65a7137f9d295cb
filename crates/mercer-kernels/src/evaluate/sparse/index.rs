//! An inverted index of a strip's rare columns.
//!
//! Most columns of very wide data occur once in a strip, so a map from columns would outweigh the
//! entries. They are instead sorted into buckets by a hash of the column.

use mercer_simd::Float;

pub struct Index<T> {
    /// Bucket b holds the postings from `starts[b]` to `starts[b + 1]`.
    starts: Vec<u32>,
    /// (column, lane, value)
    postings: Vec<(u32, u32, T)>,
}

#[inline]
fn bucket(column: u32, buckets: usize) -> usize {
    ((u64::from(column.wrapping_mul(0x9E37_79B9)) * buckets as u64) >> 32) as usize
}

impl<T: Float> Index<T> {
    /// From (column, lane, value) entries.
    pub fn new(entries: &[(u32, u32, f64)]) -> Self {
        let buckets = entries.len().max(1);
        let mut starts = vec![0u32; buckets + 1];
        entries.iter().for_each(|entry| starts[bucket(entry.0, buckets)] += 1);
        (1..=buckets).for_each(|at| starts[at] += starts[at - 1]);
        let mut postings = vec![(0, 0, T::ZERO); entries.len()];
        for &(column, lane, value) in entries {
            let start = &mut starts[bucket(column, buckets)];
            *start -= 1;
            postings[*start as usize] = (column, lane, T::of(value));
        }
        Self { starts, postings }
    }

    pub fn is_empty(&self) -> bool {
        self.postings.is_empty()
    }

    /// The (lane, value) of each target that has a column.
    #[inline]
    pub fn postings(&self, column: u32) -> impl Iterator<Item = (u32, T)> {
        let at = bucket(column, self.starts.len() - 1);
        let postings = &self.postings[self.starts[at] as usize..self.starts[at + 1] as usize];
        postings
            .iter()
            .filter(move |posting| posting.0 == column)
            .map(|posting| (posting.1, posting.2))
    }
}
