//! The variables that have not been shrunk away, laid out for fast scans, and the choice of a working
//! set among them.

use std::ops::Range;

use mercer_kernels::store::Selection;
use mercer_kernels::{Error, Result};
use mercer_simd::Level;

use super::state::{Extremes, State};

const RISES: u8 = 1;
const FALLS: u8 = 2;
pub const FREE: u8 = RISES | FALLS;

/// A variable's place in these lists is its *slot*.
pub struct Active<'m, T> {
    pub positions: Vec<u32>,
    pub selection: Selection<'m, T>,
    pub variables: Vec<u32>,
    pub slopes: Vec<f64>,
    pub freedom: Vec<u8>,
    pub sides: [Range<usize>; 2],
    level: Level,
    keys: Vec<u64>,
}

#[inline]
pub fn freedom(state: &State<'_>, variable: usize) -> u8 {
    u8::from(state.can_rise(variable)) * RISES + u8::from(state.can_fall(variable)) * FALLS
}

/// Whether a variable could be half of a violating pair if its slope moved by `reach`.
#[inline(always)]
fn is_in_play(freedom: u8, slope: f64, side: Extremes, reach: f64) -> bool {
    let rises = (freedom & RISES != 0) & (slope + reach >= side.lowest);
    rises | (freedom & FALLS != 0) & (slope - reach <= side.highest)
}

impl<T> Active<'_, T> {
    /// `positions` ascend.
    pub fn new(state: &State<'_>, positions: Vec<u32>, level: Level) -> Self {
        let firsts = (0..state.values.len() as u32).step_by(state.dual.rows.len());
        let mut variables = Vec::new();
        firsts
            .for_each(|first| variables.extend(positions.iter().map(|position| first + position)));
        let second_side = variables.partition_point(|&v| (v as usize) < state.dual.second_side);
        Self {
            selection: Selection::new(state.rows_at(&positions)),
            slopes: variables.iter().map(|&v| state.slopes[v as usize]).collect(),
            freedom: variables.iter().map(|&v| freedom(state, v as usize)).collect(),
            sides: [0..second_side, second_side..variables.len()],
            positions,
            variables,
            level,
            keys: Vec::new(),
        }
    }

    pub fn write_back(&self, state: &mut State<'_>) {
        self.variables
            .iter()
            .zip(&self.slopes)
            .for_each(|(&v, &slope)| state.slopes[v as usize] = slope);
    }

    /// Takes the change in each position's score from its variables' slopes.
    pub fn subtract(&mut self, changes: &[f64]) -> Result<()> {
        let finite = self.level.vectorize(
            #[inline(always)]
            || {
                for slopes in self.slopes.chunks_mut(changes.len()) {
                    slopes.iter_mut().zip(changes).for_each(|(slope, change)| *slope -= change);
                }
                changes.iter().fold(true, |all, change| all & change.is_finite())
            },
        );
        finite.then_some(()).ok_or(Error::Overflow)
    }

    pub fn extremes(&self) -> [Extremes; 2] {
        // Integer maxima vectorise, where floating-point ones must keep their order.
        let ordered = |bits: i64| bits ^ (((bits >> 63) as u64) >> 1) as i64;
        let key = |slope: f64| ordered(slope.to_bits() as i64);
        let (least, most) = (key(f64::NEG_INFINITY), key(f64::INFINITY));
        self.sides.clone().map(|side| {
            let (highest, lowest) = self.level.vectorize(
                #[inline(always)]
                || {
                    let (mut highest, mut lowest) = (least, most);
                    for (&slope, freedom) in
                        self.slopes[side.clone()].iter().zip(&self.freedom[side])
                    {
                        highest =
                            highest.max(if freedom & RISES != 0 { key(slope) } else { least });
                        lowest = lowest.min(if freedom & FALLS != 0 { key(slope) } else { most });
                    }
                    (highest, lowest)
                },
            );
            let slope = |key| f64::from_bits(ordered(key) as u64);
            Extremes { highest: slope(highest), lowest: slope(lowest) }
        })
    }

    /// For each position, whether one of its variables is in play.
    pub fn in_play(&self, extremes: &[Extremes; 2], reach: f64) -> Vec<bool> {
        let mut flags = vec![false; self.variables.len()];
        self.level.vectorize(
            #[inline(always)]
            || {
                for (side, &extremes) in self.sides.iter().zip(extremes) {
                    let variables =
                        self.slopes[side.clone()].iter().zip(&self.freedom[side.clone()]);
                    for (flag, (&slope, &freedom)) in flags[side.clone()].iter_mut().zip(variables)
                    {
                        *flag = (freedom == FREE) | is_in_play(freedom, slope, extremes, reach);
                    }
                }
            },
        );
        let (first, second) = flags.split_at_mut(self.positions.len());
        first.iter_mut().zip(second).for_each(|(first, second)| *first |= *second);
        flags.truncate(self.positions.len());
        flags
    }

    /// The ascending slots of a working set of about `size`: the `kept` ones, and the worst
    /// violators in each direction on each side.
    pub fn select(&mut self, size: usize, kept: &[u32], extremes: &[Extremes; 2]) -> Vec<u32> {
        if self.variables.len() <= size {
            return (0..self.variables.len() as u32).collect();
        }
        let mut slots = kept.to_vec();
        // Hiding a chosen variable's freedom keeps it from being chosen again.
        let mut hidden: Vec<u8> =
            slots.iter().map(|&s| std::mem::take(&mut self.freedom[s as usize])).collect();
        let sides = if self.sides[1].is_empty() { 1 } else { 2 };
        for turn in 0..2 * sides {
            let (side, extremes) = (self.sides[turn / 2].clone(), extremes[turn / 2]);
            let wanted = (size - slots.len()) / (2 * sides - turn);
            let before = slots.len();
            match turn % 2 {
                0 => self.worst(side, RISES, (1.0, extremes.lowest), wanted, &mut slots),
                _ => self.worst(side, FALLS, (-1.0, extremes.highest), wanted, &mut slots),
            }
            hidden.extend(
                slots[before..].iter().map(|&s| std::mem::take(&mut self.freedom[s as usize])),
            );
        }
        slots.iter().zip(hidden).for_each(|(&slot, freedom)| self.freedom[slot as usize] = freedom);
        slots.sort_unstable();
        slots
    }

    /// Appends the `wanted` slots that can move in `direction` and lie furthest beyond `opposite`.
    fn worst(
        &mut self,
        side: Range<usize>,
        direction: u8,
        (sign, opposite): (f64, f64),
        wanted: usize,
        slots: &mut Vec<u32>,
    ) {
        let (slopes, freedom) = (&self.slopes[side.clone()], &self.freedom[side.clone()]);
        // Positive numbers sort as their bits do. The top half of those is precise enough.
        let key = |slope: f64, freedom: u8| {
            let violation = sign * (slope - opposite);
            let counts = (freedom & direction != 0) & (violation > 0.0);
            if counts { (violation.to_bits() >> 32) as u32 } else { 0 }
        };
        let mut threshold = 1;
        if slopes.len() >= 8 * wanted {
            // A sample gives a threshold that about twice the wanted number should pass.
            let stride = (wanted / 8).max(1);
            let mut sample: Vec<u32> =
                (0..slopes.len()).step_by(stride).map(|at| key(slopes[at], freedom[at])).collect();
            let rank = sample.len() - (2 * wanted / stride).clamp(1, sample.len());
            threshold = (*sample.select_nth_unstable(rank).1).max(1);
        }
        let keys = &mut self.keys;
        loop {
            keys.clear();
            self.level.vectorize(
                #[inline(always)]
                || {
                    for (block, (slopes, freedom)) in
                        slopes.chunks(64).zip(freedom.chunks(64)).enumerate()
                    {
                        let mut passing = 0u64;
                        for (at, (&slope, &freedom)) in slopes.iter().zip(freedom).enumerate() {
                            passing |= u64::from(key(slope, freedom) >= threshold) << at;
                        }
                        while passing != 0 {
                            let at = passing.trailing_zeros() as usize;
                            let slot = (side.start + 64 * block + at) as u32;
                            let high = (sign * (slopes[at] - opposite)).to_bits() >> 32 << 32;
                            keys.push(high | u64::from(slot.wrapping_mul(SCRAMBLE)));
                            passing &= passing - 1;
                        }
                    }
                },
            );
            if keys.len() >= wanted || threshold == 1 {
                break;
            }
            threshold = 1;
        }
        let surplus = keys.len().saturating_sub(wanted);
        if surplus > 0 {
            keys.select_nth_unstable(surplus - 1);
        }
        slots.extend(keys[surplus..].iter().map(|&key| (key as u32).wrapping_mul(UNSCRAMBLE)));
    }
}

/// Ties are broken by scrambled slots, so that they are drawn from all over sorted data.
const SCRAMBLE: u32 = 0x9E37_79B9;
const UNSCRAMBLE: u32 = 0x144C_BC89;
const _: () = assert!(SCRAMBLE.wrapping_mul(UNSCRAMBLE) == 1);
