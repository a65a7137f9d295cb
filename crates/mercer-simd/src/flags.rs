//! Tiles for rows whose non-zeros all have one value, such as one-hot or binary features.
//!
//! A pair's sum is then a multiple of the number of features that both have. Targets are packed one
//! to a byte, so one integer addition counts a feature for a whole cache line of them. Byte k of a
//! line's words belongs to the k-th panel of targets, and shifts bring each panel out in turn.

use crate::exponential::decay;
use crate::output::add_to_totals;
use crate::vector::{Routine, Vector};
use crate::{Aligned, Finish, Float, Level, Output};

/// The targets in a line.
const LINE: usize = 64;

/// Which features each of some rows has. The values are bits, not numbers.
pub struct Flags<T> {
    words: Aligned<T>,
    depth: usize,
    lanes: usize,
}

/// Chosen rows of a list of each row's features, of which a row has at most 255.
#[derive(Clone, Copy)]
pub struct FlagSources<'a> {
    pub starts: &'a [usize],
    pub features: &'a [u32],
    pub rows: &'a [u32],
}

impl<T: Float> Flags<T> {
    pub fn none(rows: usize, depth: usize) -> Self {
        let words = Aligned::zeros(rows.div_ceil(LINE) * depth * T::PANEL);
        Self { words, depth, lanes: T::padded(rows) }
    }

    #[inline]
    pub fn set(&mut self, row: usize, features: &[u32]) {
        let lines = &mut self.words[row / LINE * self.depth * T::PANEL..][..self.depth * T::PANEL];
        let (lane, bit) = (row % T::PANEL, 1 << (row % LINE / T::PANEL * 8));
        for &feature in features {
            let word = &mut lines[feature as usize * T::PANEL + lane];
            *word = T::with_bits(word.bits() | bit);
        }
    }
}

/// With `DECAYS`, its output is [`Output::Decayed`].
struct FlagTile<'a, T, const DECAYS: bool> {
    sources: FlagSources<'a>,
    flags: &'a Flags<T>,
    finish: Finish<'a, T>,
    out: &'a mut [T],
    weights: &'a [T],
    totals: &'a mut [f64],
}

impl<T: Float, const DECAYS: bool> FlagTile<'_, T, DECAYS> {
    /// `N` lines of targets from lane `first`; `FULL` if none of their lanes is spare.
    #[inline(always)]
    #[allow(clippy::needless_range_loop)]
    fn lines<V: Vector<T>, const N: usize, const FULL: bool>(&mut self, first: usize) {
        let Flags { words, depth, lanes } = self.flags;
        let stride = depth * T::PANEL;
        let words = &words[first / LINE * stride..][..N * stride];
        let width = if FULL { N * LINE } else { lanes - first };
        let target_offsets = &self.finish.target_offsets[first..][..width];
        // With a count in its lowest bits, this number exceeds itself by the count.
        let carrier = V::splat(T::of(0.5 / T::ROUNDING));
        let (byte, scale) = (V::splat(T::with_bits(0xFF)), V::splat(self.finish.scale));
        let FlagSources { starts, features, rows } = self.sources;
        for part in (0..V::PER_PANEL).map(|part| part * V::LANES) {
            let lane = |line: usize, panel: usize| line * LINE + panel * T::PANEL + part;
            let mut sums = [[V::splat(T::ZERO); size_of::<f64>()]; N];
            for (at, &row) in rows.iter().enumerate() {
                let mut counts = [V::splat(T::ZERO); N];
                for &feature in &features[starts[row as usize]..starts[row as usize + 1]] {
                    assert!((feature as usize) < *depth);
                    for (line, counts) in counts.iter_mut().enumerate() {
                        let at = line * stride + feature as usize * T::PANEL + part;
                        // SAFETY: `words` holds `N` lines for each feature below `depth`.
                        *counts = V::add_bits(*counts, unsafe { V::read(words.as_ptr().add(at)) });
                    }
                }
                let own_offset = V::splat(self.finish.source_offsets[row as usize]);
                let weight = V::splat(if DECAYS { self.weights[at] } else { T::ZERO });
                let out =
                    if DECAYS { &mut [] } else { &mut self.out[at * lanes + first..][..width] };
                for line in 0..N {
                    for panel in 0..size_of::<T>() {
                        let (lane, sum) = (lane(line, panel), &mut sums[line][panel]);
                        if FULL || lane < width {
                            let count = V::sub(V::tag(counts[line], byte, carrier), carrier);
                            let offset = V::add(own_offset, V::load(&target_offsets[lane..]));
                            let value = V::mul_add(count, scale, offset);
                            match DECAYS {
                                true => *sum = V::mul_add(weight, decay(value), *sum),
                                false => value.store(&mut out[lane..]),
                            }
                            counts[line] = V::drop_byte(counts[line]);
                        }
                    }
                }
            }
            for line in 0..N {
                for panel in 0..size_of::<T>() {
                    if DECAYS && lane(line, panel) < width {
                        let totals = &mut self.totals[first + lane(line, panel)..];
                        add_to_totals(&[sums[line][panel]], totals);
                    }
                }
            }
        }
    }
}

impl<T: Float, const DECAYS: bool> Routine<T> for FlagTile<'_, T, DECAYS> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector<T>>(mut self) {
        let mut first = 0;
        while first + 4 * LINE <= self.flags.lanes {
            self.lines::<V, 4, true>(first);
            first += 4 * LINE;
        }
        while first < self.flags.lanes {
            match first + LINE <= self.flags.lanes {
                true => self.lines::<V, 1, true>(first),
                false => self.lines::<V, 1, false>(first),
            }
            first += LINE;
        }
    }
}

impl Level {
    /// As [`Level::dense_tile`], with the count of shared features as the sum.
    pub fn flag_tile<T: Float>(
        self,
        sources: FlagSources<'_>,
        flags: &Flags<T>,
        finish: Finish<'_, T>,
        output: Output<'_, T>,
    ) {
        match output {
            Output::Values(out) => {
                let (weights, totals) = Default::default();
                self.dispatch(FlagTile::<T, false> { sources, flags, finish, out, weights, totals })
            }
            Output::Decayed { weights, totals } => {
                let out = Default::default();
                self.dispatch(FlagTile::<T, true> { sources, flags, finish, out, weights, totals })
            }
        }
    }
}
