//! Levenshtein distances from one text to a panel of patterns, one pattern to a lane.
//!
//! A column of the usual table is held as the bits of its rises and falls, 32 rows to a word, and
//! one letter of the text advances a whole word (Myers, 1999, in the form of Hyyrö, 2003).

use crate::vector::{Routine, Vector};
use crate::{Aligned, Float, Level, Pace};

const LANES: usize = f32::PANEL;
const WORD: usize = 32;
/// The words that advance together in registers.
const BLOCK: usize = 4;

type Line = [f32; LANES];

/// Strings of symbols, packed. The lines hold bits, not numbers.
pub struct Patterns {
    lengths: [u32; LANES],
    words: usize,
    /// Each symbol's row of `places`. Row 0 is for those that no pattern has.
    rows: Vec<u32>,
    /// For each row and word, where the patterns have that symbol.
    places: Aligned<f32>,
    /// For each letter of the text, the rise and fall that one block hands to the next.
    carries: Aligned<f32>,
}

impl Patterns {
    pub const MOST: usize = LANES;

    /// Every symbol, here and in a text, is below `symbols`.
    pub fn new(patterns: &[&[u32]], symbols: usize) -> Self {
        let mut lengths = [0; LANES];
        let (mut rows, mut count) = (vec![0; symbols], 1);
        for (lane, pattern) in patterns.iter().enumerate() {
            lengths[lane] = pattern.len() as u32;
            for &symbol in *pattern {
                let row = &mut rows[symbol as usize];
                if *row == 0 {
                    (*row, count) = (count, count + 1);
                }
            }
        }
        let words = lengths.iter().max().map_or(0, |&longest| (longest as usize).div_ceil(WORD));
        let mut places = Aligned::<f32>::zeros(count as usize * words * LANES);
        let lines = places.as_chunks_mut::<LANES>().0;
        for (lane, pattern) in patterns.iter().enumerate() {
            for (at, &symbol) in pattern.iter().enumerate() {
                let word = &mut lines[rows[symbol as usize] as usize * words + at / WORD][lane];
                *word = f32::from_bits(word.to_bits() | 1 << (at % WORD));
            }
        }
        Self { lengths, words, rows, places, carries: Aligned::default() }
    }
}

struct Distances<'a, 'p> {
    patterns: &'a mut Patterns,
    text: &'a [u32],
    pace: &'a mut Pace<'p>,
    distances: [i32; LANES],
}

impl Distances<'_, '_> {
    /// Runs the text past `N` words from `first` on. `CARRIES` if they are not the only ones.
    #[inline(always)]
    #[allow(clippy::needless_range_loop)]
    fn block<V: Vector<f32>, const N: usize, const CARRIES: bool>(&mut self, first: usize) {
        let Patterns { lengths, words, rows, places, carries } = &mut *self.patterns;
        let lines: &[Line] = places.as_chunks().0;
        let carries: &mut [[Line; 2]] = carries.as_chunks_mut().0.as_chunks_mut().0;
        let [none, one, all] = [0, 1, !0].map(f32::from_bits);
        let (none, one, all) = (V::splat(none), V::splat(one), V::splat(all));
        let (mut rises, mut falls) = ([[all; N]; 4], [[none; N]; 4]);
        let mut handed = [[(one, none); N]; 4];
        // Each word is a letter behind the one above it, so that none waits for another's carry.
        for step in 0..self.text.len() + N - 1 {
            for word in (0..N).rev() {
                let at = step.wrapping_sub(word);
                let Some(&symbol) = self.text.get(at) else { continue };
                let places = &lines[rows[symbol as usize] as usize * *words + first + word];
                for part in 0..V::PER_PANEL {
                    let lane = part * V::LANES;
                    let (rise_in, fall_in) = match CARRIES && word == 0 && first > 0 {
                        true => {
                            (V::load(&carries[at][0][lane..]), V::load(&carries[at][1][lane..]))
                        }
                        false => handed[part][word],
                    };
                    let (rise, fall) = (rises[part][word], falls[part][word]);
                    let free = V::or(V::load(&places[lane..]), fall_in);
                    let chained = V::xor(V::add_bits(V::and(free, rise), rise), rise);
                    // Where the value equals the one diagonally before it.
                    let level = V::or(chained, V::or(free, fall));
                    let across_rise = V::or(fall, V::xor(V::or(level, rise), all));
                    let across_fall = V::and(level, rise);
                    let rise_above = V::or(V::add_bits(across_rise, across_rise), rise_in);
                    let fall_above = V::or(V::add_bits(across_fall, across_fall), fall_in);
                    rises[part][word] = V::or(fall_above, V::xor(V::or(level, rise_above), all));
                    falls[part][word] = V::and(level, rise_above);
                    let (rise_out, fall_out) = (V::top_bit(across_rise), V::top_bit(across_fall));
                    if word + 1 < N {
                        handed[part][word + 1] = (rise_out, fall_out);
                    } else if CARRIES {
                        rise_out.store(&mut carries[at][0][lane..]);
                        fall_out.store(&mut carries[at][1][lane..]);
                    }
                }
            }
        }
        for word in 0..N {
            let (mut rise, mut fall) = ([0f32; LANES], [0f32; LANES]);
            for part in 0..V::PER_PANEL {
                rises[part][word].store(&mut rise[part * V::LANES..]);
                falls[part][word].store(&mut fall[part * V::LANES..]);
            }
            for lane in 0..LANES {
                let rows = lengths[lane].saturating_sub(((first + word) * WORD) as u32);
                let mask = if rows >= WORD as u32 { !0 } else { (1u32 << rows) - 1 };
                self.distances[lane] += (rise[lane].to_bits() & mask).count_ones() as i32
                    - (fall[lane].to_bits() & mask).count_ones() as i32;
            }
        }
    }

    #[inline(always)]
    fn blocks<V: Vector<f32>, const CARRIES: bool>(&mut self) {
        for first in (0..self.patterns.words).step_by(BLOCK) {
            if !self.pace.allows(BLOCK * self.text.len()) {
                return;
            }
            match self.patterns.words - first {
                1 => self.block::<V, 1, CARRIES>(first),
                2 => self.block::<V, 2, CARRIES>(first),
                3 => self.block::<V, 3, CARRIES>(first),
                _ => self.block::<V, BLOCK, CARRIES>(first),
            }
        }
    }
}

impl Routine<f32> for Distances<'_, '_> {
    type Output = [f64; LANES];

    #[inline(always)]
    fn run<V: Vector<f32>>(mut self) -> Self::Output {
        if self.patterns.words <= BLOCK {
            self.blocks::<V, false>();
        } else {
            self.patterns.carries.reuse(2 * LANES * self.text.len());
            self.blocks::<V, true>();
        }
        let mut shares = [0.0; LANES];
        for (lane, share) in shares.iter_mut().enumerate() {
            let longer = self.patterns.lengths[lane].max(self.text.len() as u32).max(1);
            *share = f64::from(self.distances[lane]) / f64::from(longer as i32);
        }
        shares
    }
}

impl Level {
    /// The text's distance from each pattern, over the longer of the two lengths.
    pub fn edit_distances(
        self,
        text: &[u32],
        patterns: &mut Patterns,
        pace: &mut Pace<'_>,
    ) -> [f64; Patterns::MOST] {
        self.dispatch(Distances { patterns, text, pace, distances: [text.len() as i32; LANES] })
    }
}
