//! The inner product with sources that hold only 0 and 1, such as chemical fingerprints: a count of
//! the bits that two rows share.

use mercer_simd::{BitRows, Float, Level};

use super::{Evaluator, Packed, Profile, Real, Scratch, Strip, pack_in_both_precisions};
use crate::vectors::{Row, Vectors};
use crate::{Examples, Result};

const WORD: usize = 64;

pub struct Bits {
    sources: Vec<u64>,
    words: usize,
    level: Level,
}

/// Sets a row's bits, as far as there are words, and tells whether it holds only 0 and 1.
fn set_bits(row: Row<'_>, words: &mut [u64]) -> bool {
    let mut is_binary = true;
    row.for_each_nonzero(|column, value| {
        is_binary &= value == 1.0;
        if let Some(word) = words.get_mut(column as usize / WORD) {
            *word |= 1 << (column as usize % WORD);
        }
    });
    is_binary
}

impl Bits {
    /// `None` unless the sources are binary, and full enough that a word averages a set bit.
    pub fn new(vectors: &Vectors<'_>, level: Level) -> Option<Self> {
        let words = vectors.width().div_ceil(WORD);
        let sample = vectors.sample(64);
        let wanted = (sample.len() * words) as f64;
        if wanted == 0.0 || sample.map(|row| row.sum_nonzero(|_| 1.0)).sum::<f64>() < wanted {
            return None;
        }
        let mut sources = vec![0; vectors.len() * words];
        let mut rows = sources.chunks_mut(words).enumerate();
        let is_binary = rows.all(|(row, words)| set_bits(vectors.row(row), words));
        is_binary.then_some(Self { sources, words, level })
    }

    fn pack<'s, T: Real>(&'s self, targets: &Examples<'s>, rows: &[u32]) -> Packed<'s, T> {
        let (vectors, mut words) = (targets.vectors()?, vec![0; self.words]);
        let (mut binary, mut others) = (BitRows::zeros(rows.len(), self.words), Vec::new());
        for (lane, &row) in rows.iter().enumerate() {
            words.fill(0);
            if set_bits(vectors.row(row as usize), &mut words) {
                binary.set(lane, &words);
            } else {
                others.push((lane, vectors.row(row as usize).entries()));
            }
        }
        Ok(Box::new(BitStrip { bits: self, binary, others, lanes: T::padded(rows.len()) }))
    }
}

impl Evaluator for Bits {
    fn profile(&self) -> Profile {
        let magnitude = (self.words * WORD) as f64;
        let (cost, error) = (6.0 * self.words as f64 + 4.0, magnitude * f32::ROUNDING);
        Profile { cost, magnitude, error, holds_for_any_target: false, ..Profile::PLAIN }
    }

    fn diagonal(&self, examples: &Examples<'_>, row: u32) -> Result<f64> {
        Ok(examples.vectors()?.row(row as usize).sum_nonzero(|x| x * x))
    }

    pack_in_both_precisions!();
}

struct BitStrip<'s> {
    bits: &'s Bits,
    binary: BitRows,
    /// The lane and the entries of each target that is not binary.
    others: Vec<(usize, Vec<(u32, f64)>)>,
    lanes: usize,
}

impl<T: Float> Strip<T> for BitStrip<'_> {
    fn fill(&self, sources: &[u32], out: &mut [T], _: &mut Scratch<T>) -> Result<()> {
        let Bits { sources: all, words, level } = self.bits;
        for (&source, out) in sources.iter().zip(out.chunks_mut(self.lanes)) {
            let source = &all[source as usize * words..][..*words];
            level.shared_bits(source, &self.binary, out);
            let has = |at: usize| source.get(at / WORD).is_some_and(|w| w >> (at % WORD) & 1 == 1);
            for (lane, entries) in &self.others {
                let shared = entries.iter().filter(|entry| has(entry.0 as usize));
                out[*lane] = T::of(shared.map(|entry| entry.1).sum());
            }
        }
        Ok(())
    }
}
