//! The variables that have not been shrunk away, laid out for fast scans.

use std::ops::Range;

use mercer_kernels::store::Selection;
use mercer_kernels::{Error, Result};
use mercer_simd::Level;

use super::state::{Extremes, State};

pub const RISES: u8 = 1;
pub const FALLS: u8 = 2;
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

    /// The variables that the middle of the gap would move away from a bound.
    pub fn count_violators(&self, extremes: &[Extremes; 2]) -> usize {
        let of_side = |(side, extremes): (&Range<usize>, &Extremes)| {
            let (middle, slots) = (extremes.middle(), side.clone());
            let way = |slot: usize| if self.slopes[slot] > middle { RISES } else { FALLS };
            slots.filter(|&slot| self.freedom[slot] == way(slot)).count()
        };
        self.sides.iter().zip(extremes).map(of_side).sum()
    }

    pub fn count_free(&self) -> usize {
        count(&self.freedom, |&freedom| freedom == FREE)
    }
}

/// Counts in bytes, which vectorises far better than in words.
pub fn count<T>(items: &[T], counts: impl Fn(&T) -> bool) -> usize {
    let of_block = |block: &[T]| block.iter().map(|item| u8::from(counts(item))).sum::<u8>();
    items.chunks(192).map(|block| usize::from(of_block(block))).sum()
}
