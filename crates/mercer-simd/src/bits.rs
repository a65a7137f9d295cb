//! Counting the bits that rows of bits share.

use crate::{Float, Level};

const LANES: usize = 32;

/// Rows of bits, packed word by word with one row to a lane.
pub struct BitRows {
    lines: Vec<[u64; LANES]>,
    words: usize,
}

impl BitRows {
    /// Each row has `words` words, and that is not zero.
    pub fn zeros(rows: usize, words: usize) -> Self {
        Self { lines: vec![[0; LANES]; rows.div_ceil(LANES) * words], words }
    }

    pub fn set(&mut self, row: usize, words: &[u64]) {
        let lines = &mut self.lines[row / LANES * self.words..][..self.words];
        lines.iter_mut().zip(words).for_each(|(line, &word)| line[row % LANES] = word);
    }
}

impl Level {
    /// Writes the number of bits that `source` shares with each of the rows.
    pub fn shared_bits<T: Float>(self, source: &[u64], rows: &BitRows, out: &mut [T]) {
        self.vectorize_counting(
            #[inline(always)]
            || {
                for (lines, out) in rows.lines.chunks(rows.words).zip(out.chunks_mut(LANES)) {
                    let mut counts = [0u64; LANES];
                    for (line, word) in lines.iter().zip(source) {
                        for (count, other) in counts.iter_mut().zip(line) {
                            *count += u64::from((word & other).count_ones());
                        }
                    }
                    for (out, count) in out.iter_mut().zip(counts) {
                        *out = T::of(f64::from(count as u32));
                    }
                }
            },
        );
    }
}
