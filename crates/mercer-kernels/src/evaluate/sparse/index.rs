//! An inverted index of a strip's rare columns.
//!
//! Most columns of very wide data occur once in a strip, so a map from columns would outweigh the
//! entries. They are instead sorted into buckets by a hash of the column.

use mercer_simd::Float;

pub struct Index<T> {
    /// Bucket b holds the postings from `starts[b]` to `starts[b + 1]`.
    starts: Vec<u32>,
    postings: Vec<Posting<T>>,
}

/// The value that the target in a lane has in a column.
#[derive(Clone, Copy, Default)]
pub struct Posting<T> {
    pub column: u32,
    pub lane: u32,
    pub value: T,
}

#[inline]
fn bucket(column: u32, buckets: usize) -> usize {
    ((u64::from(column.wrapping_mul(0x9E37_79B9)) * buckets as u64) >> 32) as usize
}

impl<T: Float> Index<T> {
    pub fn new(unsorted: &[Posting<T>]) -> Self {
        let buckets = unsorted.len().max(1);
        let mut starts = vec![0u32; buckets + 1];
        unsorted.iter().for_each(|posting| starts[bucket(posting.column, buckets)] += 1);
        (1..=buckets).for_each(|at| starts[at] += starts[at - 1]);
        let mut postings = vec![Posting::default(); unsorted.len()];
        for &posting in unsorted {
            let start = &mut starts[bucket(posting.column, buckets)];
            *start -= 1;
            postings[*start as usize] = posting;
        }
        Self { starts, postings }
    }

    pub fn is_empty(&self) -> bool {
        self.postings.is_empty()
    }

    /// Those of the targets that have a column.
    #[inline]
    pub fn postings(&self, column: u32) -> impl Iterator<Item = &Posting<T>> {
        let at = bucket(column, self.starts.len() - 1);
        let postings = &self.postings[self.starts[at] as usize..self.starts[at + 1] as usize];
        postings.iter().filter(move |posting| posting.column == column)
    }
}
