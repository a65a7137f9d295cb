//! The choice of a working set: the recently free variables, and violators in each direction.
//!
//! The very worst violators tend to be alike, so that moving a few settles them all and the round
//! achieves little. Unless values are stored, which makes each newly moved row costly, most places
//! go to *serious* violators from all over the data instead.

use std::ops::Range;

use mercer_simd::Level;

use super::active::{Active, FALLS, FREE, RISES};
use super::state::Extremes;

/// The share of the violators' places that are drawn from all over.
const SCATTERED_SHARE: f64 = 0.8;
/// A violation of this share of the gap is serious. Half would admit variables that lie in its middle.
const SERIOUS: f64 = 0.55;

pub struct Chooser {
    level: Level,
    scatters: bool,
    /// The (variable, slot) of the last working set's free variables, the most recently freed first.
    recent: Vec<(u32, u32)>,
    draws: u32,
    keys: Vec<u64>,
}

pub struct WorkingSet {
    /// Ascending.
    pub slots: Vec<u32>,
    /// Those that were kept from the last set.
    kept: Vec<u32>,
}

/// The variables of one side that can move one way.
#[derive(Clone)]
struct Candidates {
    side: Range<usize>,
    direction: u8,
    /// A violation is `sign × (slope − opposite)`.
    sign: f64,
    opposite: f64,
}

impl Chooser {
    pub fn new(level: Level, scatters: bool) -> Self {
        Self { level, scatters, recent: Vec::new(), draws: 0, keys: Vec::new() }
    }

    /// A working set of about `size`.
    pub fn choose<T>(
        &mut self,
        active: &mut Active<'_, T>,
        size: usize,
        extremes: &[Extremes; 2],
    ) -> WorkingSet {
        let len = active.variables.len();
        let slot = |&(variable, slot): &(u32, u32)| match active.variables.get(slot as usize) {
            Some(&same) if same == variable => Some(slot),
            _ => active.variables.binary_search(&variable).ok().map(|slot| slot as u32),
        };
        let kept: Vec<u32> = self.recent.iter().filter_map(slot).take(size / 2).collect();
        if len <= size {
            return WorkingSet { slots: (0..len as u32).collect(), kept };
        }
        let mut chosen = Chosen::default();
        kept.iter().for_each(|&slot| chosen.take(active, slot));
        let turns = if active.sides[1].is_empty() { 2 } else { 4 };
        for turn in 0..turns {
            let (side, Extremes { highest, lowest }) =
                (active.sides[turn / 2].clone(), extremes[turn / 2]);
            let (direction, sign, opposite) =
                if turn % 2 == 0 { (RISES, 1.0, lowest) } else { (FALLS, -1.0, highest) };
            let wanted = (size - chosen.slots.len()) / (turns - turn);
            let goal = chosen.slots.len() + wanted;
            let candidates = Candidates { side, direction, sign, opposite };
            if self.scatters && candidates.side.len() >= 8 * size {
                let wanted = (SCATTERED_SHARE * wanted as f64) as usize;
                self.scatter(
                    active,
                    &candidates,
                    SERIOUS * (highest - lowest),
                    wanted,
                    &mut chosen,
                );
            }
            let worst = self.worst(active, candidates, goal - chosen.slots.len());
            worst.into_iter().for_each(|slot| chosen.take(active, slot));
        }
        WorkingSet { slots: Bitmap::of(&chosen.release(active), len).ascending(), kept }
    }

    /// Notes which variables of a solved working set are free.
    pub fn remember<T>(&mut self, active: &Active<'_, T>, set: &WorkingSet) {
        let kept = Bitmap::of(&set.kept, active.variables.len());
        let by_age = set.slots.iter().filter(|&&slot| !kept.has(slot)).chain(&set.kept);
        let free = by_age.filter(|&&slot| active.freedom[slot as usize] == FREE);
        self.recent = free.map(|&slot| (active.variables[slot as usize], slot)).collect();
    }

    /// Takes up to `wanted` candidates at a bound whose violation passes `bar`, from as many short
    /// stretches. Free ones would be moved again while others had not moved once.
    fn scatter<T>(
        &mut self,
        active: &mut Active<'_, T>,
        Candidates { side, direction, sign, opposite }: &Candidates,
        bar: f64,
        wanted: usize,
        chosen: &mut Chosen,
    ) {
        const STRETCH: usize = 16;
        let (stretches, goal) = (side.len() / STRETCH, chosen.slots.len() + wanted);
        for _ in 0..wanted.min(stretches) {
            self.draws = self.draws.wrapping_add(SCRAMBLE);
            let first =
                side.start + STRETCH * ((u64::from(self.draws) * stretches as u64) >> 32) as usize;
            let stretch = active.slopes[first..][..STRETCH].iter().zip(&active.freedom[first..]);
            let mut serious = 0u32;
            for (at, (slope, freedom)) in stretch.enumerate() {
                serious |=
                    u32::from((freedom == direction) & (sign * (slope - opposite) > bar)) << at;
            }
            while serious != 0 {
                chosen.take(active, first as u32 + serious.trailing_zeros());
                serious &= serious - 1;
                if chosen.slots.len() == goal {
                    return;
                }
            }
        }
    }

    /// The slots of the `wanted` worst violators.
    fn worst<T>(
        &mut self,
        active: &Active<'_, T>,
        Candidates { side, direction, sign, opposite }: Candidates,
        wanted: usize,
    ) -> Vec<u32> {
        let (slopes, freedom) = (&active.slopes[side.clone()], &active.freedom[side.clone()]);
        // Positive numbers sort as their bits do. The top half of those is precise enough.
        let key = |slope: f64, freedom: u8| {
            let violation = sign * (slope - opposite);
            let counts = (freedom & direction != 0) & (violation > 0.0);
            if counts { (violation.to_bits() >> 32) as u32 } else { 0 }
        };
        let mut threshold = 1;
        if slopes.len() >= 8 * wanted {
            // A sample gives a threshold that at least twice the wanted number should pass.
            let stride = (wanted / 8).max(slopes.len() / 256).max(1);
            let mut sample: Vec<u32> =
                (0..slopes.len()).step_by(stride).map(|at| key(slopes[at], freedom[at])).collect();
            let rank = sample.len() - (2 * wanted / stride).max(5).min(sample.len());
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
        keys[surplus..].iter().map(|&key| (key as u32).wrapping_mul(UNSCRAMBLE)).collect()
    }
}

/// Slots whose freedom is hidden, which keeps them from being chosen again.
#[derive(Default)]
struct Chosen {
    slots: Vec<u32>,
    freedom: Vec<u8>,
}

impl Chosen {
    #[inline]
    fn take<T>(&mut self, active: &mut Active<'_, T>, slot: u32) {
        self.slots.push(slot);
        self.freedom.push(std::mem::take(&mut active.freedom[slot as usize]));
    }

    fn release<T>(self, active: &mut Active<'_, T>) -> Vec<u32> {
        for (&slot, freedom) in self.slots.iter().zip(self.freedom) {
            active.freedom[slot as usize] = freedom;
        }
        self.slots
    }
}

/// A set of slots, which sorts them without comparisons.
struct Bitmap(Vec<u64>);

impl Bitmap {
    fn of(slots: &[u32], len: usize) -> Self {
        let mut words = vec![0; len.div_ceil(64)];
        slots.iter().for_each(|&slot| words[slot as usize / 64] |= 1 << (slot % 64));
        Self(words)
    }

    fn has(&self, slot: u32) -> bool {
        self.0[slot as usize / 64] >> (slot % 64) & 1 == 1
    }

    fn ascending(self) -> Vec<u32> {
        let mut slots = Vec::new();
        for (first, mut word) in (0..).step_by(64).zip(self.0) {
            while word != 0 {
                slots.push(first + word.trailing_zeros());
                word &= word - 1;
            }
        }
        slots
    }
}

/// Ties are broken by scrambled slots, so that they are drawn from all over sorted data.
pub const SCRAMBLE: u32 = 0x9E37_79B9;
const UNSCRAMBLE: u32 = 0x144C_BC89;
const _: () = assert!(SCRAMBLE.wrapping_mul(UNSCRAMBLE) == 1);
