//! Levenshtein distances from texts to a panel of patterns, one pattern to a lane.
//!
//! A column of the usual table is held as the bits of its rises and falls, 32 rows to a word, and
//! one letter of the text advances a whole word (Myers, 1999, in the form of Hyyrö, 2003). Each
//! letter waits for the one before, so several texts of about the same length advance together.

use std::cmp::Reverse;
use std::ops::Range;

use crate::vector::{Routine, Vector};
use crate::{Aligned, Float, Level, Pace};

const LANES: usize = f32::PANEL;
const WORD: usize = 32;
/// The texts that advance together in registers, two words of each.
const BATCH: usize = 4;
/// The letters that pass every word before the next ones start, so that their carries stay in the
/// first-level cache.
const STRETCH: usize = 32;

/// It holds bits, not numbers.
type Line = [f32; LANES];

#[derive(Clone, Copy)]
struct Letter {
    /// One more than the symbol, or 0 for padding.
    code: u32,
    /// The bit 1 for padding, along which the table's top row stays at zero.
    no_rise: f32,
}

impl Letter {
    /// Before a text's first letter, it leaves the column as it is.
    const PADDING: Self = Self { code: 0, no_rise: f32::from_bits(1) };
}

/// Strings of symbols, in batches by length.
pub struct Texts {
    /// Each text's place among those given, and its length. The longest come first.
    order: Vec<(usize, usize)>,
    /// The number of texts in each batch: `BATCH` or 1.
    batches: Vec<usize>,
    /// For each batch, a letter of each text in turn. They are padded in front, to end together.
    letters: Vec<Letter>,
    /// The rises and falls of each word of a batch's columns.
    columns: Aligned<f32>,
    /// For each letter of a stretch, what one word hands to the next.
    carries: Aligned<f32>,
}

impl Texts {
    pub fn new(texts: &[&[u32]]) -> Self {
        let mut order: Vec<_> = texts.iter().map(|text| text.len()).enumerate().collect();
        order.sort_unstable_by_key(|&(_, length)| Reverse(length));
        let (mut batches, mut letters, mut rest) = (Vec::new(), Vec::new(), &order[..]);
        while let Some(&(_, longest)) = rest.first() {
            let has_company = rest.get(BATCH - 1).is_some_and(|&(_, length)| 3 * length >= longest);
            let (count, start) = (if has_company { BATCH } else { 1 }, letters.len());
            letters.resize(start + count * longest, Letter::PADDING);
            for (member, &(place, length)) in rest[..count].iter().enumerate() {
                let steps = letters[start + count * (longest - length)..].chunks_exact_mut(count);
                for (step, &symbol) in steps.zip(texts[place]) {
                    step[member] = Letter { code: symbol + 1, no_rise: 0.0 };
                }
            }
            batches.push(count);
            rest = &rest[count..];
        }
        Self { order, batches, letters, columns: Aligned::default(), carries: Aligned::default() }
    }
}

/// Strings of symbols, packed.
pub struct Patterns {
    lengths: [u32; LANES],
    shortest: usize,
    longest: usize,
    words: usize,
    /// Each letter's row of `places`, by its code. Row 0 is for those that no pattern has.
    rows: Vec<u32>,
    /// For each row and word, where the patterns have that symbol.
    places: Aligned<f32>,
}

impl Patterns {
    pub const MOST: usize = LANES;

    /// Every symbol, here and in a text, is below `symbols`.
    pub fn new(patterns: &[&[u32]], symbols: usize) -> Self {
        let mut lengths = [0; LANES];
        let (mut rows, mut count) = (vec![0; symbols + 1], 1);
        for (lane, pattern) in patterns.iter().enumerate() {
            lengths[lane] = pattern.len() as u32;
            for &symbol in *pattern {
                let row = &mut rows[symbol as usize + 1];
                if *row == 0 {
                    (*row, count) = (count, count + 1);
                }
            }
        }
        let shortest = patterns.iter().map(|pattern| pattern.len()).min().unwrap_or(0);
        let longest = patterns.iter().map(|pattern| pattern.len()).max().unwrap_or(0);
        let words = longest.div_ceil(WORD);
        let mut places = Aligned::<f32>::zeros(count as usize * words * LANES);
        let lines = places.as_chunks_mut::<LANES>().0;
        for (lane, pattern) in patterns.iter().enumerate() {
            let row = |symbol: u32| rows[symbol as usize + 1] as usize * words;
            let mut mark = |row: usize, at: usize| {
                let word = &mut lines[row + at / WORD][lane];
                *word = f32::from_bits(word.to_bits() | 1 << (at % WORD));
            };
            // Finding several rows first spares each read a wait for the last write's address.
            let (runs, rest) = pattern.as_chunks::<8>();
            for (number, run) in runs.iter().enumerate() {
                let found: [usize; 8] = std::array::from_fn(|at| row(run[at]));
                found.iter().enumerate().for_each(|(at, &row)| mark(row, 8 * number + at));
            }
            (8 * runs.len()..).zip(rest).for_each(|(at, &symbol)| mark(row(symbol), at));
        }
        Self { lengths, shortest, longest, words, rows, places }
    }

    /// The words that a cheapest path can cross at these letters, of texts whose lengths lie between
    /// the two given. No distance exceeds the longer length, which rules out a corner of the table on
    /// each side of the diagonal, half as long as the shorter string.
    #[inline(always)]
    fn band(&self, letters: Range<usize>, shortest: usize, longest: usize) -> Range<usize> {
        let top = (letters.start + self.shortest.min(shortest) / 2).saturating_sub(longest);
        let bottom = letters.end + self.longest - self.longest.min(shortest) / 2;
        top / WORD..bottom.div_ceil(WORD).min(self.words)
    }

    /// Adds up the last column, given word by word, and divides by the longer length.
    #[inline(always)]
    #[allow(clippy::needless_range_loop)]
    fn shares<'c>(&self, length: u32, column: impl Iterator<Item = &'c [Line; 2]>) -> [f64; LANES] {
        let (mut distances, mut remaining) = ([length; LANES], self.lengths);
        for [rise, fall] in column {
            for lane in 0..LANES {
                let rows = remaining[lane].min(WORD as u32);
                let mask = !u32::MAX.unbounded_shl(rows);
                distances[lane] += (rise[lane].to_bits() & mask).count_ones();
                distances[lane] -= (fall[lane].to_bits() & mask).count_ones();
                remaining[lane] -= rows;
            }
        }
        let mut shares = [0.0; LANES];
        for (lane, share) in shares.iter_mut().enumerate() {
            let longer = self.lengths[lane].max(length).max(1);
            *share = f64::from(distances[lane] as i32) / f64::from(longer as i32);
        }
        shares
    }
}

/// Advances a word's rises and falls by a letter. The carries say whether the row above the word
/// did not rise from the last column, and whether it fell. Gives the same of the word's last row.
#[inline(always)]
fn advance<V: Vector<f32>>(word: &mut [V; 2], matches: V, carries: [V; 2]) -> [V; 2] {
    let ([rise, fall], [no_rise_in, fall_in]) = (*word, carries);
    let all = V::splat(f32::from_bits(!0));
    let starts = V::and(matches, rise);
    // A fall across runs down from a match through the rises, just as this sum's carries do.
    let sum = V::add_bits(starts, V::add_bits(rise, fall_in));
    let fall_above = V::xor(sum, V::xor(starts, rise));
    // Where the value equals the one diagonally before it.
    let level = V::or_three(matches, fall, fall_above);
    let no_rise_across = V::and(V::or(level, rise), V::xor(fall, all));
    let no_rise_above = V::add_bits(V::add_bits(no_rise_across, no_rise_across), no_rise_in);
    *word = [
        V::or(fall_above, V::and(no_rise_above, V::xor(level, all))),
        V::and(level, V::xor(no_rise_above, all)),
    ];
    [V::top_bit(no_rise_across), V::top_bit(V::and(level, rise))]
}

/// Takes a batch of `K` texts from the table's first column to its last.
struct Distances<'a, 'p, const K: usize> {
    patterns: &'a Patterns,
    letters: &'a [[Letter; K]],
    /// The length of the shortest text.
    shortest: usize,
    columns: &'a mut [[[Line; 2]; K]],
    carries: &'a mut [[[Line; 2]; K]],
    pace: &'a mut Pace<'p>,
}

impl<'a, 'p, const K: usize> Distances<'a, 'p, K> {
    fn new(
        patterns: &'a Patterns,
        letters: &'a [Letter],
        shortest: usize,
        [columns, carries]: [&'a mut [f32]; 2],
        pace: &'a mut Pace<'p>,
    ) -> Self {
        let [columns, carries] = [columns, carries]
            .map(|bits| bits.as_chunks_mut().0.as_chunks_mut().0.as_chunks_mut().0);
        Self { patterns, letters: letters.as_chunks().0, shortest, columns, carries, pace }
    }

    /// Runs a stretch past `N` words from `first` on, which may have others `ABOVE` and `BELOW`.
    #[inline(always)]
    #[allow(clippy::needless_range_loop)]
    fn block<V: Vector<f32>, const N: usize, const ABOVE: bool, const BELOW: bool>(
        &mut self,
        stretch: &[[Letter; K]],
        first: usize,
    ) {
        let (words, rows) = (self.patterns.words, &self.patterns.rows[..]);
        let lines: &[Line] = &self.patterns.places.as_chunks().0[first..];
        let (columns, none) = (&mut self.columns[first..][..N], V::splat(0.0));
        // The level with two vectors to a panel has registers for only four words.
        let together = if V::PER_PANEL == 2 { K.min(4 / N) } else { K };
        for part in 0..V::PER_PANEL * (K / together) {
            let (lane, lead) = (part % V::PER_PANEL * V::LANES, part / V::PER_PANEL * together);
            let mut held = [[[none; 2]; K]; N];
            for word in 0..N {
                for text in 0..together {
                    held[word][text] = load(&columns[word][lead + text], lane);
                }
            }
            for (letters, carries) in stretch.iter().zip(&mut *self.carries) {
                for text in 0..together {
                    let (Letter { code, no_rise }, carries) =
                        (letters[lead + text], &mut carries[lead + text]);
                    let row = rows[code as usize] as usize * words;
                    let places = &lines[row..row + N];
                    let mut handed =
                        if ABOVE { load(carries, lane) } else { [V::splat(no_rise), none] };
                    for word in 0..N {
                        let matches = V::load(&places[word][lane..]);
                        handed = advance(&mut held[word][text], matches, handed);
                    }
                    if BELOW {
                        store(handed, carries, lane);
                    }
                }
            }
            for word in 0..N {
                for text in 0..together {
                    store(held[word][text], &mut columns[word][lead + text], lane);
                }
            }
        }
    }
}

#[inline(always)]
fn load<V: Vector<f32>>(lines: &[Line; 2], lane: usize) -> [V; 2] {
    [V::load(&lines[0][lane..]), V::load(&lines[1][lane..])]
}

#[inline(always)]
fn store<V: Vector<f32>>(pair: [V; 2], lines: &mut [Line; 2], lane: usize) {
    pair[0].store(&mut lines[0][lane..]);
    pair[1].store(&mut lines[1][lane..]);
}

impl<const K: usize> Routine<f32> for Distances<'_, '_, K> {
    /// Whether the pace allowed it all.
    type Output = bool;

    #[inline(always)]
    fn run<V: Vector<f32>>(mut self) -> bool {
        for word in self.columns.as_flattened_mut() {
            *word = [[f32::from_bits(!0); LANES], [0.0; LANES]];
        }
        for (start, stretch) in (0..).step_by(STRETCH).zip(self.letters.chunks(STRETCH)) {
            // A word that is left out keeps its column, which is the cost of going straight past.
            let letters = start..start + stretch.len();
            let words = self.patterns.band(letters, self.shortest, self.letters.len());
            if !self.pace.allows(K * stretch.len() * words.len()) {
                return false;
            }
            for first in words.clone().step_by(2) {
                match (first - words.start, words.end - first) {
                    (0, 1) => self.block::<V, 1, false, false>(stretch, first),
                    (0, 2) => self.block::<V, 2, false, false>(stretch, first),
                    (0, _) => self.block::<V, 2, false, true>(stretch, first),
                    (_, 1) => self.block::<V, 1, true, false>(stretch, first),
                    (_, 2) => self.block::<V, 2, true, false>(stretch, first),
                    (_, _) => self.block::<V, 2, true, true>(stretch, first),
                }
            }
        }
        true
    }
}

impl Level {
    /// Gives `deliver` each text's place, and its distance from each pattern over the longer of the
    /// two lengths.
    pub fn edit_distances(
        self,
        texts: &mut Texts,
        patterns: &Patterns,
        pace: &mut Pace<'_>,
        mut deliver: impl FnMut(usize, &[f64; Patterns::MOST]),
    ) {
        let Texts { order, batches, letters, columns, carries } = texts;
        let (mut order, mut letters) = (&order[..], &letters[..]);
        for &count in &*batches {
            let (batch, own);
            (batch, order) = order.split_at(count);
            (own, letters) = letters.split_at(count * batch[0].1);
            columns.reuse(patterns.words * count * 2 * LANES);
            carries.reuse(STRETCH * count * 2 * LANES);
            let (shortest, buffers) = (batch[count - 1].1, [&mut columns[..], &mut carries[..]]);
            let is_done = match count {
                BATCH => {
                    self.dispatch(Distances::<BATCH>::new(patterns, own, shortest, buffers, pace))
                }
                _ => self.dispatch(Distances::<1>::new(patterns, own, shortest, buffers, pace)),
            };
            if !is_done {
                return;
            }
            let words: &[[Line; 2]] = columns.as_chunks().0.as_chunks().0;
            self.vectorize_counting(
                #[inline(always)]
                || {
                    for (member, &(place, length)) in batch.iter().enumerate() {
                        let column = (0..patterns.words).map(|word| &words[word * count + member]);
                        deliver(place, &patterns.shares(length as u32, column));
                    }
                },
            );
        }
    }
}
