//! The splits of the pooled rows: the given one, and then random ones of the same sizes.

use mercer_kernels::Job;
use mercer_simd::STRIP_WIDTH;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::pool::Member;
use crate::{Error, Result};

/// The splits that share a word of bits.
pub const LANES: usize = STRIP_WIDTH;
const _: () = assert!(LANES == u32::BITS as usize);
/// The splits may take this many bytes, however small the budget for kernel values is.
const LEAST_ROOM: usize = 1 << 27;

/// Each split marks the rows of its smaller sample, since sums over those round the least.
pub struct Splits {
    /// For each `LANES` splits, a word for each row. The last strip has spare splits.
    pub strips: Vec<Vec<u32>>,
    /// The random ones.
    pub permutations: usize,
    /// The sizes of the samples.
    pub sizes: [usize; 2],
    /// The sample that is marked.
    pub marked: usize,
}

impl Splits {
    pub fn draw(members: &[Member], permutations: usize, job: &Job<'_>) -> Result<Self> {
        let (len, count) = (members.len(), (1 + permutations).div_ceil(LANES));
        if count.saturating_mul(len * size_of::<u32>()) > job.memory().max(LEAST_ROOM) {
            return Err(Error::Resources(format!(
                "{permutations} permutations of {len} rows do not fit in the memory budget; use fewer"
            )));
        }
        let sizes = [0, 1].map(|side| members.iter().filter(|one| one.side == side).count());
        let marked = usize::from(sizes[1] < sizes[0]);
        let mut strips = job.map(0..count, |strip| {
            let mut random = ChaCha8Rng::seed_from_u64(job.seed());
            random.set_stream(strip as u64);
            let (mut order, mut words) = (Vec::from_iter(0..len as u32), vec![0; len]);
            for lane in 0..LANES {
                for at in 0..sizes[marked] {
                    order.swap(at, random.random_range(at..len));
                    words[order[at] as usize] |= 1 << lane;
                }
            }
            Ok(words)
        })?;
        for (word, member) in strips[0].iter_mut().zip(members) {
            *word = (*word & !1) | u32::from(member.side == marked);
        }
        Ok(Self { strips, permutations, sizes, marked })
    }

    /// The number of pooled rows.
    pub fn rows(&self) -> usize {
        self.sizes[0] + self.sizes[1]
    }

    /// The sample that a pooled row came from.
    pub fn side(&self, row: usize) -> usize {
        if self.strips[0][row] & 1 == 1 { self.marked } else { 1 - self.marked }
    }
}

/// Each byte's bits, one to a byte.
const BITS: [[u8; 8]; 256] = {
    let (mut table, mut at) = ([[0; 8]; 256], 0);
    while at < 256 * 8 {
        table[at / 8][at % 8] = ((at / 8) >> (at % 8)) as u8 & 1;
        at += 1;
    }
    table
};

/// For each of a strip's splits, 1 if it marks the row that has this word, and otherwise 0.
#[inline(always)]
pub fn flags(word: u32) -> [u8; LANES] {
    bytemuck::cast(word.to_le_bytes().map(|byte| u64::from_ne_bytes(BITS[usize::from(byte)])))
}

/// Adds the number of these rows that each of a strip's splits marks.
pub fn count_marked(words: &[u32], rows: &[u32], counts: &mut [u32; LANES]) {
    for rows in rows.chunks(u8::MAX.into()) {
        // No byte overflows, so eight can be added at once.
        let mut sums = [0u64; LANES / 8];
        for &row in rows {
            let flags: [u64; LANES / 8] = bytemuck::cast(flags(words[row as usize]));
            sums.iter_mut().zip(flags).for_each(|(sum, flags)| *sum += flags);
        }
        let sums: [u8; LANES] = bytemuck::cast(sums);
        counts.iter_mut().zip(sums).for_each(|(count, sum)| *count += u32::from(sum));
    }
}
